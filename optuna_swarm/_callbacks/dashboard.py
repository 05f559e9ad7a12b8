"""Put the swarm's figures on a study's page in optuna-dashboard."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import optuna
from optuna.study import Study
from optuna.trial import FrozenTrial

from optuna_swarm._arguments import check_positive
from optuna_swarm._callbacks.figure_storage import fits_in_one_piece, has_room, store_figures
from optuna_swarm._extras import require
from optuna_swarm.visualization._convergence import convergence_figure, objective_series
from optuna_swarm.visualization._diversity import diversity_figure
from optuna_swarm.visualization._layout import Spec
from optuna_swarm.visualization._positions import check_params, positions_figure
from optuna_swarm.visualization._snapshot import Snapshot

_MAX_POINTS, _MIN_POINTS = 500, 30
# A redraw also waits until there is something new to see.
_VISIBLE_GROWTH = 1.05
_STALE_SECONDS = 30.0

_logger = optuna.logging.get_logger(f"optuna.{__name__}")  # obeys optuna's verbosity


class _Drawing(NamedTuple):
    trial_number: int
    ended: float
    seconds: float


class DashboardCallback:
    """A callback for `study.optimize` that shows the swarm in the stock optuna-dashboard.

    It draws after the first trial, then as often as `time_share` and the storage allow. Each
    drawing replaces the last and says which trial it reaches. Call `publish` after `optimize` for
    the final state.

    Args:
        params: One or two parameters for the swarm's figure, as in `plot_swarm`.
        time_share: The share of the running time that drawing may take.

    Example:
        dashboard = DashboardCallback()
        study.optimize(objective, n_trials=100, callbacks=[dashboard])
        dashboard.publish(study)
    """

    def __init__(self, params: Sequence[str] | None = None, *, time_share: float = 0.05) -> None:
        require("optuna_dashboard", "dashboard")
        self.params = check_params(params, at_most=2)
        self.time_share = check_positive("time_share", time_share, maximum=1)
        self._latest: WeakKeyDictionary[Study, _Drawing] = WeakKeyDictionary()

    def __call__(self, study: Study, trial: FrozenTrial) -> None:
        started = time.monotonic()
        if not self._is_due(self._latest.get(study), trial.number, started):
            return
        # Marks the drawing as under way, so that other threads go on with their trials.
        self._latest[study] = _Drawing(trial.number, float("inf"), 0.0)
        try:
            if has_room(study):
                self.publish(study)
        except Exception as error:  # a figure is never worth a running study
            _logger.warning(f"Could not update the dashboard's figures: {error!r}")
        finally:
            ended = time.monotonic()
            self._latest[study] = _Drawing(trial.number, ended, ended - started)

    def publish(self, study: Study) -> None:
        """Bring the study's figures up to date now."""
        snapshot = Snapshot(study)
        figures = {"positions": self._positions(snapshot), "diversity": diversity_figure(snapshot)}
        for index, name in enumerate(_objective_names(study)):
            series = objective_series(snapshot, index)
            figures[f"convergence-{index}"] = convergence_figure([series], name)
        store_figures(study, {name: _for_either_theme(each) for name, each in figures.items()})

    def _positions(self, snapshot: Snapshot) -> Spec:
        """With fewer points where long labels would not let it be stored in one piece."""
        max_points = _MAX_POINTS
        while True:
            figure = positions_figure(snapshot, self.params, max_points)
            if fits_in_one_piece(figure) or max_points <= _MIN_POINTS:
                return figure
            max_points //= 2

    def _is_due(self, last: _Drawing | None, trial_number: int, now: float) -> bool:
        if last is None:
            return True
        waited = now - last.ended
        affordable = waited >= last.seconds * (1 / self.time_share - 1)
        visible = trial_number >= last.trial_number * _VISIBLE_GROWTH or waited >= _STALE_SECONDS
        return affordable and visible

    def __getstate__(self) -> dict[str, Any]:
        return {"params": self.params, "time_share": self.time_share}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _latest=WeakKeyDictionary())


def _objective_names(study: Study) -> list[str]:
    count = len(study.directions)
    numbered = [f"Objective {index}" for index in range(count)]
    return study.metric_names or (numbered if count > 1 else ["Objective Value"])


def _for_either_theme(figure: Spec) -> Spec:
    """The dashboard shows a stored figure unchanged on its light and its dark page."""
    layout, clear = figure["layout"], "rgba(0,0,0,0)"
    layout.update(paper_bgcolor=clear, plot_bgcolor=clear, font={"color": "#808080", "size": 13})
    layout["uirevision"] = "swarm"  # a redraw keeps the reader's zoom
    for axis in ("xaxis", "yaxis"):
        layout[axis]["gridcolor"] = "rgba(128,128,128,0.2)"
    return figure
