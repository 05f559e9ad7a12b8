"""What the acquisition gives a surrogate, and what it may ask of one."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from optuna_swarm._types import Array


class Features(NamedTuple):
    """Positions as a surrogate sees them.

    Attributes:
        coordinates: (n, n_features), between which distances are measured.
        trend: (n, n_trends), features that enter linearly, each times its expected effect.
    """

    coordinates: Array
    trend: Array

    def take(self, rows: Array) -> Features:
        return Features(self.coordinates[rows], self.trend[rows])


class Observations(NamedTuple):
    """What a surrogate learns from.

    Attributes:
        targets: (n, n_outputs), on a scale near 1.
        variances: (n,), of targets that are only estimates, on top of the noise.
    """

    features: Features
    targets: Array
    variances: Array | float = 0.0


class Surrogate(Protocol):
    """A model of targets whose prior mean is zero.

    Attributes:
        noise: (n_outputs,), the variance of an observation about the prediction.
        denoised: the targets as the model believes them to be.
    """

    noise: Array
    denoised: Array

    def predict(self, features: Features) -> tuple[Array, Array]:
        """Mean and variance, each (n, n_outputs), without the noise."""

    def covariances_with(self, others: Features) -> Callable[[Features], Array]:
        """From features to their (n, n_others) posterior covariances, in the first output."""

    def condition_on(self, features: Features, floor: Array | float = ...) -> Array:
        """Take these points as observed at their predicted values, but no lower than `floor`.

        Returns the values taken.
        """
