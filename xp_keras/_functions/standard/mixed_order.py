"""Searching where integers meet floats that cannot hold them, as timestamps meet float32."""

import math
from collections.abc import Sequence
from typing import Any

from xp_keras._core.dtypes import BITS, FORMAT, INTEGER_RANGE, INTEGRAL, REAL_FLOAT
from xp_keras._core.typing import Array, Namespace
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.lists import array_beside
from xp_keras._operands.promotion import cast, operand

#: float32 holds every integer up to this.
WHOLE_IN_FLOAT32 = 2**24
#: A float32 that is moved by this share of its size rounds to its neighbour.
_TO_NEIGHBOUR = FORMAT["float32"].eps / 2 * (1 + FORMAT["float32"].eps)


def are_wide_integers(xp: Namespace, x: Any) -> bool:
    """Whether `x` is an array of integers that float32 may round."""
    array = xp._backend.arrays.adopt(x)
    name = None if array is None else xp._backend.dtypes.names.get(array.dtype)
    return name in INTEGRAL and BITS[name] > 16


def are_python_floats(x: Any) -> bool:
    """Whether `x` is a float, or a flat list of real numbers with a float among them."""
    numbers = x if isinstance(x, (list, tuple)) else [x]
    return all([isinstance(each, (int, float)) for each in numbers]) and any([isinstance(n, float) for n in numbers])


def are_narrow_floats(xp: Namespace, x: Any) -> bool:
    array = xp._backend.arrays.adopt(x)
    name = None if array is None else xp._backend.dtypes.names.get(array.dtype)
    return name in REAL_FLOAT and BITS[name] < 64


def would_round(xp: Namespace, integers: Any, floats: Any) -> bool:
    """Whether promoting these could change how they compare."""
    return are_wide_integers(xp, integers) and (are_python_floats(floats) or are_narrow_floats(xp, floats))


def _rounded(xp: Namespace, integers: Array, *, up: bool) -> Array:
    """Return the nearest float32 that is not below each integer, or else not above it."""
    nearest = cast(xp, integers, xp.float32)
    with xp._backend.tracing.index_arithmetic():
        # The nearest float may lie beyond the dtype, but not its half.
        back, half = cast(xp, nearest * 0.5, integers.dtype), xp.bitwise_right_shift(integers, 1)
        is_odd = xp.not_equal(xp.bitwise_and(integers, 1), 0)
        is_passed = xp.greater(half, back) | (xp.equal(half, back) & is_odd) if up else xp.less(half, back)
    size = xp.abs(nearest)
    step = size * (_TO_NEIGHBOUR if up else -_TO_NEIGHBOUR)
    return xp.where(is_passed & (size >= WHOLE_IN_FLOAT32), nearest + step, nearest)


def _whole(numbers: Sequence[float], name: str, *, up: bool) -> list[int]:
    """Round to integers, of which one beyond either end of the dtype stands for all further ones. NaN is last."""
    least, greatest = INTEGER_RANGE[name]
    clipped = [max(each, least - 1) if each <= greatest + 1 else greatest + 1 for each in numbers]
    return [math.ceil(each) if up else math.floor(each) for each in clipped]


def _among_numbers(xp: Namespace, ordered: Sequence[float], values: Array, side: str, *, is_sorted: bool) -> Array:
    least, greatest = INTEGER_RANGE[name_of(xp, values)]
    bounds = _whole(ordered, name_of(xp, values), up=side == "right")
    bounds = bounds if is_sorted else sorted(bounds)
    within = array_beside(xp, [each for each in bounds if least <= each <= greatest], values, values.dtype)
    found, below = xp.searchsorted(within, values, side=side), len([each for each in bounds if each < least])
    return xp.add(found, below) if below else found


def _of_numbers(xp: Namespace, ordered: Array, numbers: Any, side: str) -> Array:
    least, greatest = INTEGER_RANGE[name_of(xp, ordered)]
    is_list = isinstance(numbers, (list, tuple))
    bounds = _whole(numbers if is_list else [numbers], name_of(xp, ordered), up=side == "left")
    within = array_beside(xp, [each if least <= each <= greatest else 0 for each in bounds], ordered, ordered.dtype)
    found = xp.searchsorted(ordered, within, side=side)
    if min(bounds) < least or max(bounds) > greatest:
        found = xp.where(array_beside(xp, [each < least for each in bounds], ordered), 0, found)
        found = xp.where(array_beside(xp, [each > greatest for each in bounds], ordered), xp.shape(ordered)[-1], found)
    return found if is_list else xp.reshape(found, ())


def search_exactly(xp: Namespace, ordered: Any, values: Any, side: str, sorter: Array) -> Array:
    """Search by the true order: round one side to the other's kind, in the direction that keeps each comparison."""
    if are_python_floats(ordered):
        return _among_numbers(xp, ordered, operand(xp, values), side, is_sorted=sorter is None)
    ordered = operand(xp, ordered)
    ordered = (
        ordered if sorter is None else (xp.take if ordered.ndim == 1 else xp.take_along_axis)(ordered, sorter, axis=-1)
    )
    if are_python_floats(values):
        return _of_numbers(xp, ordered, values, side)
    values = operand(xp, values)
    if are_wide_integers(xp, values):
        return xp.searchsorted(cast(xp, ordered, xp.float32), _rounded(xp, values, up=side == "left"), side=side)
    return xp.searchsorted(_rounded(xp, ordered, up=side == "right"), cast(xp, values, xp.float32), side=side)
