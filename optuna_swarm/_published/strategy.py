"""What the published variants share: a budget, a random start, and a view of the trials."""

import math
from dataclasses import dataclass

import numpy as np

from optuna_swarm._space.space import fill_unused
from optuna_swarm._strategy import Request, Strategy
from optuna_swarm._study.history import History
from optuna_swarm._study.ranking import rank_trials
from optuna_swarm._study.tags import Tag
from optuna_swarm._types import Array

type Move = tuple[str, Array]


class View:
    """The finished trials as one member sees them on its turn."""

    def __init__(self, history: History, rng: np.random.Generator, pinned: Array | None) -> None:
        self.history, self.space, self.rng = history, history.space, rng
        self.finished = history.finished()
        self.ranked = rank_trials(history, self.finished, rng, pinned).numbers
        self.places = np.full(history.size, history.size)  # trials with no value share the last
        self.places[self.ranked] = np.arange(len(self.ranked))
        self.random_point = self.space.to_points(self.rng.random(len(self.space)))

    def ranked_before(self, number: int) -> Array:
        """The ranked trials before this one, or all if workers have run ahead of those."""
        earlier = self.ranked[self.ranked < number]
        return earlier if len(earlier) else self.ranked

    def points(self, numbers: Array | list[int]) -> Array:
        """The points of these trials; a parameter that one did not use comes from the best."""
        rows = self.history.points[np.append(self.ranked[0], numbers)]
        return fill_unused(rows, self.random_point)[1:]


@dataclass
class Published(Strategy):
    population_size: int
    n_trials: int

    @property
    def n_generations(self) -> int:
        return math.ceil(self.n_trials / self.population_size)

    @property
    def trials_for_three_generations(self) -> int:
        return 3 * self.population_size

    def propose(self, request: Request) -> tuple[Tag, Array]:
        view = View(request.history, request.rng, request.pinned)
        for turn in self.turns(request.history, request.number, request.in_flight.n_earlier):
            if request.number < self.population_size or not len(view.ranked):
                move = ("start", view.random_point) if turn.phase == 0 else None
            else:
                move = self.move(view, turn)
            if move:
                tag = turn._replace(move=move[0], published=True)
                return tag, move[1].clip(view.space.low, view.space.high)
        raise AssertionError("turns never run out")

    def move(self, view: View, turn: Tag) -> Move | None:
        """The member's move, or None if it passes."""
        raise NotImplementedError
