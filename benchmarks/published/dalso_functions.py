"""Run DALSO and its rivals on Sphere, Ackley and Griewank, centred and with the optimum moved."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.published import command, report
from benchmarks.published.methods import search
from benchmarks.runs import Budget, Figures, Problem, Series

METHODS = ("dalso", "lso", "pso", "ga", "guided-gwo", "guided-dalso", "dalso-generations")
OPTIMA = {"centred": (0, 0, 0, 0, 0), "moved": (0.31, -0.47, 0.12, 0.66, -0.23)}  # × the bound
QUICK = Budget(20, 12), 3
FULL = Budget(50, 50), 50
PLOT_FLOOR = 1e-16


def sphere(x: np.ndarray) -> float:
    return x @ x


def ackley(x: np.ndarray) -> float:
    funnel, ripples = np.sqrt(x @ x / len(x)), np.cos(2 * np.pi * x).mean()
    return 20 * (1 - np.exp(-0.2 * funnel)) + (np.e - np.exp(ripples))


def griewank(x: np.ndarray) -> float:
    return x @ x / 4000 + (1 - np.cos(x / np.sqrt(np.arange(1, len(x) + 1))).prod())


FUNCTIONS = {"Sphere": (sphere, 100), "Ackley": (ackley, 32), "Griewank": (griewank, 600)}


@dataclass(frozen=True, eq=False)
class Landscape(Problem):
    function: str
    optimum: tuple[float, ...]

    def solve(self, method: str, seed: int) -> Figures:
        function, bound = FUNCTIONS[self.function]
        optimum = bound * np.array(self.optimum)
        box = {f"x{i}": (-bound, bound) for i in range(len(optimum))}
        log = search(method, lambda x: function(x - optimum), box, self.budget, seed)
        return {"curve": np.minimum.accumulate(log.costs)}


def plan(budget: Budget, n_runs: int) -> list[Series]:
    landscapes = [
        Landscape(f"{function}, {place}", budget, function, optimum)
        for place, optimum in OPTIMA.items()
        for function in FUNCTIONS
    ]
    return [Series(problem, method, n_runs) for problem in landscapes for method in METHODS]


def summarise(runs: list[Figures]) -> dict[str, str]:
    values = np.array([run["curve"][-1] for run in runs])
    statistics = {"Best": np.min, "Median": np.median, "Mean": np.mean, "SD": report.deviation}
    return {name: f"{statistic(values):.1e}" for name, statistic in statistics.items()}


def main(arguments: Sequence[str] | None = None) -> None:
    options = command.make_parser("dalso_functions", __doc__, METHODS).parse_args(arguments)
    results, picture = command.run(plan(*(FULL if options.full else QUICK)), options)
    report.print_tables(results, summarise)
    label = f"Best value, median of the runs (cut off at {PLOT_FLOOR:g})"
    report.plot_convergence(results, picture, label, np.median, PLOT_FLOOR)


if __name__ == "__main__":
    main()
