"""Tune an SVR and an SVC with both swarms and with TPE, Optuna's default sampler."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path

import numpy as np
import optuna
from sklearn.base import BaseEstimator
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from optuna_swarm import DALSOSampler, GWOSampler, compare

N_TRIALS = 50
N_SEEDS = 4  # one run of each sampler would mostly show its luck
SAMPLERS = {"TPE": optuna.samplers.TPESampler, "GWO": GWOSampler, "DALSO": DALSOSampler}
STORAGE = f"sqlite:///{Path('quickstart.db').resolve().as_posix()}"


def make_svr(**params: float) -> BaseEstimator:
    pipeline = make_pipeline(StandardScaler(), SVR(**params))
    return TransformedTargetRegressor(pipeline, transformer=StandardScaler())


def make_svc(**params: float) -> BaseEstimator:
    return make_pipeline(StandardScaler(), SVC(**params))


def tune(title: str, make_model: Callable, load_data: Callable, **ranges: tuple) -> None:
    X_train, X_test, y_train, y_test = train_test_split(*load_data(return_X_y=True), random_state=0)

    def cross_validated(params: dict[str, float]) -> float:
        return cross_val_score(make_model(**params), X_train, y_train, cv=3).mean()

    def held_out(params: dict[str, float]) -> float:
        return make_model(**params).fit(X_train, y_train).score(X_test, y_test)

    def objective(trial: optuna.Trial) -> float:
        return cross_validated(
            {name: trial.suggest_float(name, *ranges[name], log=True) for name in ranges}
        )

    print(f"\n{title}: medians of {N_SEEDS} runs of {N_TRIALS} trials", flush=True)
    result = compare(objective, SAMPLERS, n_trials=N_TRIALS, n_seeds=N_SEEDS, direction="maximize")
    print(f"{'':8}{'cross-validated':>17}{'held-out':>10}  trials to match TPE's final result")
    print(f"{'untuned':8}{cross_validated({}):17.4f}{held_out({}):10.4f}")
    for name, row in result.to_dataframe().iterrows():
        score = np.median([held_out(study.best_params) for study in result.studies[name]])
        needed = "not matched" if np.isnan(row.trials_to_match) else f"{row.trials_to_match:.0f}"
        print(f"{name:8}{row.median_best:17.4f}{score:10.4f}  {needed}")

    # SQLite takes longer over a trial than these models do, so only the first runs are stored.
    for name, (study, *_) in result.studies.items():
        study_name = f"{title}, {name}, {datetime.now()}"
        stored = optuna.create_study(study_name=study_name, storage=STORAGE, direction="maximize")
        stored.add_trials(study.trials)


optuna.logging.set_verbosity(optuna.logging.WARNING)
tune(
    "SVR on diabetes (R2)",
    make_svr,
    load_diabetes,
    C=(1e-2, 1e2),
    gamma=(1e-4, 10),
    epsilon=(1e-3, 1),
)
tune(
    "SVC on breast cancer (accuracy)", make_svc, load_breast_cancer, C=(1e-2, 1e3), gamma=(1e-5, 10)
)
print(f'\nTo browse the first run of each sampler:\n  optuna-dashboard "{STORAGE}"')
