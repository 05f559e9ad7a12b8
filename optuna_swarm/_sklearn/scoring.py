"""Scoring a batch of candidates, in full or in a race, with all their fits in one pool."""

import math
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import joblib
import numpy as np
from optuna import Trial
from sklearn.utils.parallel import Parallel

from optuna_swarm._racing.race import Race, Split
from optuna_swarm._sklearn.course import make_course
from optuna_swarm._sklearn.internals import FitData, Fold, Task, steering_metric


@dataclass
class Entrant:
    """A candidate being scored. It lost its race if it ends with fewer folds than there are."""

    trial: Trial
    candidate: dict[str, Any]
    folds: list[Fold] = field(default_factory=list)
    race: Race | None = None


class Scorer:
    def __init__(self, search: Any, data: FitData, parallel: Parallel, task: Task) -> None:
        self._search, self._data, self._parallel, self._task = search, data, parallel, task
        self._course = None
        if search.racing:
            self._course = make_course(search.estimator, data.y, data.splits, search.scoring)

    def score(self, entrants: list[Entrant]) -> None:
        """Fills in their folds."""
        if self._search.verbose > 0:
            print(f"Fitting up to {len(self._data.splits)} folds for {len(entrants)} candidates")
        if self._course:
            folds_at_once = max(1, joblib.effective_n_jobs(self._search.n_jobs) // len(entrants))
            for entrant in entrants:
                entrant.race = Race(entrant.trial, self._course, folds_at_once)
        options = {"max_subtasks": len(self._data.splits), "sequential_subtasks": False}
        with ExitStack() as stack:
            tasks = [
                stack.enter_context(self._task.child("candidate", **options).running())
                for _ in entrants
            ]
            while any(stages := list(map(self._jobs, entrants, tasks, strict=True))):
                fits = iter(self._parallel(job for jobs in stages for job in jobs))
                for entrant, jobs in zip(entrants, stages, strict=True):
                    self._tell(entrant, [next(fits) for _ in jobs])

    def mean_score(self, folds: list[Fold]) -> float:
        """What the sampler learns of a candidate; NaN makes its trial a failed one."""
        if all(fold["fit_error"] is not None for fold in folds):
            return math.nan  # a flattering error_score must not draw the swarm to failures
        mean = float(np.mean([self._steering_score(fold) for fold in folds]))
        return mean if mean > -math.inf else math.nan

    def _jobs(self, entrant: Entrant, task: Task) -> list[Any]:
        race, n_run = entrant.race, len(entrant.folds)
        splits: list[Split] = race.next_splits() if race else self._data.splits[n_run:]
        if race and race.is_on_subset:
            return [self._data.subset_job(entrant.candidate, split) for split in splits]
        return [
            self._data.job(
                entrant.candidate, split, task.child("candidate-split-evaluation", task_id=index)
            )
            for index, split in enumerate(splits, n_run)
        ]

    def _tell(self, entrant: Entrant, fits: list[Fold]) -> None:
        race = entrant.race
        if not (race and race.is_on_subset):
            entrant.folds += fits
        if race and fits:
            race.tell([math.nan if fit["fit_error"] else self._steering_score(fit) for fit in fits])

    def _steering_score(self, fold: Fold) -> float:
        scores = fold["test_scores"]
        return scores[steering_metric(self._search, scores)] if isinstance(scores, dict) else scores
