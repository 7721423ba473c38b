"""Medians, quantiles and percentiles."""

import math
from typing import Any, NamedTuple

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import EXACT, INTEGER_RANGE, ORDERED, REAL
from xp_keras._core.errors import check_choice, error
from xp_keras._core.shapes import is_known, length_of, normalize_axes, shape_of, size_of
from xp_keras._core.typing import Array, Axes, DType, Namespace, Scalar, Shape
from xp_keras._derived.running_totals import totals_in_integers
from xp_keras._functions.extras.moments import aligned_weights
from xp_keras._functions.extras.quantile_methods import (
    METHODS,
    PICKING,
    PLAIN_NUMBERS,
    SHORT,
    digits_of,
    locate,
    locate_in_32_bits,
)
from xp_keras._functions.standard.selections import divide_by_count
from xp_keras._operands.axes import cut, flatten, fold_to_last, restore_axes
from xp_keras._operands.checks import is_seen, refuse_if
from xp_keras._operands.creation import filled
from xp_keras._operands.dtypes import (
    can_use_float64,
    default_float,
    dtype_named,
    float_name,
    index_dtype,
    name_of,
    python_scalar,
    require_dtype,
)
from xp_keras._operands.indexing.bounds import take_along_in_range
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
    """The `q` of a call, flattened: as plain numbers where the caller gave such, and else as an array."""

    values: Any
    shape: tuple[Any, ...]
    #: The dtype that interpolated results are promoted with, if any.
    dtype: Any
    is_integer: bool
    #: The numbers as they were given, and what they were divided by.
    given: Any
    scale: int
    #: Whether they came as float32, so that 0.35 may have been rounded to either side of a step.
    is_rounded: bool


def _precise_dtype(xp: Namespace, a: Array) -> DType:
    """Return the dtype in which positions are computed."""
    return dtype_named(xp, "float64") if can_use_float64(xp, a) or a.dtype == xp.float64 else xp.float32


def _levels(xp: Namespace, q: Any, a: Array, scale: int) -> _Levels:
    number = python_scalar(q)
    given = [number] if number is not None else q if isinstance(q, (list, tuple, range)) else None
    if given is not None and all([type(each) in (int, float) for each in given]):
        values: Any = [each / scale for each in given]
        shape, is_outside = () if number is not None else (len(values),), not all([0 <= each <= 1 for each in values])
        is_integer, dtype = bool(given) and float not in [type(each) for each in given], default_float(xp)
        is_weak, is_rounded = type(q) in (int, float), False
    else:
        array = array_beside(xp, q, a)
        require_dtype(xp, array, ORDERED, "q must be real")
        given = flatten(xp, array_beside(xp, q, a, _precise_dtype(xp, a)))
        values = xp.divide(given, scale)
        shape, is_outside = shape_of(xp, array), is_seen(xp, xp.logical_not((values >= 0) & (values <= 1)))
        is_integer, is_weak = name_of(xp, array) in EXACT, xp._backend.dtypes.is_weak(array)
        dtype, is_rounded = default_float(xp) if is_integer else array.dtype, name_of(xp, array) == "float32"
    if is_outside or len(shape) > 2:
        raise error(ValueError, f"q must be in the range [0, {scale}], and have at most two dimensions.")
    return _Levels(values, shape, None if is_weak else dtype, is_integer and scale == 1, given, scale, is_rounded)


def _is_too_long_for_float32(xp: Namespace, rows: Array, levels: Array) -> bool:
    return levels.dtype == xp.float32 and not (is_known(rows.shape[-1]) and rows.shape[-1] <= SHORT)


def _neighbours(
    xp: Namespace, rows: Array, levels: _Levels, values: Array, method: str, skip_nan: bool
) -> tuple[Array, Array, Array]:
    """Return the values on both sides of each quantile, and the weight of the upper one."""
    count = _counts(xp, rows, skip_nan)
    if _is_too_long_for_float32(xp, rows, values):
        if type(levels.given) in (list, tuple, range):
            digits = [digits_of(PLAIN_NUMBERS, each, levels.scale) for each in levels.given]
            parts = [array_beside(xp, [each[place] for each in digits], rows, xp.float32) for place in range(3)]
        else:
            parts = digits_of(xp, levels.given, levels.scale)
        *ranks, weight = locate_in_32_bits(xp, count, values, parts, method)
    else:
        is_noisy = levels.is_rounded or values.dtype == xp.float32
        *ranks, weight = locate(xp, cast(xp, count, values.dtype), values, method, is_noisy=is_noisy)
    # Picked integers have no NaN to stand for an empty row.
    rows = rows if method in PICKING and name_of(xp, rows) in EXACT else _never_empty(xp, rows)
    with xp._backend.tracing.index_arithmetic():
        low, high = _at_ranks(
            xp, rows, *[xp.minimum(cast(xp, rank, index_dtype(xp)), xp.maximum(count - 1, 0)) for rank in ranks]
        )
    return low, high, weight


def _interpolated_dtype(xp: Namespace, a: Array, levels: _Levels) -> DType:
    name = float_name(xp, name_of(xp, a), smallest=levels.dtype is not None)
    return dtype_named(xp, name) if levels.dtype is None else xp.result_type(name, levels.dtype)


def _interpolate(xp: Namespace, low: Array, high: Array, weight: Array, dtype: DType) -> Array:
    low, high = (widen_half(xp, cast(xp, x, dtype)) for x in (low, high))
    gap, weight, rest = high - low, cast(xp, weight, low.dtype), cast(xp, 1 - weight, low.dtype)
    # From the nearer end, so that a weight of 1 gives exactly `high`.
    return cast(xp, xp.where(weight < 0.5, low + gap * weight, high - gap * rest), dtype)


def _levels_first(xp: Namespace, result: Array, levels: Shape, axes: tuple[int, ...], keepdims: bool) -> Array:
    """Give the quantiles, which lie along the last axis, their final shape."""
    result = restore_axes(xp, xp.moveaxis(result, -1, 0), [each + 1 for each in axes], keepdims)
    return xp.reshape(result, (*levels, *shape_of(xp, result)[1:]))


@prims.between_ranks.generic_body
def _between_ranks(
    a: Array,
    *,
    axes: tuple[int, ...],
    keepdims: bool,
    levels: Shape,
    ranks: Any,
    weights: Any,
    dtype: DType,
    xp: Namespace,
) -> Array:
    """Return the values at the first half of `ranks`, moved by any `weights` toward those at the second."""
    rows = fold_to_last(xp, a, axes)
    result = prims.order_statistics(xp, rows, ranks=ranks)
    if weights is not None:
        low, high = cut(xp, result, -1, 0, len(weights)), cut(xp, result, -1, len(weights))
        result = _interpolate(xp, low, high, array_beside(xp, weights, a, _precise_dtype(xp, a)), dtype)
    return _levels_first(xp, _spread_nan(xp, result, rows), levels, axes, keepdims)


def _weighted(xp: Namespace, rows: Array, weights: Array, levels: Array, is_rounded: bool, skip_nan: bool) -> Array:
    """Return the first value at which the share of the weight so far reaches each level."""
    if is_seen(xp, weights < 0):
        raise error(ValueError, "weights must not be negative.")
    weights = cast(xp, xp.where(xp.isnan(rows), False, weights) if skip_nan else weights, levels.dtype)
    length = length_of(xp, rows, -1)
    if not is_known(length) and name_of(xp, rows) not in EXACT:
        rows, weights = _never_empty(xp, rows), _with_last(xp, weights, 0)
    order = xp.argsort(rows)
    weights = take_along_in_range(xp, weights, order)
    so_far = xp.cumulative_sum(weights, axis=-1)
    total = cut(xp, so_far, -1, -1)
    is_usable = (xp.isfinite(total) & (total > 0)) | xp.all(xp.isnan(rows) & skip_nan, -1, keepdims=True)
    if is_seen(xp, xp.logical_not(is_usable if is_known(length) else is_usable | (length == 0))):
        raise error(ValueError, "weights must be finite, and not all zero.")
    exact = (
        cast(xp, totals_in_integers(xp, weights), xp.float32) if _is_too_long_for_float32(xp, rows, levels) else so_far
    )
    share = xp.divide(exact, cut(xp, exact, -1, -1))
    if is_rounded:
        share, levels = cast(xp, share, xp.float32), cast(xp, levels, xp.float32)
    # One level at a time needs less memory, but a trace may leave their number open.
    count = levels.shape[0]
    groups = [cut(xp, levels, 0, each, each + 1) for each in range(count)] if is_known(count) else [levels]
    share, is_void = xp.expand_dims(share, -2), xp.expand_dims(so_far == 0, -2)
    short = [xp.count_nonzero((share < xp.expand_dims(group, 1)) | is_void, -1) for group in groups]
    ranks = xp.minimum(xp.concat([cut(xp, order, -1, 0, 0), *short], axis=-1), length_of(xp, rows, -1) - 1)
    return take_along_in_range(xp, rows, take_along_in_range(xp, order, ranks))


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
    a = a if xp._backend.arrays.is_plain(a) else as_separate_arrays(xp, a, q)[0]
    a, levels = operand(xp, a), _levels(xp, q, a, scale)
    method = "lower" if levels.is_integer and method == "linear" else method
    require_dtype(xp, a, ORDERED if method in PICKING else REAL, "it takes real numbers")
    axes = normalize_axes(axis, a.ndim)
    length, is_picking = size_of(xp, a, axes), method in PICKING
    refuse_if(xp, not skip_nan and length == 0, IndexError, "an empty axis has no quantiles.")
    if weights is not None and method != "inverted_cdf":
        raise error(ValueError, "weights need method='inverted_cdf'.")
    are_numbers = type(levels.values) is list and len(levels.values) > 0
    if (
        are_numbers
        and weights is None
        and is_known(length)
        and length
        and not (skip_nan and name_of(xp, a) not in EXACT)
    ):
        # Python works out the ranks, in double precision.
        lower, upper, shares = zip(
            *[locate(PLAIN_NUMBERS, length, each, method) for each in levels.values], strict=True
        )
        return prims.between_ranks(
            xp,
            a,
            axes=axes,
            keepdims=bool(keepdims),
            levels=levels.shape,
            ranks=tuple([int(rank) for rank in (lower if is_picking else lower + upper)]),
            weights=None if is_picking else tuple([float(share) for share in shares]),
            dtype=a.dtype if is_picking else _interpolated_dtype(xp, a, levels),
        )
    rows, values = fold_to_last(xp, a, axes), array_beside(xp, levels.values, a, _precise_dtype(xp, a))
    if rows.shape[-1] == 0:
        rows = filled(xp, (*shape_of(xp, rows)[:-1], 1), math.nan, floating(xp, rows))
    skip_nan = skip_nan and name_of(xp, rows) not in EXACT
    if weights is not None:
        weights = aligned_weights(xp, a, operand(xp, lists_to_arrays(xp, a, weights, dtype=values.dtype)[1]), axis)
        weights = fold_to_last(xp, xp.broadcast_to(weights, shape_of(xp, a)), axes)
        weights = filled(xp, shape_of(xp, rows), 1, weights) if weights.shape[-1] == 0 else weights
        result = _weighted(xp, rows, weights, values, levels.is_rounded, skip_nan)
    else:
        low, high, weight = _neighbours(xp, rows, levels, values, method, skip_nan)
        result = low if is_picking else _interpolate(xp, low, high, weight, _interpolated_dtype(xp, rows, levels))
    return _levels_first(xp, result if skip_nan else _spread_nan(xp, result, rows), levels.shape, axes, keepdims)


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
