"""Where a study's trials lie in its current space."""

from collections.abc import Mapping

import numpy as np
from optuna.trial import FrozenTrial

from optuna_swarm._space.catalogue import Catalogue
from optuna_swarm._space.space import Space
from optuna_swarm._types import Array


def place(trials: list[FrozenTrial], space: Space) -> tuple[Array, Array]:
    """Their points, (n, n_params), and the radii of their cells, (n, n_dependent)."""
    points = np.full((len(trials), len(space)), np.nan)
    radii = np.zeros((len(trials), len(space.dependent)))
    for row, trial in enumerate(trials):
        for name in trial.params.keys() & space.columns.keys():
            points[row, space.columns[name]], radius = space.encode(trial, name)
            if radius:
                radii[row, space.dependent.index(name)] = radius
    return points, radii


def move_to_space(
    points: Array,
    radii: Array,
    old: Space,
    new: Space,
    catalogue: Catalogue,
    trials: Mapping[int, FrozenTrial],
) -> tuple[Array, Array]:
    """The finished trials' points and radii in a new space. Only new columns are worked out."""
    new_points = np.full((len(points), len(new)), np.nan)
    new_radii = np.zeros((len(points), len(new.dependent)))
    for name, column in new.columns.items():
        is_dependent = name in new.dependent
        if new.encodes_like(old, name):
            new_points[:, column] = points[:, old.columns[name]]
            if is_dependent:
                new_radii[:, new.dependent.index(name)] = radii[:, old.dependent.index(name)]
            continue
        numbers = catalogue.parameters[name].numbers
        coordinates, cell_radii = np.transpose([new.encode(trials[n], name) for n in numbers])
        new_points[numbers, column] = coordinates
        if is_dependent:
            new_radii[numbers, new.dependent.index(name)] = cell_radii
    return new_points, new_radii
