"""What a term of the acquisition is given, and what it provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from optuna_swarm._guided.ground import Ground
from optuna_swarm._guided.regimes import Regime
from optuna_swarm._guided.thrift import Thrift
from optuna_swarm._guided.training import Trainer
from optuna_swarm._study.history import History
from optuna_swarm._study.in_flight import InFlight
from optuna_swarm._study.ranking import Ranking
from optuna_swarm._surrogates.interface import Features
from optuna_swarm._types import Array


@dataclass(frozen=True)
class Situation:
    """A study on one turn."""

    history: History
    in_flight: InFlight
    ground: Ground
    regime: Regime
    trainer: Trainer
    thrift: Thrift | None

    @property
    def ranking(self) -> Ranking:
        return self.ground.ranking


class Term(ABC):
    """One summand of the log acquisition, built anew for each turn on which it applies."""

    @staticmethod
    def n_trials_needed(history: History, finished: Array) -> int:
        """How many of the finished trials it takes before the term has something to fit."""
        return 0

    @staticmethod
    @abstractmethod
    def applies(situation: Situation) -> bool: ...

    @abstractmethod
    def __init__(self, situation: Situation) -> None: ...

    @abstractmethod
    def score(self, positions: Array, features: Features) -> Array:
        """Higher is better. `features` are the positions as the turn's region shows them."""
