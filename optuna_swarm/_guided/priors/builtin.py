"""The built-in table, applied to the parameters that a study has."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from optuna.distributions import BaseDistribution

from optuna_swarm._guided.priors.prior import Prior
from optuna_swarm._guided.priors.recognition import recognise, recognise_alone
from optuna_swarm._guided.priors.table import Entry, table
from optuna_swarm._space.space import Space
from optuna_swarm._types import Array

N_STARTS = 3  # in the table
FIRST_PULL_PER_PARAMETER = 5  # in a small space, a few results already outweigh the table
LASTING_PULL = 5
# The table is for standardised features. Larger ones move its whole surface toward smaller gammas,
# by one of these numbers of decades, as far as the range still holds a typical best gamma.
GAMMA_SHIFTS = 0.9 * np.arange(1, 11)
TYPICAL_GAMMA = 1e-3


def builtin_start(
    index: int, name: str, known: Mapping[str, BaseDistribution], has_seen_all: bool
) -> float | None:
    """A parameter's value in one of the table's starts. `known` holds it and the others so far."""
    meaning = recognise(known).get(name)
    if not meaning and not has_seen_all:
        meaning = recognise_alone(name, known[name])
    if not meaning or index >= N_STARTS:
        return None
    return table()[meaning.entry].starts[meaning.hyperparameter][index]


def builtin_prior(space: Space) -> Prior | None:
    """The sum over the recognised models. One that a trial does not use adds nothing."""
    models: dict[tuple[str, tuple[str, ...]], dict[str, int]] = {}
    for name, (_, hyperparameter, owner, entry) in recognise(space.distributions()).items():
        models.setdefault((entry, owner), {})[hyperparameter] = space.columns[name]
    if not models:
        return None
    is_log = np.array([axis.log for axis in space.axes])
    gammas = [columns["gamma"] for columns in models.values() if "gamma" in columns]

    def look_up(quantity: Callable[..., Array], shifts: list[float], positions: Array) -> Array:
        """(n_shifts, n)"""
        points = space.to_points(positions)
        decades = np.where(is_log, points, np.log10(np.maximum(points, np.finfo(float).tiny)))
        decades = np.tile(decades, (len(shifts), 1))
        decades[:, gammas] += np.repeat(shifts, len(positions))[:, None]
        total = np.zeros(len(decades))
        for (entry, _), columns in models.items():
            settings = {name: decades[:, column] for name, column in columns.items()}
            total += quantity(table()[entry], settings, len(decades))
        return total.reshape(len(shifts), -1)

    lowest = min((space.axes[column].low for column in gammas if is_log[column]), default=np.inf)
    shifts = [shift for shift in GAMMA_SHIFTS if lowest + shift <= np.log10(TYPICAL_GAMMA)]
    return Prior(
        regret=lambda positions: look_up(Entry.regret, [0], positions)[0],
        first_pull=FIRST_PULL_PER_PARAMETER * sum(map(len, models.values())),
        lasting_pull=LASTING_PULL,
        log_price=lambda positions: look_up(Entry.log_price, [0], positions)[0],
        readings=partial(look_up, Entry.regret, [0, *shifts]) if shifts else None,
    )
