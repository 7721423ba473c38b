"""Cases for the extras of numerical analysis: polynomials, differences, histograms, tensors and images."""

import numpy as np

from tests.support.cases import call, table
from tests.support.standard_cases import FULL

_NUMBERS = ("int64", "float16", "float32", "float64", "complex128")
_SOLVED = ("float32", "float64", "complex128")
_PERIODS = ({"period": 4}, {"period": 5}, {"period": 2.5})
ESTIMATORS = ("auto", "doane", "fd", "rice", "scott", "sqrt", "stone", "sturges")


def _vector(d):
    return d.floats_special(1, 1, empty=False)


def _with_leading_zero(d):
    return np.pad(d.plain((d.choice(1, 4),)), (d.integer(0, 1), 0))


def _polydiv(d):
    # The leading terms of the remainder then cancel exactly, and so its length does not hang on a rounding.
    dividend, divisor = (np.round(d.plain((length,))) for length in (d.choice(2, 6), d.choice(1, 3)))
    divisor[0] = d.choice(1, -2)
    return call(dividend, divisor)


def _poly(d):
    zeros = d.plain((d.choice(1, 4),))
    if d.flag() and d.dtype in ("float32", "complex128"):
        zeros = zeros + np.complex64(1j)
        return call(np.concatenate([zeros, zeros.conj()]))
    return call(zeros)


def _roots(d):
    coefficients = d.choice([1, -6, 11, -6], [0, 2, 2, 10, 0], [1, 2, 0, 0], [3, 1, 4, 1, 5])
    return call(np.array(coefficients, d.dtype) * (1 + 2j if d.dtype == "complex128" else 1))


def _in_order(_, roots):
    return roots[np.lexsort((roots.imag, roots.real.round(3)))]


def _polyfit(d):
    x = np.array([-3, -2, 0, 1, 2, 4], d.dtype)
    options = d.choice({}, {"w": abs(d.plain((6,)).real) + 1}, {"cov": True}, {"cov": "unscaled"})
    y, degree = d.plain(d.choice((6,), (6, 2))), d.integer(0, 2)
    return call(x, y, degree, **options) if d.integer(0, 4) else call(x, y, degree, 1e-4, True)


def _ediff1d(d):
    return call(d.array(), d.choice(None, d.values(()), d.values((2, 1))), d.choice(None, d.values((3,))))


def _unwrap(d):
    x = d.floats_special(1)
    return call(x * np.asarray(3, x.dtype), d.choice(None, None, 7), d.axis(x), **d.choice({}, *_PERIODS))


def _bin_edges(d):
    bins = d.choice(4, 3, np.array([0, 1, 3], d.dtype), "sturges", d.choice(*ESTIMATORS))
    return call(d.floats_special(1), bins, d.choice(None, (-2, 2)))


def _grid_options(d, points):
    edges = np.array([-2, 0, 1, 3], d.dtype)
    return (
        d.choice(2, (4, 2), (edges, 2), (edges, edges[1:])),
        d.choice(None, ((-2, 2), (-4, 4)), (None, (-4, 4))),
        d.choice(None, True),
        d.choice(None, abs(d.values((points,), "float32", False)) + 1),
    )


def _histogramdd(d):
    sample = d.plain((6, 2))
    return call(d.choice(sample, tuple(sample.T)), *_grid_options(d, len(sample)))


def _histogram2d(d):
    x, y = d.plain((6,)), d.plain((6,))
    bins, *options = _grid_options(d, len(x))
    return call(x, y, d.choice(bins, [-3.0, 0.0, 1.0, 3.0]), *options)


def _matrices_and_vectors(d):
    return d.values(d.choice((4, 4), (2, 4, 4), (2, 1, 4, 4))), d.values(d.choice((4,), (2, 4), (2, 4), (5,)))


def _multi_dot(d):
    first, last = d.plain(d.choice((3, 4), (4,))), d.plain(d.choice((4, 2), (4,)))
    middle = d.choice([], [d.plain((4, 4))], [d.plain((4, 1)), d.plain((1, 4))])
    return call([first, *middle, last])


def _tensor(d, shape):
    """Draw a well-conditioned matrix of six rows, with more axes."""
    return (d.plain((6, 6)) + 20 * np.eye(6)).astype(d.dtype).reshape(shape)


def _tensorsolve(d):
    a, b = _tensor(d, (2, 3, 3, 2)), d.plain((2, 3))
    return d.choice(call(a, b), call(a.transpose(2, 0, 3, 1).copy(), b, (0, 2)), call(a, b[0]))


def _image(d):
    x = d.plain(d.choice((3, 4), (2, 3, 4)))
    return call(x, d.choice(None, (2, 5)), d.choice((-2, -1), (1, 0)), d.choice(None, "ortho", "forward"))


ANALYSIS = table(
    ("polyadd polysub", _NUMBERS, lambda d: call(_vector(d), _vector(d))),
    ("polymul", _NUMBERS, lambda d: call(_with_leading_zero(d), _with_leading_zero(d))),
    ("polydiv", ("int64", *_SOLVED), _polydiv),
    ("polyder", ("int8", *_NUMBERS), lambda d: call(_vector(d), d.choice(1, 1, 2, 9))),
    ("polyint", _NUMBERS, lambda d: call(_vector(d), d.integer(1, 2), d.choice(None, 3, d.plain((2,))))),
    ("poly", ("int64", *_SOLVED), _poly),
    ("roots", ("int64", *_SOLVED), _roots, None, _in_order),
    ("polyfit", ("int64", "float32", "float64"), _polyfit),
    ("ediff1d", ("uint8", *_NUMBERS), _ediff1d),
    ("unwrap", ("int64", "float32", "float64"), _unwrap),
    ("histogram_bin_edges", ("int64", "float32", "float64"), _bin_edges),
    ("histogramdd", ("int64", "float32", "float64"), _histogramdd),
    ("histogram2d", ("int64", "float32"), _histogram2d),
    ("matvec", ("bool", *_NUMBERS), lambda d: call(*_matrices_and_vectors(d))),
    ("vecmat", ("bool", *_NUMBERS), lambda d: call(*_matrices_and_vectors(d)[::-1])),
    ("linalg.multi_dot", _NUMBERS, _multi_dot),
    ("linalg.cond", _SOLVED, lambda d: call(d.matrices(), d.choice(None, -2, 1, "fro", -np.inf))),
    ("linalg.tensorinv", _SOLVED, lambda d: call(_tensor(d, (2, 3, 6)), d.choice(2, 2, 2, 1, 0))),
    ("linalg.tensorsolve", _SOLVED, _tensorsolve),
    ("fft.fft2 fft.ifft2 fft.irfft2", FULL[2:], _image),
    ("fft.rfft2", FULL[:2], _image),
)
