"""Backends switch kernels with the size, and the ones for large arrays have faults of their own."""

import numpy as np
import pytest

import xp_keras
from tests.support.cases import lookup
from tests.support.compare import assert_same
from tests.support.oracles import NUMPY, numpys

_REDUCTIONS = "max min ptp nanmax nanmin argmax argmin sum nansum mean any count_nonzero linalg.vector_norm".split()


def _with_special_values(dtype):
    x = np.random.default_rng(0).integers(1, 9, (90, 100)).astype(dtype)
    x[3, 5], x[10, 20], x[30, 40], x[50, :], x[:, 60] = np.nan, np.inf, -np.inf, np.inf, -np.inf
    return x


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("name", _REDUCTIONS)
def test_reductions_keep_special_values(xp, name, dtype):
    x = _with_special_values(dtype)
    for axis in (None, 0, 1):
        assert_same(lookup(xp, name)(xp.asarray(x), axis=axis), numpys(name)(x, axis=axis))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.deep("torch")
def test_compiled_reductions_keep_special_values(xp):
    def reduce(lib, x):
        return [lookup(lib, name)(x, axis=axis) for name in _REDUCTIONS for axis in (None, 0, 1)]

    x = _with_special_values("float32")
    for got, want in zip(xp_keras.jit(lambda x: reduce(xp, x))(xp.asarray(x)), reduce(NUMPY, x), strict=True):
        assert_same(got, want)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_compiled_elementwise_steps_keep_special_values_ahead_of_a_sum(xp):
    def reduce(lib, x):
        steps = (lib.maximum(x, 2.0), lib.minimum(x, 2.0), lib.clip(x, 2.0, 5.0), lib.exp(-x), lib.tanh(x), lib.sqrt(x))
        return [lib.sum(step, axis=1) for step in steps]

    x = _with_special_values("float32")
    for got, want in zip(xp_keras.jit(lambda x: reduce(xp, x))(xp.asarray(x)), reduce(NUMPY, x), strict=True):
        assert_same(got, want)


def test_a_long_product_of_large_integers_wraps(xp):
    x = np.full((2000, 3), 70_001)
    assert_same(xp.cumulative_prod(xp.asarray(x), axis=0), np.cumprod(x, axis=0))


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize("taps", [[2], [1, -3, 5, 2], [np.inf, 1, 2]], ids=str)
def test_a_long_signal_meets_each_of_a_few_taps(xp, taps, mode):
    signal, taps = np.arange(1, 301, dtype="float32"), np.float32(taps)
    for name in ("convolve", "correlate"):
        got = getattr(xp, name)(xp.asarray(signal), xp.asarray(taps), mode)
        np.testing.assert_array_equal(xp_keras.to_numpy(got), getattr(np, name)(signal, taps, mode), strict=True)
