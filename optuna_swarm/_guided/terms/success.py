"""The chance that a trial does not fail."""

from dataclasses import replace

import numpy as np

from optuna_swarm._guided.accidents import is_due_a_second_try
from optuna_swarm._guided.regimes import Regime
from optuna_swarm._guided.regions import CAPACITY, Region
from optuna_swarm._guided.terms.chance import log_chance_below_zero
from optuna_swarm._guided.terms.term import Situation, Term
from optuna_swarm._guided.training import Trained, TrainingSet
from optuna_swarm._study.history import FAILED, History
from optuna_swarm._study.ranking import Ranking
from optuna_swarm._surrogates.fitting import LogNormal
from optuna_swarm._surrogates.interface import Features
from optuna_swarm._types import Array

NOISE = LogNormal(0.4, 1.5)  # high, because many failures are accidents
WEIGHT = 8  # a failure teaches less than a poor result, so its chance counts for more
# Beside a cliff, the gain that is expected beyond it can outweigh any weight. So after one, two or
# more failures in a row, this chance of success comes before any gain.
MIN_CHANCES = 0.6, 0.7, 0.8, 0.9, 0.99
BARRIER = 1e9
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
        has_failed = situation.history.states[situation.ranking.finished] == FAILED
        streak = int(np.argmin(has_failed[::-1]))
        self._min_log_chance = -np.inf
        if streak:
            self._min_log_chance = np.log(MIN_CHANCES[min(streak, len(MIN_CHANCES)) - 1])

    def score(self, positions: Array, features: Features) -> Array:
        log_chance = log_chance_below_zero(self._surrogate, features)
        return WEIGHT * log_chance - BARRIER * np.maximum(self._min_log_chance - log_chance, 0)


def failing_places(situation: Situation) -> Features | None:
    """The failures that their neighbours explain, if any. The others were accidents."""
    trained = _train(situation)
    is_explained = (trained.targets[:, 0] > 0) & (trained.surrogate.denoised[:, 0] > 0)
    return trained.features.take(is_explained) if is_explained.any() else None


def _train(situation: Situation) -> Trained:
    return situation.trainer.train(
        _training_set, replace(situation.regime.hyperprior, noise=NOISE, heavy_noise=None)
    )


def _training_set(
    history: History, ranking: Ranking, region: Region, regime: Regime
) -> TrainingSet:
    """Results are labelled −1, and failures +1."""
    succeeded = ranking.numbers[region.select(history, ranking.numbers, CAPACITY)]
    pool = np.append(succeeded[0], ranking.failed[::-1])  # `select` starts from the best trial
    failed = pool[region.select(history, pool, MAX_FAILURES)[1:]]
    numbers = np.append(succeeded, failed)
    labels = np.repeat([-1.0, 1.0], [len(succeeded), len(failed)])
    is_kept = ~is_due_a_second_try(history, region, numbers, labels > 0)
    return TrainingSet(numbers[is_kept], labels[is_kept, None])
