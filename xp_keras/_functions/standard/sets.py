"""Set functions. Unique values come sorted, and every NaN is distinct."""

from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import COMPLEX
from xp_keras._core.errors import check_choice
from xp_keras._core.results import UniqueAllResult, UniqueCountsResult, UniqueInverseResult
from xp_keras._core.shapes import is_empty, is_known, length_of, shape_of
from xp_keras._core.typing import Array, Namespace, Scalar
from xp_keras._operands.axes import cut, flatten
from xp_keras._operands.checks import require_open_shape
from xp_keras._operands.creation import filled, never_empty
from xp_keras._operands.dtypes import index_dtype, name_of
from xp_keras._operands.lists import array_beside, lists_to_arrays
from xp_keras._operands.promotion import cast, operand, promote
from xp_keras._operands.sizing import WITH_A_SIZE, Kept, compressed, kept_by


def mark_starts(xp: Namespace, differs: Array, ordered: Array) -> Array:
    """Turn "differs from its predecessor" into a mask of the first element of each run in `ordered`."""
    length = length_of(xp, ordered, 0)
    first = min(length, 1) if isinstance(length, int) else xp.minimum(length, 1)
    return xp.concat([filled(xp, (first,), True, differs), differs])


def _run_starts(xp: Namespace, ordered: Array) -> Array:
    return mark_starts(xp, xp.not_equal(cut(xp, ordered, 0, 1), cut(xp, ordered, 0, 0, -1)), ordered)


def run_lengths(xp: Namespace, is_start: Array, starts: Kept) -> Array:
    """Return the lengths of the runs that are kept, and 0 for the padding."""
    total, positions = length_of(xp, is_start, 0), starts.positions
    if starts.is_padding is not None:
        # The last run that is kept ends where one more would start.
        positions = xp.flatnonzero(is_start, size=length_of(xp, positions, 0) + 1, fill_value=total)
    else:
        positions = xp.concat([positions, xp.reshape(array_beside(xp, total, positions, positions.dtype), (1,))])
    with xp._backend.tracing.index_arithmetic():
        return xp.diff(positions)


def run_labels(xp: Namespace, is_start: Array, order: Array) -> Array:
    """Number the runs of a sorted array, and return each element's number in the original order."""
    with xp._backend.tracing.index_arithmetic():
        labels = xp.cumulative_sum(cast(xp, is_start, index_dtype(xp))) - 1
    return prims.scatter(xp, labels, labels, order)


@public("x", needs_values=True)
def unique_values(x: Array, /, *, size: int | None = None, fill_value: Any = None, xp: Namespace) -> Array:
    """Return the distinct values.

    With `size`, here and in the other functions of sets, there are so many whatever the values, and the call compiles.
    The greatest are cut off, or the missing ones are `fill_value`, by default the least. Their counts are 0.
    """
    flat = flatten(xp, operand(xp, x))
    if size is None:
        require_open_shape(xp, flat, WITH_A_SIZE)
        return prims.distinct(xp, flat)
    ordered = xp.sort(flat, stable=False)
    return compressed(xp, ordered, _run_starts(xp, ordered), size, fill_value)


@prims.distinct.generic_body
def _distinct(x: Array, *, xp: Namespace) -> Array:
    ordered = xp.sort(x, stable=False)
    return prims.compress(xp, ordered, _run_starts(xp, ordered))


@prims.compress.generic_body
def _compress(x: Array, mask: Array, *, xp: Namespace) -> Array:
    """Return the elements of a vector where a mask holds."""
    return prims.take(xp, x, prims.flatnonzero(xp, mask), axis=0)


@public("x", needs_values=True)
def unique_counts(x: Array, /, *, size: int | None = None, fill_value: Any = None, xp: Namespace) -> UniqueCountsResult:
    """Return the distinct values and how often each occurs."""
    ordered = xp.sort(flatten(xp, operand(xp, x)), stable=False)
    is_start = _run_starts(xp, ordered)
    starts = kept_by(xp, is_start, size)
    return UniqueCountsResult(starts.of(xp, ordered, fill_value), run_lengths(xp, is_start, starts))


@public("x", needs_values=True)
def unique_inverse(
    x: Array, /, *, size: int | None = None, fill_value: Any = None, xp: Namespace
) -> UniqueInverseResult:
    """Return the distinct values, and the indices into them that rebuild `x`."""
    result = xp.unique_all(x, size=size, fill_value=fill_value)
    return UniqueInverseResult(result.values, result.inverse_indices)


@public("x", needs_values=True)
def unique_all(x: Array, /, *, size: int | None = None, fill_value: Any = None, xp: Namespace) -> UniqueAllResult:
    """Return the distinct values, where each first occurs, the indices that rebuild `x`, and the counts."""
    flat = flatten(xp, operand(xp, x))
    order = xp.argsort(flat)
    ordered = prims.take(xp, flat, order, axis=0)
    is_start = _run_starts(xp, ordered)
    starts = kept_by(xp, is_start, size)
    inverse = xp.reshape(run_labels(xp, is_start, order), shape_of(xp, operand(xp, x)))
    values, first = starts.of(xp, ordered, fill_value), starts.of(xp, order)
    return UniqueAllResult(values, first, inverse, run_lengths(xp, is_start, starts))


@public("x1 x2")
def isin(
    x1: Array | Scalar,
    x2: Array | Scalar,
    /,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
    xp: Namespace,
) -> Array:
    """Test whether each element of `x1` is among those of `x2`. `assume_unique` and `kind` change nothing."""
    check_choice("kind", kind, (None, "sort", "table"))
    x1, x2 = promote(xp, *lists_to_arrays(xp, x1, x2))
    if is_empty(x1) or is_empty(x2):
        return xp.full_like(x1, bool(invert), dtype=xp.bool)
    found = xp.reshape(prims.isin(xp, flatten(xp, x1), flatten(xp, x2)), shape_of(xp, x1))
    return xp.logical_not(found) if invert else found


@prims.isin.generic_body
def _isin(values: Array, candidates: Array, *, xp: Namespace) -> Array:
    if name_of(xp, values) in COMPLEX:
        # Complex numbers cannot be searched, but the numbers of their runs in a joint sort can.
        both = xp.concat([values, candidates])
        order = xp.argsort(both)
        labels = run_labels(xp, _run_starts(xp, prims.take(xp, both, order, axis=0)), order)
        count = length_of(xp, values, 0)
        values, candidates = cut(xp, labels, 0, 0, count), cut(xp, labels, 0, count)
    ordered = xp.sort(candidates, stable=False)
    nearest = xp.minimum(xp.searchsorted(ordered, values), length_of(xp, ordered, 0) - 1)
    found = xp.equal(prims.take(xp, never_empty(xp, ordered), nearest, axis=0), values)
    # An unknown number of candidates may be 0.
    return found if is_known(*ordered.shape) else found & (nearest >= 0)
