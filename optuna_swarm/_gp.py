"""A small Gaussian process, written for speed on about a hundred points.

features: (n, n_features). targets: (n, n_outputs), with prior mean zero. The outputs share one
kernel: Matérn-5/2 under a fitted metric, plus a short-range Matérn that keeps the model unsure
about directions that have seemed not to matter, plus noise.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from optuna_swarm._types import Array
from optuna_swarm._knobs import K


@dataclass(frozen=True)
class Prior:
    """Log-normal priors, each as (median, standard deviation of the logarithm)."""

    length: tuple[float, float]
    noise: tuple[float, float]
    detail: tuple[float, float]
    detail_length: float
    shear: float


@dataclass(frozen=True)
class Kernel:
    scales: Array
    shear: Array | None
    noise: float
    detail: float
    detail_length: float

    def embed(self, features: Array) -> Array:
        scaled = features * self.scales
        return scaled if self.shear is None else scaled @ self.shear

    def between(self, a: Array, b: Array) -> Array:
        covariance = _matern(_distances(self.embed(a), self.embed(b)))
        if self.detail_length:
            covariance += self.detail * _matern(_distances(a / self.detail_length, b / self.detail_length))
        return covariance


def _distances(a: Array, b: Array) -> Array:
    """√5 times the Euclidean distances."""
    squared = a @ (-10 * b.T)
    squared += 5 * np.einsum("ij,ij->i", a, a)[:, None]
    squared += 5 * np.einsum("ij,ij->i", b, b)
    return np.sqrt(np.abs(squared, out=squared), out=squared)


def _matern(r: Array) -> Array:
    polynomial = r / 3
    polynomial += 1
    polynomial *= r
    polynomial += 1
    polynomial *= np.exp(np.negative(r))
    return polynomial


def _inverse_factor(covariance: Array, noise: float) -> Array:
    """The inverse of the Cholesky factor of `covariance`, which gains `noise` on its diagonal."""
    covariance.flat[:: len(covariance) + 1] += noise
    factor, info = lapack.dpotrf(covariance, lower=True)
    if info:
        raise np.linalg.LinAlgError("the kernel matrix is not positive definite")
    return lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]


def fit_kernel(features: Array, targets: Array, owners: Array, n_numeric: int, prior: Prior) -> Kernel:
    """The most probable kernel, with the signal's variance profiled out.

    `owners` maps each feature to its parameter, which has one length scale. The first `n_numeric`
    features may also be sheared, which lets the metric follow a diagonal valley.
    """
    (n, n_outputs), d = targets.shape, owners.max() + 1
    pairs = np.tril_indices(n_numeric if prior.shear else 0, -1)
    centre = np.zeros(d + 2 + len(pairs[0]))
    spread = np.full(len(centre), float(prior.shear))
    centre[:d], spread[:d] = -np.log(prior.length[0]), prior.length[1]
    centre[d], spread[d] = np.log(prior.noise[0]), prior.noise[1]
    centre[d + 1], spread[d + 1] = np.log(prior.detail[0]), prior.detail[1]
    short = features / (prior.detail_length or 1)
    detail = _matern(_distances(short, short)) * bool(prior.detail_length)

    def unpack(z: Array) -> Kernel:
        theta = centre + spread * z.clip(-6, 6)
        positive = np.exp(theta[: d + 2])
        shear = None
        if len(pairs[0]):
            shear = np.eye(len(owners))
            shear[pairs] = theta[d + 2 :]
        return Kernel(positive[owners], shear, positive[d] + 1e-10, positive[d + 1], prior.detail_length)

    def loss(z: Array) -> tuple[float, Array]:
        kernel = unpack(z)
        embedded = kernel.embed(features)
        r = _distances(embedded, embedded)
        decay = np.exp(-r)
        slope = (1 + r) * decay
        root = _inverse_factor(slope + r * r * decay / 3 + kernel.detail * detail, kernel.noise)
        precision = root.T @ root
        weights = precision @ targets
        variance = ((weights * targets).sum(axis=0) + K.v0) / (n + K.v0) + 1e-12
        value = (n + K.v0) / 2 * np.log(variance).sum() - n_outputs * np.log(root.diagonal()).sum()
        by_covariance = n_outputs * precision - (weights / variance) @ weights.T  # twice
        slope *= by_covariance
        by_embedded = 5 / 3 * (slope @ embedded - slope.sum(axis=1)[:, None] * embedded)
        scaled, gradient = features * kernel.scales, np.empty(len(z))
        if kernel.shear is not None:
            gradient[d + 2 :] = (scaled.T @ by_embedded)[pairs]
            by_embedded = by_embedded @ kernel.shear.T
        gradient[:d] = np.bincount(owners, (scaled * by_embedded).sum(axis=0))
        gradient[d] = kernel.noise * by_covariance.trace() / 2
        gradient[d + 1] = kernel.detail * np.vdot(by_covariance, detail) / 2
        return value + z @ z / 2, gradient * spread + z

    options = {"maxiter": K.iters, "maxfun": K.iters + 3, "ftol": K.ftol}
    return unpack(minimize(loss, np.zeros(len(centre)), jac=True, method="L-BFGS-B", options=options).x)


class GaussianProcess:
    def __init__(self, kernel: Kernel, features: Array, targets: Array) -> None:
        self._kernel, self._features = kernel, features
        self._root = _inverse_factor(kernel.between(features, features), kernel.noise)
        self._whitened = self._root @ targets
        self._variance = ((self._whitened**2).sum(axis=0) + K.v0) / (len(targets) + K.v0) + 1e-12
        self.fitted = targets - kernel.noise * (self._root.T @ self._whitened)

    def predict(self, features: Array) -> tuple[Array, Array]:
        """Mean and standard deviation, each (n, n_outputs), without the noise."""
        projected = self._kernel.between(features, self._features) @ self._root.T
        unexplained = 1 + self._kernel.detail * bool(self._kernel.detail_length) - np.einsum("ij,ij->i", projected, projected)
        deviation = np.sqrt(np.maximum(unexplained, 1e-14)[:, None] * self._variance)
        return projected @ self._whitened, deviation

    def assume(self, features: Array, floor: Array) -> None:
        """Take these points as observed at their predicted values, but no better than `floor`."""
        kernel = self._kernel
        projected = kernel.between(features, self._features) @ self._root.T
        mean = projected @ self._whitened
        remaining = kernel.between(features, features) - projected @ projected.T
        root = _inverse_factor(remaining, kernel.noise + 1e-8)
        n, k = len(self._features), len(features)
        self._root = np.block([[self._root, np.zeros((n, k))], [-root @ projected @ self._root, root]])
        self._whitened = np.vstack([self._whitened, root @ (np.maximum(mean, floor) - mean)])
        self._features = np.vstack([self._features, features])
