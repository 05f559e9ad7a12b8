"""A point whose trial failed gets a second try, since the cause may have been Ctrl-C or a crash."""

import numpy as np

from optuna_swarm._guided.regions import Region
from optuna_swarm._space.visited import ACCIDENT, VISIT, Visited
from optuna_swarm._study.history import FAILED, History
from optuna_swarm._surrogates.kernel import distances
from optuna_swarm._types import Array

WAIT = 16  # trials before the second try, in which its neighbours can show whether they fail too
N_NEIGHBOURS = 3


def recent_failures(history: History) -> Visited:
    recent = history.finished(start=max(history.size - WAIT, 0))
    waiting = Visited(history.space)
    if len(failed := recent[history.states[recent] == FAILED]):
        weights = np.full(len(failed), ACCIDENT)
        waiting.record(history.positions(failed), history.radii[failed], weights)
    return waiting


def is_due_a_second_try(
    history: History, region: Region, numbers: Array, has_failed: Array
) -> Array:
    """Discrete points that failed once, some time ago, among neighbours that mostly did not.

    A continuous point needs no such pardon: trials close beside it clear its name.
    """
    positions = history.positions(numbers)
    is_discrete = np.isnan(positions[:, history.space.n_values == 0]).all(axis=1)
    is_due = has_failed & is_discrete & (numbers < history.size - WAIT)
    if is_due.any():
        coordinates = region.features(positions).coordinates
        nearest = distances(coordinates[is_due], coordinates).argsort(axis=1, kind="stable")
        is_lone = has_failed[nearest[:, 1 : 1 + N_NEIGHBOURS]].mean(axis=1) < 0.5
        is_due[is_due] = is_lone & (history.visited.visits(positions[is_due]) < VISIT)
    return is_due
