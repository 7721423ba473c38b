"""The same elements in another arrangement: moved, repeated, trimmed or assembled from blocks."""

import math
from typing import Any

from numpy.exceptions import AxisError

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.errors import check_choice, error
from xp_keras._core.shapes import (
    as_integer,
    as_shape,
    check_rank,
    check_shape,
    is_empty,
    is_known,
    length_of,
    normalize_axes,
    normalize_axis,
    other_axes,
    size_of,
)
from xp_keras._core.typing import Array, Axes, Dim, Namespace, ShapeLike
from xp_keras._operands.axes import cut, flatten
from xp_keras._operands.checks import refuse_if, require_open_shape
from xp_keras._operands.creation import copy_of, filled, iota, never_empty
from xp_keras._operands.lists import as_array
from xp_keras._operands.promotion import promote


@public("a")
def rollaxis(a: Array, axis: int, start: int = 0, *, xp: Namespace) -> Array:
    """Move `axis` to just before the one that is now at `start`.

    >>> tuple(xp.rollaxis(xp.ones((2, 3, 4)), 2).shape)
    (4, 2, 3)
    """
    a, start = as_array(xp, a), as_integer(start, "start")
    axis = normalize_axis(axis, a.ndim)
    if not -a.ndim <= start <= a.ndim:
        raise error(AxisError, f"start {start} is out of bounds for an array of {a.ndim} dimensions.")
    start += a.ndim * (start < 0)
    others = other_axes((axis,), a.ndim)
    return xp.permute_dims(
        a, (*[each for each in others if each < start], axis, *[each for each in others if each >= start])
    )


def repeated_to(xp: Namespace, x: Array, length: Dim) -> Array:
    """Return a vector that goes round the elements of `x`, of which there must be some. It may share their memory."""
    flat, size = flatten(xp, x), size_of(xp, x)
    if is_known(size) and size == 1:
        return xp.broadcast_to(flat, (length,))
    if not is_known(size, length):
        refuse_if(xp, (size == 0) & (length != 0), ValueError, "there are no elements to repeat.")
        with xp._backend.tracing.index_arithmetic():
            return prims.take(xp, flat, xp.remainder(iota(xp, length, x), size), axis=0)
    if length > size:
        flat = xp.tile(flat, (-(-length // size),))
    return flat if flat.shape[0] == length else cut(xp, flat, 0, 0, length)


@public("a")
def resize(a: Array, new_shape: ShapeLike, *, xp: Namespace) -> Array:
    """Return a new array of `new_shape`, filled by going round the elements of `a`; with zeros if there are none.

    >>> xp.resize(xp.asarray([1, 2, 3]), (2, 2)).tolist()
    [[1, 2], [3, 1]]
    """
    a, shape = as_array(xp, a), check_shape(as_shape(xp, new_shape))
    if is_empty(a):
        return filled(xp, shape, 0, a)
    with xp._backend.tracing.index_arithmetic():
        size = math.prod(shape)
        if not is_known(count := size_of(xp, a)):
            # If there turns out to be no element, there is this zero.
            a = cut(xp, never_empty(xp, flatten(xp, a)), 0, 0, xp.maximum(count, 1))
    return xp.reshape(copy_of(xp, repeated_to(xp, a, size)), shape)


@public("filt", needs_values=True)
def trim_zeros(filt: Array, trim: str = "fb", axis: Axes = None, *, xp: Namespace) -> Array:
    """Cut off the slices that hold only zeros at the front ("f"), the back ("b") or both ends of each `axis`.

    >>> xp.trim_zeros(xp.asarray([0, 1, 0, 2, 0])).tolist()
    [1, 0, 2]
    """
    trim = trim.lower() if isinstance(trim, str) else trim
    check_choice("trim", trim, ("fb", "bf", "f", "b"))
    trimmed = filt = as_array(xp, filt)
    require_open_shape(xp, filt)
    for each in normalize_axes(axis, filt.ndim):
        start, stop = _ends(xp, xp.any(filt, axis=other_axes((each,), filt.ndim)))
        whole = length_of(xp, filt, each) * (stop > 0)
        trimmed = cut(xp, trimmed, each, start if "f" in trim else 0, stop if "b" in trim else whole)
    return trimmed


def _ends(xp: Namespace, is_kept: Array) -> tuple[Dim, Dim]:
    """Return the position of the first True and that after the last, or two zeros."""
    if xp._backend.tracing.is_concrete(is_kept):
        # One read of a mask is faster than several of its positions, each of which waits for the device.
        mask = xp._backend.arrays.to_host(is_kept)
        return (int(mask.argmax()), mask.size - int(mask[::-1].argmax())) if mask.any() else (0, 0)
    with xp._backend.tracing.index_arithmetic():
        positions = prims.flatnonzero(xp, is_kept)
        return xp.sum(cut(xp, positions, 0, 0, 1)), xp.sum(cut(xp, positions, 0, -1) + 1)


def _levels(xp: Namespace, arrays: Any) -> tuple[list[list[int]], list[Any]]:
    """Return the lengths of the lists at each depth, and the blocks in them."""
    first, depth = arrays, 0
    while isinstance(first, list) and first:
        first, depth = first[0], depth + 1
        check_rank(xp, depth)
    lengths: list[list[int]] = []
    level = [arrays]
    while True:
        if any([isinstance(item, tuple) for item in level]):
            raise error(TypeError, "only lists arrange blocks. Use a list in place of the tuple.")
        if any([isinstance(item, list) and not item for item in level]):
            raise error(ValueError, "a list of blocks must not be empty.")
        if any([isinstance(item, list) != (len(lengths) < depth) for item in level]):
            raise error(ValueError, "every block must lie within the same number of lists.")
        if len(lengths) == depth:
            return lengths, level
        lengths.append([len(item) for item in level])
        level = [part for item in level for part in item]


@public("arrays")
def block(arrays: Any, *, xp: Namespace) -> Array:
    """Assemble an array from nested lists of blocks: the innermost join along the last axis, and so on outwards.

    >>> xp.block([[xp.eye(2), xp.zeros((2, 1))], [xp.ones(2), 5]]).tolist()
    [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, 5.0]]
    """
    lengths, blocks = _levels(xp, arrays)
    if not lengths:
        return xp.copy(arrays)
    blocks = promote(xp, *blocks)
    rank = max([len(lengths), *[x.ndim for x in blocks]])
    blocks = [x if x.ndim == rank else xp.expand_dims(x, tuple(range(rank - x.ndim))) for x in blocks]
    for axis, counts in enumerate(lengths[::-1], 1):
        joined, start = [], 0
        for count in counts:
            joined.append(xp.concat(blocks[start : start + count], axis=-axis))
            start += count
        blocks = joined
    return blocks[0]
