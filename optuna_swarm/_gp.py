"""A small Gaussian process, written for speed on a few dozen points.

features: (n, n_features). targets: (n, n_outputs), with prior mean zero. The outputs share one
kernel, the sum of

- a Matérn-3/2 under a fitted metric;
- *detail*: a weak, short-range Matérn-3/2, which keeps the model unsure about directions that have
  seemed not to matter;
- *bowl*: a term in the squared distance from the origin, which learns whether edges are good;
- noise.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from optuna_swarm._types import Array

FIT_STEPS = 9
PRIOR_POINTS = 2  # weight of the belief that standardised targets have a signal variance of 1
JITTER = 1e-8


class LogNormal(NamedTuple):
    median: float
    spread: float  # standard deviation of the logarithm


@dataclass(frozen=True)
class Prior:
    """Beliefs about the kernel. Lengths are per square root of the number of parameters."""

    length: LogNormal
    noise: LogNormal
    detail: LogNormal
    detail_length: float
    shear: float
    bowl: float


@dataclass(frozen=True)
class Kernel:
    scales: Array
    shear: Array | None
    noise: float
    detail: float
    detail_scale: float
    bowl: float

    def lift(self, features: Array) -> Array:
        """(2, n, n_features + 3): for each Matérn, scaled features, squared norm, 1 and the bowl."""
        n, p = features.shape
        lifted = np.ones((2, n, p + 3))
        scaled = lifted[:, :, :p]
        np.multiply(features, self.scales, out=scaled[0])
        if self.shear is not None:
            scaled[0] = scaled[0] @ self.shear
        np.multiply(features, self.detail_scale, out=scaled[1])
        np.einsum("kij,kij->ki", scaled, scaled, out=lifted[:, :, p])
        # The squared norm of a uniform point in the centred cube has mean p/12 and variance p/180.
        radius = lifted[1, :, p] / self.detail_scale**2
        lifted[:, :, -1] = (radius - p / 12) * (self.bowl * (180 / p) ** 0.5)
        return lifted

    def between(self, a: Array, b: Array) -> Array:
        """Covariances between two lifted sets of points."""
        matern = _matern(_distances(a, b))
        matern[1] *= self.detail
        matern[0] += matern[1]
        matern[0] += a[0, :, -1:] * b[0, :, -1]
        return matern[0]


def _distances(a: Array, b: Array) -> Array:
    """One matrix product gives |a|² + |b|² − 2a·b."""
    paired = -2 * b[..., :-1]
    paired[..., -2], paired[..., -1] = 1, b[..., -3]
    squared = a[..., :-1] @ paired.swapaxes(-1, -2)
    return np.sqrt(np.abs(squared, out=squared), out=squared)


def _matern(r: Array) -> Array:
    decay = np.exp(-r)
    r += 1
    r *= decay
    return r


def _inverse_root(covariance: Array, noise: float) -> Array:
    """The inverse of the Cholesky factor of `covariance`, which gains `noise` on its diagonal."""
    covariance.flat[:: len(covariance) + 1] += noise
    factor, failed = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("the kernel matrix is not positive definite")
    return lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]


def _signal_variance(whitened: Array) -> Array:
    return ((whitened**2).sum(axis=0) + PRIOR_POINTS) / (len(whitened) + PRIOR_POINTS)


def fit_kernel(features: Array, targets: Array, owners: Array, n_sheared: int, prior: Prior) -> Kernel:
    """A few L-BFGS steps from the prior's centre toward the most probable kernel.

    `owners` maps each feature to its parameter, which has one length scale. The first `n_sheared`
    features may also mix, which lets the metric follow a diagonal valley.
    """
    (n, n_outputs), (_, p), d = targets.shape, features.shape, owners.max() + 1
    pairs = np.nonzero(np.tri(n_sheared, k=-1))
    unit = (3 / d) ** 0.5
    # The variables are log scales (d), log noise, log detail and shears, all standardised.
    counts = [d, 1, 1, len(pairs[0])]
    medians = [unit / prior.length.median, prior.noise.median, prior.detail.median, 1]
    centre = np.log(medians).repeat(counts)
    spreads = [prior.length.spread, prior.noise.spread, prior.detail.spread, prior.shear]
    spread = np.repeat(spreads, counts)

    def unpack(z: Array) -> Kernel:
        theta = centre + spread * z.clip(-4, 4)
        positive = np.exp(theta[: d + 2])
        shear = None
        if n_sheared > 1:
            shear = np.eye(p)
            shear[pairs] = theta[d + 2 :]
        noise, detail = positive[d] + JITTER, positive[d + 1]
        return Kernel(positive[owners], shear, noise, detail, unit / prior.detail_length, prior.bowl)

    start = np.zeros(len(centre))
    fixed = unpack(start).lift(features)[1]
    detail, bowl = _matern(_distances(fixed, fixed)), fixed[:, -1:] * fixed[:, -1]

    def loss(z: Array) -> tuple[float, Array]:
        kernel = unpack(z)
        lifted = kernel.lift(features)[0]
        r = _distances(lifted, lifted)
        decay = np.exp(-r)
        root = _inverse_root((1 + r) * decay + kernel.detail * detail + bowl, kernel.noise)
        whitened = root @ targets
        variance, weights = _signal_variance(whitened), root.T @ whitened
        value = (n + PRIOR_POINTS) / 2 * np.log(variance).sum()
        value -= n_outputs * np.log(root.diagonal()).sum()
        # Each by_x is the loss's gradient with respect to x; by_covariance is twice that.
        by_covariance = n_outputs * (root.T @ root) - (weights / variance) @ weights.T
        pull, embedded = decay * by_covariance, lifted[:, :p]
        by_embedded = pull @ embedded - pull.sum(axis=1)[:, None] * embedded
        scaled, gradient = features * kernel.scales, np.empty(len(z))
        if kernel.shear is not None:
            gradient[d + 2 :] = (scaled.T @ by_embedded)[pairs]
            by_embedded = by_embedded @ kernel.shear.T
        gradient[:d] = np.bincount(owners, (scaled * by_embedded).sum(axis=0))
        gradient[d] = kernel.noise * by_covariance.trace() / 2
        gradient[d + 1] = kernel.detail * np.vdot(by_covariance, detail) / 2
        return value + z @ z / 2, gradient * spread + z

    options = {"maxiter": FIT_STEPS, "maxfun": FIT_STEPS + 3, "ftol": 1e-3}
    return unpack(minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x)


class GaussianProcess:
    def __init__(self, kernel: Kernel, features: Array, targets: Array) -> None:
        self._kernel, self._known = kernel, kernel.lift(features)
        self._root = _inverse_root(kernel.between(self._known, self._known), kernel.noise)
        self._whitened = self._root @ targets
        self._variance = _signal_variance(self._whitened)
        self.noise = kernel.noise * self._variance
        self.denoised = targets - kernel.noise * (self._root.T @ self._whitened)

    def predict(self, features: Array) -> tuple[Array, Array]:
        """Mean and variance, each (n, n_outputs), without the noise."""
        lifted = self._kernel.lift(features)
        projected = self._kernel.between(lifted, self._known) @ self._root.T
        share = 1 + self._kernel.detail + lifted[0, :, -1] ** 2
        share -= np.einsum("ij,ij->i", projected, projected)
        return projected @ self._whitened, np.maximum(share, 1e-14)[:, None] * self._variance

    def assume(self, features: Array, floor: Array | float = -np.inf) -> Array:
        """Take these points as observed at their predicted values, but no lower than `floor`."""
        kernel, lifted = self._kernel, self._kernel.lift(features)
        projected = kernel.between(lifted, self._known) @ self._root.T
        mean = projected @ self._whitened
        believed = np.maximum(mean, floor)
        remaining = kernel.between(lifted, lifted) - projected @ projected.T
        root = _inverse_root(remaining, kernel.noise + JITTER)
        zeros = np.zeros(projected.T.shape)
        self._root = np.block([[self._root, zeros], [-root @ projected @ self._root, root]])
        self._whitened = np.vstack([self._whitened, root @ (believed - mean)])
        self._known = np.concatenate([self._known, lifted], axis=1)
        return believed
