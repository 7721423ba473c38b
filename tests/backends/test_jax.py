"""JAX's modes and types."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import xp_keras
import xp_keras.jax as xp
from tests.support import assert_runs
from tests.support.oracles import NUMPY
from tests.support.releases import jax_in_32_bits


@pytest.fixture
def _in_32_bits():
    with jax_in_32_bits():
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
        np.testing.assert_allclose(function(xp, xp.asarray(x)), function(NUMPY, x), rtol=1e-6)


def test_tracers_have_the_namespace():
    assert jax.grad(lambda x: xp_keras.get_namespace(x).nansum(x * x))(jnp.ones(1)).tolist() == [2]


def test_weak_types_promote_like_scalars_and_are_never_made():
    assert xp.multiply(xp.ones(1, dtype=xp.float16), jnp.asarray(2.0)).dtype == xp.float16
    assert xp.multiply(xp.ones(1, dtype=xp.float16), xp.asarray(2.0)).dtype == xp.float64


def _column_sums(m, p):
    lib = xp_keras.get_namespace(m)
    return lib.sum(lib.matmul(m, p.T), axis=0)


@pytest.mark.parametrize(
    "transform",
    [
        xp_keras.jit,
        jax.jit,
        lambda f: jax.jit(xp_keras.jit(f)),
        lambda f: lambda m, p: jax.vjp(xp_keras.jit(f), m, p)[0],
        lambda f: lambda m, p: xp_keras.jit(f)(xp_keras.wrap(m), xp_keras.wrap(p)),
    ],
    ids=["ours", "jax", "nested", "differentiated", "wrapped"],
)
def test_a_compiled_sum_of_a_long_product_is_right(transform):
    rng = np.random.default_rng(0)
    m, p = (rng.normal(size=(rows, 3)).astype("float32") for rows in (3, 40_001))
    got = transform(_column_sums)(xp.asarray(m), xp.asarray(p))
    np.testing.assert_allclose(xp_keras.to_numpy(got), _column_sums(m, p), atol=1e-4)


@pytest.mark.on_the_host
def test_jit_also_protects_code_that_uses_jax_itself():
    m, p = jnp.eye(3, dtype="float32"), jnp.arange(120_003, dtype="float32").reshape(-1, 3)
    np.testing.assert_array_equal(xp_keras.jit(lambda m, p: (m @ p.T).sum(0))(m, p), np.sum(np.asarray(p), 1))


@pytest.mark.deep
def test_reductions_in_seven_dimensions_do_not_crash():
    code = """
        import jax, numpy as np, xp_keras, xp_keras.jax as xp

        a, b = np.random.default_rng(0).normal(size=(2, 5, 1, 2, 2, 8, 8, 8)).astype("float32")
        for f in (
            lambda xp, a, b: xp.vecdot(a, b, axis=-4),
            lambda xp, a, b: xp.max(a - b, axis=3) + xp.nanvar(a + b, axis=3),
            lambda xp, a, b: xp.sum(xp.reshape(a * b, (10, 2, 512)), axis=1),
            lambda xp, a, b: xp.einsum("abcdefg,abcdefg->abcefg", a, b),
            lambda xp, a, b: xp.matmul(a[..., None, :], b[..., None]),
        ):
            for transform in (lambda g: g, xp_keras.jit, jax.jit):
                got = transform(lambda a, b: f(xp, a, b))(xp.asarray(a), xp.asarray(b))
                np.testing.assert_allclose(got, f(np, a, b), atol=1e-5)
        mapped = jax.jit(jax.vmap(jax.vmap(lambda a, b: xp.sum(a * b, axis=1))))
        np.testing.assert_allclose(mapped(a, b), np.sum(a * b, axis=3), atol=1e-5)
    """
    assert_runs(code)


@pytest.mark.parametrize("transform", [xp_keras.jit, jax.jit])
@pytest.mark.parametrize("copy", [True, None])
def test_a_trace_copies_a_numpy_buffer(transform, copy):
    buffer = np.zeros(64, "float32")

    def before_and_after(x):
        before = xp.asarray(buffer, copy=copy)
        buffer[:] += 1
        return x + before, x + xp.asarray(buffer, copy=copy)

    assert [part[0] for part in transform(before_and_after)(xp.zeros(64))] == [0, 1]


def test_bitwise_steps_on_narrowed_integers_do_not_crash():
    assert_runs("""
        import jax, xp_keras.jax as xp
        narrow, wide = xp.full(45, 5, dtype=xp.int16), xp.full(45, 2**16 + 6, dtype=xp.int32)
        assert (jax.jit(lambda a, b: a | xp.astype(b, xp.int16))(narrow, wide) == 7).all()
        assert (jax.jit(lambda a, b: a & xp.astype(b, xp.int16))(narrow, wide) == 4).all()
    """)


def test_a_detached_argument_from_numpy_is_still_an_array():
    gradient = jax.grad(lambda x: (x * xp.spacing(x)).sum())(np.array([1.0, 2.0]))
    assert gradient.tolist() == [2.0**-52, 2.0**-51]
