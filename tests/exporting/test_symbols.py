"""Dynamic lengths in `x.shape`."""

import numbers

import array_api_compat
import numpy as np
import pytest
from sklearn.utils.validation import _num_samples, check_consistent_length

import xp_keras
from tests.support.compare import assert_same
from tests.support.exporting import assert_fails, each_exporter, exported
from xp_keras import TracingError, cond, get_namespace, grad, scan, vmap

BOTH = {"x": {0: "rows", 1: "columns"}}
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def matrix(rows, columns):
    return np.sin(np.arange(rows * columns, dtype="float32")).reshape(rows, columns)


def arithmetic(xp, x, h, w):
    yield from (
        x / h,
        x * (h * w) / x.size,
        x + h / w,
        x * h**0.5 * w**-1,
        h - x,
        x * (h // 2 + w % 3),
        x * (x.nbytes // 4),
    )
    yield from (xp.where(h > 2, x, -x), cond(h > w, lambda: x + 1, lambda: x - 1), x * xp.minimum(h, 3))


def slices(xp, x, h, w):
    yield from (*xp.array_split(x, 3), *xp.split(xp.concat([x, -x]), 2))
    yield from (xp.pad(x, ((0, 2), (0, 2)))[:h, :w], x[h // 2 :, : w - 1], x[h - 1], x[-h:, w // 3], x[xp.arange(h)])


def shapes(xp, x, h, w):
    yield from (xp.reshape(x, (w, h)), x.reshape(h * w), xp.roll(x, h // 2, axis=0), xp.tile(x, (w, 1)))
    yield from (xp.reshape(x[:, :0], (h * 0, 2)), x * len(range(w - w + 2)))
    yield from (xp.ones(x.shape, x.dtype), xp.eye(h, w + 1, dtype=x.dtype), xp.full((h + 1,), w, dtype=xp.int32))
    yield from (xp.linspace(0, 1, h, dtype=x.dtype), xp.astype(xp.arange(w // 2) * 160, xp.int32))


def arguments(xp, x, h, w):
    yield from (xp.pad(x, ((0, -h % 4), (w // 2, 1)), mode=mode) for mode in ("constant", "edge", "wrap"))
    yield from (
        xp.top_k(x, (w + 1) // 2).values,
        xp.fft.fftshift(x),
        xp.fft.ifftshift(x),
        xp.fft.rfftfreq(w, dtype=x.dtype),
    )
    for mode in ("full", "same", "valid"):
        yield from (xp.convolve(x[0], x[:, 0], mode), xp.correlate(x[0], xp.asarray([1, 2, 4, 8], dtype=x.dtype), mode))


def transforms(xp, x, h, w):
    spectrum = xp.fft.rfft(x, n=2 * w + 1, norm="ortho")
    yield from (xp.real(spectrum), xp.imag(spectrum), xp.fft.irfft(spectrum, n=w + h))


def transformed(xp, x, h, w):
    yield grad(lambda y: get_namespace(y).sum(y[: y.shape[0] - 1] ** 2) / y.shape[1])(x)
    yield vmap(lambda row: row / row.shape[0])(x)
    yield scan(lambda total, row: (total + row / row.size, None), x[0] * 0, x)[0]
    yield scan(lambda total, _: (total * 0.5, None), x, length=h)[0]


@each_exporter
@pytest.mark.parametrize("family", [arithmetic, slices, shapes, arguments, transforms, transformed])
@pytest.mark.sampled("openvino", one_in=3)
def test_a_length_serves_as_an_integer(exporter, family):
    def f(x):
        return list(family(get_namespace(x), x, *x.shape))

    model = exported(exporter, f, matrix(3, 4), dynamic_axes=BOTH)
    for x in (matrix(3, 4), matrix(1, 1), matrix(7, 2), matrix(2, 37)):
        for got, want in zip(model(x), f(x), strict=True):
            np.testing.assert_allclose(got, want, rtol=1e-5, atol=2e-5, strict=False)
            assert got.shape == np.shape(want)


@each_exporter
def test_a_long_transform_keeps_its_digits(exporter):
    model = exported(exporter, lambda x: abs(get_namespace(x).fft.fft(x)), matrix(1, 5), dynamic_axes={"x": {1: "n"}})
    x = np.random.default_rng(0).normal(size=(1, 70_001)).astype("float32")
    np.testing.assert_allclose(model(x)[0], abs(np.fft.fft(np.float64(x))), atol=2e-3)


@each_exporter
@pytest.mark.parametrize(
    ("test", "text", "bad"),
    [
        (lambda h, w: h > 100, "rows <= 100", (101, 4)),
        (lambda h, w: (h, 4) == (3, w), "rows == 3 and columns == 4", (3, 5)),
        (lambda h, w: min(h, w) // 2, "columns >= rows and rows // 2 != 0", (1, 4)),
    ],
)
def test_a_branch_on_a_length_becomes_a_condition(exporter, test, text, bad):
    def f(x):
        return x + 1 if test(*x.shape) else x - 1

    with pytest.warns(UserWarning, match=f"the model fails unless {text}"):
        model = exported(exporter, f, matrix(3, 4), dynamic_axes=BOTH)
    assert_fails(model, matrix(*bad), reason="it needs")
    assert_same(model(matrix(3, 4))[0], f(matrix(3, 4)))


@each_exporter
def test_what_is_sure_makes_no_condition(exporter):
    def f(x, y):
        (n, _), xp = x.shape, get_namespace(x)
        assert n != None and n >= 0 and x.shape == y.shape == (x * y).shape and isinstance(n, numbers.Integral)  # noqa: E711, PT018
        if not isinstance(x, np.ndarray):
            assert (array_api_compat.is_lazy_array(x), array_api_compat.size(x), repr(x.shape)) == (
                True,
                None,
                "(n, 2)",
            )
        check_consistent_length(x, y, x + 1)
        return xp.squeeze(x[:, None], 1) * _num_samples(y) + x.size

    x = matrix(1, 2)
    model = exported(exporter, f, x, x, dynamic_axes={name: {0: "n"} for name in "xy"})
    for rows in (0, 1, 5):
        assert_same(model(x := matrix(rows, 2), x)[0], x * rows + x.size)


@each_exporter
@pytest.mark.parametrize(
    "f",
    [
        lambda x: get_namespace(x).concat([x[i : i + 512] * 2 for i in range(0, len(x), 512)]),
        lambda x: [x[i] for i in range(x.shape[0])],
        lambda x: x / int(x.size),
        lambda x: x + np.ones(x.shape),
    ],
)
def test_what_needs_a_plain_integer_is_refused(exporter, f):
    with pytest.raises(TracingError, match=r"need a plain integer.*xp_keras\.scan"):
        getattr(xp_keras, exporter).export(f, matrix(100, 2), dynamic_batch=True)


@each_exporter
def test_a_length_that_depends_on_values_cannot_be_branched_on(exporter):
    with pytest.raises(TracingError, match=r"xp_keras\.cond"):
        getattr(xp_keras, exporter).export(lambda x: x if x[x > 0].shape[0] else -x, matrix(3, 4))


@each_exporter
@pytest.mark.parametrize(
    ("f", "bad"),
    [
        (lambda xp, x: xp.lib.stride_tricks.sliding_window_view(x, 8), 3),
        (lambda xp, x: xp.max(x), 0),
        (lambda xp, x: xp.top_k(x, 4).values, 3),
        (lambda xp, x: xp.pad(x, (0, x.shape[0] - 5)), 4),
        (lambda xp, x: xp.sum(x) + 7 // x.shape[0], 0),
        (lambda xp, x: x[xp.ones(9, dtype=xp.bool)], 12),
    ],
)
def test_a_length_that_the_plain_call_refuses_makes_the_model_fail(exporter, f, bad):
    model = exported(exporter, lambda x: f(get_namespace(x), x), matrix(1, 9)[0], dynamic_batch=True)
    assert_fails(model, matrix(1, bad)[0], reason="")


@each_exporter
def test_lengths_under_one_label_must_be_equal(exporter):
    def f(x, y):
        return scan(lambda total, row: (total + row, None), get_namespace(y).sum(y), x)[0]

    x = matrix(1, 3)[0]
    assert_fails(exported(exporter, f, x, x, dynamic_axes={0: {0: "n"}, 1: {0: "n"}}), x, x[:1], reason="equal lengths")


@each_exporter
def test_a_product_of_lengths_is_right_or_fails(exporter):
    model = exported(exporter, lambda x: x[:1] * x.shape[0] ** 3, np.ones(2, "float32"), dynamic_batch=True)
    assert model(np.ones(1001, "float32"))[0] == np.float32(1001**3)
    if exporter == "openvino":
        assert_fails(model, np.ones(2000, "float32"))


@each_exporter
def test_einsum_broadcasts_a_dynamic_length_of_one(exporter):
    slopes = grad(lambda a, b: get_namespace(a).einsum("ij,ij", a, b))
    model = exported(exporter, slopes, matrix(3, 2), matrix(3, 2), dynamic_axes={0: {0: "m"}, 1: {0: "n"}})
    assert_same(model(matrix(1, 2), matrix(3, 2))[0], matrix(3, 2).sum(0, keepdims=True))


@each_exporter
@pytest.mark.parametrize(
    "function", [lambda x: x * {3: 1.69, 40: 2.06}.get(x.shape[0], 3), lambda x: -x if x.shape[0] in {64, 128} else x]
)
def test_a_lookup_of_a_length_is_refused(exporter, function):
    with pytest.raises(xp_keras.UnsupportedError, match="lookup of a dynamic length"):
        exported(exporter, function, matrix(10, 2), dynamic_batch=True)
