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
from optuna_swarm import DALSOSampler, GWOSampler
from optuna_swarm._adapter import SwarmSampler
from optuna_swarm._guided.acquisition import Acquisition, flat_acquisition
from optuna_swarm._guided.candidates import Candidates
from optuna_swarm._guided.priors.prior import Prior
from optuna_swarm._guided.regimes import GLOBAL
from optuna_swarm._guided.rehearsal import MOVES_PER_ROUND
from optuna_swarm._guided.strategy import Guided
from optuna_swarm._strategy import Request
from optuna_swarm._study.ranking import Ranking
from optuna_swarm._swarms import wolves
from optuna_swarm._swarms.moves import Swarm


class NoSurrogate(Guided):
    """The swarm alone: a wolf takes the first unvisited move that it makes."""

    def acquisition(
        self, request: Request, ranking: Ranking, n_idle: int, priors: list[Prior]
    ) -> Acquisition:
        return flat_acquisition(request.history, ranking)


class NoSwarm(Guided):
    """The surrogate alone: as many candidates, all uniform over the whole space."""

    def maximise(
        self,
        acquisition: Acquisition,
        swarm: Swarm,
        candidates: Candidates,
        rng: np.random.Generator,
    ) -> None:
        shape = GLOBAL.n_rounds * MOVES_PER_ROUND + GLOBAL.n_scouts, len(acquisition.region.space)
        candidates.consider({"scout": rng.random(shape)}, acquisition.score)


SIZE = GWOSampler().population_size
SAMPLERS: dict[str, Callable[[int], BaseSampler]] = {
    "GWO": lambda seed: GWOSampler(seed=seed),
    "DALSO": lambda seed: DALSOSampler(seed=seed),
    "GWO-blind": lambda seed: GWOSampler(seed=seed, builtin_priors=False),
    "swarm-only": lambda seed: SwarmSampler(NoSurrogate(wolves.guided_moves, SIZE), seed),
    "surrogate-only": lambda seed: SwarmSampler(NoSwarm(wolves.guided_moves, SIZE), seed),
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
