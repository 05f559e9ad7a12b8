"""One entry of scikit-learn's `param_distributions`, as an Optuna distribution and back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import BaseTrial

TAIL = 1e-3  # the share of a distribution that is left out at either end, where it may be infinite
OPEN_END = 1e-6  # and of a uniform one, which never gives its ends
N_DRAWS = 1000  # from an object that can only be sampled


@dataclass(frozen=True)
class Parameter:
    key: str  # its name in the study
    distribution: BaseDistribution

    def suggest(self, trial: BaseTrial) -> Any:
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
        return self.to_value(value)

    def to_value(self, stored: Any) -> Any:
        """From what the study stores, only numbers and strings, to what the estimator gets."""
        return stored

    def nearest(self, value: float) -> float:
        """What the study stores for the value in range that is nearest to this one."""
        domain: Any = self.distribution
        return float(np.clip(value / self.to_value(1), domain.low, domain.high))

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


@dataclass(frozen=True)
class ListedParameter(Parameter):
    objects: Any

    def to_value(self, stored: Any) -> Any:
        return self.objects[stored]


@dataclass(frozen=True)
class ScaledParameter(Parameter):
    unit: float

    def to_value(self, stored: Any) -> Any:
        return float(stored * self.unit)


@dataclass(frozen=True)
class QuantileParameter(Parameter):
    scipy_distribution: Any

    def to_value(self, stored: Any) -> Any:
        value = float(_quantile_function(self.scipy_distribution)(stored))
        is_discrete = hasattr(self.scipy_distribution, "rvs") and hasattr(
            self.scipy_distribution, "pmf"
        )
        return int(value) if is_discrete and value.is_integer() else value


def parse(name: str, key: str, values: Any) -> Parameter:
    if isinstance(values, CategoricalDistribution):
        return _unordered(key, values.choices)
    if isinstance(values, FloatDistribution | IntDistribution):
        return Parameter(key, values)
    if _quantile_function(values):
        return _from_scipy(name, key, values)
    if hasattr(values, "rvs"):
        values = _draws(values)
    if not isinstance(values, range):
        is_sequence = isinstance(values, Sequence) and not isinstance(values, str | bytes)
        if not (is_sequence or getattr(values, "ndim", 0) > 0):
            raise TypeError(
                f"Parameter {name!r} must be a list of values, an Optuna or SciPy distribution, "
                f"or have an rvs method, got {values!r}."
            )
        values = list(values)
    if not values:
        raise ValueError(f"The list of values for parameter {name!r} is empty.")
    if len(values) > 2 and (isinstance(values, range) or all(map(_is_number, values))):
        # Searching by position lets the sampler learn from a number's neighbours.
        ordered = values if isinstance(values, range) else sorted(values)
        return ListedParameter(f"{key}[index]", IntDistribution(0, len(ordered) - 1), ordered)
    return _unordered(key, values)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and not math.isnan(value)


def _unordered(key: str, choices: Sequence[Any]) -> Parameter:
    is_plain = all(choice is None or type(choice) in (bool, int, float, str) for choice in choices)
    # Optuna finds a choice by equality, and would take 1.0 or True for 1.
    if is_plain and len(set(choices)) == len(choices):
        return Parameter(key, CategoricalDistribution(choices))
    labelled = {f"{index}: {choice!s:.60}": choice for index, choice in enumerate(choices)}
    return ListedParameter(key, CategoricalDistribution(list(labelled)), labelled)


def _quantile_function(distribution: Any) -> Any:
    return getattr(distribution, "ppf", None) or getattr(distribution, "icdf", None)


def _from_scipy(name: str, key: str, frozen: Any) -> Parameter:
    """Three families keep their own values in the study. The others are searched by quantile."""
    with np.errstate(invalid="ignore"):
        first, last = (_quantile_function(frozen)(share) for share in (TAIL, 1 - TAIL))
    family = getattr(getattr(frozen, "dist", None), "name", None)
    if np.ndim(first) or not -math.inf < first <= last < math.inf:
        arguments = (*getattr(frozen, "args", ()), *getattr(frozen, "kwds", {}).values())
        raise ValueError(
            f"The distribution of parameter {name!r} must cover one non-empty range of finite "
            f"numbers, got arguments {arguments}."
        )
    if family == "randint":
        low, high = frozen.support()
        return Parameter(key, IntDistribution(int(low), int(high)))
    if family == "uniform":
        low, high = map(float, frozen.ppf([OPEN_END, 1 - OPEN_END]))
        return Parameter(key, FloatDistribution(low, high))
    if family in ("loguniform", "reciprocal") and not any(
        [*frozen.args[2:3], frozen.kwds.get("loc")]
    ):
        low, high = map(float, frozen.support())
        return Parameter(key, FloatDistribution(low, high, log=True))
    return QuantileParameter(f"{key}[quantile]", FloatDistribution(TAIL, 1 - TAIL), frozen)


def _draws(distribution: Any) -> list[Any]:
    """Numbers keep their repeats, so that their sorted order follows the quantiles."""
    rng = np.random.RandomState(0)
    draws = [distribution.rvs(random_state=rng) for _ in range(N_DRAWS)]
    return draws if all(map(_is_number, draws)) else list({repr(d): d for d in draws}.values())
