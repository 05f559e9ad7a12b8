"""The published algorithms, one trial at a time. docs/algorithms.md gives their equations."""

import math
from dataclasses import dataclass

import numpy as np

from optuna_swarm import _lions, _wolves
from optuna_swarm._results import Results
from optuna_swarm._strategy import Request, Strategy, fill_unused
from optuna_swarm._tags import Tag
from optuna_swarm._types import Array

Move = tuple[str, Array]


class View:
    """The finished trials as one member sees them on its turn."""

    def __init__(self, request: Request) -> None:
        history = self.history = request.history
        self.space, self.rng = history.space, request.rng
        self.finished = history.finished()
        self.ranked = Results(history, self.finished, self.rng, request.pinned).numbers
        self.places = np.full(history.size, history.size)  # trials with no value share the last
        self.places[self.ranked] = np.arange(len(self.ranked))
        self.random_point = self.space.to_points(self.rng.random(len(self.space)))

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
        view = View(request)
        for turn in self.turns(request):
            if request.number < self.population_size or not len(view.ranked):
                move = ("start", view.random_point) if turn.phase == 0 else None
            else:
                move = self.move(view, turn)
            if move:
                return turn._replace(move=move[0]), move[1].clip(view.space.low, view.space.high)
        raise AssertionError("turns never run out")

    def move(self, view: View, turn: Tag) -> Move | None:
        """The member's move, or None if it passes."""
        raise NotImplementedError


@dataclass
class ClassicWolves(Published):
    decay_power: float = 1.0
    restart_after: int | None = None

    def move(self, view: View, turn: Tag) -> Move:
        size, history = self.population_size, view.history
        first = turn.number - turn.member
        t = first // size % self.n_generations
        # Wolves move in step, from where the previous generation left them.
        earlier = view.finished[view.finished < first]
        pack = np.full(size, -1)
        np.maximum.at(pack, history.member_of(earlier, size), earlier)
        ranked = view.ranked[view.ranked < first]
        if not len(ranked):
            ranked = view.ranked
        if t == 0 or history.last_tag(first) is None:
            pack = np.resize(ranked, size)  # a new round, or a study taken over
        if pack[turn.member] < 0:
            return "start", view.random_point
        places = np.where(pack < 0, history.size, view.places[pack])
        order = np.argsort(places, kind="stable")
        idle = (first - 1 - ranked[0]) // size
        restarting = self.restart_after and idle > 0 and idle % self.restart_after == 0
        if restarting and turn.member in order[size - size // 2 :]:
            return "restart", view.random_point
        leaders = pack[order[places[order] < history.size][:3]]
        leaders = np.resize(leaders if len(leaders) else ranked, 3)
        points = view.points([*leaders, pack[turn.member]])
        a = 2 - 2 * (t / max(self.n_generations - 1, 1)) ** self.decay_power
        return "hunt", _wolves.published_hunt(points[3], points[:3], a, view.rng)


class Pride:
    """The lions in order of their own bests when the generation began."""

    def __init__(self, view: View, turn: Tag, population_size: int) -> None:
        history = view.history
        self.first = history.generation_starts.get(turn.generation, turn.number)
        ranked = view.ranked[view.ranked < self.first]
        if not len(ranked):
            ranked = view.ranked
        # A lion with no result yet ranks last, and borrows the worst position.
        places = history.first_places(ranked, population_size)
        order = np.argsort(places, kind="stable")
        self.rank = int(np.flatnonzero(order == turn.member)[0])
        self.has_result = places[turn.member] < len(ranked)
        self.bests = view.points(ranked[np.minimum(places[order], len(ranked) - 1)])
        self.p, self.g = self.bests[self.rank], view.points([view.ranked[0]])[0]


@dataclass
class LionSwarm(Published):
    adult_ratio: float = _lions.ADULT_RATIO

    def move(self, view: View, turn: Tag) -> Move | None:
        pride, rng = Pride(view, turn, self.population_size), view.rng
        n_adults = _lions.count_adults(self.population_size, self.adult_ratio)
        p, g, tau = pride.p, pride.g, self.progress(turn, pride)
        if not pride.has_result:
            return "start", view.random_point
        if pride.rank == 0:
            return None if np.array_equal(p, g) else ("king", _lions.king(p, g, rng))
        if pride.rank < n_adults:
            return "lioness", self.lioness(view, pride, n_adults, tau)
        case = rng.integers(3)
        if case == 0:
            return "cub_feed", _lions.meet(p, g, 1 - tau, rng)
        if case == 1:
            return "cub_hunt", _lions.meet(p, pride.bests[rng.integers(1, n_adults)], 1 - tau, rng)
        return self.outcast(view, pride, tau)

    def progress(self, turn: Tag, pride: Pride) -> float:
        return pride.first % self.n_trials // self.population_size / self.n_generations

    def lioness(self, view: View, pride: Pride, n_adults: int, tau: float) -> Array:
        partner = view.rng.integers(1, n_adults - 1)
        partner += partner >= pride.rank
        alpha = 0.1 * view.space.width * math.exp(-30 * tau**10)
        return _lions.meet(pride.p, pride.bests[partner], alpha, view.rng)

    def outcast(self, view: View, pride: Pride, tau: float) -> Move:
        opposite = view.space.low + view.space.high - pride.g
        return "cub_exile", _lions.meet(pride.p, opposite, 1 - tau, view.rng)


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
        return _lions.lioness(pride.p, pride.bests[1], pride.g, _scale_factor(tau))

    def outcast(self, view: View, pride: Pride, tau: float) -> Move:
        others = pride.bests[view.rng.choice(self.population_size, 3, replace=False)]
        return "cub_differential", _lions.differential(others, pride.g, _scale_factor(tau), 1 - tau)

    def forage(self, view: View, turn: Tag) -> Move | None:
        history = view.history
        first = history.generation_starts.get(turn.generation, turn.number)
        own = first + np.flatnonzero(history.members[first : turn.number] == turn.member)
        moves = [history.tags[number].move for number in own.tolist()]
        if not moves or not moves[0].startswith(("lioness", "cub")) or "forage_step" in moves:
            return None
        food = own[view.places[own].argmin()]
        x, target = view.points([own[0], food])
        if food != own[0] and history.states[own[0]]:
            return "forage_step", _lions.step_toward(
                x, target, self.step, view.space.width, view.rng
            )
        if len(own) > self.n_probes:
            return None
        return "forage_probe", _lions.probe(x, self.visual * view.space.width, view.rng)


def _scale_factor(tau: float) -> float:
    return 0.95 - 0.55 * tau  # eq. 5
