"""Finished trials in order of merit.

Failure, pruning, constraints, stale ranges and several objectives are all settled here.
"""

import math

import numpy as np

from optuna_swarm._history import COMPLETE, FAILED, PRUNED, History
from optuna_swarm._types import Array

PENALTY = 1e4  # times the spread of the other values


class Results:
    """The trials in `numbers` that gave a value, best first.

    Args:
        rng: draws the trade-off by which several objectives are ranked.
        pinned: a position with NaN for each free parameter. Trials that differ from it in the
            others cannot be repeated now, so they rank last, like those outside today's range.

    Attributes:
        numbers: (n,) trial numbers.
        values: (n, n_objectives), to be minimised; estimated for pruned trials.
        n_contenders: how many of the first trials are feasible and within reach.
        has_steps: whether any of the best two dozen tie, as an accuracy's values do.
        finished: the trial numbers as given.
        failed: numbers of the trials that gave no finite value, oldest first.
    """

    def __init__(
        self,
        history: History,
        numbers: Array,
        rng: np.random.Generator,
        pinned: Array | None = None,
    ) -> None:
        self.finished, states = numbers, history.states[numbers]
        self.failed = numbers[states == FAILED]
        numbers = numbers[states != FAILED]
        values = history.values[numbers]
        if (states == PRUNED).any():
            values = _estimate_pruned(history, numbers)[:, None]
        # A power of two rescales exactly. This one leaves room for arithmetic at both extremes.
        values = np.ldexp(values, 400 - np.frexp(np.abs(values).max(axis=0, initial=0))[1])
        penalised = np.any([_soften_penalty(column) for column in values.T], axis=0)
        cost = values[:, 0] if values.shape[1] == 1 else _trade_off(values, rng)
        out_of_reach = ~history.in_range[numbers]
        if pinned is not None:
            out_of_reach |= (np.abs(history.positions(numbers) - pinned) > 1e-9).any(axis=1)
        violation = _violation(history, numbers)
        behind = out_of_reach | (violation > 0)
        keys = (cost, violation, out_of_reach) if behind.any() else (cost,)
        order = np.lexsort(keys)
        self.n_contenders = len(numbers) - int(behind.sum())
        if values.shape[1] > 1:
            order = _front_first(values, order, min(self.n_contenders, 64))
        self.numbers, self.values = numbers[order], values[order]
        best = order[:24][~penalised[order[:24]]]
        self.has_steps = _any_tie(history, numbers[best], cost[best])

    def __len__(self) -> int:
        return len(self.numbers)

    def is_contender(self, numbers: Array) -> Array:
        if self.n_contenders == len(self):
            return np.ones(len(numbers), bool)
        return np.isin(numbers, self.numbers[: self.n_contenders])


def non_dominated(values: Array) -> Array:
    no_worse = (values[:, None] <= values).all(axis=2)
    return np.logical_not((no_worse & ~no_worse.T).any(axis=0))


def _soften_penalty(values: Array) -> Array:
    """Pull a worst value that dwarfs all others, such as 1e9 for "invalid", close to them.

    Left alone, it would make every real gain look negligible. Returns where it was.
    """
    is_worst = values == values.max(initial=-np.inf)
    others = values[~is_worst]
    if len(others) and 0 < PENALTY * np.ptp(others) < values.max() - others.max():
        values[is_worst] = others.max() + np.ptp(others)
        return is_worst
    return np.zeros_like(is_worst)


def _any_tie(history: History, numbers: Array, cost: Array) -> bool:
    """Trials that share a continuous value may tie only because the others do not matter."""
    tied = np.flatnonzero(cost[1:] == cost[:-1])
    if not len(tied):
        return False
    positions = history.positions(numbers)[:, history.space.n_values == 0]
    shared = (positions[tied] == positions[tied + 1]) & (np.abs(positions[tied] - 0.5) < 0.5)
    return not shared.any(axis=1).all()


def _front_first(values: Array, order: Array, n: int) -> Array:
    """Whatever dominates a trial precedes it, so the first `n` can be judged by themselves."""
    head = order[:n]
    front = non_dominated(values[head])
    return np.concatenate([head[front], head[~front], order[n:]])


def _trade_off(values: Array, rng: np.random.Generator) -> Array:
    """Augmented Chebyshev cost along a random direction: it can favour any part of the front."""
    if not len(values):
        return values[:, 0]
    gaps = values - values.min(axis=0)
    scale = np.median(gaps, axis=0) + 1e-12
    weighted = gaps / (scale * rng.dirichlet(np.full(values.shape[1], 0.7)) + 1e-15)
    return weighted.max(axis=1) + 0.001 * weighted.sum(axis=1)


def _violation(history: History, numbers: Array) -> Array:
    if not history.constraints.shape[1]:
        return np.zeros(len(numbers))
    constraints = history.constraints[numbers]
    violation = np.fmax(constraints, 0).clip(max=1e300).sum(axis=1)
    # A trial pruned before it set its constraints is not known to be feasible.
    unset = np.isnan(constraints).all(axis=1)
    unknown = unset & (history.states[numbers] == PRUNED) & ~unset.all()
    return np.where(unknown, np.finfo(float).tiny, violation)


def _estimate_pruned(history: History, numbers: Array) -> Array:
    """A pruned trial gets the leader's final value plus its gap to the leader when it stopped."""
    values = history.values[numbers, 0] / 4  # so that two gaps and a value cannot overflow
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
