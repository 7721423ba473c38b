"""Correctly rounded quotients. The compiler turns Divide into a product with the reciprocal, so 41 / 41 is below 1."""

import math
from typing import Any

import numpy as np
import openvino.opset15 as op

from xp_keras._backends.openvino.terms import Term, where
from xp_keras._core.dtypes import EXACT

#: These are not correctly rounded, so an exact operand would not settle the last bit of their results.
BLURRING = frozenset(
    "matmul exp expm1 log log1p sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh erf".split()
)
_STEPPED = frozenset("ceil floor fmod round trunc sign pow".split())


def jumps(primitive: str, result_dtype: str, operands: list[Term]) -> bool:
    """Whether the last bit of an operand can change the result by more than a rounding."""
    if result_dtype not in EXACT:
        return primitive in _STEPPED
    asks_for_nan = len(operands) == 2 and operands[0] is operands[1]
    asks_for_infinity = any(x.op_name == "Constant" and np.isinf(x.output.get_node().data).all() for x in operands)
    return not (asks_for_nan or asks_for_infinity)


def is_rough(term: Term) -> bool:
    return term.is_float and term.op_name == "Divide"


def _halves(x: Term) -> tuple[Term, Term]:
    """Split into parts of 12 bits, whose products are exact (Veltkamp)."""
    spread = x * 4097
    high = spread - (spread - x)
    return high, x - high


def refine(quotient: Term) -> None:
    """Correct a Divide by its exact residual, for its present and its later readers, with ops that survive saving."""
    readers = quotient.output.get_target_inputs()
    dividend, divisor = map(Term, quotient.output.get_node().input_values())
    (a, b), (c, d) = _halves(quotient), _halves(divisor)
    correction = (dividend - a * c - a * d - b * c - b * d) / divisor
    refined = where(correction.differs(0) & (abs(correction) < math.inf), quotient + correction, quotient)
    for reader in readers:
        reader.replace_source_output(refined.output)
    quotient.output = refined.output


def keep_divisions(model: Any) -> None:
    """Make the compiler really divide, and negate by dividing, as Negative turns -0.0 into 0.0.

    This is for the small models of eager steps only: the mark is lost on saving, and a marked Divide that is fused
    into a reduction returns zeros.
    """
    for node in model.get_ops():
        term = Term(node)
        if term.op_name == "Negative":
            term = Term(op.divide(node.input_value(0), term.like(-1).output))
            node.output(0).replace(term.output)
        if is_rough(term):
            term.output.get_node().get_rt_info()["nonconvertable_divide_0"] = ""
