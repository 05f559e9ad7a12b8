"""Tune a neural network, and stop the trials that learn badly after a few epochs."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import optuna
from sklearn.datasets import load_digits
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

from optuna_swarm import GWOSampler

N_EPOCHS = 25
N_TRIALS = 40

X, y = load_digits(return_X_y=True)
X_rest, X_test, y_rest, y_test = train_test_split(X / 16, y, stratify=y, random_state=0)
X_train, X_valid, y_train, y_valid = train_test_split(
    X_rest, y_rest, stratify=y_rest, random_state=0
)


def train(params: dict[str, Any]) -> Iterator[MLPClassifier]:
    """Yield the network after each epoch."""
    network = MLPClassifier(random_state=0, **params)
    for _ in range(N_EPOCHS):
        yield network.partial_fit(X_train, y_train, classes=np.unique(y))


def objective(trial: optuna.Trial) -> float:
    trial.suggest_int("hidden_layer_sizes", 16, 256, log=True)
    trial.suggest_int("batch_size", 32, 256, log=True)
    trial.suggest_float("learning_rate_init", 1e-4, 1e-1, log=True)
    trial.suggest_float("alpha", 1e-6, 1, log=True)
    for epoch, network in enumerate(train(trial.params)):
        loss = log_loss(y_valid, network.predict_proba(X_valid))
        trial.report(loss, epoch)
        if trial.should_prune():
            raise optuna.TrialPruned
    return loss


optuna.logging.set_verbosity(optuna.logging.WARNING)
pruner = optuna.pruners.MedianPruner(n_warmup_steps=3)
study = optuna.create_study(sampler=GWOSampler(seed=0), pruner=pruner)
study.optimize(objective, n_trials=N_TRIALS)

n_pruned = len(study.get_trials(states=[optuna.trial.TrialState.PRUNED]))
n_epochs = sum(len(trial.intermediate_values) for trial in study.trials)
print(f"Pruned {n_pruned} of {N_TRIALS} trials: ran {n_epochs} of {N_TRIALS * N_EPOCHS} epochs.")
print("Best parameters:", study.best_params)
print(f"{f'{N_EPOCHS} epochs':10}{'held-out log loss':>19}{'held-out accuracy':>19}")
for name, params in {"untuned": {}, "tuned": study.best_params}.items():
    *_, network = train(params)
    loss = log_loss(y_test, network.predict_proba(X_test))
    print(f"{name:10}{loss:19.3f}{network.score(X_test, y_test):19.3f}")
