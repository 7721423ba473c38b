"""Our transformations, in the form of a backend's own."""

from collections.abc import Callable

from xp_keras._core.context import context
from xp_keras._core.shapes import length_of
from xp_keras._core.transformations import (
    Arrays,
    Branch,
    DiffersBetweenRows,
    Split,
    Step,
    Transformations,
    needs_tracers,
)
from xp_keras._core.typing import Array, Dim, Namespace
from xp_keras._operands.creation import copy_of, filled
from xp_keras._tracers import staging
from xp_keras._tracers.array import FollowedArray
from xp_keras._tracers.batch import Batch
from xp_keras._tracers.binding import Value, Values, settled
from xp_keras._tracers.operations import in_parts
from xp_keras._tracers.tape import vjp


class OwnTransformations(Transformations):
    def __init__(self, base: Namespace, box: type[FollowedArray]) -> None:
        self._base, self._box = base, box

    def _values(self, arrays: Arrays) -> list[Value]:
        adopt = self._box._plain._backend.arrays.adopt
        return [settled(adopt(x)._native()) for x in arrays]  # type: ignore[union-attr]

    def _boxed(self, values: Values) -> list[Array]:
        return [self._box(x) for x in values]

    def _length(self, length: Dim) -> Dim:
        return length if isinstance(length, int) else self._values([length])[0]

    def is_compiling(self) -> bool:
        return context.staging is not None or self._base._backend.transformations.is_compiling()

    def gradient(self, function: Split, inputs: Arrays) -> tuple[Arrays, Arrays, Arrays]:
        xp = self._box._plain

        def of_values(*values: Value) -> Values:
            number, others = function(self._boxed(values))
            return self._values([*number, *others])

        outputs, pull_back = vjp(xp, of_values, self._values(inputs))
        number, *others = self._boxed(outputs)
        found = pull_back([filled(xp, (), 1, number)._native(), *[None] * len(others)])
        # Cotangents may be broadcast, or be one array.
        gradients = [
            xp.zeros_like(x) if each is None else copy_of(xp, self._box(each))
            for x, each in zip(inputs, found, strict=True)
        ]
        return [number], others, gradients

    def mapped(self, function: Split, inputs: Arrays) -> tuple[Arrays, Arrays]:
        xp = self._box._plain
        values = self._values(inputs)
        lengths = [length_of(xp, x, 0) for x in self._boxed(values)]
        size = next((length for length in lengths if isinstance(length, int)), lengths[0])
        with Batch(xp, self._length(size)) as batch:
            rows, shared = map(self._values, function(self._boxed([batch.tracer(x) for x in values])))
        if any(map(batch.owns, shared)):
            raise DiffersBetweenRows
        # A result may be an input, or be broadcast.
        whole = self._boxed([x.value if batch.owns(x) else batch.spread(x) for x in rows])
        return [copy_of(xp, x) for x in whole], self._boxed(shared)

    def scan(self, step: Step, init: Arrays, xs: Arrays, length: Dim, reverse: bool) -> tuple[Arrays, Arrays]:
        def of_values(*values: Value) -> Values:
            carry, ys = step(*in_parts(self._boxed(values), len(init)))
            return self._values([*carry, *ys])

        found = staging.scan(
            self._box._plain, of_values, self._values(init), self._values(xs), self._length(length), reverse
        )
        carry, ys = in_parts(self._boxed(found), len(init))
        return carry, ys

    def while_loop(self, goes_on: Callable[[Arrays], Array], step: Callable[[Arrays], Arrays], init: Arrays) -> Arrays:
        if context.gradients:
            # A backend's own `grad` starts again with ours, so that all backends refuse the same loops.
            raise needs_tracers("a while_loop differs between rows")
        return self._boxed(
            staging.while_loop(
                self._box._plain,
                lambda *carry: self._values([goes_on(self._boxed(carry))])[0],
                lambda *carry: self._values(step(self._boxed(carry))),
                self._values(init),
            )
        )

    def cond(self, pred: Array, if_true: Branch, if_false: Branch) -> Arrays:
        branches = (lambda: self._values(if_true())), (lambda: self._values(if_false()))
        return self._boxed(staging.cond(self._box._plain, self._values([pred])[0], *branches))
