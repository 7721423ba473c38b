"""Complex arithmetic on the real and the imaginary parts, for a backend that has no complex type."""

from xp_keras import _primitives as prims
from xp_keras._core.dtypes import COMPLEX, REAL_PART
from xp_keras._core.typing import Array, DType, Namespace
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.promotion import cast

PRIMITIVES = ("astype", "conj", "equal", "not_equal", "multiply", "matmul", "sqrt", "pow")
#: Those that `complex_math` completes.
IN_A_QUADRANT = ("asinh", "acos", "acosh", "atanh", "tanh")


def astype(x: Array, *, dtype: DType, xp: Namespace) -> Array:
    name = xp._backend.dtypes.names[dtype]
    if name not in COMPLEX:
        return xp.not_equal(x, 0)
    part = xp._backend.dtypes.by_name[REAL_PART[name]]
    if name_of(xp, x) in COMPLEX:
        return prims.complex(xp, cast(xp, xp.real(x), part), cast(xp, xp.imag(x), part))
    return prims.complex(xp, cast(xp, x, part), xp.zeros((), dtype=part))


def conj(z: Array, *, xp: Namespace) -> Array:
    return prims.complex(xp, xp.real(z), -xp.imag(z))


def equal(z1: Array, z2: Array, *, xp: Namespace) -> Array:
    return (xp.real(z1) == xp.real(z2)) & (xp.imag(z1) == xp.imag(z2))


def not_equal(z1: Array, z2: Array, *, xp: Namespace) -> Array:
    return ~equal(z1, z2, xp=xp)


def multiply(z1: Array, z2: Array, *, xp: Namespace) -> Array:
    a, b, c, d = xp.real(z1), xp.imag(z1), xp.real(z2), xp.imag(z2)
    return prims.complex(xp, a * c - b * d, a * d + b * c)


def matmul(z1: Array, z2: Array, *, xp: Namespace) -> Array:
    a, b, c, d = xp.real(z1), xp.imag(z1), xp.real(z2), xp.imag(z2)
    return prims.complex(xp, xp.matmul(a, c) - xp.matmul(b, d), xp.matmul(a, d) + xp.matmul(b, c))


def sqrt(z: Array, *, xp: Namespace) -> Array:
    """Find the larger part of the root first, since the formula for the smaller one would cancel."""
    x, y = xp.real(z), xp.imag(z)
    larger = xp.sqrt(xp.abs(x) / 2 + xp.hypot(x / 2, y / 2))
    smaller = xp.where(xp.isinf(y), xp.inf, xp.abs(y) / xp.where(larger == 0, 1.0, 2 * larger))
    larger = xp.where(xp.isinf(y), xp.inf, larger)
    return prims.complex(xp, xp.where(x < 0, smaller, larger), xp.copysign(xp.where(x < 0, larger, smaller), y))


# Kernels for finite numbers in the quadrant or half plane that `complex_math` hands them. The formulas are Kahan's.


def _root(xp: Namespace, real: Array, imag: Array) -> tuple[Array, Array]:
    root = sqrt(prims.complex(xp, real, imag), xp=xp)
    return xp.real(root), xp.imag(root)


def asinh(z: Array, *, xp: Namespace) -> Array:
    x, y = xp.real(z), xp.imag(z)
    (a, b), (c, d) = _root(xp, 1 + y, x), _root(xp, 1 - y, x)
    return prims.complex(xp, xp.asinh(a * d + b * c), xp.atan2(y, a * c + b * d))


def acos(z: Array, *, xp: Namespace) -> Array:
    x, y = xp.real(z), xp.imag(z)
    (a, b), (c, d) = _root(xp, 1 - x, y), _root(xp, 1 + x, y)
    return prims.complex(xp, 2 * xp.atan2(a, c), -xp.asinh(b * c + a * d))


def acosh(z: Array, *, xp: Namespace) -> Array:
    angle = acos(z, xp=xp)
    return prims.complex(xp, -xp.imag(angle), xp.real(angle))


def atanh(z: Array, *, xp: Namespace) -> Array:
    x, y = xp.real(z), xp.imag(z)
    near, scale = xp.hypot(1 - x, y), xp.maximum(xp.maximum(x, y), 1)
    real = xp.where(near < 0.5, (xp.log(xp.hypot(1 + x, y)) - xp.log(near)) / 2, xp.log1p(x / near / near * 4) / 4)
    angle = xp.atan2(y / scale * 2 / scale, (1 - x) / scale * ((1 + x) / scale) - xp.square(y / scale))
    return prims.complex(xp, real, angle / 2)


def tanh(z: Array, *, xp: Namespace) -> Array:
    along, across, damping = xp.tanh(xp.real(z)), xp.tan(xp.imag(z)), 1 / xp.cosh(xp.real(z))
    scale = 1 + xp.square(along * across)
    return prims.complex(xp, along * (1 + across * across) / scale, across * damping * damping / scale)


def pow(z1: Array, z2: Array, *, xp: Namespace) -> Array:
    return xp.exp(z2 * xp.log(z1))
