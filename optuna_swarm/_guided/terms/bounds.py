"""A penalty at the bounds that have had more trials than they have earned.

Expected improvement loves bounds, since nothing beyond them narrows the surrogate's doubt. They are
also where models are slowest to fit.
"""

import numpy as np

from optuna_swarm._guided.terms.term import Situation, Term
from optuna_swarm._surrogates.interface import Features
from optuna_swarm._types import Array

MARGIN = 0.08  # the share of a range over which the penalty fades
FREE_TRIALS, TRIALS_PER_GAIN = 4, 3  # that a bound gets anyway, and earns by each gain
MIN_GAIN = 0.002  # as a share of the median trial's gap to the best
N_LATEST = 128


class Bounds(Term):
    @staticmethod
    def applies(situation: Situation) -> bool:
        is_continuous = situation.history.space.n_values == 0
        return situation.ranking.n_objectives == 1 and bool(is_continuous.any())

    def __init__(self, situation: Situation) -> None:
        history, ranking = situation.history, situation.ranking
        self._columns = np.flatnonzero(history.space.n_values == 0)
        in_time = ranking.numbers[: ranking.n_contenders].argsort()
        costs = ranking.costs[in_time, 0]
        gains = -np.diff(np.minimum.accumulate(costs), prepend=costs[:1])
        median_gap = ranking.costs[ranking.n_contenders // 2, 0] - ranking.costs[0, 0]
        is_gain = gains > MIN_GAIN * median_gap
        is_on = self._nearness(history.positions(ranking.numbers[in_time[-N_LATEST:]])) > 0.5
        unearned = (1 - TRIALS_PER_GAIN * is_gain[-N_LATEST:]) @ is_on - FREE_TRIALS
        self._penalties = situation.regime.bound_penalty + np.log1p(np.maximum(unearned, 0))

    def score(self, positions: Array, features: Features) -> Array:
        if not self._penalties.any():
            return np.zeros(len(positions))
        return -self._nearness(positions) @ self._penalties

    def _nearness(self, positions: Array) -> Array:
        """To each lower bound and then each upper one: 1 on it, and 0 beyond the margin."""
        shares = positions[:, self._columns]
        return np.fmax(1 - np.hstack([shares, 1 - shares]) / MARGIN, 0)
