"""Kernels with the derivatives that `grad` promises at ties and kinks, for backends that choose others."""

from xp_keras import _primitives as prims
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._derived.floats import unit_sign


def abs(x: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    """The slope at 0 is 1."""
    return xp.where(x == 0, x - prims.detach(xp, x), kernel(x))


def copysign(x1: Array, x2: Array, *, xp: Namespace) -> Array:
    return xp.abs(x1) * unit_sign(xp, x2)


def extreme_of_pair(x1: Array, x2: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    """Equal operands get half each."""
    return xp.where(x1 == x2, x1 * 0.5 + x2 * 0.5, kernel(x1, x2))
