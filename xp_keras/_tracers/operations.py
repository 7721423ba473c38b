"""The steps that tracers know beyond the primitives, and how the base runs them."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any, NamedTuple

from xp_keras._core.context import changed
from xp_keras._core.transformations import Derivative
from xp_keras._core.typing import Array, Device, Dim, Namespace
from xp_keras._operands.loops import branch_on, chosen, in_parts, over_rows, reached_carries, repeat_while
from xp_keras._tracers.binding import Operation, Parameters, Tracer, Value, Values, bind, with_lengths


class Equation(NamedTuple):
    primitive: Any
    operands: Values
    parameters: Parameters
    results: Sequence[Tracer]
    is_on_positions: bool | str


@dataclass(frozen=True, eq=False)
class Body:
    """A function as its recorded steps. Its first inputs stand for what it took from its closure."""

    base: Namespace
    inputs: Sequence[Tracer]
    equations: Sequence[Equation]
    outputs: Values

    def __call__(self, *values: Value) -> list[Value]:
        known: dict[Tracer, Value] = dict(zip(self.inputs, values, strict=True))

        def read(value: Value) -> Value:
            return known[value] if type(value) is Tracer else value

        for primitive, operands, parameters, results, is_on_positions in self.equations:
            with changed(are_positions=is_on_positions) if is_on_positions else nullcontext():
                found = bind(self.base, primitive, [*map(read, operands)], with_lengths(parameters, read))
            known.update(zip(results, found if isinstance(found, tuple) else (found,), strict=True))
        return [*map(read, self.outputs)]

    def reached(self, flags: Sequence[bool]) -> list[bool]:
        """Return whether each output may depend on one of the inputs that have a flag."""
        found = set(chosen(self.inputs, flags))
        for step in self.equations:
            if any(given := [x in found for x in step.operands]):
                found.update(chosen(step.results, results_reached(step.primitive, given, step.parameters)))
        return [x in found for x in self.outputs]


def results_reached(primitive: Any, flags: Sequence[bool], parameters: Parameters) -> Iterable[bool]:
    """The same for one step. Unless its condition does, a loop or a branch keeps its results apart."""
    if primitive is SCAN:
        body, (closure, init, xs) = parameters["body"], in_parts(flags, *parameters["parts"])
        carried = reached_carries(body.reached, closure, init, xs)
        return [*carried, *body.reached([*closure, *carried, *xs])[len(init) :]]
    if primitive is WHILE_LOOP:
        for_test, closure, init = in_parts(flags, *parameters["parts"])
        carried = reached_carries(parameters["body"].reached, closure, init)
        return repeat(True) if parameters["test"].reached([*for_test, *carried])[0] else carried
    if primitive is COND and not flags[0]:
        (first, second), (for_first, for_second) = (
            parameters["branches"],
            in_parts(flags[1:], len(parameters["branches"][0].inputs)),
        )
        return [*map(operator.or_, first.reached(for_first), second.reached(for_second))]
    return repeat(True)


def _scan(base: Namespace, *values: Array, body: Body, parts: tuple[int, int], length: Dim, reverse: bool) -> Any:
    closure, init, xs = in_parts(values, *parts)

    def step(carry: Values, rows: Values) -> Any:
        return in_parts(body(*closure, *carry, *rows), len(init))

    return tuple(chain(*over_rows(base, step, init, xs, length, reverse)))


def _while_loop(base: Namespace, *values: Array, test: Body, body: Body, parts: tuple[int, int]) -> Any:
    for_test, for_body, carry = in_parts(values, *parts)
    return tuple(repeat_while(base, lambda now: test(*for_test, *now)[0], lambda now: body(*for_body, *now), carry))


def _cond(base: Namespace, pred: Array, *values: Array, branches: tuple[Body, Body]) -> Any:
    for_true, for_false = in_parts(values, len(branches[0].inputs))
    return tuple(branch_on(base, pred, lambda: branches[0](*for_true), lambda: branches[1](*for_false)))


def _with_derivative(base: Namespace, *values: Array, derivative: Derivative) -> Any:
    return tuple(base._backend.transformations.with_derivative(base, derivative, values))


def _iota(base: Namespace, *, length: Dim, device: Device) -> Array:
    return base._backend.arrays.iota(length, device)


def _size(base: Namespace, x: Array, *, axes: tuple[int, ...]) -> Array:
    return base.asarray(base._backend.tracing.unknown_size(x, axes))


#: Of the closure, the carry and the inputs, where `parts` are the lengths of the first two.
SCAN = Operation("scan", _scan)
#: Of the two closures and the carry.
WHILE_LOOP = Operation("while_loop", _while_loop)
#: Of the condition and the two closures.
COND = Operation("cond", _cond)
#: Of the arrays of a `Derivative`, whose functions here take values and read no namespace.
WITH_DERIVATIVE = Operation("with_derivative", _with_derivative)
IOTA = Operation("iota", _iota)
SIZE = Operation("size", _size)
MOVE = Operation("move", lambda base, x, device: base._backend.devices.move(x, device))
