"""Tune an SVC with DALSO and its rivals on the Wine, Seeds and Iris data."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.datasets import load_iris, load_wine
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

from benchmarks.published import command, report
from benchmarks.published.seeds_data import Data, fetch_seeds, read_seeds
from benchmarks.published.tuning import N_FOLDS, CrossValidation, Fold, Tuned
from benchmarks.runs import Budget, Figures, Problem, Series

METHODS = ("untuned", "dalso", "lso", "pso", "ga", "tpe", "guided-gwo", "guided-dalso")
EXPONENTS = {"C": (-2, 3), "gamma": (-4, 1)}
QUICK = Budget(5, 6), 2
FULL = Budget(10, 20), 5


@dataclass(frozen=True, eq=False)
class Classification(Problem):
    X: np.ndarray
    y: np.ndarray

    def solve(self, method: str, seed: int) -> Figures:
        """One search on all rows, then one inside each outer fold. The seed deals the folds."""
        splitter = StratifiedKFold(N_FOLDS, shuffle=True, random_state=seed)

        def tune(rows: np.ndarray, search_seed: int) -> Tuned:
            X, y = self.X[rows], self.y[rows]
            validation = CrossValidation(SVC, error_rate, X, y, splitter.split(X, y))
            return validation.tune(method, EXPONENTS, self.budget, search_seed)

        first_seed, errors = seed * (N_FOLDS + 1), []
        for search_seed, (train, test) in enumerate(splitter.split(self.X, self.y), first_seed + 1):
            model = SVC(**tune(train, search_seed).params)
            errors.append(Fold.of(self.X, self.y, train, test).test_loss(model, error_rate))
        curve = tune(np.arange(len(self.y)), first_seed).curve
        return {"curve": curve, "tuned": 100 - curve[-1], "nested": 100 - np.mean(errors)}


def error_rate(y: np.ndarray, predicted: np.ndarray) -> float:
    return 100 * np.mean(y != predicted)


def load_data(seeds_path: Path | None) -> dict[str, Data]:
    data = {"Wine": load_wine(return_X_y=True)}
    try:
        data["Seeds"] = read_seeds(seeds_path) if seeds_path else fetch_seeds()
    except ConnectionError as error:
        print(f"{error} Running Wine and Iris only; --seeds-file adds Seeds.", file=sys.stderr)
    return data | {"Iris": load_iris(return_X_y=True)}


def plan(budget: Budget, n_runs: int, data: dict[str, Data]) -> list[Series]:
    problems = [Classification(name, budget, X, y) for name, (X, y) in data.items()]
    return [Series(problem, method, n_runs) for problem in problems for method in METHODS]


def summarise(runs: list[Figures]) -> dict[str, str]:
    columns = {
        "Tuned CV accuracy, %": report.column(runs, "tuned"),
        "Nested accuracy, %": report.column(runs, "nested"),
    }
    return {name: f"{v.mean():.2f} ± {report.deviation(v):.2f}" for name, v in columns.items()}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = command.make_parser("dalso_svm", __doc__, METHODS)
    parser.add_argument("--seeds-file", type=Path, help="the UCI Seeds data (default: ask OpenML)")
    options = parser.parse_args(arguments)
    try:
        data = load_data(options.seeds_file)
    except ValueError as error:
        sys.exit(str(error))
    results, picture = command.run(plan(*(FULL if options.full else QUICK), data), options)
    report.print_tables(results, summarise)
    report.plot_convergence(results, picture, "Best CV error in %, mean of the runs", np.mean)


if __name__ == "__main__":
    main()
