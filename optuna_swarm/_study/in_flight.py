"""The trials that are under way while another is proposed."""

import threading
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from optuna.trial import TrialState

from optuna_swarm._space.space import Space
from optuna_swarm._space.visited import ACCIDENT, VISIT, Visited
from optuna_swarm._study.history import History
from optuna_swarm._types import Array

MAX_LATEST = 32  # in a larger batch, the earlier trials matter little
# A trial counts as abandoned, as by a dead worker, once this many later ones have finished.
OVERTAKEN, OVERTAKEN_PER_WORKER = 8, 4


class Proposal(NamedTuple):
    """The point that this process chose for a trial, kept until the trial has finished."""

    space: Space
    point: Array
    thread: int


class InFlight:
    """The unfinished trials, besides the one that is being proposed.

    Attributes:
        latest_positions: (n, n_params) of the latest ones whose parameters are known.
        n_earlier: how many began before the new trial, and are not abandoned.
        visited: the positions of them all. An abandoned one counts as an accident.
    """

    def __init__(self, history: History, proposals: Mapping[int, Proposal], besides: int) -> None:
        space, numbers = history.space, sorted(history.unfinished - {besides})
        points = history.points[numbers]
        for point, number in zip(points, numbers, strict=True):
            own = proposals.get(number)
            if own and own.space is space and own.thread != threading.get_ident():
                # Another thread may be halfway through storing its values.
                np.copyto(point, own.point, where=np.isnan(point))
        positions = space.to_positions(points)
        is_known = np.count_nonzero(~np.isnan(positions), axis=1) > 0
        is_live = ~_is_abandoned(history, numbers)
        latest = np.flatnonzero(is_live)[-MAX_LATEST:]
        self._latest_trials = [history.trials.get(numbers[row]) for row in latest]
        self.latest_positions = positions[latest[is_known[latest]]]
        self.n_earlier = int(np.sum(is_live & np.less(numbers, besides)))
        self.visited = Visited(space)
        if is_known.any():
            radii, weights = history.radii[numbers], np.where(is_live, VISIT, ACCIDENT)
            self.visited.record(positions[is_known], radii[is_known], weights[is_known])

    def any_still_choosing(self, usual_n_params: int) -> bool:
        """Whether another worker seems to be choosing its point at this very moment."""
        return any(
            trial is None
            or (trial.state == TrialState.RUNNING and len(trial.params) < usual_n_params)
            for trial in self._latest_trials
        )


def _is_abandoned(history: History, numbers: list[int]) -> Array:
    """Judged by the trials that have overtaken it, since a clock would end repeatability."""
    unfinished = sorted(history.unfinished)
    n_later_unfinished = len(unfinished) - np.searchsorted(unfinished, numbers, side="right")
    n_later_finished = history.size - 1 - np.array(numbers, int) - n_later_unfinished
    return n_later_finished > OVERTAKEN + OVERTAKEN_PER_WORKER * n_later_unfinished
