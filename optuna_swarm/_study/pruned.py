"""What a pruned trial would have cost had it run to its end, and how far off that may be.

Reports need not be in the result's units, their steps need not be in order, and a trial may be
pruned for having converged. So the study itself is asked three things:

1. Which *reading* of the reports predicts the results of the complete trials.
2. How much the best trials' level changed between the steps that a pruned one ran, and their end.
3. Which cost goes with which level.
"""

from typing import NamedTuple

import numpy as np

from optuna_swarm._study.curves import Curve, Reading, Summary
from optuna_swarm._study.history import History
from optuna_swarm._types import Array

# Each reading with its handicap: an unusual one must fit this many times better.
READINGS = {
    Reading(Summary.LAST): 1,
    Reading(Summary.BEST): 1,
    Reading(Summary.MEAN): 1.5,
    Reading(Summary.LAST, -1): 4,
    Reading(Summary.BEST, -1): 4,
    Reading(Summary.MEAN, -1): 6,
}
MIN_TO_CORRELATE = 3
PERFECT_FIT = 1e-9
N_REFERENCES = 5  # the best trials, with which pruned ones are compared
N_OTHER_EXAMPLES = 27  # complete trials from the rest of the ranking
GAP_UNCERTAINTY = 0.25  # of an early gap to the best, as a share of it
MAX_EXTRAPOLATION = 1e12  # in spreads of the complete trials' levels


class Estimates(NamedTuple):
    costs: Array
    deviations: Array


def estimate_pruned(
    history: History, pruned: Array, complete: Array, complete_costs: Array
) -> Estimates:
    """`pruned` and `complete` hold trial numbers. Estimates come in the units of the costs."""
    curves = [history.curve(number) for number in pruned.tolist()]
    examples, example_costs = _examples(history, complete, complete_costs)
    reading = _best_reading(examples, example_costs) if examples else Reading(Summary.BEST)
    references = examples[:N_REFERENCES] or _leading(curves, reading)
    levels, deviations, may_lead = _final_levels(curves, references, reading)
    if examples:
        scale = _Scale(_levels(examples, reading), example_costs)
    elif len(complete):  # they reported nothing, so pruned trials can only be put behind them
        scale = _Scale(levels.min(keepdims=True), complete_costs.max(keepdims=True))
    else:
        return Estimates(levels, deviations)
    costs = scale.to_costs(levels)
    deviations = np.hypot(scale.to_costs(levels + deviations) - costs, scale.typical_error)
    just_behind = np.nextafter(complete_costs.min(), np.inf)
    return Estimates(np.where(may_lead, costs, np.maximum(costs, just_behind)), deviations)


def _examples(history: History, complete: Array, costs: Array) -> tuple[list[Curve], Array]:
    """The best complete trials that have reports, and a spread of the others, best first."""
    ranked = np.argsort(costs, kind="stable")
    ranked = ranked[history.has_reports[complete[ranked]]]
    if len(ranked) > N_REFERENCES + N_OTHER_EXAMPLES:
        others = np.linspace(N_REFERENCES, len(ranked) - 1, N_OTHER_EXAMPLES).astype(int)
        ranked = np.append(ranked[:N_REFERENCES], ranked[others])
    return [history.curve(number) for number in complete[ranked].tolist()], costs[ranked]


def _levels(curves: list[Curve], reading: Reading) -> Array:
    return np.array([curve.digest(reading).level for curve in curves])


def _leading(curves: list[Curve], reading: Reading) -> list[Curve]:
    return [curves[i] for i in _levels(curves, reading).argsort(kind="stable")[:N_REFERENCES]]


def _best_reading(examples: list[Curve], costs: Array) -> Reading:
    def misfit(reading: Reading) -> float:
        levels = _levels(examples, reading)
        if len(examples) < MIN_TO_CORRELATE or not np.ptp(costs):
            return 0 if _differ_by_a_power_of_two(levels, costs) else 1
        return 1 - float(_standardise(levels) @ _standardise(costs))

    return min(READINGS, key=lambda reading: READINGS[reading] * max(misfit(reading), PERFECT_FIT))


def _differ_by_a_power_of_two(levels: Array, costs: Array) -> bool:
    """Whether the results simply are these levels, but for the ranking's rescaling."""
    return np.allclose(np.frexp(levels)[0], np.frexp(costs)[0], rtol=PERFECT_FIT, atol=0)


def _standardise(values: Array) -> Array:
    """To a mean of 0 and a length of 1, so that a dot product is a correlation."""
    if not (spread := np.ptp(values)):
        return np.zeros(len(values))
    centred = (values - values.mean()) / spread
    return centred / np.linalg.norm(centred)


def _final_levels(
    curves: list[Curve], references: list[Curve], reading: Reading
) -> tuple[Array, Array, Array]:
    """Each curve's level at its end, the deviation of that, and whether it may lead."""
    levels, last_steps, n_reports, n_stalled = np.array([c.digest(reading) for c in curves]).T
    reference_levels = _levels(references, reading)
    if reading.summary is Summary.MEAN:
        on_shared_steps = _means_on_shared_steps(curves, references, reading)
        has_converged = np.zeros(len(curves), bool)
    else:
        on_shared_steps = np.array(
            [np.interp(last_steps, each.steps, each.levels(reading)) for each in references]
        )
        # It stalled for longer than any of the best did before they went on to improve.
        has_converged = n_stalled > max(each.longest_recovery(reading) for each in references)
    has_converged &= [not curve.is_raced for curve in curves]  # folds are no progress
    changes = reference_levels[:, None] - on_shared_steps
    changes = np.where(has_converged, np.maximum(changes, 0), changes)
    final, best = levels + changes.mean(axis=0), reference_levels.min()
    # A trial that was ahead of the best, yet lost to its pruner, was fast rather than good.
    final = np.where(has_converged, final, best + np.abs(final - best))
    unseen = np.where(has_converged, 0, np.maximum(1 - n_reports / len(references[0]), 0))
    deviations = np.hypot(changes.std(axis=0), GAP_UNCERTAINTY * unseen * (final - best))
    return final, deviations, has_converged


def _means_on_shared_steps(curves: list[Curve], references: list[Curve], reading: Reading) -> Array:
    """(n_references, n_curves): each reference's mean over just the steps of each curve."""
    lengths = np.array([len(curve) for curve in curves])
    steps, starts = np.concatenate([curve.steps for curve in curves]), lengths.cumsum() - lengths
    reports = [np.interp(steps, each.steps, each.levels(reading)) for each in references]
    return np.add.reduceat(reports, starts, axis=1) / lengths


class _Scale:
    """A rising map from levels to costs that matches their quantiles, and goes on as a line."""

    def __init__(self, levels: Array, costs: Array) -> None:
        self._levels, self._costs = np.sort(levels), np.sort(costs)
        self._level_unit, self._cost_unit = np.ptp(levels), np.ptp(costs)
        if not (self._level_unit and self._cost_unit):  # one point: take them as proportional
            self._level_unit, self._cost_unit = abs(levels[0]) or 1, abs(costs[0]) or 1
        self.typical_error = np.median(np.abs(self.to_costs(levels) - costs))

    def to_costs(self, levels: Array) -> Array:
        reach = MAX_EXTRAPOLATION * self._level_unit
        beyond = (levels - levels.clip(self._levels[0], self._levels[-1])).clip(-reach, reach)
        within = np.interp(levels, self._levels, self._costs)
        return within + beyond / self._level_unit * self._cost_unit
