"""The defaults beside TPE where studies get awkward: noise, size, choices, pruning and more."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import optuna
from optuna import Study, Trial
from optuna.trial import TrialState
from pymoo.indicators.hv import HV

from benchmarks.problems import bbob
from benchmarks.runs import Budget, Figures, Problem
from benchmarks.samplers import SAMPLERS, make_parser, quiet, run_all
from benchmarks.tables import print_table
from optuna_swarm._statistics import win_rate


def offsets(trial: Trial, n: int, reach: float = 0.8) -> np.ndarray:
    """Distances of `n` parameters from an optimum that is off centre."""
    optimum = np.random.default_rng(n).uniform(-reach, reach, n)
    return np.array([trial.suggest_float(f"x{i}", -1, 1) for i in range(n)]) - optimum


def ridges(trial: Trial, n: int, reach: float = 0.8) -> float:
    """Neighbours interact, weights span two decades, and the surface is not a quadratic."""
    x = offsets(trial, n, reach)
    return float(np.geomspace(1, 0.01, n) @ np.log1p(4 * (x + 0.5 * np.roll(x, 1)) ** 2))


def noisy(trial: Trial, deviation: float) -> float:
    trial.set_user_attr("truth", truth := ridges(trial, 5))
    return truth + np.random.default_rng([trial.number, int(truth * 1e9)]).normal(0, deviation)


def choices(trial: Trial, n: int, n_choices: int) -> float:
    """Each choice has an effect of its own, and one with each of its next two neighbours."""
    rng, index = np.random.default_rng(n), np.arange(n)
    x = np.array([trial.suggest_categorical(f"c{i}", range(n_choices)) for i in index])
    own, pairs = rng.normal(size=(n, n_choices)), rng.normal(0, 0.5, (2, n, n_choices, n_choices))
    return own[index, x].sum() + sum(pairs[k, index, x, np.roll(x, k + 1)].sum() for k in (0, 1))


def learning_curve(trial: Trial) -> float:
    """Slow starters can finish best."""
    final, pace = ridges(trial, 5), trial.suggest_float("pace", 0.1, 1, log=True)
    final += 0.1 * math.log(pace / 0.3) ** 2
    for step in range(16):
        trial.report(value := final + math.exp(-pace * step), step)
        if trial.should_prune():
            raise optuna.TrialPruned
    return value


def constrained(trial: Trial) -> float:
    x = offsets(trial, 5)
    trial.set_constraint("plane", 0.6 - x.sum())
    trial.set_constraint("ball", 0.2 - x[:2] @ x[:2])
    return ridges(trial, 5)


def failing(trial: Trial) -> float:
    x = offsets(trial, 5)
    return math.nan if x[0] > 0.05 or x[1] + x[2] < -0.2 else ridges(trial, 5)


def two_objectives(trial: Trial) -> tuple[float, float]:
    x = offsets(trial, 5)
    return ridges(trial, 5), float(np.abs(x - 0.4).mean())


def instance(trial: Trial) -> np.random.Generator:
    """Each seed, which is its study's name, gets an instance of its own."""
    return np.random.default_rng(int(trial.study.study_name))


def families(trial: Trial) -> float:
    """Of five model families, the best is the worst until it is tuned."""
    rng = instance(trial)
    rank, optima = rng.permutation(5), rng.uniform(0.2, 0.8, (5, 2))
    family = trial.suggest_categorical("family", range(5))
    x = np.array([trial.suggest_float(f"p{family}_{i}", 0, 1) for i in range(2)]) - optima[family]
    return 0.05 * (rank[family] + x @ x) if rank[family] else 0.4 * -math.expm1(-12 * x @ x)


def basins(trial: Trial) -> float:
    """Six round basins, of which the deepest is the narrowest."""
    centres = instance(trial).uniform(-0.8, 0.8, (6, 3))
    x = np.array([trial.suggest_float(f"x{i}", -1, 1) for i in range(3)])
    squares = ((x - centres) ** 2).sum(axis=1)
    return float((np.linspace(0, 0.5, 6) + np.linspace(3, 1.5, 6) * squares).min().round(3))


def diverging(trial: Trial) -> float:
    """One trial in seven goes wrong by chance."""
    truth = ridges(trial, 5)
    rng = np.random.default_rng([trial.number, int(truth * 1e9)])
    return truth + (10 ** rng.uniform(0.5, 3) if rng.random() < 1 / 7 else 0)


def best(study: Study) -> float:
    """The cost of the trial that a user would pick, without its noise."""
    if len(study.directions) > 1:
        return -HV(ref_point=np.ones(2))(np.array([trial.values for trial in study.best_trials]))
    return study.best_trial.user_attrs.get("truth", study.best_value)


@dataclass
class Case:
    objective: Callable[[Trial], Any]
    n_trials: int = 100
    batch: int = 1
    options: Callable[[], dict[str, Any]] = field(default=dict)


CASES = {
    "one basin": Case(partial(ridges, n=5), 60),
    "model families": Case(families, 80),
    "six basins": Case(basins, 120),
    # Built in the worker, since ioh's functions cannot be pickled.
    "101 peaks": Case(lambda trial: bbob(21, 4)(trial), 250),
    "Rastrigin": Case(lambda trial: bbob(15, 4)(trial), 250),
    "8 in flight": Case(partial(ridges, n=5), 64, batch=8),
    "families, 8 in flight": Case(families, 96, batch=8),
    "outliers": Case(diverging),
    "light noise": Case(partial(noisy, deviation=0.03)),
    "heavy noise": Case(partial(noisy, deviation=0.3)),
    "noise, 400 trials": Case(partial(noisy, deviation=0.1), 400),
    "30 floats": Case(partial(ridges, n=30), 200),
    "200 floats": Case(partial(ridges, n=200)),
    "10 categoricals": Case(partial(choices, n=10, n_choices=5)),
    "40 switches": Case(partial(choices, n=40, n_choices=2)),
    "optimum on bounds": Case(partial(ridges, n=8, reach=2)),
    "median pruner": Case(
        learning_curve, options=lambda: {"pruner": optuna.pruners.MedianPruner()}
    ),
    "Hyperband": Case(learning_curve, options=lambda: {"pruner": optuna.pruners.HyperbandPruner()}),
    "constraints": Case(constrained),
    "failing region": Case(failing),
    "two objectives": Case(two_objectives, options=lambda: {"directions": ["minimize"] * 2}),
    "32 trials in flight": Case(partial(ridges, n=5), 160, batch=32),
}


def evaluate(study: Study, trial: Trial, objective: Callable[[Trial], Any]) -> Callable[[], Any]:
    """Run a trial, and return the call that reports it."""
    try:
        value = objective(trial)
    except optuna.TrialPruned:
        return partial(study.tell, trial, state=TrialState.PRUNED)
    if np.isnan(value).any():
        return partial(study.tell, trial, state=TrialState.FAIL)
    return partial(study.tell, trial, value)


@dataclass(frozen=True, eq=False)
class Awkward(Problem):
    def solve(self, method: str, seed: int) -> Figures:
        quiet()
        case, sampler = CASES[self.name], SAMPLERS[method](seed)
        study = optuna.create_study(sampler=sampler, study_name=str(seed), **case.options())
        for _ in range(self.budget.generations):
            reports = [evaluate(study, study.ask(), case.objective) for _ in range(case.batch)]
            for report in reports:
                report()
        return {"best": best(study)}


def summarise(problem: Problem, runs: dict[str, list[Figures]], rival: str) -> dict[str, str]:
    costs = {name: [run["best"] for run in series] for name, series in runs.items()}
    seconds = {name: sum(run["seconds"] for run in series) for name, series in runs.items()}
    others = [name for name in runs if name != rival]
    row = {"Case": problem.name, "Trials": str(problem.budget.evaluations)}
    row[rival] = f"{np.median(costs[rival]):.2g}"
    for name in others:
        row[name] = f"{np.median(costs[name]):.2g} ({win_rate(costs[name], costs[rival]):.0%})"
    return row | {"CPU": f"{np.mean([seconds[name] for name in others]) / seconds[rival]:.1f}"}


def main() -> None:
    names = ["GWO", "DALSO", "steps", "one-leader", "TPE"]
    parser = make_parser("benchmarks.cases", __doc__, names)
    parser.add_argument("--cases", nargs="+", choices=list(CASES), default=list(CASES))
    parser.add_argument("--against", choices=names, default="TPE", help="the rival")
    parser.set_defaults(seeds=10, samplers=["GWO", "DALSO"])
    options = parser.parse_args()
    cases = {name: CASES[name] for name in options.cases}
    problems = [Awkward(name, Budget(c.batch, c.n_trials // c.batch)) for name, c in cases.items()]
    results = run_all(problems, options, "cases")
    rows = [summarise(problem, runs, options.against) for problem, runs in results.items()]
    print_table("Median final cost (win rate), and CPU as a share of the rival's", rows)


if __name__ == "__main__":
    main()
