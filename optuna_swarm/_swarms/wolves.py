"""The grey wolf optimiser's moves (Mirjalili, Mirjalili and Lewis, 2014).

`leaders` is (3, n_params): alpha, beta and delta. Random numbers are fresh for each coordinate.
"""

import numpy as np

from optuna_swarm._swarms.moves import Swarm
from optuna_swarm._types import Array

LEADER_WEIGHTS = (1.5, 0.7, 0.5)  # of a Dirichlet distribution: alpha counts most
SHORT_HUNT_BIAS = 1.5  # above 1, small values of `a` are drawn more often


def published_hunt(x: Array, leaders: Array, a: float, rng: np.random.Generator) -> Array:
    r1, r2 = rng.random((2, *leaders.shape))
    A, C = 2 * a * r1 - a, 2 * r2
    return (leaders - A * np.abs(C * leaders - x)).mean(axis=0)


def guided_moves(swarm: Swarm, rng: np.random.Generator) -> dict[str, Array]:
    """Many hunts by one wolf, from each of `swarm.origins`.

    C scales the distance to a leader, not the leader's coordinates, so the origin is no special
    place. Each hunt draws its own `a`, so no schedule and no budget are needed.
    """
    x, leaders = swarm.origins, swarm.leaders[:, None]
    a = 2 * rng.random((len(x), 1)) ** SHORT_HUNT_BIAS
    r1, r2 = rng.random((2, 3, *x.shape))
    A, C = a * (2 * r1 - 1), 2 * r2
    weights = rng.dirichlet(LEADER_WEIGHTS, len(x)).T[:, :, None]
    return {"hunt": (weights * (leaders - A * np.abs(C * (leaders - x)))).sum(axis=0)}
