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
from optuna_swarm._guided.acquisition import Acquisition, unguided_acquisition
from optuna_swarm._guided.candidates import Candidates
from optuna_swarm._guided.ground import Ground
from optuna_swarm._guided.priors.knowledge import Knowledge
from optuna_swarm._guided.priors.prior import Prior
from optuna_swarm._guided.regimes import GLOBAL
from optuna_swarm._guided.rehearsal import MOVES_PER_ROUND
from optuna_swarm._guided.strategy import Guided
from optuna_swarm._guided.thrift import Thrift
from optuna_swarm._strategy import Request
from optuna_swarm._swarms import wolves
from optuna_swarm._swarms.moves import Moves, Swarm


class NoSurrogate(Guided):
    """The swarm alone: a wolf takes the first unvisited move that it makes."""

    def acquisition(
        self, request: Request, ground: Ground, priors: list[Prior], thrift: Thrift | None
    ) -> Acquisition:
        return unguided_acquisition(request.history, ground.ranking)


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


class OneLeader(Guided):
    """No territories: every turn follows the best trial."""

    def allocate(self, request: Request, lead: Ground) -> Ground:
        return lead


def gaussian_steps(swarm: Swarm, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Steps of many sizes around the best point, in place of a swarm's moves."""
    sizes = 10 ** rng.uniform(-2, 0, (len(swarm.origins), 1))
    return {"step": swarm.leaders[0] + sizes * rng.standard_normal(swarm.origins.shape)}


def ablation(kind: type[Guided], moves: Moves) -> Callable[[int], BaseSampler]:
    return lambda seed: SwarmSampler(kind(moves, SIZE, Knowledge(use_builtin=True)), seed)


SIZE = GWOSampler().population_size
SAMPLERS: dict[str, Callable[[int], BaseSampler]] = {
    "GWO": lambda seed: GWOSampler(seed=seed),
    "DALSO": lambda seed: DALSOSampler(seed=seed),
    "GWO-blind": lambda seed: GWOSampler(seed=seed, builtin_priors=False),
    "swarm-only": ablation(NoSurrogate, wolves.guided_moves),
    "surrogate-only": ablation(NoSwarm, wolves.guided_moves),
    "one-leader": ablation(OneLeader, gaussian_steps),
    "steps": ablation(Guided, gaussian_steps),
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
    parser.set_defaults(against="TPE")
    add = parser.add_argument
    add("--seeds", type=positive_integer, default=5, help="runs of each sampler on each problem")
    add("--jobs", type=positive_integer, default=1, help="runs at a time")
    add("--samplers", nargs="+", choices=samplers, default=samplers, help="besides the rival")
    add("--fresh", action="store_true", help="discard the chosen samplers' saved runs first")
    add("--results", type=Path, default="results", help="folder for saved runs and plots")
    return parser


def run_all(problems: Sequence[Problem], options: argparse.Namespace, folder: str) -> Runs:
    """The chosen samplers' runs, and the rival's, from the saved ones where they exist."""

    def plan(names: Sequence[str]) -> list[Series]:
        return [Series(problem, name, options.seeds) for problem in problems for name in names]

    if options.fresh:
        collect(plan(options.samplers), options.results / folder, options.jobs, fresh=True)
    names = list(dict.fromkeys([*options.samplers, options.against]))
    return collect(plan(names), options.results / folder, options.jobs)
