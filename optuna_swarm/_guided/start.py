"""The initial design: where trials go before there are results to follow."""

import numpy as np

from optuna_swarm._guided.acquisition import Score
from optuna_swarm._guided.priors.prior import Prior
from optuna_swarm._guided.thrift import Thrift
from optuna_swarm._space.axis import Axis
from optuna_swarm._space.space import Space
from optuna_swarm._strategy import named_rng
from optuna_swarm._study.territories import numeric_coordinates
from optuna_swarm._surrogates.kernel import distances
from optuna_swarm._types import Array

INSET = 0.1  # the share of each range that the first generation keeps clear at either bound
MAX_DOUBLINGS = 6
N_VARIANTS = 64  # of a start, among which a cheap one is sought
ROOM_WEIGHT, REGRET_WEIGHT = 1, 4  # beside the penalty for the price


def starting_share(seed: int, number: int, name: str, axis: Axis, population_size: int) -> float:
    """Where along its range a parameter starts.

    The first generation is a Latin hypercube. A larger first batch goes on with hypercubes over the
    whole range, each as large as all before it. Choices come up in turn, in a random order.
    """
    doublings = min((number // population_size).bit_length() - 1, MAX_DOUBLINGS)
    size = len(axis.choices) or population_size * 2 ** max(doublings, 0)
    index = number % size
    rng = named_rng(seed, name, number - index)
    share = float((rng.permutation(size) + rng.random(size))[index]) / size
    is_inset = number < population_size and not axis.choices
    return INSET + share * (1 - 2 * INSET) if is_inset else share


def variants_of(start: Array, space: Space, rng: np.random.Generator) -> Array:
    """The start, and others that keep its choices and about half of its numbers."""
    redrawn = rng.uniform(INSET, 1 - INSET, (N_VARIANTS, len(space)))
    is_redrawn = (rng.random(redrawn.shape) < 0.5) & (space.n_choices == 0)
    return np.vstack([start, np.where(is_redrawn, redrawn, start)])


def frugality(space: Space, taken: Array, priors: list[Prior], thrift: Thrift) -> Score:
    """Prefers starts that are cheap, far from the positions taken, and not known to be poor."""

    def score(positions: Array) -> Array:
        room = distances(*(numeric_coordinates(space, each) for each in (positions, taken)))
        regret = np.mean([prior.regret(positions) for prior in priors], axis=0) if priors else 0
        spread = ROOM_WEIGHT * np.log(room.min(axis=1) + 1e-9)
        return spread - REGRET_WEIGHT * regret - thrift.penalty(positions)

    return score
