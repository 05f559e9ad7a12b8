"""Trials that fail, are pruned, break constraints or have several objectives."""

import contextlib
import math
import warnings

import numpy as np
import optuna
import pytest
from optuna._hypervolume import compute_hypervolume
from optuna.trial import TrialState
from support import (
    DEFAULTS,
    PUBLISHED,
    assert_solves,
    bowl,
    finite_best,
    make,
    mixed,
    points,
    run,
    search,
)

from optuna_swarm._study.outcomes import constraints_of
from optuna_swarm._surrogates import fitting, gaussian_process


@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf, None], ids=str)
def test_avoids_a_failing_region_beside_the_optimum(variant, bad):
    def objective(trial):
        C = trial.suggest_float("C", 1e-2, 1e4, log=True)
        gamma = trial.suggest_float("gamma", 1e-4, 10, log=True)
        if C > 30 and bad is None:
            raise ArithmeticError
        return bad if C > 30 else math.log10(C / 20) ** 2 + math.log10(gamma / 0.01) ** 2

    scenario = search(objective, lambda s: finite_best(s.get_trials(False)), catch=ArithmeticError)
    assert_solves(variant, scenario, 100, 1e-3)
    if variant in DEFAULTS:
        trials = run(variant, objective, 100, catch=ArithmeticError).trials
        assert np.mean([trial.params["C"] > 30 for trial in trials[50:]]) < 0.25


def test_keeps_exploring_while_everything_fails(variant):
    def objective(trial):
        loss = bowl(trial)
        return loss if trial.number >= 30 else math.nan

    start = np.array([list(trial.params.values()) for trial in run(variant, objective, 30).trials])
    assert len(np.unique(start, axis=0)) == 30
    assert np.ptp(start, axis=0).min() > 7
    assert_solves(variant, search(objective), 130, 1e-2)


def test_random_failures_cost_only_their_own_trials(default):
    def result(seed, failure_rate):
        study, rng = optuna.create_study(sampler=make(default, seed)), np.random.default_rng(seed)
        while len(study.get_trials(False, [TrialState.COMPLETE])) < 40:
            trial = study.ask()
            loss = bowl(trial) + (trial.suggest_float("z", -5, 5) - 1) ** 2
            if rng.random() < failure_rate:
                study.tell(trial, state=TrialState.FAIL)
            else:
                study.tell(trial, loss)
        return math.log10(study.best_value)

    clean, flaky = (np.median([result(seed, rate) for seed in range(9)]) for rate in (0, 0.2))
    assert flaky < min(clean + 1.3, -3)


def test_an_interrupt_between_two_suggestions_does_no_harm(variant):
    def objective(trial):
        trial.suggest_float("x", -5, 5)
        if trial.number in (0, 20, 21, 22, 35):
            raise KeyboardInterrupt
        return bowl(trial)

    def scenario(sampler, n_trials):
        study = optuna.create_study(sampler=sampler)
        for _ in range(n_trials):
            with contextlib.suppress(KeyboardInterrupt):
                study.optimize(objective, n_trials=1)
        return study.best_value

    assert_solves(variant, scenario, 80, 1e-4)


@pytest.mark.parametrize(("scale", "offset"), [(1e-300, 0), (1e306, 0), (1, 1e9), (1e-6, -1)])
def test_any_scale_or_offset_works_alike(variant, scale, offset):
    scenario = search(lambda t: bowl(t) * scale + offset, lambda s: (s.best_value - offset) / scale)
    assert_solves(variant, scenario, 60, 1e-3)


@pytest.mark.parametrize("penalty", [1e9, np.finfo(float).max])
def test_a_huge_penalty_hides_nothing(default, penalty):
    def objective(trial):
        return loss if (loss := bowl(trial)) < 15 else penalty

    assert max(run(default, objective, 70, seed).best_value for seed in range(3)) < 1e-4


def test_finds_the_only_working_place_at_the_edge_of_a_range(default):
    def objective(trial):
        x = trial.suggest_float("x", 0, 1)
        return abs(x - 0.03) if x < 0.08 else math.nan

    assert run(default, objective, 80).best_value < 1e-3


def test_a_constant_objective_is_explored(default):
    study = run(default, lambda trial: 0 * bowl(trial) + 7, 100)
    cells = {(trial.params["x"] // 2.5, trial.params["y"] // 2.5) for trial in study.trials}
    assert len(set(points(study))) == 100
    assert len(cells) >= 16


@pytest.mark.parametrize("fault", ["singular", "nan"])
def test_a_broken_surrogate_fails_no_trial_and_is_reported_once(default, monkeypatch, fault, log):
    def broken(covariance, noise):
        if fault == "singular":
            raise np.linalg.LinAlgError
        return covariance * np.nan

    for module in fitting, gaussian_process:
        monkeypatch.setattr(module, "inverse_cholesky", broken)
    study = run(default, bowl, 100)
    assert len(set(points(study))) == 100
    assert study.best_value < 0.1
    assert len([line for line in log if "surrogate could not be fitted" in line]) == 1


def learning_curve(trial):
    loss = bowl(trial)
    for step in range(9):
        trial.report(loss + 5 / (step + 1), step)
        if trial.should_prune():
            raise optuna.TrialPruned
    return loss


@pytest.mark.parametrize(
    "pruner", [optuna.pruners.MedianPruner, lambda: optuna.pruners.HyperbandPruner(max_resource=9)]
)
def test_pruners(variant, pruner):
    def scenario(sampler, n_trials):
        study = optuna.create_study(sampler=sampler, pruner=pruner(), study_name="pruned")
        study.optimize(learning_curve, n_trials)
        assert study.get_trials(deepcopy=False, states=[TrialState.PRUNED])
        return study.best_value

    assert_solves(variant, scenario, 80, 1e-3)


@pytest.mark.parametrize("direction", ["minimize", "maximize"])
def test_learns_from_pruned_trials_alone(variant, direction):
    def objective(trial):
        trial.report(bowl(trial) * (1 if direction == "minimize" else -1), 0)
        raise optuna.TrialPruned

    def regret(study):
        return min(abs(trial.value) for trial in study.get_trials(deepcopy=False))

    assert_solves(variant, search(objective, regret, direction=direction), 60, 1e-3)


def test_avoids_where_trials_are_pruned_with_no_value(variant):
    def objective(trial):
        if (loss := bowl(trial)) > 4:
            raise optuna.TrialPruned
        return loss

    assert_solves(variant, search(objective), 80, 1e-3)
    if variant in DEFAULTS:
        later = [t for seed in range(3) for t in run(variant, objective, 80, seed).trials[40:]]
        assert np.mean([trial.state == TrialState.PRUNED for trial in later]) < 0.25


@pytest.mark.parametrize("scale", [1, 1e-9, 1e12])
def test_finds_an_optimum_on_a_constraints_boundary(variant, scale):
    def objective(trial):
        loss = bowl(trial)
        trial.set_constraint("line", scale * (trial.params["x"] - trial.params["y"] - 1.5))
        trial.set_constraint("slack", trial.params["y"] - 4)
        return loss

    assert_solves(variant, search(objective, lambda study: abs(study.best_value - 2)), 80, 0.02)


@pytest.mark.parametrize(("broken", "met"), [(1, 0), (math.inf, -math.inf)])
def test_a_constraint_that_only_says_yes_or_no(default, broken, met):
    def objective(trial):
        loss = bowl(trial)
        trial.set_constraint("x", broken if trial.params["x"] > 1 else met)
        return loss

    assert 0.25 <= run(default, objective, 80).best_value < 0.4


def test_finds_a_small_feasible_region(default):
    def objective(trial):
        trial.set_constraint("near", bowl(trial) - 0.04)
        return trial.params["x"]

    assert run(default, objective, 70).best_value < 1.31


def two_objectives(trial):
    x, *rest = (trial.suggest_float(f"x{i}", 0, 1) for i in range(5))
    g = 1 + 6 * sum((value - 0.3) ** 2 for value in rest)
    return x, g * (1 - (x / g) ** 2)


def three_objectives(trial):
    a, b, *rest = (trial.suggest_float(f"x{i}", 0, 1) for i in range(6))
    radius, a, b = 1 + sum((value - 0.6) ** 2 for value in rest), a * math.pi / 2, b * math.pi / 2
    return (
        radius * math.cos(a) * math.cos(b),
        radius * math.cos(a) * math.sin(b),
        radius * math.sin(a),
    )


@pytest.mark.parametrize(("objective", "n"), [(two_objectives, 2), (three_objectives, 3)])
def test_hypervolume_is_at_least_tpes(objective, n):
    def hypervolume(make_sampler):
        volumes = []
        for seed in range(3):
            study = optuna.create_study(directions=["minimize"] * n, sampler=make_sampler(seed))
            study.optimize(objective, n_trials=120)
            front = np.minimum([trial.values for trial in study.best_trials], 1.5)
            volumes.append(compute_hypervolume(front, np.full(n, 1.5)))
        return np.median(volumes)

    bar = hypervolume(lambda seed: optuna.samplers.TPESampler(seed=seed))
    for name in DEFAULTS:
        assert hypervolume(lambda seed, name=name: make(name, seed)) >= bar


def test_several_objectives_with_mixed_directions_and_a_constraint(default):
    def objective(trial):
        loss = mixed(trial)
        trial.set_constraint("x", trial.params["x"] - 3)
        return loss, trial.params["x"]

    front = run(default, objective, 120, directions=["minimize", "maximize"]).best_trials
    assert min(trial.values[0] for trial in front) < 1
    assert 2.8 < max(trial.values[1] for trial in front) <= 3


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_variants_refuse_several_objectives(name):
    with pytest.raises(ValueError, match=r"one objective, but this study has 2.*guided"):
        run(name, two_objectives, 1, directions=["minimize"] * 2)


def straight_cliff(x, y):
    return math.nan if x > 0.5 else (x - 1.5) ** 2 + (y + 2) ** 2 - 1


def round_hole(x, y):
    return math.nan if x**2 + y**2 < 4 else (x - 0.5) ** 2 + y**2 - 2.25


@pytest.mark.parametrize("surface", [straight_cliff, round_hole])
def test_failures_come_in_no_long_streak_beside_an_optimum_on_a_cliff(default, surface):
    def objective(trial):
        return surface(trial.suggest_float("x", -5, 5), trial.suggest_float("y", -5, 5))

    studies = [run(default, objective, 100, seed) for seed in range(3)]
    for study in studies:
        assert "x" * 7 not in "".join("x" if t.value is None else "." for t in study.trials)
    assert np.median([study.best_value for study in studies]) < 0.3


def smooth_grid(trial):
    return (trial.suggest_int("depth", 1, 12) - 4) ** 2 + (trial.suggest_int("k", 1, 60) - 40) ** 2


def corner(trial):
    return trial.suggest_int("a", 0, 30) + trial.suggest_categorical("b", [3, 0, 2, 1])


@pytest.mark.parametrize("objective", [smooth_grid, corner])
@pytest.mark.parametrize("accident", ["failed", "left running"])
def test_an_optimum_lost_to_an_accident_gets_a_second_try(default, objective, accident):
    for seed in range(3):
        study, visits = optuna.create_study(sampler=make(default, seed)), []
        while len(visits) < 2 and (trial := study.ask()).number < 90:
            if value := objective(trial):
                study.tell(trial, value)
                continue
            visits.append(trial.number)
            if accident == "failed":
                study.tell(trial, state=TrialState.FAIL)
        assert len(visits) == 2
        assert visits[1] - visits[0] < 40


def test_a_point_that_always_fails_is_tried_just_twice(default):
    study = run(default, lambda trial: smooth_grid(trial) or math.nan, 120)
    assert len(study.get_trials(states=[TrialState.FAIL])) == 2


def beyond_the_line(trial):
    return [trial.params["x"] - trial.params["y"] - 1.5]


def test_constraints_func_carries_on_from_tpe(variant):
    def scenario(sampler, n_trials):
        tpe = optuna.samplers.TPESampler(seed=0, constraints_func=beyond_the_line)
        study = optuna.create_study(sampler=tpe)
        study.optimize(bowl, 10)
        study.sampler = sampler
        study.optimize(bowl, n_trials)
        assert all(constraints_of(t) == {"0": beyond_the_line(t)[0]} for t in study.trials)
        return study.best_value

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        best = scenario(make(variant, constraints_func=beyond_the_line), 70)
    assert best >= 2 - 1e-9
    if variant in DEFAULTS:
        assert best < 2.02


def test_resuming_without_the_constraints_func_is_reported_once(log):
    study = optuna.create_study(sampler=make("gwo", constraints_func=beyond_the_line))
    study.optimize(bowl, 5)
    assert log == []
    study.sampler = make("gwo")
    study.optimize(bowl, 5)
    assert ["constraints_func" in line for line in log] == [True]
