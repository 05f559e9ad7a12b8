"""Every parameter that a study's finished trials have used, and which of them make up its space."""

import heapq
import math
from bisect import bisect
from collections.abc import Iterable
from functools import cached_property

import numpy as np
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.trial import FrozenTrial

from optuna_swarm._space.space import Space

# A range that changes this often within this many uses follows another value...
DEPENDENT_CHANGES, DEPENDENT_WINDOW = 3, 24
# ...until it stays the same for a while: the longer, the more often it has changed.
SETTLING_USES, SETTLING_USES_PER_CHANGE, MAX_SETTLING_USES = 4, 2, 50
# Beyond the widest trial's parameters: how many more are all steered, and how many of a larger lot.
SPARE_COLUMNS, SPARE_COLUMNS_OF_TOO_MANY = 64, 16


class Parameter:
    """The uses of one name.

    Attributes:
        numbers: the trials that used it, in order.
        distribution: that of the last of them.
        least_cost: among them.
    """

    def __init__(self, distribution: BaseDistribution) -> None:
        self.numbers: list[int] = []
        self.distribution = distribution
        self.least_cost = math.inf
        self._ranges: list[int] = []  # for each use, an index that equal ranges share
        self._range_indexes: dict[tuple[object, ...], int] = {}

    def add(self, number: int, distribution: BaseDistribution, cost: float) -> None:
        place = bisect(self.numbers, number)
        self.numbers.insert(place, number)
        self.least_cost = min(self.least_cost, cost)
        fields = vars(distribution)  # far quicker to compare than the distributions
        bounds = () if isinstance(distribution, CategoricalDistribution) else tuple(fields.values())
        self._ranges.insert(place, self._range_indexes.setdefault(bounds, len(self._range_indexes)))
        is_changed = fields != vars(self.distribution) and distribution != self.distribution
        if is_changed and number == self.numbers[-1]:
            self.distribution = distribution
        vars(self).pop("is_dependent", None)

    @cached_property
    def is_dependent(self) -> bool:
        """Whether its bounds keep changing, as they do when they follow another value."""
        if len(self._range_indexes) == 1 or isinstance(self.distribution, CategoricalDistribution):
            return False
        changes = np.flatnonzero(np.diff(self._ranges)) + 1
        spans = changes[DEPENDENT_CHANGES - 1 :] - changes[: 1 - DEPENDENT_CHANGES]
        settling = min(SETTLING_USES + SETTLING_USES_PER_CHANGE * len(changes), MAX_SETTLING_USES)
        has_settled = len(self.numbers) - changes[-1] >= settling
        return bool((spans < DEPENDENT_WINDOW).any() and not has_settled)


class Catalogue:
    def __init__(self) -> None:
        self.parameters: dict[str, Parameter] = {}
        self._widest = 0

    def add(self, trial: FrozenTrial, cost: float) -> None:
        """`cost` is infinite for a trial with no result."""
        self._widest = max(self._widest, len(trial.distributions))
        for name, distribution in trial.distributions.items():
            if name not in self.parameters:
                self.parameters[name] = Parameter(distribution)
            self.parameters[name].add(trial.number, distribution, cost)

    def space(self, current: Space) -> Space:
        """The space that the trials call for, which is `current` itself while that still fits."""
        steered = {name: self.parameters[name] for name in self._steered_names()}
        distributions = {name: parameter.distribution for name, parameter in steered.items()}
        dependent = [name for name, parameter in steered.items() if parameter.is_dependent]
        if current.is_built_from(distributions, dependent):
            return current
        return Space(distributions, dependent)

    def _steered_names(self) -> Iterable[str]:
        """All, or of too many: those of the latest trial, then those of the best ones."""
        if len(self.parameters) <= self._widest + SPARE_COLUMNS:
            return self.parameters
        latest = max(parameter.numbers[-1] for parameter in self.parameters.values())
        priorities = (
            (each.numbers[-1] != latest, each.least_cost, -each.numbers[-1], name)
            for name, each in self.parameters.items()
            if len(each.numbers) > 1  # one use says nothing about a parameter's effect
        )
        limit = self._widest + SPARE_COLUMNS_OF_TOO_MANY
        return [name for *_, name in heapq.nsmallest(limit, priorities)]
