"""Storing figures where optuna-dashboard finds them, without swelling the storage.

`optuna_dashboard.save_plotly_graph_object` writes 2,045 characters at a time: a reader can meet
half a figure, and two workers can leave a mix of both of theirs. We use its format with pieces so
large that nearly every figure is one atomic write.
"""

import json
from collections.abc import Mapping
from typing import Any

from optuna.storages import GrpcStorageProxy, JournalStorage
from optuna.study import Study
from optuna.trial import FrozenTrial

from optuna_swarm.visualization._layout import Spec

PREFIX = "dashboard:plot_data:swarm-"
DRAWN_AT = "optuna_swarm:figures_drawn_at"  # the number of trials at the latest drawing
PIECE = 32_000  # characters: escaping can double them, and a MySQL text column holds 65,535
MAX_SHARE = 0.6  # of what the trials add to a journal, which drawings may add
# A little under what Optuna writes to a journal.
BYTES_PER_TRIAL, BYTES_PER_PARAMETER, BYTES_PER_ENTRY = 300, 280, 130


def store_figures(study: Study, figures: Mapping[str, Spec]) -> None:
    storage, study_id = study._storage, study._study_id
    stored = storage.get_study_system_attrs(study_id)
    attrs: dict[str, Any] = {}
    for name, figure in figures.items():
        text, prefix = _to_json(figure), f"{PREFIX}{name}:"
        # The dashboard joins all the pieces that it finds, so any that are left over are emptied.
        attrs |= {key: "" for key in stored if key.startswith(prefix)}
        for index, start in enumerate(range(0, len(text), PIECE)):
            attrs[f"{prefix}{index}"] = text[start : start + PIECE]
    attrs[DRAWN_AT] = storage.get_n_trials(study_id)
    for key, value in attrs.items():
        if stored.get(key) != value:
            storage.set_study_system_attr(study_id, key, value)


def fits_in_one_piece(figure: Spec) -> bool:
    return len(_to_json(figure)) <= PIECE


def has_room(study: Study) -> bool:
    """A journal keeps every write, so there the trials since the last drawing must outweigh it.

    That drawing may be any worker's. A proxy may have a journal behind it.
    """
    if not isinstance(study._storage, JournalStorage | GrpcStorageProxy):
        return True
    stored = study._storage.get_study_system_attrs(study._study_id)
    drawing = [text for key, text in stored.items() if key.startswith(PREFIX)]
    new_trials = study.get_trials(deepcopy=False)[stored.get(DRAWN_AT, 0) :]
    return not drawing or len(json.dumps(drawing)) <= MAX_SHARE * sum(map(_bytes, new_trials))


def _to_json(figure: Spec) -> str:
    return json.dumps(figure, separators=(",", ":"), allow_nan=False)


def _bytes(trial: FrozenTrial) -> int:
    n_entries = len(trial.user_attrs) + len(trial.system_attrs) + len(trial.intermediate_values)
    return BYTES_PER_TRIAL + BYTES_PER_PARAMETER * len(trial.params) + BYTES_PER_ENTRY * n_entries
