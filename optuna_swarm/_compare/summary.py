"""The figures of one contestant, from its runs and the baseline's."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from optuna.study import Study
from optuna.trial import TrialState

from optuna_swarm import _statistics as statistics
from optuna_swarm._compare.runs import SECONDS_KEY
from optuna_swarm._progress import Progress, spent_to_match, times_sooner
from optuna_swarm._study.outcomes import cost_signs, trial_costs, violation

CONFIDENCE = 0.95
CLOCK_RESOLUTION = 1e-6

type HeldOut = Callable[[dict[str, Any]], float]


class Outcome:
    """What one run achieved within its budget."""

    def __init__(self, study: Study, n_trials: int | None, timeout: float | None) -> None:
        trials = [t for t in study.get_trials(deepcopy=False)[:n_trials] if t.state.is_finished()]
        starts = [trial.datetime_start for trial in trials if trial.datetime_start]
        ends = [trial.datetime_complete for trial in trials if trial.datetime_complete]
        elapsed = np.array([(end - starts[0]).total_seconds() for end in ends])
        seconds = np.maximum.accumulate(elapsed.clip(min=CLOCK_RESOLUTION))
        self.total_seconds = float(seconds.max(initial=0))
        self.sampler_seconds: float = study.user_attrs[SECONDS_KEY]
        self.trials = trials[: np.count_nonzero(seconds <= (timeout or np.inf))]
        costs = trial_costs(self.trials, cost_signs(study))[:, 0]
        best = np.minimum.accumulate(costs)
        self.progress = {
            "trials": Progress(best, np.arange(1.0, len(best) + 1)),
            "seconds": Progress(best, seconds[: len(best)]),
        }
        self.final = self.progress["trials"].final
        self.best_params = self.trials[costs.argmin()].params if self.final < np.inf else None


@dataclass(frozen=True)
class Summary:
    """A row of `Comparison.to_dataframe()`. docs/compare.md explains each field."""

    median_best: float
    lower_quartile: float
    upper_quartile: float
    win_rate: float
    win_rate_low: float
    win_rate_high: float
    trials_to_match: float
    sampler_seconds: float
    n_failed: int
    n_pruned: int
    n_infeasible: int
    n_runs_without_result: int
    total_seconds: float
    seconds_to_match: float
    sooner_in_trials: float
    sooner_in_trials_low: float
    sooner_in_trials_high: float
    sooner_in_seconds: float
    sooner_in_seconds_low: float
    sooner_in_seconds_high: float
    held_out: float


def summarise(
    runs: list[Outcome],
    baseline: list[Outcome],
    sign: float,
    n_rivals: int,
    held_out: HeldOut | None,
) -> Summary:
    finals, baseline_finals = ([run.final for run in side] for side in (runs, baseline))
    low, median, high = sign * statistics.quartiles(finals)
    rate = rate_low = rate_high = np.nan
    if runs is not baseline:
        rate = statistics.win_rate(finals, baseline_finals)
        rate_low, rate_high = statistics.win_rate_interval(
            finals, baseline_finals, CONFIDENCE, n_rivals
        )
    speeds: dict[str, Any] = {}
    for unit in "trials", "seconds":
        ours, theirs = ([run.progress[unit] for run in side] for side in (runs, baseline))
        speeds[f"{unit}_to_match"] = spent_to_match(ours, theirs)
        names = (f"sooner_in_{unit}{ending}" for ending in ("", "_low", "_high"))
        speeds.update(zip(names, times_sooner(ours, theirs, CONFIDENCE), strict=True))
    trials = [trial for run in runs for trial in run.trials]
    winners = [dict(run.best_params) for run in runs if run.best_params is not None]
    return Summary(
        median_best=median,
        lower_quartile=min(low, high),
        upper_quartile=max(low, high),
        win_rate=rate,
        win_rate_low=rate_low,
        win_rate_high=rate_high,
        sampler_seconds=float(np.median([run.sampler_seconds for run in runs])),
        total_seconds=float(np.median([run.total_seconds for run in runs])),
        n_failed=sum(trial.state == TrialState.FAIL for trial in trials),
        n_pruned=sum(trial.state == TrialState.PRUNED for trial in trials),
        n_infeasible=sum(t.state == TrialState.COMPLETE and violation(t) > 0 for t in trials),
        n_runs_without_result=len(runs) - len(winners),
        held_out=float(np.median([*map(held_out, winners)])) if held_out and winners else np.nan,
        **speeds,
    )
