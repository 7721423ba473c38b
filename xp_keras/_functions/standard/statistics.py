"""Statistical functions. Half precision accumulates in float32 and is rounded once."""

import math
from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import COMPLEX, FLOATING, HALF, ORDERED, UNSIGNED
from xp_keras._core.errors import error
from xp_keras._core.shapes import (
    is_known,
    normalize_axes,
    normalize_axis,
    replace_at,
    shape_of,
    size_of,
)
from xp_keras._core.typing import Array, Axes, DType, Namespace, Scalar
from xp_keras._functions.standard.selections import divide_by_count, masked, mean_among, selection, variance_among
from xp_keras._operands.axes import flatten
from xp_keras._operands.checks import refuse_if
from xp_keras._operands.creation import copy_of, filled, length_as
from xp_keras._operands.dtypes import SCALAR_RANK, dtype_named, name_of, real_dtype, require_dtype
from xp_keras._operands.lists import array_beside, number_or_array
from xp_keras._operands.promotion import cast, floating, operand, promote_floating, widen_half
from xp_keras._primitives.primitive import Primitive


def accumulator(xp: Namespace, x: Array, dtype: DType) -> Array:
    """Return `x` in the dtype of its sum: `dtype`, or the default integer for integers."""
    if dtype is not None:
        return xp.astype(x, dtype, copy=False)
    name = name_of(xp, x)
    return x if name in FLOATING else cast(xp, x, dtype_named(xp, "uint64" if name in UNSIGNED else "int64"))


def reduce(xp: Namespace, primitive: Primitive, x: Array, axis: Axes, keepdims: bool) -> Array:
    """Run a reduction; over no axes, it is a copy."""
    axes = normalize_axes(axis, x.ndim)
    return primitive(xp, x, axes=axes, keepdims=bool(keepdims)) if axes else copy_of(xp, x)


def _accumulate(xp: Namespace, primitive: Primitive, x: Array, axis: Axes, keepdims: bool) -> Array:
    name = name_of(xp, x)
    if name == "bool":
        return reduce(xp, prims.any if primitive is prims.sum else prims.all, x, axis, keepdims)
    if name in HALF:
        return cast(xp, reduce(xp, primitive, cast(xp, x, xp.float32), axis, keepdims), x.dtype)
    return reduce(xp, primitive, x, axis, keepdims)


@public("x", apart="initial", mask="where")
def sum(
    x: Array,
    /,
    axis: Axes = None,
    dtype: DType = None,
    *,
    keepdims: bool = False,
    initial: Scalar | None = None,
    where: Array = None,
    xp: Namespace,
) -> Array:
    """Add the elements along `axis`. Small integers are summed in the default integer dtype."""
    x = accumulator(xp, operand(xp, x, dtype), dtype)
    total = _accumulate(xp, prims.sum, masked(xp, x, where, False), axis, keepdims)
    return total if initial is None else xp.add(total, array_beside(xp, initial, x, x.dtype))


@public("x", apart="initial", mask="where")
def prod(
    x: Array,
    /,
    axis: Axes = None,
    dtype: DType = None,
    *,
    keepdims: bool = False,
    initial: Scalar | None = None,
    where: Array = None,
    xp: Namespace,
) -> Array:
    """Multiply the elements along `axis`. Small integers are multiplied in the default integer dtype."""
    x = accumulator(xp, operand(xp, x, dtype), dtype)
    product = _accumulate(xp, prims.prod, masked(xp, x, where, True), axis, keepdims)
    return product if initial is None else xp.multiply(product, array_beside(xp, initial, x, x.dtype))


def _extreme(
    xp: Namespace, primitive: Primitive, x: Array, axis: Axes, keepdims: bool, initial: Any, where: Array
) -> Array:
    x = operand(xp, x)
    if initial is not None:
        require_dtype(xp, x, ORDERED, "it takes real arrays")
        initial = array_beside(xp, initial, x, x.dtype)
        x = masked(xp, x, where, initial)
    elif where is not None:
        raise error(ValueError, "where= needs initial=, for slices in which nothing is selected.")
    if 0 in x.shape:
        axes = normalize_axes(axis, x.ndim)
        if any(x.shape[each] == 0 for each in axes):
            if initial is None:
                raise error(
                    ValueError, "an empty axis has no extreme value: a zero-size array has no identity. Pass initial=."
                )
            return xp.add(xp.sum(x, axis=axes, dtype=x.dtype, keepdims=keepdims), initial)
    is_open = None in x.shape and xp._backend.tracing.has_symbols()
    turns_out_empty = is_open and size_of(xp, x, normalize_axes(axis, x.ndim)) == 0
    if initial is None and turns_out_empty is not False:
        refuse_if(xp, turns_out_empty, ValueError, "an empty axis has no extreme value.")
    boolean = prims.any if primitive is prims.max else prims.all
    found = reduce(xp, boolean if x.dtype == xp.bool else primitive, x, axis, keepdims)
    if initial is None:
        return found
    found = xp.maximum(found, initial) if primitive is prims.max else xp.minimum(found, initial)
    # A runtime's own answer for no elements is the limit of the dtype in which it computes, which may be a wider one.
    return found if turns_out_empty is False else xp.where(turns_out_empty, initial, found)


@public("x", apart="initial", mask="where")
def max(
    x: Array,
    /,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    initial: Scalar | None = None,
    where: Array = None,
    xp: Namespace,
) -> Array:
    """Return the greatest element along `axis`. NaN propagates."""
    return _extreme(xp, prims.max, x, axis, keepdims, initial, where)


@public("x", apart="initial", mask="where")
def min(
    x: Array,
    /,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    initial: Scalar | None = None,
    where: Array = None,
    xp: Namespace,
) -> Array:
    """Return the least element along `axis`. NaN propagates."""
    return _extreme(xp, prims.min, x, axis, keepdims, initial, where)


def averaged(xp: Namespace, x: Array, dtype: DType) -> Array:
    """Return `x` in the dtype of its mean."""
    if dtype is None:
        return floating(xp, x)
    x = xp.astype(x, dtype, copy=False)
    require_dtype(xp, x, FLOATING, "dtype must be floating")
    return x


@public("x", mask="where")
def mean(
    x: Array, /, axis: Axes = None, dtype: DType = None, *, keepdims: bool = False, where: Array = None, xp: Namespace
) -> Array:
    """Return the arithmetic mean along `axis`, which is NaN for no elements."""
    x = averaged(xp, x, dtype)
    if where is None:
        return _accumulate(xp, prims.mean, x, axis, keepdims)
    return cast(xp, mean_among(xp, widen_half(xp, x), selection(xp, x, where), axis, keepdims), x.dtype)


@prims.mean.generic_body
def _mean(x: Array, *, axes: tuple[int, ...], keepdims: bool, xp: Namespace) -> Array:
    return divide_by_count(xp, prims.sum(xp, x, axes=axes, keepdims=keepdims), size_of(xp, x, axes))


def degrees_lost(xp: Namespace, correction: float, ddof: float) -> Any:
    """Return whichever of the standard's `correction` and NumPy's `ddof` was given: a float, or a 0-d array."""
    options = [number_or_array(xp, each, "correction or ddof") for each in (correction, ddof) if each is not None]
    given = [each for each in options if type(each) not in SCALAR_RANK or each != 0] or [0]
    if len(given) > 1:
        raise error(ValueError, "give either correction or ddof, not both.")
    return float(given[0]) if type(given[0]) in SCALAR_RANK else given[0]


def _beside_mean(xp: Namespace, x: Array, dtype: DType, mean: Array) -> Array:
    """Return `x` in the dtype of its variance, for which a given mean may be the more precise of the two."""
    has_array = dtype is None and xp._backend.arrays.adopt(mean) is not None
    return promote_floating(xp, x, mean)[0] if has_array else averaged(xp, x, dtype)


def _wide_variance(
    xp: Namespace, x: Array, axis: Axes, correction: float, keepdims: bool, where: Array = None, mean: Array = None
) -> Array:
    x = widen_half(xp, x)
    if where is not None or mean is not None or type(correction) is not float:
        counted = selection(xp, x, True if where is None else where)
        return variance_among(xp, x, counted, axis, correction, keepdims, mean)
    if name_of(xp, x) in COMPLEX:
        real, imag = (_wide_variance(xp, part, axis, correction, keepdims) for part in (xp.real(x), xp.imag(x)))
        return real + imag
    axes = normalize_axes(axis, x.ndim)
    if not axes:
        return _wide_variance(xp, xp.expand_dims(x, 0), 0, correction, False)
    count = size_of(xp, x, axes)
    if is_known(count) and (count <= correction or 0 in x.shape):
        return xp.full_like(xp.sum(x, axis=axes, keepdims=keepdims), math.nan)
    if is_known(count) and count == 1:
        # Inductor's kernel would give 0 for NaN too.
        return _var(x, axes=axes, correction=correction, keepdims=bool(keepdims), xp=xp)
    return prims.var(xp, x, axes=axes, correction=correction, keepdims=bool(keepdims))


@prims.var.generic_body
def _var(x: Array, *, axes: tuple[int, ...], correction: float, keepdims: bool, xp: Namespace) -> Array:
    deviations = xp.square(x - xp.mean(x, axis=axes, keepdims=True))
    if not correction:
        # A model knows this as a part of a layer norm.
        return xp.mean(deviations, axis=axes, keepdims=keepdims)
    squares = xp.sum(deviations, axis=axes, keepdims=keepdims)
    freedom = length_as(xp, size_of(xp, x, axes), x) - correction
    return squares / (freedom if isinstance(freedom, float) else xp.where(freedom > 0, freedom, math.nan))


@public("x", apart="mean", mask="where")
def var(
    x: Array,
    /,
    axis: Axes = None,
    dtype: DType = None,
    *,
    correction: float = 0.0,
    ddof: float = 0,
    keepdims: bool = False,
    where: Array = None,
    mean: Array = None,
    xp: Namespace,
) -> Array:
    """Return the variance along `axis`, dividing by `N - correction`; NaN unless that is positive."""
    x = _beside_mean(xp, x, dtype, mean)
    variance = _wide_variance(xp, x, axis, degrees_lost(xp, correction, ddof), keepdims, where, mean)
    return cast(xp, variance, real_dtype(xp, x))


@public("x", apart="mean", mask="where")
def std(
    x: Array,
    /,
    axis: Axes = None,
    dtype: DType = None,
    *,
    correction: float = 0.0,
    ddof: float = 0,
    keepdims: bool = False,
    where: Array = None,
    mean: Array = None,
    xp: Namespace,
) -> Array:
    """Return the standard deviation along `axis`: the square root of `var`."""
    x = _beside_mean(xp, x, dtype, mean)
    variance = _wide_variance(xp, x, axis, degrees_lost(xp, correction, ddof), keepdims, where, mean)
    return cast(xp, prims.root_of_squares(xp, variance), real_dtype(xp, x))


def _scan(xp: Namespace, primitive: Primitive, x: Array, axis: int | None, dtype: DType, initial: int | None) -> Array:
    x = accumulator(xp, operand(xp, x, dtype), dtype)
    if axis is None and x.ndim > 1:
        raise error(ValueError, "axis is required for an array of more than one dimension.")
    x = x if x.ndim else flatten(xp, x)
    axis = normalize_axis(0 if axis is None else axis, x.ndim)
    wide = accumulator(xp, x, None) if x.dtype == xp.bool else widen_half(xp, x)
    scanned = cast(xp, primitive(xp, wide, axis=axis), x.dtype)
    if initial is None:
        return scanned
    return prims.concat(xp, filled(xp, replace_at(shape_of(xp, x), axis, 1), initial, x), scanned, axis=axis)


@public("x")
def cumulative_sum(
    x: Array, /, *, axis: int | None = None, dtype: DType = None, include_initial: bool = False, xp: Namespace
) -> Array:
    """Return the running totals along `axis`, after a leading 0 with `include_initial`."""
    return _scan(xp, prims.cumulative_sum, x, axis, dtype, 0 if include_initial else None)


@public("x")
def cumulative_prod(
    x: Array, /, *, axis: int | None = None, dtype: DType = None, include_initial: bool = False, xp: Namespace
) -> Array:
    """Return the running products along `axis`, after a leading 1 with `include_initial`."""
    return _scan(xp, prims.cumulative_prod, x, axis, dtype, 1 if include_initial else None)
