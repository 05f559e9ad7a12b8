"""The only module that touches Optuna's hooks, its private storage calls, and the lock."""

import threading
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler
from optuna.storages import BaseStorage
from optuna.trial import FrozenTrial

from optuna_swarm import _tags
from optuna_swarm._arguments import check_integer
from optuna_swarm._history import History, Plan
from optuna_swarm._space import Axis
from optuna_swarm._statistics import cost_signs
from optuna_swarm._strategy import Request, Strategy
from optuna_swarm._types import Array


class SwarmSampler(BaseSampler):
    """Runs a strategy inside Optuna.

    A proposal depends only on the stored trials, the seed and the trial's number. So workers that
    share a seed need no reseeding, and a pickle needs nothing but the settings.
    """

    def __init__(self, strategy: Strategy, seed: int | None) -> None:
        self.seed = None if seed is None else check_integer("seed", seed, 0)
        self._entropy = int(np.random.default_rng().integers(2**63))
        self._strategy = strategy
        self._forget()

    @property
    def population_size(self) -> int:
        return self._strategy.population_size

    def _forget(self) -> None:
        self._lock = threading.Lock()
        # Study objects are no key: HyperbandPruner hands every hook a new wrapper.
        self._histories: WeakKeyDictionary[BaseStorage, dict[int, History]] = WeakKeyDictionary()

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in ("_lock", "_histories")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._forget()

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        with self._lock:
            return self._read(study, trial).space.distributions()

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        # The lock covers the tag's write, so that the next thread sees this trial's turn.
        with self._lock:
            history = self._history(study)
            if history.read_for != trial.number:
                history = self._read(study, trial)
            history.read_for, space = None, history.space
            rng = np.random.default_rng([trial.number, 0, 0, self._seed])
            pinned = _pinned(history, trial, search_space)
            tag, point = self._strategy.propose(
                Request(history, trial.number, self._seed, rng, pinned)
            )
            plan = history.plans[trial.number] = Plan(space, point, threading.get_ident())
            study._storage.set_trial_system_attr(trial._trial_id, _tags.KEY, tag.stored())
        for key, value in tag.shown().items():
            study._storage.set_trial_user_attr(trial._trial_id, key, value)
        return {n: self._value(plan, trial, n, d) for n, d in search_space.items()}

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        """Serves parameters that are new, or whose range differs from the one that was expected."""
        with self._lock:
            plan = self._history(study).plans.get(trial.number)
        return self._value(plan, trial, param_name, param_distribution)

    @property
    def _seed(self) -> int:
        return self._entropy if self.seed is None else self.seed

    def _value(
        self, plan: Plan | None, trial: FrozenTrial, name: str, target: BaseDistribution
    ) -> Any:
        if plan and name in plan.space.columns:
            return plan.space.decode(plan.point, plan.space.columns[name], target)
        return Axis(target).at(self._strategy.first_guess(self._seed, trial.number, name))

    def _history(self, study: Study) -> History:
        if len(study.directions) > 1 and not self._strategy.handles_several_objectives:
            raise ValueError(
                f"The published variants optimise one objective, but this study has "
                f"{len(study.directions)}. Use variant='guided', the default."
            )
        histories = self._histories.setdefault(study._storage, {})
        if study._study_id not in histories:
            histories[study._study_id] = History(cost_signs(study))
        return histories[study._study_id]

    def _read(self, study: Study, trial: FrozenTrial) -> History:
        # Under HyperbandPruner, study.get_trials() would show one bracket only.
        trials = study._storage.get_all_trials(study._study_id, deepcopy=False)
        if not self._history(study).continues_in(trials):
            del self._histories[study._storage][study._study_id]
        history = self._history(study)
        history.update(trials)
        history.read_for = trial.number
        return history


def _pinned(
    history: History, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
) -> Array | None:
    """The position of the parameters that are not ours to choose, with NaN for the others.

    An enqueued trial carries its values. PartialFixedSampler only withholds the names, so their
    values are read from the latest trial.
    """
    space = history.space
    given = {**trial.system_attrs.get("fixed_params", {}), **trial.params}
    names = [n for n in space.distributions() if n in given or n not in search_space]
    if not names:
        return None
    point, latest = np.full(len(space), np.nan), history.points[history.finished()[-1]]
    for name in names:
        column = space.columns[name]
        point[column] = space.axes[column].encode(given[name]) if name in given else latest[column]
    return space.to_positions(point)
