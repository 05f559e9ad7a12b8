"""The result of `compare`: a table, a verdict and a figure."""

import html
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import numpy as np
from optuna.study import Study
from optuna.trial import TrialState

from optuna_swarm import _statistics as statistics
from optuna_swarm._compare.runs import SECONDS_KEY
from optuna_swarm._extras import require
from optuna_swarm._study.outcomes import best_so_far, cost_signs, violation
from optuna_swarm.visualization import _layout

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure

CONFIDENCE = 0.95
_HEADER = (  # in two lines, to fit a terminal
    ("", "Median", "Middle half", "Win rate", "Trials", "Time in"),
    ("Sampler", "best", "of the runs", "(interval)", "to match", "sampler"),
)


@dataclass(frozen=True)
class _Row:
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


class Comparison:
    """What `compare` found. Print it, or leave it as the last line of a notebook cell.

    Attributes:
        studies: Each sampler's name with its studies, in the order of their seeds.
        baseline: The name of the sampler that the others are judged against.
        n_trials: The budget of each run.
    """

    def __init__(self, studies: dict[str, list[Study]], baseline: str, n_trials: int) -> None:
        self.studies = studies
        self.baseline = baseline
        self.n_trials = n_trials
        self._n_seeds = len(studies[baseline])
        self._sign = cost_signs(studies[baseline][0])[0]
        self._curves = {
            label: np.array([best_so_far(study, n_trials) for study in runs])
            for label, runs in studies.items()
        }
        self._rows = {label: self._summarize(label) for label in studies}

    @property
    def verdict(self) -> str:
        """One sentence. It names a winner only where a win rate's interval excludes 50%."""
        if all(row.n_runs_without_result == self._n_seeds for row in self._rows.values()):
            return "There is no clear difference: no run found a feasible, finite value."
        rivals = {label: row for label, row in self._rows.items() if label != self.baseline}
        better = [label for label, row in rivals.items() if row.win_rate_low > 0.5]
        worse = [label for label, row in rivals.items() if row.win_rate_high < 0.5]
        unclear = [label for label in rivals if label not in better + worse]
        clauses = [
            f"{_listed(labels)} {'is' if len(labels) == 1 else 'are'} {word} than {self.baseline}"
            for labels, word in ((better, "better"), (worse, "worse"))
            if labels
        ]
        if unclear:
            opening = "there" if clauses else "There"
            pair = f"{self.baseline} and {_listed(unclear, 'or')}"
            clauses.append(f"{opening} is no clear difference between {pair}")
        best_case, _ = self._interval(np.zeros(self._n_seeds), np.ones(self._n_seeds))
        if best_case <= 0.5:
            clauses.append(f"n_seeds={self._n_seeds} is too few to show one")
        return "; ".join(clauses) + "."

    def to_dataframe(self) -> "DataFrame":
        """One row for each sampler, indexed by its name."""
        pandas = require("pandas", "all")
        index = pandas.Index(list(self._rows), name="sampler")
        return pandas.DataFrame([asdict(row) for row in self._rows.values()], index=index)

    def plot(self) -> "Figure":
        """Each sampler's median best value after each trial, in a band of half of its runs."""
        shown = _layout.thin(self.n_trials, _layout.MAX_LINE_POINTS)
        bands, medians = [], []
        for index, (label, curves) in enumerate(self._curves.items()):
            low, median, high = self._sign * statistics.quartiles(curves[:, shown])
            name, color = _layout.as_text(label), _layout.color(index)
            dash = "dash" if label == self.baseline else "solid"
            group = {"legendgroup": str(index)}
            bands.append(_layout.band(shown + 1, low, high, name, color) | group)
            medians.append(_layout.line(shown + 1, median, name, color=color, dash=dash) | group)
        traces = [band | {"showlegend": False} for band in bands] + medians
        note = f"Median and middle half of {self._n_seeds} runs; {self._better} is better"
        xaxis = _layout.count_axis("Trials", self.n_trials)
        yaxis = _layout.value_axis("Best value so far", traces)
        return _layout.to_plotly(_layout.figure("Sampler comparison", note, traces, xaxis, yaxis))

    def __repr__(self) -> str:
        table = [*_HEADER, *self._table()]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        table.insert(len(_HEADER), ["-" * width for width in widths])
        lines = ["  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table]
        notes = "\n".join(textwrap.fill(note, 80) for note in self._notes())
        return "\n\n".join([self._heading, "\n".join(lines), notes, self.verdict])

    def _repr_html_(self) -> str:
        def tagged(tag: str, texts: Iterable[str]) -> str:
            return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)

        header = [" ".join(words).strip() for words in zip(*_HEADER, strict=True)]
        body = "".join(f"<tr>{tagged('td', cells)}</tr>" for cells in self._table())
        return (
            # These classes keep a notebook from reading $...$ in a name as TeX.
            f'<div class="tex2jax_ignore mathjax_ignore">{tagged("p", [self._heading])}'
            f"<table cellpadding='6'><thead><tr>{tagged('th', header)}</tr></thead>"
            f"<tbody>{body}</tbody></table>"
            f"<p>{tagged('small', [' '.join(self._notes())])}</p>"
            f"<p>{tagged('strong', [self.verdict])}</p></div>"
        )

    @property
    def _better(self) -> str:
        return "lower" if self._sign > 0 else "higher"

    @property
    def _heading(self) -> str:
        size = f"{self.n_trials} trials, {self._n_seeds} seeds"
        return f"Best value after {size} ({self._better} is better)"

    def _interval(self, costs: np.ndarray, rival_costs: np.ndarray) -> tuple[float, float]:
        return statistics.win_rate_interval(costs, rival_costs, CONFIDENCE, len(self.studies) - 1)

    def _summarize(self, label: str) -> _Row:
        curves, rival_curves = self._curves[label], self._curves[self.baseline]
        final, rival_final = curves[:, -1], rival_curves[:, -1]
        low, median, high = self._sign * statistics.quartiles(final)
        rate = rate_low = rate_high = np.nan
        if label != self.baseline:
            rate = statistics.win_rate(final, rival_final)
            rate_low, rate_high = self._interval(final, rival_final)
        needed = statistics.trials_to_match(curves, rival_curves)
        runs = self.studies[label]
        trials = [t for study in runs for t in study.get_trials(deepcopy=False)[: self.n_trials]]
        return _Row(
            median_best=median,
            lower_quartile=min(low, high),
            upper_quartile=max(low, high),
            win_rate=rate,
            win_rate_low=rate_low,
            win_rate_high=rate_high,
            # Having no result matches nothing, though it ties with a baseline that has none.
            trials_to_match=needed if needed and curves[:, needed - 1].min() < np.inf else np.nan,
            sampler_seconds=float(np.median([study.user_attrs[SECONDS_KEY] for study in runs])),
            n_failed=sum(trial.state == TrialState.FAIL for trial in trials),
            n_pruned=sum(trial.state == TrialState.PRUNED for trial in trials),
            n_infeasible=sum(t.state == TrialState.COMPLETE and violation(t) > 0 for t in trials),
            n_runs_without_result=int(np.sum(final == np.inf)),
        )

    def _table(self) -> list[Sequence[str]]:
        digits = _digits_to_tell_apart({row.median_best for row in self._rows.values()})

        def value(number: float) -> str:
            return "none" if self._sign * number == np.inf else f"{number:.{digits}g}"

        table: list[Sequence[str]] = []
        for label, row in self._rows.items():
            rate = f"{row.win_rate:.0%} ({100 * row.win_rate_low:.0f}-{row.win_rate_high:.0%})"
            cells = [
                label,
                value(row.median_best),
                f"{value(row.lower_quartile)} to {value(row.upper_quartile)}",
                "baseline" if label == self.baseline else rate,
                "never" if np.isnan(row.trials_to_match) else f"{row.trials_to_match:.0f}",
                f"{row.sampler_seconds:.3f} s",
            ]
            table.append(cells)
        return table

    def _notes(self) -> list[str]:
        notes = [
            f"Win rate: how often a run beats a run of {self.baseline}, with joint "
            f"{CONFIDENCE:.0%} intervals.",
            f"Trials to match: until level with {self.baseline}'s final result. Time is per run.",
        ]
        for label, row in self._rows.items():
            counts = {
                "failed": row.n_failed,
                "pruned": row.n_pruned,
                "infeasible": row.n_infeasible,
            }
            if parts := [f"{count} {kind}" for kind, count in counts.items() if count]:
                notes.append(f"Trials of {label}, over all runs: {', '.join(parts)}.")
            if row.n_runs_without_result:
                notes.append(f"Runs of {label} with no result: {row.n_runs_without_result}.")
        return notes


def _listed(labels: Sequence[str], conjunction: str = "and") -> str:
    return f"{', '.join(labels[:-1])} {conjunction} {labels[-1]}" if labels[1:] else labels[0]


def _digits_to_tell_apart(values: set[float]) -> int:
    for digits in range(4, 10):
        if len({f"{value:.{digits}g}" for value in values}) == len(values):
            return digits
    return 10
