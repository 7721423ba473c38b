"""Complex functions with the special values and branch cuts of C99, Annex G."""

import math
from collections.abc import Callable

from xp_keras import _primitives as prims
from xp_keras._core.dtypes import FORMAT
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._derived.floats import sign_zeros, unit_sign
from xp_keras._operands.dtypes import name_of
from xp_keras._primitives.primitive import Primitive

_Parts = tuple[Array, Array]
_NAN, _INF = math.nan, math.inf


def _parts(xp: Namespace, z: Array) -> _Parts:
    return xp.real(z), xp.imag(z)


def _join(xp: Namespace, real: Array, imag: Array) -> Array:
    return prims.complex(xp, real, imag)


def _product(xp: Namespace, size: Array, factor: Array) -> Array:
    """Multiply, letting a zero `factor` win over an infinite or NaN `size`."""
    return xp.where((factor == 0) & ~xp.isfinite(size), unit_sign(xp, size), size) * factor


def _overflow_limit(xp: Namespace, x: Array) -> float:
    return math.log(FORMAT[name_of(xp, x)].max) - 1


def _exp_parts(xp: Namespace, x: Array, y: Array) -> _Parts:
    # exp(x) can overflow although its product with a sine does not, so it comes in two halves.
    is_large = x > _overflow_limit(xp, x)
    first = xp.exp(xp.where(is_large, x / 2, x))
    second = xp.where(is_large, first, 1.0)
    no_angle = ~xp.isfinite(y)
    real = first * xp.cos(y) * second
    imag = _product(xp, second, _product(xp, first, xp.sin(y)))
    real = xp.where(no_angle & xp.isinf(x), first, real)
    return real, xp.where(no_angle & (x == -_INF), 0.0, imag)


def exp(z: Array, *, xp: Namespace) -> Array:
    return _join(xp, *_exp_parts(xp, *_parts(xp, z)))


def expm1(z: Array, *, xp: Namespace) -> Array:
    x, y = _parts(xp, z)
    real, imag = _exp_parts(xp, x, y)
    is_small = (xp.abs(x) < 1) & ((x != 0) | (y != 0))
    near_zero = xp.expm1(xp.where(is_small, x, 0.0)) * xp.cos(y) - 2 * xp.square(xp.sin(y / 2))
    return _join(xp, xp.where(is_small, near_zero, real - 1), imag)


def _hyperbolic(xp: Namespace, z: Array, *, odd: bool) -> Array:
    """Return sinh(z) if `odd`, else cosh(z)."""
    x, y = _parts(xp, z)
    is_large = xp.abs(x) > _overflow_limit(xp, x)
    moderate = xp.where(is_large, 0.0, x)
    half = xp.exp(xp.where(is_large, xp.abs(x) / 2, 0.0))
    sinh_x = xp.where(is_large, unit_sign(xp, x) * half / 2, xp.sinh(moderate))
    cosh_x = xp.where(is_large, half / 2, xp.cosh(moderate))
    with_cos, with_sin = (sinh_x, cosh_x) if odd else (cosh_x, sinh_x)
    real, imag = with_cos * xp.cos(y) * half, _product(xp, half, _product(xp, with_sin, xp.sin(y)))
    no_angle = ~xp.isfinite(y)
    real = xp.where(no_angle & (xp.isinf(x) | (with_cos == 0)), with_cos, real)
    return _join(xp, real, xp.where(no_angle & (with_sin == 0), with_sin, imag))


def sinh(z: Array, *, xp: Namespace) -> Array:
    return _hyperbolic(xp, z, odd=True)


def cosh(z: Array, *, xp: Namespace) -> Array:
    return _hyperbolic(xp, z, odd=False)


def _log_modulus(xp: Namespace, x: Array, y: Array) -> Array:
    largest = FORMAT[name_of(xp, x)].max
    is_huge = (xp.abs(x) > largest / 2) | (xp.abs(y) > largest / 2)
    modulus = xp.hypot(xp.where(is_huge, x / 2, x), xp.where(is_huge, y / 2, y))
    near_one = (modulus > 0.7) & (modulus < 1.4)
    a, b = xp.where(near_one, x, 1.0), xp.where(near_one, y, 0.0)
    excess = xp.where(xp.abs(a) > xp.abs(b), (a - 1) * (a + 1) + b * b, (b - 1) * (b + 1) + a * a)
    return xp.where(near_one, xp.log1p(excess) / 2, xp.log(modulus) + xp.where(is_huge, math.log(2), xp.zeros_like(x)))


def log(z: Array, *, xp: Namespace) -> Array:
    x, y = _parts(xp, z)
    return _join(xp, _log_modulus(xp, x, y), xp.atan2(y, x))


def log1p(z: Array, *, xp: Namespace) -> Array:
    x, y = _parts(xp, z)
    is_small = (xp.abs(x) < 0.5) & (xp.abs(y) < 0.5)
    a, b = xp.where(is_small, x, 0.0), xp.where(is_small, y, 0.0)
    real = xp.where(is_small, xp.log1p(a * (2 + a) + b * b) / 2, _log_modulus(xp, x + 1, y))
    return _join(xp, real, xp.atan2(y, x + 1))


def modulus(z: Array, *, xp: Namespace) -> Array:
    return xp.hypot(*_parts(xp, z))


def sign(z: Array, *, xp: Namespace) -> Array:
    x, y = _parts(xp, z)
    # One infinite part decides the direction; two, or a NaN, leave none.
    is_infinite = xp.isinf(x) != xp.isinf(y)
    x, y = (xp.where(is_infinite & ~xp.isnan(p), xp.where(xp.isinf(p), unit_sign(xp, p), 0.0), p) for p in (x, y))
    longer = prims.detach(xp, xp.maximum(xp.abs(x), xp.abs(y)))
    is_zero = longer == 0
    shrink = xp.where(longer > 1, 0.25, xp.ones_like(x))
    x, y = x * shrink, y * shrink
    length = xp.where(xp.isinf(longer), _NAN, xp.hypot(xp.where(is_zero, 1.0, x), y))
    return xp.where(is_zero, 0, _join(xp, xp.divide(x, length), xp.divide(y, length)))


def _by_symmetry(
    xp: Namespace, z: Array, kernel: Kernel, limit: Callable[[Array, Array], _Parts], *, odd: bool
) -> Array:
    """Evaluate in the upper half plane, or its right half if `odd`, and mirror the result back.

    `kernel` sees finite input only, on the side of each cut where it is right; `limit` gives the rest.
    """
    x, y = _parts(xp, z)
    x_sign, y_sign = unit_sign(xp, x) if odd else 1.0, unit_sign(xp, y)
    x, y = x * x_sign, y * y_sign
    finite = xp.isfinite(x) & xp.isfinite(y)
    real, imag = _parts(xp, kernel(_join(xp, xp.where(finite, x, 0.5), xp.where(finite, y, 0.5))))
    real_limit, imag_limit = limit(prims.detach(xp, x), prims.detach(xp, y))
    return _join(xp, xp.where(finite, real, real_limit) * x_sign, xp.where(finite, imag, imag_limit) * y_sign)


def _where_else_nan(xp: Namespace, condition: Array, value: float, like: Array) -> Array:
    return xp.where(condition, value, xp.full_like(like, _NAN))


def _is_infinite(xp: Namespace, x: Array, y: Array) -> Array:
    return xp.isinf(x) | xp.isinf(y)


def sqrt(z: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    def limit(x: Array, y: Array) -> _Parts:
        zero_or_nan = _where_else_nan(xp, xp.isinf(x) & xp.isfinite(y), 0.0, x)
        return xp.where((x == _INF) | xp.isinf(y), _INF, zero_or_nan), xp.where(
            (x == -_INF) | xp.isinf(y), _INF, zero_or_nan
        )

    def from_origin(w: Array) -> Array:
        return xp.where(w == 0, 0, kernel(w))

    return _by_symmetry(xp, z, from_origin, limit, odd=False)


def asinh(z: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    def limit(x: Array, y: Array) -> _Parts:
        return _where_else_nan(xp, _is_infinite(xp, x, y), _INF, x), xp.where(y == 0, 0.0, xp.atan2(y, x))

    return _by_symmetry(xp, z, kernel, limit, odd=True)


def _angle_of_acos(xp: Namespace, x: Array, y: Array) -> Array:
    return xp.where(x == 0, math.pi / 2, xp.atan2(y, x))


def acos(z: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    def limit(x: Array, y: Array) -> _Parts:
        return _angle_of_acos(xp, x, y), _where_else_nan(xp, _is_infinite(xp, x, y), -_INF, x)

    return _by_symmetry(xp, z, kernel, limit, odd=False)


def acos_sign(z: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    real, imag = _parts(xp, kernel(z))
    return _join(xp, real, sign_zeros(xp, imag, -unit_sign(xp, xp.imag(z))))


def acosh(z: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    def limit(x: Array, y: Array) -> _Parts:
        return _where_else_nan(xp, _is_infinite(xp, x, y), _INF, x), _angle_of_acos(xp, x, y)

    return _by_symmetry(xp, z, kernel, limit, odd=False)


def atanh(z: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    def limit(x: Array, y: Array) -> _Parts:
        infinite = _is_infinite(xp, x, y)
        return _where_else_nan(xp, infinite | (x == 0), 0.0, x), _where_else_nan(
            xp, infinite & ~xp.isnan(y), math.pi / 2, x
        )

    return _by_symmetry(xp, z, kernel, limit, odd=True)


def atanh_near_zero(z: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    is_near = xp.abs(z) < 0.5
    x, y = _parts(xp, xp.where(is_near, z, 0))
    real, imag = xp.log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4, xp.atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2
    return xp.where(is_near, _join(xp, real, imag), kernel(z))


def tanh(z: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    def limit(x: Array, y: Array) -> _Parts:
        angle = xp.where(xp.isfinite(y), y, 0.0)
        zero = xp.copysign(xp.zeros_like(y), xp.sin(angle) * xp.cos(angle))
        real = xp.where(xp.isinf(x), 1.0, _where_else_nan(xp, x == 0, 0.0, x))
        return real, xp.where(xp.isinf(x) | (y == 0), zero, _NAN)

    return _by_symmetry(xp, z, kernel, limit, odd=True)


def _times_i(xp: Namespace, z: Array) -> Array:
    x, y = _parts(xp, z)
    return _join(xp, -y, x)


def _rotated(hyperbolic: Primitive) -> Kernel:
    """Return the function `-i f(iz)`, the circular twin of a hyperbolic `f`."""

    def circular(z: Array, *, xp: Namespace) -> Array:
        real, imag = _parts(xp, hyperbolic(xp, _times_i(xp, z)))
        return _join(xp, imag, -real)

    return circular


sin, tan, asin, atan = map(_rotated, (prims.sinh, prims.tanh, prims.asinh, prims.atanh))


def cos(z: Array, *, xp: Namespace) -> Array:
    return xp.cosh(_times_i(xp, z))


def divide(z1: Array, z2: Array, *, xp: Namespace) -> Array:
    """Divide by Smith's method, as NumPy does, which squares nothing and so does not overflow."""
    (a, b), (c, d) = _parts(xp, z1), _parts(xp, z2)
    real_leads = xp.abs(c) >= xp.abs(d)
    major, minor = xp.where(real_leads, c, d), xp.where(real_leads, d, c)
    is_zero = (c == 0) & (d == 0)
    ratio = minor / xp.where(is_zero, 1.0, major)
    scale = xp.where(is_zero, 0.0, major + minor * ratio)
    real = xp.where(is_zero, a, xp.where(real_leads, a + b * ratio, a * ratio + b))
    imag = xp.where(is_zero, b, xp.where(real_leads, b - a * ratio, b * ratio - a))
    return _join(xp, real / scale, imag / scale)


def pow_by_logarithm(z1: Array, z2: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    """Mend a `kernel` that multiplies a power of the modulus by an exponential of the angle.

    It keeps more digits for real exponents, and its derivative holds where the power itself is out of range.
    """
    (length, angle), (c, d) = _parts(xp, xp.log(prims.detach(xp, z1))), _parts(xp, prims.detach(xp, z2))
    limit = math.log(FORMAT[name_of(xp, c)].max)
    is_beyond = (xp.abs(c * length - d * angle) > limit) & (xp.abs(d * angle) < limit / 2)
    is_plain = (d == 0) | (z1 == 1) | is_beyond
    by_logarithm = xp.exp(xp.where(is_plain, 1, z2) * xp.log(xp.where(is_plain, 1, z1)))
    return xp.where(is_plain, kernel(xp.where(is_plain, z1, 1), z2), by_logarithm)


def pow_at_zero(z1: Array, z2: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    is_zero = z1 == 0
    at_zero = xp.where(xp.real(z2) > 0, 0, xp.full_like(z2, complex(_NAN, _NAN)))
    # These are 0 too, and have the derivatives of the two powers that are not flat there.
    change = xp.where(is_zero, z1, 0) - prims.detach(xp, xp.where(is_zero, z1, 0))
    at_zero = xp.where(z2 == 1, change, xp.where(z2 == 2, change * change, at_zero))
    is_one = (z2 == 0) & (is_zero | ~xp.isfinite(z1))
    return xp.where(is_one, 1, xp.where(is_zero, at_zero, kernel(xp.where(is_zero | is_one, 1, z1), z2)))
