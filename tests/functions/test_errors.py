"""Bad input gets NumPy's class of error, with a message that names the function and the backend."""

import re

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
    ("add", lambda xp, x: (x, x.T), ValueError, r"broadcast together with shapes \(2, 3\) and \(3, 2\)"),
    ("hypot", lambda xp, x: (x, x.T), ValueError, "could not be broadcast"),
    ("where", lambda xp, x: (x > 0, x.T, 0), ValueError, "could not be broadcast"),
    ("matmul", lambda xp, x: (x, x), ValueError, "not aligned"),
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
    ("pow", lambda xp, x: (xp.arange(3), -1), ValueError, "negative integer powers"),
    ("max", lambda xp, x: (x[:0],), ValueError, "empty axis"),
    ("ptp", lambda xp, x: (x[:0], 0), ValueError, "empty axis"),
    ("rot90", lambda xp, x: (x[0],), ValueError, "at least 2 dimensions"),
    ("zeros", lambda xp, x: ((-1,),), ValueError, "negative dimensions"),
    ("repeat", lambda xp, x: (x, xp.asarray([1, -1]), 0), ValueError, "negative"),
    ("quantile", lambda xp, x: (x, 1.5), ValueError, r"range \[0, 1\]"),
    ("quantile", lambda xp, x: (x, xp.asarray([-0.5])), ValueError, r"range \[0, 1\]"),
    ("bincount", lambda xp, x: (xp.asarray([-1]),), ValueError, "negative"),
    ("einsum", lambda xp, x: ("ij,ij", x, x.T), ValueError, "could not be broadcast"),
    ("pad", lambda xp, x: (x, 1, max), UnsupportedError, "apply_along_axis"),
    ("histogram", lambda xp, x: (x, "best"), ValueError, "must be one of"),
    ("fft.rfft", lambda xp, x: (x, 0), ValueError, "at least one point"),
    ("linalg.inv", lambda xp, x: (xp.zeros((2, 2)),), LinAlgError, "Singular"),
    ("linalg.solve", lambda xp, x: (xp.ones((2, 2)), xp.asarray([1.0, 2.0])), LinAlgError, "Singular"),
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


#: Clients match on these words of NumPy's.
KEY_WORDS = [
    ("is out of bounds for array of dimension 2", lambda xp, x: xp.sum(x, axis=2)),
    ("out of bounds for axis 1 with size 3", lambda xp, x: xp.take(x, xp.asarray([3]), axis=1)),
    ("operands could not be broadcast together with shapes", lambda xp, x: xp.add(x, x.T)),
    ("could not be broadcast", lambda xp, x: xp.broadcast_to(x, (3, 3))),
    ("could not be broadcast", lambda xp, x: xp.repeat(x, xp.asarray([1, 2]), axis=1)),
    ("duplicate value", lambda xp, x: xp.sum(x, axis=(0, 0))),
    ("repeated axis", lambda xp, x: xp.flip(x, axis=(0, 0))),
    ("cannot reshape array of size 6 into shape", lambda xp, x: xp.reshape(x, (4,))),
    ("one unknown dimension", lambda xp, x: xp.reshape(x, (-1, -1))),
    ("cannot select an axis to squeeze", lambda xp, x: xp.squeeze(x, axis=0)),
    ("axes don't match array", lambda xp, x: xp.permute_dims(x, (0,))),
    ("need at least one array", lambda xp, x: xp.concat([])),
    ("need at least one array", lambda xp, x: xp.vstack([])),
    ("zero-dimensional arrays cannot be concatenated", lambda xp, x: xp.concat([xp.sum(x), xp.sum(x)])),
    ("must match exactly", lambda xp, x: xp.concat([x, x.T])),
    ("must have the same shape", lambda xp, x: xp.stack([x, x.T])),
    ("equal division", lambda xp, x: xp.split(x, 2, axis=1)),
    ("zero-size array", lambda xp, x: xp.max(x[:0])),
    ("empty sequence", lambda xp, x: xp.argmax(x[:0])),
    ("All-NaN slice encountered", lambda xp, x: xp.nanargmax(x * xp.nan)),
    ("Weights sum to zero", lambda xp, x: xp.average(x, weights=x * 0)),
    ("must be in the range [0, 100]", lambda xp, x: xp.percentile(x, 101)),
    ("Integers to negative integer powers are not allowed", lambda xp, x: xp.pow(xp.arange(3), -1)),
    ("negative dimensions are not allowed", lambda xp, x: xp.zeros((-1,))),
    ("inhomogeneous", lambda xp, x: xp.asarray([[1], [1, 2]])),
    ("mismatch in", lambda xp, x: xp.matmul(x, x)),
    ("not aligned", lambda xp, x: xp.dot(x, x)),
    ("shape-mismatch", lambda xp, x: xp.tensordot(x, x, axes=1)),
    ("can't extend empty axis 0", lambda xp, x: xp.pad(x[:0], 1, "edge")),
    ("unsupported keyword arguments for mode 'edge'", lambda xp, x: xp.pad(x, 1, "edge", end_values=1)),
    ("Invalid number of FFT data points", lambda xp, x: xp.fft.rfft(x, n=0)),
    ("Singular matrix", lambda xp, x: xp.linalg.inv(xp.zeros((2, 2)))),
    ("Matrix is not positive definite", lambda xp, x: xp.linalg.cholesky(-xp.eye(2))),
    ("must be square", lambda xp, x: xp.linalg.inv(x)),
    ("must be at least two-dimensional", lambda xp, x: xp.linalg.inv(x[0])),
    ("must not contain infs or NaNs", lambda xp, x: xp.linalg.eigvals(xp.eye(2) * xp.nan)),
]
KEY_WORDS_OF_ARRAYS = [
    ("index 2 is out of bounds for axis 0 with size 2", lambda xp, x: x[2]),
    ("too many indices for array", lambda xp, x: x[0, 0, 0]),
    ("can only have a single ellipsis", lambda xp, x: x[..., ...]),
    ("boolean index did not match", lambda xp, x: x[x[0] > 0]),
    ("could not be broadcast together", lambda xp, x: x[[0, 1], [0, 1, 2]]),
    ("could not broadcast input array from shape (2,) into shape (3,)", lambda xp, x: x.__setitem__(0, x[:, 0])),
    ("is ambiguous", lambda xp, x: bool(x)),
    ("array of size 1", lambda xp, x: x.item()),
]


def assert_key_words(xp, words, call):
    with pytest.raises(Exception, match=re.escape(words)) as numpys:
        call(np, VALUES.copy())
    with pytest.raises(numpys.type, match=re.escape(words)):
        call(xp, xp.asarray(VALUES.copy()))


@pytest.mark.parametrize(("words", "call"), KEY_WORDS, ids=[words for words, _ in KEY_WORDS])
def test_an_error_has_numpys_key_words(xp, words, call):
    assert_key_words(xp, words, call)


@pytest.mark.parametrize(("words", "call"), KEY_WORDS_OF_ARRAYS, ids=[words for words, _ in KEY_WORDS_OF_ARRAYS])
def test_an_error_of_the_array_class_has_numpys_key_words(wrapping_xp, words, call):
    assert_key_words(wrapping_xp, words, call)


@pytest.mark.parametrize("index", [3, -4, 2**40])
def test_an_index_out_of_range_raises(xp, index):
    x = xp.asarray(VALUES)
    with pytest.raises(IndexError, match="out of bounds"):
        xp.take(x, xp.asarray([0, index]), axis=1)
    with pytest.raises(IndexError, match="out of bounds"):
        xp.take_along_axis(x, xp.asarray([[0], [index]]), axis=1)


@pytest.mark.parametrize(("keyword", "value"), [("out", ()), ("order", "F"), ("casting", "no"), ("subok", None)])
def test_a_parameter_that_is_left_out_raises(xp, keyword, value):
    for function in (xp.exp, xp.nansum, xp.ravel, xp.median):
        with pytest.raises(TypeError, match=keyword):
            function(xp.ones(2), **{keyword: value})


@pytest.mark.parametrize(
    ("name", "keywords", "way_out"),
    [
        ("exp", {"out": 0}, r"out\[...\] = result"),
        ("exp", {"where": False}, "xp.where"),
        ("exp", {"dtype": "float64"}, "xp.astype"),
        ("ravel", {"order": "F"}, "xp.permute_dims"),
        ("copy", {"order": "F"}, "Leave it out"),
        ("copy", {"like": 1}, "get_namespace"),
        ("median", {"axes": 0}, r"help\(\)"),
    ],
)
def test_a_keyword_that_is_left_out_names_the_way_out(xp, name, keywords, way_out):
    with pytest.raises(TypeError, match=rf"^{name}\(\) on .* keyword argument '{next(iter(keywords))}'.*{way_out}"):
        getattr(xp, name)(xp.ones(2), **keywords)


def test_a_keyword_that_is_left_out_may_ask_for_what_happens_anyway(xp):
    x = xp.asarray([1.0, 2.0, 4.0])
    assert float(xp.median(xp.copy(x, order="K"), out=None, overwrite_input=True)) == 2


@pytest.mark.parametrize("subscripts", ["ij,jk->z", "ij,jk->iik", "...j,jk->k"])
def test_einsum_checks_the_subscripts_of_its_result(xp, subscripts):
    with pytest.raises(ValueError, match="result's subscripts"):
        xp.einsum(subscripts, xp.ones((2, 2)), xp.ones((2, 2)))
