"""Where the elements of a view lie in its owner, counted in C order. However long its chain, this says it in full."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

from xp_keras import _primitives as prims
from xp_keras._core.shapes import is_known, shape_of
from xp_keras._core.typing import Array, Namespace, Shape
from xp_keras._operands.axes import along, cut, flatten
from xp_keras._operands.creation import copy_of, filled, iota
from xp_keras._operands.indexing.bounds import Checked, put_checked
from xp_keras._operands.indexing.layout import Layout, c_ordered, sliced


class Place(NamedTuple):
    offset: int
    layout: Layout


def whole(shape: Shape) -> Place | None:
    """Return the place of all of an owner's elements, if there are any and their number is known."""
    return Place(0, c_ordered(shape)) if is_known(*shape) and 0 not in shape else None


def narrowed(place: Place, entries: tuple[Any, ...]) -> Place | None:
    """Return the place after a basic index, if its bounds are known."""
    offset = place.offset
    for entry, length, stride in zip([each for each in entries if each is not None], *place.layout, strict=True):
        if type(entry) is slice and not is_known(*[each for each in (entry.start, entry.stop) if each is not None]):
            return None
        offset += stride * (entry % length if type(entry) is int else range(length)[entry].start)
    return Place(offset, sliced(place.layout, entries))


class _Block(NamedTuple):
    """A place as slices of the owner in some `shape`."""

    shape: tuple[int, ...]
    key: tuple[slice, ...]
    #: For each of the view's axes that is longer than 1, the axis of `shape` that it runs along.
    axes: list[int]
    flipped: tuple[int, ...]


def _block_in(shape: tuple[int, ...], place: Place) -> _Block | None:
    units = c_ordered(shape).strides
    starts = [place.offset // unit % length for unit, length in zip(units, shape, strict=True)]
    key, axes, flipped = [slice(start, start + 1, 1) for start in starts], [], []
    for length, stride in zip(*place.layout, strict=True):
        if length == 1:
            continue
        axis = next(axis for axis, unit in enumerate(units) if unit <= abs(stride) and shape[axis] > 1)
        step = stride // units[axis]
        first, last = sorted((starts[axis], starts[axis] + step * (length - 1)))
        if axis in axes or stride % units[axis] or first < 0 or last >= shape[axis]:
            return None
        key[axis] = slice(first, last + 1, abs(step))
        axes.append(axis)
        flipped += [axis] * (step < 0)
    return _Block(shape, tuple(key), axes, tuple(flipped))


def _block(shape: Shape, place: Place) -> _Block | None:
    """Try the owner's own shape, and then the one that the strides suggest."""
    found = _block_in(tuple(shape), place)
    if found is not None:
        return found
    units = [math.prod(shape)]
    for unit in sorted({1, *[abs(stride) for length, stride in zip(*place.layout, strict=True) if length > 1]})[::-1]:
        units += [unit] * (units[-1] % unit == 0)
    return _block_in(tuple([outer // inner for outer, inner in pairwise(units)]), place)


def positions_in(xp: Namespace, place: Place, like: Array) -> Array:
    """Return the position of each of the view's elements."""
    lengths, strides = place.layout
    positions = filled(xp, (), place.offset, like, iota(xp, 0, like).dtype)
    with xp._backend.tracing.index_arithmetic():
        for axis, (length, stride) in enumerate(zip(lengths, strides, strict=True)):
            positions = positions + along(xp, iota(xp, length, like) * stride, axis, len(lengths))
    return positions


def read_at(xp: Namespace, owner: Array, place: Place) -> Array:
    """Return the elements at a place that has some."""
    block = _block(owner.shape, place)
    if block is None:
        values = prims.take(xp, flatten(xp, owner), flatten(xp, positions_in(xp, place, owner)), axis=0)
    else:
        values = prims.slice(xp, _in_shape(xp, owner, block.shape), key=block.key)
        values = prims.flip(xp, values, axes=block.flipped) if block.flipped else values
        others = [axis for axis in range(values.ndim) if axis not in block.axes]
        values = (
            values if block.axes == sorted(block.axes) else prims.permute_dims(xp, values, axes=(*block.axes, *others))
        )
    return _in_shape(xp, values, place.layout.lengths)


def _in_shape(xp: Namespace, x: Array, shape: Shape) -> Array:
    return x if tuple(x.shape) == shape else prims.reshape(xp, x, shape=shape)


def written_at(xp: Namespace, owner: Array, target: Place | Checked, value: Array) -> Array:
    """Return a copy of `owner` with `value`, of their shape, at a place or at an array of positions."""
    block = _block(owner.shape, target) if isinstance(target, Place) else None
    if block is None:
        chosen = Checked(positions_in(xp, target, owner)) if isinstance(target, Place) else target
        return put_checked(xp, owner, value, chosen)
    lengths = tuple([len(range(each.start, each.stop, each.step)) for each in block.key])
    if block.axes != sorted(block.axes):
        value = _in_shape(xp, value, tuple([lengths[axis] for axis in block.axes]))
        value = prims.permute_dims(xp, value, axes=tuple([block.axes.index(axis) for axis in sorted(block.axes)]))
    value = _in_shape(xp, value, lengths)
    value = prims.flip(xp, value, axes=block.flipped) if block.flipped else value
    return prims.overwrite(xp, owner, value, shape=block.shape, key=block.key)


@prims.put.generic_body
def _put(x: Array, updates: Array, indices: Array, *, xp: Namespace) -> Array:
    """Scatter into an array of any shape, as if it were flat."""
    return xp.reshape(prims.scatter(xp, flatten(xp, x), updates, indices), shape_of(xp, x))


@prims.overwrite.generic_body
def _overwrite(x: Array, block: Array, *, shape: Shape, key: tuple[slice, ...], xp: Namespace) -> Array:
    """Return a copy of `x` in which `block` stands at `key`, a forward slice for each axis of `x` seen in `shape`."""
    if all([each.step == 1 for each in key]):
        return _in_shape(xp, _embed(xp, _in_shape(xp, x, shape), block, key, 0), tuple(x.shape))
    place = narrowed(Place(0, c_ordered(shape)), key)
    assert place is not None
    return prims.put(xp, x, flatten(xp, block), flatten(xp, positions_in(xp, place, x)))


def _embed(xp: Namespace, x: Array, block: Array, key: tuple[slice, ...], axis: int) -> Array:
    """Join `block` with what lies around it, which needs no array of positions."""
    while axis < x.ndim and block.shape[axis] == x.shape[axis]:
        axis += 1
    if axis == x.ndim:
        return copy_of(xp, block)
    start, stop = key[axis].start, key[axis].stop
    middle = _embed(xp, cut(xp, x, axis, start, stop), block, key, axis + 1)
    parts = (cut(xp, x, axis, 0, start), middle, cut(xp, x, axis, stop))
    return prims.concat(xp, *[part for part in parts if 0 not in part.shape], axis=axis)
