"""Optuna's hooks, the private calls that they need, and the lock."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import optuna
from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler
from optuna.samplers._base import _CONSTRAINTS_KEY, _process_constraints_after_trial
from optuna.storages import BaseStorage
from optuna.trial import FrozenTrial, TrialState

from optuna_swarm._arguments import check_integer
from optuna_swarm._space.axis import Axis
from optuna_swarm._strategy import Request, Strategy
from optuna_swarm._study import tags
from optuna_swarm._study.fixed import pinned_position
from optuna_swarm._study.history import History
from optuna_swarm._study.in_flight import InFlight, Proposal
from optuna_swarm._study.outcomes import cost_signs
from optuna_swarm._surrogates.cache import FitCache

type ConstraintsFunc = Callable[[FrozenTrial], Sequence[float]]

_logger = optuna.logging.get_logger(f"optuna.{__name__}")  # obeys optuna's verbosity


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
    warnings: set[str] = field(default_factory=set)

    def warn_once(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.add(message)
            _logger.warning(message)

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

    def __init__(
        self, strategy: Strategy, seed: int | None, constraints_func: ConstraintsFunc | None = None
    ) -> None:
        if not (constraints_func is None or callable(constraints_func)):
            raise ValueError(
                f"constraints_func must be a function of a trial or None, got {constraints_func!r}."
            )
        self._constraints_func = constraints_func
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
                pinned_position(history.space, trial, study.sampler, search_space),
                memory.warn_once,
            )
            tag, point = self._strategy.propose(request)
            proposal = Proposal(history.space, point, threading.get_ident())
            memory.proposals[trial.number] = proposal
            study._storage.set_trial_system_attr(trial._trial_id, tags.KEY, tag.stored())
        for key, value in tag.shown().items():
            study._storage.set_trial_user_attr(trial._trial_id, key, value)
        return {n: self._value(history, proposal, trial, n, d) for n, d in search_space.items()}

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        """Serves parameters that are new, or whose range differs from the one that was expected."""
        with self._lock:
            memory = self._memory(study)
            proposal = memory.proposals.get(trial.number)
        return self._value(memory.history, proposal, trial, param_name, param_distribution)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        if self._constraints_func is not None:
            _process_constraints_after_trial(self._constraints_func, study, trial, state)

    @property
    def _seed(self) -> int:
        return self._entropy if self.seed is None else self.seed

    def _value(
        self,
        history: History,
        proposal: Proposal | None,
        trial: FrozenTrial,
        name: str,
        target: BaseDistribution,
    ) -> Any:
        if proposal and name in proposal.space.columns:
            return proposal.space.decode(proposal.point, proposal.space.columns[name], target)
        known = {**trial.distributions, name: target}
        share = self._strategy.first_guess(history, self._seed, trial.number, name, known)
        return Axis(target).at(share)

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
        history = self._memory(study).history
        if not (history.continues_in(trials) and np.array_equal(history.signs, cost_signs(study))):
            del self._memories[study._storage][study._study_id]
        memory = self._memory(study)
        unread = trials[memory.history.size :]
        memory.update(trials)
        memory.read_for = trial.number
        if not self._constraints_func and any(_CONSTRAINTS_KEY in t.system_attrs for t in unread):
            memory.warn_once(
                "Earlier trials got their constraints from a constraints_func. Give this sampler "
                "the same one, or new trials will count as feasible whatever they are."
            )
        return memory
