"""Members take turns, and each rehearses its moves before it spends its trial."""

import numpy as np

from optuna_swarm._guided.acquisition import (
    Acquisition,
    Score,
    build_acquisition,
    flat_acquisition,
    no_preference,
)
from optuna_swarm._guided.candidates import Candidates
from optuna_swarm._guided.regimes import choose_regime
from optuna_swarm._guided.rehearsal import rehearse
from optuna_swarm._guided.restarts import count_idle, should_restart
from optuna_swarm._guided.start import starting_share
from optuna_swarm._space.axis import Axis
from optuna_swarm._space.space import fill_unused
from optuna_swarm._strategy import Request, Strategy
from optuna_swarm._study.history import History
from optuna_swarm._study.members import rank_members
from optuna_swarm._study.ranking import Ranking, rank_trials
from optuna_swarm._study.tags import Tag
from optuna_swarm._swarms.moves import N_LEADERS, Moves, Swarm
from optuna_swarm._types import Array

# Positions to scout when every move has been visited: a few, then enough to find the last ones.
FEW_SCOUTS, MANY_SCOUTS, MANY_SCOUTS_PER_TRIAL = 64, 4096, 8


class Guided(Strategy):
    handles_several_objectives = True

    def __init__(self, moves: Moves, population_size: int) -> None:
        self.moves, self.population_size = moves, population_size

    def first_guess(self, seed: int, number: int, name: str, axis: Axis) -> float:
        return starting_share(seed, number, name, axis, self.population_size)

    def propose(self, request: Request) -> tuple[Tag, Array]:
        history, space, rng = request.history, request.history.space, request.rng
        turn = next(self.turns(history, request.number, request.in_flight.n_earlier))
        if not len(space):
            return turn._replace(move="start"), np.empty(0)
        ranking = rank_trials(history, history.finished(turn.restarted_at), rng, request.pinned)
        n_idle = count_idle(history, ranking)
        if should_restart(n_idle, len(space)):
            turn = turn._replace(restarted_at=request.number)

        candidates = Candidates(history, request.in_flight, request.pinned)
        score: Score = no_preference
        is_starting = request.number < turn.restarted_at + self.population_size
        if is_starting or not len(ranking.finished):
            guess = [
                self.first_guess(request.seed, request.number, name, axis)
                for name, axis in zip(space.names, space.axes, strict=True)
            ]
            move = "restart" if turn.restarted_at else "start"
            candidates.consider({move: np.array([guess])}, score)
        elif not len(ranking):  # every trial has failed
            candidates.consider({"scout": rng.random((1, len(space)))}, score)
        else:
            acquisition = self.acquisition(request, ranking, n_idle)
            swarm = self._swarm(history, ranking, turn.member, rng)
            self.maximise(acquisition, swarm, candidates, rng)
            score = acquisition.score

        for limit in FEW_SCOUTS, MANY_SCOUTS + MANY_SCOUTS_PER_TRIAL * history.size:
            if not candidates.has_unvisited:
                candidates.consider({"scout": space.grid(rng, limit)}, score)
        return turn._replace(move=candidates.moves[0]), space.to_points(candidates.positions[0])

    def acquisition(self, request: Request, ranking: Ranking, n_idle: int) -> Acquisition:
        regime = choose_regime(request.history.space, ranking, request.rng)
        try:
            return build_acquisition(request, ranking, regime, n_idle)
        except np.linalg.LinAlgError:  # an unguided move is better than a failed trial
            request.warn_once(
                "The swarm's surrogate could not be fitted, so a move was made without it. If that "
                "goes on, the search will be slower."
            )
            return flat_acquisition(request.history, ranking)

    def maximise(
        self,
        acquisition: Acquisition,
        swarm: Swarm,
        candidates: Candidates,
        rng: np.random.Generator,
    ) -> None:
        rehearse(self.moves, swarm, acquisition, candidates, rng)

    def _swarm(
        self, history: History, ranking: Ranking, member: int, rng: np.random.Generator
    ) -> Swarm:
        members = rank_members(history, ranking.numbers, self.population_size)
        leading_trials = ranking.numbers.take(range(N_LEADERS), mode="clip")
        positions = history.positions(np.append(leading_trials, members.best_trials))
        positions = fill_unused(positions, rng.random(len(history.space))).clip(0, 1)
        leaders, bests = positions[:N_LEADERS], positions[N_LEADERS:]
        rank = members.rank_of(member)
        return Swarm(origins=bests[[rank]], leaders=leaders, bests=bests, rank=rank)
