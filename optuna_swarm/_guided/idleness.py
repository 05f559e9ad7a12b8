"""How long a search has gone without a gain. `numbers` and `costs` are trials', best first."""

import numpy as np

from optuna_swarm._study.history import History
from optuna_swarm._study.ranking import Ranking
from optuna_swarm._types import Array

NEGLIGIBLE = 1e-9  # a gain under this share of the progress since the start is none
N_STARTING_RESULTS = 9


def count_idle(history: History, ranking: Ranking) -> int:
    """How many results the swarm has had since the last gain, with a fair chance to build on it."""
    if not ranking.n_contenders or ranking.n_objectives > 1:
        return 0
    numbers, costs = (
        ranking.numbers[: ranking.n_contenders],
        ranking.costs[: ranking.n_contenders, 0],
    )
    gained_at = _last_gain(numbers, costs, NEGLIGIBLE * typical_gap(numbers, costs))
    # Another sampler's lack of gains says nothing about what the swarm could find there.
    n_later = np.count_nonzero(history.is_guided[ranking.numbers[ranking.numbers > gained_at]])
    # The rest of that trial's batch was chosen blind to it, and the next batch is still judged.
    n_excused = 2 * history.n_in_flight[gained_at : history.size].max()
    return max(0, int(n_later - n_excused))


def typical_gap(numbers: Array, costs: Array) -> float:
    """How far the first results lie behind the best: the progress since the start."""
    first = np.argpartition(numbers, min(N_STARTING_RESULTS, len(numbers)) - 1)[:N_STARTING_RESULTS]
    return max(float(np.sort(costs[first])[len(first) // 2] - costs[0]), 0)


def count_since_gain(numbers: Array, costs: Array, least: float) -> int:
    """How many of the trials came after the best cost had been reached to within `least`."""
    return int(np.count_nonzero(numbers > _last_gain(numbers, costs, least)))


def past_leaders(numbers: Array) -> Array:
    """The trials that were once the best, latest first."""
    return numbers[numbers == np.minimum.accumulate(numbers)]


def count_since_moves(history: History, numbers: Array, limits: list[float]) -> list[int]:
    """For each distance, how many came after the lead had come that near, and stayed there."""
    leaders = past_leaders(numbers)
    positions = history.positions(leaders)
    farthest = np.maximum.accumulate(np.sqrt(np.nansum((positions - positions[0]) ** 2, axis=1)))
    return [int(np.count_nonzero(numbers > leaders[farthest <= limit][-1])) for limit in limits]


def _last_gain(numbers: Array, costs: Array, least: float) -> int:
    return int(numbers[costs - costs[0] <= least].min())
