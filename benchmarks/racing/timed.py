"""Running TPE for a budget of trials, and then other searches until they are as good."""

import argparse
import contextlib
import warnings
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from benchmarks.racing.searches import SEARCHES, Finished, Stopwatch
from benchmarks.racing.tasks import Task
from benchmarks.runs import Budget, Figures, Problem, Series, collect
from benchmarks.samplers import quiet
from optuna_swarm._progress import Progress

MARGINS = np.array([1.005, 1.01, 1.02])  # the targets, over TPE's median final loss
MISSED = 1.5  # a run that does not reach a target on TPE's budget counts as this many budgets

type Unit = Literal["trials", "seconds"]


@dataclass(frozen=True, eq=False)
class Timed(Problem):
    """A run goes on until its target, or until it has had both the trials and the seconds."""

    model: str
    n_rows: int
    seconds: float = 0
    target: float = -np.inf

    def solve(self, method: str, seed: int) -> Figures:
        quiet()
        task = Task(self.model, self.n_rows)
        watch = Stopwatch(self.seconds, self.budget.evaluations, self.target)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with contextlib.suppress(Finished):
                SEARCHES[method](task, seed, watch)
            held_out = task.held_out_loss(watch.best_params)
        return {"clock": watch.seconds, "losses": watch.losses, "held_out": held_out}


class Contest:
    """One task's runs by search. `counts_trials` gives every search TPE's trials, however slow."""

    def __init__(
        self,
        model: str,
        n_rows: int,
        n_trials: int,
        options: argparse.Namespace,
        counts_trials: bool,
    ) -> None:
        def runs_of(problem: Timed, names: list[str]) -> dict[str, list[Figures]]:
            plan = [Series(problem, name, options.seeds) for name in names]
            return collect(plan, options.results / "timed", options.jobs, options.fresh)[problem]

        first = Timed(f"{model}, {n_rows}", Budget(1, n_trials), model, n_rows)
        self.runs = runs_of(first, ["TPE"])
        ends = [(run["clock"][-1], run["losses"].min()) for run in self.runs["TPE"]]
        seconds, loss = np.median(ends, axis=0)
        self._budgets, self._targets = {"trials": n_trials, "seconds": seconds}, loss * MARGINS
        budget = Budget(1, n_trials * counts_trials)
        chase = replace(first, budget=budget, seconds=seconds, target=self._targets[0])
        self.runs |= runs_of(chase, [name for name in options.samplers if name != "TPE"])

    def log_spent(self, search: str, unit: Unit) -> np.ndarray:
        """For each run, the logarithm of what it took to reach the targets, on average."""

        def spent(run: Figures) -> np.ndarray:
            clock = run["clock"] if unit == "seconds" else np.arange(1, len(run["clock"]) + 1)
            progress = Progress(np.minimum.accumulate(run["losses"]), clock)
            return np.minimum(progress.spent_to_reach(self._targets), MISSED * self._budgets[unit])

        return np.log([spent(run) for run in self.runs[search]]).mean(1)

    def held_out(self, search: str) -> list[float]:
        return [float(run["held_out"]) for run in self.runs[search]]
