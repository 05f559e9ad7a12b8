"""Built-in priors help where they hold, and give way where they do not."""

import math

import numpy as np
import optuna
import pytest
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from support import make, mixed, points

from optuna_swarm import GWOSampler
from optuna_swarm._guided.priors.table import WORST_REGRET, table


def run(sampler, objective, n_trials, **options):
    study = optuna.create_study(sampler=sampler, **options)
    study.optimize(objective, n_trials)
    return study


def suggest(trial):
    return {name: trial.suggest_float(name, 1e-9, 1e9, log=True) for name in ("C", "gamma")}


def test_the_first_trial_of_a_real_svm_is_already_good(default):
    X, y = load_wine(return_X_y=True)

    def accuracy(trial):
        return cross_val_score(SVC(**suggest(trial)), scale(X), y, cv=3).mean()

    for seed in range(3):
        assert run(make(default, seed), accuracy, 1, direction="maximize").best_value > 0.95


@pytest.mark.parametrize("unit", [30, 1000, 10_000])
def test_features_in_large_units_are_noticed_within_a_few_trials(default, unit):
    X, y = load_wine(return_X_y=True)

    def accuracy(trial):
        C = trial.suggest_float("C", 1e-2, 1e5, log=True)
        gamma = trial.suggest_float("gamma", 1e-12, 1e3, log=True)
        return cross_val_score(SVC(C=C, gamma=gamma), unit * scale(X), y, cv=3).mean()

    studies = [run(make(default, seed), accuracy, 9, direction="maximize") for seed in range(3)]
    assert min(study.best_value for study in studies) > 0.93


@pytest.mark.parametrize("optimum", [(-6, 6), (2, -7), (7, 4)])
def test_a_prior_that_is_wrong_costs_only_a_few_trials(default, optimum):
    def objective(trial):
        return math.dist(np.log10(list(suggest(trial).values())), optimum)

    def trials_needed(**options):
        studies = [run(make(default, seed, **options), objective, 35) for seed in range(5)]
        return np.median([next(t.number for t in s.trials if t.value < 0.3) for s in studies])

    assert trials_needed() <= trials_needed(builtin_priors=False) + 8


def test_unrecognised_parameters_are_searched_as_without_priors(default):
    blind = run(make(default, builtin_priors=False), mixed, 30)
    assert points(run(make(default), mixed, 30)) == points(blind)


def test_a_first_batch_has_informed_starts_and_no_two_alike(default):
    study = optuna.create_study(sampler=make(default))
    batch = [tuple(suggest(study.ask()).values()) for _ in range(12)]
    assert len(set(batch)) == 12
    assert all(1 < C < 1e4 and 1e-4 < gamma < 10 for C, gamma in batch[:3])


def test_an_svc_and_an_svr_start_alike_and_part_once_an_epsilon_has_shown(default):
    def gammas(*more_names):
        def objective(trial):
            suggest(trial)
            return sum(trial.suggest_float(name, 1e-3, 1, log=True) for name in more_names)

        return [trial.params["gamma"] for trial in run(make(default), objective, 2).trials]

    svc, svr = gammas(), gammas("epsilon")
    assert svc[0] == svr[0]
    assert svr[1] < 0.01 and svc[1] > 0.1


def test_the_table_gets_the_next_trials_when_sources_disagree(default):
    def near(*optimum):
        return lambda trial: math.dist(np.log10(list(suggest(trial).values())), optimum)

    sources = [run(make(default), near(*optimum), 25) for optimum in [(-6, 6), (7, 4)]]
    first, second, third = run(make(default, source_studies=sources), near(0, 0), 3).trials
    assert first.params["gamma"] > 100
    assert 1 < second.params["C"] < 100 and 1e-3 < second.params["gamma"] < 0.1
    assert 60 < third.params["C"] < 1000 and 0.1 < third.params["gamma"] < 1


def test_a_user_can_see_what_was_recognised():
    study = run(GWOSampler(), lambda t: suggest(t)["C"] + t.suggest_float("x", 0, 1), 1)
    expected = {"C": ("svm", "C"), "gamma": ("svm", "gamma")}
    assert study.sampler.recognised_parameters(study) == expected
    assert GWOSampler(builtin_priors=False).recognised_parameters(study) == {}


def test_the_table_knows_which_settings_fit_slowly():
    quick, slow = table()["svc"].log_price({"C": np.array([0, 4]), "gamma": np.array([-2, -2])}, 2)
    assert slow - quick > 1
    few, many = table()["boosting"].log_price({"n_estimators": np.log10([30, 500])}, 2)
    assert many - few > 1


def test_the_table_is_read_at_its_knots_and_fades_beyond_them():
    svm = table()["svc"]
    C, gamma = np.array([[1, -2], [-2, 2], [1, 9], [np.nan, -2], [np.nan, np.nan]]).T
    best, corner, far_out, any_C, unused = svm.regret({"C": C, "gamma": gamma}, 5)
    assert best < 0.3 < 1 < corner < far_out == WORST_REGRET
    assert unused == 0 <= any_C <= best
