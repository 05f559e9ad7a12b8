"""Finished trials in order of merit.

Failure, pruning, constraints, changed ranges and several objectives are all settled here.
"""

from dataclasses import dataclass, replace

import numpy as np

from optuna_swarm._space.space import ROUNDING
from optuna_swarm._study.history import FAILED, PRUNED, History
from optuna_swarm._study.outcomes import pareto_front
from optuna_swarm._study.pruned import estimate_pruned
from optuna_swarm._types import Array

LARGEST_EXPONENT = 400  # of rescaled costs, in base 2: room for arithmetic at both extremes
PENALTY = 1e4  # a worst cost this many spreads above the others is a stand-in for "invalid"
N_CHECKED_FOR_TIES = 24
N_CHECKED_FOR_FRONT = 64
TRADE_OFF_CONCENTRATION = 0.7  # of a Dirichlet distribution; under 1 favours the front's ends
TRADE_OFF_AUGMENTATION = 0.001


@dataclass(frozen=True)
class Ranking:
    """The trials that gave a value, best first.

    Attributes:
        numbers: (n,) trial numbers.
        costs: (n, n_objectives), rescaled; estimated for pruned trials.
        deviations: (n,), how far off each estimate may be; 0 for a result.
        n_contenders: how many of the first trials are feasible and can be repeated now.
        has_ties: whether some of the best tie, as an accuracy's values do.
        finished: numbers of all the trials that were ranked, failed ones too, oldest first.
        failed: numbers of those that gave no finite value, oldest first.
    """

    numbers: Array
    costs: Array
    deviations: Array
    n_contenders: int
    has_ties: bool
    finished: Array
    failed: Array

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def n_objectives(self) -> int:
        return self.costs.shape[1]

    @property
    def is_flat(self) -> bool:
        """Whether there are several results, and all the same."""
        return self.n_contenders == len(self) > 1 and bool((self.costs == self.costs[0]).all())

    def with_contenders(self, places: Array) -> Ranking:
        """Those at these places, in this order, and then the trials that are no contenders."""
        order = np.append(places, np.arange(self.n_contenders, len(self)))
        return replace(
            self,
            numbers=self.numbers[order],
            costs=self.costs[order],
            deviations=self.deviations[order],
            n_contenders=len(places),
        )

    def is_contender(self, numbers: Array) -> Array:
        if self.n_contenders == len(self):
            return np.ones(len(numbers), bool)
        return np.isin(numbers, self.numbers[: self.n_contenders])


def rank_trials(
    history: History, finished: Array, rng: np.random.Generator, pinned: Array | None = None
) -> Ranking:
    """Contenders by cost, then infeasible trials by violation, then those out of reach.

    Args:
        rng: draws the trade-off by which several objectives are ranked.
        pinned: a position with NaN for each free parameter.
    """
    is_failed = history.states[finished] == FAILED
    numbers = finished[~is_failed]
    costs, deviations, is_penalty = _costs(history, numbers)
    has_one_objective = costs.shape[1] == 1
    scalar_costs = costs[:, 0] if has_one_objective else _trade_off(costs, rng)

    violations = _violations(history, numbers)
    out_of_reach = _out_of_reach(history, numbers, pinned)
    n_contenders = int(np.sum(~out_of_reach & (violations == 0)))
    if n_contenders == len(numbers):
        order = scalar_costs.argsort(kind="stable")
    else:
        order = np.lexsort((scalar_costs, violations, out_of_reach))
    if not has_one_objective:
        order = _front_first(costs, order, min(n_contenders, N_CHECKED_FOR_FRONT))

    best = order[:N_CHECKED_FOR_TIES]
    best = best[~is_penalty[best]]
    has_ties = _any_tie(history, numbers[best], scalar_costs[best])
    return Ranking(
        numbers[order],
        costs[order],
        deviations[order],
        n_contenders,
        has_ties,
        finished,
        finished[is_failed],
    )


def narrow(history: History, ranking: Ranking, places: Array) -> Ranking:
    """The ranking as one territory sees it: with only the contenders at these places."""
    narrowed, best = ranking.with_contenders(places), places[:N_CHECKED_FOR_TIES]
    has_ties = _any_tie(history, ranking.numbers[best], ranking.costs[best, 0])
    finished = np.union1d(narrowed.numbers, ranking.failed)
    return replace(narrowed, has_ties=has_ties, finished=finished)


def _costs(history: History, numbers: Array) -> tuple[Array, Array, Array]:
    """Rescaled costs, their deviations, and which of them were penalties."""
    is_pruned = history.states[numbers] == PRUNED
    costs, deviations = np.nan_to_num(history.costs[numbers]), np.zeros(len(numbers))
    costs = np.ldexp(costs, _rescaling_exponents(costs))
    is_penalty, results = np.zeros(len(numbers), bool), costs[~is_pruned]
    is_penalty[~is_pruned] = np.any([_soften_penalty(column) for column in results.T], axis=0)
    costs[~is_pruned] = results
    if is_pruned.any():
        estimates = estimate_pruned(history, numbers[is_pruned], numbers[~is_pruned], results[:, 0])
        costs[is_pruned, 0], deviations[is_pruned] = estimates
        exponent = _rescaling_exponents(np.append(costs, deviations))
        costs, deviations = np.ldexp(costs, exponent), np.ldexp(deviations, exponent)
    return costs, deviations, is_penalty


def _rescaling_exponents(costs: Array) -> Array:
    """Rescaling by a power of two is exact."""
    return LARGEST_EXPONENT - np.frexp(np.abs(costs).max(axis=0, initial=0))[1]


def _soften_penalty(costs: Array) -> Array:
    """Pull a worst cost that dwarfs all others, such as 1e9 for "invalid", close to them.

    Left alone, it would make every real gain look negligible. Returns where it was.
    """
    is_worst = costs == costs.max(initial=-np.inf)
    others = costs[~is_worst]
    if len(others) and 0 < PENALTY * np.ptp(others) < costs.max() - others.max():
        costs[is_worst] = others.max() + np.ptp(others)
        return is_worst
    return np.zeros_like(is_worst)


def _trade_off(costs: Array, rng: np.random.Generator) -> Array:
    """Augmented Chebyshev cost along a random direction: it can favour any part of the front."""
    if not len(costs):
        return costs[:, 0]
    gaps = costs - costs.min(axis=0)
    typical_gaps = np.median(gaps, axis=0) + 1e-12
    direction = rng.dirichlet(np.full(costs.shape[1], TRADE_OFF_CONCENTRATION))
    weighted = gaps / (typical_gaps * direction + 1e-15)
    return weighted.max(axis=1) + TRADE_OFF_AUGMENTATION * weighted.sum(axis=1)


def _violations(history: History, numbers: Array) -> Array:
    if not history.constraints.shape[1]:
        return history.violations[numbers]
    # A trial pruned before it set its constraints is not known to be feasible.
    unset = np.isnan(history.constraints[numbers]).all(axis=1)
    unknown = unset & (history.states[numbers] == PRUNED) & ~unset.all()
    return np.where(unknown, np.finfo(float).tiny, history.violations[numbers])


def _out_of_reach(history: History, numbers: Array, pinned: Array | None) -> Array:
    """Trials that cannot be repeated now: outside today's range, or at odds with a fixed value."""
    out_of_reach = ~history.in_range[numbers]
    if pinned is not None:
        out_of_reach |= (np.abs(history.positions(numbers) - pinned) > ROUNDING).any(axis=1)
    return out_of_reach


def _front_first(costs: Array, order: Array, n: int) -> Array:
    """Whatever dominates a trial precedes it, so the first `n` can be judged by themselves."""
    head = order[:n]
    on_front = pareto_front(costs[head])
    return np.concatenate([head[on_front], head[~on_front], order[n:]])


def _any_tie(history: History, numbers: Array, costs: Array) -> bool:
    """Trials that share a continuous value may tie only because the others do not matter."""
    tied = np.flatnonzero(costs[1:] == costs[:-1])
    if not len(tied):
        return False
    positions = history.positions(numbers)[:, history.space.n_values == 0]
    is_inside = np.abs(positions[tied] - 0.5) < 0.5
    is_shared = (positions[tied] == positions[tied + 1]) & is_inside
    return not is_shared.any(axis=1).all()
