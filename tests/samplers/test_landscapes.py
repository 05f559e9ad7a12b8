"""Studies with several families or basins, and with rough results."""

import math

import numpy as np
import optuna
import pytest
from optuna.samplers import PartialFixedSampler
from support import bowl, make, mixed, record, run

from optuna_swarm._study.tags import read_tag


def families(n_families, n_params, shared=False):
    """The last family scores worst until it is tuned, and then under 0.13, which no other does."""

    def objective(trial):
        family = trial.suggest_categorical("family", range(n_families))
        prefix = "" if shared else family
        x = np.array([trial.suggest_float(f"p{prefix}_{i}", 0, 1) for i in range(n_params)])
        if family < n_families - 1:
            return 0.14 + 0.02 * family + 0.05 * ((x - 0.45) ** 2).sum()
        return 0.5 - 0.42 * math.exp(-((x - 0.72) ** 2).sum() / (0.05 * n_params))

    return objective


@pytest.mark.parametrize("shape", [(3, 3), (7, 1), (4, 2, True)], ids=str)
def test_a_family_that_is_poor_until_tuned_is_found(default, shape):
    assert sum(run(default, families(*shape), 80, seed).best_value < 0.13 for seed in range(4)) >= 3


@pytest.mark.parametrize("fault", ["fails", "is infeasible"])
def test_a_branch_that_never_gives_a_result_is_given_up(default, fault):
    def objective(trial):
        is_broken = trial.suggest_categorical("solver", ["a", "b", "broken"]) == "broken"
        loss = bowl(trial)
        trial.set_constraint("solver", is_broken)
        return math.nan if is_broken and fault == "fails" else loss

    study = run(default, objective, 120)
    assert sum(trial.params["solver"] == "broken" for trial in study.trials[20:]) <= 10


def test_a_fixed_choice_leaves_no_other_branch(default):
    study = run(default, families(3, 1), 30)
    study.sampler = PartialFixedSampler({"family": 0}, study.sampler)
    study.optimize(families(3, 1), 30)
    assert "branch" not in {read_tag(trial).errand for trial in study.trials[30:]}


def test_a_second_basin_is_polished_too_and_can_take_the_lead(default):
    def objective(trial):
        x = np.array([trial.suggest_float(name, 0, 1) for name in "xy"])
        return min(np.linalg.norm(x - 0.25) + 0.05, 4 * np.linalg.norm(x - [0.8, 0.7]))

    def best(seed):
        study = optuna.create_study(sampler=make(default, seed))
        study.enqueue_trial({"x": 0.25, "y": 0.25})
        study.enqueue_trial({"x": 0.85, "y": 0.75})  # 0.28, far behind the first
        study.optimize(objective, 90)
        return study.best_value

    assert sum(best(seed) < 0.05 for seed in range(4)) >= 3


def test_a_used_up_branch_causes_no_repeat(default):
    def objective(trial):
        if trial.suggest_categorical("model", ["large", "small"]) == "small":
            return 1000 + trial.suggest_int("k", 0, 1)
        return trial.suggest_int("a", 0, 8) + trial.suggest_int("b", 0, 8)

    assert len({str(trial.params) for trial in run(default, objective, 70).trials}) == 70


@pytest.mark.parametrize("size", [30, 1e5])
def test_trials_that_diverge_by_chance_do_not_bend_the_model(default, size):
    def best(seed):
        rng = np.random.default_rng(seed)
        diverging = lambda t: bowl(t) + size * rng.uniform(1, 2) * (rng.random() < 1 / 7)  # noqa: E731
        return run(default, diverging, 60, seed).best_value

    assert np.median([best(seed) for seed in range(3)]) < 1e-3


def test_under_noise_the_search_centres_on_the_true_optimum_and_not_on_a_lucky_trial(default):
    def objective(trial):
        trial.set_user_attr("truth", truth := bowl(trial))
        is_lucky = trial.number == 0
        return truth + (-9 if is_lucky else np.random.default_rng(trial.number).normal(0, 2))

    study = optuna.create_study(sampler=make(default))
    study.enqueue_trial({"x": 3, "y": -0.5})  # truly 4.5
    study.optimize(objective, 70)
    followers = [t for t in study.trials[35:] if not read_tag(t).errand]
    assert np.median([trial.user_attrs["truth"] for trial in followers]) < 1


def with_noise(objective, deviation, seed):
    def noisy(trial):
        trial.set_user_attr("truth", truth := objective(trial))
        return truth + np.random.default_rng([seed, trial.number]).normal(0, deviation)

    return noisy


def test_under_noise_the_trial_that_looks_best_is_truly_close_to_the_optimum(default):
    def objective(trial):
        return sum((trial.suggest_float(f"x{i}", 0, 1) - 0.25 - 0.1 * i) ** 2 for i in range(6))

    studies = [run(default, with_noise(objective, 0.1, seed), 100, seed) for seed in range(5)]
    # TPE's median is about 0.05.
    assert np.median([study.best_trial.user_attrs["truth"] for study in studies]) < 0.02


@pytest.mark.parametrize("fault", ["fails", "is infeasible"])
def test_a_survey_under_noise_keeps_out_of_a_forbidden_region(default, fault):
    def objective(trial):
        loss = bowl(trial)
        trial.set_constraint("x", trial.params["x"] - 2)
        return math.nan if fault == "fails" and trial.params["x"] > 2 else loss

    studies = [run(default, with_noise(objective, 2, seed), 70, seed) for seed in range(3)]
    assert np.mean([t.params["x"] > 2 for study in studies for t in study.trials[30:]]) < 0.15


def test_a_noisy_study_of_every_kind_of_parameter_repeats_when_it_is_resumed(default):
    objective = with_noise(mixed, 1, 0)
    whole, resumed = run(default, objective, 70), run(default, objective, 47)
    resumed.sampler = make(default)
    resumed.optimize(objective, 23)
    assert record(resumed) == record(whole)


def test_noise_is_not_taken_for_basins(default):
    def objective(trial):
        return bowl(trial) + np.random.default_rng(trial.number).normal(0, 2)

    later = [t for seed in range(3) for t in run(default, objective, 80, seed).trials[40:]]
    assert np.mean([bool(read_tag(trial).errand) for trial in later]) < 0.2


def test_a_bound_that_brings_nothing_gets_few_trials_and_one_that_does_is_reached(default):
    def objective(trial):
        flat, steep = trial.suggest_float("flat", 0, 1), trial.suggest_float("steep", 0, 1)
        return bowl(trial) + max(0.4 - flat, 0) + 5 * steep

    studies = [run(default, objective, 60, seed) for seed in range(3)]
    assert np.mean([t.params["flat"] == 1 for study in studies for t in study.trials]) < 0.1
    assert max(study.best_params["steep"] for study in studies) < 1e-3
