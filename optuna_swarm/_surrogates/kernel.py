"""The Gaussian process's covariance, in units of the signal's variance. It is the sum of

- a *main* Matérn-3/2 under a fitted metric, which warps, scales and shears the coordinates;
- in some regimes a weak *short-range* Matérn-3/2, which keeps the model unsure about directions
  that have seemed not to matter;
- linear trends and, under heavy noise, a parabola along each coordinate.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from optuna_swarm._surrogates.blas import product
from optuna_swarm._surrogates.interface import Features
from optuna_swarm._types import Array


class Embedding(NamedTuple):
    """Points in the metric of each part of a kernel."""

    main: Array
    short_range: Array
    trend: Array

    def extended(self, other: Embedding) -> Embedding:
        return Embedding(*map(np.concatenate, zip(self, other, strict=True)))


@dataclass(frozen=True)
class Kernel:
    scales: Array  # inverse length scales, one for each coordinate
    input_warps: Array  # x + warp·x² lets one end of a range matter more than the other
    shear: Array | None  # mixes the first few coordinates
    noise: float
    short_range_variance: float
    short_range_scale: float
    bowl: float = 0

    def warp_and_scale(self, coordinates: Array) -> Array:
        return (1 + self.input_warps * coordinates) * coordinates * self.scales

    def apply_shear(self, scaled: Array) -> Array:
        if self.shear is None:
            return scaled
        n_sheared, sheared = len(self.shear), scaled.copy()
        sheared[:, :n_sheared] = scaled[:, :n_sheared] @ self.shear
        return sheared

    def embed(self, features: Features) -> Embedding:
        main = self.apply_shear(self.warp_and_scale(features.coordinates))
        return Embedding(
            main, features.coordinates * self.short_range_scale, with_bowl(features, self.bowl)
        )

    def covariance(self, a: Embedding, b: Embedding) -> Array:
        covariance = matern(distances(a.main, b.main))
        if self.short_range_variance:
            short_range = matern(distances(a.short_range, b.short_range))
            covariance += self.short_range_variance * short_range
        covariance += a.trend @ b.trend.T
        return covariance

    def variance(self, points: Embedding) -> Array:
        return 1 + self.short_range_variance + (points.trend**2).sum(axis=1)


def with_bowl(features: Features, size: float) -> Array:
    """The trends, and the terms of parabolas of this expected size."""
    if not size:
        return features.trend
    x = features.coordinates
    return np.hstack([features.trend, size * x, 2 * size * x**2])


def distances(a: Array, b: Array) -> Array:
    """Between all rows, as the root of |a|² + |b|² − 2a·b."""
    squared = product(a, -2 * b.T)
    squared += np.vecdot(a, a)[:, None]
    squared += np.vecdot(b, b)
    return np.sqrt(np.abs(squared, out=squared), out=squared)


def matern(distance: Array) -> Array:
    """(1 + r)·exp(−r), which overwrites its argument."""
    decay = np.exp(-distance)
    distance += 1
    distance *= decay
    return distance
