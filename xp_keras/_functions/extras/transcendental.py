"""Elementwise transcendental functions."""

import math

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import COMPLEX
from xp_keras._core.typing import Array, Namespace, Scalar
from xp_keras._functions.extras.arithmetic import real_floats
from xp_keras._functions.extras.special.bessel import bessel
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.lists import as_array
from xp_keras._operands.promotion import cast, floating, widen_half


@public("x")
def cbrt(x: Array, /, *, xp: Namespace) -> Array:
    """Return the real cube roots.

    >>> round(xp.cbrt(xp.asarray(-8.0)).item(), 4)
    -2.0
    """
    (x,) = real_floats(xp, x)
    return cast(xp, prims.cbrt(xp, widen_half(xp, x)), x.dtype)


@prims.cbrt.generic_body
def _cbrt(x: Array, *, xp: Namespace) -> Array:
    is_regular = xp.isfinite(x) & (x != 0)
    safe = xp.where(is_regular, x, 1.0)
    root = xp.sign(safe) * xp.pow(xp.abs(safe), 1 / 3)
    # One Newton step removes the error of the rounded exponent.
    return xp.where(is_regular, root + (safe / (root * root) - root) / 3, x)


@public("x")
def exp2(x: Array, /, *, xp: Namespace) -> Array:
    """Return 2 to the power of each element.

    >>> xp.exp2(xp.asarray([3.0, -1.0])).tolist()
    [8.0, 0.5]
    """
    x = floating(xp, as_array(xp, x), smallest=True)
    if name_of(xp, x) in COMPLEX:
        return xp.exp(prims.complex(xp, xp.real(x) * math.log(2), xp.imag(x) * math.log(2)))
    return xp.pow(2.0, x)


@public("x1 x2")
def logaddexp2(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `log2(2**x1 + 2**x2)` without overflow on the way.

    >>> round(xp.logaddexp2(xp.asarray(200.0), 200.0).item(), 3)
    201.0
    """
    x1, x2 = real_floats(xp, x1, x2)
    a, b = widen_half(xp, x1), widen_half(xp, x2)
    first_wins = xp.greater(a, b)
    high, low = xp.where(first_wins, a, b), xp.where(first_wins, b, a)
    gap = low - xp.where(xp.isinf(a) & (a == b), 0.0, high)
    return cast(xp, high + xp.log1p(xp.exp2(gap)) / math.log(2), x1.dtype)


@public("x")
def sinc(x: Array, *, xp: Namespace) -> Array:
    """Return `sin(pi x) / (pi x)`, which is 1 at 0.

    >>> xp.sinc(xp.asarray([0.0])).tolist()
    [1.0]
    """
    x = floating(xp, as_array(xp, x))
    return cast(xp, prims.sinc(xp, widen_half(xp, x)), x.dtype)


@prims.sinc.generic_body
def _sinc(x: Array, *, xp: Namespace) -> Array:
    is_zero = x == 0
    phase = xp.where(is_zero, 1, x) * math.pi
    return xp.where(is_zero, 1, xp.divide(xp.sin(phase), phase))


@public("x")
def i0(x: Array, *, xp: Namespace) -> Array:
    """Return the modified Bessel function of the first kind and order 0.

    >>> round(xp.i0(xp.asarray(1.0)).item(), 4)
    1.2661
    """
    (x,) = real_floats(xp, floating(xp, as_array(xp, x)))
    return bessel(xp, 0, x, is_scaled=False)
