"""In 32-bit mode, sums by bins keep all digits of float32, under each of JAX's transformations."""

import numpy as np
import pytest

from tests.support import BACKENDS

if "jax" not in BACKENDS:
    pytest.skip("jax is not selected", allow_module_level=True)

import jax

import xp_keras
import xp_keras.jax as xp
from xp_keras._backends.jax.hooks import enable_x64

COUNT = 30_000
VALUES = np.float32([[0.1], [0.7]]).repeat(COUNT, axis=1)
BINS = np.int32([np.arange(COUNT) % 2, np.arange(COUNT) % 3])


@pytest.fixture(autouse=True)
def in_32_bit_mode():
    with enable_x64(False):
        yield


def sums(values, bins):
    return xp.segment_sum(values, bins, 3)


def assert_exact(got, values, bins):
    assert got.dtype == np.float32
    np.testing.assert_allclose(got, np.bincount(bins, values.astype(float), 3), rtol=1.2e-7)


def test_a_long_sum_keeps_its_digits():
    values, bins = xp.asarray(VALUES[0]), xp.asarray(BINS[0])
    for function in (sums, jax.jit(sums), xp_keras.jit(sums), lambda values, bins: xp.bincount(bins, values, 3)):
        assert_exact(function(values, bins), VALUES[0], BINS[0])
    assert_exact(sums(values * 1j, bins).imag, VALUES[0], BINS[0])
    assert_exact(jax.jvp(lambda x: sums(x, bins), (values,), (values,))[1], VALUES[0], BINS[0])


@pytest.mark.parametrize("axes", [(0, None), (None, 0), (0, 0)])
def test_each_row_of_a_batch_has_its_own_bins(axes):
    arrays = [each[0] if axis is None else each for each, axis in zip((VALUES, BINS), axes, strict=True)]
    for row, got in enumerate(jax.vmap(sums, axes)(*map(xp.asarray, arrays))):
        assert_exact(got, *[each if each.ndim == 1 else each[row] for each in arrays])


def test_each_value_gets_the_gradient_of_its_bin():
    slopes = jax.grad(lambda x: sums(x, xp.asarray(BINS[1])) @ xp.asarray([2.0, 3.0, 5.0]))(xp.asarray(VALUES[0]))
    assert slopes.tolist() == [2, 3, 5] * (COUNT // 3)
