"""`cv_results_`, from a search's stored trials."""

import math
import warnings
from typing import Any

import numpy as np
from optuna.trial import FrozenTrial, TrialState

from optuna_swarm._sklearn.internals import Fold, format_results, report_failures
from optuna_swarm._sklearn.space import SearchSpace
from optuna_swarm._sklearn.stored import stored_folds


class NoUsableScoreError(ValueError, TypeError):
    """Also a TypeError, which scikit-learn expects when data of a wrong type are the cause."""


def collect_results(search: Any, space: SearchSpace, n_candidates: int, n_splits: int) -> Any:
    """Of the first `n_candidates`: a stored study may hold more, from a longer search."""
    trials: list[FrozenTrial] = search.study_.get_trials(deepcopy=False)
    fitted = [(t, folds) for t in trials if (folds := stored_folds(t)) is not None][:n_candidates]
    fits = [fold for _, folds in fitted for fold in folds]
    report_failures(search, fits)
    if not any(trial.state == TrialState.COMPLETE for trial, _ in fitted):
        cause = next(
            (f"A fit failed with:\n{fold['fit_error']}" for fold in fits if fold["fit_error"]),
            "Check that `scoring` suits the estimator and every split.",
        )
        raise NoUsableScoreError(
            f"None of the {len(fitted)} candidates got a usable score: every mean test score is "
            f"NaN or -inf. {cause}"
        )
    table = [fold for _, folds in fitted for fold in _padded(folds, n_splits, like=fits[0])]
    with warnings.catch_warnings():
        if len(fits) < len(table):
            warnings.filterwarnings("ignore", "One or more of the .* scores are non-finite")
        return format_results(search, [space.suggest(trial) for trial, _ in fitted], table)


def _padded(folds: list[Fold], n_splits: int, like: Fold) -> list[Fold]:
    """A fold that a race did not run has NaN scores, and the mean time of those that it did."""
    skipped: Fold = {"fit_error": None}
    for key in like.keys() & {"test_scores", "train_scores"}:
        skipped[key] = (
            dict.fromkeys(like[key], math.nan) if isinstance(like[key], dict) else math.nan
        )
    for key in "fit_time", "score_time":
        skipped[key] = np.mean([fold[key] for fold in folds]) if folds else 0.0
    return folds + [skipped] * (n_splits - len(folds))
