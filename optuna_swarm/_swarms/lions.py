"""The moves of lion swarm optimisation (LSO) and of DALSO (Wu and Mo).

`p` is a lion's own best position and `g` the best of all. DALSO's equations are reconstructed from
the paper's prose; the numbers are the paper's. Random numbers are fresh for each coordinate.
"""

import math

import numpy as np

from optuna_swarm._swarms.moves import Swarm
from optuna_swarm._types import Array

ADULT_RATIO = 0.2
F_RANGE = 0.4, 0.95  # of the differential weight


def count_adults(population_size: int, adult_ratio: float = ADULT_RATIO) -> int:
    """The king and the lionesses, of whom there must be two to hunt together."""
    return max(3, math.floor(adult_ratio * population_size + 1e-9))


def king(p: Array, g: Array, rng: np.random.Generator) -> Array:
    return g * (1 + rng.standard_normal(g.shape) * np.linalg.norm(p - g))


def meet(p: Array, other: Array, alpha: Array | float, rng: np.random.Generator) -> Array:
    """LSO's move for lionesses and cubs: halfway to another position, then a disturbance."""
    return (p + other) / 2 * (1 + alpha * rng.standard_normal(p.shape))


def scale_factor(tau: float) -> float:
    return 0.95 - 0.55 * tau  # eq. 5


def lioness(p: Array, best_lioness: Array, g: Array, F: Array | float) -> Array:
    return p + F * (best_lioness - p) + F * (g - p)  # eq. 4


def differential(others: Array, g: Array, F: Array | float, w: Array | float) -> Array:
    """DE/rand/1 at w = 1, DE/best/1 at w = 0. `others` holds three different lions' bests."""
    return w * others[0] + (1 - w) * g + F * (others[1] - others[2])  # eq. 7


def probe(x: Array, visual: Array, rng: np.random.Generator) -> Array:
    return x + visual * rng.uniform(-1, 1, x.shape)  # eq. 8


def step_toward(
    x: Array, food: Array, step: float, width: Array, rng: np.random.Generator
) -> Array:
    """A fish's step of up to `step`, with distances measured in shares of each range."""
    distance = np.linalg.norm((food - x) / width)
    return x + (food - x) * step * rng.random(x.shape) / (distance or 1)


def guided_moves(swarm: Swarm, rng: np.random.Generator) -> dict[str, Array]:
    """Many moves by one lion, as its role allows, and as many foraging probes around the king.

    Each move draws its own F and w, so no schedule is needed. A cub's disturbance scales its
    distance to the king, not its coordinates, so the origin is no special place.
    """
    pride, g = swarm.bests, swarm.leaders[0]
    n_adults = count_adults(len(pride))
    p, foragers = np.array_split(swarm.origins, 2)
    if swarm.rank == 0:
        foragers = swarm.origins
    spread = np.abs(foragers - g) + np.abs(swarm.leaders[1:] - g).mean(axis=0)
    visual = spread * rng.random((len(foragers), 1)) ** 2
    moves = {"forage": probe(np.broadcast_to(g, foragers.shape), visual, rng)}
    if swarm.rank >= n_adults:
        p = p[: len(p) // 2]
        F, w = rng.uniform(*F_RANGE, (len(p), 1)), rng.random((len(p), 1)) ** 2
        moves["cub_feed"] = (g + p) / 2 + w * rng.standard_normal(p.shape) * np.abs(g - p)
        others = pride[rng.random((len(pride), len(p))).argsort(axis=0)[:3]]
        moves["cub_differential"] = differential(others, g, F, w)
    elif swarm.rank > 0:
        moves["lioness"] = lioness(p, swarm.leaders[1], g, rng.uniform(*F_RANGE, p.shape))
    return moves
