"""The scale on which surrogates see costs."""

import numpy as np

from optuna_swarm._types import Array

MAX_GAP = 30  # in units of the warp; a cost such as 1e300 counts as no worse than this


class OutputWarp:
    """Standardises costs: nearly linearly close to the best, and logarithmically further off."""

    def __init__(self, costs: Array, n_typical_gaps: float, quantile: float = 0.5) -> None:
        """The typical gap to the best is the given quantile of those above zero."""
        self._best = costs.min(axis=0)
        gaps = costs - self._best
        n, n_objectives = gaps.shape
        n_best = (gaps == 0).sum(axis=0)
        place = np.minimum(n_best + quantile * (n - n_best), n - 1).astype(int)
        typical_gap = np.sort(gaps, axis=0)[place, np.arange(n_objectives)]
        self._unit = n_typical_gaps * typical_gap + 1e-300
        logarithms = self._logarithms(costs)
        self._mean = logarithms.sum(axis=0) / n
        self._deviation = np.sqrt(((logarithms - self._mean) ** 2).sum(axis=0) / n) + 1e-12

    def __call__(self, costs: Array) -> Array:
        return (self._logarithms(costs) - self._mean) / self._deviation

    def _logarithms(self, costs: Array) -> Array:
        return np.log1p(np.minimum(costs - self._best, MAX_GAP * self._unit) / self._unit)
