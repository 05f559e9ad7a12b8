"""A bar on the obvious positions, while other workers choose theirs from the same trials."""

import numpy as np

from optuna_swarm._guided.terms.term import Situation, Term
from optuna_swarm._space.space import fill_unused
from optuna_swarm._surrogates.interface import Features
from optuna_swarm._swarms.moves import N_LEADERS
from optuna_swarm._types import Array


class Contention(Term):
    """Ranks last the positions made only of bounds and the best's values: others find those too."""

    @staticmethod
    def applies(situation: Situation) -> bool:
        history = situation.history
        usual_n_params = len(history.trials[situation.ranking.numbers[0]].params)
        is_contested = situation.in_flight.any_still_choosing(usual_n_params)
        return is_contested and not history.space.n_values.all()

    def __init__(self, situation: Situation) -> None:
        history = situation.history
        leaders = history.positions(situation.ranking.numbers[:N_LEADERS])
        self._best = fill_unused(leaders, np.full(len(history.space), np.nan))[0]
        self._is_continuous = history.space.n_values == 0

    def score(self, positions: Array, features: Features) -> Array:
        is_new = (positions > 0) & (positions < 1) & (positions != self._best)
        return np.where((is_new & self._is_continuous).any(axis=1), 0, -np.inf)
