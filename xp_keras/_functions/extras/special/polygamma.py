"""The derivatives of the digamma function."""

import math

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.typing import Array, Namespace, Scalar
from xp_keras._functions.extras.special.evaluation import real_argument
from xp_keras._functions.extras.special.gamma import BERNOULLI, gamma_of_positive
from xp_keras._operands.cases import is_needed, where_needed
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.lists import array_beside, lists_to_arrays
from xp_keras._operands.promotion import arrays_and_scalars, cast, widen_half

#: The terms that are summed, those of the Euler-Maclaurin formula for the rest, and the last factorial that is finite.
_PLANS = {"float32": (6, 4, 34), "float64": (12, 7, 170)}


def _magnitude(xp: Namespace, n: Array, x: Array) -> Array:
    """Return `n! * zeta(n + 1, x)` for a positive `x`, as a multiple of its first term."""
    (direct, corrections, greatest), s = _PLANS[name_of(xp, x)], n + 1
    total: Array = 1.0
    for k in range(1, direct):
        total = total + xp.exp(-s * xp.log1p(k / x))
    # The bound acts only where the rest is nothing beside the first term.
    end = xp.maximum(x + direct, s * 0.1)
    rest: Array = 0.0
    for k in range(corrections, 0, -1):
        rest = (rest * ((s + (2 * k - 1)) / end * ((s + 2 * k) / end))) + BERNOULLI[k - 1] / math.factorial(2 * k)
    total = total + xp.exp(-s * xp.log1p(direct / x)) * (end / n + 0.5 + s / end * rest)
    # Either factor of the first term may leave the range. The root of the power does so only if the term does.
    is_finite = n <= greatest
    root = xp.pow(x, xp.where(is_finite, s, 1.0) * -0.5)
    result = gamma_of_positive(xp, xp.where(is_finite, s, 1.0)) * root * total * root
    return where_needed(
        xp, ~is_finite, lambda: xp.exp(xp.where(is_finite, 0.0, prims.gammaln(xp, s) - s * xp.log(x))) * total, result
    )


@public("x", apart="n")
def polygamma(n: Array | int, x: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return the `n`-th derivative of `digamma` at real `x`, for integers `n` from 0.

    >>> round(xp.special.polygamma(1, xp.asarray(1.0)).item(), 4)  # pi**2 / 6
    1.6449
    """
    n, x = arrays_and_scalars(xp, lists_to_arrays(xp, n, x))
    given = real_argument(xp, x if hasattr(x, "dtype") else array_beside(xp, x, n))
    x = widen_half(xp, given)
    n = prims.detach(xp, cast(xp, real_argument(xp, array_beside(xp, n, x)), x.dtype))
    is_valid, is_first = (n >= 0) & (n == xp.round(n)), n == 0
    n = xp.where(is_valid & ~is_first, n, 1.0)
    sign, is_pole, is_endless = xp.remainder(n, 2) * 2 - 1, (x <= 0) & (x == xp.round(x)), x == math.inf
    is_negative = (x < 0) & ~is_pole
    total = _magnitude(xp, n, xp.where(is_pole | is_endless, 1.0, xp.where(is_negative, 1 - x, x)))
    if is_needed(xp, is_negative):
        # The sum over all integers, less the terms to the left of `x`.
        below, above = (xp.where(is_negative, each, 0.5) for each in (x - xp.floor(x), xp.ceil(x) - x))
        total = xp.where(is_negative, _magnitude(xp, n, below) + sign * _magnitude(xp, n, above) - sign * total, total)
    result = sign * xp.where(is_pole, math.inf, xp.where(is_endless, 0.0, total))
    result = where_needed(xp, is_first, lambda: prims.digamma(xp, xp.where(is_first, x, 1.0)), result)
    return cast(xp, xp.where(is_valid, result, math.nan), given.dtype)
