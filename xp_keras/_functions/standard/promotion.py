"""The ways in which an elementwise function prepares its operands."""

import math
from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.dtypes import EXACT, INTEGER_RANGE, INTEGRAL
from xp_keras._core.shapes import broadcast_lengths
from xp_keras._core.typing import Array, Namespace
from xp_keras._operands.creation import copy_of
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.promotion import (
    arrays_and_scalars,
    cast,
    common_name,
    convert_all,
    floating,
    operand,
    promote,
    promote_floating,
)
from xp_keras._primitives.primitive import Primitive

# What NumPy makes of these on two boolean arrays.
_ON_BOOLEANS = {
    prims.add: prims.logical_or,
    prims.multiply: prims.logical_and,
    prims.maximum: prims.logical_or,
    prims.minimum: prims.logical_and,
    prims.bitwise_and: prims.logical_and,
    prims.bitwise_or: prims.logical_or,
    prims.bitwise_xor: prims.logical_xor,
}


def unary(xp: Namespace, primitive: Primitive, x: Array) -> Array:
    """Apply `primitive` in the dtype of `x`."""
    return primitive(xp, operand(xp, x))


def unary_floating(xp: Namespace, primitive: Primitive, x: Array) -> Array:
    """Apply `primitive`, turning integers into floats."""
    return primitive(xp, floating(xp, x, smallest=True))


def rounding(xp: Namespace, primitive: Primitive, x: Array) -> Array:
    """Apply `primitive`, which leaves integers as they are."""
    x = operand(xp, x)
    return copy_of(xp, x) if name_of(xp, x) in EXACT else primitive(xp, x)


def classify(xp: Namespace, primitive: Primitive, x: Array, *, for_integers: bool) -> Array:
    """Apply a test of floating-point values, whose answer for integers is known."""
    x = operand(xp, x)
    if name_of(xp, x) in EXACT:
        return xp.full_like(x, for_integers, dtype=xp.bool)
    return primitive(xp, x)


def apply_pair(xp: Namespace, primitive: Primitive, x1: Array, x2: Any) -> Array:
    """Run a primitive, and report shapes that do not broadcast alike on every backend."""
    try:
        return primitive(xp, x1, x2)
    except Exception:
        broadcast_lengths(x1.shape, getattr(x2, "shape", ()))
        raise


def to_common(xp: Namespace, primitive: Primitive, x1: Any, x2: Any) -> Array:
    """Apply `primitive` in the common dtype of the operands."""
    x1, x2 = promote(xp, x1, x2)
    if x1.dtype == xp.bool and primitive in _ON_BOOLEANS:
        primitive = _ON_BOOLEANS[primitive]
    return apply_pair(xp, primitive, x1, x2)


def to_floating(xp: Namespace, primitive: Primitive, x1: Any, x2: Any) -> Array:
    """Apply `primitive`, turning integers into floats."""
    x1, x2 = promote_floating(xp, x1, x2, smallest=primitive is not prims.divide)
    return apply_pair(xp, primitive, x1, x2)


def to_boolean(xp: Namespace, primitive: Primitive, x1: Any, x2: Any) -> Array:
    """Apply `primitive` to the operands' truth values."""
    x1, x2 = convert_all(xp, arrays_and_scalars(xp, (x1, x2)), "bool")
    return apply_pair(xp, primitive, x1, x2)


def to_comparable(xp: Namespace, primitive: Primitive, x1: Any, x2: Any) -> Array:
    """Compare, also with an integer that is out of the range of the array's dtype."""
    values = arrays_and_scalars(xp, (x1, x2))
    name = common_name(xp, values)
    if name in INTEGRAL:
        low, high = INTEGER_RANGE[name]
        if any(type(value) is int and not low <= value <= high for value in values):
            values = [math.copysign(math.inf, value) if type(value) is int else value for value in values]
            name = "float32"
    if name == "bool" and primitive not in (prims.equal, prims.not_equal):
        name = "int8"
    x1, x2 = convert_all(xp, values, name)
    return apply_pair(xp, primitive, x1, x2)


def order_booleans(xp: Namespace, x: Array) -> Array:
    """Return booleans as small integers, which every backend can order, and any other `x` as it is."""
    return cast(xp, x, xp.int8) if x.dtype == xp.bool else x
