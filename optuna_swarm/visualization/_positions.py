"""Where each generation stood, on one or two parameters, and which trials lead."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from optuna_swarm._study.outcomes import pareto_front
from optuna_swarm.visualization import _layout
from optuna_swarm.visualization._layout import Spec
from optuna_swarm.visualization._snapshot import Parameter, Snapshot

N_LEADERS = 3
MAX_FRONT_POINTS = 50

type Coordinates = dict[int, Any]  # by row of the snapshot, for the trials that have the parameter


def check_params(params: Any, at_most: int | None = None) -> list[str] | None:
    if params is None:
        return None
    is_list = isinstance(params, Sequence) and not isinstance(params, str)
    if not (is_list and params and all(isinstance(name, str) for name in params)):
        raise ValueError(f"params must be a list of parameter names, got {params!r}.")
    if at_most is not None and len(params) > at_most:
        raise ValueError(f"params may name at most {at_most} parameters, got {params!r}.")
    return list(params)


def positions_figure(snapshot: Snapshot, params: Sequence[str] | None, max_points: int) -> Spec:
    names = params or _commonest(snapshot.parameters)
    missing = [name for name in names if name not in snapshot.parameters]
    if missing or not names:
        note = f"; none has {missing[0]!r}" if missing and snapshot.trials else ""
        return _layout.figure("Swarm", snapshot.reach + note, [], {}, {})

    y, yaxis = _coordinates(names[-1], snapshot.parameters[names[-1]])
    if len(names) == 2:
        x, xaxis = _coordinates(names[0], snapshot.parameters[names[0]])
    else:
        x = dict(enumerate(snapshot.generations.tolist()))
        xaxis = _layout.count_axis(snapshot.group_name, snapshot.generations.max())

    def points(name: str, rows: Sequence[int], **marker: Any) -> Spec:
        return {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "x": [x[row] for row in rows],
            "y": [y[row] for row in rows],
            "customdata": [snapshot.trials[row].number for row in rows],
            "hovertemplate": "Trial %{customdata}<br>(%{x}, %{y})<extra></extra>",
            "marker": marker,
        }

    placed = np.array(sorted(x.keys() & y.keys()), dtype=int)
    shown = placed[_layout.thin(len(placed), max_points)]
    usable = np.isfinite(np.abs(snapshot.costs).max(axis=1))
    good, bad = shown[usable[shown]].tolist(), shown[~usable[shown]].tolist()
    leaders = _leaders(snapshot.costs, np.flatnonzero(usable))
    marked = [row for row in leaders if row in x and row in y]
    star = {"symbol": "star", "color": _layout.color(1), "opacity": 1, "line": {"color": "white"}}
    several_objectives = len(snapshot.signs) > 1
    sizes = [12 if several_objectives else 22 - 4 * leaders.index(row) for row in marked]
    rivals = {
        row: leader
        for row, leader in snapshot.rival_leaders(good).items()
        if leader in x and leader in y
    }
    ends = [end for row, leader in rivals.items() for end in (row, leader, None)]
    ties = {
        "type": "scatter",
        "mode": "lines",
        "name": "Turns of other territories",
        "x": [None if end is None else x[end] for end in ends],
        "y": [None if end is None else y[end] for end in ends],
        "line": {"color": _layout.color(3), "width": 1},
        "hoverinfo": "skip",
    }
    diamond = {"symbol": "diamond-open", "size": 14, "color": _layout.color(3)}
    traces = [
        ties,
        points("No feasible value", bad, symbol="x", color="#999999", opacity=0.7),
        points("Trials", good, size=8, opacity=0.8, **_shades(snapshot, good)),
        points("Their leaders", sorted(set(rivals.values())), **diamond),
        points("Pareto front" if several_objectives else "Leaders", marked, size=sizes, **star),
    ]

    note = snapshot.reach
    if len(shown) < len(snapshot.trials):
        note += f"; showing {len(shown):,} of {len(snapshot.trials):,}"
    if len(marked) < len(leaders):
        note += f"; leaders without these parameters: {len(leaders) - len(marked)}"
    return _layout.figure("Swarm", note, [trace for trace in traces if trace["x"]], xaxis, yaxis)


def _commonest(parameters: dict[str, Parameter]) -> list[str]:
    """The parameter that most trials have, and the one that most often comes with it."""
    rows = {name: set(each.rows) for name, each in parameters.items() if each.varies}
    if not rows:
        return list(parameters)[:1]
    first = max(rows, key=lambda name: len(rows[name]))
    shared = {name: len(rows[name] & rows[first]) for name in rows if name != first}
    return [first, max(shared, key=shared.__getitem__)] if any(shared.values()) else [first]


def _coordinates(name: str, parameter: Parameter) -> tuple[Coordinates, Spec]:
    distribution, numbers = parameter.distribution, parameter.numbers()
    if hasattr(distribution, "choices"):
        labels = [_layout.as_text(choice) for choice in distribution.choices]
        if len(set(labels)) < len(labels):  # such as None and "None"
            labels = [_layout.as_text(repr(choice)) for choice in distribution.choices]
        values = [labels[int(index)] for index in numbers]
        span = [-0.5, len(labels) - 0.5]
        axis = _layout.axis(name, type="category", categoryarray=labels, range=span)
    else:
        values = numbers.tolist()
        axis = _layout.log_axis(name) if distribution.log else _layout.axis(name, type="linear")
    return dict(zip(parameter.rows, values, strict=True)), axis


def _shades(snapshot: Snapshot, rows: Sequence[int]) -> Spec:
    last = max(int(snapshot.generations.max()), 1)
    colorbar = {"title": {"text": snapshot.group_name, "side": "right"}, "thickness": 12}
    return {
        "color": snapshot.generations[list(rows)].tolist(),
        "colorscale": [[0, "#f0d43a"], [0.5, "#22a884"], [1, "#3b4cc0"]],
        "cmin": 0,
        "cmax": last,
        "colorbar": colorbar | _layout.whole_ticks(last),
    }


def _leaders(costs: np.ndarray, rows: np.ndarray) -> list[int]:
    """The best of `rows`, best first; with several objectives, their Pareto front."""
    rows = rows[np.lexsort(costs[rows].T)]
    if costs.shape[1] == 1:
        return rows[:N_LEADERS].tolist()
    front = rows[pareto_front(costs[rows])]
    return front[_layout.thin(len(front), MAX_FRONT_POINTS)].tolist()
