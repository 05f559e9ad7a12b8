"""A study's trials as arrays, indexed by trial number.

It reads each finished trial once, and can be rebuilt from the storage.
"""

import math

import numpy as np
from optuna.trial import FrozenTrial, TrialState

from optuna_swarm._space.space import ROUNDING, Space
from optuna_swarm._space.visited import Visited
from optuna_swarm._study.outcomes import has_result, violation
from optuna_swarm._study.tags import Tag, read_tag
from optuna_swarm._types import Array

UNFINISHED, COMPLETE, PRUNED, FAILED = range(4)
UNTAGGED = -1
SPARE_ROWS = 64  # and a quarter of the size, so that the arrays are seldom copied


class History:
    """Rows at or past `size` are spare capacity.

    Attributes:
        signs: (n_objectives,) the factors that turn values into costs.
        points: (rows, n_params) natural coordinates.
        costs: (rows, n_objectives); NaN unless the state is COMPLETE or PRUNED.
        constraints: (rows, n_constraints); NaN where a trial did not set one.
        visited: the positions of the finished trials.
        has_gaps: whether any finished trial left a parameter out.
    """

    def __init__(self, signs: Array) -> None:
        self.signs = signs
        self.size = 0
        self.trials: dict[int, FrozenTrial] = {}
        self.tags: dict[int, Tag] = {}
        self.generation_starts: dict[int, int] = {}
        self.states = np.zeros(0, np.int8)
        self.members = np.zeros(0, int)
        self.n_in_flight = np.zeros(0, int)
        self.last_steps = np.zeros(0)
        self.costs = np.zeros((0, len(signs)))
        self.constraints = np.zeros((0, 0))
        self.violations = np.zeros(0)
        self.unfinished: set[int] = set()
        self._constraint_keys: list[str] = []
        self._last_finished: FrozenTrial | None = None
        self._adopt(Space())

    def continues_in(self, trials: list[FrozenTrial]) -> bool:
        """False if the study was deleted and another has taken its id."""
        last = self._last_finished
        return last is None or any(
            trial.datetime_complete == last.datetime_complete
            for trial in reversed(trials)
            if trial.number == last.number
        )

    def update(self, trials: list[FrozenTrial]) -> None:
        size = max(self.size, trials[-1].number + 1 if trials else 0)
        self.unfinished.update(range(self.size, size))
        self._grow(size)
        if len(trials) == size:
            open_trials = [trials[number] for number in sorted(self.unfinished)]
        else:  # a storage that others are writing to can show a later trial before an earlier one
            open_trials = [trial for trial in trials if trial.number in self.unfinished]
        changed = [
            t for t in open_trials if t.state.is_finished() or t is not self.trials.get(t.number)
        ]
        for trial in changed:
            self._read(trial)
        if not all(self.space.describes(t) for t in changed if t.state.is_finished()):
            self._adopt(Space(t for t in trials if t.state.is_finished()))
            changed = list(self.trials.values())
        if changed and len(self.space):
            self._locate(changed)

    def last_tag(self, before: int) -> Tag | None:
        return next((self.tags[n] for n in range(before - 1, -1, -1) if n in self.tags), None)

    def finished(self, start: int = 0) -> Array:
        return start + np.flatnonzero(self.states[start : self.size])

    def positions(self, numbers: Array | list[int]) -> Array:
        return self.space.to_positions(self.points[numbers])

    def _adopt(self, space: Space) -> None:
        self.space = space
        self.points = np.full((len(self.states), len(space)), np.nan)
        self.in_range = np.ones(len(self.states), bool)
        self.visited = Visited(space)
        self.has_gaps = False

    def _grow(self, size: int) -> None:
        self.size = size
        if size <= len(self.states):
            return
        extra = size - len(self.states) + size // 4 + SPARE_ROWS

        def padded(array: Array, fill: float) -> Array:
            return np.concatenate([array, np.full((extra, *array.shape[1:]), fill, array.dtype)])

        self.states = padded(self.states, UNFINISHED)
        self.members = padded(self.members, UNTAGGED)
        self.n_in_flight = padded(self.n_in_flight, 0)
        self.last_steps = padded(self.last_steps, 0)
        self.in_range = padded(self.in_range, True)
        self.points = padded(self.points, np.nan)
        self.costs = padded(self.costs, np.nan)
        self.constraints = padded(self.constraints, np.nan)
        self.violations = padded(self.violations, 0)

    def _read(self, trial: FrozenTrial) -> None:
        number = trial.number
        self.trials[number] = trial
        if tag := read_tag(trial):
            self.tags[number] = tag
            self.members[number], self.n_in_flight[number] = tag.member, tag.in_flight
            start = self.generation_starts.get(tag.generation, number)
            self.generation_starts[tag.generation] = min(start, number)
        if trial.state.is_finished():
            self.unfinished.remove(number)
            self._last_finished = trial
            self._read_outcome(trial)

    def _read_outcome(self, trial: FrozenTrial) -> None:
        number, values = trial.number, trial.values
        if trial.state == TrialState.PRUNED and trial.last_step is not None:
            self.last_steps[number] = trial.last_step
            values = [trial.intermediate_values[trial.last_step]]
        if has_result(trial):
            self.states[number] = COMPLETE
        elif trial.state == TrialState.PRUNED and values and all(map(math.isfinite, values)):
            self.states[number] = PRUNED
        else:
            self.states[number] = FAILED
            return
        self.costs[number] = self.signs * values
        self.violations[number] = violation(trial)
        for key, value in trial.constraints.items():
            if key not in self._constraint_keys:
                self._constraint_keys = sorted([*self._constraint_keys, key])
                column = self._constraint_keys.index(key)
                self.constraints = np.insert(self.constraints, column, np.nan, axis=1)
            self.constraints[number, self._constraint_keys.index(key)] = value

    def _locate(self, trials: list[FrozenTrial]) -> None:
        self.points[[t.number for t in trials]] = [self.space.encode(t) for t in trials]
        finished = [trial for trial in trials if trial.state.is_finished()]
        numbers = [trial.number for trial in finished]
        positions = self.positions(numbers)
        self.has_gaps |= bool(np.isnan(positions).any())
        self.in_range[numbers] = ~(np.abs(positions - 0.5) > 0.5 + ROUNDING).any(axis=1)
        self.visited.record(numbers, positions, [self.space.cells(trial) for trial in finished])
