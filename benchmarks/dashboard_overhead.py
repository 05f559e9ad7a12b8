"""What the callbacks and figures cost: python -m benchmarks.dashboard_overhead"""

import tempfile
import time
from pathlib import Path

import optuna

from optuna_swarm import DashboardCallback, GWOSampler, StopOnPlateau
from optuna_swarm.visualization import plot_convergence, plot_diversity, plot_swarm


def sphere(trial: optuna.Trial) -> float:
    return sum(trial.suggest_float(f"x{index}", -5, 5) ** 2 for index in range(5))


def measure_callback(folder: Path) -> None:
    callback, seconds = DashboardCallback(), []

    def objective(trial: optuna.Trial) -> float:
        time.sleep(0.05)
        return sphere(trial)

    def timed_callback(study: optuna.Study, trial: optuna.trial.FrozenTrial) -> None:
        started = time.perf_counter()
        callback(study, trial)
        seconds.append(time.perf_counter() - started)

    study = optuna.create_study(storage=f"sqlite:///{folder}/s.db", sampler=GWOSampler(seed=0))
    started = time.perf_counter()
    study.optimize(objective, n_trials=500, callbacks=[timed_callback])
    total = time.perf_counter() - started
    print(
        f"DashboardCallback, 500 SQLite trials of 50 ms: {sum(seconds):.1f} s of {total:.1f} s "
        f"({sum(seconds) / total:.1%}), {sum(each > 0.002 for each in seconds)} drawings"
    )


def measure_long_study() -> None:
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed=0))
    study.optimize(sphere, n_trials=10_000)
    plot_swarm(study)  # loads Plotly
    for plot in (plot_convergence, plot_diversity, plot_swarm):
        started = time.perf_counter()
        size = len(plot(study).to_json())
        seconds = time.perf_counter() - started
        print(f"{plot.__name__}, 10,000 trials: {seconds:.2f} s, {size / 1000:.0f} kB")
    last_trial = study.get_trials(deepcopy=False)[-1]
    started = time.perf_counter()
    StopOnPlateau(9_999)(study, last_trial)
    print(f"StopOnPlateau, 10,000 trials: {1000 * (time.perf_counter() - started):.0f} ms a call")


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        measure_callback(Path(folder))
    measure_long_study()
