"""Runs methods on problems, and saves each finished run so that a study can resume."""

import argparse
import time
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

import optuna_swarm

CODE_FOLDERS = Path(optuna_swarm.__file__).parent, Path(__file__).parent

type Figures = dict[str, Any]  # numbers or arrays; "curve" is the best cost after each evaluation


class Budget(NamedTuple):
    population: int  # 1 for samplers that are not given one
    generations: int  # the start included

    @property
    def evaluations(self) -> int:
        return self.population * self.generations


@dataclass(frozen=True, eq=False)
class Problem:
    """A saved run is recognised by its fields, and by the code."""

    name: str
    budget: Budget

    def solve(self, method: str, seed: int) -> Figures:
        raise NotImplementedError


@cache
def code_digest() -> str:
    """Of the package and the benchmarks, so that no run outlives the code that made it."""
    paths = [
        p for folder in CODE_FOLDERS for p in folder.rglob("*") if p.suffix in (".py", ".json")
    ]
    return joblib.hash([path.read_bytes() for path in sorted(paths)])


@dataclass(frozen=True)
class Series:
    """The runs of one method on one problem: one row of a table."""

    problem: Problem
    method: str
    n_runs: int

    def paths(self, folder: Path) -> list[Path]:
        """One file for each seed."""
        settings = joblib.hash((astuple(self.problem), code_digest()))[:12]
        folder = folder / f"{self.problem.name.lower().replace(', ', '-')}-{settings}"
        return [folder / f"{self.method}-{seed}.npz" for seed in range(self.n_runs)]


type Results = dict[Problem, dict[str, list[Figures]]]


def positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number of at least 1, got {text!r}")
    return int(text)


def collect(plan: Sequence[Series], folder: Path, jobs: int = 1, fresh: bool = False) -> Results:
    """Make the runs that `folder` lacks, and return all of the plan's by problem and method."""
    runs = [(s.problem, s.method, *run) for s in plan for run in enumerate(s.paths(folder))]
    if fresh:  # all at once, so that an interrupted rerun leaves no old run among the new
        for *_, path in runs:
            path.unlink(missing_ok=True)
    missing = [joblib.delayed(_run)(*run) for run in runs if not run[-1].exists()]
    finished = joblib.Parallel(jobs, return_as="generator_unordered")(missing)
    for _ in tqdm(finished, total=len(runs), initial=len(runs) - len(missing), unit="run"):
        pass
    results: Results = {}
    for problem, method, _, path in runs:
        with np.load(path) as saved:
            results.setdefault(problem, {}).setdefault(method, []).append(dict(saved))
    return results


def _run(problem: Problem, method: str, seed: int, path: Path) -> None:
    with threadpool_limits(1):
        start = time.process_time()
        figures = problem.solve(method, seed)
        seconds = time.process_time() - start
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".part.npz")
    np.savez_compressed(draft, seconds=seconds, **figures)
    draft.replace(path)  # an interrupted write must not pass for a finished run
