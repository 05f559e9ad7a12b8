"""Tune an SVR with the grey wolf optimiser, on the article's data and on the diabetes data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.datasets import load_diabetes, make_regression
from sklearn.model_selection import GridSearchCV, KFold, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from benchmarks.published import command, report
from benchmarks.published.tuning import N_FOLDS, CrossValidation, Fold, Tuned
from benchmarks.runs import Budget, Figures, Problem, Series

METHODS = ("untuned", "article", "grid", "gwo", "guided-gwo", "tpe")
EXPONENTS = {"C": (-2, 2), "epsilon": (-3, 0), "gamma": (-3, 1)}
ARTICLE_OPTIMUM = {"C": 9.8, "epsilon": 0.02, "gamma": 0.6}
QUICK, FULL = Budget(8, 8), Budget(20, 50)  # both are cubes, so a grid can spend them exactly
N_RUNS = 3


@dataclass(frozen=True, eq=False)
class Regression(Problem):
    X: np.ndarray
    y: np.ndarray

    def solve(self, method: str, seed: int) -> Figures:
        train, test = train_test_split(np.arange(len(self.y)), test_size=0.2, random_state=42)
        tuned = self._tune(method, self.X[train], self.y[train], seed)
        holdout = Fold.of(self.X, self.y, train, test)
        test_mse = holdout.test_loss(SVR(**tuned.params), squared_error)
        return {
            "curve": tuned.curve,
            "params": list(tuned.params.values()),
            "test_mse": test_mse,
            "r2": 1 - test_mse / holdout.y_test.var(),
            "fits": tuned.n_fits + 1,
        }

    def _tune(self, method: str, X: np.ndarray, y: np.ndarray, seed: int) -> Tuned:
        if method == "grid":
            return grid_search(X, y, self.budget.evaluations)
        validation = CrossValidation(SVR, squared_error, X, y, KFold(N_FOLDS).split(X))
        if method == "article":
            return validation.fix(ARTICLE_OPTIMUM)
        return validation.tune(method, EXPONENTS, self.budget, seed)


def squared_error(y: np.ndarray, predicted: np.ndarray) -> float:
    return np.mean((y - predicted) ** 2)


def grid_search(X: np.ndarray, y: np.ndarray, n_evaluations: int) -> Tuned:
    side = round(n_evaluations ** (1 / len(EXPONENTS)))
    grid = {f"svr__{name}": np.logspace(*bounds, side) for name, bounds in EXPONENTS.items()}
    pipeline = make_pipeline(StandardScaler(), SVR())
    search = GridSearchCV(pipeline, grid, scoring="neg_mean_squared_error", cv=N_FOLDS, refit=False)
    costs = -search.fit(X, y).cv_results_["mean_test_score"]
    params = {name: search.best_params_[f"svr__{name}"] for name in EXPONENTS}
    return Tuned(params, np.minimum.accumulate(costs), N_FOLDS * len(costs))


def article_data() -> tuple[np.ndarray, np.ndarray]:
    X, y = make_regression(500, 8, noise=0.1, random_state=42)
    return X, y + 3 * X[:, 0] ** 2


def plan(budget: Budget) -> list[Series]:
    synthetic = Regression("Synthetic", budget, *article_data())
    diabetes = Regression("Diabetes", budget, *load_diabetes(return_X_y=True))
    return [
        Series(problem, method, 1 if method in ("untuned", "article", "grid") else N_RUNS)
        for problem in (synthetic, diabetes)
        for method in METHODS
        if method != "article" or problem is synthetic
    ]


def summarise(runs: list[Figures]) -> dict[str, str]:
    """The run with the median CV MSE, so that a row describes one real model."""
    ranked = sorted(runs, key=lambda run: run["curve"][-1])
    median = ranked[len(ranked) // 2]
    return {
        "Fits": f"{median['fits']:,}",
        "CV MSE": f"{median['curve'][-1]:,.2f}",
        "Worst CV MSE": f"{ranked[-1]['curve'][-1]:,.2f}",
        "Test MSE": f"{median['test_mse']:,.2f}",
        "Test R²": f"{median['r2']:.4f}",
        ", ".join(EXPONENTS): ", ".join(f"{p:.3g}" for p in median["params"]) or "defaults",
    }


def main(arguments: Sequence[str] | None = None) -> None:
    options = command.make_parser("gwo_svr", __doc__, METHODS).parse_args(arguments)
    results, picture = command.run(plan(FULL if options.full else QUICK), options)
    report.print_tables(results, summarise)
    report.plot_convergence(results, picture, "Best CV MSE, median of the runs", np.median)


if __name__ == "__main__":
    main()
