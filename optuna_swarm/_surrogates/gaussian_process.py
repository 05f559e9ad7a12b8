"""A Gaussian process, written for speed on a few dozen points. Its outputs share one kernel."""

from collections.abc import Callable

import numpy as np

from optuna_swarm._surrogates.blas import inverse_cholesky, product
from optuna_swarm._surrogates.interface import Features, Observations
from optuna_swarm._surrogates.kernel import Embedding, Kernel
from optuna_swarm._types import Array

PRIOR_POINTS = 2  # weight of the belief that standardised targets have a signal variance of 1
JITTER = 1e-8
MIN_VARIANCE = 1e-14  # as a share of the signal's; rounding could take it below zero


class GaussianProcess:
    """The posterior given a kernel and observations. It is a `Surrogate`."""

    def __init__(self, kernel: Kernel, observations: Observations) -> None:
        features, targets, variances = observations
        noise = np.broadcast_to(kernel.noise + variances, len(targets))
        self._kernel, self._observed = kernel, kernel.embed(features)
        covariance = kernel.covariance(self._observed, self._observed)
        self._whitener = inverse_cholesky(covariance, noise)
        self._whitened = self._whitener @ targets
        if not np.isfinite(self._whitened).all():
            raise np.linalg.LinAlgError("the model's weights are not finite")
        self._signal_variance = signal_variance(self._whitened)
        self.noise = kernel.noise * self._signal_variance
        self.denoised = targets - noise[:, None] * (self._whitener.T @ self._whitened)

    def predict(self, features: Features) -> tuple[Array, Array]:
        points = self._kernel.embed(features)
        projected = self._project(points)
        unexplained = self._kernel.variance(points) - np.vecdot(projected, projected)
        variance = np.maximum(unexplained, MIN_VARIANCE)[:, None] * self._signal_variance
        return projected @ self._whitened, variance

    def mean(self, features: Features) -> Array:
        """Quicker than `predict`."""
        covariance = self._kernel.covariance(self._kernel.embed(features), self._observed)
        return covariance @ (self._whitener.T @ self._whitened)

    def covariances_with(self, others: Features) -> Callable[[Features], Array]:
        fixed = self._kernel.embed(others)
        fixed_projected = self._project(fixed)

        def covariances(features: Features) -> Array:
            points = self._kernel.embed(features)
            explained = product(self._project(points), fixed_projected.T)
            return (self._kernel.covariance(points, fixed) - explained) * self._signal_variance[0]

        return covariances

    def z_scores(self, regressors: Array) -> Array:
        """For each column, its effect on the first output if it were added, in standard errors."""
        whitened = self._whitener @ regressors
        standard_errors = np.linalg.norm(whitened, axis=0) * self._signal_variance[0] ** 0.5
        return self._whitened[:, 0] @ whitened / standard_errors

    def condition_on(self, features: Features, floor: Array | float = -np.inf) -> Array:
        points = self._kernel.embed(features)
        projected = self._project(points)
        mean = projected @ self._whitened
        believed = np.maximum(mean, floor)
        # The factor grows by a block, so the points already observed are not factorised again.
        unexplained = self._kernel.covariance(points, points) - projected @ projected.T
        corner = inverse_cholesky(unexplained, self._kernel.noise + JITTER)
        below = product(-corner @ projected, self._whitener)
        self._whitener = np.block([[self._whitener, np.zeros(below.T.shape)], [below, corner]])
        self._whitened = np.vstack([self._whitened, corner @ (believed - mean)])
        self._observed = self._observed.extended(points)
        return believed

    def _project(self, points: Embedding) -> Array:
        """Each point's covariances with the whitened observations."""
        return product(self._kernel.covariance(points, self._observed), self._whitener.T)


def signal_variance(whitened: Array) -> Array:
    return ((whitened**2).sum(axis=0) + PRIOR_POINTS) / (len(whitened) + PRIOR_POINTS)
