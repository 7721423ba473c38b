"""Derivatives for elementwise kernels that drop theirs, or leave the dtype's range on the way to them."""

from xp_keras import _primitives as prims
from xp_keras._core.dtypes import FORMAT
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._operands.derivatives import detached, with_slopes
from xp_keras._operands.dtypes import name_of

#: From here on, 1 is lost beside a square even in float64.
_FAR = 2.0**28


def _differentiated_as(xp: Namespace, formula: Kernel, kernel: Kernel, *inputs: Array) -> Array:
    return prims.differentiate_as(
        xp,
        *inputs,
        compute=lambda *inputs, xp: (kernel(*inputs),),
        formula=lambda *inputs, xp: (formula(*inputs),),
    )[0]


def _unit_factor(xp: Namespace, x: Array, y: Array) -> Array:
    """Return a constant factor that brings the longer of the two near 1."""
    limit = 2.0 ** (FORMAT[name_of(xp, x)].max_exponent - 3)
    # XLA would move a divisor out of the squares, so it is clipped last.
    return xp.clip(1 / xp.maximum(*[xp.abs(each) for each in detached(xp, [x, y])]), 1 / limit, limit)


def atan2(x1: Array, x2: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    def at_unit_scale(x1: Array, x2: Array) -> Array:
        factor = _unit_factor(xp, x1, x2)
        return kernel(x1 * factor, x2 * factor)

    return _differentiated_as(xp, at_unit_scale, kernel, x1, x2)


def log(z: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    return _differentiated_as(xp, lambda z: kernel(z * _unit_factor(xp, xp.real(z), xp.imag(z))), kernel, z)


def log1p(z: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    return _differentiated_as(xp, lambda z: xp.log(1 + z), kernel, z)


def _logarithmic(factor: complex, part: str | None = None) -> Kernel:
    """Mend an inverse function whose derivative far out is `factor / x`, times the sign of this `part` of `x`."""

    def mended(x: Array, *, kernel: Kernel, xp: Namespace) -> Array:
        def formula(x: Array) -> Array:
            is_far = xp.abs(x) > _FAR
            far = xp.log(xp.where(is_far, xp.where(xp.real(x) < 0, -x, x), 1.0)) * factor
            if part is not None:
                far = xp.where(xp.signbit(getattr(xp, part)(x)), -far, far)
            return xp.where(is_far, far, kernel(xp.where(is_far, 2.0, x)))

        return _differentiated_as(xp, formula, kernel, x)

    return mended


acosh, asinh = _logarithmic(1), _logarithmic(1, "real")
asin, acos = _logarithmic(1j, "imag"), _logarithmic(-1j, "imag")


def pow(z1: Array, z2: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    """Leave the derivative by the base to `kernel`, and take that by the exponent from our logarithm."""

    def formula(z1: Array, z2: Array) -> Array:
        base, exponent = detached(xp, [z1, z2])
        power = kernel(z1, exponent)
        return power * xp.exp((z2 - exponent) * xp.log(xp.where(xp.isfinite(power), z1, base)))

    return _differentiated_as(xp, formula, kernel, z1, z2)


def nextafter(x1: Array, x2: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    return with_slopes(xp, kernel(*detached(xp, [x1, x2])), [x1], lambda xp, y, x: [1.0])
