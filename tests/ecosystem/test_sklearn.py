"""scikit-learn gives NumPy's results on the array class of every backend."""

import inspect
import pickle
import warnings

import numpy as np
import pytest
import sklearn
from sklearn.decomposition import PCA
from sklearn.metrics import pairwise_distances
from sklearn.model_selection import cross_validate
from sklearn.utils import all_estimators, get_tags
from sklearn.utils._array_api import move_estimator_to
from sklearn.utils._test_common.instance_generator import _construct_instances
from sklearn.utils.estimator_checks import check_array_api_input
from sklearn.utils.validation import has_fit_parameter

import xp_keras
from tests.ecosystem.estimators import DECLARED, ESTIMATORS, METHODS, METRICS, dataset, metric_arguments
from tests.support.cases import leaves
from tests.support.compare import default_float, host
from tests.support.exporting import exported
from xp_keras.testing import assert_close

pytestmark = pytest.mark.filterwarnings("ignore")
each_dtype = pytest.mark.parametrize("dtype", ["float32", "float64"])
# An optimiser stops when its loss no longer changes, which leaves about half the digits of the solution.
_TOLERANCE = {"float32": 2e-3, "float64": 1e-6}


def dispatching():
    return sklearn.config_context(array_api_dispatch=True)


def assert_agrees(xp, got, want, dtype):
    assert_close(got, xp.asarray(want), rtol=_TOLERANCE[dtype], atol=_TOLERANCE[dtype])


def test_the_list_has_every_estimator_that_declares_support():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        instances = [
            each for name, cls in all_estimators() if name != "FrozenEstimator" for each in _construct_instances(cls)
        ]
    found = [type(each).__name__ for each in instances if get_tags(each).array_api_support]
    assert sorted(found) == sorted(type(each).__name__ for each in DECLARED.values())


@each_dtype
# The check passes a matrix, and so scikit-learn itself does not give it to LabelEncoder.
@pytest.mark.parametrize("name", [name for name in DECLARED if name != "LabelEncoder"])
@pytest.mark.sampled("jax", one_in=40)
def test_scikit_learns_own_check(wrapping_xp, name, dtype):
    # The check's data has rank 8 of 10. With all components, rounding decides whether PCA's inverse exists.
    estimator = PCA(4) if name == "PCA" else DECLARED[name]
    check_array_api_input(name, estimator, wrapping_xp.__name__, dtype_name=dtype, check_sample_weight=True)


@pytest.mark.sampled("torch.wrapped", one_in=3)
@each_dtype
@pytest.mark.parametrize("name", ESTIMATORS)
def test_estimator_gives_numpys_results_with_weights_and_after_pickling(wrapping_xp, name, dtype):
    xp, estimator = wrapping_xp, ESTIMATORS[name]
    data, weights = dataset(name, dtype)
    takes_weights = has_fit_parameter(estimator, "sample_weight") or "Search" in name
    for options in [{}] + [{"sample_weight": weights}] * takes_weights:
        reference = sklearn.clone(estimator).fit(*data, **options)
        with dispatching():
            fitted = sklearn.clone(estimator).fit(
                *map(xp.asarray, data), **{key: xp.asarray(weights) for key in options}
            )
            restored = pickle.loads(pickle.dumps(fitted))
            results = {
                method: [getattr(each, method)(xp.asarray(data[0])) for each in (fitted, restored)]
                for method in METHODS
                if hasattr(reference, method)
            }
        assert results
        for method, (got, after_pickling) in results.items():
            want = getattr(reference, method)(data[0])
            if (name, method) == ("LinearDiscriminantAnalysis", "transform"):
                want = want * np.sign(want[0] * host(got)[0])  # the sign of a singular vector is arbitrary
            if name == "CalibratedClassifierCV" and want.dtype.kind == "f":
                want = want.astype(default_float(xp))  # it allocates its result without a dtype
            assert_agrees(xp, got, want, dtype)
            assert_close(after_pickling, got, rtol=0, atol=_TOLERANCE[dtype] / 100)


@each_dtype
@pytest.mark.parametrize("name", METRICS)
def test_metric_gives_numpys_result(wrapping_xp, name, dtype):
    xp, (metric, kind, options) = wrapping_xp, METRICS[name]
    arguments, weights = metric_arguments(kind, dtype), dataset(name, dtype)[1][:12]
    for weighted in [{}] + [{"sample_weight": weights}] * ("sample_weight" in inspect.signature(metric).parameters):
        want = metric(*arguments, **options, **weighted)
        with dispatching():
            got = metric(*map(xp.asarray, arguments), **options, **{key: xp.asarray(weights) for key in weighted})
        for ours, theirs in zip(leaves(got), leaves(want), strict=True):
            assert np.ndim(theirs) == 0 or xp_keras.get_namespace(ours) is xp
            # Some metrics count in the namespace's default float, which may be float32.
            np.testing.assert_allclose(
                host(ours), theirs, rtol=_TOLERANCE[dtype] / 20, atol=max(_TOLERANCE[dtype] / 200, 2e-7)
            )


@pytest.mark.deep("jax", "tensorflow", "openvino")
@pytest.mark.deep
def test_cross_validation_in_two_processes(wrapping_xp):
    xp, pipeline = wrapping_xp, ESTIMATORS["Pipeline"]
    for dtype in _TOLERANCE:
        data, _ = dataset("Pipeline", dtype)
        want = cross_validate(pipeline, *data, cv=2, scoring="neg_log_loss")
        with dispatching():
            got = cross_validate(
                pipeline,
                *map(xp.asarray, data),
                cv=2,
                scoring="neg_log_loss",
                n_jobs=2,
                return_estimator=True,
                error_score="raise",
            )
        np.testing.assert_allclose(got["test_score"], want["test_score"], rtol=_TOLERANCE[dtype])
        assert xp_keras.get_namespace(*[fitted[-1].coef_ for fitted in got["estimator"]]) is xp


def test_an_estimator_that_holds_openvinos_arrays_exports():
    xp, ((x, y), _) = xp_keras.openvino, dataset("Pipeline", "float32")
    fitted = sklearn.clone(ESTIMATORS["Pipeline"]).fit(x, y)
    with sklearn.config_context(array_api_dispatch=True, assume_finite=True):
        model = exported("openvino", move_estimator_to(fitted, xp, "cpu").predict_proba, x[:4], dynamic_batch=True)
    assert_close(model(x)[0], fitted.predict_proba(x), rtol=1e-4, atol=1e-4)


def test_threads_fill_one_matrix_of_distances(wrapping_xp):
    # With one array, scikit-learn would also clear the diagonal, for each element of which JAX compiles.
    x, y = np.random.default_rng(0).normal(size=(2, 600, 4)).astype("float32")
    want = pairwise_distances(x, y)
    for _ in range(8):
        with dispatching():
            got = pairwise_distances(wrapping_xp.asarray(x), wrapping_xp.asarray(y), n_jobs=2)
        assert_agrees(wrapping_xp, got, want, "float32")
