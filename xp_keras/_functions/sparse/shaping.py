"""New shapes for sparse arrays, which only change their indices."""

import math
from collections.abc import Sequence
from typing import Any

from xp_keras._core.errors import error
from xp_keras._core.shapes import (
    as_integers,
    as_shape,
    check_rank,
    is_known,
    lengths_differ,
    normalize_axes,
    normalize_axis,
    other_axes,
    replace_at,
)
from xp_keras._core.sparse import Entries
from xp_keras._core.typing import Array, Axes, DType, Kernel, Namespace, Shape, ShapeLike
from xp_keras._functions.sparse.entries import (
    build,
    by_backend,
    check_indexable,
    columns_of,
    count_of,
    fits_one_index,
    format_of,
    in_dtype,
    indices_from,
    is_sparse,
    joined,
    read,
)
from xp_keras._functions.standard.manipulation import resolve_shape
from xp_keras._operands.creation import filled
from xp_keras._operands.dtypes import index_dtype
from xp_keras._operands.promotion import cast, operand


def rearranged(xp: Namespace, entries: Entries, axes: Sequence[int | None]) -> Entries:
    """Give the result these of the axes, and a new one of length 1 for each None. Those left out have length 1."""
    if tuple(axes) == (1, 0) and len(entries.shape) == 2:
        indices = xp.flip(entries.indices, 1 - format_of(xp).entry_axis)
    else:
        columns = columns_of(xp, entries)
        zeros = filled(xp, (count_of(xp, entries),), 0, entries.indices) if None in axes else None
        indices = indices_from(xp, [zeros if axis is None else columns[axis] for axis in axes], entries)
    old = [axis for axis in axes if axis is not None]
    return entries._replace(
        indices=indices,
        shape=tuple([1 if axis is None else entries.shape[axis] for axis in axes]),
        is_sorted=entries.is_sorted and old == sorted(old),
    )


def permute_dims(x: Any, /, axes: Sequence[int] | None = None, *, xp: Namespace, dense: Kernel) -> Any:
    rank = len(x.shape)
    order = tuple(range(rank - 1, -1, -1)) if axes is None else normalize_axes(axes, rank)
    if len(order) != rank:
        raise error(ValueError, f"axes {axes} are not a permutation of {rank} axes.")
    result = by_backend(xp, "permute_dims", x, axes=order)
    return build(xp, rearranged(xp, read(xp, x), order)) if result is None else result


def matrix_transpose(x: Any, /, *, xp: Namespace, dense: Kernel) -> Any:
    rank = len(x.shape)
    if rank < 2:
        raise error(ValueError, f"the array must have at least two dimensions, not {rank}.")
    return xp.permute_dims(x, (*range(rank - 2), rank - 1, rank - 2))


def expand_dims(x: Any, /, axis: int | Sequence[int] = 0, *, xp: Namespace, dense: Kernel) -> Any:
    axes: list[int | None] = list(range(len(x.shape)))
    new = as_integers(axis, "axis")
    check_rank(xp, len(axes) + len(new))
    new = normalize_axes(new, len(axes) + len(new))
    if len(new) == 1 and (result := by_backend(xp, "expand_dims", x, axis=new[0])) is not None:
        return result
    for position in sorted(new):
        axes.insert(position, None)
    return build(xp, rearranged(xp, read(xp, x), axes))


def squeeze(x: Any, /, axis: Axes = None, *, xp: Namespace, dense: Kernel) -> Any:
    shape = tuple(x.shape)
    axes = normalize_axes(axis, len(shape))
    if axis is None and is_known(*shape):
        axes = tuple([each for each in axes if shape[each] == 1])
    if any(shape[each] != 1 for each in axes):
        raise error(ValueError, f"axis {axis} of shape {shape} is not known to have length 1.")
    return build(xp, rearranged(xp, read(xp, x), other_axes(axes, len(shape))))


def _regrouped(xp: Namespace, entries: Entries, shape: Shape) -> list[Array]:
    """Return the indices in `shape`, moving common factors across, since a flat index might overflow."""
    sources = [
        (cast(xp, column, index_dtype(xp)), length)
        for column, length in zip(columns_of(xp, entries), entries.shape, strict=True)
    ]
    zeros = filled(xp, (count_of(xp, entries),), 0, entries.indices)
    columns, carry, span = [], zeros, 1
    for length in shape[::-1]:
        column, done = zeros, 1
        while done < length:
            factor = math.gcd(span, length // done)
            if factor == 1:
                source, own = sources.pop()
                if not fits_one_index(xp, (span, own)):
                    raise error(OverflowError, "the indices overflow on the way. Turn on 64-bit integers.")
                carry, span = source if span == 1 else source * span + carry, span * own
                continue
            rest = zeros if factor == span else xp.floor_divide(carry, factor)
            digit = carry if factor == span else carry - rest * factor
            column = digit if done == 1 else column + digit * done
            carry, span, done = rest, span // factor, done * factor
        columns.append(column)
    return columns[::-1]


def reshape(x: Any, /, shape: ShapeLike, *, copy: bool | None = None, xp: Namespace, dense: Kernel) -> Any:
    if copy is False:
        raise error(ValueError, "a sparse array gets new indices, which is a copy. Pass copy=None.")
    entries, shape = read(xp, x), resolve_shape(tuple(x.shape), as_shape(xp, shape))
    check_indexable(xp, shape, entries.indices)
    x = build(xp, entries) if format_of(xp).needs_order and not entries.is_sorted else x
    native = [length if is_known(length) else xp._backend.arrays.unwrap(length) for length in shape]
    if (result := by_backend(xp, "reshape", x, shape=native)) is not None:
        return result
    columns = _regrouped(xp, entries, (1,) * len(shape) if 0 in shape else shape)
    values = xp.copy(entries.values) if copy else entries.values
    return build(xp, entries._replace(indices=indices_from(xp, columns, entries), values=values, shape=shape))


def concat(arrays: Sequence[Any], /, axis: int | None = 0, *, dtype: DType = None, xp: Namespace, dense: Kernel) -> Any:
    if not isinstance(arrays, (list, tuple)):
        operand(xp, arrays)
    if not all(is_sparse(xp, x) for x in arrays):
        raise error(TypeError, "it cannot join sparse and dense arrays. Convert the former with xp_keras.to_dense.")
    if axis is None:
        arrays, axis = [xp.reshape(x, (-1,)) for x in arrays], 0
    if dtype is not None:
        arrays = [xp.astype(x, dtype, copy=False) for x in arrays]
    dtype = xp.result_type(*arrays)
    parts = [in_dtype(xp, read(xp, x), dtype) for x in arrays]
    first = parts[0].shape
    axis = normalize_axis(axis, len(first))
    for part in parts:
        if len(part.shape) != len(first) or lengths_differ(replace_at(part.shape, axis), replace_at(first, axis)):
            raise error(ValueError, f"shapes {first} and {part.shape} must match exactly, except along axis {axis}.")
    shape = replace_at(first, axis, sum([part.shape[axis] for part in parts]))
    check_indexable(xp, shape, parts[0].indices)
    if (result := by_backend(xp, "concat", *arrays, axis=axis)) is not None:
        return result
    moved, offset = parts[:1], first[axis]
    for part in parts[1:]:
        check_indexable(xp, shape, part.indices)
        step = xp.asarray(
            replace_at((0,) * len(first), axis, offset),
            part.indices.dtype,
            device=xp._backend.devices.beside(part.indices),
        )
        moved.append(part._replace(indices=part.indices + xp.expand_dims(step, format_of(xp).entry_axis)))
        offset = offset + part.shape[axis]
    is_unique, is_sorted = all(part.is_unique for part in parts), all(part.is_sorted for part in parts)
    whole = joined(xp, moved, shape)
    return build(xp, whole._replace(is_unique=is_unique, is_sorted=is_sorted and axis == 0 and whole.is_stored is None))


BODIES: dict[str, Kernel] = {
    body.__name__: body for body in (permute_dims, matrix_transpose, expand_dims, squeeze, reshape, concat)
}
