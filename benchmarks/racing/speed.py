"""CPU time to reach the result of 30 plain TPE trials, with race() and with its rivals."""

import contextlib
import warnings
from dataclasses import dataclass

import numpy as np

from benchmarks.racing.searches import SEARCHES, Finished, Stopwatch
from benchmarks.racing.tasks import MODELS, Task
from benchmarks.runs import Budget, Figures, Problem, Series, collect
from benchmarks.samplers import make_parser, quiet
from benchmarks.tables import print_table

BUDGET = Budget(1, 30)
CASES = [*((model, n_rows) for n_rows in (300, 2500) for model in MODELS), ("SVC", 8000)]
MARGINS = np.array([1.005, 1.01, 1.02])  # the targets, over TPE's median final loss
MISSED = 1.5  # a run that does not reach a target in TPE's time counts as this many times that


@dataclass(frozen=True, eq=False)
class Timed(Problem):
    """With no limit in seconds, it runs the budget's trials."""

    model: str
    n_rows: int
    seconds: float = np.inf
    target: float = -np.inf

    def solve(self, method: str, seed: int) -> Figures:
        quiet()
        task = Task(self.model, self.n_rows)
        n_results = self.budget.evaluations if self.seconds == np.inf else np.inf
        watch = Stopwatch(self.seconds, self.target, n_results)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with contextlib.suppress(Finished):
                SEARCHES[method](task, seed, watch)
            held_out = task.held_out_loss(watch.best_params)
        return {"clock": watch.seconds, "losses": watch.losses, "held_out": held_out}


def seconds_to_targets(runs: list[Figures], timed: Timed) -> float:
    """A geometric mean over the runs and the targets."""
    targets = timed.target / MARGINS[0] * MARGINS
    seconds = [
        run["clock"][run["losses"] <= target].min(initial=MISSED * timed.seconds)
        for run in runs
        for target in targets
    ]
    return float(np.exp(np.log(seconds).mean()))


def main() -> None:
    parser = make_parser("benchmarks.racing.speed", __doc__, list(SEARCHES))
    parser.add_argument("--rows", type=int, nargs="+", default=[300, 2500, 8000], help="sizes")
    parser.set_defaults(seeds=3)
    options = parser.parse_args()
    others = [name for name in options.samplers if name != "TPE"]

    def runs_of(problem: Timed, names: list[str], fresh: bool) -> dict[str, list[Figures]]:
        plan = [Series(problem, name, options.seeds) for name in names]
        return collect(plan, options.results / "racing", options.jobs, fresh)[problem]

    speeds, held_out = [], []
    for model, n_rows in [case for case in CASES if case[1] in options.rows]:
        name = f"{model}, {n_rows}"
        is_fresh = options.fresh and "TPE" in options.samplers
        runs = runs_of(Timed(name, BUDGET, model, n_rows), ["TPE"], is_fresh)
        seconds, loss = np.median(
            [(r["clock"][-1], r["losses"].min()) for r in runs["TPE"]], axis=0
        )
        timed = Timed(name, BUDGET, model, n_rows, seconds, loss * MARGINS[0])
        runs |= runs_of(timed, others, options.fresh)
        needed = {search: seconds_to_targets(each, timed) for search, each in runs.items()}
        sooner = {search: f"{needed['TPE'] / needed[search]:.1f}" for search in others}
        speeds.append({"Model, rows": name, "TPE": f"{needed['TPE']:.1f} s"} | sooner)
        losses = {s: f"{np.median([r['held_out'] for r in each]):.4f}" for s, each in runs.items()}
        held_out.append({"Model, rows": name} | losses)
    print_table("TPE's CPU time to the targets, and how many times sooner the others are", speeds)
    print_table("Median held-out loss", held_out)


if __name__ == "__main__":
    main()
