"""Generated distributions, and generated sequences of what a study can do."""

import math
import pickle

import numpy as np
import optuna
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState
from scipy.optimize import approx_fprime
from support import DEFAULTS, VARIANTS, make, mixed, points, record

from optuna_swarm import _gp
from optuna_swarm._looks import WIDE
from optuna_swarm._space import Axis, Space

counts = st.integers(1, 300)
distributions = st.one_of(
    st.builds(
        lambda low, width: FloatDistribution(low, low + width),
        st.floats(-1e6, 1e6),
        st.floats(1e-3, 1e9),
    ),
    st.builds(
        lambda low, ratio: FloatDistribution(low, low * ratio, log=True),
        st.floats(1e-30, 1e6),
        st.floats(1.01, 1e30),
    ),
    st.builds(
        lambda low, step, n: FloatDistribution(low, round(low + step * n, 3), step=step),
        st.integers(-100, 100),
        st.sampled_from([0.001, 0.1, 0.25, 0.3, 7]),
        counts,
    ),
    st.builds(
        lambda low, step, n: IntDistribution(low, low + step * n, step=step),
        st.integers(-(10**9), 10**9),
        counts,
        counts,
    ),
    st.builds(
        lambda low, n: IntDistribution(low, low + n, log=True), counts, st.integers(1, 10**6)
    ),
    st.builds(CategoricalDistribution, st.lists(st.text(max_size=3), min_size=2, unique=True)),
)


@given(distributions, st.floats(-0.5, 1.5))
def test_any_position_decodes_to_an_allowed_value_that_encodes_back(distribution, share):
    def trial_at(value):
        return optuna.create_trial(params={"p": value}, distributions={"p": distribution}, value=0)

    space = Space([trial_at(Axis(distribution).at(0.5))])
    position = space.snap(np.array([[share]]))[0]
    value = space.decode(space.to_points(position), 0, distribution)
    assert type(value) in (int, float, str)
    stored = trial_at(value)  # Optuna refuses a value that is out of range or off the grid
    assert space.to_positions(np.array(space.encode(stored))) == pytest.approx(position, abs=1e-6)


@given(st.integers(2, 12))
def test_every_value_of_a_stepped_range_gets_an_equal_share(n):
    values = [Axis(IntDistribution(1, n)).at(share) for share in (np.arange(n * 5) + 0.5) / (n * 5)]
    assert values == sorted(list(range(1, n + 1)) * 5)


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


@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(1, 4), st.integers(1, 3))
def test_the_kernel_fit_has_the_right_gradient(seed, n_features, n_outputs):
    rng = np.random.default_rng(seed)
    features, targets = rng.random((15, n_features + 1)) - 0.5, rng.normal(size=(15, n_outputs))
    evidence = _gp.Evidence(features, targets, np.arange(n_features), n_features, WIDE.prior)
    z = rng.normal(0, 0.5, evidence.n_variables)
    numeric = approx_fprime(z, lambda z: evidence.loss(z)[0], 1e-6)
    np.testing.assert_allclose(evidence.loss(z)[1], numeric, rtol=5e-3, atol=5e-3)
