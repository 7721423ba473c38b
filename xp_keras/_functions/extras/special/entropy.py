"""The terms of entropies."""

import math

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import FORMAT
from xp_keras._core.typing import Array, Namespace, Scalar
from xp_keras._functions.extras.special.evaluation import real_argument, real_arguments
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.promotion import cast, widen_half


@public("x")
def entr(x: Array, /, *, xp: Namespace) -> Array:
    """Return `-x * log(x)`, which is 0 at 0 and minus infinity below. At 0 its gradient is 0.

    >>> xp.special.entr(xp.asarray([0.0, -1.0])).tolist()
    [0.0, -inf]
    """
    x = real_argument(xp, x)
    wide = widen_half(xp, x)
    is_outside = wide <= 0
    p = xp.where(is_outside, 1.0, wide)
    return cast(xp, xp.where(wide < 0, -math.inf, xp.where(is_outside, 0.0, -p * xp.log(p))), x.dtype)


@public("x y")
def rel_entr(x: Array | Scalar, y: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x * log(x / y)` for positive numbers, 0 where `x` is 0 and `y` is not negative, and else infinity.

    Where `x` is 0, its gradient is 0.

    >>> xp.special.rel_entr(xp.asarray([0.0, 0.5, 0.5]), xp.asarray([0.0, 0.5, 0.0])).tolist()
    [0.0, 0.0, inf]
    """
    given = real_arguments(xp, x, y)
    x, y = (widen_half(xp, each) for each in given)
    is_outside = xp.logical_or(x <= 0, y <= 0) & ~(xp.isnan(x) | xp.isnan(y))
    p, q = xp.where(is_outside, 1.0, x), xp.where(is_outside, 1.0, y)
    inside = p * _log_of_ratio(xp, p, q)
    return cast(xp, xp.where(is_outside & ((x != 0) | (y < 0)), math.inf, inside), given[0].dtype)


def _log_of_ratio(xp: Namespace, x: Array, y: Array) -> Array:
    # Beyond this ratio, the two logarithms differ too much to cancel.
    limit = FORMAT[name_of(xp, x)].max ** 0.25
    is_moderate = (x / limit < y) & (y / limit < x)
    p, q = xp.where(is_moderate, x, 1.0), xp.where(is_moderate, y, 1.0)
    # A quotient's derivative squares the divisor, which is therefore brought near 1.
    scale = 1 / xp.clip(prims.detach(xp, q), limit**-3, limit**3)
    is_below_half, divisor = p < q * 0.5, q * scale
    excess = xp.where(is_below_half, 0.0, p - q) * scale / divisor
    moderate = xp.where(is_below_half, xp.log(p * scale / divisor), xp.log1p(excess))
    return xp.where(is_moderate, moderate, xp.log(x) - xp.log(y))
