"""The acquisition function: how promising a position is, as a sum of terms in log space."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from optuna_swarm._guided.ground import Errand, Ground
from optuna_swarm._guided.priors.prior import Prior
from optuna_swarm._guided.regimes import GLOBAL, LOCAL, Regime
from optuna_swarm._guided.regions import Region
from optuna_swarm._guided.terms.bounds import Bounds
from optuna_swarm._guided.terms.contention import Contention
from optuna_swarm._guided.terms.expense import Expense
from optuna_swarm._guided.terms.feasibility import Feasibility
from optuna_swarm._guided.terms.fence import Fencing
from optuna_swarm._guided.terms.improvement import (
    ExpectedImprovement,
    denoised_ranking,
    objective_noise,
)
from optuna_swarm._guided.terms.knowledge_gradient import KnowledgeGradient
from optuna_swarm._guided.terms.prior import PriorPreference
from optuna_swarm._guided.terms.spacing import Spacing
from optuna_swarm._guided.terms.success import Success
from optuna_swarm._guided.terms.term import Situation, Term
from optuna_swarm._guided.thrift import Thrift
from optuna_swarm._guided.training import Trainer
from optuna_swarm._strategy import Request
from optuna_swarm._study.history import History
from optuna_swarm._study.ranking import Ranking
from optuna_swarm._types import Array

TERMS: tuple[type[Term], ...] = (
    ExpectedImprovement,
    KnowledgeGradient,
    Success,
    Feasibility,
    Spacing,
    Bounds,
    Fencing,
    Contention,
    PriorPreference,
    Expense,
)

HEAVY_NOISE = 0.15  # in standard deviations of the results near the best
MIN_TO_MEASURE_NOISE = 20  # results

type Score = Callable[[Array], Array]


class Acquisition(NamedTuple):
    """A score for positions, the regime and region in which to maximise it, and who leads there."""

    regime: Regime
    region: Region
    score: Score
    ranking: Ranking


def build_acquisition(
    request: Request, ground: Ground, regime: Regime, priors: list[Prior], thrift: Thrift | None
) -> Acquisition:
    situation = _situate(request, ground, regime, priors, thrift)
    ranking = denoised_ranking(situation)
    terms = [term(situation) for term in TERMS if term.applies(situation)]

    def score(positions: Array) -> Array:
        features = situation.trainer.features(positions)
        return np.sum([term.score(positions, features) for term in terms], axis=0)

    return Acquisition(regime, situation.trainer.region, score, ranking)


def is_noisy_at_best(request: Request, lead: Ground, priors: list[Prior]) -> bool:
    """Whether results scatter even close to the best trial, where a rugged surface is smooth."""
    ranking = lead.ranking
    is_measurable = ranking.n_objectives == 1 and ranking.n_contenders >= MIN_TO_MEASURE_NOISE
    if not (is_measurable and len(request.history.space.numeric)):
        return False
    try:
        return objective_noise(_situate(request, lead, LOCAL, priors, None)) > HEAVY_NOISE
    except np.linalg.LinAlgError:
        return False


def _situate(
    request: Request, ground: Ground, regime: Regime, priors: list[Prior], thrift: Thrift | None
) -> Situation:
    history, fits = request.history, request.fits if ground.errand is Errand.LEAD else None
    n_needed = max(term.n_trials_needed(history, ground.ranking.finished) for term in TERMS)
    trainer = Trainer(history, ground.ranking, regime, ground.pinned, fits, n_needed, priors)
    return Situation(history, request.in_flight, ground, regime, trainer, thrift)


def unguided_acquisition(history: History, ranking: Ranking) -> Acquisition:
    """The whole space with no surrogate."""
    return Acquisition(GLOBAL, GLOBAL.region(history, ranking.numbers), no_preference, ranking)


def no_preference(positions: Array) -> Array:
    return np.zeros(len(positions))
