"""The steps that tracers know beyond the primitives, and how the base runs them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from xp_keras._core.context import changed, count_steps
from xp_keras._core.typing import Array, Device, Dim, Namespace
from xp_keras._operands.rows import rows_of, stacked
from xp_keras._tracers.binding import Operation, Parameters, Tracer, Value, Values, bind, with_lengths


class Equation(NamedTuple):
    primitive: Any
    operands: Values
    parameters: Parameters
    results: Sequence[Tracer]
    is_on_positions: bool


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
            with changed(are_positions=True) if is_on_positions else nullcontext():
                found = bind(self.base, primitive, [*map(read, operands)], with_lengths(parameters, read))
            known.update(zip(results, found if isinstance(found, tuple) else (found,), strict=True))
        return [*map(read, self.outputs)]


def in_parts(values: Values, *counts: int) -> list[list[Value]]:
    """Cut off parts of these lengths. The rest is one more."""
    parts = []
    for count in counts:
        parts.append(list(values[:count]))
        values = values[count:]
    return [*parts, list(values)]


def _scan(base: Namespace, *values: Array, body: Body, parts: tuple[int, int], length: Dim, reverse: bool) -> Any:
    closure, init, xs = in_parts(values, *parts)

    def step(carry: Values, rows: Values) -> Any:
        return in_parts(body(*closure, *carry, *rows), len(init))

    own = base._backend.transformations
    if own.is_compiling():
        return tuple(chain(*own.scan(step, init, xs, length, reverse)))
    count_steps(length)
    outputs = []
    for rows in rows_of(base, xs, length, reverse):
        init, ys = step(init, rows)
        outputs.append(ys)
    return (*init, *[stacked(base, ys, reverse) for ys in zip(*outputs, strict=True)])


def _while_loop(base: Namespace, *values: Array, test: Body, body: Body, parts: tuple[int, int]) -> Any:
    for_test, for_body, carry = in_parts(values, *parts)
    own = base._backend.transformations
    while not own.is_compiling() and base._backend.tracing.is_concrete(goes_on := test(*for_test, *carry)[0]):
        if not goes_on:
            return tuple(carry)
        count_steps()
        carry = body(*for_body, *carry)
    return tuple(own.while_loop(lambda now: test(*for_test, *now)[0], lambda now: body(*for_body, *now), carry))


def _cond(base: Namespace, pred: Array, *values: Array, branches: tuple[Body, Body]) -> Any:
    for_true, for_false = in_parts(values, len(branches[0].inputs))
    if base._backend.tracing.is_concrete(pred):
        return tuple(branches[0](*for_true) if pred else branches[1](*for_false))
    own = base._backend.transformations
    return tuple(own.cond(pred, lambda: branches[0](*for_true), lambda: branches[1](*for_false)))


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
IOTA = Operation("iota", _iota)
SIZE = Operation("size", _size)
MOVE = Operation("move", lambda base, x, device: base._backend.devices.move(x, device))
