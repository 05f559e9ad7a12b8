"""Markdown tables and convergence plots."""

import math
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.published.methods import LABELS
from benchmarks.runs import Figures, Results
from benchmarks.tables import print_table

STYLES = {
    "untuned": {"color": "black", "linestyle": ":"},
    "article": {"color": "tab:pink", "linestyle": "--"},
    "grid": {"color": "tab:gray"},
    "gwo": {"color": "tab:red"},
    "dalso": {"color": "tab:red"},
    "dalso-generations": {"color": "tab:red", "linestyle": "--"},
    "lso": {"color": "tab:orange"},
    "pso": {"color": "tab:green"},
    "ga": {"color": "tab:brown"},
    "tpe": {"color": "tab:purple"},
    "guided-gwo": {"color": "tab:blue"},
    "guided-dalso": {"color": "tab:cyan"},
}


def column(runs: list[Figures], name: str) -> np.ndarray:
    return np.array([run[name] for run in runs])


def deviation(values: np.ndarray) -> float:
    """The sample standard deviation, which one run cannot give."""
    return values.std(ddof=1) if len(values) > 1 else math.nan


def print_tables(results: Results, summarise: Callable[[list[Figures]], dict[str, str]]) -> None:
    """One table for each problem; `summarise` turns a method's runs into its own columns."""
    for problem, methods in results.items():
        rows = [
            {
                "Method": LABELS[method],
                "Runs": str(len(runs)),
                "Evaluations": f"{np.mean([len(run['curve']) for run in runs]):,.0f}",
                **summarise(runs),
                "CPU s": f"{column(runs, 'seconds').mean():.2f}",
            }
            for method, runs in methods.items()
        ]
        print_table(problem.name, rows)


def plot_convergence(
    results: Results, path: Path, label: str, average: Callable[..., np.ndarray], floor: float = 0
) -> None:
    """One panel for each problem, with the `average` of each method's curves."""
    n_columns = min(len(results), 3)
    n_rows = math.ceil(len(results) / n_columns)
    figure = Figure(figsize=(10, 3 * n_rows + 0.8), layout="constrained")
    lines = {}
    for index, (problem, methods) in enumerate(results.items(), start=1):
        axes = figure.add_subplot(n_rows, n_columns, index)
        for method, runs in methods.items():
            # A single fit becomes a level line, and a shorter run keeps its last best.
            n = max(problem.budget.evaluations, *(len(run["curve"]) for run in runs))
            curves = [np.pad(run["curve"], (0, n - len(run["curve"])), "edge") for run in runs]
            curve = np.maximum(average(curves, axis=0), floor)
            (lines[LABELS[method]],) = axes.loglog(np.arange(1, n + 1), curve, **STYLES[method])
        axes.set(title=problem.name, xlabel="Evaluations")
        axes.grid(alpha=0.3)
    figure.supylabel(label, fontsize="medium")
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(path, dpi=90, pil_kwargs={"optimize": True})
    print(f"\nWrote {path}", file=sys.stderr)
