"""Manipulation functions."""

import math
from collections.abc import Sequence
from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.errors import error, type_name
from xp_keras._core.shapes import (
    are_plain_integers,
    as_integer,
    as_integers,
    as_length,
    as_shape,
    broadcast_lengths,
    broadcasts_to,
    check_rank,
    check_shape,
    is_empty,
    is_known,
    length_of,
    lengths_differ,
    normalize_axes,
    normalize_axis,
    other_axes,
    replace_at,
    shape_of,
    size_of,
)
from xp_keras._core.typing import Array, Axes, Dim, DType, Namespace, Shape, ShapeLike
from xp_keras._operands.axes import cut, flatten, pick
from xp_keras._operands.checks import checked_shape, has_negative, lengths_clash, refuse_if, require_open_shape
from xp_keras._operands.creation import copy_of, iota
from xp_keras._operands.dtypes import index_dtype
from xp_keras._operands.indexing.bounds import within_bounds
from xp_keras._operands.lists import integer_array
from xp_keras._operands.promotion import are_alike, beside_arrays, cast, operand, promote
from xp_keras._operands.sizing import WITH_A_SIZE, Kept, checked_size


@public()
def broadcast_shapes(*shapes: tuple[int | None, ...], xp: Namespace) -> tuple[int | None, ...]:
    """Return the shape to which `shapes` broadcast. None stands for an unknown length."""
    return broadcast_lengths(
        *[check_shape(tuple(shape) if isinstance(shape, (tuple, list)) else as_shape(xp, shape)) for shape in shapes]
    )


@public(apart="arrays")
def broadcast_arrays(*arrays: Array, xp: Namespace) -> tuple[Array, ...]:
    """Return the arrays broadcast to one shape."""
    checked = [operand(xp, x) for x in beside_arrays(xp, arrays)]
    shape = check_shape(broadcast_lengths(*[shape_of(xp, x) for x in checked]))
    return tuple([prims.broadcast_to(xp, x, shape=shape) for x in checked])


@public("x")
def broadcast_to(x: Array, /, shape: ShapeLike, *, xp: Namespace) -> Array:
    """Return `x` broadcast to `shape`."""
    x, shape = operand(xp, x), check_shape(as_shape(xp, shape))
    if not broadcasts_to(x.shape, shape):
        raise error(ValueError, f"an array of shape {tuple(x.shape)} could not be broadcast to {shape}.")
    return prims.broadcast_to(xp, x, shape=shape)


def array_sequence(xp: Namespace, arrays: Sequence[Array], dtype: DType = None) -> list[Array]:
    """Return a sequence of arrays, or the rows of an array, in `dtype` or else promoted."""
    if not isinstance(arrays, (tuple, list)):
        if xp._backend.arrays.adopt(arrays) is None:
            raise error(TypeError, f"expected a list or tuple of arrays, not {type_name(arrays)}.")
        arrays = xp.unstack(arrays)
    if not arrays:
        raise error(ValueError, "joining will need at least one array.")
    if dtype is not None:
        return [xp.astype(x, dtype, copy=False) for x in beside_arrays(xp, arrays, dtype)]
    first = arrays[0]
    for x in arrays:
        if not are_alike(xp, first, x):
            return promote(xp, *arrays)
    return list(arrays)


def _differ_beside(xp: Namespace, first: Array, second: Array, axis: int) -> bool:
    if 0 in (first.shape[axis], second.shape[axis]):
        # A model leaves an empty part out, so its step cannot compare the lengths.
        return lengths_clash(xp, *[replace_at(checked_shape(xp, x), axis) for x in (first, second)])
    return lengths_differ(replace_at(first.shape, axis), replace_at(second.shape, axis))


@public("arrays")
def concat(arrays: Sequence[Array], /, axis: int | None = 0, *, dtype: DType = None, xp: Namespace) -> Array:
    """Join arrays along an existing axis; with `axis=None`, flattened."""
    parts = array_sequence(xp, arrays, dtype)
    if axis is None:
        parts, axis = [flatten(xp, x) for x in parts], 0
    first = parts[0].shape
    if not first:
        raise error(ValueError, "zero-dimensional arrays cannot be concatenated. Use stack.")
    axis = normalize_axis(axis, len(first))
    for x in parts[1:]:
        shape = x.shape
        if shape != first and (len(shape) != len(first) or _differ_beside(xp, parts[0], x, axis)):
            raise error(
                ValueError, f"shapes {tuple(first)} and {tuple(shape)} must match exactly, except along axis {axis}."
            )
    return prims.concat(xp, *parts, axis=axis)


@public("arrays")
def stack(arrays: Sequence[Array], /, axis: int = 0, *, dtype: DType = None, xp: Namespace) -> Array:
    """Join arrays of one shape along a new axis."""
    parts = array_sequence(xp, arrays, dtype)
    first = parts[0].shape
    for x in parts[1:]:
        if x.shape != first and lengths_differ(x.shape, first):
            raise error(ValueError, f"all arrays must have the same shape, not {tuple(first)} and {tuple(x.shape)}.")
    check_rank(xp, len(first) + 1)
    return prims.stack(xp, *parts, axis=normalize_axis(axis, len(first) + 1))


@prims.stack.generic_body
def _stack(*arrays: Array, axis: int, xp: Namespace) -> Array:
    return prims.concat(xp, *[xp.expand_dims(x, axis) for x in arrays], axis=axis)


def known_length(x: Array, axis: int) -> int:
    """Return the length of an axis that decides how many arrays or steps there are."""
    length = x.shape[axis]
    if not isinstance(length, int):
        raise error(ValueError, f"the length of axis {axis} must be known when tracing. Give it a fixed size.")
    return length


def open_length(xp: Namespace, x: Array, axis: int) -> Dim:
    """Return the length of an axis that only a model can leave unknown."""
    return length_of(xp, x, axis) if xp._backend.tracing.has_symbols() else known_length(x, axis)


@public("x")
def unstack(x: Array, /, *, axis: int = 0, xp: Namespace) -> tuple[Array, ...]:
    """Split `x` into its slices along `axis`."""
    x = operand(xp, x)
    axis = normalize_axis(axis, x.ndim)
    return tuple([pick(xp, x, axis, index) for index in range(known_length(x, axis))])


@public("x")
def expand_dims(x: Array, /, axis: int | Sequence[int] = 0, *, xp: Namespace) -> Array:
    """Insert axes of length 1 at these positions of the result."""
    x = operand(xp, x)
    shape = shape_of(xp, x)
    if type(axis) is int:
        axis = normalize_axis(axis, len(shape) + 1)
        shape = (*shape[:axis], 1, *shape[axis:])
    else:
        axes = as_integers(axis, "axis")
        for position in sorted(normalize_axes(axes, len(shape) + len(axes))):
            shape = (*shape[:position], 1, *shape[position:])
    check_rank(xp, len(shape))
    return prims.reshape(xp, x, shape=shape)


@public("x")
def squeeze(x: Array, /, axis: Axes = None, *, xp: Namespace) -> Array:
    """Remove axes of length 1: the given ones, or all."""
    x = operand(xp, x)
    if axis is None:
        axes = tuple([each for each in range(x.ndim) if known_length(x, each) == 1])
    else:
        axes, shape = normalize_axes(axis, x.ndim), checked_shape(xp, x)
        if lengths_clash(xp, [shape[each] for each in axes], [1] * len(axes)):
            raise error(
                ValueError, f"cannot select an axis to squeeze unless it has length 1: {axis} of {tuple(x.shape)}."
            )
    return prims.reshape(xp, x, shape=tuple([length_of(xp, x, each) for each in other_axes(axes, x.ndim)]))


@public("x")
def flip(x: Array, /, axis: Axes = None, *, xp: Namespace) -> Array:
    """Reverse the order of the elements along `axis`."""
    x = operand(xp, x)
    axes = normalize_axes(axis, x.ndim)
    return prims.flip(xp, x, axes=axes) if axes else copy_of(xp, x)


@public("x")
def permute_dims(x: Array, /, axes: Sequence[int] | None = None, *, xp: Namespace) -> Array:
    """Reorder the axes; by default, reverse them."""
    x = operand(xp, x)
    order = tuple(range(x.ndim - 1, -1, -1)) if axes is None else normalize_axes(axes, x.ndim)
    if len(order) != x.ndim:
        raise error(ValueError, f"axes don't match array: {axes} is no permutation of {x.ndim} axes.")
    return prims.permute_dims(xp, x, axes=order)


@public("x")
def moveaxis(x: Array, /, source: int | Sequence[int], destination: int | Sequence[int], *, xp: Namespace) -> Array:
    """Move axes to new positions, keeping the order of the others."""
    x = operand(xp, x)
    sources = normalize_axes(as_integers(source, "source"), x.ndim)
    destinations = normalize_axes(as_integers(destination, "destination"), x.ndim)
    if len(sources) != len(destinations):
        raise error(ValueError, "source and destination must name the same number of axes.")
    order = list(other_axes(sources, x.ndim))
    for position, axis in sorted(zip(destinations, sources, strict=True)):
        order.insert(position, axis)
    return prims.permute_dims(xp, x, axes=tuple(order))


@public("x")
def reshape(x: Array, /, shape: ShapeLike, *, copy: bool | None = None, xp: Namespace) -> Array:
    """Give the elements a new shape, in which one length may be -1.

    With `copy=False`, writes to the result reach `x`, or a ValueError says that they cannot.
    """
    x = operand(xp, x)
    shape = new_shape(xp, x, shape)
    if copy is None:
        return prims.reshape(xp, x, shape=shape)
    view = None if copy else xp._backend.arrays.reshape_view(x, shape)
    if view is not None:
        return view
    return copy_of(xp, prims.reshape(xp, x, shape=shape)) if copy else prims.reshape(xp, x, shape=shape)


def new_shape(xp: Namespace, x: Array, shape: ShapeLike) -> Shape:
    """Return the argument of `reshape` as a shape that `x` can take."""
    own = x.shape
    shape = resolve_shape(own, as_shape(xp, shape))
    return check_shape(shape) if 0 in own and is_known(*own, *shape) else shape


def resolve_shape(own: Shape, shape: Shape) -> Shape:
    """Check a new shape for an array of shape `own`, and fill in its -1 where all lengths are known."""
    free, size, all_known = None, 1, is_known(*own)
    for axis, length in enumerate(shape):
        if not isinstance(length, int):
            all_known = False
        elif length >= 0:
            size *= length
        elif length == -1 and free is None:
            free = axis
        else:
            raise error(
                ValueError, f"a shape may have one unknown dimension, -1, and no other negative one, unlike {shape}."
            )
    if not all_known:
        return shape
    total = math.prod(own)
    if free is None and size == total:
        return shape
    if free is not None and size and total % size == 0:
        return replace_at(shape, free, total // size)
    raise error(ValueError, f"cannot reshape array of size {total} into shape {shape}.")


@public("x")
def repeat(
    x: Array,
    /,
    repeats: Array,
    axis: int | None = None,
    *,
    size: int | None = None,
    fill_value: Any = None,
    xp: Namespace,
) -> Array:
    """Repeat each element along `axis`, or of the flattened array, by one count or by one for each.

    With `size`, the axis gets that length whatever the counts, and the call compiles. The rest is cut off, or what is
    missing is `fill_value`, by default the last element.
    """
    x = operand(xp, x)
    if axis is None or x.ndim == 0:
        x, axis = flatten(xp, x), axis or 0
    axis = normalize_axis(axis, x.ndim)
    if not isinstance(repeats, (list, tuple)) and getattr(repeats, "ndim", 0) == 0 and size is None:
        (count,) = check_shape((as_length(xp, repeats, "repeats"),))
        check_shape((*x.shape, count))
        return prims.repeat_each(xp, x, count=count, axis=axis)
    counts, length = integer_array(xp, repeats, x, "repeats"), length_of(xp, x, axis)
    if counts.ndim > 1 or not broadcasts_to(counts.shape, (length,)):
        raise error(ValueError, f"repeats of shape {tuple(counts.shape)} could not be broadcast to ({x.shape[axis]},).")
    if size is None and (are_plain_integers(repeats) or xp._backend.tracing.is_concrete(counts)):
        return _repeat_by_known_counts(xp, x, repeats, counts, axis)
    if size is None:
        require_open_shape(xp, counts, WITH_A_SIZE)
    if has_negative(xp, counts):
        raise error(ValueError, "negative dimensions are not allowed, and so repeats must not be negative.")
    with xp._backend.tracing.index_arithmetic():
        counts = xp.broadcast_to(xp.maximum(cast(xp, counts, index_dtype(xp)), 0), (length,))
        places = iota(xp, xp.sum(counts) if size is None else checked_size(xp, size), x)
        sources = xp.searchsorted(xp.cumulative_sum(counts), places, side="right")
        kept = (
            Kept(sources) if size is None else Kept(xp.maximum(xp.minimum(sources, length - 1), 0), sources >= length)
        )
    return kept.of(xp, x, fill_value, axis)


def _repeat_by_known_counts(xp: Namespace, x: Array, repeats: Any, counts: Array, axis: int) -> Array:
    if is_empty(counts):
        return copy_of(xp, x)
    is_static = are_plain_integers(repeats)
    low, high = (min(repeats), max(repeats)) if is_static else xp._backend.arrays.extent(counts)
    check_shape((low,))
    check_shape((high,))
    if counts.shape[0] != 1:
        refuse_if(
            xp, length_of(xp, x, axis) != counts.shape[0], ValueError, "repeats must have a count for each element."
        )
    if low == high:
        return xp.repeat(x, low, axis=axis)
    ends = xp.cumulative_sum(cast(xp, counts, index_dtype(xp)))
    total = sum(repeats) if is_static else int(ends[-1])
    check_shape(replace_at(x.shape, axis, total))
    return prims.take(xp, x, xp.searchsorted(ends, iota(xp, total, x), side="right"), axis=axis)


@prims.repeat_each.generic_body
def _repeat_each(x: Array, *, count: Dim, axis: int, xp: Namespace) -> Array:
    return _replicate(xp, x, count, axis, each=True)


def _replicate(xp: Namespace, x: Array, count: Dim, axis: int, *, each: bool) -> Array:
    """Repeat each element, or else the whole of `axis`, by broadcasting in at most four dimensions."""
    shape = shape_of(xp, x)
    outer, inner = size_of(xp, x, range(axis)), size_of(xp, x, range(axis + 1, x.ndim))
    length = shape[axis]
    single, many = ((length, 1), (length, count)) if each else ((1, length), (count, length))
    spread = xp.broadcast_to(xp.reshape(x, (outer, *single, inner)), (outer, *many, inner))
    with xp._backend.tracing.index_arithmetic():
        return copy_of(xp, xp.reshape(spread, replace_at(shape, axis, length * count)))


@public("x")
def tile(x: Array, repetitions: ShapeLike, /, *, xp: Namespace) -> Array:
    """Repeat the whole array, a number of times along each axis."""
    x, counts = operand(xp, x), check_shape(as_shape(xp, repetitions))
    if len(counts) > x.ndim:
        x = xp.expand_dims(x, tuple(range(len(counts) - x.ndim)))
    check_shape((*x.shape, *counts))
    return prims.tile(xp, x, counts=(1,) * (x.ndim - len(counts)) + counts) if x.ndim else copy_of(xp, x)


@prims.tile.generic_body
def _tile(x: Array, *, counts: Shape, xp: Namespace) -> Array:
    axes = [axis for axis, count in enumerate(counts) if not is_known(count) or count != 1]
    for axis in axes:
        x = _replicate(xp, x, counts[axis], axis, each=False)
    return x if axes else copy_of(xp, x)


def _shifts(xp: Namespace, shift: Any) -> list[Dim]:
    """Return integers, and 0-d arrays for those that are traced."""
    is_several = isinstance(shift, (tuple, list, range)) or getattr(shift, "ndim", 0) == 1
    return [each if type(each) is int else _shift(xp, each) for each in (shift if is_several else [shift])]


def _shift(xp: Namespace, shift: Any) -> Dim:
    array = xp._backend.arrays.adopt(shift)
    if array is None or array.ndim or xp._backend.tracing.is_concrete(array):
        return as_integer(shift, "shift")
    return integer_array(xp, array, array, "shift")


def _rolled(xp: Namespace, x: Array, shift: Dim, axis: int) -> Array:
    length = length_of(xp, x, axis)
    period = length if is_known(length) else xp.maximum(length, 1)
    if is_known(shift):
        split = -shift % period
        return prims.concat(xp, cut(xp, x, axis, split), cut(xp, x, axis, 0, split), axis=axis)
    with xp._backend.tracing.index_arithmetic():
        sources = iota(xp, length, x) - within_bounds(xp, shift, period, "wrap")
        sources = xp.where(sources < 0, sources + length, sources)
    return prims.take(xp, x, sources, axis=axis)


@public("x")
def roll(x: Array, /, shift: int | Sequence[int], axis: Axes = None, *, xp: Namespace) -> Array:
    """Shift elements along `axis`, or through the flattened array, wrapping around."""
    x = operand(xp, x)
    shifts = _shifts(xp, shift)
    if axis is None:
        return xp.reshape(xp.roll(flatten(xp, x), shifts, axis=0), shape_of(xp, x))
    axes = [normalize_axis(each, x.ndim) for each in as_integers(axis, "axis")]
    (count,) = broadcast_lengths((len(shifts),), (len(axes),))
    if is_empty(x) or count == 0:
        return copy_of(xp, x)
    for index in range(count):
        x = _rolled(xp, x, shifts[index % len(shifts)], axes[index % len(axes)])
    return x
