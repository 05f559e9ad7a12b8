"""race() on real estimators, splitters and storages."""

import math
import uuid

import numpy as np
import optuna
import pandas as pd
import pytest
import scipy.sparse
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from optuna.trial import TrialState
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.datasets import make_classification
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import accuracy_score, make_scorer
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    RepeatedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from support import open_storage

from optuna_swarm import GWOSampler, race
from optuna_swarm._guided import strategy
from optuna_swarm._guided.priors.table import table
from optuna_swarm._sklearn.course import make_course
from optuna_swarm._study.history import read_history
from optuna_swarm._study.ranking import rank_trials

X, y = make_classification(1050, 6, n_informative=4, class_sep=1.5, random_state=0)
WEIGHTS, GROUPS = 1 + np.arange(len(y)) % 3, np.arange(len(y)) // 10


def run(objective, n_trials, sampler=None, **options):
    options = {"direction": "maximize"} | options
    study = optuna.create_study(sampler=sampler or GWOSampler(seed=0), **options)
    study.optimize(objective, n_trials)
    return study


def count(study, state):
    return len(study.get_trials(states=[state]))


class Known(RegressorMixin, BaseEstimator):
    """Scores `-|x - best|`, where `best` is another with few rows, plus each fold's own level."""

    def __init__(self, x=0.0, best_when_small=0.7, min_rows=0):
        self.x, self.best_when_small, self.min_rows = x, best_when_small, min_rows

    def fit(self, X, y):
        if len(X) < self.min_rows:
            raise ArithmeticError("too few rows")
        self.best_ = self.best_when_small if len(X) < 500 else 0.7
        return self

    def score(self, X, y):
        return X[:, 0].mean() / 10 - abs(self.x - self.best_)


def known(cv=5, **settings):
    return lambda trial: race(trial, Known(trial.suggest_float("x", 0, 1), **settings), X, y, cv=cv)


CASES = {
    "plain": (SVC(), X, y, {}),
    "pipeline on pandas": (
        make_pipeline(StandardScaler(), SVC()),
        pd.DataFrame(X, index=range(len(y), 0, -1)),
        pd.Series(np.array(["no", "yes"])[y]),
        {"scoring": "balanced_accuracy"},
    ),
    "sparse": (SVC(), scipy.sparse.coo_matrix(X), y.tolist(), {"n_jobs": 2}),
    "precomputed": (SVC(kernel="precomputed", max_iter=5000), X @ X.T / 20, y, {}),
    "groups": (SVC(), X, y, {"cv": GroupKFold(5), "groups": GROUPS}),
    "weights": (SVC(), X, y, {"params": {"sample_weight": WEIGHTS}}),
    "time series": (SVC(), X, y, {"cv": TimeSeriesSplit(3, test_size=60)}),
    "own scorer": (SVC(), X, y, {"scoring": lambda model, X, y: -((model.predict(X) != y).sum())}),
}


@pytest.mark.parametrize("case", CASES)
def test_a_returned_value_is_exactly_the_cross_validated_mean(case):
    estimator, X, y, options = CASES[case]
    name = "svc__C" if hasattr(estimator, "steps") else "C"

    def model(trial):
        C = trial.suggest_float("x", 1e-4, 10, log=True)
        return sklearn.clone(estimator).set_params(**{name: C})

    study = run(lambda trial: race(trial, model(trial), X, y, **options), 7)
    assert count(study, TrialState.PRUNED) > 0
    assert study.trials[0].state == TrialState.COMPLETE
    for trial in study.get_trials(states=[TrialState.COMPLETE]):
        assert trial.value == cross_val_score(model(trial), X, y, **options).mean()


def test_metadata_routing():
    with sklearn.config_context(enable_metadata_routing=True):
        model = SVC().set_fit_request(sample_weight=True)
        scoring = make_scorer(accuracy_score).set_score_request(sample_weight=True)
        params = {"groups": GROUPS, "sample_weight": WEIGHTS}
        options = {"cv": GroupKFold(5), "scoring": scoring, "params": params}
        study = run(lambda trial: race(trial, model, X, y, **options), 1)
        assert study.best_value == cross_val_score(model, X, y, **options).mean()
        assert len(study.best_trial.intermediate_values) == 6


@pytest.mark.parametrize(
    ("direction", "convert"),
    [("maximize", lambda s: 100 * s), ("minimize", lambda s: -s), ("minimize", lambda s: 1 - s)],
)
def test_the_result_may_be_negated_or_rescaled(direction, convert):
    study = run(lambda trial: convert(known()(trial)), 25, direction=direction)
    assert study.best_params["x"] == pytest.approx(0.7, abs=0.01)
    assert count(study, TrialState.PRUNED) > 10


@pytest.mark.parametrize("sampler", [optuna.samplers.TPESampler, optuna.samplers.RandomSampler])
def test_any_sampler_keeps_its_best_candidate(sampler):
    study = run(known(), 30, sampler(seed=0), pruner=optuna.pruners.HyperbandPruner())
    assert study.best_trial == min(study.trials, key=lambda trial: abs(trial.params["x"] - 0.7))
    assert count(study, TrialState.PRUNED) > 20


def test_a_misleading_subset_is_found_out_and_skipped():
    study = run(known(best_when_small=0), 50)
    assert study.best_params["x"] == pytest.approx(0.7, abs=0.02)
    assert not any(0 in trial.intermediate_values for trial in study.trials[-10:])


def test_a_fit_that_fails_only_on_a_subset_does_not_count():
    study = run(known(min_rows=500), 20)
    assert count(study, TrialState.FAIL) == 0
    assert study.best_params["x"] == pytest.approx(0.7, abs=0.02)


def test_failed_folds_are_treated_as_scikit_learn_treats_them():
    with pytest.raises(ValueError, match=r"(?s)All the 5 fits failed.*too few rows"):
        run(known(min_rows=5000), 1)
    with pytest.warns(FitFailedWarning):
        assert math.isnan(known(TimeSeriesSplit(3), min_rows=400)(optuna.create_study().ask()))


@pytest.mark.parametrize("cv", [KFold(3, shuffle=True), ShuffleSplit(3), RepeatedKFold(n_splits=2)])
def test_a_splitter_with_no_seed_gives_every_trial_the_same_splits(cv):
    study = run(lambda trial: race(trial, Known(), X, y, cv=cv), 3)
    assert (
        len({trial.intermediate_values[min(trial.intermediate_values)] for trial in study.trials})
        == 1
    )
    assert cv.random_state is None


def test_trials_on_other_splits_are_no_rivals():
    study = run(known(cv=3), 12)
    study.enqueue_trial({"x": 0})
    study.optimize(known(cv=4), 1)
    assert study.trials[-1].state == TrialState.COMPLETE


def test_an_infeasible_trial_is_no_leader_and_a_penalty_ends_the_pruning():
    def constrained(trial):
        trial.set_constraint("x", trial.suggest_float("x", 0, 1) - 0.3)
        return known()(trial)

    assert run(constrained, 40).best_params["x"] == pytest.approx(0.3, abs=0.02)
    penalised = optuna.create_study(direction="maximize", sampler=GWOSampler(seed=0))
    penalised.enqueue_trial({"x": 0.3})
    penalised.enqueue_trial({"x": 0.6})  # a better score, and a worse value
    penalised.optimize(lambda trial: known()(trial) - 3 * trial.params["x"], 30)
    assert penalised.best_params["x"] < 0.02


def test_a_resumed_study_races_like_an_unbroken_one(storage_address):
    where = {"storage": open_storage(storage_address), "study_name": uuid.uuid4().hex}
    run(known(), 8, **where)
    resumed, unbroken = run(known(), 8, load_if_exists=True, **where), run(known(), 16)
    assert [(t.params, t.intermediate_values) for t in resumed.trials] == [
        (t.params, t.intermediate_values) for t in unbroken.trials
    ]


def test_threads():
    study = optuna.create_study(direction="maximize", sampler=GWOSampler())
    study.optimize(known(), 40, n_jobs=4)
    assert count(study, TrialState.PRUNED) > 10
    assert study.best_params["x"] == pytest.approx(0.7, abs=0.05)


def test_a_fixed_trial_or_a_second_call_is_plain_cross_validation():
    expected = cross_val_score(Known(0.1), X, y).mean()
    assert known()(optuna.trial.FixedTrial({"x": 0.1})) == expected
    study = run(lambda trial: race(trial, Known(0.7), X, y) * 0 + race(trial, Known(0.1), X, y), 1)
    assert study.best_value == expected


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="one objective, but this one has 2"):
        run(known(), 1, direction=None, directions=["minimize"] * 2)
    with pytest.raises(TypeError, match="trial first"):
        race(SVC(), X, y)
    with pytest.raises(ValueError, match="no splits"):
        run(known(cv=KFold(3).split(X)), 2)


@settings(max_examples=25)
@given(st.lists(st.integers(1, 2500), min_size=2, max_size=30), st.integers(0, 99))
def test_subsets_are_nested_training_rows_with_every_class(class_sizes, seed):
    labels = np.random.default_rng(seed).permutation(
        np.repeat(range(len(class_sizes)), class_sizes)
    )
    train, test = np.split(np.arange(len(labels)), [max(1, len(labels) * 4 // 5)])
    subsets = make_course(SVC(), labels, [(train, test)], None).subsets
    assert bool(subsets) == (len(train) >= 800)
    larger = train
    for rows, scored_on in reversed(subsets):
        assert set(rows) <= set(larger) and list(rows) == sorted(rows)
        assert set(labels[rows]) == set(labels[train])
        assert list(scored_on) == list(test)
        larger = rows


class Ridged(Known):
    """An SVM whose score depends only on the product of C and gamma."""

    def __init__(self, C=1.0, gamma=1.0):
        self.C, self.gamma = C, gamma

    def fit(self, X, y):
        return self

    def score(self, X, y):
        return X[:, 0].mean() / 10 - abs(math.log10(self.C * self.gamma) - 1.5)


@pytest.mark.parametrize("n_rows", [len(y), 300])
def test_of_equally_good_settings_a_raced_swarm_tries_those_that_fit_quickly(monkeypatch, n_rows):
    def objective(trial):
        C = trial.suggest_float("C", 1e-2, 1e5, log=True)
        model = Ridged(C, trial.suggest_float("gamma", 1e-5, 10, log=True))
        return race(trial, model, X[:n_rows], y[:n_rows])

    def typical_log_price():
        trials = [t for seed in range(6) for t in run(objective, 16, GWOSampler(seed=seed)).trials]
        decades = {name: np.log10([t.params[name] for t in trials]) for name in ("C", "gamma")}
        return table()["svc"].log_price(decades, len(trials)).mean()

    thrifty = typical_log_price()
    monkeypatch.setattr(strategy, "choose_thrift", lambda *arguments: None)
    assert thrifty < typical_log_price()


def test_on_small_data_a_winner_survives_two_more_errors_on_its_first_fold():
    errors = {
        "leader": [7, 10, 9, 9, 14],
        "winner": [9, 9, 8, 7, 11],
        "poor": [14, 16, 21, 16, 14],
    }
    rows, folds = np.arange(300)[:, None], KFold(5)

    def objective(trial):
        counts = errors[trial.suggest_categorical("candidate", list(errors))]

        def accuracy(model, test_rows, y):
            return 1 - counts[test_rows[0, 0] // 60] / 60

        return race(trial, Known(), rows, y[:300], cv=folds, scoring=accuracy)

    study = optuna.create_study(direction="maximize")
    for candidate in errors:
        study.enqueue_trial({"candidate": candidate})
    study.optimize(objective, 3)
    assert [len(trial.intermediate_values) for trial in study.trials] == [5, 5, 1]
    assert study.best_params == {"candidate": "winner"}


def test_a_candidate_that_trailed_the_leader_is_never_ranked_ahead_of_it():
    class Uneven(Known):
        """The lower x is, the more the first fold understates the others."""

        def score(self, X_test, y):
            return self.x if np.array_equal(X_test[0], X[0]) else 1 - (1 - self.x) / 10

    study = optuna.create_study(direction="maximize")
    for x in 0.1, 0.2, 0.9, 0.58:
        study.enqueue_trial({"x": x})
    study.optimize(lambda t: race(t, Uneven(t.suggest_float("x", 0, 1)), X, y), 4)
    assert list(study.trials[3].intermediate_values.values()) == [0.58, 0.58]  # subset, fold
    history = read_history(study)
    assert rank_trials(history, history.finished(), np.random.default_rng(0)).numbers[0] == 2
