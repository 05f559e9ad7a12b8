"""The built-in knowledge: for each kind of model, how its settings do on typical data.

`table.json` is written by `python -m benchmarks.priors.learn`. It gives a setting's regret, and the
logarithm of its price in time. Each is a *surface* over two hyperparameters, such as an SVM's ridge
in C and gamma, plus a *curve* for each other one. Their entries lie evenly, on a log scale, over
each hyperparameter's range.
"""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from optuna_swarm._types import Array

TABLE_PATH = Path(__file__).with_name("table.json")
QUANTITIES = "regret", "log_price"
WORST_REGRET = 3.0
FADING_DECADES = 2  # beyond a surface, after which a setting counts as the worst


class Entry:
    """Settings are given as `decades`: logarithms by hyperparameter, `n` of each."""

    def __init__(self, stored: dict[str, Any]) -> None:
        rows = stored["hyperparameters"]
        self.ranges: dict[str, list[float]] = {name: row["range"] for name, row in rows.items()}
        self.starts: dict[str, list[float]] = {name: row["starts"] for name, row in rows.items()}
        self._pair = stored["surface"]["rows"], stored["surface"]["columns"]
        self._surfaces = {each: np.array(stored["surface"][each]) for each in QUANTITIES}
        self._alone = {
            quantity: [(each - each.min(axis=0)).min(axis=1) for each in (surface, surface.T)]
            for quantity, surface in self._surfaces.items()
        }
        self._curves = {name: row for name, row in rows.items() if name not in self._pair}
        self._is_bad_outside = stored["is_bad_outside"]

    def regret(self, decades: Mapping[str, Array], n: int) -> Array:
        regret = self._on_surface("regret", decades, n)
        if self._is_bad_outside:
            beyond = sum(
                self._beyond(name, decades[name]) for name in self._pair if name in decades
            )
            regret += (WORST_REGRET - regret) * np.minimum(beyond / FADING_DECADES, 1)
        return regret + self._on_curves("regret", decades, n)

    def log_price(self, decades: Mapping[str, Array], n: int) -> Array:
        return self._on_surface("log_price", decades, n) + self._on_curves("log_price", decades, n)

    def _share(self, name: str, decades: Array) -> Array:
        low, high = np.log10(self.ranges[name])
        return ((decades - low) / (high - low)).clip(0, 1)

    def _beyond(self, name: str, decades: Array) -> Array:
        low, high = np.log10(self.ranges[name])
        return np.fmax(np.maximum(low - decades, decades - high), 0)

    def _on_curves(self, quantity: str, decades: Mapping[str, Array], n: int) -> Array:
        """What is missing or NaN adds nothing."""
        total = np.zeros(n)
        for name, row in self._curves.items():
            if name in decades:
                knots = np.linspace(0, 1, len(row[quantity]))
                shares = self._share(name, decades[name])
                total += np.nan_to_num(np.interp(shares, knots, row[quantity]))
        return total

    def _on_surface(self, quantity: str, decades: Mapping[str, Array], n: int) -> Array:
        """Bilinear. If one is NaN it may be fixed at any value, so the other gets the benefit."""
        surface = self._surfaces[quantity]
        row_weights, column_weights = (
            knot_weights(self._share(name, decades.get(name, np.full(n, np.nan))), len(surface))
            for name in self._pair
        )
        both = ((row_weights @ surface) * column_weights).sum(axis=1)
        rows_alone, columns_alone = self._alone[quantity]
        one = np.fmax(row_weights @ rows_alone, column_weights @ columns_alone)
        return np.where(np.isnan(both), np.fmax(one, 0), both)


def knot_weights(shares: Array, n_knots: int) -> Array:
    """(n, n_knots), which interpolate linearly between evenly spaced knots."""
    knots = np.linspace(0, 1, n_knots)
    return np.maximum(1 - np.abs(shares[:, None] - knots) / knots[1], 0)


@cache
def table() -> dict[str, Entry]:
    stored = json.loads(TABLE_PATH.read_text("utf-8"))
    return {model: Entry(entry) for model, entry in stored.items()}
