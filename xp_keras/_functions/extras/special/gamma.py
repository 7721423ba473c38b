"""The logarithm of the gamma function."""

import math

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._functions.extras.special.evaluation import in_full_precision, polynomial, real_argument
from xp_keras._operands.dtypes import name_of

_EULER = 0.5772156649015329
#: The Bernoulli numbers of even index, from the second.
BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6)
_STIRLING = [number / ((2 * k + 2) * (2 * k + 1)) for k, number in enumerate(BERNOULLI)]
STIRLING_FROM = 10


def _zeta_less_one(s: int) -> float:
    """Sum `n**-s` from n = 2, with the Euler-Maclaurin formula for the tail."""
    end = 12
    tail = [
        number / math.factorial(2 * k + 2) * math.prod(range(s, s + 2 * k + 1)) * end ** (-s - 2 * k - 1)
        for k, number in enumerate(BERNOULLI)
    ]
    return math.fsum([*[n**-s for n in range(2, end)], end ** (1 - s) / (s - 1), end**-s / 2, *tail])


#: The Taylor series of `gammaln(2 + z) / z`, whose terms fall by 4 each for z up to a half.
_ABOUT_TWO = [1 - _EULER, *[(-1) ** k * _zeta_less_one(k) / k for k in range(2, 28)]]
_TERMS = {"float32": 12, "float64": len(_ABOUT_TWO)}


@public("x")
def gammaln(x: Array, /, *, xp: Namespace) -> Array:
    """Return the logarithm of the gamma function's magnitude, for real `x`.

    >>> round(xp.special.gammaln(xp.asarray(5.0)).item(), 4)  # log(24)
    3.1781
    """
    x = real_argument(xp, x)
    return xp.where(xp.isinf(x), x, in_full_precision(xp, prims.gammaln, x))


def _of_small(xp: Namespace, x: Array) -> Array:
    """Step from `2 + z` to `x`, which keeps the relative accuracy at the zeros, 1 and 2."""
    whole = xp.round(x)
    z = x - whole
    factors = xp.where(whole > 2, z + 2, 1.0)
    for step in range(3, STIRLING_FROM):
        factors = factors * xp.where(whole > step, z + step, 1.0)
    below_two = xp.log1p(xp.where(whole < 2, z, 0.0)) + xp.log(xp.where(whole < 1, x, 1.0))
    return z * polynomial(z, _ABOUT_TWO[: _TERMS[name_of(xp, x)]]) + xp.log(factors) - below_two


def gammaln_near_zeros(x: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    """Correct a kernel whose error does not shrink with its values about 1 and 2."""
    is_near = (x > 0.5) & (x < 2.5)
    near = xp.where(is_near, x, 2.0)
    z = near - xp.round(near)
    series = z * polynomial(z, _ABOUT_TWO[: _TERMS[name_of(xp, x)]]) - xp.log1p(xp.where(near < 1.5, z, 0.0))
    return xp.where(is_near, series, kernel(x))


def stirling_correction(x: Array) -> Array:
    """Return what Stirling's formula lacks of `gammaln(x)`, from `STIRLING_FROM` on."""
    inverse = 1 / x
    return inverse * polynomial(inverse * inverse, _STIRLING)


def _of_large(xp: Namespace, x: Array) -> Array:
    return (x - 0.5) * (xp.log(x) - 1) + (stirling_correction(x) + (math.log(2 * math.pi) - 1) / 2)


@prims.gammaln.generic_body
def _gammaln(x: Array, *, xp: Namespace) -> Array:
    size = xp.abs(x)
    is_large = size >= STIRLING_FROM
    small, large = xp.where(is_large, 1.0, size), xp.where(is_large, size, float(STIRLING_FROM))
    positive = xp.where(is_large, _of_large(xp, large), _of_small(xp, small))
    # The reflection formula, with the sine's argument reduced exactly.
    sine = xp.sin(xp.where(x < 0, xp.abs(x - xp.round(x)), 0.5) * math.pi)
    reflected = -xp.log(sine / math.pi) - xp.log(size) - positive
    return xp.where(x < 0, xp.where(sine == 0, math.inf, reflected), positive)
