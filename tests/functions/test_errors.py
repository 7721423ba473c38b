"""Bad input gets NumPy's class of error, with a message that names the function and the backend."""

import numpy as np
import pytest

from tests.support.compare import assert_same
from xp_keras import UnsupportedError

LinAlgError = np.linalg.LinAlgError
VALUES = np.arange(6, dtype="float32").reshape(2, 3)

BAD_CALLS = [
    ("sum", lambda xp, x: (x, 2), np.exceptions.AxisError, "axis 2 is out of bounds"),
    ("median", lambda xp, x: (x, (0, -2)), ValueError, "repeated"),
    ("nansum", lambda xp, x: (x, 1.5), TypeError, "must be an integer"),
    ("add", lambda xp, x: (x, x.T), ValueError, r"\(2, 3\) and \(3, 2\) do not broadcast"),
    ("hypot", lambda xp, x: (x, x.T), ValueError, "do not broadcast"),
    ("where", lambda xp, x: (x > 0, x.T, 0), ValueError, "do not broadcast"),
    ("matmul", lambda xp, x: (x, x), ValueError, "do not align"),
    ("concat", lambda xp, x: ([x, x.T],), ValueError, "must match"),
    ("stack", lambda xp, x: ([],), ValueError, "at least one"),
    ("reshape", lambda xp, x: (x, (4, -1)), ValueError, "cannot reshape"),
    ("exp", lambda xp, x: ([1.0],), TypeError, "not list"),
    ("exp", lambda xp, x: (None,), TypeError, "not NoneType"),
    ("bitwise_and", lambda xp, x: (x, x), TypeError, "not float32"),
    ("floor", lambda xp, x: (x * 1j,), TypeError, "not complex64"),
    ("less", lambda xp, x: (x * 1j, x), TypeError, "not complex64"),
    ("astype", lambda xp, x: (x * 1j, xp.float32), TypeError, "imaginary part"),
    ("take", lambda xp, x: (x, x), TypeError, "must be integers"),
    ("delete", lambda xp, x: (x, [7]), IndexError, "out of bounds"),
    ("pow", lambda xp, x: (xp.arange(3), -1), ValueError, "negative powers"),
    ("max", lambda xp, x: (x[:0],), ValueError, "empty axis"),
    ("ptp", lambda xp, x: (x[:0], 0), ValueError, "empty axis"),
    ("rot90", lambda xp, x: (x[0],), ValueError, "at least 2 dimensions"),
    ("zeros", lambda xp, x: ((-1,),), ValueError, "negative dimensions"),
    ("repeat", lambda xp, x: (x, xp.asarray([1, -1]), 0), ValueError, "negative"),
    ("quantile", lambda xp, x: (x, 1.5), ValueError, "between 0 and 1"),
    ("quantile", lambda xp, x: (x, xp.asarray([-0.5])), ValueError, "between 0 and 1"),
    ("bincount", lambda xp, x: (xp.asarray([-1]),), ValueError, "negative"),
    ("einsum", lambda xp, x: ("ij,ij", x, x.T), ValueError, "do not broadcast"),
    ("pad", lambda xp, x: (x, 1, "median"), UnsupportedError, "not supported"),
    ("histogram", lambda xp, x: (x, "auto"), UnsupportedError, "not supported"),
    ("fft.rfft", lambda xp, x: (x, 0), ValueError, "at least one point"),
    ("linalg.inv", lambda xp, x: (xp.zeros((2, 2)),), LinAlgError, "singular"),
    ("linalg.solve", lambda xp, x: (xp.ones((2, 2)), xp.asarray([1.0, 2.0])), LinAlgError, "singular"),
    ("linalg.cholesky", lambda xp, x: (-xp.eye(2),), LinAlgError, "not positive definite"),
    ("linalg.svd", lambda xp, x: (x * xp.nan,), LinAlgError, "NaN"),
    ("linalg.det", lambda xp, x: (x,), LinAlgError, "square"),
]


@pytest.mark.parametrize(("name", "arguments", "kind", "message"), BAD_CALLS, ids=[row[0] for row in BAD_CALLS])
def test_bad_call(xp, name, arguments, kind, message):
    x = xp.asarray(VALUES.copy())
    *extension, function = name.split(".")
    given = arguments(xp, x)
    with pytest.raises(kind, match=rf"^{function}\(\) on {xp._backend.title}: .*{message}"):
        getattr(getattr(xp, *extension) if extension else xp, function)(*given)
    assert_same(x, VALUES)


@pytest.mark.parametrize("index", [3, -4, 2**40])
def test_an_index_out_of_range_raises(xp, index):
    x = xp.asarray(VALUES)
    with pytest.raises(IndexError, match="out of bounds"):
        xp.take(x, xp.asarray([0, index]), axis=1)
    with pytest.raises(IndexError, match="out of bounds"):
        xp.take_along_axis(x, xp.asarray([[0], [index]]), axis=1)


@pytest.mark.parametrize("keyword", ["out", "order", "casting", "subok"])
def test_a_parameter_that_is_left_out_raises(xp, keyword):
    for function in (xp.exp, xp.nansum, xp.ravel, xp.median):
        with pytest.raises(TypeError, match=keyword):
            function(xp.ones(2), **{keyword: None})
