"""Scoring one candidate at a time with a function that scikit-learn wrote for whole batches."""

import re
import time
from collections.abc import Callable
from typing import Any

from sklearn.base import is_classifier
from sklearn.model_selection import check_cv

Fold = dict[str, Any]  # scikit-learn's record of one fit: scores, times and `fit_error`

_ALL_FAILED = re.compile(r"\s*All the (\d+) fits failed.*?following error:\n(.*)", re.DOTALL)


class _SplitsDrawnOnce:
    """A splitter that repeats its first answer, however `cv` shuffles."""

    def __init__(self, cv: Any, classifier: bool) -> None:
        self._cv = cv
        self._classifier = classifier
        self._splits: list[Any] | None = None

    def split(self, X: Any, y: Any, **params: Any) -> list[Any]:
        if self._splits is None:
            splitter = check_cv(self._cv, y, classifier=self._classifier)
            self._splits = list(splitter.split(X, y, **params))
        return self._splits


class FoldScorer:
    """Wraps `evaluate_candidates` so that all calls share their splits and none is fatal."""

    def __init__(self, search: Any, evaluate_candidates: Callable[..., dict[str, Any]]) -> None:
        self.candidates: list[dict[str, Any]] = []
        self.folds: list[Fold] = []
        # The dict that `fit` will publish as `cv_results_`: the last one that it handed out.
        self.results: dict[str, Any] = {}
        self._evaluate_candidates = evaluate_candidates
        self._error_score = search.error_score
        self._has_train_scores = search.return_train_score
        # `fit` has already stored an iterable of splits, and has used it up if it is a generator.
        is_stored = hasattr(search.cv, "__iter__") and not hasattr(search.cv, "split")
        classifier = is_classifier(search.estimator)
        self._cv = None if is_stored else _SplitsDrawnOnce(search.cv, classifier)

    def score(self, candidate: dict[str, Any], **options: Any) -> list[Fold]:
        start = time.perf_counter()
        try:
            self.results = self._evaluate_candidates([candidate], cv=self._cv, **options)
            folds = self.results.pop("latest_folds")
        except ValueError as error:
            # scikit-learn drops a batch whose fits all fail, and leaves only this message.
            failure = _ALL_FAILED.match(str(error))
            if failure is None or self._error_score == "raise":
                raise
            n_splits = int(failure[1])
            failed = {
                "fit_error": failure[2],
                "fit_time": (time.perf_counter() - start) / n_splits,
                "score_time": 0.0,
                "n_test_samples": 0,
                "test_scores": self._error_score,
            }
            if self._has_train_scores:
                failed["train_scores"] = self._error_score
            folds = [failed.copy() for _ in range(n_splits)]
        self.candidates.append(candidate)
        self.folds.extend(folds)
        return folds
