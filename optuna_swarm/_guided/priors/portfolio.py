"""A few starting points that between them suit many data sets."""

from collections.abc import Sequence

import numpy as np

from optuna_swarm._types import Array


def greedy_portfolio(regrets: Array, size: int, first: Sequence[int] = ()) -> list[int]:
    """Up to `size` columns of (n_data_sets, n_candidates), each best where the rest miss."""
    chosen = list(first)
    for _ in range(size - len(first)):
        so_far = regrets[:, chosen].min(axis=1, initial=np.inf, keepdims=True)
        with_each = np.minimum(regrets, so_far).mean(axis=0)
        if with_each.min() < so_far.mean():
            chosen.append(int(with_each.argmin()))
    return chosen
