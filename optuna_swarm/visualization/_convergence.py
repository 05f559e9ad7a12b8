"""The best value so far, and the values that each generation found."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from optuna_swarm._statistics import quartiles
from optuna_swarm.visualization import _layout
from optuna_swarm.visualization._layout import MAX_LINE_POINTS, Spec
from optuna_swarm.visualization._snapshot import Snapshot


class Series(NamedTuple):
    snapshot: Snapshot
    values: np.ndarray  # one for each trial; not finite where it has no usable result
    sign: float | None  # turns values into costs; None if it is unknown which way is better


def objective_series(snapshot: Snapshot, objective: int = 0) -> Series:
    sign = snapshot.signs[objective]
    return Series(snapshot, sign * snapshot.costs[:, objective], sign)


def convergence_figure(all_series: Sequence[Series], value_name: str) -> Spec:
    traces = []
    for index, series in enumerate(all_series):
        if not np.isfinite(series.values).any():
            continue
        if len(all_series) == 1:
            traces += _typical_traces(series, _layout.color(0))
            traces += _best_traces(series, _layout.color(1))
        else:  # one line for each study keeps the figure readable
            draw = _typical_traces if series.sign is None else _best_traces
            name = _layout.as_text(series.snapshot.name)
            traces.append(draw(series, _layout.color(index))[-1] | {"name": name})

    longest = max((series.snapshot for series in all_series), key=lambda s: len(s.trials))
    note = longest.reach
    if longest.trials and not traces:
        note += "; none has a feasible, finite value"
    xaxis = _layout.count_axis("Trial", len(longest.trials))
    return _layout.figure(
        "Convergence", note, traces, xaxis, _layout.value_axis(value_name, traces)
    )


def _best_traces(series: Series, color: str) -> list[Spec]:
    snapshot, values, sign = series
    if sign is None:
        return []
    best = np.minimum.accumulate(np.where(np.isfinite(values), sign * values, np.inf))
    gains = np.flatnonzero(best < np.r_[np.inf, best[:-1]])
    rows = np.union1d(gains[_layout.thin(len(gains), MAX_LINE_POINTS)], [len(best) - 1])
    x, y = snapshot.numbers[rows], sign * best[rows]
    return [_layout.line(x, y, "Best so far", color=color, shape="hv", width=3)]


def _typical_traces(series: Series, color: str) -> list[Spec]:
    usable = np.isfinite(series.values)
    numbers, values = series.snapshot.numbers[usable], series.values[usable]
    generations, group = np.unique(series.snapshot.generations[usable], return_inverse=True)
    pooled = -(-len(generations) // MAX_LINE_POINTS)
    members = [group // pooled == index for index in range(group.max() // pooled + 1)]
    members.sort(key=lambda rows: numbers[rows].max())

    # At its last trial, where a generation's median cannot seem to beat the best so far.
    x = np.array([numbers[rows].max() for rows in members])
    low, median, high = np.transpose([quartiles(values[rows]) for rows in members])
    name = f"Median by {series.snapshot.group_name.lower()}"
    name += f", {pooled} at a time" if pooled > 1 else ""
    return [
        _layout.band(x, low, high, "Middle half", color),
        _layout.line(x, median, name, color=color),
    ]
