"""Choose an SVC's kernel together with the parameters that only some kernels have."""

import warnings
from typing import Any

import optuna
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from optuna_swarm import DALSOSampler

X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.5, stratify=y, random_state=0)


def make_model(**params: Any) -> Pipeline:
    # With a large C, some kernels all but never converge. A fit cut short is scored as it stands.
    return make_pipeline(StandardScaler(), SVC(max_iter=10_000, **params))


def cv_accuracy(params: dict[str, Any]) -> float:
    return cross_val_score(make_model(**params), X_train, y_train, cv=3).mean()


def objective(trial: optuna.Trial) -> float:
    kernel = trial.suggest_categorical("kernel", ["linear", "rbf", "poly", "sigmoid"])
    trial.suggest_float("C", 1e-2, 1e3, log=True)
    if kernel != "linear":
        trial.suggest_float("gamma", 1e-4, 1, log=True)
    if kernel in ("poly", "sigmoid"):
        trial.suggest_float("coef0", 0, 2)
    if kernel == "poly":
        trial.suggest_int("degree", 2, 5)
    return cv_accuracy(trial.params)


warnings.simplefilter("ignore", ConvergenceWarning)
optuna.logging.set_verbosity(optuna.logging.WARNING)
study = optuna.create_study(direction="maximize", sampler=DALSOSampler(seed=0))
study.optimize(objective, n_trials=50)

print("Best parameters:", study.best_params)
print(f"{'':8}{'CV accuracy':>13}{'held-out accuracy':>19}")
for name, params in {"untuned": {}, "tuned": study.best_params}.items():
    held_out = make_model(**params).fit(X_train, y_train).score(X_test, y_test)
    print(f"{name:8}{cv_accuracy(params):13.3f}{held_out:19.3f}")
