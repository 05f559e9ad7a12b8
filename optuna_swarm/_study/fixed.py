"""The values in a trial that are not the sampler's to choose."""

from collections.abc import Container
from typing import Any

import numpy as np
from optuna.samplers import BaseSampler, PartialFixedSampler
from optuna.trial import FrozenTrial

from optuna_swarm._space.space import Space
from optuna_swarm._types import Array


def pinned_position(
    space: Space, trial: FrozenTrial, sampler: BaseSampler, free_names: Container[str]
) -> Array | None:
    """The position of the enqueued and fixed parameters, with NaN for the others.

    `sampler` is the study's, which may wrap ours.
    """
    withheld = {n: v for n, v in _fixed_by(sampler).items() if n not in free_names}
    given = {**withheld, **trial.system_attrs.get("fixed_params", {}), **trial.params}
    names = [name for name in given if name in space.columns and name not in space.dependent]
    if not names:
        return None
    point = np.full(len(space), np.nan)
    for name in names:
        column = space.columns[name]
        point[column] = space.axes[column].encode(given[name])
    return space.to_positions(point)


def _fixed_by(sampler: BaseSampler) -> dict[str, Any]:
    """PartialFixedSampler tells the sampler that it wraps nothing of its values."""
    fixed: dict[str, Any] = {}
    for wrapped in vars(sampler).values():
        if isinstance(wrapped, BaseSampler):
            fixed |= _fixed_by(wrapped)
    return fixed | sampler._fixed_params if isinstance(sampler, PartialFixedSampler) else fixed
