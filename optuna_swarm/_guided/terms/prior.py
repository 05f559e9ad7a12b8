"""A preference for where the priors expect good results, which fades as results come in.

The idea is πBO's (Hvarfner and colleagues, 2022).
"""

import numpy as np

from optuna_swarm._guided.terms.term import Situation, Term
from optuna_swarm._surrogates.interface import Features
from optuna_swarm._types import Array

HALVED_AFTER = 30  # trials, for a lasting pull; a first pull fades with their square
OVERRULED_AFTER = 4  # further trials, by which the leader's place is taken to be as good as any


class PriorPreference(Term):
    @staticmethod
    def applies(situation: Situation) -> bool:
        return situation.trainer.beliefs is not None

    def __init__(self, situation: Situation) -> None:
        beliefs, n_trials = situation.trainer.beliefs, len(situation.ranking.finished)
        assert beliefs is not None
        first, lasting = np.array([(p.first_pull, p.lasting_pull) for p in beliefs.priors]).T
        self._weights = beliefs.trust * beliefs.weights * first / n_trials**2
        self._weights += beliefs.own_trusts * lasting / (1 + n_trials / HALVED_AFTER)
        self._excused = beliefs.leader_regrets * min((n_trials - 1) / OVERRULED_AFTER, 1)
        self._regrets = beliefs.regrets

    def score(self, positions: Array, features: Features) -> Array:
        return -np.maximum((self._regrets(features.trend) - self._excused) @ self._weights, 0)
