"""The four ways in which the screen can look at a study, and which one a turn gets.

The figures come from factorial experiments on recorded tuning problems and BBOB functions.
Results are flat around them: doubling or halving one moves the speed-up by a few percent.
"""

from dataclasses import dataclass

from optuna_swarm._gp import LogNormal, Prior
from optuna_swarm._results import Results
from optuna_swarm._strategy import Request

BOLD_SHARE, BOLD_UNTIL = 0.75, 2.5  # the share of bold turns, up to so many results per parameter
COARSE_SHARE = 0.9  # of the turns, while good results tie
CLOSE_FROM, CLOSE_FROM_EACH = 14, 2  # trials, and more for each parameter, before close turns
CLOSE_SHARE_EARLY, CLOSE_SHARE = 0.4, 0.85  # the second from 2.5 times as many trials


@dataclass(frozen=True)
class Look:
    """Costs are in standard deviations of the warped values, lengths in the frame's units.

    Attributes:
        pessimism: how much worse than average an unexplored place is assumed to be.
        warp: after how many typical gaps to the best value costs count by their logarithm.
        margins: the least gain that counts, just after a gain and after a long wait for one.
        spacing: the distance kept from earlier trials.
        bowl: the expected size of a trend from the centre of the cube to its edges.
    """

    name: str
    prior: Prior
    pessimism: float
    warp: float
    margins: tuple[float, float] = (0, 0)
    spacing: float = 0
    bowl: float = 0


# The whole space, taken to be smooth.
WIDE = Look(
    "wide",
    Prior(LogNormal(0.4, 1), LogNormal(3e-4, 2), LogNormal(0.04, 1.6), 0.09, shear=0.6, bend=1.2),
    pessimism=0.45,
    warp=1.5,
    margins=(0, 0.06),
    bowl=0.35,
)
# The whole space while results are few: follow slopes a long way, often to a bound.
BOLD = Look(
    "bold",
    Prior(LogNormal(0.8, 0.8), LogNormal(3e-4, 2), LogNormal(0.01, 1.6), 0.2, shear=0.3),
    pessimism=0.15,
    warp=2.5,
    margins=(0, 0.06),
    bowl=0.05,
)
# The whole space, for an objective such as accuracy that moves in steps: a near neighbour of a
# trial would only tie with it.
COARSE = Look(
    "coarse",
    Prior(LogNormal(0.35, 1), LogNormal(3e-4, 2), LogNormal(0.15, 0.7), 0.025, shear=0.6),
    pessimism=0.8,
    warp=3,
    margins=(0.15, 0.27),
    spacing=0.055,
    bowl=0.35,
)
# The best point's surroundings, in the close frame.
CLOSE = Look(
    "close",
    Prior(LogNormal(2.5, 1), LogNormal(1e-5, 3), LogNormal(1e-7, 2), 0.5, shear=0.5),
    pessimism=0,
    warp=1.5,
)


def choose_look(request: Request, results: Results) -> Look:
    space, (coarse_lot, lot) = request.history.space, request.rng.random(2)
    if not len(space.numeric) or results.values.shape[1] > 1:
        return WIDE
    if results.has_steps and coarse_lot < COARSE_SHARE:
        return COARSE
    if len(results) < BOLD_UNTIL * len(space) and 1 - lot < BOLD_SHARE:
        return BOLD
    if not results.n_contenders:
        return WIDE
    ripeness = len(results.finished) / (CLOSE_FROM + CLOSE_FROM_EACH * len(space))
    share = 0 if ripeness < 1 else CLOSE_SHARE_EARLY if ripeness < 2.5 else CLOSE_SHARE
    return CLOSE if lot < share else WIDE
