"""The modified Bessel functions of the first kind, of the orders 0 and 1."""

import math

from xp_keras._core.declaration import public
from xp_keras._core.typing import Array, Namespace
from xp_keras._functions.extras.special.evaluation import polynomial, real_argument
from xp_keras._operands.cases import by_cases
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.promotion import cast, widen_half

# For each dtype: where the series change, and how many terms the power and the asymptotic one need.
_PLANS = {"float32": (8.0, 16, 12), "float64": (20.0, 37, 24)}


def bessel(xp: Namespace, order: int, given: Array, *, is_scaled: bool) -> Array:
    x = widen_half(xp, given)
    threshold, near_terms, far_terms = _PLANS[name_of(xp, x)]

    def near(x: Array) -> Array:
        # In eighths, no coefficient underflows.
        terms = [16**k / math.factorial(k) / math.factorial(k + order) for k in range(near_terms)]
        series = polynomial(xp.square(x * 0.125), terms)
        series = series * (x * 0.5) if order else series
        return series * xp.exp(-xp.abs(x)) if is_scaled else series

    def far(x: Array) -> Array:
        size, ratios = xp.abs(x), [((2 * k - 1) ** 2 - 4 * order) / (8 * k) for k in range(1, far_terms)]
        series = polynomial(1 / size, [math.prod(ratios[:k]) / math.sqrt(2 * math.pi) for k in range(far_terms)])
        scaled = (series * xp.sign(x) if order else series) / xp.sqrt(size)
        # The exponential overflows before the result does.
        return scaled if is_scaled else xp.exp(size * 0.5) * scaled * xp.exp(size * 0.5)

    return cast(xp, by_cases(xp, xp.abs(x) <= threshold, near, far, [x], (0.0,), (threshold,)), given.dtype)


@public("x")
def i0e(x: Array, /, *, xp: Namespace) -> Array:
    """Return `exp(-abs(x)) * i0(x)`, which does not overflow.

    >>> round(xp.special.i0e(xp.asarray(1000.0)).item(), 5)
    0.01262
    """
    return bessel(xp, 0, real_argument(xp, x), is_scaled=True)


@public("x")
def i1(x: Array, /, *, xp: Namespace) -> Array:
    """Return the modified Bessel function of the first kind and order 1.

    >>> round(xp.special.i1(xp.asarray(1.0)).item(), 4)
    0.5652
    """
    return bessel(xp, 1, real_argument(xp, x), is_scaled=False)


@public("x")
def i1e(x: Array, /, *, xp: Namespace) -> Array:
    """Return `exp(-abs(x)) * i1(x)`, which does not overflow.

    >>> round(xp.special.i1e(xp.asarray(1000.0)).item(), 5)
    0.01261
    """
    return bessel(xp, 1, real_argument(xp, x), is_scaled=True)
