"""The samplers that the benchmarks compare, and the command line that they share."""

import argparse
import warnings
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import optuna
from optuna.samplers import BaseSampler

from benchmarks.runs import Problem, Series, collect, positive_integer
from benchmarks.runs import Results as Runs
from optuna_swarm import DALSOSampler, GWOSampler, _wolves
from optuna_swarm._frame import WideFrame
from optuna_swarm._guided import Guided, no_preference
from optuna_swarm._rehearsal import MOVES, ROUNDS, SCOUTS, Candidates, Score, Stage
from optuna_swarm._results import Results
from optuna_swarm._sampler import SwarmSampler
from optuna_swarm._strategy import Request


class Unscreened(Guided):
    """The swarm with no screen: a wolf takes the first untried move that it makes."""

    def screen(self, request: Request, results: Results, idle: int) -> tuple[WideFrame, Score]:
        return WideFrame(request.history.space), no_preference


class Swarmless(Guided):
    """The screen with no swarm: as many candidates, all uniform over the whole space."""

    def rehearse(
        self, stage: Stage, frame: WideFrame, candidates: Candidates, rng: np.random.Generator
    ) -> None:
        candidates.consider({"scout": rng.random((ROUNDS * MOVES + SCOUTS, len(frame.space)))})


SIZE = GWOSampler().population_size
SAMPLERS: dict[str, Callable[[int], BaseSampler]] = {
    "GWO": lambda seed: GWOSampler(seed=seed),
    "DALSO": lambda seed: DALSOSampler(seed=seed),
    "swarm-only": lambda seed: SwarmSampler(Unscreened(_wolves.rehearse, SIZE), seed),
    "screen-only": lambda seed: SwarmSampler(Swarmless(_wolves.rehearse, SIZE), seed),
    "TPE": lambda seed: optuna.samplers.TPESampler(seed=seed),
    "random": lambda seed: optuna.samplers.RandomSampler(seed=seed),
    "CMA-ES": lambda seed: optuna.samplers.CmaEsSampler(seed=seed, warn_independent_sampling=False),
}
if find_spec("torch"):
    SAMPLERS["GP"] = lambda seed: optuna.samplers.GPSampler(seed=seed)


def quiet() -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)


def make_parser(module: str, description: str, samplers: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        f"python -m {module}",
        description=description,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--seeds", type=positive_integer, default=5, help="runs of each sampler on each problem")
    add("--jobs", type=positive_integer, default=1, help="runs at a time")
    add("--samplers", nargs="+", choices=samplers, default=samplers, help="TPE always runs")
    add("--fresh", action="store_true", help="discard the chosen samplers' saved runs first")
    add("--results", type=Path, default="results", help="folder for saved runs and plots")
    return parser


def run_all(problems: Sequence[Problem], options: argparse.Namespace, folder: str) -> Runs:
    """The chosen samplers' runs, and TPE's, from the saved ones where they exist."""

    def plan(names: Sequence[str]) -> list[Series]:
        return [Series(problem, name, options.seeds) for problem in problems for name in names]

    if options.fresh:
        collect(plan(options.samplers), options.results / folder, options.jobs, fresh=True)
    names = list(dict.fromkeys([*options.samplers, "TPE"]))
    return collect(plan(names), options.results / folder, options.jobs)
