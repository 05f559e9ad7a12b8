"""Stop a study that no longer improves."""

from collections.abc import Sequence
from operator import attrgetter

import numpy as np
import optuna
from optuna.study import Study
from optuna.trial import FrozenTrial, TrialState

from optuna_swarm._arguments import check_integer, check_positive
from optuna_swarm._study.outcomes import (
    cost_signs,
    has_result,
    is_eligible,
    is_no_worse,
    trial_costs,
    violation,
)

_FINISHED = (TrialState.COMPLETE, TrialState.PRUNED, TrialState.FAIL)
_logger = optuna.logging.get_logger(f"optuna.{__name__}")  # obeys optuna's verbosity


class StopOnPlateau:
    """A callback for `study.optimize` that stops after `patience` trials with no gain.

    A gain is a better feasible value, a new point on the Pareto front, or, while no trial is
    feasible, a smaller constraint violation. Failed and pruned trials bring none. The count comes
    from the stored trials, so it spans workers and restarts, and works with any sampler.

    Args:
        patience: How many finished trials in a row may bring no gain.
        min_delta: Together, those trials must improve the value by more than this.

    Example:
        study.optimize(objective, n_trials=1000, callbacks=[StopOnPlateau(30)])
    """

    def __init__(self, patience: int, *, min_delta: float = 0.0) -> None:
        self.patience = check_integer("patience", patience, 1)
        self.min_delta = 0.0 if min_delta == 0 else check_positive("min_delta", min_delta)

    def __call__(self, study: Study, trial: FrozenTrial) -> None:
        finished = study.get_trials(deepcopy=False, states=_FINISHED)
        # By finishing time: a slow trial's gain is recent even if its number is old.
        finished = sorted(finished, key=attrgetter("datetime_complete"))
        if len(finished) >= self.patience and not self._gained(finished, cost_signs(study)):
            _logger.info(f"Stopping: the last {self.patience} trials brought no gain.")
            study.stop()

    def _gained(self, trials: Sequence[FrozenTrial], signs: np.ndarray) -> bool:
        earlier, recent = trials[: -self.patience], trials[-self.patience :]
        if not any(map(is_eligible, earlier)):
            return _least_violation(recent) < _least_violation(earlier)
        to_beat = trial_costs(earlier, signs) - self.min_delta
        return any(not is_no_worse(to_beat, cost).any() for cost in trial_costs(recent, signs))


def _least_violation(trials: Sequence[FrozenTrial]) -> float:
    return min(map(violation, filter(has_result, trials)), default=np.inf)
