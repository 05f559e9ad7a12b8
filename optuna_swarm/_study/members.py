"""Which member of the swarm each trial belongs to, and how the members rank."""

from typing import NamedTuple

import numpy as np

from optuna_swarm._study.history import UNTAGGED, History
from optuna_swarm._types import Array


class MemberRanking(NamedTuple):
    """Members in order of their own best trials.

    One with no result yet ranks last, and borrows the worst trial.
    """

    members: Array
    best_trials: Array
    n_with_result: int

    def rank_of(self, member: int) -> int:
        return self.members.tolist().index(member)


def member_of(history: History, numbers: Array, population_size: int) -> Array:
    """A trial with no tag belongs to the member whose turn it took."""
    members = history.members[numbers]
    return np.where(members == UNTAGGED, numbers, members) % population_size


def rank_members(history: History, ranked: Array, population_size: int) -> MemberRanking:
    """`ranked` holds trial numbers, best first."""
    best_places = np.full(population_size, len(ranked))
    owners = member_of(history, ranked, population_size)
    np.minimum.at(best_places, owners, np.arange(len(ranked)))
    members = best_places.argsort(kind="stable")
    best_trials = ranked.take(best_places[members], mode="clip")
    return MemberRanking(members, best_trials, int(np.sum(best_places < len(ranked))))
