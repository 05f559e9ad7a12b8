"""Members take turns, and each rehearses its moves before it spends its trial."""

from collections.abc import Mapping

import numpy as np
from optuna.distributions import BaseDistribution

from optuna_swarm._guided.acquisition import (
    Acquisition,
    Score,
    build_acquisition,
    flat_acquisition,
    no_preference,
)
from optuna_swarm._guided.candidates import Candidates
from optuna_swarm._guided.priors.knowledge import Knowledge
from optuna_swarm._guided.priors.prior import Prior
from optuna_swarm._guided.priors.staleness import find_change
from optuna_swarm._guided.regimes import choose_regime, informed
from optuna_swarm._guided.rehearsal import rehearse
from optuna_swarm._guided.restarts import count_idle, should_restart
from optuna_swarm._guided.start import starting_share
from optuna_swarm._space.axis import Axis
from optuna_swarm._space.space import fill_unused
from optuna_swarm._strategy import Request, Strategy, named_rng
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

    def __init__(
        self, moves: Moves, population_size: int, knowledge: Knowledge | None = None
    ) -> None:
        self.moves, self.population_size = moves, population_size
        self.knowledge = knowledge or Knowledge()

    def first_guess(
        self,
        history: History,
        seed: int,
        number: int,
        name: str,
        known: Mapping[str, BaseDistribution],
    ) -> float:
        if number < self.population_size:
            rng = named_rng(seed, name, number)
            share = self.knowledge.starting_share(history, number, name, known, rng)
            if share is not None:
                return share
        return starting_share(seed, number, name, Axis(known[name]), self.population_size)

    def propose(self, request: Request) -> tuple[Tag, Array]:
        history, space, rng = request.history, request.history.space, request.rng
        turn = next(self.turns(history, request.number, request.in_flight.n_earlier))
        if not len(space):
            return turn._replace(move="start"), np.empty(0)
        ranking = rank_trials(history, history.finished(turn.restarted_at), rng, request.pinned)
        if change := find_change(history, ranking):
            request.warn_once(
                f"Trials from number {change} on score otherwise than earlier ones did in the same "
                "places, as after a change of data. The swarm now takes the earlier ones as hints "
                "only, but Optuna may still report one of them as the best trial."
            )
            turn = turn._replace(restarted_at=change, stale_before=change)
            ranking = rank_trials(history, history.finished(change), rng, request.pinned)
        n_idle = count_idle(history, ranking)
        if should_restart(n_idle, len(space)):
            turn = turn._replace(restarted_at=request.number)
        priors, n_starts = self._briefing(request, turn)

        candidates = Candidates(history, request.in_flight, request.pinned)
        score: Score = no_preference
        if request.number < turn.restarted_at + n_starts or not len(ranking.finished):
            known = {
                name: axis.distribution for name, axis in zip(space.names, space.axes, strict=True)
            }
            guess = [
                self.first_guess(history, request.seed, request.number, n, known) for n in known
            ]
            move = "restart" if turn.restarted_at else "start"
            candidates.consider({move: np.array([guess])}, score)
        elif not len(ranking):  # every trial has failed
            candidates.consider({"scout": rng.random((1, len(space)))}, score)
        else:
            acquisition = self.acquisition(request, ranking, n_idle, priors)
            swarm = self._swarm(history, ranking, turn.member, rng)
            self.maximise(acquisition, swarm, candidates, rng)
            score = acquisition.score

        for limit in FEW_SCOUTS, MANY_SCOUTS + MANY_SCOUTS_PER_TRIAL * history.size:
            if not candidates.has_unvisited:
                candidates.consider({"scout": space.grid(rng, limit)}, score)
        return turn._replace(move=candidates.moves[0]), space.to_points(candidates.positions[0])

    def _briefing(self, request: Request, turn: Tag) -> tuple[list[Prior], int]:
        """The priors, and the length of the start. A restart is there to look elsewhere."""
        if turn.restarted_at > turn.stale_before:
            return [], self.population_size
        priors, n_starts = self.knowledge.brief(request.history, turn.stale_before, request.fits)
        return priors, min(n_starts or self.population_size, self.population_size)

    def acquisition(
        self, request: Request, ranking: Ranking, n_idle: int, priors: list[Prior]
    ) -> Acquisition:
        regime = choose_regime(request.history.space, ranking, request.rng)
        if priors:
            regime = informed(regime)
        try:
            return build_acquisition(request, ranking, regime, n_idle, priors)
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
