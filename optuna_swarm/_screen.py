"""The screen: small models of the study that score candidate positions.

A score is the logarithm of the expected improvement, times the chances that the trial neither
fails nor breaks a constraint.
"""

from dataclasses import replace

import numpy as np
import scipy  # loads scipy.spatial on first use
from scipy.special import erfcx, log_ndtr

from optuna_swarm._examples import Examples, gather
from optuna_swarm._frame import CloseFrame, WideFrame
from optuna_swarm._gp import Evidence, GaussianProcess, Kernel, LogNormal
from optuna_swarm._history import FAILED, History
from optuna_swarm._looks import CLOSE, Look
from optuna_swarm._results import Results, non_dominated
from optuna_swarm._strategy import Request
from optuna_swarm._types import Array

MARGIN_TRIALS = 20  # idle results after which the larger margin applies
TIED_SPACING = 1.6  # a trial that has tied keeps others this much further off; the rest, closer
FAILURE_NOISE = LogNormal(0.4, 1.5)  # high, because many failures are accidents
FAILURE_WEIGHT = 8  # a failure teaches less than a poor result, so its chance counts for more
DOOMED_COST = 0.5  # in standard deviations above the unexplored
EAGER_FITS = 28  # up to so many trials, each one changes the kernel enough to refit it
CLOSE_FIT_EVERY = 10


class Screen:
    """Scores for one trial. `idle` counts the results since the last gain."""

    def __init__(self, request: Request, results: Results, look: Look, idle: int) -> None:
        history = request.history
        settled = _settled(history, results.finished, look)
        pinned = None if request.pinned is None else request.pinned.tobytes()
        self.frame, kernels = history.remember(
            look.name,
            (settled[0], settled[-1], len(settled), pinned),
            lambda: _fit(request, settled, look),
        )
        gathered = gather(history, results, self.frame, look)
        self._models = {
            name: GaussianProcess(kernels[name], features, targets)
            for name, (_, features, targets) in gathered.items()
        }
        objective, (numbers, self._taken, costs) = self._models["objective"], gathered["objective"]
        # The front is what a candidate has to beat. With no contender yet, that is the unexplored.
        contenders = objective.denoised[results.is_contender(numbers)]
        self._front = contenders[non_dominated(contenders)] if len(contenders) else 0 * costs[:1]
        if len(running := _running(request)):
            features = self.frame.features(running)
            self._front = np.vstack([self._front, objective.assume(features)])
            self._taken = np.vstack([self._taken, features])
        if "failure" in gathered:
            self._write_off(history, gathered["failure"], look)
        self._seek_feasible = "constraints" in gathered and not results.n_contenders
        self._margin = np.interp(idle, (0, MARGIN_TRIALS), look.margins)
        self._spacing = None
        if look.spacing:
            tied = np.ones(len(self._taken), bool)
            tied[: len(costs)] = (costs == costs.T).sum(axis=1) > 1
            self._spacing = look.spacing * np.where(tied, TIED_SPACING, 1 / TIED_SPACING)

    def _write_off(self, history: History, examples: Examples, look: Look) -> None:
        """Failures that their neighbours explain mark bad places. The others were accidents."""
        failed = history.states[examples.numbers] == FAILED
        doomed = failed & (self._models["failure"].denoised[:, 0] > 0)
        if doomed.any():
            # Up close, a cliff would hide an optimum at the edge of the failing region.
            floor = self._front.min(axis=0) if look is CLOSE else DOOMED_COST
            self._models["objective"].assume(examples.features[doomed], floor)

    def score(self, positions: Array) -> Array:
        features = self.frame.features(positions)
        score = np.zeros(len(features)) if self._seek_feasible else self._improvement(features)
        for name, weight in ("failure", FAILURE_WEIGHT), ("constraints", 1):
            if model := self._models.get(name):
                mean, variance = model.predict(features)
                score += weight * log_ndtr(-mean / np.sqrt(variance + model.noise)).sum(axis=1)
        if self._spacing is not None:
            distances = scipy.spatial.distance.cdist(features[:, :-1], self._taken[:, :-1])
            room = (distances / self._spacing).min(axis=1)
            score += 4 * np.log(room.clip(1e-9, 1))
        return score

    def _improvement(self, features: Array) -> Array:
        mean, variance = self._models["objective"].predict(features)
        # How far a candidate gets past the front; with one objective, past the best value.
        gain = (self._front[:, None] - mean).max(axis=2).min(axis=0) - self._margin
        deviation = np.sqrt(variance.mean(axis=1))
        z = (gain / deviation).clip(-1e4, 25)
        # erfcx keeps the logarithm exact where the improvement itself would underflow.
        scaled = (2 * np.pi) ** -0.5 + z / 2 * erfcx(z * -(0.5**0.5))
        return np.log(np.maximum(deviation, gain / 25) * scaled) - z * z / 2


def _settled(history: History, finished: Array, look: Look) -> Array:
    """The trials that the kernels are fitted on.

    The set grows in jumps, so one fit serves several trials, and any process that reads the same
    trials gets the same fit. It always holds the first example that each model needs.
    """
    n = len(finished)
    jump = 1 if n < EAGER_FITS else 2 ** (n.bit_length() - 3)  # an eighth to a quarter of n
    if look is CLOSE:
        jump = CLOSE_FIT_EVERY
    failed = history.states[finished] == FAILED
    constrained = ~np.isnan(history.constraints[finished]).all(axis=1)
    needed = 1 + max(failed.argmin(), failed.argmax(), constrained.argmax())
    return finished[: max(n - n % jump, needed)]


def _fit(request: Request, settled: Array, look: Look) -> tuple[WideFrame, dict[str, Kernel]]:
    history, space = request.history, request.history.space
    results = Results(history, settled, np.random.default_rng(len(settled)), request.pinned)
    frame = (
        CloseFrame(space, history.points, results.numbers)
        if look is CLOSE
        else WideFrame(space, look.bowl)
    )
    kernels = {}
    for name, (_, features, targets) in gather(history, results, frame, look).items():
        prior = replace(look.prior, noise=FAILURE_NOISE) if name == "failure" else look.prior
        evidence = Evidence(features, targets, frame.owners, frame.n_rotated, prior)
        kernels[name] = evidence.best_kernel()
    return frame, kernels


def _running(request: Request) -> Array:
    """Positions of the latest trials in flight."""
    positions = request.history.positions(request.history.running(besides=request.number))
    return positions[~np.isnan(positions).all(axis=1)]
