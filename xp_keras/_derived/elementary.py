"""Real elementary functions from `exp`, `log`, `sin` and `cos`, for a backend that lacks them and cannot read bits.

They rely on arithmetic that is done as written.
"""

import math

from xp_keras._core.dtypes import FORMAT
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._derived.floats import unit_sign
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.promotion import cast, widen_half

#: Beyond this, 1 is lost beside a float64's square.
_HUGE = 2.0**28


def _split_pi() -> tuple[float, ...]:
    """Return pi as two short parts, whose products with a moderate count are exact, and the rest."""
    first = math.floor(math.pi * 2**30) / 2**30
    # The sine of the float is what that lacks of pi.
    return first, math.pi - first, math.sin(math.pi)


_PARTS_OF_PI = _split_pi()


def signbit(x: Array, *, xp: Namespace) -> Array:
    return (x < 0) | (1 / x < 0)


def copysign(x1: Array, x2: Array, *, xp: Namespace) -> Array:
    return xp.abs(x1) * unit_sign(xp, x2)


def trunc(x: Array, *, xp: Namespace) -> Array:
    return xp.floor(xp.abs(x)) * unit_sign(xp, x)


def log1p(x: Array, *, xp: Namespace) -> Array:
    """Correct the logarithm of the rounded sum by the share of `x` that the rounding kept (Kahan)."""
    total = x + 1
    is_regular = (total != 1) & (total != math.inf)
    return xp.where(is_regular, xp.log(total) * (x / xp.where(is_regular, total - 1, 1.0)), x)


def expm1(x: Array, *, xp: Namespace) -> Array:
    power = xp.exp(x)
    is_near = (xp.abs(x) < 1) & (power != 1)
    corrected = (power - 1) * xp.where(is_near, x / xp.log(xp.where(is_near, power, 2.0)), 1.0)
    return xp.where(power != 1, corrected, x)


def _less_half_turns(xp: Namespace, x: Array, offset: float) -> tuple[Array, Array, Array]:
    """Return where float64 `x` is moderate, `x - (k + offset) * pi` for the nearest whole `k`, and `(-1)**k`."""
    is_moderate = xp.abs(x) < 2.0**19
    turns = xp.round(x / math.pi - offset)
    rest = x
    for part in _PARTS_OF_PI:
        rest = rest - (turns + offset) * part
    return is_moderate, rest, 1 - 2 * (turns - 2 * xp.floor(turns / 2))


def sin_near_zeros(x: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    is_moderate, rest, sign = _less_half_turns(xp, x, 0.0)
    is_reduced = is_moderate & (xp.abs(x) > 2)
    return kernel(xp.where(is_reduced, rest * sign, x))


def cos_near_zeros(x: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    is_moderate, rest, sign = _less_half_turns(xp, x, 0.5)
    return xp.where(is_moderate & (xp.abs(rest) < 0.5), xp.sin(-rest * sign), kernel(x))


def tan(x: Array, *, xp: Namespace) -> Array:
    return xp.sin(x) / xp.cos(x)


def atan(x: Array, *, xp: Namespace) -> Array:
    """Refine the float32 angle by the tangent of what it lacks, which triples its digits."""
    slope = xp.clip(x, -1e30, 1e30)
    angle = cast(xp, xp.atan(cast(xp, slope, xp.float32)), x.dtype)
    sine, cosine = xp.sin(angle), xp.cos(angle)
    return xp.where(x != 0, angle + (slope * cosine - sine) / (cosine + slope * sine), x)


def atan2(y: Array, x: Array, *, xp: Namespace) -> Array:
    rise, run = xp.abs(y), xp.abs(x)
    angle = xp.atan(xp.where(rise == run, xp.sign(rise), rise / run))
    return xp.copysign(xp.where(xp.signbit(x), math.pi - angle, angle), y)


def asin(x: Array, *, xp: Namespace) -> Array:
    return xp.atan(x / xp.sqrt((1 - x) * (1 + x)))


def acos(x: Array, *, xp: Namespace) -> Array:
    return 2 * xp.atan(xp.sqrt(1 - x) / xp.sqrt(1 + x))


def cosh(x: Array, *, xp: Namespace) -> Array:
    # exp(x) overflows before its half does.
    root = xp.exp(xp.abs(x) / 2)
    return root * (root / 2) + 0.5 / (root * root)


def sinh(x: Array, *, xp: Namespace) -> Array:
    is_large = xp.abs(x) > 20
    growth = xp.expm1(xp.where(is_large, 0.0, xp.abs(x)))
    return xp.copysign(xp.where(is_large, xp.cosh(x), (growth + growth / (growth + 1)) / 2), x)


def asinh(x: Array, *, xp: Namespace) -> Array:
    size = xp.abs(x)
    moderate = xp.where(size > _HUGE, 0.0, size)
    square = moderate * moderate
    near = xp.log1p(moderate + square / (1 + xp.sqrt(1 + square)))
    return xp.copysign(xp.where(size > _HUGE, xp.log(size) + math.log(2), near), x)


def acosh(x: Array, *, xp: Namespace) -> Array:
    excess = xp.where(x > _HUGE, 0.0, x - 1)
    return xp.where(x > _HUGE, xp.log(x) + math.log(2), xp.log1p(excess + xp.sqrt(excess) * xp.sqrt(excess + 2)))


def nextafter(x1: Array, x2: Array, *, xp: Namespace) -> Array:
    """Step by a little more than half the spacing, and let rounding finish."""
    own, start, goal = FORMAT[name_of(xp, x1)], widen_half(xp, x1), widen_half(xp, x2)
    wide, size = FORMAT[name_of(xp, start)], xp.abs(start)
    # The step of a tiny number would be subnormal, and so inexact.
    scale = xp.where(size < wide.smallest_normal / wide.eps**2, wide.eps**-3, xp.ones_like(size))
    step = xp.maximum(size * scale * (own.eps / 2 * (1 + own.eps)), scale * (own.smallest_normal * own.eps))
    outwards = (start == 0) | ((goal > start) == (start > 0))
    moved = xp.where(size == math.inf, own.max, (size * scale + xp.where(outwards, step, -step)) / scale)
    stepped = moved * xp.where((start < 0) | ((start == 0) & (goal < 0)), -1.0, xp.ones_like(moved))
    return cast(xp, xp.where((start != goal) & ~xp.isnan(goal), stepped, goal), x1.dtype)
