"""The screen: small models of the study that score candidate positions.

A score is the logarithm of the expected improvement, times the chances that the trial neither
fails nor breaks a constraint.
"""

from dataclasses import replace

import numpy as np
import scipy  # loads scipy.spatial on first use
from scipy.special import erfcx, log_ndtr

from optuna_swarm import _frame
from optuna_swarm._frame import CloseFrame, WideFrame
from optuna_swarm._gp import Evidence, GaussianProcess, Kernel, LogNormal
from optuna_swarm._history import FAILED, History
from optuna_swarm._looks import CLOSE, Look
from optuna_swarm._results import Results, non_dominated
from optuna_swarm._strategy import Request
from optuna_swarm._types import Array

MARGIN_TRIALS = 20  # idle results after which the larger margin applies
TIED_SPACING = 1.6  # a trial that has tied keeps others this much further off; the rest, closer
FAILURE_NOISE = LogNormal(0.1, 2)
FAILURE_WEIGHT = 8
MAX_RUNNING = 32
CLOSE_REFIT = 10
DISASTER = 30
DOOM = 0.5
DENOISE = 0

Examples = dict[str, tuple[Array, Array]]  # for each model, trial numbers and their targets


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
        examples = _examples(history, results, self.frame, look)
        features = {k: self.frame.features(history.positions(n)) for k, (n, _) in examples.items()}
        self._models = {
            name: GaussianProcess(kernels[name], features[name], targets)
            for name, (_, targets) in examples.items()
        }
        objective, (numbers, targets) = self._models["objective"], examples["objective"]
        if DENOISE:
            targets = objective.denoised
        if targets.shape[1] == 1:
            self._front = targets[:1]
            if DENOISE:
                self._front = targets[: max(results.n_contenders, 1)].min(axis=0, keepdims=True)
        else:
            contenders = targets[np.isin(numbers, results.numbers[: max(results.n_contenders, 1)])]
            self._front = contenders[non_dominated(contenders)]
        self._taken = features["objective"]
        running = _running(request)
        if len(running):
            running = self.frame.features(running)
            believed = objective.assume(running)
            self._front = np.vstack([self._front, believed])
            self._taken = np.vstack([self._taken, running])
        if "failure" in examples:
            # Failures that their neighbours explain are bad places; the others are accidents.
            failed = history.states[examples["failure"][0]] == FAILED
            doomed = failed & (self._models["failure"].denoised[:, 0] > 0)
            if doomed.any():
                floor = self._front.min(axis=0) if look is CLOSE else DOOM
                objective.assume(features["failure"][doomed], floor)
        if not results.n_contenders:  # nothing to beat yet: any better-than-average place will do
            self._front = np.zeros((1, targets.shape[1]))
        self._seek_feasible = "constraints" in examples and not results.n_contenders
        self._margin = np.interp(idle, (0, MARGIN_TRIALS), look.margins)
        self._spacing = None
        if look.spacing:
            tied = np.ones(len(self._taken), bool)
            tied[: len(targets)] = (targets == targets.T).sum(axis=1) > 1
            self._spacing = look.spacing * np.where(tied, TIED_SPACING, 1 / TIED_SPACING)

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
    jump = CLOSE_REFIT if look is CLOSE else 1 << max(0, n.bit_length() - 3)
    failed = history.states[finished] == FAILED
    constrained = np.isfinite(history.constraints[finished]).any(axis=1)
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
    for name, (numbers, targets) in _examples(history, results, frame, look).items():
        prior = replace(look.prior, noise=FAILURE_NOISE) if name == "failure" else look.prior
        features = frame.features(history.positions(numbers))
        kernels[name] = Evidence(
            features, targets, frame.owners, frame.n_rotated, prior
        ).best_kernel()
    return frame, kernels


def _examples(history: History, results: Results, frame: WideFrame, look: Look) -> Examples:
    capacity = _frame.CAPACITY
    chosen = frame.select(history.points, results.numbers, capacity)
    numbers = results.numbers[chosen]
    examples = {"objective": (numbers, _warp(results.values[chosen], look.warp) - look.pessimism)}
    if len(results.failed):
        pool = np.append(numbers[0], results.failed[::-1])
        failed = pool[frame.select(history.points, pool, capacity // 2)[1:]]
        labels = np.repeat([-1.0, 1.0], [len(numbers), len(failed)])
        examples["failure"] = np.append(numbers, failed), labels[:, None]
    if history.constraints.shape[1]:
        known = np.isfinite(history.constraints[results.numbers])
        if known.any():
            pool = results.numbers[known.any(axis=1)]
            numbers = pool[frame.select(history.points, pool, capacity)]
            examples["constraints"] = (
                numbers,
                _squash(history.constraints[numbers][:, known.any(0)]),
            )
    return examples


def _warp(values: Array, reach: float) -> Array:
    """Standardised costs: nearly linear close to the best, and logarithmic further off."""
    gaps = values - values.min(axis=0)
    n, n_objectives = gaps.shape
    middle = np.minimum((n + (gaps == 0).sum(axis=0)) // 2, n - 1)  # of the gaps above zero
    typical = np.sort(gaps, axis=0)[middle, np.arange(n_objectives)]
    unit = reach * typical + 1e-300
    warped = np.log1p(np.minimum(gaps, DISASTER * unit) / unit)
    warped -= warped.sum(axis=0) / n
    return warped / (np.sqrt((warped**2).sum(axis=0) / n) + 1e-12)


def _squash(constraints: Array) -> Array:
    """Constraint values on a common scale that keeps their signs. One not set counts as met."""
    sizes = np.nan_to_num(np.abs(constraints)).clip(max=1e100)
    scale = np.maximum(np.median(sizes, axis=0), 1e-3 * sizes.mean(axis=0)) + 1e-200
    return np.where(np.isnan(constraints), -1, np.arcsinh(np.sign(constraints) * sizes / scale))


def _running(request: Request) -> Array:
    """Positions of the latest trials in flight."""
    numbers = sorted(request.history.unfinished - {request.number})[-MAX_RUNNING:]
    positions = request.history.positions(numbers)
    return positions[~np.isnan(positions).all(axis=1)]
