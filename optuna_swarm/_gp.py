"""A small Gaussian process, written for speed on a few dozen points.

features: (n, n_features + 1), the last column being a trend that enters linearly.
targets: (n, n_outputs), with prior mean zero. The outputs share one kernel, the sum of

- a Matérn-3/2 under a fitted metric, which scales, bends and mixes the features;
- *detail*: a weak, short-range Matérn-3/2, which keeps the model unsure about directions that have
  seemed not to matter;
- the trend;
- noise.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from optuna_swarm._numerics import descend, product
from optuna_swarm._types import Array

FIT_STEPS = 8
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
    shear: float  # standard deviation of each entry that mixes two parameters
    bend: float = 0  # and of each feature's bend


@dataclass(frozen=True)
class Kernel:
    scales: Array
    bends: Array  # x + bend·x² lets one end of a range matter more than the other
    shear: Array | None  # mixes the first few features
    noise: float
    detail: float
    detail_scale: float

    def stretch(self, features: Array) -> Array:
        x = features[:, :-1]
        return (1 + self.bends * x) * x * self.scales

    def lift(self, features: Array) -> Array:
        """(2, n, n_features + 3): for each Matérn, scaled features, squared norm, 1, the trend."""
        lifted = np.empty((2, len(features), features.shape[1] + 2))
        scaled = lifted[:, :, :-3]
        scaled[0] = self.stretch(features)
        if self.shear is not None:
            k = len(self.shear)
            scaled[0, :, :k] = scaled[0, :, :k] @ self.shear
        scaled[1] = features[:, :-1] * self.detail_scale
        lifted[:, :, -3] = np.einsum("kij,kij->ki", scaled, scaled)
        lifted[:, :, -2], lifted[:, :, -1] = 1, features[:, -1]
        return lifted

    def between(self, a: Array, b: Array) -> Array:
        """Covariances between two lifted sets of points."""
        main, detail = _matern(_distances(a, b))
        detail *= self.detail
        main += detail
        main += a[0, :, -1:] * b[0, :, -1]
        return main


def _distances(a: Array, b: Array) -> Array:
    """One matrix product gives |a|² + |b|² − 2a·b."""
    paired = -2 * b[..., :-1]
    paired[..., -2], paired[..., -1] = 1, b[..., -3]
    squared = product(a[..., :-1], paired.swapaxes(-1, -2))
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


class Evidence:
    """How probable each kernel is, given the data and the prior.

    The variables `z` are, in units of their prior spreads: a log scale for each parameter, the log
    noise, the log detail, a bend for each feature, and the shears.

    Args:
        owners: the parameter to which each feature belongs.
        n_sheared: how many of the first features may mix, so that the metric can follow a
            diagonal valley.
    """

    def __init__(
        self, features: Array, targets: Array, owners: Array, n_sheared: int, prior: Prior
    ) -> None:
        self._features, self._targets, self._owners = features, targets, owners
        self._n_params, self._pairs = owners.max() + 1, np.nonzero(np.tri(n_sheared, k=-1))
        self._n_sheared = n_sheared
        unit = (3 / self._n_params) ** 0.5  # the 3 is the Matérn's own factor
        counts = [self._n_params, 1, 1, len(owners), len(self._pairs[0])]
        medians = [unit / prior.length.median, prior.noise.median, prior.detail.median, 1, 1]
        spreads = [
            prior.length.spread,
            prior.noise.spread,
            prior.detail.spread,
            prior.bend,
            prior.shear,
        ]
        self._centre, self._spread = np.log(medians).repeat(counts), np.repeat(spreads, counts)
        self._detail_scale, self.n_variables = unit / prior.detail_length, sum(counts)
        fixed = self.kernel(np.zeros(self.n_variables)).lift(features)[1]
        self._detail, self._trend = _matern(_distances(fixed, fixed)), fixed[:, -1:] * fixed[:, -1]

    def best_kernel(self) -> Kernel:
        """A few steps from the prior's centre: fitting to convergence measured no better."""
        return self.kernel(descend(self.loss, np.zeros(self.n_variables), FIT_STEPS))

    def kernel(self, z: Array) -> Kernel:
        d, shear = self._n_params, None
        theta = self._centre + self._spread * z.clip(-4, 4)
        positive = np.exp(theta[: d + 2])
        bends, shears = theta[d + 2 :][: len(self._owners)], theta[d + 2 + len(self._owners) :]
        if len(shears):
            shear = np.eye(self._n_sheared)
            shear[self._pairs] = shears
        noise, detail = positive[d] + JITTER, positive[d + 1]
        return Kernel(positive[self._owners], bends, shear, noise, detail, self._detail_scale)

    def loss(self, z: Array) -> tuple[float, Array]:
        """The negative log posterior, with the signal's variance profiled out, and its gradient."""
        (n, n_outputs), kernel = self._targets.shape, self.kernel(z)
        lifted = kernel.lift(self._features)[0]
        r = _distances(lifted, lifted)
        decay = np.exp(-r)
        covariance = (1 + r) * decay + kernel.detail * self._detail + self._trend
        root = _inverse_root(covariance, kernel.noise)
        whitened = root @ self._targets
        variance, weights = _signal_variance(whitened), root.T @ whitened
        value = (n + PRIOR_POINTS) / 2 * np.log(variance).sum()
        value -= n_outputs * np.log(root.diagonal()).sum()
        # Each by_x is the gradient with respect to x; by_covariance is twice that.
        by_covariance = n_outputs * product(root.T, root) - (weights / variance) @ weights.T
        pull, embedded = decay * by_covariance, lifted[:, :-3]
        by_embedded = product(pull, embedded) - pull.sum(axis=1)[:, None] * embedded
        stretched, k, by_shear = kernel.stretch(self._features), self._n_sheared, np.empty(0)
        if kernel.shear is not None:
            by_shear = (stretched[:, :k].T @ by_embedded[:, :k])[self._pairs]
            by_embedded[:, :k] = by_embedded[:, :k] @ kernel.shear.T
        by_scale = np.bincount(self._owners, (stretched * by_embedded).sum(axis=0))
        by_bend = (self._features[:, :-1] ** 2 * by_embedded).sum(axis=0) * kernel.scales
        by_noise = kernel.noise * by_covariance.trace() / 2
        by_detail = kernel.detail * np.vdot(by_covariance, self._detail) / 2
        gradient = np.concatenate([by_scale, [by_noise, by_detail], by_bend, by_shear])
        return value + z @ z / 2, gradient * self._spread + z


class GaussianProcess:
    def __init__(self, kernel: Kernel, features: Array, targets: Array) -> None:
        self._kernel, self._known = kernel, kernel.lift(features)
        self._root = _inverse_root(kernel.between(self._known, self._known), kernel.noise)
        self._whitened = self._root @ targets
        if not np.isfinite(self._whitened).all():
            raise np.linalg.LinAlgError("the model's weights are not finite")
        self._variance = _signal_variance(self._whitened)
        self.noise = kernel.noise * self._variance
        self.denoised = targets - kernel.noise * (self._root.T @ self._whitened)

    def predict(self, features: Array) -> tuple[Array, Array]:
        """Mean and variance, each (n, n_outputs), without the noise."""
        lifted = self._kernel.lift(features)
        projected = product(self._kernel.between(lifted, self._known), self._root.T)
        share = 1 + self._kernel.detail + lifted[0, :, -1] ** 2
        share -= np.einsum("ij,ij->i", projected, projected)
        return projected @ self._whitened, np.maximum(share, 1e-14)[:, None] * self._variance

    def assume(self, features: Array, floor: Array | float = -np.inf) -> Array:
        """Take these points as observed at their predicted values, but no lower than `floor`."""
        kernel, lifted = self._kernel, self._kernel.lift(features)
        projected = product(kernel.between(lifted, self._known), self._root.T)
        mean = projected @ self._whitened
        believed = np.maximum(mean, floor)
        remaining = kernel.between(lifted, lifted) - projected @ projected.T
        root = _inverse_root(remaining, kernel.noise + JITTER)
        zeros = np.zeros(projected.T.shape)
        self._root = np.block([[self._root, zeros], [product(-root @ projected, self._root), root]])
        self._whitened = np.vstack([self._whitened, root @ (believed - mean)])
        self._known = np.concatenate([self._known, lifted], axis=1)
        return believed
