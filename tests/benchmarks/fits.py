"""Whole scikit-learn fits on wrapped tensors, against the same on raw ones."""

import statistics

import sklearn
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import PolynomialFeatures

import xp_keras
from tests.benchmarks.agreement import disagreement
from tests.benchmarks.measure import Statement, race
from tests.benchmarks.rows import Row
from tests.support.natives import native

#: Each estimator, the method that is timed, and the fitted attributes that are compared, if it returns no array.
FITS = [
    (GaussianMixture(3, init_params="random", random_state=0), "fit", "means_ covariances_ n_iter_"),
    (LinearDiscriminantAnalysis(), "fit", "coef_ intercept_"),
    (LogisticRegression(), "fit", "coef_ intercept_"),
    (PCA(5, svd_solver="full"), "fit", "components_ explained_variance_"),
    (PolynomialFeatures(), "fit_transform", ""),
    (Ridge(solver="svd"), "fit", "coef_ intercept_"),
]


def _data():
    x, y = make_classification(2000, 20, n_informative=10, n_redundant=0, n_classes=3, random_state=0)
    return native("torch", x.astype("float32")), native("torch", y)


def _fitted(statement, attributes):
    result = statement.evaluate()
    return [getattr(result, name) for name in attributes.split()] or result


def fits(_, is_chosen):
    raw = _data()
    sides = [xp_keras.wrap(array) for array in raw], raw
    for estimator, method, attributes in FITS:
        if not is_chosen(name := type(estimator).__name__):
            continue
        scopes = [{"fit": getattr(sklearn.clone(estimator), method), "x": x, "y": y} for x, y in sides]
        statements = [Statement("fit(x, y)", scope) for scope in scopes]
        row = Row(name, call=f"{estimator}.{method}(float32[2000, 20], int64[2000])")
        with sklearn.config_context(array_api_dispatch=True):
            row.problem = disagreement(*[_fitted(statement, attributes) for statement in statements])
            if not row.problem:
                row.ours, row.theirs = race(*statements, rounds=9, budget=0.05, best=statistics.median)
        yield row
