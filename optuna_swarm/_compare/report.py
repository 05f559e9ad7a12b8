"""The result of `compare`: two tables, a verdict and a figure."""

import html
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Literal

import numpy as np
from optuna.study import Study

from optuna_swarm import _statistics as statistics
from optuna_swarm._arguments import check_choice
from optuna_swarm._compare.runs import SETTINGS_KEY
from optuna_swarm._compare.storage import OBJECTIVE
from optuna_swarm._compare.summary import CONFIDENCE, HeldOut, Outcome, summarise
from optuna_swarm._extras import require
from optuna_swarm._study.outcomes import cost_signs
from optuna_swarm.visualization import _layout

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure

type Table = dict[tuple[str, str], list[str]]  # columns, by headings in two lines to fit a terminal


class Comparison:
    """What `compare` found. Print it, or leave it as the last line of a notebook cell.

    Attributes:
        studies: Each sampler's name with its studies, in the order of their seeds.
        baseline: The name of the sampler that the others are judged against.
        n_trials, timeout: The budget of each run; None where there is no limit.
        n_reused: How many runs came from the storage.
    """

    def __init__(
        self,
        studies: dict[str, list[Study]],
        baseline: str,
        n_trials: int | None,
        timeout: float | None = None,
        held_out: HeldOut | None = None,
        reused: Sequence[Study] = (),
    ) -> None:
        self.studies, self.baseline = studies, baseline
        self.n_trials, self.timeout, self.n_reused = n_trials, timeout, len(reused)
        self._n_unchecked = sum(OBJECTIVE not in s.user_attrs[SETTINGS_KEY] for s in reused)
        self._n_seeds, self._has_held_out = len(studies[baseline]), held_out is not None
        self._sign = cost_signs(studies[baseline][0])[0]
        self._outcomes = {
            label: [Outcome(study, n_trials, timeout) for study in runs]
            for label, runs in studies.items()
        }
        self._rows = {
            label: summarise(runs, self._outcomes[baseline], self._sign, len(studies) - 1, held_out)
            for label, runs in self._outcomes.items()
        }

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
        sweep = np.zeros(self._n_seeds), np.ones(self._n_seeds)
        best_case, _ = statistics.win_rate_interval(*sweep, CONFIDENCE, len(rivals))
        if best_case <= 0.5:
            clauses.append(f"n_seeds={self._n_seeds} is too few to show one")
        return "; ".join(clauses) + "."

    def to_dataframe(self) -> "DataFrame":
        """One row for each sampler, indexed by its name."""
        pandas = require("pandas", "all")
        index = pandas.Index(list(self._rows), name="sampler")
        return pandas.DataFrame([asdict(row) for row in self._rows.values()], index=index)

    def plot(self, by: Literal["trials", "seconds"] | None = None) -> "Figure":
        """Each sampler's median best value so far, in a band of half of its runs.

        Args:
            by: What the horizontal axis counts: by default seconds if there was a timeout.
        """
        unit = check_choice(
            "by", by or ("seconds" if self.timeout else "trials"), ["trials", "seconds"]
        )
        bands, medians = [], []
        for index, (label, outcomes) in enumerate(self._outcomes.items()):
            runs = [outcome.progress[unit] for outcome in outcomes]
            moments = np.unique(np.concatenate([run.spent for run in runs]))
            x = moments[_layout.thin(len(moments), _layout.MAX_LINE_POINTS)]
            low, median, high = self._sign * statistics.quartiles([r.best_after(x) for r in runs])
            name, color = _layout.as_text(label), _layout.color(index)
            dash = "dash" if label == self.baseline else "solid"
            group = {"legendgroup": str(index)}
            bands.append(_layout.band(x, low, high, name, color) | group)
            medians.append(_layout.line(x, median, name, color=color, dash=dash) | group)
        traces = [band | {"showlegend": False} for band in bands] + medians
        note = f"Median and middle half of {self._n_seeds} runs; {self._better} is better"
        xaxis = _layout.axis("Seconds")
        if unit == "trials":
            xaxis = _layout.count_axis("Trials", max(len(line["x"]) for line in medians))
        yaxis = _layout.value_axis("Best value so far", traces)
        return _layout.to_plotly(_layout.figure("Sampler comparison", note, traces, xaxis, yaxis))

    def __repr__(self) -> str:
        def aligned(table: Table) -> str:
            columns = []
            for heading, cells in table.items():
                width = max(map(len, [*heading, *cells]))
                columns.append([text.ljust(width) for text in (*heading, "-" * width, *cells)])
            return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))

        notes = "\n".join(textwrap.fill(note, 80) for note in self._notes())
        tables = aligned(self._results()), aligned(self._speeds())
        return "\n\n".join([self._heading, *tables, notes, self.verdict])

    def _repr_html_(self) -> str:
        def tagged(tag: str, texts: Iterable[str]) -> str:
            return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)

        table = self._results() | self._speeds()
        header = [" ".join(heading).strip() for heading in table]
        rows = zip(*table.values(), strict=True)
        body = "".join(f"<tr>{tagged('td', cells)}</tr>" for cells in rows)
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
        limits = {"trials": self.n_trials, "s": self.timeout}
        budget = " or ".join(f"{limit:g} {unit}" for unit, limit in limits.items() if limit)
        return f"Best value after {budget}, {self._n_seeds} seeds ({self._better} is better)"

    def _results(self) -> Table:
        rows = self._rows.values()
        digits = _digits_to_tell_apart({row.median_best for row in rows})

        def value(number: float) -> str:
            return f"{number:.{digits}g}" if np.isfinite(number) else "none"

        table = {
            ("", "Sampler"): list(self._rows),
            ("Median", "best"): [value(row.median_best) for row in rows],
            ("Middle half", "of the runs"): [
                f"{value(row.lower_quartile)} to {value(row.upper_quartile)}" for row in rows
            ],
            ("Win rate", "(interval)"): self._against_baseline(
                f"{r.win_rate:.0%} ({100 * r.win_rate_low:.0f}-{r.win_rate_high:.0%})" for r in rows
            ),
        }
        if self._has_held_out:
            table["Median", "held out"] = [value(row.held_out) for row in rows]
        return table

    def _speeds(self) -> Table:
        rows = self._rows.values()
        return {
            ("", "Sampler"): list(self._rows),
            ("Time", "in all"): [_seconds(row.total_seconds) for row in rows],
            ("Time in", "sampler"): [_seconds(row.sampler_seconds) for row in rows],
            ("Time", "to match"): self._against_baseline(
                _seconds(r.seconds_to_match) for r in rows
            ),
            ("Times sooner", "in trials"): self._against_baseline(
                _ratio(r.sooner_in_trials, r.sooner_in_trials_low, r.sooner_in_trials_high)
                for r in rows
            ),
            ("Times sooner", "in seconds"): self._against_baseline(
                _ratio(r.sooner_in_seconds, r.sooner_in_seconds_low, r.sooner_in_seconds_high)
                for r in rows
            ),
        }

    def _against_baseline(self, cells: Iterable[str]) -> list[str]:
        labelled = zip(self._rows, cells, strict=True)
        return ["baseline" if label == self.baseline else cell for label, cell in labelled]

    def _notes(self) -> list[str]:
        notes = [
            f"Win rate: how often a run beats a run of {self.baseline}. Intervals are "
            f"{CONFIDENCE:.0%}.",
            f"Time to match: until level with {self.baseline}'s final result. Times are per run.",
            "Times sooner: at a result that both reach. Below 1 is later.",
        ]
        if self.n_reused:
            n_runs = self._n_seeds * len(self.studies)
            notes.append(f"Runs reused from the storage: {self.n_reused} of {n_runs}.")
        if self._n_unchecked:
            notes.append(f"Reused with no record of their objective's code: {self._n_unchecked}.")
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


def _rounded(number: float) -> str:
    return f"{number:.2g}" if number < 10 else f"{number:.0f}"


def _seconds(seconds: float) -> str:
    return "never" if np.isnan(seconds) else f"{_rounded(seconds)} s"


def _ratio(estimate: float, low: float, high: float) -> str:
    if np.isnan(estimate):
        return "unknown"
    return f"{_rounded(estimate)} ({_rounded(low)}-{_rounded(high)})"


def _listed(labels: Sequence[str], conjunction: str = "and") -> str:
    return f"{', '.join(labels[:-1])} {conjunction} {labels[-1]}" if labels[1:] else labels[0]


def _digits_to_tell_apart(values: set[float]) -> int:
    for digits in range(4, 10):
        if len({f"{value:.{digits}g}" for value in values}) == len(values):
            return digits
    return 10
