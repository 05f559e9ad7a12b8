"""When a candidate is unlikely to beat the leader, judged by paired scores on the same rows.

How far a deficit can be trusted is learned from the study's other candidates.
"""

import numpy as np
from optuna.trial import FrozenTrial

from optuna_swarm._study.outcomes import is_eligible
from optuna_swarm._study.race_record import Record, read_record
from optuna_swarm._types import Array

# A candidate is stopped once it trails on the folds by more than so many standard errors.
FOLD_ERRORS = 0.5
# Most of a race's time goes into a chain of leaders, each a little better than the last. So right
# after a change of leader, the first fold must promise a gain as large as the folds' noise. The
# sampler still learns from smaller gains, and can follow them at the price of one fold each.
MIN_GAIN, MIN_GAIN_LASTS = 1.0, 12  # in standard errors of the leader's mean; in trials
SUBSET_LENIENCE = 4  # the best settings drift with the rows, so a subset stops only the plainly bad
N_PEERS = 8  # the closest to the leader, whose scatter stands for a candidate's
PRIOR_WEIGHT = 2  # in observations, of these two first guesses at the scatter:
FOLD_SCATTER = 0.3  # of the deviation of the leader's folds
SUBSET_DRIFT = 0.3  # of what the leader gains from the subset to all rows
SURPRISE_MARGIN = 3  # over the largest deficit on a subset that has misled
AUDIT_GROWTH = 3  # the 3rd, 9th, 27th... candidate that trails on a subset still gets a fold
N_TO_JUDGE_SUBSET = (
    12  # the latest candidates, of which a subset must stop one to be worth its time
)


class Standings:
    """The finished trials of one course.

    Attributes:
        leader: the best complete one, or None while there is none, or nothing may be stopped.
    """

    def __init__(self, trials: list[FrozenTrial], course: str, n_folds: int, sign: float) -> None:
        """`sign` turns the study's values into costs."""
        records = ((t, read_record(t)) for t in trials if t.state.is_finished())
        raced = [(trial, record) for trial, record in records if record and record.course == course]
        self._records = [record for _, record in raced if np.isfinite(record.folds).all()]
        results = [(sign * t.values[0], r) for t, r in raced if is_eligible(t)]
        results = [(cost, record) for cost, record in results if len(record.folds) == n_folds]
        ranked = [record for _, record in sorted(results, key=lambda pair: pair[0])]
        self.leader = ranked[0] if ranked and _ranks_by_score(ranked) else None

    def is_subset_useful(self, index: int) -> bool:
        """Not if the leader has no score on it, or it has stopped none of the latest candidates."""
        if self.leader is None:
            return True  # its scores are needed from the first trial on
        if self.leader.subsets[index] is None:
            return False
        deficits = self._subset_deficits(index)[-N_TO_JUDGE_SUBSET:]
        return len(deficits) < N_TO_JUDGE_SUBSET or max(deficits) > self._subset_tolerance(index)

    def trails_on_subset(self, index: int, score: float) -> bool:
        if self.leader is None or (to_beat := self.leader.subsets[index]) is None:
            return False
        return to_beat - score > self._subset_tolerance(index)

    def is_audit_due(self) -> bool:
        """Now and then a candidate goes on regardless, or a misleading subset would never show."""
        n_judged = 1 + sum(record.is_audit or not record.folds for record in self._records)
        return any(n_judged == AUDIT_GROWTH**power for power in range(1, n_judged.bit_length()))

    def trails_on_folds(self, folds: list[float]) -> bool:
        if self.leader is None:
            return False
        n_run, n_folds = len(folds), len(self.leader.folds)
        deficits = self._fold_deficits(folds)
        # The error of the mean so far, as an estimate of the mean over all the folds.
        error = self._fold_scatter(deficits) * np.sqrt((n_folds - n_run) / (n_run * n_folds))
        min_gain = self._min_gain() if n_run == 1 else 0
        return bool(deficits.mean() + min_gain > FOLD_ERRORS * error)

    def _min_gain(self) -> float:
        assert self.leader
        n_since = [record is self.leader for record in reversed(self._records)].index(True)
        noise = np.std(self.leader.folds, ddof=1) / np.sqrt(len(self.leader.folds))
        return float(MIN_GAIN * noise * max(1 - n_since / MIN_GAIN_LASTS, 0))

    def _fold_deficits(self, folds: list[float]) -> Array:
        assert self.leader
        return np.subtract(self.leader.folds[: len(folds)], folds)

    def _fold_scatter(self, own_deficits: Array) -> float:
        """The deviation of a candidate's deficit from one fold to the next."""
        assert self.leader
        others = (r for r in self._records if r is not self.leader and len(r.folds) > 1)
        peers = sorted((self._fold_deficits(record.folds) for record in others), key=np.mean)
        series = [own_deficits, *peers[:N_PEERS]]
        squares = sum(len(deficits) * deficits.var() for deficits in series)
        n_free = sum(len(deficits) - 1 for deficits in series)
        return _pooled(squares, n_free, FOLD_SCATTER * np.std(self.leader.folds))

    def _subset_deficits(self, index: int) -> list[float]:
        assert self.leader
        to_beat, scores = self.leader.subsets[index], (r.subsets[index] for r in self._records)
        return [to_beat - score for score in scores if score is not None and to_beat is not None]

    def _subset_tolerance(self, index: int) -> float:
        """How far behind on the subset a candidate can be, and still be level on the folds."""
        assert self.leader
        to_beat = self.leader.subsets[index]
        assert to_beat is not None
        pairs = [
            (self._fold_deficits(record.folds).mean(), to_beat - score)
            for record in self._records
            if record.folds and record is not self.leader
            if (score := record.subsets[index]) is not None
        ]
        on_folds, on_subset = np.reshape(sorted(pairs)[:N_PEERS], (-1, 2)).T
        # Only a deficit that vanished on the folds misled; that one shrank is to be expected.
        surprises = np.maximum(on_subset - 2 * np.maximum(on_folds, 0), 0)
        drift = SUBSET_DRIFT * (self.leader.folds[0] - to_beat)
        first_guess = np.hypot(drift, FOLD_SCATTER * np.std(self.leader.folds))
        return max(SUBSET_LENIENCE * first_guess, SURPRISE_MARGIN * surprises.max(initial=0))


def _pooled(squares: float, n_observed: int, first_guess: float) -> float:
    return float(np.sqrt((squares + PRIOR_WEIGHT * first_guess**2) / (n_observed + PRIOR_WEIGHT)))


def _ranks_by_score(ranked: list[Record]) -> bool:
    """False if the objective adds something of its own, such as a penalty for size."""
    means = np.array([np.mean(record.folds) for record in ranked])
    return bool(np.isfinite(means).all()) and means[0] >= means.max() - 1e-9 * abs(means.max())
