"""JAX's modes and types."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import xp_keras
import xp_keras.jax as xp


@pytest.fixture
def _in_32_bits():
    with jax.enable_x64(False):
        yield


@pytest.mark.usefixtures("_in_32_bits")
def test_32_bit_mode_is_respected_and_reported():
    assert (xp.asarray([1.0]).dtype, xp.sum(xp.arange(3)).dtype, xp.zeros(1, dtype=xp.float64).dtype) == (
        xp.float32,
        xp.int32,
        xp.float32,
    )
    info = xp.__array_namespace_info__()
    assert not {"int64", "uint64", "float64", "complex128"} & set(info.dtypes())
    assert info.default_dtypes()["indexing"] == xp.int32


@pytest.mark.usefixtures("_in_32_bits")
@pytest.mark.parametrize(
    "make",
    [
        lambda: xp.asarray(np.array([2**40 + 1])),
        lambda: xp.asarray([2**40]),
        lambda: xp.full(1, 2**40),
        lambda: xp.arange(2**40, 2**40 + 2),
        lambda: xp.astype(xp.asarray([2**32 - 1], dtype=xp.uint32), xp.int64),
    ],
)
def test_an_integer_that_does_not_fit_32_bits_raises(make):
    with pytest.raises(OverflowError, match="does not fit int32"):
        make()


@pytest.mark.usefixtures("_in_32_bits")
def test_extras_work_in_32_bit_mode():
    x = np.array([[3, np.nan, 1, 7], [2, 2, 9, 4]], "float32")
    for function in (
        lambda lib, x: lib.nanquantile(x, 0.3, 1),
        lambda lib, x: lib.histogram(x[1], 3, weights=x[1])[0],
        lambda lib, x: lib.unique(x[1:], axis=1),
    ):
        np.testing.assert_allclose(function(xp, xp.asarray(x)), function(np, x), rtol=1e-6)


def test_tracers_have_the_namespace():
    assert jax.grad(lambda x: xp_keras.get_namespace(x).nansum(x * x))(jnp.ones(1)).tolist() == [2]


def test_weak_types_promote_like_scalars_and_are_never_made():
    assert xp.multiply(xp.ones(1, dtype=xp.float16), jnp.asarray(2.0)).dtype == xp.float16
    assert xp.multiply(xp.ones(1, dtype=xp.float16), xp.asarray(2.0)).dtype == xp.float64
