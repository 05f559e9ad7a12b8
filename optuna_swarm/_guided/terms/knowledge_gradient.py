"""How much a noisy result would teach about where the optimum lies.

This is the knowledge gradient (Frazier, Powell and Dayanik, 2009), over a sample of places that
could take the lead. It favours trials at some distance, where a slope shows through the noise.
"""

import numpy as np
from scipy.special import logsumexp

from optuna_swarm._guided.terms.improvement import (
    denoised_ranking,
    log_expected_improvement,
    train_objective,
)
from optuna_swarm._guided.terms.term import Situation, Term
from optuna_swarm._surrogates.interface import Features
from optuna_swarm._types import Array

N_CHALLENGERS = 96
STEP_DECADES = -1.7, -0.5  # of their steps from the leader, as shares of a range
MIN_SHARE_MOVED = 0.2  # of their numeric parameters
FORESIGHT = 2  # times the shift in belief that one result can bring, since more will follow
MIN_SHIFT = 1e-9


class KnowledgeGradient(Term):
    @staticmethod
    def applies(situation: Situation) -> bool:
        return situation.regime.surveys

    def __init__(self, situation: Situation) -> None:
        self._surrogate, trainer = train_objective(situation).surrogate, situation.trainer
        if len(running := situation.in_flight.latest_positions):
            self._surrogate.condition_on(trainer.features(running))
        places = trainer.features(_leader_and_challengers(situation))
        means = self._surrogate.predict(places)[0][:, 0]
        self._favourite, self._gains = means.argmin(), means.min() - means
        self._covariances = self._surrogate.covariances_with(places)

    def score(self, positions: Array, features: Features) -> Array:
        covariances, (_, variances) = self._covariances(features), self._surrogate.predict(features)
        # By how much a result at each position would typically move each place's gap.
        shifts = np.abs(covariances - covariances[:, [self._favourite]])
        shifts /= np.sqrt(variances + self._surrogate.noise)
        overtaking = log_expected_improvement(self._gains, FORESIGHT * shifts + MIN_SHIFT)
        return np.asarray(logsumexp(overtaking, axis=1))


def _leader_and_challengers(situation: Situation) -> Array:
    history = situation.history
    leader = history.positions(denoised_ranking(situation).numbers[:1])
    rng, shape = np.random.default_rng(history.size), (N_CHALLENGERS, len(history.space))
    is_moved = rng.random(shape) < rng.uniform(MIN_SHARE_MOVED, 1, (N_CHALLENGERS, 1))
    is_moved &= history.space.n_choices == 0
    if situation.ground.pinned is not None:
        is_moved &= np.isnan(situation.ground.pinned)
    steps = 10 ** rng.uniform(*STEP_DECADES, (N_CHALLENGERS, 1)) * rng.standard_normal(shape)
    return np.vstack([leader, (leader + is_moved * steps).clip(0, 1)])
