import numpy as np
import optuna
from optuna.distributions import FloatDistribution, IntDistribution
from optuna.trial import TrialState
from support import history_of, trial_at

from optuna_swarm._space.visited import VISIT


def test_a_value_matches_itself_after_a_trip_to_storage_but_not_its_neighbour():
    distributions = {
        "n": IntDistribution(1, 50, log=True),
        "x": FloatDistribution(1e-3, 9, log=True),
    }
    trial = optuna.create_trial(params={"n": 7, "x": 0.3}, distributions=distributions, value=0)
    history = history_of([trial])
    n, x = history.positions([0])[0]
    asked = history.space.snap(np.array([[n, x], [n + 0.005, x], [n + 0.04, x], [n, x + 1e-9]]))
    assert (history.visited.visits(asked) >= VISIT).tolist() == [True, True, False, False]


def test_an_unused_parameter_matches_only_an_unused_one():
    history = history_of([trial_at(0, x=0.5), trial_at(0, x=0.2, y=0.0)])
    asked = np.array([[0.5, np.nan], [0.5, 0], [0.2, np.nan], [0.2, 0]])
    assert (history.visited.visits(asked) >= VISIT).tolist() == [True, False, False, True]


def test_in_a_dependent_range_any_position_that_gives_the_value_matches():
    def trial(top, below):
        distributions = {"below": IntDistribution(0, top), "top": IntDistribution(1, 4)}
        params = {"below": below, "top": top}
        return optuna.create_trial(params=params, distributions=distributions, value=0)

    history = history_of([trial(1, 0), trial(3, 3), trial(2, 1), trial(4, 0)])
    asked = history.space.snap(np.array([[0.01, 0], [0.49, 0], [0.51, 0], [0.8, 0.6], [0.7, 0.6]]))
    assert (history.visited.visits(asked) >= VISIT).tolist() == [True, True, False, True, False]


def test_it_takes_two_failures_to_use_up_a_position():
    failures = [trial_at(None, TrialState.FAIL, x=x) for x in (0.2, 0.7, 0.7)]
    visits = history_of(failures).visited.visits(np.array([[0.2], [0.7]]))
    assert (visits >= VISIT).tolist() == [False, True]
