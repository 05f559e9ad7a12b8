"""Learning which values switch a conditional parameter off.

Optuna never says why a trial skipped a parameter, so the rules come from the trials. The trial
number counts as a possible cause, which explains a parameter added to or dropped from the code.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from optuna_swarm._space.space import ROUNDING, Space
from optuna_swarm._types import Array

MAX_RULES = 3  # for one parameter; a longer explanation is more likely chance than a condition
FEW_VALUES = 12  # a parent with no more is a switch: each value is a case of its own
MIN_SKIPS = 3  # one or two trials cut short are no change of code
TIE_BREAK = 0.2  # in trials explained: enough to choose among equally good causes


class Rule(NamedTuple):
    """The children are off if the parent is off, at or past a threshold, or a barred choice."""

    parent: int
    below: float
    above: float
    barred: Array

    def holds(self, positions: Array) -> Array:
        values = positions[:, self.parent]
        off = ~((values > self.below + ROUNDING) & (values < self.above - ROUNDING))
        is_barred = self.barred.searchsorted(values - ROUNDING) < self.barred.searchsorted(
            values + ROUNDING
        )
        return off | is_barred


class Conditions:
    """Rules, parents first, each with the columns that it switches off."""

    def __init__(self, rules: Sequence[tuple[list[int], Rule]] = ()) -> None:
        self._rules = rules

    def apply(self, positions: Array) -> Array:
        """`positions` with NaN for each parameter that its trial would not use."""
        if not self._rules:
            return positions
        marked = np.column_stack([positions, np.full(len(positions), np.finfo(float).max)])
        for children, rule in self._rules:
            marked[np.flatnonzero(rule.holds(marked))[:, None], children] = np.nan
        return marked[:, :-1]


def learn_conditions(space: Space, positions: Array, numbers: Array, failed: Array) -> Conditions:
    """Explain every parameter that these finished trials left out, where a few rules can."""
    causes, absent = np.column_stack([positions, numbers]), np.isnan(positions)
    siblings: dict[bytes, list[int]] = {}
    for column in np.flatnonzero(absent.any(axis=0)).tolist():
        siblings.setdefault(absent[:, column].tobytes(), []).append(column)
    few = (space.n_choices > 0) | ((space.n_values > 0) & (space.n_values <= FEW_VALUES))
    is_switch = np.append(few, False)
    # Among equals, a choice is the likeliest cause and the trial number the least likely.
    likelihood = TIE_BREAK * np.append(few.astype(int) + (space.n_choices > 0), -1)
    rules = []
    # Parents are used at least as often as their children, so this order puts them first.
    for children in sorted(siblings.values(), key=lambda columns: absent[:, columns[0]].sum()):
        off = absent[:, children[0]]
        explain = partial(_explain, children, is_switch, likelihood, causes, ~off)
        # A failed trial may have stopped before it reached the parameter.
        found = explain(off) or explain(off & ~failed)
        rules += [(children, rule) for rule in found]
    return Conditions(rules)


def _explain(
    children: list[int],
    is_switch: Array,
    likelihood: Array,
    causes: Array,
    is_used: Array,
    is_skipped: Array,
) -> list[Rule]:
    """A few rules that cover every skip and no use, or none if there are no such rules."""
    if not is_used.any() or not is_skipped.any():
        return []
    # Only a parameter that is on whenever the children are can be their parent.
    is_possible = ~np.isnan(causes[is_used].sum(axis=0))
    is_possible[children] = False
    is_possible[-1] = is_skipped.sum() >= MIN_SKIPS
    if not len(parents := np.flatnonzero(is_possible)):
        return []
    used, skipped = causes[:, parents][is_used], causes[:, parents][is_skipped]
    is_switch, likelihood = is_switch[parents], likelihood[parents]
    lowest, highest = used.min(axis=0), used.max(axis=0)
    covers = ~((skipped >= lowest) & (skipped <= highest))
    for column in np.flatnonzero(is_switch):
        covers[:, column] = ~np.isin(skipped[:, column], np.unique(used[:, column]))
    rules, unexplained = [], np.ones(len(skipped), bool)
    for _ in range(MAX_RULES):
        parent = int(np.argmax(covers[unexplained].sum(axis=0) + likelihood))
        if not covers[unexplained, parent].any():
            break
        values = skipped[covers[:, parent], parent]
        if is_switch[parent]:
            barred = np.unique(values[~np.isnan(values)])
            rules.append(Rule(int(parents[parent]), -np.inf, np.inf, barred))
        else:
            below = values.max(initial=-np.inf, where=values < lowest[parent])
            above = values.min(initial=np.inf, where=values > highest[parent])
            rules.append(Rule(int(parents[parent]), below, above, np.empty(0)))
        unexplained &= ~covers[:, parent]
        if not unexplained.any():
            return rules
    return []
