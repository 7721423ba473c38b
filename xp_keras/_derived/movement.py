"""Gathering, scattering and searching, from sorts and scans."""

from xp_keras import _primitives as prims
from xp_keras._core.dtypes import REAL_FLOAT
from xp_keras._core.shapes import is_empty, length_of, shape_of, size_of
from xp_keras._core.typing import Array, Kernel, Namespace, Scalar
from xp_keras._derived.binning import lowest_or_highest
from xp_keras._operands.axes import along, cut, flatten, fold_to_last, restore_axes
from xp_keras._operands.creation import copy_of, filled, iota, never_empty
from xp_keras._operands.dtypes import index_dtype, name_of
from xp_keras._operands.indexing.bounds import take_in_range
from xp_keras._operands.promotion import cast


@prims.take_along_axis.generic_body
def take_along_axis(x: Array, indices: Array, *, axis: int, xp: Namespace) -> Array:
    outer, inner = size_of(xp, x, range(axis)), size_of(xp, x, range(axis + 1, x.ndim))
    with xp._backend.tracing.index_arithmetic():
        rows = along(xp, iota(xp, outer, x), 0, 3) * length_of(xp, x, axis)
        picked = xp.reshape(indices, (outer, length_of(xp, indices, axis), inner))
        positions = (rows + picked) * inner + iota(xp, inner, x)
    return xp.reshape(prims.take(xp, flatten(xp, x), flatten(xp, positions), axis=0), shape_of(xp, indices))


def _last_of_each_run(xp: Namespace, x: Array, targets: Array, values: Array) -> tuple[Array, Array]:
    """For each position of `x`, say whether the sorted `targets` name it, and give the last value there."""
    positions = iota(xp, length_of(xp, x, 0), x)
    last = xp.maximum(xp.searchsorted(targets, positions, side="right") - 1, 0)
    return take_in_range(xp, targets, last) == positions, take_in_range(xp, values, last)


@prims.scatter.generic_body
def scatter(x: Array, updates: Array, indices: Array, *, xp: Namespace) -> Array:
    if is_empty(indices):
        return copy_of(xp, x)
    order = xp.argsort(indices)
    is_hit, values = _last_of_each_run(xp, x, take_in_range(xp, indices, order), take_in_range(xp, updates, order))
    return xp.where(is_hit, values, x)


def _combined(xp: Namespace, combine: Kernel, identity: Scalar, x: Array, updates: Array, indices: Array) -> Array:
    if is_empty(indices):
        return copy_of(xp, x)

    def for_rows(mask: Array) -> Array:
        return along(xp, mask, 0, x.ndim)

    order, count = xp.argsort(indices), indices.shape[0]
    targets, totals = take_in_range(xp, indices, order), take_in_range(xp, updates, order)
    if not isinstance(count, int):
        # With an element that belongs to no run, there is one to take even if the indices turn out to be none.
        targets = xp.concat([filled(xp, (1,), -1, targets), targets])
        totals = xp.concat([filled(xp, (1, *shape_of(xp, x)[1:]), identity, x), totals])
    # A scan within each run: differences of one running total would lose digits and spread NaN.
    for step in range((count - 1).bit_length() if isinstance(count, int) else 31):
        reach = 2**step
        same_run = for_rows(cut(xp, targets, 0, reach) == cut(xp, targets, 0, 0, -reach))
        earlier = xp.where(same_run, cut(xp, totals, 0, 0, -reach), identity)
        totals = xp.concat([cut(xp, totals, 0, 0, reach), combine(cut(xp, totals, 0, reach), earlier)])
    is_hit, values = _last_of_each_run(xp, x, targets, totals)
    return xp.where(for_rows(is_hit), combine(x, xp.where(for_rows(is_hit), values, identity)), x)


@prims.scatter_add.generic_body
def scatter_add(x: Array, updates: Array, indices: Array, *, xp: Namespace) -> Array:
    return _combined(xp, xp.add, False, x, updates, indices)


@prims.scatter_multiply.generic_body
def scatter_multiply(x: Array, updates: Array, indices: Array, *, xp: Namespace) -> Array:
    return _combined(xp, xp.multiply, True, x, updates, indices)


@prims.scatter_max.generic_body
def scatter_max(x: Array, updates: Array, indices: Array, *, xp: Namespace) -> Array:
    return _combined(xp, xp.maximum, lowest_or_highest(xp, x, lowest=True), x, updates, indices)


@prims.scatter_min.generic_body
def scatter_min(x: Array, updates: Array, indices: Array, *, xp: Namespace) -> Array:
    return _combined(xp, xp.minimum, lowest_or_highest(xp, x, lowest=False), x, updates, indices)


def scatter_by_elements(x: Array, updates: Array, indices: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    """Scatter one row with an index for each of its elements."""
    width = size_of(xp, x, range(1, x.ndim))
    positions = cast(xp, indices, index_dtype(xp)) * width + iota(xp, width, x)
    return xp.reshape(kernel(flatten(xp, x), flatten(xp, updates), positions), shape_of(xp, x))


@prims.searchsorted.generic_body
def searchsorted(ordered: Array, values: Array, *, side: str, xp: Namespace) -> Array:
    """Bisect the first axis for all values at once, deciding one bit of each position a step."""
    length, take = length_of(xp, ordered, 0), prims.take if ordered.ndim == 1 else prims.take_along_axis
    has_nan = name_of(xp, values) in REAL_FLOAT

    def precedes(first: Array, second: Array) -> Array:
        less = xp.less(first, second)
        return less | (xp.isnan(second) & ~xp.isnan(first)) if has_nan else less

    xp._backend.tracing.take_as_sorted(ordered)
    ordered = never_empty(xp, ordered)
    found = xp.zeros_like(values, dtype=index_dtype(xp))
    for bit in reversed(range(length.bit_length() if isinstance(length, int) else 30)):
        candidate = found + 2**bit
        probe = take(xp, ordered, xp.minimum(candidate, length) - 1, axis=0)
        passes = precedes(probe, values) if side == "left" else ~precedes(values, probe)
        # The minimum changes nothing, but shows a compiler that the result is small.
        found = xp.where(passes & (candidate <= length), xp.minimum(candidate, length), found)
    return found


@prims.cumulative_prod.generic_body
def cumulative_prod(x: Array, *, axis: int, xp: Namespace) -> Array:
    """Scan by doubling: after step k, each element holds the product of the 2**k that end with it."""
    length = x.shape[axis]
    x = copy_of(xp, x)
    for step in range(max(length - 1, 0).bit_length() if isinstance(length, int) else 31):
        reach = 2**step
        later = xp.multiply(cut(xp, x, axis, reach), cut(xp, x, axis, 0, -reach))
        x = xp.concat([cut(xp, x, axis, 0, reach), later], axis=axis)
    return x


def prod_by_scan(x: Array, *, axes: tuple[int, ...], keepdims: bool, xp: Namespace) -> Array:
    running = xp.cumulative_prod(fold_to_last(xp, x, axes), axis=-1, dtype=x.dtype, include_initial=True)
    return restore_axes(xp, xp.squeeze(cut(xp, running, -1, -1), axis=-1), axes, keepdims)
