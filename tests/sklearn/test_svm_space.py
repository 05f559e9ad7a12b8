"""SwarmSearchCV with no space."""

import numpy as np
import pytest
import scipy.sparse
from sklearn import svm
from sklearn.base import is_classifier
from sklearn.datasets import make_friedman1
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from optuna_swarm import SwarmSearchCV

X, target = make_friedman1(150, 5, noise=0.5, random_state=0)
labels = target > np.quantile(target, 0.7)


def search(estimator, n_iter=20):
    return SwarmSearchCV(estimator, n_iter=n_iter, cv=3, random_state=0)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("estimator", "names"),
    [
        (svm.SVC(), "C gamma max_iter"),
        (svm.SVR(max_iter=9000), "C gamma epsilon"),
        (svm.SVC(kernel="linear"), "C max_iter"),
        (svm.NuSVC(), "gamma nu max_iter"),
        (svm.NuSVR(), "C gamma nu max_iter"),
        (svm.LinearSVC(), "C"),
        (svm.LinearSVR(random_state=0), "C epsilon"),
    ],
    ids=str,
)
def test_every_svm_starts_from_its_own_settings_and_improves(estimator, names):
    y = labels if is_classifier(estimator) else target
    fitted = search(estimator).set_params(error_score="raise").fit(X, y)
    own = cross_val_score(estimator, X, y, cv=3).mean()
    assert list(fitted.best_params_) == names.split()
    assert fitted.cv_results_["mean_test_score"][0] == pytest.approx(own)
    assert fitted.best_score_ > own
    assert fitted.best_estimator_.max_iter > 0


@pytest.mark.parametrize(("x_unit", "y_unit"), [(1, 1), (1e6, 1e-2), (1e-5, 1e7)])
def test_units_do_not_matter(x_unit, y_unit):
    assert search(svm.SVR(), 25).fit((X + 50) * x_unit, target * y_unit).best_score_ > 0.93


def test_a_nested_pipeline_is_measured_after_its_transformers():
    pipeline = Pipeline([("scale", StandardScaler()), ("inner", make_pipeline(svm.SVR()))])
    fitted = search(pipeline).fit(X * 1e6, target)
    assert 1e-4 < fitted.best_params_["inner__svr__gamma"] < 1
    assert fitted.best_score_ > 0.93


def test_sparse_data():
    dense, sparse = (search(svm.SVC(), 4).fit(x, labels) for x in (X, scipy.sparse.csr_matrix(X)))
    assert sparse.cv_results_["params"][3] == pytest.approx(dense.cv_results_["params"][3])


@pytest.mark.parametrize("estimator", [Ridge(), make_pipeline(StandardScaler(), Ridge())])
def test_another_estimator_is_asked_for_a_space(estimator):
    with pytest.raises(ValueError, match="Give param_distributions for Ridge"):
        search(estimator).fit(X, target)
