"""What SwarmSearchCV accepts as a space, and what reaches the estimator."""

import numpy as np
import optuna
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from scipy import stats
from sklearn.base import BaseEstimator
from sklearn.model_selection import ParameterGrid

from optuna_swarm import SwarmSearchCV


class Anything(BaseEstimator):
    def __init__(self, a=None, b=None):
        self.a = a
        self.b = b

    def fit(self, X, y=None):
        return self

    def score(self, X, y=None):
        return 0.0


def run(space, n_iter=3, **options):
    search = SwarmSearchCV(Anything(), space, n_iter=n_iter, cv=[([0], [1])], random_state=0)
    return search.set_params(**options).fit(np.zeros((2, 1)))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (stats.loguniform(0.5, 8), FloatDistribution(0.5, 8, log=True)),
        (stats.reciprocal(a=1, b=4, scale=2), FloatDistribution(2, 8, log=True)),
        (stats.uniform(2, 3), FloatDistribution(*stats.uniform(2, 3).ppf([1e-6, 1 - 1e-6]))),
        (stats.uniform(scale=4), FloatDistribution(4e-6, 4 * (1 - 1e-6))),
        (stats.randint(2, 9), IntDistribution(2, 8)),
        (stats.randint(2, 9, loc=10), IntDistribution(12, 18)),
        (FloatDistribution(0, 1, step=0.1), FloatDistribution(0, 1, step=0.1)),
        (IntDistribution(1, 64, log=True), IntDistribution(1, 64, log=True)),
        (IntDistribution(0, 60, step=5), IntDistribution(0, 60, step=5)),
        (CategoricalDistribution([4, 2, 3]), CategoricalDistribution([4, 2, 3])),
        (["x", None, 2], CategoricalDistribution(["x", None, 2])),
    ],
)
def test_distributions_keep_their_range_and_scale(values, expected):
    search = run({"a": values})
    assert search.study_.trials[0].distributions == {"a": expected}
    assert [trial.params for trial in search.study_.trials] == search.cv_results_["params"]


@pytest.mark.parametrize("values", [[10, 0.1, 5, 1], np.logspace(-2, 2, 9), range(5, 10**12)])
def test_listed_numbers_are_searched_in_order(values):
    search = run({"a": values})
    ordered = values if isinstance(values, range) else sorted(values)
    chosen = [ordered[trial.params["a[index]"]] for trial in search.study_.trials]
    assert chosen == list(search.cv_results_["param_a"])


@pytest.mark.parametrize(
    "values",
    [
        [1, 1.0, True],
        [(8,), (8, 8), [8]],
        [{0: 1}, {0: 2}, None],
        [Anything(), Anything(), len],
        [np.zeros(2), np.ones(2), np.ones(3)],
        [np.nan, 0.0, 1.0],
    ],
)
def test_listed_objects_arrive_as_they_are(values):
    tried = [row["a"] for row in run({"a": values}).cv_results_["params"]]
    assert list(map(id, tried)) == list(map(id, values))


@pytest.mark.parametrize("sampler", [None, optuna.samplers.TPESampler(seed=0)])
def test_a_small_space_is_tried_once_in_full(sampler):
    space = [{"a": stats.randint(0, 2), "b": FloatDistribution(0, 0.3, step=0.1)}, {}]
    with pytest.warns(UserWarning, match="space of parameters 9 is smaller than n_iter=50"):
        tried = run(space, n_iter=50, sampler=sampler).cv_results_["params"]
    assert tried == [{"a": a, "b": b} for a in (0, 1) for b in (0, 0.1, 0.2, 0.3)] + [{}]


def test_a_sampler_that_repeats_itself_wastes_no_fit():
    stuck = optuna.samplers.PartialFixedSampler({"a": 3}, optuna.samplers.RandomSampler())
    search = run({"a": stats.randint(0, 6)}, n_iter=5, sampler=stuck)
    tried = list(search.cv_results_["param_a"])
    assert len(tried) == len(set(tried)) == 5
    assert {trial.params["a"] for trial in search.study_.trials} == set(tried)


def test_dicts_may_give_one_name_different_kinds_of_values():
    space = [{"a": stats.uniform(), "b": ["float"]}, {"a": ["x", "y"], "b": ["str"]}]
    tried = run(space, n_iter=12).cv_results_["params"]
    assert {(type(row["a"]).__name__, row["b"]) for row in tried} == {
        ("float", "float"),
        ("str", "str"),
    }


choices = st.one_of(st.none(), st.booleans(), st.integers(0, 3), st.floats(0, 1), st.tuples())
grids = st.dictionaries(st.sampled_from("ab"), st.lists(choices, min_size=1, max_size=3))


@pytest.mark.filterwarnings("ignore:The total space")
@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(st.lists(grids, min_size=1, max_size=3), st.integers(1, 12))
def test_lists_are_sampled_without_replacement(space, n_iter):
    untried = [repr(sorted(point.items())) for point in ParameterGrid(space)]
    tried = run(space, n_iter).cv_results_["params"]
    assert len(tried) == min(n_iter, len(untried))
    for point in tried:
        untried.remove(repr(sorted(point.items())))


@pytest.mark.parametrize(
    ("values", "error", "message"),
    [
        ("rbf", TypeError, "got 'rbf'"),
        (np.float64(3), TypeError, "'a' must be a list"),
        ({1, 2}, TypeError, "got {1, 2}"),
        ([], ValueError, "'a' is empty"),
        (stats.loguniform(0, 1), ValueError, r"'a' must cover.*\(0, 1\)"),
        (stats.randint(3, 3), ValueError, "'a' must cover"),
        (stats.uniform(0, np.inf), ValueError, "'a' must cover"),
        (stats.uniform([0, 1], 1), ValueError, "'a' must cover"),
    ],
)
def test_unsupported_values_get_a_clear_error(values, error, message):
    with pytest.raises(error, match=message):
        run({"a": values})


@pytest.mark.parametrize("space", [[], [["a"]], {1: [2]}, "a"])
def test_a_malformed_space_gets_a_clear_error(space):
    with pytest.raises(ValueError, match="param_distributions"):
        run(space)


def test_a_uniform_range_never_gives_its_ends():
    search = run({"a": stats.uniform(0, 4)}, 25, scoring=lambda model, X, y=None: -model.a)
    assert 0 < search.best_params_["a"] < 1e-3


class Drawn:
    def __init__(self, draw):
        self.draw = draw

    def rvs(self, random_state):
        return self.draw(random_state)


@pytest.mark.parametrize(
    ("distribution", "kind"),
    [
        (stats.expon(scale=100), float),
        (stats.lognorm(2), float),
        (stats.norm(0, 20), float),
        (stats.loguniform(1, 20, loc=3), float),
        (stats.geom(0.1), int),
        (stats.poisson(12), int),
        (Drawn(lambda rng: float(rng.gamma(2, 5))), float),
    ],
)
def test_any_distribution_is_searched_through_its_quantiles(distribution, kind):
    search = run({"a": distribution}, 25, scoring=lambda model, X, y=None: -abs(model.a - 7))
    assert type(search.best_params_["a"]) is kind
    assert search.best_params_["a"] == pytest.approx(7, abs=0.1)


def test_any_objects_may_be_drawn():
    layers = Drawn(lambda rng: (8,) * rng.randint(1, 4))
    assert set(run({"a": layers}).cv_results_["param_a"]) == {(8,), (8, 8), (8, 8, 8)}
