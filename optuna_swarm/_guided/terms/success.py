"""The chance that a trial does not fail."""

from dataclasses import replace

import numpy as np

from optuna_swarm._guided.regimes import Regime
from optuna_swarm._guided.regions import Region
from optuna_swarm._guided.terms.chance import log_chance_below_zero
from optuna_swarm._guided.terms.term import Situation, Term
from optuna_swarm._guided.training import CAPACITY, Trained, TrainingSet
from optuna_swarm._study.history import FAILED, History
from optuna_swarm._study.ranking import Ranking
from optuna_swarm._surrogates.fitting import LogNormal
from optuna_swarm._surrogates.interface import Features
from optuna_swarm._types import Array

NOISE = LogNormal(0.4, 1.5)  # high, because many failures are accidents
WEIGHT = 8  # a failure teaches less than a poor result, so its chance counts for more
MAX_FAILURES = CAPACITY // 2  # in the training set


class Success(Term):
    @staticmethod
    def n_trials_needed(history: History, finished: Array) -> int:
        return 1 + int(np.argmax(history.states[finished] == FAILED))

    @staticmethod
    def applies(situation: Situation) -> bool:
        return len(situation.ranking.failed) > 0

    def __init__(self, situation: Situation) -> None:
        self._surrogate = _train(situation).surrogate

    def score(self, positions: Array, features: Features) -> Array:
        return WEIGHT * log_chance_below_zero(self._surrogate, features)


def failing_places(situation: Situation) -> Features | None:
    """The failures that their neighbours explain, if any. The others were accidents."""
    trained = _train(situation)
    is_explained = (trained.targets[:, 0] > 0) & (trained.surrogate.denoised[:, 0] > 0)
    return trained.features.take(is_explained) if is_explained.any() else None


def _train(situation: Situation) -> Trained:
    return situation.trainer.train(_training_set, replace(situation.regime.hyperprior, noise=NOISE))


def _training_set(
    history: History, ranking: Ranking, region: Region, regime: Regime
) -> TrainingSet:
    """Results are labelled −1, and failures +1."""
    succeeded = ranking.numbers[region.select(history, ranking.numbers, CAPACITY)]
    pool = np.append(succeeded[0], ranking.failed[::-1])  # `select` starts from the best trial
    failed = pool[region.select(history, pool, MAX_FAILURES)[1:]]
    labels = np.repeat([-1.0, 1.0], [len(succeeded), len(failed)])
    return TrainingSet(np.append(succeeded, failed), labels[:, None])
