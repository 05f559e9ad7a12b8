"""Optuna distributions <-> a matrix with one column for each parameter.

A *point* holds natural coordinates: the value, its log10 on a log scale, or a choice's index.
A *position* is the same point in the unit cube. NaN marks a parameter that a trial did not use.
"""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import FrozenTrial

from optuna_swarm._space.axis import Axis
from optuna_swarm._types import Array

# A range that changes this often within this many uses follows another value; a user who edits
# the bounds between runs changes it far less often.
FLOATING_CHANGES, FLOATING_WINDOW = 3, 24
ROUNDING = 1e-9  # positions that differ by less are the same


class Space:
    """Every parameter that the finished trials used, by name, with its latest distribution.

    A *floating* parameter has bounds that depend on another value. Its coordinate is the share of
    the way along whatever range its trial gave it, so that any position is a valid trial.
    """

    def __init__(self, trials: Iterable[FrozenTrial] = ()) -> None:
        self._latest, self.floating = _survey(trials)
        self.names = sorted(
            name for name, d in self._latest.items() if name in self.floating or not d.single()
        )
        self.columns = {name: column for column, name in enumerate(self.names)}
        share = FloatDistribution(0, 1)
        self.axes = [Axis(share if n in self.floating else self._latest[n]) for n in self.names]
        self.low = np.array([axis.low for axis in self.axes], float)
        self.high = np.array([axis.high for axis in self.axes], float)
        # Bounds that differ in their last digit can have the same logarithm.
        self.width = np.maximum(self.high - self.low, np.finfo(float).tiny)
        self.n_values = np.array([axis.n_values for axis in self.axes], float)  # 0: continuous
        self.n_choices = np.array([len(axis.choices) for axis in self.axes], int)  # 0: numeric
        self.numeric = np.flatnonzero(self.n_choices == 0)
        self.categorical = np.flatnonzero(self.n_choices)
        log = np.array([axis.log for axis in self.axes], bool)
        self._even = np.flatnonzero((self.n_values > 0) & ~log)
        self._log_integers = np.flatnonzero((self.n_values > 0) & log)

    def __len__(self) -> int:
        return len(self.names)

    def describes(self, trial: FrozenTrial) -> bool:
        return all(
            name in self.floating or self._latest.get(name) == distribution
            for name, distribution in trial.distributions.items()
        )

    def distributions(self) -> dict[str, BaseDistribution]:
        """The parameters whose range is known before a trial runs."""
        return {name: self._latest[name] for name in self.names if name not in self.floating}

    def encode(self, trial: FrozenTrial) -> list[float]:
        params = trial.params
        point = [
            axis.encode(params[name]) if name in params else math.nan
            for name, axis in zip(self.names, self.axes, strict=True)
        ]
        for name, cell in self.cells(trial).items():
            point[self.columns[name]] = sum(cell) / 2
        return point

    def cells(self, trial: FrozenTrial) -> dict[str, tuple[float, float]]:
        """For each floating parameter, the coordinates that give this trial's value."""
        return {
            name: Axis(trial.distributions[name]).cell(trial.params[name])
            for name in self.floating
            if isinstance(trial.distributions.get(name), FloatDistribution | IntDistribution)
        }

    def decode(self, point: Array, column: int, distribution: BaseDistribution) -> Any:
        """One value of a point. In a range other than the space's, it keeps its relative place."""
        axis, coordinate = self.axes[column], float(point[column])
        if distribution is axis.distribution or distribution == axis.distribution:
            return axis.decode(coordinate)
        return Axis(distribution).at(float((coordinate - axis.low) / self.width[column]))

    def to_positions(self, points: Array) -> Array:
        return (points - self.low) / self.width

    def to_points(self, positions: Array) -> Array:
        points = self.low + positions * self.width
        return np.where(positions >= 1, self.high, points)  # the sum can fall short by a rounding

    def snap(self, positions: Array) -> Array:
        """Positions clipped to the cube and moved onto the grids of discrete parameters."""
        positions = positions.clip(0, 1)
        if len(columns := self._even):
            n = self.n_values[columns]
            positions[:, columns] = (np.minimum(positions[:, columns] * n // 1, n - 1) + 0.5) / n
        if len(columns := self._log_integers):
            low, width = self.low[columns], self.width[columns]
            inside = positions[:, columns].clip(1e-12, 1 - 1e-12)
            positions[:, columns] = (np.log10(np.rint(10 ** (low + inside * width))) - low) / width
        return positions

    def grid(self, rng: np.random.Generator, limit: int) -> Array:
        """Every position of a discrete space, or `limit` random ones if there are more."""
        if not self.n_values.all() or math.prod(map(int, self.n_values)) > limit:
            return rng.random((limit, len(self)))
        values = [axis.first + axis.step * np.arange(axis.n_values) for axis in self.axes]
        lines = [np.log10(v) if axis.log else v for v, axis in zip(values, self.axes, strict=True)]
        points = np.stack(np.meshgrid(*lines), axis=-1).reshape(-1, len(self))
        return self.to_positions(rng.permutation(points))


def fill_unused(rows: Array, fallback: Array) -> Array:
    """Give each row, for the parameters that it did not use, those of the first row that did."""
    missing = np.isnan(rows)
    if not missing.any():
        return rows
    donors = np.vstack([rows, fallback])
    known = donors[np.isnan(donors).argmin(axis=0), np.arange(rows.shape[1])]
    return np.where(missing, known, rows)


def _survey(trials: Iterable[FrozenTrial]) -> tuple[dict[str, BaseDistribution], frozenset[str]]:
    """Each name's latest distribution, and the names whose bounds keep changing."""
    uses: dict[str, list[BaseDistribution]] = {}
    for trial in trials:
        for name, distribution in trial.distributions.items():
            uses.setdefault(name, []).append(distribution)
    floating = set()
    for name, seen in uses.items():
        if isinstance(seen[-1], CategoricalDistribution):
            continue
        fields = list(map(vars, seen))  # far quicker to compare than the distributions
        changes = [i for i in range(1, len(seen)) if fields[i] != fields[i - 1]]
        spans = (b - a for a, b in zip(changes, changes[FLOATING_CHANGES - 1 :], strict=False))
        if any(span < FLOATING_WINDOW for span in spans):
            floating.add(name)
    return {name: seen[-1] for name, seen in uses.items()}, frozenset(floating)
