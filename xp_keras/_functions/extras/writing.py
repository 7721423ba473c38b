"""Writing to chosen elements of an array.

Each function works out the whole new array, which is all that JAX can have, and then stores it.
"""

from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import EXACT, INTEGRAL, RANK, promote_names
from xp_keras._core.errors import UnsupportedError, check_choice, error, type_name
from xp_keras._core.shapes import broadcast_lengths, is_empty, normalize_axis, shape_of, size_of
from xp_keras._core.typing import Array, Namespace
from xp_keras._functions.extras.indices import as_indices, diagonal_length
from xp_keras._functions.extras.rearranging import repeated_to
from xp_keras._functions.standard.manipulation import known_length
from xp_keras._operands.axes import along, flatten
from xp_keras._operands.checks import check_later, checked_shape, is_seen, lengths_clash
from xp_keras._operands.creation import copy_of, iota
from xp_keras._operands.dtypes import index_dtype, name_of
from xp_keras._operands.indexing.bounds import INDEX_MODES, Checked, checked_indices, indices_in_mode, put_checked
from xp_keras._operands.lists import array_beside, as_array
from xp_keras._operands.promotion import as_bool, cast

_WAY_OUT = "Pass inplace=False and use the result"


def without_loss_of_kind(xp: Namespace, values: Any, like: Array) -> Array:
    """Return `values` in the dtype of `like`, which may round them, but must not drop a fraction or wrap."""
    given, wanted = array_beside(xp, values, like), name_of(xp, like)
    own = name_of(xp, given)
    # Python's integers have no dtype, and are checked by their values.
    is_python = isinstance(values, (int, list, tuple, range))
    if own in INTEGRAL and wanted in EXACT:
        is_lossy = not is_python and promote_names(own, wanted) != wanted
    else:
        is_lossy = RANK[own] > RANK[wanted]
    if is_lossy and not is_empty(given):
        raise error(TypeError, f"{own} values do not fit an array of {wanted}. Convert them with astype first.")
    return array_beside(xp, values, like, like.dtype)


def _stored(target: Any, new: Array, inplace: bool) -> Array:
    """Return `new`, or write it to `target`. That is the caller's own object: an adopted one would lose the write."""
    if not inplace:
        return new
    try:
        target[...] = new
    except UnsupportedError:
        raise
    except TypeError:
        advice = f"{_WAY_OUT}, or make a writable array with xp_keras.wrap."
        raise error(TypeError, f"a {type_name(target)} cannot be written to. {advice}") from None
    except (ValueError, RuntimeError) as cause:
        raise error(ValueError, f"this array takes no writes ({cause}). {_WAY_OUT}.") from None
    return None


def _with_values_at(xp: Namespace, x: Array, chosen: Checked, values: Array) -> Array:
    """Return a copy of `x` with `values`, repeated as needed, at a vector of flat positions."""
    if is_empty(chosen.positions) or is_empty(values):
        return copy_of(xp, x)
    return put_checked(xp, x, repeated_to(xp, values, size_of(xp, chosen.positions)), chosen)


@public("a", apart="v", indices="ind")
def put(a: Array, ind: Array, v: Array, mode: str = "raise", *, inplace: bool = True, xp: Namespace) -> Array:
    """Write `v`, repeated as needed, at the flat indices `ind`. With `inplace=False`, return a new array instead.

    For an index out of bounds, `mode` says whether to "raise", "wrap" or "clip". Of repeated indices, the last counts.

    >>> xp.put(xp.arange(4), [0, -1], [8, 9], inplace=False).tolist()
    [8, 1, 2, 9]
    """
    check_choice("mode", mode, INDEX_MODES)
    x = as_array(xp, a)
    positions, size = flatten(xp, as_indices(xp, ind, x)), size_of(xp, x)
    if is_empty(x) and not is_empty(positions):
        raise error(IndexError, "an empty array has no element to replace.")
    chosen = indices_in_mode(xp, positions, size, 0, mode, ind)
    return _stored(a, _with_values_at(xp, x, chosen, array_beside(xp, v, x, x.dtype)), inplace)


@public("arr", apart="values", indices="indices")
def put_along_axis(
    arr: Array, indices: Array, values: Array, axis: int | None, *, inplace: bool = True, xp: Namespace
) -> Array:
    """Write `values` where `take_along_axis` would read. With `inplace=False`, return a new array instead.

    >>> xp.put_along_axis(xp.zeros((2, 2)), xp.asarray([[1], [0]]), 5, 1, inplace=False).tolist()
    [[0.0, 5.0], [5.0, 0.0]]
    """
    x = as_array(xp, arr)
    given, indices, values = indices, array_beside(xp, indices, x), array_beside(xp, values, x, x.dtype)
    shape = (size_of(xp, x),) if axis is None else shape_of(xp, x)
    axis = normalize_axis(axis or 0, len(shape))
    if name_of(xp, indices) not in INTEGRAL:
        raise error(IndexError, f"indices must be integers, not {name_of(xp, indices)}.")
    if indices.ndim != len(shape):
        raise error(ValueError, f"indices must have {len(shape)} dimensions, not {indices.ndim}.")
    indices, is_outside = checked_indices(xp, indices, shape[axis], axis, given)
    by_axis = [
        indices if each == axis else along(xp, iota(xp, length, x), each, len(shape))
        for each, length in enumerate(shape)
    ]
    try:
        broadcast_lengths(*[index.shape for index in by_axis])
    except ValueError as mismatch:
        raise IndexError(*mismatch.args) from None
    positions = by_axis[0]
    with xp._backend.tracing.index_arithmetic():
        for index, length in zip(by_axis[1:], shape[1:], strict=True):
            positions = positions * length + index
    if values.ndim > positions.ndim:
        values = xp.squeeze(values, tuple(range(values.ndim - positions.ndim)))
    values = xp.broadcast_to(values, shape_of(xp, positions))
    new = copy_of(xp, x) if is_empty(positions) else put_checked(xp, x, values, Checked(positions, is_outside))
    return _stored(arr, new, inplace)


def _mask_for(xp: Namespace, x: Array, mask: Array) -> Array:
    """Return the truth values of `mask`, flattened."""
    mask = flatten(xp, as_bool(xp, array_beside(xp, mask, x)))
    if lengths_clash(xp, checked_shape(xp, mask), (size_of(xp, x),)):
        raise error(ValueError, f"the mask has {mask.shape[0]} elements, and the array {size_of(xp, x)}.")
    return mask


def _merged(xp: Namespace, x: Array, mask: Array, values: Array) -> Array:
    return xp.reshape(xp.where(mask, values, flatten(xp, x)), shape_of(xp, x))


@public("a", apart="values", mask="mask")
def putmask(a: Array, /, mask: Array, values: Array, *, inplace: bool = True, xp: Namespace) -> Array:
    """Where `mask` holds, write what `values`, repeated to the size of `a`, has in the same place.

    With `inplace=False`, return a new array instead.

    >>> xp.putmask(xp.arange(4), xp.arange(4) > 0, [8, 9], inplace=False).tolist()
    [0, 9, 8, 9]
    """
    x = as_array(xp, a)
    mask, values = _mask_for(xp, x, mask), without_loss_of_kind(xp, values, x)
    new = copy_of(xp, x) if is_empty(values) else _merged(xp, x, mask, repeated_to(xp, values, size_of(xp, x)))
    return _stored(a, new, inplace)


@public("arr", apart="vals", mask="mask")
def place(arr: Array, mask: Array, vals: Array, *, inplace: bool = True, xp: Namespace) -> Array:
    """Where `mask` holds, write `vals` one after another, repeated as needed.

    With `inplace=False`, return a new array instead.

    >>> xp.place(xp.arange(4), xp.arange(4) > 0, [8, 9], inplace=False).tolist()
    [0, 8, 9, 8]
    """
    x = as_array(xp, arr)
    mask, vals = _mask_for(xp, x, mask), flatten(xp, without_loss_of_kind(xp, vals, x))
    if is_empty(vals) and is_seen(xp, mask):
        raise error(ValueError, "there are no values to place.")
    if is_empty(vals) or is_empty(x):
        return _stored(arr, copy_of(xp, x), inplace)
    if vals.shape[0] is None and xp._backend.tracing.has_symbols():
        check_later(xp, lambda: xp.logical_and(mask, size_of(xp, vals) == 0))
    if vals.shape[0] != 1:
        with xp._backend.tracing.index_arithmetic():
            turns = xp.remainder(xp.cumulative_sum(cast(xp, mask, index_dtype(xp))) - 1, size_of(xp, vals))
        vals = prims.take(xp, vals, turns, axis=0)
    return _stored(arr, _merged(xp, x, mask, vals), inplace)


@public("a", apart="val")
def fill_diagonal(a: Array, val: Array, wrap: bool = False, *, inplace: bool = True, xp: Namespace) -> Array:
    """Write `val`, repeated as needed, to the main diagonal. With `inplace=False`, return a new array instead.

    With `wrap`, the diagonal of a tall matrix starts again, after one row.

    >>> xp.fill_diagonal(xp.zeros((2, 2)), 5, inplace=False).tolist()
    [[5.0, 0.0], [0.0, 5.0]]
    """
    x = as_array(xp, a)
    if x.ndim == 2:
        rows, columns = known_length(x, 0), known_length(x, 1)
        step = columns + 1
        count = (rows * columns + columns) // step if wrap else min(rows, columns)
    else:
        count = diagonal_length(x)
        step = sum([count**power for power in range(x.ndim)])
    diagonal = Checked(iota(xp, count, x) * step)
    return _stored(a, _with_values_at(xp, x, diagonal, array_beside(xp, val, x, x.dtype)), inplace)
