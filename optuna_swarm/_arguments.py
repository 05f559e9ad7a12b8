"""Argument checks whose errors name the argument, the value given and what is allowed."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any


def check_integer(name: str, value: Any, minimum: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be an integer of at least {minimum}, got {value!r}.")
    return int(value)


def check_positive(name: str, value: Any, maximum: float = math.inf) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and 0 < value <= maximum and math.isfinite(value)):
        limit = f" and at most {maximum:g}" if maximum < math.inf else ""
        raise ValueError(f"{name} must be a finite number above 0{limit}, got {value!r}.")
    return float(value)


def check_choice(name: str, value: Any, allowed: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))}, got {value!r}.")
    return value
