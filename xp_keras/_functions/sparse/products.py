"""Matrix products with sparse operands, in memory that grows with the products that are not zero."""

import math
from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.dtypes import HALF
from xp_keras._core.errors import TracingError, error
from xp_keras._core.shapes import broadcast_lengths, check_shape, is_known, lengths_differ
from xp_keras._core.sparse import Entries
from xp_keras._core.typing import Array, DType, Kernel, Namespace, Shape
from xp_keras._functions.sparse.entries import (
    broadcast,
    build,
    by_backend,
    canonical,
    columns_of,
    count_of,
    flat_indices,
    in_dtype,
    indices_from,
    is_sparse,
    read,
    rows_at,
    selected,
)
from xp_keras._functions.sparse.shaping import rearranged
from xp_keras._operands.axes import cut
from xp_keras._operands.creation import filled, iota
from xp_keras._operands.dtypes import as_dtype, index_dtype
from xp_keras._operands.promotion import cast, operand

#: How many products of entries with dense columns are held at once.
_PRODUCTS_AT_ONCE = 2**24


def _rows_times(xp: Namespace, entries: Entries, rows: Array, places: Array, height: Any, matrix: Array) -> Array:
    picked = rows_at(xp, matrix, places)
    if entries.is_stored is not None:
        picked = xp.where(xp.expand_dims(entries.is_stored, 1), picked, 0)
    products = xp.expand_dims(entries.values, 1) * picked
    return prims.scatter_add(xp, filled(xp, (height, xp.shape(matrix)[1]), 0, products), products, rows)


def _times_dense(xp: Namespace, entries: Entries, matrices: Array) -> Array:
    *stack, inner, width = xp.shape(matrices)
    entries = broadcast(xp, entries, (*stack, 1, 1))
    shape = check_shape((*entries.shape[:-1], width))
    if 0 in matrices.shape or 0 in entries.values.shape:
        return filled(xp, shape, 0, matrices)
    *batch, row, place = columns_of(xp, entries)
    rows = flat_indices(xp, [*batch, row], shape[:-1], entries)
    places = flat_indices(xp, [*batch[len(batch) - len(stack) :], place], (*stack, inner), entries)
    matrix, height, count = xp.reshape(matrices, (-1, width)), math.prod(shape[:-1]), count_of(xp, entries)
    if not is_known(count, width) or count * width <= _PRODUCTS_AT_ONCE:
        return xp.reshape(_rows_times(xp, entries, rows, places, height, matrix), shape)
    step = max(_PRODUCTS_AT_ONCE // count, 1)
    slabs = [cut(xp, matrix, 1, start, start + step) for start in range(0, width, step)]
    return xp.reshape(xp.concat([_rows_times(xp, entries, rows, places, height, x) for x in slabs], axis=1), shape)


def _times_sparse(xp: Namespace, left: Entries, right: Entries) -> Entries:
    """Pair each entry of `left` with the run of entries in the row of `right` that it meets."""
    if not all(xp._backend.tracing.is_concrete(x.indices) and x.is_stored is None for x in (left, right)):
        raise error(
            TracingError,
            "the number of entries in a product of two sparse arrays depends on their values. "
            "Compute it outside the compiled function, or make one dense with xp_keras.to_dense.",
        )
    left = broadcast(xp, left, (*right.shape[:-2], 1, 1))
    right = canonical(xp, broadcast(xp, right, (*left.shape[:-2], 1, 1)))
    *batch, _, place = columns_of(xp, left)
    wanted = flat_indices(xp, [*batch, place], right.shape[:-1], left)
    offered = flat_indices(xp, columns_of(xp, right)[:-1], right.shape[:-1], right)
    starts = xp.searchsorted(offered, wanted)
    counts = xp.searchsorted(offered, wanted, side="right") - starts
    sources = xp.repeat(iota(xp, count_of(xp, left), wanted), counts)
    offsets = starts - (xp.cumulative_sum(counts) - counts)
    partners = cast(xp, iota(xp, sources.shape[0], wanted) + rows_at(xp, offsets, sources), index_dtype(xp))
    left, right = selected(xp, left, sources), selected(xp, right, partners)
    indices = indices_from(xp, [*columns_of(xp, left)[:-1], columns_of(xp, right)[-1]], left)
    shape = (*left.shape[:-1], right.shape[-1])
    return canonical(xp, Entries(indices, xp.multiply(left.values, right.values), shape, False, False))


def _transposed(xp: Namespace, entries: Entries) -> Entries:
    rank = len(entries.shape)
    return rearranged(xp, entries, (*range(rank - 2), rank - 1, rank - 2))


def _check_shapes(left: Shape, right: Shape) -> None:
    if not left or not right:
        raise error(ValueError, "0-d arrays have no matrix product. Use multiply.")
    if lengths_differ(left[-1:], right[-2:-1] or right):
        raise error(ValueError, f"shapes {left} and {right} do not align.")
    broadcast_lengths(left[:-2], right[:-2])


def matmul(x1: Any, x2: Any, /, *, dtype: DType = None, xp: Namespace, dense: Kernel) -> Any:
    x1, x2 = (x if is_sparse(xp, x) else operand(xp, x) for x in (x1, x2))
    left, right = tuple(x1.shape), tuple(x2.shape)
    _check_shapes(left, right)
    dtype = xp.result_type(x1, x2) if dtype is None else as_dtype(xp, dtype)
    is_plain = x1.dtype == x2.dtype == dtype and len(left) == len(right) == 2
    if is_plain and (result := by_backend(xp, "matmul", x1, x2)) is not None:
        return result
    wide = xp.float32 if xp._backend.dtypes.names[dtype] in HALF | {"bool"} else dtype

    def as_matrices(x: Any, new_axis: int) -> Any:
        if not is_sparse(xp, x):
            x = cast(xp, xp.astype(x, dtype, copy=False), wide)
            return x if x.ndim > 1 else xp.expand_dims(x, new_axis)
        entries = in_dtype(xp, in_dtype(xp, read(xp, x), dtype), wide)
        return entries if len(entries.shape) > 1 else rearranged(xp, entries, (0, None) if new_axis else (None, 0))

    first, second = as_matrices(x1, 0), as_matrices(x2, 1)
    added = (-2,) * (len(left) == 1) + (-1,) * (len(right) == 1)
    if not is_sparse(xp, x2):
        product = _times_dense(xp, first, second)
    elif not is_sparse(xp, x1):
        product = xp.matrix_transpose(_times_dense(xp, _transposed(xp, second), xp.matrix_transpose(first)))
    else:
        product = build(xp, _times_sparse(xp, first, second))
    return xp.astype(xp.squeeze(product, added) if added else product, dtype, copy=False)


BODIES: dict[str, Kernel] = {"matmul": matmul}
