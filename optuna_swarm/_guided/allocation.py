"""Which territory gets a turn: the likelier a gain there, the likelier the turn.

Each has a weight that fades with the trials that it has spent since its last real gain. So the
leader has nearly every turn while it advances, and a rival has many only while it catches up.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from optuna_swarm._guided.ground import Errand, Fence, Ground
from optuna_swarm._guided.idleness import (
    count_since_gain,
    count_since_moves,
    past_leaders,
    typical_gap,
)
from optuna_swarm._study.history import History
from optuna_swarm._study.ranking import narrow
from optuna_swarm._study.territories import Territories
from optuna_swarm._types import Array

RIVALS_FROM, RIVALS_FROM_PER_PARAMETER = 12, 3  # results before which the leader has every turn
PATIENCE = 2  # plus one for each parameter: trials with no gain that quarter a weight
STUCK = 10  # times that patience with no gain at all, by which the leader is stuck

# The leader's weight is a sum: while it advances, while it creeps along a narrow valley, while it
# gains digits, while results tie, and always.
ADVANCING, CREEPING, POLISHING, ON_PLATEAU, LEAD = 6.0, 1.0, 0.25, 20.0, 0.12
LEAD_GAIN = 0.003  # an advance, as a share of the first results' gap to the best
LEAD_MOVE, CREEP = 0.006, 3e-4  # an advance and a creep, as shares of the cube's diagonal
MIN_LEAD_ODDS = 0.5  # against all other basins together, until it is stuck

RIVAL_GAIN = 0.1  # a real one, as a share of the rival's gap to the best
BRANCH, N_BRANCHES_AT_FULL_WEIGHT = 2.0, 3
N_BRANCH_STARTS = 3  # results that a branch needs before a surrogate guides it
MIN_REACH, DOUBT = 0.1, 0.3
BASIN, STEEP_BASIN = 0.25, 2.0  # the second for one whose results vary as much as it trails
N_NEIGHBOURS = 24  # trials from which a basin learns
BETWEEN, BETWEEN_WHEN_STUCK = 0.25, 0.4
FRUITLESS = 25  # turns that halve those weights
AROUND_SHARE = 0.6  # of those turns, once the leader is stuck
SMALLEST_NICHE = 1 / 30  # of a basin's radius
N_LANDMARKS = 64  # trials from which a search for a new basin keeps away

type Bid = tuple[float, Callable[[], Ground]]


def allocate(history: History, lead: Ground, rng: np.random.Generator) -> Ground:
    """The ground of a turn, drawn among the leader's own and its rivals'."""
    ranking = lead.ranking
    if ranking.n_objectives > 1 or not ranking.n_contenders:
        return lead
    if len(ranking) < RIVALS_FROM + RIVALS_FROM_PER_PARAMETER * history.n_used(ranking.numbers[0]):
        return lead
    weights, grounds = zip(*_Auction(history, lead, rng).bids(), strict=True)
    ground = grounds[rng.choice(len(weights), p=np.divide(weights, sum(weights)))]()
    # Under noise every lucky trial looks like a basin, and the leader looks stuck.
    return lead if ground.fence is not None and lead.is_noisy else ground


class _Auction:
    def __init__(self, history: History, lead: Ground, rng: np.random.Generator) -> None:
        self._history, self._lead, self._rng = history, lead, rng
        self._numbers, self._costs = lead.ranking.numbers, lead.ranking.costs[:, 0]
        self._territories = Territories(history, lead.ranking)
        self._n_params = history.n_used(self._numbers[0])
        self._patience = PATIENCE + self._n_params
        self._stuckness = lead.n_idle / (STUCK * self._patience)

    def bids(self) -> list[Bid]:
        basins = self._basins()
        least = MIN_LEAD_ODDS * sum(weight for weight, _ in basins) / (1 + self._stuckness)
        return [(max(self._lead_weight(), least), lambda: self._lead), *self._branches(), *basins]

    def _lead_weight(self) -> float:
        numbers, costs = self._numbers[self._territories.home], self._costs[self._territories.home]
        diagonal = self._n_params**0.5
        limits = [LEAD_MOVE * diagonal, CREEP * diagonal]
        n_near, n_still = count_since_moves(self._history, numbers, limits)
        least_gain = LEAD_GAIN * typical_gap(self._numbers, self._costs)
        n_waited = min(count_since_gain(numbers, costs, least_gain), n_near)
        return (
            ADVANCING * self._fading(n_waited)
            + CREEPING * self._fading(n_still / 2)
            + POLISHING * self._fading(self._lead.n_idle / 2)
            + ON_PLATEAU * self._lead.ranking.has_ties * max(1 - self._stuckness, 0)
            + LEAD
        )

    def _branches(self) -> list[Bid]:
        column, pinned = self._territories.column, self._lead.pinned
        if column is None or (pinned is not None and not np.isnan(pinned[column])):
            return []
        branches = self._territories.other_branches(self._rng)
        weight = BRANCH / max(len(branches) / N_BRANCHES_AT_FULL_WEIGHT, 1)
        bids: list[Bid] = []
        for choice, places in branches.items():
            # Trials that failed, broke a constraint or still run leave a branch looking untried.
            n_others = int(self._territories.n_without_result[choice])
            hope = self._fading(max(2 * n_others - len(places), 0)) ** 2
            promise = hope * self._promise(places) * self._reach(places)
            bids.append((weight * promise, partial(self._branch, choice, places, n_others)))
        return bids

    def _basins(self) -> list[Bid]:
        # Where results tie, the leader's own turns already roam, until it has long been stuck.
        share = min(max(self._stuckness - 1, 0), 1) if self._lead.ranking.has_ties else 1
        share /= 1 + self._count_fruitless() / FRUITLESS
        if not (share and self._territories.radius):
            return []
        between = BETWEEN + BETWEEN_WHEN_STUCK * min(self._stuckness, 1)
        bids: list[Bid] = [(share * between, self._between)]
        # Finding the basins takes time, so a small share is a chance of finding them at all.
        chance = min(2 * share, 1)
        if self._rng.random() < chance:
            for rank, places in enumerate(self._territories.other_basins(), 1):
                weight = share / chance * self._basin_weight(places) / rank
                bids.append((weight, partial(self._basin, places[0])))
        return bids

    def _basin_weight(self, places: Array) -> float:
        return (BASIN + STEEP_BASIN * self._variation(places) ** 2) * self._promise(places)

    def _count_fruitless(self) -> int:
        """Turns that other territories have had since one of them last took the lead."""
        is_away, leaders = self._history.is_away, past_leaders(self._numbers)
        last_success = leaders[is_away[leaders]].max(initial=-1)
        return int(np.count_nonzero(is_away[self._numbers] & (self._numbers > last_success)))

    def _fading(self, n_waited: float) -> float:
        return 1 / (1 + n_waited / self._patience) ** 2

    def _promise(self, places: Array) -> float:
        if not len(places):
            return 1
        least = RIVAL_GAIN * (self._costs[places[0]] - self._costs[0])
        return self._fading(count_since_gain(self._numbers[places], self._costs[places], least))

    def _variation(self, places: Array) -> float:
        """How much a territory's results vary, as a share of its gap to the best, up to 1."""
        gap, spread = self._costs[places[0]] - self._costs[0], np.ptp(self._costs[places])
        return spread / gap if spread < gap else 1

    def _reach(self, places: Array) -> float:
        """Up to 1, for a branch that is little known or whose results vary as much as it trails."""
        if len(places) < N_BRANCH_STARTS:
            return 1
        return min(MIN_REACH + DOUBT * self._patience / len(places) + self._variation(places), 1)

    def _branch(self, choice: int, places: Array, n_others: int) -> Ground:
        position = (choice + 0.5) / self._history.space.n_choices[self._territories.column]
        ground = self._ground(Errand.BRANCH, places, None, float(position))
        is_new = len(places) < N_BRANCH_STARTS
        return ground._replace(start=len(places) + n_others) if is_new else ground

    def _basin(self, leader: int) -> Ground:
        fence = Fence(self._positions([leader]), self._territories.radius, keeps_in=True)
        places = self._territories.nearest_behind(leader, N_NEIGHBOURS)
        return self._ground(Errand.BASIN, places, fence)

    def _between(self) -> Ground:
        territories = self._territories
        if self._rng.random() < AROUND_SHARE * min(self._stuckness, 1):
            radius = territories.radius * SMALLEST_NICHE ** self._rng.random()
            places = territories.niche_leaders(radius)
            fence = Fence(self._positions(places), radius, keeps_in=False)
            return self._ground(Errand.AROUND, places, fence)
        taken = self._positions(territories.niche_leaders(territories.radius / 2, N_LANDMARKS))
        fence = Fence(taken, 2 * territories.radius, keeps_in=False)
        return self._ground(Errand.BETWEEN, territories.niche_leaders(territories.radius), fence)

    def _ground(
        self, errand: Errand, places: Array, fence: Fence | None, branch: float | None = None
    ) -> Ground:
        """`branch` is the position of a choice, by default the best trial's."""
        pinned, column = self._lead.pinned, self._territories.column
        if column is not None:
            pinned = np.full(len(self._history.space), np.nan) if pinned is None else pinned.copy()
            pinned[column] = self._positions([0])[0, column] if branch is None else branch
        return Ground(errand, narrow(self._history, self._lead.ranking, places), pinned, 0, fence)

    def _positions(self, places: Array | list[int]) -> Array:
        return self._history.positions(self._numbers[places])
