"""What a comparison records in a storage, and which of its runs can be kept."""

import inspect
import os
from collections.abc import Iterable, Mapping
from functools import partial
from types import FunctionType
from typing import Any

import optuna
from optuna.pruners import BasePruner
from optuna.samplers import BaseSampler
from optuna.storages import BaseStorage, InMemoryStorage
from optuna.study import Study
from optuna.trial import FrozenTrial, TrialState

from optuna_swarm._compare.runs import SECONDS_KEY, SETTINGS_KEY, Experiment, Run, RunKey
from optuna_swarm._fingerprint import fingerprint
from optuna_swarm._samplers import InformedSampler

SHARED_SETTINGS = "n_trials", "timeout", "direction", "enqueue"
OWN_SETTINGS = "sampler", "pruner", "sampler parts", "pruner parts"  # of one contestant
OBJECTIVE = "objective"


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
    pruner = run.pruner or optuna.pruners.MedianPruner()
    return {
        "name": experiment.name,
        "label": run.label,
        "seed": run.seed,
        "n_trials": experiment.n_trials,
        "timeout": experiment.timeout,
        "direction": experiment.direction,
        "enqueue": fingerprint(experiment.enqueue) if experiment.enqueue else None,
        "sampler": _describe(sampler),
        "pruner": _describe(pruner),
        "sampler parts": _describe_parts(sampler),
        "pruner parts": _describe_parts(pruner),
    }


def finished_runs(
    experiment: Experiment, wanted: Mapping[RunKey, dict[str, Any]]
) -> dict[RunKey, str]:
    """The study of each finished run under this name. Raises if any setting differs."""
    by_label = {label: settings for (label, _), settings in wanted.items()}
    any_run = next(iter(wanted.values()))
    finished: dict[RunKey, str] = {}
    for study in experiment.storage.get_all_studies() if experiment.storage else ():
        recorded = study.user_attrs.get(SETTINGS_KEY)
        if not isinstance(recorded, dict) or recorded.get("name") != experiment.name:
            continue
        run, is_finished = (recorded["label"], recorded["seed"]), SECONDS_KEY in study.user_attrs
        same_contestant = wanted.get(run) or by_label.get(run[0]) or {}
        expected = {key: any_run[key] for key in SHARED_SETTINGS}
        # Release 0.1.0 recorded no parts.
        expected |= {
            k: same_contestant[k] for k in OWN_SETTINGS if k in recorded and same_contestant
        }
        for key, value in expected.items():
            if recorded.get(key) != value:
                raise ValueError(
                    f"Study {study.study_name!r} was run with {key}={recorded.get(key)!r}, but "
                    f"this call has {key}={value!r}. Use the same settings or another name."
                )
        # An unfinished run is never reported, and its objective may since have been mended.
        then, now = recorded.get(OBJECTIVE), same_contestant.get(OBJECTIVE)
        if is_finished and then and now and then != now:
            raise ValueError(
                f"Study {study.study_name!r} was run with another objective: its code, constants "
                "or data differ from this call's. Use another name, or, if the change cannot "
                "affect the results, pass check_objective=False."
            )
        if is_finished and run in wanted:
            finished.setdefault(run, study.study_name)
    return finished


class StoredRanges:
    """The parameters of a contestant's stored runs, with which its new trials must agree."""

    def __init__(self, studies: Iterable[Study]) -> None:
        trials = [
            trial
            for study in studies
            for trial in study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
        ]
        self._names = {name for trial in trials for name in trial.distributions}
        # A range that varies, or a parameter that comes and goes, proves nothing.
        self._steady = {
            name: distribution
            for name, distribution in (trials[0].distributions if trials else {}).items()
            if all(trial.distributions.get(name) == distribution for trial in trials)
        }

    def check(self, trial: FrozenTrial) -> None:
        if trial.number or not self._steady or not trial.distributions:
            return
        is_stranger = self._names.isdisjoint(trial.distributions)
        if is_stranger or any(trial.distributions.get(n, d) != d for n, d in self._steady.items()):
            raise ValueError(
                f"The stored runs have the parameters {self._steady}, but this call's objective "
                f"has {trial.distributions}. Use the same objective or another name."
            )


def _describe(component: object) -> str:
    """A sampler's or pruner's class, with the plain options that it keeps under their own names."""
    options = _options(component, (int, float, str))
    return f"{type(component).__name__}({', '.join(f'{k}={v}' for k, v in options.items())})"


def _describe_parts(component: object) -> list[str]:
    """What that leaves out: the samplers and pruners that it wraps, and its other options."""
    options = _options(component, (dict, tuple, FunctionType, partial))
    parts = [f"{name}={fingerprint(value)}" for name, value in options.items()]
    if isinstance(component, InformedSampler):
        parts.append(component.knowledge_summary)
    for wrapped in vars(component).values():
        if isinstance(wrapped, BaseSampler | BasePruner):
            parts += [_describe(wrapped), *_describe_parts(wrapped)]
    return parts


def _options(component: object, kinds: tuple[type, ...]) -> dict[str, Any]:
    holders = [component, *vars(component).values()]  # options are often handed to a helper
    options = {}
    for name in inspect.signature(type(component)).parameters:
        found = (getattr(holder, key, None) for holder in holders for key in (f"_{name}", name))
        value = next((value for value in found if isinstance(value, kinds)), None)
        if name != "seed" and value is not None:
            options[name] = value
    return options
