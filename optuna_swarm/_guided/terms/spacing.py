"""A penalty for coming close to earlier trials, where a neighbour would only tie with them."""

import numpy as np
import scipy  # loads scipy.spatial on first use

from optuna_swarm._guided.terms.improvement import train_objective
from optuna_swarm._guided.terms.term import Situation, Term
from optuna_swarm._surrogates.interface import Features
from optuna_swarm._types import Array

WEIGHT = 4
TIED_FACTOR = 1.6  # a tied or running trial keeps others this much further off; the rest, closer
MIN_ROOM = 1e-9


class Spacing(Term):
    @staticmethod
    def applies(situation: Situation) -> bool:
        return situation.regime.spacing > 0

    def __init__(self, situation: Situation) -> None:
        trained = train_objective(situation)
        running = situation.trainer.region.features(situation.in_flight.latest_positions)
        self._taken = np.vstack([trained.features.coordinates, running.coordinates])
        is_tied = np.ones(len(self._taken), bool)
        is_tied[: len(trained.targets)] = (trained.targets == trained.targets.T).sum(axis=1) > 1
        self._radii = situation.regime.spacing * np.where(is_tied, TIED_FACTOR, 1 / TIED_FACTOR)

    def score(self, positions: Array, features: Features) -> Array:
        distances = scipy.spatial.distance.cdist(features.coordinates, self._taken)
        room = (distances / self._radii).min(axis=1)
        return WEIGHT * np.log(room.clip(MIN_ROOM, 1))
