"""The shortlist from which a turn takes its position."""

import numpy as np

from optuna_swarm._guided.accidents import recent_failures
from optuna_swarm._guided.acquisition import Score
from optuna_swarm._space.conditions import Conditions, learn_conditions
from optuna_swarm._space.visited import VISIT
from optuna_swarm._study.history import FAILED, History
from optuna_swarm._study.in_flight import InFlight
from optuna_swarm._types import Array

N_KEPT = 8
# Any unvisited position comes before an early second try, and that before a repeat.
LOWEST_SCORE, EARLY_RETRY_SCORE, REPEAT_SCORE = -1e300, -1e301, -np.inf


class Candidates:
    """The most promising unvisited positions so far, best first, and the moves that made them."""

    def __init__(self, history: History, in_flight: InFlight, pinned: Array | None) -> None:
        self._space, self._conditions, self._pinned = history.space, _conditions(history), pinned
        self._visited = history.visited, in_flight.visited
        self._recent_failures = recent_failures(history)
        self.positions = np.empty((0, len(history.space)))
        self.scores = np.empty(0)
        self.moves: list[str] = []

    @property
    def has_unvisited(self) -> bool:
        return bool(self.scores[0] >= LOWEST_SCORE)

    def consider(self, offers: dict[str, Array], score: Score) -> None:
        """`offers` holds positions by the name of their move. They may lie outside the cube."""
        positions = self._space.snap(np.vstack(list(offers.values())))
        if self._pinned is not None:
            positions = np.where(np.isnan(self._pinned), positions, self._pinned)
        as_stored = self._conditions.apply(positions)
        scores = np.fmax(score(as_stored), LOWEST_SCORE)
        scores[self._recent_failures.visits(as_stored) > 0] = EARLY_RETRY_SCORE
        scores[sum(visited.visits(as_stored) for visited in self._visited) >= VISIT] = REPEAT_SCORE
        moves = self.moves.copy()
        for move, offer in offers.items():
            moves += [move] * len(offer)
        scores = np.append(self.scores, scores)
        best = np.argsort(-scores, kind="stable")[:N_KEPT]
        self.positions = np.vstack([self.positions, positions])[best]
        self.scores, self.moves = scores[best], [moves[index] for index in best]


def _conditions(history: History) -> Conditions:
    if not history.has_gaps:
        return Conditions()
    numbers = history.finished()
    failed = history.states[numbers] == FAILED
    return learn_conditions(history.space, history.positions(numbers), numbers, failed)
