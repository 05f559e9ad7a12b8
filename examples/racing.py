"""Tune an SVR twice: with TPE and plain cross-validation, and with the swarm and race()."""

import time
import warnings

import optuna
from sklearn.datasets import make_friedman1
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVR

from optuna_swarm import GWOSampler, race

X, y = make_friedman1(1200, noise=1, random_state=0)
y = scale(y)


def suggest_model(trial: optuna.Trial) -> Pipeline:
    svr = SVR(
        C=trial.suggest_float("C", 1e-2, 1e2, log=True),
        gamma=trial.suggest_float("gamma", 1e-4, 1e1, log=True),
        epsilon=trial.suggest_float("epsilon", 1e-3, 1, log=True),
        max_iter=20_000,
    )
    return make_pipeline(StandardScaler(), svr)


def plain(trial: optuna.Trial) -> float:
    return cross_val_score(suggest_model(trial), X, y, cv=5).mean()


def raced(trial: optuna.Trial) -> float:
    return race(trial, suggest_model(trial), X, y, cv=5)


warnings.simplefilter("ignore", ConvergenceWarning)  # the slowest settings reach max_iter
optuna.logging.set_verbosity(optuna.logging.WARNING)
for label, sampler, objective in (
    ("TPE, plain", optuna.samplers.TPESampler(seed=0), plain),
    ("GWO, raced", GWOSampler(seed=0), raced),
):
    study, started = optuna.create_study(direction="maximize", sampler=sampler), time.process_time()
    study.optimize(objective, n_trials=25)
    n_pruned = len(study.get_trials(states=[optuna.trial.TrialState.PRUNED]))
    seconds = time.process_time() - started
    print(f"{label}: R2 {study.best_value:.4f} in {seconds:.1f} s, {n_pruned} of 25 trials pruned")
