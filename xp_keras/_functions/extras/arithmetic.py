"""Elementwise arithmetic."""

import math
from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import BITS, COMPLEX, COMPLEX_OF, EXACT, FORMAT, INTEGRAL, ORDERED, REAL_FLOAT
from xp_keras._core.errors import UnsupportedError, by_either_name, error
from xp_keras._core.typing import Array, Namespace, Scalar
from xp_keras._functions.standard.promotion import apply_pair, order_booleans
from xp_keras._operands.checks import can_check
from xp_keras._operands.creation import copy_of
from xp_keras._operands.dtypes import name_of, require_dtype
from xp_keras._operands.lists import as_array, as_promoted_arrays, integer_array, lists_to_arrays
from xp_keras._operands.promotion import (
    arrays_and_scalars,
    cast,
    common_name,
    convert_all,
    floating,
    promote_floating,
    widen_half,
)


def real_floats(xp: Namespace, *values: Any) -> list[Array]:
    """Return the arguments of an elementwise function of real numbers in their common floating dtype."""
    arrays = promote_floating(xp, *lists_to_arrays(xp, *values), smallest=True)
    require_dtype(xp, arrays[0], REAL_FLOAT, "it takes real arrays")
    return arrays


@public("z")
def angle(z: Array, deg: bool = False, *, xp: Namespace) -> Array:
    """Return the argument of complex numbers, in radians or with `deg` in degrees.

    >>> xp.angle(xp.asarray([1j]), deg=True).tolist()
    [90.0]
    """
    z = as_array(xp, z)
    z = floating(xp, z, smallest=z.dtype != xp.bool)
    radians = xp.atan2(xp.imag(z), xp.real(z))
    return xp.rad2deg(radians) if deg else radians


def _scaled(xp: Namespace, x: Array, factor: float) -> Array:
    x = floating(xp, as_array(xp, x), smallest=True)
    if name_of(xp, x) in COMPLEX:
        return prims.complex(xp, xp.real(x) * factor, xp.imag(x) * factor)
    return cast(xp, widen_half(xp, x) * factor, x.dtype)


@public("x")
def deg2rad(x: Array, /, *, xp: Namespace) -> Array:
    """Convert degrees to radians.

    >>> round(xp.deg2rad(xp.asarray(180.0)).item(), 4)
    3.1416
    """
    return _scaled(xp, x, math.pi / 180)


@public("x")
def rad2deg(x: Array, /, *, xp: Namespace) -> Array:
    """Convert radians to degrees.

    >>> round(xp.rad2deg(xp.asarray(xp.pi)).item())
    180
    """
    return _scaled(xp, x, 180 / math.pi)


@public("x")
def fabs(x: Array, /, *, xp: Namespace) -> Array:
    """Return the magnitudes of real numbers, as floats.

    >>> xp.fabs(xp.asarray([-2, 3])).tolist()
    [2.0, 3.0]
    """
    return xp.abs(*real_floats(xp, x))


@public("x1 x2")
def divide_no_nan(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 / x2`, and 0 where `x2` is 0. The gradient there is 0 too.

    >>> xp.divide_no_nan(xp.asarray([1.0, 1.0]), xp.asarray([2.0, 0.0])).tolist()
    [0.5, 0.0]
    """
    x1, x2 = promote_floating(xp, *lists_to_arrays(xp, x1, x2))
    is_zero = x2 == 0
    return xp.divide(xp.where(is_zero, 0, x1), xp.where(is_zero, 1, x2))


@public("x1 x2")
def float_power(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 ** x2`, computed in double precision.

    >>> xp.float_power(xp.asarray([2]), -1).tolist()
    [0.5]
    """
    values = arrays_and_scalars(xp, lists_to_arrays(xp, x1, x2, dtype="float64"))
    is_complex = any(common_name(xp, [value]) in COMPLEX for value in values)
    return xp.pow(
        *convert_all(xp, values, xp._backend.dtypes.enabled(COMPLEX_OF["float64"] if is_complex else "float64"))
    )


@public("x1 x2")
def fmod(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return the remainder of a division that truncates, which has the sign of `x1`.

    >>> xp.fmod(xp.asarray([-7, 7]), 3).tolist()
    [-1, 1]
    """
    x1, x2 = (order_booleans(xp, x) for x in as_promoted_arrays(xp, x1, x2))
    return apply_pair(xp, prims.fmod, x1, x2)


@public("x1 x2")
def fmax(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return the greater of each pair, ignoring NaN unless both are.

    >>> xp.fmax(xp.asarray([1.0, xp.nan]), 0.5).tolist()
    [1.0, 0.5]
    """
    x1, x2 = as_promoted_arrays(xp, x1, x2)
    return xp.where(xp.greater_equal(x1, x2) | xp.isnan(x2), x1, x2)


@public("x1 x2")
def fmin(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return the lesser of each pair, ignoring NaN unless both are.

    >>> xp.fmin(xp.asarray([1.0, xp.nan]), 2.0).tolist()
    [1.0, 2.0]
    """
    x1, x2 = as_promoted_arrays(xp, x1, x2)
    return xp.where(xp.less_equal(x1, x2) | xp.isnan(x2), x1, x2)


@public("x1 x2")
def gcd(x1: Array | int, x2: Array | int, /, *, xp: Namespace) -> Array:
    """Return the greatest common divisors.

    >>> xp.gcd(xp.asarray([12, -9]), 6).tolist()
    [6, 3]
    """
    a, b = xp.broadcast_arrays(*as_promoted_arrays(xp, x1, x2))
    require_dtype(xp, a, INTEGRAL, "it takes integer arrays")
    # Euclid's algorithm is slowest on Fibonacci numbers, which gain 0.69 bits a step.
    for _ in range(math.ceil(BITS[name_of(xp, a)] / 0.69) + 2):
        is_done = xp.equal(b, 0)
        if 0 in b.shape or (can_check(xp, is_done) and xp.all(is_done)):
            break
        with xp._backend.tracing.index_arithmetic():
            a, b = xp.where(is_done, a, b), xp.remainder(a, b)
    return xp.abs(a)


@public("x1 x2")
def lcm(x1: Array | int, x2: Array | int, /, *, xp: Namespace) -> Array:
    """Return the least common multiples.

    >>> xp.lcm(xp.asarray([4, -9]), 6).tolist()
    [12, 18]
    """
    a, b = as_promoted_arrays(xp, x1, x2)
    return xp.multiply(xp.abs(xp.floor_divide(a, xp.gcd(a, b))), xp.abs(b))


@public("x1 x2")
def heaviside(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return 0 where `x1` is negative, 1 where it is positive, and `x2` where it is zero.

    >>> xp.heaviside(xp.asarray([-1.0, 0.0, 2.0]), 0.5).tolist()
    [0.0, 0.5, 1.0]
    """
    x1, x2 = real_floats(xp, x1, x2)
    return xp.where(x1 == 0, x2, xp.where(xp.isnan(x1), math.nan, cast(xp, x1 > 0, x1.dtype)))


@public("x1", indices="x2")
def ldexp(x1: Array | Scalar, x2: Array | int, /, *, xp: Namespace) -> Array:
    """Return `x1 * 2**x2` for integer `x2`, also where the power alone would overflow.

    >>> xp.ldexp(xp.asarray([1.5]), 3).tolist()
    [12.0]
    """
    (x1,) = real_floats(xp, x1)
    result = widen_half(xp, x1)
    limit = FORMAT[name_of(xp, result)].max_exponent - 1
    rest = xp.clip(cast(xp, integer_array(xp, x2, x1, "exponents"), result.dtype), -3 * limit, 3 * limit)
    factors = []
    for _ in range(3):
        part = xp.clip(rest, -limit, limit)
        factors.append(xp.pow(2.0, part))
        rest = rest - part
    # The longest step comes last, so that a subnormal result is rounded once.
    for factor in reversed(factors):
        result = xp.multiply(result, factor)
    return cast(xp, result, x1.dtype)


@public("x", apart="nan posinf neginf fill_value")
def nan_to_num(
    x: Array,
    copy: bool = True,
    nan: float = 0.0,
    posinf: float | None = None,
    neginf: float | None = None,
    *,
    fill_value: Any = None,
    xp: Namespace,
) -> Array:
    """Replace NaN by `nan`, and infinities by `posinf` and `neginf` or else by the extreme finite values.

    `fill_value` is array-api-extra's name for `nan`.

    >>> xp.nan_to_num(xp.asarray([xp.nan, xp.inf]), posinf=9.0).tolist()
    [0.0, 9.0]
    """
    if not copy:
        raise error(UnsupportedError, "copy=False is not supported. Write x = xp.nan_to_num(x).")
    x, nan = as_array(xp, x), by_either_name("nan", nan, 0.0, "fill_value", fill_value)
    name = name_of(xp, x)
    if name in EXACT:
        return copy_of(xp, x)
    if name not in ORDERED:
        return prims.complex(xp, *[xp.nan_to_num(part, True, nan, posinf, neginf) for part in (xp.real(x), xp.imag(x))])
    largest = FORMAT[name].max
    result = xp.where(x == math.inf, largest if posinf is None else posinf, x)
    result = xp.where(x == -math.inf, -largest if neginf is None else neginf, result)
    return cast(xp, xp.where(xp.isnan(x), nan, result), x.dtype)
