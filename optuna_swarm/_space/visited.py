"""The set of positions that trials have already taken."""

import numpy as np

from optuna_swarm._space.space import Space
from optuna_swarm._types import Array

Cells = dict[str, tuple[float, float]]


class Visited:
    """Positions hashed after rounding, so that a value matches itself after a trip to storage.

    Floating parameters have no fixed grid to round to: they match by the cell that they fell in.
    """

    def __init__(self, space: Space) -> None:
        self._floating = {name: space.columns[name] for name in space.floating}
        self._resolution = np.where(space.n_values > 0, 2.0**30, 2.0**44)
        self._resolution[list(self._floating.values())] = 0
        self._trials: dict[int, dict[int, Cells]] = {}

    def _keys(self, positions: Array) -> list[int]:
        rounded = np.rint(np.fmax(positions, -1) * self._resolution).astype(np.int64, order="C")
        return list(map(hash, rounded.view(f"V{8 * rounded.shape[1]}").ravel().tolist()))

    def record(self, numbers: list[int], positions: Array, cells: list[Cells]) -> None:
        keys = self._keys(np.minimum(positions, 2))
        for number, key, cell in zip(numbers, keys, cells, strict=True):
            self._trials.setdefault(key, {})[number] = cell

    def holds(self, positions: Array) -> Array:
        found = np.zeros(len(positions), bool)
        for row, key in enumerate(self._keys(positions)):
            if key in self._trials:
                found[row] = any(
                    self._within(positions[row], c) for c in self._trials[key].values()
                )
        return found

    def _within(self, position: Array, cells: Cells) -> bool:
        return all(
            low - 1e-13 <= position[self._floating[name]] <= high + 1e-13
            for name, (low, high) in cells.items()
        )
