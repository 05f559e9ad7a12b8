"""A user's guess: a trial that was enqueued at the start of a study."""

import numpy as np

from optuna_swarm._guided.priors.prior import Prior
from optuna_swarm._study.history import FAILED, History
from optuna_swarm._types import Array

N_OPENING = 8  # one that is enqueued later is a trial like any other
N_STARTS = 3  # the guesses included
REACH = 0.15  # the share of a range by which a guess is typically off
OTHER_CHOICE = 2.0  # in squared reaches


def guesses(history: History) -> list[Prior]:
    """One prior for each enqueued trial with a value among the study's first ones."""
    opening = [n for n in history.finished()[:N_OPENING] if history.states[n] != FAILED]
    priors = []
    for number in opening:
        given = history.trials[number].system_attrs.get("fixed_params", {})
        if columns := [c for name, c in history.space.columns.items() if name in given]:
            priors.append(_around(history, number, columns))
    return priors


def _around(history: History, number: int, columns: list[int]) -> Prior:
    guess, is_choice = history.positions([number])[0, columns], history.space.n_choices[columns] > 0

    def regret(positions: Array) -> Array:
        offsets = np.nan_to_num(positions[:, columns] - guess)
        squares = np.where(is_choice, OTHER_CHOICE * (offsets != 0), (offsets / REACH) ** 2)
        return np.log1p(squares.mean(axis=1))

    return Prior(regret)
