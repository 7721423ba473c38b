"""Deleting and inserting slices."""

from collections.abc import Sequence
from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.errors import error
from xp_keras._core.shapes import are_plain_integers, is_known, length_of, normalize_axis, replace_at, shape_of
from xp_keras._core.typing import Array, Namespace
from xp_keras._functions.standard.manipulation import known_length, open_length
from xp_keras._operands.axes import cut, flatten
from xp_keras._operands.checks import refuse_if, require_open_shape
from xp_keras._operands.creation import filled, iota
from xp_keras._operands.dtypes import python_scalar
from xp_keras._operands.indexing.bounds import checked_indices, checked_range, fill_outside
from xp_keras._operands.lists import array_beside, as_array, integer_array


def _target(xp: Namespace, arr: Array, axis: int | None) -> tuple[Array, int]:
    arr = as_array(xp, arr)
    arr, axis = (flatten(xp, arr), 0) if axis is None else (arr, normalize_axis(axis, arr.ndim))
    return arr, axis


def _positions(xp: Namespace, obj: Any, like: Array) -> Array:
    """Return integer positions or a boolean mask."""
    positions = array_beside(xp, obj, like)
    if positions.dtype == xp.bool:
        return positions
    try:
        return integer_array(xp, obj, like, "positions")
    except TypeError as cause:
        raise IndexError(*cause.args) from None


@public("arr")
def delete(arr: Array, obj: Any, axis: int | None = None, *, xp: Namespace) -> Array:
    """Remove the slices that an index, a slice, indices or a mask select along `axis`.

    It compiles when `obj` is an integer, a list of them or a slice, and exports with any.

    >>> xp.delete(xp.arange(5), [0, 3]).tolist()
    [1, 2, 4]
    """
    arr, axis = _target(xp, arr, axis)
    length = open_length(xp, arr, axis)
    if not is_known(length) and isinstance(obj, slice):
        obj = iota(xp, length, arr)[obj]
    obj = [int(obj)] if type(python_scalar(obj)) is int else obj
    if isinstance(obj, slice):
        return _delete_range(xp, arr, axis, range(length)[obj])
    if are_plain_integers(obj) and is_known(length):
        return _delete_known(xp, arr, axis, obj)
    positions = _positions(xp, obj, arr)
    require_open_shape(xp, positions)
    if positions.dtype == xp.bool:
        message = f"a mask must have the shape ({length},), not {tuple(positions.shape)}."
        refuse_if(xp, positions.ndim != 1 or length_of(xp, positions, 0) != length, ValueError, message)
        keep = xp.logical_not(positions)
    else:
        positions = checked_indices(xp, flatten(xp, positions), length, axis).positions
        keep = prims.scatter(
            xp,
            filled(xp, (length,), True, arr, xp.bool),
            xp.zeros_like(positions, dtype=xp.bool),
            positions,
        )
    return prims.take(xp, arr, prims.flatnonzero(xp, keep), axis=axis)


def _delete_known(xp: Namespace, arr: Array, axis: int, indices: Sequence[int]) -> Array:
    length = arr.shape[axis]
    if not all([-length <= index < length for index in indices]):
        raise error(IndexError, f"an index of {indices} is out of bounds for axis {axis} with size {length}.")
    removed = sorted({index % length for index in indices})
    if len(removed) < 2:
        return _delete_range(xp, arr, axis, range(removed[0], removed[0] + 1) if removed else range(0))
    # Each kept position moves on by the number of removed ones before it.
    kept = iota(xp, length - len(removed), arr)
    gaps = array_beside(xp, [index - count for count, index in enumerate(removed)], arr)
    return prims.take(xp, arr, kept + xp.searchsorted(gaps, kept, side="right"), axis=axis)


def _delete_range(xp: Namespace, arr: Array, axis: int, removed: range) -> Array:
    removed = removed[::-1] if removed.step < 0 else removed
    first, last = (removed[0], removed[-1] + 1) if removed else (0, 0)
    parts = [cut(xp, arr, axis, 0, first), cut(xp, arr, axis, last)]
    if last - first > len(removed):
        between = iota(xp, last - first - len(removed), arr)
        parts.insert(1, prims.take(xp, arr, between + between // (removed.step - 1) + (first + 1), axis=axis))
    return xp.concat(parts, axis=axis)


@public("arr", apart="values")
def insert(arr: Array, obj: Any, values: Array, axis: int | None = None, *, xp: Namespace) -> Array:
    """Insert `values`, in the dtype of `arr`, before the given positions along `axis`.

    >>> xp.insert(xp.asarray([1, 2, 3]), [1, 3], [8, 9]).tolist()
    [1, 8, 2, 3, 9]
    """
    arr, axis = _target(xp, arr, axis)
    length = known_length(arr, axis)
    positions = _positions(xp, range(length)[obj] if isinstance(obj, slice) else obj, arr)
    if positions.ndim > 1 or (positions.dtype == xp.bool and positions.ndim == 0):
        raise error(ValueError, "the positions must be an integer, a slice, or one-dimensional.")
    positions = xp.flatnonzero(positions) if positions.dtype == xp.bool else positions
    checked = checked_range(xp, positions, -length, length + 1, obj)
    if checked is None:
        raise error(IndexError, f"a position is out of bounds for axis {axis} with size {length}.")
    positions = checked.positions
    values, count = array_beside(xp, values, arr, arr.dtype), known_length(flatten(xp, positions), 0)
    if values.ndim > arr.ndim:
        values = xp.squeeze(values, tuple(range(values.ndim - arr.ndim)))
    if count == 1:
        # One position takes any number of slices; after a plain integer, `values` lists them first.
        values = xp.expand_dims(values, tuple(range(arr.ndim - values.ndim)))
        values = xp.moveaxis(values, 0, axis) if positions.ndim == 0 else values
        count = known_length(values, axis)
    values = xp.broadcast_to(values, replace_at(shape_of(xp, arr), axis, count))
    values = fill_outside(xp, values, checked.is_outside, arr.ndim - axis - 1)
    with xp._backend.tracing.index_arithmetic():
        positions = xp.broadcast_to(flatten(xp, xp.where(positions < 0, positions + length, positions)), (count,))
    # A stable sort puts each new slice before the old one whose position it has.
    order = xp.argsort(xp.concat([positions, iota(xp, length, arr)]))
    return prims.take(xp, xp.concat([values, arr], axis=axis), order, axis=axis)
