"""Rules learned from random trials must predict which parameters other trials use."""

import numpy as np
import optuna
import pytest
from support import history_of

from optuna_swarm._space.conditions import learn_conditions
from optuna_swarm._study.history import FAILED


def nested(trial):
    if trial.suggest_categorical("model", ["tree", "svm", "linear"]) != "svm":
        trial.suggest_float("penalty", 0, 1)
    elif trial.suggest_categorical("kernel", ["linear", "rbf"]) == "rbf":
        trial.suggest_float("gamma", 0, 1)


def counted(trial):
    for layer in range(trial.suggest_int("layers", 1, 4)):
        trial.suggest_float(f"units{layer}", 0, 1)


def threshold(trial):
    if trial.suggest_int("size", 1, 15) > 6:
        trial.suggest_float("dropout", 0, 1)


def two_flags(trial):
    if all([trial.suggest_categorical(name, [False, True]) for name in "ab"]):  # noqa: C419
        trial.suggest_float("both", 0, 1)


def interrupted(trial):
    trial.suggest_float("first", 0, 1)
    if trial.number % 7 == 0:
        raise OSError
    nested(trial)


def learned(suggest):
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    study.optimize(lambda trial: suggest(trial) or 0, 120, catch=OSError)
    history = history_of(study.trials)
    numbers = history.finished()
    positions, failed = history.positions(numbers), history.states[numbers] == FAILED
    conditions = learn_conditions(history.space, positions[:80], numbers[:80], failed[:80])
    return conditions, positions[80:][~failed[80:]], history.space


@pytest.mark.parametrize("suggest", [nested, counted, threshold, two_flags, interrupted])
def test_rules_switch_off_just_what_new_trials_leave_out(suggest):
    conditions, stored, space = learned(suggest)
    anywhere = space.snap(np.random.default_rng(0).random(stored.shape))
    assert np.isnan(stored).any()
    np.testing.assert_array_equal(
        conditions.apply(np.where(np.isnan(stored), anywhere, stored)), stored
    )


def test_a_parameter_dropped_from_the_code_stays_off():
    def suggest(trial):
        trial.suggest_float("kept", 0, 1)
        if trial.number < 30:
            trial.suggest_float("old", 0, 1)

    conditions, _, _ = learned(suggest)
    np.testing.assert_array_equal(conditions.apply(np.array([[0.2, 0.4]])), [[0.2, np.nan]])
