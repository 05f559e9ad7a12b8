"""How much a turn cares about what its trial will cost to run.

The gain in cheap places runs out, so a dear optimum is still found.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from optuna_swarm._guided.price_model import model_prices
from optuna_swarm._guided.priors.prior import Prior
from optuna_swarm._strategy import Request
from optuna_swarm._study.prices import PriceSource
from optuna_swarm._study.race_record import read_record
from optuna_swarm._study.ranking import Ranking
from optuna_swarm._types import Array

# Of a measured price, to which a typical trial's is added: however cheap a trial is, it uses up a
# turn. So the dear is shunned, while little is given up for the cheapest.
WEIGHT = 1.5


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
        log_price = model.log_price
        return Thrift(lambda at: WEIGHT * np.logaddexp(log_price(at), 0), is_measured=True)
    builtin = next((prior.log_price for prior in priors if prior.log_price), None)
    if builtin and len(ranking) and read_record(history.trials[ranking.numbers[0]]):
        return Thrift(builtin, is_measured=False)
    return None
