"""The screen: a small model of the study that scores candidate positions."""

import numpy as np
from scipy.special import erfcx, log_ndtr

from optuna_swarm._gp import GaussianProcess, Kernel, Prior, fit_kernel
from optuna_swarm._history import History
from optuna_swarm._knobs import K
from optuna_swarm._results import Results, non_dominated
from optuna_swarm._strategy import Request, fill_unused
from optuna_swarm._types import Array


class Frame:
    """Coordinates in which the model and the moves see the numeric parameters."""

    def __init__(self, history: History, results: Results | None = None) -> None:
        space = self.space = history.space
        numeric = space.numeric
        self.owners = np.concatenate([np.arange(len(numeric)), len(numeric) + np.repeat(np.arange(len(space.categorical)), space.n_choices[space.categorical])])
        self._choice_columns = np.repeat(space.categorical, space.n_choices[space.categorical])
        self._choice_positions = np.concatenate([np.empty(0)] + [(np.arange(n) + 0.5) / n for n in space.n_choices[space.categorical]])
        self.close = results is not None
        self.centre = np.full(len(space), K.off)
        if results is not None:
            d = len(numeric)
            top = fill_unused(history.positions(results.numbers[: int(K.ctop * d) + 4]), self.centre)
            self.centre = top[0]
            offsets = (top[1:] - top[0])[:, numeric]
            covariance = offsets.T @ offsets / max(len(offsets), 1)
            cell = np.where(space.n_values > 0, 0.5 / np.maximum(space.n_values, 1), 1e-14)[numeric]
            covariance += np.diag(cell**2 + 1e-10 * covariance.trace())
            sizes, axes = np.linalg.eigh(covariance)
            axes = axes * np.sign(axes.sum(axis=0) + 1e-9)
            self.stretch, self.shrink = (axes * np.sqrt(sizes)).T, axes / np.sqrt(sizes)

    def enter(self, positions: Array) -> Array:
        if not self.close:
            return positions
        local = positions - self.centre
        local[:, self.space.numeric] = local[:, self.space.numeric] @ self.shrink
        return local

    def leave(self, local: Array) -> Array:
        if not self.close:
            return local
        local[:, self.space.numeric] = local[:, self.space.numeric] @ self.stretch
        return local + self.centre

    def features(self, positions: Array) -> Array:
        local = self.enter(np.where(np.isnan(positions), self.centre, positions).clip(-1, 2))
        if not len(self._choice_columns):
            return local
        chosen = np.abs(positions[:, self._choice_columns] - self._choice_positions) < 1e-9
        return np.hstack([local[:, self.space.numeric], chosen * (K.catw * (K.clen*2 if self.close else 1))])


def _warp(values: Array, q: float) -> Array:
    gaps = values - values.min(axis=0)
    ordered = np.sort(gaps, axis=0)
    ties = (gaps == 0).sum(axis=0)
    scale = ordered[np.minimum(ties + ((len(gaps) - ties) * q).astype(int), len(gaps) - 1), np.arange(gaps.shape[1])]
    warped = np.log(gaps + np.maximum(scale * K.wmul, 1e-300))
    warped -= warped.mean(axis=0)
    return warped / (np.sqrt((warped**2).mean(axis=0)) + 1e-12)


def _training(history, results, frame):
    n = len(results)
    if frame.close:
        features = frame.features(history.positions(results.numbers[:1000]))
        distance = ((features - features[0]) ** 2).sum(axis=1)
        places = np.sort(np.argsort(distance, kind="stable")[: K.ccap])
        return places, features[places], _warp(results.values[places], K.cwarp) - K.cmean
    places = np.arange(n)
    if n > K.cap:
        best = 2 * K.cap // 3
        places = np.append(places[:best], np.linspace(best, n - 1, K.cap - best).astype(int))
    return places, frame.features(history.positions(results.numbers[places])), _warp(results.values[places], K.warp) - K.mean


def _prior(frame):
    d = len(frame.space)
    small = len(frame.space.numeric) <= K.maxshear
    if frame.close:
        return Prior((K.clen * d**0.5, K.clsd), (K.cnoise, K.cnsd), (K.detail, K.dsd), K.cdl, K.cshear)
    return Prior((K.length * d**0.5, K.lsd), (K.noise, K.nsd), (K.detail, K.dsd), K.dlen * d**K.dpow, K.shear * small)


class Screen:
    def __init__(self, request: Request, finished: Array, results: Results, close: bool, margin: float) -> None:
        history = request.history
        n = len(finished)
        step = K.close_every if close else 1 << max(0, n.bit_length() - K.refit)
        settled = finished[: n - n % step]

        def fit() -> tuple[Frame, Kernel]:
            earlier = Results(history, settled, np.random.default_rng(len(settled)))
            frame = Frame(history, earlier if close else None)
            _, features, targets = _training(history, earlier, frame)
            return frame, fit_kernel(features, targets, frame.owners, len(history.space.numeric), _prior(frame))

        if not np.isin(results.numbers, settled).any():
            settled = finished
        self.frame, kernel = history.remember(f"kernel{close}", (settled[0], settled[-1], len(settled)), fit)
        places, features, targets = _training(history, results, self.frame)
        self._model = GaussianProcess(kernel, features, targets)
        self._best = (self._model.fitted[:, 0].min() if K.fit else targets[0, 0])
        running = [n for n in sorted(history.unfinished)[-33:] if n != request.number]
        if running:
            positions = history.positions(running)
            positions = positions[~np.isnan(positions).all(axis=1)]
            if len(positions):
                self._model.assume(self.frame.features(positions), self._best if K.floor else -np.inf)
        self._best -= margin

    def score(self, positions: Array) -> Array:
        mean, deviation = self._model.predict(self.frame.features(positions))
        return _log_expected_improvement(self._best - mean[:, 0], K.explore * deviation[:, 0])


def _log_expected_improvement(gain: Array, deviation: Array) -> Array:
    z = (gain / deviation).clip(-1e4, 25)
    scaled = 0.3989422804014327 + 0.5 * z * erfcx(-z * 0.7071067811865476)
    return np.log(np.maximum(deviation, gain / 25) * scaled) - z * z / 2
