"""How spread out each generation is, as a share of the spread of random search."""

from collections.abc import Sequence

import numpy as np

from optuna_swarm.visualization import _layout
from optuna_swarm.visualization._layout import MAX_LINE_POINTS, Spec
from optuna_swarm.visualization._snapshot import Parameter, Snapshot


def diversity_figure(snapshot: Snapshot, params: Sequence[str] | None = None) -> Spec:
    generations, group = np.unique(snapshot.generations, return_inverse=True)
    total, count = np.zeros((2, len(generations)))
    for name, parameter in snapshot.parameters.items():
        if parameter.varies and (params is None or name in params):
            variance = _relative_variance(parameter, group[parameter.rows], len(generations))
            total += np.nan_to_num(variance)
            count += ~np.isnan(variance)

    traces, note = [], snapshot.reach
    if count.any():
        x, spread = generations[count > 0], np.sqrt(total[count > 0] / count[count > 0])
        pools = np.array_split(np.arange(len(x)), min(len(x), MAX_LINE_POINTS))
        x, spread = np.transpose([(x[pool].mean(), spread[pool].mean()) for pool in pools])
        traces = [
            _layout.line(x, spread.round(6), "This study", color=_layout.color(0), width=3),
            _layout.line(x[[0, -1]], [1, 1], "Random search", color="#999999", dash="dot"),
        ]
    elif snapshot.trials:
        note += "; a spread needs two trials that share a parameter"
    xaxis = _layout.count_axis(snapshot.group_name, generations.max(initial=0))
    yaxis = _layout.axis("Spread of positions", rangemode="tozero")
    return _layout.figure("Diversity", note, traces, xaxis, yaxis)


def _relative_variance(parameter: Parameter, group: np.ndarray, n_groups: int) -> np.ndarray:
    """Each group's variance over that of uniform draws; NaN for a group of fewer than two."""
    distribution, numbers = parameter.distribution, parameter.numbers()
    if hasattr(distribution, "choices"):
        columns = [numbers == choice for choice in np.unique(numbers)]
        uniform_variance = 1 - 1 / len(distribution.choices)
    else:
        low = min(each.low for each in parameter.distributions)
        high = max(each.high for each in parameter.distributions)
        step = distribution.step or 0
        scale = np.log if distribution.log else np.asarray
        start, end = scale(low - step / 2), scale(high + step / 2)
        columns = [(scale(numbers) - start) / (end - start)]
        uniform_variance = (1 - (step / (high - low + step)) ** 2) / 12

    sizes = np.bincount(group, minlength=n_groups)
    squares = np.zeros(n_groups)
    for column in columns:
        means = np.bincount(group, column, n_groups) / np.maximum(sizes, 1)
        squares += np.bincount(group, (column - means[group]) ** 2, n_groups)
    return squares / np.where(sizes > 1, sizes - 1, np.nan) / uniform_variance
