"""Running totals of weights where there is no float64. In float32 they would pass over small weights, and drift."""

from xp_keras._core.shapes import length_of
from xp_keras._core.typing import Array, Namespace
from xp_keras._operands.lists import array_beside
from xp_keras._operands.promotion import cast


def totals_in_integers(xp: Namespace, weights: Array) -> Array:
    """Return int32 in proportion to the running totals along the last axis, of which the last is near 2**30.

    Integers add up exactly, in any order. The scale is a power of two, so whole weights keep their ratios.
    """
    units = xp.ldexp(weights, 30 - xp.frexp(xp.sum(weights, axis=-1, keepdims=True))[1])
    whole = xp.floor(units)
    with xp._backend.tracing.index_arithmetic():
        # What is left of each weight is counted in as many parts of a unit as 32 bits can add up.
        parts = cast(xp, array_beside(xp, 2**30 // (length_of(xp, weights, -1) + 1), weights), xp.int32)
    parts = xp.maximum(parts, 1)
    rest = xp.round(xp.multiply(xp.subtract(units, whole), cast(xp, parts, weights.dtype)))
    coarse, fine = [xp.cumulative_sum(cast(xp, each, xp.int32), axis=-1, dtype=xp.int32) for each in (whole, rest)]
    return xp.add(coarse, xp.floor_divide(fine, parts))
