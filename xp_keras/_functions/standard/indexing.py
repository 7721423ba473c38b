"""Indexing functions."""

from xp_keras._core.declaration import public
from xp_keras._core.errors import check_choice, error
from xp_keras._core.shapes import length_of, normalize_axis
from xp_keras._core.typing import Array, Namespace
from xp_keras._operands.axes import flatten
from xp_keras._operands.indexing.bounds import (
    INDEX_MODES,
    checked_indices,
    fill_outside,
    indices_in_mode,
    take_along_in_range,
    take_checked,
    with_a_row,
)
from xp_keras._operands.lists import integer_array
from xp_keras._operands.promotion import beside_arrays, operand


@public("x", indices="indices")
def take(x: Array, /, indices: Array, axis: int | None = None, *, mode: str = "raise", xp: Namespace) -> Array:
    """Return the elements at `indices` along `axis`, or of the flattened array.

    Negative indices count from the end. One that is out of range raises, unless `mode` says to "wrap" or to
    "clip" it.
    """
    check_choice("mode", mode, INDEX_MODES)
    x = operand(xp, beside_arrays(xp, (x, indices))[0])
    if axis is None or x.ndim == 0:
        x, axis = flatten(xp, x), axis or 0
    axis = normalize_axis(axis, x.ndim)
    array = integer_array(xp, indices, x, "indices")
    return take_checked(xp, x, indices_in_mode(xp, array, length_of(xp, x, axis), axis, mode, indices), axis)


@public("x", indices="indices")
def take_along_axis(x: Array, /, indices: Array, axis: int | None = -1, *, xp: Namespace) -> Array:
    """Return, from each 1-d slice along `axis`, the elements at the matching slice of `indices`."""
    x = operand(xp, beside_arrays(xp, (x, indices))[0])
    if axis is None:
        x, axis = flatten(xp, x), 0
    given, indices = indices, integer_array(xp, indices, x, "indices")
    axis = normalize_axis(axis, x.ndim)
    if indices.ndim != x.ndim:
        raise error(ValueError, f"indices must have the array's {x.ndim} dimensions, not {indices.ndim}.")
    indices, is_outside = checked_indices(xp, indices, length_of(xp, x, axis), axis, given)
    return fill_outside(xp, take_along_in_range(xp, with_a_row(xp, x, axis, indices), indices, axis), is_outside)
