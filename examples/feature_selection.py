"""Select features with one 0/1 parameter each.

The data are simulated, so that the answer is known: 6 columns carry the signal, and 18 are noise
that misleads a nearest-neighbour classifier. There are millions of subsets, so selection needs
many rows. With only a hundred it fits the folds, and can lose to keeping every feature.
"""

import numpy as np
import optuna
from sklearn.datasets import make_classification
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from optuna_swarm import GWOSampler

N_FEATURES, N_INFORMATIVE = 24, 6

X, y = make_classification(
    2000, N_FEATURES, n_informative=N_INFORMATIVE, n_redundant=0, shuffle=False, random_state=0
)
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.5, stratify=y, random_state=0)
names = [f"keep_{column}" for column in range(N_FEATURES)]
model = make_pipeline(StandardScaler(), KNeighborsClassifier())


def objective(trial: optuna.Trial) -> float:
    keep = np.array([trial.suggest_int(name, 0, 1) for name in names], dtype=bool)
    if not keep.any():
        raise optuna.TrialPruned
    return cross_val_score(model, X_train[:, keep], y_train).mean()


optuna.logging.set_verbosity(optuna.logging.WARNING)
study = optuna.create_study(direction="maximize", sampler=GWOSampler(seed=0))
study.optimize(objective, n_trials=120)
selected = np.array([study.best_params[name] for name in names], dtype=bool)

print("Selected columns:", *np.flatnonzero(selected))
print(f"{'':14}{'informative':>12}{'noise':>7}{'held-out accuracy':>19}")
for label, keep in {"all features": np.ones_like(selected), "selected": selected}.items():
    accuracy = model.fit(X_train[:, keep], y_train).score(X_test[:, keep], y_test)
    n_informative, n_noise = keep[:N_INFORMATIVE].sum(), keep[N_INFORMATIVE:].sum()
    print(f"{label:14}{n_informative:12}{n_noise:7}{accuracy:19.3f}")
