"""One Optuna distribution as an interval of natural coordinates."""

import math
import sys
from collections.abc import Sequence
from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)


class Axis:
    """One distribution as an interval, widened by half a step to give end values a full cell."""

    def __init__(self, distribution: BaseDistribution) -> None:
        self.distribution = distribution
        self.choices: Sequence[Any] = ()
        if isinstance(distribution, CategoricalDistribution):
            self.choices = distribution.choices
            distribution = IntDistribution(0, len(self.choices) - 1)
        assert isinstance(distribution, FloatDistribution | IntDistribution)
        self.first, self.last, self.log = distribution.low, distribution.high, distribution.log
        self.step = distribution.step or 0
        self.n_values = round((self.last - self.first) / self.step) + 1 if self.step else 0
        self.low = self._natural(self.first - self.step / 2)
        self.high = self._natural(self.last + self.step / 2)

    def _natural(self, number: float) -> float:
        return math.log10(number) if self.log else number

    def encode(self, value: Any) -> float:
        try:
            number = self.distribution.to_internal_repr(value) if self.choices else float(value)
            return math.log10(number) if self.log else number
        except TypeError, ValueError:  # added to the study under another kind of distribution
            return math.nan

    def decode(self, coordinate: float) -> Any:
        if coordinate <= self.low:
            number = self.first
        elif coordinate >= self.high:
            number = self.last
        else:
            number = 10.0**coordinate if self.log else coordinate
            if self.step:
                number = self.first + round((number - self.first) / self.step) * self.step
        number = min(max(number, self.first), self.last)
        return self.distribution.to_external_repr(number)

    def at(self, share: float) -> Any:
        """The value that lies this share of the way along the axis."""
        return self.decode(self.low + share * (self.high - self.low))

    def share_of(self, value: Any) -> float:
        """How far along the axis a value lies: outside 0 to 1 if it is out of range, or NaN."""
        return (self.encode(value) - self.low) / max(self.high - self.low, sys.float_info.min)

    def cell(self, value: Any) -> tuple[float, float]:
        """The shares of the way along the axis between which `at` gives this value."""
        width = self.high - self.low
        if width == 0:
            return 0.0, 1.0
        value = min(max(value, self.first), self.last)
        below, above = (self._natural(value + side * self.step) for side in (-0.5, 0.5))
        return (below - self.low) / width, (above - self.low) / width
