"""The incomplete gamma functions, and the chi-square distribution."""

import functools
import math
from collections.abc import Callable

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.typing import Array, Namespace, Scalar
from xp_keras._functions.extras.special import quadrature
from xp_keras._functions.extras.special.evaluation import real_arguments
from xp_keras._functions.extras.special.gamma import gammaln_of_one_plus
from xp_keras._functions.extras.special.quadrature import PLANS, SERIES_REACH, SERIES_SHAPE
from xp_keras._functions.extras.special.stirling import deviance, factorial_remainder
from xp_keras._operands.cases import by_cases, in_blocks, is_needed
from xp_keras._operands.derivatives import detached
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.promotion import cast, widen_half

_TERMS = {"float32": 15, "float64": 24}


def _series(xp: Namespace, a: Array, x: Array, power: int = 1) -> Array:
    """Sum `(-x)**n / (n! (a + n))` from n = 1, or with `n / (a + n)**2` for the `power` 2."""
    total: Array = 0.0
    for n in range(_TERMS[name_of(xp, x)], 0, -1):
        term = (-1) ** n / math.factorial(n) / (a + n)
        total = (total + (term if power == 1 else term * n / (a + n))) * x
    return total


def tails_of_series(xp: Namespace, base: Array, a: Array, scale: Array, series: Array, is_upper: Array | bool) -> Array:
    """Return `base**a * exp(scale) * (1 + series)`, or 1 less that, which for a small `a` needs the logarithm."""
    lower = xp.pow(base, a) * (xp.exp(scale) * (1 + series))
    if is_upper is False:
        # Where it rounds to 1, `minimum` would halve the gradient.
        return lower - xp.maximum(prims.detach(xp, lower) - 1, 0.0)
    is_high = lower > 0.5
    upper = -xp.expm1(a * xp.log(xp.where(is_high, base, 1.0)) + scale + xp.log1p(series))
    upper = xp.where(is_high, upper, 1 - lower)
    return upper if is_upper is True else xp.where(is_upper, upper, xp.where(is_high, 1 - upper, lower))


def _by_series(xp: Namespace, is_upper: bool, a: Array, x: Array) -> Array:
    return tails_of_series(xp, x, a, -gammaln_of_one_plus(xp, a), a * _series(xp, a, x), is_upper)


def _integrand(xp: Namespace, a: Array, x: Array) -> tuple[Array, Array, Callable[[Array], Array]]:
    """Integrate from `x` away from `a`, in the logarithm. Return the direction, the length and the density."""
    plan, side = PLANS[name_of(xp, x)], xp.where(x < a, -1.0, xp.ones_like(x))
    slope = (x - a) * side
    start, variance = detached(xp, [slope, x])

    def fall(s: Array) -> tuple[Array, Array]:
        growth = xp.expm1(s * side) * side
        return start * s + variance * side * (growth - s), start + variance * growth

    is_sharp = is_needed(xp, x > plan.calm)

    def density(s: Array) -> Array:
        bend = x * (xp.expm1(s) - s)
        if is_sharp:
            bend = xp.where(xp.abs(s) < plan.near, quadrature.expm1_less_line(xp, s, x), bend)
        return xp.exp((a - x) * s - bend)

    return side, quadrature.reach(xp, start, variance, fall), density


def _by_quadrature(xp: Namespace, is_upper: bool, a: Array, x: Array) -> Array:
    side, length, density = _integrand(xp, a, x)
    integral = length * quadrature.mean_of(xp, density, length * side)
    tail = xp.exp(-deviance(xp, a, x, x - a) - factorial_remainder(xp, a)) * (a * integral)
    return xp.where((side > 0) == is_upper, tail, 1 - tail)


def _suits_the_series(a: Array, x: Array) -> Array:
    return (a <= SERIES_SHAPE) & (x <= SERIES_REACH)


def _tail(xp: Namespace, is_upper: bool, a: Array, x: Array) -> Array:
    is_one, is_zero = (a == 0) | (x == math.inf), (a == math.inf) | ((x == 0) & (a > SERIES_SHAPE))
    is_valid = (a >= 0) & (x >= 0) & ~(is_one & (is_zero | (x == 0)))
    is_usual = is_valid & ~(is_one | is_zero)
    if has_limits := is_needed(xp, ~is_usual):
        a, x = xp.where(is_usual, a, 1.0), xp.where(is_usual, x, 1.0)
    series, integral = (functools.partial(each, xp, is_upper) for each in (_by_series, _by_quadrature))
    result = by_cases(xp, _suits_the_series(a, x), series, integral, [a, x], (1.0, 1.0), (4.0, 4.0))
    if not has_limits:
        return result
    return xp.where(is_usual, result, xp.where(is_valid, cast(xp, is_one != is_upper, x.dtype), math.nan))


def _in_full_precision(xp: Namespace, is_upper: bool, a: Array, x: Array, scale: float = 1.0) -> Array:
    a, x = real_arguments(xp, a, x)
    wide = [widen_half(xp, each) if scale == 1 else widen_half(xp, each) * scale for each in (a, x)]
    return cast(xp, in_blocks(xp, functools.partial(_tail, xp, is_upper), *wide), x.dtype)


def quantile_slope(xp: Namespace, a: Array, x: Array, log_x: Array) -> Array:
    """Return the derivative of `log(x)` by `a`, where `gammainc(a, x)` stays fixed. `x` may have underflowed."""

    def by_series(a: Array, x: Array, log_x: Array) -> Array:
        by_power = (log_x - prims.digamma(xp, a + 1)) * (1 + a * _series(xp, a, x))
        return (by_power + _series(xp, a, x, 2)) * -xp.exp(x) / a

    def by_quadrature(a: Array, x: Array, log_x: Array) -> Array:
        side, length, density = _integrand(xp, a, x)
        large = xp.maximum(a, 200.0)
        asymptotic = (
            xp.log1p((xp.where(a > 200, x, large) - large) / large)
            + (0.5 + (1 / 12 - 1 / 120 / large / large) / large) / large
        )
        offset = xp.where(a > 200, asymptotic, log_x - prims.digamma(xp, a))
        return side * length * quadrature.mean_of(xp, lambda s: (s + offset) * density(s), length * side)

    def slope(a: Array, x: Array, log_x: Array) -> Array:
        return by_cases(
            xp, _suits_the_series(a, x), by_series, by_quadrature, [a, x, log_x], (1.0, 1.0, 0.0), (4.0, 4.0, 1.0)
        )

    return in_blocks(xp, slope, a, x, log_x)


@public("a x")
def gammainc(a: Array | Scalar, x: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return the regularised lower incomplete gamma function: the chance that a gamma variable is at most `x`.

    >>> round(xp.special.gammainc(xp.asarray(1.0), 2.0).item(), 4)
    0.8647
    """
    return _in_full_precision(xp, False, a, x)


@public("a x")
def gammaincc(a: Array | Scalar, x: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `1 - gammainc(a, x)`, accurately where that is small.

    >>> round(xp.special.gammaincc(xp.asarray(1.0), 30.0).item() * 1e14, 2)
    9.36
    """
    return _in_full_precision(xp, True, a, x)


@public("v x")
def chdtr(v: Array | Scalar, x: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return the chance that a chi-square variable with `v` degrees of freedom is at most `x`.

    >>> round(xp.special.chdtr(1, xp.asarray(3.84)).item(), 3)
    0.95
    """
    return _in_full_precision(xp, False, v, x, 0.5)


@public("v x")
def chdtrc(v: Array | Scalar, x: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `1 - chdtr(v, x)`, accurately where that is small.

    >>> round(xp.special.chdtrc(1, xp.asarray(3.84)).item(), 3)
    0.05
    """
    return _in_full_precision(xp, True, v, x, 0.5)
