"""Which parameters are hyperparameters of a known model, judged by names, ranges and company."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution

from optuna_swarm._guided.priors.table import table

# For each model and hyperparameter, the names that libraries give it.
ALIASES = {
    "svm": {"C": "c", "gamma": "gamma", "epsilon": "epsilon eps"},
    "boosting": {
        "learning_rate": "learning_rate eta lr",
        "n_estimators": "n_estimators num_boost_round num_round nrounds iterations max_iter",
        "subsample": "subsample bagging_fraction",
        "colsample_bytree": "colsample_bytree feature_fraction max_features",
        "reg_alpha": "reg_alpha alpha lambda_l1",
        "reg_lambda": "reg_lambda lambda lambda_l2 l2_regularization l2_leaf_reg",
        "num_leaves": "num_leaves max_leaves max_leaf_nodes",
        "min_child_samples": "min_child_samples min_data_in_leaf min_samples_leaf",
        "max_depth": "max_depth depth",
        "min_child_weight": "min_child_weight",
        "min_split_loss": "gamma min_split_loss min_split_gain min_gain_to_split",
    },
}
# Words before a name, as in `svr__C`, that say which model it belongs to.
MODEL_WORDS = {
    "svm": r"(nu|linear)?sv[mcr]",
    "boosting": r"(xgb|lgb|lightgbm|catboost|hgb|gb|(hist)?gradientboosting)[a-z]*",
}
# With no such word, one of these sets of names must be there in full.
EVIDENCE = {
    "svm": "c gamma, c epsilon, c kernel",
    "boosting": "num_leaves, min_child_samples, min_child_weight, min_data_in_leaf, "
    "colsample_bytree, feature_fraction, bagging_fraction, num_boost_round, nrounds, l2_leaf_reg, "
    "learning_rate n_estimators, learning_rate max_depth, learning_rate max_leaf_nodes, "
    "learning_rate min_samples_leaf, eta max_depth, eta subsample",
}
EMPTY_WORDS = {"model", "clf", "classifier", "regressor", "estimator", "params", "rbf", "poly"}
OTHER_SCALE = r"log\d*|ln|exp|exponent|inv|inverse"  # `log_C` is not C
MIN_SVM_RATIO = 10  # of a range's ends; a discount factor's or a probability's lie closer
BOOSTING_RATE_ENDS = 1e-3, 0.2  # a network's learning rates start lower or end lower

_NAMES = {a for model in ALIASES.values() for names in model.values() for a in names.split()}


class Meaning(NamedTuple):
    """`owner` is what is left of the name, and tells two models of one kind apart.

    `entry` is the table's, which has one for an SVC and one for an SVR.
    """

    model: str
    hyperparameter: str
    owner: tuple[str, ...]
    entry: str


def recognise(distributions: Mapping[str, BaseDistribution]) -> dict[str, Meaning]:
    """The meaning of each name that has one."""
    by_owner: dict[tuple[str, ...], dict[str, str]] = {}
    for name in sorted(distributions):
        if parts := _split(name):
            by_owner.setdefault(parts[0], {})[name] = parts[1]
    meanings: dict[str, Meaning] = {}
    for owner, aliases in by_owner.items():
        for model in _models(owner, set(aliases.values())):
            entry = _entry(model, owner, set(aliases.values()))
            for name, alias in aliases.items():
                meaning = _meaning(model, entry, alias, owner, distributions[name])
                if meaning and name not in meanings:
                    meanings[name] = meaning
    return meanings


def recognise_alone(name: str, distribution: BaseDistribution) -> Meaning | None:
    """For a study's first trial, which shows its names one at a time: the usual first ones."""
    parts = _split(name)
    if not parts or parts[0] or not isinstance(distribution, FloatDistribution | IntDistribution):
        return None
    owner, alias = parts
    if name.endswith("C") and distribution.log:
        return _meaning("svm", "svc", alias, owner, distribution)
    low, high = BOOSTING_RATE_ENDS
    is_rate = alias in ("learning_rate", "eta") and distribution.low >= low
    if alias == "n_estimators" or (is_rate and distribution.high >= high):
        return _meaning("boosting", "boosting", alias, owner, distribution)
    return None


@lru_cache(maxsize=4096)
def _split(name: str) -> tuple[tuple[str, ...], str] | None:
    """A name's owner and its longest known ending."""
    words = re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=C$)", "_", name).lower())
    if words and _named_model(words[-1:]):  # as in `C_svm`
        words = [words[-1], *words[:-1]]
    for start in range(len(words)):
        if (alias := "_".join(words[start:])) in _NAMES or alias == "kernel":
            owner = tuple(word for word in words[:start] if word not in EMPTY_WORDS)
            return None if any(re.fullmatch(OTHER_SCALE, w) for w in owner) else (owner, alias)
    return None


def _named_model(words: tuple[str, ...] | list[str]) -> str | None:
    for model, pattern in MODEL_WORDS.items():
        if any(re.fullmatch(pattern, word) for word in words):
            return model
    return None


def _models(owner: tuple[str, ...], aliases: set[str]) -> list[str]:
    """There can be several where a choice of model shares one set of names. The first has a
    name that they dispute."""
    if model := _named_model(owner):
        return [model]
    return [
        model
        for model, evidence in EVIDENCE.items()
        if any(aliases.issuperset(names.split()) for names in evidence.split(", "))
    ]


def _entry(model: str, owner: tuple[str, ...], aliases: set[str]) -> str:
    if model != "svm":
        return model
    has_epsilon = not aliases.isdisjoint(ALIASES["svm"]["epsilon"].split())
    return "svr" if has_epsilon or any(word.endswith("svr") for word in owner) else "svc"


def _meaning(
    model: str, entry: str, alias: str, owner: tuple[str, ...], distribution: BaseDistribution
) -> Meaning | None:
    for hyperparameter, aliases in ALIASES[model].items():
        meaning = Meaning(model, hyperparameter, owner, entry)
        if alias in aliases.split() and _is_plausible(meaning, distribution):
            return meaning
    return None


def _is_plausible(meaning: Meaning, distribution: BaseDistribution) -> bool:
    if not isinstance(distribution, FloatDistribution | IntDistribution):
        return False
    low, high = table()[meaning.entry].ranges[meaning.hyperparameter]
    if meaning.model == "svm" and distribution.high < MIN_SVM_RATIO * distribution.low:
        return False
    if high <= 1 and isinstance(distribution, IntDistribution):  # a count, not a share
        return False
    return 0 <= distribution.low < high and distribution.high > low
