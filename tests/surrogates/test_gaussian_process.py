"""The Gaussian process against the textbook's formulas, with dense solves."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist

from optuna_swarm._guided.regimes import GLOBAL
from optuna_swarm._surrogates.blas import product
from optuna_swarm._surrogates.fitting import KernelPosterior, Layout, fit_kernel
from optuna_swarm._surrogates.gaussian_process import GaussianProcess
from optuna_swarm._surrogates.interface import Features, Observations
from optuna_swarm._surrogates.kernel import Kernel

KERNEL = Kernel(
    scales=np.array([2.0, 0.5, 3.0]),
    input_warps=np.array([0.4, 0, -0.7]),
    shear=np.array([[1, 0], [0.6, 1]]),
    noise=0.01,
    short_range_variance=0.1,
    short_range_scale=8,
)


def random_features(rng, n, n_features=3):
    return Features(rng.random((n, n_features)) - 0.5, rng.normal(0, 0.3, (n, 2)))


def covariance(a, b):
    def metric(x):
        u, v, w = x.T
        u, v, w = 2 * (u + 0.4 * u**2), 0.5 * v, 3 * (w - 0.7 * w**2)
        return np.column_stack([u + 0.6 * v, v, w])

    main = cdist(metric(a.coordinates), metric(b.coordinates))
    short = 8 * cdist(a.coordinates, b.coordinates)
    materns = (1 + main) * np.exp(-main) + 0.1 * (1 + short) * np.exp(-short)
    return materns + a.trend @ b.trend.T


def dense_posterior(observed, targets, query):
    """The mean, the variance as a share of the signal's, and the signal's variance."""
    gram = covariance(observed, observed) + 0.01 * np.eye(len(targets))
    cross = covariance(observed, query)
    weights = np.linalg.solve(gram, targets)
    share = np.diag(covariance(query, query) - cross.T @ np.linalg.solve(gram, cross))
    signal = ((targets * weights).sum(axis=0) + 2) / (len(targets) + 2)
    return cross.T @ weights, share[:, None], signal


@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(1, 40), st.integers(1, 3))
def test_posterior(seed, n, n_outputs):
    rng = np.random.default_rng(seed)
    observed, query = random_features(rng, n), random_features(rng, 9)
    targets = rng.normal(size=(n, n_outputs))
    model = GaussianProcess(KERNEL, Observations(observed, targets))
    mean, share, signal = dense_posterior(observed, targets, query)
    np.testing.assert_allclose(model.predict(query), [mean, share * signal], atol=1e-8)
    at_observed = dense_posterior(observed, targets, observed)[0]
    np.testing.assert_allclose(model.denoised, at_observed, atol=1e-8)


@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(1, 40))
def test_posterior_covariances(seed, n):
    rng = np.random.default_rng(seed)
    observed, a, b = (random_features(rng, size) for size in (n, 9, 5))
    targets = rng.normal(size=(n, 1))
    model = GaussianProcess(KERNEL, Observations(observed, targets))
    gram = covariance(observed, observed) + 0.01 * np.eye(n)
    explained = covariance(a, observed) @ np.linalg.solve(gram, covariance(observed, b))
    expected = (covariance(a, b) - explained) * dense_posterior(observed, targets, a)[2]
    np.testing.assert_allclose(model.covariances_with(b)(a), expected, atol=1e-8)


@pytest.mark.parametrize("floor", [-np.inf, 0.3])
def test_conditioning_equals_observing_the_believed_values(floor):
    rng = np.random.default_rng(0)
    both, query = random_features(rng, 25), random_features(rng, 9)
    observed, added, targets = (
        both.take(slice(20)),
        both.take(slice(20, 25)),
        rng.normal(size=(20, 2)),
    )
    model = GaussianProcess(KERNEL, Observations(observed, targets))
    expected, _, signal = dense_posterior(observed, targets, added)
    believed = model.condition_on(added, floor)
    np.testing.assert_allclose(believed, np.maximum(expected, floor), atol=1e-8)
    mean, share, _ = dense_posterior(both, np.vstack([targets, believed]), query)
    np.testing.assert_allclose(model.predict(query), [mean, share * signal], atol=1e-5)


@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(1, 4), st.integers(1, 3))
def test_the_kernel_fit_has_the_right_gradient(seed, n_features, n_outputs):
    rng = np.random.default_rng(seed)
    features, targets = random_features(rng, 15, n_features), rng.normal(size=(15, n_outputs))
    layout = Layout(np.arange(n_features), n_features)
    posterior = KernelPosterior(
        Observations(features, targets, rng.random(15)), layout, GLOBAL.hyperprior
    )
    z = rng.normal(0, 0.5, posterior.n_variables)
    numeric = approx_fprime(z, lambda z: posterior.loss(z)[0], 1e-6)
    np.testing.assert_allclose(posterior.loss(z)[1], numeric, rtol=5e-3, atol=5e-3)


def test_a_very_uncertain_observation_counts_for_nothing():
    rng = np.random.default_rng(0)
    observed, query, targets = random_features(rng, 9), random_features(rng, 5), rng.random((9, 1))
    model = GaussianProcess(KERNEL, Observations(observed, targets, np.array([0] * 8 + [1e12])))
    mean = dense_posterior(observed.take(slice(8)), targets[:8], query)[0]
    np.testing.assert_allclose(model.predict(query)[0], mean, atol=1e-8)


def test_the_fit_finds_the_parameter_that_matters():
    features = random_features(np.random.default_rng(0), 40)
    targets = np.sin(6 * features.coordinates[:, [1]])
    scales = fit_kernel(
        Observations(features, targets), Layout(np.arange(3), 0), GLOBAL.hyperprior
    ).scales
    assert scales[1] > 4 * scales[[0, 2]].max()


def test_a_product_in_blocks_is_the_product():
    a, b = np.random.default_rng(0).random((2, 300, 90))
    np.testing.assert_allclose(product(a, b.T), a @ b.T)
