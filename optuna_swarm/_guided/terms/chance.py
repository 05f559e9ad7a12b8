"""The score that the terms for success and for feasibility share."""

import numpy as np
from scipy.special import log_ndtr

from optuna_swarm._surrogates.interface import Features, Surrogate
from optuna_swarm._types import Array


def log_chance_below_zero(surrogate: Surrogate, features: Features) -> Array:
    """The log probability that a trial there would show every output below zero."""
    mean, variance = surrogate.predict(features)
    return log_ndtr(-mean / np.sqrt(variance + surrogate.noise)).sum(axis=1)
