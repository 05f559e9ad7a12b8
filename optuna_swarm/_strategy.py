"""What the sampler asks of a swarm, and how members take turns."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from optuna_swarm._history import History
from optuna_swarm._tags import Tag
from optuna_swarm._types import Array


@dataclass(frozen=True)
class Request:
    """One trial that wants a point. `pinned` has NaN for each parameter that is free."""

    history: History
    number: int
    seed: int
    rng: np.random.Generator
    pinned: Array | None = None


class Strategy(ABC):
    """Turns a history into the next point. It keeps no state of its own."""

    population_size: int
    n_phases = 1
    handles_several_objectives = False

    @abstractmethod
    def propose(self, request: Request) -> tuple[Tag, Array]:
        """The trial's tag and its point in natural coordinates."""

    def first_guess(self, seed: int, number: int, name: str) -> float:
        """Where along its range to put a parameter that no finished trial has used."""
        return named_rng(seed, name, number).random()

    def turns(self, request: Request) -> Iterator[Tag]:
        """This trial's turn, then the ones that it takes if members pass.

        Turns count on from the latest tag by trial number, so workers that cannot see each
        other's tags yet still get different members, and nobody waits for a generation to end.
        """
        last = request.history.last_tag(request.number) or Tag(0, 0, 0)
        size, number = self.population_size, request.number
        in_flight = sum(other < number for other in request.history.unfinished)
        passes = last.generation * self.n_phases + min(last.phase, self.n_phases - 1)
        for turn in count(passes * size + min(last.member, size - 1) + number - last.number):
            passes, member = divmod(turn, size)
            generation, phase = divmod(passes, self.n_phases)
            yield Tag(number, generation, member, "", phase, last.round_start, in_flight)


def named_rng(seed: int, name: str, index: int) -> np.random.Generator:
    """A stream for one parameter that does not depend on which others exist."""
    return np.random.default_rng([index, zlib.crc32(name.encode(errors="replace")), 1, seed])


def fill_unused(rows: Array, fallback: Array) -> Array:
    """Give each row, for the parameters that it did not use, those of the first row that did."""
    missing = np.isnan(rows)
    if not missing.any():
        return rows
    donors = np.vstack([rows, fallback])
    known = donors[np.isnan(donors).argmin(axis=0), np.arange(rows.shape[1])]
    return np.where(missing, known, rows)
