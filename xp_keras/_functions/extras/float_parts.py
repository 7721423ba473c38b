"""Numbers taken apart: whole and fractional parts, quotients and remainders, mantissas and exponents."""

import math

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import FORMAT
from xp_keras._core.typing import Array, Namespace, Scalar
from xp_keras._derived.floats import sign_zeros, unit_sign
from xp_keras._functions.extras.arithmetic import real_floats
from xp_keras._functions.standard.promotion import order_booleans
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.lists import as_array, as_promoted_arrays
from xp_keras._operands.promotion import cast, floating, widen_half


@public("x")
def rint(x: Array, /, *, xp: Namespace) -> Array:
    """Round to whole numbers, halves to even, as floats.

    >>> xp.rint(xp.asarray([0.5, 1.5, -2.7])).tolist()
    [0.0, 2.0, -3.0]
    """
    return xp.round(floating(xp, as_array(xp, x), smallest=True))


@public("x1 x2")
def divmod(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> tuple[Array, Array]:
    """Return `floor_divide` and `remainder` of the same operands.

    >>> [part.tolist() for part in xp.divmod(xp.asarray([7, -7]), 3)]
    [[2, -3], [1, 2]]
    """
    x1, x2 = (order_booleans(xp, x) for x in as_promoted_arrays(xp, x1, x2))
    return xp.floor_divide(x1, x2), xp.remainder(x1, x2)


@public("x")
def modf(x: Array, /, *, xp: Namespace) -> tuple[Array, Array]:
    """Return the fractional and the whole parts, both with the sign of `x`.

    >>> [part.tolist() for part in xp.modf(xp.asarray([2.5, -0.25]))]
    [[0.5, -0.25], [2.0, -0.0]]
    """
    (x,) = real_floats(xp, x)
    whole = xp.trunc(x)
    fraction = sign_zeros(xp, xp.where(xp.isinf(x), 0.0, x - whole), unit_sign(xp, x))
    # Subtracting would flush a subnormal number on some backends.
    return xp.where(whole == 0, x, fraction), whole


@public("x")
def frexp(x: Array, /, *, xp: Namespace) -> tuple[Array, Array]:
    """Return mantissas, of magnitudes from 0.5 to below 1, and the int32 exponents with which `ldexp` gives `x`.

    Zero, infinity and NaN are their own mantissas, with the exponent 0. So are subnormals, where those are flushed.

    >>> [part.tolist() for part in xp.frexp(xp.asarray([12.0, -0.25]))]
    [[0.75, -0.5], [4, -1]]
    """
    (x,) = real_floats(xp, x)
    # Not every backend can read a float's bits. The logarithm misses by at most one, which the mantissa then shows.
    logarithm = xp.log(xp.where(x == 0, math.inf, xp.abs(prims.detach(xp, widen_half(xp, x)))))
    is_regular = xp.isfinite(logarithm)
    regular = xp.where(is_regular, widen_half(xp, x), 0.5)
    estimate = xp.floor(xp.where(is_regular, logarithm, -0.5) * (1 / math.log(2))) + 1
    # In two steps, since the whole power may overflow.
    first_step = xp.floor(estimate * 0.5)
    mantissa = regular * xp.pow(2.0, -first_step) * xp.pow(2.0, first_step - estimate)
    is_large, is_small = xp.abs(mantissa) >= 1, xp.abs(mantissa) < 0.5
    mantissa = xp.where(is_large, mantissa * 0.5, xp.where(is_small, mantissa * 2, mantissa))
    exponent = xp.where(is_large, estimate + 1, xp.where(is_small, estimate - 1, estimate))
    return xp.where(is_regular, cast(xp, mantissa, x.dtype), x), cast(xp, exponent, xp.int32)


@public("x")
def spacing(x: Array, /, *, xp: Namespace) -> Array:
    """Return the step from `x` to the next float away from zero.

    >>> xp.spacing(xp.asarray([2.0**23, -(2.0**24)], dtype=xp.float32)).tolist()
    [1.0, -2.0]
    """
    x = prims.detach(xp, *real_floats(xp, x))
    outwards = xp.where(x < 0, -math.inf, xp.full_like(x, math.inf))
    # Subtracting would flush the least step on some backends.
    is_tiny = xp.abs(x) < FORMAT[name_of(xp, x)].smallest_normal
    start = xp.where(is_tiny, 0.0, x)
    neighbour = xp.nextafter(start, outwards)
    return xp.where(is_tiny, neighbour, neighbour - start)
