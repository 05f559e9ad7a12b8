"""The acquisition function: how promising a position is, as a sum of terms in log space."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from optuna_swarm._guided.ground import Errand, Ground
from optuna_swarm._guided.priors.prior import Prior
from optuna_swarm._guided.regimes import GLOBAL, LOCAL, Regime
from optuna_swarm._guided.regions import Region, TrustRegion
from optuna_swarm._guided.terms.bounds import Bounds
from optuna_swarm._guided.terms.contention import Contention
from optuna_swarm._guided.terms.expense import Expense
from optuna_swarm._guided.terms.feasibility import Feasibility
from optuna_swarm._guided.terms.fence import Fencing
from optuna_swarm._guided.terms.improvement import ExpectedImprovement, denoised_ranking, is_noisy
from optuna_swarm._guided.terms.prior import PriorPreference
from optuna_swarm._guided.terms.spacing import Spacing
from optuna_swarm._guided.terms.success import Success
from optuna_swarm._guided.terms.term import Situation, Term
from optuna_swarm._guided.thrift import Thrift
from optuna_swarm._guided.training import Trainer
from optuna_swarm._strategy import Request
from optuna_swarm._study.history import History
from optuna_swarm._study.ranking import Ranking
from optuna_swarm._surrogates.cache import FitCache
from optuna_swarm._types import Array

TERMS: tuple[type[Term], ...] = (
    ExpectedImprovement,
    Success,
    Feasibility,
    Spacing,
    Bounds,
    Fencing,
    Contention,
    PriorPreference,
    Expense,
)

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
    fits = request.fits if ground.errand is Errand.LEAD else None
    situation = _situate(request, ground, regime, priors, thrift, fits)
    ranking = denoised_ranking(situation)
    is_led_by_luck = ranking.numbers[0] != ground.ranking.numbers[0] and is_noisy(situation)
    if is_led_by_luck and isinstance(situation.trainer.region, TrustRegion):
        denoised = ground._replace(ranking=ranking)
        situation = _situate(request, denoised, regime, priors, thrift, fits=None)
    terms = [term(situation) for term in TERMS if term.applies(situation)]

    def score(positions: Array) -> Array:
        features = situation.trainer.features(positions)
        return np.sum([term.score(positions, features) for term in terms], axis=0)

    return Acquisition(regime, situation.trainer.region, score, ranking)


def is_noisy_at_best(request: Request, lead: Ground, priors: list[Prior]) -> bool:
    """Whether results scatter even close to the best trial, where a rugged surface is smooth."""
    try:
        return is_noisy(_situate(request, lead, LOCAL, priors, None, request.fits))
    except np.linalg.LinAlgError:
        return False


def _situate(
    request: Request,
    ground: Ground,
    regime: Regime,
    priors: list[Prior],
    thrift: Thrift | None,
    fits: FitCache | None,
) -> Situation:
    history = request.history
    n_needed = max(term.n_trials_needed(history, ground.ranking.finished) for term in TERMS)
    trainer = Trainer(history, ground.ranking, regime, ground.pinned, fits, n_needed, priors)
    return Situation(history, request.in_flight, ground, regime, trainer, thrift)


def unguided_acquisition(history: History, ranking: Ranking) -> Acquisition:
    """The whole space with no surrogate."""
    return Acquisition(GLOBAL, GLOBAL.region(history, ranking.numbers), no_preference, ranking)


def no_preference(positions: Array) -> Array:
    return np.zeros(len(positions))
