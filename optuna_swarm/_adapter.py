"""Optuna's hooks, the private calls that they need, and the lock."""

import threading
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler
from optuna.storages import BaseStorage
from optuna.trial import FrozenTrial

from optuna_swarm._arguments import check_integer
from optuna_swarm._space.axis import Axis
from optuna_swarm._strategy import Request, Strategy
from optuna_swarm._study import tags
from optuna_swarm._study.history import History
from optuna_swarm._study.in_flight import InFlight, Proposal
from optuna_swarm._study.outcomes import cost_signs
from optuna_swarm._surrogates.cache import FitCache
from optuna_swarm._types import Array


@dataclass
class _StudyMemory:
    """What a sampler keeps of one study.

    Attributes:
        proposals: by trial number, for the unfinished trials that were proposed here.
        read_for: the trial for which the storage was read last, so that it need not be read twice.
    """

    history: History
    proposals: dict[int, Proposal] = field(default_factory=dict)
    fits: FitCache = field(default_factory=FitCache)
    read_for: int | None = None

    def update(self, trials: list[FrozenTrial]) -> None:
        space = self.history.space
        self.history.update(trials)
        if self.history.space is not space:
            self.fits = FitCache()
        for number in self.proposals.keys() - self.history.unfinished:
            del self.proposals[number]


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
        self._memories: WeakKeyDictionary[BaseStorage, dict[int, _StudyMemory]]
        self._memories = WeakKeyDictionary()

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in ("_lock", "_memories")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._forget()

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        with self._lock:
            return self._read(study, trial).history.space.distributions()

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        # The lock covers the tag's write, so that the next thread sees this trial's turn.
        with self._lock:
            memory = self._memory(study)
            if memory.read_for != trial.number:
                memory = self._read(study, trial)
            memory.read_for, history = None, memory.history
            request = Request(
                history,
                InFlight(history, memory.proposals, besides=trial.number),
                memory.fits,
                trial.number,
                self._seed,
                np.random.default_rng([trial.number, 0, 0, self._seed]),
                _pinned(history, trial, search_space),
            )
            tag, point = self._strategy.propose(request)
            proposal = Proposal(history.space, point, threading.get_ident())
            memory.proposals[trial.number] = proposal
            study._storage.set_trial_system_attr(trial._trial_id, tags.KEY, tag.stored())
        for key, value in tag.shown().items():
            study._storage.set_trial_user_attr(trial._trial_id, key, value)
        return {n: self._value(proposal, trial, n, d) for n, d in search_space.items()}

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        """Serves parameters that are new, or whose range differs from the one that was expected."""
        with self._lock:
            proposal = self._memory(study).proposals.get(trial.number)
        return self._value(proposal, trial, param_name, param_distribution)

    @property
    def _seed(self) -> int:
        return self._entropy if self.seed is None else self.seed

    def _value(
        self, proposal: Proposal | None, trial: FrozenTrial, name: str, target: BaseDistribution
    ) -> Any:
        if proposal and name in proposal.space.columns:
            return proposal.space.decode(proposal.point, proposal.space.columns[name], target)
        return Axis(target).at(self._strategy.first_guess(self._seed, trial.number, name))

    def _memory(self, study: Study) -> _StudyMemory:
        if len(study.directions) > 1 and not self._strategy.handles_several_objectives:
            raise ValueError(
                f"The published variants optimise one objective, but this study has "
                f"{len(study.directions)}. Use variant='guided', the default."
            )
        memories = self._memories.setdefault(study._storage, {})
        if study._study_id not in memories:
            memories[study._study_id] = _StudyMemory(History(cost_signs(study)))
        return memories[study._study_id]

    def _read(self, study: Study, trial: FrozenTrial) -> _StudyMemory:
        # Under HyperbandPruner, study.get_trials() would show one bracket only.
        trials = study._storage.get_all_trials(study._study_id, deepcopy=False)
        if not self._memory(study).history.continues_in(trials):
            del self._memories[study._storage][study._study_id]
        memory = self._memory(study)
        memory.update(trials)
        memory.read_for = trial.number
        return memory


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
