"""The roles and schedules of lion swarm optimisation and of DALSO."""

import math
from dataclasses import dataclass

import numpy as np

from optuna_swarm._published.strategy import Move, Published, View
from optuna_swarm._study.members import rank_members
from optuna_swarm._study.tags import Tag
from optuna_swarm._swarms import lions
from optuna_swarm._types import Array


class Pride:
    """The lions in order of their own bests when the generation began."""

    def __init__(self, view: View, turn: Tag, population_size: int) -> None:
        history = view.history
        self.first = history.generation_starts.get(turn.generation, turn.number)
        members = rank_members(history, view.ranked_before(self.first), population_size)
        self.rank = members.rank_of(turn.member)
        self.has_result = self.rank < members.n_with_result
        self.bests = view.points(members.best_trials)
        self.p, self.g = self.bests[self.rank], view.points([view.ranked[0]])[0]


@dataclass
class LionSwarm(Published):
    adult_ratio: float = lions.ADULT_RATIO

    def move(self, view: View, turn: Tag) -> Move | None:
        pride, rng = Pride(view, turn, self.population_size), view.rng
        n_adults = lions.count_adults(self.population_size, self.adult_ratio)
        p, g, tau = pride.p, pride.g, self.progress(turn, pride)
        if not pride.has_result:
            return "start", view.random_point
        if pride.rank == 0:
            return None if np.array_equal(p, g) else ("king", lions.king(p, g, rng))
        if pride.rank < n_adults:
            return "lioness", self.lioness(view, pride, n_adults, tau)
        case = rng.integers(3)
        if case == 0:
            return "cub_feed", lions.meet(p, g, 1 - tau, rng)
        if case == 1:
            return "cub_hunt", lions.meet(p, pride.bests[rng.integers(1, n_adults)], 1 - tau, rng)
        return self.outcast(view, pride, tau)

    def progress(self, turn: Tag, pride: Pride) -> float:
        return pride.first % self.n_trials // self.population_size / self.n_generations

    def lioness(self, view: View, pride: Pride, n_adults: int, tau: float) -> Array:
        partner = view.rng.integers(1, n_adults - 1)
        partner += partner >= pride.rank
        alpha = 0.1 * view.space.width * math.exp(-30 * tau**10)
        return lions.meet(pride.p, pride.bests[partner], alpha, view.rng)

    def outcast(self, view: View, pride: Pride, tau: float) -> Move:
        opposite = view.space.low + view.space.high - pride.g
        return "cub_exile", lions.meet(pride.p, opposite, 1 - tau, view.rng)


@dataclass
class ClassicLions(LionSwarm):
    """DALSO. In phase 0 of a generation the lions move; in each later phase they forage once."""

    visual: float = 0.1
    step: float = 0.05
    n_probes: int = 4

    def __post_init__(self) -> None:
        self.n_phases = self.n_probes + 2

    @property
    def trials_for_three_generations(self) -> int:
        cheapest = min(3, 1 + self.n_probes)  # a move, a better probe and a step
        return self.population_size + 2 * cheapest * (self.population_size - 1)

    def move(self, view: View, turn: Tag) -> Move | None:
        return super().move(view, turn) if turn.phase == 0 else self.forage(view, turn)

    def progress(self, turn: Tag, pride: Pride) -> float:
        return turn.number % self.n_trials / self.n_trials

    def lioness(self, view: View, pride: Pride, n_adults: int, tau: float) -> Array:
        return lions.lioness(pride.p, pride.bests[1], pride.g, lions.scale_factor(tau))

    def outcast(self, view: View, pride: Pride, tau: float) -> Move:
        others = pride.bests[view.rng.choice(self.population_size, 3, replace=False)]
        return "cub_differential", lions.differential(
            others, pride.g, lions.scale_factor(tau), 1 - tau
        )

    def forage(self, view: View, turn: Tag) -> Move | None:
        history = view.history
        first = history.generation_starts.get(turn.generation, turn.number)
        own = first + np.flatnonzero(history.members[first : turn.number] == turn.member)
        moves = [history.tags[number].move for number in own.tolist()]
        if not moves or not moves[0].startswith(("lioness", "cub")) or "forage_step" in moves:
            return None
        food = own[view.places[own].argmin()]
        x, target = view.points([int(own[0]), int(food)])
        if food != own[0] and history.states[own[0]]:
            return "forage_step", lions.step_toward(
                x, target, self.step, view.space.width, view.rng
            )
        if len(own) > self.n_probes:
            return None
        return "forage_probe", lions.probe(x, self.visual * view.space.width, view.rng)
