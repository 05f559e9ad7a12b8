"""A model of what a trial will cost to run, for `cost=`."""

import numpy as np

from optuna_swarm._guided.regions import CAPACITY, WholeSpace
from optuna_swarm._study.history import History
from optuna_swarm._study.prices import PriceSource, read_prices
from optuna_swarm._surrogates.cache import FitCache
from optuna_swarm._surrogates.fitting import Hyperprior, LogNormal, best_fit, typical_kernel
from optuna_swarm._surrogates.gaussian_process import GaussianProcess
from optuna_swarm._surrogates.interface import Features, Observations
from optuna_swarm._surrogates.outliers import find_outliers
from optuna_swarm._types import Array

HYPERPRIOR = Hyperprior(
    length=LogNormal(1, 1),
    noise=LogNormal(0.03, 2),
    short_range_variance=LogNormal(0.01, 1),
    short_range_length=0.2,
    shear=0,
)
SLOPE = 2.0  # expected of the log price along a range, since most prices are power laws
N_FIRST = 16  # trials that always count: the later ones huddle, and these span the space
REFIT_EVERY = 4  # results, once there are that many
QUEUE_LOG_ODDS = 4  # against durations having included a wait


class PriceModel:
    """A Gaussian process of the log price. `misfit` is lower the better it explains the prices."""

    def __init__(self, history: History, numbers: Array, prices: Array) -> None:
        self._region = WholeSpace(history, numbers)
        features, logarithms = self._features(history.positions(numbers)), np.log(prices)[:, None]
        self._scale = logarithms.std() + 1e-9
        targets = (logarithms - logarithms.mean()) / self._scale
        layout = self._region.layout._replace(n_sheared=0)
        kept = ~find_outliers(Observations(features, targets), typical_kernel(layout, HYPERPRIOR))
        observations = Observations(features.take(kept), targets[kept])
        kernel, self.misfit = best_fit(observations, layout, HYPERPRIOR)
        self._surrogate = GaussianProcess(kernel, observations)

    def log_price(self, positions: Array) -> Array:
        """Relative to a typical trial's."""
        return self._scale * self._surrogate.mean(self._features(positions))[:, 0]

    def _features(self, positions: Array) -> Features:
        coordinates = self._region.features(positions).coordinates
        return Features(coordinates, SLOPE * coordinates)


def model_prices(
    history: History, finished: Array, source: PriceSource, fits: FitCache
) -> PriceModel | None:
    """None until two trials have a known price."""
    if len(finished) < 2:
        return None
    if len(finished) > N_FIRST:
        finished = finished[: len(finished) - len(finished) % REFIT_EVERY]
    numbers = np.union1d(finished[:N_FIRST], finished[-2 * CAPACITY :])

    def fit() -> PriceModel | None:
        readings = read_prices(history, numbers, source)
        known = np.flatnonzero(np.isfinite(readings).all(axis=0))
        known = np.union1d(known[:N_FIRST], known[N_FIRST - CAPACITY :])
        if len(known) < 2:
            return None
        try:
            plain, *queued = (PriceModel(history, numbers[known], each[known]) for each in readings)
        except np.linalg.LinAlgError:  # the search goes on, blind to prices
            return None
        return queued[0] if queued and queued[0].misfit + QUEUE_LOG_ODDS < plain.misfit else plain

    return fits.get(PriceModel, numbers.tobytes(), fit)
