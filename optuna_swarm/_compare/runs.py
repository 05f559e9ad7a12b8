"""One run of a comparison: one contestant and one seed, in a study of its own."""

import copy
import inspect
import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import optuna
from optuna.pruners import BasePruner
from optuna.samplers import BaseSampler
from optuna.storages import BaseStorage, InMemoryStorage
from optuna.study import Study
from optuna.trial import FrozenTrial, Trial

type Objective = Callable[[Trial], float]
type SamplerFactory = Callable[..., BaseSampler]
type RunKey = tuple[str, int]  # the contestant's label and the seed

# User attributes of a run's study. The second is written last, so it marks a finished run.
SETTINGS_KEY = "compare_settings"
SECONDS_KEY = "compare_sampler_seconds"


@dataclass(frozen=True)
class Contestant:
    """A sampler in a comparison, with an objective or a pruner of its own.

    Attributes:
        sampler: A factory that is given a seed and returns a new sampler; a class will do.
        objective: Replaces the comparison's. Its values must mean the same.
        pruner: Replaces the comparison's.
    """

    sampler: SamplerFactory
    objective: Objective | None = None
    pruner: BasePruner | None = None


@dataclass(frozen=True)
class Experiment:
    """What all runs of a comparison share. It travels to the workers."""

    name: str
    n_trials: int | None
    timeout: float | None
    direction: Literal["minimize", "maximize"]
    enqueue: list[dict[str, Any]]
    catch: tuple[type[Exception], ...]
    storage: BaseStorage | None
    verbosity: int


@dataclass(frozen=True)
class Run:
    label: str
    seed: int
    factory: SamplerFactory
    objective: Objective
    pruner: BasePruner | None

    def make_sampler(self) -> BaseSampler:
        # Classes and partials take the seed by keyword; a lambda may call it anything.
        parameters = inspect.signature(self.factory).parameters
        if not parameters:
            raise TypeError(f"samplers[{self.label!r}] must take a seed, but has no argument.")
        seed = parameters.get("seed")
        by_keyword = seed is not None and seed.kind != seed.POSITIONAL_ONLY
        sampler = self.factory(seed=self.seed) if by_keyword else self.factory(self.seed)
        if not isinstance(sampler, BaseSampler):
            raise TypeError(f"samplers[{self.label!r}] must return a sampler, got {sampler!r}.")
        return sampler


type Job = tuple[Experiment, Run, dict[str, Any], Callable[[FrozenTrial], None]]  # for `execute`


def execute(
    experiment: Experiment,
    run: Run,
    settings: dict[str, Any],
    check_trial: Callable[[FrozenTrial], None],
    on_trial: Callable[[], Any] | None = None,
) -> tuple[RunKey, str, BaseStorage | None]:
    """Do a run. Returns its label and seed, its study's name, and its storage if it made one."""
    own_storage = InMemoryStorage() if experiment.storage is None else None
    sampler = _TimedSampler(run.make_sampler())
    returned = None

    def objective(trial: Trial) -> float:
        nonlocal returned
        returned = run.objective(trial)
        return returned

    def after_trial(study: Study, trial: FrozenTrial) -> None:
        # Optuna would only warn, and fail every trial of every run.
        if isinstance(returned, tuple | list) and len(returned) > 1:
            raise ValueError(f"compare needs a single objective value, got {returned!r}.")
        check_trial(trial)
        if on_trial is not None:
            on_trial()

    with optuna_verbosity(experiment.verbosity):
        study = _new_study(experiment, run, sampler, experiment.storage or own_storage)
        study.set_user_attr(SETTINGS_KEY, settings)
        for params in experiment.enqueue:
            study.enqueue_trial(params)
        study.optimize(
            objective,
            experiment.n_trials,
            experiment.timeout,
            catch=experiment.catch,
            callbacks=[after_trial],
        )
    study.set_user_attr(SECONDS_KEY, sampler.seconds)
    return (run.label, run.seed), study.study_name, own_storage


@contextmanager
def optuna_verbosity(level: int) -> Iterator[None]:
    before = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(level)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(before)


def _new_study(
    experiment: Experiment, run: Run, sampler: BaseSampler, storage: BaseStorage | None
) -> Study:
    """Never resumes a study: a seeded sampler would replay its points and waste its budget."""
    name = first_name = f"{experiment.name}/{run.label}/seed-{run.seed}"
    attempts = itertools.count(2)
    while True:
        try:
            return optuna.create_study(
                study_name=name,
                storage=storage,
                sampler=sampler,
                pruner=copy.deepcopy(run.pruner),  # some pruners learn from their study
                direction=experiment.direction,
            )
        except optuna.exceptions.DuplicatedStudyError:
            name = f"{first_name}/attempt-{next(attempts)}"


class _TimedSampler(BaseSampler):
    """Passes each of Optuna's calls on to a sampler, and adds up the time that they take."""

    def __init__(self, sampler: BaseSampler) -> None:
        self._sampler = sampler
        self.seconds = 0.0

    def _timed(self, hook: Callable[..., Any], args: Sequence[Any]) -> Any:
        started = time.perf_counter()
        try:
            return hook(*args)
        finally:
            self.seconds += time.perf_counter() - started

    def before_trial(self, *args: Any) -> None:
        self._timed(self._sampler.before_trial, args)

    def infer_relative_search_space(self, *args: Any) -> Any:
        return self._timed(self._sampler.infer_relative_search_space, args)

    def sample_relative(self, *args: Any) -> Any:
        return self._timed(self._sampler.sample_relative, args)

    def sample_independent(self, *args: Any) -> Any:
        return self._timed(self._sampler.sample_independent, args)

    def after_trial(self, *args: Any) -> None:
        self._timed(self._sampler.after_trial, args)
