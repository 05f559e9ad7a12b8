"""How far to believe each prior, given how well it has ranked the study's own results."""

import numpy as np
from scipy.special import expit, log_expit, logsumexp, softmax

from optuna_swarm._guided.priors.prior import Prior
from optuna_swarm._study.history import History
from optuna_swarm._study.ranking import Ranking
from optuna_swarm._types import Array

MAX_PRIORS = 8  # the most credible ones, which alone are asked about candidates
MAX_JUDGED = 40  # trials, spread over the ranking
CONFIDENCE = 1.5  # log odds that the better of two trials wins, per unit of regret between them
TEMPERING = 0.4  # of favourable evidence: a blend of fair priors predicts better than the best one
MIDDLING_REGRET, TREND_SIZE = 1.5, 0.7
USUAL_LOG_ODDS = 1  # for a prior's first reading, against each other one
SHARPNESS = 2  # times the confidence, between readings: one of them is taken to be right


class Beliefs:
    """The priors that are worth asking.

    Attributes:
        trust: from 0 to 1, the chance that they are better than none.
        own_trusts: that chance for each by itself.
        weights: their shares in a blend.
        leader_regrets: what each thinks of the best trial so far; 0 while all results tie.
    """

    def __init__(self, priors: list[Prior], history: History, ranking: Ranking) -> None:
        judged = np.unique(np.linspace(0, len(ranking) - 1, MAX_JUDGED).astype(int))
        positions = history.positions(ranking.numbers[judged])
        priors = [_read_in_light_of(positions, ranking.costs[judged], prior) for prior in priors]
        regrets = np.array([prior.regret(positions) for prior in priors])
        evidence = np.array([_evidence(each, ranking.costs[judged]) for each in regrets])
        kept = np.argsort(-evidence, kind="stable")[:MAX_PRIORS]
        self.priors = [priors[index] for index in kept]
        self.weights = softmax(np.minimum(TEMPERING * evidence, evidence)[kept])
        self._trend_size = TREND_SIZE / len(kept) ** 0.5
        self.own_trusts = expit(evidence[kept])
        self.trust = expit(logsumexp(evidence) - np.log(len(priors)))
        self.leader_regrets = regrets[kept, 0] * (not ranking.is_flat)

    def trends(self, positions: Array) -> Array:
        """(n, n_priors) regrets as features, so that a surrogate learns how each bears out."""
        regrets = np.column_stack([prior.regret(positions) for prior in self.priors])
        return (regrets - MIDDLING_REGRET) * self._trend_size

    def regrets(self, trends: Array) -> Array:
        """(n, n_priors), from features whose last columns are those trends."""
        return trends[:, -len(self.priors) :] / self._trend_size + MIDDLING_REGRET


def _read_in_light_of(positions: Array, costs: Array, prior: Prior) -> Prior:
    """With its readings blended, each as far as it explains these results."""
    if (readings := prior.readings) is None:
        return prior
    regrets = np.minimum(readings(positions), MIDDLING_REGRET)  # worse places score alike
    evidence = np.array([_evidence(SHARPNESS * each, costs) for each in regrets])
    evidence[0] += USUAL_LOG_ODDS
    weights = softmax(evidence)
    return prior._replace(regret=lambda positions: weights @ readings(positions))


def _evidence(regrets: Array, costs: Array) -> float:
    """The log odds of the results' order under a prior, against coin tosses. Best first."""
    better, worse = np.triu_indices(len(regrets), k=1)
    margins = CONFIDENCE * (regrets[worse] - regrets[better])
    is_tie = (costs[better] == costs[worse]).all(axis=1)
    if_right, if_wrong = log_expit(margins), log_expit(-margins)
    log_chances = np.where(is_tie, (if_right + if_wrong) / 2, if_right)
    # Each trial is in many pairs, yet is one piece of evidence.
    return float((log_chances + np.log(2)).sum() * 2 / len(regrets))
