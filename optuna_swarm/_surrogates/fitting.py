"""Fitting a kernel: the most probable hyperparameters, given the data and a hyperprior."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from optuna_swarm._surrogates.blas import inverse_cholesky, product
from optuna_swarm._surrogates.gaussian_process import JITTER, PRIOR_POINTS, signal_variance
from optuna_swarm._surrogates.interface import Observations
from optuna_swarm._surrogates.kernel import Kernel, distances, matern, with_bowl
from optuna_swarm._surrogates.lbfgs import minimise
from optuna_swarm._types import Array

FIT_STEPS = 8  # from the hyperprior's centre: fitting to convergence measured no better
MIN_TO_SEE_NOISE = 10  # observations
NOISE_LOG_ODDS = 1.0  # against heavy noise
HOPELESS = 12  # log odds against it at its centre, from which fitting it is not worth the time
MAX_DEVIATIONS = 4  # of a hyperparameter from that centre


class LogNormal(NamedTuple):
    median: float
    spread: float = 0  # standard deviation of the logarithm


ABSENT = LogNormal(0)


class HeavyNoise(NamedTuple):
    """What a hyperprior becomes if the data are noisy: only a smooth shape can be made out."""

    noise: LogNormal
    length: LogNormal
    bowl: float = 0


@dataclass(frozen=True)
class Hyperprior:
    """Beliefs about the kernel. Lengths are per square root of the number of parameters."""

    length: LogNormal
    noise: LogNormal
    shear: float  # standard deviation of each entry that mixes two parameters
    input_warp: float = 0  # and of each coordinate's warp
    bowl: float = 0  # and of each coordinate's parabola
    short_range_variance: LogNormal = ABSENT
    short_range_length: float = 1
    heavy_noise: HeavyNoise | None = None  # a rival belief, which is fitted too


class Layout(NamedTuple):
    """How the features relate to the parameters.

    Attributes:
        owners: the parameter to which each coordinate belongs. Those of one share a length scale.
        n_sheared: how many of the first coordinates may mix, to follow a diagonal valley.
        n_active: how many of the parameters one trial has, if not all.
    """

    owners: Array
    n_sheared: int
    n_active: int | None = None

    @property
    def unit(self) -> float:
        """The scale that goes with a length of 1. The 3 is the Matérn's own factor."""
        return (3 / (self.n_active or self.owners.max() + 1)) ** 0.5


class _Group(NamedTuple):
    """Variables that share a normal prior."""

    size: int
    centre: float
    spread: float


def fit_kernel(observations: Observations, layout: Layout, prior: Hyperprior) -> Kernel:
    """Under the hyperprior, or under its rival with heavy noise if that is more probable."""
    kernel, loss = best_fit(observations, layout, prior)
    if not prior.heavy_noise or len(observations.targets) < MIN_TO_SEE_NOISE:
        return kernel
    rival = KernelPosterior(observations, layout, replace(prior, **prior.heavy_noise._asdict()))
    z, rival_loss = minimise(rival.loss, np.zeros(rival.n_variables), FIT_STEPS, loss + HOPELESS)
    return rival.kernel(z) if rival_loss + NOISE_LOG_ODDS < loss else kernel


def typical_kernel(layout: Layout, prior: Hyperprior) -> Kernel:
    """The hyperprior's centre, from which a fit starts."""
    return Kernel(
        scales=np.full(len(layout.owners), layout.unit / prior.length.median),
        input_warps=np.zeros(len(layout.owners)),
        shear=None,
        noise=prior.noise.median,
        short_range_variance=prior.short_range_variance.median,
        short_range_scale=layout.unit / prior.short_range_length,
        bowl=prior.bowl,
    )


def best_fit(observations: Observations, layout: Layout, prior: Hyperprior) -> tuple[Kernel, float]:
    """The kernel, and its negative log posterior."""
    posterior = KernelPosterior(observations, layout, prior)
    z, loss = minimise(posterior.loss, np.zeros(posterior.n_variables), FIT_STEPS)
    return posterior.kernel(z), loss


class KernelPosterior:
    """The marginal likelihood times the hyperprior.

    Its variables `z` are, in units of their prior spreads: a log scale for each parameter, the log
    noise, a log factor on the short-range variance, a warp for each coordinate, and the shears.
    """

    def __init__(self, observations: Observations, layout: Layout, prior: Hyperprior) -> None:
        features, self._targets, self._variances = observations
        self._coordinates, self._layout = features.coordinates, layout
        self._shear_entries = np.nonzero(np.tri(layout.n_sheared, k=-1))
        n_params = layout.owners.max() + 1
        typical = self._typical = typical_kernel(layout, prior)
        groups = [
            _Group(n_params, np.log(typical.scales[0]), prior.length.spread),
            _Group(1, np.log(typical.noise), prior.noise.spread),
            _Group(1, 0, prior.short_range_variance.spread),
            _Group(len(layout.owners), 0, prior.input_warp),
            _Group(len(self._shear_entries[0]), 0, prior.shear),
        ]
        counts = [group.size for group in groups]
        self.n_variables = sum(counts)
        self._groups = [slice(*ends) for ends in pairwise(np.cumsum([0, *counts]).tolist())]
        self._centre = np.repeat([group.centre for group in groups], counts)
        self._spread = np.repeat([group.spread for group in groups], counts)
        # The other two parts of the kernel keep their shape while it is fitted.
        scaled = features.coordinates * typical.short_range_scale
        self._short_range = matern(distances(scaled, scaled))
        trend = with_bowl(features, typical.bowl)
        self._trend = trend @ trend.T

    def kernel(self, z: Array) -> Kernel:
        values = self._centre + self._spread * z.clip(-MAX_DEVIATIONS, MAX_DEVIATIONS)
        log_scales, log_noise, log_short_range, warps, shears = (values[g] for g in self._groups)
        shear = None
        if len(shears):
            shear = np.eye(self._layout.n_sheared)
            shear[self._shear_entries] = shears
        return Kernel(
            scales=np.exp(log_scales)[self._layout.owners],
            input_warps=warps,
            shear=shear,
            noise=np.exp(log_noise)[0] + JITTER,
            short_range_variance=self._typical.short_range_variance * np.exp(log_short_range)[0],
            short_range_scale=self._typical.short_range_scale,
            bowl=self._typical.bowl,
        )

    def loss(self, z: Array) -> tuple[float, Array]:
        """The negative log posterior, with the signal's variance profiled out, and its gradient."""
        (n, n_outputs), kernel = self._targets.shape, self.kernel(z)
        scaled = kernel.warp_and_scale(self._coordinates)
        embedded = kernel.apply_shear(scaled)
        distance = distances(embedded, embedded)
        decay = np.exp(-distance)
        short_range = kernel.short_range_variance * self._short_range
        covariance = (1 + distance) * decay + short_range + self._trend
        whitener = inverse_cholesky(covariance, kernel.noise + self._variances)
        whitened = whitener @ self._targets
        variance, weights = signal_variance(whitened), whitener.T @ whitened
        value = (n + PRIOR_POINTS) / 2 * np.log(variance).sum()
        value -= n_outputs * np.log(whitener.diagonal()).sum()

        # Each by_x is the gradient with respect to x; by_covariance is twice that.
        by_covariance = n_outputs * product(whitener.T, whitener) - (weights / variance) @ weights.T
        pull = decay * by_covariance
        by_embedded = product(pull, embedded) - pull.sum(axis=1)[:, None] * embedded
        by_scales, by_warps, by_shears = self._through_metric(kernel, scaled, by_embedded)
        by_noise = kernel.noise * by_covariance.trace() / 2
        by_short_range = kernel.short_range_variance * np.vdot(by_covariance, self._short_range) / 2
        gradient = np.concatenate([by_scales, [by_noise, by_short_range], by_warps, by_shears])
        return value + z @ z / 2, gradient * self._spread + z

    def _through_metric(
        self, kernel: Kernel, scaled: Array, by_embedded: Array
    ) -> tuple[Array, Array, Array]:
        """The chain rule, from the embedded points back to the log scales, warps and shears."""
        by_scaled, by_shears = by_embedded, np.empty(0)
        if kernel.shear is not None:
            sheared = slice(len(kernel.shear))
            by_shears = (scaled[:, sheared].T @ by_embedded[:, sheared])[self._shear_entries]
            by_scaled[:, sheared] = by_embedded[:, sheared] @ kernel.shear.T
        by_scales = np.bincount(self._layout.owners, (scaled * by_scaled).sum(axis=0))
        by_warps = (self._coordinates**2 * by_scaled).sum(axis=0) * kernel.scales
        return by_scales, by_warps, by_shears
