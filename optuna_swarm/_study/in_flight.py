"""The trials that are under way while another is proposed."""

import threading
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from optuna.trial import TrialState

from optuna_swarm._space.space import Space
from optuna_swarm._space.visited import Visited
from optuna_swarm._study.history import History
from optuna_swarm._types import Array

MAX_LATEST = 32  # in a larger batch, the earlier trials matter little


class Proposal(NamedTuple):
    """The point that this process chose for a trial, kept until the trial has finished."""

    space: Space
    point: Array
    thread: int


class InFlight:
    """The unfinished trials, besides the one that is being proposed.

    Attributes:
        latest_positions: (n, n_params) of the latest ones whose parameters are known.
        visited: the positions of them all.
    """

    def __init__(self, history: History, proposals: Mapping[int, Proposal], besides: int) -> None:
        space, numbers = history.space, sorted(history.unfinished - {besides})
        self._latest_trials = [history.trials.get(number) for number in numbers[-MAX_LATEST:]]
        points = history.points[numbers]
        for point, number in zip(points, numbers, strict=True):
            own = proposals.get(number)
            if own and own.space is space and own.thread != threading.get_ident():
                # Another thread may be halfway through storing its values.
                np.copyto(point, own.point, where=np.isnan(point))
        positions = space.to_positions(points)
        is_known: Array = np.asarray(~np.isnan(positions).all(axis=1))
        self.latest_positions = positions[-MAX_LATEST:][is_known[-MAX_LATEST:]]
        self.visited = Visited(space)
        if known := np.array(numbers, int)[is_known].tolist():
            cells = [space.cells(history.trials[number]) for number in known]
            self.visited.record(known, positions[is_known], cells)

    def any_still_choosing(self, usual_n_params: int) -> bool:
        """Whether another worker seems to be choosing its point at this very moment."""
        return any(
            trial is None
            or (trial.state == TrialState.RUNNING and len(trial.params) < usual_n_params)
            for trial in self._latest_trials
        )
