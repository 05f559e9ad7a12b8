"""Members take turns, and each rehearses its moves before it spends its trial."""

from collections.abc import Mapping

import numpy as np
from optuna.distributions import BaseDistribution

from optuna_swarm._guided.acquisition import (
    Acquisition,
    Score,
    build_acquisition,
    is_noisy_at_best,
    no_preference,
    unguided_acquisition,
)
from optuna_swarm._guided.allocation import allocate
from optuna_swarm._guided.candidates import Candidates
from optuna_swarm._guided.ground import Errand, Ground
from optuna_swarm._guided.idleness import count_idle
from optuna_swarm._guided.priors.knowledge import Knowledge
from optuna_swarm._guided.priors.prior import Prior
from optuna_swarm._guided.priors.staleness import find_change
from optuna_swarm._guided.regimes import choose_regime, informed
from optuna_swarm._guided.rehearsal import rehearse
from optuna_swarm._guided.start import frugality, starting_share, variants_of
from optuna_swarm._guided.thrift import Thrift, choose_thrift
from optuna_swarm._space.axis import Axis
from optuna_swarm._space.space import fill_unused
from optuna_swarm._strategy import Request, Strategy, named_rng
from optuna_swarm._study.history import History
from optuna_swarm._study.members import rank_members
from optuna_swarm._study.prices import PriceSource
from optuna_swarm._study.ranking import Ranking, rank_trials
from optuna_swarm._study.tags import Tag
from optuna_swarm._swarms.moves import N_LEADERS, Moves, Swarm
from optuna_swarm._types import Array

# Positions to scout when every move has been visited: a few, then enough to find the last ones.
FEW_SCOUTS, MANY_SCOUTS, MANY_SCOUTS_PER_TRIAL = 64, 4096, 8
BRANCH_JITTER = 0.02


class Guided(Strategy):
    handles_several_objectives = True

    def __init__(
        self,
        moves: Moves,
        population_size: int,
        knowledge: Knowledge | None = None,
        price_source: PriceSource | None = None,
    ) -> None:
        self.moves, self.population_size = moves, population_size
        self.knowledge, self.price_source = knowledge or Knowledge(), price_source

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
        ranking, stale_before = _current_ranking(request, turn.stale_before)
        priors, n_starts = self.knowledge.brief(history, stale_before, request.fits)
        n_starts = min(n_starts or self.population_size, self.population_size)
        thrift = choose_thrift(request, ranking, priors, self.price_source)
        ground = Ground(Errand.LEAD, ranking, request.pinned, count_idle(history, ranking))
        if request.number < stale_before + n_starts or not len(ranking.finished):
            ground = ground._replace(start=request.number)
        else:
            is_noisy = is_noisy_at_best(request, ground, priors)
            ground = self.allocate(request, ground._replace(is_noisy=is_noisy))

        candidates = Candidates(history, request.in_flight, ground.pinned)
        score: Score = no_preference
        if ground.start is not None:
            starts = self._start(request, ground.start)
            if ground.errand is Errand.BRANCH:  # an earlier trial may have taken this very start
                starts += BRANCH_JITTER * rng.standard_normal(starts.shape)
            if thrift and thrift.is_measured:
                score = frugality(space, history.positions(ranking.finished), priors, thrift)
                starts = variants_of(starts, space, rng)
            candidates.consider({"start": starts}, score)
        elif not len(ranking):  # every trial has failed
            candidates.consider({"scout": rng.random((1, len(space)))}, score)
        else:
            acquisition = self.acquisition(request, ground, priors, thrift)
            swarm = self._swarm(history, acquisition.ranking, turn.member, rng)
            self.maximise(acquisition, swarm, candidates, rng)
            score = acquisition.score

        for limit in FEW_SCOUTS, MANY_SCOUTS + MANY_SCOUTS_PER_TRIAL * history.size:
            if not candidates.has_unvisited:
                # A territory can be used up before the space is.
                candidates = Candidates(history, request.in_flight, request.pinned)
                candidates.consider({"scout": space.grid(rng, limit)}, score)
        turn = turn._replace(move=candidates.moves[0], stale_before=stale_before)
        if ground.errand is not Errand.LEAD:
            turn = turn._replace(errand=ground.errand.value)
        if ground.errand in (Errand.BRANCH, Errand.BASIN) and ground.ranking.n_contenders:
            turn = turn._replace(led_by=int(ground.ranking.numbers[0]))
        return turn, space.to_points(candidates.positions[0])

    def _start(self, request: Request, index: int) -> Array:
        """(1, n_params)"""
        history, space = request.history, request.history.space
        known = {
            name: axis.distribution for name, axis in zip(space.names, space.axes, strict=True)
        }
        return np.array([[self.first_guess(history, request.seed, index, n, known) for n in known]])

    def allocate(self, request: Request, lead: Ground) -> Ground:
        return allocate(request.history, lead, request.rng)

    def acquisition(
        self, request: Request, ground: Ground, priors: list[Prior], thrift: Thrift | None
    ) -> Acquisition:
        regime = choose_regime(request.history, ground, len(priors), request.rng)
        if ground.errand is Errand.BASIN:  # a prior would only point back to the leader
            priors = []
        regime = informed(regime, len(priors))
        try:
            return build_acquisition(request, ground, regime, priors, thrift)
        except np.linalg.LinAlgError:  # an unguided move is better than a failed trial
            request.warn_once(
                "The swarm's surrogate could not be fitted, so a move was made without it. If that "
                "goes on, the search will be slower."
            )
            return unguided_acquisition(request.history, ground.ranking)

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


def _current_ranking(request: Request, stale_before: int) -> tuple[Ranking, int]:
    """Of the trials whose results still hold, and the number from which those count."""
    history = request.history
    ranking = rank_trials(history, history.finished(stale_before), request.rng, request.pinned)
    if not (change := find_change(history, ranking, request.in_flight.n_earlier)):
        return ranking, stale_before
    request.warn_once(
        f"Trials from number {change} on score otherwise than earlier ones did in the same "
        "places, as after a change of data. The swarm now takes the earlier ones as hints "
        "only, but Optuna may still report one of them as the best trial."
    )
    return rank_trials(history, history.finished(change), request.rng, request.pinned), change
