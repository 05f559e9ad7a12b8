"""Generated sequences of what a study can do."""

import math
import pickle

import optuna
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from optuna.trial import TrialState
from support import DEFAULTS, VARIANTS, make, mixed, points, record

outcomes = st.one_of(
    st.just("complete"), st.sampled_from(["fail", "prune", "prune blind", "constrain"]), st.floats()
)
actions = st.one_of(
    st.sampled_from(["ask", "resume", "enqueue"]),
    st.tuples(st.integers(0, 9), outcomes),
    st.tuples(st.just(0), st.just("complete")),
)


def play(variant, script, resuming):
    study, running = optuna.create_study(sampler=make(variant, n_trials=40)), []
    for action in script:
        if action == "resume":
            if resuming:
                study.sampler = pickle.loads(pickle.dumps(study.sampler))
        elif action == "enqueue":
            study.enqueue_trial({"kernel": "rbf"})
        elif action == "ask" or not running:
            trial = study.ask()
            running.append((trial, mixed(trial)))
        if isinstance(action, tuple):
            finish(study, *running.pop(action[0] % len(running)), action[1])
    return study


def finish(study, trial, loss, outcome):
    if outcome == "prune":
        trial.report(loss, trial.number % 3)
    if outcome == "constrain":
        trial.set_constraint(f"c{trial.number % 2}", trial.params["x"] - 3)
    if outcome in ("prune", "prune blind"):
        study.tell(trial, state=TrialState.PRUNED)
    elif outcome == "fail" or (isinstance(outcome, float) and math.isnan(outcome)):
        study.tell(trial, state=TrialState.FAIL)
    else:
        study.tell(trial, outcome if isinstance(outcome, float) else loss)


@pytest.mark.parametrize("name", VARIANTS)
@settings(max_examples=20)
@given(script=st.lists(actions, min_size=40, max_size=90))
def test_any_sequence_of_events_runs_and_ignores_resuming(name, script):
    study = play(name, script, resuming=True)
    assert record(study) == record(play(name, script, resuming=False))
    if name in DEFAULTS:
        asked = [point for point in points(study) if point]
        assert len(set(asked)) == len(asked)
