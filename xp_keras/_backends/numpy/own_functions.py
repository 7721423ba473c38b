"""The calls that go straight to NumPy: to its function, or to the method or ufunc behind that."""

from math import inf

import numpy
from numpy import ndarray

from xp_keras._backends import numbers
from xp_keras._backends.common_rules import ARITHMETIC, COMPARISONS
from xp_keras._backends.numpy import adapters, conditions
from xp_keras._backends.numpy.conditions import FEW, is_finite, is_moderate, is_within
from xp_keras._backends.numpy.hooks import np
from xp_keras._core.context import is_checking_a_model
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
from xp_keras._core.shapes import is_small_offset, is_small_shape
from xp_keras._core.versions import only_since
from xp_keras._kernels.host import takes_square_root
from xp_keras._rules.calls import WIDE, Own

_ANY = ALL - HALF
_REAL = REAL - HALF
_SUMMED = _ANY - BOOL
_DOUBLE = FULL_FLOAT | COMPLEX
_INT64 = frozenset({"int64"})
_DTYPES = frozenset(map(numpy.dtype, _ANY))


_ELEMENTWISE = (
    Speed(f"{ARITHMETIC} {COMPARISONS} maximum minimum", WIDE, Own(np, any_size=True, numbers="any", mixed=True)),
    *only_since(numpy, "2.1", Speed("ceil floor trunc", INTEGRAL, Own(np, any_size=True))),
    Speed("ceil floor trunc", FULL_FLOAT, Own(np, any_size=True)),
    Speed(
        "abs sign square negative positive conj isfinite isinf isnan signbit",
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
    Speed("i0 sinc", WIDE, Own(np), when=conditions.is_few_and_finite),
    Speed("angle", _DOUBLE | WIDE, Own(np, "deg")),
    Speed("real", _REAL, Own(np.array)),
    Speed("imag", _REAL, Own(lambda x: np.zeros(x.shape, x.dtype))),
    Speed(
        "round",
        WIDE,
        Own(ndarray.round, "decimals"),
        when=lambda x, decimals: 0 < abs(decimals) < 9 and (decimals < 0 or x.dtype.kind == "f") and is_moderate(x),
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
        when=lambda a, b: is_moderate(a) and is_moderate(b),
    ),
    Speed("isclose allclose", FULL_FLOAT, Own(np, "rtol atol equal_nan")),
    Speed("array_equal", _ANY, Own(np, "equal_nan")),
    Speed("array_equiv", _ANY, Own(np)),
    Speed("rint modf frexp spacing", WIDE, Own(np, any_size=True)),
    Speed("divmod", WIDE, Own(np, any_size=True), when=lambda x1, x2: is_finite(x1) and is_finite(x2)),
    Speed("divmod", INTEGRAL, Own(np, any_size=True)),
    Speed("bitwise_count", EXACT, Own(np, any_size=True)),
    Speed("packbits", EXACT, Own(np, "axis bitorder"), when=lambda bitorder: bitorder in ("big", "little")),
    Speed(
        "unpackbits",
        frozenset({"uint8"}),
        Own(np, "axis count bitorder"),
        when=lambda count, bitorder: (count or 0) < 2**32 and bitorder in ("big", "little"),
    ),
    Speed("iscomplex", _ANY, Own(np)),
    Speed("iscomplexobj", ALL, Own(lambda x: x.dtype.kind == "c", any_size=True)),
    Speed("isrealobj", ALL, Own(lambda x: x.dtype.kind != "c", any_size=True)),
    Speed("real_if_close", _REAL, Own(lambda a, tol: a, any_size=True)),
    Speed("nan_to_num", WIDE, Own(np, "nan= posinf= neginf=")),
)
_CREATION = (
    Speed("asarray", frozenset({"float64"}), Own(np.array, "dtype", unchecked="obj"), when=numbers.are_plain),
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
    Speed("arange", WIDE, Own(np, "stop step dtype"), when=conditions.has_exact_steps),
    Speed("linspace", FULL_FLOAT, Own(np, "num endpoint dtype= axis=", any_size=True), when=conditions.keeps_dtype),
    Speed(
        "logspace",
        FULL_FLOAT,
        Own(np, "num endpoint base dtype axis", any_size=True, unchecked="base"),
        when=lambda start, dtype, base: type(base) is float and conditions.keeps_dtype(start, dtype),
    ),
    Speed(
        "geomspace",
        FULL_FLOAT,
        Own(np, "num endpoint dtype axis", any_size=True, numbers="later"),
        when=lambda start, stop: is_finite(start * stop),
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
    Speed("tril triu diag diagflat", _ANY, Own(np, "k"), when=lambda k: is_small_offset(k)),
    Speed("meshgrid", _ANY, Own(np, "indexing= sparse=")),
    Speed("vander", frozenset({"int64", "float64"}), Own(np, "N increasing")),
    Speed("bartlett blackman hamming hanning", ALL, Own(np), when=lambda M: 0 < M < 2**32),
    Speed("diag_indices", ALL, Own(np, "ndim"), when=lambda n, ndim: n < 2**32 and 0 <= ndim <= 64),
    Speed("diag_indices_from", ALL, Own(np)),
    Speed("tril_indices_from triu_indices_from", ALL, Own(np, "k"), when=lambda k: is_small_offset(k)),
    Speed(
        "indices", WIDE, Own(np, "dtype sparse"), when=lambda dimensions, dtype: dtype and is_small_shape(dimensions)
    ),
    Speed("ix_", EXACT, Own(np, mixed=True)),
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
    Speed("broadcast_arrays", ALL, Own(adapters.broadcast_arrays)),
    Speed("broadcast_to tile", ALL, Own(np), when=lambda x, size: is_small_shape(size)),
    Speed("rot90", ALL, Own(np, "k axes"), when=lambda k: k % 4),
    Speed("roll", ALL, Own(np, "axis")),
    Speed("fftshift ifftshift", ALL, Own(np.fft, "axes"), when=lambda axes: axes is None or type(axes) is int),
    Speed(
        "repeat",
        ALL,
        Own(ndarray.repeat, "axis", indices="repeats"),
        when=lambda repeats: is_within(repeats, 0, 2**28) if type(repeats) is ndarray else is_small_shape(repeats),
    ),
    Speed("pad", ALL, Own(np, "mode"), when=lambda mode: mode in ("constant", "edge", "reflect", "symmetric", "wrap")),
    Speed("concat", ALL, Own(np, "axis")),
    Speed("stack", ALL, Own(np, "axis")),
    Speed("stack", ALL, Own(lambda arrays: np.array(arrays, order="C"))),
    Speed("hstack vstack dstack column_stack", ALL, Own(np)),
    Speed("append", ALL, Own(np, "axis")),
    Speed("unstack", ALL, Own(lambda x, axis: tuple(np.moveaxis(x, axis, 0))), when=lambda x: x.ndim > 1),
    Speed("split array_split", ALL, Own(np, "axis"), when=conditions.are_cuts),
    Speed("hsplit vsplit dsplit", ALL, Own(np), when=conditions.are_cuts),
    Speed("take", ALL, Own(ndarray.take, "axis", any_size=True), when=lambda x: x.size),
    Speed("take_along_axis", ALL, Own(np, "axis")),
    Speed("delete", ALL, Own(np, "axis", indices="obj"), when=conditions.are_places),
    Speed("insert", ALL, Own(np, "axis", any_size=True, numbers="later", indices="obj"), when=conditions.are_places),
    Speed("diagonal", ALL, Own(ndarray.diagonal, "offset axis1 axis2"), when=is_small_offset),
    Speed("linalg.diagonal", ALL, Own(lambda x, offset: x.diagonal(offset, -2, -1)), when=is_small_offset),
    Speed("rollaxis", ALL, Own(np, "start")),
    Speed("resize", ALL, Own(np), when=lambda new_shape: is_small_shape(new_shape)),
    Speed("block", ALL, Own(np, unchecked="arrays"), when=conditions.are_blocks),
    *only_since(numpy, "2.3", Speed("trim_zeros", _ANY, Own(np, "trim axis"))),
    Speed(
        "sliding_window_view", ALL, Own(np.lib.stride_tricks, "axis"), when=lambda window_shape: np.all(window_shape)
    ),
    Speed(
        "choose",
        _ANY,
        Own(lambda a, choices, mode: a.choose(choices, mode=mode), any_size=True),
        when=lambda a, mode: (
            mode in ("raise", "wrap", "clip") and a.ndim and (mode != "wrap" or is_within(a, -999, 999))
        ),
    ),
    Speed("compress", ALL, Own(lambda condition, a, axis: a.compress(condition, axis))),
    # A function of the user's must not run twice, as it would after an error.
    Speed(
        "piecewise",
        WIDE,
        Own(lambda x, condlist, funclist: np.piecewise(x, condlist, funclist), unchecked="condlist funclist"),
        when=conditions.are_constant_pieces,
    ),
    Speed("extract", ALL, Own(np)),
    Speed("ediff1d", _SUMMED, Own(np, "to_end to_begin", any_size=True)),
    # In float32, NumPy's sum of the jumps drifts by whole turns.
    Speed(
        "unwrap",
        WIDE - {"float32"},
        Own(np, "discont axis period="),
        when=lambda p, period: period > 0 and is_moderate(p),
    ),
    Speed("diff", _ANY, Own(np, "n axis prepend? append?", any_size=True), when=lambda n: 0 < n < 64),
)
_WRITES = (
    Speed("put", _ANY, Own(adapters.put, any_size=True), when=conditions.are_flat_indices),
    Speed("put_along_axis", _ANY, Own(adapters.put_along_axis, any_size=True), when=lambda axis: axis is not None),
    Speed("putmask", _ANY, Own(adapters.putmask, any_size=True), when=lambda values: values.size),
    Speed("place", _ANY, Own(adapters.place, any_size=True)),
    Speed("fill_diagonal", _ANY, Own(adapters.fill_diagonal, any_size=True)),
)
_POLYNOMIALS = (
    Speed("polyadd polysub polymul", _SUMMED, Own(np), when=conditions.are_vectors),
    Speed("polydiv", _DOUBLE | _INT64, Own(np), when=lambda u, v: u.ndim == v.ndim == 1 and u.size >= v.size and v[0]),
    Speed("polyder", WIDE, Own(np, "m"), when=lambda p, m: p.ndim == 1 and 0 < m < p.size),
    Speed("polyint", WIDE, Own(np, "m k", numbers="later"), when=lambda p, m: p.ndim == 1 and 0 < m < 64),
    Speed("poly", FULL_FLOAT | _INT64, Own(np), when=lambda seq_of_zeros: seq_of_zeros.ndim == 1),
    Speed("roots", _DOUBLE | _INT64, Own(np), when=lambda p: p[0] and p[-1]),
    Speed(
        "polyfit",
        WIDE,
        Own(np, "rcond w= cov="),
        when=lambda x, y, rcond: (rcond is None or 0 < rcond < 0.1) and is_moderate(x) and is_moderate(y),
    ),
)
_QUANTILE = Own(np, "axis method= keepdims= weights=", unchecked="q", mixed=True)
#: NumPy 2.3 rounds `q` to the dtype of the data, and accepts weights that are all zero.
_QUANTILES = (
    Speed("quantile percentile", WIDE, _QUANTILE, when=conditions.suits_quantile),
    # NumPy loops over the slices in Python.
    Speed(
        "nanquantile nanpercentile",
        WIDE,
        _QUANTILE,
        when=lambda a, q, axis, weights: (
            (axis is None or a.ndim == 1 or a.size <= 32)
            and np.ndim(q) < 2
            and conditions.suits_quantile(a, q, weights)
        ),
    ),
)
_REDUCTIONS = (
    Speed(
        "sum prod nansum nanprod",
        _REAL,
        Own(np, "axis keepdims= initial? where?"),
        when=lambda x, where: where is None or x.size <= FEW,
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
    Speed("mean", FULL_FLOAT, Own(adapters.mean)),
    Speed("mean nanmean", EXACT, Own(ndarray.mean, "axis keepdims=")),
    Speed("var std", _REAL, Own(np, "axis ddof= keepdims="), when=conditions.has_freedom),
    Speed("nanvar nanstd", INTEGRAL, Own(np, "axis ddof= keepdims="), when=conditions.has_freedom),
    Speed("ptp median nanargmax nanargmin", _REAL, Own(np, "axis keepdims=")),
    Speed("nanmedian", INTEGRAL, Own(np.median, "axis keepdims=")),
    *only_since(numpy, "2.4.6", *_QUANTILES),
    Speed("argmax", ORDERED, Own(ndarray.argmax, "axis keepdims=")),
    Speed("argmin", ORDERED, Own(ndarray.argmin, "axis keepdims=")),
    Speed("count_nonzero", _ANY, Own(lambda x: np.int64(np.count_nonzero(x)))),
    Speed("cumsum", _ANY, Own(ndarray.cumsum, "axis")),
    Speed("cumprod", _ANY, Own(ndarray.cumprod, "axis")),
    Speed("cumulative_sum", _ANY, Own(ndarray.cumsum, "axis"), when=lambda x, axis: axis is not None or x.ndim == 1),
    Speed("cumulative_prod", _ANY, Own(ndarray.cumprod, "axis"), when=lambda x, axis: axis is not None or x.ndim == 1),
    Speed("nancumsum nancumprod", _ANY, Own(np, "axis")),
    Speed("trace", _SUMMED, Own(ndarray.trace, "offset axis1 axis2"), when=is_small_offset),
    Speed("linalg.trace", _SUMMED, Own(lambda x, offset: x.trace(offset, -2, -1)), when=is_small_offset),
    Speed("average", WIDE, Own(np, "axis weights returned keepdims=", mixed=True)),
    Speed("cov", WIDE, Own(np, "y rowvar bias ddof fweights aweights", mixed=True)),
    Speed("corrcoef", WIDE, Own(np, "y rowvar", mixed=True)),
    Speed(
        "trapezoid",
        FULL_FLOAT | _INT64,
        Own(np, "x dx axis"),
        when=lambda y, x, dx: is_moderate(y) and (y.size <= FEW and abs(dx) < 1e8 if x is None else is_moderate(x)),
    ),
    Speed("gradient", WIDE, Own(np, "axis= edge_order=", unchecked="varargs"), when=conditions.are_spacings),
    Speed("interp", WIDE, Own(np, "left right period", mixed=True), when=conditions.has_ordered_knots),
)
_SEARCHING = (
    # On more elements, the kernel finds out whether the faster, unstable sort gives the same.
    Speed("sort", _REAL, Own(adapters.sort), when=lambda x, axis: x.size <= 256 and axis is not None),
    Speed("argsort", _REAL, Own(lambda x, axis: x.argsort(axis, stable=True))),
    Speed("lexsort", ORDERED - HALF, Own(np, "axis", mixed=True)),
    Speed("partition argpartition", _REAL, Own(np, "axis"), when=lambda: not is_checking_a_model()),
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
    Speed("digitize", _REAL, Own(np, "right"), when=lambda bins: is_within(bins, -(2**53), 2**53)),
    Speed(
        "bincount",
        WIDE,
        Own(np, "weights minlength", mixed=True),
        when=lambda x, minlength: x.ndim == 1 and minlength < 2**40 > x.item(x.argmax()),
    ),
    Speed("histogram", WIDE, Own(adapters.histogram, unchecked="bins range"), when=conditions.suits_histogram),
    Speed(
        "unique",
        _REAL,
        Own(np, "return_index return_inverse return_counts axis equal_nan="),
        when=conditions.is_few_and_finite,
    ),
    Speed("sort_complex", _REAL, Own(np)),
    Speed(
        "histogram_bin_edges",
        WIDE,
        Own(lambda a, bins, range: np.histogram_bin_edges(a, bins, range).copy(), unchecked="bins range"),
        when=conditions.suits_histogram,
    ),
    # Before this release, "auto" could ask for any number of bins.
    *only_since(
        numpy,
        "2.3",
        Speed("histogram_bin_edges", WIDE, Own(np, "bins"), when=lambda a, bins: type(bins) is str and is_moderate(a)),
    ),
    Speed(
        "histogram2d", WIDE, Own(adapters.histogram2d, unchecked="bins range", mixed=True), when=conditions.suits_grid
    ),
    Speed(
        "histogramdd",
        WIDE,
        Own(adapters.histogramdd, unchecked="sample bins range", mixed=True),
        when=lambda sample, bins, range, weights: (
            weights is None
            and conditions.are_blocks([sample] if type(sample) is ndarray else [*sample])
            and conditions.suits_grid(bins, range)
        ),
    ),
    Speed("union1d setdiff1d setxor1d", _REAL, Own(np, any_size=True), when=conditions.are_few),
    Speed("intersect1d", _REAL, Own(np, "return_indices=", any_size=True), when=conditions.are_few),
    Speed("isin", _REAL, Own(np, "invert=")),
    Speed(
        "unique_counts", _REAL, Own(lambda x: UniqueCountsResult(*np.unique(x, return_counts=True, equal_nan=False)))
    ),
    Speed(
        "unique_inverse", _REAL, Own(lambda x: UniqueInverseResult(*np.unique(x, return_inverse=True))), when=is_finite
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
    Speed("einsum", ALL, Own(np, unchecked="operands"), when=conditions.are_small_operands),
    Speed("convolve correlate", _SUMMED, Own(np, "mode"), when=lambda mode: mode in ("full", "same", "valid")),
    *only_since(numpy, "2.2", Speed("matvec vecmat", _SUMMED, Own(np))),
    Speed("multi_dot", _SUMMED, Own(np.linalg)),
    Speed("polyval", _SUMMED, Own(np)),
)
_LINALG = (
    Speed("det inv solve", _DOUBLE, Own(np.linalg)),
    Speed("svdvals", _DOUBLE, Own(np.linalg), when=is_finite),
    Speed(
        "pinv",
        _DOUBLE,
        Own(np.linalg, "rtol=", numbers="later"),
        when=lambda x, rtol: type(rtol) is not ndarray and is_finite(x),
    ),
    Speed(
        "lstsq",
        _DOUBLE,
        Own(adapters.lstsq),
        when=lambda a, b, rcond: (rcond is None or 0 < rcond < 1) and is_finite(a) and is_finite(b),
    ),
    Speed("eigvals", _DOUBLE, Own(adapters.eigvals)),
    Speed("norm vector_norm", FULL_FLOAT, Own(adapters.euclidean_norm)),
    Speed("matrix_norm", _DOUBLE, Own(np.linalg, "ord= keepdims="), when=conditions.is_few_and_finite),
    Speed("norm vector_norm", _DOUBLE, Own(np.linalg, "ord= axis= keepdims="), when=conditions.is_few_and_finite),
    Speed("cholesky", _DOUBLE, Own(np.linalg, "upper=")),
    Speed("slogdet", _DOUBLE, Own(lambda x: SlogdetResult(*np.linalg.slogdet(x)))),
    Speed("eigh", _DOUBLE, Own(lambda x: EighResult(*np.linalg.eigh(x))), when=is_finite),
    Speed("eigvalsh", _DOUBLE, Own(np.linalg, "UPLO"), when=lambda x, UPLO: UPLO in ("L", "U") and is_finite(x)),
    Speed(
        "qr",
        _DOUBLE,
        Own(lambda x, mode: QRResult(*np.linalg.qr(x, mode))),
        when=lambda mode: mode in ("reduced", "complete"),
    ),
    Speed("svd", _DOUBLE, Own(lambda x, full_matrices: SVDResult(*np.linalg.svd(x, full_matrices))), when=is_finite),
    Speed("matrix_power", _SUMMED, Own(np.linalg), when=lambda n: n > 1),
    Speed("fft ifft irfft hfft", COMPLEX, Own(np.fft, "n axis norm"), when=lambda n: n is None or n < 2**32),
    Speed("cond", FULL_FLOAT, Own(np.linalg, "p"), when=is_finite),
    Speed("tensorinv", _DOUBLE, Own(np.linalg, "ind")),
    Speed("tensorsolve", _DOUBLE, Own(np.linalg, "axes"), when=lambda axes: axes is None),
    Speed("rfft2 rfftn", FULL_FLOAT, Own(np.fft, "s axes norm"), when=conditions.are_distinct_axes),
    Speed("fftn ifftn fft2 ifft2 irfft2", COMPLEX, Own(np.fft, "s axes norm"), when=conditions.are_distinct_axes),
    Speed("rfft ihfft", FULL_FLOAT, Own(np.fft, "n axis norm"), when=lambda n: n is None or n < 2**32),
)
OWN_FUNCTIONS = (
    *_ELEMENTWISE,
    *_CREATION,
    *_MANIPULATION,
    *_WRITES,
    *_POLYNOMIALS,
    *_REDUCTIONS,
    *_SEARCHING,
    *_PRODUCTS,
    *_LINALG,
)
