"""The initial design: where trials go before there are results to follow."""

from optuna_swarm._strategy import named_rng

INSET = 0.1  # the share of each range that is kept clear at either bound


def starting_share(seed: int, number: int, name: str, population_size: int) -> float:
    """Where along its range a parameter starts. Each generation forms a Latin hypercube."""
    block, index = divmod(number, population_size)
    rng = named_rng(seed, name, block)
    strata = rng.permutation(population_size) + rng.random(population_size)
    return INSET + float(strata[index]) / population_size * (1 - 2 * INSET)
