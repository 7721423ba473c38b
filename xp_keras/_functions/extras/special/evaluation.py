"""What the special functions share."""

from collections.abc import Sequence

from xp_keras._core.dtypes import ORDERED
from xp_keras._core.typing import Array, Namespace
from xp_keras._operands.dtypes import SCALAR_RANK, name_of, require_dtype
from xp_keras._operands.lists import as_array, lists_to_arrays
from xp_keras._operands.promotion import arrays_and_scalars, cast, floating, promote_floating, widen_half
from xp_keras._primitives.primitive import Primitive

_WIDE = frozenset({"int32", "int64", "uint32", "uint64"})


def real_argument(xp: Namespace, x: Array) -> Array:
    """Return `x` as real floats."""
    x = floating(xp, as_array(xp, x))
    require_dtype(xp, x, ORDERED, "it takes real arrays")
    return x


def floating_arguments(xp: Namespace, *values: Array) -> list[Array]:
    """Return arrays, lists or numbers as floats of one dtype.

    Integers of 32 or 64 bits count as the default float. With float64 as that, the result has SciPy's precision.
    """

    def is_wide_integer(each: Array) -> bool:
        return type(each) not in SCALAR_RANK and name_of(xp, each) in _WIDE and not xp._backend.dtypes.is_weak(each)

    given = arrays_and_scalars(xp, lists_to_arrays(xp, *values))
    return promote_floating(xp, *[floating(xp, each) if is_wide_integer(each) else each for each in given])


def real_arguments(xp: Namespace, *values: Array) -> list[Array]:
    return [real_argument(xp, each) for each in floating_arguments(xp, *values)]


def in_full_precision(xp: Namespace, primitive: Primitive, x: Array) -> Array:
    """Apply a primitive of float32 and float64 to any real `x`."""
    x = real_argument(xp, x)
    return cast(xp, primitive(xp, widen_half(xp, x)), x.dtype)


def polynomial(x: Array, coefficients: Sequence[float]) -> Array:
    """Evaluate a polynomial of at least two coefficients, the constant one first."""
    total = x * coefficients[-1] + coefficients[-2]
    for coefficient in coefficients[-3::-1]:
        total = total * x + coefficient
    return total
