"""Counting values into bins, in memory that grows with the values plus the bins."""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import EXACT, HALF, INTEGER_RANGE, INTEGRAL, ORDERED, SIGNED
from xp_keras._core.errors import SparseOperandError, error
from xp_keras._core.shapes import as_integer, as_length, check_shape, is_empty, is_known, length_of, shape_of
from xp_keras._core.typing import Array, Dim, DType, Namespace
from xp_keras._functions.extras.bin_estimators import estimated_count
from xp_keras._functions.extras.comparison import integer_distance
from xp_keras._functions.standard.mixed_order import (
    WHOLE_IN_FLOAT32,
    are_narrow_floats,
    are_python_floats,
    are_wide_integers,
    would_round,
)
from xp_keras._functions.standard.promotion import order_booleans
from xp_keras._functions.standard.statistics import accumulator
from xp_keras._operands.axes import along, cut, flatten, pick
from xp_keras._operands.checks import (
    can_check,
    checked_shape,
    has_negative,
    is_seen,
    is_shorter,
    lengths_clash,
    refuse_if,
    require_open_shape,
)
from xp_keras._operands.creation import filled, iota
from xp_keras._operands.dtypes import index_dtype, name_of, python_scalar, require_dtype
from xp_keras._operands.lists import (
    array_beside,
    as_array,
    as_promoted_arrays,
    as_separate_arrays,
    integer_array,
    lists_to_arrays,
)
from xp_keras._operands.promotion import at_least_default_float, cast, operand, promote, promote_floating, widen_half

_BLOCK = 2**17
_NOT_MONOTONIC = "bins must rise or fall monotonically."


def weights_for(xp: Namespace, x: Array, weights: Any) -> Array:
    weights = as_separate_arrays(xp, x, weights)[1]
    if lengths_clash(xp, checked_shape(xp, weights), checked_shape(xp, x)):
        raise error(ValueError, f"weights must have the shape {tuple(x.shape)}, not {tuple(weights.shape)}.")
    return flatten(xp, weights)


@prims.count.generic_body
def _count(bins: Array, *, length: Dim, xp: Namespace) -> Array:
    """Count how often each of `length` indices occurs."""
    with xp._backend.tracing.index_arithmetic():
        return prims.scatter_add(xp, filled(xp, (length,), 0, bins), xp.ones_like(bins), bins)


def tally(xp: Namespace, bins: Array, length: Dim, weights: Array) -> Array:
    """Add up `weights`, or count, by the flat indices `bins`."""
    if weights is None:
        return prims.count(xp, bins, length=length)
    wide = accumulator(xp, widen_half(xp, weights), None)
    return cast(xp, prims.totals(xp, wide, bins, length=length), weights.dtype)


def bins_below(xp: Namespace, x: Array, length: Dim) -> Array:
    """Return the values as indices, with 0 for those below it, and `length` for those that are to be dropped."""
    with xp._backend.tracing.index_arithmetic():
        bins = cast(xp, x, index_dtype(xp))
        # An unsigned value that has become negative is too large.
        return prims.confine(xp, xp.maximum(bins, 0) if name_of(xp, x) in SIGNED else bins, length=length)


def _bins_needed(xp: Namespace, x: Array, minlength: int) -> Dim:
    require_open_shape(xp, x, "Pass length=")
    if as_integer(minlength, "minlength") < 0 or has_negative(xp, x):
        raise error(ValueError, "neither the values nor minlength may be negative.")
    if xp._backend.tracing.is_concrete(x):
        return max(0 if is_empty(x) else xp._backend.arrays.extent(x)[1] + 1, minlength)
    with xp._backend.tracing.index_arithmetic():
        return xp.max(cast(xp, x, index_dtype(xp)), initial=minlength - 1) + 1


@public("x", apart="weights", needs_values=True)
def bincount(
    x: Array,
    /,
    weights: Array = None,
    minlength: int = 0,
    *,
    length: int | None = None,
    sparse: bool = False,
    xp: Namespace,
) -> Array:
    """Count each integer from 0 up, or add up its `weights`. A matrix is a batch of rows.

    With `length`, there are that many bins whatever the values and `minlength`, so the call can be compiled. As in
    JAX, larger values are then dropped, and negative ones count as 0.
    With `sparse=True`, the result is a sparse array of JAX, torch or TensorFlow.

    >>> xp.bincount(xp.asarray([[0, 2, 2], [1, 1, 1]])).tolist()
    [[1, 0, 2], [0, 3, 0]]
    """
    if sparse:
        raise error(SparseOperandError, "this backend has no sparse arrays. Pass sparse=False.")
    like = as_array(xp, x)
    x = cast(xp, like, index_dtype(xp)) if like.dtype == xp.bool else integer_array(xp, x, like, "the values")
    if x.ndim not in (1, 2):
        raise error(ValueError, f"the array must have one or two dimensions, not {x.ndim}.")
    count = _bins_needed(xp, x, minlength) if length is None else as_length(xp, length, "length")
    rows = check_shape((*shape_of(xp, x)[:-1], count))[:-1]
    are_inside = length is None and xp._backend.tracing.is_concrete(x)
    bins = cast(xp, x, index_dtype(xp)) if are_inside else bins_below(xp, x, count)
    with xp._backend.tracing.index_arithmetic():
        width = count if are_inside else count + 1
        size = rows[0] * width if rows else width
        bins = bins + along(xp, iota(xp, rows[0], x) * width, 0, 2) if rows else bins
    if weights is not None:
        weights = at_least_default_float(xp, weights_for(xp, x, weights))
        require_dtype(xp, weights, ORDERED, "weights must be real")
    counts = xp.reshape(tally(xp, flatten(xp, bins), size, weights), (*rows, width))
    return counts if are_inside else cut(xp, counts, -1, 0, count)


def _steps(numbers: Sequence[float]) -> list[float]:
    return [numbers[place] - numbers[place - 1] for place in range(1, len(numbers))]


def _directions(numbers: Sequence[float]) -> tuple[bool, bool]:
    """Return whether Python's numbers rise anywhere, and whether they fall. Rounded, they may do neither."""
    return any([step > 0 for step in _steps(numbers)]), any([step < 0 for step in _steps(numbers)])


@public("x bins")
def digitize(x: Array, bins: Array, right: bool = False, *, xp: Namespace) -> Array:
    """Return the index of the bin of each value, for rising or falling edges `bins`.

    With `right`, a bin includes its greater edge instead of its lesser.

    >>> xp.digitize(xp.asarray([0.5, 2.0, 9.0]), xp.asarray([1.0, 2.0, 3.0])).tolist()
    [0, 2, 3]
    """
    side = "left" if right else "right"
    if are_edges(bins) and are_python_floats(bins) and are_wide_integers(xp, x):
        rises, falls = _directions(bins)
        if rises and falls:
            raise error(ValueError, _NOT_MONOTONIC)
        return len(bins) - xp.searchsorted(bins[::-1], x, side=side) if falls else xp.searchsorted(bins, x, side=side)
    if would_round(xp, x, bins) or would_round(xp, bins, x):
        bins = as_array(xp, bins)
    else:
        x, bins = (order_booleans(xp, each) for each in as_promoted_arrays(xp, x, bins))
        require_dtype(xp, x, ORDERED, "it takes real arrays")
    if bins.ndim != 1:
        raise error(ValueError, f"bins must have one dimension, not {bins.ndim}.")
    earlier, later = cut(xp, bins, 0, 0, -1), cut(xp, bins, 0, 1)
    falls = xp.any(xp.less(later, earlier))
    if is_seen(xp, falls & xp.greater(later, earlier)):
        raise error(ValueError, _NOT_MONOTONIC)
    found = xp.searchsorted(xp.where(falls, xp.flip(bins), bins), x, side=side)
    if can_check(xp, falls) and not falls:
        return found
    return xp.where(falls, length_of(xp, bins, 0) - found, found)


def _limits(xp: Namespace, given: Any) -> list[Any]:
    """Return the two ends of a range, as numbers or 0-d arrays."""
    is_array = xp._backend.arrays.adopt(given) is not None
    if len(given) != 2:
        raise error(ValueError, f"the range must have two ends, not {len(given)}. Pass range=(low, high).")
    return [pick(xp, operand(xp, given), 0, end) if is_array else given[end] for end in (0, 1)]


def _extremes(xp: Namespace, values: Array) -> tuple[Any, Any]:
    """Of no values, they are 0 and 1."""
    if is_known(*values.shape):
        return (0, 1) if is_empty(values) else (xp.min(values), xp.max(values))
    least, greatest = INTEGER_RANGE.get(name_of(xp, values), (-math.inf, math.inf))
    low, high = xp.min(values, initial=greatest), xp.max(values, initial=least)
    return xp.where(low > high, 0, low), xp.where(low > high, 1, high)


def _even_edges(xp: Namespace, values: Array, count: Dim, limits: Any) -> Array:
    refuse_if(xp, is_shorter(xp, count, 1), ValueError, f"bins must be positive, not {count}.")
    device = xp._backend.devices.beside(values)
    low, high = _extremes(xp, values) if limits is None else limits
    numbers: list[Any] = [python_scalar(low), python_scalar(high)]
    if (limits is not None and None not in numbers) or (is_empty(values) and limits is None):
        low, high = numbers
        is_bad, margin = not -math.inf < low <= high < math.inf, 0.5 * (low == high)
    else:
        low, high = (array_beside(xp, limit, values, values.dtype) for limit in (low, high))
        is_bad, margin = (
            is_seen(xp, xp.logical_not(xp.isfinite(low) & xp.isfinite(high) & (low <= high))),
            cast(xp, low == high, low.dtype) / 2,
        )
    if is_bad:
        raise error(ValueError, "the range must be finite and must not fall. Pass range=(low, high).")
    edges = xp.linspace(low - margin, high + margin, count + 1, dtype=values.dtype, device=device)
    _check_apart(xp, edges)
    return edges


def _check_apart(xp: Namespace, edges: Array) -> None:
    if is_seen(xp, cut(xp, edges, 0, 1) <= cut(xp, edges, 0, 0, -1)):
        raise error(
            ValueError, f"the range is too narrow for {length_of(xp, edges, 0) - 1} bins in {name_of(xp, edges)}."
        )


def _search_even(xp: Namespace, edges: Array, values: Array) -> Array:
    """Return `searchsorted(edges, values, side="right")`, or 0 for NaN, by arithmetic and a look at two edges."""
    last = edges.shape[0] - 1
    estimate = (xp.fmax(values, edges[0]) / 2 - edges[0] / 2) * (last / (edges[-1] / 2 - edges[0] / 2))
    with xp._backend.tracing.index_arithmetic():
        below = cast(xp, xp.minimum(estimate, last - 1), index_dtype(xp))
        passed = [values >= prims.take(xp, table, below, axis=0) for table in (edges, cut(xp, edges, 0, 1))]
        return xp.where(
            values >= edges[0], below + cast(xp, passed[0], below.dtype) + cast(xp, passed[1], below.dtype), 0
        )


def _are_apart(xp: Namespace, values: Array, edges: Any) -> bool:
    """Whether these have no common dtype that keeps their order."""
    return would_round(xp, values, edges) or would_round(xp, edges, values)


def _count_of(xp: Namespace, edges: Any) -> Dim:
    return len(edges) if isinstance(edges, (list, tuple)) else length_of(xp, edges, 0)


def places_between(xp: Namespace, values: Array, edges: Any, are_even: bool) -> Array:
    """Return the bin of each value, counted from 1. What lies outside, NaN included, gets 0 or the number of edges."""
    if _are_apart(xp, values, edges):
        found, last = xp.searchsorted(edges, values, side="right"), _count_of(xp, edges) - 1
        end = edges[-1:] if isinstance(edges, (list, tuple)) else cut(xp, edges, 0, -1)
        return xp.where(xp.searchsorted(end, values, side="left") == 0, xp.minimum(found, last), found)
    found = _search_even(xp, edges, values) if are_even else xp.searchsorted(edges, values, side="right")
    return xp.where(xp.equal(values, pick(xp, edges, 0, -1)), length_of(xp, edges, 0) - 1, found)


def _tally_between(xp: Namespace, values: Array, edges: Any, weights: Array, are_even: bool) -> Array:
    slots = _count_of(xp, edges) + 1
    return cut(xp, tally(xp, places_between(xp, values, edges, are_even), slots, weights), 0, 1, -1)


@prims.count_between.generic_body
def _count_between(values: Array, edges: Array, *, are_even: bool, xp: Namespace) -> Array:
    """Count a vector's values between rising edges; at hand, in blocks whose temporaries stay in the cache."""
    if not can_check(xp, values):
        return _tally_between(xp, values, edges, None, are_even)
    step = max(_BLOCK, edges.shape[0])
    blocks = (cut(xp, values, 0, start, start + step) for start in range(0, values.shape[0], step))
    return functools.reduce(xp.add, (_tally_between(xp, block, edges, None, are_even) for block in blocks))


def are_edges(bins: Any) -> bool:
    """Whether this is a sequence or an array with axes, rather than one number or name."""
    return isinstance(bins, (list, tuple)) or getattr(bins, "ndim", 0) > 0


class Binning(NamedTuple):
    """The values of one dimension, and their bins."""

    values: Array
    weights: Array
    #: The edges that the user gets.
    edges: Array
    #: Those with which `values` are compared. For integers that float32 would round, they may be Python's own
    #: numbers, or like the values count from another origin.
    bounds: Any
    #: Whether arithmetic can find the bin of a value.
    are_even: bool

    def widths(self, xp: Namespace, dtype: DType) -> Array:
        if isinstance(self.bounds, (list, tuple)):
            return array_beside(xp, _steps(self.bounds), self.edges, dtype)
        if name_of(xp, self.bounds) in INTEGRAL:
            return integer_distance(xp, cut(xp, self.bounds, 0, 1), cut(xp, self.bounds, 0, 0, -1), dtype)
        return xp.diff(cast(xp, self.bounds, dtype))


def _distances(xp: Namespace, x: Array, origin: Array, dtype: DType) -> Array:
    x, origin = promote(xp, x, origin)
    distances = integer_distance(xp, x, origin, dtype)
    return xp.where(xp.less(x, origin), xp.negative(distances), distances)


def _from_an_origin(xp: Namespace, a: Array, limits: Any, dtype: DType) -> tuple[Array, Any, Any] | None:
    """Count integers and their range from its start, if that is too large for float32. Return them and that origin."""
    numbers: list[Any] = [None] if limits is None else [python_scalar(each) for each in limits]
    if None not in numbers:
        least, greatest = INTEGER_RANGE[name_of(xp, a)]
        if not (abs(numbers[0]) >= WHOLE_IN_FLOAT32 / 2 and least <= numbers[0] <= greatest):
            return None
        start = math.floor(numbers[0])
        return _distances(xp, a, filled(xp, (), start, a), dtype), [each - start for each in numbers], float(start)
    ends = [_extremes(xp, a)[0]] if limits is None else [array_beside(xp, each, a) for each in limits]
    if any([name_of(xp, each) not in INTEGRAL for each in ends]):
        return None
    origin = xp.where(xp.abs(cast(xp, ends[0], dtype)) >= WHOLE_IN_FLOAT32 / 2, ends[0], 0)
    limits = None if limits is None else [_distances(xp, each, origin, dtype) for each in ends]
    return _distances(xp, a, origin, dtype), limits, cast(xp, origin, dtype)


def _between_edges(xp: Namespace, a: Array, bins: Any, weights: Array) -> Binning:
    edges = xp.copy(lists_to_arrays(xp, a, bins)[1])
    are_numbers = are_python_floats(bins) and are_wide_integers(xp, a)
    if (
        edges.ndim != 1
        or is_empty(edges)
        or (
            _directions(bins)[1]
            if are_numbers
            else is_seen(xp, xp.less(cut(xp, edges, 0, 1), cut(xp, edges, 0, 0, -1)))
        )
    ):
        raise error(ValueError, "the edges must have one dimension, and must not fall.")
    refuse_if(xp, checked_shape(xp, edges)[0] == 0, ValueError, "there must be an edge.")
    return Binning(a, weights, edges, bins if are_numbers else edges, False)


def binned(xp: Namespace, a: Array, bins: Any, range: Any, weights: Array = None) -> Binning:
    has_edges = are_edges(bins)
    limits = None if range is None or has_edges else _limits(xp, range)
    # The arrays among these set the precision in which the values are compared.
    arrays = [each for each in ([bins] if has_edges else limits or []) if xp._backend.arrays.adopt(each) is not None]
    a = as_separate_arrays(xp, a, *arrays)[0]
    require_dtype(xp, a, ORDERED, "it takes real arrays")
    a, weights = flatten(xp, a), None if weights is None else weights_for(xp, a, weights)
    if has_edges:
        return _between_edges(xp, a, bins, weights)
    values, origin = promote_floating(xp, a, *arrays)[0], None
    may_round = are_wide_integers(xp, a) and are_narrow_floats(xp, values) and not is_empty(a)
    if may_round:
        values, limits, origin = _from_an_origin(xp, a, limits, values.dtype) or (values, limits, None)
    if isinstance(bins, str):
        if weights is not None:
            raise error(TypeError, "the number of bins is not estimated for weighted values. Pass a number or edges.")
        # The edges of one bin, for the checks of the range.
        _even_edges(xp, values, 1, limits)
        count = estimated_count(xp, bins, values, limits, are_whole=name_of(xp, a) in EXACT)
    else:
        count = as_integer(bins, "bins")
    bounds = _even_edges(xp, values, count, limits)
    if may_round and any([are_narrow_floats(xp, each) for each in arrays]):
        return Binning(a, weights, bounds, bounds, False)
    # With very many bins, or edges rounded to half precision, an estimate can miss by more than one.
    are_even = is_known(count) and count < 2**16 and name_of(xp, bounds) not in HALF
    return Binning(values, weights, bounds if origin is None else xp.add(bounds, origin), bounds, are_even)


@public("a", apart="range weights")
def histogram_bin_edges(
    a: Array,
    bins: int | str | Array = 10,
    range: Sequence[float] | None = None,
    weights: Array = None,
    *,
    xp: Namespace,
) -> Array:
    """Return the edges that `histogram` would use.

    >>> xp.histogram_bin_edges(xp.asarray([0.0, 1.0, 2.0, 4.0]), "sqrt").tolist()
    [0.0, 2.0, 4.0]
    """
    binning = binned(xp, a, bins, range, weights)
    if binning.edges is not binning.bounds and not are_edges(bins):
        _check_apart(xp, binning.edges)
    return binning.edges


@public("a", apart="range weights")
def histogram(
    a: Array,
    bins: int | str | Array = 10,
    range: Sequence[float] | None = None,
    density: bool | None = None,
    weights: Array = None,
    *,
    xp: Namespace,
) -> tuple[Array, Array]:
    """Count the values in a number of equal bins, or between given edges. Return the counts and the edges.

    A bin includes its left edge, and the last one its right edge too. The number of bins may be left to an estimator,
    which cannot be compiled: "auto", "doane", "fd", "rice", "scott", "sqrt", "stone" or "sturges".
    Large integers are counted by their own values, even where the edges that come back are rounded to float32.

    >>> [part.tolist() for part in xp.histogram(xp.asarray([0.0, 1.0, 4.0]), 2)]
    [[2, 1], [0.0, 2.0, 4.0]]
    """
    values, weights, edges, bounds, are_even = binning = binned(xp, a, bins, range, weights)
    if weights is None and not _are_apart(xp, values, bounds):
        ordered = [order_booleans(xp, x) for x in promote(xp, values, bounds)]
        counts = prims.count_between(xp, *ordered, are_even=are_even)
    else:
        counts = _tally_between(xp, values, bounds, weights, are_even)
    if not density:
        return counts, edges
    shares = at_least_default_float(xp, counts, edges)
    widths = binning.widths(xp, at_least_default_float(xp, edges).dtype)
    return xp.divide(xp.divide(shares, widths), xp.sum(shares)), edges
