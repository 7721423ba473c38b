"""Reducing only the elements that a mask selects."""

import math
from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.dtypes import COMPLEX
from xp_keras._core.shapes import shape_of
from xp_keras._core.typing import Array, Axes, Namespace
from xp_keras._derived.floats import squared_magnitude
from xp_keras._operands.creation import length_as
from xp_keras._operands.dtypes import name_of, real_dtype
from xp_keras._operands.lists import array_beside
from xp_keras._operands.promotion import as_bool, cast


def selection(xp: Namespace, x: Array, where: Array) -> Array:
    """Return a `where=` argument as a mask in the shape of `x`."""
    return xp.broadcast_to(as_bool(xp, array_beside(xp, where, x)), shape_of(xp, x))


def masked(xp: Namespace, x: Array, where: Array, neutral: Any) -> Array:
    return x if where is None else xp.where(selection(xp, x, where), x, neutral)


def divide_by_count(xp: Namespace, total: Array, count: Any) -> Array:
    """Divide by a real count. A complex quotient would spread NaN and infinity over both parts."""
    if name_of(xp, total) in COMPLEX:
        return prims.complex(xp, *[divide_by_count(xp, part, count) for part in (xp.real(total), xp.imag(total))])
    return xp.divide(total, length_as(xp, count, total))


def mean_among(xp: Namespace, x: Array, counted: Array, axis: Axes, keepdims: bool, lost: float = 0) -> Array:
    """Divide the sum of the `counted` elements by their number less `lost`, or give NaN unless that is positive."""
    total = xp.sum(xp.where(counted, x, 0), axis, keepdims=keepdims)
    count = cast(xp, xp.count_nonzero(counted, axis, keepdims=keepdims), real_dtype(xp, x))
    count = count if type(lost) in (int, float) and not lost else count - length_as(xp, lost, count)
    is_defined = count > 0
    return xp.where(is_defined, divide_by_count(xp, total, xp.where(is_defined, count, 1.0)), math.nan)


def variance_among(
    xp: Namespace, x: Array, counted: Array, axis: Axes, lost: float, keepdims: bool, mean: Array
) -> Array:
    centre = mean_among(xp, x, counted, axis, True) if mean is None else array_beside(xp, mean, x, x.dtype)
    squares = squared_magnitude(xp, xp.where(counted, xp.subtract(x, centre), 0))
    return mean_among(xp, squares, counted, axis, keepdims, lost)
