"""Run several samplers on the user's objective, to see which does best there, and soonest."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import optuna
from optuna.pruners import BasePruner
from optuna.storages import BaseStorage
from optuna.study import Study
from tqdm.auto import tqdm

from optuna_swarm._arguments import check_choice, check_integer, check_positive
from optuna_swarm._compare.options import check_catch, check_enqueue, check_samplers
from optuna_swarm._compare.parallel import execute_in_parallel, is_parallel
from optuna_swarm._compare.report import Comparison
from optuna_swarm._compare.runs import (
    Contestant,
    Experiment,
    Job,
    Objective,
    Run,
    RunKey,
    SamplerFactory,
    execute,
    optuna_verbosity,
)
from optuna_swarm._compare.storage import (
    OBJECTIVE,
    StoredRanges,
    finished_runs,
    open_storage,
    settings_of,
)
from optuna_swarm._compare.summary import HeldOut
from optuna_swarm._fingerprint import objective_fingerprint

DEFAULT_N_TRIALS = 100


def compare(
    objective: Objective,
    samplers: Mapping[str, SamplerFactory | Contestant] | None = None,
    *,
    n_trials: int | None = None,
    timeout: float | None = None,
    n_seeds: int = 10,
    direction: Literal["minimize", "maximize"] = "minimize",
    baseline: str | None = None,
    held_out: HeldOut | None = None,
    enqueue: Iterable[Mapping[str, Any]] = (),
    pruner: BasePruner | None = None,
    catch: Iterable[type[Exception]] | type[Exception] = (),
    n_jobs: int | None = None,
    storage: str | BaseStorage | None = None,
    name: str | None = None,
    check_objective: bool = True,
    first_seed: int = 0,
    show_progress_bar: bool = True,
) -> Comparison:
    """Run each sampler `n_seeds` times on `objective`, and report how each did against a baseline.

    Args:
        objective: An Optuna objective that returns one value.
        samplers: Names, each with a factory that is given a seed and returns a new sampler; a
            sampler class will do. A `Contestant` also brings its own objective or pruner. By
            default GWO, DALSO, TPE and random search.
        n_trials: The most trials of each run: by default 100, or no limit with a `timeout`.
        timeout: The seconds of each run. A trial that ends later does not count.
        n_seeds: The number of runs of each sampler.
        direction: "minimize" or "maximize".
        baseline: The name that the others are judged against: "TPE" if present, else the first.
        held_out: Scores a run's best parameters, as on rows that the search never saw.
        enqueue: Parameters that every run tries first.
        pruner: Each run gets a copy. None is Optuna's default, the median pruner.
        catch: Exceptions that fail only their trial, as in `study.optimize`.
        n_jobs: Runs at a time, through joblib; -1 uses every core. None is one at a time, unless
            `joblib.parallel_config` says otherwise.
        storage: Where to keep the runs. A later call with the same `name` keeps finished runs and
            repeats unfinished ones in new studies.
        name: The prefix of the studies' names; needed with `storage`.
        check_objective: Whether to refuse stored runs that had another objective.
        first_seed: Seeds count up from here.
        show_progress_bar: Whether to show progress on standard error.

    Example:
        print(compare(lambda trial: trial.suggest_float("x", -5, 5) ** 2, n_trials=30))
    """
    contestants = check_samplers(samplers, objective, pruner)
    if not (held_out is None or callable(held_out)):
        raise TypeError(f"held_out must be a function of the best parameters, got {held_out!r}.")
    if (storage is not None or name is not None) and not (isinstance(name, str) and name):
        raise ValueError(f"name must be a text to prefix the stored studies with, got {name!r}.")
    labels = list(contestants)
    if baseline is None:
        baseline = "TPE" if "TPE" in labels else labels[0]
    check_choice("baseline", baseline, labels)
    check_choice("direction", direction, ("minimize", "maximize"))
    first_seed = check_integer("first_seed", first_seed, 0)
    seeds = range(first_seed, first_seed + check_integer("n_seeds", n_seeds, 1))
    if n_trials is None and timeout is None:
        n_trials = DEFAULT_N_TRIALS
    experiment = Experiment(
        name=name or "compare",
        n_trials=None if n_trials is None else check_integer("n_trials", n_trials, 1),
        timeout=None if timeout is None else check_positive("timeout", timeout),
        direction=direction,
        enqueue=check_enqueue(enqueue),
        catch=check_catch(catch),
        storage=None if storage is None else open_storage(storage, is_parallel(n_jobs)),
        verbosity=max(optuna.logging.get_verbosity(), optuna.logging.WARNING),
    )

    # Seed by seed, so that a machine or objective that drifts favours no sampler.
    runs = {
        (label, seed): Run(
            label, seed, each.sampler, each.objective or objective, each.pruner or pruner
        )
        for seed in seeds
        for label, each in contestants.items()
    }
    made = {key: run.make_sampler() for key, run in runs.items()}
    if len(set(map(id, made.values()))) < len(made):
        raise ValueError("Each factory in samplers must return a new sampler every time.")
    settings = {key: settings_of(experiment, run, made[key]) for key, run in runs.items()}
    if storage is not None and check_objective:
        prints = {
            label: objective_fingerprint(runs[label, first_seed].objective) for label in labels
        }
        settings = {key: each | {OBJECTIVE: prints[key[0]]} for key, each in settings.items()}

    def load(key: RunKey, study_name: str, own_storage: BaseStorage | None = None) -> Study:
        place, own_pruner = own_storage or experiment.storage, copy.deepcopy(runs[key].pruner)
        assert place is not None
        return optuna.load_study(
            study_name=study_name, storage=place, sampler=made[key], pruner=own_pruner
        )

    reused = {key: load(key, study) for key, study in finished_runs(experiment, settings).items()}
    # Contestants with stored runs go first, so that a mismatch shows before any run has finished.
    is_checked = {label for label, _ in reused}
    missing = sorted(
        runs.keys() - reused.keys(),
        key=lambda key: (key[0] not in is_checked, key[1], labels.index(key[0])),
    )
    ranges = {
        label: StoredRanges(s for key, s in reused.items() if key[0] == label and check_objective)
        for label in {label for label, _ in missing}
    }
    jobs = [(experiment, runs[key], settings[key], ranges[key[0]].check) for key in missing]
    studies = reused | {
        key: load(key, *place)
        for key, *place in _execute(experiment, jobs, len(reused), n_jobs, show_progress_bar)
    }
    return Comparison(
        {label: [studies[label, seed] for seed in seeds] for label in labels},
        baseline,
        experiment.n_trials,
        experiment.timeout,
        held_out,
        list(reused.values()),
    )


def _execute(
    experiment: Experiment,
    jobs: Sequence[Job],
    n_reused: int,
    n_jobs: int | None,
    show_progress_bar: bool,
) -> list[Any]:
    counts_trials = experiment.timeout is None
    steps = (counts_trials and experiment.n_trials) or 1  # of the bar, for each run
    progress = tqdm(
        desc="Comparing",
        unit="trial" if counts_trials else "run",
        initial=n_reused * steps,
        total=(n_reused + len(jobs)) * steps,
        disable=not show_progress_bar,
    )
    finished = []
    with progress, optuna_verbosity(experiment.verbosity):
        if is_parallel(n_jobs):
            results = execute_in_parallel(jobs, n_jobs)
        else:
            on_trial = progress.update if counts_trials else None
            results = (execute(*job, on_trial) for job in jobs)
        for result in results:
            finished.append(result)
            progress.update((n_reused + len(finished)) * steps - progress.n)
    return finished
