"""The error function and the normal distribution."""

import math

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._functions.extras.special.evaluation import in_full_precision, polynomial, real_argument
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.promotion import cast, widen_half

# For each dtype: the terms of the power series below 1, and the step and the nodes of the trapezoidal rule above.
# The rule's error is about exp(-(pi / step)**2).
_PLAN = {"float32": (11, 0.7, 6), "float64": (19, 0.5, 12)}
#: Beyond this, erfc is 0 in every dtype.
_VANISHES = 28.0


@public("x")
def erf(x: Array, /, *, xp: Namespace) -> Array:
    """Return the error function of real `x`.

    >>> round(xp.special.erf(xp.asarray(1.0)).item(), 4)
    0.8427
    """
    return in_full_precision(xp, prims.erf, x)


@public("x")
def erfc(x: Array, /, *, xp: Namespace) -> Array:
    """Return `1 - erf(x)`, accurately where that is small.

    >>> round(xp.special.erfc(xp.asarray(5.0)).item() * 1e12, 3)
    1.537
    """
    return in_full_precision(xp, prims.erfc, x)


@public("x")
def ndtr(x: Array, /, *, xp: Namespace) -> Array:
    """Return the probability that a standard normal variable is at most `x`.

    >>> xp.special.ndtr(xp.asarray([0.0, xp.inf])).tolist()
    [0.5, 1.0]
    """
    x = real_argument(xp, x)
    return cast(xp, prims.erfc(xp, widen_half(xp, x) * -math.sqrt(0.5)) / 2, x.dtype)


def _power_series(xp: Namespace, x: Array) -> Array:
    """Return `erf(x)` between -1 and 1."""
    terms = range(_PLAN[name_of(xp, x)][0])
    return x * polynomial(
        x * x, [2 / math.sqrt(math.pi) * (-1) ** k / (math.factorial(k) * (2 * k + 1)) for k in terms]
    )


def erf_near_zero(xp: Namespace, kernel: Kernel, x: Array) -> Array:
    """Mend a `kernel` whose error is small only in absolute terms."""
    is_near = xp.abs(x) < 1
    return xp.where(is_near, _power_series(xp, xp.where(is_near, x, 0.0)), kernel(x))


def _near_and_tail(xp: Namespace, x: Array) -> tuple[Array, Array, Array]:
    """Return where `abs(x)` is at least 1, `erf(x)` for the other elements, and `erfc(abs(x))` for those."""
    _, step, nodes = _PLAN[name_of(xp, x)]
    is_far = xp.abs(x) >= 1
    near, far = xp.where(is_far, 0.0, x), xp.where(is_far, xp.minimum(xp.abs(x), _VANISHES), 1.0)
    # erfc(x) is x exp(-x**2) / pi times the integral of exp(-t**2) / (t**2 + x**2) over all t.
    square = far * far
    total = 0.5 / square
    for k in range(1, nodes + 1):
        total = total + math.exp(-((k * step) ** 2)) / (square + (k * step) ** 2)
    # The integrand's poles add to the rule's sum, as long as they lie within pi / step of the axis.
    reach = math.pi / step
    poles = xp.where(far < reach, 2 / (xp.exp(xp.minimum(far, reach) * (2 * reach)) - 1), 0.0)
    return is_far, _power_series(xp, near), far * total * (2 / reach) * xp.exp(-square) - poles


@prims.erf.generic_body
def _erf(x: Array, *, xp: Namespace) -> Array:
    is_far, near, tail = _near_and_tail(xp, x)
    return xp.where(is_far, xp.where(x < 0, tail - 1, 1 - tail), near)


@prims.erfc.generic_body
def _erfc(x: Array, *, xp: Namespace) -> Array:
    is_far, near, tail = _near_and_tail(xp, x)
    return xp.where(is_far, xp.where(x < 0, 2 - tail, tail), 1 - near)
