"""A scikit-learn search whose candidates come from an Optuna sampler."""

import copy
import logging
import math
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from optuna.samplers import BaseSampler
from optuna.storages import BaseStorage
from optuna.study import Study
from optuna.trial import FrozenTrial
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning
from sklearn.model_selection import RandomizedSearchCV
from sklearn.utils import check_random_state
from sklearn.utils.parallel import Parallel

from optuna_swarm._adapter import SwarmSampler
from optuna_swarm._arguments import check_integer, check_positive
from optuna_swarm._samplers import GWOSampler
from optuna_swarm._sklearn import internals
from optuna_swarm._sklearn.internals import FitData, Task
from optuna_swarm._sklearn.loop import SearchLoop
from optuna_swarm._sklearn.results import collect_results
from optuna_swarm._sklearn.scoring import Scorer
from optuna_swarm._sklearn.space import SearchSpace, parse_space
from optuna_swarm._sklearn.stored import open_study
from optuna_swarm._sklearn.svm_space import svm_space

_PROGRESS_LOGGERS = (
    "optuna.storages._in_memory",
    "optuna.storages._rdb.storage",
    "optuna.storages.journal._storage",
    "optuna.study.study",
)


class SwarmSearchCV(RandomizedSearchCV):
    """A drop-in for `RandomizedSearchCV` that picks each candidate from the scores so far.

    Parameters and attributes that are not listed here are those of
    :class:`~sklearn.model_selection.RandomizedSearchCV`.

    Parameters
    ----------
    estimator : estimator object
        The estimator or pipeline to tune.

    param_distributions : dict, list of dicts or None, default=None
        Maps each parameter name to an Optuna or SciPy distribution, or a list of any objects. With
        a list of dicts, a candidate uses one of them. For an SVM, None derives them from the data.

    n_iter : int, default=100
        Number of candidates. A space with no more than that is tried once in full.

    sampler : optuna.samplers.BaseSampler, default=None
        Proposes the candidates; None means `GWOSampler()`. Each `fit` works on a copy.

    refit : bool, str or callable, default=True
        As in `RandomizedSearchCV`. With several metrics, the search maximises the one named
        here, or the first one if `refit` is False or a callable.

    n_jobs : int, default=None
        Number of fits at once.

    random_state : int, RandomState instance or None, default=None
        Seeds a swarm sampler that has no seed of its own. Give any other sampler its own seed.

    racing : bool, default=False
        Whether to stop a candidate once it is unlikely to win, as `race` does. The folds that it
        did not run are NaN in `cv_results_`.

    timeout : float, default=None
        Seconds after which no further candidate starts.

    storage : str or optuna.storages.BaseStorage, default=None
        Where to keep the study. A later `fit` of the same search on the same data resumes it.

    study_name : str, default=None
        If another search already has this name, a fingerprint is added to it.

    callbacks : list of callables, default=None
        Optuna callbacks, which are called after each candidate.

    show_progress_bar : bool, default=False
        Whether to show progress on standard error.

    candidates_at_once : int, default=1
        Candidates whose folds are fitted together, for an `n_jobs` above the number of folds.

    Attributes
    ----------
    study_ : optuna.Study
        The study of the latest `fit`, with trials in the order of `cv_results_`. A trial that
        repeats a point of a finite space is not fitted again, and has no row. It is there
        after an interrupted `fit` too.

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
        **internals.INHERITED_CONSTRAINTS,
        "param_distributions": [dict, list, None],
        "racing": ["boolean"],
        "storage": [str, BaseStorage, None],
        "study_name": [str, None],
        "callbacks": [list, tuple, None],
        "show_progress_bar": ["boolean"],
        "sampler": [BaseSampler, None],
        "timeout": "no_validation",
        "candidates_at_once": "no_validation",
    }

    def __init__(
        self,
        estimator: Any,
        param_distributions: dict[str, Any] | list[dict[str, Any]] | None = None,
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
        racing: bool = False,
        timeout: float | None = None,
        storage: str | BaseStorage | None = None,
        study_name: str | None = None,
        callbacks: Sequence[Callable[[Study, FrozenTrial], None]] | None = None,
        show_progress_bar: bool = False,
        candidates_at_once: int = 1,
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
        self.racing = racing
        self.timeout = timeout
        self.storage = storage
        self.study_name = study_name
        self.callbacks = callbacks
        self.show_progress_bar = show_progress_bar
        self.candidates_at_once = candidates_at_once

    @internals.validating_parameters
    def fit(self, X: Any, y: Any = None, **params: Any) -> SwarmSearchCV:
        """Search, then refit the best candidate. The arguments are `RandomizedSearchCV.fit`'s."""
        check_integer("candidates_at_once", self.candidates_at_once, 1)
        seconds = math.inf if self.timeout is None else check_positive("timeout", self.timeout)
        deadline = time.monotonic() + seconds
        data = FitData(self, X, y, params)
        if self.param_distributions is None:
            space = svm_space(self.estimator, data.X, data.y)
        else:
            space = parse_space(self.param_distributions)
        n_candidates = int(min(self.n_iter, space.count()))
        if n_candidates < self.n_iter:
            warnings.warn(
                f"The total space of parameters {n_candidates} is smaller than "
                f"n_iter={self.n_iter}. Running {n_candidates} iterations.",
                stacklevel=3,
            )
        with Task.of_fit(self, data.X, data.y) as task:
            self._search(data, space, n_candidates, deadline, task)
            results = collect_results(self, space, n_candidates, len(data.splits))
            self._choose_best(results)
            if self.refit:
                self._refit(data, task.child("refit-with-best-params"))
            self.cv_results_, self.scorer_, self.n_splits_ = results, data.scorer, len(data.splits)
        return self

    def _search(
        self, data: FitData, space: SearchSpace, n_candidates: int, deadline: float, task: Task
    ) -> None:
        with (
            _quiet(self.verbose, is_own_space=self.param_distributions is None),
            Parallel(n_jobs=self.n_jobs, pre_dispatch=self.pre_dispatch) as parallel,
            task.child("search", max_subtasks=n_candidates).running() as search_task,
        ):
            self.study_ = open_study(self, data, space, self._fresh_sampler())
            scorer = Scorer(self, data, parallel, search_task)
            SearchLoop(self, self.study_, space, scorer).run(n_candidates, deadline)

    def _choose_best(self, results: dict[str, Any]) -> None:
        self.multimetric_ = "mean_test_score" not in results or isinstance(self.scoring, dict)
        if self.multimetric_ and not self.refit:
            return
        metric = self.refit if self.multimetric_ and isinstance(self.refit, str) else "score"
        self.best_index_ = internals.select_best(self, metric, results)
        if not callable(self.refit):
            self.best_score_ = results[f"mean_test_{metric}"][self.best_index_]
        self.best_params_ = results["params"][self.best_index_]

    def _refit(self, data: FitData, task: Task) -> None:
        # The parameters may themselves be estimators.
        best = clone(self.estimator).set_params(**clone(self.best_params_, safe=False))
        rows = (data.X,) if data.y is None else (data.X, data.y)
        with task.passed_to(best), task.running(X=data.X, y=data.y):
            started = time.perf_counter()
            best.fit(*rows, **data.fit_params)
            self.refit_time_ = time.perf_counter() - started
        self.best_estimator_ = best
        if hasattr(best, "feature_names_in_"):
            self.feature_names_in_ = best.feature_names_in_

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


@contextmanager
def _quiet(verbose: int, is_own_space: bool) -> Iterator[None]:
    """Hold back warnings that are summarised later and, unless verbose, Optuna's progress log."""
    thread = threading.get_ident()

    def is_shown(record: logging.LogRecord) -> bool:
        return verbose > 0 or record.thread != thread

    with ExitStack() as stack, warnings.catch_warnings():
        warnings.simplefilter("ignore", FitFailedWarning)
        warnings.filterwarnings("ignore", "The reported value is ignored")  # a race, resumed
        if is_own_space:  # it reaches settings that only the limit on iterations ends
            warnings.simplefilter("ignore", ConvergenceWarning)
        for logger in map(logging.getLogger, _PROGRESS_LOGGERS):
            logger.addFilter(is_shown)
            stack.callback(logger.removeFilter, is_shown)
        yield
