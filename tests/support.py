"""Samplers, objectives and storages that the engine's tests share."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import optuna
from optuna.storages.journal import JournalFileBackend, JournalStorage

from optuna_swarm import DALSOSampler, GWOSampler

VARIANTS = {
    "gwo": (GWOSampler, {}),
    "dalso": (DALSOSampler, {}),
    "gwo-classic": (GWOSampler, {"variant": "classic", "population_size": 10}),
    "dalso-classic": (DALSOSampler, {"variant": "classic", "population_size": 5}),
    "lso": (DALSOSampler, {"variant": "lso", "population_size": 6}),
}
DEFAULTS = ["gwo", "dalso"]
PUBLISHED = ["gwo-classic", "dalso-classic", "lso"]


def make(variant, seed=0, n_trials=100, **options):
    sampler, fixed = VARIANTS[variant]
    return sampler(seed=seed, n_trials=n_trials, **fixed | options)


def run(variant, objective, n_trials, seed=0, catch=(), **study_options):
    study = optuna.create_study(sampler=make(variant, seed, max(n_trials, 40)), **study_options)
    study.optimize(objective, n_trials=n_trials, catch=catch)
    return study


def bowl(trial):
    """0 at its optimum. The median of a random point is 21, and of the best of 100 about 0.2."""
    return (trial.suggest_float("x", -5, 5) - 1.5) ** 2 + (trial.suggest_float("y", -5, 5) + 2) ** 2


def mixed(trial):
    """Every kind of distribution, with a conditional one. 0 at its optimum."""
    loss = (trial.suggest_float("x", -5, 5) - 1.5) ** 2 / 4
    loss += (np.log10(trial.suggest_float("rate", 1e-5, 1, log=True)) + 3) ** 2
    loss += (trial.suggest_float("stepped", 0, 1, step=0.1) - 0.7) ** 2 * 4
    loss += np.log2(trial.suggest_int("width", 1, 256, log=True) / 32) ** 2 / 4
    loss += trial.suggest_int("fixed", 3, 3) - 3
    if trial.suggest_categorical("kernel", ["linear", "poly", "rbf"]) == "poly":
        return loss + abs(trial.suggest_int("degree", 1, 9, step=2) - 3) / 4
    return loss + 1.5


def good(variant, for_defaults, for_published=1.0):
    """The bar for a result. The published variants only have to keep searching sensibly."""
    return for_defaults if variant in DEFAULTS else for_published


def points(study):
    return [tuple(sorted(trial.params.items())) for trial in study.get_trials(deepcopy=False)]


def record(study):
    return [(t.params, t.values, t.user_attrs) for t in study.get_trials(deepcopy=False)]


def open_storage(address):
    return address if "://" in address else JournalStorage(JournalFileBackend(address))


def start_process(code):
    """Run code in a new interpreter that has `optuna` and this module's names."""
    preamble = "from support import *; optuna.logging.set_verbosity(optuna.logging.ERROR)\n"
    command = [sys.executable, "-c", preamble + code]
    return subprocess.Popen(command, cwd=Path(__file__).parent, stdout=subprocess.PIPE, text=True)


def finish(*processes):
    for process in processes:
        process.communicate(timeout=300)
        assert process.returncode == 0
