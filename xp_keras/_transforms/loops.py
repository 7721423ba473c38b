"""`scan`, `while_loop` and `fori_loop`: loops in Python, unless a compiler is at work."""

import operator
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from xp_keras._core.context import collecting_checks, count_steps, is_only_for_types, pending_checks
from xp_keras._core.dtypes import INTEGRAL
from xp_keras._core.effects import library_name
from xp_keras._core.shapes import as_length, length_of, shape_of
from xp_keras._core.snapshots import Snapshot
from xp_keras._core.transformations import Arrays, Followed
from xp_keras._core.trees import Partition, build, described_value, path_text
from xp_keras._core.typing import Array, Dim, Kernel
from xp_keras._operands.checks import any_of
from xp_keras._operands.rows import rows_of, stacked
from xp_keras._transforms.bodies import Bodies
from xp_keras._transforms.calls import Call, copied, is_data, is_number, number_rank
from xp_keras._transforms.mapping import map_rows
from xp_keras._transforms.templates import Kinds, Template, in_shapes_of, of_length

_KEEP_THE_CARRY = (
    "the carry{path} starts as {first}, and the body returns {second}. "
    "It must keep its structure, shapes and dtypes, so start it as the body returns it."
)
_OUTPUTS = "the output{path} is {first} at the first step, and {second} later. They cannot be stacked."
_NO_STEPS = (
    "This scan has no steps, so its body ran as under vmap over no rows, to show the types of the outputs. "
    "Test for the empty input first, or use xp_keras.cond in the body."
)


def _carry(call: Call, init: Any, kinds: Kinds | None = None) -> Template:
    return Template(call, init, "the carry", _KEEP_THE_CARRY, kinds)


def _pair(call: Call, result: Any) -> Any:
    if not isinstance(result, (tuple, list)) or len(result) != 2:
        found = described_value(result)
        raise call.error(TypeError, f"the body must return a pair, not {found}. Return carry, None for no output.")
    return result


def _length(call: Call, inputs: Partition, length: Any) -> Dim:
    xp, xs, names = call.xp, map(call.array, inputs.arrays), [f"xs{path_text(path)}" for path in inputs.paths()]
    lengths = []
    for x, name in zip(xs, names, strict=True):
        if not x.shape:
            raise call.error(ValueError, f"{name} is 0-d, and has no axis to go along. Close over it instead.")
        lengths.append((name, length_of(xp, x, 0)))
    if length is not None:
        tracing = xp._backend.tracing
        lengths.append(("length", as_length(xp, length, "length")))
        if not (isinstance(lengths[-1][1], int) or tracing.has_unknown_lengths or tracing.is_symbolic(length)):
            raise call.error(TypeError, "length must be a Python integer. For a traced count, use while_loop.")
    if not lengths:
        raise call.error(ValueError, "there is nothing to go along. Pass xs or length.")
    known = [pair for pair in lengths if isinstance(pair[1], int)]
    for name, own in known:
        if own != known[0][1] or own < 0:
            found = f"{known[0][0]} has {known[0][1]} and {name} has {own}" if own >= 0 else f"length is {own}"
            raise call.error(ValueError, f"the inputs must have one number of steps, but {found}.")
    return (known or lengths)[0][1]


def _rows(call: Call, inputs: Partition, length: int, reverse: bool) -> Iterator[Any]:
    xs = [copied(call.array(x)) for x in inputs.arrays]
    rows: Any = rows_of(call.xp, xs, length, reverse)
    if any([type(call.returned(x, like)) is not type(x) for x, like in zip(xs, inputs.arrays, strict=True)]):
        rows = ([*map(call.returned, row, inputs.arrays)] for row in rows)
    return map(operator.itemgetter(0) if inputs.node is None and xs else inputs.combine, rows)


def _stacks(call: Call, outputs: Template, ys: list[Any], reverse: bool) -> Any:
    columns = [ys] if outputs.node is None else zip(*map(outputs.leaves_of, ys), strict=True)
    leaves = [
        call.returned(stacked(call.xp, outputs.column(place, column), reverse), column[-1])
        if is_data(column[0])
        else column[0]
        for place, column in enumerate(columns)
    ]
    return build(outputs.node, iter(leaves))


def _scan_of_no_steps(call: Call, f: Kernel, init: Any, inputs: Partition) -> Any:
    """Find the types of the outputs by mapping the body over no rows, which computes nothing and cannot hang."""
    if not call.has_backend:
        call.meet_closure([("f", f)])
    xp, carry = call.xp, _carry(call, init)
    arrays = carry.arrays()
    empties = [xp.broadcast_to(x, (0, *shape_of(xp, x))) for x in arrays]
    ys: list[Partition] = []
    is_on_numpy = not call.has_backend

    def shows_the_backend(y: Any) -> bool:
        """Whether an output is an array that the body made in another namespace, which NumPy could not map."""
        return is_on_numpy and not isinstance(y, Followed) and Call("scan", [y]).has_backend

    def step(rows: Arrays) -> tuple[Arrays, Arrays]:
        inner = Call("scan", [rows[0], *rows[1 + len(arrays) :], *carry.leaves])
        snapshot = Snapshot([("f", f)], library_name(xp))
        own, row = _carry(inner, init), inputs.combine(map(call.returned, rows[1 + len(arrays) :], inputs.arrays))
        now = own.leaves_of(own.tree(rows[1:][: len(arrays)]))
        # A NumPy array of the closure could not be indexed by a traced counter.
        now = [
            x if call.has_backend or not is_number(first) else first for x, first in zip(now, own.leaves, strict=True)
        ]
        try:
            with collecting_checks(inner.xp, [True]):
                after, y = _pair(call, f(build(own.node, iter(now)), row))
        finally:
            snapshot.restore()
        if snapshot.written() is not None:
            raise call.error(ValueError, "the body writes to an array that was made outside it. Carry that instead.")
        own.fit(after)
        ys.append(Partition(y, is_data))
        inner.check_holders("the output", ys[-1].node, ys[-1].leaves)
        mapped = [x for x in ys[-1].arrays if not shows_the_backend(x)]
        inner.meet(mapped)
        return [inner.array(x) for x in mapped], []

    # The first is there for a body that has no other array.
    given = [call.array(np.zeros(0, bool)), *empties, *map(call.array, inputs.arrays)]
    try:
        found, _ = map_rows(call, [f], step, given)
    except Exception as failure:
        failure.add_note(_NO_STEPS)
        raise
    outputs, rest = ys[-1].arrays, iter(found)
    call.meet([*filter(shows_the_backend, outputs)])
    stacks = [copied(call.array(y)[None][:0]) if shows_the_backend(y) else call.array(next(rest)) for y in outputs]
    return carry.renewed(init), ys[-1].combine(map(call.returned, stacks, outputs))


def _compiled_scan(call: Call, f: Kernel, init: Any, inputs: Partition, length: Dim, reverse: bool) -> Any:
    xp, bodies = call.xp, Bodies.of(call, f, is_sure_to_run=True)
    carry, xs = _carry(call, init, bodies.kinds), of_length(xp, [call.array(x) for x in inputs.arrays], length)
    ys: list[Partition] = []

    def step(state: Arrays, rows: Arrays) -> tuple[Arrays, Arrays]:
        now, failed = bodies.split(state)
        row = inputs.combine(map(copied, map(call.returned, rows, inputs.arrays)))
        result, flags = bodies.run("body", f, carry.tree(now), row, stops=failed)
        after, y = _pair(call, result)
        arrays = in_shapes_of(xp, bodies.fitted(carry.fit, after, [*failed, *flags]), state)
        ys.append(Partition(y, is_data, "the output"))
        call.check_holders("the output", ys[-1].node, ys[-1].leaves)
        call.meet(ys[-1].arrays)
        return arrays, [call.array(x) for x in ys[-1].arrays]

    def trace() -> Any:
        last, stacks = xp._backend.transformations.scan(step, [*carry.arrays(), *bodies.begin()], xs, length, reverse)
        return carry.tree(bodies.end(last), carry.latest), ys[-1].combine(map(call.returned, stacks, ys[-1].arrays))

    return bodies.settled(trace)


def scan(f: Kernel, init: Any, xs: Any, length: Any, reverse: bool, name: str = "scan") -> Any:
    inputs = Partition(xs, is_data, "xs")
    call = Call(name, [*inputs.arrays, *[length] * (not isinstance(length, (int, np.integer)))])
    call.check_holders("xs", inputs.node, inputs.leaves)
    carry = _carry(call, init)
    steps = _length(call, inputs, length)
    if isinstance(steps, int) and not steps:
        return _scan_of_no_steps(call, f, init, inputs)
    if not isinstance(steps, int) or call.is_compiling():
        return _compiled_scan(call, f, init, inputs, steps, reverse)
    count_steps(steps)
    rows, renewed = _rows(call, inputs, steps, reverse), carry.renewed
    now, y = _pair(call, f(renewed(init), next(rows)))
    now, outputs = renewed(now), Template(call, y, "the output", _OUTPUTS)
    if call.is_compiling():
        # Only its closure had the compiler's arrays.
        return _compiled_scan(call, f, init, inputs, steps, reverse)
    # The body may return one buffer again and again.
    ys = [outputs.renewed(y)]
    for row in rows:
        now, y = f(now, row)
        now = renewed(now)
        ys.append(outputs.renewed(y))
    return now, _stacks(call, outputs, ys, reverse)


def _condition(call: Call, result: Any) -> Array:
    call.meet([result])
    pred = call.array(result) if is_data(result) else None
    if pred is None or pred.shape or pred.dtype != call.xp.bool:
        found = described_value(result) if pred is None else call.type_text(pred)
        raise call.error(TypeError, f"cond_fun must return one boolean, not {found}. Use xp.any or xp.all.")
    return pred


def _compiled_while_loop(call: Call, cond_fun: Kernel, body_fun: Kernel, init: Any) -> Any:
    xp, bodies = call.xp, Bodies.of(call, body_fun)
    carry, tests_values = _carry(call, init, bodies.kinds), [False]

    def goes_on(state: Arrays) -> Array:
        """After a failed check the values mean nothing, and a loop on them might never end."""
        now, failed = bodies.split(state)
        result, flags = bodies.run("condition", cond_fun, carry.tree(now), stops=failed)
        tests_values[0] |= bool(flags)
        pred, stops = _condition(call, result), [*bodies.earlier, *failed, *flags]
        return xp.logical_and(pred, xp.logical_not(any_of(xp, stops))) if stops else pred

    def step(state: Arrays) -> Arrays:
        now, failed = bodies.split(state)
        idle = [xp.logical_not(goes_on(state))] if xp._backend.transformations.runs_idle_rows else []
        after, flags = bodies.run("body", body_fun, carry.tree(now), stops=[*failed, *idle])
        return in_shapes_of(xp, bodies.fitted(carry.fit, after, [*failed, *flags]), state)

    def trace() -> Arrays:
        start = [*carry.arrays(), *bodies.begin()]
        # One step shows the types, and unlike a loop it has a gradient.
        return bodies.end(
            step(start) if is_only_for_types(xp) else xp._backend.transformations.while_loop(goes_on, step, start)
        )

    last = bodies.settled(trace)
    if tests_values[0] and (checks := pending_checks(xp)) is not None:
        # A condition has no other result than its own, so its checks are made once more, on what ended the loop.
        checks += bodies.run("condition", cond_fun, carry.tree(last))[1]
    return carry.tree(last, carry.latest)


def while_loop(cond_fun: Kernel, body_fun: Kernel, init: Any, name: str = "while_loop") -> Any:
    call = Call(name, ())
    renewed = _carry(call, init).renewed
    now, usual = renewed(init), None
    # A closure may be the first to show that a compiler is at work, or that the condition differs between rows.
    while usual is not None or not call.is_compiling():
        pred = cond_fun(renewed(now))
        if type(pred) is not bool and type(pred) is not np.bool_:
            is_usual = type(pred) is usual and not pred.shape and pred.dtype == call.xp.bool
            pred = pred if is_usual else _condition(call, pred)
            if not call.xp._backend.tracing.is_concrete(pred):
                break
            usual = None if usual is None and call.is_compiling() else type(pred)
        if not pred:
            return now
        if is_only_for_types(call.xp):
            break
        count_steps()
        now = renewed(body_fun(now))
    return _compiled_while_loop(call, cond_fun, body_fun, now)


class _Counted(NamedTuple):
    i: Any
    value: Any


def fori_loop(lower: Any, upper: Any, body_fun: Kernel, init: Any) -> Any:
    """With Python's integers as bounds it is a `scan`, whose gradient is the faster."""
    call = Call("fori_loop", [lower, upper])
    lower, upper = (int(x) if isinstance(x, np.integer) else x for x in (lower, upper))
    for name, x in ("lower", lower), ("upper", upper):
        is_integer = (
            number_rank(x) == 1 if is_number(x) else is_data(x) and not x.shape and call.dtype_name(x) in INTEGRAL
        )
        if not is_integer:
            raise call.error(TypeError, f"{name} must be one integer, not {call.type_text(x)}.")

    def step(now: _Counted) -> _Counted:
        return _Counted(now.i + 1, body_fun(*now))

    if type(lower) is int and type(upper) is int and lower < upper:
        return scan(lambda now, _: (step(now), None), _Counted(lower, init), None, upper - lower, False, call.name)[
            0
        ].value
    if not (is_number(lower) or is_number(upper)):
        lower = call.returned(call.xp.astype(call.array(lower), call.xp.result_type(lower.dtype, upper.dtype)))
    return while_loop(lambda now: now.i < upper, step, _Counted(lower, init), call.name).value
