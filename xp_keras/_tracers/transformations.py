"""Our transformations, in the form of a backend's own."""

from collections.abc import Callable, Sequence

from xp_keras._core.context import context
from xp_keras._core.shapes import length_of
from xp_keras._core.transformations import (
    Arrays,
    Branch,
    Derivative,
    DiffersBetweenRows,
    PullBack,
    Split,
    Step,
    Transformations,
)
from xp_keras._core.typing import Array, Dim, Kernel, Namespace
from xp_keras._operands.creation import copy_of
from xp_keras._operands.derivatives import pulled, pushed
from xp_keras._operands.loops import branch_on, in_parts
from xp_keras._tracers import staging
from xp_keras._tracers.array import FollowedArray
from xp_keras._tracers.batch import Batch
from xp_keras._tracers.binding import Tracer, Value, Values, bind, may_be_differentiated, settled
from xp_keras._tracers.operations import WITH_DERIVATIVE
from xp_keras._tracers.tangents import jvp
from xp_keras._tracers.tape import vjp


class OwnTransformations(Transformations):
    def __init__(self, base: Namespace, box: type[FollowedArray]) -> None:
        self._base, self._box = base, box

    def _values(self, arrays: Arrays) -> list[Value]:
        adopt = self._box._plain._backend.arrays.adopt
        return [None if x is None else settled(adopt(x)._native()) for x in arrays]  # type: ignore[union-attr]

    def _boxed(self, values: Values) -> list[Array]:
        return [None if x is None else self._box(x) for x in values]

    def _length(self, length: Dim) -> Dim:
        return length if isinstance(length, int) else self._values([length])[0]

    def is_compiling(self) -> bool:
        return context.staging is not None or self._base._backend.transformations.is_compiling()

    def can_loop(self) -> bool:
        return bool(context.traces) or self._base._backend.transformations.can_loop()

    def may_differentiate(self, *arrays: Array) -> bool:
        own, values = self._base._backend.transformations, self._values(arrays)
        if Tracer in map(type, values):
            return may_be_differentiated() or own.vjp is not None
        return own.may_differentiate(*values)

    def _owned(self, values: Values, likes: Arrays) -> list[Array]:
        """Tangents and cotangents may be None, be broadcast, or be one array."""
        xp = self._box._plain
        pairs = zip(values, likes, strict=True)
        return [xp.zeros_like(like) if x is None else copy_of(xp, self._box(x)) for x, like in pairs]

    def _flat(self, function: Split, counts: list[int]) -> Callable[..., Values]:
        def of_values(*values: Value) -> Values:
            outputs, others = function(self._boxed(values))
            counts.append(len(outputs))
            return self._values([*outputs, *others])

        return of_values

    def vjp(self, function: Split, inputs: Arrays, once: bool) -> tuple[Arrays, Arrays, PullBack]:
        values, counts = self._values(inputs), list[int]()
        found, back = vjp(self._box._plain, self._flat(function, counts), values, once=once)
        outputs, others = in_parts(self._boxed(found), *counts)

        def pull_back(given: Arrays) -> Arrays:
            return self._owned(back([*self._values(given), *[None] * len(others)]), self._boxed(values))

        # The way back may read a result, which the caller may write to first.
        return outputs if once else self._owned(found[: len(outputs)], outputs), others, pull_back

    def jvp(self, function: Split, inputs: Arrays, tangents: Arrays) -> tuple[Arrays, Arrays, Arrays]:
        counts: list[int] = []
        found, slopes = jvp(self._box._plain, self._flat(function, counts), *map(self._values, (inputs, tangents)))
        outputs, others = in_parts(self._boxed(found), *counts)
        return outputs, others, self._owned(slopes[: len(outputs)], outputs)

    def with_derivative(self, xp: Namespace, derivative: Derivative, arrays: Arrays) -> Arrays:
        def of_values(linear: Kernel) -> Kernel:
            def run(_: Namespace, values: Values, vectors: Values, *wanted: Sequence[bool]) -> Values:
                return self._values(linear(derivative, self._box._plain, *map(self._boxed, (values, vectors)), *wanted))

            return run

        own = Derivative(derivative.outputs, derivative.inputs, of_values(pushed), of_values(pulled))
        return self._boxed(bind(self._base, WITH_DERIVATIVE, self._values(arrays), {"derivative": own}))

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
        (value,) = self._values([pred])
        if context.traces or type(value) is Tracer:
            return self._boxed(staging.cond(self._box._plain, value, *branches))
        # On the outermost way back no step has a tracer, so only the base can keep it within its branch.
        return self._boxed(branch_on(self._base, value, *branches))
