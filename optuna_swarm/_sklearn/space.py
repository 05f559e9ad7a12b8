"""scikit-learn's `param_distributions`, translated into Optuna distributions and back."""

import math
import random
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from numbers import Real
from typing import Any

import numpy as np
from optuna import Trial
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

BRANCH = "(dict)"  # the study's name for the choice among a list of dicts


@dataclass(frozen=True)
class _Parameter:
    key: str  # its name in the study
    distribution: BaseDistribution
    # A study stores only numbers and strings, so listed objects are looked up here.
    objects: Any = None

    def suggest(self, trial: Trial) -> Any:
        domain = self.distribution
        value: Any
        if isinstance(domain, CategoricalDistribution):
            value = trial.suggest_categorical(self.key, domain.choices)
        elif isinstance(domain, IntDistribution):
            value = trial.suggest_int(
                self.key, domain.low, domain.high, step=domain.step, log=domain.log
            )
        else:
            assert isinstance(domain, FloatDistribution)
            value = trial.suggest_float(
                self.key, domain.low, domain.high, step=domain.step, log=domain.log
            )
        return value if self.objects is None else self.objects[value]

    def count(self) -> float:
        """Return the number of different values, which is infinite for a continuous range."""
        domain: Any = self.distribution
        if isinstance(domain, CategoricalDistribution):
            return len(domain.choices)
        if domain.step is None:
            return 1 if domain.single() else math.inf
        return round((domain.high - domain.low) / domain.step) + 1

    def stored_value(self, index: int) -> Any:
        domain: Any = self.distribution
        if isinstance(domain, CategoricalDistribution):
            return domain.choices[index]
        return min(domain.low + index * (domain.step or 0), domain.high)


class SearchSpace:
    """A dict of parameters, or a list of such dicts of which each candidate uses one."""

    def __init__(self, param_distributions: Any) -> None:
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
        self._is_conditional = len(branches) > 1
        self._branches = [
            {
                # Optuna ties a name to one kind of distribution, so dicts cannot share names.
                name: _parse(name, f"{index}:{name}" if self._is_conditional else name, values)
                for name, values in sorted(branch.items())
            }
            for index, branch in enumerate(branches)
        ]

    def suggest(self, trial: Trial) -> dict[str, Any]:
        """Return the trial's candidate, ready for the estimator's `set_params`."""
        index = 0
        if self._is_conditional:
            index = trial.suggest_categorical(BRANCH, range(len(self._branches)))
        return {name: parameter.suggest(trial) for name, parameter in self._branches[index].items()}

    def count(self) -> float:
        """Return the number of different candidates, which may be infinite."""
        return sum(
            math.prod(parameter.count() for parameter in branch.values())
            for branch in self._branches
        )

    def points(self) -> Iterator[dict[str, Any]]:
        """Yield every candidate of a finite space, as the study stores it."""
        for branch in range(len(self._branches)):
            for indices in product(*map(range, self._shape(branch))):
                yield self._point(branch, indices)

    def untried_point(self, tried: Container[frozenset[Any]], seed: int) -> dict[str, Any]:
        """Draw a candidate of a finite space whose `fingerprint` is not in `tried`."""
        rng = random.Random(seed)
        while True:
            branch = rng.randrange(len(self._branches))
            point = self._point(branch, map(rng.randrange, self._shape(branch)))
            if fingerprint(point) not in tried:
                return point

    def _shape(self, branch: int) -> list[int]:
        return [int(parameter.count()) for parameter in self._branches[branch].values()]

    def _point(self, branch: int, indices: Iterable[int]) -> dict[str, Any]:
        pairs = zip(self._branches[branch].values(), indices, strict=True)
        point = {parameter.key: parameter.stored_value(index) for parameter, index in pairs}
        return point | {BRANCH: branch} if self._is_conditional else point


def fingerprint(point: dict[str, Any]) -> frozenset[Any]:
    """Identify a point as the study stores it."""
    return frozenset(point.items())


def _parse(name: str, key: str, values: Any) -> _Parameter:
    if isinstance(values, CategoricalDistribution):
        return _unordered(key, values.choices)
    if isinstance(values, FloatDistribution | IntDistribution):
        return _Parameter(key, values)
    if hasattr(values, "rvs"):
        return _Parameter(key, _from_scipy(name, values))
    if not isinstance(values, range):
        is_sequence = isinstance(values, Sequence) and not isinstance(values, str | bytes)
        if not (is_sequence or getattr(values, "ndim", 0) > 0):
            raise _unsupported(name, repr(values))
        values = list(values)
    if not values:
        raise ValueError(f"The list of values for parameter {name!r} is empty.")
    if len(values) > 2 and (isinstance(values, range) or all(map(_is_number, values))):
        # Searching by position lets the sampler learn from a number's neighbours.
        ordered = values if isinstance(values, range) else sorted(values)
        return _Parameter(f"{key}[index]", IntDistribution(0, len(ordered) - 1), ordered)
    return _unordered(key, values)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and not math.isnan(value)


def _unordered(key: str, choices: Sequence[Any]) -> _Parameter:
    is_plain = all(choice is None or type(choice) in (bool, int, float, str) for choice in choices)
    # Optuna finds a choice by equality, and would take 1.0 or True for 1.
    if is_plain and len(set(choices)) == len(choices):
        return _Parameter(key, CategoricalDistribution(choices))
    labelled = {f"{index}: {choice!s:.60}": choice for index, choice in enumerate(choices)}
    return _Parameter(key, CategoricalDistribution(list(labelled)), labelled)


def _from_scipy(name: str, frozen: Any) -> BaseDistribution:
    family = getattr(getattr(frozen, "dist", None), "name", None)
    if family not in ("loguniform", "reciprocal", "uniform", "randint"):
        raise _unsupported(name, f"scipy.stats.{family}" if family else repr(frozen))
    with np.errstate(invalid="ignore"):
        low, high = frozen.support()
    if np.ndim(low) or not -math.inf < low <= high < math.inf:
        raise ValueError(
            f"The {family} distribution of parameter {name!r} must cover one finite, non-empty "
            f"range, got arguments {(*frozen.args, *frozen.kwds.values())}."
        )
    if family == "randint":
        return IntDistribution(int(low), int(high))
    is_log = family != "uniform"
    if is_log and frozen.kwds.get("loc", frozen.args[2] if len(frozen.args) > 2 else 0):
        raise _unsupported(name, "a loguniform shifted by loc, which is not uniform on a log scale")
    return FloatDistribution(float(low), float(high), log=is_log)


def _unsupported(name: str, given: str) -> TypeError:
    return TypeError(
        f"Parameter {name!r} must be a list of values, an Optuna distribution, or SciPy's "
        f"loguniform(a, b), uniform(loc, scale) or randint(low, high), got {given}."
    )
