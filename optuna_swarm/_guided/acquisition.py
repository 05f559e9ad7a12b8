"""The acquisition function: how promising a position is, as a sum of terms in log space."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from optuna_swarm._guided.priors.prior import Prior
from optuna_swarm._guided.regimes import GLOBAL, Regime
from optuna_swarm._guided.regions import Region
from optuna_swarm._guided.terms.contention import Contention
from optuna_swarm._guided.terms.feasibility import Feasibility
from optuna_swarm._guided.terms.improvement import ExpectedImprovement
from optuna_swarm._guided.terms.prior import PriorPreference
from optuna_swarm._guided.terms.spacing import Spacing
from optuna_swarm._guided.terms.success import Success
from optuna_swarm._guided.terms.term import Situation, Term
from optuna_swarm._guided.training import Trainer
from optuna_swarm._strategy import Request
from optuna_swarm._study.history import History
from optuna_swarm._study.ranking import Ranking
from optuna_swarm._types import Array

TERMS: tuple[type[Term], ...] = (
    ExpectedImprovement,
    Success,
    Feasibility,
    Spacing,
    Contention,
    PriorPreference,
)

Score = Callable[[Array], Array]


class Acquisition(NamedTuple):
    """A score for positions, with the regime and the region in which to maximise it."""

    regime: Regime
    region: Region
    score: Score


def build_acquisition(
    request: Request, ranking: Ranking, regime: Regime, n_idle: int, priors: list[Prior]
) -> Acquisition:
    history = request.history
    n_needed = max(term.n_trials_needed(history, ranking.finished) for term in TERMS)
    trainer = Trainer(history, ranking, regime, request.pinned, request.fits, n_needed, priors)
    situation = Situation(history, request.in_flight, ranking, regime, trainer, n_idle)
    terms = [term(situation) for term in TERMS if term.applies(situation)]

    def score(positions: Array) -> Array:
        features = trainer.features(positions)
        return np.sum([term.score(positions, features) for term in terms], axis=0)

    return Acquisition(regime, trainer.region, score)


def flat_acquisition(history: History, ranking: Ranking) -> Acquisition:
    """The whole space with no surrogate."""
    return Acquisition(GLOBAL, GLOBAL.region(history, ranking.numbers), no_preference)


def no_preference(positions: Array) -> Array:
    return np.zeros(len(positions))
