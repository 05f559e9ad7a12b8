"""The ground that one turn covers: the trials that it learns from, and where it may go."""

from enum import Enum
from typing import NamedTuple

from optuna_swarm._study.ranking import Ranking
from optuna_swarm._types import Array


class Errand(Enum):
    LEAD = "lead"  # follow the best trial, anywhere
    BRANCH = "branch"  # follow the best trial of another choice
    BASIN = "basin"  # follow the best trial of another basin
    BETWEEN = "between"  # move among the basins' leaders, into the room that they leave
    AROUND = "around"  # the same on a smaller scale, out of a dip beside the best trial


class Fence(NamedTuple):
    """Balls of one radius around some positions, to keep a turn in or out."""

    centres: Array
    radius: float
    keeps_in: bool


class Ground(NamedTuple):
    """What the acquisition is built from.

    Attributes:
        pinned: a position with NaN for each free parameter.
        n_idle: the results since the last gain.
        start: the point of the initial design to take instead, while results are too few.
        is_noisy: whether results scatter even beside the best trial. Known for the leader's only.
    """

    errand: Errand
    ranking: Ranking
    pinned: Array | None
    n_idle: int = 0
    fence: Fence | None = None
    start: int | None = None
    is_noisy: bool = False
