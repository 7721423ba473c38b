"""Searching functions."""

from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import ORDERED
from xp_keras._core.errors import check_choice, error
from xp_keras._core.shapes import (
    broadcast_lengths,
    is_empty,
    is_known,
    length_of,
    normalize_axes,
    normalize_axis,
    shape_of,
    size_of,
)
from xp_keras._core.typing import Array, Axes, Namespace, Scalar
from xp_keras._core.weak import Weak
from xp_keras._derived import movement
from xp_keras._functions.standard.mixed_order import are_wide_integers, search_exactly, would_round
from xp_keras._functions.standard.promotion import order_booleans
from xp_keras._operands.axes import flatten
from xp_keras._operands.checks import checked_shape, lengths_clash, refuse_if
from xp_keras._operands.dtypes import index_dtype, require_dtype
from xp_keras._operands.indexing.bounds import checked_indices, fill_outside, take_checked
from xp_keras._operands.lists import integer_array
from xp_keras._operands.promotion import are_alike, as_bool, beside_arrays, cast, operand, promote
from xp_keras._operands.sizing import kept_by
from xp_keras._primitives.primitive import Primitive


def _position_of(xp: Namespace, primitive: Primitive, x: Array, axis: int | None, keepdims: bool) -> Array:
    x = order_booleans(xp, operand(xp, x))
    whole = axis is None or x.ndim == 0
    values = flatten(xp, x) if whole else x
    index = normalize_axis(axis or 0, values.ndim)
    if not values.shape[index]:
        message = "an empty axis, like an empty sequence, has no extreme value."
        refuse_if(xp, length_of(xp, values, index) == 0, ValueError, message)
    found = primitive(xp, values, axis=index)
    if not keepdims:
        return found
    return xp.reshape(found, (1,) * x.ndim) if whole else xp.expand_dims(found, index)


@public("x")
def argmax(x: Array, /, axis: int | None = None, *, keepdims: bool = False, xp: Namespace) -> Array:
    """Return the index of the first greatest element, or of the first NaN."""
    return _position_of(xp, prims.argmax, x, axis, keepdims)


@public("x")
def argmin(x: Array, /, axis: int | None = None, *, keepdims: bool = False, xp: Namespace) -> Array:
    """Return the index of the first least element, or of the first NaN."""
    return _position_of(xp, prims.argmin, x, axis, keepdims)


@public("x")
def count_nonzero(x: Array, /, axis: Axes = None, *, keepdims: bool = False, xp: Namespace) -> Array:
    """Count the elements along `axis` that are not zero."""
    mask = as_bool(xp, x)
    return prims.count_true(xp, mask, axes=normalize_axes(axis, mask.ndim), keepdims=bool(keepdims))


@prims.count_true.generic_body
def _count_true(mask: Array, *, axes: tuple[int, ...], keepdims: bool, xp: Namespace) -> Array:
    # The mask is converted before it is summed, so a narrower dtype saves memory. GCC 12 miscompiles a count in int16.
    length = size_of(xp, mask, axes)
    dtype = index_dtype(xp) if not is_known(length) or length >= 2**31 else xp.int32
    if is_known(length) and length < 2**15 and xp._backend.tracing.is_concrete(mask):
        dtype = xp.int16
    with xp._backend.tracing.index_arithmetic():
        return cast(xp, xp.sum(mask, axes, dtype, keepdims=keepdims), index_dtype(xp))


@public("x", needs_values=True)
def nonzero(x: Array, /, *, size: int | None = None, fill_value: Any = None, xp: Namespace) -> tuple[Array, ...]:
    """Return the indices of the elements that are not zero, an array for each axis.

    With `size`, there are so many whatever the values, and the call compiles. The rest are cut off, or the missing
    ones are `fill_value`: by default 0, and else one number, or a tuple with one for each axis.
    """
    x = as_bool(xp, x)
    if x.ndim == 0:
        raise error(ValueError, "a 0-d array has no indices. Reshape it to one dimension.")
    fills = fill_value if isinstance(fill_value, tuple) else (0 if fill_value is None else fill_value,) * x.ndim
    if len(fills) != x.ndim:
        raise error(ValueError, f"fill_value must be one number, or a tuple of {x.ndim}, not {fill_value}.")
    kept, trailing = kept_by(xp, flatten(xp, x), size), []
    rest = kept.positions
    with xp._backend.tracing.index_arithmetic():
        for length in shape_of(xp, x)[:0:-1]:
            outer = xp.floor_divide(rest, max(length, 1) if is_known(length) else length)
            trailing.append(rest - outer * length)
            rest = outer
    return tuple([kept.padded(xp, *pair) for pair in zip((rest, *trailing[::-1]), fills, strict=True)])


def _search_rows(xp: Namespace, x1: Array, x2: Array, side: str, sorter: Array) -> Array:
    if not (x1.ndim and x2.ndim):
        raise error(ValueError, f"an array of {x1.ndim} dimensions cannot be searched for one of {x2.ndim}.")
    if sorter is not None and lengths_clash(xp, tuple(xp.shape(sorter))[-1:], checked_shape(xp, x1)[-1:]):
        raise error(ValueError, f"sorter must have an index for each of the {x1.shape[-1]} elements in a row.")
    x1 = x1 if sorter is None else xp.take_along_axis(x1, sorter, axis=-1)
    rows = xp.broadcast_shapes(shape_of(xp, x1)[:-1], shape_of(xp, x2)[:-1])
    x1, x2 = [xp.broadcast_to(order_booleans(xp, x), (*rows, shape_of(xp, x)[-1])) for x in (x1, x2)]
    if is_empty(x1) or is_empty(x2):
        return xp.zeros_like(x2, dtype=index_dtype(xp))
    return xp.moveaxis(movement.searchsorted(xp.moveaxis(x1, -1, 0), xp.moveaxis(x2, -1, 0), side=side, xp=xp), 0, -1)


@public("x1 x2", indices="sorter")
def searchsorted(x1: Array, x2: Array | Scalar, /, side: str = "left", sorter: Array = None, *, xp: Namespace) -> Array:
    """Return where to insert each of `x2` into the ascending `x1`, or into `x1[sorter]`.

    With more axes than one, each row of `x1` is searched for the values in that row of `x2`. The other axes broadcast.
    Integers and floats compare by their true values, also where the floats' dtype cannot hold the integers.
    """
    check_choice("side", side, ("left", "right"))
    x2 = xp.asarray(x2.wide) if isinstance(x2, Weak) and are_wide_integers(xp, x1) else x2
    if not are_alike(xp, x1, x2) and (would_round(xp, x1, x2) or (would_round(xp, x2, x1) and xp.ndim(x1) > 0)):
        return search_exactly(xp, x1, x2, side, sorter)
    x1, x2 = promote(xp, x1, x2)
    require_dtype(xp, x1, ORDERED, "it takes real arrays")
    if x1.ndim != 1:
        return _search_rows(xp, x1, x2, side, sorter)
    is_outside = None
    if sorter is not None:
        order = checked_indices(xp, integer_array(xp, sorter, x1, "sorter"), length_of(xp, x1, 0), 0, sorter)
        x1, is_outside = take_checked(xp, x1, order, 0), None if order.is_outside is None else xp.any(order.is_outside)
    if is_empty(x1) or is_empty(x2):
        return xp.zeros_like(x2, dtype=index_dtype(xp))
    found = prims.searchsorted(xp, order_booleans(xp, x1), order_booleans(xp, flatten(xp, x2)), side=side)
    return fill_outside(xp, found if x2.ndim == 1 else xp.reshape(found, shape_of(xp, x2)), is_outside)


@public("x1 x2", mask="condition")
def where(
    condition: Array,
    x1: Array = None,
    x2: Array = None,
    /,
    *,
    size: int | None = None,
    fill_value: Any = None,
    xp: Namespace,
) -> Any:
    """Choose from `x1` where `condition` holds and from `x2` elsewhere. With neither, this is `nonzero`."""
    if x1 is None and x2 is None:
        return xp.nonzero(condition, size=size, fill_value=fill_value)
    if size is not None or fill_value is not None:
        raise error(ValueError, "size and fill_value go with the condition alone, without x1 and x2.")
    if x1 is None or x2 is None:
        raise error(ValueError, "give both of x1 and x2, or neither.")
    if not (are_alike(xp, x1, x2) and xp._backend.arrays.is_plain(condition) and condition.dtype is xp.bool):
        condition, x1, x2 = beside_arrays(xp, (condition, x1, x2))
        x1, x2 = promote(xp, x1, x2, like=condition)
        condition = as_bool(xp, condition)
    try:
        return prims.where(xp, x1, x2, condition)
    except Exception:
        broadcast_lengths(condition.shape, x1.shape, x2.shape)
        raise
