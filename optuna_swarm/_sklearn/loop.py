"""Asking for candidates and telling their scores, until there are enough or time is up."""

import math
import time
from collections.abc import Iterator
from typing import Any

import optuna
from optuna.study import Study
from optuna.trial import FrozenTrial, Trial, TrialState
from tqdm.auto import tqdm

from optuna_swarm._adapter import SwarmSampler
from optuna_swarm._sklearn.scoring import Entrant, Scorer
from optuna_swarm._sklearn.space import SearchSpace
from optuna_swarm._sklearn.stored import store_folds, stored_folds


class SearchLoop:
    """An interrupted trial stays RUNNING and is taken up again, so a resumed search loses no step.

    As in scikit-learn, a finite space is sampled without replacement.
    """

    def __init__(self, search: Any, study: Study, space: SearchSpace, scorer: Scorer) -> None:
        self._search, self._study, self._space, self._scorer = search, study, space, scorer
        trials = study.get_trials(deepcopy=False)
        self._is_new = not trials
        self._interrupted = [t._trial_id for t in trials if t.state == TrialState.RUNNING]
        self._fitted = {self._key(t): t for t in trials if stored_folds(t) is not None}

    def run(self, n_candidates: int, deadline: float) -> None:
        search, study = self._search, self._study
        if self._is_new:
            for point in self._space.opening(n_candidates):
                study.enqueue_trial(point)
        elif not isinstance(study.sampler, SwarmSampler):
            self._catch_up_sampler()
        # What `study.optimize` sets, so that callbacks and samplers may call `study.stop()`.
        study._stop_flag, study._thread_local.in_optimize_loop = False, True
        hidden = not search.show_progress_bar
        progress = tqdm(
            total=n_candidates, initial=len(self._fitted), unit="candidate", disable=hidden
        )
        try:
            while (n_left := n_candidates - len(self._fitted)) > 0 and not study._stop_flag:
                if self._fitted and time.monotonic() >= deadline:
                    break
                self._run_batch(min(n_left, search.candidates_at_once))
                progress.update(len(self._fitted) - progress.n)
        finally:
            study._thread_local.in_optimize_loop = False
            progress.close()

    def _run_batch(self, size: int) -> None:
        entrants: dict[Any, Entrant] = {}
        repeats = []
        for trial in self._trials(size):
            candidate, key = self._space.suggest(trial), self._key(trial)
            if key in self._fitted or key in entrants:
                repeats.append(trial)
            else:
                entrants[key] = Entrant(trial, candidate)
        if entrants:
            self._scorer.score(list(entrants.values()))
        for key, entrant in entrants.items():
            store_folds(entrant.trial, entrant.folds)
            is_lost = entrant.race is not None and entrant.race.is_lost
            score = None if is_lost else self._scorer.mean_score(entrant.folds)
            self._fitted[key] = self._finish(entrant.trial, score)
        for trial in repeats:
            first = self._fitted[self._key(trial)]
            self._finish(trial, math.nan if first.state == TrialState.FAIL else _result(first))
            if len(self._fitted) < self._space.count():
                self._study.enqueue_trial(self._space.untried_point(self._fitted, trial.number))

    def _trials(self, size: int) -> Iterator[Trial]:
        """One at a time, so that each is chosen in view of those before it."""
        if self._interrupted:
            taken, self._interrupted = self._interrupted[:size], self._interrupted[size:]
            yield from (Trial(self._study, trial_id) for trial_id in taken)
        else:
            yield from (self._study.ask() for _ in range(size))

    def _finish(self, trial: Trial, score: float | None) -> FrozenTrial:
        """None is a lost race, and NaN a failure."""
        if score is None or math.isnan(score):
            state = TrialState.PRUNED if score is None else TrialState.FAIL
            frozen = self._study.tell(trial, state=state)
        else:
            frozen = self._study.tell(trial, score)
            self._study._log_completed_trial(frozen.values, frozen.number, frozen.params)
        for callback in self._search.callbacks or ():
            callback(self._study, frozen)
        return frozen

    def _key(self, trial: Trial | FrozenTrial) -> Any:
        return frozenset(trial.params.items()) if self._space.count() < math.inf else trial.number

    def _catch_up_sampler(self) -> None:
        """Optuna's samplers draw from a running generator, so replay the search for it."""
        storage = optuna.storages.InMemoryStorage()
        for _ in range(self._study._study_id):  # they refuse a second study unless its id matches
            storage.create_new_study(self._study.directions)
        replay = optuna.create_study(
            storage=storage, direction="maximize", sampler=self._study.sampler
        )
        replay._thread_local.in_optimize_loop = True
        begun = [t for t in self._study.get_trials(deepcopy=False) if t.state != TrialState.WAITING]
        size = self._search.candidates_at_once
        for start in range(0, len(begun), size):
            batch = begun[start : start + size]
            for stored in batch:
                if "fixed_params" in stored.system_attrs:
                    replay.enqueue_trial(stored.system_attrs["fixed_params"])
                self._space.suggest(trial := replay.ask())
                for step, value in stored.intermediate_values.items():
                    trial.report(value, step)
            for stored in batch:
                if stored.state.is_finished():
                    replay.tell(stored.number, _result(stored), stored.state)


def _result(trial: FrozenTrial) -> float | None:
    return trial.value if trial.state == TrialState.COMPLETE else None
