"""The initial design: where trials go before there are results to follow."""

from optuna_swarm._space.axis import Axis
from optuna_swarm._strategy import named_rng

INSET = 0.1  # the share of each range that the first generation keeps clear at either bound
MAX_DOUBLINGS = 6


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
