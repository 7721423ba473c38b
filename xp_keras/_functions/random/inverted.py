"""The distributions whose quantiles have a formula. From one key, they give JAX's numbers."""

import math

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import FORMAT, INTEGER_RANGE, INTEGRAL
from xp_keras._core.errors import check_choice
from xp_keras._core.shapes import shape_of
from xp_keras._core.transformations import Arrays
from xp_keras._core.typing import Array, DType, Namespace, ShapeLike
from xp_keras._functions.random.parameters import Draw
from xp_keras._functions.random.streams import fractions
from xp_keras._operands.cases import where_needed
from xp_keras._operands.derivatives import detached, with_slopes
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.promotion import cast

_ROOT_OF_HALF = math.sqrt(0.5)
_DIGIT = 4096


def _inside(xp: Namespace, draw: Draw, shape: ShapeLike) -> Array:
    """Return fractions, with half a step in place of 0, whose quantile would be an outlier or infinite."""
    return xp.maximum(fractions(xp, draw.key, draw.shape(shape), draw.working), FORMAT[draw.working].eps / 2)


@public(apart="key")
def exponential(key: Array, shape: ShapeLike = (), dtype: DType | None = None, *, xp: Namespace) -> Array:
    """Return exponential numbers with the mean 1, by default in float32.

    >>> round(xp.random.exponential(xp.random.key(0)).item(), 3)
    2.95
    """
    draw = Draw(xp, key, dtype)
    return draw.result(-xp.log1p(-_inside(xp, draw, shape)))


@public(apart="key")
def laplace(key: Array, shape: ShapeLike = (), dtype: DType | None = None, *, xp: Namespace) -> Array:
    """Return numbers of the density `exp(-abs(x)) / 2`, by default in float32.

    >>> round(xp.random.laplace(xp.random.key(0)).item(), 3)
    -2.257
    """
    draw = Draw(xp, key, dtype)
    signed = _inside(xp, draw, shape) * 2 - 1
    return draw.result(xp.sign(signed) * xp.log1p(-xp.abs(signed)))


@public(apart="key")
def logistic(key: Array, shape: ShapeLike = (), dtype: DType | None = None, *, xp: Namespace) -> Array:
    """Return numbers whose distribution function is `expit`, by default in float32.

    >>> round(xp.random.logistic(xp.random.key(0)).item(), 3)
    2.896
    """
    draw = Draw(xp, key, dtype)
    shares = _inside(xp, draw, shape)
    return draw.result(xp.log(shares / (1 - shares)))


@public(apart="key")
def gumbel(
    key: Array, shape: ShapeLike = (), dtype: DType | None = None, mode: str | None = None, *, xp: Namespace
) -> Array:
    """Return numbers whose distribution function is `exp(-exp(-x))`, by default in float32.

    With `mode="high"`, which takes twice as long, the upper tail has twice the bits.

    >>> round(xp.random.gumbel(xp.random.key(0)).item(), 3)
    2.923
    """
    draw = Draw(xp, key, dtype)
    check_choice("mode", mode, (None, "low", "high"))
    if mode != "high":
        return draw.result(-xp.log(-xp.log(_inside(xp, draw, shape))))
    eps, (coarse, fine) = (
        FORMAT[draw.working].eps,
        xp.unstack(fractions(xp, draw.key, (2, *draw.shape(shape)), draw.working)),
    )
    # Near 1, the fine part would be rounded, and the sum perhaps up to 1.
    refined = xp.where(coarse < 0.5, xp.maximum(coarse + fine * eps, eps * eps / 2), coarse)
    return draw.result(-xp.log(-xp.log1p(-refined)))


@public(apart="key")
def cauchy(key: Array, shape: ShapeLike = (), dtype: DType | None = None, *, xp: Namespace) -> Array:
    """Return numbers of the density `1 / (pi * (1 + x**2))`, by default in float32.

    >>> round(xp.random.cauchy(xp.random.key(0)).item(), 2)
    6.03
    """
    draw = Draw(xp, key, dtype)
    shares = _inside(xp, draw, shape)
    # Each angle is small where its digits matter.
    centred, rest = shares - 0.5, xp.minimum(shares, 1 - shares)
    return draw.result(xp.sin(centred * math.pi) / xp.sin(rest * math.pi))


@public(apart="key sigma")
def lognormal(
    key: Array, sigma: float | Array = 1.0, shape: ShapeLike | None = None, dtype: DType | None = None, *, xp: Namespace
) -> Array:
    """Return `exp(sigma * z)` for standard normal `z`, by default in float32 and in the shape of `sigma`.

    >>> round(xp.random.lognormal(xp.random.key(0)).item(), 3)
    5.066
    """
    draw = Draw(xp, key, dtype)
    sigma = draw.positive(sigma, "sigma", or_zero=True)
    return draw.result(xp.exp(xp.random.normal(draw.key, draw.shape(shape, sigma=sigma), sigma.dtype) * sigma))


def _in_the_left_tail(xp: Namespace, shares: Array, low: Array, high: Array) -> Array:
    """Solve for the logarithm of the probability, which does not underflow, by Newton's method."""
    goal = xp.logaddexp(xp.log1p(-shares) + xp.special.log_ndtr(low), xp.log(shares) + xp.special.log_ndtr(high))
    x = -xp.sqrt(-2 * goal - xp.log(-goal) - math.log(4 * math.pi))
    for _ in range(2):
        ratio = xp.special.erfcx(x * -_ROOT_OF_HALF) * 0.5
        x = x - (xp.log(ratio) - x * x * 0.5 - goal) * ratio * math.sqrt(2 * math.pi)
    return xp.where(xp.isfinite(x), x, high)


def _truncated(xp: Namespace, shares: Array, lower: Array, upper: Array) -> Array:
    is_mirrored = lower > -upper
    shares = xp.where(is_mirrored, 1 - shares, shares)
    low, high = xp.where(is_mirrored, -upper, lower), xp.where(is_mirrored, -lower, upper)
    below, above = (prims.erfc(xp, x * -_ROOT_OF_HALF) for x in (low, high))
    first, last = (prims.erf(xp, x * _ROOT_OF_HALF) for x in (low, high))
    # The error function keeps the digits near 0, and its complement those in the tail.
    centred = first * (1 - shares) + last * shares
    x = xp.where(
        centred > -0.5,
        prims.erfinv(xp, centred) / _ROOT_OF_HALF,
        xp.special.ndtri((below * (1 - shares) + above * shares) * 0.5),
    )
    is_far = high < (-8 if name_of(xp, high) == "float32" else -30)
    x = where_needed(
        xp, is_far, lambda: _in_the_left_tail(xp, shares, xp.minimum(low, -8.0), xp.minimum(high, -8.0)), x
    )
    return xp.clip(xp.where(is_mirrored, -x, x), lower, upper)


def _truncated_slopes(xp: Namespace, x: Array, lower: Array, upper: Array, shares: Array) -> Arrays:
    def slope(bound: Array, weight: Array) -> Array:
        finite = xp.where(xp.isfinite(bound), bound, x)
        return xp.where(xp.isfinite(bound), weight * xp.exp((x - finite) * (x + finite) * 0.5), 0.0)

    return [slope(lower, 1 - shares), slope(upper, shares)]


@public(apart="key lower upper")
def truncated_normal(
    key: Array,
    lower: float | Array,
    upper: float | Array,
    shape: ShapeLike | None = None,
    dtype: DType | None = None,
    *,
    xp: Namespace,
) -> Array:
    """Return standard normal numbers between two bounds, which may be infinite or lie far in a tail.

    >>> round(xp.random.truncated_normal(xp.random.key(0), 20.0, xp.inf).item(), 2)
    20.15
    """
    draw = Draw(xp, key, dtype)
    lower, upper = draw.real(lower, "lower"), draw.real(upper, "upper")
    shares = _inside(xp, draw, draw.shape(shape, lower=lower, upper=upper))
    mended = draw.require(lower < upper, f"lower must be less than upper in {draw.working}.")
    bounds = [mended(lower, -1.0), mended(upper, 1.0)]
    return draw.result(
        with_slopes(xp, _truncated(xp, shares, *detached(xp, bounds)), bounds, _truncated_slopes, [shares])
    )


@public(apart="key p")
def geometric(
    key: Array, p: float | Array, shape: ShapeLike | None = None, dtype: DType | None = None, *, xp: Namespace
) -> Array:
    """Return the number of trials up to the first success, which has the chance `p`, by default in int32.

    >>> xp.random.geometric(xp.random.key(0), 0.01).item()
    6
    """
    draw = Draw(xp, key, dtype, "int32", INTEGRAL)
    (p,) = detached(xp, [draw.real(p, "p")])
    shares = _inside(xp, draw, draw.shape(shape, p=p))
    # No fraction gives more than this many times the mean.
    least = -math.log(FORMAT[draw.working].eps / 4) / INTEGER_RANGE[draw.name][1]
    message = (
        f"p must be at most 1, and at least {least:.2g} for the count to fit {draw.name}. A wider dtype takes less."
    )
    p = draw.require((p >= least) & (p <= 1), message)(p, 1.0)
    rate, integers = -xp.log1p(-xp.where(p == 1, 0.5, p)), xp.int32 if draw.working == "float32" else xp.int64
    failures = xp.where(p == 1, 0.0, -xp.log(shares) / rate)

    def in_two_digits() -> Array:
        # One fraction has too few bits for a long wait. Its remainder is independent of the rest, and gets another.
        others = fractions(xp, xp.random.fold_in(draw.key, 2**32 - 1), shape_of(xp, shares), draw.working)
        remainder = xp.minimum(xp.floor(-xp.log1p(others * xp.expm1(rate * -_DIGIT)) / rate), _DIGIT - 1)
        return cast(xp, xp.floor(failures / _DIGIT), integers) * _DIGIT + cast(xp, remainder, integers)

    is_long = p < FORMAT[draw.working].eps ** 0.5
    with xp._backend.tracing.index_arithmetic():
        return draw.result(where_needed(xp, is_long, in_two_digits, cast(xp, xp.floor(failures), integers)) + 1)
