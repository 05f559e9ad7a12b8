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

N_STARTS = 4  # in the table


def builtin_start(
    index: int, name: str, known: Mapping[str, BaseDistribution], has_seen_all: bool
) -> float | None:
    """A parameter's value in one of the table's starts. `known` holds it and the others so far."""
    meaning = recognise(known).get(name)
    if not meaning and not has_seen_all:
        meaning = recognise_alone(name, known[name])
    if not meaning or index >= N_STARTS:
        return None
    return table()[meaning.model].starts[meaning.hyperparameter][index]


def builtin_prior(space: Space) -> Prior | None:
    """The sum over the recognised models. One that a trial does not use adds nothing."""
    models: dict[tuple[str, tuple[str, ...]], dict[str, int]] = {}
    for name, (model, hyperparameter, owner) in recognise(space.distributions()).items():
        models.setdefault((model, owner), {})[hyperparameter] = space.columns[name]
    if not models:
        return None
    is_log = np.array([axis.log for axis in space.axes])

    def look_up(quantity: Callable[..., Array], positions: Array) -> Array:
        points = space.to_points(positions)
        decades = np.where(is_log, points, np.log10(np.maximum(points, np.finfo(float).tiny)))
        total = np.zeros(len(positions))
        for (model, _), columns in models.items():
            settings = {name: decades[:, column] for name, column in columns.items()}
            total += quantity(table()[model], settings, len(positions))
        return total

    return Prior(
        partial(look_up, Entry.regret), is_general=True, log_price=partial(look_up, Entry.log_price)
    )
