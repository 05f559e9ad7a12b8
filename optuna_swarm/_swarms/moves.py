"""What a guided move is given, and what it returns."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from optuna_swarm._types import Array

N_LEADERS = 3


class Swarm(NamedTuple):
    """The swarm as one member sees it on its turn.

    Attributes:
        origins: (n_moves, n_params), the position from which each move starts.
        leaders: (N_LEADERS, n_params), the best positions, best first.
        bests: (population_size, n_params), the members' own bests, best first.
        rank: the moving member's place in `bests`.
    """

    origins: Array
    leaders: Array
    bests: Array
    rank: int


# New positions by the name of the move that made them: one for each origin in all.
type Moves = Callable[[Swarm, np.random.Generator], dict[str, Array]]
