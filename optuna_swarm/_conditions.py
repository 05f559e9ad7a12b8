"""Learning which values switch a conditional parameter off.

Optuna never says why a trial skipped a parameter, so the rules come from the trials. The trial
number counts as a possible cause, which explains a parameter added to or dropped from the code.
"""

from typing import NamedTuple

import numpy as np

from optuna_swarm._types import Array

MAX_RULES = 3  # for one parameter; a longer explanation is more likely chance than a condition
ROUNDING = 1e-9


class Rule(NamedTuple):
    """The children are off if the parent is off, at or past a threshold, or a barred choice."""

    parent: int
    below: float
    above: float
    barred: Array

    def holds(self, positions: Array) -> Array:
        values = positions[:, self.parent]
        off = ~((values > self.below + ROUNDING) & (values < self.above - ROUNDING))
        return off | (np.abs(values[:, None] - self.barred) < ROUNDING).any(axis=1)


class Conditions:
    """Rules learnt from `positions` (n_trials, n_params) of trials that ran to a result."""

    def __init__(self, positions: Array, n_choices: Array) -> None:
        absent = np.isnan(positions)
        siblings: dict[bytes, list[int]] = {}
        for column in np.flatnonzero(absent.any(axis=0)):
            siblings.setdefault(absent[:, column].tobytes(), []).append(column)
        causes = np.column_stack([positions, np.arange(len(positions))])
        # Parents are used at least as often as their children, so this order puts them first.
        self._rules = [
            (children, rule)
            for children in sorted(siblings.values(), key=lambda c: absent[:, c[0]].sum())
            for rule in _explain(causes, absent[:, children[0]], children, np.append(n_choices, 0))
        ]

    def apply(self, positions: Array) -> Array:
        """`positions` with NaN for each parameter that its trial would not use."""
        if not self._rules:
            return positions
        marked = np.column_stack([positions, np.full(len(positions), np.finfo(float).max)])
        for children, rule in self._rules:
            marked[np.flatnonzero(rule.holds(marked))[:, None], children] = np.nan
        return marked[:, :-1]


def _explain(causes: Array, absent: Array, children: list[int], n_choices: Array) -> list[Rule]:
    """A few rules that cover every absence and no use, or none if there are no such rules."""
    used, skipped = causes[~absent], causes[absent]
    if not len(used):
        return []
    lowest, highest = used.min(axis=0), used.max(axis=0)
    possible = ~np.isnan(lowest)
    possible[children] = False
    covers = ~((skipped >= lowest) & (skipped <= highest)) & possible
    for column in np.flatnonzero(possible & (n_choices > 0)):
        covers[:, column] = ~np.isin(skipped[:, column], used[:, column])
    rules, unexplained = [], np.ones(len(skipped), bool)
    for _ in range(MAX_RULES):
        # Among equals, a choice is the likeliest cause and the trial number the least likely.
        parent = int(np.argmax(covers[unexplained].sum(axis=0) + 0.5 * (n_choices > 0)))
        if not covers[unexplained, parent].any():
            break
        values = skipped[covers[:, parent], parent]
        if n_choices[parent]:
            rules.append(Rule(parent, -np.inf, np.inf, np.unique(values[~np.isnan(values)])))
        else:
            below = values.max(initial=-np.inf, where=values < lowest[parent])
            above = values.min(initial=np.inf, where=values > highest[parent])
            rules.append(Rule(parent, below, above, np.empty(0)))
        unexplained &= ~covers[:, parent]
        if not unexplained.any():
            return rules
    return []
