"""scikit-learn's estimators and metrics that declare Array API support, and data for them."""

import numpy as np
from sklearn import metrics
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import (
    LogisticRegression,
    PoissonRegressor,
    Ridge,
    RidgeClassifier,
    RidgeClassifierCV,
    RidgeCV,
)
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import FeatureUnion, make_pipeline
from sklearn.preprocessing import (
    Binarizer,
    KernelCenterer,
    LabelEncoder,
    MinMaxScaler,
    Normalizer,
    PolynomialFeatures,
    StandardScaler,
)

_CONVERGED = {"tol": 1e-9, "max_iter": 1000}
_ALPHAS, _CS = {"alpha": [0.1, 30.0]}, {"C": [0.001, 1.0]}

#: The 21 that declare support with their default parameters; a search counts for a regressor and for a classifier.
DECLARED = {
    "Binarizer": Binarizer(),
    "FeatureUnion": FeatureUnion([("scale", StandardScaler()), ("range", MinMaxScaler())]),
    "GaussianNB": GaussianNB(),
    "GridSearchCV(LogisticRegression)": GridSearchCV(LogisticRegression(**_CONVERGED), _CS, cv=2, error_score="raise"),
    "GridSearchCV(Ridge)": GridSearchCV(Ridge(), _ALPHAS, cv=2, error_score="raise"),
    "KernelCenterer": KernelCenterer(),
    "LabelEncoder": LabelEncoder(),
    "LinearDiscriminantAnalysis": LinearDiscriminantAnalysis(),
    "LogisticRegression": LogisticRegression(**_CONVERGED),
    "MinMaxScaler": MinMaxScaler(),
    "Normalizer": Normalizer(),
    "Nystroem": Nystroem(n_components=10, random_state=0),
    "PCA": PCA(),
    "PoissonRegressor": PoissonRegressor(**_CONVERGED),
    "PolynomialFeatures": PolynomialFeatures(),
    "RandomizedSearchCV(LogisticRegression)": RandomizedSearchCV(
        LogisticRegression(**_CONVERGED), _CS, n_iter=2, cv=2, error_score="raise", random_state=0
    ),
    "RandomizedSearchCV(Ridge)": RandomizedSearchCV(
        Ridge(), _ALPHAS, n_iter=2, cv=2, error_score="raise", random_state=0
    ),
    "Ridge": Ridge(),
    "RidgeCV": RidgeCV(),
    "RidgeClassifierCV": RidgeClassifierCV(),
    "StandardScaler": StandardScaler(),
}
#: Those that support it with some parameters only, and a pipeline.
ESTIMATORS = DECLARED | {
    "CalibratedClassifierCV": CalibratedClassifierCV(LinearDiscriminantAnalysis(), method="temperature", cv=2),
    "GaussianMixture": GaussianMixture(2, init_params="random", reg_covar=0.5, random_state=0),
    "RidgeClassifier": RidgeClassifier(solver="svd"),
    "Pipeline": make_pipeline(StandardScaler(), PCA(4), LogisticRegression(**_CONVERGED)),
}
#: Why an estimator does not export with a dynamic batch.
NOT_EXPORTED = {
    "LabelEncoder": "it branches on the number of unseen labels, which depends on values",
    "Nystroem": "in float32 it loops over the rows; float64 or a fixed batch exports, on OpenVINO narrowed",
    "CalibratedClassifierCV": "it allocates by `len(X)`; with two classes, a fixed batch exports",
}
METHODS = ("predict", "predict_proba", "decision_function", "transform", "score_samples")


def dataset(name, dtype):
    """Return the arguments of `fit`, in the shapes of scikit-learn's own checks, and sample weights."""
    x, y = make_classification(30, 10, n_informative=6, n_redundant=0, random_state=0)
    x = (x @ x.T if name == "KernelCenterer" else x).astype(dtype)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y)).astype(dtype)
    if name == "LabelEncoder":
        return (y * 3 + 2,), weights
    return (x, (abs(x[:, 0]) + y).astype(dtype) if "Ridge" in name and "Classifier" not in name else y), weights


def _rows(kind, names, **options):
    return {
        name: (getattr(metrics, name, None) or getattr(metrics.pairwise, name), kind, options) for name in names.split()
    }


#: Each metric with the kind of its two arguments, and its options.
METRICS = {
    **_rows("labels", "accuracy_score balanced_accuracy_score cohen_kappa_score confusion_matrix hamming_loss"),
    **_rows("labels", "multilabel_confusion_matrix precision_recall_fscore_support zero_one_loss"),
    **_rows("labels", "f1_score jaccard_score precision_score recall_score", average="macro"),
    **_rows("labels", "fbeta_score", beta=2, average="weighted"),
    **_rows("scores", "average_precision_score brier_score_loss confusion_matrix_at_thresholds d2_brier_score"),
    **_rows("scores", "d2_log_loss_score det_curve log_loss precision_recall_curve roc_curve"),
    **_rows("targets", "d2_absolute_error_score d2_pinball_score d2_tweedie_score explained_variance_score max_error"),
    **_rows("targets", "mean_absolute_error mean_absolute_percentage_error mean_gamma_deviance mean_pinball_loss"),
    **_rows("targets", "mean_poisson_deviance mean_squared_error mean_squared_log_error median_absolute_error"),
    **_rows("targets", "r2_score root_mean_squared_error root_mean_squared_log_error"),
    **_rows("targets", "mean_tweedie_deviance", power=1.5),
    **_rows("points", "additive_chi2_kernel chi2_kernel cosine_distances cosine_similarity euclidean_distances"),
    **_rows("points", "laplacian_kernel linear_kernel manhattan_distances paired_cosine_distances"),
    **_rows("points", "paired_euclidean_distances paired_manhattan_distances pairwise_distances"),
    **_rows("points", "pairwise_distances_argmin pairwise_kernels polynomial_kernel rbf_kernel sigmoid_kernel"),
    **_rows("clusters", "calinski_harabasz_score"),
}


def metric_arguments(kind, dtype):
    rng = np.random.default_rng(1)
    labels, positive = rng.permuted([np.arange(12) % 3] * 2, axis=1), rng.uniform(0.1, 0.9, (2, 12, 4)).astype(dtype)
    return {
        "labels": labels,
        "scores": (labels[0] % 2, positive[0, :, 0]),
        "targets": positive[:, :, 0],
        "points": positive,
        "clusters": (positive[0], labels[0]),
    }[kind]
