"""Expected improvement on the best cost so far, or on the Pareto front."""

from dataclasses import replace

import numpy as np
from scipy.special import erfcx

from optuna_swarm._guided.regimes import Regime
from optuna_swarm._guided.regions import Region
from optuna_swarm._guided.terms.feasibility import Feasibility
from optuna_swarm._guided.terms.success import Success, failing_places
from optuna_swarm._guided.terms.term import Situation, Term
from optuna_swarm._guided.training import Trained, TrainingSet
from optuna_swarm._guided.warp import OutputWarp
from optuna_swarm._study.history import FAILED, History
from optuna_swarm._study.outcomes import pareto_front
from optuna_swarm._study.ranking import Ranking
from optuna_swarm._surrogates.fitting import typical_kernel
from optuna_swarm._surrogates.interface import Features, Observations
from optuna_swarm._surrogates.outliers import find_outliers
from optuna_swarm._types import Array

SCREENING_NOISE = 3e-3  # of the kernel against which outliers are sought
LONG_WAIT = 20  # idle results, after which a regime's larger minimum improvement applies
MIN_Z, MAX_Z = -1e4, 25  # past the second, the improvement is certain and erfcx would overflow


class ExpectedImprovement(Term):
    @staticmethod
    def n_trials_needed(history: History, finished: Array) -> int:
        return 1 + int(np.argmax(history.states[finished] != FAILED))

    @staticmethod
    def applies(situation: Situation) -> bool:
        """Not in a survey, or while the study is still looking for a feasible point."""
        has_target = situation.ranking.n_contenders > 0 or not Feasibility.applies(situation)
        return has_target and not situation.regime.surveys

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
        n_idle = situation.ground.n_idle
        self._min_improvement = float(np.interp(n_idle, (0, LONG_WAIT), regime.min_improvement))
        self._boldness = regime.boldness

    def score(self, positions: Array, features: Features) -> Array:
        mean, variances = self._surrogate.predict(features)
        # How far a candidate gets past the front; with one objective, past the best cost.
        gain = (self._front[:, None] - mean).max(axis=2).min(axis=0) - self._min_improvement
        return log_expected_improvement(gain, self._boldness * np.sqrt(variances.mean(axis=1)))


def log_expected_improvement(gain: Array, deviation: Array) -> Array:
    """log E[max(G, 0)] for a normal G with mean `gain`."""
    z = (gain / deviation).clip(MIN_Z, MAX_Z)
    # erfcx keeps the logarithm exact where the improvement itself would underflow.
    scaled = (2 * np.pi) ** -0.5 + z / 2 * erfcx(z * -(0.5**0.5))
    return np.log(np.maximum(deviation, gain / MAX_Z) * scaled) - z * z / 2


def train_objective(situation: Situation) -> Trained:
    return situation.trainer.train(_training_set, situation.regime.hyperprior)


def objective_noise(situation: Situation) -> float:
    """The standard deviation of the first objective's noise, on the surrogate's scale."""
    return situation.trainer.settled_noise(_training_set, situation.regime.hyperprior)[0] ** 0.5


def denoised_ranking(situation: Situation) -> Ranking:
    """The contenders that the surrogate learned from come first, in the order that it believes."""
    ranking = situation.ranking
    if ranking.n_objectives > 1 or not ranking.n_contenders:
        return ranking
    trained = train_objective(situation)
    believed = np.full(situation.history.size, np.inf)
    believed[trained.numbers] = trained.surrogate.denoised[:, 0]
    order = believed[ranking.numbers[: ranking.n_contenders]].argsort(kind="stable")
    return ranking.with_contenders(order)


def _training_set(
    history: History, ranking: Ranking, region: Region, regime: Regime
) -> TrainingSet:
    chosen = region.select(history, ranking.numbers, regime.capacity)
    training = _warped(ranking, chosen, regime)
    if ranking.n_objectives > 1:
        return training
    features = region.features(history.positions(training.numbers))
    kernel = replace(typical_kernel(region.layout, regime.hyperprior), noise=SCREENING_NOISE)
    is_outlier = find_outliers(Observations(features, *training[1:]), kernel)
    return _warped(ranking, chosen[~is_outlier], regime) if is_outlier.any() else training


def _warped(ranking: Ranking, chosen: Array, regime: Regime) -> TrainingSet:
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
