"""Names and ranges as people write them."""

import pytest
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from optuna_swarm._guided.priors.recognition import ALIASES, recognise, recognise_alone
from optuna_swarm._guided.priors.table import table

WIDE, RATE = FloatDistribution(1e-3, 1e2, log=True), FloatDistribution(1e-3, 0.3, log=True)
SHARE, COUNT = FloatDistribution(0.5, 1), IntDistribution(2, 100)


def meanings(distributions):
    return {name: f"{m.model} {m.hyperparameter}" for name, m in recognise(distributions).items()}


@pytest.mark.parametrize(
    "pattern", ["{}", "svc_{}", "svr__{}", "model__{}", "SVR_{}", "{}_svm", "0:step__clf__{}"]
)
def test_an_svm(pattern):
    names = {pattern.format(name): f"svm {name}" for name in ("C", "gamma", "epsilon")}
    assert meanings(dict.fromkeys(names, WIDE)) == names


@pytest.mark.parametrize(
    ("distributions", "expected"),
    [
        ({"svc_c": WIDE, "rf_max_depth": COUNT}, ["svm C"]),
        ({"C": WIDE, "kernel": CategoricalDistribution(["rbf", "poly"])}, ["svm C"]),
        (
            {"eta": RATE, "gamma": WIDE, "max_depth": COUNT},
            ["boosting learning_rate", "boosting min_split_loss", "boosting max_depth"],
        ),
        (
            {"lambda_l1": WIDE, "num_leaves": COUNT, "bagging_fraction": SHARE},
            ["boosting reg_alpha", "boosting num_leaves", "boosting subsample"],
        ),
        (
            {"learning_rate": RATE, "max_iter": COUNT, "max_leaf_nodes": COUNT},
            ["boosting learning_rate", "boosting n_estimators", "boosting num_leaves"],
        ),
        ({"xgb__gamma": WIDE, "svc__gamma": WIDE}, ["boosting min_split_loss", "svm gamma"]),
        (
            {"num_leaves": COUNT, "max_features": COUNT},
            ["boosting num_leaves"],
        ),
    ],
)
def test_company_and_prefixes_tell_the_model(distributions, expected):
    assert sorted(meanings(distributions).values()) == sorted(expected)


@pytest.mark.parametrize(
    "distributions",
    [
        {"learning_rate": RATE, "epsilon": WIDE, "batch_size": COUNT},
        {"gamma": WIDE, "epsilon": WIDE},
        {"C": WIDE, "l1_ratio": SHARE},
        {"logreg_C": WIDE, "scheduler_gamma": WIDE},
        {"log_C": FloatDistribution(0, 5), "log_gamma": FloatDistribution(0, 5)},
        {"C": FloatDistribution(-3, 3), "gamma": FloatDistribution(-3, 3)},
        {"C[index]": COUNT, "gamma[index]": COUNT},
        {"svm_gamma": FloatDistribution(0.9, 0.999), "svm_C": FloatDistribution(1e7, 1e9)},
        {"max_depth": COUNT, "min_samples_leaf": COUNT},
    ],
    ids=lambda distributions: " ".join(distributions),
)
def test_in_doubt_there_is_no_prior(distributions):
    assert meanings(distributions) == {}


def test_a_first_name_alone():
    assert recognise_alone("C", WIDE).model == "svm"
    assert recognise_alone("learning_rate", RATE).model == "boosting"
    assert recognise_alone("learning_rate", FloatDistribution(1e-5, 0.1, log=True)) is None
    assert recognise_alone("gamma", WIDE) is None


def test_every_hyperparameter_of_the_table_has_names():
    assert set(table()["boosting"].ranges) == set(ALIASES["boosting"])
    assert set(table()["svc"].ranges) < set(table()["svr"].ranges) == set(ALIASES["svm"])


@pytest.mark.parametrize(
    ("names", "entries"),
    [
        ("C gamma", "svc svc"),
        ("C gamma eps", "svr svr svr"),
        ("nusvr__C nusvr__gamma", "svr svr"),
        ("svm_C svm_epsilon svc_C", "svr svr svc"),
    ],
)
def test_a_name_or_an_epsilon_tells_a_regression(names, entries):
    found = recognise(dict.fromkeys(names.split(), WIDE))
    assert [found[name].entry for name in names.split()] == entries.split()
