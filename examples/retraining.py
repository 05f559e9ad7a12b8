"""Retune a model each month, starting from what the earlier months' studies found."""

import optuna
from sklearn.datasets import make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import cross_val_score

from optuna_swarm import GWOSampler

STORAGE = "sqlite:///retraining.db"


def tune(month: int, n_trials: int) -> optuna.Study:
    X, y = make_friedman1(400, noise=1 + month / 10, random_state=month)  # this month's data

    def objective(trial: optuna.Trial) -> float:
        model = HistGradientBoostingRegressor(
            learning_rate=trial.suggest_float("learning_rate", 1e-3, 1, log=True),
            max_leaf_nodes=trial.suggest_int("max_leaf_nodes", 2, 32, log=True),
            min_samples_leaf=trial.suggest_int("min_samples_leaf", 2, 100, log=True),
            max_iter=50,
        )
        return cross_val_score(model, X, y, cv=3).mean()

    earlier = [optuna.load_study(study_name=f"month-{m}", storage=STORAGE) for m in range(1, month)]
    study = optuna.create_study(
        study_name=f"month-{month}",
        storage=STORAGE,
        load_if_exists=True,
        direction="maximize",
        sampler=GWOSampler(seed=month, source_studies=earlier),
    )
    study.optimize(objective, n_trials=n_trials)
    return study


optuna.logging.set_verbosity(optuna.logging.WARNING)
for month, n_trials in (1, 20), (2, 6), (3, 6):
    study = tune(month, n_trials)
    first, best = study.trials[0].value, study.best_value
    print(f"Month {month}: R2 {first:.3f} in the first trial, {best:.3f} after {len(study.trials)}")
