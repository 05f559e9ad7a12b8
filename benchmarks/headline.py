"""How much sooner than TPE, in trials and seconds, on real fits that nothing was tuned on?"""

import numpy as np

from benchmarks.racing.tasks import UNSEEN
from benchmarks.racing.timed import Contest, Unit
from benchmarks.samplers import make_parser
from benchmarks.tables import print_table

N_ROWS, N_TRIALS = 1000, 40
N_RESAMPLES = 5000
SEARCHES = ["GWO", "DALSO", "GWO, no priors", "GWO + race", "GWO + warm start"]


def times_sooner(contests: list[Contest], search: str, unit: Unit) -> str:
    """A geometric mean, with a 95 % bootstrap interval for new seeds on these tasks."""
    gains = np.array([c.log_spent("TPE", unit) - c.log_spent(search, unit) for c in contests])
    seeds = np.random.default_rng(0).integers(gains.shape[1], size=(N_RESAMPLES, *gains.shape))
    resampled = np.take_along_axis(gains[None], seeds, axis=2).mean(axis=(1, 2))
    low, high = np.exp(np.quantile(resampled, [0.025, 0.975]))
    return f"{np.exp(gains.mean()):.1f} ({low:.1f}-{high:.1f})"


def held_out_change(contests: list[Contest], search: str) -> str:
    """Of the model that first met the closest target, against that of TPE's whole budget."""
    ratios = [np.mean(c.held_out(search)) / np.mean(c.held_out("TPE")) for c in contests]
    return f"{np.mean(ratios) - 1:+.1%}"


def summarise(contests: list[Contest], search: str) -> dict[str, str]:
    return {
        "Sooner in trials": times_sooner(contests, search, "trials"),
        "Sooner in seconds": times_sooner(contests, search, "seconds"),
        "Held-out loss": held_out_change(contests, search),
    }


def main() -> None:
    parser = make_parser("benchmarks.headline", __doc__, SEARCHES)
    parser.set_defaults(seeds=8)
    options = parser.parse_args()
    contests = {t: Contest(t, N_ROWS, N_TRIALS, options, counts_trials=True) for t in UNSEEN}
    rows = [{"Search": s} | summarise([*contests.values()], s) for s in options.samplers]
    print_table(f"Against {N_TRIALS} trials of TPE, on all tasks", rows)
    rows = [
        {"Task": task} | {s: times_sooner([contest], s, "seconds") for s in options.samplers}
        for task, contest in contests.items()
    ]
    print_table("Sooner in seconds, by task", rows)


if __name__ == "__main__":
    main()
