"""Promotion, limits and the inspection API."""

import itertools

import array_api_strict as strict
import ml_dtypes
import numpy as np
import pytest

import xp_keras
from tests.support.compare import assert_same, backend_of, default_float, host
from tests.support.draw import ALL, COMPLEX, FLOAT, HALF, INTEGER

STANDARD_DTYPES = [name for name in ALL if name not in HALF]


def test_promotion_follows_the_standard(xp):
    for first, second in itertools.product(STANDARD_DTYPES, repeat=2):
        try:
            promoted = strict.result_type(getattr(strict, first), getattr(strict, second))
        except TypeError:
            continue
        a, b, want = getattr(xp, first), getattr(xp, second), getattr(xp, str(promoted).rpartition(".")[2])
        assert (
            xp.result_type(a, b) == xp.where(xp.asarray(True), xp.ones((), dtype=a), xp.ones(2, dtype=b)).dtype == want
        )
        assert xp.can_cast(a, b) == (want == b)


def test_across_kinds_only_numpy_widens_the_float(xp):
    total = xp.add(xp.ones(1, dtype=xp.int64), xp.ones(1, dtype=xp.float32))
    assert total.dtype == (xp.float64 if backend_of(xp) == "numpy" else xp.float32)


def test_python_scalars_take_the_arrays_precision(xp):
    assert_same(xp.multiply(xp.ones(1, dtype=xp.float16), 2.5), np.array([2.5], "float16"))
    assert_same(xp.subtract(1, xp.ones(1, dtype=xp.uint8)), np.array([0], "uint8"))
    assert_same(xp.add(xp.ones(1, dtype=xp.float32), 1j), np.array([1 + 1j], "complex64"))
    assert_same(xp.add(xp.ones(1, dtype=xp.int8), 0.5), [1.5], dtype=default_float(xp))
    assert host(xp.multiply(xp.ones(1, dtype=xp.float64), 0.1)).item() == 0.1
    assert host(xp.signbit(xp.stack([xp.multiply(xp.ones(()), 0.0), xp.multiply(xp.ones(()), -0.0)]))).tolist() == [
        False,
        True,
    ]


def test_an_integer_scalar_out_of_range_raises_in_arithmetic_and_compares(xp):
    x = xp.asarray([0, 255], dtype=xp.uint8)
    with pytest.raises(OverflowError, match="300 does not fit uint8"):
        xp.add(x, 300)
    assert host(xp.stack([xp.less(x, 300), xp.greater(x, -1), xp.not_equal(x, 256)])).all()


def test_wide_values_are_never_narrowed(xp):
    assert_same(xp.add(xp.asarray([2**53 + 1]), 2), [2**53 + 3])
    assert_same(xp.sum(xp.asarray([2**32 - 1, 1], dtype=xp.uint32)), np.uint64(2**32))
    assert_same(xp.cumulative_sum(xp.asarray([2**40 + 1, 1])), [2**40 + 1, 2**40 + 2])
    assert_same(xp.dot(xp.asarray([16777217], dtype=xp.int32), xp.asarray([1], dtype=xp.int32)), np.int32(16777217))


@pytest.mark.parametrize("name", INTEGER + FLOAT + COMPLEX)
def test_limits(xp, name):
    if not hasattr(xp, name):
        pytest.skip("NumPy has no bfloat16")
    ours, theirs = (xp.iinfo, np.iinfo) if name in INTEGER else (xp.finfo, ml_dtypes.finfo)
    for field in ("bits", "min", "max") if name in INTEGER else ("bits", "min", "max", "eps", "smallest_normal"):
        assert (
            getattr(ours(getattr(xp, name)), field)
            == getattr(ours(xp.ones(1, dtype=name)), field)
            == np.array(getattr(theirs(name), field)).item()
        )


def test_isdtype(xp):
    kinds = ["bool", "signed integer", "unsigned integer", "integral", "real floating", "complex floating", "numeric"]
    for name, kind in itertools.product(STANDARD_DTYPES, kinds):
        assert xp.isdtype(getattr(xp, name), kind) == strict.isdtype(getattr(strict, name), kind)
    assert xp.isdtype(xp.float16, ("bool", xp.float16))


def test_inspection_tells_the_truth(xp):
    info = xp.__array_namespace_info__()
    assert set(info.dtypes()) == set(STANDARD_DTYPES) - ({"complex128"} if "mlx" in xp.__name__ else set())
    assert info.default_dtypes()["real floating"] == xp.asarray(1.0).dtype == xp.zeros(1).dtype
    assert info.default_dtypes()["integral"] == xp.asarray(1).dtype == xp.int64
    assert xp_keras.device(xp.zeros(1)) == info.default_device()
    for device in info.devices():
        assert xp_keras.device(xp.ones(1, device=device)) == device


def test_broadcast_shapes(xp):
    assert xp.broadcast_shapes((3, 1), (2, 1, 4), ()) == (2, 3, 4)
    assert xp.broadcast_shapes((None, 1), (5,)) == (None, 5)


@pytest.mark.parametrize("name", HALF)
def test_half_precision_accumulates_in_float32(xp, name):
    if not hasattr(xp, name):
        pytest.skip("NumPy has no bfloat16")
    ones = xp.ones(8192, dtype=name)
    for total in (xp.sum(ones), xp.nansum(ones), xp.cumsum(ones)[-1], xp.dot(ones, ones), xp.einsum("i->", ones)):
        assert (float(total), total.dtype) == (8192, ones.dtype)
    large = xp.asarray([49152.0, 49152.0], dtype=name)
    assert [float(f(large)) for f in (xp.mean, xp.nanmean, xp.median, xp.var)] == [49152, 49152, 49152, 0]


def test_int8_products_accumulate_in_int32(xp):
    x = xp.full((2, 2000), 127, dtype=xp.int8)
    want = np.full((2, 2), 127 * 127 * 2000, "int32")
    assert_same(xp.matmul(x, x.T, dtype=xp.int32), want)
    assert_same(xp.einsum("ik,jk", x, x, dtype=xp.int32), want)


def test_long_float32_sums_are_accurate(xp):
    x = xp.full((10**6 + 3,), 0.1, dtype=xp.float32)
    assert_same(xp.sum(x), np.float32(100000.3))
    assert_same(xp.mean(x), np.float32(0.1))


@pytest.mark.parametrize("name", ["bool", *INTEGER])
def test_bfloat16_converts_both_ways(xp, name):
    if not hasattr(xp, "bfloat16"):
        pytest.skip("NumPy has no bfloat16")
    converted = xp.astype(xp.asarray([2.5, 0, 100], dtype=xp.bfloat16), getattr(xp, name))
    want = np.array([2, 0, 100]).astype(name)
    assert_same(converted, want)
    assert_same(xp.astype(converted, xp.bfloat16), want.astype("bfloat16"))
