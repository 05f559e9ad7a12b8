"""The grey wolf optimiser's generations, leaders and schedule."""

from dataclasses import dataclass

import numpy as np

from optuna_swarm._published.strategy import Move, Published, View
from optuna_swarm._study.members import member_of
from optuna_swarm._study.tags import Tag
from optuna_swarm._swarms import wolves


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
        np.maximum.at(pack, member_of(history, earlier, size), earlier)
        ranked = view.ranked_before(first)
        if t == 0 or history.last_tag(first) is None:
            pack = np.resize(ranked, size)  # the schedule starts again, or a study taken over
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
        return "hunt", wolves.published_hunt(points[3], points[:3], a, view.rng)
