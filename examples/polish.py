"""Let the swarm find the right valley, then let L-BFGS-B run to the bottom of it.

The task is to fit a damped oscillation to noisy, simulated measurements. The error has many
valleys along the frequency, and a local method can end in any of them.
"""

import numpy as np
import optuna
from scipy.optimize import minimize

from optuna_swarm import GWOSampler

BOUNDS = {"amplitude": (0.5, 5), "decay": (0, 0.5), "frequency": (1, 20), "phase": (-np.pi, np.pi)}
TRUTH = np.array([2.0, 0.1, 5.0, 1.0])
N_TRIALS = 100


def signal(params: np.ndarray, times: np.ndarray) -> np.ndarray:
    amplitude, decay, frequency, phase = params
    return amplitude * np.exp(-decay * times) * np.sin(frequency * times + phase)


def error(params: np.ndarray, times: np.ndarray, measured: np.ndarray) -> float:
    return np.mean((signal(params, times) - measured) ** 2)


rng = np.random.default_rng(0)
times = rng.uniform(0, 10, size=400)
measured = signal(TRUTH, times) + rng.normal(scale=0.1, size=times.size)
train, test = (times[:200], measured[:200]), (times[200:], measured[200:])


def objective(trial: optuna.Trial) -> float:
    return error(np.array([trial.suggest_float(name, *BOUNDS[name]) for name in BOUNDS]), *train)


optuna.logging.set_verbosity(optuna.logging.WARNING)
study = optuna.create_study(sampler=GWOSampler(seed=0))
study.optimize(objective, n_trials=N_TRIALS)
swarm_best = np.array([study.best_params[name] for name in BOUNDS])

bounds = list(BOUNDS.values())
starts = [swarm_best, *rng.uniform(*np.transpose(bounds), size=(21, len(bounds)))]
polished, *unaided = (minimize(error, x, train, method="L-BFGS-B", bounds=bounds) for x in starts)
typical = sorted(unaided, key=lambda result: result.fun)[len(unaided) // 2]

print(f"{'':26}{'evaluations':>12}{'training MSE':>14}{'held-out MSE':>14}")
for name, params, n_evaluations in [
    ("L-BFGS-B alone (median)", typical.x, typical.nfev),
    ("swarm", swarm_best, N_TRIALS),
    ("swarm, then L-BFGS-B", polished.x, N_TRIALS + polished.nfev),
    ("true parameters", TRUTH, "-"),
]:
    print(f"{name:26}{n_evaluations:>12}{error(params, *train):14.5f}{error(params, *test):14.5f}")
n_matched = sum(result.fun <= 1.01 * polished.fun for result in unaided)
print(f"L-BFGS-B alone did as well, within 1 %, from {n_matched} of {len(unaided)} random starts.")
