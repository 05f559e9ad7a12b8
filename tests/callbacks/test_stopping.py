import math
import pickle

import optuna
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from optuna_swarm import DALSOSampler, GWOSampler, StopOnPlateau


def trials_run(outcomes, callback, **study_options):
    """Plays the outcomes in turn, repeating the last; an outcome may be a function of the trial."""

    def objective(trial):
        outcome = outcomes[min(trial.number, len(outcomes) - 1)]
        return outcome(trial) if callable(outcome) else outcome

    study = optuna.create_study(**study_options)
    study.optimize(objective, n_trials=50, callbacks=[callback])
    return len(study.trials)


def prune(trial):
    trial.report(-100, 0)
    raise optuna.TrialPruned


def constrained(value, excess):
    return lambda trial: trial.set_constraint("limit", excess) or value


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.integers(0, 9), min_size=1, max_size=15), st.integers(1, 5), st.booleans())
def test_stops_exactly_patience_trials_after_the_last_gain(costs, patience, maximize):
    last_gain = 0
    for number, cost in enumerate(costs):
        if cost < costs[last_gain] and number - last_gain <= patience:
            last_gain = number
    values = [-cost if maximize else cost for cost in costs]
    direction = "maximize" if maximize else "minimize"
    count = trials_run(values, StopOnPlateau(patience), direction=direction)
    assert count == last_gain + 1 + patience


@pytest.mark.parametrize("no_gain", [prune, math.nan, math.inf, -math.inf, constrained(-100, 1)])
def test_trials_with_no_feasible_value_bring_no_gain(no_gain):
    assert trials_run([1, no_gain], StopOnPlateau(3)) == 4


def test_minus_infinity_is_no_record_to_beat():
    assert trials_run([9, -math.inf, 8, 7, 6, 5], StopOnPlateau(3)) == 9


def test_a_study_that_only_fails_is_stopped():
    assert trials_run([math.nan], StopOnPlateau(3)) == 3


def test_approaching_the_feasible_region_is_a_gain():
    outcomes = [constrained(5 - excess, excess) for excess in (4, 3, 2, 1, 0)]
    assert trials_run(outcomes, StopOnPlateau(2)) == 7


def test_a_new_point_on_the_front_is_a_gain():
    outcomes = [(0, 4), (4, 0), (2, 2), (3, 3), (2, 2)]
    assert trials_run(outcomes, StopOnPlateau(2), directions=["minimize"] * 2) == 5


def test_small_gains_count_only_if_they_add_up_to_min_delta():
    values = [-number for number in range(10)]
    assert trials_run(values, StopOnPlateau(3, min_delta=3.5)) == 4
    assert trials_run(values, StopOnPlateau(3, min_delta=2.5)) == 11


def test_a_slow_trials_gain_counts_from_when_it_finished():
    study = optuna.create_study()
    slow = study.ask()
    study.optimize(lambda trial: 1, n_trials=5)
    study.tell(slow, 0)
    study.optimize(lambda trial: 1, n_trials=50, callbacks=[StopOnPlateau(3)])
    assert len(study.trials) == 9


def test_the_count_spans_restarts_and_never_studies(tmp_path):
    callback, url = StopOnPlateau(5), f"sqlite:///{tmp_path}/study.db"
    optuna.create_study(storage=url, study_name="s").optimize(lambda _: 1, 3, callbacks=[callback])
    study = optuna.load_study(storage=url, study_name="s")
    study.optimize(lambda _: 1, 50, callbacks=[pickle.loads(pickle.dumps(callback))])
    assert len(study.trials) == trials_run([1], callback) == 6


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("sampler", [GWOSampler, DALSOSampler, optuna.samplers.TPESampler])
def test_works_with_any_sampler(sampler, n_jobs):
    def objective(trial):
        return trial.suggest_float("x", 0, 1) // 0.5

    study = optuna.create_study(sampler=sampler(seed=0))
    study.optimize(objective, n_trials=100, n_jobs=n_jobs, callbacks=[StopOnPlateau(8)])
    assert 9 <= len(study.trials) < 25


@pytest.mark.parametrize("options", [{"patience": 0}, {"patience": 2.5}, {"min_delta": -1}])
def test_bad_arguments_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        StopOnPlateau(**{"patience": 3, **options})
