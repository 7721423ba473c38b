"""Distinct values and operations on sets, all by sorting."""

from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import EXACT
from xp_keras._core.shapes import is_empty, normalize_axis, other_axes
from xp_keras._core.typing import Array, Namespace
from xp_keras._functions.standard.products import grouped
from xp_keras._functions.standard.sets import mark_starts, run_labels, run_lengths
from xp_keras._operands.axes import cut, flatten
from xp_keras._operands.checks import require_concrete
from xp_keras._operands.creation import iota
from xp_keras._operands.dtypes import index_dtype, name_of
from xp_keras._operands.lists import as_array, as_promoted_arrays, as_separate_arrays
from xp_keras._operands.promotion import cast


def _differs_from_previous(xp: Namespace, ordered: Array, equal_nan: bool) -> Array:
    later, earlier = cut(xp, ordered, 0, 1), cut(xp, ordered, 0, 0, -1)
    differs = xp.not_equal(later, earlier)
    return differs & ~xp.isnan(earlier) if equal_nan and name_of(xp, ordered) not in EXACT else differs


def _column_ranks(xp: Namespace, table: Array) -> Array:
    """Replace each element by the number of distinct, lesser values in its column."""
    order = xp.argsort(table, 0)
    steps = _differs_from_previous(xp, xp.take_along_axis(table, order, 0), equal_nan=True)
    ranks = xp.cumulative_sum(cast(xp, steps, index_dtype(xp)), axis=0, include_initial=True)
    return xp.take_along_axis(ranks, xp.argsort(order, 0), 0)


def _row_order(xp: Namespace, table: Array) -> Array:
    """Sort rows lexicographically, halving the number of columns in each step by merging their ranks in pairs."""
    rows = table.shape[0]
    if 0 in table.shape:
        return iota(xp, rows, table)
    while table.shape[1] > 1:
        ranks = xp.pad(_column_ranks(xp, table), ((0, 0), (0, table.shape[1] % 2)))
        major, minor = cut(xp, ranks, 1, 0, None, 2), cut(xp, ranks, 1, 1, None, 2)
        if rows * rows > xp.iinfo(ranks.dtype).max:
            return xp.lexsort(xp.flip(xp.matrix_transpose(ranks), 0))
        table = major * rows + minor
    return xp.argsort(flatten(xp, table))


@public("ar", needs_values=True)
def unique(
    ar: Array,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
    xp: Namespace,
) -> Any:
    """Return the distinct values, or the distinct slices along `axis`, always sorted.

    On request, also where each first occurs, the indices that rebuild `ar`, and how often each occurs.

    >>> [part.tolist() for part in xp.unique(xp.asarray([3, 1, 3]), return_counts=True)]
    [[1, 3], [1, 2]]
    """
    ar = as_array(xp, ar)
    require_concrete(xp, ar)
    place = 0 if axis is None else normalize_axis(axis, ar.ndim)
    if axis is None and name_of(xp, ar) in EXACT and not (return_index or return_inverse or return_counts):
        return xp.unique_values(ar)
    if axis is None or ar.ndim == 1:
        source = flatten(xp, ar)
        order = xp.argsort(source) if return_index or return_inverse else None
        ordered = xp.sort(source, stable=False) if order is None else xp.take(source, order)
        differs = _differs_from_previous(xp, ordered, equal_nan)
    else:
        source, table = ar, grouped(xp, ar, (place,), other_axes((place,), ar.ndim))
        order = _row_order(xp, table)
        ordered = xp.take(table, order, axis=0)
        differs = xp.any(_differs_from_previous(xp, ordered, equal_nan=False), axis=1)
    is_start = mark_starts(xp, differs, ordered)
    if order is None and not return_counts:
        return prims.compress(xp, ordered, is_start)
    starts = prims.flatnonzero(xp, is_start)
    first = None if order is None else xp.take(order, starts)
    results = [xp.take(ordered, starts) if first is None else xp.take(source, first, axis=place)]
    if return_index:
        results.append(first)
    if return_inverse:
        results.append(xp.reshape(run_labels(xp, is_start, order), ar.shape if axis is None else (-1,)))
    if return_counts:
        results.append(run_lengths(xp, starts, ordered.shape[0]))
    return tuple(results) if len(results) > 1 else results[0]


@public("ar1 ar2", needs_values=True)
def union1d(ar1: Array, ar2: Array, *, xp: Namespace) -> Array:
    """Return the sorted values that are in either array.

    >>> xp.union1d(xp.asarray([3, 1]), xp.asarray([2, 3])).tolist()
    [1, 2, 3]
    """
    return xp.unique(xp.concat(as_promoted_arrays(xp, ar1, ar2), axis=None))


@public("ar1 ar2", needs_values=True)
def intersect1d(
    ar1: Array, ar2: Array, assume_unique: bool = False, return_indices: bool = False, *, xp: Namespace
) -> Any:
    """Return the sorted values that are in both arrays, and with `return_indices` where each first occurs in them.

    >>> xp.intersect1d(xp.asarray([3, 1]), xp.asarray([2, 3])).tolist()
    [3]
    """
    arrays = [flatten(xp, x) for x in as_promoted_arrays(xp, ar1, ar2)]
    for x in arrays:
        require_concrete(xp, x)
    if assume_unique:
        sets = [(x, iota(xp, x.shape[0], x)) for x in arrays]
    else:
        sets = [xp.unique(x, return_index=True) if return_indices else (xp.unique(x), None) for x in arrays]
    both = xp.concat([values for values, _ in sets])
    order = xp.argsort(both)
    ordered = xp.take(both, order)
    pairs = prims.flatnonzero(xp, ~_differs_from_previous(xp, ordered, equal_nan=False))
    common = xp.take(ordered, pairs)
    if not return_indices:
        return common
    origins = xp.take(xp.concat([indices for _, indices in sets]), order)
    return common, xp.take(origins, pairs), xp.take(origins, pairs + 1)


@public("ar1 ar2", needs_values=True)
def setdiff1d(ar1: Array, ar2: Array, assume_unique: bool = False, *, xp: Namespace) -> Array:
    """Return the values of `ar1` that are not in `ar2`: sorted, or in their order with `assume_unique`.

    >>> xp.setdiff1d(xp.asarray([3, 1]), xp.asarray([2, 3])).tolist()
    [1]
    """
    ar1 = as_separate_arrays(xp, ar1, ar2)[0]
    values = flatten(xp, ar1) if assume_unique else xp.unique(ar1)
    is_kept = xp.isin(values, ar2, invert=True)
    require_concrete(xp, is_kept)
    return prims.compress(xp, values, is_kept)


@public("ar1 ar2", needs_values=True)
def setxor1d(ar1: Array, ar2: Array, assume_unique: bool = False, *, xp: Namespace) -> Array:
    """Return the sorted values that are in just one of the arrays.

    >>> xp.setxor1d(xp.asarray([3, 1]), xp.asarray([2, 3])).tolist()
    [1, 2]
    """
    both = xp.concat([x if assume_unique else xp.unique(x) for x in as_promoted_arrays(xp, ar1, ar2)], axis=None)
    require_concrete(xp, both)
    if is_empty(both):
        return both
    ordered = xp.sort(both)
    is_boundary = xp.pad(_differs_from_previous(xp, ordered, equal_nan=False), 1, constant_values=True)
    return prims.compress(xp, ordered, cut(xp, is_boundary, 0, 1) & cut(xp, is_boundary, 0, 0, -1))
