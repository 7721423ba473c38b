"""Bins of sparse arrays. An element that is not stored counts as the value 0."""

from typing import Any

import numpy as np

from xp_keras._core.dtypes import EXACT, ORDERED
from xp_keras._core.errors import TracingError, error
from xp_keras._core.shapes import as_integer, is_empty, lengths_differ
from xp_keras._core.sparse import Entries
from xp_keras._core.typing import Array, Kernel, Namespace, Shape
from xp_keras._functions.extras.counting import bins_below, tally
from xp_keras._functions.sparse.elementwise import on_all_elements, on_stored_values
from xp_keras._functions.sparse.entries import (
    aligned,
    at_entries,
    build,
    canonical,
    check_indexable,
    columns_of,
    dense_of,
    densified,
    distinct,
    format_of,
    indices_from,
    is_sparse,
    only,
    read,
)
from xp_keras._operands.axes import flatten
from xp_keras._operands.checks import require_concrete
from xp_keras._operands.creation import filled, iota
from xp_keras._operands.dtypes import index_dtype, require_dtype
from xp_keras._operands.lists import array_beside, as_array
from xp_keras._operands.promotion import at_least_default_float, cast, operand


def digitize(x: Any, bins: Array, right: bool = False, *, xp: Namespace, dense: Kernel) -> Any:
    if not isinstance(bins, (list, tuple, range)) and not xp._backend.tracing.is_concrete(bins := operand(xp, bins)):
        raise error(
            TracingError,
            "the edges decide whether the result is sparse. Pass them as a list, or use xp_keras.to_dense.",
        )
    edges = (
        np.array(bins, float)
        if isinstance(bins, (list, tuple, range))
        else xp._backend.arrays.to_host(bins).astype(float)
    )
    stays_sparse = edges.ndim == 1 and np.digitize(0, edges, right) == 0
    return (on_stored_values if stays_sparse else on_all_elements)(x, bins, right, xp=xp, dense=dense)


def _every_element(xp: Namespace, x: Array) -> Entries:
    """Return a dense vector or matrix as entries."""
    positions = iota(xp, xp.size(x), x)
    columns = [positions] if x.ndim == 1 else [positions // max(x.shape[1], 1), positions % max(x.shape[1], 1)]
    return Entries(xp.stack(columns, axis=1 - format_of(xp).entry_axis), flatten(xp, x), tuple(x.shape), True, True)


def _values_and_weights(xp: Namespace, x: Any, weights: Any) -> tuple[Entries, Array]:
    """Return the entries that count, and their weights."""
    if is_sparse(xp, weights) and is_sparse(xp, x):
        entries, weighing = aligned(xp, read(xp, x), read(xp, weights))
        return entries, weighing.values
    if is_sparse(xp, weights):
        weighing = distinct(xp, read(xp, weights))
        return weighing._replace(values=at_entries(xp, x, weighing)), weighing.values
    if is_sparse(xp, x) and weights is None:
        return distinct(xp, read(xp, x)), None
    # Dense weights are as large as the dense values.
    entries = _every_element(xp, dense_of(xp, x) if is_sparse(xp, x) else x)
    return entries, None if weights is None else flatten(xp, weights)


def _unstored(xp: Namespace, rows: list[Array], shape: Shape, bins: Array) -> tuple[list[Array], Array]:
    """Return the indices of bin 0 in each row, and the number of elements there that are not stored."""
    if not rows:
        return [filled(xp, (1,), 0, bins)], filled(xp, (1,), shape[0] - bins.shape[0], bins)
    return [iota(xp, shape[0], bins), filled(xp, shape[:1], 0, bins)], shape[1] - tally(xp, rows[0], shape[0], None)


def bincount(
    x: Any,
    /,
    weights: Any = None,
    minlength: int = 0,
    *,
    length: int | None = None,
    sparse: bool = False,
    xp: Namespace,
    dense: Kernel,
) -> Any:
    x = x if is_sparse(xp, x) else as_array(xp, x)
    given, own = (distinct(xp, read(xp, x)).values if is_sparse(xp, x) else x), tuple(x.shape)
    require_dtype(xp, given, EXACT, "the values must be integers")
    require_concrete(xp, given)
    weights = weights if weights is None or is_sparse(xp, weights) else array_beside(xp, weights, given)
    if len(own) not in (1, 2) or (weights is not None and lengths_differ(tuple(weights.shape), own)):
        raise error(ValueError, f"the array must have one or two dimensions, and the weights its shape, {own}.")
    low, high = (0, 0) if is_empty(given) else xp._backend.arrays.extent(cast(xp, given, index_dtype(xp)))
    if length is None and min(low, as_integer(minlength, "minlength")) < 0:
        raise error(ValueError, "neither the values nor minlength may be negative.")
    count = max(0 if 0 in own else high + 1, minlength) if length is None else as_integer(length, "length")
    if count < 0:
        raise error(ValueError, f"length must not be negative, as {count} is.")
    shape = (*own[:-1], count)
    entries, amounts = _values_and_weights(xp, x, weights)
    check_indexable(xp, shape, entries.indices)
    columns = [cast(xp, each, index_dtype(xp)) for each in (*columns_of(xp, entries)[:-1], entries.values)]
    if amounts is not None:
        amounts = at_least_default_float(xp, amounts)
        require_dtype(xp, amounts, ORDERED, "weights must be real")
    else:
        places, zeros = _unstored(xp, columns[:-1], own, columns[-1])
        amounts = xp.concat([xp.ones_like(columns[-1]), zeros])
        columns = [xp.concat(pair) for pair in zip(columns, places, strict=True)]
    if length is not None:
        columns[-1] = bins_below(xp, cast(xp, columns[-1], given.dtype), count)
    counts = Entries(indices_from(xp, columns, entries), amounts, shape, False, False)
    counts = counts if length is None else only(xp, counts, columns[-1] < count)
    counts = canonical(xp, counts if weights is not None else only(xp, counts, amounts != 0))
    return build(xp, counts) if sparse else densified(xp, counts)


BODIES: dict[str, Kernel] = {"digitize": digitize, "bincount": bincount}
