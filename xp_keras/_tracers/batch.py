"""Mapping a function over a first axis, by running each of its steps once on the whole batch."""

from collections.abc import Callable, Sequence
from itertools import chain, repeat
from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.dtypes import FLOATING
from xp_keras._core.errors import TracingError, error
from xp_keras._core.shapes import length_of
from xp_keras._core.transformations import Derivative
from xp_keras._core.typing import Dim, Namespace
from xp_keras._operands.creation import iota
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.loops import in_parts, reached_carries
from xp_keras._tracers import staging
from xp_keras._tracers.batching_rules import BATCHING_RULES, with_batch
from xp_keras._tracers.binding import (
    Parameters,
    Trace,
    Tracer,
    Value,
    Values,
    bind,
    is_concrete,
    may_be_differentiated,
    traced_lengths,
    unknown_size,
)
from xp_keras._tracers.operations import COND, MOVE, SCAN, SIZE, WHILE_LOOP, WITH_DERIVATIVE, Body, results_reached

_Flags = Sequence[bool]


class Batch(Trace):
    """Its tracers hold values with the batch as their first axis. Its `size` is a number or a value."""

    def __init__(self, xp: Namespace, size: Dim) -> None:
        super().__init__(xp)
        self.size = size

    def tracer(self, value: Value) -> Tracer:
        return Tracer(self, value, tuple(value.shape[1:]), value.dtype)

    def size_of(self, tracer: Tracer, axes: tuple[int, ...]) -> Dim:
        return unknown_size(self.base, tracer.value, tuple([axis + 1 for axis in axes]))

    def spread(self, value: Value) -> Value:
        """Return a value of a lower level once for each row of the batch."""
        size = self.size if isinstance(self.size, int) else self.box(self.size)
        return with_batch(self.xp, self.box(value), size)._native()

    def process(self, primitive: Any, values: Values, parameters: Parameters) -> Any:
        if any(map(self.owns, traced_lengths(parameters))):
            raise error(
                TracingError,
                "under vmap, a length or the bound of a slice cannot differ between rows. Index with an array of "
                "positions, as in x[start + xp.arange(3)].",
            )
        lowered, batched = self.lowered(values), [self.owns(x) for x in values]
        if primitive is SIZE:
            return self.size_of(values[0], parameters["axes"])
        if primitive in _OF_FUNCTIONS:
            return _OF_FUNCTIONS[primitive](self, lowered, batched, **parameters)
        if primitive in BATCHING_RULES:
            size = self.size if isinstance(self.size, int) else self.for_rules(self.size)
            arrays, given = map(self.for_rules, lowered), self.rule_parameters(parameters)
            result = BATCHING_RULES[primitive](self.rules_xp, primitive, size, batched, *arrays, **given)
            result = result if result is NotImplemented else self.from_rules(result)
        else:
            result = NotImplemented
        if result is NotImplemented:
            return self.decomposed(primitive.generic, values, parameters)
        return tuple(map(self.tracer, result)) if isinstance(result, tuple) else self.tracer(result)

    def run(self, function: Callable[..., Values], values: Values, batched: _Flags, gets: _Flags = ()) -> list[Value]:
        """Map a function of values over the same batch. Its outputs get the axis, unless `gets` says otherwise."""
        with Batch(self.xp, self.size) as inner:
            outputs = function(*[inner.tracer(x) if has else x for x, has in zip(values, batched, strict=True)])
        return self.raised(inner.lowered(outputs), [*map(inner.owns, outputs)], gets)

    def raised(self, values: Values, batched: _Flags, gets: _Flags = ()) -> list[Value]:
        triples = zip(values, batched, chain(gets, repeat(True)), strict=False)
        return [x if has or not wants or x is None else self.spread(x) for x, has, wants in triples]

    def again(self, values: Values, batched: _Flags) -> "Batch":
        """Return one for a function that runs later, perhaps in a graph that this one's size is no part of."""
        size = length_of(self.xp, self.box(values[list(batched).index(True)]), 0)
        return Batch(self.xp, size if isinstance(size, int) else size._native())

    def tracers(self, values: Values, batched: _Flags = ()) -> tuple[Value, ...]:
        return tuple(
            [self.tracer(x) if has else x for x, has in zip(values, chain(batched, repeat(True)), strict=False)]
        )


def _swapped(batch: Batch, value: Value) -> Value:
    return bind(batch.base, prims.permute_dims, (value,), {"axes": (1, 0, *range(2, len(value.shape)))})


def _scan(batch: Batch, values: Values, batched: _Flags, body: Body, parts: Any, length: Dim, reverse: bool) -> Any:
    (closure, init, xs), (of_closure, of_init, of_xs) = in_parts(values, *parts), in_parts(batched, *parts)
    gets = list(results_reached(SCAN, batched, {"body": body, "parts": parts}))
    carried = gets[: len(init)]
    xs = [_swapped(batch, x) if has else x for x, has in zip(xs, of_xs, strict=True)]

    def step(*now: Value) -> Values:
        return batch.run(body, [*closure, *now], [*of_closure, *carried, *of_xs], gets)

    found = staging.scan(batch.xp, step, batch.raised(init, of_init, carried), xs, length, reverse)
    return batch.tracers(
        [_swapped(batch, x) if gets[place] and place >= len(init) else x for place, x in enumerate(found)], gets
    )


def _chosen(batch: Batch, pred: Value, first: Values, second: Values) -> list[Value]:
    def choose(condition: Value, *options: Value) -> Values:
        pairs = zip(*in_parts(options, len(first)), strict=True)
        return [bind(batch.base, prims.where, (*pair, condition), {}) for pair in pairs]

    return batch.run(choose, [pred, *first, *second], [True] * (1 + 2 * len(first)))


def _run_where(batch: Batch, pred: Value, body: Body, values: Values, batched: _Flags) -> list[Value]:
    """Run a body for the rows that `pred` selects. The others, whose values may not suit it, repeat one of those."""
    xp, mask = batch.xp, batch.box(pred)
    size = length_of(xp, mask, 0)
    with xp._backend.tracing.index_arithmetic():
        first = xp.minimum(xp.count_nonzero(xp.cumulative_sum(mask) == 0), size - 1)
        rows = xp.where(mask, iota(xp, size, mask), first)
    arrays = [
        prims.take(xp, x, rows, axis=0) if has else x for x, has in zip(map(batch.box, values), batched, strict=True)
    ]
    if may_be_differentiated():
        # If there is no such row, the results may be NaN, which must not reach a gradient.
        is_used = xp.any(mask)
        arrays = [xp.where(is_used, x, prims.detach(xp, x)) if name_of(xp, x) in FLOATING else x for x in arrays]
    return batch.run(body, [x._native() for x in arrays], batched)


def _while_loop(batch: Batch, values: Values, batched: _Flags, test: Body, body: Body, parts: Any) -> Any:
    """Go on while any row does. The others keep their carries."""
    (for_test, for_body, init), (of_test, of_body, of_init) = in_parts(values, *parts), in_parts(batched, *parts)
    everywhere, carried = [True] * len(init), reached_carries(body.reached, of_body, of_init)
    if not test.reached([*of_test, *carried])[0]:
        last = staging.while_loop(
            batch.xp,
            lambda *now: batch.run(test, [*for_test, *now], [*of_test, *carried], [False])[0],
            lambda *now: batch.run(body, [*for_body, *now], [*of_body, *carried], carried),
            batch.raised(init, of_init, carried),
        )
        return batch.tracers(last, carried)

    def going(carry: Values) -> Value:
        return batch.run(test, [*for_test, *carry], [*of_test, *everywhere])[0]

    def step(pred: Value, *carry: Value) -> Values:
        after = _chosen(batch, pred, _run_where(batch, pred, body, [*for_body, *carry], [*of_body, *everywhere]), carry)
        return [going(after), *after]

    def goes_on(pred: Value, *carry: Value) -> Value:
        return batch.xp.any(batch.box(pred))._native()

    first = batch.raised(init, of_init)
    return batch.tracers(staging.while_loop(batch.xp, goes_on, step, [going(first), *first])[1:])


def _cond(batch: Batch, values: Values, batched: _Flags, branches: tuple[Body, Body]) -> Any:
    first, second = branches
    (pred,), for_first, for_second = in_parts(values, 1, len(first.inputs))
    (differs,), of_first, of_second = in_parts(batched, 1, len(first.inputs))
    if not differs:
        gets = list(results_reached(COND, batched, {"branches": branches}))
        both = (
            (lambda: batch.run(first, for_first, of_first, gets)),
            (lambda: batch.run(second, for_second, of_second, gets)),
        )
        return batch.tracers(staging.cond(batch.xp, pred, *both), gets)
    unless = bind(batch.base, prims.logical_not, (pred,), {})
    if is_concrete(batch.base, pred):
        for mask, branch in (pred, (first, for_first, of_first)), (unless, (second, for_second, of_second)):
            if batch.xp.all(batch.box(mask)):
                return batch.tracers(batch.run(*branch))
    if_true = _run_where(batch, pred, first, for_first, of_first)
    return batch.tracers(_chosen(batch, pred, if_true, _run_where(batch, unless, second, for_second, of_second)))


def _differentiate_as(batch: Batch, values: Values, batched: _Flags, **functions: Any) -> Any:
    def mapped(function: Callable[..., Any]) -> Callable[..., Any]:
        def of_batch(*arrays: Any, xp: Namespace) -> Any:
            own = [x._native() if xp is batch.xp else x for x in arrays]
            found = batch.again(own, batched).run(lambda *each: batch.decomposed(function, each, {}), own, batched)
            return tuple(map(batch.box, found)) if xp is batch.xp else tuple(found)

        return of_batch

    parameters = {name: mapped(each) for name, each in functions.items()}
    return batch.tracers(bind(batch.base, prims.differentiate_as, values, parameters))


def _with_derivative(batch: Batch, values: Values, batched: _Flags, derivative: Derivative) -> Any:
    """Each row gets inputs of its own, so that the cotangents of a shared one are added up outside."""
    count = derivative.outputs + derivative.inputs
    flags = [*[True] * count, *batched[count:]]

    def mapped(linear: Any) -> Any:
        def of_batch(xp: Namespace, arrays: Values, vectors: Values, *wanted: _Flags) -> Values:
            def of_row(*each: Value) -> Values:
                return linear(xp, *in_parts(each, len(arrays)), *wanted)  # type: ignore[no-any-return]

            return batch.again(arrays, flags).run(
                of_row, [*arrays, *vectors], [*flags, *[x is not None for x in vectors]]
            )

        return of_batch

    own = Derivative(derivative.outputs, derivative.inputs, mapped(derivative.push), mapped(derivative.pull))
    return batch.tracers(bind(batch.base, WITH_DERIVATIVE, batch.raised(values, batched, flags), {"derivative": own}))


_OF_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    SCAN: _scan,
    WHILE_LOOP: _while_loop,
    COND: _cond,
    WITH_DERIVATIVE: _with_derivative,
    MOVE: lambda batch, values, batched, **parameters: batch.tracer(bind(batch.base, MOVE, values, parameters)),
    prims.differentiate_as: _differentiate_as,
}
