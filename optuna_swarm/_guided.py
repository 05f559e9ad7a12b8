"""The default variant: members take turns, and each rehearses before it spends its trial."""

from functools import partial

import numpy as np
from optuna.trial import TrialState

from optuna_swarm._conditions import Conditions
from optuna_swarm._frame import WideFrame
from optuna_swarm._history import History
from optuna_swarm._looks import choose_look
from optuna_swarm._rehearsal import Candidates, Moves, Score, Stage, rehearse
from optuna_swarm._results import Results
from optuna_swarm._screen import Screen
from optuna_swarm._strategy import Request, Strategy, fill_unused, named_rng
from optuna_swarm._tags import Tag
from optuna_swarm._types import Array

PATIENCE, PATIENCE_EACH = 40, 10  # idle results, and more for each parameter, before a restart
NEGLIGIBLE = 1e-9  # a gain under this share of the round's whole progress is none
INSET = 0.1  # the start keeps this share of each range away from the bounds


class Guided(Strategy):
    handles_several_objectives = True

    def __init__(self, moves: Moves, population_size: int) -> None:
        self.moves, self.population_size = moves, population_size

    def first_guess(self, seed: int, number: int, name: str) -> float:
        """Each run of `population_size` trials forms a Latin hypercube."""
        size = self.population_size
        block, index = divmod(number, size)
        rng = named_rng(seed, name, block)
        share = float((rng.permutation(size) + rng.random(size))[index]) / size
        return INSET + share * (1 - 2 * INSET)

    def propose(self, request: Request) -> tuple[Tag, Array]:
        history, space, rng = request.history, request.history.space, request.rng
        turn = next(self.turns(request))
        if not len(space):
            return turn._replace(move="start"), np.empty(0)
        results = Results(history, history.finished(turn.round_start), rng, request.pinned)
        idle = _count_idle(history, results)
        if idle > PATIENCE + PATIENCE_EACH * len(space):
            turn = turn._replace(round_start=request.number)
        conditions = Conditions(history)
        is_starting = request.number < turn.round_start + self.population_size
        if len(results.failed) and not len(results) and not is_starting:
            candidates = Candidates(request, conditions, no_preference)
            candidates.consider({"scout": rng.random((1, len(space)))})  # the edges too
        elif is_starting or not len(results):
            candidates = Candidates(request, conditions, no_preference)
            guess = [self.first_guess(request.seed, request.number, name) for name in space.names]
            candidates.consider({"restart" if turn.round_start else "start": np.array([guess])})
        else:
            frame, score = self.screen(request, results, idle)
            stage = self._stage(request, results, turn)
            if _is_contested(request, results):
                score = partial(_shun_obvious, score, stage.leaders[0], space.n_values == 0)
            candidates = Candidates(request, conditions, score)
            self.rehearse(stage, frame, candidates, rng)
        for limit in 64, 4096 + 8 * history.size:
            if not candidates.has_untried:
                candidates.consider({"scout": space.grid(rng, limit)})
        return turn._replace(move=candidates.moves[0]), space.to_points(candidates.positions[0])

    def screen(self, request: Request, results: Results, idle: int) -> tuple[WideFrame, Score]:
        try:
            screen = Screen(request, results, choose_look(request, results), idle)
        except np.linalg.LinAlgError:  # an unscreened move is better than a failed trial
            return WideFrame(request.history.space), no_preference
        return screen.frame, screen.score

    def rehearse(
        self, stage: Stage, frame: WideFrame, candidates: Candidates, rng: np.random.Generator
    ) -> None:
        rehearse(self.moves, stage, frame, candidates, rng)

    def _stage(self, request: Request, results: Results, turn: Tag) -> Stage:
        history = request.history
        places = history.first_places(results.numbers, self.population_size)
        order = places.argsort(kind="stable")
        rank = order.tolist().index(turn.member)
        # A member with no result yet borrows the worst position.
        numbers = results.numbers.take(np.append([0, 1, 2], places[order]), mode="clip")
        anywhere = request.rng.random(len(history.space))
        known = fill_unused(history.positions(numbers), anywhere).clip(0, 1)
        leaders, pack = known[:3], known[3:]
        return Stage(pack[rank : rank + 1], leaders, pack, rank)


def no_preference(positions: Array) -> Array:
    return np.zeros(len(positions))


def _is_contested(request: Request, results: Results) -> bool:
    """Whether another worker seems to be choosing its point at this very moment."""
    history = request.history
    usual = len(history.trials[results.numbers[0]].params)
    others = [history.trials.get(number) for number in history.running(besides=request.number)]
    return any(
        trial is None or (trial.state == TrialState.RUNNING and len(trial.params) < usual)
        for trial in others
    )


def _shun_obvious(score: Score, best: Array, continuous: Array, positions: Array) -> Array:
    """Rank last the positions made only of bounds and the best's values: others find those too."""
    is_new = (positions > 0) & (positions < 1) & (positions != best) & continuous
    return np.where(is_new.any(axis=1) | ~continuous.any(), score(positions), np.nan)


def _count_idle(history: History, results: Results) -> int:
    """How many results have come since the last real gain, less those that could not know of it."""
    if not results.n_contenders or results.values.shape[1] > 1:
        return 0
    numbers, values = results.numbers[: results.n_contenders], results.values[:, 0]
    gaps = values[: len(numbers)] - values[0]
    # The first few trials of the round show how far it has come.
    progress = np.sort(gaps[np.argsort(numbers)[:5]])[min(2, len(gaps) - 1)]
    gained_at = numbers[gaps <= NEGLIGIBLE * progress].min()
    in_flight = history.in_flight[gained_at : history.size].max()
    return max(0, int(np.count_nonzero(results.numbers > gained_at) - 2 * in_flight))
