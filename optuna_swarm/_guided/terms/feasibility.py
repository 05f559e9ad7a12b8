"""The chance that a trial meets all of its constraints."""

import numpy as np

from optuna_swarm._guided.regimes import Regime
from optuna_swarm._guided.regions import CAPACITY, Region
from optuna_swarm._guided.terms.chance import log_chance_below_zero
from optuna_swarm._guided.terms.term import Situation, Term
from optuna_swarm._guided.training import TrainingSet
from optuna_swarm._study.history import History
from optuna_swarm._study.ranking import Ranking
from optuna_swarm._surrogates.interface import Features
from optuna_swarm._types import Array

MAX_SIZE = 1e100  # of a constraint's value
MIN_SCALE = 1e-3  # as a share of the mean size, for when most values are zero


class Feasibility(Term):
    @staticmethod
    def n_trials_needed(history: History, finished: Array) -> int:
        return 1 + int(np.argmax(_is_set(history, finished).any(axis=1)))

    @staticmethod
    def applies(situation: Situation) -> bool:
        return bool(_is_set(situation.history, situation.ranking.numbers).any())

    def __init__(self, situation: Situation) -> None:
        trained = situation.trainer.train(_training_set, situation.regime.hyperprior)
        self._surrogate = trained.surrogate

    def score(self, positions: Array, features: Features) -> Array:
        return log_chance_below_zero(self._surrogate, features)


def _is_set(history: History, numbers: Array) -> Array:
    return ~np.isnan(history.constraints[numbers])


def _training_set(
    history: History, ranking: Ranking, region: Region, regime: Regime
) -> TrainingSet:
    is_set = _is_set(history, ranking.numbers)
    pool = ranking.numbers[is_set.any(axis=1)]
    numbers = pool[region.select(history, pool, CAPACITY)]
    return TrainingSet(numbers, _squash(history.constraints[numbers][:, is_set.any(axis=0)]))


def _squash(constraints: Array) -> Array:
    """Constraint values on a common scale that keeps their signs. One not set counts as met."""
    sizes = np.nan_to_num(np.abs(constraints), posinf=0).clip(max=MAX_SIZE)
    scale = np.maximum(np.median(sizes, axis=0), MIN_SCALE * sizes.mean(axis=0)) + 1e-200
    ratios = constraints.clip(-MAX_SIZE, MAX_SIZE) / scale
    return np.arcsinh(np.where(np.isfinite(constraints), ratios, np.where(constraints > 0, 1, -1)))
