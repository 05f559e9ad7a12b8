"""The splits of a race: subsets of the first fold's training rows, and the folds themselves."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.multiclass import type_of_target

from optuna_swarm._fingerprint import fingerprint
from optuna_swarm._racing.race import Course, Split
from optuna_swarm._types import Array

SHRINK = 4  # each subset has this many times fewer rows than the next
MIN_ROWS = 200
MAX_SUBSETS = 3
MIN_PER_CLASS = 5


def make_course(estimator: Any, y: Any, folds: list[Split], scoring: Any) -> Course:
    train, test = map(np.asarray, folds[0])
    if train.dtype == bool:
        train = np.flatnonzero(train)
    sizes = [len(train) // SHRINK**power for power in range(MAX_SUBSETS, 0, -1)]
    subsets = []
    if sizes := [size for size in sizes if size >= MIN_ROWS]:
        has_classes = is_classifier(estimator) and type_of_target(y) in ("binary", "multiclass")
        labels = np.asarray(y).ravel()[train] if has_classes else np.zeros(len(train))
        priorities = _priorities(labels)
        order, n_needed = priorities.argsort(kind="stable"), np.count_nonzero(priorities == 0)
        # Sorted, so that rows keep their order in time.
        subsets = [(train[np.sort(order[: max(size, n_needed)])], test) for size in sizes]
    # X is left out, since an objective may prepare it differently in each trial.
    return Course(subsets, folds, fingerprint(folds, len(subsets), y, scoring))


def _priorities(labels: Array) -> Array:
    """In order of these, any first rows hold each class in proportion, and a few of it at least."""
    priorities, rng = np.empty(len(labels)), np.random.default_rng(0)
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        places = rng.permutation(len(rows))
        priorities[rows] = np.where(places < MIN_PER_CLASS, 0, places / len(rows))
    return priorities
