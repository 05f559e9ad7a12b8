"""When a candidate is unlikely to beat the leader, judged by paired scores on the same rows.

How far a deficit can be trusted is learned from the study's other candidates.
"""

import math

import numpy as np
from optuna import Study

from optuna_swarm._study.outcomes import cost_signs, is_eligible
from optuna_swarm._study.race_record import Record, read_record
from optuna_swarm._types import Array

FOLD_ERRORS = 1.2  # a candidate is stopped once it trails by more than so many standard errors
FOLD_ERRORS_ON_SMALL_DATA = 2.5  # where a few test rows decide a fold, and stopping saves little
N_PEERS = 8  # the candidates closest to the leader, whose scatter stands for a new one's
# The first guess at that scatter, as a share of the leader's own, and its weight in observations.
FOLD_SCATTER, FIRST_GUESS_WEIGHT = 0.5, 2

# The best settings drift with the rows, so a subset stops only the plainly bad.
SUBSET_DRIFT = 0.3  # of what the leader gains from the subset to all rows
SUBSET_LENIENCE = 3  # times that drift and the scatter
SURPRISE_MARGIN = 3  # times the largest deficit on a subset that has misled
EXPECTED_SHRINKAGE = 2  # of a deficit, from a subset to the folds, which is no surprise
AUDIT_GROWTH = 3  # the 3rd, 9th, 27th... candidate that trails on a subset still gets a fold
N_TO_JUDGE_SUBSET = 12  # the latest candidates, of which it must stop one to be worth its time


class Standings:
    """The records of one course, oldest first, and the leader among them."""

    def __init__(self, records: list[Record], leader: Record) -> None:
        self._records, self._leader = records, leader
        self._challengers = [record for record in records if record is not leader]
        self._first_guess = FOLD_SCATTER * np.std(leader.folds)

    def is_subset_useful(self, index: int) -> bool:
        """Not if the leader has no score on it, or it would stop none of the latest candidates."""
        if (to_beat := self._leader.subsets[index]) is None:
            return False
        scores = [score for r in self._records if (score := r.subsets[index]) is not None]
        if len(scores) < N_TO_JUDGE_SUBSET:
            return True
        return to_beat - min(scores[-N_TO_JUDGE_SUBSET:]) > self._subset_tolerance(index, to_beat)

    def trails_on_subset(self, index: int, score: float) -> bool:
        to_beat = self._leader.subsets[index]
        return to_beat is not None and to_beat - score > self._subset_tolerance(index, to_beat)

    def is_audit_due(self) -> bool:
        """Now and then a candidate goes on regardless, or a misleading subset would never show."""
        n_judged = 1 + sum(record.is_audit or not record.folds for record in self._records)
        return any(n_judged == AUDIT_GROWTH**power for power in range(1, n_judged.bit_length()))

    def trails_on_folds(self, folds: list[float]) -> bool:
        n_run, n_folds = len(folds), len(self._leader.folds)
        deficits = self._fold_deficits(folds)
        # The error of the mean so far, as an estimate of the mean over all the folds.
        error = self._fold_scatter(deficits) * np.sqrt((n_folds - n_run) / (n_run * n_folds))
        n_errors = FOLD_ERRORS_ON_SMALL_DATA if self._leader.is_on_small_data else FOLD_ERRORS
        return bool(deficits.mean() > n_errors * error)

    def _fold_deficits(self, folds: list[float]) -> Array:
        return np.subtract(self._leader.folds[: len(folds)], folds)

    def _fold_scatter(self, own_deficits: Array) -> float:
        """The deviation of a candidate's deficit from one fold to the next."""
        others = [self._fold_deficits(r.folds) for r in self._challengers if len(r.folds) > 1]
        series = [own_deficits, *sorted(others, key=np.mean)[:N_PEERS]]
        squares = sum(len(deficits) * deficits.var() for deficits in series)
        squares += FIRST_GUESS_WEIGHT * self._first_guess**2
        n_observations = sum(len(deficits) - 1 for deficits in series) + FIRST_GUESS_WEIGHT
        return float(np.sqrt(squares / n_observations))

    def _subset_tolerance(self, index: int, to_beat: float) -> float:
        """How far behind on the subset a candidate can be, and still be level on the folds."""
        deficits = [
            (self._fold_deficits(record.folds).mean(), to_beat - score)
            for record in self._challengers
            if record.folds and (score := record.subsets[index]) is not None
        ]
        on_folds, on_subset = np.reshape(sorted(deficits)[:N_PEERS], (-1, 2)).T
        surprise = (on_subset - EXPECTED_SHRINKAGE * np.maximum(on_folds, 0)).max(initial=0)
        drift = SUBSET_DRIFT * (self._leader.folds[0] - to_beat)
        return max(SUBSET_LENIENCE * np.hypot(drift, self._first_guess), SURPRISE_MARGIN * surprise)


def read_standings(study: Study, course: str, n_folds: int) -> Standings | None:
    """None while no candidate may be stopped."""
    records, results, sign = [], [], cost_signs(study)[0]
    for trial in study.get_trials(deepcopy=False):
        record = read_record(trial) if trial.state.is_finished() else None
        if record and record.course == course and all(map(math.isfinite, record.folds)):
            records.append(record)
            if is_eligible(trial) and len(record.folds) == n_folds:
                results.append((sign * trial.values[0], math.fsum(record.folds), record))
    if not results:
        return None
    _, leader_total, leader = min(results, key=lambda result: result[0])
    best_total = max(total for _, total, _ in results)
    # If they differ, the objective adds something of its own, such as a penalty for size.
    return Standings(records, leader) if math.isclose(leader_total, best_total) else None
