"""A search's study, which holds all that `cv_results_` is built from, so that it can resume."""

import json
from numbers import Integral
from typing import Any

import optuna
from optuna.exceptions import DuplicatedStudyError
from optuna.samplers import BaseSampler
from optuna.trial import FrozenTrial, Trial
from sklearn.base import clone

from optuna_swarm._fingerprint import fingerprint
from optuna_swarm._sklearn.internals import FitData, Fold
from optuna_swarm._sklearn.space import SearchSpace

FOLDS_KEY = "optuna_swarm:folds"  # a system attribute of each trial that was fitted
FINGERPRINT_KEY = "search_fingerprint"  # a user attribute of the study, which a renaming keeps
DEFAULT_NAME = "SwarmSearchCV"
MAX_ERROR_LENGTH = 2000  # of a traceback's end, so that a trial's folds fit a database's column


def open_study(
    search: Any, data: FitData, space: SearchSpace, sampler: BaseSampler
) -> optuna.Study:
    """The stored study of just this search, or a new one. Another search's is never touched."""
    if search.storage is None:
        return optuna.create_study(
            direction="maximize", sampler=sampler, study_name=search.study_name
        )
    storage, identity = optuna.storages.get_storage(search.storage), _identity(search, data, space)
    name = search.study_name or DEFAULT_NAME
    own_name = f"{name}-{identity}"
    options: dict[str, Any] = {"storage": storage, "sampler": sampler, "direction": "maximize"}
    if own_name not in optuna.get_all_study_names(storage):
        try:
            study = optuna.create_study(study_name=name, **options)
            study.set_user_attr(FINGERPRINT_KEY, identity)
        except DuplicatedStudyError:
            study = optuna.load_study(study_name=name, storage=storage, sampler=sampler)
        if study.user_attrs.get(FINGERPRINT_KEY) == identity:
            return study
    return optuna.create_study(study_name=own_name, load_if_exists=True, **options)


def store_folds(trial: Trial, folds: list[Fold]) -> None:
    shortened = [
        f | {"fit_error": f["fit_error"] and f["fit_error"][-MAX_ERROR_LENGTH:]} for f in folds
    ]
    plain = json.loads(json.dumps(shortened, default=float))
    trial.storage.set_trial_system_attr(trial._trial_id, FOLDS_KEY, plain)


def stored_folds(trial: FrozenTrial) -> list[Fold] | None:
    """None for a trial that is unfinished, or repeated a candidate and was not fitted."""
    folds = trial.system_attrs.get(FOLDS_KEY) if trial.state.is_finished() else None
    return None if folds is None else [dict(fold) for fold in folds]


def _identity(search: Any, data: FitData, space: SearchSpace) -> str:
    sampler = search.sampler
    return fingerprint(
        clone(search.estimator),
        space,
        (data.X, data.y, data.params, data.splits),
        (search.scoring, search.refit if isinstance(search.refit, str) else None),
        (search.error_score, search.return_train_score, search.racing),
        (type(sampler), getattr(sampler, "variant", None), getattr(sampler, "seed", None)),
        search.random_state if isinstance(search.random_state, Integral) else None,
    )
