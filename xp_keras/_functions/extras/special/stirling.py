"""The parts of Stirling's formula, from which densities keep their digits at large parameters."""

import math

from xp_keras import _primitives as prims
from xp_keras._core.dtypes import FORMAT
from xp_keras._core.typing import Array, Namespace
from xp_keras._functions.extras.special.evaluation import polynomial
from xp_keras._functions.extras.special.gamma import STIRLING, STIRLING_FROM, stirling_correction
from xp_keras._operands.dtypes import name_of

_DEVIANCE_TERMS = {"float32": 7, "float64": 16}


def deviance(xp: Namespace, a: Array, x: Array, excess: Array) -> Array:
    """Return `x - a - a * log(x / a)` for positive arguments. `excess` is `x - a`, which the caller may know better."""
    ratio = excess * 0.5 / (a + excess * 0.5)
    is_near = xp.abs(ratio) < 1 / 3
    square = ratio * ratio
    series = polynomial(square, [2 / (2 * k + 3) for k in range(_DEVIANCE_TERMS[name_of(xp, ratio)])])
    # The quotient can leave the dtype's range, and its derivative sooner.
    is_apart = (x * 1e-15 > a) | (a * 1e-15 > x)
    logarithm = xp.log(x / xp.where(is_apart, 1.0, a)) - xp.log(xp.where(is_apart, a, 1.0))
    return xp.where(is_near, ratio * (excess - a * square * series), excess - a * logarithm)


def factorial_remainder(xp: Namespace, a: Array) -> Array:
    """Return `log(a!) - a * log(a) + a` for a positive `a`."""
    is_large = a >= STIRLING_FROM
    small, large = xp.where(is_large, 1.0, a), xp.where(is_large, a, float(STIRLING_FROM))
    of_large = (xp.log(large) + math.log(2 * math.pi)) * 0.5 + stirling_correction(large)
    return xp.where(is_large, of_large, prims.gammaln(xp, small + 1) - small * (xp.log(small) - 1))


def log1p_of_quotient(xp: Namespace, a: Array, b: Array) -> Array:
    """Return `log1p(a / b)` for a positive `b`, also where the quotient or its derivative leaves the range."""
    is_apart = a * FORMAT[name_of(xp, a)].eps > b
    top, bottom = xp.where(is_apart, a + b, 1.0), xp.where(is_apart, b, 1.0)
    return xp.where(is_apart, xp.log(top) - xp.log(bottom), xp.log1p(a / xp.where(is_apart, 1.0, b)))


def log_rising(xp: Namespace, b: Array, a: Array) -> Array:
    """Return `gammaln(b + a) - gammaln(b) - a * log(b + 10)`, with an error in proportion to a small `a`."""
    z, excess = b + STIRLING_FROM, a / (b + 1)
    for step in range(2, STIRLING_FROM):
        excess = excess + a / (b + step) * (excess + 1)
    # The divided difference of Stirling's correction, as a polynomial in the two inverses.
    u, v = 1 / z, 1 / (z + a)
    partial, slope = STIRLING[-1], xp.zeros_like(v)
    for term in STIRLING[-2::-1]:
        slope, partial = slope * (v * v) + partial, partial * (u * u) + term
    correction = -a * u * v * (partial + v * (u + v) * slope)
    # Where the share underflows, nothing would be left to cancel `a`.
    share, eps = a / z, FORMAT[name_of(xp, a)].eps
    main = xp.where(share < eps * eps, share * (a - 1) * 0.5, (z + a - 0.5) * xp.log1p(share) - a)
    return main + correction - xp.log1p(excess) - log1p_of_quotient(xp, a, b)
