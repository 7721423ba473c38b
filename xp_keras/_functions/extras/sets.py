"""Distinct values and operations on sets, all by sorting."""

from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import EXACT
from xp_keras._core.shapes import is_known, length_of, normalize_axis, other_axes, shape_of
from xp_keras._core.typing import Array, Namespace
from xp_keras._functions.standard.manipulation import known_length
from xp_keras._functions.standard.products import grouped
from xp_keras._functions.standard.sets import mark_starts, run_labels, run_lengths
from xp_keras._operands.axes import cut, flatten
from xp_keras._operands.checks import can_check
from xp_keras._operands.creation import iota
from xp_keras._operands.dtypes import index_dtype, name_of
from xp_keras._operands.lists import as_array, as_promoted_arrays, as_separate_arrays
from xp_keras._operands.promotion import cast
from xp_keras._operands.sizing import compressed, kept_by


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
    rows = length_of(xp, table, 0)
    if 0 in table.shape:
        return iota(xp, rows, table)
    while known_length(table, 1) > 1:
        ranks = xp.pad(_column_ranks(xp, table), ((0, 0), (0, table.shape[1] % 2)))
        major, minor = cut(xp, ranks, 1, 0, None, 2), cut(xp, ranks, 1, 1, None, 2)
        # A compiled integer may have only 32 bits.
        if not is_known(rows) or rows * rows > xp.iinfo(ranks.dtype if can_check(xp, ranks) else xp.int32).max:
            return xp.lexsort(xp.flip(xp.matrix_transpose(ranks), 0))
        with xp._backend.tracing.index_arithmetic():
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
    size: int | None = None,
    fill_value: Any = None,
    xp: Namespace,
) -> Any:
    """Return the distinct values, or the distinct slices along `axis`, always sorted.

    On request, also where each first occurs, the indices that rebuild `ar`, and how often each occurs.

    >>> [part.tolist() for part in xp.unique(xp.asarray([3, 1, 3]), return_counts=True)]
    [[1, 3], [1, 2]]
    """
    ar = as_array(xp, ar)
    place = 0 if axis is None else normalize_axis(axis, ar.ndim)
    if axis is None and name_of(xp, ar) in EXACT and not (return_index or return_inverse or return_counts):
        return xp.unique_values(ar, size=size, fill_value=fill_value)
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
        return compressed(xp, ordered, is_start, size, fill_value)
    starts = kept_by(xp, is_start, size)
    first = None if order is None else starts.of(xp, order)
    results = [
        starts.of(xp, ordered, fill_value)
        if first is None
        else starts._replace(positions=first).of(xp, source, fill_value, place)
    ]
    if return_index:
        results.append(first)
    if return_inverse:
        results.append(xp.reshape(run_labels(xp, is_start, order), shape_of(xp, ar) if axis is None else (-1,)))
    if return_counts:
        results.append(run_lengths(xp, is_start, starts))
    return tuple(results) if len(results) > 1 else results[0]


@public("x")
def nunique(x: Array, /, *, xp: Namespace) -> Array:
    """Return how many distinct values there are, as a 0-d array. Each NaN counts. Unlike `unique`, it compiles.

    >>> xp.nunique(xp.asarray([[3, 1], [3, 3]])).item()
    2
    """
    ordered = xp.sort(flatten(xp, as_array(xp, x)), stable=False)
    return xp.asarray(xp.count_nonzero(mark_starts(xp, _differs_from_previous(xp, ordered, False), ordered)))


def _members(xp: Namespace, x: Array, other: Array, assume_unique: bool) -> tuple[Array, Array, Array]:
    """Return the sorted elements of `x`, which are the first of their value, and which are in `other`."""
    ordered = xp.sort(x, axis=None, stable=False)
    is_first = mark_starts(xp, _differs_from_previous(xp, ordered, equal_nan=not assume_unique), ordered)
    return ordered, is_first, xp.isin(ordered, other)


@public("ar1 ar2", needs_values=True)
def union1d(ar1: Array, ar2: Array, *, size: int | None = None, fill_value: Any = None, xp: Namespace) -> Array:
    """Return the sorted values that are in either array.

    >>> xp.union1d(xp.asarray([3, 1]), xp.asarray([2, 3])).tolist()
    [1, 2, 3]
    """
    return xp.unique(xp.concat(as_promoted_arrays(xp, ar1, ar2), axis=None), size=size, fill_value=fill_value)


@public("ar1 ar2", needs_values=True)
def intersect1d(
    ar1: Array,
    ar2: Array,
    assume_unique: bool = False,
    return_indices: bool = False,
    *,
    size: int | None = None,
    fill_value: Any = None,
    xp: Namespace,
) -> Any:
    """Return the sorted values that are in both arrays, and with `return_indices` where each first occurs in them.

    >>> xp.intersect1d(xp.asarray([3, 1]), xp.asarray([2, 3])).tolist()
    [3]
    """
    arrays, results = as_promoted_arrays(xp, ar1, ar2), list[Array]()
    for x, other in (arrays, arrays[::-1])[: 1 + bool(return_indices)]:
        ordered, is_first, is_shared = _members(xp, x, other, assume_unique)
        kept = kept_by(xp, is_first & is_shared, size)
        results = results or [kept.of(xp, ordered, fill_value)]
        results += [kept.of(xp, xp.argsort(x, axis=None))] if return_indices else []
    return tuple(results) if return_indices else results[0]


@public("ar1 ar2", needs_values=True)
def setdiff1d(
    ar1: Array,
    ar2: Array,
    assume_unique: bool = False,
    *,
    size: int | None = None,
    fill_value: Any = None,
    xp: Namespace,
) -> Array:
    """Return the values of `ar1` that are not in `ar2`: sorted, or in their order with `assume_unique`.

    >>> xp.setdiff1d(xp.asarray([3, 1]), xp.asarray([2, 3])).tolist()
    [1]
    """
    values = flatten(xp, as_separate_arrays(xp, ar1, ar2)[0])
    if assume_unique:
        return compressed(xp, values, xp.isin(values, ar2, invert=True), size, fill_value)
    ordered, is_first, is_shared = _members(xp, values, ar2, False)
    return compressed(xp, ordered, is_first & ~is_shared, size, fill_value)


@public("ar1 ar2", needs_values=True)
def setxor1d(
    ar1: Array,
    ar2: Array,
    assume_unique: bool = False,
    *,
    size: int | None = None,
    fill_value: Any = None,
    xp: Namespace,
) -> Array:
    """Return the sorted values that are in just one of the arrays.

    >>> xp.setxor1d(xp.asarray([3, 1]), xp.asarray([2, 3])).tolist()
    [1, 2]
    """
    first, second = as_promoted_arrays(xp, ar1, ar2)
    parts = _members(xp, first, second, assume_unique), _members(xp, second, first, assume_unique)
    values, is_first, is_shared = (xp.concat(pair) for pair in zip(*parts, strict=True))
    order = xp.argsort(values)
    values, is_kept = (prims.take(xp, x, order, axis=0) for x in (values, is_first & ~is_shared))
    return compressed(xp, values, is_kept, size, fill_value)
