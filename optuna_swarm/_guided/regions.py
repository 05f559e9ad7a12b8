"""Where a turn searches: the coordinates that its moves and surrogates use, and their trials.

The *whole space* is the unit cube. A *trust region* is centred on the best point, and rotated and
scaled so that the best points form a round cloud of size 1: there a narrow, rotated valley looks
round too, however far the swarm has converged. Its edge is soft, since the moves seldom go far.
"""

from abc import ABC, abstractmethod

import numpy as np

from optuna_swarm._space.choices import ChoiceCodes
from optuna_swarm._space.space import Space, fill_unused
from optuna_swarm._study.history import History
from optuna_swarm._surrogates.blas import product
from optuna_swarm._surrogates.fitting import Layout
from optuna_swarm._surrogates.interface import Features
from optuna_swarm._types import Array

CAPACITY = 64  # trials that a surrogate learns from: more cost CPU, and help only under noise
MAX_ROTATED = 16  # with more numeric parameters there are too few points to learn a rotation
MAX_OVERSHOOT = 1  # in ranges: a trial further outside today's bounds counts as this far
MAX_COORDINATE = 100  # further out, distances lose precision


class Region(ABC):
    choice_weight: float  # another choice lies √2 times this far off

    def __init__(self, space: Space, centre: Array, n_active: int, edge_trend: float = 0) -> None:
        self.space, self.centre, self._edge_trend = space, centre, edge_trend
        self._choices = ChoiceCodes(space)
        # Numeric parameters come first, then the coordinates of the choices' codes.
        self.layout = Layout(
            owners=np.append(space.numeric, self._choices.owners),
            n_sheared=len(space.numeric) if len(space.numeric) <= MAX_ROTATED else 0,
            n_active=n_active,
        )

    @abstractmethod
    def to_local(self, positions: Array) -> Array: ...

    @abstractmethod
    def to_positions(self, local: Array) -> Array: ...

    @abstractmethod
    def select(self, history: History, numbers: Array, limit: int) -> Array:
        """Indexes of the trials to learn from, among `numbers`, which start with the best."""

    def features(self, positions: Array) -> Features:
        """What a surrogate sees. A parameter that is switched off sits at the centre."""
        is_off, numeric = np.isnan(positions), self.space.numeric
        nearby = positions.clip(-MAX_OVERSHOOT, 1 + MAX_OVERSHOOT)
        local = self.to_local(np.where(is_off, self.centre, nearby))[:, numeric]
        coordinates = local.clip(-MAX_COORDINATE, MAX_COORDINATE)
        if len(self._choices.owners):
            codes = self._choices.encode(positions) * self.choice_weight
            coordinates = np.hstack([coordinates, codes])
        return Features(coordinates, self._trend(local, is_off[:, numeric]))

    def _trend(self, local: Array, is_off: Array) -> Array:
        """The squared distance from the centre, standardised, times the trend's expected size."""
        if not self._edge_trend or not local.shape[1]:
            return np.zeros((len(local), 1))
        # A uniform coordinate's square has mean 1/12 and variance 1/180.
        squares = ((local**2 - 1 / 12) * ~is_off).sum(axis=1, keepdims=True)
        return squares * (self._edge_trend * (180 / local.shape[1]) ** 0.5)


class WholeSpace(Region):
    """`edge_trend` is the expected size of a trend in cost from the cube's centre to its edges."""

    choice_weight = 0.4

    def __init__(self, history: History, ranked: Array, edge_trend: float = 0) -> None:
        super().__init__(
            history.space, np.full(len(history.space), 0.5), history.n_used(ranked[0]), edge_trend
        )

    def to_local(self, positions: Array) -> Array:
        return positions - self.centre

    def to_positions(self, local: Array) -> Array:
        return local + self.centre

    def select(self, history: History, numbers: Array, limit: int) -> Array:
        """Two thirds from the top, and one third spread over the rest."""
        if len(numbers) <= limit:
            return np.arange(len(numbers))
        n_first = 2 * limit // 3
        rest = np.linspace(n_first, len(numbers) - 1, limit - n_first)
        return np.append(np.arange(n_first), rest.astype(int))


class TrustRegion(Region):
    choice_weight = 5.0
    CLOUD, CLOUD_PER_PARAMETER = 4, 4  # best trials that give the region its shape
    MIN_RADIUS = 1e-14  # along a continuous parameter; along a discrete one, half a step
    MIN_VARIANCE_SHARE = 1e-10  # of the cloud's total, in any direction
    MAX_SEARCHED = 1024  # best trials among which the nearest are sought

    def __init__(self, history: History, ranked: Array) -> None:
        space, numeric = history.space, history.space.numeric
        n_active = history.n_used(ranked[0])
        n_best = self.CLOUD + self.CLOUD_PER_PARAMETER * min(len(numeric), n_active, MAX_ROTATED)
        cloud = fill_unused(history.positions(ranked[:n_best]), np.full(len(space), 0.5)).clip(0, 1)
        super().__init__(space, cloud[0], n_active)
        axes, radii = self._principal_axes((cloud - self.centre)[:, numeric])
        self._from_local, self._to_local = np.eye(len(space)), np.eye(len(space))
        self._from_local[np.ix_(numeric, numeric)] = (axes * radii).T
        self._to_local[np.ix_(numeric, numeric)] = axes / radii

    def _principal_axes(self, offsets: Array) -> tuple[Array, Array]:
        """The cloud's directions, as columns, and its radius along each."""
        n_values = self.space.n_values[self.space.numeric]
        min_radii = np.where(n_values > 0, 0.5 / np.maximum(n_values, 1), self.MIN_RADIUS)
        variances = (offsets**2).mean(axis=0)
        floor = min_radii**2 + self.MIN_VARIANCE_SHARE * variances.sum()
        if not self.layout.n_sheared:
            return np.eye(len(variances)), np.sqrt(variances + floor)
        variances, axes = np.linalg.eigh(offsets.T @ offsets / len(offsets) + np.diag(floor))
        axes *= np.copysign(1, axes.sum(axis=0))  # LAPACK's signs can flip on a rounding
        # Rounding in the widest direction can swamp the narrowest, and take it below zero.
        return axes, np.sqrt(np.maximum(variances, floor.min()))

    def to_local(self, positions: Array) -> Array:
        return product(positions - self.centre, self._to_local)

    def to_positions(self, local: Array) -> Array:
        return product(local, self._from_local) + self.centre

    def select(self, history: History, numbers: Array, limit: int) -> Array:
        """The nearest to the first."""
        coordinates = self.features(history.positions(numbers[: self.MAX_SEARCHED])).coordinates
        offsets = coordinates - coordinates[:1]
        return np.sort(np.vecdot(offsets, offsets).argsort(kind="stable")[:limit])
