"""Matrix routines that stay on one core.

Once woken, OpenBLAS's threads spin for about 0.1 s, which multiplies a trial's CPU time by the
number of cores. Limiting them is process-wide, and would slow an objective in another thread. So
we never wake them: products stay under their size threshold.
"""

import numpy as np
from scipy.linalg import lapack

from optuna_swarm._types import Array

SERIAL_PRODUCT = 2**18  # multiplications up to which OpenBLAS uses one thread


def product(a: Array, b: Array) -> Array:
    """`a @ b`, a block of rows at a time."""
    rows = max(1, SERIAL_PRODUCT // max(1, b.size))
    if len(a) <= rows:
        return a @ b
    return np.concatenate([a[start : start + rows] @ b for start in range(0, len(a), rows)])


def inverse_cholesky(covariance: Array, noise: Array | float) -> Array:
    """The inverse of the Cholesky factor of `covariance`, which gains `noise` on its diagonal."""
    covariance.flat[:: len(covariance) + 1] += noise
    factor, failed = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("the kernel matrix is not positive definite")
    return lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
