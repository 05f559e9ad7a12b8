import numpy as np
import pytest
from optuna.trial import TrialState
from support import history_of, trial_at

from optuna_swarm._space.visited import VISIT
from optuna_swarm._study.in_flight import InFlight


@pytest.mark.parametrize(("n_later", "is_live"), [(3, True), (30, False)])
def test_a_running_trial_counts_until_many_later_ones_have_finished(n_later, is_live):
    running = [trial_at(None, TrialState.RUNNING, x=0.25), trial_at(None, TrialState.RUNNING)]
    history = history_of([*running, *[trial_at(0, x=0.5)] * n_later])
    in_flight = InFlight(history, {}, besides=history.size)
    assert in_flight.latest_positions.tolist() == [[0.25]] * is_live
    assert in_flight.n_earlier == 2 * is_live
    assert in_flight.any_still_choosing(usual_n_params=1) == is_live
    assert (in_flight.visited.visits(np.array([[0.25]])) >= VISIT) == is_live
