"""Indexing functions."""

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.errors import check_choice, error
from xp_keras._core.shapes import broadcast_lengths, is_known, length_of, normalize_axis, replace_at, shape_of
from xp_keras._core.typing import Array, Namespace
from xp_keras._operands.axes import flatten
from xp_keras._operands.checks import INDEX_MODES, checked_indices, within_bounds
from xp_keras._operands.dtypes import index_dtype
from xp_keras._operands.lists import integer_array
from xp_keras._operands.promotion import beside_arrays, cast, operand


@public("x", indices="indices")
def take(x: Array, /, indices: Array, axis: int | None = None, *, mode: str = "raise", xp: Namespace) -> Array:
    """Return the elements at `indices` along `axis`, or of the flattened array.

    Negative indices count from the end. One that is out of range raises, unless it is traced, or `mode` says to
    "wrap" or to "clip" it.
    """
    check_choice("mode", mode, INDEX_MODES)
    x = operand(xp, beside_arrays(xp, (x, indices))[0])
    if axis is None or x.ndim == 0:
        x, axis = flatten(xp, x), axis or 0
    axis = normalize_axis(axis, x.ndim)
    indices, length = integer_array(xp, indices, x, "indices"), length_of(xp, x, axis)
    if mode == "raise" or x.shape[axis] == 0:
        indices = checked_indices(xp, indices, length, axis)
    else:
        indices = within_bounds(xp, cast(xp, indices, index_dtype(xp)), length, mode)
    taken = prims.take(xp, x, flatten(xp, indices), axis=axis)
    if indices.ndim == 1:
        return taken
    return xp.reshape(taken, replace_at(shape_of(xp, x), axis, *shape_of(xp, indices)))


@public("x", indices="indices")
def take_along_axis(x: Array, /, indices: Array, axis: int | None = -1, *, xp: Namespace) -> Array:
    """Return, from each 1-d slice along `axis`, the elements at the matching slice of `indices`."""
    x = operand(xp, beside_arrays(xp, (x, indices))[0])
    if axis is None:
        x, axis = flatten(xp, x), 0
    indices = integer_array(xp, indices, x, "indices")
    axis = normalize_axis(axis, x.ndim)
    if indices.ndim != x.ndim:
        raise error(ValueError, f"indices must have the array's {x.ndim} dimensions, not {indices.ndim}.")
    indices = checked_indices(xp, indices, length_of(xp, x, axis), axis)
    others = replace_at(x.shape, axis)
    if others != replace_at(indices.shape, axis) or not is_known(*others):
        shape = broadcast_lengths(replace_at(shape_of(xp, x), axis, 1), shape_of(xp, indices))
        x = xp.broadcast_to(x, replace_at(shape, axis, length_of(xp, x, axis)))
        indices = xp.broadcast_to(indices, shape)
    return prims.take_along_axis(xp, x, indices, axis=axis)
