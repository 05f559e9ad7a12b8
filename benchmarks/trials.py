"""How many trials does each sampler need to match TPE, on real models and on BBOB?"""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import optuna
from matplotlib.figure import Figure

from benchmarks.problems import FAMILIES
from benchmarks.runs import Budget, Figures, Problem, positive_integer
from benchmarks.samplers import SAMPLERS, make_parser, quiet, run_all
from benchmarks.speedup import best_so_far, speedup
from benchmarks.tables import print_table
from optuna_swarm._statistics import win_rate

# By family and sampler: (n_tasks, n_seeds, n_trials)
type Curves = dict[str, dict[str, np.ndarray]]


@dataclass(frozen=True, eq=False)
class Task(Problem):
    family: str
    task: str

    def solve(self, method: str, seed: int) -> Figures:
        quiet()
        study = optuna.create_study(sampler=SAMPLERS[method](seed))
        study.optimize(FAMILIES[self.family][self.task](), n_trials=self.budget.evaluations)
        return {"curve": best_so_far(study, self.budget.evaluations)}


def summarise(curves: Curves, name: str) -> dict[str, str]:
    row, ratios = {"Sampler": name}, []
    for family, runs in curves.items():
        ratios.append(speedup(runs[name], runs["TPE"]))
        row[family] = (
            f"{ratios[-1]:.2f} ({win_rate(runs[name][..., -1], runs['TPE'][..., -1]):.0%})"
        )
    return row | {"Geomean": f"{math.prod(ratios) ** (1 / len(ratios)):.2f}"}


def plot(curves: Curves, path: Path) -> None:
    figure = Figure(figsize=(2.3 * len(curves) + 1, 3.5), layout="constrained")
    panels = figure.subplots(1, len(curves), sharey=True, squeeze=False)[0]
    for axes, (family, runs) in zip(panels, curves.items(), strict=True):
        for name, ours in runs.items():
            rates = [win_rate(costs, runs["TPE"][..., -1]) for costs in np.moveaxis(ours, -1, 0)]
            style = {"lw": 2.2} if name in ("GWO", "DALSO", "TPE") else {"lw": 1, "ls": "--"}
            axes.plot(np.arange(1, len(rates) + 1), rates, label=name, **style)
        axes.axhline(0.5, color="black", lw=0.6)
        axes.set(title=family, xlabel="Trials")
    panels[0].set(ylabel="Chance to beat TPE's final result", ylim=(0, 1))
    legend = panels[0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside lower center", ncols=8, frameon=False)
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = make_parser("benchmarks.trials", __doc__, list(SAMPLERS))
    parser.add_argument("--trials", type=positive_integer, default=60, help="budget of a run")
    parser.add_argument("--families", nargs="+", choices=list(FAMILIES), default=list(FAMILIES))
    options = parser.parse_args()
    budget = Budget(1, options.trials)
    tasks = {f: [Task(f"{f}, {t}", budget, f, t) for t in FAMILIES[f]] for f in options.families}
    runs = run_all([task for family in tasks.values() for task in family], options, "trials")
    names = list(next(iter(runs.values())))
    curves = {
        family: {
            n: np.array([[run["curve"] for run in runs[t][n]] for t in members]) for n in names
        }
        for family, members in tasks.items()
    }
    title = f"Speed-up over TPE (win rate after {options.trials} trials each)"
    print_table(title, [summarise(curves, name) for name in names if name != "TPE"])
    plot(curves, options.results / "trials.png")


if __name__ == "__main__":
    main()
