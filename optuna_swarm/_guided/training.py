"""Training a term's surrogate: its kernel on the settled trials, its posterior on all.

The *settled* trials are the first finished ones, in a number that grows in jumps. So one fit serves
several trials, and any process that reads the same trials gets the same fit.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from optuna_swarm._guided.priors.beliefs import Beliefs
from optuna_swarm._guided.priors.prior import Prior
from optuna_swarm._guided.regimes import Regime
from optuna_swarm._guided.regions import Region
from optuna_swarm._study.history import History
from optuna_swarm._study.ranking import Ranking, rank_trials
from optuna_swarm._surrogates.cache import FitCache
from optuna_swarm._surrogates.fitting import Hyperprior, fit_kernel, typical_kernel
from optuna_swarm._surrogates.gaussian_process import GaussianProcess
from optuna_swarm._surrogates.interface import Features, Observations, Surrogate
from optuna_swarm._surrogates.kernel import Kernel
from optuna_swarm._types import Array


class TrainingSet(NamedTuple):
    numbers: Array
    targets: Array  # (n, n_outputs)
    variances: Array | float = 0.0


class Trained(NamedTuple):
    numbers: Array
    features: Features
    targets: Array
    surrogate: Surrogate


type Collect = Callable[[History, Ranking, Region, Regime], TrainingSet]


class Trainer:
    """Trains the surrogates of one turn, each at most once.

    Args:
        fits: None for a ranking that holds for this turn only. All of its trials are settled.
        n_needed: how many of the finished trials must count as settled, at the least.
    """

    def __init__(
        self,
        history: History,
        ranking: Ranking,
        regime: Regime,
        pinned: Array | None,
        fits: FitCache | None,
        n_needed: int,
        priors: list[Prior],
    ) -> None:
        self._history, self._ranking, self._regime = history, ranking, regime
        n = len(ranking.finished)
        if fits is None:
            fits, n_needed = FitCache(), n
        self._pinned, self._fits = pinned, fits
        self._settled = ranking.finished[: max(n - n % regime.refit_interval(n), n_needed)]
        pinned_key = None if pinned is None else pinned.tobytes()
        self._key = self._settled[0], self._settled[-1], len(self._settled), len(priors), pinned_key
        self._collected: dict[tuple[Collect, bool], tuple[Array, Observations]] = {}
        self._trained: dict[Collect, Trained] = {}
        self.region = fits.get(
            regime.name, self._key, lambda: regime.region(history, self._settled_ranking.numbers)
        )

        self.beliefs: Beliefs | None = None
        if priors and regime.uses_priors:
            self.beliefs = fits.get(
                Beliefs, self._key, lambda: Beliefs(priors, history, self._settled_ranking)
            )

    def features(self, positions: Array) -> Features:
        """The region's, with a trend for each prior."""
        features = self.region.features(positions)
        if self.beliefs is None:
            return features
        return features._replace(trend=np.hstack([features.trend, self.beliefs.trends(positions)]))

    def train(self, collect: Collect, hyperprior: Hyperprior) -> Trained:
        """A surrogate of the training set that `collect` draws from a ranking."""
        if collect not in self._trained:
            numbers, observations = self._collect(collect, self._ranking)
            surrogate = GaussianProcess(self._kernel(collect, hyperprior), observations)
            self._trained[collect] = Trained(numbers, *observations[:2], surrogate)
        return self._trained[collect]

    def settled_noise(self, collect: Collect, hyperprior: Hyperprior) -> Array:
        """The noise that such a surrogate sees in the settled trials."""

        def measure() -> Array:
            _, observations = self._collect(collect, self._settled_ranking)
            return GaussianProcess(self._kernel(collect, hyperprior), observations).noise

        return self._fits.get((self._regime.name, collect, "noise"), self._key, measure)

    def _kernel(self, collect: Collect, hyperprior: Hyperprior) -> Kernel:
        def fit() -> Kernel:
            if not self._regime.fits_kernel:
                return typical_kernel(self.region.layout, hyperprior)
            _, observations = self._collect(collect, self._settled_ranking)
            return fit_kernel(observations, self.region.layout, hyperprior)

        return self._fits.get((self._regime.name, collect), self._key, fit)

    def _collect(self, collect: Collect, ranking: Ranking) -> tuple[Array, Observations]:
        key = collect, ranking is self._ranking
        if key not in self._collected:
            numbers, targets, variances = collect(self._history, ranking, self.region, self._regime)
            features = self.features(self._history.positions(numbers))
            self._collected[key] = numbers, Observations(features, targets, variances)
        return self._collected[key]

    @cached_property
    def _settled_ranking(self) -> Ranking:
        if len(self._settled) == len(self._ranking.finished) and self._ranking.n_objectives == 1:
            return self._ranking
        rng = np.random.default_rng(len(self._settled))
        return rank_trials(self._history, self._settled, rng, self._pinned)
