"""How often does race() discard a candidate that would have won by more than the folds' noise?"""

import warnings
from dataclasses import dataclass

import numpy as np
import optuna

from benchmarks.racing.searches import raced
from benchmarks.racing.tasks import MODELS, Task
from benchmarks.runs import Budget, Figures, Problem
from benchmarks.samplers import SAMPLERS, make_parser, quiet, run_all
from benchmarks.tables import print_table

N_ROWS, BUDGET = 1000, Budget(1, 20)


@dataclass(frozen=True, eq=False)
class Audited(Problem):
    """Every candidate is also cross-validated in full. The noise is the leader's standard error."""

    def solve(self, method: str, seed: int) -> Figures:
        quiet()
        task, study = Task(self.name, N_ROWS), optuna.create_study(sampler=SAMPLERS[method](seed))
        leader, counts = None, {"pruned": 0, "clear winners": 0, "of those, discarded": 0}
        for _ in range(self.budget.evaluations):
            trial = study.ask()
            params = task.suggest(trial)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                losses, is_pruned = task.fold_losses(params), False
                try:
                    study.tell(trial, raced(trial, task, params))
                except optuna.TrialPruned:
                    is_pruned = bool(study.tell(trial, state=optuna.trial.TrialState.PRUNED))
            if leader is not None:
                noise = leader.std(ddof=1) / np.sqrt(len(leader))
                is_clear_winner = losses.mean() < leader.mean() - noise
                counts["pruned"] += is_pruned
                counts["clear winners"] += is_clear_winner
                counts["of those, discarded"] += is_clear_winner and is_pruned
            if leader is None or (not is_pruned and losses.mean() < leader.mean()):
                leader = losses
        return counts


def main() -> None:
    parser = make_parser("benchmarks.racing.discards", __doc__, ["GWO", "TPE"])
    options = parser.parse_args()
    results = run_all([Audited(model, BUDGET) for model in MODELS], options, "discards")
    rows = [
        {
            "Model, sampler": f"{problem.name}, {sampler}",
            "trials": str(len(runs) * BUDGET.evaluations),
        }
        | {key: str(sum(run[key] for run in runs)) for key in runs[0] if key != "seconds"}
        for problem, by_sampler in results.items()
        for sampler, runs in by_sampler.items()
    ]
    print_table(f"Candidates on {N_ROWS:,} rows", rows)


if __name__ == "__main__":
    main()
