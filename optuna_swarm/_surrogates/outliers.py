"""Finding the observations that are too high for their neighbours to explain.

Each is either a draw from the Gaussian process or an accident that could have any value. The
likeliest accidents are left out one at a time, as in relevance pursuit, and the most probable of
those nested sets is the answer.
"""

import numpy as np

from optuna_swarm._surrogates.blas import inverse_cholesky, product
from optuna_swarm._surrogates.interface import Observations
from optuna_swarm._surrogates.kernel import Kernel
from optuna_swarm._types import Array

MIN_OBSERVATIONS = 12
MAX_SHARE = 0.3
SUSPICIOUS = 5  # times the median residual, below which nothing is sought
MIN_VARIANCE = 0.3  # of the signal, or a very smooth surface would make its own corners outliers
LOG_ODDS = 6.0  # against any one observation being an accident


def find_outliers(observations: Observations, kernel: Kernel) -> Array:
    """A mask of the outliers in the first output."""
    features, targets, variances = observations
    n = len(targets)
    is_outlier = np.zeros(n, bool)
    if n < MIN_OBSERVATIONS:
        return is_outlier
    points = kernel.embed(features)
    whitener = inverse_cholesky(kernel.covariance(points, points), kernel.noise + variances)
    precision = product(whitener.T, whitener)
    weights = precision @ targets[:, 0]
    residuals = weights / np.sqrt(precision.diagonal())  # leave-one-out, in standard errors
    if residuals.max() <= SUSPICIOUS * np.sort(np.abs(residuals))[n // 2]:
        return is_outlier

    misfit, log_determinant = targets[:, 0] @ weights, 0.0
    dropped, losses = [], [_loss(misfit, n)]
    for n_dropped in range(1, int(MAX_SHARE * n) + 1):
        worst = int(residuals.argmax())
        if residuals[worst] ** 2 < 2 * LOG_ODDS * MIN_VARIANCE:  # too small to repay its odds
            break
        column = precision[worst] / precision[worst, worst] ** 0.5
        misfit -= residuals[worst] ** 2
        log_determinant += np.log(precision[worst, worst])
        weights = weights - column * residuals[worst]
        precision -= np.outer(column, column)
        dropped.append(worst)
        losses.append(_loss(misfit, n - n_dropped) + log_determinant / 2 + LOG_ODDS * n_dropped)
        precision[worst, worst] = 1
        residuals = weights / np.sqrt(precision.diagonal())
        residuals[dropped] = -np.inf
    is_outlier[dropped[: int(np.argmin(losses))]] = True
    return is_outlier


def _loss(misfit: float, n: int) -> float:
    """The negative log likelihood, with the signal's variance profiled out."""
    variance = max(misfit / n, MIN_VARIANCE)
    return (n * np.log(2 * np.pi * variance) + misfit / variance) / 2
