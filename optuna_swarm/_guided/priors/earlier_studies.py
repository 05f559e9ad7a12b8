"""`source_studies`: reading them once, and choosing where they say to start."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from optuna import Study

from optuna_swarm._guided.priors.portfolio import greedy_portfolio
from optuna_swarm._guided.priors.source import Source
from optuna_swarm._study.history import COMPLETE, History, read_history
from optuna_swarm._study.ranking import rank_trials

MAX_STARTS = 4  # enough for a first batch


def read_sources(studies: Any) -> list[Source]:
    if not isinstance(studies, Iterable) or isinstance(studies, str):
        raise ValueError(f"source_studies must be a list of Optuna studies, got {studies!r}.")
    return [_read(study) for study in studies]


def _read(study: Any) -> Source:
    if not isinstance(study, Study):
        raise ValueError(
            f"source_studies must hold Optuna studies, got {study!r}. Open a stored one with "
            "optuna.load_study."
        )
    history = read_history(study)
    current = history.finished(start=history.stale_before)
    ranking = rank_trials(history, current, np.random.default_rng(0))
    if not len(ranking) or not len(history.space):
        raise ValueError(
            f"Source study {study.study_name!r} has no finished trial with a value and a "
            "parameter, so there is nothing to learn from it."
        )
    return Source(study.study_name, history, ranking)


def choose_starts(sources: list[Source]) -> list[dict[str, Any]]:
    """A few of the sources' favourites: each is the one that best covers what the others miss."""
    if not sources:
        return []
    favourites = [params for source in sources for params in source.favourites]
    regrets = np.array([source.regret_of(favourites) for source in sources])
    return [favourites[index] for index in greedy_portfolio(regrets, MAX_STARTS)]


def check_shared(sources: list[Source], history: History) -> None:
    """Raises once the study has shown all of its parameters, if a source has none of them."""
    space = history.space
    strangers = [source for source in sources if not source.shared_names(space)]
    if not strangers:
        return
    # An untried choice may still open a branch with other parameters.
    points = history.points[np.flatnonzero(history.states == COMPLETE)]
    n_tried = [len(np.unique(column[~np.isnan(column)])) for column in points.T[space.categorical]]
    if len(points) and np.array_equal(n_tried, space.n_choices[space.categorical]):
        raise ValueError(
            f"Source study {strangers[0].name!r} shares no parameter with this study: it has "
            f"{strangers[0].space.names}, and this one has {space.names}. A shared parameter has "
            "the same name, and is a number in both or a choice in both."
        )
