"""Results whose shapes depend on values."""

import sys

import numpy as np
import pytest

import xp_keras
from tests.support import DEPTH, EXPORTERS
from tests.support.exporting import SUFFIXES, assert_fails, each_exporter, exported, loaded
from xp_keras import get_namespace, grad, vmap

_RNG = np.random.default_rng(0)
INPUTS = [np.float32(_RNG.integers(-2, 4, shape)) for shape in [(4, 3), (1, 3), (30, 3), (0, 3)]]
INPUTS += [np.zeros((2, 3), "float32"), np.float32([[np.nan, 1, np.nan], [np.inf, 1, -1]])]
_DTYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64".split()


def masks(xp, x):
    written = xp.copy(x)
    written[x > 0] = x[x > 0] ** 2
    yield from (x[x > 0], x[x[:, 0] > 0, 1:], x[x > 0].sum() / (1 + x[x > 0].shape[0]), written)
    yield from (*xp.nonzero(x), xp.argwhere(x > 1), xp.compress(x[:, 0] < 0, x, axis=0), xp.extract(x < 0, x))
    yield from (xp.delete(x, x[:, 1] > 0, axis=0), xp.piecewise(x, [x < 0], [xp.negative, lambda each: each * 2]))
    yield from (xp.trim_zeros(x[:, 0]), xp.trim_zeros(x[:, 1], "f"), xp.trim_zeros(x[:, 2], "b"))


def distinct_values(xp, x):
    yield from (*xp.unique_all(x), *xp.unique(x, return_counts=True), xp.unique(xp.nan_to_num(x[:, :2]), axis=0))


def sets(xp, x):
    a, b = x[:, 0], x[:, 1:]
    yield from (xp.union1d(a, b), *xp.intersect1d(a, b, return_indices=True), xp.setdiff1d(b, a), xp.setxor1d(a, b))


def counts(xp, x):
    times = xp.astype(x[:, 1] > 0, xp.int32) * 2
    yield from (xp.repeat(x, times, axis=0), xp.bincount(times), xp.bincount(times, minlength=2))
    yield from xp.split(x, xp.stack([xp.sum(x[:, 0] > 0), -xp.sum(x[:, 1] > 0)]))


def gradients(xp, x):
    yield from (xp.special.logsumexp(x[x < 0]), xp.special.softmax(x[x < 0]))
    yield grad(lambda y: (y[y < 0] ** 2).sum())(xp.nan_to_num(x, posinf=1))


@each_exporter
@pytest.mark.parametrize("family", [masks, distinct_values, sets, counts, gradients])
@pytest.mark.sampled("openvino")
def test_a_shape_that_depends_on_values_is_a_dynamic_output(exporter, family):
    def f(x):
        return list(family(get_namespace(x), x))

    model = exported(exporter, f, INPUTS[0], dynamic_batch=True)
    for x in (*INPUTS, INPUTS[0]):
        for place, (got, want) in enumerate(zip(model(x), f(x), strict=True)):
            np.testing.assert_allclose(got, want, rtol=1e-6, err_msg=f"{place} of {x}")
            assert got.shape == np.shape(want)


@pytest.mark.parametrize(
    ("exporter", "estimator"),
    [
        (exporter, estimator)
        for exporter in EXPORTERS
        for estimator in ("auto", "doane", "fd", "rice", "scott", "sqrt", "stone", "sturges")
        if exporter == "onnx" or estimator == "scott" or DEPTH > 1
    ],
)
@pytest.mark.deep("openvino")
def test_a_model_estimates_the_number_of_bins(exporter, estimator):
    def f(x):
        return get_namespace(x).histogram(x, estimator, range=(-2, 2) if estimator == "auto" else None)

    rng = np.random.default_rng(1)
    # OpenVINO has no float64, in which the estimates are made. In float32, a whole quotient may round upwards.
    sizes, options = ([2, 16, 27, 64, 100, 1000], {}) if exporter == "onnx" else ([3, 50, 300], {"narrow": True})
    model = exported(exporter, f, np.float32(rng.normal(size=20)), dynamic_batch=True, **options)
    for x in (*[np.float32(rng.normal(size=size)) for size in sizes[estimator == "stone" :]], np.ones(5, "float32")):
        for got, want in zip(model(x), f(x), strict=True):
            np.testing.assert_allclose(got, want, atol=1e-6)


@each_exporter
def test_a_negative_count_makes_the_model_fail(exporter):
    x, times = np.float32([1, 2]), np.int32([1, 2])
    assert_fails(exported(exporter, lambda x, times: get_namespace(x).repeat(x, times), x, times), x, times - 2)


@each_exporter
def test_rows_cannot_differ_in_length(exporter):
    with pytest.raises(xp_keras.TracingError, match="shape depends on the values"):
        getattr(xp_keras, exporter).export(vmap(lambda row: row[row > 0].sum()), INPUTS[0])


@each_exporter
@pytest.mark.parametrize(("axis", "is_dynamic"), [(0, True), (1, True), (1, False)])
def test_a_long_sort_is_stable_and_ends(exporter, axis, is_dynamic):
    def f(x):
        xp = get_namespace(x)
        return xp.argsort(x, axis), xp.sort(x, axis), xp.argsort(xp.astype(x > 0, xp.int32) * (2**30 + 1), axis)

    def data(length):
        x = np.float32(_RNG.choice([np.nan, np.inf, -np.inf, 0, -0.0, *range(length // 3)], (2, length)))
        return x if axis else x.T

    axes = {"x": {axis: "n"}} if is_dynamic else None
    model = exported(exporter, f, data(9 if is_dynamic else 70_000), dynamic_axes=axes)
    for x in map(data, (70_000, 0, 1, 40, 32_768) if is_dynamic else (70_000,)):
        for got, want in zip(model(x), f(x), strict=True):
            np.testing.assert_array_equal(got, want)


@each_exporter
@pytest.mark.parametrize("is_dynamic", [False, True])
def test_only_the_windows_that_are_kept_are_built(exporter, is_dynamic, tmp_path):
    def f(x):
        windows = get_namespace(x).lib.stride_tricks.sliding_window_view
        image = x[:900].reshape(30, 30)
        return windows(x, 1024)[::512], windows(image, (3, 4))[1::2, :20:3, ::2], windows(image * 1j, 5, 0)[::-4].imag

    x, path = np.arange(65_536, dtype="float32"), tmp_path / f"model{SUFFIXES[exporter]}"
    getattr(xp_keras, exporter).export(f, x, dynamic_batch=is_dynamic, path=path)
    assert sum(each.stat().st_size for each in tmp_path.iterdir()) < 200_000
    for got, want in zip(loaded(exporter, path)(x), f(x), strict=True):
        np.testing.assert_array_equal(got, want)


@each_exporter
@pytest.mark.parametrize("dtype", [pytest.param(each, marks=[pytest.mark.deep] * (each != "int8")) for each in _DTYPES])
def test_a_reduction_of_an_axis_that_turns_out_empty_gives_its_identity(exporter, dtype):
    def f(x):
        xp = get_namespace(x)
        extremes = [each(x, 0, initial=1) for each in (xp.max, xp.min, xp.nanmax, xp.nanmin)]
        return [*extremes, *[each(x, 0) for each in (xp.any, xp.all, xp.sum, xp.prod, xp.count_nonzero)]]

    x = np.array([[0, 1], [0, 3], [1, 2]], dtype)
    model = exported(exporter, f, x, dynamic_batch=True, **{"narrow": True} if exporter == "openvino" else {})
    for rows in (x, x[:0], x[:1]):
        for got, want in zip(model(rows), f(rows), strict=True):
            np.testing.assert_array_equal(got, want)


@each_exporter
@pytest.mark.parametrize(
    "count",
    [
        lambda xp, n: xp.where(n - 9 == -2, 5, 1),
        lambda xp, n: 1 + xp.abs(xp.minimum(n - 8, 0)),
        lambda xp, n: xp.abs(n + -8),
        lambda xp, n: xp.where(n * -1 == -7, 5, 1),
        lambda xp, n: xp.where(-n == -7, 5, 1),
        lambda xp, n: xp.abs(xp.stack([n, 2 * n]) - 8)[0],
    ],
)
def test_arithmetic_on_lengths_may_pass_below_zero(exporter, count):
    def f(x):
        xp = get_namespace(x)
        return xp.ones((count(xp, xp.asarray(xp.shape(x)[0])),), dtype=x.dtype) * xp.sum(x)

    model = exported(exporter, f, np.ones(9, "float32"), dynamic_batch=True, check=False)
    for length in (9, 7, 2, 12):
        x = np.ones(length, "float32")
        np.testing.assert_array_equal(model(x)[0], f(x), strict=True)


@each_exporter
def test_a_quotient_of_lengths_is_exact(exporter):
    divisors = 1, 3, 7, 8, 160, 2**24 + 1

    def f(x):
        return [get_namespace(x).asarray(x.shape[0] // divisor) for divisor in divisors]

    model = exported(exporter, f, np.ones((9, 0), "float32"), dynamic_batch=True, check=False)
    for length in (0, 1, 20, 21, 159, 160, 16_777_119, 2**24 - 2, 2**24 - 1, 2**24):
        assert [int(x) for x in model(np.ones((length, 0), "float32"))] == [length // each for each in divisors]


@each_exporter
@pytest.mark.parametrize("first", [lambda x: x, lambda x: x + 1, lambda x: x[:, None], lambda x: x.T])
def test_after_an_empty_array_a_write_still_goes_to_a_copy(exporter, first):
    def f(x, i):
        y = first(x)
        return get_namespace(x).put(y, i, 7.0, mode="wrap", inplace=False), get_namespace(x).sum(y)

    axes = {"x": {0: "rows", 1: "columns"}, "i": {0: "count"}}
    model = exported(exporter, f, np.ones((2, 3), "float32"), np.int32([0]), dynamic_axes=axes)
    for rows in (2, 0, 2, 3):
        inputs = np.ones((rows, 3), "float32"), np.zeros(rows, "int32")
        for got, want in zip(model(*inputs), f(*inputs), strict=True):
            np.testing.assert_array_equal(got, want)


@each_exporter
@pytest.mark.parametrize(
    "f",
    [
        lambda xp, x: xp.pad(xp.ones((x.shape[0], 1), dtype=x.dtype), 1),
        lambda xp, x: xp.resize(x, (3,)),
        lambda xp, x: x[sys.maxsize :: -1],
        lambda xp, x: x[-(2**40) : 2**40],
        lambda xp, x: x[x.shape[0] - 3 : -1],
        lambda xp, x: xp_keras.scan(lambda carry, row: (carry, xp.sum(x) + row), None, x)[1],
        lambda xp, x: xp_keras.grad(lambda one: xp.sum(one * x))(xp.ones(xp.minimum(x.shape[0] + 1, 1), dtype=x.dtype)),
    ],
)
def test_each_call_is_right_whatever_the_lengths_before(exporter, f):
    def function(x):
        return f(get_namespace(x), x)

    model = exported(exporter, function, np.float32([1, 2]), dynamic_batch=True)
    for length in (4, 0, 1, 0, 2):
        x = np.arange(1, length + 1, dtype="float32")
        np.testing.assert_array_equal(model(x)[0], function(x), strict=True)


@each_exporter
@pytest.mark.parametrize("is_dynamic", [False, True])
@pytest.mark.deep
def test_a_long_slice_ends_rightly(exporter, is_dynamic):
    x = np.arange(2**25 + 10, dtype="int32")
    for key in (slice(1, None), slice(None, -1), slice(-3, None), slice(None, None, 3), slice(None, None, -1)):
        model = exported(exporter, lambda x, key=key: x[key], x[:9] if is_dynamic else x, dynamic_batch=is_dynamic)
        if exporter == "openvino" and is_dynamic and key.step:
            assert_fails(model, x, reason="2**24")
        else:
            assert np.array_equal(model(x)[0], x[key])


@each_exporter
@pytest.mark.deep
def test_a_long_slice_of_a_fixed_axis_may_end_at_a_length(exporter):
    def f(x, other):
        n = other.shape[0]
        return x[n::3], x[:-n:2], x[:n:-1], x[-n::-3], x[n : 2**25 + 2 : 5], x[:n:7], x[2**25 : n : -2]

    x = np.arange(2**25 + 10, dtype="int32")
    model = exported(exporter, f, x, np.ones(2, "float32"), dynamic_axes={"other": {0: "n"}}, check=False)
    for length in (0, 1, 3, 6, 2**24 - 1):
        inputs = x, np.ones(length, "float32")
        assert [np.array_equal(*pair) for pair in zip(model(*inputs), f(*inputs), strict=True)] == [True] * 7
