"""Optuna distributions <-> a matrix with one column for each parameter.

A *point* holds natural coordinates: the value, its log10 on a log scale, or a choice's index.
A *position* is the same point in the unit cube. NaN marks a parameter that a trial did not use.
"""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
)
from optuna.trial import FrozenTrial

from optuna_swarm._space.axis import Axis
from optuna_swarm._types import Array

ROUNDING = 1e-9  # positions that differ by less are the same
SHARE = FloatDistribution(0, 1)


class Space:
    """The parameters that the swarm steers, by name. One with a single value has no column.

    A *dependent* parameter has bounds that follow another value. Its coordinate is the share of
    the way along whatever range its trial gave it, so that any position is a valid trial.
    """

    def __init__(
        self, distributions: Mapping[str, BaseDistribution], dependent: Iterable[str] = ()
    ) -> None:
        self.dependent = sorted(dependent)
        self._given = dict(distributions) | dict.fromkeys(self.dependent, SHARE)
        self.names = sorted(name for name, each in self._given.items() if not each.single())
        self.columns = {name: column for column, name in enumerate(self.names)}
        self.dependent_columns = np.array([self.columns[name] for name in self.dependent], int)
        self.axes = [Axis(self._given[name]) for name in self.names]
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

    def is_built_from(
        self, distributions: Mapping[str, BaseDistribution], dependent: Iterable[str]
    ) -> bool:
        # Equal objects that are the same object cost nothing to compare.
        return self._given == dict(distributions) | dict.fromkeys(dependent, SHARE) and (
            self.dependent == sorted(dependent)
        )

    def encodes_like(self, other: Space, name: str) -> bool:
        """Whether a value has the same coordinate in both. Bounds make no difference to that."""
        if name not in other.columns or (name in self.dependent) != (name in other.dependent):
            return False
        ours, theirs = self.axes[self.columns[name]], other.axes[other.columns[name]]
        return (ours.log, ours.choices) == (theirs.log, theirs.choices)

    def distributions(self) -> dict[str, BaseDistribution]:
        """The parameters whose range is known before a trial runs."""
        return {name: self._given[name] for name in self.names if name not in self.dependent}

    def encode(self, trial: FrozenTrial, name: str) -> tuple[float, float]:
        """A value's coordinate and, if it is dependent, half the width of its cell."""
        distribution = trial.distributions[name]
        if name in self.dependent and not isinstance(distribution, CategoricalDistribution):
            low, high = Axis(distribution).cell(trial.params[name])
            return (low + high) / 2, (high - low) / 2
        return self.axes[self.columns[name]].encode(trial.params[name]), 0.0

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
