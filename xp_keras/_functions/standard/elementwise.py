"""Elementwise functions."""

import builtins

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import (
    BOOL,
    COMPLEX,
    EXACT,
    INTEGER_RANGE,
    INTEGRAL,
    NUMERIC,
    ORDERED,
    RANK,
    REAL_FLOAT,
    SIGNED,
    UNSIGNED,
)
from xp_keras._core.errors import error
from xp_keras._core.shapes import as_integer, broadcast_lengths
from xp_keras._core.typing import Array, Namespace, Scalar
from xp_keras._functions.standard.promotion import (
    apply_pair,
    classify,
    order_booleans,
    rounding,
    to_boolean,
    to_common,
    to_comparable,
    to_floating,
    unary,
    unary_floating,
)
from xp_keras._operands.checks import has_negative
from xp_keras._operands.creation import copy_of, fresh
from xp_keras._operands.dtypes import name_of, require_dtype
from xp_keras._operands.promotion import (
    arrays_and_scalars,
    as_bool,
    beside_arrays,
    cast,
    common_name,
    convert_all,
    floating,
    operand,
    promote,
    widen_half,
)

_NEVER_NEGATIVE = BOOL | UNSIGNED


@public("x")
def abs(x: Array, /, *, xp: Namespace) -> Array:
    """Return the magnitude of each element."""
    x = operand(xp, x)
    return copy_of(xp, x) if name_of(xp, x) in _NEVER_NEGATIVE else prims.abs(xp, x)


@public("x")
def acos(x: Array, /, *, xp: Namespace) -> Array:
    """Return the inverse cosine of each element."""
    return unary_floating(xp, prims.acos, x)


@public("x")
def acosh(x: Array, /, *, xp: Namespace) -> Array:
    """Return the inverse hyperbolic cosine of each element."""
    return unary_floating(xp, prims.acosh, x)


@public("x1 x2")
def add(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 + x2`."""
    return to_common(xp, prims.add, x1, x2)


@public("x")
def asin(x: Array, /, *, xp: Namespace) -> Array:
    """Return the inverse sine of each element."""
    return unary_floating(xp, prims.asin, x)


@public("x")
def asinh(x: Array, /, *, xp: Namespace) -> Array:
    """Return the inverse hyperbolic sine of each element."""
    return unary_floating(xp, prims.asinh, x)


@public("x")
def atan(x: Array, /, *, xp: Namespace) -> Array:
    """Return the inverse tangent of each element."""
    return unary_floating(xp, prims.atan, x)


@public("x1 x2")
def atan2(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return the angle of the point (`x2`, `x1`), between -pi and pi."""
    return to_floating(xp, prims.atan2, x1, x2)


@public("x")
def atanh(x: Array, /, *, xp: Namespace) -> Array:
    """Return the inverse hyperbolic tangent of each element."""
    return unary_floating(xp, prims.atanh, x)


@public("x1 x2")
def bitwise_and(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 & x2`."""
    return to_common(xp, prims.bitwise_and, x1, x2)


@public("x")
def bitwise_invert(x: Array, /, *, xp: Namespace) -> Array:
    """Flip every bit."""
    x = operand(xp, x)
    return (prims.logical_not if x.dtype == xp.bool else prims.bitwise_invert)(xp, x)


@public("x1 x2")
def bitwise_left_shift(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 << x2`."""
    return to_common(xp, prims.bitwise_left_shift, x1, x2)


@public("x1 x2")
def bitwise_or(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 | x2`."""
    return to_common(xp, prims.bitwise_or, x1, x2)


@public("x1 x2")
def bitwise_right_shift(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 >> x2`, keeping the sign."""
    return to_common(xp, prims.bitwise_right_shift, x1, x2)


@public("x1 x2")
def bitwise_xor(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 ^ x2`."""
    return to_common(xp, prims.bitwise_xor, x1, x2)


@public("x")
def ceil(x: Array, /, *, xp: Namespace) -> Array:
    """Round up to a whole number, keeping the dtype."""
    return rounding(xp, prims.ceil, x)


@public("x", apart="min max a_min a_max")
def clip(
    x: Array,
    /,
    min: Array | Scalar | None = None,
    max: Array | Scalar | None = None,
    *,
    a_min: Array | Scalar | None = None,
    a_max: Array | Scalar | None = None,
    xp: Namespace,
) -> Array:
    """Limit the elements to the range from `min` to `max`, which NumPy also calls `a_min` and `a_max`.

    NaN propagates. The dtype is that of `x`, unless an integer `x` has a floating bound.
    """
    if (min is not None and a_min is not None) or (max is not None and a_max is not None):
        raise error(ValueError, "give each bound once: as min and max, or as a_min and a_max.")
    x, min, max = beside_arrays(xp, (x, a_min if min is None else min, a_max if max is None else max))
    x = source = operand(xp, x)
    require_dtype(xp, x, ORDERED, "it takes real arrays")
    bounds = [None if bound is None else arrays_and_scalars(xp, [bound])[0] for bound in (min, max)]
    given = [bound for bound in bounds if bound is not None]
    if name_of(xp, x) in EXACT and any(RANK[common_name(xp, [bound])] > RANK[name_of(xp, x)] for bound in given):
        x = promote(xp, x, *given)[0]
    low, high = (None if bound is None else _bound_for(xp, bound, x) for bound in bounds)
    if low is not None and high is not None and name_of(xp, x) in REAL_FLOAT:
        broadcast_lengths(x.shape, low.shape, high.shape)
        return prims.clip(xp, x, low, high)
    if low is not None:
        x = xp.maximum(x, low)
    return fresh(xp, x, source) if high is None else xp.minimum(x, high)


def _bound_for(xp: Namespace, bound: Array | Scalar, x: Array) -> Array:
    """Return `bound` in the dtype of `x`, saturating integers that do not fit."""
    name = name_of(xp, x)
    if name in INTEGRAL:
        low, high = INTEGER_RANGE[name]
        if isinstance(bound, int):
            bound = builtins.min(builtins.max(bound, low), high)
        elif name_of(xp, bound) in INTEGRAL:
            own_low, own_high = INTEGER_RANGE[name_of(xp, bound)]
            bound = xp.maximum(bound, low) if own_low < low else bound
            bound = xp.minimum(bound, high) if own_high > high else bound
    return convert_all(xp, [x, bound], name)[1]


@prims.clip.generic_body
def _clip(x: Array, low: Array, high: Array, *, xp: Namespace) -> Array:
    return xp.minimum(xp.maximum(x, low), high)


@public("x")
def conj(x: Array, /, *, xp: Namespace) -> Array:
    """Return the complex conjugate."""
    x = operand(xp, x)
    return prims.conj(xp, x) if name_of(xp, x) in COMPLEX else copy_of(xp, x)


@public("x1 x2")
def copysign(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return the magnitude of `x1` with the sign of `x2`."""
    return to_floating(xp, prims.copysign, x1, x2)


@public("x")
def cos(x: Array, /, *, xp: Namespace) -> Array:
    """Return the cosine of each element."""
    return unary_floating(xp, prims.cos, x)


@public("x")
def cosh(x: Array, /, *, xp: Namespace) -> Array:
    """Return the hyperbolic cosine of each element."""
    return unary_floating(xp, prims.cosh, x)


@public("x1 x2")
def divide(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 / x2`. Integers give floats."""
    return to_floating(xp, prims.divide, x1, x2)


@public("x1 x2")
def equal(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 == x2`."""
    return to_comparable(xp, prims.equal, x1, x2)


@public("x")
def exp(x: Array, /, *, xp: Namespace) -> Array:
    """Return e to the power of each element."""
    return unary_floating(xp, prims.exp, x)


@public("x")
def expm1(x: Array, /, *, xp: Namespace) -> Array:
    """Return `exp(x) - 1`, accurately near zero."""
    return unary_floating(xp, prims.expm1, x)


@public("x")
def floor(x: Array, /, *, xp: Namespace) -> Array:
    """Round down to a whole number, keeping the dtype."""
    return rounding(xp, prims.floor, x)


@public("x1 x2")
def floor_divide(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 // x2`. An integer divided by zero gives 0."""
    return to_common(xp, prims.floor_divide, x1, x2)


@public("x1 x2")
def greater(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 > x2`."""
    return to_comparable(xp, prims.greater, x1, x2)


@public("x1 x2")
def greater_equal(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 >= x2`."""
    return to_comparable(xp, prims.greater_equal, x1, x2)


@public("x1 x2")
def hypot(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `sqrt(x1**2 + x2**2)` without overflow on the way."""
    return to_floating(xp, prims.hypot, x1, x2)


@public("x")
def imag(x: Array, /, *, xp: Namespace) -> Array:
    """Return the imaginary part, which is zero for real arrays."""
    x = operand(xp, x)
    return prims.imag(xp, x) if name_of(xp, x) in COMPLEX else xp.zeros_like(x)


@public("x")
def isfinite(x: Array, /, *, xp: Namespace) -> Array:
    """Test for elements that are neither infinite nor NaN."""
    return classify(xp, prims.isfinite, x, for_integers=True)


@public("x")
def isinf(x: Array, /, *, xp: Namespace) -> Array:
    """Test for infinite elements."""
    return classify(xp, prims.isinf, x, for_integers=False)


@public("x")
def isnan(x: Array, /, *, xp: Namespace) -> Array:
    """Test for NaN."""
    return classify(xp, prims.isnan, x, for_integers=False)


@public("x1 x2")
def less(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 < x2`."""
    return to_comparable(xp, prims.less, x1, x2)


@public("x1 x2")
def less_equal(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 <= x2`."""
    return to_comparable(xp, prims.less_equal, x1, x2)


@public("x")
def log(x: Array, /, *, xp: Namespace) -> Array:
    """Return the natural logarithm of each element."""
    return unary_floating(xp, prims.log, x)


@public("x")
def log10(x: Array, /, *, xp: Namespace) -> Array:
    """Return the base-10 logarithm of each element."""
    return unary_floating(xp, prims.log10, x)


@public("x")
def log1p(x: Array, /, *, xp: Namespace) -> Array:
    """Return `log(1 + x)`, accurately near zero."""
    return unary_floating(xp, prims.log1p, x)


@public("x")
def log2(x: Array, /, *, xp: Namespace) -> Array:
    """Return the base-2 logarithm of each element."""
    return unary_floating(xp, prims.log2, x)


@public("x1 x2")
def logaddexp(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `log(exp(x1) + exp(x2))` without overflow on the way."""
    return to_floating(xp, prims.logaddexp, x1, x2)


@public("x1 x2")
def logical_and(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Test whether both elements are true."""
    return to_boolean(xp, prims.logical_and, x1, x2)


@public("x")
def logical_not(x: Array, /, *, xp: Namespace) -> Array:
    """Return the opposite of each element's truth value."""
    return prims.logical_not(xp, as_bool(xp, x))


@public("x1 x2")
def logical_or(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Test whether either element is true."""
    return to_boolean(xp, prims.logical_or, x1, x2)


@public("x1 x2")
def logical_xor(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Test whether exactly one element is true."""
    return to_boolean(xp, prims.logical_xor, x1, x2)


@public("x1 x2")
def maximum(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return the greater of each pair. NaN propagates."""
    return to_common(xp, prims.maximum, x1, x2)


@public("x1 x2")
def minimum(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return the lesser of each pair. NaN propagates."""
    return to_common(xp, prims.minimum, x1, x2)


@public("x1 x2")
def multiply(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 * x2`."""
    return to_common(xp, prims.multiply, x1, x2)


@public("x")
def negative(x: Array, /, *, xp: Namespace) -> Array:
    """Return `-x`."""
    return unary(xp, prims.negative, x)


@public("x1 x2")
def nextafter(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return the float next to `x1` in the direction of `x2`, in the operands' own precision.

    >>> xp.nextafter(xp.asarray(1.0, dtype=xp.float32), 2.0).item() == 1 + 2**-23
    True
    """
    return to_floating(xp, prims.nextafter, x1, x2)


@public("x1 x2")
def not_equal(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 != x2`."""
    return to_comparable(xp, prims.not_equal, x1, x2)


@public("x")
def positive(x: Array, /, *, xp: Namespace) -> Array:
    """Return `+x`, a copy."""
    x = operand(xp, x)
    require_dtype(xp, x, NUMERIC, "it takes numeric arrays")
    return copy_of(xp, x)


@public("x1 x2")
def pow(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 ** x2`. Integers take no negative exponent."""
    if type(x2) is int and x2 == 2:
        return xp.square(operand(xp, x1))
    base, exponent = promote(xp, x1, x2)
    if name_of(xp, base) in SIGNED and (x2 < 0 if type(x2) is int else has_negative(xp, exponent)):
        raise error(ValueError, "Integers to negative integer powers are not allowed. Convert the base to a float.")
    return apply_pair(xp, prims.pow, base, exponent)


@public("x")
def real(x: Array, /, *, xp: Namespace) -> Array:
    """Return the real part."""
    x = operand(xp, x)
    return prims.real(xp, x) if name_of(xp, x) in COMPLEX else copy_of(xp, x)


@public("x")
def reciprocal(x: Array, /, *, xp: Namespace) -> Array:
    """Return `1 / x`. Integers give floats."""
    return prims.reciprocal(xp, floating(xp, x))


@public("x1 x2")
def remainder(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 % x2`, which has the sign of `x2`. An integer modulo zero gives 0."""
    return to_common(xp, prims.remainder, x1, x2)


@public("x")
def round(x: Array, /, decimals: int = 0, *, xp: Namespace) -> Array:
    """Round to `decimals` places, halves to even, keeping the dtype."""
    x, decimals = operand(xp, x), as_integer(decimals, "decimals")
    name = name_of(xp, x)
    if name in COMPLEX:
        return prims.complex(xp, xp.round(xp.real(x), decimals), xp.round(xp.imag(x), decimals))
    if name in EXACT:
        return copy_of(xp, x) if decimals >= 0 else _round_integers(xp, x, -decimals)
    if decimals == 0:
        return prims.round(xp, x)
    wide = widen_half(xp, x)
    scale = 10.0 ** min(builtins.abs(decimals), 308)
    if decimals > 0:
        scaled = wide * scale
        rounded = xp.where(xp.isfinite(scaled), xp.divide(xp.round(scaled), scale), wide)
    else:
        steps = xp.round(xp.divide(wide, scale))
        rounded = xp.where(xp.isfinite(wide), xp.where(steps == 0, steps, steps * scale), wide)
    return cast(xp, rounded, x.dtype)


def _round_integers(xp: Namespace, x: Array, digits: int) -> Array:
    require_dtype(xp, x, NUMERIC, "negative decimals need a numeric array")
    step = 10 ** min(digits, 21)
    if step > INTEGER_RANGE[name_of(xp, x)][1]:
        return xp.zeros_like(x)
    below, rest = xp.floor_divide(x, step), xp.remainder(x, step)
    is_odd = xp.equal(xp.remainder(below, 2), 1)
    goes_up = xp.greater(rest, step // 2) | (xp.equal(rest, step // 2) & is_odd)
    return xp.multiply(xp.add(below, cast(xp, goes_up, x.dtype)), step)


@public("x")
def sign(x: Array, /, *, xp: Namespace) -> Array:
    """Return -1, 0, 1 or NaN for real elements, and `x / abs(x)` for complex ones."""
    return unary(xp, prims.sign, x)


@public("x")
def signbit(x: Array, /, *, xp: Namespace) -> Array:
    """Test for a set sign bit, which -0.0 has too."""
    x = operand(xp, x)
    return xp.less(x, 0) if name_of(xp, x) in EXACT else prims.signbit(xp, x)


@public("x")
def sin(x: Array, /, *, xp: Namespace) -> Array:
    """Return the sine of each element."""
    return unary_floating(xp, prims.sin, x)


@public("x")
def sinh(x: Array, /, *, xp: Namespace) -> Array:
    """Return the hyperbolic sine of each element."""
    return unary_floating(xp, prims.sinh, x)


@public("x")
def sqrt(x: Array, /, *, xp: Namespace) -> Array:
    """Return the principal square root of each element."""
    return unary_floating(xp, prims.sqrt, x)


@public("x")
def square(x: Array, /, *, xp: Namespace) -> Array:
    """Return `x * x`."""
    return prims.square(xp, order_booleans(xp, operand(xp, x)))


@public("x1 x2")
def subtract(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 - x2`."""
    return to_common(xp, prims.subtract, x1, x2)


@public("x")
def tan(x: Array, /, *, xp: Namespace) -> Array:
    """Return the tangent of each element."""
    return unary_floating(xp, prims.tan, x)


@public("x")
def tanh(x: Array, /, *, xp: Namespace) -> Array:
    """Return the hyperbolic tangent of each element."""
    return unary_floating(xp, prims.tanh, x)


@public("x")
def trunc(x: Array, /, *, xp: Namespace) -> Array:
    """Round towards zero to a whole number, keeping the dtype."""
    return rounding(xp, prims.trunc, x)
