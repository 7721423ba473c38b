"""The incomplete beta functions, and Student's and Fisher's distributions."""

import functools
import math

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import FORMAT
from xp_keras._core.typing import Array, Namespace, Scalar
from xp_keras._functions.extras.special import quadrature
from xp_keras._functions.extras.special.evaluation import real_arguments
from xp_keras._functions.extras.special.gamma import STIRLING_FROM, gammaln_of_one_plus
from xp_keras._functions.extras.special.incomplete_gamma import tails_of_series
from xp_keras._functions.extras.special.quadrature import PLANS, SERIES_REACH, SERIES_SHAPE
from xp_keras._functions.extras.special.stirling import deviance, factorial_remainder, log1p_of_quotient, log_rising
from xp_keras._operands.cases import by_cases, in_blocks, is_needed, where_needed
from xp_keras._operands.derivatives import detached
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.promotion import cast, widen_half

_TERMS = {"float32": 21, "float64": 50}
#: With so many degrees of freedom, Student's distribution is the normal one to rounding.
_ENDLESS = 1e25


def _by_series(xp: Namespace, a: Array, b: Array, x: Array, y: Array, side: Array) -> Array:
    total: Array = 0.0
    for n in range(_TERMS[name_of(xp, x)], 0, -1):
        total = (total + 1 / (a + n)) * ((1 - b * (1 / n)) * x)
    scale = log_rising(xp, b, a) - gammaln_of_one_plus(xp, a)
    return tails_of_series(xp, x * (b + STIRLING_FROM), a, scale, a * total, side > 0)


def _by_quadrature(xp: Namespace, a: Array, b: Array, x: Array, y: Array, wanted: Array) -> Array:
    """Integrate from `x` away from the mean, in the logit."""
    plan, total, excess = PLANS[name_of(xp, x)], a + b, x * b - y * a
    side = xp.where(excess < 0, -1.0, xp.ones_like(excess))
    start, own, weight = detached(xp, [excess * side, x, total])

    def fall(s: Array) -> tuple[Array, Array]:
        growth = own * xp.expm1(s * side)
        return start * s + weight * (xp.log1p(growth) - own * side * s), start + weight * side * growth * (1 - own) / (
            1 + growth
        )

    length = quadrature.reach(xp, start, weight * own * (1 - own), fall)
    is_sharp = is_needed(xp, total * x > plan.calm)

    def integrand(s: Array) -> Array:
        growth = x * xp.expm1(s)
        bend = total * (xp.log1p(growth) - x * s)
        if is_sharp:
            is_near = xp.abs(s) < plan.near
            rest = quadrature.line_less_log1p(xp, xp.where(is_near, growth, 0.0), total)
            bend = xp.where(is_near, quadrature.expm1_less_line(xp, s, total * x) - rest, bend)
        return xp.exp(-excess * s - bend)

    integral = length * quadrature.mean_of(xp, integrand, length * side)
    remainders = factorial_remainder(xp, total) - factorial_remainder(xp, a) - factorial_remainder(xp, b)
    density = xp.exp(remainders - deviance(xp, a, x * total, excess) - deviance(xp, b, y * total, -excess))
    tail = density * (a * (b / total) * integral)
    return xp.where(side == wanted, tail, 1 - tail)


def _tail(xp: Namespace, is_upper: bool, a: Array, b: Array, x: Array, y: Array) -> Array:
    """`y` is `1 - x`. Of the two, only the smaller need have all its digits."""
    at_zero, at_one = (a == 0) | (b == math.inf), (b == 0) | (a == math.inf)
    is_valid = (a >= 0) & (b >= 0) & (x >= 0) & (y >= 0) & ~(((a == 0) | (a == math.inf)) & (a == b))
    is_whole = xp.where(at_zero, x > 0, y == 0)
    is_usual = is_valid & ~(at_zero | at_one | ((x == 0) & (a > SERIES_SHAPE)) | ((y == 0) & (b > SERIES_SHAPE)))
    if has_limits := is_needed(xp, ~is_usual):
        a, b, x, y = (xp.where(is_usual, each, 0.5) for each in (a, b, x, y))
    is_mirrored = y < x
    a, b, x, y = (xp.where(is_mirrored, *pair) for pair in ((b, a), (a, b), (y, x), (x, y)))
    side = xp.where(is_mirrored != is_upper, 1.0, -xp.ones_like(x))
    series, integral = (functools.partial(each, xp) for each in (_by_series, _by_quadrature))
    is_short = (a <= SERIES_SHAPE) & (b * x <= SERIES_REACH)
    result = by_cases(
        xp, is_short, series, integral, [a, b, x, y, side], (1.0, 1.0, 0.5, 0.5, 1.0), (4.0, 4.0, 0.5, 0.5, 1.0)
    )
    if not has_limits:
        return result
    return xp.where(is_usual, result, xp.where(is_valid, cast(xp, is_whole != is_upper, x.dtype), math.nan))


def _beta_tail(xp: Namespace, is_upper: bool, *arguments: Array) -> Array:
    given = real_arguments(xp, *arguments)
    a, b, x = (widen_half(xp, each) for each in given)
    limits = FORMAT[name_of(xp, x)]

    def tail(a: Array, b: Array, x: Array) -> Array:
        # Only `b * x` counts here, and terms in proportion to `x` alone would underflow.
        is_apart = (b > limits.eps / limits.smallest_normal) & (x < limits.eps**3)
        if is_needed(xp, is_apart):
            b, x = xp.where(is_apart, b * limits.eps, b), xp.where(is_apart, x * (1 / limits.eps), x)
        return _tail(xp, is_upper, a, b, x, 1 - x)

    return cast(xp, in_blocks(xp, tail, a, b, x), given[0].dtype)


@public("a b x")
def betainc(a: Array | Scalar, b: Array | Scalar, x: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return the regularised incomplete beta function: the chance that a beta variable is at most `x`.

    >>> round(xp.special.betainc(2, 3, xp.asarray(0.5)).item(), 4)
    0.6875
    """
    return _beta_tail(xp, False, a, b, x)


@public("a b x")
def betaincc(a: Array | Scalar, b: Array | Scalar, x: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `1 - betainc(a, b, x)`, accurately where that is small.

    >>> round(xp.special.betaincc(2, 3, xp.asarray(0.5)).item(), 4)
    0.3125
    """
    return _beta_tail(xp, True, a, b, x)


def _student(xp: Namespace, df: Array, t: Array) -> Array:
    is_valid, eps = df > 0, FORMAT[name_of(xp, t)].eps
    df = xp.where(is_valid, xp.minimum(df, _ENDLESS), 1.0)
    # Near 0 the square of `t` has no derivative to give, and far out it overflows.
    is_central, is_far = t * t * (1 + 1 / df) < math.sqrt(eps), (xp.abs(t) * eps > xp.sqrt(df)) & (df < 40)
    is_endless = xp.isinf(t * t) | (is_far & xp.isinf(t))
    square = xp.square(xp.where(is_central | is_far | is_endless, 1.0, t))
    tail = _tail(xp, False, df * 0.5, xp.full_like(df, 0.5), df / (df + square), square / (df + square)) * 0.5

    def scale(df: Array) -> Array:
        """Return the density at 0 over the root of `df`, with no pole at 0 whose derivative would have to cancel."""
        middle = df * 0.5 + 0.5
        falling = xp.exp(-log_rising(xp, middle, xp.full_like(df, 0.5)))
        return falling / xp.sqrt((middle + STIRLING_FROM) * (4 * math.pi))

    def central() -> Array:
        near, own = xp.where(is_central, t, 0.0), xp.where(is_central, df, 1.0)
        return 0.5 + scale(own) * xp.sqrt(own) * near * (1 - (1 + 1 / own) * near * near * (1 / 6))

    def far() -> Array:
        size, own = (xp.where(is_far & xp.isfinite(t), each, 1.0) for each in (xp.abs(t), df))
        # In two factors, since `root / size` can underflow where its power is near 1.
        root, half = xp.sqrt(own), xp.sqrt(size)
        return scale(own) * xp.pow(root / half, own) * xp.pow(half, -own)

    tail = where_needed(xp, is_far & xp.isfinite(t), far, xp.where(is_endless, 0.0, tail))
    return xp.where(is_valid, where_needed(xp, is_central, central, xp.where(t < 0, tail, 1 - tail)), math.nan)


@public("df t")
def stdtr(df: Array | Scalar, t: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return the chance that Student's variable with `df` degrees of freedom is at most `t`.

    >>> round(xp.special.stdtr(1, xp.asarray(1.0)).item(), 4)
    0.75
    """
    df, t = real_arguments(xp, df, t)
    return cast(xp, in_blocks(xp, functools.partial(_student, xp), widen_half(xp, df), widen_half(xp, t)), t.dtype)


def _bounded(xp: Namespace, own: Array, other: Array) -> Array:
    """Bound a shape where, beside the other, a larger one would give the same distribution to rounding."""
    scale, least = FORMAT[name_of(xp, own)].eps ** 3, xp.maximum(prims.detach(xp, other), 1.0)
    is_endless = own * scale > least
    return xp.where(is_endless, xp.where(is_endless, least, 1.0) / scale, own)


def _fisher(xp: Namespace, is_upper: bool, dfn: Array, dfd: Array, x: Array) -> Array:
    is_valid = (dfn > 0) & (dfd > 0) & (x >= 0) & ((xp.isfinite(dfn) & xp.isfinite(dfd)) | (x == math.inf))
    is_inner, limits = is_valid & (x > 0) & (x < math.inf), FORMAT[name_of(xp, x)]
    a, b = (xp.where(is_valid & (x < math.inf), each * 0.5, 1.0) for each in (dfn, dfd))
    a, b = _bounded(xp, a, b), _bounded(xp, b, a)
    # The odds are `x * a / b`, which may overflow. The larger of these two terms is of ordinary size.
    is_large = x > 1
    factor, divisor = xp.where(is_large | ~is_valid, 1.0, x), xp.where(is_large & is_inner, x, 1.0)
    size = prims.detach(xp, xp.maximum(a * factor, b / divisor))
    size = xp.where(is_inner & ((size < 1) | (size * limits.eps > 1)), size, 1.0)
    first, second = a / size * factor, xp.where(x == math.inf, 0.0, b / size / divisor)
    is_mirrored = second < first
    is_lost = xp.minimum(first, second) < xp.maximum(first, second) * (limits.smallest_normal / limits.eps)
    is_far = is_inner & is_lost & (xp.where(is_mirrored, b, a) <= SERIES_SHAPE)
    first, second = (xp.where(is_far, 1.0, each) for each in (first, second))
    tail = _tail(xp, is_upper, a, b, first / (first + second), second / (first + second))

    def far() -> Array:
        """Take the series' first terms, without the odds: they underflow where their power need not."""
        own, other = (xp.where(is_far, xp.where(is_mirrored, *pair), 1.0) for pair in ((b, a), (a, b)))
        scale = log_rising(xp, other, own) - gammaln_of_one_plus(xp, own)
        scale = scale + own * (xp.log(own) + log1p_of_quotient(xp, xp.full_like(other, STIRLING_FROM), other))
        power, is_curved = xp.where(is_mirrored, -own, own), is_far & ~is_mirrored & (own >= 1)
        # The second term is lost in the value, but where the first is linear it has all of the curvature.
        series = -own * own / (own + 1) * (1 + own / xp.where(is_curved, other, 1.0)) * xp.where(is_curved, x, 0.0)
        return tails_of_series(xp, xp.where(is_far, x, 0.5), power, scale, series, is_mirrored != is_upper)

    return xp.where(is_valid, where_needed(xp, is_far, far, tail), math.nan)


def _fisher_tail(xp: Namespace, is_upper: bool, *arguments: Array) -> Array:
    given = real_arguments(xp, *arguments)
    wide = [widen_half(xp, each) for each in given]
    return cast(xp, in_blocks(xp, functools.partial(_fisher, xp, is_upper), *wide), given[0].dtype)


@public("dfn dfd x")
def fdtr(dfn: Array | Scalar, dfd: Array | Scalar, x: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return the chance that an F variable with `dfn` and `dfd` degrees of freedom is at most `x`.

    >>> round(xp.special.fdtr(2, 2, xp.asarray(3.0)).item(), 4)
    0.75
    """
    return _fisher_tail(xp, False, dfn, dfd, x)


@public("dfn dfd x")
def fdtrc(dfn: Array | Scalar, dfd: Array | Scalar, x: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `1 - fdtr(dfn, dfd, x)`, accurately where that is small.

    >>> round(xp.special.fdtrc(2, 2, xp.asarray(3.0)).item(), 4)
    0.25
    """
    return _fisher_tail(xp, True, dfn, dfd, x)
