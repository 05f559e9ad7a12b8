"""One candidate's race. It says which splits to score next, and is told their scores."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from optuna import Trial

from optuna_swarm._racing.standings import read_standings
from optuna_swarm._study.outcomes import cost_signs
from optuna_swarm._study.race_record import Record
from optuna_swarm._types import Array

type Split = tuple[Array, Array]  # training and test rows


class Course(NamedTuple):
    """What every candidate of a study runs: subsets, smallest first, and then folds."""

    subsets: list[Split]
    folds: list[Split]
    fingerprint: str


class Race:
    def __init__(self, trial: Trial, course: Course, folds_at_once: int = 1) -> None:
        study = trial.study
        if len(study.directions) > 1:
            raise ValueError(
                f"race() needs a study with one objective, but this one has "
                f"{len(study.directions)}: Optuna cannot prune there. Use cross_val_score."
            )
        self._trial, self._course, self._folds_at_once = trial, course, folds_at_once
        self._sign = cost_signs(study)[0]
        standings = self._standings = read_standings(study, course.fingerprint, len(course.folds))
        self._record = Record(course.fingerprint, [None] * len(course.subsets))
        # A first leader runs every subset, to set the scores to beat.
        indexes = range(len(course.subsets))
        self._subsets_left = [i for i in indexes if not standings or standings.is_subset_useful(i)]
        self.is_lost = False

    @property
    def is_on_subset(self) -> bool:
        return bool(self._subsets_left)

    @property
    def fold_scores(self) -> list[float]:
        return self._record.folds

    def next_splits(self) -> list[Split]:
        """None are left once the race is lost, or every fold has been run."""
        if self.is_lost:
            return []
        if self.is_on_subset:
            return [self._course.subsets[self._subsets_left[0]]]
        remaining = self._course.folds[len(self.fold_scores) :]
        return remaining[: self._folds_at_once] if self._can_be_stopped else remaining

    def tell(self, scores: Sequence[float]) -> None:
        """The scores of `next_splits()`, with NaN for a failure."""
        if self.is_on_subset:
            self._tell_subset(self._subsets_left.pop(0), float(scores[0]))
        else:
            self._tell_folds(scores)
        if not self.next_splits():
            self._record.store(self._trial)

    @property
    def _can_be_stopped(self) -> bool:
        return self._standings is not None and all(map(math.isfinite, self.fold_scores))

    def _tell_subset(self, index: int, score: float) -> None:
        if not math.isfinite(score):  # it may only have had too few rows
            return
        self._record.subsets[index] = score
        self._report(score, step=index)
        standings = self._standings
        if standings and not self._record.is_audit and standings.trails_on_subset(index, score):
            self._record.is_audit = standings.is_audit_due()
            self.is_lost = not self._record.is_audit

    def _tell_folds(self, scores: Sequence[float]) -> None:
        for score in scores:
            self.fold_scores.append(float(score))
            step = len(self._course.subsets) + len(self.fold_scores) - 1
            self._report(float(np.mean(self.fold_scores)), step)
        if (
            self._standings
            and self._can_be_stopped
            and len(self.fold_scores) < len(self._course.folds)
        ):
            self.is_lost = self._standings.trails_on_folds(self.fold_scores)

    def _report(self, score: float, step: int) -> None:
        """In the study's direction, so that any sampler reads it rightly."""
        self._trial.report(-self._sign * score, step)
