"""Rehearsal: a member tries many moves on the screen, and keeps the most promising."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from optuna_swarm._conditions import Conditions
from optuna_swarm._frame import WideFrame
from optuna_swarm._strategy import Request
from optuna_swarm._types import Array

ROUNDS = 3  # one fewer in the close frame, where moves start near their goal
MOVES = 80  # in each round
KEPT = 8  # the best of a round, from which the next one moves
SCOUTS = 24  # uniform positions added to the first round in the wide frame
INHERITING = 0.5  # share of moves that keep some of the best point's coordinates
REDRAWN = 0.6  # coordinates of a move that are drawn afresh, on average, in the wide frame
REVOTED = 0.25  # chance that a choice is drawn afresh, while there are few


class Stage(NamedTuple):
    """What a member sees while it rehearses.

    Attributes:
        origins: (n_moves, n_params), the position from which each move starts.
        leaders: (3, n_params), the best positions, best first.
        pack: (population_size, n_params), the members' own bests, best first.
        rank: the moving member's place in `pack`.
    """

    origins: Array
    leaders: Array
    pack: Array
    rank: int


Moves = Callable[[Stage, np.random.Generator], dict[str, Array]]
Score = Callable[[Array], Array]


class Candidates:
    """The most promising untried positions so far, and the moves that led to them."""

    def __init__(self, request: Request, conditions: Conditions, score: Score) -> None:
        self._request, self._conditions, self._score = request, conditions, score
        self.positions = np.empty((0, len(request.history.space)))
        self.scores = np.empty(0)
        self.moves: list[str] = []

    @property
    def has_untried(self) -> bool:
        return self.scores[0] > -np.inf

    def consider(self, offers: dict[str, Array]) -> None:
        history, pinned = self._request.history, self._request.pinned
        positions = history.space.snap(np.vstack(list(offers.values())))
        if pinned is not None:
            positions = np.where(np.isnan(pinned), positions, pinned)
        as_stored = self._conditions.apply(positions)
        scores = np.fmax(self._score(as_stored), -1e300)  # a NaN ranks low, but above a repeat
        scores[history.tried.holds(as_stored)] = -np.inf
        moves = self.moves.copy()
        for move, offer in offers.items():
            moves += [move] * len(offer)
        scores = np.append(self.scores, scores)
        best = np.argsort(-scores, kind="stable")[:KEPT]
        self.positions = np.vstack([self.positions, positions])[best]
        self.scores, self.moves = scores[best], [moves[index] for index in best]


def rehearse(
    moves: Moves, stage: Stage, frame: WideFrame, candidates: Candidates, rng: np.random.Generator
) -> None:
    """The first round moves from the member's own best. Later ones go on from its best moves."""
    origins, leaders, pack = stage.origins, stage.leaders, frame.enter(stage.pack)
    for round_number in range(ROUNDS - frame.is_close):
        starts = frame.enter(origins)[np.arange(MOVES) % len(origins)]
        made = moves(Stage(starts, frame.enter(leaders), pack, stage.rank), rng)
        varied = _vary(frame.leave(np.vstack(list(made.values()))), leaders, origins[0], frame, rng)
        offers = {}
        for move, positions in made.items():
            offers[move], varied = varied[: len(positions)], varied[len(positions) :]
        if round_number == 0 and not frame.is_close:
            offers["scout"] = rng.random((SCOUTS, len(frame.space)))
        candidates.consider(offers)
        origins, leaders = candidates.positions, candidates.positions[:3]


def _vary(
    positions: Array, leaders: Array, own: Array, frame: WideFrame, rng: np.random.Generator
) -> Array:
    """The ending that every move shares: vote on choices, then keep or redraw a few coordinates."""
    n, d = positions.shape
    if len(columns := frame.space.categorical):
        voters = np.vstack([leaders[0], leaders, own])
        votes = voters[rng.integers(len(voters), size=(n, len(columns))), columns]
        afresh = rng.random(votes.shape) < min(REVOTED, 1.5 / len(columns))
        positions[:, columns] = np.where(afresh, rng.random(votes.shape), votes)
    lots = rng.random((n, d))
    inherited = rng.uniform(0.3, 0.9, (n, 1)) * (rng.random((n, 1)) < INHERITING)
    np.copyto(positions, leaders[0], where=lots < inherited)
    if not frame.is_close:
        redrawn = lots > 1 - REDRAWN / d
        positions[redrawn] = rng.random(np.count_nonzero(redrawn))
    return positions
