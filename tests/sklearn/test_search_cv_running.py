"""SwarmSearchCV while it runs: racing, time limits, interruptions, storages and callbacks."""

import uuid

import numpy as np
import optuna
import pytest
from optuna.trial import TrialState
from scipy.stats import loguniform
from sklearn.datasets import make_classification
from sklearn.model_selection import cross_val_score, cross_validate
from sklearn.svm import SVC
from support import open_storage

from optuna_swarm import DashboardCallback, StopOnPlateau, SwarmSearchCV

X, y = make_classification(150, 6, n_informative=4, random_state=0)
SPACE = {"C": loguniform(1e-2, 1e3), "gamma": loguniform(1e-4, 10)}
FITS = {"done": 0, "interrupt_at": None}


class Interruptible(SVC):
    def fit(self, X, y):
        FITS["done"] += 1
        if FITS["done"] == FITS["interrupt_at"]:
            raise KeyboardInterrupt
        return super().fit(X, y)


@pytest.fixture(autouse=True)
def fresh_count():
    FITS.update(done=0, interrupt_at=None)


def search(**options):
    defaults = {"n_iter": 14, "cv": 3, "random_state": 0, "refit": False}
    return SwarmSearchCV(Interruptible(), SPACE, **defaults).set_params(**options)


def scores(fitted):
    results = fitted.cv_results_
    return results["params"], {k: v.tolist() for k, v in results.items() if "test_score" in k}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", [{}, {"scoring": ["f1", "accuracy"], "refit": "accuracy"}])
def test_racing_leaves_unrun_folds_nan_and_picks_among_the_rest(options):
    X, y = make_classification(1300, 6, n_informative=4, random_state=0)
    fitted = search(racing=True, return_train_score=True, **options).fit(X, y)
    results, metric = fitted.cv_results_, options.get("refit", "score")
    is_pruned = np.array([trial.state == TrialState.PRUNED for trial in fitted.study_.trials])
    assert np.isnan(results[f"split2_test_{metric}"]).tolist() == is_pruned.tolist()
    assert np.isnan(results[f"split0_test_{metric}"]).any()
    assert np.isfinite(results["mean_fit_time"]).all()
    expected = cross_val_score(SVC(**fitted.best_params_), X, y, cv=3).mean()
    assert fitted.best_score_ == fitted.study_.best_value == pytest.approx(expected, abs=1e-12)


def test_a_timeout_ends_after_the_candidate_in_progress_and_refits():
    fitted = search(timeout=1e-9, refit=True).fit(X, y)
    assert len(fitted.cv_results_["params"]) == 1
    assert fitted.score(X, y) > 0.7


def test_an_interrupt_leaves_the_finished_candidates_in_the_study():
    FITS["interrupt_at"], interrupted = 20, search()
    with pytest.raises(KeyboardInterrupt):
        interrupted.fit(X, y)
    assert len(interrupted.study_.get_trials(states=[TrialState.COMPLETE])) == 6


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"racing": True},
        {"candidates_at_once": 4},
        {"sampler": optuna.samplers.TPESampler(seed=0, n_startup_trials=4)},
        {"param_distributions": {"C": [0.1, 1, 10, 100], "kernel": ["rbf", "poly"]}, "n_iter": 8},
    ],
    ids=lambda options: next(iter(options), "plain"),
)
def test_a_second_fit_resumes_and_gives_what_an_unbroken_search_gives(storage_address, options):
    unbroken = search(**options).fit(X, y)
    n_fits = FITS["done"]
    options = options | {"storage": open_storage(storage_address), "study_name": uuid.uuid4().hex}
    FITS.update(done=0, interrupt_at=17)
    with pytest.raises(KeyboardInterrupt):
        search(**options).fit(X, y)
    resumed = search(**options).fit(X, y)
    np.testing.assert_equal(scores(resumed), scores(unbroken))
    assert resumed.study_.study_name == options["study_name"]
    assert FITS["done"] <= n_fits + 3 * options.get("candidates_at_once", 1)


def test_a_stored_search_can_be_made_longer_or_read_in_part():
    storage = optuna.storages.InMemoryStorage()
    for n_iter in 6, 14, 9:
        assert scores(search(storage=storage, n_iter=n_iter).fit(X, y)) == scores(
            search(n_iter=n_iter).fit(X, y)
        )
    assert len(storage.get_all_studies()) == 1


def scaled_accuracy(factor):
    return lambda model, X, y: factor * model.score(X, y)


def test_anything_different_gets_a_study_of_its_own():
    storage = optuna.storages.InMemoryStorage()
    optuna.create_study(storage=storage, study_name="s").optimize(lambda trial: 0, 1)
    changes = [
        ({}, X, y),
        ({}, X + 1e-9, y),
        ({}, X, 1 - y),
        ({"cv": 4}, X, y),
        ({"estimator__tol": 0.1}, X, y),
        ({"param_distributions": SPACE | {"C": loguniform(1, 10)}}, X, y),
        ({"scoring": scaled_accuracy(1)}, X, y),
        ({"scoring": scaled_accuracy(2)}, X, y),
        ({"scoring": lambda model, X, y: 0.5}, X, y),
    ]
    for _ in range(2):
        for options, *data in changes:
            search(storage=storage, study_name="s", n_iter=2, **options).fit(*data)
    n_trials = [storage.get_n_trials(study._study_id) for study in storage.get_all_studies()]
    assert n_trials == [1] + [2] * len(changes)


def test_nested_cross_validation_on_one_storage_shares_nothing(tmp_path):
    stored = search(storage=f"sqlite:///{tmp_path}/s.db", study_name="s", n_iter=3, refit=True)
    outer = cross_validate(stored, X, y, cv=3, return_estimator=True)
    assert len({fitted.study_.study_name for fitted in outer["estimator"]}) == 3
    alone = cross_val_score(search(n_iter=3, refit=True), X, y, cv=3)
    assert outer["test_score"].tolist() == alone.tolist()


def test_optuna_callbacks_and_the_progress_bar(capsys):
    callbacks = [StopOnPlateau(3), DashboardCallback()]
    fitted = search(n_iter=60, callbacks=callbacks, show_progress_bar=True).fit(X, y)
    n_candidates, study = len(fitted.cv_results_["params"]), fitted.study_
    assert n_candidates == fitted.best_index_ + 4
    assert f"{n_candidates}/60" in capsys.readouterr().err
    assert any("swarm-positions" in key for key in study._storage.get_study_system_attrs(0))


@pytest.mark.parametrize("racing", [False, True])
def test_several_candidates_at_once(racing):
    fitted = search(candidates_at_once=4, racing=racing, n_jobs=2).fit(X, y)
    assert len({tuple(row.values()) for row in fitted.cv_results_["params"]}) == 14
    in_flight = [t.system_attrs["optuna_swarm"]["in_flight"] for t in fitted.study_.trials]
    assert in_flight == [0, 1, 2, 3] * 3 + [0, 1]


@pytest.mark.parametrize(
    "options", [{"timeout": 0}, {"candidates_at_once": 0}, {"racing": "yes"}, {"storage": 3}]
)
def test_bad_arguments_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        search(**options).fit(X, y)
