"""Real floating-point arithmetic, and the simplest generic bodies."""

import math
from collections.abc import Sequence

from xp_keras import _primitives as prims
from xp_keras._core.dtypes import COMPLEX, COMPLEX_OF, FORMAT, INTEGER_RANGE, signed_twin
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._operands.checks import can_check
from xp_keras._operands.dtypes import name_of


def bits_of(xp: Namespace, x: Array) -> Array:
    """Return the bits of real floats as signed integers."""
    return prims.bitcast(xp, x, dtype=xp._backend.dtypes.by_name[signed_twin(name_of(xp, x))])


def nested_series(xp: Namespace, x: Array, ratios: Sequence[float]) -> Array:
    """Sum the series that starts with 1, each of whose terms is the one before times `x` and its ratio."""
    total = xp.ones_like(x)
    for ratio in reversed(ratios):
        total = total * x * ratio + 1
    return total


def unit_sign(xp: Namespace, x: Array) -> Array:
    """Return -1.0 where the sign bit is set, else 1.0. Unlike `abs`, multiplying by it has a gradient at 0."""
    return xp.where(xp.signbit(x), -1.0, xp.ones_like(x))


def squared_magnitude(xp: Namespace, x: Array) -> Array:
    """Return `abs(x)**2`, without the corner that `abs` has at 0."""
    return xp.square(xp.real(x)) + xp.square(xp.imag(x)) if name_of(xp, x) in COMPLEX else xp.square(x)


def sign_zeros(xp: Namespace, x: Array, sign: Array) -> Array:
    """Give the zeros of `x` the `sign`, which is 1.0 or -1.0, keeping the gradient."""
    # Adding +0.0 clears a zero's sign. Compilers drop a literal zero, but not this one.
    return (x * sign + (sign - sign)) * sign


def order_keys(xp: Namespace, x: Array, *, nan_first: bool = False, in_int64: bool = False) -> Array:
    """Return integers that order as the floats `x` do, subnormals included. The two zeros are equal."""
    name = name_of(xp, x)
    lowest, highest = INTEGER_RANGE[signed_twin(name)]
    bits = xp.astype(bits_of(xp, x), xp.int64) if in_int64 else bits_of(xp, x)
    magnitude = xp.bitwise_and(bits, highest)
    keys = xp.where(xp.less(bits, 0), xp.negative(magnitude), magnitude)
    return xp.where(xp.greater(magnitude, FORMAT[name].infinity_bits), lowest if nan_first else highest, keys)


def argmax_by_keys(x: Array, *, axis: int, xp: Namespace) -> Array:
    return prims.argmax(xp, order_keys(xp, x), axis=axis)


def argmin_by_keys(x: Array, *, axis: int, xp: Namespace) -> Array:
    return prims.argmin(xp, order_keys(xp, x, nan_first=True), axis=axis)


def argsort_by_keys(x: Array, *, axis: int, xp: Namespace) -> Array:
    return prims.argsort(xp, order_keys(xp, x), axis=axis)


def searchsorted_by_keys(ordered: Array, values: Array, *, side: str, xp: Namespace) -> Array:
    return prims.searchsorted(xp, order_keys(xp, ordered), order_keys(xp, values), side=side)


@prims.signbit.generic_body
def signbit(x: Array, *, xp: Namespace) -> Array:
    return xp.less(bits_of(xp, x), 0)


@prims.copysign.generic_body
def copysign(x1: Array, x2: Array, *, xp: Namespace) -> Array:
    return xp.where(xp.logical_xor(xp.signbit(x1), xp.signbit(x2)), xp.negative(x1), x1)


@prims.nextafter.generic_body
def nextafter(x1: Array, x2: Array, *, xp: Namespace) -> Array:
    start, goal = order_keys(xp, x1), order_keys(xp, x2)
    lowest = INTEGER_RANGE[name_of(xp, start)][0]
    moved = xp.where(xp.less(start, goal), xp.add(start, 1), xp.subtract(start, 1))
    is_negative = xp.less(moved, 0) | xp.less(start, 0)
    bits = xp.where(is_negative, xp.bitwise_or(xp.abs(moved), lowest), moved)
    stepped = xp.where(xp.equal(start, goal), x2, prims.bitcast(xp, bits, dtype=x1.dtype))
    return xp.where(xp.isnan(x1) | xp.isnan(x2), math.nan, stepped)


@prims.isnan.generic_body
def isnan(x: Array, *, xp: Namespace) -> Array:
    if name_of(xp, x) in COMPLEX:
        return xp.isnan(xp.real(x)) | xp.isnan(xp.imag(x))
    return xp.not_equal(x, x)


@prims.isinf.generic_body
def isinf(x: Array, *, xp: Namespace) -> Array:
    if name_of(xp, x) in COMPLEX:
        return xp.isinf(xp.real(x)) | xp.isinf(xp.imag(x))
    return xp.equal(xp.abs(x), math.inf)


@prims.isfinite.generic_body
def isfinite(x: Array, *, xp: Namespace) -> Array:
    if name_of(xp, x) in COMPLEX:
        return xp.isfinite(xp.real(x)) & xp.isfinite(xp.imag(x))
    return xp.less(xp.abs(x), math.inf)


@prims.logical_xor.generic_body
def logical_xor(x1: Array, x2: Array, *, xp: Namespace) -> Array:
    return xp.not_equal(x1, x2)


@prims.square.generic_body
def square(x: Array, *, xp: Namespace) -> Array:
    return xp.multiply(x, x)


@prims.reciprocal.generic_body
def reciprocal(x: Array, *, xp: Namespace) -> Array:
    return xp.divide(1, x)


@prims.trunc.generic_body
def trunc(x: Array, *, xp: Namespace) -> Array:
    return xp.where(x < 0, xp.ceil(x), xp.floor(x))


def sign_of_zero(x: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    return xp.where(x == 0, 0.0, kernel(x))


def sign_keeping_nan(x: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    return xp.where(xp.isnan(x), math.nan, kernel(x))


def _log_in_base(xp: Namespace, x: Array, base: int) -> Array:
    natural = xp.log(x)
    if name_of(xp, x) in COMPLEX:
        return prims.complex(xp, xp.real(natural) / math.log(base), xp.imag(natural) / math.log(base))
    estimate = natural / math.log(base)
    # The quotient can miss a whole number by a rounding, which `floor(log2(x))` would turn into 1.
    whole = xp.round(xp.where(xp.isfinite(estimate), estimate, 0.0))
    is_power = xp.pow(float(base), whole) == x
    return estimate + xp.where(is_power, whole - prims.detach(xp, estimate), 0.0)


@prims.detach.generic_body
def detach(x: Array, *, xp: Namespace) -> Array:
    """Return `x` without its gradient."""
    return x


@prims.log2.generic_body
def log2(x: Array, *, xp: Namespace) -> Array:
    return _log_in_base(xp, x, 2)


@prims.log10.generic_body
def log10(x: Array, *, xp: Namespace) -> Array:
    return _log_in_base(xp, x, 10)


def _squaring_limit(xp: Namespace, size: Array) -> float:
    return 2.0 ** (FORMAT[name_of(xp, size)].max_exponent // 2 - 16)


def _scale_for_squaring(xp: Namespace, size: Array) -> Array:
    """Return a power of two, by which multiplying is exact, that keeps the square of `size` in range."""
    limit = _squaring_limit(xp, size)
    shrink = 2.0**-32 / limit
    return xp.where(size > limit, shrink, xp.where(size < 1 / limit, 1 / shrink, xp.ones_like(size)))


def expm1_near_zero(x: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    is_near = xp.abs(x) < 1
    half = xp.where(is_near, x, 0.0) / 2
    return xp.where(is_near, xp.sinh(half) * 2 * xp.exp(half), kernel(x))


def log1p_below_zero(x: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    """From a quarter on, the sum keeps the digits of `x`."""
    is_far = x < -0.25
    return xp.where(is_far, xp.log(xp.where(is_far, 1 + x, 1.0)), kernel(xp.where(is_far, 0.0, x)))


def atanh_from_log1p(x: Array, *, xp: Namespace) -> Array:
    return (xp.log1p(x) - xp.log1p(-x)) / 2


def acosh_of_huge(x: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    is_huge = x > 2.0**28
    return xp.where(is_huge, xp.log(x) + math.log(2), kernel(xp.where(is_huge, 2.0, x)))


@prims.root_of_squares.generic_body
def root_of_squares(total: Array, *, xp: Namespace) -> Array:
    """Return the square root of a sum of squares, which has a corner at 0 and not a square root's infinite slope."""
    return xp.sqrt(total)


def root_with_flat_corner(total: Array, *, xp: Namespace) -> Array:
    is_zero = total == 0
    return xp.where(is_zero, 0.0, xp.sqrt(xp.where(is_zero, 1.0, total)))


def pow_of_zero(x1: Array, x2: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    """Keep `0 * inf` out of the first two derivatives of `x**0` and `x**1` at 0."""
    if x2.ndim == 0 and can_check(xp, x2) and xp._backend.arrays.extent(x2)[0] not in (0, 1):
        return kernel(x1, x2)
    is_line = (x1 == 0) & (x2 == 1)
    return xp.where(is_line, x1, kernel(xp.where(is_line | ((x1 == 0) & (x2 == 0)), 1.0, x1), x2))


def pow_by_a_half(x1: Array, x2: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    """Mend a `kernel` that takes a square root, which differs from the power at -inf and -0.0."""
    return kernel(xp.where((x2 == 0.5) & ((x1 == 0) | (x1 == -math.inf)), xp.abs(x1), x1), x2)


def norm_of_tiny(x: Array, *, axes: tuple[int, ...], keepdims: bool, kernel: Kernel, xp: Namespace) -> Array:
    """Enlarge the vectors whose squares would be subnormal."""
    size = kernel(x, axes=axes, keepdims=keepdims)
    if 0 in size.shape or (can_check(xp, size) and xp._backend.arrays.extent(size)[0] >= 1 / _squaring_limit(xp, size)):
        return size
    scale = xp.maximum(_scale_for_squaring(xp, size), 1.0)
    return kernel(x * (scale if keepdims else xp.expand_dims(scale, axes)), axes=axes, keepdims=keepdims) / scale


def qr_of_scaled_columns(x: Array, *, full: bool, kernel: Kernel, xp: Namespace) -> tuple[Array, Array]:
    scale = _scale_for_squaring(xp, xp.max(xp.abs(x), axis=-2, keepdims=True))
    q, r = kernel(x * scale, full=full)
    return q, xp.triu(r * (1 / scale))


@prims.hypot.generic_body
def hypot(x1: Array, x2: Array, *, xp: Namespace) -> Array:
    longer = xp.maximum(xp.abs(x1), xp.abs(x2))
    scale = _scale_for_squaring(xp, longer)
    is_zero = longer == 0
    length = xp.sqrt(xp.where(is_zero, 1.0, xp.square(x1 * scale) + xp.square(x2 * scale))) / scale
    return xp.where(xp.isinf(x1) | xp.isinf(x2), math.inf, xp.where(is_zero, 0.0, length))


@prims.logaddexp.generic_body
def logaddexp(x1: Array, x2: Array, *, xp: Namespace) -> Array:
    first_wins = x1 > x2
    high, low = xp.where(first_wins, x1, x2), xp.where(first_wins, x2, x1)
    same_infinity = xp.isinf(x1) & (x1 == x2)
    return high + xp.log1p(xp.exp(low - xp.where(same_infinity, 0.0, high)))


def fmod_from_remainder(x1: Array, x2: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    """Use a kernel that floors its quotient, which makes no difference between magnitudes."""
    sign = unit_sign(xp, x1)
    return kernel(x1 * sign, xp.abs(x2)) * sign


def complex_from_parts(real: Array, imag: Array, *, xp: Namespace) -> Array:
    """Join parts by arithmetic alone, in which `1j * inf` would have a real part of NaN."""
    dtype = xp._backend.dtypes.by_name[COMPLEX_OF[name_of(xp, real)]]
    turned = xp.astype(xp.where(xp.isfinite(imag), imag, 0.0), dtype) * 1j
    for is_special, value in ((imag == math.inf, math.inf), (imag == -math.inf, -math.inf), (xp.isnan(imag), math.nan)):
        turned = xp.where(is_special, complex(0, value), turned)
    return xp.add(xp.astype(real, dtype), turned)


def remainder(x1: Array, x2: Array, *, xp: Namespace) -> Array:
    rest = prims.fmod(xp, x1, x2)
    opposite = (rest != 0) & ((rest < 0) != (x2 < 0))
    return sign_zeros(xp, xp.where(opposite, rest + x2, rest), unit_sign(xp, x2))


def floor_divide(x1: Array, x2: Array, *, xp: Namespace) -> Array:
    """Divide as Python does, so that `1.0 // 0.1` is 9; with an infinite operand, as the standard prefers."""
    x1, x2 = prims.detach(xp, x1), prims.detach(xp, x2)
    quotient, rest = x1 / x2, prims.fmod(xp, x1, x2)
    near = (x1 - rest) / x2
    near = xp.where((rest != 0) & ((rest < 0) != (x2 < 0)), near - 1, near)
    below = xp.floor(near)
    whole = xp.where(near - below > 0.5, below + 1, below)
    whole = xp.where(whole == 0, xp.copysign(whole, quotient), whole)
    return xp.where(xp.isfinite(quotient) & xp.isfinite(x2), whole, quotient)


def by_a_variable(x1: Array, x2: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    """Divide by what a compiler cannot take for a constant: it does not see that the condition never holds."""
    return kernel(x1, xp.where(xp.less(x1, x1), x1, x2))
