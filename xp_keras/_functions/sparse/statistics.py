"""Sums and means of sparse arrays, which are dense."""

import math
from typing import Any

from xp_keras._core.errors import error
from xp_keras._core.shapes import check_shape, normalize_axes, other_axes
from xp_keras._core.sparse import Entries
from xp_keras._core.typing import Array, Axes, DType, Kernel, Namespace, Scalar
from xp_keras._functions.extras.counting import tally
from xp_keras._functions.sparse.entries import columns_of, flat_indices, in_dtype, is_sparse, read
from xp_keras._functions.standard.selections import divide_by_count
from xp_keras._functions.standard.statistics import accumulator, averaged
from xp_keras._operands.axes import cut
from xp_keras._operands.creation import filled
from xp_keras._operands.lists import array_beside
from xp_keras._operands.promotion import cast, widen_half


def _total(xp: Namespace, entries: Entries, axes: tuple[int, ...], keepdims: bool) -> Array:
    """Sum along `axes`; half precision in float32."""
    kept, values = other_axes(axes, len(entries.shape)), widen_half(xp, entries.values)
    lengths = check_shape(tuple([entries.shape[axis] for axis in kept]))
    shape = tuple([length if axis in kept else 1 for axis, length in enumerate(entries.shape)]) if keepdims else lengths
    if not kept:
        return xp.reshape(xp.sum(values, dtype=values.dtype), shape)
    if 0 in values.shape:
        return filled(xp, shape, 0, values)
    columns = columns_of(xp, entries)
    bins = flat_indices(xp, [columns[axis] for axis in kept], lengths, entries)
    return xp.reshape(tally(xp, bins, math.prod(lengths), values), shape)


def _read_as(xp: Namespace, x: Any, convert: Kernel, dtype: DType) -> Entries:
    entries = read(xp, x)
    return in_dtype(xp, entries, convert(xp, cut(xp, entries.values, 0, 0, 0), dtype).dtype)


def _refuse_options(xp: Namespace, x: Any, where: Array) -> None:
    if where is not None or not is_sparse(xp, x):
        raise error(TypeError, "where= and initial= go with dense arrays only. Multiply, or use xp_keras.to_dense.")


def sum(
    x: Any,
    /,
    axis: Axes = None,
    dtype: DType = None,
    *,
    keepdims: bool = False,
    initial: Scalar | None = None,
    where: Array = None,
    xp: Namespace,
    dense: Kernel,
) -> Array:
    _refuse_options(xp, x, where)
    entries = _read_as(xp, x, accumulator, dtype)
    total = cast(xp, _total(xp, entries, normalize_axes(axis, len(entries.shape)), keepdims), entries.values.dtype)
    return total if initial is None else xp.add(total, array_beside(xp, initial, total, total.dtype))


def mean(
    x: Any,
    /,
    axis: Axes = None,
    dtype: DType = None,
    *,
    keepdims: bool = False,
    where: Array = None,
    xp: Namespace,
    dense: Kernel,
) -> Array:
    _refuse_options(xp, x, where)
    entries = _read_as(xp, x, averaged, dtype)
    axes = normalize_axes(axis, len(entries.shape))
    count = math.prod([entries.shape[each] for each in axes])
    count = float(count) if isinstance(count, int) else count
    return cast(xp, divide_by_count(xp, _total(xp, entries, axes, keepdims), count), entries.values.dtype)


BODIES: dict[str, Kernel] = {"sum": sum, "mean": mean}
