"""The methods that the studies compare, each held to the same number of evaluations."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import optuna
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.algorithms.soo.nonconvex.pso import PSO
from pymoo.optimize import minimize
from pymoo.problems.functional import FunctionalProblem

from benchmarks.runs import Budget
from optuna_swarm import DALSOSampler, GWOSampler

type Box = dict[str, tuple[float, float]]

LABELS = {
    "untuned": "Untuned",
    "article": "The article's optimum",
    "grid": "GridSearchCV",
    "gwo": "Classic GWO",
    "dalso": "DALSO",
    "dalso-generations": "DALSO, equal generations",
    "lso": "LSO",
    "pso": "PSO",
    "ga": "GA",
    "tpe": "TPE",
    "guided-gwo": "Guided GWO",
    "guided-dalso": "Guided DALSO",
}

# Evaluations per lion and generation: 4.41 to 4.77 on the test functions at the published size.
# Rounded up, because a run that outlasts its estimate starts its schedule again.
DALSO_GENERATION_COST = 4.8


class BudgetSpentError(Exception):
    """Stops a library that counts evaluations only between generations."""


@dataclass
class Log:
    """A cost function that keeps every evaluation."""

    cost: Callable[[np.ndarray], float]
    points: list[np.ndarray] = field(default_factory=list)
    costs: list[float] = field(default_factory=list)

    def __call__(self, point: np.ndarray) -> float:
        self.points.append(point.copy())
        self.costs.append(self.cost(point))
        return self.costs[-1]

    @property
    def best_point(self) -> np.ndarray:
        return self.points[np.argmin(self.costs)]


def search(
    method: str, cost: Callable[[np.ndarray], float], box: Box, budget: Budget, seed: int
) -> Log:
    """Minimise `cost`. Only "dalso-generations" spends more than `budget.evaluations`."""
    log = Log(cost)
    if method in ("pso", "ga"):
        _run_pymoo(PSO if method == "pso" else GA, log, box, budget, seed)
    elif method == "dalso-generations":
        expected = round(DALSO_GENERATION_COST * budget.evaluations)
        sampler = _sampler("dalso", budget.population, expected, seed)
        _run_optuna(sampler, log, box, n_generations=budget.generations)
    else:
        sampler = _sampler(method, budget.population, budget.evaluations, seed)
        _run_optuna(sampler, log, box, n_trials=budget.evaluations)
    return log


def _sampler(method: str, population: int, n_trials: int, seed: int) -> optuna.samplers.BaseSampler:
    published = {"population_size": population, "n_trials": n_trials}
    kind, options = {
        "gwo": (GWOSampler, {"variant": "classic", **published}),
        "dalso": (DALSOSampler, {"variant": "classic", **published}),
        "lso": (DALSOSampler, {"variant": "lso", **published}),
        "tpe": (optuna.samplers.TPESampler, {}),
        "guided-gwo": (GWOSampler, {}),
        "guided-dalso": (DALSOSampler, {}),
    }[method]
    return kind(seed=seed, **options)


def _run_optuna(
    sampler: optuna.samplers.BaseSampler,
    log: Log,
    box: Box,
    n_trials: int | None = None,
    n_generations: int | None = None,
) -> None:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=sampler)

    def generation() -> int:
        return study.get_trials(deepcopy=False)[-1].user_attrs.get("swarm_generation", 0)

    def objective(trial: optuna.Trial) -> float:
        point = np.array([trial.suggest_float(name, *bounds) for name, bounds in box.items()])
        if n_generations is not None and generation() >= n_generations:
            study.stop()
            raise optuna.TrialPruned
        return log(point)

    study.optimize(objective, n_trials=n_trials)


def _run_pymoo(algorithm: Any, log: Log, box: Box, budget: Budget, seed: int) -> None:
    def cost(point: np.ndarray) -> float:
        if len(log.costs) == budget.evaluations:
            raise BudgetSpentError
        return log(point)

    low, high = np.array(list(box.values()), dtype=float).T
    problem = FunctionalProblem(len(box), cost, xl=low, xu=high)
    with suppress(BudgetSpentError):
        minimize(problem, algorithm(budget.population), ("n_eval", budget.evaluations), seed=seed)
