"""The calls that go straight to NumPy: to its function, or to the method or ufunc behind that."""

from typing import Any

import numpy as np
from numpy import ndarray

from xp_keras._backends.common_rules import ARITHMETIC, COMPARISONS
from xp_keras._core.dtypes import ALL, BOOL, COMPLEX, FULL_FLOAT, HALF, INTEGRAL, ORDERED, REAL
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


def _is_finite(x: Array) -> bool:
    return bool(np.logical_and.reduce(np.isfinite(x), None))


def _sorted(x: Array, axis: int) -> Array:
    result = x.copy()
    result.sort(axis, stable=True)
    return result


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
    Speed(f"{ARITHMETIC} {COMPARISONS} maximum minimum", WIDE, Own(np, any_size=True, numbers="any")),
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
        "atan2 copysign hypot logaddexp logaddexp2 heaviside remainder fmod fmax fmin float_power",
        WIDE,
        Own(np, any_size=True, numbers="later"),
    ),
    Speed("logical_and logical_or logical_xor logical_not", _ANY, Own(np, any_size=True)),
    Speed("floor_divide gcd lcm", INTEGRAL, Own(np, any_size=True)),
    Speed("pow", FULL_FLOAT, Own(np, any_size=True, numbers="any")),
    Speed("pow", WIDE - FULL_FLOAT, Own(np)),
    Speed("ldexp", FULL_FLOAT, Own(np, any_size=True)),
    Speed("isneginf isposinf isreal", WIDE, Own(np)),
    Speed("i0 sinc", FULL_FLOAT, Own(np), when=lambda x: x.size < 2**12 and _is_finite(x)),
    Speed("angle", _DOUBLE | WIDE, Own(np, "deg")),
    Speed("real", _REAL, Own(np.array)),
    Speed("imag", _REAL, Own(lambda x: np.zeros(x.shape, x.dtype))),
    Speed("round", INTEGRAL, Own(np.array)),
    Speed(
        "clip",
        WIDE,
        Own(ndarray.clip, "min max", any_size=True, numbers="later"),
        when=lambda min, max: min is not None or max is not None,
    ),
    Speed("where", _ANY, Own(np, "x1 x2", any_size=True)),
    Speed("where", WIDE, Own(np, "x1 x2", any_size=True, numbers="any")),
    Speed("isclose allclose", FULL_FLOAT, Own(np, "rtol atol equal_nan")),
    Speed("array_equal", _ANY, Own(np, "equal_nan")),
    Speed("nan_to_num", FULL_FLOAT, Own(np, "nan= posinf= neginf=")),
)
_CREATION = (
    Speed("asarray", ALL, Own(lambda obj: obj, any_size=True)),
    Speed("from_dlpack", _ANY, Own(ndarray.view, any_size=True)),
    Speed("array", ALL, Own(np, "ndmin=", any_size=True)),
    Speed("copy", ALL, Own(np.array, any_size=True)),
    Speed("astype", ORDERED, Own(lambda x, dtype, copy: x.astype(dtype, copy=copy), any_size=True)),
    Speed("empty zeros ones", ALL, Own(np, "dtype"), when=is_small_shape),
    Speed("empty_like", ALL, Own(lambda x: np.empty(x.shape, x.dtype), any_size=True)),
    Speed("zeros_like", ALL, Own(lambda x: np.zeros(x.shape, x.dtype), any_size=True)),
    Speed("ones_like", ALL, Own(lambda x: np.ones(x.shape, x.dtype), any_size=True)),
    Speed(
        "arange",
        WIDE,
        Own(np, "stop step dtype"),
        when=lambda start, stop, step: abs(start) + abs(stop or 0) < 2**24 * abs(step) <= 2**30,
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
    Speed("moveaxis fliplr flipud broadcast_arrays atleast_1d atleast_2d atleast_3d", ALL, Own(np)),
    Speed("broadcast_to tile", ALL, Own(np), when=lambda x, size: is_small_shape(size)),
    Speed("rot90", ALL, Own(np, "k axes"), when=lambda k: k % 4),
    Speed("roll", ALL, Own(np, "axis")),
    Speed("repeat", ALL, Own(ndarray.repeat, "axis"), when=lambda repeats: is_small_shape(repeats)),
    Speed("concat", ALL, Own(np, "axis")),
    Speed("stack", ALL, Own(np, "axis")),
    Speed("stack", ALL, Own(lambda arrays: np.array(arrays, order="C"))),
    Speed("hstack vstack dstack column_stack", ALL, Own(np)),
    Speed("append", ALL, Own(np, "axis")),
    Speed("unstack", ALL, Own(np, "axis="), when=lambda x: x.ndim > 1),
    Speed("split array_split", ALL, Own(np, "axis"), when=lambda ary, cuts: type(cuts) is int and 0 < cuts < 2**24),
    Speed("take", ALL, Own(ndarray.take, "axis")),
    Speed("take_along_axis", ALL, Own(np, "axis")),
    Speed("delete", ALL, Own(np, "axis"), when=lambda obj: type(obj) is not float),
    Speed("insert", ALL, Own(np, "axis", any_size=True), when=lambda arr, obj: arr.size > 1 and type(obj) is not float),
    Speed("diagonal", ALL, Own(ndarray.diagonal, "offset axis1 axis2")),
    Speed("linalg.diagonal", ALL, Own(lambda x, offset: x.diagonal(offset, -2, -1))),
    Speed("diff", _ANY, Own(np, "n axis"), when=lambda n: 0 < n < 64),
)
_REDUCTIONS = (
    Speed("sum", _ANY, Own(lambda x, axis, keepdims: np.add.reduce(x, axis, None, None, keepdims))),
    Speed("prod", _ANY, Own(lambda x, axis, keepdims: np.multiply.reduce(x, axis, None, None, keepdims))),
    Speed("max", _REAL, Own(lambda x, axis, keepdims: np.maximum.reduce(x, axis, None, None, keepdims))),
    Speed("min", _REAL, Own(lambda x, axis, keepdims: np.minimum.reduce(x, axis, None, None, keepdims))),
    Speed("nanmax", _REAL, Own(lambda a, axis, keepdims: np.fmax.reduce(a, axis, None, None, keepdims))),
    Speed("nanmin", _REAL, Own(lambda a, axis, keepdims: np.fmin.reduce(a, axis, None, None, keepdims))),
    Speed("all", _ANY, Own(lambda x, axis, keepdims: np.logical_and.reduce(x, axis, bool, None, keepdims))),
    Speed("any", _ANY, Own(lambda x, axis, keepdims: np.logical_or.reduce(x, axis, bool, None, keepdims))),
    Speed("mean", FULL_FLOAT, Own(_mean)),
    Speed("mean", INTEGRAL | BOOL, Own(ndarray.mean, "axis keepdims=")),
    Speed("ptp nansum nanprod median", _REAL, Own(np, "axis keepdims=")),
    Speed("nanargmax nanargmin", _REAL, Own(np, "axis keepdims=")),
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
    Speed("average", FULL_FLOAT, Own(np, "axis weights keepdims=")),
    Speed("trapezoid", FULL_FLOAT, Own(np, "x dx axis"), when=lambda y: y.size < 2**12),
)
_SEARCHING = (
    # On more elements, the kernel finds out whether the faster, unstable sort gives the same.
    Speed("sort", _REAL, Own(_sorted), when=lambda x, axis: x.size <= 256 and axis is not None),
    Speed("argsort", _REAL, Own(lambda x, axis: x.argsort(axis, stable=True))),
    Speed("partition argpartition", _REAL, Own(np, "axis")),
    Speed("searchsorted", _REAL, Own(ndarray.searchsorted, "side"), when=lambda x1: x1.ndim == 1),
    Speed("nonzero", ALL, Own(ndarray.nonzero)),
    Speed("flatnonzero argwhere", ALL, Own(np)),
    Speed("digitize", _REAL, Own(np, "right"), when=lambda bins: bins.dtype.kind != "f" or _is_finite(bins)),
    Speed(
        "bincount",
        frozenset({"int32", "int64"}),
        Own(np, "minlength="),
        when=lambda x, minlength: x.ndim == 1 and max(minlength, x.max()) < 2**40,
    ),
    Speed(
        "histogram",
        FULL_FLOAT,
        Own(np, "bins range", unchecked="range"),
        when=lambda bins, range: type(bins) is int and bins < 2**32 and (range is None or type(range) is tuple),
    ),
    Speed("isin", _REAL, Own(np, "invert=")),
    Speed(
        "unique_counts", _REAL, Own(lambda x: UniqueCountsResult(*np.unique(x, return_counts=True, equal_nan=False)))
    ),
    Speed(
        "unique_inverse", _REAL, Own(lambda x: UniqueInverseResult(*np.unique(x, return_inverse=True, equal_nan=False)))
    ),
    Speed("unique_all", _REAL, Own(lambda x: UniqueAllResult(*np.unique(x, True, True, True, equal_nan=False)))),
    Speed("unravel_index", frozenset({"int64"}), Own(np)),
    Speed("ravel_multi_index", frozenset({"int64"}), Own(np, "mode")),
)
_PRODUCTS = (
    Speed("matmul", _SUMMED, Own(np)),
    Speed("dot inner vdot outer kron", _SUMMED, Own(np)),
    Speed("vecdot", _SUMMED, Own(np, "axis=")),
    Speed("tensordot", _SUMMED, Own(np, "axes"), when=lambda axes: type(axes) is not int or axes >= 0),
    Speed("linalg.outer", _SUMMED, Own(np.multiply.outer), when=lambda x1, x2: x1.ndim == x2.ndim == 1),
    Speed("einsum", ALL, Own(np, unchecked="operands"), when=_are_small_operands),
    Speed("convolve correlate", _SUMMED, Own(np, "mode"), when=lambda mode: mode in ("full", "same", "valid")),
    Speed("polyval", _SUMMED, Own(np)),
)
_LINALG = (
    Speed("det inv svdvals", _DOUBLE, Own(np.linalg), when=_is_finite),
    Speed("solve", _DOUBLE, Own(np.linalg)),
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
    Speed("rfft ihfft", FULL_FLOAT, Own(np.fft, "n axis norm"), when=lambda n: n is None or n < 2**32),
)
OWN_FUNCTIONS = (*_ELEMENTWISE, *_CREATION, *_MANIPULATION, *_REDUCTIONS, *_SEARCHING, *_PRODUCTS, *_LINALG)
