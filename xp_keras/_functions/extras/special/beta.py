"""The beta function, and its logarithm."""

import math

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.typing import Array, Namespace, Scalar
from xp_keras._functions.extras.special.evaluation import real_arguments
from xp_keras._functions.extras.special.gamma import STIRLING_FROM, stirling_correction
from xp_keras._operands.dtypes import can_use_float64, dtype_named
from xp_keras._operands.promotion import cast, widen_half

#: Below this integer, SciPy takes no limit and gives infinity.
_LEAST_LIMIT = -(2.0**31)


@public("a b")
def betaln(a: Array | Scalar, b: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `gammaln(a) + gammaln(b) - gammaln(a + b)`, without its cancellation for large arguments.

    >>> round(xp.special.betaln(xp.asarray(1e8), 0.5).item(), 3)
    -8.638
    """
    given = real_arguments(xp, a, b)
    logarithm, is_zero = _logarithm(xp, *_widened(xp, given))
    return cast(xp, xp.where(is_zero, -math.inf, logarithm), given[0].dtype)


@public("a b")
def beta(a: Array | Scalar, b: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `gamma(a) * gamma(b) / gamma(a + b)`, also where those overflow.

    >>> round(xp.special.beta(xp.asarray(2.0), 3.0).item(), 4)
    0.0833
    """
    given = real_arguments(xp, a, b)
    low, high = _widened(xp, given)
    logarithm, is_zero = _logarithm(xp, low, high)
    magnitude = xp.exp(logarithm)
    # Next to a pole, 1 / gamma(x) is gamma(1 - x) * sin(pi * x) / pi.
    total = xp.where(is_zero, low + high, 0.0)
    sine = xp.sin((total - xp.round(total)) * math.pi) / math.pi
    is_slope_held = is_zero & xp.isfinite(magnitude)
    zero = xp.where(is_slope_held, magnitude, 0.0) * xp.where(xp.remainder(total, 2) == 1, -sine, sine)
    sign = xp.special.gammasgn(low) * xp.special.gammasgn(high)
    sign = sign * xp.special.gammasgn(xp.where(is_zero, 1.0, low + high))
    # Where two poles meet, the limit alternates.
    at_poles = xp.where(xp.isfinite(magnitude) & (xp.remainder(high, 2) == 1), -1.0, xp.ones_like(magnitude))
    sign = xp.where(_is_pole(xp, low) | _is_pole(xp, high), at_poles, xp.where(xp.isnan(sign), 1.0, sign))
    return cast(xp, xp.where(is_zero, zero, magnitude) * sign, given[0].dtype)


def _widened(xp: Namespace, given: list[Array]) -> tuple[Array, Array]:
    """Return the two in ascending order, with more digits: for small and for negative ones, the terms do cancel."""
    is_double = can_use_float64(xp, given[0])
    a, b = (cast(xp, x, dtype_named(xp, "float64")) if is_double else widen_half(xp, x) for x in given)
    return _ascending(xp, a, b)


def _logarithm(xp: Namespace, low: Array, high: Array) -> tuple[Array, Array]:
    """Return the logarithm, and where the function is 0. There the logarithm is that of its slope."""
    # Where the poles of the first and the last term meet, the limit is a value at positive arguments.
    is_limit = _is_pole(xp, low) & (low >= _LEAST_LIMIT) & (high > 0) & (high <= -low) & (high == xp.round(high))
    low, high = _ascending(xp, xp.where(is_limit, 1 - (low + high), low), high)
    is_pole, is_endless = _is_pole(xp, low) | _is_pole(xp, high), (high == math.inf) & xp.isfinite(low)
    is_special = is_pole | is_endless
    is_zero = _is_pole(xp, low + high) & ~is_special
    result = _of_ascending(xp, xp.where(is_special, 1.0, low), xp.where(is_special, 1.0, high), is_zero)
    result = xp.where(is_endless, xp.where(low > 0, -high, high), result)
    return xp.where(is_pole, math.inf, result), is_zero


def _ascending(xp: Namespace, a: Array, b: Array) -> tuple[Array, Array]:
    """Unlike `minimum` and `maximum`, this keeps the second derivatives at a tie."""
    is_reversed = xp.greater(a, b)
    return xp.where(is_reversed, b, a), xp.where(is_reversed, a, b)


def _is_pole(xp: Namespace, x: Array) -> Array:
    return (x <= 0) & (x == xp.round(x))


def _of_ascending(xp: Namespace, low: Array, high: Array, is_zero: Array) -> Array:
    """Use Stirling's formula for each large argument, with the terms that would cancel merged."""
    start = float(STIRLING_FROM)
    both_large, one_large = low >= start, (high >= start) & (low + high >= start)
    first = prims.gammaln(xp, xp.where(both_large, 1.0, low))
    total = xp.where(is_zero, 1 - (low + high), low + high)
    second, third = (prims.gammaln(xp, xp.where(one_large, 1.0, x)) for x in (high, total))
    third = xp.where(is_zero, -third, third)
    low, high = xp.where(one_large, low, start), xp.where(one_large, high, start)
    ratio = low / high
    growth = xp.log1p(ratio)
    # A tiny ratio may underflow, and its derivative sooner.
    scaled_growth = xp.where(xp.abs(ratio) < 1e-17, low, high * growth)
    shared = stirling_correction(high) - stirling_correction(low + high) + (growth * 0.5 - scaled_growth)
    moderate, large = xp.where(both_large, 1.0, low), xp.where(both_large, low, start)
    of_one = first + moderate * (1 - xp.log(high) - growth)
    of_both = (
        large * (xp.log(xp.where(both_large, ratio, 1.0)) - growth)
        + (math.log(2 * math.pi) - xp.log(large)) / 2
        + stirling_correction(large)
    )
    return xp.where(one_large, shared + xp.where(both_large, of_both, of_one), first + (second - third))
