"""SwarmSearchCV behaves as scikit-learn's own searches do."""

import inspect
import logging
import pickle
import subprocess
import sys
import warnings

import numpy as np
import optuna
import pytest
import sklearn
from optuna.trial import TrialState
from scipy.stats import loguniform, uniform
from sklearn import callback
from sklearn.base import BaseEstimator, RegressorMixin, clone, is_classifier, is_regressor
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import make_scorer, mean_squared_error
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    RandomizedSearchCV,
    ShuffleSplit,
    cross_validate,
)
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from optuna_swarm import DALSOSampler, GWOSampler, SwarmSearchCV

X, y = load_iris(return_X_y=True)
ALPHA = {"alpha": loguniform(1e-3, 1e3)}


class Parabola(RegressorMixin, BaseEstimator):
    """Scores best at x = 0.3. Its fit fails above `limit`, and on fewer than `min_rows` rows."""

    def __init__(self, x=0.0, limit=np.inf, min_rows=0):
        self.x = x
        self.limit = limit
        self.min_rows = min_rows

    def fit(self, X, y):
        if self.x > self.limit or len(X) < self.min_rows:
            raise ArithmeticError("out of bounds")
        self.fitted_ = True
        return self

    def predict(self, X):
        return np.full(len(X), self.x)

    def score(self, X, y):
        return -((self.x - 0.3) ** 2)


def ridge_search(**options):
    return SwarmSearchCV(Ridge(), ALPHA, **{"n_iter": 4, "cv": 2, "random_state": 0, **options})


def parabola_search(estimator=None, **options):
    options = {"n_iter": 12, "cv": 2, "random_state": 0, **options}
    return SwarmSearchCV(estimator or Parabola(), {"x": uniform(0, 1)}, **options)


def assert_matches_grid_search(search, X, y, **params):
    """Fit `search`, then check it against GridSearchCV on the same candidates."""
    search.fit(X, y, **params)
    grid = [{name: [value] for name, value in row.items()} for row in search.cv_results_["params"]]
    shared = ["scoring", "refit", "cv", "error_score", "return_train_score"]
    twin = GridSearchCV(search.estimator, grid, **{name: getattr(search, name) for name in shared})
    twin.fit(X, y, **params)

    assert list(search.cv_results_) == list(twin.cv_results_)
    for column, expected in twin.cv_results_.items():
        actual = search.cv_results_[column]
        assert type(actual) is type(expected)
        if column.endswith("_time"):
            assert actual.shape == expected.shape and (actual >= 0).all()
        else:
            np.testing.assert_equal(np.ma.getmask(actual), np.ma.getmask(expected))
            np.testing.assert_equal(np.ma.compressed(actual), np.ma.compressed(expected))
    fitted = {name for name in vars(twin) if name.endswith("_")}
    assert {name for name in vars(search) if name.endswith("_")} == fitted | {"study_"}
    for name in fitted & {"best_index_", "best_params_", "best_score_", "multimetric_"}:
        assert getattr(search, name) == getattr(twin, name)


def two_metrics(estimator, X, y):
    return {"near": estimator.score(X, y), "far": -estimator.score(X, y)}


TWO_SCORERS = {"near": lambda model, X, y: model.score(X, y), "far": "neg_mean_squared_error"}


def test_takes_every_argument_of_randomized_search():
    ours = dict(inspect.signature(SwarmSearchCV).parameters)
    theirs = inspect.signature(RandomizedSearchCV).parameters
    assert [name for name in ours if name in theirs] == list(theirs)
    for name in theirs.keys() - {"n_iter", "param_distributions"}:
        assert (ours[name].kind, repr(ours[name].default)) == (
            theirs[name].kind,
            repr(theirs[name].default),
        )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("error_score", ["raise", np.nan])
@pytest.mark.parametrize(
    ("estimator", "name"), [(Ridge(), "alpha"), (LogisticRegression(tol=0.1), "C")]
)
def test_passes_the_estimator_checks_that_randomized_search_passes(estimator, name, error_score):
    def failures(search_class):
        space = {name: loguniform(0.1, 1)}
        search = search_class(
            estimator, space, n_iter=2, cv=2, error_score=error_score, random_state=0
        )
        results = check_estimator(search, on_fail=None)
        assert len(results) > 40
        return {row["check_name"] for row in results if row["status"] == "failed"}

    assert failures(SwarmSearchCV) <= failures(RandomizedSearchCV)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"refit": False},
        {"refit": lambda results: 2},
        {"return_train_score": True, "scoring": "neg_mean_absolute_error"},
        {"scoring": ["r2", "neg_mean_squared_error"], "refit": "r2", "return_train_score": True},
        {"scoring": ["r2", "neg_mean_squared_error"], "refit": False},
        {"scoring": two_metrics, "refit": "far"},
        {"cv": None},
        {"cv": ShuffleSplit(3, random_state=0)},
        {"cv": list(KFold(3).split(X))},
    ],
)
def test_results_match_grid_search(options):
    assert_matches_grid_search(ridge_search(**options), X, y)


def test_conditional_pipeline_matches_grid_search():
    pipeline = Pipeline([("scale", "passthrough"), ("model", SVC())])
    space = [
        {"scale": [StandardScaler(), "passthrough"], "model__C": loguniform(0.1, 10)},
        {"model": [LogisticRegression(tol=0.1)], "model__C": [0.01, 0.1, 1]},
    ]
    search = SwarmSearchCV(pipeline, space, n_iter=12, cv=2, random_state=0)
    assert_matches_grid_search(search, X, y)
    assert 0 < search.cv_results_["param_model"].count() < 12
    assert not hasattr(space[1]["model"][0], "coef_")


def test_closes_in_on_the_best_value():
    search = parabola_search(n_iter=30).fit(X, y)
    assert search.best_params_["x"] == pytest.approx(0.3, abs=0.01)
    assert isinstance(search.study_.sampler, GWOSampler)
    assert [trial.params for trial in search.study_.trials] == search.cv_results_["params"]


@pytest.mark.parametrize("scoring", [two_metrics, TWO_SCORERS])
@pytest.mark.parametrize(
    ("refit", "metric"), [("far", "far"), (False, "near"), (lambda results: 0, "near")]
)
def test_maximises_the_refit_metric_or_else_the_first(scoring, refit, metric):
    search = parabola_search(n_iter=3, scoring=scoring, refit=refit).fit(X, y)
    values = [trial.value for trial in search.study_.trials]
    assert values == pytest.approx(search.cv_results_[f"mean_test_{metric}"])


@pytest.mark.parametrize("refit", [True, "unknown"])
def test_several_metrics_need_a_valid_refit(refit):
    with pytest.raises(ValueError, match="refit must be set to a scorer key"):
        parabola_search(scoring=two_metrics, refit=refit).fit(X, y)


def test_groups_and_fit_parameters_without_routing():
    params = {"groups": np.arange(150) % 6, "sample_weight": np.linspace(0.1, 5, 150)}
    assert_matches_grid_search(ridge_search(cv=GroupKFold(3)), X, y, **params)


def test_groups_and_fit_parameters_with_routing():
    weights = np.linspace(0.1, 5, 150)
    params = {"groups": np.arange(150) % 6, "for_fit": weights, "for_score": weights[::-1]}
    with sklearn.config_context(enable_metadata_routing=True):
        scorer = make_scorer(mean_squared_error, greater_is_better=False)
        search = ridge_search(
            cv=GroupKFold(3), scoring=scorer.set_score_request(sample_weight="for_score")
        )
        search.estimator.set_fit_request(sample_weight="for_fit")
        assert_matches_grid_search(search, X, y, **params)


@pytest.mark.parametrize(
    "make_cv",
    [lambda: KFold(3, shuffle=True), lambda: ShuffleSplit(3), lambda: ShuffleSplit(3).split(X)],
)
def test_all_candidates_share_their_splits(make_cv):
    search = parabola_search(n_iter=5, cv=make_cv(), scoring=lambda model, X, y: X.sum()).fit(X, y)
    for split in range(3):
        assert len(set(search.cv_results_[f"split{split}_test_score"])) == 1


def test_each_fit_draws_new_splits():
    cv = ShuffleSplit(3, random_state=np.random.RandomState(0))
    search = parabola_search(n_iter=2, cv=cv, scoring=lambda model, X, y: X.sum())
    assert search.fit(X, y).best_score_ != search.fit(X, y).best_score_


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("error_score", [np.nan, -7])
@pytest.mark.parametrize(
    "options",
    [{}, {"scoring": two_metrics, "refit": "near"}, {"scoring": TWO_SCORERS, "refit": "near"}],
)
@pytest.mark.parametrize("values", [[9, 0.2], [0.2, 9]], ids=["first", "last"])
def test_a_candidate_that_always_fails_gets_error_score(values, options, error_score):
    search = SwarmSearchCV(
        Parabola(limit=1), {"x": values}, error_score=error_score, return_train_score=True
    )
    assert_matches_grid_search(search.set_params(**options), X, y)
    assert search.best_params_ == {"x": 0.2}
    assert search.study_.trials[values.index(9)].state == TrialState.FAIL


def test_failures_are_summarised_once():
    splits = [(np.arange(10), np.arange(10, 20)), (np.arange(50), np.arange(50, 60))]
    search = parabola_search(Parabola(limit=0.6, min_rows=20), cv=splits, error_score=-7)
    with pytest.warns(FitFailedWarning, match="ArithmeticError: out of bounds") as caught:
        search.fit(X, y)
    n_failed = 12 + sum(search.cv_results_["param_x"] > 0.6)
    assert len(caught) == 1
    assert n_failed > 12
    assert f"{n_failed} fits failed out of a total of 24" in str(caught[0].message)


def test_error_score_raise_raises_the_estimators_error():
    with pytest.raises(ArithmeticError, match="out of bounds"):
        parabola_search(Parabola(limit=0.5), error_score="raise").fit(X, y)


@pytest.mark.parametrize("error_score", [np.nan, 0])
def test_raises_when_every_fit_fails(error_score):
    with pytest.raises(ValueError, match=r"(?s)All the 24 fits failed.*out of bounds"):
        parabola_search(Parabola(limit=-1), error_score=error_score).fit(X, y)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("scoring", [lambda *_: np.nan, lambda *_: -np.inf, lambda *_: 1 / 0])
def test_raises_when_no_score_is_usable(scoring):
    with pytest.raises(ValueError, match="None of the 12 candidates got a usable score"):
        parabola_search(scoring=scoring).fit(X, y)


@pytest.mark.filterwarnings("ignore")
def test_raises_with_the_cause_when_one_split_always_fails():
    splits = [(np.arange(10), np.arange(10, 20)), (np.arange(50), np.arange(50, 60))]
    with pytest.raises(ValueError, match=r"(?s)usable score.*out of bounds"):
        parabola_search(Parabola(min_rows=20), cv=splits).fit(X, y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sampler": "gwo"}, "'sampler' parameter of SwarmSearchCV"),
        ({"sampler": GWOSampler}, "'sampler' parameter of SwarmSearchCV"),
        ({"n_iter": 0}, "'n_iter' parameter of SwarmSearchCV"),
        ({"param_distributions": {"alhpa": uniform()}}, "Invalid parameter 'alhpa'"),
        ({"cv": []}, "No fits were performed"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        ridge_search().set_params(**options).fit(X, y)


def test_a_sampler_that_cannot_be_copied_is_named():
    sampler = optuna.samplers.RandomSampler()
    sampler.source = (number for number in range(3))
    with pytest.raises(TypeError, match="RandomSampler cannot be copied"):
        ridge_search(sampler=sampler).fit(X, y)


def candidates(**options):
    return ridge_search(n_iter=12, **options).fit(X, y).cv_results_["params"]


def test_one_random_state_gives_one_result_for_any_n_jobs():
    assert candidates() == candidates(n_jobs=2) != candidates(random_state=1)


def test_random_state_may_be_a_generator_or_none():
    first, second = (candidates(random_state=np.random.RandomState(3)) for _ in range(2))
    assert first == second
    assert candidates(random_state=None) != candidates(random_state=None)


def test_random_state_seeds_only_an_unseeded_swarm():
    unseeded = DALSOSampler()
    assert candidates(sampler=unseeded, random_state=5) == candidates(sampler=DALSOSampler(seed=5))
    assert unseeded.seed is None


@pytest.mark.parametrize("sampler", [GWOSampler(seed=1), optuna.samplers.TPESampler(seed=1)])
def test_each_fit_starts_afresh(sampler):
    search = ridge_search(n_iter=12, sampler=sampler)
    first_study, first_results = search.fit(X, y).study_, search.cv_results_
    search.fit(X, y)
    assert search.study_ is not first_study
    assert len(search.study_.trials) == len(first_study.trials) == 12
    assert search.cv_results_["params"] == first_results["params"]


def test_a_sampler_may_end_the_search_early():
    search = ridge_search(sampler=optuna.samplers.GridSampler({"alpha": [0.1, 1.0]})).fit(X, y)
    assert sorted(search.cv_results_["param_alpha"]) == [0.1, 1.0]


def test_nested_cross_validation_is_stratified_and_shares_nothing():
    search = SwarmSearchCV(SVC(), {"C": loguniform(1, 10)}, n_iter=3, cv=2, random_state=0)
    outer = cross_validate(search, X, y, cv=3, return_estimator=True)
    assert outer["test_score"].min() > 0.9  # iris is sorted by class: unstratified folds score 0
    assert [len(fitted.study_.trials) for fitted in outer["estimator"]] == [3, 3, 3]


def test_clone_and_pickle():
    search = ridge_search(sampler=DALSOSampler(seed=2)).fit(X, y)
    restored = pickle.loads(pickle.dumps(search))
    np.testing.assert_array_equal(restored.predict(X), search.predict(X))
    assert restored.study_.best_params == search.best_params_
    assert not hasattr(clone(search), "study_")
    assert clone(search).fit(X, y).best_params_ == search.best_params_


@pytest.mark.parametrize("estimator", [SVC(), LogisticRegression(), Ridge(), PCA()], ids=str)
def test_has_the_kind_and_methods_of_its_estimator(estimator):
    search = SwarmSearchCV(estimator, {})
    assert is_classifier(search) == is_classifier(estimator)
    assert is_regressor(search) == is_regressor(estimator)
    for method in ["predict", "predict_proba", "decision_function", "transform", "score_samples"]:
        assert hasattr(search, method) == hasattr(estimator, method)


def test_unsupervised_estimator_on_a_data_frame():
    frame = load_iris(as_frame=True).data
    search = SwarmSearchCV(KMeans(random_state=0), {"n_clusters": [1, 3]}, n_iter=2).fit(frame)
    assert search.transform(frame).shape == (150, 3)
    assert list(search.feature_names_in_) == list(frame.columns)


@pytest.mark.parametrize("verbose", [0, 1])
def test_is_silent_unless_verbose(verbose, caplog, capsys, monkeypatch):
    monkeypatch.setattr(logging.getLogger("optuna"), "propagate", True)
    with caplog.at_level(logging.INFO, "optuna"), warnings.catch_warnings():
        warnings.simplefilter("error")
        ridge_search(verbose=verbose).fit(X, y)
        assert bool(capsys.readouterr().out) == bool(caplog.text) == bool(verbose)
        assert ("Trial 3 finished" in caplog.text) == bool(verbose)
        optuna.create_study(study_name="the user's own")
    assert "the user's own" in caplog.text


def test_reports_to_scikit_learn_callbacks():
    ended = []

    class Recorder(callback.FitCallback):
        def setup(self, estimator, context): ...
        def teardown(self, estimator, context): ...
        def on_fit_task_begin(self, estimator, context): ...
        def on_fit_task_end(self, estimator, context):
            ended.append(context.task_name)

    ridge_search().set_callbacks(Recorder()).fit(X, y)
    candidate = ["candidate-split-evaluation"] * 2 + ["candidate"]
    assert ended == [*candidate * 4, "search", "refit-with-best-params", "fit"]


def test_missing_scikit_learn_names_the_extra():
    script = "import sys; sys.modules['sklearn'] = None; from optuna_swarm import SwarmSearchCV"
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "'sklearn' extra" in process.stderr
