"""Real models on real data, and BBOB functions, as objectives to minimise."""

import warnings
from collections.abc import Callable
from functools import cache, partial

import ioh
import numpy as np
from optuna import Trial
from sklearn import datasets
from sklearn.base import BaseEstimator, is_classifier
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import cross_val_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC, SVR

type Objective = Callable[[Trial], float]
ROWS = 300  # of each data set, so that thousands of fits take minutes


@cache
def load(name: str) -> tuple[np.ndarray, np.ndarray]:
    """A sample of a data set that scikit-learn ships."""
    if name == "cancer size":  # a second real regression: tumour area from its shape and texture
        table = datasets.load_breast_cancer()
        sizes = [
            any(word in f for word in ("radius", "perimeter", "area")) for f in table.feature_names
        ]
        X, y = table.data[:, np.logical_not(sizes)], np.log(table.data[:, 3])
    else:
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    rows = np.random.default_rng(0).permutation(len(y))[:ROWS]
    return X[rows], y[rows]


def svr(trial: Trial) -> BaseEstimator:
    return SVR(
        C=trial.suggest_float("C", 1e-2, 1e2, log=True),
        epsilon=trial.suggest_float("epsilon", 1e-3, 1, log=True),
        gamma=trial.suggest_float("gamma", 1e-4, 10, log=True),
    )


def svc(trial: Trial) -> BaseEstimator:
    return SVC(
        C=trial.suggest_float("C", 1e-2, 1e4, log=True),
        gamma=trial.suggest_float("gamma", 1e-5, 10, log=True),
    )


def boosting(trial: Trial) -> BaseEstimator:
    return HistGradientBoostingClassifier(
        learning_rate=trial.suggest_float("learning_rate", 1e-2, 1, log=True),
        max_leaf_nodes=trial.suggest_int("max_leaf_nodes", 2, 16, log=True),
        min_samples_leaf=trial.suggest_int("min_samples_leaf", 2, 60, log=True),
        l2_regularization=trial.suggest_float("l2_regularization", 1e-3, 100, log=True),
        max_features=trial.suggest_float("max_features", 0.05, 1),
        max_iter=15,
        max_bins=31,
        random_state=0,
    )


def forest(trial: Trial) -> BaseEstimator:
    return RandomForestRegressor(
        max_depth=trial.suggest_int("max_depth", 2, 32, log=True),
        max_features=trial.suggest_float("max_features", 0.05, 1),
        min_samples_leaf=trial.suggest_int("min_samples_leaf", 1, 30),
        min_samples_split=trial.suggest_int("min_samples_split", 2, 30),
        n_estimators=10,
        random_state=0,
    )


def mlp(trial: Trial) -> BaseEstimator:
    width, depth = trial.suggest_int("width", 4, 64, log=True), trial.suggest_int("depth", 1, 2)
    return MLPClassifier(
        hidden_layer_sizes=(width,) * depth,
        activation=trial.suggest_categorical("activation", ["relu", "tanh", "logistic"]),
        alpha=trial.suggest_float("alpha", 1e-5, 10, log=True),
        learning_rate_init=trial.suggest_float("learning_rate", 1e-4, 0.3, log=True),
        batch_size=trial.suggest_int("batch_size", 32, 110, log=True),
        max_iter=12,
        random_state=0,
    )


def tuning(suggest: Callable[[Trial], BaseEstimator], data: str, scoring: str) -> Objective:
    def objective(trial: Trial) -> float:
        X, y = load(data)
        model = make_pipeline(StandardScaler(), suggest(trial))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            y = y if is_classifier(model) else scale(y)
            return -cross_val_score(model, X, y, cv=3, scoring=scoring).mean()

    return objective


def bbob(function: int, n_params: int) -> Objective:
    """One shifted and rotated instance."""
    f = ioh.get_problem(function, 71, n_params)
    return lambda t: f([t.suggest_float(f"x{i}", -5, 5) for i in range(n_params)]) - f.optimum.y


def _models(suggest: Callable, scoring: str, *data: str) -> dict[str, Callable[[], Objective]]:
    return {name: partial(tuning, suggest, name, scoring) for name in data}


FAMILIES: dict[str, dict[str, Callable[[], Objective]]] = {
    "svr": _models(svr, "neg_mean_squared_error", "diabetes", "cancer size"),
    "svc": _models(svc, "accuracy", "breast_cancer", "digits"),
    "boosting": _models(boosting, "neg_log_loss", "breast_cancer"),
    "forest": _models(forest, "neg_mean_squared_error", "diabetes", "cancer size"),
    "mlp": _models(mlp, "neg_log_loss", "digits"),
    "bbob": {
        f"f{function}, {n}-D": partial(bbob, function, n)
        for function, n in [(4, 5), (5, 8), (11, 4), (16, 3), (19, 6), (20, 4)]
    },
}
