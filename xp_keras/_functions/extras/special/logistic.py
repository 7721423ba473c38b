"""Probabilities and their logarithms."""

import math
from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import COMPLEX
from xp_keras._core.shapes import is_empty
from xp_keras._core.typing import Array, Axes, Kernel, Namespace, Scalar
from xp_keras._functions.extras.special.evaluation import floating_arguments, in_full_precision, real_argument
from xp_keras._functions.standard.statistics import reduce
from xp_keras._operands.dtypes import name_of, real_dtype
from xp_keras._operands.lists import lists_to_arrays
from xp_keras._operands.promotion import cast, promote_floating, widen_half


@public("x")
def expit(x: Array, /, *, xp: Namespace) -> Array:
    """Return the logistic sigmoid, `1 / (1 + exp(-x))`.

    >>> xp.special.expit(xp.asarray([-xp.inf, 0.0])).tolist()
    [0.0, 0.5]
    """
    return in_full_precision(xp, prims.expit, x)


@prims.expit.generic_body
def _expit(x: Array, *, xp: Namespace) -> Array:
    is_negative = x < 0
    small = xp.exp(xp.where(is_negative, x, -x))
    return xp.where(is_negative, small, 1.0) / (small + 1)


@public("x")
def log_expit(x: Array, /, *, xp: Namespace) -> Array:
    """Return `log(expit(x))`, accurately in both tails.

    >>> xp.special.log_expit(xp.asarray([-1000.0])).tolist()
    [-1000.0]
    """
    x = real_argument(xp, x)
    wide = widen_half(xp, x)
    is_negative = wide < 0
    rest = xp.log1p(xp.exp(xp.where(is_negative, wide, -wide)))
    return cast(xp, xp.where(is_negative, wide, 0.0) - rest, x.dtype)


@public("x")
def logit(x: Array, /, *, xp: Namespace) -> Array:
    """Return `log(x / (1 - x))`, the inverse of `expit`.

    >>> xp.special.logit(xp.asarray([0.5])).tolist()
    [0.0]
    """
    x = real_argument(xp, x)
    p = widen_half(xp, x)
    # Around a half, the odds are near 1 and their logarithm would lose digits.
    is_central = xp.abs(p - 0.5) < 0.25
    central = xp.atanh(xp.where(is_central, p * 2 - 1, 0.0)) * 2
    return cast(xp, xp.where(is_central, central, xp.log(p / (1 - p))), x.dtype)


@public("x y")
def xlogy(x: Array | Scalar, y: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x * log(y)`, which is 0 where `x` is 0, unless `y` is NaN.

    >>> xp.special.xlogy(xp.asarray([0.0, 2.0]), xp.asarray([0.0, 1.0])).tolist()
    [0.0, 0.0]
    """
    x, y = promote_floating(xp, *lists_to_arrays(xp, x, y))
    return _times_logarithm(xp, x, y, xp.log, 0.0)


@public("x y")
def xlog1py(x: Array | Scalar, y: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x * log1p(y)`, which is 0 where `x` is 0, unless `y` is NaN.

    >>> xp.special.xlog1py(xp.asarray([0.0, 2.0]), xp.asarray([-1.0, 0.0])).tolist()
    [0.0, 0.0]
    """
    x, y = floating_arguments(xp, x, y)
    return _times_logarithm(xp, x, y, xp.log1p, -1.0)


def _times_logarithm(xp: Namespace, x: Array, y: Array, logarithm: Kernel, pole: float) -> Array:
    factor, argument = widen_half(xp, x), widen_half(xp, y)
    # Only an argument without a finite logarithm is replaced, so that the gradient for `x` stays right.
    is_regular = xp.isfinite(argument) & (argument != pole if name_of(xp, y) in COMPLEX else argument > pole)
    is_void = xp.logical_and(factor == 0, xp.logical_not(is_regular | xp.isnan(argument)))
    return cast(xp, xp.multiply(factor, logarithm(xp.where(is_void, 1.0, argument))), x.dtype)


def _peak(xp: Namespace, x: Array, axis: Axes) -> Array:
    """Return the greatest real part, with kept axes. Results do not depend on it, so it carries no gradient."""
    real = xp.real(x) if name_of(xp, x) in COMPLEX else x
    # The primitive does not fail on a dynamic axis that turns out to be empty, where any shift will do.
    peak = (
        xp.max(real, axis, keepdims=True, initial=-math.inf) if is_empty(x) else reduce(xp, prims.max, real, axis, True)
    )
    return prims.detach(xp, peak)


def _log_of_sum(xp: Namespace, shifted: Array, axis: Axes, keepdims: bool) -> Array:
    """Return `log(sum(exp(shifted)))`. Terms of 1 are summed apart, so that they do not absorb the small ones."""
    terms = xp.exp(shifted)
    if name_of(xp, shifted) in COMPLEX:
        return xp.log(xp.sum(terms, axis, keepdims=keepdims))
    is_top = shifted == 0
    top = xp.sum(xp.where(is_top, terms, 0.0), axis, keepdims=keepdims)
    return xp.log1p((top - 1) + xp.sum(xp.where(is_top, 0.0, terms), axis, keepdims=keepdims))


@public("a", apart="b")
def logsumexp(
    a: Array, axis: Axes = None, b: Array = None, keepdims: bool = False, return_sign: bool = False, *, xp: Namespace
) -> Any:
    """Return `log(sum(b * exp(a)))` without overflow; with `return_sign`, that of the magnitude, and the sign.

    >>> round(xp.special.logsumexp(xp.asarray([1000.0, 1000.0])).item(), 2)
    1000.69
    """
    given = xp.broadcast_arrays(*promote_floating(xp, *lists_to_arrays(xp, a, *[] if b is None else [b])))
    a, *weights = (widen_half(xp, xp.atleast_1d(x)) for x in given)
    # An element without weight takes no part, even if it is infinite or NaN.
    peak = _peak(xp, xp.where(weights[0] == 0, -math.inf, a) if weights else a, axis)
    shift = xp.where(xp.isfinite(peak), peak, 0.0)
    shifted = xp.subtract(a, shift)
    shift = shift if keepdims else xp.squeeze(shift, axis if axis is not None else tuple(range(a.ndim)))
    if not weights and not return_sign:
        return cast(xp, xp.add(_log_of_sum(xp, shifted, axis, keepdims), shift), given[0].dtype)
    if weights:
        overflows = (weights[0] == 0) & xp.logical_not(xp.real(shifted) < 80)
        total = xp.sum(weights[0] * xp.exp(xp.where(overflows, 0.0, shifted)), axis, keepdims=keepdims)
    else:
        total = xp.sum(xp.exp(shifted), axis, keepdims=keepdims)
    if not return_sign:
        return cast(xp, xp.add(xp.log(total), shift), given[0].dtype)
    return cast(xp, xp.log(xp.abs(total)) + shift, real_dtype(xp, given[0])), cast(xp, xp.sign(total), given[0].dtype)


@public("x")
def softmax(x: Array, axis: Axes = None, *, xp: Namespace) -> Array:
    """Return `exp(x)` divided by its sum along `axis`; by default, as in SciPy, over all axes.

    >>> xp.special.softmax(xp.asarray([[0.0, 0.0], [1000.0, -xp.inf]]), axis=1).tolist()
    [[0.5, 0.5], [1.0, 0.0]]
    """
    x = real_argument(xp, x)
    wide = widen_half(xp, x)
    terms = xp.exp(wide - _peak(xp, wide, axis))
    return cast(xp, terms / xp.sum(terms, axis, keepdims=True), x.dtype)


@public("x")
def log_softmax(x: Array, axis: Axes = None, *, xp: Namespace) -> Array:
    """Return the logarithm of `softmax`, without underflow on the way.

    >>> xp.special.log_softmax(xp.asarray([1000.0, 0.0])).tolist()
    [0.0, -1000.0]
    """
    x = real_argument(xp, x)
    wide = widen_half(xp, x)
    peak = _peak(xp, wide, axis)
    shifted = wide - xp.where(xp.isfinite(peak), peak, 0.0)
    return cast(xp, shifted - _log_of_sum(xp, shifted, axis, True), x.dtype)
