"""Two numerical routines that keep the screen on one core.

Once woken, OpenBLAS's threads spin for about 0.1 s, which multiplies a trial's CPU time by the
number of cores. Limiting them is process-wide, and would slow an objective in another thread. So
we never wake them: products stay under their size threshold, and SciPy's L-BFGS-B, which wakes
them at any size, is not used.
"""

from collections.abc import Callable

import numpy as np

from optuna_swarm._types import Array

SERIAL_PRODUCT = 2**18  # multiplications up to which OpenBLAS uses one thread


def product(a: Array, b: Array) -> Array:
    """`a @ b`, a block of rows at a time."""
    rows = max(1, SERIAL_PRODUCT // max(1, b.shape[-2] * b.shape[-1]))
    if a.shape[-2] <= rows:
        return a @ b
    blocks = [a[..., start : start + rows, :] @ b for start in range(0, a.shape[-2], rows)]
    return np.concatenate(blocks, axis=-2)


def descend(loss: Callable[[Array], tuple[float, Array]], z: Array, n_steps: int) -> Array:
    """L-BFGS with backtracking, for a `loss` that also returns its gradient."""
    value, gradient = loss(z)
    memory: list[tuple[Array, Array, float]] = []  # steps, changes of gradient, their products
    scale, boldness = 1 / max(1.0, float(np.linalg.norm(gradient))), 1.0
    for _ in range(n_steps):
        step, weights = -gradient, []
        for s, y, curvature in reversed(memory):
            weights.append(s @ step / curvature)
            step -= weights[-1] * y
        step *= scale
        for s, y, curvature in memory:
            step += (weights.pop() - y @ step / curvature) * s
        step *= boldness
        new_value, new_gradient = loss(z + step)
        change = new_gradient - gradient
        if (curvature := step @ change) > 1e-12:
            memory.append((step, change, curvature))
            scale = curvature / (change @ change)
        gain = value - new_value
        if not gain > 0:
            boldness /= 2
            continue
        z, value, gradient, boldness = z + step, new_value, new_gradient, 1.0
        if gain < 0.03:  # in log probability: no difference that the data could show
            break
    return z
