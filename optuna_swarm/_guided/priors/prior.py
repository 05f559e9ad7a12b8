"""What every kind of prior knowledge comes down to."""

from collections.abc import Callable
from typing import NamedTuple

from optuna_swarm._types import Array

FIRST_PULL = 50


class Prior(NamedTuple):
    """A belief about one space.

    Attributes:
        regret: from positions to how far behind the best they should score: 0 at the best, and 2
            to 3 in plainly bad places. A position has NaN for each parameter that it does not use.
        first_pull: how strongly it draws the first trials toward its best.
        lasting_pull: how strongly it keeps later ones from its bad places, if it rests on enough
            data sets for that.
        log_price: from positions to the logarithm of the time that they take, if it knows that.
        readings: from positions to (n_readings, n) regrets, if it depends on something that only
            results can show. The first reading is the usual one.
    """

    regret: Callable[[Array], Array]
    first_pull: float = FIRST_PULL
    lasting_pull: float = 0
    log_price: Callable[[Array], Array] | None = None
    readings: Callable[[Array], Array] | None = None
