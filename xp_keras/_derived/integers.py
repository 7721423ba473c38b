"""Integer arithmetic that wraps and never traps, as NumPy's does."""

import functools
import math

from xp_keras import _primitives as prims
from xp_keras._core.dtypes import BITS, INTEGER_RANGE, SIGNED, signed_twin
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._operands.axes import cut
from xp_keras._operands.checks import can_check
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.promotion import cast
from xp_keras._primitives import shapes


def _traps(xp: Namespace, divisor: Array) -> Array:
    """Mark 0, and also -1, by which the processor cannot divide the least integer."""
    is_zero = xp.equal(divisor, 0)
    return is_zero | xp.equal(divisor, -1) if name_of(xp, divisor) in SIGNED else is_zero


def safe_quotient(x1: Array, x2: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    traps = _traps(xp, x2)
    return xp.where(traps, xp.multiply(x1, x2), kernel(x1, xp.where(traps, 1, x2)))


def safe_remainder(x1: Array, x2: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    return kernel(x1, xp.where(_traps(xp, x2), 1, x2))


def remainder(x1: Array, x2: Array, *, xp: Namespace) -> Array:
    return xp.where(xp.equal(x2, 0), x2, xp.subtract(x1, xp.multiply(xp.floor_divide(x1, x2), x2)))


def fmod(x1: Array, x2: Array, *, xp: Namespace) -> Array:
    rest = xp.remainder(x1, x2)
    return xp.where(xp.not_equal(rest, 0) & (xp.less(x1, 0) != xp.less(x2, 0)), xp.subtract(rest, x2), rest)


def unsigned_quotient(x1: Array, x2: Array, *, xp: Namespace) -> Array:
    """Divide with a signed kernel: halve the dividend, double the quotient, and correct it by one."""
    twin = signed_twin(name_of(xp, x1))
    half, divisor = (
        prims.bitcast(xp, x, dtype=xp._backend.dtypes.by_name[twin]) for x in (xp.bitwise_right_shift(x1, 1), x2)
    )
    estimate = prims.bitcast(xp, xp.where(xp.less(divisor, 0), 0, xp.floor_divide(half, divisor) * 2), dtype=x1.dtype)
    is_short = xp.greater_equal(xp.subtract(x1, xp.multiply(estimate, x2)), x2) & xp.not_equal(x2, 0)
    return xp.add(estimate, cast(xp, is_short, x1.dtype))


def unsigned_right_shift(x1: Array, x2: Array, *, xp: Namespace) -> Array:
    """Shift with a signed kernel, after a first step that clears the top bit."""
    twin = signed_twin(name_of(xp, x1))
    value, count = (prims.bitcast(xp, x, dtype=xp._backend.dtypes.by_name[twin]) for x in (x1, x2))
    shifted = xp.bitwise_right_shift(
        xp.bitwise_and(xp.bitwise_right_shift(value, 1), INTEGER_RANGE[twin][1]), count - 1
    )
    return xp.where(xp.equal(count, 0), x1, prims.bitcast(xp, shifted, dtype=x1.dtype))


def unsigned_power(x1: Array, x2: Array, *, xp: Namespace) -> Array:
    """Raise uint64 with a signed kernel. Once they wrap, powers repeat every 2**62, so a huge exponent can be cut."""
    base, exponent = (prims.bitcast(xp, x, dtype=xp.int64) for x in (x1, x2))
    exponent = xp.where(exponent < 0, exponent & (2**62 - 1) | 2**62, exponent)
    return prims.bitcast(xp, prims.pow(xp, base, exponent), dtype=x1.dtype)


def unsigned_sign(x: Array, *, xp: Namespace) -> Array:
    return cast(xp, xp.not_equal(x, 0), x.dtype)


def _shifts_everything_out(xp: Namespace, count: Array) -> Array:
    return xp.less(count, 0) | xp.greater_equal(count, BITS[name_of(xp, count)])


def long_left_shift(x1: Array, x2: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    return xp.where(_shifts_everything_out(xp, x2), 0, kernel(x1, x2))


def long_right_shift(x1: Array, x2: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    return xp.where(_shifts_everything_out(xp, x2), xp.negative(cast(xp, xp.less(x1, 0), x1.dtype)), kernel(x1, x2))


def power(x1: Array, x2: Array, *, xp: Namespace) -> Array:
    """Square and multiply, for as many bits as the exponents can have."""
    steps = xp._backend.arrays.extent(x2)[1].bit_length() if can_check(xp, x2) else BITS[name_of(xp, x2)]
    result = xp.ones_like(x1)
    for step in range(max(steps, 1)):
        if step:
            x1, x2 = xp.multiply(x1, x1), xp.bitwise_right_shift(x2, 1)
        result = xp.where(xp.equal(xp.bitwise_and(x2, 1), 1), xp.multiply(result, x1), result)
    return result


def matmul(x1: Array, x2: Array, *, xp: Namespace) -> Array:
    """Multiply and add up slabs of the inner axis, which bound the memory."""
    inner, size = x1.shape[-1], math.prod(shapes.product(x1.shape, x2.shape))
    width = max(xp._backend.arrays.block // max(size, 1), 1)

    def part(start: int) -> Array:
        left, right = cut(xp, x1, -1, start, start + width), cut(xp, x2, -2, start, start + width)
        return xp.sum(xp.expand_dims(left, -1) * xp.expand_dims(right, -3), axis=-2, dtype=x1.dtype)

    return functools.reduce(xp.add, map(part, range(0, max(inner, 1), width)))
