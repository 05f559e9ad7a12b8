"""The regimes in which a turn can search, and which one it gets.

The figures come from factorial experiments on recorded tuning problems and BBOB functions.
Results are flat around them: doubling or halving one moves the speed-up by a few percent.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from optuna_swarm._guided.ground import Errand, Ground
from optuna_swarm._guided.regions import CAPACITY, Region, TrustRegion, WholeSpace
from optuna_swarm._study.history import History
from optuna_swarm._surrogates.fitting import HeavyNoise, Hyperprior, LogNormal
from optuna_swarm._types import Array

EARLY_SHARE = 0.75  # of the turns, while results are few
EARLY_RESULTS_PER_PARAMETER = 2.5
RESULTS_PER_PRIOR = 5  # that it would take to learn the slopes which a prior shows
PLATEAU_SHARE = 0.9  # of a mature study's turns while good results tie; before that, all
LOCAL_FROM, LOCAL_FROM_PER_PARAMETER = 14, 2  # finished trials before any turn is local
LOCAL_SHARE_AT_FIRST, LOCAL_SHARE = 0.4, 0.85
LOCAL_MATURITY = 2.5  # times as many trials, from which the larger share applies
NOISY_SHARE = 0.8  # of the turns under noise; the others show whether it is only ruggedness
SETTLING_SHARE, SETTLING_MATURITY = 0.8, 100  # of those: it grows to this, over so many results
MAX_INFORMANTS = 4  # priors, beyond which more give the trials no greater lead
INFORMED_LENGTH = 0.68  # as a share of a regime's own length scale
REFIT_ALWAYS_UNTIL = 28  # trials, each of which still changes the kernel enough


def _ever_less_often(n_trials: int) -> int:
    """After every trial at first, then after an eighth to a quarter of the study."""
    return 1 if n_trials < REFIT_ALWAYS_UNTIL else 2 ** (n_trials.bit_length() - 3)


@dataclass(frozen=True)
class Regime:
    """All that differs between turns. Costs are in standard deviations of the warped costs.

    Attributes:
        name: regimes with the same one share their fitted models.
        region: builds the region from the history and its trial numbers, best first.
        prior_mean: how much worse than average an unexplored place is taken to be.
        lead_per_prior: added to that for each prior, since the trials that it led beat the average.
        output_warp: after how many typical gaps to the best cost, costs count by their logarithm.
        min_improvement: the least that counts, just after a gain and after a long wait for one.
        spacing: the distance kept from earlier trials, in the region's units.
        bound_penalty: on every bound, whatever it has earned.
        failure_cost: the least cost believed where trials fail; None for the best cost so far.
        refit_interval: trials between fits of the region and the kernels, given their number.
        fits_kernel: if not, the hyperprior's centre serves.
        n_rounds: of moves in a rehearsal.
        n_scouts: uniform positions added to the first round.
        n_redrawn: coordinates of a move that are drawn afresh, on average.
        capacity: how many trials the objective's surrogate learns from.
        boldness: the factor on the surrogate's doubt in expected improvement.
        surveys: whether it seeks knowledge of the optimum's place, and not improvement.
    """

    name: str
    region: Callable[[History, Array], Region]
    hyperprior: Hyperprior
    prior_mean: float
    output_warp: float
    lead_per_prior: float = 0.5
    min_improvement: tuple[float, float] = (0, 0.03)
    spacing: float = 0
    bound_penalty: float = 0
    failure_cost: float | None = 0.5
    refit_interval: Callable[[int], int] = _ever_less_often
    n_rounds: int = 3
    n_scouts: int = 24
    n_redrawn: float = 0.6
    uses_priors: bool = True
    fits_kernel: bool = True
    capacity: int = CAPACITY
    boldness: float = 1
    surveys: bool = False


# The whole space, taken to be smooth.
GLOBAL = Regime(
    "global",
    partial(WholeSpace, edge_trend=0.35),
    Hyperprior(
        length=LogNormal(0.4, 1),
        noise=LogNormal(3e-4, 2),
        short_range_variance=LogNormal(0.04, 1.6),
        short_range_length=0.09,
        shear=0.6,
        input_warp=1.2,
        heavy_noise=HeavyNoise(LogNormal(0.1, 1.2), length=LogNormal(0.72, 0.5), bowl=3),
    ),
    prior_mean=0.45,
    output_warp=1.5,
)
# The whole space while results are few: follow slopes a long way, often to a bound.
EARLY = Regime(
    "early",
    partial(WholeSpace, edge_trend=0.05),
    Hyperprior(
        length=LogNormal(0.8, 0.8),
        noise=LogNormal(3e-4, 2),
        short_range_variance=LogNormal(0.01, 1.6),
        short_range_length=0.2,
        shear=0.3,
    ),
    prior_mean=0.15,
    output_warp=2.5,
)
# The whole space, for an objective such as accuracy that moves in steps: a near neighbour of a
# trial would only tie with it.
PLATEAU = Regime(
    "plateau",
    partial(WholeSpace, edge_trend=0.35),
    Hyperprior(
        length=LogNormal(0.35, 1),
        noise=LogNormal(0.02, 1),
        short_range_variance=LogNormal(0.15, 0.7),
        short_range_length=0.025,
        shear=0.6,
    ),
    prior_mean=0.8,
    output_warp=1.5,
    min_improvement=(0.05, 0.15),
    spacing=0.04,
)
# The best point's surroundings.
LOCAL = Regime(
    "local",
    TrustRegion,
    Hyperprior(
        length=LogNormal(2.5, 1),
        noise=LogNormal(1e-5, 3),
        shear=0.5,
        heavy_noise=HeavyNoise(LogNormal(0.3, 1.2), length=LogNormal(2.5, 0.5)),
    ),
    prior_mean=0,
    output_warp=1.5,
    min_improvement=(0, 0),
    failure_cost=None,  # a cliff would hide an optimum at the edge of the failing region
    refit_interval=lambda n_trials: 10,
    n_rounds=2,  # moves start near their goal
    n_scouts=0,
    n_redrawn=0,
    uses_priors=False,  # they know nothing at this scale
)
# Under noise only a smooth shape can be made out, and it takes many trials. Any of them may be
# reported as the best by luck, so a turn either goes where that shape is lowest...
SETTLE = Regime(
    "noisy",
    GLOBAL.region,
    Hyperprior(
        length=LogNormal(0.55, 0.5),
        noise=LogNormal(0.1, 1.2),
        shear=0.6,
        input_warp=0.6,
        bowl=3,
    ),
    prior_mean=GLOBAL.prior_mean,
    output_warp=2,
    min_improvement=(0, 0),
    uses_priors=False,
    capacity=100,  # much more would wake OpenBLAS's threads
    boldness=0.1,
)
# ...or far enough from there to learn it better.
SURVEY = replace(SETTLE, surveys=True)

# Among the basins' leaders, for a basin that is not known yet: little is inferred from afar.
BETWEEN = replace(
    GLOBAL,
    name="between",
    hyperprior=replace(
        GLOBAL.hyperprior, length=LogNormal(0.1), noise=LogNormal(0.01), heavy_noise=None
    ),
    bound_penalty=4,
    n_scouts=100,
    n_rounds=1,
    fits_kernel=False,
)
# While all results are the same, they are no better than the unexplored: spread out over it.
FLAT = replace(BETWEEN, name="flat", prior_mean=0, lead_per_prior=0)
# Among the leaders of small niches. They stand at different depths of their own dips, which is
# noise on the larger shape.
AROUND = replace(
    LOCAL,
    name="around",
    fits_kernel=False,
    hyperprior=replace(LOCAL.hyperprior, noise=LogNormal(0.03), heavy_noise=None),
)
REGIMES_OF_ERRANDS = {Errand.BETWEEN: BETWEEN, Errand.AROUND: AROUND}


def choose_regime(
    history: History, ground: Ground, n_priors: int, rng: np.random.Generator
) -> Regime:
    ranking, (plateau_lot, lot) = ground.ranking, rng.random(2)
    if ground.errand in REGIMES_OF_ERRANDS:
        return REGIMES_OF_ERRANDS[ground.errand]
    if not len(history.space.numeric) or ranking.n_objectives > 1:
        return GLOBAL
    if ranking.is_flat:
        return FLAT
    n_params = history.n_used(ranking.numbers[0])
    maturity = len(ranking.finished) / (LOCAL_FROM + LOCAL_FROM_PER_PARAMETER * n_params)
    if ranking.has_ties and (plateau_lot < PLATEAU_SHARE or maturity < LOCAL_MATURITY):
        return PLATEAU
    if ground.is_noisy and rng.random() < NOISY_SHARE:
        settling_share = SETTLING_SHARE * min(len(ranking) / SETTLING_MATURITY, 1)
        return SETTLE if lot < settling_share else SURVEY
    is_early = len(ranking) + RESULTS_PER_PRIOR * n_priors < EARLY_RESULTS_PER_PARAMETER * n_params
    if is_early and 1 - lot < EARLY_SHARE:
        return EARLY
    if ranking.n_contenders and lot < _local_share(maturity):
        return LOCAL
    return GLOBAL


def informed(regime: Regime, n_priors: int) -> Regime:
    """Priors give the broad shape, which leaves the kernel a finer one to learn."""
    if not n_priors or not regime.uses_priors:
        return regime
    lead = regime.lead_per_prior * min(n_priors, MAX_INFORMANTS)
    length = regime.hyperprior.length
    length = length._replace(median=INFORMED_LENGTH * length.median)
    hyperprior = replace(regime.hyperprior, length=length)
    return replace(regime, prior_mean=regime.prior_mean + lead, hyperprior=hyperprior)


def _local_share(maturity: float) -> float:
    if maturity < 1:
        return 0
    return LOCAL_SHARE_AT_FIRST if maturity < LOCAL_MATURITY else LOCAL_SHARE
