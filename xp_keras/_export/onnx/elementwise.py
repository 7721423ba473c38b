"""Lowerings of the elementwise primitives, for bool and for 32 and 64 bits. The table of rules supplies the rest."""

import math
from typing import Any

import numpy as np
from onnx import helper

from xp_keras._core.typing import Kernel
from xp_keras._export.onnx.values import BOOL, Value, where


def _plain(op: str, **attributes: Any) -> Kernel:
    return lambda x, *others: x.op(op, *others, **attributes)


def _looks_like(number: int, x: Value) -> bool:
    """ONNX Runtime drops a step with a float64 constant that would change nothing if it were float32."""
    is_lone = x.dtype == "float64" and x.known is not None and x.known.size == 1
    return is_lone and abs(x.known.item()) < 2 and x.known.item() != number == np.float32(x.known.item())


def _add(x1: Value, x2: Value) -> Value:
    x1, x2 = (x2, x1) if _looks_like(0, x2) else (x1, x2)
    return x1 - x2.op("Neg") if _looks_like(0, x1) else x1 + x2


def _scaling(op: str) -> Kernel:
    def lowering(x1: Value, x2: Value) -> Value:
        is_endangered = _looks_like(1, x1) or _looks_like(1, x2)
        return x1.op("Neg").op(op, x2.op("Neg")) if is_endangered else x1.op(op, x2)

    return lowering


def _divisor(x: Value) -> tuple[Value, Value]:
    """Mark 0, and also -1, by which the processor cannot divide the least integer. Return 1 in their place."""
    traps = x.equals(0) | x.equals(-1)
    return traps, where(traps, 1, x)


def _floor_divide(x1: Value, x2: Value) -> Value:
    if x2.known is not None and (x2.known > 0).all():
        return x1 / x2 - (x1 - x1 / x2 * x2 < 0).to(x1.dtype)
    traps, divisor = _divisor(x2)
    # Div rounds towards 0.
    quotient = x1 / divisor
    is_too_high = ~(quotient * divisor).equals(x1) & ((x1 < 0) ^ (divisor < 0))
    return where(traps, x1 * x2, quotient - is_too_high.to(x1.dtype))


def _shifted(x: Value, count: Value, direction: str) -> Value:
    """BitShift takes unsigned integers, and is not defined for a count beyond their bits."""
    bits, unsigned = 8 * x.dtype.itemsize, f"u{x.dtype.name}"
    shifted = x.to(unsigned).op("BitShift", count.op("BitwiseAnd", bits - 1).to(unsigned), direction=direction)
    return where((count < 0) | (count > bits - 1), 0, shifted.to(x.dtype))


def _shift_right(x1: Value, x2: Value) -> Value:
    sign = (x1 < 0).to(x1.dtype).op("Neg")
    return _shifted(x1 ^ sign, x2, "RIGHT") ^ sign


def _sign(x: Value) -> Value:
    # The specification says nothing of NaN.
    return where(x.is_nan(), math.nan, x.op("Sign")) if x.needs_guards else x.op("Sign")


def _where(x1: Value, x2: Value, condition: Value, *, signed_zeros: bool) -> Value:
    """ONNX Runtime keeps the sign of a zero only in the second choice."""

    def may_be_negative_zero(x: Value) -> bool:
        return x.known is None or bool(np.signbit(x.known[x.known == 0]).any())

    if not (signed_zeros and x1.is_float):
        return where(condition, x1, x2)
    # It would take a Not out, and swap the choices back.
    unless = condition ^ True
    if not may_be_negative_zero(x2):
        return where(unless, x2, x1)
    if not may_be_negative_zero(x1):
        return where(unless ^ True, x1, x2)
    return where(unless, 1, x1) * where(unless ^ True, 1, x2)


def _maximum(x1: Value, x2: Value) -> Value:
    """A runtime fuses Relu with the step before it."""
    for x, other in (x1, x2), (x2, x1):
        if x.dtype == "float32" and other.known is not None and other.known.shape == () and other.known == 0:
            return x.op("Relu")
    return x1.op("Max", x2)


def _tanh(x: Value) -> Value:
    # Within a GELU, ONNX Runtime makes a fused op that fails on a 0-d input.
    return x.op("Tanh") if x.shape else x.op("Unsqueeze", x.index([0])).op("Tanh").op("Squeeze", x.index([0]))


_SAME_NAME = "abs acos acosh asin asinh atan atanh cos cosh sin sinh tan exp log sqrt erf ceil floor round pow"
_OTHER_NAMES = {
    "negative": "Neg",
    "minimum": "Min",
    "logical_and": "And",
    "logical_or": "Or",
    "logical_xor": "Xor",
    "logical_not": "Not",
    "bitwise_and": "BitwiseAnd",
    "bitwise_or": "BitwiseOr",
    "bitwise_xor": "BitwiseXor",
    "bitwise_invert": "BitwiseNot",
}
_TESTS = {
    "equal": "Equal",
    "less": "Less",
    "less_equal": "LessOrEqual",
    "greater": "Greater",
    "greater_equal": "GreaterOrEqual",
    "isnan": "IsNaN",
    "isinf": "IsInf",
}

LOWERINGS: dict[str, Kernel] = {
    **{name: _plain(name.title()) for name in _SAME_NAME.split()},
    **{name: _plain(op) for name, op in _OTHER_NAMES.items()},
    **{name: _plain(op, gives=BOOL) for name, op in _TESTS.items()},
    "maximum": _maximum,
    "add": _add,
    "subtract": lambda x1, x2: _add(x1, x2.like(-x2.known)) if _looks_like(0, x2) else x1 - x2,
    "multiply": _scaling("Mul"),
    "divide": _scaling("Div"),
    "not_equal": lambda x1, x2: ~x1.equals(x2),
    "isfinite": lambda x: x.op("Abs") < math.inf,
    "square": lambda x: x * x,
    "sign": _sign,
    "tanh": _tanh,
    "bitcast": lambda x, dtype: x.op("BitCast", gives=dtype, to=helper.np_dtype_to_tensor_dtype(dtype)),
    "fmod": _plain("Mod", fmod=1),
    "remainder": lambda x1, x2: x1.op("Mod", _divisor(x2)[1]),
    "floor_divide": _floor_divide,
    "bitwise_left_shift": lambda x1, x2: _shifted(x1, x2, "LEFT"),
    "bitwise_right_shift": _shift_right,
    "astype": Value.to,
    "where": _where,
}
