"""Selecting by conditions and by indices."""

from collections.abc import Sequence
from typing import Any

from xp_keras._core.declaration import public
from xp_keras._core.errors import check_choice, error
from xp_keras._core.shapes import length_of, normalize_axis, shape_of, size_of
from xp_keras._core.typing import Array, Namespace
from xp_keras._functions.extras.indices import as_indices
from xp_keras._operands.axes import cut, flatten
from xp_keras._operands.checks import checked_shape, is_seen, refuse_if
from xp_keras._operands.creation import iota
from xp_keras._operands.indexing.bounds import INDEX_MODES, Checked, checked_range, indices_in_mode, take_checked
from xp_keras._operands.lists import array_beside, as_array, lists_to_arrays
from xp_keras._operands.promotion import as_bool, operand, promote
from xp_keras._operands.sizing import kept_by


def _stacked_choices(xp: Namespace, choices: Sequence[Array] | Array, like: Array) -> Array:
    if isinstance(choices, (list, tuple, range)) and len(choices):
        # `like` only says where lists belong.
        arrays = promote(xp, *lists_to_arrays(xp, like, *choices)[1:], like=like)
        return xp.stack(xp.broadcast_arrays(*arrays))
    stack = None if isinstance(choices, (list, tuple, range)) else operand(xp, choices)
    message = "choices must be a sequence of at least one array."
    if stack is None or stack.ndim == 0:
        raise error(ValueError, message)
    refuse_if(xp, checked_shape(xp, stack)[0] == 0, ValueError, message)
    return stack


@public("choices", indices="a")
def choose(a: Array, choices: Sequence[Array] | Array, *, mode: str = "raise", xp: Namespace) -> Array:
    """Take each element from that of the `choices` which `a` names there. All of them broadcast together.

    For an index out of bounds, `mode` says whether to "raise", "wrap" or "clip".

    >>> xp.choose(xp.asarray([1, 0]), [xp.asarray([1, 2]), xp.asarray([10, 20])]).tolist()
    [10, 2]
    """
    check_choice("mode", mode, INDEX_MODES)
    stack = _stacked_choices(xp, choices, as_array(xp, a))
    index, count = as_indices(xp, a, stack), length_of(xp, stack, 0)
    chosen = checked_range(xp, index, 0, count, a) if mode == "raise" else indices_in_mode(xp, index, count, 0, mode)
    if chosen is None:
        raise error(ValueError, f"an index is out of bounds for {count} choices. Pass mode='wrap' or 'clip'.")
    size = size_of(xp, stack, range(1, stack.ndim))
    with xp._backend.tracing.index_arithmetic():
        within_choice = xp.reshape(iota(xp, size, stack), shape_of(xp, stack)[1:])
        positions = xp.add(chosen.positions * size, within_choice)
    return take_checked(xp, flatten(xp, stack), Checked(positions, chosen.is_outside), 0)


def _kept(xp: Namespace, condition: Array, x: Array, axis: int | None, size: int | None, fill_value: Any) -> Array:
    if size is None:
        return xp.take(x, xp.flatnonzero(condition), axis=axis)
    x, axis = (flatten(xp, x), 0) if axis is None else (x, normalize_axis(axis, x.ndim))
    mask, length = as_bool(xp, condition), length_of(xp, x, axis)
    if is_seen(xp, cut(xp, mask, 0, length)):
        raise error(IndexError, f"the condition holds beyond the end of axis {axis}, of length {length}.")
    return kept_by(xp, cut(xp, mask, 0, 0, length), size).of(xp, x, fill_value, axis)


@public("a", mask="condition", needs_values=True)
def compress(
    condition: Array, a: Array, axis: int | None = None, *, size: int | None = None, fill_value: Any = 0, xp: Namespace
) -> Array:
    """Keep the slices along `axis`, or the elements of the flattened array, for which a vector `condition` holds.

    >>> xp.compress(xp.asarray([False, True]), xp.asarray([[1, 2], [3, 4]]), axis=1).tolist()
    [[2], [4]]
    """
    a = as_array(xp, a)
    condition = array_beside(xp, condition, a)
    if condition.ndim != 1:
        raise error(ValueError, f"the condition must have one dimension, not {condition.ndim}. Try extract.")
    return _kept(xp, condition, a, axis, size, fill_value)


@public("arr", mask="condition", needs_values=True)
def extract(condition: Array, arr: Array, *, size: int | None = None, fill_value: Any = 0, xp: Namespace) -> Array:
    """Return the elements for which `condition` holds, after flattening both.

    >>> x = xp.asarray([[1, 2], [3, 4]])
    >>> xp.extract(x > 1, x).tolist()
    [2, 3, 4]
    """
    arr = as_array(xp, arr)
    return _kept(xp, flatten(xp, array_beside(xp, condition, arr)), arr, None, size, fill_value)
