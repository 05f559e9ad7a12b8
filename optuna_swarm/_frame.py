"""The coordinates in which the screen and the moves see the space.

The *wide* frame is the unit cube. The *close* frame is centred on the best point, and rotated and
scaled so that the best points form a round cloud of size 1: there a narrow, rotated valley looks
like a plain bowl, however far the swarm has converged.
"""

import numpy as np

from optuna_swarm._numerics import product
from optuna_swarm._space import Space
from optuna_swarm._strategy import fill_unused
from optuna_swarm._types import Array

CAPACITY = 64  # points that a model learns from: more cost CPU, and measured no better
MAX_ROTATED = 16  # with more numeric parameters there are too few points to learn a rotation
CLOUD = 4  # best points per parameter that shape the close frame


class WideFrame:
    is_close = False
    choice_weight = 0.4  # another choice lies √2 times this far off

    def __init__(self, space: Space, bowl: float = 0) -> None:
        self._bowl = bowl
        self.space, self.centre = space, np.full(len(space), 0.5)
        sizes = space.n_choices[space.categorical]
        self._choice_columns = space.categorical.repeat(sizes)
        self._choice_positions = np.array([(i + 0.5) / n for n in sizes for i in range(n)])
        # Numeric parameters come first, then one feature for each choice.
        self.owners = np.append(space.numeric, self._choice_columns)
        self.n_rotated = len(space.numeric) if len(space.numeric) <= MAX_ROTATED else 0

    def enter(self, positions: Array) -> Array:
        return positions - self.centre

    def leave(self, local: Array) -> Array:
        return local + self.centre

    def features(self, positions: Array) -> Array:
        """What a model sees. A parameter that is switched off sits at the centre."""
        off, numeric = np.isnan(positions), self.space.numeric
        local = self.enter(np.where(off, self.centre, positions.clip(-1, 2)))[:, numeric]
        features = np.zeros((len(positions), len(self.owners) + 1))
        features[:, : len(numeric)] = local.clip(-100, 100)  # further out, distances lose precision
        if len(self._choice_columns):
            chosen = np.abs(positions[:, self._choice_columns] - self._choice_positions) < 1e-9
            features[:, len(numeric) : -1] = chosen * self.choice_weight
        if self._bowl and len(numeric):
            # A uniform coordinate's square has mean 1/12 and variance 1/180.
            bowl = ((local**2 - 1 / 12) * ~off[:, numeric]).sum(axis=1)
            features[:, -1] = bowl * (self._bowl * (180 / len(numeric)) ** 0.5)
        return features

    def select(self, points: Array, numbers: Array, limit: int) -> Array:
        """Indexes into `numbers` to learn from: the first two thirds, then a spread of the rest."""
        if len(numbers) <= limit:
            return np.arange(len(numbers))
        n_first = 2 * limit // 3
        rest = np.linspace(n_first, len(numbers) - 1, limit - n_first)
        return np.append(np.arange(n_first), rest.astype(int))


class CloseFrame(WideFrame):
    is_close = True
    choice_weight = 5.0

    def __init__(self, space: Space, points: Array, ranked: Array) -> None:
        super().__init__(space)
        numeric = space.numeric
        n_best = CLOUD * min(len(numeric), MAX_ROTATED) + 4
        cloud = fill_unused(space.to_positions(points[ranked[:n_best]]), self.centre).clip(0, 1)
        self.centre = cloud[0]
        offsets = (cloud - self.centre)[:, numeric]
        variances = (offsets**2).mean(axis=0)
        cells = np.where(space.n_values > 0, 0.5 / np.maximum(space.n_values, 1), 1e-14)[numeric]
        floor, axes = cells**2 + 1e-10 * variances.sum(), np.eye(len(numeric))
        variances += floor
        if self.n_rotated:
            variances, axes = np.linalg.eigh(offsets.T @ offsets / len(offsets) + np.diag(floor))
            axes *= np.copysign(1, axes.sum(axis=0))  # LAPACK's signs can flip on a rounding
        self._stretch, self._shrink = np.eye(len(space)), np.eye(len(space))
        self._stretch[np.ix_(numeric, numeric)] = (axes * np.sqrt(variances)).T
        self._shrink[np.ix_(numeric, numeric)] = axes / np.sqrt(variances)

    def enter(self, positions: Array) -> Array:
        return product(positions - self.centre, self._shrink)

    def leave(self, local: Array) -> Array:
        return product(local, self._stretch) + self.centre

    def select(self, points: Array, numbers: Array, limit: int) -> Array:
        """Indexes of the trials nearest to the first one in `numbers`."""
        features = self.features(self.space.to_positions(points[numbers[: 16 * CAPACITY]]))
        offsets = features - features[:1]
        return np.sort(np.einsum("ij,ij->i", offsets, offsets).argsort(kind="stable")[:limit])
