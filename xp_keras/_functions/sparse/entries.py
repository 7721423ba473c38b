"""Reading, ordering and building the entries of sparse arrays."""

import functools
import math
from collections.abc import Sequence
from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.dtypes import FLOATING, INTEGER_RANGE
from xp_keras._core.dynamo import outside_dynamo
from xp_keras._core.errors import error
from xp_keras._core.rules import Rule
from xp_keras._core.shapes import broadcast_lengths, check_shape, is_known, length_of, replace_at
from xp_keras._core.sparse import Entries, OnSparse, SparseFormat
from xp_keras._core.typing import Array, Dim, DType, Kernel, Namespace, Shape
from xp_keras._functions.standard.sets import mark_starts
from xp_keras._functions.standard.sorting import order_by_keys
from xp_keras._operands.axes import along, cut, flatten
from xp_keras._operands.creation import filled, iota
from xp_keras._operands.dtypes import index_dtype, name_of
from xp_keras._operands.promotion import cast


def is_sparse(xp: Namespace, x: object) -> bool:
    return xp._backend.sparse is not None and bool(xp._backend.sparse.holds(x))


def format_of(xp: Namespace) -> SparseFormat:
    assert xp._backend.sparse is not None
    return xp._backend.sparse


def _converted(entries: Entries, convert: Any) -> Entries:
    indices, values, shape, is_unique, is_sorted, is_stored = entries
    shape = tuple([length if isinstance(length, int) else convert(length) for length in shape])
    return Entries(
        convert(indices),
        convert(values),
        shape,
        is_unique,
        is_sorted,
        None if is_stored is None else convert(is_stored),
    )


def read(xp: Namespace, x: Any) -> Entries:
    """Return the entries of a sparse array, as the namespace's arrays."""
    return _converted(format_of(xp).read(x), xp._backend.arrays.adopt)


def build(xp: Namespace, entries: Entries) -> Any:
    """Return the backend's sparse array."""
    layout = format_of(xp)
    check_indexable(xp, entries.shape, entries.indices)
    entries = canonical(xp, entries) if layout.needs_order else entries
    return layout.build(xp, entries if layout.takes_boxes else _converted(entries, xp._backend.arrays.unwrap))


@functools.lru_cache(maxsize=64)
def _rows_for(xp: Namespace, name: str) -> list[tuple[Rule, Kernel]]:
    rules = reversed(xp._backend.rules)
    return [(each, each.fix.kernel) for each in rules if isinstance(each.fix, OnSparse) and name in each.names.split()]


def by_backend(xp: Namespace, name: str, *operands: Any, **parameters: Any) -> Any:
    """Run the row that covers a call on sparse and dense arrays; None if there is none."""
    arrays, dtype = xp._backend.arrays, operands[0].dtype
    for rule, kernel in _rows_for(xp, name) if all(x.dtype == dtype for x in operands) else ():
        natives = [x if is_sparse(xp, x) else arrays.unwrap(x) for x in operands]
        if xp._backend.dtypes.names[dtype] in rule.dtypes and (rule.when is None or rule.when(*natives, **parameters)):
            result = kernel(*natives, **parameters)
            return result if is_sparse(xp, result) else arrays.adopt(result)
    return None


def check_indexable(xp: Namespace, shape: Shape, indices: Array) -> None:
    known = [length for length in shape if isinstance(length, int)]
    name = name_of(xp, indices)
    if max(known, default=0) > INTEGER_RANGE[name][1] or math.prod(known) > INTEGER_RANGE["int64"][1]:
        raise error(OverflowError, f"the shape {shape} overflows {name} indices. Use shorter axes, or wider indices.")


def count_of(xp: Namespace, entries: Entries) -> Dim:
    return length_of(xp, entries.values, 0)


def columns_of(xp: Namespace, entries: Entries) -> list[Array]:
    """Return the entries' indices along each axis."""
    return list(xp.unstack(entries.indices, axis=1 - format_of(xp).entry_axis))


def indices_from(xp: Namespace, columns: Sequence[Array], like: Entries) -> Array:
    """Join the indices along each axis, in the index dtype of `like`."""
    entry_axis, dtype = format_of(xp).entry_axis, like.indices.dtype
    if not columns:
        return filled(xp, replace_at((0, 0), entry_axis, count_of(xp, like)), 0, like.indices)
    return xp.stack([cast(xp, column, dtype) for column in columns], axis=1 - entry_axis)


def rows_at(xp: Namespace, x: Array, positions: Array, axis: int = 0) -> Array:
    return prims.take(xp, x, positions, axis=axis)


def selected(xp: Namespace, entries: Entries, positions: Array) -> Entries:
    """Return the entries at `positions`. The caller answers for their being unique and sorted."""
    return entries._replace(
        indices=rows_at(xp, entries.indices, positions, format_of(xp).entry_axis),
        values=rows_at(xp, entries.values, positions),
        is_stored=None if entries.is_stored is None else rows_at(xp, entries.is_stored, positions),
    )


def fits_one_index(xp: Namespace, shape: Shape) -> bool:
    return not is_known(*shape) or math.prod(shape) <= xp.iinfo(index_dtype(xp)).max


def flat_indices(xp: Namespace, columns: Sequence[Array], shape: Shape, like: Entries) -> Array:
    """Return positions in a flattened array of `shape`, which broadcasts along its axes of length 1."""
    if not fits_one_index(xp, shape):
        raise error(OverflowError, f"the shape {shape} overflows the index dtype. Turn on 64-bit integers.")
    flat = None
    for column, length in zip(columns, shape, strict=True):
        if not is_known(length) or length != 1:
            wide = cast(xp, column, index_dtype(xp))
            wide = wide if is_known(length) else xp.minimum(wide, length - 1)
            flat = wide if flat is None else flat * length + wide
    return filled(xp, (count_of(xp, like),), 0, like.values, index_dtype(xp)) if flat is None else flat


def _added_up(xp: Namespace, values: Array, positions: Array, length: Dim) -> Array:
    if values.dtype == xp.bool:
        return _added_up(xp, cast(xp, values, xp.int32), positions, length) != 0
    name = name_of(xp, values)
    if name not in FLOATING:
        return prims.scatter_add(xp, filled(xp, (length,), 0, values), values, positions)
    # Starting from -0.0 keeps the sign of a stored zero.
    wide = cast(xp, values, xp.result_type(values, xp.float32))
    return cast(xp, prims.scatter_add(xp, -filled(xp, (length,), 0, wide), wide, positions), values.dtype)


def merged(xp: Namespace, entries: Entries, *layers: Array) -> list[Entries]:
    """Sort the entries, and add up each layer of values over those with the same indices."""
    count, is_stored = count_of(xp, entries), entries.is_stored
    if is_known(count) and count < 2:
        return [entries._replace(values=layer, is_unique=True, is_sorted=True) for layer in layers]
    columns = columns_of(xp, entries)
    keys = [flat_indices(xp, columns, entries.shape, entries)] if fits_one_index(xp, entries.shape) else columns[::-1]
    keys += [] if is_stored is None else [~is_stored]
    order = order_by_keys(xp, keys, 0)
    differs = False
    for key in keys:
        ordered = rows_at(xp, key, order)
        differs = xp.logical_or(xp.not_equal(cut(xp, ordered, 0, 1), cut(xp, ordered, 0, 0, -1)), differs)
    is_start = mark_starts(xp, differs, order)
    labels = xp.cumulative_sum(cast(xp, is_start, index_dtype(xp))) - 1
    if is_stored is None and (xp._backend.tracing.is_concrete(is_start) or xp._backend.tracing.has_unknown_lengths):
        heads = selected(xp, entries, prims.compress(xp, order, is_start))
    else:
        heads = selected(xp, entries, prims.scatter(xp, order, order, labels))
        is_used = iota(xp, count, labels) <= labels[-1]
        heads = heads._replace(is_stored=is_used if is_stored is None else is_used & heads.is_stored)
    totals = [_added_up(xp, rows_at(xp, layer, order), labels, count_of(xp, heads)) for layer in layers]
    return [heads._replace(values=values, is_unique=True, is_sorted=True) for values in totals]


def canonical(xp: Namespace, entries: Entries) -> Entries:
    """Return the entries sorted, with duplicates added up."""
    return entries if entries.is_unique and entries.is_sorted else merged(xp, entries, entries.values)[0]


def distinct(xp: Namespace, entries: Entries) -> Entries:
    """Return the entries with duplicates added up, as anything that is not linear needs them."""
    return entries if entries.is_unique else canonical(xp, entries)


def in_dtype(xp: Namespace, entries: Entries, dtype: DType) -> Entries:
    if entries.values.dtype == dtype:
        return entries
    entries = distinct(xp, entries)
    return entries._replace(values=xp.astype(entries.values, dtype))


def joined(xp: Namespace, parts: Sequence[Entries], shape: Shape) -> Entries:
    """Return the entries of all parts, one after the other."""
    indices = xp.concat([part.indices for part in parts], axis=format_of(xp).entry_axis)
    whole = Entries(indices, xp.concat([part.values for part in parts]), shape, False, False)
    if all(part.is_stored is None for part in parts):
        return whole
    masks = [xp.ones_like(part.values, xp.bool) if part.is_stored is None else part.is_stored for part in parts]
    return whole._replace(is_stored=xp.concat(masks))


def broadcast(xp: Namespace, entries: Entries, other: Shape) -> Entries:
    """Repeat the entries along the axes on which the array broadcasts with one of shape `other`."""
    rank = max(len(entries.shape), len(other))
    own = (1,) * (rank - len(entries.shape)) + entries.shape
    # An unknown length of the sparse array is taken to fit.
    wanted = broadcast_lengths(own, other)
    shape = tuple([new if is_known(old) else old for old, new in zip(own, wanted, strict=True)])
    grown = [
        axis for axis in range(rank) if is_known(own[axis]) and not (is_known(shape[axis]) and own[axis] == shape[axis])
    ]
    if not grown and rank == len(entries.shape):
        return entries
    check_indexable(xp, shape, entries.indices)
    grid = check_shape((count_of(xp, entries), *[shape[axis] for axis in grown]))

    def positions(place: int) -> Array:
        return flatten(xp, xp.broadcast_to(along(xp, iota(xp, grid[place], entries.values), place, len(grid)), grid))

    repeated = selected(xp, entries, positions(0))
    columns = [xp.zeros_like(repeated.values, dtype=entries.indices.dtype)] * (rank - len(entries.shape))
    columns += columns_of(xp, repeated)
    for place, axis in enumerate(grown, 1):
        columns[axis] = positions(place)
    is_sorted = entries.is_sorted and not grown
    return repeated._replace(indices=indices_from(xp, columns, repeated), shape=shape, is_sorted=is_sorted)


def aligned(xp: Namespace, first: Entries, second: Entries, *, count_both: bool = False) -> list[Entries]:
    """Return two arrays of one shape with the same entries; with `count_both`, also how many of them store each."""
    first, second = distinct(xp, first), distinct(xp, second)
    both = joined(xp, [first, second], first.shape)
    layers = [
        xp.concat([first.values, xp.zeros_like(second.values, dtype=first.values.dtype)]),
        xp.concat([xp.zeros_like(first.values, dtype=second.values.dtype), second.values]),
    ]
    return merged(xp, both, *layers, *[xp.ones_like(both.values, dtype=xp.int32)] * count_both)


def only(xp: Namespace, entries: Entries, is_kept: Array) -> Entries:
    """Drop entries; where a trace fixes their number, turn them into padding."""
    if entries.is_stored is None and (
        xp._backend.tracing.is_concrete(is_kept) or xp._backend.tracing.has_unknown_lengths
    ):
        return selected(xp, entries, prims.flatnonzero(xp, is_kept))
    return entries._replace(
        is_stored=is_kept if entries.is_stored is None else is_kept & entries.is_stored, is_sorted=False
    )


def at_entries(xp: Namespace, dense: Array, entries: Entries) -> Array:
    """Return the elements of an array that broadcasts to the entries' shape, at those entries."""
    if dense.ndim == 0:
        return dense
    shape = xp.shape(dense)
    if 0 in dense.shape:
        return xp.zeros_like(entries.values, dtype=dense.dtype)
    return rows_at(xp, flatten(xp, dense), flat_indices(xp, columns_of(xp, entries)[-dense.ndim :], shape, entries))


@outside_dynamo
def dense_of(xp: Namespace, x: Any) -> Array:
    return densified(xp, read(xp, x))


def densified(xp: Namespace, entries: Entries) -> Array:
    size = math.prod(check_shape(entries.shape))
    entries = distinct(xp, entries)
    if (is_known(size) and size == 0) or 0 in entries.values.shape:
        return filled(xp, entries.shape, 0, entries.values)
    positions = flat_indices(xp, columns_of(xp, entries), entries.shape, entries)
    # Padding goes to a spare element at the end.
    positions = positions if entries.is_stored is None else xp.where(entries.is_stored, positions, size)
    zeros = filled(xp, (size + (entries.is_stored is not None),), 0, entries.values)
    flat = prims.scatter(xp, zeros, entries.values, positions)
    return xp.reshape(flat if entries.is_stored is None else cut(xp, flat, 0, 0, size), entries.shape)
