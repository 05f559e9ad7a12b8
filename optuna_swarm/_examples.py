"""What the screen's models learn from: which trials, and on what scale."""

from typing import NamedTuple

import numpy as np

from optuna_swarm._frame import CAPACITY, WideFrame
from optuna_swarm._history import History
from optuna_swarm._looks import Look
from optuna_swarm._results import Results
from optuna_swarm._types import Array

DISASTER = 30  # in warp units; a penalty such as 1e300 counts as no worse than this


class Examples(NamedTuple):
    numbers: Array
    features: Array
    targets: Array


def gather(history: History, results: Results, frame: WideFrame, look: Look) -> dict[str, Examples]:
    """Examples of the "objective", and of "failure" and "constraints" if the study has any.

    For the last two, a target above zero is bad.
    """

    def examples(numbers: Array, targets: Array) -> Examples:
        return Examples(numbers, frame.features(history.positions(numbers)), targets)

    chosen = frame.select(history.points, results.numbers, CAPACITY)
    numbers, costs = results.numbers[chosen], _warp(results.values[chosen], look.warp)
    gathered = {"objective": examples(numbers, costs - look.pessimism)}
    if len(results.failed):
        pool = np.append(numbers[0], results.failed[::-1])  # `select` starts from the best trial
        failed = pool[frame.select(history.points, pool, CAPACITY // 2)[1:]]
        labels = np.repeat([-1.0, 1.0], [len(numbers), len(failed)])
        gathered["failure"] = examples(np.append(numbers, failed), labels[:, None])
    known = ~np.isnan(history.constraints[results.numbers])
    if known.any():
        pool = results.numbers[known.any(axis=1)]
        numbers = pool[frame.select(history.points, pool, CAPACITY)]
        constraints = history.constraints[numbers][:, known.any(axis=0)]
        gathered["constraints"] = examples(numbers, _squash(constraints))
    return gathered


def _warp(values: Array, reach: float) -> Array:
    """Standardised costs: nearly linear close to the best, and logarithmic further off."""
    gaps = values - values.min(axis=0)
    n, n_objectives = gaps.shape
    middle = np.minimum((n + (gaps == 0).sum(axis=0)) // 2, n - 1)  # of the gaps above zero
    typical = np.sort(gaps, axis=0)[middle, np.arange(n_objectives)]
    unit = reach * typical + 1e-300
    warped = np.log1p(np.minimum(gaps, DISASTER * unit) / unit)
    warped -= warped.sum(axis=0) / n
    return warped / (np.sqrt((warped**2).sum(axis=0) / n) + 1e-12)


def _squash(constraints: Array) -> Array:
    """Constraint values on a common scale that keeps their signs. One not set counts as met."""
    sizes = np.nan_to_num(np.abs(constraints), posinf=0).clip(max=1e100)
    scale = np.maximum(np.median(sizes, axis=0), 1e-3 * sizes.mean(axis=0)) + 1e-200
    ratios = constraints.clip(-1e100, 1e100) / scale
    return np.arcsinh(np.where(np.isfinite(constraints), ratios, np.where(constraints > 0, 1, -1)))
