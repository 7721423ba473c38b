"""Lowerings of the elementwise primitives, with the guards that make them exact."""

import math
import operator
from typing import Any

import numpy as np
import openvino as ov
import openvino.opset15 as op

from xp_keras._core.dtypes import FORMAT
from xp_keras._core.typing import Kernel
from xp_keras._export.openvino.terms import (
    Term,
    apply,
    constant,
    fenced,
    index,
    of_one_rank,
    result_of_body,
    scalar,
    where,
)

_ERF_SERIES = [2 / math.sqrt(math.pi) * (-1) ** k / (math.factorial(k) * (2 * k + 1)) for k in range(6)]


def _plain(function: Kernel, **attributes: Any) -> Kernel:
    return lambda *operands: apply(function, *operands, **attributes)


#: The compiler moves a step with a constant through these, to the sum before them.
_TRANSPARENT = frozenset("Negative Reshape Transpose Squeeze Unsqueeze Slice Gather Broadcast".split())


def _disguised(x: Term) -> Term:
    """Return `x` by a step that the compiler's rewrites do not see through. Unlike a fence, it fuses."""
    return where(x.is_nan(), math.nan, x) if x.needs_guards else x.pair(op.maximum, -FORMAT["float32"].max)


def _is_sum_with(op_name: str, x: Term) -> bool:
    return x.op_name in ("Add", "Subtract") and any(
        Term(source).op_name == op_name for source in x.output.get_node().input_values()
    )


def _is_shifted(x: Term) -> bool:
    while x.op_name in _TRANSPARENT:
        x = Term(x.output.get_node().input_value(0))
    return _is_sum_with("Constant", x)


def _unmerged(x: Term, *, beside: Term, is_shared: bool) -> Term:
    """The compiler would turn `(y + c) + k` into `y + (c + k)`, and `(y + c) * k` into `y * k + c * k`, which cancel.

    It leaves a sum alone that has other readers.
    """
    if is_shared or not (beside.is_float and beside.op_name == "Constant" and _is_shifted(x)):
        return x
    return _disguised(x)


def _unspread(x: Term, *, by: Term, is_shared: bool, power: int = 1) -> Term:
    """An infinite factor that is spread over any sum gives NaN."""
    if by.is_float and by.op_name == "Constant":
        with np.errstate(all="ignore"):
            if np.isinf(by.output.get_node().data ** power).any():
                return fenced(x)
    return _unmerged(x, beside=by, is_shared=is_shared)


def _add(x1: Term, x2: Term, is_shared: bool = False) -> Term:
    return _unmerged(x1, beside=x2, is_shared=is_shared) + _unmerged(x2, beside=x1, is_shared=is_shared)


def _subtract(x1: Term, x2: Term, is_shared: bool = False, is_exact: bool = False) -> Term:
    x1, x2 = _unmerged(x1, beside=x2, is_shared=is_shared), _unmerged(x2, beside=x1, is_shared=is_shared)
    # Subtract gives 0.0 for -0.0 - 0.0.
    return x1 + -x2 if is_exact and x1.is_float else x1 - x2


def _divide(x1: Term, x2: Term, is_shared: bool = False) -> Term:
    # The compiler makes one op of `x / (1 + exp(-(x * b)))`, and then fails unless `b` is 0-d.
    divisor = _disguised(x2) if _is_sum_with("Exp", x2) else x2
    return _unspread(x1, by=x2, is_shared=is_shared, power=-1) / divisor


def with_sign_of_zero(primitive: str, *operands: Term) -> Term:
    """Add, subtract, multiply, divide or negate, where it matters which zero results.

    The compiler turns a step with a constant into `x * a + b`, and subtracts by way of that. So it gets to see none.
    """
    variable = next(x for x in operands if x.op_name != "Constant")

    def hidden(x: Term) -> Term:
        return where(variable.is_nan(), math.nan, x) if x.op_name == "Constant" else x

    first, last = of_one_rank(hidden(operands[0]), hidden(operands[-1]))
    if primitive in ("negative", "subtract"):
        last = last * hidden(last.like(-1))
    return (
        last
        if primitive == "negative"
        else apply(op.add if primitive == "subtract" else getattr(op, primitive), first, last)
    )


def rounded_to_half(x: Term, name: str) -> Term:
    """Round to a dtype of half precision, ties to even. The compiler would drop a Convert, or let it cut off bits."""
    half, size = FORMAT[name], abs(x)
    spacing, is_tiny = half.eps / FORMAT["float32"].eps, size < half.smallest_normal
    # Veltkamp's split, with an exact product that a multiply-add cannot change, and that does not overflow.
    scale = where(size > 1, x.like(1 / spacing / 2), 1)
    scaled = size * scale
    spread = scaled * spacing + scaled
    normal = (spread - (spread - scaled)) / scale
    offset = where(is_tiny, x.like(half.smallest_normal * spacing), 0)
    rounded = where(is_tiny, size + offset - offset, where(normal <= half.max, normal, size * math.inf))
    return where(x.equals(0), x, rounded * where(x < 0, x.like(-1), 1))


def _extreme(function: Kernel) -> Kernel:
    def lowering(x1: Term, x2: Term) -> Term:
        if not x1.needs_guards:
            return apply(function, x1, x2)
        if x2.op_name == "Constant" and not np.isnan(x2.output.get_node().data).any():
            return where(x1 <= x2 if function is op.maximum else x1 >= x2, x2, x1)
        # The ops return one operand or the other when there is a NaN. One selection is all that it takes.
        return where(x1.is_nan() | (x1 > x2 if function is op.maximum else x1 < x2), x1, x2)

    return lowering


def _exp(x: Term, is_chained: bool = False) -> Term:
    if not x.needs_guards:
        return apply(op.exp, x)
    # Exp clamps its input to about 88 either way, and turns NaN into infinity.
    if is_chained:
        # This doubles the error, and takes half the ops.
        root = apply(op.exp, x * 0.5)
        return where(x.is_nan(), math.nan, root * root)
    is_far = abs(x) > 87
    root = apply(op.exp, where(is_far, x * 0.5, x))
    return root * where(is_far, root, where(x.is_nan(), x, 1))


def _small_tanh(x: Term) -> Term:
    """Return the Padé approximant, which is within rounding of tanh up to 0.75."""
    square = x * x
    return x * (((square + 105) * square + 945) / ((square * 15 + 420) * square + 945))


def _erf(x: Term, absolute: bool = False, is_near_gelu: bool = False) -> Term:
    x = _disguised(x) if is_near_gelu else x
    if absolute:
        return apply(op.erf, x)
    # Erf's error is absolute, so small results come from the Taylor series.
    square, series = x * x, x.like(_ERF_SERIES[-1])
    for coefficient in _ERF_SERIES[-2::-1]:
        series = series * square + coefficient
    return where(square < 0.25, x * series, apply(op.erf, x))


def _expm1(x: Term) -> Term:
    tangent = _small_tanh(x * 0.5)
    return where(abs(x) < 2**-25, x, where(abs(x) < 1, (tangent + tangent) / (1 - tangent), _exp(x) - 1))


def _log1p(x: Term) -> Term:
    # The usual correction, log(u) * x / (u - 1) with u = 1 + x, does not survive constant folding.
    near_zero = apply(op.atanh, x / (x + 2)) * 2
    return where(abs(x) < 2**-25, x, where(abs(x) < 0.5, near_zero, apply(op.log, x + 1)))


def _signbit(x: Term) -> Term:
    return (x < 0) | (x.like(1) / x < 0)


def _with_sign_of(magnitude: Term, x: Term) -> Term:
    return magnitude * where(_signbit(x), -1, 1)


def _atan2(y: Term, x: Term) -> Term:
    rise, run = abs(y), abs(x)
    slope = where(rise.equals(run), where(rise.equals(0), 0, 1), rise / run)
    angle = apply(op.atan, slope)
    return _with_sign_of(where(_signbit(x), math.pi - angle, angle), y)


def _nextafter(x1: Term, x2: Term) -> Term:
    """Step by a little more than half the spacing and let rounding finish, as there is no cast to bits."""
    size = abs(x1)
    is_tiny = size < 2**-100
    scale = where(is_tiny, 2**64, 1)
    scaled = size * scale
    step = apply(op.maximum, scaled * (2**-24 + 2**-47), where(is_tiny, 2**-85, 0))
    outwards = x1.equals(0) | (x2 > x1).equals(x1 > 0)
    moved = where(size.equals(math.inf), FORMAT["float32"].max, (scaled + step * where(outwards, 1, -1)) / scale)
    # In one piece, this needs more registers than the compiler has.
    stepped = _with_sign_of(fenced(moved), where(x1.equals(0), x2, x1))
    return where(x1.equals(x2) | x2.is_nan(), x2, stepped)


def _fmod(x1: Term, x2: Term) -> Term:
    """Do long division, in which every subtraction is exact. Mod rounds its quotient first."""
    is_valid = (abs(x1) < math.inf) & (abs(x2) > 0)
    rest, divisor = where(is_valid, abs(x1), 0), where(is_valid, abs(x2), 1)
    multiple = divisor
    for exponent in (127, 127, 64, 32, 16, 8, 4, 2, 1):
        larger = multiple * 2.0**exponent
        multiple = where(larger <= rest, larger, multiple)
    return where(is_valid, _with_sign_of(_subtract_multiples(rest, multiple, divisor), x1), math.nan)


def _subtract_multiples(*outer: Term) -> Term:
    """Halve a multiple of the divisor, subtracting it wherever it fits, until every rest is below its divisor."""
    parameters = [op.parameter(term.output.get_partial_shape(), ov.Type.f32) for term in outer]
    rest, multiple, divisor = (Term(each, outer[0].mode) for each in parameters)
    smaller = where((multiple <= rest) & (divisor <= rest), rest - multiple, rest)
    goes_on = apply(op.reduce_logical_or, apply(op.reshape, divisor <= smaller, index([-1]), False), index([0]), True)
    results = [op.result(term.output) for term in (smaller, multiple * 0.5, goes_on)]
    loop = op.loop(index([300]).output(0), constant([True]).output)
    loop.set_function(ov.Model(results, parameters))
    loop.set_special_body_ports([-1, 2])
    loop.set_merged_input(parameters[0], outer[0].output, results[0].output(0))
    loop.set_merged_input(parameters[1], outer[1].output, results[1].output(0))
    loop.set_invariant_input(parameters[2], outer[2].output)
    last = loop.get_iter_value(results[0].output(0), -1)
    loop.validate_and_infer_types()
    return result_of_body(last).under(outer[0].mode)


def _floor_divide(x1: Term, x2: Term) -> Term:
    traps = x2.equals(0) | x2.equals(-1) if x2.type.is_signed() else x2.equals(0)
    divisor = where(traps, 1, x2)
    quotient = _long_division(x1, divisor) if x1.is_compiled_integer else apply(op.divide, x1, divisor)
    return where(traps, x1 * x2, quotient)


def _long_division(x1: Term, x2: Term) -> Term:
    """Refine a float32 estimate, which is kept short so that the rest never overflows."""
    quotient, rest = x1.like(0), x1
    for _ in range(2):
        step = _truncate(rest.to(ov.Type.f32) / x2.to(ov.Type.f32) * (1 - 2**-20)).to(ov.Type.i32)
        quotient, rest = quotient + step, rest - step * x2
    signs_differ = (x1 < 0).differs(x2 < 0)
    # Magnitudes are compared as negative numbers, among which the least integer has one too.
    fits_again = where(rest < 0, rest, -rest) <= where(x2 < 0, x2, -x2)
    quotient = where(fits_again, where(signs_differ, quotient - 1, quotient + 1), quotient)
    return where(signs_differ & (quotient * x2).differs(x1), quotient - 1, quotient)


def length_quotient(length: Term, divisor: Term) -> Term:
    """Divide 0-d terms, of which the first is not negative and the second positive, in few steps."""
    if divisor.op_name == "Constant" and (number := int(divisor.output.get_node().data)).bit_count() == 1:
        return length.pair(op.bitwise_right_shift, number.bit_length() - 1)

    def estimate(x: Term) -> Term:
        return apply(op.floor, x.to(ov.Type.f32) / divisor.to(ov.Type.f32)).to(ov.Type.i32)

    quotient = estimate(length)
    quotient += estimate(length - quotient * divisor)
    rest = length - quotient * divisor
    return where(rest < 0, quotient - 1, where(rest < divisor, quotient, quotient + 1))


def _truncate(x: Term) -> Term:
    # The interpreter, which makes the wide integers, cannot round bfloat16.
    x = x.to(ov.Type.f32) if x.type == ov.Type.bf16 else x
    return where(x < 0, apply(op.ceiling, x), apply(op.floor, x))


def _shift_left(x1: Term, x2: Term) -> Term:
    return where((x2 < 0) | (x2 > 31), 0, apply(op.bitwise_left_shift, x1, x2 & 31))


def _shift_by_scaling(x: Term, count: int) -> Term:
    """Clear the bits that drop out, and scale the rest in float32, which holds 24 of them at a time."""

    # These ops need no fences: a bitwise one never fuses, and float32 is exact for the others.
    def scaled(mask: int) -> Any:
        kept = op.convert(op.bitwise_and(x.output, x.like(mask).output), "f32")
        return op.convert(op.multiply(kept, constant(np.float32(2.0**-count)).output), "i32")

    return Term(scaled(-(2**count)) if count >= 8 else op.bitwise_or(scaled(-(2**8)), scaled(2**8 - 2**count)), x.mode)


def _shift_right(x1: Term, x2: Term) -> Term:
    if x1.is_compiled_integer and x2.op_name == "Constant" and not x2.shape:
        # The op takes one element at a time, and is a hundred times as slow as a sum.
        count = int(x2.output.get_node().data)
        return _shift_by_scaling(x1, count if 0 <= count < 32 else 31)
    return apply(op.bitwise_right_shift, x1, where((x2 < 0) | (x2 > 31), 31, x2))


def _astype(x: Term, dtype: Any) -> Term:
    """Convert to the element type `dtype`."""
    if dtype == ov.Type.boolean:
        return x if x.type == dtype else x.differs(0)
    if x.type == ov.Type.boolean:
        return where(x, scalar(1, dtype), 0)
    return (_truncate(x) if x.is_float and not dtype.is_real() else x).to(dtype)


_SAME_NAME = (
    "abs acos acosh asin asinh atan atanh cos cosh sin sinh tan log sqrt floor sign "
    "equal not_equal less less_equal logical_and logical_or logical_xor logical_not "
    "bitwise_and bitwise_or bitwise_xor"
)

LOWERINGS: dict[str, Kernel] = {
    **{name: _plain(getattr(op, name)) for name in _SAME_NAME.split()},
    "ceil": _plain(op.ceiling),
    "round": _plain(op.round, mode="half_to_even"),
    "pow": _plain(op.power),
    "bitwise_invert": _plain(op.bitwise_not),
    "negative": operator.neg,
    "add": _add,
    "subtract": _subtract,
    "multiply": lambda x1, x2, is_shared=False: (
        _unspread(x1, by=x2, is_shared=is_shared) * _unspread(x2, by=x1, is_shared=is_shared)
    ),
    "divide": _divide,
    "square": lambda x: x * x,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "maximum": _extreme(op.maximum),
    "minimum": _extreme(op.minimum),
    "clip": lambda x, low, high: _extreme(op.minimum)(_extreme(op.maximum)(x, low), high),
    "isnan": Term.is_nan,
    "isinf": lambda x: abs(x).equals(math.inf),
    "isfinite": lambda x: abs(x) < math.inf,
    "exp": _exp,
    "erf": _erf,
    "tanh": lambda x, is_near_gelu=False: apply(op.tanh, _disguised(x) if is_near_gelu else x),
    "expm1": _expm1,
    "log1p": _log1p,
    "signbit": _signbit,
    "atan2": _atan2,
    "nextafter": _nextafter,
    "fmod": _fmod,
    "floor_divide": _floor_divide,
    "trunc": _truncate,
    "bitwise_left_shift": _shift_left,
    "bitwise_right_shift": _shift_right,
    "astype": _astype,
    "where": lambda x1, x2, condition: where(condition, x1, x2),
}
