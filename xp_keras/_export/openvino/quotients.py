"""Correctly rounded quotients and products.

The compiler turns Divide into a product with the reciprocal, so 41 / 41 is below 1, and fuses a product with a sum.
"""

import math
from typing import Any

import numpy as np
import openvino.opset15 as op

from xp_keras._core.dtypes import EXACT
from xp_keras._export.openvino.terms import Term, apply, where
from xp_keras._graph.nodes import Graph, Node
from xp_keras._primitives.primitive import Trait


def _jumps(node: Node) -> bool:
    """Whether the last bit of an operand can change the result by more than a rounding."""
    if node.dtype.name not in EXACT:
        return node.has(Trait.JUMPS)
    asks_for_nan = len(node.operands) == 2 and node.operands[0] is node.operands[1]
    asks_for_infinity = any(x.op == "constant" and np.isinf(x.values).all() for x in node.operands)
    return not (asks_for_nan or asks_for_infinity or node.op in ("isnan", "isinf", "isfinite", "length"))


def decisive_nodes(graph: Graph) -> set[Node]:
    """Return the floats on whose last bit a rounding or a comparison depends."""
    return graph.demanded(
        lambda node: node.operands if node.operands and _jumps(node) else (),
        # An exact operand would not settle the last bit of an approximate result.
        lambda node: node.dtype.name not in EXACT and not node.has(Trait.APPROXIMATE),
    )


def _is_rough(term: Term) -> bool:
    return term.is_float and term.op_name == "Divide"


def _halves(x: Term) -> tuple[Term, Term]:
    """Split into parts of 12 bits, whose products are exact (Veltkamp)."""
    spread = x * 4097
    high = spread - (spread - x)
    return high, x - high


def refined(quotient: Term) -> Term:
    """Correct a Divide by its exact residual, with ops that survive saving."""
    if not _is_rough(quotient):
        return quotient
    dividend, divisor = (Term(x, quotient.mode) for x in quotient.output.get_node().input_values())
    (a, b), (c, d) = _halves(quotient), _halves(divisor)
    correction = (dividend - a * c - a * d - b * c - b * d) / divisor
    return where(correction.differs(0) & (abs(correction) < math.inf), quotient + correction, quotient)


def rounded_before_a_sum(product: Term) -> Term:
    """The compiler makes one multiply-add only of a product that has no other reader."""
    return apply(op.maximum, product, product) if product.is_float else product


def keep_divisions(model: Any) -> None:
    """Make the compiler really divide, and negate by dividing, as Negative turns -0.0 into 0.0.

    This is for the models of eager functions only: the mark is lost on saving, and a marked Divide that is fused
    into a reduction returns zeros.
    """
    for node in model.get_ops():
        term = Term(node)
        if term.op_name == "Negative":
            term = Term(op.divide(node.input_value(0), term.like(-1).output))
            node.output(0).replace(term.output)
        if _is_rough(term):
            term.output.get_node().get_rt_info()["nonconvertable_divide_0"] = ""
