"""What every kind of prior knowledge comes down to."""

from collections.abc import Callable
from typing import NamedTuple

from optuna_swarm._types import Array


class Prior(NamedTuple):
    """A belief about one space.

    Attributes:
        regret: from positions to how far behind the best they should score: 0 at the best, and 2
            to 3 in plainly bad places. A position has NaN for each parameter that it does not use.
        is_general: whether it rests on so many data sets that its bad places stay unpromising.
        pull: how strongly it draws the first trials toward its best.
        log_price: from positions to the logarithm of the time that they take, if it knows that.
    """

    regret: Callable[[Array], Array]
    is_general: bool = False
    pull: float = 1
    log_price: Callable[[Array], Array] | None = None
