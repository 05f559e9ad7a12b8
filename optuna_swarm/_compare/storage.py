"""What a comparison records in a storage, and which of its runs can be kept."""

import inspect
import os
from collections.abc import Mapping
from typing import Any

import optuna
from optuna.samplers import BaseSampler
from optuna.storages import BaseStorage, InMemoryStorage

from optuna_swarm._compare.runs import SECONDS_KEY, SETTINGS_KEY, Experiment, Run, RunKey


def open_storage(storage: str | BaseStorage, parallel: bool) -> BaseStorage:
    if not isinstance(storage, str | BaseStorage):
        raise TypeError(f"storage must be a database URL or an Optuna storage, got {storage!r}.")
    if isinstance(storage, InMemoryStorage) or storage in ("sqlite://", "sqlite:///:memory:"):
        if parallel:
            raise ValueError(
                "Parallel runs cannot share a storage in memory: use a file or server."
            )
    elif (
        isinstance(storage, str) and storage.startswith("sqlite:///") and ":///file:" not in storage
    ):
        # joblib reuses its workers, which stay in the folder where they started.
        storage = f"sqlite:///{os.path.abspath(storage.removeprefix('sqlite:///'))}"
    return optuna.storages.get_storage(storage)


def settings_of(experiment: Experiment, run: Run, sampler: BaseSampler) -> dict[str, Any]:
    return {
        "name": experiment.name,
        "label": run.label,
        "seed": run.seed,
        "n_trials": experiment.n_trials,
        "direction": experiment.direction,
        "sampler": _describe(sampler),
        "pruner": _describe(experiment.pruner or optuna.pruners.MedianPruner()),
    }


def finished_runs(
    experiment: Experiment, wanted: Mapping[RunKey, dict[str, Any]]
) -> dict[RunKey, str]:
    """The study of each finished run under this name. Raises if any setting differs."""
    by_label = {label: settings for (label, _), settings in wanted.items()}
    any_run = next(iter(wanted.values()))
    shared = {key: any_run[key] for key in ("n_trials", "direction", "pruner")}
    finished: dict[RunKey, str] = {}
    for study in experiment.storage.get_all_studies() if experiment.storage else ():
        recorded = study.user_attrs.get(SETTINGS_KEY)
        if not isinstance(recorded, dict) or recorded.get("name") != experiment.name:
            continue
        run = (recorded["label"], recorded["seed"])
        expected = dict(shared)
        if same_sampler := wanted.get(run) or by_label.get(run[0]):
            expected["sampler"] = same_sampler["sampler"]
        for key, value in expected.items():
            if recorded.get(key) != value:
                raise ValueError(
                    f"Study {study.study_name!r} was run with {key}={recorded.get(key)!r}, but "
                    f"this call has {key}={value!r}. Use the same settings or another name."
                )
        if SECONDS_KEY in study.user_attrs and run in wanted:
            finished.setdefault(run, study.study_name)
    return finished


def _describe(component: object) -> str:
    """A sampler's or pruner's class, with the plain options that it keeps under their own names."""
    holders = [component, *vars(component).values()]  # options are often handed to a helper
    options = []
    for name in inspect.signature(type(component)).parameters:
        found = (getattr(holder, key, None) for holder in holders for key in (f"_{name}", name))
        value = next((value for value in found if isinstance(value, int | float | str)), None)
        if name != "seed" and value is not None:
            options.append(f"{name}={value}")
    return f"{type(component).__name__}({', '.join(options)})"
