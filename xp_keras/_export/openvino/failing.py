"""Making a model fail. OpenVINO has no assertion, but a scatter raises for an index that is out of range.

On one thread the runtime swallows that error, stops, and returns whatever its outputs hold. So the results are spoilt
first, and the scatter comes last, on the way to the last result, which the runtime computes after the others.
"""

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
import openvino as ov
import openvino.opset15 as op

from xp_keras._core.dtypes import FORMAT, INTEGER_RANGE
from xp_keras._export.openvino.structural import any_along, extended
from xp_keras._export.openvino.terms import Term, apply, constant, index, vector, where

#: Starts the name of the scatter, which the runtime's error quotes.
FAILED = "the model cannot take these inputs, since "


def any_of(flags: Sequence[Term]) -> Term:
    return functools.reduce(operator.or_, flags)


def anywhere(mask: Term) -> Term:
    return any_along(mask, range(len(mask.shape)), False) if mask.shape else mask


def is_cut(wide: Term) -> Term:
    """Whether int32 changes any of an input's integers. Only a conversion to float32 sees their other bits."""
    return anywhere(abs(wide.to(ov.Type.f32) - wide.to(ov.Type.i32).to(ov.Type.f32)) > 2**30)


def with_infinities(narrowed: Term) -> Term:
    """Mend what has been converted from float64, which gives the greatest float32 for anything beyond it."""
    return where(abs(narrowed).equals(FORMAT["float32"].max), narrowed * math.inf, narrowed)


def never_empty(x: Term, failed: Term) -> Term:
    """If a check has failed, give each dynamic axis an element. The runtime skips the steps of an empty result."""
    if None not in x.shape:
        return x
    one = constant(np.int32(1))
    return extended(x, [where(failed & n.equals(0), one, 0) if isinstance(n, Term) else 0 for n in x.lengths()])


def spoilt(x: Term, failed: Term) -> Term:
    """Return a result with NaN, the least int32 or False throughout if a check has failed."""
    if x.type == ov.Type.boolean:
        return x & ~failed
    if x.is_float:
        return where(failed, math.nan, x)
    return where(failed, INTEGER_RANGE["int32"][0], x.unfused()).under(x.mode)


def _scattered(target: Term, failed: Term, name: str) -> Term:
    place = where(failed, constant(np.full((1, len(target.shape)), 2**30, np.int32)), 0)
    return Term(op.scatter_nd_update(target.output, place.output, target.like([-0.0]).output, "sum", name=name))


def _reshaped_after_scatter(x: Term, failed: Term, name: str) -> Term:
    """A step that has been sized and then not run keeps that shape when the shapes of the last good call return.

    So the scatter is static, and the shape of `x` waits for its value.
    """
    rank = len(x.shape)
    corner = apply(op.slice, x, index([0] * rank), index([1] * rank), index([1] * rank)).to(ov.Type.f32)
    token = _scattered(
        apply(op.reduce_max, apply(op.reshape, corner, index([-1]), False), index([0]), True), failed, name
    )
    zero = apply(op.squeeze, where(token < token, constant(np.int32(1)), 0), index([0]))
    lengths = [zero + n if isinstance(n, Term) else n for n in x.lengths()]
    if rank > 1:
        return apply(op.reshape, x, vector(lengths), False)
    # The compiler drops a Reshape from one axis to one.
    return apply(op.squeeze, apply(op.reshape, x, vector([zero + 1, *lengths]), False), index([0]))


def raising(x: Term, failed: Term, reasons: Sequence[str], element_type: Any) -> Term:
    """Return `x` in an element type, by a step that raises if a check has failed."""
    name = FAILED + ", or ".join(reasons)
    if None in x.shape:
        return _reshaped_after_scatter(x.to(element_type), failed, name)
    number = where(x, 1, 0) if x.type == ov.Type.boolean else x
    same = _scattered(number if x.shape else apply(op.unsqueeze, number, index([0])), failed, name)
    same = same if x.shape else apply(op.squeeze, same, index([0]))
    result = same.differs(0) if x.type == ov.Type.boolean else same.to(element_type)
    if result.op_name == "Convert":
        # Where the compiler drops a Convert, the step before it gets its name.
        result.output.get_node().set_friendly_name(f"{name}.")
    return result
