"""Rewrites the package's table of built-in priors from real fits. Takes 35 minutes of CPU."""

import argparse
import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
from scipy.stats import qmc

from benchmarks.priors.fits import MODELS, Model, Recording, data_sets, hyperparameters, record
from benchmarks.runs import positive_integer
from optuna_swarm._guided.priors.builtin import N_STARTS
from optuna_swarm._guided.priors.portfolio import greedy_portfolio
from optuna_swarm._guided.priors.table import QUANTITIES, TABLE_PATH, WORST_REGRET, knot_weights
from optuna_swarm._guided.regimes import GLOBAL
from optuna_swarm._surrogates.fitting import Layout, LogNormal, best_fit
from optuna_swarm._surrogates.gaussian_process import GaussianProcess
from optuna_swarm._surrogates.interface import Features, Observations

N_CANDIDATES = 2**13
SURFACE_KNOTS, CURVE_KNOTS = 8, 5
FINE_REGRET = 0.01  # the share of the way from the best loss to a bad one that begins to matter
MIN_LOSS = 0.02  # a data set that is solved better than this says little about settings


class Entry(NamedTuple):
    """One of the table's."""

    models: list[str]  # that it is learned from
    surface: tuple[str, str]  # the pair whose joint shape is kept
    thrift: float  # the regret that is accepted for a start that is e times quicker to fit
    is_bad_outside: bool = False
    regret_power: float = 1  # above 1, later starts lie near many data sets' bests, not on a few
    lookalikes: tuple[str, ...] = ()  # a first trial cannot tell them apart, so must suit them too


_SVM = Entry(["svc"], ("C", "gamma"), thrift=0.1, is_bad_outside=True, lookalikes=("svr",))
ENTRIES = {
    "svc": _SVM._replace(regret_power=2),
    "svr": _SVM._replace(models=["svr"], lookalikes=("svc",)),
    "boosting": Entry(
        ["leaf-wise boosting", "depth-wise boosting"], ("learning_rate", "n_estimators"), thrift=0.2
    ),
}


def smoothed(
    model: Model, points: np.ndarray, targets: np.ndarray, candidates: np.ndarray
) -> np.ndarray:
    """The targets about their mean, as predicted at candidates in the model's unit cube."""
    low, high = np.log(list(model.box.values())).T

    def features(shares: np.ndarray) -> Features:
        return Features(shares - 0.5, np.zeros((len(shares), 0)))

    standardised = (targets[:, None] - targets.mean()) / targets.std()
    observations = Observations(features((np.log(points) - low) / (high - low)), standardised)
    hyperprior = replace(GLOBAL.hyperprior, noise=LogNormal(0.01, 1))
    kernel, _ = best_fit(observations, Layout(np.arange(len(low)), len(low)), hyperprior)
    return GaussianProcess(kernel, observations).mean(features(candidates))[:, 0] * targets.std()


def regrets_of(model: Model, recording: Recording, candidates: np.ndarray) -> np.ndarray:
    """On one data set, from 0 to WORST_REGRET."""
    losses = np.nan_to_num(recording.losses, nan=np.nanmax(recording.losses))
    targets = np.log(losses - losses.min() + 0.1 * max(losses.min(), 0.1 * np.median(losses)))
    gaps = np.exp(smoothed(model, recording.points, targets, candidates))
    gaps -= gaps.min()
    shares = np.minimum(gaps / np.quantile(gaps, 0.9), 1)
    return WORST_REGRET * np.log1p(shares / FINE_REGRET) / np.log1p(1 / FINE_REGRET)


def log_prices_of(model: Model, recording: Recording, candidates: np.ndarray) -> np.ndarray:
    return smoothed(model, recording.points, np.log(recording.seconds), candidates)


def learn(entry: Entry, recordings: dict[str, list[Recording]]) -> dict[str, Any]:
    boxes = {name: hyperparameters(MODELS[name]) for name in (*entry.models, *entry.lookalikes)}
    box = {name: ends for each in boxes.values() for name, ends in each.items()}
    names = [*entry.surface, *(name for name in box if name not in entry.surface)]
    candidates = qmc.Sobol(len(names), seed=0).random(N_CANDIDATES)
    regrets, log_prices = {}, {}
    for model, own_box in boxes.items():
        own = candidates[:, [names.index(name) for name in own_box]]
        usable = [each for each in recordings[model] if np.nanmin(each.losses) > MIN_LOSS]
        regrets[model] = np.array([regrets_of(MODELS[model], each, own) for each in usable])
        log_prices[model] = np.array([log_prices_of(MODELS[model], each, own) for each in usable])
    low, high = np.log([box[name] for name in names]).T
    starts = np.exp(low + candidates[choose_starts(entry, regrets, log_prices)] * (high - low))

    # The lookalikes have no say beyond the first start.
    own_boxes = {model: boxes[model] for model in entry.models}
    own_names = [name for name in names if any(name in each for each in own_boxes.values())]
    columns = [names.index(name) for name in own_names]
    rows: dict[str, dict[str, Any]] = {
        name: {"range": box[name], "starts": [float(f"{value:.2g}") for value in values]}
        for name, values in zip(own_names, starts[:, columns].T, strict=True)
    }
    surfaces: dict[str, Any] = {"rows": names[0], "columns": names[1]}
    for quantity, values in zip(QUANTITIES, (regrets, log_prices), strict=True):
        surfaces[quantity], curves = fit_tables(
            own_names, candidates[:, columns], own_boxes, values, regrets
        )
        for name, curve in curves.items():
            rows[name][quantity] = curve
    return {"hyperparameters": rows, "surface": surfaces, "is_bad_outside": entry.is_bad_outside}


def choose_starts(
    entry: Entry, regrets: dict[str, np.ndarray], log_prices: dict[str, np.ndarray]
) -> list[int]:
    """Indexes of candidates: a first that suits the lookalikes too, then the entry's own."""

    def drawbacks(models: list[str], power: float) -> np.ndarray:
        return np.vstack([regrets[m] ** power + entry.thrift * log_prices[m] for m in models])

    first = greedy_portfolio(drawbacks(list(regrets), power=1), 1)
    return greedy_portfolio(drawbacks(entry.models, entry.regret_power), N_STARTS, first)


def fit_tables(
    names: list[str],
    candidates: np.ndarray,
    boxes: dict[str, Any],
    values: dict[str, np.ndarray],
    regrets: dict[str, np.ndarray],
) -> tuple[list, dict[str, list]]:
    """The values' mean as a surface over the first two names plus a curve for each other one."""

    def hats(column: int, n_knots: int) -> np.ndarray:
        return knot_weights(candidates[:, column], n_knots)

    pair = np.einsum("ni,nj->nij", hats(0, SURFACE_KNOTS), hats(1, SURFACE_KNOTS))
    designs, targets = [], []
    for model, box in boxes.items():
        mean, regret = values[model].mean(axis=0), regrets[model].mean(axis=0)
        curves = [hats(i, CURVE_KNOTS) * (names[i] in box) for i in range(2, len(names))]
        offset = np.tile([other == model for other in boxes], (len(mean), 1))
        weights = 1 / (0.3 + regret - regret.min())  # the good places matter most
        designs.append(np.hstack([pair.reshape(len(mean), -1), *curves, offset]) * weights[:, None])
        targets.append(mean * weights)
    fitted = np.linalg.lstsq(np.vstack(designs), np.concatenate(targets), rcond=1e-8)[0]
    surface = fitted[: SURFACE_KNOTS**2].reshape(SURFACE_KNOTS, -1)
    curves = fitted[SURFACE_KNOTS**2 : -len(boxes)].reshape(-1, CURVE_KNOTS)

    def from_zero(table: np.ndarray) -> list:
        return (table - table.min()).round(2).tolist()

    return from_zero(surface), dict(zip(names[2:], map(from_zero, curves), strict=True))


def write_table(recordings: dict[str, list[Recording]]) -> None:
    """With a line for each hyperparameter, and for each row of a surface."""
    text = json.dumps({name: learn(each, recordings) for name, each in ENTRIES.items()}, indent=2)
    for one_line in r"\[[^\[\]{}]*\]", r'\{\s*"range"[^{}]*\}':
        text = re.sub(one_line, lambda found: json.dumps(json.loads(found[0])), text)
    TABLE_PATH.write_text(text + "\n", "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.priors.learn", description=__doc__)
    parser.add_argument("--jobs", type=positive_integer, default=1, help="data sets at a time")
    parser.add_argument("--results", type=Path, default="results", help="folder for saved fits")
    options = parser.parse_args()
    saved_record = joblib.delayed(
        joblib.Memory(options.results / "priors", verbose=0).cache(record)
    )
    run = joblib.Parallel(options.jobs, verbose=5)
    write_table(
        {
            name: run(saved_record(name, data) for data in data_sets(each))
            for name, each in MODELS.items()
        }
    )


if __name__ == "__main__":
    main()
