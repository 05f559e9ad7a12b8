"""A search space for an SVM, derived from the data so that their units do not matter.

Values are searched as they would be on standardised data, where the built-in priors hold, and then
multiplied into the data's own units.
"""

from typing import Any

import numpy as np
import scipy.sparse
from optuna.distributions import FloatDistribution
from sklearn import svm
from sklearn.base import clone, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array
from sklearn.utils.sparsefuncs import mean_variance_axis

from optuna_swarm._sklearn.parameters import Parameter, ScaledParameter, parse
from optuna_swarm._sklearn.space import SearchSpace

KINDS = svm.SVC, svm.SVR, svm.NuSVC, svm.NuSVR, svm.LinearSVC, svm.LinearSVR
RANGES = {"C": (1e-2, 1e4), "gamma": (1e-4, 1e1), "epsilon": (1e-3, 1.0)}
TYPICAL_N_FEATURES = 10  # of the standardised data that those ranges are for
TYPICAL_GAMMA = 0.01  # for which a linear kernel's C acts like an RBF's
MIN_NU = 0.01
MIN_ITERATIONS, ITERATIONS_PER_ROW = 100_000, 50  # for a solver that had no limit


def svm_space(estimator: Any, X: Any, y: Any) -> SearchSpace:
    """It opens with the estimator's own settings."""
    prefix, model, X = _final_step(estimator, X, y)
    settings = model.get_params()
    total_variance, overall_variance, n_features = _variances(X)
    units = _units(model, total_variance, y)
    parameters: dict[str, Parameter] = {
        name: ScaledParameter(f"scaled_{name}", FloatDistribution(*RANGES[name], log=True), unit)
        for name, unit in units.items()
    }
    if "nu" in settings:
        parameters["nu"] = Parameter("nu", FloatDistribution(*_nu_range(model, y), log=True))
    own = {name: settings[name] for name in parameters}
    gammas = {"scale": 1 / (n_features * overall_variance), "auto": 1 / n_features}
    first_point = {
        each.key: each.nearest(gammas.get(own[name], own[name]))
        for name, each in parameters.items()
    }
    if settings["max_iter"] == -1:
        own["max_iter"] = max(MIN_ITERATIONS, ITERATIONS_PER_ROW * len(y))
        parameters["max_iter"] = parse("max_iter", "max_iter", [own["max_iter"]])
    return SearchSpace(
        [{prefix + name: each for name, each in parameters.items()}],
        first=(first_point, {prefix + name: value for name, value in own.items()}),
    )


def _final_step(estimator: Any, X: Any, y: Any) -> tuple[str, Any, Any]:
    """The SVM, the prefix of its parameters, and the data as it will see them."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        if len(estimator) > 1 and isinstance(last, (*KINDS, Pipeline)):
            X = clone(estimator[:-1]).fit_transform(X, y)
        prefix, model, X = _final_step(last, X, y)
        return f"{name}__{prefix}", model, X
    if not isinstance(estimator, KINDS):
        raise ValueError(
            f"SwarmSearchCV derives a space only for scikit-learn's SVMs and pipelines that end in "
            f"one. Give param_distributions for {type(estimator).__name__}."
        )
    return "", estimator, X


def _variances(X: Any) -> tuple[float, float, int]:
    """The sum of the columns' variances, that of all entries together, and how many columns."""
    X = check_array(X, accept_sparse="csr", dtype=float)
    if scipy.sparse.issparse(X):
        means, variances = mean_variance_axis(X, axis=0)
    else:
        means, variances = X.mean(axis=0), X.var(axis=0)
    return variances.sum() or 1.0, variances.mean() + means.var() or 1.0, X.shape[1]


def _units(model: Any, total_variance: float, y: Any) -> dict[str, float]:
    """For each parameter that the model uses, what 1 on standardised data comes to on these."""
    kernel = getattr(model, "kernel", "linear")
    target_unit = (float(np.std(np.asarray(y, float))) or 1.0) if is_regressor(model) else 1.0
    gamma_unit = TYPICAL_N_FEATURES / total_variance
    units = {}
    if not isinstance(model, svm.NuSVC):
        units["C"] = target_unit * (TYPICAL_GAMMA * gamma_unit if kernel == "linear" else 1)
    if kernel in ("rbf", "poly", "sigmoid"):
        units["gamma"] = gamma_unit
    if isinstance(model, svm.SVR | svm.LinearSVR):
        units["epsilon"] = target_unit
    return units


def _nu_range(model: Any, y: Any) -> tuple[float, float]:
    """A classifier's is feasible only below twice the rarest class's share of any pair."""
    if is_regressor(model):
        return MIN_NU, 1.0
    counts = np.unique(y, return_counts=True)[1]
    high = 0.9 * 2 * counts.min() / (counts.min() + counts.max())  # with room for uneven folds
    return float(min(MIN_NU, high / 10)), float(high)
