import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from optuna.trial import TrialState
from support import history_of, trial_at

from optuna_swarm._study.members import rank_members
from optuna_swarm._study.outcomes import pareto_front
from optuna_swarm._study.ranking import rank_trials


def ranking_of(trials, directions=("minimize",), pinned=None, seed=0):
    history = history_of(trials, directions)
    return rank_trials(history, history.finished(), np.random.default_rng(seed), pinned)


@pytest.mark.parametrize(("direction", "order"), [("minimize", [3, 0, 5]), ("maximize", [5, 0, 3])])
def test_values_rank_by_direction_and_failures_stay_out(direction, order):
    trials = [trial_at(value, x=0.5) for value in (2, math.inf, -math.inf, 1)]
    trials += [trial_at(None, TrialState.FAIL, x=0.5), trial_at(3, x=0.5)]
    ranking = ranking_of(trials, [direction])
    assert (ranking.numbers.tolist(), ranking.failed.tolist()) == (order, [1, 2, 4])


def test_feasible_then_infeasible_by_total_excess_then_out_of_reach():
    trials = [
        trial_at(0, constraints=[-1, -1], x=0.9),
        trial_at(1, constraints=[2, 2], x=0.5),
        trial_at(2, constraints=[3, -9], x=0.5),
        trial_at(4, constraints=[0, 0], x=0.5),
        trial_at(3, x=0.5),
    ]
    ranking = ranking_of(trials, pinned=np.array([0.5]))
    assert (ranking.numbers.tolist(), ranking.n_contenders) == ([4, 3, 2, 1, 0], 2)


def test_a_penalty_ranks_last_at_a_modest_cost_and_is_no_tie():
    trials = [trial_at(value, x=i / 9) for i, value in enumerate([1e9, 1, 3, 1e9, 2])]
    ranking = ranking_of(trials)
    assert (ranking.costs[:, 0] / ranking.costs[0]).tolist() == [1, 2, 3, 5, 5]
    assert not ranking.has_ties


@pytest.mark.parametrize(("x", "has_ties"), [(0.3, True), (0.2, False)])
def test_equal_values_are_no_plateau_if_a_shared_parameter_explains_them(x, has_ties):
    assert ranking_of([trial_at(1, x=0.2, y=0.1), trial_at(1, x=x, y=0.7)]).has_ties == has_ties


def test_any_trial_of_the_front_can_lead_and_dominated_ones_follow():
    trials = [trial_at(values, x=0.5) for values in [(3, 3), (0, 5), (2, 2), (5, 0), (1, 6)]]
    orders = [ranking_of(trials, ["minimize"] * 2, seed=seed).numbers for seed in range(30)]
    assert all(set(order[:3]) == {1, 2, 3} for order in orders)
    assert {order[0] for order in orders} == {1, 2, 3}


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 3), min_size=1))
def test_the_pareto_front_holds_each_undominated_row_once(rows):
    def is_dominated(row):
        return any(other != row and all(np.less_equal(other, row)) for other in rows)

    front = [rows[index] for index in np.flatnonzero(pareto_front(np.array(rows)))]
    assert sorted(front) == sorted({row for row in rows if not is_dominated(row)})


def test_members_rank_by_their_own_best_and_one_with_none_borrows_the_worst():
    history = history_of([trial_at(0, x=0.5)] * 7)  # untagged, so trial n is member n % 4's
    members = rank_members(history, np.array([6, 2, 0, 5, 4]), population_size=4)
    assert (members.members.tolist(), members.best_trials.tolist()) == ([2, 0, 1, 3], [6, 0, 5, 4])
    assert (members.rank_of(1), members.n_with_result) == (2, 3)
