"""What meets a float64 array or dtype never passes through the default float, which may be float32."""

import numpy as np
import pytest

import xp_keras
from tests.support import BACKENDS
from tests.support.cases import leaves
from tests.support.compare import assert_same, host
from tests.support.oracles import NUMPY

#: No float32 holds it.
ODD = 2**24 + 1

# `g` is [0.0, 1.0] in float64, and `n` is [ODD, ODD + 2] in int64.
CALLS = [
    "interp(0.3, g, g)",
    "interp(np.float64(0.3), g, g)",
    "interp(0.3, [0, 1], g)",
    "interp(g / 3, [0, 1], n)",
    "interp(ODD + 1, n, g)",
    "interp(g / 3, [0.1, 0.7], [0.3, 0.9], left=0.2)",
    "average(0.3, weights=g[1])",
    "average(g[1], weights=0.3, returned=True)",
    "average(n, weights=g + 1)",
    "vectorize(lambda a, b: a + b)(g, 0.3)",
    "quantile(g, [[0.3]])",
    "quantile(g, [np.float64(0.3), 0.1])",
    "percentile(g, [[33.3]])",
    "quantile([0.1, 0.3], g)",
    "nanquantile([0.1, 0.3], g / 3)",
    "quantile(g, 0.25, method='inverted_cdf', weights=[0.1, 0.3 + 1e-9])",
    "gradient(g, n)",
    "gradient(g, xp.flip(xp.astype(n, xp.uint32)))",
    "gradient(g, [0.1, 0.3])",
    "gradient(g, 0.3)",
    "trapezoid(g, dx=0.3)",
    "setdiff1d([0.3, 0.7], g * 0.3)",
    "isin([0.3, 0.7], g * 0.3)",
    "searchsorted(g * 0.3, 0.3)",
    "digitize(0.3, g * 0.3, right=True)",
    "histogram([1.0], 1, range=g + 1 + 1e-9)",
    "histogram(xp.ones(1, dtype=xp.float32), 1, range=g + 1 + 1e-9)",
    "histogram(xp.ones(1, dtype=xp.float32), 1, range=(g[1] + 1e-9, 2), weights=g[1:])",
    "histogram([0.3], g * 0.3)",
    "histogram(n, 2, range=g + ODD - 0.5)",
    "histogram(g, 3, range=(0, 0.3))",
    "histogram(xp.asarray([0.0, 1.0]), g * 3, weights=n, density=True)",
    "histogram(g[0], g, weights=0.3)",
    "linspace(g, [0.3, 0.7], 3)",
    "linspace([0.1], [0.3], 3, dtype=xp.float64)",
    "linspace(np.float64(0.1), 0.3, 3, dtype=xp.float64)",
    "linspace(0.1, 0.3, 4, dtype=xp.float64, retstep=True)",
    "linspace(n, 0, 3, dtype=xp.float64)",
    "linspace(n, n + 4, 3, dtype=xp.int64)",
    "logspace([0.1], 0.3, 3, dtype=xp.float64)",
    "logspace(xp.arange(2), 0.3, 3, dtype=xp.float64)",
    "geomspace([0.1], 0.3, 3, dtype=xp.float64)",
    "geomspace(n, 0.3, 3, dtype=xp.float64)",
    "geomspace(-1, 1, 3, dtype=xp.complex128)",
    "geomspace(1, -1, 3, dtype=xp.complex128)",
    "geomspace(g - 2, 0.3, 4, dtype=xp.complex128)",
    "geomspace(g + 1, -0.3, 4, dtype=xp.complex128)",
    "float_power([0.3], 2)",
    "float_power(0.3, n - ODD)",
    "asarray([g, [0.1, 0.3]])",
    "asarray([n, [0.1, 0.3]], dtype=xp.float64)",
    "append([g[1]], [0.3])",
    "hstack([0.3, [0.1], n], dtype=xp.float64)",
    "vstack([[0.3], [0.1]], dtype=xp.float64)",
    "einsum('i,->i', [0.1], 0.3, dtype=xp.float64)",
    "trace([[0.3]], dtype=xp.float64)",
    "cov([0.1, 0.3, 0.7], dtype=xp.float64)",
    "corrcoef([0.1, 0.3, 0.7], [0.3, 0.1, 0.9], dtype=xp.float64)",
    *[f"{name}([0.1, 0.3], dtype=xp.float64)" for name in "cumsum cumprod nancumsum nancumprod".split()],
    *[f"{name}([0.1, 0.3], dtype=xp.float64)" for name in "nansum nanprod nanmean nanvar nanstd".split()],
    *[f"{name}(0.3, dtype=xp.float64)" for name in "sum prod mean".split()],
]


def evaluate(xp, call):
    given = {"g": xp.asarray(np.array([0.0, 1.0])), "n": xp.asarray([ODD, ODD + 2])}
    return leaves(eval(f"xp.{call}", {"xp": xp, "np": np, "ODD": ODD, **given}))


@pytest.mark.parametrize("call", CALLS)
def test_double_precision_is_kept(xp, call):
    for ours, theirs in zip(evaluate(xp, call), evaluate(NUMPY, call), strict=True):
        assert_same(ours, theirs)


def test_a_number_is_converted_in_one_step(xp):
    assert_same(xp.astype(0.3, xp.float64), 0.3)


@pytest.mark.parametrize("points", [[1e9, 1e9 + 0.5, 1e9 + 2], [ODD, ODD + 1, ODD + 4]])
def test_coordinates_are_subtracted_before_they_are_rounded(xp, points):
    values = np.array([1, 2, 4], "float32")
    for given in (points, xp.asarray(np.array(points))):
        assert_same(xp.gradient(xp.asarray(values), given), np.gradient(values, points))


def test_numbers_do_not_widen_float32(xp):
    x = xp.asarray([0.0, 1.0], dtype=xp.float32)
    results = (xp.histogram(x, 2, (0.1, 0.7))[1], xp.quantile(x, 0.3), xp.linspace(x, 0.3, 3), xp.gradient(x, [0, 0.3]))
    assert {host(result).dtype.name for result in results} == {"float32"}


@pytest.mark.parametrize("backend", [name for name in BACKENDS if name != "numpy"])
@pytest.mark.deep("torch")
def test_a_traced_range_sets_the_edges(backend):
    xp = getattr(xp_keras, backend)
    values, limits = np.array([0, 1, 2, 5], "float32"), np.array([1, 3], "float32")
    histogram = xp_keras.jit(lambda x, limits: xp.histogram(x, 2, limits))
    for _ in range(2):
        got = histogram(xp.asarray(values), xp.asarray(limits))
        assert [host(part).tolist() for part in got] == [[1, 1], [1, 2, 3]]
