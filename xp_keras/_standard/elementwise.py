"""Elementwise functions."""

import builtins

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
from xp_keras._core.operands import (
    arrays_and_scalars,
    as_bool,
    can_check,
    cast,
    common_name,
    convert_all,
    copy_of,
    floating,
    fresh,
    name_of,
    operand,
    promote,
    require_dtype,
    widen_half,
)
from xp_keras._core.primitives import derivation, run
from xp_keras._core.shapes import as_integer, broadcast_lengths
from xp_keras._core.typing import Array, Namespace, Scalar
from xp_keras._standard.promotion import (
    apply_pair,
    binary,
    classify,
    order_booleans,
    rounding,
    to_boolean,
    to_comparable,
    to_floating,
    unary,
    unary_floating,
)

_NEVER_NEGATIVE = BOOL | UNSIGNED


def abs(x: Array, /, *, xp: Namespace) -> Array:
    """Return the magnitude of each element."""
    x = operand(xp, x)
    return copy_of(xp, x) if name_of(xp, x) in _NEVER_NEGATIVE else run(xp, "abs", x)


def acos(x: Array, /, *, xp: Namespace) -> Array:
    """Return the inverse cosine of each element."""
    return unary_floating(xp, "acos", x)


def acosh(x: Array, /, *, xp: Namespace) -> Array:
    """Return the inverse hyperbolic cosine of each element."""
    return unary_floating(xp, "acosh", x)


def add(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 + x2`."""
    return binary(xp, "add", x1, x2)


def asin(x: Array, /, *, xp: Namespace) -> Array:
    """Return the inverse sine of each element."""
    return unary_floating(xp, "asin", x)


def asinh(x: Array, /, *, xp: Namespace) -> Array:
    """Return the inverse hyperbolic sine of each element."""
    return unary_floating(xp, "asinh", x)


def atan(x: Array, /, *, xp: Namespace) -> Array:
    """Return the inverse tangent of each element."""
    return unary_floating(xp, "atan", x)


def atan2(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return the angle of the point (`x2`, `x1`), between -pi and pi."""
    return binary(xp, "atan2", x1, x2, to_floating)


def atanh(x: Array, /, *, xp: Namespace) -> Array:
    """Return the inverse hyperbolic tangent of each element."""
    return unary_floating(xp, "atanh", x)


def bitwise_and(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 & x2`."""
    return binary(xp, "bitwise_and", x1, x2)


def bitwise_invert(x: Array, /, *, xp: Namespace) -> Array:
    """Flip every bit."""
    x = operand(xp, x)
    return run(xp, "logical_not" if x.dtype == xp.bool else "bitwise_invert", x)


def bitwise_left_shift(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 << x2`."""
    return binary(xp, "bitwise_left_shift", x1, x2)


def bitwise_or(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 | x2`."""
    return binary(xp, "bitwise_or", x1, x2)


def bitwise_right_shift(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 >> x2`, keeping the sign."""
    return binary(xp, "bitwise_right_shift", x1, x2)


def bitwise_xor(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 ^ x2`."""
    return binary(xp, "bitwise_xor", x1, x2)


def ceil(x: Array, /, *, xp: Namespace) -> Array:
    """Round up to a whole number, keeping the dtype."""
    return rounding(xp, "ceil", x)


def clip(x: Array, /, min: Array | Scalar | None = None, max: Array | Scalar | None = None, *, xp: Namespace) -> Array:
    """Limit the elements to the range from `min` to `max`. NaN propagates.

    The dtype is that of `x`, unless an integer `x` has a floating bound.
    """
    x = source = operand(xp, x)
    require_dtype(xp, x, ORDERED, "it takes real arrays")
    bounds = [None if bound is None else arrays_and_scalars(xp, [bound])[0] for bound in (min, max)]
    given = [bound for bound in bounds if bound is not None]
    if name_of(xp, x) in EXACT and any(RANK[common_name(xp, [bound])] > RANK[name_of(xp, x)] for bound in given):
        x = promote(xp, x, *given)[0]
    low, high = (None if bound is None else _bound_for(xp, bound, x) for bound in bounds)
    if low is not None and high is not None and name_of(xp, x) in REAL_FLOAT:
        broadcast_lengths(x.shape, low.shape, high.shape)
        return run(xp, "clip", x, low, high)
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


@derivation(REAL_FLOAT)
def _clip(x: Array, low: Array, high: Array, *, xp: Namespace) -> Array:
    return xp.minimum(xp.maximum(x, low), high)


def conj(x: Array, /, *, xp: Namespace) -> Array:
    """Return the complex conjugate."""
    x = operand(xp, x)
    return run(xp, "conj", x) if name_of(xp, x) in COMPLEX else copy_of(xp, x)


def copysign(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return the magnitude of `x1` with the sign of `x2`."""
    return binary(xp, "copysign", x1, x2, to_floating)


def cos(x: Array, /, *, xp: Namespace) -> Array:
    """Return the cosine of each element."""
    return unary_floating(xp, "cos", x)


def cosh(x: Array, /, *, xp: Namespace) -> Array:
    """Return the hyperbolic cosine of each element."""
    return unary_floating(xp, "cosh", x)


def divide(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 / x2`. Integers give floats."""
    return binary(xp, "divide", x1, x2, to_floating)


def equal(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 == x2`."""
    return binary(xp, "equal", x1, x2, to_comparable)


def exp(x: Array, /, *, xp: Namespace) -> Array:
    """Return e to the power of each element."""
    return unary_floating(xp, "exp", x)


def expm1(x: Array, /, *, xp: Namespace) -> Array:
    """Return `exp(x) - 1`, accurately near zero."""
    return unary_floating(xp, "expm1", x)


def floor(x: Array, /, *, xp: Namespace) -> Array:
    """Round down to a whole number, keeping the dtype."""
    return rounding(xp, "floor", x)


def floor_divide(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 // x2`. An integer divided by zero gives 0."""
    return binary(xp, "floor_divide", x1, x2)


def greater(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 > x2`."""
    return binary(xp, "greater", x1, x2, to_comparable)


def greater_equal(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 >= x2`."""
    return binary(xp, "greater_equal", x1, x2, to_comparable)


def hypot(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `sqrt(x1**2 + x2**2)` without overflow on the way."""
    return binary(xp, "hypot", x1, x2, to_floating)


def imag(x: Array, /, *, xp: Namespace) -> Array:
    """Return the imaginary part, which is zero for real arrays."""
    x = operand(xp, x)
    return run(xp, "imag", x) if name_of(xp, x) in COMPLEX else xp.zeros_like(x)


def isfinite(x: Array, /, *, xp: Namespace) -> Array:
    """Test for elements that are neither infinite nor NaN."""
    return classify(xp, "isfinite", x, for_integers=True)


def isinf(x: Array, /, *, xp: Namespace) -> Array:
    """Test for infinite elements."""
    return classify(xp, "isinf", x, for_integers=False)


def isnan(x: Array, /, *, xp: Namespace) -> Array:
    """Test for NaN."""
    return classify(xp, "isnan", x, for_integers=False)


def less(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 < x2`."""
    return binary(xp, "less", x1, x2, to_comparable)


def less_equal(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 <= x2`."""
    return binary(xp, "less_equal", x1, x2, to_comparable)


def log(x: Array, /, *, xp: Namespace) -> Array:
    """Return the natural logarithm of each element."""
    return unary_floating(xp, "log", x)


def log10(x: Array, /, *, xp: Namespace) -> Array:
    """Return the base-10 logarithm of each element."""
    return unary_floating(xp, "log10", x)


def log1p(x: Array, /, *, xp: Namespace) -> Array:
    """Return `log(1 + x)`, accurately near zero."""
    return unary_floating(xp, "log1p", x)


def log2(x: Array, /, *, xp: Namespace) -> Array:
    """Return the base-2 logarithm of each element."""
    return unary_floating(xp, "log2", x)


def logaddexp(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `log(exp(x1) + exp(x2))` without overflow on the way."""
    return binary(xp, "logaddexp", x1, x2, to_floating)


def logical_and(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Test whether both elements are true."""
    return binary(xp, "logical_and", x1, x2, to_boolean)


def logical_not(x: Array, /, *, xp: Namespace) -> Array:
    """Return the opposite of each element's truth value."""
    return run(xp, "logical_not", as_bool(xp, x))


def logical_or(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Test whether either element is true."""
    return binary(xp, "logical_or", x1, x2, to_boolean)


def logical_xor(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Test whether exactly one element is true."""
    return binary(xp, "logical_xor", x1, x2, to_boolean)


def maximum(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return the greater of each pair. NaN propagates."""
    return binary(xp, "maximum", x1, x2)


def minimum(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return the lesser of each pair. NaN propagates."""
    return binary(xp, "minimum", x1, x2)


def multiply(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 * x2`."""
    return binary(xp, "multiply", x1, x2)


def negative(x: Array, /, *, xp: Namespace) -> Array:
    """Return `-x`."""
    return unary(xp, "negative", x)


def nextafter(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return the float next to `x1` in the direction of `x2`, in the operands' own precision.

    >>> xp.nextafter(xp.asarray(1.0, dtype=xp.float32), 2.0).item() == 1 + 2**-23
    True
    """
    return binary(xp, "nextafter", x1, x2, to_floating)


def not_equal(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 != x2`."""
    return binary(xp, "not_equal", x1, x2, to_comparable)


def positive(x: Array, /, *, xp: Namespace) -> Array:
    """Return `+x`, a copy."""
    x = operand(xp, x)
    require_dtype(xp, x, NUMERIC, "it takes numeric arrays")
    return copy_of(xp, x)


def pow(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 ** x2`. Integers take no negative exponent."""
    if type(x2) is int and x2 == 2:
        return xp.square(operand(xp, x1))
    base, exponent = promote(xp, x1, x2)
    if name_of(xp, base) in SIGNED:
        lowest = x2 if type(x2) is int else xp._backend.extent(exponent)[0] if can_check(xp, exponent) else 0
        if lowest < 0:
            raise error(ValueError, "integers cannot be raised to negative powers. Convert the base to a float.")
    return apply_pair(xp._kernels["pow"][base.dtype], base, exponent)


def real(x: Array, /, *, xp: Namespace) -> Array:
    """Return the real part."""
    x = operand(xp, x)
    return run(xp, "real", x) if name_of(xp, x) in COMPLEX else copy_of(xp, x)


def reciprocal(x: Array, /, *, xp: Namespace) -> Array:
    """Return `1 / x`. Integers give floats."""
    return run(xp, "reciprocal", floating(xp, x))


def remainder(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 % x2`, which has the sign of `x2`. An integer modulo zero gives 0."""
    return binary(xp, "remainder", x1, x2)


def round(x: Array, /, decimals: int = 0, *, xp: Namespace) -> Array:
    """Round to `decimals` places, halves to even, keeping the dtype."""
    x, decimals = operand(xp, x), as_integer(decimals, "decimals")
    name = name_of(xp, x)
    if name in COMPLEX:
        return run(xp, "complex", xp.round(xp.real(x), decimals), xp.round(xp.imag(x), decimals))
    if name in EXACT:
        return copy_of(xp, x) if decimals >= 0 else _round_integers(xp, x, -decimals)
    if decimals == 0:
        return run(xp, "round", x)
    wide = widen_half(xp, x)
    scale = 10.0 ** min(builtins.abs(decimals), 308)
    if decimals > 0:
        scaled = wide * scale
        rounded = xp.where(xp.isfinite(scaled), xp.round(scaled) / scale, wide)
    else:
        steps = xp.round(wide / scale)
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


def sign(x: Array, /, *, xp: Namespace) -> Array:
    """Return -1, 0, 1 or NaN for real elements, and `x / abs(x)` for complex ones."""
    return unary(xp, "sign", x)


def signbit(x: Array, /, *, xp: Namespace) -> Array:
    """Test for a set sign bit, which -0.0 has too."""
    x = operand(xp, x)
    return xp.less(x, 0) if name_of(xp, x) in EXACT else run(xp, "signbit", x)


def sin(x: Array, /, *, xp: Namespace) -> Array:
    """Return the sine of each element."""
    return unary_floating(xp, "sin", x)


def sinh(x: Array, /, *, xp: Namespace) -> Array:
    """Return the hyperbolic sine of each element."""
    return unary_floating(xp, "sinh", x)


def sqrt(x: Array, /, *, xp: Namespace) -> Array:
    """Return the principal square root of each element."""
    return unary_floating(xp, "sqrt", x)


def square(x: Array, /, *, xp: Namespace) -> Array:
    """Return `x * x`."""
    return run(xp, "square", order_booleans(xp, operand(xp, x)))


def subtract(x1: Array | Scalar, x2: Array | Scalar, /, *, xp: Namespace) -> Array:
    """Return `x1 - x2`."""
    return binary(xp, "subtract", x1, x2)


def tan(x: Array, /, *, xp: Namespace) -> Array:
    """Return the tangent of each element."""
    return unary_floating(xp, "tan", x)


def tanh(x: Array, /, *, xp: Namespace) -> Array:
    """Return the hyperbolic tangent of each element."""
    return unary_floating(xp, "tanh", x)


def trunc(x: Array, /, *, xp: Namespace) -> Array:
    """Round towards zero to a whole number, keeping the dtype."""
    return rounding(xp, "trunc", x)
