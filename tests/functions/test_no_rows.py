"""Medians and quantiles of an axis whose length a trace leaves open, and which may turn out to be empty."""

import numpy as np
import pytest

import xp_keras
from tests.support import BACKENDS
from tests.support.compare import assert_same, host
from tests.support.exporting import assert_fails
from tests.support.oracles import NUMPY

WEIGHTED = "0.5, 0, method='inverted_cdf', weights=xp.abs(x) + 1"
OF_ANY_NUMBERS = [
    "median(x, 0)",
    "median(x)",
    "nanmedian(x, 0)",
    "quantile(x, 0.3, 0)",
    "percentile(x, 100.0, 0, keepdims=True)",
    "nanquantile(x, 0.3, 0, method='midpoint')",
]
OF_FLOATS = ["quantile(x, 0.3, 0, method='lower')", f"quantile(x, {WEIGHTED})", f"nanquantile(x, {WEIGHTED})"]


def by_openvino(function, example):
    import openvino as ov

    from xp_keras._export.openvino.runtime import EXACT_SETTINGS

    model = xp_keras.openvino.export(function, example, dynamic_batch=True)
    compiled = ov.Core().compile_model(model, "CPU", EXACT_SETTINGS)
    return lambda x: compiled(x).to_tuple()


def by_tensorflow(function, example):
    import tensorflow as tf

    spec = tf.TensorSpec((None, *example.shape[1:]), example.dtype)
    return tf.function(lambda x: function(x), input_signature=[spec], autograph=False)


@pytest.mark.parametrize("backend", [name for name in ("openvino", "tensorflow") if name in BACKENDS])
@pytest.mark.parametrize(("dtype", "calls"), [("float32", OF_ANY_NUMBERS + OF_FLOATS), ("int32", OF_ANY_NUMBERS)])
def test_no_rows_give_nan_and_other_batches_numpys_values(backend, dtype, calls):
    def results(xp, x):
        return [eval(f"xp.{call}", {"xp": xp, "x": x}) for call in calls]

    values = np.array([[3, -1], [1, 7], [4, 2], [-5, 9]], dtype)
    compiler = by_openvino if backend == "openvino" else by_tensorflow
    compiled = compiler(lambda x: results(xp_keras.get_namespace(x), x), values[:3])
    for rows in (1, 4):
        for ours, theirs in zip(compiled(values[:rows]), results(NUMPY, values[:rows]), strict=True):
            assert_same(ours, theirs, dtype="float32")
    if backend == "openvino":
        # A model fails where the plain call raises.
        assert_fails(compiled, values[:0])
        calls = [call for call in calls if not call.startswith(("quantile", "percentile"))]
        compiled = compiler(lambda x: results(xp_keras.get_namespace(x), x), values[:3])
    for call, ours, like in zip(calls, compiled(values[:0]), results(NUMPY, values), strict=True):
        assert host(ours).shape == like.shape, call
        assert np.isnan(host(ours)).all(), call
