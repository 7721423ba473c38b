"""Reverse-mode differentiation: running a function while noting its steps, and then going through them backwards."""

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xp_keras import _primitives as prims
from xp_keras._core.context import FOLLOWING, context
from xp_keras._core.dtypes import FLOATING
from xp_keras._core.errors import UnsupportedError
from xp_keras._core.shapes import shape_of
from xp_keras._core.transformations import NO_GRADIENT_OF_WHILE
from xp_keras._core.typing import Array, Dim, Namespace
from xp_keras._derivatives import BY_FORMULA, CONSTANT, PULL_BACKS
from xp_keras._derivatives.residuals import residuals
from xp_keras._derivatives.structural import Rows, joined_rows
from xp_keras._operands.creation import copy_of, filled
from xp_keras._tracers import staging
from xp_keras._tracers.binding import Parameters, Trace, Tracer, Value, Values, bind, is_concrete, settled, unknown_size
from xp_keras._tracers.operations import COND, MOVE, SCAN, SIZE, WHILE_LOOP, Body, in_parts

#: Given the cotangents of the outputs, returns those of the inputs. None stands for zeros.
PullBack = Callable[[Values], list[Value]]
_WORTH_SHARING = 2**14
#: Cotangents of rows are joined once they take this many times the memory of their array.
_MOST_UNJOINED = 4


class _Cotangent:
    """The sum of a tracer's cotangents so far. The tape holds this and not the tracer, which would hold its value."""

    __slots__ = ("count", "rows", "total")

    def __init__(self) -> None:
        self.total: Value = None
        #: Were each row's cotangent spread over its whole array, a loop over rows would take quadratic time.
        self.rows: list[Rows] = []
        #: How many times the whole array they amount to.
        self.count = 0.0


class _Noted(NamedTuple):
    """A step, with the cotangent of each operand and result that has one."""

    pull_back: Callable[[list[Value], list[bool]], Sequence[Any]]
    operands: list[_Cotangent | None]
    results: Sequence[_Cotangent | None]


class Tape(Trace):
    """Its tracers hold the values of floating arrays."""

    def __init__(self, xp: Namespace) -> None:
        super().__init__(xp)
        self._steps: list[_Noted] = []
        #: By the tracer's id. A new tracer replaces the entry of any dead one whose id it takes.
        self._cotangents: dict[int, _Cotangent] = {}
        #: Copies of the arrays that the function could write to.
        self.copies: dict[Hashable, Any] = {}
        self._floating = {dtype for dtype, name in self.base._backend.dtypes.names.items() if name in FLOATING}

    def is_floating(self, value: Value) -> bool:
        return value.dtype in self._floating

    def tracer(self, value: Value) -> Value:
        if value.dtype not in self._floating:
            return value
        tracer = Tracer(self, value, value.shape, value.dtype)
        self._cotangents[id(tracer)] = _Cotangent()
        return tracer

    def _cotangents_of(self, values: Values) -> list[_Cotangent | None]:
        return [self._cotangents[id(x)] if type(x) is Tracer and x.trace is self else None for x in values]

    def left_behind(self, tracer: Tracer) -> Value:
        return tracer.value

    def is_concrete(self, tracer: Tracer) -> bool:
        return is_concrete(self.base, tracer.value)

    def size_of(self, tracer: Tracer, axes: tuple[int, ...]) -> Dim:
        return unknown_size(self.base, tracer.value, axes)

    def process(self, primitive: Any, values: Values, parameters: Parameters) -> Any:
        lowered = self.lowered(values)
        if primitive in CONSTANT or primitive is SIZE:
            return bind(self.base, primitive, lowered, parameters)
        operands = self._cotangents_of(values)
        if primitive is SCAN:
            result, pull_back = _scan(self, lowered, **parameters)
        elif primitive in PULL_BACKS:
            result = bind(self.base, primitive, lowered, parameters)
            *saved, saved_result = residuals(primitive, [x is not None for x in operands], lowered, result)
            pull_back = functools.partial(self._by_rule, primitive, saved, parameters, saved_result)
        elif primitive in _BY_TRACING:
            result = bind(self.base, primitive, lowered, parameters)
            pull_back = functools.partial(_BY_TRACING[primitive], self, primitive, lowered, parameters)
        else:
            return self.decomposed(primitive.generic, values, parameters)
        if not isinstance(result, tuple):
            tracer = self.tracer(result)
            if tracer is not result:
                self._steps.append(_Noted(pull_back, operands, (self._cotangents[id(tracer)],)))
            return tracer
        tracers = tuple(map(self.tracer, result))
        self._steps.append(_Noted(pull_back, operands, self._cotangents_of(tracers)))
        return tracers

    def _by_rule(
        self, primitive: Any, values: Values, parameters: Parameters, result: Any, given: Values, wanted: list[bool]
    ) -> Sequence[Any]:
        if isinstance(result, tuple):
            given = [tuple([self.zeros_if_none(*pair) for pair in zip(given, result, strict=True)])]
        arrays = map(self.for_rules, (given[0], result, *values))
        found = PULL_BACKS[primitive](self.rules_xp, wanted, *arrays, **self.rule_parameters(parameters))
        return [x if type(x) is Rows else self.from_rules(x) for x in found]

    def zeros_if_none(self, cotangent: Value, like: Value) -> Value:
        if cotangent is not None:
            return cotangent
        x = self.for_rules(like)
        return self.from_rules(filled(self.rules_xp, shape_of(self.rules_xp, x), 0, x))

    def _add(self, cotangent: _Cotangent, term: Value) -> None:
        if type(term) is not Rows:
            total = cotangent.total
            cotangent.total = term if total is None else bind(self.base, prims.add, (total, term), {})
            return
        cotangent.rows.append(term)
        cotangent.count += (term.stop - term.start) / term.length
        if cotangent.count > _MOST_UNJOINED:
            self._join(cotangent)

    def _join(self, cotangent: _Cotangent) -> None:
        rows, cotangent.rows, cotangent.count = cotangent.rows, [], 0.0
        self._add(cotangent, self.from_rules(joined_rows(self.rules_xp, rows)))

    def _taken(self, cotangent: _Cotangent | None) -> Value:
        if cotangent is None:
            return None
        if cotangent.rows:
            self._join(cotangent)
        total, cotangent.total = cotangent.total, None
        return total

    def pulled_back(self, outputs: Values, given: Values, inputs: Values) -> list[Value]:
        """Return the cotangents of the tape's `inputs`. It forgets each step on the way, and so serves once."""
        for output, term in zip(self._cotangents_of(outputs), given, strict=True):
            if term is not None and output is not None:
                self._add(output, term)
        # An infinite slope is an answer, and guards discard what NumPy would warn about.
        with np.errstate(all="ignore"):
            while self._steps:
                pull_back, operands, results = self._steps.pop()
                cotangents = [self._taken(x) for x in results]
                if any([x is not None for x in cotangents]):
                    terms = pull_back(cotangents, [x is not None for x in operands])
                    for x, term in zip(operands, terms, strict=False):
                        if x is not None and term is not None:
                            self._add(x, term)
            return [self._taken(x) for x in self._cotangents_of(inputs)]


def may_be_differentiated(*operands: Array, **parameters: Any) -> bool:
    """Whether a `grad` may follow what runs now, or what is being recorded to run later."""
    return context.gradients > 0 or any([type(trace) is Tape for trace in FOLLOWING])


def _outermost_tape() -> Tape | None:
    """A function may hand its steps to another thread."""
    return next((trace for trace in context.traces or list(FOLLOWING) if type(trace) is Tape), None)


def kept_tensor(base: Namespace, x: Array) -> Array:
    """`kept` for another library's array. torch counts the writes to one, so a copy serves until the next."""
    tape = _outermost_tape()
    if tape is None or not hasattr(x, "_version") or x.is_inference():
        return x if tape is None else copy_of(base, x)
    if (id(x), x._version) not in tape.copies:
        tape.copies[id(x), x._version] = x, copy_of(base, x)
    return tape.copies[id(x), x._version][1]


def kept(array: NDArray[Any]) -> NDArray[Any]:
    """Return the present values of an array that the function may write to before its derivative reads them."""
    tape = _outermost_tape()
    if tape is None:
        return array
    if array.nbytes < _WORTH_SHARING:
        return array.copy()
    # A loop may use one matrix a thousand times.
    key = array.ctypes.data, array.shape, array.strides, array.dtype
    if key not in tape.copies or not np.array_equal(_bits(array), _bits(tape.copies[key])):
        tape.copies[key] = array.copy("K")
    return tape.copies[key]  # type: ignore[no-any-return]


def _bits(array: NDArray[Any]) -> NDArray[Any]:
    return array.view(f"u{array.itemsize}") if array.itemsize <= 8 else array


def vjp(
    xp: Namespace, function: Callable[..., Values], values: Values, wanted: Sequence[bool] | None = None
) -> tuple[list[Value], PullBack]:
    """Run a function of values. Return its outputs, and the way to the cotangents of the `wanted` inputs."""
    with Tape(xp) as tape:
        inputs = [tape.tracer(x) if wanted is None or wanted[place] else x for place, x in enumerate(values)]
        outputs = [*map(settled, function(*inputs))]
    return tape.lowered(outputs), lambda given: tape.pulled_back(outputs, given, inputs)


def _zeros(xp: Namespace, like: Value) -> Value:
    x = xp._backend.arrays.array_type(like)
    return filled(xp, shape_of(xp, x), 0, x)._native()


def _in_shape_of(xp: Namespace, value: Value, like: Value) -> Value:
    """Name the unknown lengths as those of `like`, which are known outside the loop."""
    x, own = map(xp._backend.arrays.array_type, (value, like))
    return prims.reshape(xp, x, shape=shape_of(xp, own))._native() if None in (*x.shape, *own.shape) else value


def _cotangents(xp: Namespace, body: Body, values: Values, wanted: Sequence[bool], given: Values) -> list[Value]:
    """Run a body again, and return the cotangents of its `wanted` inputs alone."""
    found = vjp(xp, body, values, wanted)[1](given)
    pairs = [pair for pair, asked in zip(zip(found, values, strict=True), wanted, strict=True) if asked]
    return [_zeros(xp, x) if ct is None else _in_shape_of(xp, ct, x) for ct, x in pairs]


def _spread(chosen: Values, wanted: Sequence[bool]) -> list[Value]:
    rest = iter(chosen)
    return [next(rest) if asked else None for asked in wanted]


def _scan(tape: Tape, values: Values, body: Body, parts: tuple[int, int], length: Dim, reverse: bool) -> Any:
    """Keep the carry of each step. The loop backwards computes the rest again, which saves the memory for it."""
    xp, (closure, init, xs), count = tape.xp, in_parts(values, *parts), len(body.outputs)
    found = staging.scan(xp, lambda *now: [*body(*closure, *now), *now[: len(init)]], init, xs, length, reverse)
    history, is_carried = found[count:], [tape.is_floating(x) for x in init]

    def pull_back(given: Values, wanted: list[bool]) -> list[Value]:
        of_closure, _, of_xs = in_parts(wanted, *parts)
        asked, by_ys = [*of_closure, *is_carried, *of_xs], given[len(init) :]
        sums = [_zeros(xp, x) for x, is_asked in zip(closure, of_closure, strict=True) if is_asked]
        last = [
            _zeros(xp, x) if ct is None else ct for x, ct, kept in zip(init, given, is_carried, strict=False) if kept
        ]

        def step(*now: Value) -> Values:
            totals, by_carry, inputs, rows = in_parts(now, len(sums), len(last), len(init) + len(xs))
            by_outputs = [*_spread(by_carry, is_carried), *_spread(rows, [ct is not None for ct in by_ys])]
            terms, rest = in_parts(_cotangents(xp, body, [*closure, *inputs], asked, by_outputs), len(sums))
            return [*[bind(tape.base, prims.add, pair, {}) for pair in zip(totals, terms, strict=True)], *rest]

        inputs = [*history, *xs, *[ct for ct in by_ys if ct is not None]]
        return _spread(staging.scan(xp, step, [*sums, *last], inputs, length, not reverse), asked)

    return tuple(found[:count]), pull_back


def _cond(tape: Tape, _: Any, values: Values, parameters: Parameters, given: Values, wanted: list[bool]) -> Values:
    first, second = parameters["branches"]
    closures, cut = values[1:], len(first.inputs)

    def branch(body: Callable[..., Values]) -> Callable[[], Values]:
        return lambda: _cotangents(tape.xp, body, closures, wanted[1:], given)  # type: ignore[arg-type]

    branches = branch(lambda *each: first(*each[:cut])), branch(lambda *each: second(*each[cut:]))
    return _spread(staging.cond(tape.xp, values[0], *branches), wanted)


def _while_loop(tape: Tape, *step: Any) -> Values:
    raise UnsupportedError(f"grad() on {tape.base._backend.title}: {NO_GRADIENT_OF_WHILE}")


def _formula(tape: Tape, op: Any, values: Values, parameters: Parameters, given: Values, wanted: list[bool]) -> Values:
    def formula(*inputs: Value) -> Values:
        found = tape.decomposed(parameters.get("formula") or op.generic, inputs, {})
        return found if isinstance(found, tuple) else (found,)

    return vjp(tape.xp, formula, values, wanted)[1](given)


def _move(tape: Tape, _: Any, values: Values, parameters: Parameters, given: Values, wanted: list[bool]) -> Array:
    return [bind(tape.base, MOVE, given, {"device": tape.xp._backend.devices.of(tape.box(values[0]))})]


_BY_TRACING: dict[Any, Callable[..., Values]] = {
    COND: _cond,
    WHILE_LOOP: _while_loop,
    MOVE: _move,
    **dict.fromkeys(BY_FORMULA, _formula),
}
