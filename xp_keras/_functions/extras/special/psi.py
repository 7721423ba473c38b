"""The digamma function."""

import math
from typing import NamedTuple

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import COMPLEX, REAL_PART
from xp_keras._core.typing import Array, Namespace
from xp_keras._functions.extras.special.evaluation import in_full_precision, polynomial
from xp_keras._functions.extras.special.gamma import BERNOULLI
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.lists import as_array
from xp_keras._operands.promotion import floating

#: From here on, two terms of the asymptotic series are exact to rounding.
_LARGE = 1e8
#: Further from the real axis, the derivative of `cot(pi * z)` is 0 in every dtype.
_FLAT = 120.0


class _Plan(NamedTuple):
    #: The dtype's nearest number to the positive root, and the function's value there.
    root: float
    at_root: float
    #: How far the recurrence moves an argument before the asymptotic series takes it.
    steps: int
    #: The series' divided difference between `1 / (root + steps)` and `u`, as a polynomial in `u`.
    difference: list[float]


def _plan(root: float, at_root: float, steps: int, terms: int) -> _Plan:
    # log(x) - digamma(x) as a polynomial in 1 / x, from the first power on.
    series = [0.5]
    for k, number in enumerate(BERNOULLI[:terms], 1):
        series += [number / (2 * k), 0.0]
    difference = [
        math.fsum([term / (root + steps) ** power for power, term in enumerate(series[first:])])
        for first in range(2 * terms)
    ]
    return _Plan(root, at_root, steps, difference)


_PLANS = {
    "float32": _plan(1.4616321325302124, -1.203605254910667e-08, 5, 3),
    "float64": _plan(1.4616321449683622, -9.241265521729427e-17, 10, 7),
}


@public("z")
def digamma(z: Array, /, *, xp: Namespace) -> Array:
    """Return the derivative of the gamma function's logarithm, for real or complex `z`.

    >>> round(xp.special.digamma(xp.asarray(1.0)).item(), 4)
    -0.5772
    """
    z = floating(xp, as_array(xp, z))
    return _of_complex(xp, z) if name_of(xp, z) in COMPLEX else in_full_precision(xp, prims.digamma, z)


def _of_right_half(xp: Namespace, z: Array) -> Array:
    """Sum the difference from the value at the root. Its terms have one sign, so the root costs no digits."""
    name = name_of(xp, z)
    root, at_root, steps, difference = _PLANS[REAL_PART.get(name, name)]
    is_large = xp.abs(z) > _LARGE
    large, z = xp.where(is_large, z, _LARGE), xp.where(is_large, 1.0, z)
    inverse = 1 / (z + steps)
    slope = inverse * polynomial(inverse, difference) / (root + steps)
    for step in range(steps - 1, -1, -1):
        slope = slope + 1 / (root + step) / (z + step if step else z)
    offset = z - root
    moderate = offset * slope + xp.log1p(offset / (root + steps)) + at_root
    return xp.where(is_large, xp.log(large) - 0.5 / large, moderate)


def _cotangent(xp: Namespace, reduced: Array, is_wanted: Array) -> Array:
    """Return `pi * cot(pi * z)`, from `z` less the nearest integer."""
    angle = xp.where(is_wanted, reduced, 0.5) * math.pi
    return math.pi * xp.cos(angle) / xp.sin(angle)


def _reflected(xp: Namespace, z: Array, is_left: Array, cotangent: Array) -> Array:
    right = _of_right_half(xp, xp.where(is_left, 1 - z, z))
    return xp.where(is_left, right - cotangent, right)


@prims.digamma.generic_body
def _digamma(x: Array, *, xp: Namespace) -> Array:
    is_negative, whole = x < 0, xp.round(x)
    is_pole = is_negative & (x == whole)
    cotangent = _cotangent(xp, x - whole, is_negative & ~is_pole)
    return xp.where(is_pole, math.nan, _reflected(xp, x, is_negative, cotangent))


def _of_complex(xp: Namespace, z: Array) -> Array:
    x, y = xp.real(z), xp.imag(z)
    whole = xp.round(x)
    is_pole = (x <= 0) & (x == whole) & (y == 0)
    is_left, is_far = x < 0, xp.abs(y) > 1
    reduced = prims.complex(xp, xp.where(is_left, x - whole, 0.5), xp.clip(y, -_FLAT, _FLAT))
    # Away from the real axis, the two terms of the quotient's derivative would cancel.
    turn = prims.complex(xp, xp.zeros_like(y), xp.where(y < 0, -math.pi, xp.full_like(y, math.pi)))
    decay = xp.exp(xp.where(is_far, reduced * turn * 2, -1.0))
    cotangent = xp.where(is_far, turn - turn * 2 / (1 - decay), _cotangent(xp, reduced, ~(is_far | is_pole)))
    return xp.where(is_pole, complex(math.nan, math.nan), _reflected(xp, xp.where(is_pole, 1.0, z), is_left, cotangent))


@public("z")
def psi(z: Array, /, *, xp: Namespace) -> Array:
    """SciPy's other name for `digamma`.

    >>> round(xp.special.psi(xp.asarray(1.0)).item(), 4)
    -0.5772
    """
    return xp.special.digamma(z)
