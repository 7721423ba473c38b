"""The ways in which an elementwise function prepares its operands."""

import math
from typing import Any

from xp_keras._core.dtypes import EXACT, INTEGER_RANGE, INTEGRAL
from xp_keras._core.operands import (
    are_alike,
    arrays_and_scalars,
    cast,
    common_name,
    convert_all,
    copy_of,
    floating,
    name_of,
    operand,
    promote,
    promote_floating,
)
from xp_keras._core.primitives import run
from xp_keras._core.shapes import broadcast_lengths
from xp_keras._core.typing import Array, Kernel, Namespace

# What NumPy makes of these on two boolean arrays.
_ON_BOOLEANS = {
    "add": "logical_or",
    "multiply": "logical_and",
    "maximum": "logical_or",
    "minimum": "logical_and",
    "bitwise_and": "logical_and",
    "bitwise_or": "logical_or",
    "bitwise_xor": "logical_xor",
}


def unary(xp: Namespace, primitive: str, x: Array) -> Array:
    """Apply `primitive` in the dtype of `x`."""
    if xp._backend.is_plain(x) and (kernel := xp._direct[primitive].get(x.dtype)) is not None:
        return kernel(x)
    return run(xp, primitive, operand(xp, x))


def unary_floating(xp: Namespace, primitive: str, x: Array) -> Array:
    """Apply `primitive`, turning integers into floats."""
    if xp._backend.is_plain(x) and (kernel := xp._direct[primitive].get(x.dtype)) is not None:
        return kernel(x)
    return run(xp, primitive, floating(xp, x, smallest=True))


def rounding(xp: Namespace, primitive: str, x: Array) -> Array:
    """Apply `primitive`, which leaves integers as they are."""
    x = operand(xp, x)
    return copy_of(xp, x) if name_of(xp, x) in EXACT else run(xp, primitive, x)


def classify(xp: Namespace, primitive: str, x: Array, *, for_integers: bool) -> Array:
    """Apply a test of floating-point values, whose answer for integers is known."""
    if xp._backend.is_plain(x) and (kernel := xp._direct[primitive].get(x.dtype)) is not None:
        return kernel(x)
    x = operand(xp, x)
    if name_of(xp, x) in EXACT:
        return xp.full_like(x, for_integers, dtype=xp.bool)
    return run(xp, primitive, x)


def apply_pair(kernel: Kernel, x1: Array, x2: Any) -> Array:
    """Run a kernel, and report shapes that do not broadcast alike on every backend."""
    try:
        return kernel(x1, x2)
    except Exception:
        broadcast_lengths(x1.shape, getattr(x2, "shape", ()))
        raise


def promote_and_apply(xp: Namespace, primitive: str, x1: Any, x2: Any) -> Array:
    """Apply `primitive` in the common dtype of the operands."""
    x1, x2 = promote(xp, x1, x2)
    if x1.dtype == xp.bool and primitive in _ON_BOOLEANS:
        primitive = _ON_BOOLEANS[primitive]
    return apply_pair(xp._kernels[primitive][x1.dtype], x1, x2)


def to_floating(xp: Namespace, primitive: str, x1: Any, x2: Any) -> Array:
    """Apply `primitive`, turning integers into floats."""
    x1, x2 = promote_floating(xp, x1, x2, smallest=primitive != "divide")
    return apply_pair(xp._kernels[primitive][x1.dtype], x1, x2)


def to_boolean(xp: Namespace, primitive: str, x1: Any, x2: Any) -> Array:
    """Apply `primitive` to the operands' truth values."""
    x1, x2 = convert_all(xp, arrays_and_scalars(xp, (x1, x2)), "bool")
    return apply_pair(xp._kernels[primitive][x1.dtype], x1, x2)


def to_comparable(xp: Namespace, primitive: str, x1: Any, x2: Any) -> Array:
    """Compare, also with an integer that is out of the range of the array's dtype."""
    values = arrays_and_scalars(xp, (x1, x2))
    name = common_name(xp, values)
    if name in INTEGRAL:
        low, high = INTEGER_RANGE[name]
        if any(type(value) is int and not low <= value <= high for value in values):
            values = [math.copysign(math.inf, value) if type(value) is int else value for value in values]
            name = "float32"
    if name == "bool" and primitive not in ("equal", "not_equal"):
        name = "int8"
    x1, x2 = convert_all(xp, values, name)
    return apply_pair(xp._kernels[primitive][x1.dtype], x1, x2)


def binary(xp: Namespace, primitive: str, x1: Any, x2: Any, prepare: Kernel = promote_and_apply) -> Array:
    """Apply `primitive` at once if the operands suit a kernel as they are, else through `prepare`."""
    if are_alike(xp, x1, x2):
        kernel = xp._direct[primitive].get(x1.dtype)
        if kernel is not None:
            return apply_pair(kernel, x1, x2)
    return prepare(xp, primitive, x1, x2)


def order_booleans(xp: Namespace, x: Array) -> Array:
    """Return booleans as small integers, which every backend can order, and any other `x` as it is."""
    return cast(xp, x, xp.int8) if x.dtype == xp.bool else x
