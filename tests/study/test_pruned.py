"""Estimates for pruned trials, on curves whose true results are known."""

import numpy as np
import pytest
from optuna.trial import TrialState
from support import history_of, trial_at

from optuna_swarm._study.ranking import rank_trials


def complete(value, reports):
    return trial_at(value, reports=dict(enumerate(reports)), x=0.5)


def pruned(reports):
    reports = reports if isinstance(reports, dict) else dict(enumerate(reports))
    return trial_at(None, TrialState.PRUNED, reports, x=0.5)


def estimates(trials):
    """Costs and deviations by trial number, in units that make the first trial's cost its value."""
    history = history_of(trials)
    ranking = rank_trials(history, history.finished(), np.random.default_rng(0))
    by_number = ranking.numbers.argsort()
    costs, deviations = ranking.costs[by_number, 0], ranking.deviations[by_number]
    unit = costs[0] / (trials[0].value or 1)
    return costs / unit, deviations / unit


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-3, 7), (1e40, 0), (-100, 0)])
def test_reports_in_other_units_or_the_other_direction(scale, offset):
    def reports(level, n):
        return [(level + 4 / (step + 1) - 1) * scale + offset for step in range(n)]

    trials = [complete(level, reports(level, 4)) for level in (1, 2, 5)]
    costs, deviations = estimates([*trials, pruned(reports(3, 2)), pruned(reports(9, 1))])
    assert costs == pytest.approx([1, 2, 5, 3, 9])
    assert deviations[2] == 0 < deviations[3] < deviations[4]


def test_instances_in_any_order_count_by_their_mean_on_the_shared_ones():
    hardness = np.array([30, -20, 5, -15])
    wobbles = {1: [3, -3, 0, 0], 2: [0, -4, 0, 4], 5: [0, 0, 9, -9]}
    trials = [complete(level, level + hardness + wobble) for level, wobble in wobbles.items()]
    costs, _ = estimates([*trials, pruned({0: 34, 1: -16}), pruned({2: 11, 3: -9})])
    assert costs[3:] == pytest.approx([4 + 2 / 3, 6 - 2 / 3])


def test_a_trial_that_had_converged_counts_as_what_it_reached():
    slow_and_good, fast_and_poor = [9, 8, 6, 4, 2, 1, 1.1, 1.2], [4, 3, 3.1, 3.2]
    costs, _ = estimates([pruned(slow_and_good), pruned(fast_and_poor)])
    assert costs == pytest.approx([1, 3], rel=0.1)


def test_a_fast_starter_does_not_pass_the_result_that_beat_it():
    costs, _ = estimates([complete(1, [9, 5, 1]), pruned([4, 3])])
    assert costs[1] > costs[0]


def test_pruned_trials_follow_complete_ones_that_reported_nothing():
    costs, _ = estimates([trial_at(1, x=0.5), trial_at(2, x=0.5), pruned([-7]), pruned([-3])])
    assert costs[1] <= costs[2] < costs[3]
