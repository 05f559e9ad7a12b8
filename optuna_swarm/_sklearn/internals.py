"""Every private call into scikit-learn, from 1.9 on. Its own searches score only whole batches."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sklearn.base import _fit_context, clone, is_classifier
from sklearn.metrics._scorer import _MultimetricScorer
from sklearn.model_selection import RandomizedSearchCV, check_cv
from sklearn.model_selection._validation import (
    _fit_and_score,
    _insert_error_scores,
    _warn_or_raise_about_fit_failures,
)
from sklearn.utils import indexable
from sklearn.utils.parallel import delayed
from sklearn.utils.validation import _check_method_params

from optuna_swarm._racing.race import Split

type Fold = dict[str, Any]  # scikit-learn's record of one fit: scores, times and `fit_error`

INHERITED_CONSTRAINTS: dict[str, Any] = RandomizedSearchCV._parameter_constraints
validating_parameters = _fit_context(prefer_skip_nested_validation=False)


class Task:
    """A node in the tree that scikit-learn's callbacks see."""

    def __init__(self, search: Any, context: Any) -> None:
        self._search, self.context = search, context

    @classmethod
    @contextmanager
    def of_fit(cls, search: Any, X: Any, y: Any) -> Iterator[Task]:
        context = search._init_callback_context(max_subtasks=1 + (search.refit is not False))
        with cls(search, context).running(X=X, y=y) as task:
            yield task

    def child(self, name: str, **options: Any) -> Task:
        return Task(self._search, self.context.subcontext(task_name=name, **options))

    @contextmanager
    def running(self, **data: Any) -> Iterator[Task]:
        self.context.call_on_fit_task_begin(estimator=self._search, **data)
        yield self
        self.context.call_on_fit_task_end(estimator=self._search, **data)

    def passed_to(self, estimator: Any) -> Any:
        return self.context.propagate_callback_context(estimator)


class FitData:
    """What one `fit` was given, checked and routed, with its splits drawn once."""

    def __init__(self, search: Any, X: Any, y: Any, params: dict[str, Any]) -> None:
        self._search = search
        self._scorers, _ = search._get_scorers()
        self.X, self.y = indexable(X, y)
        self.params = _check_method_params(self.X, params=params)
        routed = search._get_routed_params_for_fit(self.params)
        self.fit_params, self._score_params = routed.estimator.fit, routed.scorer.score
        splitter = check_cv(search.cv, self.y, classifier=is_classifier(search.estimator))
        self.splits: list[Split] = list(splitter.split(self.X, self.y, **routed.splitter.split))
        if not self.splits:
            raise ValueError(f"No fits were performed: cv gave no splits, got {search.cv!r}.")

    @property
    def scorer(self) -> Any:
        scorers = self._scorers
        return scorers._scorers if isinstance(scorers, _MultimetricScorer) else scorers

    def job(self, candidate: dict[str, Any], split: Split, task: Task) -> Any:
        """A delayed fit on all the training rows of a split, which gives a `Fold`."""
        search = self._search
        return self._job(
            _fit_and_score,
            candidate,
            split,
            error_score=search.error_score,
            verbose=search.verbose,
            return_train_score=search.return_train_score,
            caller=search,
            callback_ctx=task.context,
        )

    def subset_job(self, candidate: dict[str, Any], split: Split) -> Any:
        """The same for a subset, whose failure is no error."""
        return self._job(_fit_quietly, candidate, split, error_score=float("nan"), verbose=0)

    def _job(self, function: Any, candidate: dict[str, Any], split: Split, **options: Any) -> Any:
        return delayed(function)(
            clone(self._search.estimator),
            self.X,
            self.y,
            scorer=self._scorers,
            train=split[0],
            test=split[1],
            parameters=candidate,
            fit_params=self.fit_params,
            score_params=self._score_params,
            return_times=True,
            **options,
        )


def _fit_quietly(*args: Any, **options: Any) -> Fold:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return _fit_and_score(*args, **options)


def steering_metric(search: Any, scores: dict[str, float]) -> str:
    """Of several, the one that `refit` names, or else the first."""
    search._check_refit_for_multimetric(scores)
    return search.refit if isinstance(search.refit, str) else next(iter(scores))


def report_failures(search: Any, folds: list[Fold]) -> None:
    """Warns of failed fits, or raises if all failed, and gives them a score for each metric."""
    _warn_or_raise_about_fit_failures(folds, search.error_score)
    _insert_error_scores(folds, search.error_score)


def format_results(search: Any, candidates: list[dict[str, Any]], folds: list[Fold]) -> Any:
    return search._format_results(candidates, len(folds) // len(candidates), folds)


def select_best(search: Any, metric: str, results: dict[str, Any]) -> Any:
    return search._select_best_index(search.refit, metric, results)
