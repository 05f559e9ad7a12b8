"""The shortlist from which a turn takes its position."""

from collections.abc import Sequence

import numpy as np

from optuna_swarm._guided.acquisition import Score
from optuna_swarm._space.conditions import Conditions
from optuna_swarm._space.space import Space
from optuna_swarm._space.visited import Visited
from optuna_swarm._types import Array

N_KEPT = 8
LOWEST_SCORE = -1e300  # of any unvisited position, so that it still beats a repeat


class Candidates:
    """The most promising unvisited positions so far, best first, and the moves that made them."""

    def __init__(
        self, space: Space, conditions: Conditions, visited: Sequence[Visited], pinned: Array | None
    ) -> None:
        self._space, self._conditions = space, conditions
        self._visited, self._pinned = visited, pinned
        self.positions = np.empty((0, len(space)))
        self.scores = np.empty(0)
        self.moves: list[str] = []

    @property
    def has_unvisited(self) -> bool:
        return self.scores[0] > -np.inf

    def consider(self, offers: dict[str, Array], score: Score) -> None:
        """`offers` holds positions by the name of their move. They may lie outside the cube."""
        positions = self._space.snap(np.vstack(list(offers.values())))
        if self._pinned is not None:
            positions = np.where(np.isnan(self._pinned), positions, self._pinned)
        as_stored = self._conditions.apply(positions)
        scores = np.fmax(score(as_stored), LOWEST_SCORE)
        for visited in self._visited:
            scores[visited.holds(as_stored)] = -np.inf
        moves = self.moves.copy()
        for move, offer in offers.items():
            moves += [move] * len(offer)
        scores = np.append(self.scores, scores)
        best = np.argsort(-scores, kind="stable")[:N_KEPT]
        self.positions = np.vstack([self.positions, positions])[best]
        self.scores, self.moves = scores[best], [moves[index] for index in best]
