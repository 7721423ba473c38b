"""The far tails of the normal distribution: its logarithm, and the scaled error function."""

import math

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import COMPLEX, REAL_PART
from xp_keras._core.typing import Array, Namespace
from xp_keras._functions.extras.special.evaluation import polynomial
from xp_keras._operands.cases import is_needed
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.lists import as_array
from xp_keras._operands.promotion import cast, floating, widen_half

_ROOT_OF_HALF = math.sqrt(0.5)
#: Where the continued fraction takes over, and the terms that it needs from there on.
_FRACTIONS = {"float32": (4.0, 9), "float64": (6.0, 20)}
#: Beyond this, the other tail's probability is 0 in every dtype.
_CERTAIN = 40.0


def _weideman(terms: int) -> tuple[float, list[float]]:
    """Return the scale and the coefficients of Weideman's series for `exp(z**2) erfc(z)`."""
    scale = math.sqrt(terms * _ROOT_OF_HALF)
    angles = [math.pi * k / (2 * terms) for k in range(1 - 2 * terms, 2 * terms)]
    squares = [(scale * math.tan(angle / 2)) ** 2 for angle in angles]
    samples = [(angle, math.exp(-t) * (scale**2 + t)) for angle, t in zip(angles, squares, strict=True)]
    sums = [math.fsum([value * math.cos(n * angle) for angle, value in samples]) for n in range(1, terms + 1)]
    return scale, [each / (2 * terms) for each in sums]


_SERIES = {"float32": _weideman(20), "float64": _weideman(42)}


@public("x")
def log_ndtr(x: Array, /, *, xp: Namespace) -> Array:
    """Return `log(ndtr(x))`, accurately in both tails. For complex `x` it is the principal logarithm.

    >>> round(xp.special.log_ndtr(xp.asarray(-100.0)).item(), 1)
    -5005.5
    """
    x = floating(xp, as_array(xp, x))
    return _of_complex(xp, x) if name_of(xp, x) in COMPLEX else cast(xp, _of_real(xp, widen_half(xp, x)), x.dtype)


def _of_real(xp: Namespace, x: Array) -> Array:
    start, terms = _FRACTIONS[name_of(xp, x)]
    is_far, is_positive = x < -start, x > 0
    near, far = xp.where(is_far | (x > _CERTAIN), _CERTAIN, x), xp.where(is_far, -x, start)
    tail = prims.erfc(xp, xp.where(is_positive | is_far, near, -near) * _ROOT_OF_HALF) * 0.5
    central = xp.where(is_positive, xp.log1p(-tail), xp.log(xp.where(is_positive | is_far, 1.0, tail)))
    # Laplace's continued fraction for the ratio of the density to the tail's probability
    ratio = far
    for k in range(terms, 0, -1):
        ratio = far + k / ratio
    return xp.where(is_far, far * -0.5 * far - (xp.log(ratio) + math.log(2 * math.pi) / 2), central)


def _erfcx_of_right_half(xp: Namespace, z: Array) -> Array:
    scale, coefficients = _SERIES[REAL_PART.get(name_of(xp, z), name_of(xp, z))]
    inverse = 1 / (scale + z)
    return inverse * (inverse * polynomial(inverse * (2 * scale) - 1, coefficients) + 1 / math.sqrt(math.pi))


@public("x")
def erfcx(x: Array, /, *, xp: Namespace) -> Array:
    """Return `exp(x**2) * erfc(x)` for real or complex `x`, also where those factors leave the dtype's range.

    >>> round(xp.special.erfcx(xp.asarray(100.0)).item(), 6)
    0.005642
    """
    given = floating(xp, as_array(xp, x))
    z = widen_half(xp, given)
    is_left = xp.real(z) < 0
    if not is_needed(xp, is_left):
        return cast(xp, _erfcx_of_right_half(xp, z), given.dtype)
    right, left = _erfcx_of_right_half(xp, xp.where(is_left, -z, z)), xp.where(is_left, z, 0.0)
    if name_of(xp, z) in COMPLEX:
        x, y = xp.real(left), xp.imag(left)
        square = prims.complex(xp, (x - y) * (x + y), x * y * 2)
    else:
        square = left * left
    return cast(xp, xp.where(is_left, xp.exp(square) * 2 - right, right), given.dtype)


def _log_of_left_half(xp: Namespace, z: Array) -> Array:
    """Return a logarithm of `ndtr(z)`, on any branch, for a real part that is not positive."""
    scaled = _erfcx_of_right_half(xp, z * -_ROOT_OF_HALF)
    x, y = xp.real(z), xp.imag(z)
    return xp.add(xp.log(scaled * 0.5), prims.complex(xp, (y - x) * 0.5 * (y + x), -x * y))


def _of_complex(xp: Namespace, z: Array) -> Array:
    # At the ends of the real axis, the real function's limits hold.
    is_right = xp.real(z) > 0
    is_end = xp.isinf(xp.real(z)) & ((xp.imag(z) == 0) | (is_right & xp.isfinite(xp.imag(z))))
    tail = _log_of_left_half(xp, xp.where(is_end, 0.0, xp.where(is_right, -z, z)))
    # On the right it is log(1 - exp(tail)), from which a large exponential is factored out.
    is_large = xp.real(tail) > 0
    is_lost = xp.abs(xp.real(tail)) > _CERTAIN**2 / 2
    power = xp.exp(xp.where(is_right & ~is_lost, xp.where(is_large, -tail, tail), -1.0))
    rest = xp.where(is_lost, 0.0, xp.log1p(-power))
    result = xp.where(is_right, xp.where(is_large, rest + tail + math.pi * 1j, rest), tail)
    turned = xp.imag(result)
    angle = prims.detach(xp, turned)
    # Only an angle so large that it has no digits left can miss the range. Its slope is still 1.
    angle = xp.clip(angle - xp.round(angle / (2 * math.pi)) * (2 * math.pi), -math.pi, math.pi)
    nothing = prims.detach(xp, xp.where(xp.isfinite(turned), turned, 0.0)) - turned
    principal = prims.complex(xp, xp.real(result), angle - nothing)
    return xp.where(is_end, xp.where(is_right, 0.0, z), principal)
