"""Reverse-mode differentiation: running a function while noting its steps, and then going through them backwards."""

import copy
import functools
import itertools
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from xp_keras import _primitives as prims
from xp_keras._core.context import FOLLOWING, context
from xp_keras._core.shapes import shape_of
from xp_keras._core.transformations import Arrays, Derivative, closed_over
from xp_keras._core.typing import Array, Dim, Namespace
from xp_keras._derivatives import BY_FORMULA, CONSTANT, PULL_BACKS, control
from xp_keras._derivatives.residuals import residuals
from xp_keras._derivatives.structural import Rows, joined_rows
from xp_keras._operands.creation import copy_of, filled
from xp_keras._operands.loops import in_parts
from xp_keras._tracers.binding import Differentiating, Parameters, Tracer, Value, Values, bind, settled, unboxed
from xp_keras._tracers.operations import COND, MOVE, SCAN, SIZE, WHILE_LOOP, WITH_DERIVATIVE, Body

#: Given the cotangents of the outputs, returns those of the inputs. None stands for zeros.
PullBack = Callable[[Values], list[Value]]
#: A step's way back, which takes the tape, the cotangents of the results, and whether each operand's is wanted.
_Back: TypeAlias = Callable[["Tape", Values, list[bool]], Sequence[Any]]
_NONE: list[int | None] = [None]
_WORTH_SHARING = 2**14
#: Cotangents of rows are joined once they take this many times the memory of their array.
_MOST_UNJOINED = 4


class _Cotangents:
    """The sum of each tracer's cotangents so far, by its number."""

    def __init__(self, tape: "Tape") -> None:
        self._tape, self._totals = tape, dict[int, Value]()
        #: Were each row's cotangent spread over its whole array, a loop over rows would take quadratic time.
        self._rows: dict[int, list[Rows]] = {}
        #: How many times the whole array they amount to.
        self._counts: dict[int, float] = {}

    def add(self, number: int, term: Value) -> None:
        if type(term) is not Rows:
            total = self._totals.get(number)
            self._totals[number] = term if total is None else bind(self._tape.base, prims.add, (total, term), {})
            return
        self._rows.setdefault(number, []).append(term)
        self._counts[number] = self._counts.get(number, 0) + (term.stop - term.start) / term.length
        if self._counts[number] > _MOST_UNJOINED:
            self._join(number)

    def _join(self, number: int) -> None:
        del self._counts[number]
        self.add(number, self._tape.from_rules(joined_rows(self._tape.rules_xp, self._rows.pop(number))))

    def take(self, number: int | None) -> Value:
        if number in self._rows:
            self._join(number)
        return self._totals.pop(number, None)  # type: ignore[arg-type]


class Tape(Differentiating):
    """It knows its tracers by number, since they would hold on to values that no derivative reads."""

    def __init__(self, xp: Namespace) -> None:
        super().__init__(xp)
        #: Each step's way back, with the numbers of its operands and of its results.
        self._steps: list[tuple[_Back, list[int | None], Sequence[int | None]]] = []
        self._numbers = itertools.count()
        #: Copies of the arrays that the function could write to.
        self.copies: dict[Hashable, Any] = {}

    def tracer(self, value: Value) -> Value:
        dtype = value.dtype
        return Tracer(self, value, value.shape, dtype, next(self._numbers)) if dtype in self.floating else value

    def numbers_of(self, values: Values) -> list[int | None]:
        return [x.link if type(x) is Tracer and x.trace is self else None for x in values]

    def process(self, primitive: Any, values: Values, parameters: Parameters) -> Any:
        back: _Back
        lowered, operands = list(values), _NONE * len(values)
        for place, x in enumerate(values):
            if type(x) is Tracer and x.trace is self:
                lowered[place], operands[place] = x.value, x.link
        if primitive in PULL_BACKS:
            result = bind(self.base, primitive, lowered, parameters)
            back = functools.partial(_by_rule, primitive, residuals(primitive, operands, lowered, result), parameters)
        elif primitive in CONSTANT or primitive is SIZE:
            return bind(self.base, primitive, lowered, parameters)
        elif primitive in _OF_FUNCTIONS:
            result, back = _OF_FUNCTIONS[primitive](self, primitive, lowered, operands, parameters)
        else:
            return self.decomposed(primitive.generic, values, parameters)
        if not isinstance(result, tuple):
            tracer = self.tracer(result)
            if tracer is not result:
                self._steps.append((back, operands, (tracer.link,)))
            return tracer
        tracers = tuple(map(self.tracer, result))
        self._steps.append((back, operands, self.numbers_of(tracers)))
        return tracers

    def zeros_if_none(self, cotangent: Value, like: Value) -> Value:
        if cotangent is not None:
            return cotangent
        x = self.for_rules(like)
        return self.from_rules(filled(self.rules_xp, shape_of(self.rules_xp, x), 0, x))

    def pulled_back(self, outputs: Values, inputs: Values, once: bool, given: Values) -> list[Value]:
        """Return the cotangents of the `inputs`, which like the `outputs` are numbers. `once`, it frees each step."""
        # Other transformations may be running now than on the way forward.
        tape, steps = copy.copy(self), self._steps if once else self._steps.copy()
        tape.rules_xp = self.xp if FOLLOWING else self.rules_xp
        sums = _Cotangents(tape)
        for number, term in zip(outputs, given, strict=True):
            if term is not None and number is not None:
                sums.add(number, term)
        # An infinite slope is an answer, and guards discard what NumPy would warn about.
        with np.errstate(all="ignore"):
            while steps:
                back, operands, results = steps.pop()
                cotangents = [*map(sums.take, results)]
                if cotangents[0] is not None or any([x is not None for x in cotangents]):
                    terms = back(tape, cotangents, [x is not None for x in operands])
                    for number, term in zip(operands, terms, strict=False):
                        if number is not None and term is not None:
                            sums.add(number, term)
            return [*map(sums.take, inputs)]


def _by_rule(
    primitive: Any, saved: Values, parameters: Parameters, tape: Tape, given: Values, wanted: list[bool]
) -> Sequence[Any]:
    """`saved` has the result, and then the operands."""
    g = given[0]
    if isinstance(saved[0], tuple):
        g = tuple([tape.zeros_if_none(*pair) for pair in zip(given, saved[0], strict=True)])
    if tape.rules_xp is tape.base:
        return PULL_BACKS[primitive](tape.base, wanted, g, *saved, **parameters)  # type: ignore[no-any-return]
    arrays = map(tape.for_rules, (g, *saved))
    found = PULL_BACKS[primitive](tape.xp, wanted, *arrays, **tape.rule_parameters(parameters))
    return [x if type(x) is Rows else tape.from_rules(x) for x in found]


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
    xp: Namespace,
    function: Callable[..., Values],
    values: Values,
    wanted: Sequence[bool] | None = None,
    *,
    once: bool = True,
) -> tuple[list[Value], PullBack]:
    """Run a function of values. Return its outputs, and the way to the cotangents of the `wanted` inputs."""
    with Tape(xp) as tape:
        inputs = [tape.tracer(x) if wanted is None or wanted[place] else x for place, x in enumerate(values)]
        outputs = [*map(settled, function(*inputs))]
    back = functools.partial(tape.pulled_back, tape.numbers_of(outputs), tape.numbers_of(inputs), once)
    return tape.lowered(outputs), back


def body_of(trace: Differentiating, function: Callable[..., Values]) -> control.Body:
    """Return a function of values as one of arrays. Its way back runs it again, which saves the memory for it."""

    def pull(arrays: Arrays, given: Arrays, wanted: Sequence[bool]) -> Arrays:
        return trace.boxed(vjp(trace.xp, function, unboxed(arrays), wanted)[1](unboxed(given)))

    return control.Body(lambda arrays: trace.boxed(function(*unboxed(arrays))), pull)


def _on_arrays(tape: Tape, outputs: Arrays, pull: control.Pull) -> tuple[Any, _Back]:
    return tuple(unboxed(outputs)), lambda _, given, wanted: unboxed(pull(tape.boxed(given), wanted))


def _scan(tape: Tape, _: Any, values: Values, numbers: Any, parameters: Parameters) -> tuple[Any, _Back]:
    xp, body, reverse = tape.xp, body_of(tape, parameters["body"]), parameters["reverse"]
    closure, init, xs = in_parts(tape.boxed(values), *parameters["parts"])
    length: Dim = parameters["length"] if isinstance(parameters["length"], int) else tape.box(parameters["length"])
    outputs, history = control.scan_with_history(xp, body, closure, init, xs, length, reverse)
    pull = functools.partial(control.scan_back, xp, body, closure, init, xs, length, reverse, history)
    return _on_arrays(tape, outputs, pull)


def _while_loop(tape: Tape, _: Any, values: Values, numbers: Any, parameters: Parameters) -> tuple[Any, _Back]:
    xp, test, body = tape.xp, body_of(tape, parameters["test"]), body_of(tape, parameters["body"])
    for_test, closure, init = in_parts(tape.boxed(values), *parameters["parts"])
    count, last = control.counted_loop(xp, lambda now: test.run([*for_test, *now])[0], body, closure, init)

    def pull(given: Arrays, wanted: Sequence[bool]) -> Arrays:
        found = control.while_back(xp, body, closure, init, count, given, wanted[len(for_test) :])
        return [*[None] * len(for_test), *found]

    return _on_arrays(tape, last, pull)


def _cond(tape: Tape, _: Any, values: Values, numbers: Any, parameters: Parameters) -> tuple[Any, _Back]:
    branches: tuple[Body, Body] = parameters["branches"]
    (pred,), *closures = in_parts(tape.boxed(values), 1, len(branches[0].inputs))

    def pull(given: Arrays, wanted: Sequence[bool]) -> Arrays:
        bodies = [body_of(tape, each) for each in branches]
        return [None, *control.cond_back(tape.xp, pred, bodies, closures, given, wanted[1:])]

    return _on_arrays(tape, tape.boxed(bind(tape.base, COND, values, parameters)), pull)


def _with_derivative(tape: Tape, op: Any, values: Values, numbers: Any, parameters: Parameters) -> tuple[Any, _Back]:
    derivative: Derivative = parameters["derivative"]
    if any([number is not None for number in numbers[: derivative.outputs]]):
        raise closed_over()
    outputs = bind(tape.base, op, values, parameters)
    arrays = [*outputs, *values[len(outputs) :]]

    def back(tape: Tape, given: Values, wanted: list[bool]) -> Values:
        given = [tape.zeros_if_none(*pair) for pair in zip(given, outputs, strict=True)]
        found = derivative.pull(tape.base, arrays, given, derivative.inputs_of(wanted))  # type: ignore[misc]
        return [*[None] * len(outputs), *found]

    return outputs, back


def formula_of(trace: Differentiating, op: Any, parameters: Parameters) -> Callable[..., Values]:
    """Return the function of values whose derivatives a primitive takes."""

    def formula(*inputs: Value) -> Values:
        found = trace.decomposed(parameters.get("formula") or op.generic, inputs, {})
        return found if isinstance(found, tuple) else (found,)

    return formula


def _formula(tape: Tape, op: Any, values: Values, numbers: Any, parameters: Parameters) -> tuple[Any, _Back]:
    formula = formula_of(tape, op, parameters)
    return bind(tape.base, op, values, parameters), lambda _, given, wanted: vjp(tape.xp, formula, values, wanted)[1](
        given
    )


def _move(tape: Tape, op: Any, values: Values, numbers: Any, parameters: Parameters) -> tuple[Any, _Back]:
    source = {"device": tape.xp._backend.devices.of(tape.box(values[0]))}
    return bind(tape.base, op, values, parameters), lambda _, given, wanted: [bind(tape.base, op, given, source)]


_OF_FUNCTIONS: dict[Any, Callable[..., tuple[Any, _Back]]] = {
    SCAN: _scan,
    WHILE_LOOP: _while_loop,
    COND: _cond,
    WITH_DERIVATIVE: _with_derivative,
    MOVE: _move,
    **dict.fromkeys(BY_FORMULA, _formula),
}
