"""A scikit-learn search whose candidates come from an Optuna sampler."""
# ruff: noqa: E402  (a missing scikit-learn must be reported before it is imported)

import copy
import logging
import math
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
import optuna
from optuna.samplers import BaseSampler

from optuna_swarm._extras import require

require("sklearn", "sklearn")

from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import RandomizedSearchCV
from sklearn.model_selection._validation import (
    _insert_error_scores,
    _warn_or_raise_about_fit_failures,
)
from sklearn.utils import check_random_state

from optuna_swarm._adapter import SwarmSampler
from optuna_swarm._samplers import GWOSampler
from optuna_swarm._sklearn.folds import Fold, FoldScorer
from optuna_swarm._sklearn.space import SearchSpace, fingerprint

_PROGRESS_LOGGERS = ("optuna.storages._in_memory", "optuna.study.study", "optuna.study._optimize")


class NoUsableScoreError(ValueError, TypeError):
    """Also a TypeError, which scikit-learn expects when data of a wrong type are the cause."""


class SwarmSearchCV(RandomizedSearchCV):
    """A drop-in for `RandomizedSearchCV` that picks each candidate from the scores so far.

    Parameters and attributes that are not listed here are those of
    :class:`~sklearn.model_selection.RandomizedSearchCV`.

    Parameters
    ----------
    estimator : estimator object
        The estimator or pipeline to tune.

    param_distributions : dict or list of dicts
        Maps each parameter name to an Optuna distribution, a list of any objects, or SciPy's
        `loguniform`, `uniform` or `randint`. With a list of dicts, a candidate uses one of them.

    n_iter : int, default=100
        Number of candidates. A space with no more than that is tried once in full.

    sampler : optuna.samplers.BaseSampler, default=None
        Proposes the candidates; None means `GWOSampler()`. Each `fit` works on a copy.

    refit : bool, str or callable, default=True
        As in `RandomizedSearchCV`. With several metrics, the search maximises the one named
        here, or the first one if `refit` is False or a callable.

    n_jobs : int, default=None
        Number of folds fitted at once. Candidates run one after another.

    random_state : int, RandomState instance or None, default=None
        Seeds a swarm sampler that has no seed of its own. Give any other sampler its own seed.

    Attributes
    ----------
    study_ : optuna.Study
        The study of the latest `fit`, with trials in the order of `cv_results_`. A trial that
        repeats a point of a finite space is not fitted again, and has no row.

    Examples
    --------
    >>> from scipy.stats import loguniform
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.svm import SVC
    >>> search = SwarmSearchCV(SVC(), {"C": loguniform(1e-2, 1e2)}, n_iter=15, random_state=0)
    >>> bool(search.fit(*load_iris(return_X_y=True)).best_score_ > 0.95)
    True
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **RandomizedSearchCV._parameter_constraints,
        "sampler": [BaseSampler, None],
    }

    def __init__(
        self,
        estimator: Any,
        param_distributions: dict[str, Any] | list[dict[str, Any]],
        *,
        n_iter: int = 100,
        sampler: BaseSampler | None = None,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: bool | str | Callable[[dict[str, Any]], int] = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        random_state: int | np.random.RandomState | None = None,
        error_score: float | str = np.nan,
        return_train_score: bool = False,
    ) -> None:
        super().__init__(
            estimator,
            param_distributions,
            n_iter=n_iter,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            random_state=random_state,
            error_score=error_score,
            return_train_score=return_train_score,
        )
        self.sampler = sampler

    def _run_search(
        self, evaluate_candidates: Callable[..., dict[str, Any]], *, callback_ctx: Any = None
    ) -> None:
        space = SearchSpace(self.param_distributions)
        n_candidates = int(min(self.n_iter, space.count()))
        if n_candidates < self.n_iter:
            warnings.warn(
                f"The total space of parameters {n_candidates} is smaller than "
                f"n_iter={self.n_iter}. Running {n_candidates} iterations.",
                stacklevel=4,
            )
        scorer = FoldScorer(self, evaluate_candidates)

        with (
            _quiet(self.verbose),
            self._callback_task(callback_ctx, "search", n_candidates) as search_task,
        ):

            def score(candidate: dict[str, Any]) -> float:
                if search_task is None:
                    return self._mean_score(scorer.score(candidate))
                with self._callback_task(
                    search_task, "candidate", self.n_splits_, sequential_subtasks=False
                ) as task:
                    return self._mean_score(scorer.score(candidate, callback_ctx=task))

            study = optuna.create_study(direction="maximize", sampler=self._fresh_sampler())
            _optimize(study, space, score, n_candidates)

        self._publish_results(scorer)
        if not study.get_trials(deepcopy=False, states=[optuna.trial.TrialState.COMPLETE]):
            cause = next(
                (f"A fit failed with:\n{f['fit_error']}" for f in scorer.folds if f["fit_error"]),
                "Check that `scoring` suits the estimator and every split.",
            )
            raise NoUsableScoreError(
                f"None of the {len(scorer.candidates)} candidates got a usable score: every mean "
                f"test score is NaN or -inf. {cause}"
            )
        self.study_ = study

    def _fresh_sampler(self) -> BaseSampler:
        try:
            sampler = GWOSampler() if self.sampler is None else copy.deepcopy(self.sampler)
        except TypeError as error:
            raise TypeError(
                f"Each fit needs its own copy of the sampler, but {type(self.sampler).__name__} "
                f"cannot be copied ({error}). Choose another sampler."
            ) from error
        if isinstance(sampler, SwarmSampler) and sampler.seed is None:
            seed: Any = self.random_state
            if not isinstance(seed, Integral):
                seed = check_random_state(seed).randint(np.iinfo(np.int32).max)
            sampler.seed = int(seed)
        return sampler

    def _mean_score(self, folds: list[Fold]) -> float:
        """Return what the sampler learns of a candidate; NaN makes its trial a failed one."""
        if all(fold["fit_error"] is not None for fold in folds):
            return math.nan  # a flattering error_score must not draw the swarm to failures
        scores = [fold["test_scores"] for fold in folds]
        if isinstance(scores[0], dict):
            self._check_refit_for_multimetric(scores[0])
            metric = self.refit if isinstance(self.refit, str) else next(iter(scores[0]))
            scores = [score[metric] for score in scores]
        mean = float(np.mean(scores))
        return mean if mean > -math.inf else math.nan

    def _format_results(
        self, candidate_params: Any, n_splits: int, out: list[Fold], more_results: Any = None
    ) -> dict[str, Any]:
        # scikit-learn calls this after every candidate. Building the whole table each time would
        # take quadratic time and repeat its warnings, so `_publish_results` does it once.
        return {"latest_folds": out[-n_splits:]}

    def _publish_results(self, scorer: FoldScorer) -> None:
        _warn_or_raise_about_fit_failures(scorer.folds, self.error_score)
        _insert_error_scores(scorer.folds, self.error_score)
        n_splits = len(scorer.folds) // len(scorer.candidates)
        scorer.results.update(super()._format_results(scorer.candidates, n_splits, scorer.folds))

    @contextmanager
    def _callback_task(self, parent: Any, name: str, size: int, **options: Any) -> Iterator[Any]:
        """Report a task to scikit-learn's callbacks. Before 1.9 there are none, and no `parent`."""
        if parent is None:
            yield None
            return
        task = parent.subcontext(task_name=name, max_subtasks=size, **options)
        yield task.call_on_fit_task_begin(estimator=self)
        task.call_on_fit_task_end(estimator=self)


def _optimize(
    study: optuna.Study,
    space: SearchSpace,
    score: Callable[[dict[str, Any]], float],
    n_candidates: int,
) -> None:
    """Score `n_candidates`; as in scikit-learn, a finite space is sampled without replacement."""
    is_finite = space.count() < math.inf
    scores: dict[Any, float] = {}

    def objective(trial: optuna.Trial) -> float:
        candidate = space.suggest(trial)
        point = fingerprint(trial.params) if is_finite else trial.number
        if point in scores:
            study.enqueue_trial(space.untried_point(scores, seed=trial.number))
        else:
            scores[point] = score(candidate)
        if len(scores) == n_candidates:
            study.stop()
        return scores[point]

    if n_candidates == space.count():
        for point in space.points():
            study.enqueue_trial(point)
    study.optimize(objective)


@contextmanager
def _quiet(verbose: int) -> Iterator[None]:
    """Hold back warnings that are summarised later and, unless verbose, Optuna's progress log."""
    thread = threading.get_ident()

    def is_shown(record: logging.LogRecord) -> bool:
        return verbose > 0 or record.thread != thread

    with ExitStack() as stack, warnings.catch_warnings():
        warnings.simplefilter("ignore", FitFailedWarning)
        for logger in map(logging.getLogger, _PROGRESS_LOGGERS):
            logger.addFilter(is_shown)
            stack.callback(logger.removeFilter, is_shown)
        yield
