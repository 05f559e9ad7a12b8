"""What trials cost to run. This is their *price*, since "cost" is the objective's value here."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from optuna.trial import FrozenTrial

from optuna_swarm._arguments import check_positive
from optuna_swarm._study.history import COMPLETE, History
from optuna_swarm._study.race_record import read_record
from optuna_swarm._types import Array

type PriceSource = Literal["time"] | Callable[[FrozenTrial], float | None]


def read_prices(history: History, numbers: Array, source: PriceSource) -> Array:
    """(n_readings, n) prices of running these trials to their end; NaN where that is unknown.

    Trials that overlap in time have a second reading: they may have queued for one worker.
    """
    trials = [history.trials[number] for number in numbers]
    is_complete = history.states[numbers] == COMPLETE
    if callable(source):
        prices = [
            _ask(source, t) if ok else np.nan for t, ok in zip(trials, is_complete, strict=True)
        ]
        return np.array([prices])
    starts, ends = np.array([_span(trial) for trial in trials]).T
    readings = [ends - starts]
    earlier_ends = np.append(-np.inf, np.sort(ends))[np.sort(ends).searchsorted(ends)]
    if (earlier_ends > starts).any():
        readings.append(ends - np.maximum(starts, earlier_ends))
    seconds = np.array(readings) / _shares_run(trials, is_complete)
    return np.where(seconds > 0, seconds, np.nan)  # an added trial may have no duration


def _ask(source: Callable[[FrozenTrial], float | None], trial: FrozenTrial) -> float:
    price = source(trial)
    return np.nan if price is None else check_positive(f"The cost of trial {trial.number}", price)


def _span(trial: FrozenTrial) -> tuple[float, float]:
    assert trial.datetime_complete is not None
    start = trial.datetime_start or trial.datetime_complete
    return start.timestamp(), trial.datetime_complete.timestamp()


def _shares_run(trials: list[FrozenTrial], is_complete: Array) -> Array:
    """A race's folds are alike. Any other trial that stopped early tells nothing of its price."""
    n_folds = np.array([len(record.folds) if (record := read_record(t)) else 0 for t in trials])
    return np.where(is_complete, 1, np.where(n_folds > 0, n_folds / n_folds.max(initial=1), np.nan))
