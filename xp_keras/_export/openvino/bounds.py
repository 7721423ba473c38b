"""Bounds on integer results, which decide whether 32 bits can stand in for 64."""

import math
from collections.abc import Sequence
from typing import Any

from xp_keras._graph.nodes import traits_of
from xp_keras._primitives.primitive import Trait

Bounds = tuple[float, float]

UNBOUNDED: Bounds = (-math.inf, math.inf)
#: What an unknown length, or the steps of a `while_loop`, are taken not to exceed. A model that relies on it checks it.
LONGEST_UNKNOWN = 2**24


def _span(values: Sequence[float]) -> Bounds:
    return UNBOUNDED if any(map(math.isnan, values)) else (min(values), max(values))


def _products(first: Bounds, second: Bounds) -> Bounds:
    return _span([a * b for a in first for b in second])


def _magnitude(bounds: Bounds) -> float:
    return max(-bounds[0], bounds[1])


def count(shape: Sequence[int | None], axes: Sequence[int]) -> int:
    """Return a bound on the number of elements along `axes`. No compiled tensor has 2**31."""
    return min(math.prod(LONGEST_UNKNOWN if shape[axis] is None else shape[axis] for axis in axes), 2**31 - 1)  # type: ignore[misc]


def is_short(entry: slice) -> bool:
    """Whether a slice's own bounds keep it within the longest unknown length."""
    start, stop = entry.start or 0, entry.stop
    if not isinstance(start, int) or (entry.step or 1) < 0:
        return False
    return -LONGEST_UNKNOWN <= start < 0 or (isinstance(stop, int) and 0 <= stop <= max(start, 0) + LONGEST_UNKNOWN)


def counted_axes(primitive: str, parameters: dict[str, Any]) -> tuple[int, Sequence[int]] | None:
    """Return the place of an operand and its axes, if their lengths bound the result."""
    traits = traits_of(primitive)
    if traits & Trait.SCATTERS and not traits & (Trait.MOVES | Trait.PICKS):
        return 1, (0,)
    if traits & (Trait.ACCUMULATES | Trait.GIVES_POSITIONS):
        return 0, parameters.get("axes", (parameters.get("axis", -1),))
    return None


def _power(base: Bounds, exponent: float) -> Bounds:
    size = max(_magnitude(base), 1)
    size = size ** min(exponent, 64) if math.log2(size) * min(exponent, 64) <= 64 else math.inf
    return (0 if base[0] >= 0 else -size, size)


def _bitwise(primitive: str, first: Bounds, second: Bounds) -> Bounds:
    if primitive == "bitwise_and" and max(first[0], second[0]) >= 0:
        return 0, min(high for low, high in (first, second) if low >= 0)
    largest = max(first[1], second[1], -first[0] - 1, -second[0] - 1, 0)
    limit = 2 ** int(largest).bit_length() if math.isfinite(largest) else math.inf
    return (0 if min(first[0], second[0]) >= 0 else -limit, limit - 1)


def result_bounds(
    primitive: str, operands: list[Bounds], shapes: list[tuple[Any, ...]], parameters: dict[str, Any]
) -> Bounds:
    """Return bounds on the exact result of `primitive`, given bounds on its operands."""
    first, last = operands[0], operands[-1]
    traits, counted = traits_of(primitive), counted_axes(primitive, parameters)
    terms = 1 if counted is None else count(shapes[counted[0]], counted[1])
    if primitive in ("minimum", "maximum"):
        choose = min if primitive == "minimum" else max
        return choose(first[0], last[0]), choose(first[1], last[1])
    if traits & (Trait.MOVES | Trait.PICKS) or primitive == "astype":
        return _span([bound for bounds in operands for bound in bounds])
    if traits & Trait.GIVES_POSITIONS:
        return 0, terms
    match primitive:
        case "iota":
            return 0, max(first[1], 0)
        case "add":
            return first[0] + last[0], first[1] + last[1]
        case "subtract":
            return first[0] - last[1], first[1] - last[0]
        case "multiply":
            return _products(first, last)
        case "negative":
            return -first[1], -first[0]
        case "abs":
            return 0, _magnitude(first)
        case "sign":
            return -(first[0] < 0), 1
        case "floor_divide" if last[0] >= 1 and math.isfinite(_magnitude(first)):
            return min(first[0], 0) // last[0], max(first[1], 0) // last[0]
        case "floor_divide" | "bitwise_right_shift":
            keeps_sign = last[0] >= 0 or primitive == "bitwise_right_shift"
            return _span([*first, 0]) if keeps_sign else (-_magnitude(first), _magnitude(first))
        case "bitwise_left_shift":
            return _products(first, (0, 2 ** min(last[1], 64)))
        case "bitwise_and" | "bitwise_or" | "bitwise_xor":
            return _bitwise(primitive, first, last)
        case "bitwise_invert":
            return -1 - first[1], -1 - first[0]
        case "sum" | "cumulative_sum":
            return _products(first, (0, terms))
        case "prod" | "cumulative_prod":
            return _power(first, terms)
        case "matmul":
            return _products(_products(first, last), (0, terms))
        case "scatter_add":
            low, high = _products(last, (0, terms))
            return first[0] + low, first[1] + high
        case "scatter_multiply":
            return _products(first, _power(last, terms))
    return UNBOUNDED


def within(bounds: Bounds, limits: Bounds) -> bool:
    return limits[0] <= bounds[0] and bounds[1] <= limits[1]


def clamped(bounds: Bounds, limits: Bounds) -> Bounds:
    return min(max(bounds[0], limits[0]), limits[1]), max(min(bounds[1], limits[1]), limits[0])
