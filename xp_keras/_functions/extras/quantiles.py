"""Medians, quantiles and percentiles."""

import math
from typing import Any, NamedTuple

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import EXACT, FORMAT, INTEGER_RANGE, ORDERED, REAL
from xp_keras._core.errors import check_choice, error
from xp_keras._core.shapes import is_known, length_of, normalize_axes, shape_of
from xp_keras._core.typing import Array, Axes, Namespace, Scalar
from xp_keras._functions.extras.moments import aligned_weights
from xp_keras._functions.extras.quantile_methods import METHODS, PICKING, PLAIN_NUMBERS, locate
from xp_keras._functions.standard.statistics import divide_by_count
from xp_keras._operands.axes import cut, flatten, fold_to_last, restore_axes
from xp_keras._operands.checks import is_seen
from xp_keras._operands.creation import filled
from xp_keras._operands.dtypes import (
    default_float,
    dtype_named,
    float_name,
    index_dtype,
    name_of,
    python_scalar,
    require_dtype,
)
from xp_keras._operands.lists import array_beside, as_array, as_separate_arrays, lists_to_arrays
from xp_keras._operands.promotion import cast, floating, operand, widen_half


@prims.order_statistics.generic_body
def _order_statistics(x: Array, *, ranks: tuple[int, ...], xp: Namespace) -> Array:
    """Return the elements that a sort of the last axis puts at `ranks`."""
    return prims.take(xp, xp.sort(x, stable=False), array_beside(xp, ranks, x), axis=x.ndim - 1)


def _counts(xp: Namespace, rows: Array, skip_nan: bool) -> Array:
    """Return how many values of each row take part, with a last axis of length 1."""
    if skip_nan:
        return xp.count_nonzero(xp.logical_not(xp.isnan(rows)), -1, keepdims=True)
    return xp.broadcast_to(array_beside(xp, length_of(xp, rows, -1), rows), (*shape_of(xp, rows)[:-1], 1))


def _with_last(xp: Namespace, rows: Array, value: Scalar) -> Array:
    return xp.concat([rows, filled(xp, (*shape_of(xp, rows)[:-1], 1), value, rows)], axis=-1)


def _never_empty(xp: Namespace, rows: Array) -> Array:
    """Give rows whose length a trace leaves open a value that sorts last, so that there is one to pick."""
    if is_known(rows.shape[-1]):
        return rows
    name = name_of(xp, rows)
    return _with_last(xp, rows, True if name == "bool" else INTEGER_RANGE[name][1] if name in EXACT else math.nan)


def _at_ranks(xp: Namespace, rows: Array, *ranks: Array) -> list[Array]:
    ordered = xp.sort(rows, stable=False)
    return [prims.take_along_axis(xp, ordered, each, axis=rows.ndim - 1) for each in ranks]


def _spread_nan(xp: Namespace, result: Array, rows: Array) -> Array:
    """Return NaN for the rows that have one, and for integer rows that turn out to be empty."""
    if name_of(xp, rows) not in EXACT:
        return xp.where(xp.any(xp.isnan(rows), -1, keepdims=True), math.nan, result)
    if is_known(rows.shape[-1]) or name_of(xp, result) in EXACT:
        return result
    return xp.where(_counts(xp, rows, skip_nan=False) == 0, math.nan, result)


def _median(xp: Namespace, a: Array, axis: Axes, keepdims: bool, *, skip_nan: bool) -> Array:
    a = as_array(xp, a)
    axes = normalize_axes(axis, a.ndim)
    rows = fold_to_last(xp, a, axes)
    length = rows.shape[-1]
    skip_nan = skip_nan and name_of(xp, a) not in EXACT
    if 0 in rows.shape:
        return restore_axes(xp, xp.mean(rows, -1), axes, keepdims)
    if skip_nan or not is_known(length):
        count = _counts(xp, rows, skip_nan)
        middles = _at_ranks(xp, _never_empty(xp, rows), xp.maximum(count - 1, 0) // 2, count // 2)
        low, high = (floating(xp, x) for x in middles)
        halfway = divide_by_count(xp, xp.add(widen_half(xp, low), widen_half(xp, high)), 2)
        middle = xp.where(count % 2 == 1, low, cast(xp, halfway, low.dtype))
    else:
        ranks = tuple(range((length - 1) // 2, length // 2 + 1))
        middle = xp.mean(prims.order_statistics(xp, rows, ranks=ranks), -1, keepdims=True)
    return restore_axes(xp, xp.squeeze(middle if skip_nan else _spread_nan(xp, middle, rows), -1), axes, keepdims)


@public("a")
def median(
    a: Array, axis: Axes = None, *, overwrite_input: bool = False, keepdims: bool = False, xp: Namespace
) -> Array:
    """Return the middle value, or the mean of the middle two. NaN propagates, and `a` is never overwritten.

    >>> xp.median(xp.asarray([4, 1, 3, 2])).item()
    2.5
    """
    return _median(xp, a, axis, keepdims, skip_nan=False)


@public("a")
def nanmedian(
    a: Array, axis: Axes = None, *, overwrite_input: bool = False, keepdims: bool = False, xp: Namespace
) -> Array:
    """Return the median of the elements that are not NaN.

    >>> xp.nanmedian(xp.asarray([4.0, xp.nan, 1.0])).item()
    2.5
    """
    return _median(xp, a, axis, keepdims, skip_nan=True)


class _Levels(NamedTuple):
    """The `q` of a call, flattened: plain numbers where the caller gave them, and as an array."""

    numbers: list[float] | None
    array: Array
    shape: tuple[Any, ...]
    #: The dtype that interpolated results are promoted with, if any.
    dtype: Any
    is_integer: bool


def _levels(xp: Namespace, q: Any, a: Array, scale: int) -> _Levels:
    dtype = dtype_named(xp, "float64") if xp._backend.dtypes.has_float64 or a.dtype == xp.float64 else xp.float32
    number: Any = python_scalar(q)
    given = array_beside(xp, q if number is None else number, a)
    require_dtype(xp, given, ORDERED, "q must be real")
    is_plain = number is not None or (
        isinstance(q, (list, tuple, range)) and given.ndim == 1 and all(type(each) in (int, float) for each in q)
    )
    numbers = [each / scale for each in (q if number is None else [number])] if is_plain else None
    if numbers is None:
        array = flatten(xp, array_beside(xp, q, a, dtype)) / scale
        is_outside = is_seen(xp, xp.logical_not((array >= 0) & (array <= 1)))
    else:
        array, is_outside = array_beside(xp, numbers, a, dtype), not all(0 <= each <= 1 for each in numbers)
    if is_outside or given.ndim > 2:
        raise error(ValueError, f"q must lie between 0 and {scale}, and have at most two dimensions.")
    is_integer = name_of(xp, given) in EXACT
    promotes_to = None if type(q) in (int, float) else default_float(xp) if is_integer else given.dtype
    return _Levels(numbers, array, shape_of(xp, given), promotes_to, is_integer and scale == 1)


def _neighbours(xp: Namespace, rows: Array, levels: _Levels, method: str, skip_nan: bool) -> tuple[Array, Array, Array]:
    """Return the values on both sides of each quantile, and the weight of the upper one."""
    length = rows.shape[-1]
    if levels.numbers and not skip_nan and is_known(length):
        lower, upper, weight = zip(
            *[locate(PLAIN_NUMBERS, length, level, method) for level in levels.numbers], strict=True
        )
        found = prims.order_statistics(xp, rows, ranks=tuple(map(int, lower + upper)))
        return (
            cut(xp, found, -1, 0, len(lower)),
            cut(xp, found, -1, len(lower)),
            array_beside(xp, weight, rows, levels.array.dtype),
        )
    count = _counts(xp, rows, skip_nan)
    noise = 4 * FORMAT["float32"].eps if levels.array.dtype == xp.float32 else 0
    *ranks, weight = locate(xp, cast(xp, count, levels.array.dtype), levels.array, method, noise=noise)
    # Picked integers have no NaN to stand for an empty row.
    rows = rows if method in PICKING and name_of(xp, rows) in EXACT else _never_empty(xp, rows)
    with xp._backend.tracing.index_arithmetic():
        low, high = _at_ranks(
            xp, rows, *[xp.minimum(cast(xp, rank, index_dtype(xp)), xp.maximum(count - 1, 0)) for rank in ranks]
        )
    return low, high, weight


def _interpolate(xp: Namespace, low: Array, high: Array, weight: Array, levels: _Levels) -> Array:
    name = float_name(xp, name_of(xp, low), smallest=levels.dtype is not None)
    dtype = xp.result_type(name, name if levels.dtype is None else levels.dtype)
    low, high = (widen_half(xp, cast(xp, x, dtype)) for x in (low, high))
    gap, weight, rest = high - low, cast(xp, weight, low.dtype), cast(xp, 1 - weight, low.dtype)
    # From the nearer end, so that a weight of 1 gives exactly `high`.
    return cast(xp, xp.where(weight < 0.5, low + gap * weight, high - gap * rest), dtype)


def _weighted(xp: Namespace, rows: Array, weights: Array, levels: _Levels, skip_nan: bool) -> Array:
    """Return the first value at which the share of the weight so far reaches each level."""
    if is_seen(xp, weights < 0):
        raise error(ValueError, "weights must not be negative.")
    weights = cast(xp, xp.where(xp.isnan(rows), False, weights) if skip_nan else weights, levels.array.dtype)
    if not is_known(rows.shape[-1]) and name_of(xp, rows) not in EXACT:
        rows, weights = _never_empty(xp, rows), _with_last(xp, weights, 0)
    order = xp.argsort(rows)
    so_far = xp.cumulative_sum(xp.take_along_axis(weights, order), axis=-1)
    total = cut(xp, so_far, -1, -1)
    is_usable = (xp.isfinite(total) & (total > 0)) | xp.all(xp.isnan(rows) & skip_nan, -1, keepdims=True)
    if is_seen(xp, xp.logical_not(is_usable)):
        raise error(ValueError, "weights must be finite, and not all zero.")
    share = so_far / total
    # One level at a time needs less memory, but a trace may leave their number open.
    count = levels.array.shape[0]
    groups = [cut(xp, levels.array, 0, each, each + 1) for each in range(count)] if is_known(count) else [levels.array]
    share, is_void = xp.expand_dims(share, -2), xp.expand_dims(so_far == 0, -2)
    short = [xp.count_nonzero((share < xp.expand_dims(group, 1)) | is_void, -1) for group in groups]
    ranks = xp.minimum(xp.concat([cut(xp, order, -1, 0, 0), *short], axis=-1), length_of(xp, rows, -1) - 1)
    return xp.take_along_axis(rows, xp.take_along_axis(order, ranks))


def _quantile(
    xp: Namespace,
    a: Array,
    q: Any,
    axis: Axes,
    method: str,
    keepdims: bool,
    weights: Array,
    *,
    scale: int,
    skip_nan: bool,
) -> Array:
    check_choice("method", method, METHODS)
    a = as_separate_arrays(xp, a, q)[0]
    levels = _levels(xp, q, a, scale)
    method = "lower" if levels.is_integer and method == "linear" else method
    require_dtype(xp, a, ORDERED if method in PICKING else REAL, "it takes real numbers")
    axes = normalize_axes(axis, a.ndim)
    rows = fold_to_last(xp, a, axes)
    if rows.shape[-1] == 0:
        if not skip_nan:
            raise error(IndexError, "an empty axis has no quantiles.")
        rows = filled(xp, (*shape_of(xp, rows)[:-1], 1), math.nan, floating(xp, rows))
    skip_nan = skip_nan and name_of(xp, rows) not in EXACT
    if weights is not None:
        if method != "inverted_cdf":
            raise error(ValueError, "weights need method='inverted_cdf'.")
        weights = aligned_weights(
            xp, a, operand(xp, lists_to_arrays(xp, a, weights, dtype=levels.array.dtype)[1]), axis
        )
        result = _weighted(
            xp, rows, fold_to_last(xp, xp.broadcast_to(weights, shape_of(xp, a)), axes), levels, skip_nan
        )
    else:
        low, high, weight = _neighbours(xp, rows, levels, method, skip_nan)
        result = low if method in PICKING else _interpolate(xp, low, high, weight, levels)
    result = xp.moveaxis(result if skip_nan else _spread_nan(xp, result, rows), -1, 0)
    result = restore_axes(xp, result, [each + 1 for each in axes], keepdims)
    return xp.reshape(result, (*levels.shape, *shape_of(xp, result)[1:]))


@public("a", apart="q weights")
def quantile(
    a: Array,
    q: Any,
    axis: Axes = None,
    *,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    weights: Array = None,
    xp: Namespace,
) -> Array:
    """Return the quantiles `q`, between 0 and 1, by any of NumPy's methods. The axes of `q` come first.

    >>> xp.quantile(xp.asarray([0.0, 10.0, 20.0]), [0.25, 1.0]).tolist()
    [5.0, 20.0]
    """
    return _quantile(xp, a, q, axis, method, keepdims, weights, scale=1, skip_nan=False)


@public("a", apart="q weights")
def percentile(
    a: Array,
    q: Any,
    axis: Axes = None,
    *,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    weights: Array = None,
    xp: Namespace,
) -> Array:
    """Like `quantile`, with `q` between 0 and 100.

    >>> xp.percentile(xp.asarray([0.0, 10.0, 20.0]), 25).item()
    5.0
    """
    return _quantile(xp, a, q, axis, method, keepdims, weights, scale=100, skip_nan=False)


@public("a", apart="q weights")
def nanquantile(
    a: Array,
    q: Any,
    axis: Axes = None,
    *,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    weights: Array = None,
    xp: Namespace,
) -> Array:
    """Return the quantiles of the elements that are not NaN.

    >>> xp.nanquantile(xp.asarray([0.0, xp.nan, 20.0]), 0.25).item()
    5.0
    """
    return _quantile(xp, a, q, axis, method, keepdims, weights, scale=1, skip_nan=True)


@public("a", apart="q weights")
def nanpercentile(
    a: Array,
    q: Any,
    axis: Axes = None,
    *,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    weights: Array = None,
    xp: Namespace,
) -> Array:
    """Like `nanquantile`, with `q` between 0 and 100.

    >>> xp.nanpercentile(xp.asarray([0.0, xp.nan, 20.0]), 25).item()
    5.0
    """
    return _quantile(xp, a, q, axis, method, keepdims, weights, scale=100, skip_nan=True)
