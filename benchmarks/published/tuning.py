"""Tunes a support vector machine on standardised features, by cross-validation."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.preprocessing import StandardScaler

from benchmarks.published.methods import Box, search
from benchmarks.runs import Budget

N_FOLDS = 5

type Loss = Callable[[np.ndarray, np.ndarray], float]


class Fold(NamedTuple):
    """A split that is standardised once, by its training rows, as a pipeline would at every fit."""

    X_train: np.ndarray
    y_train: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> Fold:
        scaler = StandardScaler().fit(X[train])
        return cls(scaler.transform(X[train]), y[train], scaler.transform(X[test]), y[test])

    def test_loss(self, model: Any, loss: Loss) -> float:
        return loss(self.y_test, model.fit(self.X_train, self.y_train).predict(self.X_test))


class Tuned(NamedTuple):
    params: dict[str, float]
    curve: np.ndarray  # the best cross-validated loss after each evaluation
    n_fits: int


class CrossValidation:
    """The mean loss of `model(**params)` over the splits. A repeat is looked up, not fitted."""

    def __init__(
        self, model: type, loss: Loss, X: np.ndarray, y: np.ndarray, splits: Iterable[Any]
    ) -> None:
        self.model, self.loss = model, loss
        self.folds = [Fold.of(X, y, *split) for split in splits]
        self.cost = cache(self._cost)

    def _cost(self, **params: float) -> float:
        with config_context(assume_finite=True, skip_parameter_validation=True):
            return np.mean([fold.test_loss(self.model(**params), self.loss) for fold in self.folds])

    def fix(self, params: dict[str, float]) -> Tuned:
        return self._tuned(params, [self.cost(**params)])

    def tune(self, method: str, exponents: Box, budget: Budget, seed: int) -> Tuned:
        """Search the base-10 logarithms of the parameters."""
        if method == "untuned":
            return self.fix({})

        def params(point: np.ndarray) -> dict[str, float]:
            return dict(zip(exponents, 10**point, strict=True))

        log = search(method, lambda point: self.cost(**params(point)), exponents, budget, seed)
        return self._tuned(params(log.best_point), log.costs)

    def _tuned(self, params: dict[str, float], costs: list[float]) -> Tuned:
        n_fits = len(self.folds) * self.cost.cache_info().misses
        return Tuned(params, np.minimum.accumulate(costs), n_fits)
