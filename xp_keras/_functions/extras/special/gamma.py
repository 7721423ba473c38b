"""The gamma function, and its logarithm."""

import math

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import COMPLEX, FORMAT
from xp_keras._core.errors import error
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._functions.extras.special.evaluation import in_full_precision, polynomial, real_argument
from xp_keras._operands.cases import by_cases, is_needed
from xp_keras._operands.checks import is_seen
from xp_keras._operands.creation import iota
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.lists import as_array
from xp_keras._operands.promotion import cast, floating, widen_half

_EULER = 0.5772156649015329
#: The Bernoulli numbers of even index, from the second.
BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6)
STIRLING = [number / ((2 * k + 2) * (2 * k + 1)) for k, number in enumerate(BERNOULLI)]
STIRLING_FROM = 10


def _zeta_less_one(s: int) -> float:
    """Sum `n**-s` from n = 2, with the Euler-Maclaurin formula for the tail."""
    end = 12
    tail = [
        number / math.factorial(2 * k + 2) * math.prod(range(s, s + 2 * k + 1)) * end ** (-s - 2 * k - 1)
        for k, number in enumerate(BERNOULLI)
    ]
    return math.fsum([*[n**-s for n in range(2, end)], end ** (1 - s) / (s - 1), end**-s / 2, *tail])


#: The Taylor series of `gammaln(2 + z) / z`, whose terms fall by 4 each for z up to a half.
_ABOUT_TWO = [1 - _EULER, *[(-1) ** k * _zeta_less_one(k) / k for k in range(2, 28)]]
_OVERFLOWS = {"float32": 36.0, "float64": 172.0}
_TERMS = {"float32": 12, "float64": len(_ABOUT_TWO)}


@public("x")
def gammaln(x: Array, /, *, xp: Namespace) -> Array:
    """Return the logarithm of the gamma function's magnitude, for real `x`.

    >>> round(xp.special.gammaln(xp.asarray(5.0)).item(), 4)  # log(24)
    3.1781
    """
    x = real_argument(xp, x)
    return xp.where(xp.isinf(x), x, in_full_precision(xp, prims.gammaln, x))


def _of_small(xp: Namespace, x: Array) -> Array:
    """Step from `2 + z` to `x`, which keeps the relative accuracy at the zeros, 1 and 2."""
    whole, z, factors = _from_two(xp, x)
    below_two = xp.log1p(xp.where(whole < 2, z, 0.0)) + xp.log(xp.where(whole < 1, x, 1.0))
    return _about_two(xp, z) + xp.log(factors) - below_two


def _from_two(xp: Namespace, x: Array) -> tuple[Array, Array, Array]:
    """Return the nearest integer, the rest `z`, and the product of the factors from `2 + z` up to `x`."""
    whole = xp.round(x)
    z = x - whole
    factors = xp.where(whole > 2, z + 2, 1.0)
    for step in range(3, STIRLING_FROM):
        factors = factors * xp.where(whole > step, z + step, 1.0)
    return whole, z, factors


def _about_two(xp: Namespace, z: Array) -> Array:
    return z * polynomial(z, _ABOUT_TWO[: _TERMS[name_of(xp, z)]])


def gammaln_of_one_plus(xp: Namespace, a: Array) -> Array:
    """Keep the digits of a small positive `a`, which the sum would lose."""
    near = xp.where(a < 0.5, a, 0.0)
    return xp.where(a < 0.5, _about_two(xp, near) - xp.log1p(near), prims.gammaln(xp, a + 1))


def gammaln_near_zeros(x: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    """Correct a kernel whose error does not shrink with its values about 1 and 2."""
    is_near = (x > 0.5) & (x < 3.5)
    near = xp.where(is_near, x, 2.0)
    z = near - xp.round(near)
    # One step of the recurrence leads from 2 + z to its neighbours. Rounding takes 1.5 and 2.5 to 2.
    is_below = near < 1.5
    step = xp.log1p(xp.where(is_below, z, xp.where(near > 2.5, z + 1, 0.0)))
    return xp.where(is_near, _about_two(xp, z) + xp.where(is_below, -step, step), kernel(x))


def stirling_correction(x: Array) -> Array:
    """Return what Stirling's formula lacks of `gammaln(x)`, from `STIRLING_FROM` on."""
    inverse = 1 / x
    return inverse * polynomial(inverse * inverse, STIRLING)


def _of_large(xp: Namespace, x: Array) -> Array:
    return (x - 0.5) * (xp.log(x) - 1) + (stirling_correction(x) + (math.log(2 * math.pi) - 1) / 2)


@prims.gammaln.generic_body
def _gammaln(x: Array, *, xp: Namespace) -> Array:
    size = xp.abs(x)
    is_large = size >= STIRLING_FROM
    small, large = xp.where(is_large, 1.0, size), xp.where(is_large, size, float(STIRLING_FROM))
    positive = xp.where(is_large, _of_large(xp, large), _of_small(xp, small))
    # The reflection formula, with the sine's argument reduced exactly.
    sine = xp.sin(xp.where(x < 0, xp.abs(x - xp.round(x)), 0.5) * math.pi)
    reflected = -xp.log(sine / math.pi) - xp.log(size) - positive
    return xp.where(x < 0, xp.where(sine == 0, math.inf, reflected), positive)


def gamma_of_positive(xp: Namespace, x: Array) -> Array:
    """It also holds from -1/2 on. The exponential of `gammaln` would lose three digits."""

    def small(x: Array) -> Array:
        whole, z, factors = _from_two(xp, x)
        return xp.exp(_about_two(xp, z)) * factors / (xp.where(whole < 2, z + 1, 1.0) * xp.where(whole < 1, x, 1.0))

    def large(x: Array) -> Array:
        # Beyond the bound all overflows. The power does so before the result, and its root does not.
        x = xp.minimum(x, _OVERFLOWS[name_of(xp, x)])
        root = xp.pow(x, x * 0.5 - 0.25)
        result = root * xp.exp(-x) * (xp.exp(stirling_correction(x)) * math.sqrt(2 * math.pi)) * root
        fixed = prims.detach(xp, result)
        is_factorial = (x == xp.round(x)) & (x < 18)
        return result + xp.where(is_factorial, xp.round(fixed) - fixed, 0.0)

    return by_cases(xp, x < STIRLING_FROM, small, large, [x], (1.0,), (float(STIRLING_FROM),))


def _is_odd(xp: Namespace, whole: Array) -> Array:
    return xp.floor(whole * 0.5) * 2 != whole


def _gamma_of_real(xp: Namespace, x: Array) -> Array:
    is_left, whole = x < -0.5, xp.round(x)
    if not is_needed(xp, is_left):
        return gamma_of_positive(xp, x)
    is_pole = is_left & (x == whole)
    right = gamma_of_positive(xp, xp.where(is_left, -x, x))
    sine = xp.sin(xp.where(is_left & ~is_pole, x - whole, 0.5) * math.pi)
    factor = xp.where(_is_odd(xp, whole), math.pi, -math.pi * xp.ones_like(x)) / (sine * xp.where(is_left, x, 1.0))
    return xp.where(is_left, xp.where(is_pole, math.nan, factor / xp.where(is_left, right, 1.0)), right)


def _complex_parts(xp: Namespace, z: Array) -> tuple[Array, Array, Array]:
    """Return `gamma(z)` as an exponent, a factor and a divisor, for a `z` that is no pole."""
    x, y = xp.real(z), xp.imag(z)
    is_left, whole = x < 0, xp.round(x)
    right = xp.where(is_left, 1 - z, z)
    is_small = xp.abs(right) < STIRLING_FROM
    factors = xp.where(is_small, right, 1.0)
    for step in range(1, STIRLING_FROM):
        factors = factors * xp.where(is_small, right + step, 1.0)
    logarithm = _of_large(xp, xp.where(is_small, right + STIRLING_FROM, right))
    angle = prims.complex(xp, xp.where(is_left, x - whole, 0.5), y) * math.pi
    # Away from the real axis the sine grows as an exponential, which goes into the exponent.
    is_far, turn = xp.abs(y) > 1, xp.where(y < 0, -1j, xp.full_like(z, 1j))
    fall = xp.where(is_far, angle * turn, 0.0)
    sine = xp.where(is_far, turn * 0.5 * (1 - xp.exp(fall * 2)), xp.sin(xp.where(is_far, 0.0, angle)))
    return (
        xp.where(is_left, fall - logarithm, logarithm),
        xp.where(is_left, factors * math.pi, 1.0),
        xp.where(is_left, xp.where(_is_odd(xp, whole), -sine, sine), factors),
    )


def _gamma_of_complex(xp: Namespace, z: Array) -> Array:
    x = xp.real(z)
    is_pole = (x <= 0) & (x == xp.round(x)) & (xp.imag(z) == 0)
    exponent, factor, divisor = _complex_parts(xp, xp.where(is_pole, 1.0, z))
    return xp.where(is_pole, complex(math.nan, math.nan), xp.divide(xp.exp(exponent) * factor, divisor))


def _gamma(z: Array, *, xp: Namespace) -> tuple[Array]:
    return ((_gamma_of_complex if name_of(xp, z) in COMPLEX else _gamma_of_real)(xp, z),)


def _logarithm(xp: Namespace, z: Array) -> Array:
    """Return a logarithm of `gamma(z)`, but for a constant."""
    if name_of(xp, z) not in COMPLEX:
        return prims.gammaln(xp, z)
    exponent, factor, divisor = _complex_parts(xp, z)
    return exponent + xp.log(factor) - xp.log(divisor)


def _by_logarithm(z: Array, *, xp: Namespace) -> tuple[Array]:
    """Multiply the value by a 1 that has the derivatives. Those of its own factors leave the range before it does."""
    (value,) = _gamma(prims.detach(xp, z), xp=xp)
    is_finite = xp.isfinite(value)
    logarithm = _logarithm(xp, xp.where(is_finite, z, 1.0))
    usual = xp.where(is_finite, value, 0.0) * xp.exp(logarithm - prims.detach(xp, logarithm))
    # Elsewhere the slope is infinite. As two finite factors, it still gives 0 under a mask.
    x = prims.detach(xp, xp.real(z))
    steep = xp.where(xp.isnan(x), x, cast(xp, ~is_finite, x.dtype) * FORMAT[name_of(xp, x)].max)
    is_rising = (x > 1) | _is_odd(xp, xp.where(xp.isfinite(x), x, 0.0))
    return (xp.where(is_finite, usual, xp.where(is_finite, 0.0, z) * steep * xp.where(is_rising, steep, -steep)),)


@public("z")
def gamma(z: Array, /, *, xp: Namespace) -> Array:
    """Return the gamma function of real or complex `z`, which is NaN at the negative integers.

    >>> xp.special.gamma(xp.asarray([1.0, 5.0])).tolist()
    [1.0, 24.0]
    """
    z = floating(xp, as_array(xp, z))
    (value,) = prims.differentiate_as(xp, widen_half(xp, z), compute=_gamma, formula=_by_logarithm)
    return cast(xp, value, z.dtype)


@public("x")
def gammasgn(x: Array, /, *, xp: Namespace) -> Array:
    """Return the sign of the gamma function of real `x`.

    >>> xp.special.gammasgn(xp.asarray([-0.5, 0.5])).tolist()
    [-1.0, 1.0]
    """
    x = real_argument(xp, x)
    whole = xp.floor(x)
    sign = xp.where(xp.signbit(x) & ((x == 0) | _is_odd(xp, whole)), -1.0, xp.ones_like(x))
    return xp.where(xp.isnan(x) | ((x < 0) & (x == whole)), math.nan, sign)


@public("a")
def multigammaln(a: Array, d: int, *, xp: Namespace) -> Array:
    """Return the logarithm of the gamma function of dimension `d`, for `a` above `(d - 1) / 2`.

    >>> round(xp.special.multigammaln(xp.asarray(3.0), 2).item(), 4)
    1.5502
    """
    given = real_argument(xp, a)
    if getattr(d, "ndim", 0) or d != int(d) or d < 0:
        raise error(ValueError, f"d must be one integer from 0, not {d}.")
    a, d = widen_half(xp, given), int(d)
    is_wrong = a <= (d - 1) / 2
    if is_seen(xp, is_wrong):
        raise error(ValueError, f"a must be greater than (d - 1) / 2, which is {(d - 1) / 2}.")
    terms = prims.gammaln(xp, xp.expand_dims(a, -1) - cast(xp, iota(xp, d, a), a.dtype) * 0.5)
    total = xp.sum(terms, axis=-1) + d * (d - 1) / 4 * math.log(math.pi)
    return cast(xp, xp.where(is_wrong, math.nan, xp.where(a == math.inf, a, total)), given.dtype)
