"""Keeping indices that are out of range from the kernels.

One whose value is at hand raises. A traced one is replaced by one in range, and leaves a flag for the transformation
to raise later. In case nothing can raise, as under `jax.jit`, what it reads is filled and what it writes is dropped.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from xp_keras import _primitives as prims
from xp_keras._core.context import context, earlier_checks, pending_checks
from xp_keras._core.dtypes import BITS, INTEGER_RANGE, SIGNED, UNSIGNED
from xp_keras._core.errors import error
from xp_keras._core.shapes import broadcast_lengths, is_empty, is_known, length_of, replace_at, shape_of
from xp_keras._core.typing import Array, Dim, Namespace
from xp_keras._operands.axes import flatten
from xp_keras._operands.checks import can_check, check_later, is_sure_to_raise
from xp_keras._operands.creation import copy_of, filled, iota, length_as, never_empty
from xp_keras._operands.dtypes import index_dtype, name_of
from xp_keras._operands.promotion import cast

#: What may become of an index that is out of bounds.
INDEX_MODES = ("raise", "wrap", "clip")


class Checked(NamedTuple):
    """Indices that a kernel can take: in range, counted from the front, and in the index dtype."""

    positions: Array
    #: Marks those that stand in for one out of range, and broadcasts to them. None if there is no need to.
    is_outside: Array | None = None


def either(first: Array | None, second: Array | None) -> Array | None:
    return second if first is None else first if second is None else first | second


def flagged(xp: Namespace, is_outside: Array) -> Array | None:
    """Have the transformation raise where the mask holds. Return the mask, unless the results cannot get out then."""
    check_later(xp, lambda: is_outside)
    return None if is_sure_to_raise(xp) else is_outside


def _written_bounds(xp: Namespace, given: Any) -> tuple[int, int] | None:
    """A trace hides the values of the array that it makes of an integer, a list or a NumPy array."""
    if type(given) is int:
        return given, given + 1
    if type(given) is np.ndarray and given.size and xp._backend.arrays.capture(given) is None:
        return int(given.min()), int(given.max()) + 1
    parts = [_written_bounds(xp, item) for item in given] if type(given) in (list, tuple, range) else []
    known = [part for part in parts if part is not None]
    if not known or len(known) < len(parts):
        return None
    return min([low for low, _ in known]), max([stop for _, stop in known])


def _bounds(xp: Namespace, indices: Array, given: Any) -> tuple[int, Dim]:
    """Return a number that no index is below, and one that all are below."""
    if can_check(xp, indices):
        low, high = xp._backend.arrays.extent(indices)
        return low, high + 1
    low, high = INTEGER_RANGE[name_of(xp, indices)]
    return _written_bounds(xp, given) or xp._backend.tracing.bounds(indices) or (low, high + 1)


def _raises_at_once(xp: Namespace, indices: Array) -> bool:
    """In a branch or a body that the plain call may never reach, even known indices only leave a flag."""
    may_not_run = earlier_checks(xp) or (context.enclosing is not None and pending_checks(xp) is not None)
    return can_check(xp, indices) and not may_not_run


def _is_at_most(xp: Namespace, first: Dim, second: Dim) -> bool:
    if is_known(first, second) and first <= second:
        return True
    return not is_known(first) and not is_known(second) and xp._backend.tracing.is_same_length(first, second)


def _confined(xp: Namespace, positions: Array, start: Dim, stop: Dim) -> Checked:
    is_outside = xp.less(positions, start) | xp.greater_equal(positions, stop)
    return Checked(xp.maximum(xp.minimum(positions, stop - 1), start), flagged(xp, is_outside))


def checked_indices(xp: Namespace, indices: Array, length: Dim, axis: int, given: Any = None) -> Checked:
    """Check integers that count from either end of an axis. `given` is what the caller wrote for them."""
    if is_empty(indices):
        return Checked(cast(xp, indices, index_dtype(xp)))
    low, stop = _bounds(xp, indices, given)
    is_inside = _is_at_most(xp, stop, length) and (low >= 0 or _is_at_most(xp, -low, length))
    if not is_inside and is_known(length) and _raises_at_once(xp, indices):
        bad = low if low < -length else stop - 1
        raise error(IndexError, f"index {bad} is out of bounds for axis {axis} with size {length}.")
    with xp._backend.tracing.index_arithmetic():
        # An unsigned index that this makes negative stays so, and thus out of range.
        positions = cast(xp, indices, index_dtype(xp))
        if low < 0:
            positions = xp.where(xp.less(positions, 0), xp.add(positions, length), positions)
        return Checked(positions) if is_inside else _confined(xp, positions, 0, length)


def checked_range(xp: Namespace, indices: Array, start: int, stop: Dim, given: Any = None) -> Checked | None:
    """Check that integers are at least `start` and below `stop`. Return None if one is seen not to be."""
    if is_empty(indices):
        return Checked(cast(xp, indices, index_dtype(xp)))
    low, end = _bounds(xp, indices, given)
    is_inside = low >= start and _is_at_most(xp, end, stop)
    if not is_inside and is_known(stop) and _raises_at_once(xp, indices):
        return None
    with xp._backend.tracing.index_arithmetic():
        positions = cast(xp, indices, index_dtype(xp))
        return Checked(positions) if is_inside else _confined(xp, positions, start if low < 0 else max(start, 0), stop)


def within_bounds(xp: Namespace, indices: Array, length: Dim, mode: str) -> Array:
    """Wrap integers, or else clip them, to a length that is not 0."""
    name, wide = name_of(xp, indices), index_dtype(xp)
    with xp._backend.tracing.index_arithmetic():
        # The index dtype would make large ones negative.
        if name in UNSIGNED and BITS[name] == BITS[xp._backend.dtypes.names[wide]]:
            length = length if xp._backend.tracing.is_symbolic(length) else length_as(xp, length, indices)
        else:
            indices = cast(xp, indices, wide)
        return cast(xp, xp.remainder(indices, length) if mode == "wrap" else xp.clip(indices, 0, length - 1), wide)


def indices_in_mode(xp: Namespace, indices: Array, length: Dim, axis: int, mode: str, given: Any = None) -> Checked:
    """Apply one of `INDEX_MODES`. In any of them, an empty axis has no index."""
    if mode == "raise" or (is_known(length) and length == 0):
        return checked_indices(xp, indices, length, axis, given)
    positions = within_bounds(xp, indices, length, mode)
    return Checked(positions) if is_known(length) else checked_indices(xp, positions, length, axis)


def fill_outside(xp: Namespace, x: Array, is_outside: Array | None, trailing: int = 0) -> Array:
    """Put what `jnp.take` fills in where the mask holds. It lacks the last `trailing` axes of `x`."""
    if is_outside is None:
        return x
    name = name_of(xp, x)
    value = True if name == "bool" else INTEGER_RANGE.get(name, (0, math.nan))[0 if name in SIGNED else 1]
    is_outside = xp.expand_dims(is_outside, tuple(range(-trailing, 0))) if trailing else is_outside
    return xp.where(is_outside, filled(xp, (), value, x), x)


def with_a_row(xp: Namespace, x: Array, axis: int, positions: Array) -> Array:
    """Give an empty axis an element, for the positions that stand in for those out of range."""
    if x.shape[axis] != 0 or is_empty(positions):
        return x
    return prims.concat(xp, x, filled(xp, replace_at(shape_of(xp, x), axis, 1), 0, x), axis=axis)


def take_in_range(xp: Namespace, x: Array, positions: Array, axis: int = 0) -> Array:
    """Take at positions of any shape that need no check, such as the results of a sort."""
    taken = prims.take(xp, x, flatten(xp, cast(xp, positions, index_dtype(xp))), axis=axis)
    if positions.ndim == 1:
        return taken
    return xp.reshape(taken, replace_at(shape_of(xp, x), axis, *shape_of(xp, positions)))


def take_along_in_range(xp: Namespace, x: Array, positions: Array, axis: int = -1) -> Array:
    """The same for `take_along_axis`, whose other axes broadcast."""
    axis %= x.ndim
    others = replace_at(x.shape, axis)
    if others != replace_at(positions.shape, axis) or not is_known(*others):
        shape = broadcast_lengths(replace_at(shape_of(xp, x), axis, 1), shape_of(xp, positions))
        x = xp.broadcast_to(x, replace_at(shape, axis, length_of(xp, x, axis)))
        positions = xp.broadcast_to(positions, shape)
    return prims.take_along_axis(xp, x, positions, axis=axis)


def take_checked(xp: Namespace, x: Array, chosen: Checked, axis: int) -> Array:
    taken = take_in_range(xp, with_a_row(xp, x, axis, chosen.positions), chosen.positions, axis)
    return fill_outside(xp, taken, chosen.is_outside, x.ndim - axis - 1)


def put_checked(xp: Namespace, x: Array, values: Array, chosen: Checked) -> Array:
    """Return a copy of `x` with `values`, one for each, at flat positions."""
    if is_empty(x):
        return copy_of(xp, x)
    positions, values = flatten(xp, chosen.positions), flatten(xp, values)
    if chosen.is_outside is not None:
        # A spare element to write to would cost a copy of `x` at each step of a loop. So a write that is dropped
        # repeats the last that is not. If all are dropped, they write back what is there.
        is_outside = flatten(xp, xp.broadcast_to(chosen.is_outside, shape_of(xp, chosen.positions)))
        with xp._backend.tracing.index_arithmetic():
            turns = iota(xp, length_of(xp, positions, 0), positions)
            turns = xp.where(is_outside, xp.max(never_empty(xp, xp.where(is_outside, 0, turns))), turns)
        positions, values = take_in_range(xp, positions, turns), take_in_range(xp, values, turns)
        values = xp.where(xp.all(is_outside), take_in_range(xp, flatten(xp, x), positions), values)
    return prims.put(xp, x, values, positions)
