"""How often trials have taken each position."""

from collections import Counter

import numpy as np

from optuna_swarm._space.space import Space
from optuna_swarm._types import Array

# What a trial adds to its position. An accident counts half, so that it gets a second try.
VISIT, ACCIDENT = 1.0, 0.5
DISCRETE_RESOLUTION, CONTINUOUS_RESOLUTION = 2.0**30, 2.0**44
CELL_TOLERANCE = 1e-13


class Visited:
    """Positions hashed after rounding, so that a value matches itself after a trip to storage.

    Dependent parameters have no fixed grid to round to: they match by the cell that they fell in.
    """

    def __init__(self, space: Space) -> None:
        self._dependent = space.dependent_columns
        self._resolution = np.where(space.n_values > 0, DISCRETE_RESOLUTION, CONTINUOUS_RESOLUTION)
        self._weights: Counter[int] = Counter()
        # By key: the centres and radii of the cells, and the weights, of the trials that have it.
        self._cells: dict[int, tuple[Array, ...]] = {}

    def record(self, positions: Array, radii: Array, weights: Array) -> None:
        """`radii` is (n, n_dependent): half the width of each dependent value's cell."""
        for key, rows in self._rows_by_key(positions).items():
            if not len(self._dependent):
                self._weights[key] += sum(map(weights.item, rows))
                continue
            cells: tuple[Array, ...] = (
                positions[rows][:, self._dependent],
                radii[rows],
                weights[rows],
            )
            if key in self._cells:
                cells = tuple(map(np.concatenate, zip(self._cells[key], cells, strict=True)))
            self._cells[key] = cells

    def visits(self, positions: Array) -> Array:
        """The total weight of the trials at each position."""
        if self._weights:
            return np.array([self._weights.get(key, 0.0) for key in self._keys(positions)])
        visits = np.zeros(len(positions))
        for key, rows in self._rows_by_key(positions).items() if self._cells else ():
            if key in self._cells:
                centres, radii, weights = self._cells[key]
                offsets = np.abs(positions[rows][:, None, self._dependent] - centres)
                is_outside = (offsets > radii + CELL_TOLERANCE).any(axis=2)
                visits[rows] = np.where(is_outside, 0, weights).sum(axis=1)
        return visits

    def _rows_by_key(self, positions: Array) -> dict[int, list[int]]:
        rows: dict[int, list[int]] = {}
        for row, key in enumerate(self._keys(positions)):
            rows.setdefault(key, []).append(row)
        return rows

    def _keys(self, positions: Array) -> list[int]:
        """An unused parameter counts as −1, and a dependent one that is used as 0."""
        bounded = np.fmax(np.minimum(positions, 2), -1)
        bounded[:, self._dependent] = np.where(np.isnan(positions[:, self._dependent]), -1, 0)
        rounded = np.rint(bounded * self._resolution).astype(np.int64, order="C")
        return list(map(hash, rounded.view(f"V{8 * rounded.shape[1]}").ravel().tolist()))
