"""Rehearsal: a member tries many moves on the screen, and keeps the most promising."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from optuna_swarm._types import Array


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
