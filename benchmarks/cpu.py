"""Time and memory per trial beside TPE's, by study size and storage. Exits with 1 on a miss."""

import argparse
import copy
import subprocess
import sys
import tempfile
import time
import tracemalloc
import uuid
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import optuna
from optuna.samplers import BaseSampler
from optuna.storages.journal import JournalFileBackend, JournalStorage
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from benchmarks.samplers import SAMPLERS, quiet
from benchmarks.tables import print_table
from optuna_swarm import DALSOSampler, GWOSampler
from optuna_swarm._guided.regimes import GLOBAL
from optuna_swarm._surrogates.fitting import Layout, fit_kernel
from optuna_swarm._surrogates.gaussian_process import GaussianProcess
from optuna_swarm._surrogates.interface import Features, Observations

N_PARAMS = 10
SHARE_OF_TPE = {100: 1.5, 1000: 0.3}  # the targets
AWKWARD_SHARE_OF_TPE = 2
GROWTH_TO_10000, MEMORY_MB = 2, 50
DEFAULTS = ("GWO", "DALSO")
MAKERS: dict[str, Callable[[int], BaseSampler]] = {
    **{name: SAMPLERS[name] for name in ("TPE", *DEFAULTS)},
    "classic GWO": lambda seed: GWOSampler(seed=seed, variant="classic", n_trials=10_000),
    "classic DALSO": lambda seed: DALSOSampler(seed=seed, variant="classic", n_trials=10_000),
    "LSO": lambda seed: DALSOSampler(seed=seed, variant="lso", n_trials=10_000),
}
OPTIMUM = np.linspace(-0.7, 0.6, N_PARAMS)


def objective(trial: optuna.Trial) -> float:
    return sum((trial.suggest_float(f"x{i}", -1, 1) - c) ** 2 for i, c in enumerate(OPTIMUM))


def timed(call: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    start = clock()
    call()
    return (clock() - start) * 1e3


def per_trial(
    studies: dict[str, optuna.Study],
    n: int,
    clock: Callable[[], float],
    objective: Callable = objective,
) -> dict:
    """Mean ms over the next `n` trials. Samplers alternate, so that noise hits them alike."""
    totals = dict.fromkeys(studies, 0.0)
    for _ in range(n // 10):
        for name, study in studies.items():
            totals[name] += timed(partial(study.optimize, objective, 10), clock)
    return {name: total / n for name, total in totals.items()}


def grown(name: str, n_trials: int, seed: int) -> optuna.Study:
    study = optuna.create_study(sampler=MAKERS[name](seed))
    if name == "TPE" and n_trials > 200:  # its cost depends only on the count, so skip the wait
        study.sampler = optuna.samplers.RandomSampler(seed)
        study.optimize(objective, n_trials - 1)
        study.sampler = MAKERS[name](seed)
    study.optimize(objective, n_trials - len(study.get_trials(deepcopy=False)))
    return study


def beside_tpe(label: str, ms: dict[str, float]) -> dict[str, str]:
    return {"": label} | {name: f"{t:.2f} ({t / ms['TPE']:.2f})" for name, t in ms.items()}


def memory_mb(study: optuna.Study, name: str) -> float:
    """The peak while a new sampler reads the whole study and proposes."""
    study.sampler = MAKERS[name](0)
    tracemalloc.start()
    study.optimize(objective, 10)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def by_size() -> list[str]:
    rows, ms = [], {}
    for size, window, n_seeds in tqdm(
        [(100, 40, 8), (1000, 200, 1), (10_000, 200, 1)], unit="size"
    ):
        runs = []
        for seed in range(n_seeds):
            studies = {name: grown(name, size - window // 2, seed) for name in MAKERS}
            runs.append(per_trial(studies, window, time.process_time))
        ms[size] = {name: float(np.mean([run[name] for run in runs])) for name in MAKERS}
        rows.append(beside_tpe(f"trial {size:,}", ms[size]))
    for name, study in studies.items():
        study.sampler = MAKERS[name](0)
    resumed = {name: timed(partial(s.optimize, objective, 1)) for name, s in studies.items()}
    rows.append(beside_tpe("first after resuming 10,000", resumed))
    memory = {name: memory_mb(study, name) for name, study in studies.items()}
    rows.append(beside_tpe("peak MB at 10,000", memory))
    print_table("CPU ms per trial in memory, 10 floats (share of TPE's)", rows)
    targets = {}
    for name in DEFAULTS:
        for size, share in SHARE_OF_TPE.items():
            targets[f"{name}: {share} of TPE at {size}"] = ms[size][name] <= share * ms[size]["TPE"]
        targets[f"{name}: growth to 10,000"] = ms[10_000][name] <= GROWTH_TO_10000 * ms[1000][name]
        targets[f"{name}: {MEMORY_MB} MB"] = memory[name] <= MEMORY_MB
    return [target for target, met in targets.items() if not met]


def dependent_range(trial: optuna.Trial) -> float:
    adam = trial.suggest_categorical("optimiser", ["adam", "sgd"]) == "adam"
    low, high = (1e-5, 1e-2) if adam else (1e-3, 1)
    return abs(np.log10(trial.suggest_float("rate", low, high, log=True)) + 3.5) + (not adam)


def many_branches(trial: optuna.Trial) -> float:
    branch = trial.suggest_categorical("branch", range(200))
    return branch / 200 + sum(trial.suggest_float(f"b{branch}_{i}", -1, 1) ** 2 for i in range(3))


def new_names(trial: optuna.Trial) -> float:
    return trial.suggest_float("x", -1, 1) ** 2 + trial.suggest_float(f"only{trial.number}", 0, 1)


def many_choices(trial: optuna.Trial) -> float:
    choice = trial.suggest_categorical("choice", range(10_000))
    return choice % 97 / 97 + trial.suggest_float("x", -1, 1) ** 2


def by_space() -> list[str]:
    """Spaces that can make a sampler's work grow faster than the study, after random trials."""
    spaces = {
        "a range that depends on a choice, trial 1,600": (dependent_range, 1600),
        "200 branches, trial 2,000": (many_branches, 2000),
        "a new name in each trial, trial 1,000": (new_names, 1000),
        "10,000 choices, trial 300": (many_choices, 300),
    }
    rows, missed = [], []
    for label, (awkward, size) in tqdm(spaces.items(), unit="space"):
        start = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
        start.optimize(awkward, size)
        studies = {name: copy.deepcopy(start) for name in ("TPE", *DEFAULTS)}
        for name, study in studies.items():
            study.sampler = MAKERS[name](0)
            study.optimize(awkward, 1)
        ms = per_trial(studies, 40, time.process_time, awkward)
        rows.append(beside_tpe(label, ms))
        missed += [f"{n}: {label}" for n in DEFAULTS if ms[n] > AWKWARD_SHARE_OF_TPE * ms["TPE"]]
    print_table("CPU ms per trial in awkward spaces (share of TPE's)", rows)
    return missed


def by_storage(url: str | None) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        storages = {
            "SQLite": f"sqlite:///{folder}/s.db",
            "journal file": JournalStorage(JournalFileBackend(f"{folder}/s.log")),
        } | ({url.split(":")[0]: url} if url else {})
        for label, storage in tqdm(storages.items(), unit="storage"):
            create = partial(optuna.create_study, storage=storage)
            studies = {
                name: create(study_name=uuid.uuid4().hex, sampler=MAKERS[name](0))
                for name in ("TPE", *DEFAULTS)
            }
            rows.append(beside_tpe(label, per_trial(studies, 100, time.perf_counter)))
    print_table("Wall ms per trial over the first 100 (share of TPE's)", rows)


def model_and_import() -> None:
    rng = np.random.default_rng(0)
    features, candidates = (
        Features(rng.random((n, N_PARAMS)) - 0.5, np.zeros((n, 1))) for n in (64, 250)
    )
    targets = np.sin(4 * features.coordinates[:, :3]).sum(axis=1, keepdims=True)

    def ours() -> None:
        observations = Observations(features, targets)
        kernel = fit_kernel(observations, Layout(np.arange(N_PARAMS), N_PARAMS), GLOBAL.hyperprior)
        GaussianProcess(kernel, observations).predict(candidates)

    def theirs() -> None:
        kernel = kernels.Matern(np.ones(N_PARAMS), nu=1.5) + kernels.WhiteKernel(1e-3)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            model = GaussianProcessRegressor(kernel).fit(features.coordinates, targets)
        model.predict(candidates.coordinates, return_std=True)

    def importing(module: str) -> Callable[[], object]:
        return partial(subprocess.run, [sys.executable, "-c", f"import {module}"], check=True)

    calls = {
        "our Gaussian process: fit 64 points, score 250": ours,
        "scikit-learn's": theirs,
        "import optuna": importing("optuna"),
        "import optuna_swarm": importing("optuna_swarm"),
    }
    best = {k: min(timed(call, time.perf_counter) for _ in range(5)) for k, call in calls.items()}
    print_table("Best of five", [{"": label, "ms": f"{ms:.1f}"} for label, ms in best.items()])


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.cpu", description=__doc__)
    parser.add_argument("--storage", help="the URL of a scratch database to time as well")
    url = parser.parse_args().storage
    quiet()
    missed = by_size() + by_space()
    by_storage(url)
    with threadpool_limits(1):
        model_and_import()
    if missed:
        sys.exit(f"Missed: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
