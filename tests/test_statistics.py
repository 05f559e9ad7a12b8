import itertools

import numpy as np
import optuna
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from optuna_swarm._statistics import (
    quartiles,
    speedup,
    trials_to_match,
    win_rate,
    win_rate_interval,
)
from optuna_swarm._study.outcomes import best_so_far

INF = np.inf
samples = st.lists(st.sampled_from([-INF, 0.0, 1.0, 2.5, 1e300, INF]), min_size=1, max_size=8)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(samples, samples)
def test_win_rate_counts_pairs_and_lies_in_its_interval(ours, theirs):
    expected = np.mean([(a < b) + (a == b) / 2 for a, b in itertools.product(ours, theirs)])
    low, high = win_rate_interval(ours, theirs)
    assert win_rate(ours, theirs) == pytest.approx(expected)
    assert 0 <= low <= expected <= high <= 1
    assert win_rate_interval(theirs, ours) == pytest.approx((1 - high, 1 - low))


def test_runs_meet_only_runs_of_their_own_task():
    assert win_rate([[1, 2], [100, 200]], [[3, 4, 5], [300, 400, 500]]) == 1


@pytest.mark.parametrize(("ours", "cause"), [([[1], [2]], "same tasks"), ([np.nan], "NaN")])
def test_unusable_costs_are_refused(ours, cause):
    with pytest.raises(ValueError, match=cause):
        win_rate(ours, [1])


def costs_with_wins(n_seeds, wins):
    """Tie-free costs that win exactly `wins` of their pairs against range(n_seeds)."""
    beaten = np.clip(wins - n_seeds * np.arange(n_seeds), 0, n_seeds)
    return n_seeds - beaten - np.linspace(0.1, 0.9, n_seeds)


@pytest.mark.parametrize("n_comparisons", [1, 3])
@pytest.mark.parametrize("n_seeds", [3, 4, 5, 7, 10])
def test_interval_agrees_with_scipy_and_keeps_the_exact_error_rate(n_seeds, n_comparisons):
    theirs, level = np.arange(n_seeds), 0.05 / n_comparisons
    for wins in range(n_seeds**2 // 2, n_seeds**2 + 1):
        ours = costs_with_wins(n_seeds, wins)
        called = win_rate_interval(ours, theirs, n_comparisons=n_comparisons)[0] > 0.5
        assert called == (stats.mannwhitneyu(ours, theirs, method="asymptotic").pvalue < level)
        assert not called or stats.mannwhitneyu(ours, theirs, method="exact").pvalue <= level


@pytest.mark.parametrize("shape", [(10,), (6, 10)])
def test_interval_covers_the_true_win_rate(shape):
    rng, truth = np.random.default_rng(0), stats.norm.cdf(1 / np.sqrt(2))
    pairs = ((rng.normal(0, 1, shape), rng.normal(1, 1, shape)) for _ in range(300))
    intervals = [win_rate_interval(*pair) for pair in pairs]
    assert np.mean([low <= truth <= high for low, high in intervals]) >= 0.93


def test_a_clean_sweep_keeps_some_doubt_and_more_tasks_lessen_it():
    one_task = win_rate_interval(np.zeros(10), np.ones(10))
    six_tasks = win_rate_interval(np.zeros((6, 10)), np.ones((6, 10)))
    assert 0.5 < one_task[0] < six_tasks[0] < one_task[1] == 1


def test_speedup_is_the_budget_over_the_trials_that_match():
    quick, slow = np.array([[9, 4, 2, 1]] * 3), np.array([[9, 8, 6, 4]] * 3)
    assert trials_to_match(quick, slow) == 2
    assert trials_to_match(slow, quick) is None
    assert (speedup(quick, slow), speedup(slow, quick)) == (2, 0.5)
    assert speedup([quick, 10 * quick], [slow, 10 * slow]) == 2
    assert speedup(quick[:, :2], slow) == 2


def test_quartiles_survive_runs_with_no_result():
    assert quartiles([1, 2, 3, 4]).tolist() == [1.75, 2.5, 3.25]
    assert quartiles([1, 2, INF]).tolist() == [1.5, 2, INF]


def test_best_so_far_counts_only_complete_feasible_trials():
    def objective(trial):
        trial.set_constraint("limit", 1 if trial.number == 2 else 0)
        if trial.number == 3:
            trial.report(50, 0)
            raise optuna.TrialPruned
        return [np.nan, 1, 100, None, 2][trial.number]

    study = optuna.create_study(direction="maximize")
    study.optimize(objective, n_trials=5)
    assert best_so_far(study, 6).tolist() == [INF, -1, -1, -1, -2, -2]


def test_an_infinity_of_either_sign_is_no_result():
    study = optuna.create_study()
    study.add_trials(optuna.create_trial(value=value) for value in (-INF, 3, INF, -INF, 2))
    assert best_so_far(study, 5).tolist() == [INF, 3, 3, 3, 2]
