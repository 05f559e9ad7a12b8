"""What a pruned trial would have cost, had it run to its end."""

import math

import numpy as np

from optuna_swarm._study.history import COMPLETE, History
from optuna_swarm._types import Array


def estimate_costs(history: History, numbers: Array) -> Array:
    """A pruned trial gets the leader's final value plus its gap to the leader when it stopped."""
    values = history.costs[numbers, 0] / 4  # so that two gaps and a value cannot overflow
    complete = history.states[numbers] == COMPLETE
    steps = np.where(complete, np.inf, history.last_steps[numbers])
    furthest = np.flatnonzero(steps == steps.max())
    leader = furthest[np.argmin(values[furthest])]
    curve = history.trials[numbers[leader]].intermediate_values
    known = sorted(step for step, value in curve.items() if math.isfinite(value))
    pace = values[leader]
    if known:
        pace = np.interp(steps, known, [history.signs[0] * curve[step] / 4 for step in known])
    estimates = np.nextafter(values[leader] + np.abs(values - pace), np.inf)
    estimates[leader] = values[leader]
    return np.where(complete, values, estimates)
