"""`param_distributions` as a whole: a dict of parameters, or a list of such dicts."""

import math
import random
from collections.abc import Container, Iterable, Iterator, Mapping
from itertools import product
from typing import Any

from optuna.trial import BaseTrial

from optuna_swarm._sklearn.parameters import Parameter, parse

BRANCH = "(dict)"  # the study's name for the choice among a list of dicts

type Point = dict[str, Any]  # a candidate as the study stores it


class SearchSpace:
    """Each candidate uses one of the branches.

    Args:
        first: a point to open with, and the exact candidate that it stands for.
    """

    def __init__(
        self,
        branches: list[dict[str, Parameter]],
        first: tuple[Point, dict[str, Any]] | None = None,
    ) -> None:
        self._branches, self._first = branches, first
        self._is_conditional = len(branches) > 1

    def suggest(self, trial: BaseTrial) -> dict[str, Any]:
        """Return the trial's candidate, ready for the estimator's `set_params`."""
        index = 0
        if self._is_conditional:
            index = trial.suggest_categorical(BRANCH, range(len(self._branches)))
        candidate = {name: each.suggest(trial) for name, each in self._branches[index].items()}
        return dict(self._first[1]) if self._first and trial.number == 0 else candidate

    def count(self) -> float:
        """Return the number of different candidates, which may be infinite."""
        return sum(
            math.prod(parameter.count() for parameter in branch.values())
            for branch in self._branches
        )

    def opening(self, n_candidates: int) -> Iterator[Point]:
        """Yield the points to enqueue: all of a space that will be tried in full."""
        if self._first:
            yield self._first[0]
        for branch in range(len(self._branches) if n_candidates == self.count() else 0):
            for indices in product(*map(range, self._shape(branch))):
                yield self._point(branch, indices)

    def untried_point(self, tried: Container[frozenset[Any]], seed: int) -> dict[str, Any]:
        """Draw a candidate of a finite space whose items are not in `tried`."""
        rng = random.Random(seed)
        while True:
            branch = rng.randrange(len(self._branches))
            point = self._point(branch, map(rng.randrange, self._shape(branch)))
            if frozenset(point.items()) not in tried:
                return point

    def _shape(self, branch: int) -> list[int]:
        return [int(parameter.count()) for parameter in self._branches[branch].values()]

    def _point(self, branch: int, indices: Iterable[int]) -> dict[str, Any]:
        pairs = zip(self._branches[branch].values(), indices, strict=True)
        point = {parameter.key: parameter.stored_value(index) for parameter, index in pairs}
        return point | {BRANCH: branch} if self._is_conditional else point


def parse_space(param_distributions: Any) -> SearchSpace:
    branches = param_distributions
    if isinstance(branches, Mapping):
        branches = [branches]
    if not branches or not all(
        isinstance(branch, Mapping) and all(isinstance(name, str) for name in branch)
        for branch in branches
    ):
        raise ValueError(
            "param_distributions must be a dict with parameter names as keys, or a non-empty "
            f"list of such dicts, got {param_distributions!r}."
        )
    return SearchSpace(
        [
            {
                # Optuna ties a name to one kind of distribution, so dicts cannot share names.
                name: parse(name, f"{index}:{name}" if len(branches) > 1 else name, values)
                for name, values in sorted(branch.items())
            }
            for index, branch in enumerate(branches)
        ]
    )
