"""The calls that go straight to NumPy: to its function, or to the method or ufunc behind that."""

from math import inf
from types import ModuleType
from typing import Any

import numpy
from numpy import ndarray

from xp_keras._backends.common_rules import ARITHMETIC, COMPARISONS
from xp_keras._backends.host_kernels import takes_square_root
from xp_keras._core.dtypes import ALL, BOOL, COMPLEX, EXACT, FULL_FLOAT, HALF, INTEGRAL, ORDERED, REAL
from xp_keras._core.results import (
    EighResult,
    QRResult,
    SlogdetResult,
    SVDResult,
    UniqueAllResult,
    UniqueCountsResult,
    UniqueInverseResult,
)
from xp_keras._core.rules import Speed
from xp_keras._core.shapes import is_small_shape
from xp_keras._core.typing import Array
from xp_keras._rules.calls import WIDE, Own

_ANY = ALL - HALF
_REAL = REAL - HALF
_SUMMED = _ANY - BOOL
_DOUBLE = FULL_FLOAT | COMPLEX
_INT64 = frozenset({"int64"})
_DTYPES = frozenset(map(numpy.dtype, _ANY))
#: Beyond this size, some of NumPy's functions are slower than the shared bodies, or lose digits in their sums.
_FEW = 2**12

#: NumPy without the search for an `__array_function__`, which finds none among plain arrays.
np: Any = ModuleType("numpy")
vars(np).update(vars(numpy), fft=numpy.fft)
vars(np).update({name: each.__wrapped__ for name, each in vars(np).items() if type(each) is type(np.sum)})


def _is_finite(x: Array) -> bool:
    return bool(np.count_nonzero(np.isfinite(x)) == x.size)


def _is_few_and_finite(x: Array) -> bool:
    return x.size <= _FEW and _is_finite(x)


def _is_within(x: Array, low: float, high: float) -> bool:
    # On few elements, this takes a fifth of the time of `min` and `max`.
    return bool(low <= x.item(x.argmin()) and x.item(x.argmax()) <= high)


def _is_moderate(x: Array) -> bool:
    """Whether there is no NaN, and sums and differences neither wrap nor overflow."""
    return _is_within(x, -1e30, 1e30) if x.dtype.kind == "f" else _is_within(x, -(2**30) + 1, 2**30 - 1)


def _keeps_dtype(start: Array, dtype: Any) -> bool:
    return dtype is None or dtype is start.dtype


def _has_exact_steps(start: float, stop: float | None, step: float, dtype: Any) -> bool:
    """NumPy takes its step from the first two values, after rounding them to the dtype."""
    reach = abs(start) + abs(stop or 0)
    is_exact = dtype is None or (type(start + step) is int and reach + abs(step) < 2**24)
    return is_exact and reach < 2**24 * abs(step) <= 2**30


def _are_few(ar1: Array, ar2: Array) -> bool:
    return bool(ar1.size + ar2.size <= _FEW)


def _are_cuts(ary: Array, cuts: Any) -> bool:
    return 0 < cuts < 2**24 if type(cuts) is int else type(cuts) in (list, tuple) and {*map(type, cuts)} == {int}


def _are_places(arr: Array, obj: Any, axis: int | None) -> bool:
    """Of several positions, NumPy's `insert` wraps those that are too negative twice."""
    if type(obj) is int or type(obj) is slice:
        return True
    length = arr.size if axis is None else arr.shape[axis]
    return (places := np.asarray(obj)).dtype == np.int64 and places.size > 0 and _is_within(places, -length, length)


def _are_spacings(f: Array, varargs: tuple[Any, ...], edge_order: int) -> bool:
    """NumPy weighs the samples in the precision of their positions."""
    return edge_order in (1, 2) and all(
        type(each) in (int, float)
        or (type(each) is ndarray and each.ndim == 1 and each.dtype.char in ("d", "f" * (f.dtype.char == "f")))
        for each in varargs
    )


def _suits_quantile(a: Array, q: Any, weights: Array) -> bool:
    is_plain = type(q) in (int, float) or (type(q) in (list, tuple, ndarray) and np.asarray(q).dtype.char in "dl")
    return is_plain and np.size(q) > 0 and (weights is not None or (a.size <= _FEW and _is_moderate(a)))


def _are_distinct_axes(x: Array, s: Any, axes: Any) -> bool:
    return s is None if axes is None else len({axis % x.ndim for axis in axes}) == len(axes) and is_small_shape(s or ())


def _has_ordered_knots(xp: Array, period: float | None) -> bool:
    return bool(np.count_nonzero(xp[1:] >= xp[:-1]) == xp.size - 1 if period is None else _is_finite(xp))


def _has_freedom(x: Array, axis: Any, ddof: float) -> bool:
    return bool(ddof < (x.size if axis is None else x.shape[axis] if type(axis) is int else min(x.shape)))


def _suits_histogram(a: Array, bins: Any, range: Any) -> bool:
    if type(bins) is ndarray:
        return bool(bins.dtype.char in "fdl" and bins.size > 1 and _is_moderate(bins))
    return (
        type(bins) is int
        and bins < 2**32
        and (range is None or (type(range) is tuple and {*map(type, range)} <= {int, float}))
    )


def _histogram(a: Array, bins: Any, range: Any, density: bool | None) -> Any:
    return np.histogram(a, bins if type(bins) is int else bins.copy(), range, density)


def _sorted(x: Array, axis: int, descending: bool) -> Array:
    result = x.copy()
    (np.flip(result, axis) if descending else result).sort(axis, stable=True)
    return result


def _broadcast(arrays: tuple[Array, ...]) -> tuple[Array, ...]:
    """Return views that are read-only, where NumPy's only warn."""
    views = tuple([x.view() for x in np.broadcast_arrays(*arrays)])
    for view in views:
        view.setflags(False)
    return views


def _eigvals(x: Array) -> Array:
    return np.linalg.eigvals(x).astype(np.result_type(x, np.complex64), copy=False)


def _lstsq(a: Array, b: Array, rcond: float | None) -> Any:
    # NumPy's default is that of float64, whatever the dtype.
    return np.linalg.lstsq(a, b, rcond or np.finfo(a.dtype).eps * max(a.shape))


def _length(x: Array, keepdims: bool) -> Array:
    """Return the Euclidean norm. BLAS sums a block at a time, as it loses digits over more."""
    flat, whole = x.ravel("K"), x.size - x.size % 1024
    blocks, rest = flat[:whole].reshape(-1, 1024), flat[whole:]
    length = np.sqrt(np.add.reduce(np.vecdot(blocks, blocks)) + rest.dot(rest))
    return length.reshape((1,) * x.ndim) if keepdims else length


def _mean(x: Array, axis: Any, keepdims: bool) -> Array:
    total = np.add.reduce(x, axis, None, None, keepdims)
    return total / (x.size // total.size)


def _are_small_operands(operands: tuple[Any, ...]) -> bool:
    """NumPy's `einsum` takes every product in turn, which only pays for a few."""
    if len(operands) < 2 or type(operands[0]) is not str:
        return False
    dtype, products = getattr(operands[1], "dtype", None), 1
    for x in operands[1:]:
        if type(x) is not ndarray or x.dtype is not dtype or dtype.char not in "fdl" or not x.size:
            return False
        products *= x.size
    return products <= 2**16 or len(operands) == 2


_ELEMENTWISE = (
    Speed(f"{ARITHMETIC} {COMPARISONS} maximum minimum", WIDE, Own(np, any_size=True, numbers="any", mixed=True)),
    Speed(
        "abs ceil floor trunc sign square negative positive conj isfinite isinf isnan signbit",
        _REAL,
        Own(np, any_size=True),
    ),
    Speed(
        "acos acosh asin asinh atan atanh cos cosh exp expm1 log log10 log1p log2 sin sinh sqrt tan tanh "
        "cbrt deg2rad rad2deg fabs exp2",
        WIDE,
        Own(np, any_size=True),
    ),
    Speed(
        "atan2 copysign hypot logaddexp logaddexp2 heaviside remainder fmod fmax fmin",
        WIDE,
        Own(np, any_size=True, numbers="later"),
    ),
    Speed("float_power", WIDE, Own(np, any_size=True, numbers="later")),
    Speed("logical_and logical_or logical_xor logical_not", _ANY, Own(np, any_size=True)),
    Speed("bitwise_and bitwise_or bitwise_xor", EXACT, Own(np, any_size=True)),
    Speed("floor_divide gcd lcm", INTEGRAL, Own(np, any_size=True)),
    Speed("pow", FULL_FLOAT, Own(np, any_size=True, numbers="any"), when=lambda x1, x2: not takes_square_root(x1, x2)),
    Speed("pow", WIDE - FULL_FLOAT, Own(np)),
    Speed("ldexp", FULL_FLOAT, Own(np, any_size=True)),
    Speed("isneginf isposinf isreal", WIDE, Own(np)),
    Speed("i0 sinc", WIDE, Own(np), when=_is_few_and_finite),
    Speed("angle", _DOUBLE | WIDE, Own(np, "deg")),
    Speed("real", _REAL, Own(np.array)),
    Speed("imag", _REAL, Own(lambda x: np.zeros(x.shape, x.dtype))),
    Speed(
        "round",
        WIDE,
        Own(ndarray.round, "decimals"),
        when=lambda x, decimals: 0 < abs(decimals) < 9 and _is_moderate(x),
    ),
    Speed("round", INTEGRAL, Own(np.array)),
    Speed(
        "clip",
        WIDE,
        Own(ndarray.clip, "min max", any_size=True, numbers="later"),
        when=lambda min, max: min is not None or max is not None,
    ),
    Speed("where", _ANY, Own(np, "x1 x2", unchecked="x2"), when=lambda x2: type(x2) is bool),
    Speed("where", _ANY, Own(np, "x1 x2", any_size=True)),
    Speed("where", WIDE, Own(np, "x1 x2", any_size=True, numbers="any")),
    Speed(
        "isclose allclose",
        WIDE - FULL_FLOAT,
        Own(np, "rtol atol equal_nan"),
        when=lambda a, b: _is_moderate(a) and _is_moderate(b),
    ),
    Speed("isclose allclose", FULL_FLOAT, Own(np, "rtol atol equal_nan")),
    Speed("array_equal", _ANY, Own(np, "equal_nan")),
    Speed("nan_to_num", WIDE, Own(np, "nan= posinf= neginf=")),
)
_CREATION = (
    Speed("asarray", ALL, Own(lambda obj: obj, any_size=True)),
    Speed("from_dlpack", _ANY, Own(ndarray.view, any_size=True)),
    Speed("array", ALL, Own(np, "ndmin=", any_size=True), when=lambda ndmin: ndmin >= 0),
    Speed("array copy", ALL, Own(np.array, any_size=True)),
    Speed("astype", ORDERED, Own(lambda x, dtype, copy: x.astype(dtype, copy=copy), any_size=True)),
    Speed(
        "view",
        _SUMMED,
        Own(ndarray.view, "dtype"),
        when=lambda x, dtype: dtype is not None and x.strides[-1] == x.itemsize,
    ),
    Speed("empty zeros ones", ALL, Own(np, "dtype"), when=is_small_shape),
    Speed("empty_like", ALL, Own(lambda x: np.empty(x.shape, x.dtype), any_size=True)),
    Speed("zeros_like", ALL, Own(lambda x: np.zeros(x.shape, x.dtype), any_size=True)),
    Speed("ones_like", ALL, Own(lambda x: np.ones(x.shape, x.dtype), any_size=True)),
    Speed("arange", WIDE, Own(np, "stop step dtype"), when=_has_exact_steps),
    Speed("linspace", FULL_FLOAT, Own(np, "num endpoint dtype= axis=", any_size=True), when=_keeps_dtype),
    Speed(
        "logspace",
        FULL_FLOAT,
        Own(np, "num endpoint base dtype axis", any_size=True, unchecked="base"),
        when=lambda start, dtype, base: type(base) is float and _keeps_dtype(start, dtype),
    ),
    Speed(
        "geomspace",
        FULL_FLOAT,
        Own(np, "num endpoint dtype axis", any_size=True, numbers="later"),
        when=lambda start, stop: _is_finite(start * stop),
    ),
    Speed("tri", ALL, Own(np, "M k dtype"), when=lambda N, M, k: is_small_shape((N, M or N, abs(k)))),
    Speed("tril_indices triu_indices", ALL, Own(np, "k m"), when=lambda n, m, k: is_small_shape((n, m or n, abs(k)))),
    Speed(
        "kaiser",
        ALL,
        Own(np, unchecked="beta"),
        when=lambda M, beta: 0 < M < 2**32 and type(beta) in (int, float),
    ),
    Speed("eye", ALL, Own(np, "n_cols k dtype")),
    Speed("identity", ALL, Own(np, "dtype")),
    Speed("tril triu diag diagflat", _ANY, Own(np, "k")),
    Speed("meshgrid", _ANY, Own(np, "indexing= sparse=")),
    Speed("vander", frozenset({"int64", "float64"}), Own(np, "N increasing")),
    Speed("bartlett blackman hamming hanning", ALL, Own(np), when=lambda M: 0 < M < 2**32),
    Speed("diag_indices", ALL, Own(np, "ndim"), when=lambda n, ndim: n < 2**32 and 0 <= ndim <= 64),
    Speed("fftfreq rfftfreq", ALL, Own(np.fft, "d"), when=lambda n: 0 < n < 2**32),
)
_MANIPULATION = (
    Speed("shape", ALL, Own(lambda a: a.shape, any_size=True)),
    Speed("ndim", ALL, Own(lambda a: a.ndim, any_size=True)),
    Speed("size", ALL, Own(lambda a: a.size, any_size=True)),
    # NumPy would take any negative length for -1.
    Speed("reshape", ALL, Own(ndarray.reshape), when=lambda shape: (shape if type(shape) is int else min(shape)) >= -1),
    Speed("ravel", ALL, Own(lambda a: a.reshape(-1))),
    Speed("permute_dims", ALL, Own(ndarray.transpose, "axes")),
    Speed("matrix_transpose", ALL, Own(lambda x: x.mT)),
    Speed("swapaxes", ALL, Own(ndarray.swapaxes)),
    Speed("squeeze", ALL, Own(ndarray.squeeze, "axis")),
    Speed("expand_dims flip", ALL, Own(np, "axis")),
    Speed("moveaxis fliplr flipud atleast_1d atleast_2d atleast_3d", ALL, Own(np)),
    Speed(
        "atleast_1d",
        ALL,
        Own(lambda arys: arys[0], unchecked="arys"),
        when=lambda arys: len(arys) == 1 and type(x := arys[0]) is ndarray and x.ndim and x.dtype in _DTYPES,
    ),
    Speed("broadcast_arrays", ALL, Own(_broadcast)),
    Speed("broadcast_to tile", ALL, Own(np), when=lambda x, size: is_small_shape(size)),
    Speed("rot90", ALL, Own(np, "k axes"), when=lambda k: k % 4),
    Speed("roll", ALL, Own(np, "axis")),
    Speed("fftshift ifftshift", ALL, Own(np.fft, "axes"), when=lambda axes: axes is None or type(axes) is int),
    Speed(
        "repeat",
        ALL,
        Own(ndarray.repeat, "axis", indices="repeats"),
        when=lambda repeats: _is_within(repeats, 0, 2**28) if type(repeats) is ndarray else is_small_shape(repeats),
    ),
    Speed("pad", ALL, Own(np, "mode"), when=lambda mode: mode in ("constant", "edge", "reflect", "symmetric", "wrap")),
    Speed("concat", ALL, Own(np, "axis")),
    Speed("stack", ALL, Own(np, "axis")),
    Speed("stack", ALL, Own(lambda arrays: np.array(arrays, order="C"))),
    Speed("hstack vstack dstack column_stack", ALL, Own(np)),
    Speed("append", ALL, Own(np, "axis")),
    Speed("unstack", ALL, Own(np, "axis="), when=lambda x: x.ndim > 1),
    Speed("split array_split", ALL, Own(np, "axis"), when=_are_cuts),
    Speed("hsplit vsplit dsplit", ALL, Own(np), when=_are_cuts),
    Speed("take", ALL, Own(ndarray.take, "axis", any_size=True), when=lambda x: x.size),
    Speed("take_along_axis", ALL, Own(np, "axis")),
    Speed("delete", ALL, Own(np, "axis", indices="obj"), when=_are_places),
    Speed("insert", ALL, Own(np, "axis", any_size=True, numbers="later", indices="obj"), when=_are_places),
    Speed("diagonal", ALL, Own(ndarray.diagonal, "offset axis1 axis2")),
    Speed("linalg.diagonal", ALL, Own(lambda x, offset: x.diagonal(offset, -2, -1))),
    Speed("diff", _ANY, Own(np, "n axis prepend? append?", any_size=True), when=lambda n: 0 < n < 64),
)
_QUANTILE = Own(np, "axis method= keepdims= weights=", unchecked="q", mixed=True)
#: NumPy 2.3 rounds `q` to the dtype of the data, and accepts weights that are all zero.
_QUANTILES = (
    Speed("quantile percentile", WIDE, _QUANTILE, when=_suits_quantile),
    # NumPy loops over the slices in Python.
    Speed(
        "nanquantile nanpercentile",
        WIDE,
        _QUANTILE,
        when=lambda a, q, axis, weights: (
            (axis is None or a.ndim == 1 or a.size <= 32) and np.ndim(q) < 2 and _suits_quantile(a, q, weights)
        ),
    ),
)
_REDUCTIONS = (
    Speed(
        "sum prod nansum nanprod",
        _REAL,
        Own(np, "axis keepdims= initial? where?"),
        when=lambda x, where: where is None or x.size <= _FEW,
    ),
    Speed(
        "max min nanmax nanmin",
        _REAL,
        Own(np, "axis keepdims= initial= where?"),
        when=lambda initial: initial is not None and -inf <= initial,
    ),
    Speed("sum", _ANY, Own(lambda x, axis, keepdims: np.add.reduce(x, axis, None, None, keepdims))),
    Speed("prod", _ANY, Own(lambda x, axis, keepdims: np.multiply.reduce(x, axis, None, None, keepdims))),
    Speed("max", _REAL, Own(lambda x, axis, keepdims: np.maximum.reduce(x, axis, None, None, keepdims))),
    Speed("min", _REAL, Own(lambda x, axis, keepdims: np.minimum.reduce(x, axis, None, None, keepdims))),
    Speed("nanmax", _REAL, Own(lambda a, axis, keepdims: np.fmax.reduce(a, axis, None, None, keepdims))),
    Speed("nanmin", _REAL, Own(lambda a, axis, keepdims: np.fmin.reduce(a, axis, None, None, keepdims))),
    Speed("all", _ANY, Own(lambda x, axis, keepdims: np.logical_and.reduce(x, axis, bool, None, keepdims))),
    Speed("any", _ANY, Own(lambda x, axis, keepdims: np.logical_or.reduce(x, axis, bool, None, keepdims))),
    Speed("mean", FULL_FLOAT, Own(_mean)),
    Speed("mean nanmean", EXACT, Own(ndarray.mean, "axis keepdims=")),
    Speed("var std", _REAL, Own(np, "axis ddof= keepdims="), when=_has_freedom),
    Speed("nanvar nanstd", INTEGRAL, Own(np, "axis ddof= keepdims="), when=_has_freedom),
    Speed("ptp median nanargmax nanargmin", _REAL, Own(np, "axis keepdims=")),
    Speed("nanmedian", INTEGRAL, Own(np.median, "axis keepdims=")),
    *(_QUANTILES if np.lib.NumpyVersion(np.__version__) >= "2.4.6" else ()),
    Speed("argmax", ORDERED, Own(ndarray.argmax, "axis keepdims=")),
    Speed("argmin", ORDERED, Own(ndarray.argmin, "axis keepdims=")),
    Speed("count_nonzero", _ANY, Own(lambda x: np.int64(np.count_nonzero(x)))),
    Speed("cumsum", _ANY, Own(ndarray.cumsum, "axis")),
    Speed("cumprod", _ANY, Own(ndarray.cumprod, "axis")),
    Speed("cumulative_sum", _ANY, Own(ndarray.cumsum, "axis"), when=lambda x, axis: axis is not None or x.ndim == 1),
    Speed("cumulative_prod", _ANY, Own(ndarray.cumprod, "axis"), when=lambda x, axis: axis is not None or x.ndim == 1),
    Speed("nancumsum nancumprod", _ANY, Own(np, "axis")),
    Speed("trace", _SUMMED, Own(ndarray.trace, "offset axis1 axis2")),
    Speed("linalg.trace", _SUMMED, Own(lambda x, offset: x.trace(offset, -2, -1))),
    Speed("average", WIDE, Own(np, "axis weights returned keepdims=", mixed=True)),
    Speed("cov", WIDE, Own(np, "y rowvar bias ddof fweights aweights", mixed=True)),
    Speed("corrcoef", WIDE, Own(np, "y rowvar", mixed=True)),
    Speed(
        "trapezoid",
        FULL_FLOAT | _INT64,
        Own(np, "x dx axis"),
        when=lambda y, x, dx: _is_moderate(y) and (y.size <= _FEW and abs(dx) < 1e8 if x is None else _is_moderate(x)),
    ),
    Speed("gradient", WIDE, Own(np, "axis= edge_order=", unchecked="varargs"), when=_are_spacings),
    Speed("interp", WIDE, Own(np, "left right period", mixed=True), when=_has_ordered_knots),
)
_SEARCHING = (
    # On more elements, the kernel finds out whether the faster, unstable sort gives the same.
    Speed("sort", _REAL, Own(_sorted), when=lambda x, axis: x.size <= 256 and axis is not None),
    Speed("argsort", _REAL, Own(lambda x, axis: x.argsort(axis, stable=True))),
    Speed("lexsort", ORDERED - HALF, Own(np, "axis", mixed=True)),
    Speed("partition argpartition", _REAL, Own(np, "axis")),
    Speed(
        "searchsorted",
        _REAL,
        Own(
            lambda x1, x2, side, sorter: (x1 if sorter is None else x1.take(sorter)).searchsorted(x2, side),
            any_size=True,
        ),
        when=lambda x1, side, sorter: (
            x1.ndim == 1 and side in ("left", "right") and (sorter is None or sorter.ndim == 1)
        ),
    ),
    Speed("nonzero", ALL, Own(ndarray.nonzero)),
    Speed("flatnonzero argwhere", ALL, Own(np)),
    Speed("digitize", _REAL, Own(np, "right"), when=lambda bins: _is_within(bins, -(2**53), 2**53)),
    Speed(
        "bincount",
        WIDE,
        Own(np, "weights minlength", mixed=True),
        when=lambda x, minlength: x.ndim == 1 and minlength < 2**40 > x.item(x.argmax()),
    ),
    Speed("histogram", WIDE, Own(_histogram, unchecked="bins range"), when=_suits_histogram),
    Speed(
        "unique", _REAL, Own(np, "return_index return_inverse return_counts axis equal_nan="), when=_is_few_and_finite
    ),
    Speed("union1d setdiff1d", _REAL, Own(np, any_size=True), when=_are_few),
    Speed("intersect1d", _REAL, Own(np, "return_indices=", any_size=True), when=_are_few),
    Speed("isin", _REAL, Own(np, "invert=")),
    Speed(
        "unique_counts", _REAL, Own(lambda x: UniqueCountsResult(*np.unique(x, return_counts=True, equal_nan=False)))
    ),
    Speed(
        "unique_inverse", _REAL, Own(lambda x: UniqueInverseResult(*np.unique(x, return_inverse=True))), when=_is_finite
    ),
    Speed("unique_all", _REAL, Own(lambda x: UniqueAllResult(*np.unique(x, True, True, True, equal_nan=False)))),
    Speed("unravel_index", _INT64, Own(np)),
    Speed("ravel_multi_index", _INT64, Own(np, "mode"), when=lambda mode: mode in ("raise", "wrap", "clip")),
)
_PRODUCTS = (
    Speed("matmul", _SUMMED, Own(np)),
    Speed("dot inner vdot", _SUMMED, Own(np)),
    Speed("outer kron", _SUMMED, Own(np, any_size=True)),
    Speed("vecdot", _SUMMED, Own(np, "axis=")),
    Speed("tensordot", _SUMMED, Own(np, "axes"), when=lambda axes: type(axes) is not int or axes >= 0),
    Speed("linalg.outer", _SUMMED, Own(np.multiply.outer), when=lambda x1, x2: x1.ndim == x2.ndim == 1),
    Speed("einsum", ALL, Own(np, unchecked="operands"), when=_are_small_operands),
    Speed("convolve correlate", _SUMMED, Own(np, "mode"), when=lambda mode: mode in ("full", "same", "valid")),
    Speed("polyval", _SUMMED, Own(np)),
)
_LINALG = (
    Speed("det inv solve", _DOUBLE, Own(np.linalg)),
    Speed("svdvals", _DOUBLE, Own(np.linalg), when=_is_finite),
    Speed(
        "pinv",
        _DOUBLE,
        Own(np.linalg, "rtol=", numbers="later"),
        when=lambda x, rtol: type(rtol) is not ndarray and _is_finite(x),
    ),
    Speed(
        "lstsq",
        _DOUBLE,
        Own(_lstsq),
        when=lambda a, b, rcond: (rcond is None or 0 < rcond < 1) and _is_finite(a) and _is_finite(b),
    ),
    Speed("eigvals", _DOUBLE, Own(_eigvals)),
    Speed("norm vector_norm", FULL_FLOAT, Own(_length)),
    Speed("matrix_norm", _DOUBLE, Own(np.linalg, "ord= keepdims="), when=_is_few_and_finite),
    Speed("norm vector_norm", _DOUBLE, Own(np.linalg, "ord= axis= keepdims="), when=_is_few_and_finite),
    Speed("cholesky", _DOUBLE, Own(np.linalg, "upper=")),
    Speed("slogdet", _DOUBLE, Own(lambda x: SlogdetResult(*np.linalg.slogdet(x)))),
    Speed("eigh", _DOUBLE, Own(lambda x: EighResult(*np.linalg.eigh(x))), when=_is_finite),
    Speed("eigvalsh", _DOUBLE, Own(np.linalg, "UPLO"), when=lambda x, UPLO: UPLO in ("L", "U") and _is_finite(x)),
    Speed(
        "qr",
        _DOUBLE,
        Own(lambda x, mode: QRResult(*np.linalg.qr(x, mode))),
        when=lambda mode: mode in ("reduced", "complete"),
    ),
    Speed("svd", _DOUBLE, Own(lambda x, full_matrices: SVDResult(*np.linalg.svd(x, full_matrices))), when=_is_finite),
    Speed("matrix_power", _SUMMED, Own(np.linalg), when=lambda n: n > 1),
    Speed("fft ifft irfft hfft", COMPLEX, Own(np.fft, "n axis norm"), when=lambda n: n is None or n < 2**32),
    Speed("fftn ifftn", COMPLEX, Own(np.fft, "s axes norm"), when=_are_distinct_axes),
    Speed("rfft ihfft", FULL_FLOAT, Own(np.fft, "n axis norm"), when=lambda n: n is None or n < 2**32),
)
OWN_FUNCTIONS = (*_ELEMENTWISE, *_CREATION, *_MANIPULATION, *_REDUCTIONS, *_SEARCHING, *_PRODUCTS, *_LINALG)
