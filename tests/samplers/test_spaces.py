"""Search spaces that are nested, moving, tiny, huge or used up."""

import math

import numpy as np
import optuna
import pytest
from support import DEFAULTS, assert_solves, bowl, finite_best, make, points, run, search


def test_nested_conditions(variant):
    def objective(trial):
        if trial.suggest_categorical("model", ["tree", "svm"]) == "tree":
            return 1 + abs(trial.suggest_int("depth", 1, 20) - 7) / 10
        loss = math.log10(trial.suggest_float("C", 1e-2, 1e2, log=True) / 3) ** 2 / 4
        if trial.suggest_categorical("kernel", ["linear", "rbf"]) == "linear":
            return loss + 0.5
        return loss + math.log10(trial.suggest_float("gamma", 1e-3, 10, log=True) / 0.1) ** 2 / 4

    assert_solves(variant, search(objective), 80, 1e-3)


def test_a_count_that_switches_parameters_on(variant):
    def objective(trial):
        layers = trial.suggest_int("layers", 1, 4)
        units = [trial.suggest_float(f"units{i}", 0, 1) for i in range(layers)]
        return abs(layers - 3) / 2 + sum((u - 0.3) ** 2 for u in units)

    assert_solves(variant, search(objective), 80, 1e-3)


def test_bounds_that_follow_another_value(variant):
    def objective(trial):
        high = trial.suggest_float("high", 1, 10)
        low = trial.suggest_float("low", 0, high)
        assert 0 <= low <= high
        return (high - 6) ** 2 + (low - 2) ** 2

    assert_solves(variant, search(objective), 70, 1e-3)


def test_disjoint_ranges_that_follow_a_choice(variant):
    def objective(trial):
        adam = trial.suggest_categorical("optimizer", ["adam", "sgd"]) == "adam"
        rate = trial.suggest_float("rate", *((1e-5, 1e-3) if adam else (1e-2, 1)), log=True)
        return math.log10(rate / 3e-4) ** 2 if adam else 0.3 + math.log10(rate / 0.1) ** 2

    assert_solves(variant, search(objective), 60, 1e-3)


@pytest.mark.parametrize(("low", "high", "best"), [(-20, 20, 8), (-1, 2, 2), (20, 30, 20)])
def test_bounds_changed_midway(variant, low, high, best):
    def within(low, high):
        return lambda trial: (
            (trial.suggest_float("x", low, high) - 8) ** 2 + trial.suggest_float("y", -5, 5) ** 2
        )

    def scenario(sampler, n_trials):
        study = optuna.create_study(sampler=sampler)
        study.optimize(within(-5, 5), n_trials=30)
        study.optimize(within(low, high), n_trials - 30)
        later = study.get_trials(deepcopy=False)[30:]
        assert all(low <= trial.params["x"] <= high for trial in later)
        return finite_best(later) - (best - 8) ** 2

    assert_solves(variant, scenario, 100, 0.02)


@pytest.mark.filterwarnings("ignore:Fixed parameter")
def test_a_best_trial_outside_the_range_does_not_lead(variant):
    def scenario(sampler, n_trials):
        study = optuna.create_study(sampler=sampler)
        study.enqueue_trial({"x": -50.0, "y": 5.0})
        study.optimize(lambda t: loss if (loss := bowl(t)) < 1000 else -100, n_trials)
        return finite_best(study.get_trials(deepcopy=False)[1:])

    assert_solves(variant, scenario, 70, 1e-2)


def test_parameters_added_and_dropped_midway(variant):
    def objective(trial):
        if trial.number < 20:
            return (trial.suggest_float("x", -5, 5) - 3) ** 2 + trial.suggest_int("old", 50, 60)
        return bowl(trial)

    assert_solves(variant, search(objective), 100, 1e-2)


def test_partial_fixed_sampler(variant):
    def objective(trial):
        return bowl(trial) + (trial.params["x"] - trial.params["y"] - 3.5) ** 2

    def scenario(sampler, n_trials):
        study = optuna.create_study(sampler=sampler)
        study.optimize(objective, n_trials=30)
        study.sampler = optuna.samplers.PartialFixedSampler({"y": 0.0}, sampler)
        study.optimize(objective, n_trials - 30)
        later = study.get_trials(deepcopy=False)[30:]
        assert {trial.params["y"] for trial in later} == {0}
        return finite_best(later) - 6

    assert_solves(variant, scenario, 70, 1e-3)


def test_a_partly_enqueued_trial_is_completed_to_suit_its_fixed_value(default):
    def objective(trial):
        x, y = trial.suggest_float("x", -5, 5), trial.suggest_float("y", -5, 5)
        return (x - y) ** 2 + y**2 / 10

    study = run(default, objective, 25)
    study.enqueue_trial({"y": 2.0})
    study.optimize(objective, n_trials=1)
    assert study.trials[-1].params == {"x": pytest.approx(2, abs=1.2), "y": 2}


def test_a_parameter_that_does_not_matter_does_not_stall_the_others(default):
    def objective(trial):
        return abs(trial.suggest_float("x", 0, 10) - 7) + 0 * bowl(trial)

    assert max(run(default, objective, 70, seed).best_value for seed in range(3)) < 1e-3


def test_one_parameter(variant):
    assert_solves(variant, search(lambda trial: abs(trial.suggest_float("x", 0, 10) - 7)), 50, 1e-2)


def test_a_range_narrower_than_its_logarithm_can_show(variant):
    def objective(trial):
        return bowl(trial) + 0 * trial.suggest_float("z", 1e10, 1e10 + 2e-6, log=True)

    assert_solves(variant, search(objective), 80, 1e-2)


def test_a_study_that_begins_with_no_parameters(variant):
    def objective(trial):
        if trial.number < 10:
            return 100 + trial.suggest_int("n", 1, 1) * trial.number
        return 105.0 if trial.number < 13 else bowl(trial)

    assert_solves(variant, search(objective), 90, 1e-2)


def test_two_hundred_parameters(variant):
    def objective(trial):
        return sum((trial.suggest_float(f"x{i}", 0, 1) - 0.3) ** 2 for i in range(200))

    # A random point has a mean of 24.7 and a deviation of 1.9, so the best of 80 is near 20.
    assert run(variant, objective, 80).best_value < (10 if variant in DEFAULTS else 18)


def test_choices_of_any_type(variant):
    choices = [None, True, 2, 2.5, "text", math.inf, math.nan]

    def objective(trial):
        return bowl(trial) / 10 + (trial.suggest_categorical("choice", choices) is not None)

    assert_solves(variant, search(objective), 80, 1e-3)


def grid(trial):
    a = trial.suggest_int("a", 1, 6, log=True)
    b = trial.suggest_float("b", 0.1, 0.6, step=0.1)
    return (
        (a - 4) ** 2 + abs(b - 0.2) + "uvwxyz".index(trial.suggest_categorical("c", list("uvwxyz")))
    )


def branching(trial):
    branch = trial.suggest_int("branch", 0, 3)
    if branch % 2 == 0:
        return branch
    if trial.suggest_categorical("kind", ["a", "b", "c"]) == "b":
        return trial.suggest_int("depth", 1, 5) / 10
    return math.nan if branch == 3 else 1


def triangle(trial):
    return trial.suggest_int("below", 0, trial.suggest_int("top", 1, 9))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("objective", "size"), [(grid, 216), (branching, 16), (triangle, 54)])
def test_no_point_twice_while_an_untried_one_remains(default, objective, size, seed):
    assert len(set(points(run(default, objective, size, seed)))) == size


def test_an_exhausted_space_goes_on(variant):
    study = run(
        variant, lambda t: t.suggest_int("a", 0, 1) + t.suggest_categorical("b", [0, 1]), 90
    )
    assert study.best_value == 0
    assert np.isfinite([trial.value for trial in study.trials]).all()
    if variant in DEFAULTS:
        assert len(set(points(study)[:4])) == 4


@pytest.mark.parametrize("highs", [(9, 8, 7), (6, 5, 6, 5, 6)])
def test_a_range_that_stops_changing_is_an_ordinary_range_again(default, highs):
    def within(high):
        return lambda t: sum((t.suggest_float(name, -5, high) - 2) ** 2 for name in "xyz")

    study = optuna.create_study(sampler=make(default))
    for high in highs:
        study.optimize(within(high), n_trials=2)
    study.optimize(within(5), n_trials=40)
    assert study.best_value < 1e-2
    assert set(study.sampler.infer_relative_search_space(study, study.trials[-1])) == set("xyz")


def test_a_dependent_integer_range_polished_for_long(default):
    def objective(trial):
        extra = trial.suggest_categorical("kind", [0, 1, 2])
        below = trial.suggest_int("below", 0, trial.suggest_int("top", 1, 10))
        return (trial.suggest_float("x", -5, 5) - 2) ** 2 + (below - 3) ** 2 + extra

    assert run(default, objective, 200).best_value < 1e-6  # a numerical warning is an error here


@pytest.mark.parametrize("wrappers", [1, 2])
def test_a_whole_batch_suits_a_newly_fixed_value(default, wrappers):
    def objective(trial):
        x, y = trial.suggest_float("x", -5, 5), trial.suggest_float("y", -5, 5)
        return (y - x) ** 2 + 0.1 * x**2

    study = run(default, objective, 30)
    for fixed in [{"x": 3}, {"unused": 0}][:wrappers]:
        study.sampler = optuna.samplers.PartialFixedSampler(fixed, study.sampler)
    batch = [study.ask() for _ in range(4)]
    assert min(map(objective, batch)) < 3
    assert batch[0].params["y"] > 1


def test_a_first_batch_covers_every_choice_and_both_ends(default):
    study = optuna.create_study(sampler=make(default))
    batch = [study.ask() for _ in range(40)]
    assert len({t.suggest_categorical("c", range(10)) for t in batch[:10]}) == 10
    assert {t.suggest_int("n", 1, 20) for t in batch} == set(range(1, 21))


def test_a_new_name_in_every_trial_does_not_hide_the_lasting_ones(default):
    def objective(trial):
        return bowl(trial) + 0 * trial.suggest_float(f"once{trial.number}", 0, 1)

    assert run(default, objective, 120).best_value < 1e-4


def many_branches(trial):
    branch = trial.suggest_categorical("branch", range(40))
    loss = sum((trial.suggest_float(f"p{branch}_{i}", 0, 1) - 0.3) ** 2 for i in range(3))
    trial.set_user_attr("loss", loss)
    return loss + branch / 40


def test_more_parameters_than_are_steered_at_once(default):
    study, *others = (run(default, many_branches, 150, seed) for seed in range(3))
    assert np.median([each.best_trial.user_attrs["loss"] for each in (study, *others)]) < 1e-3
    resumed = run(default, many_branches, 0)
    resumed.add_trials(study.trials[:120])
    resumed.optimize(many_branches, 30)
    assert points(resumed) == points(study)


def test_a_thousand_choices(default):
    def objective(trial):
        return bowl(trial) + trial.suggest_categorical("choice", range(1000)) % 4

    assert run(default, objective, 100).best_value < 0.05
