"""Improvement per unit of price (Snoek and colleagues, 2012)."""

from optuna_swarm._guided.terms.term import Situation, Term
from optuna_swarm._surrogates.interface import Features
from optuna_swarm._types import Array


class Expense(Term):
    @staticmethod
    def applies(situation: Situation) -> bool:
        return situation.thrift is not None

    def __init__(self, situation: Situation) -> None:
        assert situation.thrift is not None
        self._thrift = situation.thrift

    def score(self, positions: Array, features: Features) -> Array:
        return -self._thrift.penalty(positions)
