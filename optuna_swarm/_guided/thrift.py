"""How much a turn cares about what its trial will cost to run.

The gain in cheap places runs out, so a dear optimum is still found.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from optuna_swarm._guided.price_model import PriceModel, model_prices
from optuna_swarm._guided.priors.prior import Prior
from optuna_swarm._strategy import Request
from optuna_swarm._study.prices import PriceSource
from optuna_swarm._study.race_record import read_record
from optuna_swarm._study.ranking import Ranking
from optuna_swarm._types import Array

WEIGHT = 1.5  # of a measured price's logarithm
SMALL_DATA_WEIGHT = 0.5  # of a built-in one, where much of a trial's time is overhead


class Thrift(NamedTuple):
    """`penalty` takes positions, and is in the acquisition's units.

    `is_measured` if it comes from the study's own trials.
    """

    penalty: Callable[[Array], Array]
    is_measured: bool


def choose_thrift(
    request: Request, ranking: Ranking, priors: list[Prior], source: PriceSource | None
) -> Thrift | None:
    """By the prices of `cost=`, or else by built-in ones if the study races to save time."""
    history = request.history
    if source is not None and (
        model := model_prices(history, ranking.finished, source, request.fits)
    ):
        return Thrift(partial(_penalty, model), is_measured=True)
    builtin = next((prior.log_price for prior in priors if prior.log_price), None)
    if builtin and len(ranking) and (race := read_record(history.trials[ranking.numbers[0]])):
        weight = SMALL_DATA_WEIGHT if race.is_on_small_data else 1
        return Thrift(lambda positions: weight * builtin(positions), is_measured=False)
    return None


def _penalty(model: PriceModel, positions: Array) -> Array:
    """A typical trial's price is added, since even the cheapest trial uses up a turn."""
    return WEIGHT * np.logaddexp(model.log_price(positions), 0)
