"""Trials on other data, boiled down to a small model of where they scored well.

The model is smooth, and sees only the trials' order: broad effects carry over to new data, while
narrow dips and the sizes of gaps do not.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from optuna_swarm._guided.priors.prior import Prior
from optuna_swarm._guided.regimes import EARLY
from optuna_swarm._guided.warp import OutputWarp
from optuna_swarm._space.axis import Axis
from optuna_swarm._space.space import Space, fill_unused
from optuna_swarm._study.history import History
from optuna_swarm._study.ranking import Ranking
from optuna_swarm._surrogates.fitting import LogNormal, best_fit
from optuna_swarm._surrogates.gaussian_process import GaussianProcess
from optuna_swarm._surrogates.interface import Observations
from optuna_swarm._types import Array

CAPACITY = 64  # trials that are kept
TOP_SHARE = 0.2  # of the trials, from which half of those come
N_FAVOURITES = 6  # good trials that are offered as starts
OUTPUT_WARP = 1  # sharper than a search's, since the good places matter most
FIRST_PULL = 15  # weak, since the start has been at its best already
HYPERPRIOR = replace(EARLY.hyperprior, noise=LogNormal(0.03, 1), bowl=1.5)


class Source:
    """It keeps neither the study nor its storage.

    Attributes:
        favourites: the parameters of a few good trials that differ from each other, best first.
    """

    def __init__(self, name: str, history: History, ranking: Ranking) -> None:
        self.name, self.space = name, history.space
        self._region = EARLY.region(history, ranking.numbers)
        positions = history.positions(ranking.numbers)
        features = self._region.features(positions)
        kept = spread_out(features.coordinates, CAPACITY)
        ranks = _ranks(_comparable_costs(ranking)[kept])[:, None]
        observations = Observations(features.take(kept), OutputWarp(ranks, OUTPUT_WARP)(ranks))
        kernel, _ = best_fit(observations, self._region.layout, HYPERPRIOR)
        self._surrogate = GaussianProcess(kernel, observations)
        self._least = self._surrogate.denoised.min()
        self._best = fill_unused(positions[kept], self._region.centre)[0]
        best_kept = ranking.numbers[np.sort(kept)[:N_FAVOURITES]]
        self.favourites: list[dict[str, Any]] = [dict(history.trials[n].params) for n in best_kept]

    def shared_names(self, space: Space) -> list[str]:
        """Those that mean the same kind of thing in both: a number, a choice or a share."""
        return [
            name
            for name in self.space.names
            if name in space.columns and _kind(self.space, name) == _kind(space, name)
        ]

    def prior_in(self, space: Space) -> Prior:
        """Regret by position in another space. What that lacks stays at the source's best."""
        conversions = [
            (self.space.columns[name], space.columns[name], _conversion(space, self.space, name))
            for name in self.shared_names(space)
        ]

        def regret(positions: Array) -> Array:
            points = space.to_points(positions)
            own_points = np.tile(self.space.to_points(self._best), (len(points), 1))
            for own_column, column, convert in conversions:
                own_points[:, own_column] = convert(points[:, column])
            return self._regret(own_points)

        return Prior(regret, first_pull=FIRST_PULL)

    def regret_of(self, settings: list[dict[str, Any]]) -> Array:
        """Its best trial has none, whatever the smooth model makes of it."""
        named_axes = list(zip(self.space.names, self.space.axes, strict=True))
        points = [
            [axis.encode(params[name]) if name in params else np.nan for name, axis in named_axes]
            for params in settings
        ]
        is_own_best = [params == self.favourites[0] for params in settings]
        return np.where(is_own_best, 0, self._regret(np.array(points)))

    def _regret(self, points: Array) -> Array:
        """Beyond the source's bounds, it is as at them."""
        features = self._region.features(self.space.to_positions(points).clip(0, 1))
        return np.maximum(self._surrogate.mean(features)[:, 0] - self._least, 0)


def _comparable_costs(ranking: Ranking) -> Array:
    """One cost for each trial that rises along the ranking, infeasible trials included."""
    if ranking.n_objectives > 1:
        return np.arange(len(ranking), dtype=float)
    costs = ranking.costs[:, 0].copy()
    if ranking.n_contenders:
        costs[ranking.n_contenders :] = costs.max()
    return costs


def _ranks(costs: Array) -> Array:
    """Ties share the mean of theirs."""
    in_order = np.sort(costs)
    return (in_order.searchsorted(costs, "left") + in_order.searchsorted(costs, "right")) / 2


def spread_out(coordinates: Array, limit: int) -> Array:
    """Rows that lie far from each other, starting with the first: a study's end is one huddle."""
    n = len(coordinates)
    if n <= limit:
        return np.arange(n)
    n_top = max(limit // 2, int(TOP_SHARE * n))
    kept, room = [0], np.full(n, np.inf)
    while len(kept) < limit:
        room = np.minimum(room, ((coordinates - coordinates[kept[-1]]) ** 2).sum(axis=1))
        room[kept[-1]] = -1
        kept.append(int(room[: n_top if len(kept) < limit // 2 else n].argmax()))
    return np.array(kept)


def _kind(space: Space, name: str) -> tuple[bool, bool]:
    return bool(space.axes[space.columns[name]].choices), name in space.dependent


def _conversion(space: Space, other: Space, name: str) -> Callable[[Array], Array]:
    """From a parameter's natural coordinates in one space to those in the other."""
    axis: Axis = space.axes[space.columns[name]]
    other_axis: Axis = other.axes[other.columns[name]]
    if axis.choices:
        indexes = np.array([*map(other_axis.encode, axis.choices), np.nan])
        return lambda column: indexes[np.nan_to_num(column, nan=-1).round().astype(int)]
    if axis.log == other_axis.log:
        return lambda column: column
    if axis.log:
        return lambda column: 10**column
    return lambda column: np.log10(np.maximum(column, np.finfo(float).tiny))
