"""Cross-validated losses of each model, at quasi-random points of a wide box, on each data set."""

import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import joblib
import numpy as np
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy.stats import qmc
from sklearn.model_selection import check_cv, cross_val_score
from sklearn.svm import SVC, SVR
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier, XGBRegressor

from benchmarks.data import DataSet, load
from benchmarks.priors.data import CLASSIFICATION, MORE_FOR_SVMS, REGRESSION

type Build = Callable[..., Any]
MAX_ROWS_FOR_ALL_FOLDS = 1000  # of three; one fold of a larger data set is steady enough


class Recording(NamedTuple):
    """For each point, (n_hyperparameters,), its error rate or mean squared error, and CPU time."""

    points: np.ndarray
    losses: np.ndarray
    seconds: np.ndarray


class Model(NamedTuple):
    """`box` holds each hyperparameter's range, which is sampled on a log scale."""

    classifier: Build | None
    regressor: Build | None
    n_points: int
    box: dict[str, tuple[float, float]]
    max_classes: int = 8
    renamed: Mapping[str, str] = frozendict()  # for the table
    more_data: Sequence[DataSet] = ()


def _both(classifier: Build, regressor: Build, **settings: Any) -> tuple[Build, Build]:
    return partial(classifier, **settings), partial(regressor, **settings)


_SVM = {"C": (1e-2, 1e5), "gamma": (1e-5, 1e2)}
_BOOSTING = {
    "learning_rate": (3e-3, 1.0),
    "n_estimators": (20, 600),
    "subsample": (0.3, 1.0),
    "colsample_bytree": (0.3, 1.0),
    "reg_alpha": (1e-4, 100.0),
    "reg_lambda": (1e-4, 100.0),
}
_TREES = {"max_bin": 63, "n_jobs": 1, "random_state": 0}
MODELS = {
    "svc": Model(partial(SVC, max_iter=100_000), None, 128, _SVM, more_data=MORE_FOR_SVMS),
    "svr": Model(
        None,
        partial(SVR, max_iter=50_000),
        160,
        _SVM | {"epsilon": (1e-3, 2.0)},
        more_data=MORE_FOR_SVMS,
    ),
    "leaf-wise boosting": Model(
        *_both(LGBMClassifier, LGBMRegressor, subsample_freq=1, verbose=-1, **_TREES),
        256,
        _BOOSTING | {"num_leaves": (2, 128), "min_child_samples": (1, 150)},
        max_classes=2,
    ),
    "depth-wise boosting": Model(
        *_both(XGBClassifier, XGBRegressor, **_TREES),
        128,
        _BOOSTING | {"max_depth": (1, 12), "min_child_weight": (0.3, 100.0), "gamma": (1e-4, 10.0)},
        max_classes=2,
        renamed={"gamma": "min_split_loss"},
    ),
}


def hyperparameters(model: Model) -> dict[str, tuple[float, float]]:
    """The box, under the table's names."""
    return {model.renamed.get(name, name): ends for name, ends in model.box.items()}


def data_sets(model: Model) -> list[DataSet]:
    def suits(data: DataSet) -> bool:
        if data.has_classes:
            return model.classifier is not None and load(data)[1].max() < model.max_classes
        return model.regressor is not None

    return list(filter(suits, [*CLASSIFICATION, *REGRESSION, *model.more_data]))


def record(name: str, data: DataSet) -> Recording:
    model, (X, y) = MODELS[name], load(data)
    build, scoring, perfect = (
        (model.classifier, "accuracy", 1)
        if data.has_classes
        else (model.regressor, "neg_mean_squared_error", 0)
    )
    low, high = np.log(list(model.box.values())).T
    design = qmc.Halton(len(low), seed=int(joblib.hash(data.source), 16)).random(model.n_points)
    points = np.exp(qmc.scale(design, low, high))
    is_integer = [isinstance(start, int) for start, _ in model.box.values()]
    points[:, is_integer] = points[:, is_integer].round()
    folds = list(check_cv(3, y, classifier=data.has_classes).split(X, y))
    folds = folds if len(y) <= MAX_ROWS_FOR_ALL_FOLDS else folds[:1]
    scores, clock = [], [time.process_time()]
    with warnings.catch_warnings(), threadpool_limits(1):
        warnings.simplefilter("ignore")
        for point in points:
            values = (int(v) if whole else v for v, whole in zip(point, is_integer, strict=True))
            estimator = build(**dict(zip(model.box, values, strict=True)))
            scores.append(cross_val_score(estimator, X, y, cv=folds, scoring=scoring).mean())
            clock.append(time.process_time())
    return Recording(points, perfect - np.array(scores), np.diff(clock))
