"""Expected improvement on the best cost so far, or on the Pareto front."""

import numpy as np
from scipy.special import erfcx

from optuna_swarm._guided.regimes import Regime
from optuna_swarm._guided.regions import Region
from optuna_swarm._guided.terms.feasibility import Feasibility
from optuna_swarm._guided.terms.success import Success, failing_places
from optuna_swarm._guided.terms.term import Situation, Term
from optuna_swarm._guided.training import CAPACITY, Trained, TrainingSet
from optuna_swarm._guided.warp import OutputWarp
from optuna_swarm._study.history import FAILED, History
from optuna_swarm._study.outcomes import pareto_front
from optuna_swarm._study.ranking import Ranking
from optuna_swarm._surrogates.interface import Features
from optuna_swarm._types import Array

LONG_WAIT = 20  # idle results, after which a regime's larger minimum improvement applies
MIN_Z, MAX_Z = -1e4, 25  # past the second, the improvement is certain and erfcx would overflow


class ExpectedImprovement(Term):
    @staticmethod
    def n_trials_needed(history: History, finished: Array) -> int:
        return 1 + int(np.argmax(history.states[finished] != FAILED))

    @staticmethod
    def applies(situation: Situation) -> bool:
        """Not while the study is still looking for a feasible point."""
        return situation.ranking.n_contenders > 0 or not Feasibility.applies(situation)

    def __init__(self, situation: Situation) -> None:
        regime, trained = situation.regime, train_objective(situation)
        self._surrogate = trained.surrogate
        self._front = _front(trained, situation.ranking)
        if len(running := situation.in_flight.latest_positions):
            believed = self._surrogate.condition_on(situation.trainer.features(running))
            self._front = np.vstack([self._front, believed])
        if Success.applies(situation) and (failing := failing_places(situation)):
            floor = self._front.min(axis=0) if regime.failure_cost is None else regime.failure_cost
            self._surrogate.condition_on(failing, floor)
        self._min_improvement = np.interp(situation.n_idle, (0, LONG_WAIT), regime.min_improvement)

    def score(self, positions: Array, features: Features) -> Array:
        mean, variance = self._surrogate.predict(features)
        # How far a candidate gets past the front; with one objective, past the best cost.
        gain = (self._front[:, None] - mean).max(axis=2).min(axis=0) - self._min_improvement
        return log_expected_improvement(gain, np.sqrt(variance.mean(axis=1)))


def log_expected_improvement(gain: Array, deviation: Array) -> Array:
    """log E[max(G, 0)] for a normal G with mean `gain`."""
    z = (gain / deviation).clip(MIN_Z, MAX_Z)
    # erfcx keeps the logarithm exact where the improvement itself would underflow.
    scaled = (2 * np.pi) ** -0.5 + z / 2 * erfcx(z * -(0.5**0.5))
    return np.log(np.maximum(deviation, gain / MAX_Z) * scaled) - z * z / 2


def train_objective(situation: Situation) -> Trained:
    return situation.trainer.train(_training_set, situation.regime.hyperprior)


def _training_set(
    history: History, ranking: Ranking, region: Region, regime: Regime
) -> TrainingSet:
    chosen = region.select(history, ranking.numbers, CAPACITY)
    costs, deviations = ranking.costs[chosen], ranking.deviations[chosen, None]
    warp = OutputWarp(costs, regime.output_warp)
    targets = warp(costs)
    variances = (warp(costs + deviations) - targets)[:, 0] ** 2 if deviations.any() else 0.0
    return TrainingSet(ranking.numbers[chosen], targets - regime.prior_mean, variances)


def _front(trained: Trained, ranking: Ranking) -> Array:
    """What a candidate has to beat. With no contender yet, that is the prior mean."""
    contenders = trained.surrogate.denoised[ranking.is_contender(trained.numbers)]
    if not len(contenders):
        return np.zeros((1, ranking.n_objectives))
    return contenders[pareto_front(contenders)]
