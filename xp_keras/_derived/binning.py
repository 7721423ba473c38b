"""Sending values to bins, and adding them up there without losing digits."""

import math

from xp_keras import _primitives as prims
from xp_keras._core.dtypes import INTEGER_RANGE
from xp_keras._core.shapes import is_known, length_of, shape_of
from xp_keras._core.typing import Array, Dim, Namespace
from xp_keras._operands.creation import filled, iota
from xp_keras._operands.dtypes import can_use_float64, dtype_named, name_of
from xp_keras._operands.promotion import cast

_DOUBLE = {"float32": "float64", "complex64": "complex128"}
#: Added one by one, this many float32 terms lose about 2e-5 at worst, and a million lose 1%.
FEW_TERMS = 2048


@prims.confine.generic_body
def confine(ids: Array, *, length: Dim, xp: Namespace) -> Array:
    with xp._backend.tracing.index_arithmetic():
        return xp.where(xp.greater_equal(ids, 0) & xp.less(ids, length), ids, length)


def lowest_or_highest(xp: Namespace, x: Array, *, lowest: bool) -> float:
    """Return the value that changes no maximum, or else no minimum, of arrays like `x`."""
    return INTEGER_RANGE.get(name_of(xp, x), (-math.inf, math.inf))[0 if lowest else 1]


def _one_by_one(xp: Namespace, values: Array, bins: Array, length: Dim) -> Array:
    return prims.scatter_add(xp, filled(xp, (length, *shape_of(xp, values)[1:]), 0, values), values, bins)


def _in_blocks(xp: Namespace, values: Array, bins: Array, length: Dim, terms: int) -> Array:
    """Give each block of `terms` values a row of bins, and add up the rows."""
    count = length_of(xp, values, 0)
    with xp._backend.tracing.index_arithmetic():
        blocks = count // terms + 1
        size = blocks * length
        slots = bins + xp.bitwise_right_shift(iota(xp, count, bins), terms.bit_length() - 1) * length
    table = _one_by_one(xp, values, slots, size)
    return xp.sum(xp.reshape(table, (blocks, length, *shape_of(xp, values)[1:])), 0)


def _crowded_in_blocks(xp: Namespace, values: Array, bins: Array, length: Dim, terms: int) -> Array:
    """Rows of all bins would outgrow the data. Only the bins with over `terms` values need them, and those are few."""
    with xp._backend.tracing.index_arithmetic():
        is_crowded = prims.count(xp, bins, length=length) > terms
        # The crowded bins are numbered from 1, and the others share the number 0.
        numbers = xp.where(is_crowded, xp.cumulative_sum(cast(xp, is_crowded, bins.dtype)), 0)
        most = length_of(xp, values, 0) // terms + 1
    crowded = _in_blocks(xp, values, prims.take(xp, numbers, bins, axis=0), most, terms)
    is_crowded = xp.expand_dims(is_crowded, tuple(range(1, values.ndim)))
    return xp.where(is_crowded, prims.take(xp, crowded, numbers, axis=0), _one_by_one(xp, values, bins, length))


@prims.totals.generic_body
def totals(values: Array, bins: Array, *, length: Dim, xp: Namespace) -> Array:
    double, count = _DOUBLE.get(name_of(xp, values)), values.shape[0]
    if double is not None and can_use_float64(xp, values):
        return cast(xp, _one_by_one(xp, cast(xp, values, dtype_named(xp, double)), bins, length), values.dtype)
    if double is None or (is_known(count) and count <= FEW_TERMS):
        return _one_by_one(xp, values, bins, length)
    # With blocks of at least the root of the count, the crowded bins' table is no larger than the values.
    terms = max(FEW_TERMS, 2 ** math.isqrt(count).bit_length()) if is_known(count) else FEW_TERMS
    has_few_bins = is_known(length) and length <= 2 * terms
    return (_in_blocks if has_few_bins else _crowded_in_blocks)(xp, values, bins, length, terms)
