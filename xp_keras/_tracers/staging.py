"""Recording the body of a loop or a branch, so that it can be differentiated and mapped."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Self

from xp_keras import _primitives as prims
from xp_keras._core.context import context
from xp_keras._core.shapes import is_known
from xp_keras._core.typing import Array, Dim, DType, Namespace
from xp_keras._operands.dtypes import dtype_named, index_dtype
from xp_keras._tracers.binding import Parameters, Trace, Tracer, Value, Values, bind, in_base, with_lengths
from xp_keras._tracers.operations import COND, IOTA, MOVE, SCAN, SIZE, WHILE_LOOP, WITH_DERIVATIVE, Body, Equation

#: A shape and a dtype.
Type = tuple[tuple[Any, ...], DType]


def type_of(value: Value) -> Type:
    return tuple(value.shape), value.dtype


def _known(length: Dim) -> int | None:
    return length if isinstance(length, int) else None


class Staging(Trace):
    """Its tracers have no values. `like` is an array of the base on their device."""

    def __init__(self, xp: Namespace, like: Array) -> None:
        super().__init__(xp)
        self._like = like
        self.equations: list[Equation] = []
        #: The input that stands for each value from outside, by the value's id.
        self.closure: dict[int, tuple[Value, Tracer]] = {}

    def __enter__(self) -> Self:
        super().__enter__()
        context.staging = self
        return self

    def in_base(self, tracer: Tracer) -> Array:
        return self._like

    def size_of(self, tracer: Tracer, axes: tuple[int, ...]) -> Dim:
        lengths = [tracer.shape[axis] for axis in axes]
        return math.prod(lengths) if is_known(*lengths) else self.process(SIZE, (tracer,), {"axes": axes})

    def inside(self, value: Value) -> Value:
        if self.owns(value):
            return value
        if id(value) not in self.closure:
            self.closure[id(value)] = value, Tracer(self, None, *type_of(value))
        return self.closure[id(value)][1]

    def process(self, primitive: Any, values: Values, parameters: Parameters) -> Any:
        types = self._result_types(primitive, values, parameters)
        results = [Tracer(self, None, *each) for each in (types if isinstance(types, list) else [types])]
        operands = [self.inside(x) for x in values]
        parameters = with_lengths(parameters, self.inside)
        self.equations.append(Equation(primitive, operands, parameters, results, context.are_positions))
        return tuple(results) if isinstance(types, list) else results[0]

    def _result_types(self, primitive: Any, values: Values, parameters: Parameters) -> Type | list[Type]:
        if primitive is prims.differentiate_as:

            def compute(*inputs: Value) -> Values:
                return self.decomposed(parameters["compute"], inputs, {})  # type: ignore[no-any-return]

            return [*map(type_of, staged(self.xp, compute, [*map(type_of, values)], self._like)[0].outputs)]
        if primitive is SCAN:
            (closure, carried), body, length = parameters["parts"], parameters["body"], _known(parameters["length"])
            stacked = [((length, *y.shape), y.dtype) for y in body.outputs[carried:]]
            return [*map(type_of, values[closure : closure + carried]), *stacked]
        if primitive is WHILE_LOOP:
            return [*map(type_of, values[sum(parameters["parts"]) :])]
        if primitive is COND:
            return [*map(type_of, parameters["branches"][0].outputs)]
        if primitive is WITH_DERIVATIVE:
            return [*map(type_of, values[: parameters["derivative"].outputs])]
        if primitive is IOTA or primitive is SIZE:
            return (None,) * (primitive is IOTA), index_dtype(self.base)
        if primitive is MOVE:
            return type_of(values[0])
        names = self.base._backend.dtypes.names
        shapes = primitive.shape(*[tuple(x.shape) for x in values], **parameters)
        dtypes = primitive.result_dtypes(names[values[0].dtype], names.get(parameters.get("dtype"), ""))
        if len(dtypes) == 1:
            return tuple(shapes), dtype_named(self.base, dtypes[0])
        return [(tuple(shape), dtype_named(self.base, name)) for shape, name in zip(shapes, dtypes, strict=True)]


def _needed(equations: Sequence[Equation], outputs: Values) -> tuple[list[Equation], set[Tracer]]:
    """Return the steps that lead to the outputs, and the tracers that those read."""
    read, kept = set(outputs), []
    for equation in reversed(equations):
        if not read.isdisjoint(equation.results):
            kept.append(equation)
            read.update(equation.operands)
            with_lengths(equation.parameters, read.add)
    return kept[::-1], read


def staged(
    xp: Namespace, function: Callable[..., Values], types: Sequence[Type], like: Value
) -> tuple[Body, list[Value]]:
    """Record a function of values of these types. Also return the values that it took from its closure."""
    with Staging(xp, xp._base.zeros(()) if like is None else in_base(like)) as trace:
        inputs = [Tracer(trace, None, *each) for each in types]
        outputs = [trace.inside(x) for x in function(*inputs)]
    equations, read = _needed(trace.equations, outputs)
    closure = [pair for pair in trace.closure.values() if pair[1] in read]
    return Body(trace.base, [*[x for _, x in closure], *inputs], equations, outputs), [x for x, _ in closure]


def scan(
    xp: Namespace, step: Callable[..., Values], init: Values, xs: Values, length: Dim, reverse: bool
) -> list[Value]:
    """Loop over a function of the carry's values and the rows, which returns the next carry and the outputs."""
    types = [*map(type_of, init), *[(tuple(x.shape[1:]), x.dtype) for x in xs]]
    body, closure = staged(xp, step, types, next(iter((*xs, *init)), None))
    parameters = {"body": body, "parts": (len(closure), len(init)), "length": length, "reverse": reverse}
    return list(bind(xp._base, SCAN, [*closure, *init, *xs], parameters))


def while_loop(xp: Namespace, goes_on: Callable[..., Value], step: Callable[..., Values], init: Values) -> list[Value]:
    types, like = [*map(type_of, init)], next(iter(init), None)
    test, for_test = staged(xp, lambda *carry: [goes_on(*carry)], types, like)
    body, for_body = staged(xp, step, types, like)
    parameters = {"test": test, "body": body, "parts": (len(for_test), len(for_body))}
    return list(bind(xp._base, WHILE_LOOP, [*for_test, *for_body, *init], parameters))


def cond(xp: Namespace, pred: Value, if_true: Callable[[], Values], if_false: Callable[[], Values]) -> list[Value]:
    (first, for_first), (second, for_second) = (staged(xp, branch, [], pred) for branch in (if_true, if_false))
    return list(bind(xp._base, COND, [pred, *for_first, *for_second], {"branches": (first, second)}))
