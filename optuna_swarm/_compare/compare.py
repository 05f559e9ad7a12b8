"""Run several samplers on the user's objective, to see which does best there."""

import copy
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any, Literal

import optuna
from optuna.pruners import BasePruner
from optuna.storages import BaseStorage
from optuna.study import Study
from optuna.trial import Trial
from tqdm.auto import tqdm

from optuna_swarm._arguments import check_choice, check_integer
from optuna_swarm._compare.report import Comparison
from optuna_swarm._compare.runs import Experiment, Run, SamplerFactory, execute, optuna_verbosity
from optuna_swarm._compare.storage import finished_runs, open_storage, settings_of
from optuna_swarm._extras import require
from optuna_swarm._samplers import DALSOSampler, GWOSampler


def compare(
    objective: Callable[[Trial], float],
    samplers: Mapping[str, SamplerFactory] | None = None,
    *,
    n_trials: int = 100,
    n_seeds: int = 10,
    direction: Literal["minimize", "maximize"] = "minimize",
    baseline: str | None = None,
    pruner: BasePruner | None = None,
    catch: Iterable[type[Exception]] | type[Exception] = (),
    n_jobs: int | None = None,
    storage: str | BaseStorage | None = None,
    name: str | None = None,
    first_seed: int = 0,
    show_progress_bar: bool = True,
) -> Comparison:
    """Run each sampler `n_seeds` times on `objective`, and report how each did against a baseline.

    Args:
        objective: An Optuna objective that returns one value.
        samplers: Names, each with a factory that is given a seed and returns a new sampler; a
            sampler class will do. By default GWO, DALSO, TPE and random search.
        n_trials: The budget of each run.
        n_seeds: The number of runs of each sampler.
        direction: "minimize" or "maximize".
        baseline: The name that the others are judged against: "TPE" if present, else the first.
        pruner: Each run gets a copy. None is Optuna's default, the median pruner.
        catch: Exceptions that fail only their trial, as in `study.optimize`.
        n_jobs: Runs at a time, through joblib; -1 uses every core. None is one at a time, unless
            `joblib.parallel_config` says otherwise.
        storage: Where to keep the runs. A later call with the same `name` keeps finished runs and
            repeats unfinished ones in new studies.
        name: The prefix of the studies' names; needed with `storage`.
        first_seed: Seeds count up from here.
        show_progress_bar: Whether to show progress on standard error.

    Example:
        print(compare(lambda trial: trial.suggest_float("x", -5, 5) ** 2, n_trials=30))
    """
    if not callable(objective):
        raise TypeError(f"objective must be a function of a trial, got {objective!r}.")
    if not isinstance(pruner, BasePruner | None):
        raise TypeError(f"pruner must be an Optuna pruner or None, got {pruner!r}.")
    if (storage is not None or name is not None) and not (isinstance(name, str) and name):
        raise ValueError(f"name must be a text to prefix the stored studies with, got {name!r}.")
    factories = _default_samplers() if samplers is None else _check_samplers(samplers)
    labels = list(factories)
    if baseline is None:
        baseline = "TPE" if "TPE" in labels else labels[0]
    check_choice("baseline", baseline, labels)
    check_choice("direction", direction, ("minimize", "maximize"))
    first_seed = check_integer("first_seed", first_seed, 0)
    seeds = range(first_seed, first_seed + check_integer("n_seeds", n_seeds, 1))
    parallel = _is_parallel(n_jobs)
    experiment = Experiment(
        name=name or "compare",
        objective=objective,
        n_trials=check_integer("n_trials", n_trials, 1),
        direction=direction,
        pruner=pruner,
        catch=_check_catch(catch),
        storage=None if storage is None else open_storage(storage, parallel),
        verbosity=max(optuna.logging.get_verbosity(), optuna.logging.WARNING),
    )

    # Seed by seed, so that a machine or objective that drifts favours no sampler.
    runs = {(label, seed): Run(label, seed, factories[label]) for seed in seeds for label in labels}
    made = {key: run.make_sampler() for key, run in runs.items()}
    if len(set(map(id, made.values()))) < len(made):
        raise ValueError("Each factory in samplers must return a new sampler every time.")
    settings = {key: settings_of(experiment, run, made[key]) for key, run in runs.items()}
    places = {
        key: (study, experiment.storage)
        for key, study in finished_runs(experiment, settings).items()
    }
    jobs = [(experiment, run, settings[key]) for key, run in runs.items() if key not in places]

    progress = tqdm(
        desc="Comparing",
        unit="trial",
        initial=len(places) * experiment.n_trials,
        total=len(runs) * experiment.n_trials,
        disable=not show_progress_bar,
    )
    with progress, optuna_verbosity(experiment.verbosity):
        if parallel:
            results = _execute_in_parallel(jobs, n_jobs)
        else:
            results = (execute(*job, on_trial=progress.update) for job in jobs)
        for key, study_name, own_storage in results:
            places[key] = (study_name, own_storage or experiment.storage)
            progress.update(len(places) * experiment.n_trials - progress.n)

    def load(label: str, seed: int) -> Study:
        study_name, place = places[label, seed]
        assert place is not None
        return optuna.load_study(
            study_name=study_name,
            storage=place,
            sampler=made[label, seed],
            pruner=copy.deepcopy(pruner),
        )

    studies = {label: [load(label, seed) for seed in seeds] for label in labels}
    return Comparison(studies, baseline, experiment.n_trials)


def _default_samplers() -> dict[str, SamplerFactory]:
    return {
        "GWO": GWOSampler,
        "DALSO": DALSOSampler,
        "TPE": optuna.samplers.TPESampler,
        "Random": optuna.samplers.RandomSampler,
    }


def _check_samplers(samplers: Any) -> dict[str, SamplerFactory]:
    example = '{"TPE": lambda seed: TPESampler(seed=seed), "GWO": GWOSampler}'
    if not isinstance(samplers, Mapping) or len(samplers) < 2:
        raise ValueError(
            f"samplers must map at least two names to factories, as in {example}, got {samplers!r}."
        )
    for label, factory in samplers.items():
        if not (isinstance(label, str) and callable(factory)):
            raise TypeError(
                "samplers must map each name to a factory that is given a seed, as in "
                f"{example}, got {label!r}: {factory!r}."
            )
    return dict(samplers)


def _check_catch(catch: Any) -> tuple[type[Exception], ...]:
    errors = tuple(catch) if isinstance(catch, Iterable) else (catch,)
    if not all(isinstance(error, type) and issubclass(error, Exception) for error in errors):
        raise TypeError(f"catch must hold exception classes, got {catch!r}.")
    return errors


def _is_parallel(n_jobs: Any) -> bool:
    if n_jobs is None:  # no parallel_config can be active unless joblib is loaded
        joblib = sys.modules.get("joblib")
        return joblib is not None and joblib.effective_n_jobs(None) > 1
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be a non-zero integer or None, got {n_jobs!r}.")
    return n_jobs != 1


def _execute_in_parallel(jobs: Sequence[tuple[Any, ...]], n_jobs: int | None) -> Iterator[Any]:
    joblib = require("joblib", "sklearn")
    pool = joblib.Parallel(n_jobs, batch_size=1, return_as="generator_unordered")
    return pool(joblib.delayed(execute)(*job) for job in jobs)
