"""What the special functions share."""

from collections.abc import Sequence

from xp_keras._core.dtypes import ORDERED
from xp_keras._core.helpers import array_of
from xp_keras._core.operands import cast, floating, require_dtype, widen_half
from xp_keras._core.primitives import run
from xp_keras._core.typing import Array, Namespace


def real_argument(xp: Namespace, x: Array) -> Array:
    """Return `x` as real floats."""
    x = floating(xp, array_of(xp, x))
    require_dtype(xp, x, ORDERED, "it takes real arrays")
    return x


def in_full_precision(xp: Namespace, primitive: str, x: Array) -> Array:
    """Apply a primitive of float32 and float64 to any real `x`."""
    x = real_argument(xp, x)
    return cast(xp, run(xp, primitive, widen_half(xp, x)), x.dtype)


def polynomial(x: Array, coefficients: Sequence[float]) -> Array:
    """Evaluate a polynomial of at least two coefficients, the constant one first."""
    total = x * coefficients[-1] + coefficients[-2]
    for coefficient in coefficients[-3::-1]:
        total = total * x + coefficient
    return total
