"""A trial's intermediate values, and the ways in which they can sum up to its result."""

import math
from enum import Enum
from typing import NamedTuple

import numpy as np
from optuna.trial import FrozenTrial

from optuna_swarm._study.race_record import read_record
from optuna_swarm._types import Array

MAX_REPORT = 1e150  # in size, so that sums and squares stay finite


class Summary(Enum):
    LAST = "last"  # epochs, of which the last counts
    BEST = "best"  # epochs with early stopping
    MEAN = "mean"  # folds or problem instances, in any order


class Reading(NamedTuple):
    """One way to read reports. `sign` is −1 if they rise as the cost falls."""

    summary: Summary
    sign: int = 1


class Digest(NamedTuple):
    """A curve under one reading.

    Attributes:
        level: the summary of all of its reports.
        n_stalled: how many reports at its end brought no new best.
    """

    level: float
    last_step: float
    n_reports: int
    n_stalled: int


class Curve:
    """The finite reports of a trial in the order of their steps, signed like costs."""

    def __init__(self, trial: FrozenTrial, sign: float) -> None:
        reports = sorted(
            item for item in trial.intermediate_values.items() if math.isfinite(item[1])
        )
        self.steps, values = np.array(reports, float).reshape(-1, 2).T
        self.reports = sign * values.clip(-MAX_REPORT, MAX_REPORT)
        self.is_raced = read_record(trial) is not None
        self._digests: dict[Reading, Digest] = {}

    def __len__(self) -> int:
        return len(self.steps)

    def digest(self, reading: Reading) -> Digest:
        if reading not in self._digests:
            reports = reading.sign * self.reports
            level = reports.mean() if reading.summary is Summary.MEAN else self.levels(reading)[-1]
            n_stalled = len(self) - 1 - int(reports.argmin())
            self._digests[reading] = Digest(level, self.steps[-1], len(self), n_stalled)
        return self._digests[reading]

    def levels(self, reading: Reading) -> Array:
        """Where it stood at each step."""
        reports = reading.sign * self.reports
        return np.minimum.accumulate(reports) if reading.summary is Summary.BEST else reports

    def longest_recovery(self, reading: Reading) -> int:
        """The most reports in a row with no new best that were followed by one."""
        best = np.minimum.accumulate(reading.sign * self.reports)
        gains = np.flatnonzero(np.diff(best, prepend=np.inf))
        return int(np.diff(gains).max(initial=1)) - 1
