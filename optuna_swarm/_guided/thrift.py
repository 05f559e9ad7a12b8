"""How much a turn cares about what its trial will cost to run.

The gain in cheap places runs out, so a dear optimum is still found.
"""

from collections.abc import Callable
from typing import NamedTuple

from optuna_swarm._guided.price_model import model_prices
from optuna_swarm._guided.priors.prior import Prior
from optuna_swarm._strategy import Request
from optuna_swarm._study.prices import PriceSource
from optuna_swarm._study.race_record import read_record
from optuna_swarm._study.ranking import Ranking
from optuna_swarm._types import Array

# Measured prices count for more while any trial teaches much, as in cost cooling (Lee and
# colleagues, 2020). The second weight is divided by the number of trials.
WEIGHT, EARLY_WEIGHT = 0.3, 20
BUILTIN_WEIGHT = 1


class Thrift(NamedTuple):
    """`log_price` takes positions. `is_measured` if it comes from the study's own trials."""

    log_price: Callable[[Array], Array]
    weight: float
    is_measured: bool


def choose_thrift(
    request: Request, ranking: Ranking, priors: list[Prior], source: PriceSource | None
) -> Thrift | None:
    """By the prices of `cost=`, or else by built-in ones if the study races to save time."""
    history = request.history
    if source is not None and (
        model := model_prices(history, ranking.finished, source, request.fits)
    ):
        return Thrift(model.log_price, WEIGHT + EARLY_WEIGHT / history.size, is_measured=True)
    builtin = next((prior.log_price for prior in priors if prior.log_price), None)
    if builtin and len(ranking) and read_record(history.trials[ranking.numbers[0]]):
        return Thrift(builtin, BUILTIN_WEIGHT, is_measured=False)
    return None
