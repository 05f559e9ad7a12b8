"""Each way to search, as a loop that runs until its stopwatch ends it."""

import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import optuna
from optuna.pruners import MedianPruner, WilcoxonPruner
from optuna.samplers import TPESampler
from scipy.stats import loguniform
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.model_selection import HalvingRandomSearchCV

from benchmarks.racing.tasks import FOLDS, Task
from optuna_swarm import DALSOSampler, GWOSampler, race

N_HALVING_CANDIDATES = 27
N_EARLIER_STUDIES, N_EARLIER_TRIALS = 2, 30


class Finished(Exception):
    pass


class Stopwatch:
    """Notes when each fully cross-validated loss came.

    It raises `Finished` at the target, or once both the seconds and the trials are spent.
    """

    def __init__(self, seconds: float = 0, n_trials: int = 0, target: float = -np.inf) -> None:
        self._limits = seconds, n_trials, target
        self.seconds: list[float] = []
        self.losses: list[float] = []
        self.best_params: dict[str, Any] = {}
        self.started = time.process_time()

    def note(self, params: dict[str, Any], loss: float = np.inf) -> float:
        if loss < min(self.losses, default=np.inf):
            self.best_params = params
        self.seconds.append(time.process_time() - self.started)
        self.losses.append(loss)
        seconds, n_trials, target = self._limits
        if loss <= target or (self.seconds[-1] > seconds and len(self.losses) >= n_trials):
            raise Finished
        return loss


def plain(trial: optuna.Trial, task: Task, params: dict[str, Any]) -> float:
    return task.fold_losses(params).mean()


def raced(trial: optuna.Trial, task: Task, params: dict[str, Any]) -> float:
    return task.loss(
        race(trial, task.build(params), task.X, task.y, cv=FOLDS, scoring=task.scoring)
    )


def by_fold(trial: optuna.Trial, task: Task, params: dict[str, Any]) -> float:
    """WilcoxonPruner wants each fold's own loss, and the others the mean so far."""
    losses: list[float] = []
    for step, split in enumerate(FOLDS.split(task.X)):
        if losses and trial.should_prune():
            raise optuna.TrialPruned
        losses += task.fold_losses(params, [split]).tolist()
        is_paired = isinstance(trial.study.pruner, WilcoxonPruner)
        trial.report(losses[-1] if is_paired else float(np.mean(losses)), step)
    return float(np.mean(losses))


def study(
    sampler: Callable, score: Callable, pruner: Any, task: Task, seed: int, watch: Stopwatch
) -> None:
    def objective(trial: optuna.Trial) -> float:
        params = task.suggest(trial)
        try:
            return watch.note(params, score(trial, task, params))
        except optuna.TrialPruned:
            watch.note(params)
            raise

    optuna.create_study(sampler=sampler(seed=seed), pruner=pruner).optimize(objective)


class _LogInteger:
    def __init__(self, low: int, high: int) -> None:
        self._continuous = loguniform(low, high)

    def rvs(self, random_state: Any) -> int:
        return round(self._continuous.rvs(random_state=random_state))


def halving(task: Task, seed: int, watch: Stopwatch) -> None:
    """One search after another. Scoring each winner on the common folds is not timed."""
    space = {
        name: (_LogInteger if isinstance(low, int) else loguniform)(low, high)
        for name, (low, high) in task.ranges.items()
    }
    search = HalvingRandomSearchCV(
        task.estimator,
        space,
        n_candidates=N_HALVING_CANDIDATES,
        min_resources="exhaust",
        cv=FOLDS,
        scoring=task.scoring,
        refit=False,
        return_train_score=False,
        random_state=np.random.RandomState(seed),
    )
    while True:
        params, paused = search.fit(task.X, task.y).best_params_, time.process_time()
        loss = task.fold_losses(params).mean()
        watch.started += time.process_time() - paused
        watch.note(params, loss)


def flaml(task: Task, seed: int, watch: Stopwatch) -> None:
    """Its cost-frugal search, told which parameters make a fit cheap."""
    from flaml import CFO, tune

    space = {
        name: tune.lograndint(low, high + 1) if isinstance(low, int) else tune.loguniform(low, high)
        for name, (low, high) in task.ranges.items()
    }
    cheap = {n: task.ranges[n][0] for n in ("n_estimators", "num_leaves") if n in task.ranges}
    tune.run(
        lambda params: {"loss": watch.note(dict(params), task.fold_losses(params).mean())},
        search_alg=CFO(
            space=space, metric="loss", mode="min", low_cost_partial_config=cheap, seed=seed
        ),
        num_samples=-1,
        time_budget_s=1e9,
        verbose=0,
    )


def warm(task: Task, seed: int, watch: Stopwatch) -> None:
    """As in retraining: a study of the same model on other rows comes first, and is not timed."""
    source = earlier_study(task.model, len(task.y), seed % N_EARLIER_STUDIES)
    watch.started = time.process_time()
    study(partial(GWOSampler, source_studies=[source]), plain, None, task, seed, watch)


@cache
def earlier_study(model: str, n_rows: int, seed: int) -> optuna.Study:
    task = Task(model, n_rows, first_row=n_rows)
    earlier = optuna.create_study(sampler=TPESampler(seed=1000 + seed))
    earlier.optimize(lambda trial: plain(trial, task, task.suggest(trial)), N_EARLIER_TRIALS)
    return earlier


def wilcoxon(task: Task, seed: int, watch: Stopwatch) -> None:
    study(TPESampler, by_fold, WilcoxonPruner(), task, seed, watch)


SEARCHES: dict[str, Callable[[Task, int, Stopwatch], None]] = {
    "TPE": partial(study, TPESampler, plain, None),
    "GWO": partial(study, GWOSampler, plain, None),
    "DALSO": partial(study, DALSOSampler, plain, None),
    "GWO, no priors": partial(study, partial(GWOSampler, builtin_priors=False), plain, None),
    "GWO + race": partial(study, GWOSampler, raced, None),
    "GWO + warm start": warm,
    "TPE + Median": partial(study, TPESampler, by_fold, MedianPruner()),
    "TPE + Wilcoxon": wilcoxon,
    "Halving": halving,
    "FLAML": flaml,
}
