"""The default variant: members take turns, and each rehearses before it spends its trial."""

import numpy as np

from optuna_swarm._conditions import Conditions
from optuna_swarm._knobs import K
from optuna_swarm._rehearsal import Moves, Stage
from optuna_swarm._results import Results
from optuna_swarm._screen import Screen
from optuna_swarm._strategy import Request, Strategy, fill_unused, named_rng
from optuna_swarm._tags import Tag
from optuna_swarm._types import Array


class Guided(Strategy):
    handles_several_objectives = True

    def __init__(self, moves: Moves, population_size: int) -> None:
        self.moves, self.population_size = moves, population_size

    def first_guess(self, seed: int, number: int, name: str) -> float:
        size = K.nstart or self.population_size
        block, index = divmod(number, size)
        rng = named_rng(seed, name, block)
        u = (rng.permutation(size) + rng.random(size))[index] / size
        return float(0.5 + (u - 0.5) * (1 - K.shrink))

    def propose(self, request: Request) -> tuple[Tag, Array]:
        history, rng, space = request.history, request.rng, request.history.space
        turn = next(self.turns(request))
        finished = history.finished(turn.round_start)
        results = Results(history, finished, rng, request.pinned)
        d = len(space)
        stall = 0
        if len(results):
            stall = len(finished) - 1 - np.searchsorted(finished, results.numbers[0])
            if K.stalltol:
                gaps = results.values[:, 0] - results.values[0, 0]
                near = gaps <= K.stalltol * gaps[len(gaps) // 2]
                stall = len(finished) - 1 - np.searchsorted(finished, results.numbers[near].min())
            first = results.values[np.argsort(results.numbers)[:20], 0]
            near = results.values[:, 0] - results.values[0, 0] <= K.tol * (np.median(first) - results.values[0, 0])
            if finished[-1] - results.numbers[near].min() > K.patience + K.pd * d:
                turn = turn._replace(round_start=request.number)
        if not d or not len(results) or request.number - turn.round_start < (K.nstart or self.population_size):
            position = np.array([self.first_guess(request.seed, request.number, n) for n in space.names])
            return turn._replace(move="start"), space.to_points(position)
        close = len(space.numeric) > 0 and len(results) >= K.close_from + K.close_d * d and rng.random() < K.close_share
        screen = Screen(request, finished, results, close, (K.cmargin if close else K.margin) * min(1, stall / K.mtime))
        frame = screen.frame
        conditions = Conditions(history.positions(np.sort(results.numbers)), space.n_choices)
        places = history.first_places(results.numbers, self.population_size)
        order = np.argsort(places, kind="stable")
        rank = int(np.flatnonzero(order == turn.member)[0])
        rows = np.minimum(np.append([0, 1, 2], places[order]), len(results) - 1)
        known = fill_unused(history.positions(results.numbers[rows]), rng.random(d)).clip(0, 1)
        leaders, pack = known[:3], known[3:]
        origins = pack[rank : rank + 1] if K.own else pack
        best, scores, names = np.empty((0, d)), np.empty(0), np.empty(0, object)
        for round_ in range(K.rounds):
            n_scouts = int(K.scouts * K.ncand) if round_ == 0 and not close else 0
            x = origins[np.arange(K.ncand - n_scouts) % len(origins)]
            moves = self.moves(Stage(frame.enter(x), frame.enter(leaders), frame.enter(pack), rank), rng)
            new = frame.leave(np.vstack(list(moves.values())))
            n = len(new)
            if len(cat := space.categorical):
                voters = np.vstack([leaders, leaders[:1], origins[:1]])[:, cat]
                votes = voters[rng.integers(len(voters), size=(n, len(cat))), np.arange(len(cat))]
                new[:, cat] = np.where(rng.random(votes.shape) < K.cat, rng.random(votes.shape), votes)
            u = rng.random((n, d))
            share = rng.uniform(0.3, 0.9, (n, 1)) * (rng.random((n, 1)) < (K.cinherit if close else K.inherit))
            new = np.where(u < share, leaders[0], new)
            if not close:
                new = np.where(u > 1 - K.redraw / d, rng.random((n, d)), new)
            new = space.snap(np.vstack([new, rng.random((n_scouts, d))]))
            labels = np.repeat(np.array([*moves, "scout"], object), [*map(len, moves.values()), n_scouts])
            marked = conditions.apply(new)
            score = np.where(history.tried.holds(marked), -np.inf, screen.score(marked))
            best, scores, names = np.vstack([best, new]), np.append(scores, score), np.append(names, labels)
            top = np.argsort(-scores, kind="stable")[: K.keep]
            best, scores, names = best[top], scores[top], names[top]
            origins, leaders = best, best[:3]
            if K.anchor and round_ == 0:
                origins = np.vstack([best, known[:K.anchor]])
        return turn._replace(move=names[0]), space.to_points(best[0])
