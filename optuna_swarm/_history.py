"""A study's trials as arrays, indexed by trial number.

This is only a cache: it reads each finished trial once, and can be rebuilt from the storage.
"""

import math
import threading
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from optuna.trial import FrozenTrial, TrialState

from optuna_swarm._space import Space
from optuna_swarm._tags import Tag, read_tag
from optuna_swarm._tried import Tried
from optuna_swarm._types import Array

T = TypeVar("T")
UNFINISHED, COMPLETE, PRUNED, FAILED = range(4)
UNTAGGED = -1
MAX_RUNNING = 32


class Plan(NamedTuple):
    """The point that this process proposed for a trial."""

    space: Space
    point: Array
    thread: int


class History:
    """Rows at or past `size` are spare capacity.

    Attributes:
        signs: (n_objectives,) the factors that turn values into costs.
        points: (rows, n_params) natural coordinates.
        values: (rows, n_objectives), to be minimised; NaN unless the state is COMPLETE or PRUNED.
        constraints: (rows, n_constraints); NaN where a trial did not set one.
        read_for: the trial for which the storage was read last, so that it need not be read twice.
        has_gaps: whether any finished trial left a parameter out.
        plans: for the unfinished trials that were proposed here.
    """

    def __init__(self, signs: Array) -> None:
        self.signs = signs
        self.size = 0
        self.read_for: int | None = None
        self.trials: dict[int, FrozenTrial] = {}
        self.tags: dict[int, Tag] = {}
        self.generation_starts: dict[int, int] = {}
        self.states = np.zeros(0, np.int8)
        self.members = np.zeros(0, int)
        self.in_flight = np.zeros(0, int)
        self.last_steps = np.zeros(0)
        self.values = np.zeros((0, len(signs)))
        self.constraints = np.zeros((0, 0))
        self.unfinished: set[int] = set()
        self.plans: dict[int, Plan] = {}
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

    def member_of(self, numbers: Array, population_size: int) -> Array:
        """A trial with no tag belongs to the member whose turn it took."""
        members = self.members[numbers]
        return np.where(members == UNTAGGED, numbers, members) % population_size

    def first_places(self, ranked: Array, population_size: int) -> Array:
        """Where each member first comes in `ranked`; `len(ranked)` if it has no trial there."""
        places = np.full(population_size, len(ranked))
        np.minimum.at(places, self.member_of(ranked, population_size), np.arange(len(ranked)))
        return places

    def running(self, besides: int) -> list[int]:
        """The latest trials in flight: in a larger batch, the earlier ones matter little."""
        return sorted(self.unfinished - {besides})[-MAX_RUNNING:]

    def finished(self, start: int = 0) -> Array:
        return start + np.flatnonzero(self.states[start : self.size])

    def positions(self, numbers: Array | list[int]) -> Array:
        return self.space.to_positions(self.points[numbers])

    def remember(self, slot: str, key: Hashable, compute: Callable[[], T]) -> T:
        """`compute()`, kept until the slot is asked for with another key or the space changes."""
        if slot not in self._memory or self._memory[slot][0] != key:
            self._memory[slot] = key, compute()
        return self._memory[slot][1]

    def _adopt(self, space: Space) -> None:
        self.space = space
        self.points = np.full((len(self.states), len(space)), np.nan)
        self.in_range = np.ones(len(self.states), bool)
        self.tried = Tried(space)
        self.has_gaps = False
        self._memory: dict[str, tuple[Hashable, Any]] = {}

    def _grow(self, size: int) -> None:
        self.size = size
        if size <= len(self.states):
            return
        extra = size - len(self.states) + size // 4 + 64

        def padded(array: Array, fill: float) -> Array:
            return np.concatenate([array, np.full((extra, *array.shape[1:]), fill, array.dtype)])

        self.states = padded(self.states, UNFINISHED)
        self.members = padded(self.members, UNTAGGED)
        self.in_flight = padded(self.in_flight, 0)
        self.last_steps = padded(self.last_steps, 0)
        self.in_range = padded(self.in_range, True)
        self.points = padded(self.points, np.nan)
        self.values = padded(self.values, np.nan)
        self.constraints = padded(self.constraints, np.nan)

    def _read(self, trial: FrozenTrial) -> None:
        number = trial.number
        self.trials[number] = trial
        if tag := read_tag(trial):
            self.tags[number] = tag
            self.members[number], self.in_flight[number] = tag.member, tag.in_flight
            start = self.generation_starts.get(tag.generation, number)
            self.generation_starts[tag.generation] = min(start, number)
        if not trial.state.is_finished():
            return
        self.unfinished.remove(number)
        self.plans.pop(number, None)
        self._last_finished = trial
        values = trial.values
        if trial.state == TrialState.PRUNED and trial.last_step is not None:
            self.last_steps[number] = trial.last_step
            values = [trial.intermediate_values[trial.last_step]]
        if trial.state == TrialState.FAIL or not values or not all(map(math.isfinite, values)):
            self.states[number] = FAILED
            return
        self.states[number] = COMPLETE if trial.state == TrialState.COMPLETE else PRUNED
        self.values[number] = self.signs * values
        for key, value in trial.constraints.items():
            if key not in self._constraint_keys:
                self._constraint_keys = sorted([*self._constraint_keys, key])
                column = self._constraint_keys.index(key)
                self.constraints = np.insert(self.constraints, column, np.nan, axis=1)
            self.constraints[number, self._constraint_keys.index(key)] = value

    def _locate(self, trials: list[FrozenTrial]) -> None:
        numbers = [trial.number for trial in trials]
        self.points[numbers] = points = np.array([self.space.encode(trial) for trial in trials])
        self.has_gaps |= bool(np.isnan(points[self.states[numbers] != UNFINISHED]).any())
        for number in self.plans.keys() & numbers:
            # Another thread may be halfway through storing its values.
            space, plan, thread = self.plans[number]
            if space is self.space and thread != threading.get_ident():
                np.copyto(self.points[number], plan, where=np.isnan(self.points[number]))
        positions = self.positions(numbers)
        self.in_range[numbers] = ~(np.abs(positions - 0.5) > 0.5 + 1e-9).any(axis=1)
        self.tried.record(numbers, positions, [self.space.cells(trial) for trial in trials])
