"""The look that all figures share.

Figures are built as plain dicts in Plotly's schema. That is many times quicker than graph objects,
which matters to a callback that redraws while a study runs.
"""

import html
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from optuna_swarm._extras import require

type Spec = dict[str, Any]

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#999999")
MAX_LINE_POINTS = 250


def as_text(text: object) -> str:
    """Plotly reads tags as HTML and $...$ as TeX, and users' text is neither."""
    return html.escape(str(text), quote=False).replace("$", "&#36;")


def color(index: int) -> str:
    return COLORS[index % len(COLORS)]


def thin(count: int, limit: int) -> np.ndarray:
    """At most `limit` evenly spread indices below `count`, the first and last among them."""
    return np.linspace(0, count - 1, min(count, limit)).round().astype(int)


def finite_list(values: ArrayLike) -> list[float | None]:
    """Values for JSON, which has no infinity. Plotly leaves a gap at None."""
    return [value if math.isfinite(value) else None for value in np.asarray(values).tolist()]


def line(x: ArrayLike, y: ArrayLike, name: str, **style: Any) -> Spec:
    # A line through one point is invisible.
    mode = "lines" if np.isfinite(np.asarray(y)).sum() > 1 else "lines+markers"
    points = {"x": finite_list(x), "y": finite_list(y)}
    return {"type": "scatter", "mode": mode, "name": name, "line": style, **points}


def band(x: np.ndarray, low: np.ndarray, high: np.ndarray, name: str, fill: str) -> Spec:
    known = np.isfinite(low) & np.isfinite(high)
    x, low, high = x[known], low[known], high[known]
    outline = line(np.r_[x, x[::-1]], np.r_[low, high[::-1]], name, width=0)
    return outline | {"fill": "toself", "fillcolor": fill, "opacity": 0.2, "hoverinfo": "skip"}


def axis(title: str, **options: Any) -> Spec:
    heading = {"text": as_text(title), "standoff": 8}
    return {"title": heading, "automargin": True, "zeroline": False, **options}


def log_axis(title: str) -> Spec:
    # Without a format, Plotly labels 0.02 and 0.05 as a bare 2 and 5.
    return axis(title, type="log", tickformat="~g")


def whole_ticks(largest: float) -> Spec:
    """Trials and generations have no halves, which Plotly would mark on a short scale."""
    return {"dtick": 1} if largest < 8 else {}


def count_axis(title: str, largest: float) -> Spec:
    return axis(title, **whole_ticks(largest))


def value_axis(title: str, traces: list[Spec]) -> Spec:
    """Logarithmic when the values are positive and a linear axis would flatten the best ones."""
    values = [y for trace in traces for y in trace["y"] if y is not None]
    if values and 0 < 100 * min(values) < max(values):
        return log_axis(title)
    return axis(title)


def figure(title: str, note: str, traces: list[Spec], xaxis: Spec, yaxis: Spec) -> Spec:
    layout = {
        "title": {"text": f"{title}<br><sub>{as_text(note)}</sub>", "x": 0.02},
        "xaxis": xaxis | {"visible": bool(traces)},
        "yaxis": yaxis | {"visible": bool(traces)},
        "showlegend": True,
        "legend": {"orientation": "h", "yanchor": "top", "y": -0.2, "traceorder": "normal"},
        "margin": {"t": 90, "r": 30},
    }
    return {"data": traces, "layout": layout}


def to_plotly(spec: Spec) -> Any:
    return require("plotly.graph_objects", "dashboard").Figure(spec)
