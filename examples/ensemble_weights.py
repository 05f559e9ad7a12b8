"""Find the weights with which to average five classifiers' probabilities.

The weights are tuned on out-of-fold predictions, which are computed once: no trial fits a model,
and no model is weighted for remembering its training rows.
"""

import numpy as np
import optuna
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_predict, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from optuna_swarm import DALSOSampler

X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X / 16, y, stratify=y, random_state=0)
models = {
    "logistic": LogisticRegression(max_iter=1000),
    "neighbours": KNeighborsClassifier(),
    "forest": RandomForestClassifier(random_state=0),
    "tree": DecisionTreeClassifier(random_state=0),
    "naive Bayes": GaussianNB(),
}
out_of_fold = [
    cross_val_predict(model, X_train, y_train, method="predict_proba") for model in models.values()
]


def objective(trial: optuna.Trial) -> float:
    # Only the ratios matter, so a log range lets one model count for far more than another.
    weights = [trial.suggest_float(name, 1e-3, 1, log=True) for name in models]
    return log_loss(y_train, np.average(out_of_fold, axis=0, weights=weights))


optuna.logging.set_verbosity(optuna.logging.WARNING)
study = optuna.create_study(sampler=DALSOSampler(seed=0))
study.optimize(objective, n_trials=80)
tuned = np.array([study.best_params[name] for name in models])

held_out = [model.fit(X_train, y_train).predict_proba(X_test) for model in models.values()]
print(f"{'':14}{'weight':>8}{'held-out log loss':>19}")
for name, share, probabilities in zip(models, tuned / tuned.sum(), held_out, strict=True):
    print(f"{name:14}{share:8.3f}{log_loss(y_test, probabilities):19.3f}")
for name, weights in {"equal weights": None, "tuned weights": tuned}.items():
    print(f"{name:22}{log_loss(y_test, np.average(held_out, axis=0, weights=weights)):19.3f}")
