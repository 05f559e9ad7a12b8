"""All that a sampler knows besides a study's own, current results."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from optuna.distributions import BaseDistribution

from optuna_swarm._fingerprint import fingerprint
from optuna_swarm._guided.priors import builtin, guess
from optuna_swarm._guided.priors.earlier_studies import check_shared, choose_starts
from optuna_swarm._guided.priors.prior import Prior
from optuna_swarm._guided.priors.source import Source
from optuna_swarm._space.axis import Axis
from optuna_swarm._study.history import History
from optuna_swarm._study.ranking import rank_trials
from optuna_swarm._surrogates.cache import FitCache

N_SOURCE_STARTS = 2  # after which the surrogate takes over, if there are results
TABLES_TURNS = {1, 2}  # trials on which the table goes before sources: it rests on more data sets
# Results for each parameter, past which a study knows more than its sources and they only distract.
SOURCES_LAST = 5
# A built-in start is moved a little, so that seeds and workers differ.
JITTER_SHARE, MAX_JITTER_DECADES = 0.03, 0.15


class Briefing(NamedTuple):
    """The priors for a study, and how many starting trials they call for, if they shorten it."""

    priors: list[Prior]
    n_starts: int | None


class Knowledge:
    def __init__(self, use_builtin: bool = False, sources: Sequence[Source] = ()) -> None:
        self._use_builtin, self._sources = use_builtin, list(sources)
        self._source_starts = choose_starts(self._sources)

    def summary(self) -> str:
        sources = fingerprint([source.favourites for source in self._sources])
        return f"builtin_priors={self._use_builtin}, {len(self._sources)} sources ({sources})"

    def uses_builtin(self, n_objectives: int) -> bool:
        """The table knows what scores well, and nothing of a second objective such as size."""
        return self._use_builtin and n_objectives == 1

    def starting_share(
        self,
        history: History,
        number: int,
        name: str,
        known: Mapping[str, BaseDistribution],
        rng: np.random.Generator,
    ) -> float | None:
        """Where along its range a parameter should start, if that is known."""
        axis = Axis(known[name])
        from_sources = self._source_share(number, name, axis)
        if from_sources is not None and number not in TABLES_TURNS:
            return from_sources
        n_from_sources = len(set(range(min(number, len(self._source_starts)))) - TABLES_TURNS)
        value = self._builtin_start(history, number - n_from_sources, name, known)
        return from_sources if value is None else _jittered_share(axis, value, rng)

    def _source_share(self, index: int, name: str, axis: Axis) -> float | None:
        if index >= len(self._source_starts) or name not in self._source_starts[index]:
            return None
        share = axis.share_of(self._source_starts[index][name])
        return None if np.isnan(share) else float(np.clip(share, 0, 1))

    def _builtin_start(
        self, history: History, index: int, name: str, known: Mapping[str, BaseDistribution]
    ) -> float | None:
        if not self.uses_builtin(len(history.signs)):
            return None
        return builtin.builtin_start(index, name, known, has_seen_all=name in history.space.columns)

    def brief(self, history: History, stale_before: int, fits: FitCache) -> Briefing:
        check_shared(self._sources, history)
        space, lengths, from_table = history.space, [], None
        if self.uses_builtin(len(history.signs)):
            from_table = fits.get("builtin", None, lambda: builtin.builtin_prior(space))
        priors: list[Prior] = []
        if self._sources and len(history.finished(stale_before)) <= SOURCES_LAST * len(space):
            priors += fits.get(Source, None, lambda: self._source_priors(history))
        if priors and len(self._source_starts) == 1:  # the sources agree
            lengths.append(1)
        elif priors and not from_table:
            lengths.append(N_SOURCE_STARTS)
        if stale_before:
            priors += fits.get("stale", stale_before, lambda: _stale(history, stale_before))
        elif guesses := guess.guesses(history):
            priors += guesses
            lengths.append(guess.N_STARTS)
        if from_table:
            priors.append(from_table)
            lengths.append(builtin.N_STARTS)
        return Briefing(priors, min(lengths, default=None))

    def _source_priors(self, history: History) -> list[Prior]:
        space = history.space
        return [source.prior_in(space) for source in self._sources if source.shared_names(space)]


def _jittered_share(axis: Axis, value: float, rng: np.random.Generator) -> float:
    spread = JITTER_SHARE
    if axis.log:
        spread = min(spread, MAX_JITTER_DECADES / (axis.high - axis.low))
    share = np.clip(axis.share_of(value), 0, 1) + spread * rng.standard_normal()
    return float(1 - abs(1 - abs(share)))  # reflected at the bounds


def _stale(history: History, stale_before: int) -> list[Prior]:
    finished = history.finished()
    ranking = rank_trials(history, finished[finished < stale_before], np.random.default_rng(0))
    return [Source("stale", history, ranking).prior_in(history.space)] if len(ranking) else []
