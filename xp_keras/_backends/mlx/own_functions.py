"""The calls that go straight to MLX, outside its transformations."""

import math
import operator
from typing import Any

import mlx.core as mx

from xp_keras._backends import numbers
from xp_keras._backends.common_rules import ARITHMETIC, COMPARISONS
from xp_keras._backends.mlx.kernels import LONGEST_PRODUCT, LONGEST_SUM
from xp_keras._core import results
from xp_keras._core.dtypes import ALL, BOOL, FULL_FLOAT, INTEGRAL, SIGNED
from xp_keras._core.rules import Speed
from xp_keras._core.shapes import are_plain_integers, is_small_shape
from xp_keras._core.typing import Kernel
from xp_keras._rules.calls import Own

_SINGLE = frozenset({"float32"})
_COMPLEX = frozenset({"complex64"})
_REAL = SIGNED | FULL_FLOAT
#: The sums of these keep their dtype.
_SUMMED = FULL_FLOAT | {"int64"}
_copy = mx.array.__copy__


def _is_finite(x: mx.array) -> bool:
    """This may say no in vain, for a sum that overflows."""
    return math.isfinite(x.sum().item())


def _lacks_nan(x: mx.array) -> bool:
    return not (mx.issubdtype(x.dtype, mx.floating) and math.isnan(x.max().item()))


def _is_short(x: mx.array, axis: Any) -> bool:
    """Whether a sum from left to right keeps its digits."""
    return bool((x.shape[axis] if type(axis) is int else x.size) <= LONGEST_SUM)


def _are_positive(x2: mx.array) -> bool:
    return bool(x2.min().item() > 0)


def _are_in_bounds(x: mx.array, indices: mx.array, axis: int | None) -> bool:
    """MLX would read beyond the array."""
    values, length = memoryview(indices), x.size if axis is None else x.shape[axis]
    if not (indices.size < 2**10 and values.c_contiguous):
        return False
    flat = values.cast("B").cast("q")
    return bool(-length <= min(flat) and max(flat) < length)


def _has_whole_pivots(x: mx.array) -> bool:
    """`inv` of a singular matrix would fail only once the result is read."""
    if x.ndim < 2 or x.shape[-1] != x.shape[-2]:
        return False
    pivots = mx.diagonal(mx.contiguous(mx.linalg.lu_factor(x, stream=mx.cpu)[0]), 0, -2, -1)
    return _is_finite(x) and bool(mx.abs(pivots).min().item() > 0)


def _is_square_and_finite(x: mx.array) -> bool:
    return x.ndim > 1 and x.shape[-1] == x.shape[-2] and _is_finite(x)


def _have_paired_axes(x1: mx.array, x2: mx.array, axes: Any) -> bool:
    return type(axes) is int and 0 < axes <= min(x1.ndim, x2.ndim) and math.prod(x2.shape[:axes]) <= LONGEST_PRODUCT


def _are_cuts(ary: mx.array, cuts: Any) -> bool:
    return type(cuts) is int and 0 < cuts < 2**20


def _is_a_plain_transform(n: int | None, norm: str | None) -> bool:
    return norm is not None and (n is None or 0 < n < 2**30)


def _as_index(function: Kernel) -> Kernel:
    return lambda x, axis, keepdims: function(x, axis, keepdims).astype(mx.int64)


def _arange(start: int, stop: int | None, step: int, dtype: Any) -> mx.array:
    return mx.arange(*((0, start) if stop is None else (start, stop)), step, dtype or mx.int64)


def _cholesky(x: mx.array, upper: bool) -> mx.array:
    return mx.linalg.cholesky(x, upper, stream=mx.cpu)


def _is_a_factor(y: mx.array) -> bool:
    """A failed step leaves its pivot in place."""
    return bool(mx.diagonal(y, 0, -2, -1).min().item() > 0)


def _table(values: list[float], dtype: Any) -> mx.array:
    return mx.array(values, dtype or mx.float32)


#: For two arrays the kernel is quicker, since it need not ask whether a transformation is running.
WITH_NUMBERS = Speed(f"{ARITHMETIC} {COMPARISONS}", _SINGLE, Own(mx, any_size=True, numbers="any"))
_ELEMENTWISE = (
    Speed("logical_and logical_or logical_not isneginf isposinf", _REAL, Own(mx, any_size=True)),
    Speed("ceil floor trunc round nan_to_num", INTEGRAL, Own(_copy, any_size=True)),
    Speed("positive real conj", _REAL, Own(_copy, any_size=True)),
    Speed("bitwise_invert", INTEGRAL | BOOL, Own(mx, any_size=True)),
    Speed("sign", FULL_FLOAT, Own(mx), when=_lacks_nan),
    Speed("floor_divide remainder", SIGNED, Own(mx), when=_are_positive),
    Speed("pow", SIGNED, Own(mx.power), when=_are_positive),
    Speed("where", ALL, Own(mx, "x1 x2", any_size=True)),
)
_CREATION = (
    Speed("asarray", ALL, Own(lambda obj: obj, any_size=True)),
    Speed("copy array", ALL, Own(_copy, any_size=True)),
    Speed("zeros_like ones_like", ALL, Own(mx, any_size=True)),
    Speed("zeros ones", ALL, Own(mx, "dtype?"), when=is_small_shape),
    Speed("arange", _SINGLE | {"int64"}, Own(_arange), when=numbers.is_plain_range),
    Speed("identity", _SINGLE, Own(mx, "dtype?"), when=lambda n: 0 < n < 2**14),
    Speed(
        "eye",
        _SINGLE,
        Own(lambda n_rows, n_cols, k, dtype: mx.eye(n_rows, n_cols, k, dtype or mx.float32)),
        when=lambda n_rows, n_cols, k: n_cols != 0 and n_rows > 0 and max(n_rows, n_cols or 0, abs(k)) < 2**14,
    ),
    Speed(
        "linspace",
        FULL_FLOAT,
        Own(
            lambda start, stop, num, endpoint, dtype: _table(numbers.spaced(start, stop, num, endpoint), dtype),
            unchecked="start stop",
        ),
        when=numbers.is_short_span,
    ),
    Speed("tril triu", _REAL, Own(mx, "k"), when=lambda x, k: x.ndim > 1 and abs(k) < 2**20),
    Speed("diag", FULL_FLOAT, Own(mx, "k=k"), when=lambda k: abs(k) < 2**14),
)
_MANIPULATION = (
    Speed("reshape", ALL, Own(mx), when=lambda shape: type(shape) is not int and are_plain_integers(shape)),
    Speed("permute_dims", ALL, Own(mx, "axes"), when=lambda axes: axes is not None),
    Speed("matrix_transpose", ALL, Own(operator.attrgetter("mT"))),
    Speed("swapaxes atleast_1d atleast_2d atleast_3d", ALL, Own(mx)),
    Speed("squeeze expand_dims", ALL, Own(mx, "axis"), when=lambda axis: type(axis) is int),
    Speed("broadcast_to", ALL, Own(mx), when=lambda shape: type(shape) is not int and is_small_shape(shape)),
    Speed("broadcast_arrays", ALL, Own(lambda arrays: tuple(mx.broadcast_arrays(*arrays)))),
    Speed("concat stack", ALL, Own(mx, "axis"), when=lambda arrays, axis: axis is not None and len(arrays) > 1),
    Speed("split", ALL, Own(mx, "axis"), when=_are_cuts),
    Speed(
        "roll", ALL, Own(mx, "axis"), when=lambda shift, axis: type(shift) is type(axis) is int and abs(shift) < 2**30
    ),
    Speed("fftshift ifftshift", ALL, Own(mx.fft, "axes"), when=lambda axes: axes is None or type(axes) is int),
    Speed("tile", ALL, Own(mx), when=lambda repetitions: is_small_shape(repetitions)),
    Speed("take take_along_axis", ALL, Own(mx, "axis"), when=_are_in_bounds),
    Speed("diagonal", ALL, Own(mx, "offset axis1 axis2"), when=lambda offset: abs(offset) < 2**20),
    Speed("diff", _REAL, Own(mx, "n axis"), when=lambda n: 0 < n < 2**10),
)
_REDUCTIONS = (
    Speed("sum", _SUMMED, Own(mx, "axis keepdims"), when=_is_short),
    Speed("mean", FULL_FLOAT, Own(mx, "axis keepdims"), when=_is_short),
    Speed("prod", _SUMMED, Own(mx, "axis keepdims")),
    Speed("max min all any", _REAL | BOOL, Own(mx, "axis keepdims")),
    *(Speed(name, _REAL, Own(_as_index(getattr(mx, name)))) for name in ("argmax", "argmin")),
    Speed("cumulative_sum", _SUMMED, Own(mx.cumsum, "axis"), when=lambda axis: axis is not None),
    Speed("sort", _REAL, Own(mx, "axis"), when=lambda axis: axis is not None),
    Speed(
        "searchsorted",
        _REAL,
        Own(lambda x1, x2, side: mx.searchsorted(x1, x2, side=side).astype(mx.int64)),
        when=lambda x1: x1.ndim == 1,
    ),
    Speed("partition", _REAL, Own(mx, "axis"), when=lambda kth, axis: type(kth) is type(axis) is int),
    Speed(
        "argpartition",
        _REAL,
        Own(lambda a, kth, axis: mx.argpartition(a, kth, axis).astype(mx.int64)),
        when=lambda kth, axis: type(kth) is type(axis) is int,
    ),
)
_LINALG = (
    Speed("kron outer", FULL_FLOAT, Own(mx)),
    Speed("matmul inner", FULL_FLOAT, Own(mx), when=lambda x1: x1.shape[-1] <= LONGEST_PRODUCT),
    Speed("tensordot", FULL_FLOAT, Own(mx, "axes"), when=_have_paired_axes),
    Speed(
        "convolve",
        _SINGLE,
        Own(mx, "mode", if_result=_is_finite),
        when=lambda a, v, mode: a.ndim == v.ndim == 1 and mode in ("full", "valid") and min(a.size, v.size) <= 2**10,
    ),
    Speed(
        "inv", FULL_FLOAT, Own(lambda x: mx.linalg.inv(x, stream=mx.cpu), if_result=_is_finite), when=_has_whole_pivots
    ),
    Speed("eigvalsh", FULL_FLOAT, Own(lambda x: mx.linalg.eigvalsh(x, stream=mx.cpu)), when=_is_square_and_finite),
    Speed(
        "eigh",
        FULL_FLOAT,
        Own(lambda x: results.EighResult(*mx.linalg.eigh(x, stream=mx.cpu))),
        when=_is_square_and_finite,
    ),
    Speed("cholesky", FULL_FLOAT, Own(_cholesky, if_result=_is_a_factor), when=_is_square_and_finite),
    Speed("eigvals", _SINGLE, Own(lambda x: mx.linalg.eigvals(x, stream=mx.cpu)), when=_is_square_and_finite),
    Speed(
        "eig", _SINGLE, Own(lambda x: results.EigResult(*mx.linalg.eig(x, stream=mx.cpu))), when=_is_square_and_finite
    ),
    Speed(
        "svd",
        FULL_FLOAT,
        Own(lambda x: results.SVDResult(*mx.linalg.svd(x, stream=mx.cpu))),
        when=lambda x: x.ndim > 1 and _is_finite(x),
    ),
    Speed("fft ifft irfft", _COMPLEX, Own(mx.fft, "n axis norm"), when=_is_a_plain_transform),
    Speed("rfft", _SINGLE, Own(mx.fft, "n axis norm"), when=_is_a_plain_transform),
)
OWN_FUNCTIONS = (*_ELEMENTWISE, *_CREATION, *_MANIPULATION, *_REDUCTIONS, *_LINALG)
