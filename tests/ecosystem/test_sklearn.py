"""scikit-learn gives NumPy's results on the array class of every backend."""

import inspect
import pickle
import warnings

import numpy as np
import pytest
import sklearn
from sklearn.model_selection import cross_validate
from sklearn.utils import all_estimators, get_tags
from sklearn.utils._test_common.instance_generator import _construct_instances
from sklearn.utils.estimator_checks import check_array_api_input
from sklearn.utils.validation import has_fit_parameter

import xp_keras
from tests.ecosystem.estimators import DECLARED, ESTIMATORS, METHODS, METRICS, dataset, metric_arguments
from tests.support.cases import leaves
from tests.support.compare import host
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
@pytest.mark.parametrize("name", DECLARED)
def test_scikit_learns_own_check(wrapping_xp, name, dtype):
    with dispatching():
        pass  # It fails here, and not as a skip, if SciPy's switch is off.
    check_array_api_input(name, DECLARED[name], wrapping_xp.__name__, dtype_name=dtype, check_sample_weight=True)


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
            assert_agrees(xp, got, getattr(reference, method)(data[0]), dtype)
            assert_close(after_pickling, got, rtol=0, atol=_TOLERANCE[dtype] / 100)


@each_dtype
@pytest.mark.parametrize("name", METRICS)
def test_metric_gives_numpys_result(wrapping_xp, name, dtype):
    xp, (metric, kind, options) = wrapping_xp, METRICS[name]
    arguments, weights = metric_arguments(kind, dtype), np.linspace(0.5, 2, 12, dtype=dtype)
    for weighted in [{}] + [{"sample_weight": weights}] * ("sample_weight" in inspect.signature(metric).parameters):
        want = metric(*arguments, **options, **weighted)
        with dispatching():
            got = metric(*map(xp.asarray, arguments), **options, **{key: xp.asarray(weights) for key in weighted})
        for ours, theirs in zip(leaves(got), leaves(want), strict=True):
            assert np.ndim(theirs) == 0 or xp_keras.get_namespace(ours) is xp
            np.testing.assert_allclose(host(ours), theirs, rtol=_TOLERANCE[dtype] / 20, atol=_TOLERANCE[dtype] / 200)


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
