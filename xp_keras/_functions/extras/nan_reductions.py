"""Reductions that skip NaN."""

import math
from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import EXACT
from xp_keras._core.errors import error
from xp_keras._core.typing import Array, Axes, DType, Namespace, Scalar
from xp_keras._functions.standard.selections import mean_among, selection, variance_among
from xp_keras._functions.standard.statistics import averaged, degrees_lost
from xp_keras._operands.checks import is_seen
from xp_keras._operands.dtypes import name_of, real_dtype
from xp_keras._operands.lists import as_array
from xp_keras._operands.promotion import cast, widen_half


def _replace_nan(xp: Namespace, a: Array, value: float, dtype: DType = None) -> Array:
    a = as_array(xp, a, dtype)
    return a if name_of(xp, a) in EXACT else xp.where(xp.isnan(a), value, a)


@public("a", apart="initial", mask="where")
def nansum(
    a: Array,
    axis: Axes = None,
    dtype: DType = None,
    *,
    keepdims: bool = False,
    initial: Scalar | None = None,
    where: Array = None,
    xp: Namespace,
) -> Array:
    """Return the sum along `axis`, counting NaN as 0.

    >>> xp.nansum(xp.asarray([1.0, xp.nan, 2.0])).item()
    3.0
    """
    return xp.sum(_replace_nan(xp, a, 0, dtype), axis, dtype, keepdims=keepdims, initial=initial, where=where)


@public("a", apart="initial", mask="where")
def nanprod(
    a: Array,
    axis: Axes = None,
    dtype: DType = None,
    *,
    keepdims: bool = False,
    initial: Scalar | None = None,
    where: Array = None,
    xp: Namespace,
) -> Array:
    """Return the product along `axis`, counting NaN as 1.

    >>> xp.nanprod(xp.asarray([3.0, xp.nan, 2.0])).item()
    6.0
    """
    return xp.prod(_replace_nan(xp, a, 1, dtype), axis, dtype, keepdims=keepdims, initial=initial, where=where)


@public("a")
def nancumsum(a: Array, axis: int | None = None, dtype: DType = None, *, xp: Namespace) -> Array:
    """Return the running totals, counting NaN as 0.

    >>> xp.nancumsum(xp.asarray([1.0, xp.nan, 2.0])).tolist()
    [1.0, 1.0, 3.0]
    """
    return xp.cumsum(_replace_nan(xp, a, 0, dtype), axis, dtype)


@public("a")
def nancumprod(a: Array, axis: int | None = None, dtype: DType = None, *, xp: Namespace) -> Array:
    """Return the running products, counting NaN as 1.

    >>> xp.nancumprod(xp.asarray([3.0, xp.nan, 2.0])).tolist()
    [3.0, 3.0, 6.0]
    """
    return xp.cumprod(_replace_nan(xp, a, 1, dtype), axis, dtype)


def _counted(xp: Namespace, a: Array, where: Array) -> Array:
    """Mark the elements that take part."""
    is_number = xp.logical_not(xp.isnan(a))
    return is_number if where is None else is_number & selection(xp, a, where)


def _extreme(
    xp: Namespace, reduce: Any, loser: float, a: Array, axis: Axes, keepdims: bool, initial: Any, where: Array
) -> Array:
    a = as_array(xp, a)
    found = reduce(_replace_nan(xp, a, loser), axis, keepdims=keepdims, initial=initial, where=where)
    if name_of(xp, a) in EXACT or initial is not None:
        return found
    return xp.where(xp.all(xp.isnan(a), axis, keepdims=keepdims), math.nan, found)


@public("a", apart="initial", mask="where")
def nanmax(
    a: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    initial: Scalar | None = None,
    where: Array = None,
    xp: Namespace,
) -> Array:
    """Return the greatest element that is not NaN, or NaN if there is none.

    >>> xp.nanmax(xp.asarray([1.0, xp.nan, 2.0])).item()
    2.0
    """
    return _extreme(xp, xp.max, -math.inf, a, axis, keepdims, initial, where)


@public("a", apart="initial", mask="where")
def nanmin(
    a: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    initial: Scalar | None = None,
    where: Array = None,
    xp: Namespace,
) -> Array:
    """Return the least element that is not NaN, or NaN if there is none.

    >>> xp.nanmin(xp.asarray([1.0, xp.nan, 2.0])).item()
    1.0
    """
    return _extreme(xp, xp.min, math.inf, a, axis, keepdims, initial, where)


def _position(xp: Namespace, find: Any, loser: float, a: Array, axis: int | None, keepdims: bool) -> Array:
    a = as_array(xp, a)
    found = find(_replace_nan(xp, a, loser), axis, keepdims=keepdims)
    if name_of(xp, a) not in EXACT and is_seen(xp, xp.all(xp.isnan(a), axis if a.ndim else None)):
        raise error(ValueError, "All-NaN slice encountered: it has no extreme value.")
    return found


@public("a")
def nanargmax(a: Array, axis: int | None = None, *, keepdims: bool = False, xp: Namespace) -> Array:
    """Return the index of the greatest element that is not NaN. A slice of only NaN raises, unless traced.

    >>> xp.nanargmax(xp.asarray([1.0, xp.nan, 2.0])).item()
    2
    """
    return _position(xp, xp.argmax, -math.inf, a, axis, keepdims)


@public("a")
def nanargmin(a: Array, axis: int | None = None, *, keepdims: bool = False, xp: Namespace) -> Array:
    """Return the index of the least element that is not NaN. A slice of only NaN raises, unless traced.

    >>> xp.nanargmin(xp.asarray([xp.nan, 1.0, 2.0])).item()
    1
    """
    return _position(xp, xp.argmin, math.inf, a, axis, keepdims)


@public("a", mask="where")
def nanmean(
    a: Array, axis: Axes = None, dtype: DType = None, *, keepdims: bool = False, where: Array = None, xp: Namespace
) -> Array:
    """Return the mean of the elements that are not NaN.

    >>> xp.nanmean(xp.asarray([1.0, xp.nan, 2.0])).item()
    1.5
    """
    a = as_array(xp, a, dtype)
    if where is None and name_of(xp, a) in EXACT:
        return xp.mean(a, axis, dtype, keepdims=keepdims)
    a = averaged(xp, a, dtype)
    return cast(xp, mean_among(xp, widen_half(xp, a), _counted(xp, a, where), axis, keepdims), a.dtype)


def _wide_variance(
    xp: Namespace, a: Array, axis: Axes, lost: float, keepdims: bool, where: Array, mean: Array
) -> Array:
    return variance_among(xp, widen_half(xp, a), _counted(xp, a, where), axis, lost, keepdims, mean)


@public("a", apart="mean", mask="where")
def nanvar(
    a: Array,
    axis: Axes = None,
    dtype: DType = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    where: Array = None,
    mean: Array = None,
    correction: float = 0,
    xp: Namespace,
) -> Array:
    """Return the variance of the elements that are not NaN, dividing by their number less `ddof`.

    >>> xp.nanvar(xp.asarray([1.0, xp.nan, 2.0])).item()
    0.25
    """
    a = averaged(xp, as_array(xp, a, dtype), dtype)
    return cast(
        xp, _wide_variance(xp, a, axis, degrees_lost(xp, correction, ddof), keepdims, where, mean), real_dtype(xp, a)
    )


@public("a", apart="mean", mask="where")
def nanstd(
    a: Array,
    axis: Axes = None,
    dtype: DType = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    where: Array = None,
    mean: Array = None,
    correction: float = 0,
    xp: Namespace,
) -> Array:
    """Return the standard deviation of the elements that are not NaN: the square root of `nanvar`.

    >>> xp.nanstd(xp.asarray([1.0, xp.nan, 2.0])).item()
    0.5
    """
    a = averaged(xp, as_array(xp, a, dtype), dtype)
    variance = _wide_variance(xp, a, axis, degrees_lost(xp, correction, ddof), keepdims, where, mean)
    return cast(xp, prims.root_of_squares(xp, variance), real_dtype(xp, a))
