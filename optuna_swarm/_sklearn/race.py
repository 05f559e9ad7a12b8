"""`race`: cross-validation that stops once a candidate is unlikely to win."""

import copy
import math
import warnings
from typing import Any

import joblib
import numpy as np
import optuna
from optuna.trial import BaseTrial
from sklearn import get_config
from sklearn.base import is_classifier
from sklearn.model_selection import check_cv, cross_val_score
from sklearn.utils import indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, get_routing_for_object

from optuna_swarm._racing.race import Race, Split
from optuna_swarm._sklearn.course import make_course
from optuna_swarm._study.race_record import has_raced


def race(
    trial: BaseTrial,
    estimator: Any,
    X: Any,
    y: Any = None,
    *,
    cv: Any = None,
    scoring: Any = None,
    groups: Any = None,
    params: dict[str, Any] | None = None,
    n_jobs: int | None = None,
) -> float:
    """`cross_val_score(...).mean()`, or `optuna.TrialPruned` once that is unlikely to be the best.

    The candidate is scored on growing subsets of the rows and then fold by fold, each time against
    the study's best trial on the same rows. The arguments after `trial` are `cross_val_score`'s.
    The objective may negate or rescale the result, as long as a higher score is better for it.

    Example:
        def objective(trial):
            model = SVC(C=trial.suggest_float("C", 1e-2, 1e3, log=True))
            return race(trial, model, X, y, cv=5)
    """
    if not isinstance(trial, BaseTrial):
        raise TypeError(f"race() takes the trial first and then the estimator, got {trial!r}.")
    X, y = indexable(X, y)
    splitter = _repeatable(check_cv(cv, y, classifier=is_classifier(estimator)))
    if not (folds := list(splitter.split(X, y, **_split_params(splitter, groups, params or {})))):
        raise ValueError(f"cv gave no splits, as a generator does once it is used up: got {cv!r}.")

    def scores(splits: list[Split], **options: Any) -> Any:
        chosen = _ChosenSplits(splits, splitter)
        jobs = n_jobs if len(splits) > 1 else 1
        return cross_val_score(
            estimator,
            X,
            y,
            cv=chosen,
            scoring=scoring,
            groups=groups,
            params=params,
            n_jobs=jobs,
            **options,
        )

    # A FixedTrial has no rivals, and a second call in one trial has no steps left to report on.
    if not isinstance(trial, optuna.Trial) or has_raced(trial):
        return float(scores(folds).mean())
    run = Race(trial, make_course(estimator, y, folds, scoring), joblib.effective_n_jobs(n_jobs))
    while splits := run.next_splits():
        try:
            with warnings.catch_warnings():
                if run.is_on_subset:
                    warnings.simplefilter("ignore")
                stage_scores = scores(splits, error_score="raise")
        except Exception:
            if not run.is_on_subset:
                break
            stage_scores = [math.nan]
        run.tell(stage_scores)
    if run.is_lost:
        raise optuna.TrialPruned(f"Behind after {len(run.fold_scores)} of {len(folds)} folds.")
    if len(run.fold_scores) < len(folds):  # a fold failed: warn or raise as scikit-learn does
        return float(scores(folds).mean())
    return float(np.mean(run.fold_scores))


class _ChosenSplits:
    """Some of a splitter's splits. It asks for the same metadata, so that none goes unclaimed."""

    def __init__(self, splits: list[Split], splitter: Any) -> None:
        self._splits, self._splitter = splits, splitter

    def split(self, *args: Any, **metadata: Any) -> list[Split]:
        return self._splits

    def get_n_splits(self, *args: Any, **metadata: Any) -> int:
        return len(self._splits)

    def get_metadata_routing(self) -> Any:
        return get_routing_for_object(self._splitter)


def _repeatable(splitter: Any) -> Any:
    """A copy that gives the same splits in every trial and worker, even if it has no seed."""
    if not hasattr(splitter, "random_state"):
        return splitter
    splitter = copy.deepcopy(splitter)
    if splitter.random_state is None:
        splitter.random_state = 0
    return splitter


def _split_params(splitter: Any, groups: Any, params: dict[str, Any]) -> dict[str, Any]:
    if not get_config()["enable_metadata_routing"]:
        return {"groups": groups}
    mapping = MethodMapping().add(caller="fit", callee="split")
    router = MetadataRouter(owner="race").add(splitter=splitter, method_mapping=mapping)
    return router.route_params(caller="fit", params=params).splitter.split
