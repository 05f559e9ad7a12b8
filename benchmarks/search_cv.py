"""SwarmSearchCV beside RandomizedSearchCV, GridSearchCV and OptunaSearchCV.

Run `python -m benchmarks.search_cv`. The method is described in docs/benchmarks.md.
"""

import argparse
import time
import warnings
from typing import Any, NamedTuple

import numpy as np
import optuna
from optuna.distributions import FloatDistribution, IntDistribution
from optuna_integration import OptunaSearchCV
from scipy.stats import loguniform, randint
from sklearn import datasets
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV, KFold, RandomizedSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from benchmarks.speedup import trials_to_match
from benchmarks.tables import print_table
from optuna_swarm import SwarmSearchCV

N_CANDIDATES = 100
N_FOLDS = 3
CHECKPOINTS = (10, 25, 50, 100)
MATCH = "Fits to match random search"
BASELINE = "RandomizedSearchCV"
SEARCHES = ("SwarmSearchCV", "OptunaSearchCV", BASELINE, "GridSearchCV")

type Space = dict[str, FloatDistribution | IntDistribution]


class Task(NamedTuple):
    estimator: Any
    space: Space
    X: np.ndarray
    y: np.ndarray


def log_range(low: float, high: float) -> FloatDistribution:
    return FloatDistribution(low, high, log=True)


def tasks() -> dict[str, Task]:
    svr = TransformedTargetRegressor(
        make_pipeline(StandardScaler(), SVR()), transformer=StandardScaler()
    )
    svr_space: Space = {
        "regressor__svr__C": log_range(1e-2, 1e2),
        "regressor__svr__gamma": log_range(1e-4, 10),
        "regressor__svr__epsilon": log_range(1e-3, 1),
    }
    svc = make_pipeline(StandardScaler(), SVC())
    svc_space: Space = {"svc__C": log_range(1e-2, 1e3), "svc__gamma": log_range(1e-5, 10)}
    tree = DecisionTreeRegressor(random_state=0)
    tree_space: Space = {
        "max_depth": IntDistribution(1, 20),
        "min_samples_leaf": IntDistribution(1, 50),
        "max_features": log_range(0.1, 1),
        "ccp_alpha": log_range(1e-4, 10),
    }
    friedman = datasets.make_friedman1(400, noise=1, random_state=0)
    return {
        "SVR, diabetes": Task(svr, svr_space, *datasets.load_diabetes(return_X_y=True)),
        "SVR, Friedman 1": Task(svr, svr_space, *friedman),
        "SVC, breast cancer": Task(svc, svc_space, *datasets.load_breast_cancer(return_X_y=True)),
        "Tree, Friedman 1": Task(tree, tree_space, *friedman),
    }


def as_scipy(space: Space) -> dict[str, Any]:
    return {
        name: loguniform(d.low, d.high) if d.log else randint(d.low, d.high + 1)
        for name, d in space.items()
    }


def as_grid(space: Space) -> dict[str, np.ndarray]:
    """The finest even grid within the budget, with each value at the centre of its cell."""
    sizes = np.full(len(space), int(N_CANDIDATES ** (1 / len(space))))
    for axis in range(len(space)):
        if sizes.prod() // sizes[axis] * (sizes[axis] + 1) <= N_CANDIDATES:
            sizes[axis] += 1
    grid = {}
    for (name, frozen), size in zip(as_scipy(space).items(), sizes, strict=True):
        values = frozen.ppf((np.arange(size) + 0.5) / size)
        grid[name] = values if space[name].log else values.astype(int)
    return grid


def fit_search(name: str, task: Task, seed: int, cv: Any) -> np.ndarray:
    """Return each candidate's mean score, in the order in which they were tried."""
    options = {"cv": cv, "refit": False, "error_score": "raise"}
    if name == "GridSearchCV":
        search = GridSearchCV(task.estimator, as_grid(task.space), **options)
    elif name == "OptunaSearchCV":
        search = OptunaSearchCV(
            task.estimator, task.space, n_trials=N_CANDIDATES, random_state=seed, **options
        )
    else:
        search_class = RandomizedSearchCV if name == BASELINE else SwarmSearchCV
        search = search_class(
            task.estimator, as_scipy(task.space), n_iter=N_CANDIDATES, random_state=seed, **options
        )
    return np.asarray(search.fit(task.X, task.y).cv_results_["mean_test_score"])


def cost_curves(name: str, task: Task, seeds: range) -> np.ndarray:
    """(n_seeds, N_CANDIDATES): minus the best score after each candidate."""
    cv = KFold(N_FOLDS, shuffle=True, random_state=0)
    if name == "GridSearchCV":
        # A grid is the same for every seed, and its own order would start in a corner.
        grid = fit_search(name, task, 0, cv)
        runs = [np.random.default_rng(seed).permutation(grid) for seed in seeds]
    else:
        runs = [fit_search(name, task, seed, cv) for seed in seeds]
    padded = [np.pad(scores, (0, N_CANDIDATES - len(scores)), "edge") for scores in runs]
    return -np.maximum.accumulate(padded, axis=1)


def fits_to_match(curves: Any, baseline_curves: Any) -> str:
    needed = trials_to_match(curves, baseline_curves)
    return "not matched" if needed is None else f"{needed * N_FOLDS} ({needed / N_CANDIDATES:.0%})"


def milliseconds_per_candidate(name: str, n_rows: int) -> float:
    """Time a search of a model that costs next to nothing, so that the rest is overhead."""
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(n_rows, 20)), rng.integers(2, size=n_rows)
    # The model ignores both parameters, but its seeded guesses give the samplers varied scores.
    space: Space = {"constant": IntDistribution(0, 999), "random_state": IntDistribution(0, 999)}
    start = time.perf_counter()
    scores = fit_search(name, Task(DummyClassifier(strategy="uniform"), space, X, y), 0, N_FOLDS)
    return 1000 * (time.perf_counter() - start) / len(scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10, help="runs of each search on each task")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--large-rows", type=int, default=200_000, help="rows of the large data")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    warnings.filterwarnings("ignore", "`optuna.terminator`")  # OptunaSearchCV, once a trial

    suite = tasks()
    pairs = [(title, name) for title in suite for name in SEARCHES]
    curves = {(title, name): cost_curves(name, suite[title], seeds) for title, name in tqdm(pairs)}
    for title in suite:
        rows = [
            {
                "Search": name,
                **{
                    f"{n * N_FOLDS} fits": f"{-np.median(curves[title, name][:, n - 1]):.4f}"
                    for n in CHECKPOINTS
                },
                MATCH: fits_to_match(curves[title, name], curves[title, BASELINE]),
            }
            for name in SEARCHES
        ]
        print_table(title, rows)
    stacks = {name: [curves[title, name] for title in suite] for name in SEARCHES}
    rows = [
        {
            "Search": name,
            MATCH: fits_to_match(stacks[name], stacks[BASELINE]),
            **{
                f"ms per candidate, {n:,} rows": f"{milliseconds_per_candidate(name, n):.1f}"
                for n in (200, arguments.large_rows)
            },
        }
        for name in SEARCHES
    ]
    print_table("All tasks, and overhead", rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
