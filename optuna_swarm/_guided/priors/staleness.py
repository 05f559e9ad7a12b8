"""Noticing that a study's older results no longer hold, as after a change of data.

A Gaussian process is fitted to the best and the latest trials. If a step in time, on top of it,
makes them far more probable, then new trials score otherwise than old ones did in the same places.
"""

from dataclasses import replace

import numpy as np

from optuna_swarm._guided.priors.source import spread_out
from optuna_swarm._guided.regimes import GLOBAL
from optuna_swarm._guided.regions import Region
from optuna_swarm._guided.warp import OutputWarp
from optuna_swarm._study.history import COMPLETE, History
from optuna_swarm._study.ranking import Ranking
from optuna_swarm._surrogates.fitting import Layout, LogNormal, best_fit
from optuna_swarm._surrogates.gaussian_process import GaussianProcess
from optuna_swarm._surrogates.interface import Observations
from optuna_swarm._types import Array

CHECK_INTERVALS = {0: 3, 72: 8, 256: 12}  # results between checks, from so many results on
N_LATEST, N_OLDER = 16, 32  # trials that are modelled
MIN_NEW, MIN_OLD = 4, 5  # results on either side of a change
MAX_SEARCHED = 512  # older trials from which those are picked
SUSPICIOUS = 3.0  # standard errors of the step, from which it is worth a second fit
# The log of the factor by which the step must make the results more probable. Chance can produce
# more among more trials, since the older ones are picked for having scored well.
CONVINCING, CONVINCING_PER_TRIAL = 9, 0.18
NEARLY_AS_LIKELY = 0.95
MIN_EXPLAINED = 0.75  # of the misfit; a search that simply gets better explains up to about 0.6
# Gaps are measured against the poor trials, or the last digits of polishing would look like a step.
OUTPUT_WARP, TYPICAL_QUANTILE = 0.3, 0.85
HYPERPRIOR = replace(GLOBAL.hyperprior, noise=LogNormal(3e-3, 2))


def find_change(history: History, ranking: Ranking, n_running: int) -> int | None:
    """The number of the first trial on the new data, if there was such a change of late."""
    ranked = ranking.numbers[history.states[ranking.numbers] == COMPLETE]
    interval = max(each for start, each in CHECK_INTERVALS.items() if len(ranked) >= start)
    is_due = (len(ranked) + n_running) % interval == 0  # a batch's results could skip a multiple
    if ranking.n_objectives > 1 or len(ranked) < MIN_NEW + MIN_OLD or not is_due:
        return None
    region = GLOBAL.region(history, ranked)
    numbers = _trials_to_model(history, region, ranked)
    costs_by_number = np.zeros((history.size, 1))
    costs_by_number[ranking.numbers] = ranking.costs
    costs, features = costs_by_number[numbers], region.features(history.positions(numbers))
    targets = OutputWarp(costs, OUTPUT_WARP, TYPICAL_QUANTILE)(costs)
    try:
        n_old = _find_step(Observations(features, targets), region.layout)
    except np.linalg.LinAlgError:  # with no model, the trials keep counting
        return None
    return None if n_old is None else int(numbers[n_old])


def _trials_to_model(history: History, region: Region, ranked: Array) -> Array:
    """In order of time: older ones that lie apart, mostly good ones, and the latest."""
    latest = np.sort(ranked)[-N_LATEST:]
    older = ranked[ranked < latest[0]]
    older = older[region.select(history, older, MAX_SEARCHED)]
    older = older[spread_out(region.features(history.positions(older)).coordinates, N_OLDER)]
    return np.append(np.sort(older), latest)


def _find_step(observations: Observations, layout: Layout) -> int | None:
    """How many of the observations come before a convincing step."""
    features, n = observations.features, len(observations.targets)
    kernel, loss = best_fit(observations, layout, HYPERPRIOR)
    moments = np.arange(MIN_OLD, n)
    steps = (np.arange(n)[:, None] >= moments).astype(float)
    steps -= steps.mean(axis=0)
    z_scores = np.abs(GaussianProcess(kernel, observations).z_scores(steps))
    if not z_scores.max() >= SUSPICIOUS:
        return None
    # In doubt the later moment: a new trial taken for old is a small loss, the reverse a trap.
    likeliest = np.flatnonzero(z_scores >= NEARLY_AS_LIKELY * z_scores.max())[-1]
    n_old, step = int(moments[likeliest]), steps[:, [likeliest]]
    if n - n_old < MIN_NEW:
        return None
    with_step = features._replace(trend=np.hstack([features.trend, step]))
    kernel, loss_with_step = best_fit(observations._replace(features=with_step), layout, HYPERPRIOR)
    is_convincing = loss - loss_with_step > CONVINCING + CONVINCING_PER_TRIAL * n
    explained = GaussianProcess(kernel, observations).z_scores(step)[0] ** 2 / n
    return n_old if is_convincing and explained > MIN_EXPLAINED else None
