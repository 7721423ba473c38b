"""Counting points into bins of several dimensions."""

import math
from collections.abc import Sequence
from typing import Any

from xp_keras._core.declaration import public
from xp_keras._core.dtypes import ORDERED
from xp_keras._core.errors import error
from xp_keras._core.shapes import check_shape, is_empty, length_of
from xp_keras._core.typing import Array, Namespace
from xp_keras._functions.extras.counting import are_edges, binned, places_between, tally, weights_for
from xp_keras._functions.standard.mixed_order import are_wide_integers, would_round
from xp_keras._operands.axes import along, cut
from xp_keras._operands.checks import checked_shape, lengths_clash
from xp_keras._operands.dtypes import require_dtype
from xp_keras._operands.lists import as_array, as_promoted_arrays, lists_to_arrays
from xp_keras._operands.promotion import at_least_default_float


def _promoted(xp: Namespace, *given: Any) -> list[Array]:
    """Promote coordinates to one dtype, but leave the integers that it would round."""
    pairs = zip(lists_to_arrays(xp, *given), as_promoted_arrays(xp, *given), strict=True)
    return [as_array(xp, own) if would_round(xp, own, common) else common for own, common in pairs]


def _coordinates(xp: Namespace, sample: Any) -> Sequence[Array]:
    """Return a vector for each dimension: the columns of an array, or the members of a list."""
    if isinstance(sample, (list, tuple)) and len(sample) and are_edges(sample[0]):
        vectors: Sequence[Array] = _promoted(xp, *sample)
    else:
        sample = as_array(xp, sample)
        vectors = xp.unstack(sample, axis=1) if sample.ndim == 2 else [xp.atleast_1d(sample)]
    shapes = [checked_shape(xp, vector) for vector in vectors]
    if not shapes or len(shapes[0]) != 1 or any([lengths_clash(xp, shapes[0], each) for each in shapes[1:]]):
        raise error(ValueError, "the sample must be a matrix with a row for each point, or equally long vectors.")
    return vectors


def _for_each_dimension(xp: Namespace, given: Any, count: int, what: str) -> Sequence[Any]:
    if not are_edges(given):
        return [given] * count
    entries = given if xp._backend.arrays.adopt(given) is None else xp.unstack(given)
    if len(entries) != count:
        raise error(ValueError, f"{what} must have an entry for each of {count} dimensions, not {len(entries)}.")
    return entries


@public("sample", apart="weights")
def histogramdd(
    sample: Sequence[Array] | Array,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: Array = None,
    *,
    xp: Namespace,
) -> tuple[Array, list[Array]]:
    """Count the rows of `sample` in a grid of bins. Return the counts, as floats, and the edges for each dimension.

    `bins` is one number, or a number or edges for each dimension. `range` has two ends, or None, for each.

    >>> xp.histogramdd(xp.asarray([[0.0, 0.0], [1.0, 1.0], [1.0, 0.9]]), 2)[0].tolist()
    [[1.0, 0.0], [0.0, 2.0]]
    """
    vectors = _coordinates(xp, sample)
    all_bins = _for_each_dimension(xp, bins, len(vectors), "bins")
    ranges = _for_each_dimension(xp, range, len(vectors), "range")
    grid, binnings, shape = [], [], []
    cell: Any = 0
    is_inside: Any = True
    for vector, its_bins, limits in zip(vectors, all_bins, ranges, strict=True):
        if isinstance(its_bins, str):
            raise error(TypeError, "bins are estimated only in one dimension. Pass edges from histogram_bin_edges.")
        # Unlike `histogram`, NumPy does not round a range of Python numbers to the precision of the values.
        has_numbers = not are_edges(its_bins) and (limits is not None or is_empty(vector))
        values = at_least_default_float(xp, vector) if has_numbers and not are_wide_integers(xp, vector) else vector
        values, _, edges, bounds, are_even = binning = binned(xp, values, its_bins, limits)
        grid.append(edges)
        binnings.append(binning)
        with xp._backend.tracing.index_arithmetic():
            shape.append(length_of(xp, edges, 0) - 1)
            check_shape(tuple(shape))
            index = places_between(xp, values, bounds, are_even) - 1
            is_inside = xp.logical_and(is_inside, (index >= 0) & (index < shape[-1]))
            cell = cell * shape[-1] + index
    if weights is not None:
        weights = at_least_default_float(xp, weights_for(xp, vectors[0], weights), *grid)
        require_dtype(xp, weights, ORDERED, "weights must be real")
    with xp._backend.tracing.index_arithmetic():
        cells = math.prod(shape)
        # One more slot collects what lies outside.
        slot, slots = xp.where(is_inside, cell, cells), cells + 1
    counts = xp.reshape(cut(xp, tally(xp, slot, slots, weights), 0, 0, -1), shape)
    counts = at_least_default_float(xp, counts, vectors[0], *grid)
    if density:
        counts = counts / xp.sum(counts)
        for axis, binning in enumerate(binnings):
            counts = counts / along(xp, binning.widths(xp, counts.dtype), axis, len(grid))
    return counts, grid


@public("x y", apart="weights")
def histogram2d(
    x: Array,
    y: Array,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: Array = None,
    *,
    xp: Namespace,
) -> tuple[Array, Array, Array]:
    """Count the points `(x, y)` as `histogramdd` does. Return the counts, the edges for `x` and those for `y`.

    `bins` may also be three or more edges, which then serve both.

    >>> xp.histogram2d(xp.asarray([0.0, 1.0, 1.0]), xp.asarray([0.0, 1.0, 0.9]), 2)[0].tolist()
    [[1.0, 0.0], [0.0, 2.0]]
    """
    if are_edges(bins) and (len(bins) if isinstance(bins, (list, tuple)) else bins.shape[0]) not in (1, 2):
        bins = [bins, bins]
    x, y = _promoted(xp, x, y)
    if x.ndim != 1:
        raise error(ValueError, f"x and y must have one dimension, not {x.ndim}.")
    counts, (x_edges, y_edges) = xp.histogramdd([x, y], bins, range, density, weights)
    return counts, x_edges, y_edges
