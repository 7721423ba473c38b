"""Elementwise functions on every combination of awkward values, signed zeros included."""

import itertools
import math

import ml_dtypes
import numpy as np
import pytest

from tests.support.compare import assert_same, backend_of, host
from tests.support.draw import COMPLEX, FLOAT, HALF, INTEGER
from tests.support.oracles import NUMPY
from tests.support.standard_cases import UNARY_FLOATING, floor_divide

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def awkward(dtype):
    if dtype in INTEGER:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        near = [
            low,
            low + 1,
            -100,
            -7,
            -2,
            -1,
            0,
            1,
            2,
            3,
            7,
            31,
            32,
            64,
            100,
            high // 3,
            high // 2 + 1,
            high - 1,
            high,
        ]
        return np.array([value for value in near if value >= low], dtype)
    limits = ml_dtypes.finfo(dtype)
    sizes = [
        0,
        1e-3,
        0.1,
        0.5,
        1,
        1.5,
        2,
        2.5,
        3,
        10,
        88.5,
        1000,
        float(limits.max) ** 0.6,
        float(limits.max) / 8,
        math.inf,
    ]
    return np.array([math.nan, float(limits.eps) ** 1.3, *sizes, *[-float(size) for size in sizes]], dtype)


def all_pairs(values):
    return np.repeat(values, len(values)), np.tile(values, len(values))


def check(xp, name, *operands, oracle=None, **options):
    dtype = operands[0].dtype.name
    if not hasattr(xp, dtype):
        pytest.skip("NumPy has no bfloat16")
    want = (oracle or getattr(NUMPY, name))(*[x.astype("float32") if dtype in HALF else x for x in operands])
    got = getattr(xp, name)(*map(xp.asarray, operands))
    assert_same(got, want, dtype=dtype if dtype in HALF and want.dtype.kind == "f" else None, **options)


@pytest.mark.parametrize(
    "name",
    f"{UNARY_FLOATING} abs negative sign square reciprocal ceil floor trunc round "
    "isnan isinf isfinite signbit cbrt exp2".split(),
)
def test_real_unary(xp, name):
    for dtype in FLOAT:
        check(xp, name, awkward(dtype), zero_signs=True)


@pytest.mark.parametrize(
    "name",
    "add subtract multiply divide pow atan2 hypot copysign logaddexp remainder fmod floor_divide "
    "less equal heaviside".split(),
)
def test_real_binary(xp, name):
    for dtype in FLOAT:
        check(
            xp,
            name,
            *all_pairs(awkward(dtype)),
            oracle=floor_divide if name == "floor_divide" else None,
            zero_signs=True,
        )


def test_a_quotient_whose_last_place_is_a_half_is_floored(xp):
    quotient = xp.floor_divide(xp.asarray([4727178.5], dtype=xp.float32), xp.asarray([0.5677026], dtype=xp.float32))
    assert int(quotient[0]) == 8326857


@pytest.mark.parametrize("name", ["maximum", "minimum", "fmax", "fmin"])
def test_real_extremes(xp, name):
    for dtype in FLOAT:
        check(xp, name, *all_pairs(awkward(dtype)))


@pytest.mark.parametrize(
    "name",
    "add subtract multiply floor_divide remainder fmod maximum minimum less greater_equal equal "
    "bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift gcd".split(),
)
def test_integer_binary(xp, name):
    for dtype in INTEGER:
        check(xp, name, *all_pairs(awkward(dtype)))


def test_integer_powers_wrap(xp):
    for dtype in INTEGER:
        base, exponent = all_pairs(awkward(dtype))
        check(xp, "pow", base, np.maximum(exponent, 0))


@pytest.mark.parametrize("source", INTEGER)
def test_integer_casts_wrap(xp, source):
    for target in (*INTEGER, "bool", "float32", "float64"):
        assert_same(xp.astype(xp.asarray(awkward(source)), getattr(xp, target)), awkward(source).astype(target))


def test_float_casts_round_to_nearest(xp):
    values = np.array([1.00390625, 1.01171875, 1.007, 2049, 2051, 65519, 65520, -0.0, math.nan, math.inf], "float32")
    for target in (*FLOAT, "bool"):
        if hasattr(xp, target):
            assert_same(
                xp.astype(xp.asarray(values), getattr(xp, target)), values.astype(target), slack=0, zero_signs=True
            )
    assert host(xp.astype(xp.asarray([1j, 0j]), xp.bool)).tolist() == [True, False]


def test_nextafter_steps_in_its_own_precision_and_keeps_subnormals(xp):
    for dtype in FLOAT:
        if hasattr(xp, dtype):
            limits = ml_dtypes.finfo(dtype)
            edges = np.array([limits.smallest_subnormal, limits.smallest_normal, limits.max], dtype)
            start, goal = all_pairs(np.concatenate([awkward(dtype), edges, -edges, edges[:2] * np.array(3, dtype)]))
            got, want = host(xp.nextafter(xp.asarray(start), xp.asarray(goal))), np.nextafter(start, goal)
            np.testing.assert_array_equal(got.astype(float), want.astype(float))


def complex_grid(dtype):
    sizes = [0.0, 1e-9, 0.5, 1, 2, 30, 1e30, math.inf]
    parts = [math.nan, *sizes, *[-size for size in sizes]]
    return np.array([complex(*pair) for pair in itertools.product(parts, parts)], dtype)


def _exact_where_small(function, series):
    """NumPy's own complex expm1 and log1p are among the faults that are corrected."""
    return lambda z: np.where((abs(z) < 1e-6) & (z != 0), series(z), function(z))


_COMPLEX_ORACLES = {
    "expm1": _exact_where_small(lambda z: np.exp(z) - np.ones(1), lambda z: z + z * z / 2),
    "log1p": _exact_where_small(lambda z: np.log(_plus_one(z)), lambda z: z - z * z / 2),
    "sign": lambda z: np.where(np.isnan(z), complex(math.nan, math.nan), np.sign(z)),
}


def _plus_one(z):
    result = z.copy()
    result.real += 1
    return result


@pytest.mark.parametrize("name", f"{UNARY_FLOATING} abs sign negative conj isnan isinf isfinite".split())
def test_complex_unary(xp, name):
    for dtype in COMPLEX:
        z = complex_grid(dtype)
        want = _COMPLEX_ORACLES.get(name, getattr(np, name))(z.astype("complex128"))
        got = host(getattr(xp, name)(xp.asarray(z)))
        if got.dtype.kind == "c":
            # C99 leaves the sign of an infinity open where the other part is NaN, and some C libraries
            # predate its rule that tanh keeps a zero real part.
            is_open = np.isnan(want) & (np.isinf(want) | ((name in ("tan", "tanh")) & ((z.real == 0) | (z.imag == 0))))
            is_open |= np.isnan(z) & (name in ("acosh", "log2", "log10"))
            got, want = got[~is_open], want[~is_open]
        assert_same(got, want, dtype=got.dtype.name, scale=1e-4 if name in ("log", "log2", "log10", "log1p") else 0)


@pytest.mark.parametrize("name", ["add", "subtract"])
def test_complex_sums_keep_parts_apart(xp, name):
    z = complex_grid("complex64")
    check(xp, name, z, z[::-1].copy())


def test_complex_division_does_not_overflow_on_the_way(xp):
    z = np.array([3e30 + 4e30j, 3e-30 - 4e-30j], "complex64")
    check(xp, "divide", z, z.conj())
    check(xp, "reciprocal", z)


def test_argmax_finds_the_last_finite_number(xp):
    x = xp.asarray([-math.inf, float(np.finfo("float32").min)], dtype=xp.float32)
    assert (int(xp.argmax(x)), int(xp.argmin(-x))) == (1, 1)


def test_argmax_orders_subnormals_and_treats_zeros_as_equal(xp):
    for dtype in FLOAT:
        if hasattr(xp, dtype):
            tiny = float(ml_dtypes.finfo(dtype).smallest_subnormal)
            x = xp.asarray(np.array([[0.0, tiny, 2 * tiny, -tiny], [-0.0, 0.0, -0.0, 0.0]], dtype))
            assert host(xp.argmax(x, axis=1)).tolist() == [2, 0], backend_of(xp)
            assert host(xp.argmin(x, axis=1)).tolist() == [3, 0]
            assert host(xp.signbit(x[0])).tolist() == [False, False, False, True]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", ["pow", "float_power"])
def test_the_power_of_a_half_is_no_square_root(xp, name, dtype):
    base = xp.asarray(np.array([-np.inf, -0.0, 4] * 8, dtype))
    for half in (0.5, xp.asarray(np.array([0.5], dtype))):
        got = host(getattr(xp, name)(base, half))[:3]
        assert got.tolist() == [np.inf, 0, 2]
        assert not np.signbit(got).any()


@pytest.mark.parametrize("length", [5, 300, 5000])
def test_a_nan_with_a_sign_is_sorted_last(xp, length):
    values = np.resize(np.float32([1, -np.nan, -np.inf, np.nan, -0.0, np.inf, 0.0]), length)
    x, order = xp.asarray(values), np.argsort(values, stable=True)
    assert_same(xp.argsort(x), order)
    assert_same(xp.argsort(x, descending=True), length - 1 - np.argsort(values[::-1], stable=True)[::-1])
    assert_same(xp.sort(x), values[order])
    assert_same(xp.sort(x, descending=True), values[order[::-1]])
    assert_same(xp.nanmedian(xp.where(xp.isinf(x), 2.0, x)), np.nanmedian(np.where(np.isinf(values), 2, values)))
