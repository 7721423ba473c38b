"""Forward-mode differentiation. Each step's tangent comes from its rule for reverse mode."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from xp_keras import _primitives as prims
from xp_keras._core.dtypes import COMPLEX
from xp_keras._core.shapes import is_known, shape_of
from xp_keras._core.transformations import Arrays, Derivative, closed_over
from xp_keras._core.typing import Array, Namespace
from xp_keras._derivatives import BY_FORMULA, CONSTANT, PULL_BACKS, control
from xp_keras._derivatives.elementwise import SLOPES
from xp_keras._operands.creation import filled
from xp_keras._operands.derivatives import or_zeros
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.loops import chosen, in_parts, spread
from xp_keras._primitives.primitive import PRIMITIVES, Primitive
from xp_keras._tracers.binding import (
    Differentiating,
    Parameters,
    Tracer,
    Value,
    Values,
    bind,
    settled,
    unboxed,
    with_lengths,
)
from xp_keras._tracers.operations import COND, MOVE, SCAN, SIZE, WHILE_LOOP, WITH_DERIVATIVE, Body, results_reached
from xp_keras._tracers.tape import formula_of, vjp

#: Each of these is its own derivative, so no transpose need be taken.
_LINEAR = {
    PRIMITIVES[name]
    for name in (
        "real imag conj complex astype reshape broadcast_to permute_dims flip triangle slice concat stack take "
        "take_along_axis scatter scatter_add sum mean cumulative_sum fftn ifftn rfft irfft"
    ).split()
}


class Tangents(Differentiating):
    def tracer(self, value: Value, tangent: Value) -> Value:
        if tangent is None or value.dtype not in self.floating:
            return value
        return Tracer(self, value, value.shape, value.dtype, tangent)

    def tangents_of(self, values: Values) -> list[Value]:
        return [x.link if self.owns(x) else None for x in values]

    def process(self, primitive: Any, values: Values, parameters: Parameters) -> Any:
        lowered, tangents = self.lowered(values), self.tangents_of(values)
        if primitive in CONSTANT or primitive is SIZE:
            return bind(self.base, primitive, lowered, parameters)
        if primitive in _OF_FUNCTIONS:
            result, found = _OF_FUNCTIONS[primitive](self, primitive, lowered, tangents, parameters)
        elif primitive in PULL_BACKS:
            result = bind(self.base, primitive, lowered, parameters)
            if primitive is prims.astype and result.dtype not in self.floating:
                return result
            # An infinite slope is an answer, and guards discard what NumPy would warn about.
            with np.errstate(all="ignore"):
                found = self._by_rule(primitive, lowered, tangents, result, parameters)
        else:
            return self.decomposed(primitive.generic, values, parameters)
        return tuple(map(self.tracer, result, found)) if isinstance(result, tuple) else self.tracer(result, found)

    def _by_rule(self, op: Primitive, values: Values, tangents: Values, result: Any, parameters: Parameters) -> Any:
        xp = self.rules_xp
        operands, given = tuple(map(self.for_rules, values)), tuple(map(self.for_rules, tangents))
        if op in _LINEAR:
            data, selector = op.split(operands)
            return self.from_rules(
                op(xp, *or_zeros(xp, given[: len(data)], data), *selector, **self.rule_parameters(parameters))
            )
        if op is prims.matmul:
            terms = [
                op(xp, a, b)
                for a, b in ((given[0], operands[1]), (operands[0], given[1]))
                if a is not None and b is not None
            ]
        elif op in SLOPES and not (op in (prims.abs, prims.sign) and name_of(xp, operands[0]) in COMPLEX):
            pairs = zip(SLOPES[op], given, strict=False)
            terms = [rule(xp, t, *operands, self.for_rules(result)) for rule, t in pairs if rule and t is not None]
        else:
            return self._transposed(op, values, tangents, result, parameters)
        return self.from_rules(_total(xp, [x for x in terms if x is not None], self.for_rules(result)))

    def _transposed(self, op: Primitive, values: Values, tangents: Values, result: Any, parameters: Parameters) -> Any:
        """The rule is linear in the cotangents, so its own derivative by them is its transpose, at any of them."""
        xp, wanted = self.xp, [x is not None for x in tangents]
        results = tuple(self.boxed(result if isinstance(result, tuple) else [result]))
        seeds: list[Value] = []

        def back(*cotangents: Value) -> Values:
            g, y = (
                (tuple(self.boxed(cotangents)), results) if len(results) > 1 else (self.box(cotangents[0]), results[0])
            )
            found = PULL_BACKS[op](xp, wanted, g, y, *self.boxed(values), **with_lengths(parameters, self.box))
            is_used = [x is not None and is_wanted for x, is_wanted in zip(found, wanted, strict=False)]
            seeds.extend(chosen(tangents, is_used))
            return unboxed(chosen(found, is_used))

        # A rule takes a cotangent of 0 to mean that a result is unused.
        at = [filled(xp, shape_of(xp, y), math.nan, y) if y.dtype in self.floating else y for y in results]
        found = vjp(xp, back, unboxed(at))[1](seeds)
        return found if isinstance(result, tuple) else found[0]


def _total(xp: Namespace, terms: Arrays, like: Array) -> Array:
    if not terms:
        return None
    total = functools.reduce(xp.add, terms)
    return total if total.shape == like.shape and is_known(*like.shape) else xp.broadcast_to(total, shape_of(xp, like))


def jvp(xp: Namespace, function: Callable[..., Values], values: Values, tangents: Values) -> tuple[Values, Values]:
    """Run a function of values. Return its outputs and their tangents. None stands for zeros."""
    with Tangents(xp) as trace:
        outputs = [*map(settled, function(*map(trace.tracer, values, tangents)))]
    return trace.lowered(outputs), trace.tangents_of(outputs)


def _push_of(trace: Tangents, body: Body) -> control.Push:
    def push(arrays: Arrays, tangents: Arrays) -> tuple[Arrays, Arrays]:
        outputs, found = jvp(trace.xp, body, unboxed(arrays), unboxed(tangents))
        return trace.boxed(outputs), trace.boxed(found)

    return push


def _scan(trace: Tangents, _: Any, values: Values, tangents: Values, parameters: Parameters) -> tuple[Any, Any]:
    body, length = parameters["body"], with_lengths(parameters, trace.box)["length"]
    closure, init, xs = in_parts(trace.boxed(values), *parameters["parts"])
    outputs, found = control.scan_forward(
        trace.xp,
        _push_of(trace, body),
        body.reached,
        closure,
        init,
        xs,
        length,
        parameters["reverse"],
        trace.boxed(tangents),
    )
    return tuple(unboxed(outputs)), unboxed(found)


def _while_loop(trace: Tangents, _: Any, values: Values, tangents: Values, parameters: Parameters) -> tuple[Any, Any]:
    test, body, (for_test, closure, init) = (
        parameters["test"],
        parameters["body"],
        in_parts(values, *parameters["parts"]),
    )
    last, found = control.while_forward(
        trace.xp,
        lambda now: trace.box(test(*for_test, *unboxed(now))[0]),
        _push_of(trace, body),
        body.reached,
        trace.boxed(closure),
        trace.boxed(init),
        trace.boxed(tangents[len(for_test) :]),
    )
    return tuple(unboxed(last)), unboxed(found)


def _cond(trace: Tangents, _: Any, values: Values, tangents: Values, parameters: Parameters) -> tuple[Any, Any]:
    xp, branches = trace.xp, parameters["branches"]
    closures, given = (in_parts(trace.boxed(each[1:]), len(branches[0].inputs)) for each in (values, tangents))
    reached = results_reached(COND, [x is not None for x in tangents], parameters)
    has = [flag and y.dtype in trace.floating for flag, y in zip(reached, branches[0].outputs, strict=True)]

    def branch(taken: int) -> Arrays:
        outputs, found = _push_of(trace, branches[taken])(closures[taken], given[taken])
        return [*outputs, *or_zeros(xp, chosen(found, has), chosen(outputs, has))]

    found = unboxed(xp._backend.transformations.cond(trace.box(values[0]), lambda: branch(0), lambda: branch(1)))
    return tuple(found[: len(has)]), spread(found[len(has) :], has)


def _with_derivative(trace: Tangents, op: Any, values: Values, tangents: Values, parameters: Parameters) -> Any:
    derivative: Derivative = parameters["derivative"]
    if any([x is not None for x in tangents[: derivative.outputs]]):
        raise closed_over()
    outputs, given = bind(trace.base, op, values, parameters), derivative.inputs_of(tangents)
    if all([x is None for x in given]):
        return outputs, [None] * len(outputs)
    return outputs, derivative.push(trace.base, [*outputs, *values[len(outputs) :]], given)  # type: ignore[misc]


def _formula(trace: Tangents, op: Any, values: Values, tangents: Values, parameters: Parameters) -> tuple[Any, Any]:
    result = bind(trace.base, op, values, parameters)
    with np.errstate(all="ignore"):
        found = jvp(trace.xp, formula_of(trace, op, parameters), values, tangents)[1]
    return result, found if isinstance(result, tuple) else found[0]


def _move(trace: Tangents, op: Any, values: Values, tangents: Values, parameters: Parameters) -> tuple[Any, Any]:
    return bind(trace.base, op, values, parameters), bind(trace.base, op, tangents, parameters)


_OF_FUNCTIONS: dict[Any, Callable[..., tuple[Any, Any]]] = {
    SCAN: _scan,
    WHILE_LOOP: _while_loop,
    COND: _cond,
    WITH_DERIVATIVE: _with_derivative,
    MOVE: _move,
    **dict.fromkeys(BY_FORMULA, _formula),
}
