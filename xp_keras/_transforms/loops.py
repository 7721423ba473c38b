"""`scan` and `while_loop`: loops in Python, unless a compiler is at work."""

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np

from xp_keras._core.context import context
from xp_keras._core.shapes import as_length, length_of
from xp_keras._core.transformations import Arrays
from xp_keras._core.typing import Array, Dim, Kernel, Namespace
from xp_keras._operands.rows import rows_of, stacked
from xp_keras._transforms.machinery import array_in, as_it_is_now, for_its_types, own_tree, returned, type_text
from xp_keras._transforms.templates import Setting, Template, in_shapes_of, of_length
from xp_keras._transforms.trees import Container, Structure, described, flatten, leaves_of, paths, unflatten

_KEEP_THE_CARRY = (
    "the carry{path} starts as {first}, and the body returns {second}. "
    "It must keep its structure, shapes and dtypes, so start it as the body returns it."
)
_OUTPUTS = "the output{path} is {first} at the first step, and {second} later. They cannot be stacked."


def _pair(setting: Setting, result: Any) -> Any:
    if not isinstance(result, (tuple, list)) or len(result) != 2:
        found = described(flatten(result, []))
        raise setting.failure(TypeError, f"the body must return a pair, not {found}. Return carry, None for no output.")
    return result


def _length(setting: Setting, structure: Structure, xs: Arrays, length: Any) -> Dim:
    xp, names = setting.xp, [f"xs{path}" for path in paths(structure)]
    for x, name in zip(xs, names, strict=True):
        if not x.shape:
            raise setting.failure(ValueError, f"{name} is 0-d, and has no axis to go along. Close over it instead.")
    lengths = [(name, length_of(xp, x, 0)) for x, name in zip(xs, names, strict=True)]
    if length is not None:
        lengths.append(("length", as_length(xp, length, "length")))
        if not (
            isinstance(lengths[-1][1], int)
            or xp._backend.tracing.has_unknown_lengths
            or xp._backend.tracing.is_symbolic(length)
        ):
            raise setting.failure(TypeError, "length must be a Python integer. For a traced count, use while_loop.")
    if not lengths:
        raise setting.failure(ValueError, "there is nothing to go along. Pass xs or length.")
    known = [pair for pair in lengths if isinstance(pair[1], int)]
    for name, own in known:
        if own != known[0][1] or own < 0:
            found = f"{known[0][0]} has {known[0][1]} and {name} has {own}" if own >= 0 else f"length is {own}"
            raise setting.failure(ValueError, f"the inputs must have one number of steps, but {found}.")
    return (known or lengths)[0][1]


def _rows(xp: Namespace, structure: Structure, xs: Arrays, length: int, reverse: bool) -> Iterator[Any]:
    rows = rows_of(xp, [as_it_is_now(x) for x in xs], length, reverse)
    if structure is None:
        return map(operator.itemgetter(0), rows)
    is_flat = isinstance(structure, Container) and structure.kind is tuple and not any(structure.children)
    return map(tuple, rows) if is_flat else (unflatten(structure, row) for row in rows)


def _into_one_buffer(
    f: Kernel, own: Kernel, now: Any, rows: Iterator[Any], first: Template, length: int, reverse: bool
) -> Any:
    """Take the later steps where each gives one array of NumPy's. Writing it costs less than stacking it."""
    (y,) = first.arrays
    dtype, shape, ys = y.dtype, y.shape, np.empty((length, *y.shape), y.dtype)
    in_order = ys[::-1] if reverse else ys
    in_order[0] = y
    for turn, row in enumerate(rows, 1):
        now, y = f(own(now), row)
        is_plain = (type(y) is np.ndarray or type(y) is dtype.type) and y.dtype is dtype and y.shape == shape
        in_order[turn] = y if is_plain else first.fit(y, may_settle=False)[0]
    return now, [ys]


def _into_stacks(
    f: Kernel, own: Kernel, now: Any, rows: Iterator[Any], first: Template, length: int, reverse: bool
) -> Any:
    outputs, count = list(first.arrays), len(first.arrays)
    usual = type(outputs[0]) if first.structure is None else None
    for row in rows:
        now, y = f(own(now), row)
        if type(y) is usual:
            outputs.append(y)
        elif y is not None or count:
            outputs += first.leaves_of(y)
    columns = [first.column(place, outputs[place::count]) for place in range(count)]
    return now, [stacked(first.xp, column, length, reverse) for column in columns]


def _scan_in_python(
    setting: Setting, f: Kernel, carry: Template, of_rows: Structure, xs: Arrays, length: int, reverse: bool
) -> tuple[Arrays, Any]:
    rows = _rows(setting.xp, of_rows, xs, length, reverse)
    now, y = _pair(setting, f(own_tree(carry.structure, carry.arrays), next(rows)))
    arrays, first = carry.fit(now), Template(setting, y, _OUTPUTS)
    is_one_array = length and first.structure is None and type(first.arrays[0]) is np.ndarray
    go_on = _into_one_buffer if is_one_array else _into_stacks
    now, ys = go_on(f, carry.renewal(now), unflatten(carry.structure, arrays), rows, first, length, reverse)
    last = carry.fit(now, may_settle=False) if length else carry.arrays
    return last, unflatten(first.structure, returned(setting.callers, ys))


def _compiled_scan(
    setting: Setting, f: Kernel, carry: Template, of_rows: Structure, xs: Arrays, length: Dim, reverse: bool
) -> tuple[Arrays, Any]:
    xp, seen = setting.xp, list[Template]()

    def step(now: Arrays, rows: Arrays) -> tuple[Arrays, Arrays]:
        after, y = _pair(setting, f(own_tree(carry.structure, now), own_tree(of_rows, rows)))
        arrays = in_shapes_of(xp, carry.fit(after), now)
        seen.append(Template(setting, y, _OUTPUTS))
        return arrays, seen[-1].arrays

    last, ys = xp._backend.transformations.scan(step, carry.arrays, of_length(xp, xs, length), length, reverse)
    return last, unflatten(seen[-1].structure, returned(setting.callers, ys))


def scan(f: Kernel, init: Any, xs: Any, length: Any, reverse: bool) -> tuple[Any, Any]:
    leaves: list[Any] = []
    of_rows = flatten(xs, leaves)
    setting = Setting("scan", [*leaves_of(init), *leaves, *[length] * hasattr(length, "dtype")])
    if setting.needs_a_trial():
        setting.learn_from(for_its_types(lambda carry: f(carry, unflatten(of_rows, [x[0] for x in leaves])), (init,)))

    def attempt() -> tuple[Any, Any]:
        xp, carry = setting.xp, Template(setting, init, _KEEP_THE_CARRY, setting.dtypes)
        arrays = [array_in(xp, x, setting.beside) for x in leaves]
        steps = _length(setting, of_rows, arrays, length)
        is_in_python = isinstance(steps, int) and not (steps and xp._backend.transformations.is_compiling())
        last, ys = (_scan_in_python if is_in_python else _compiled_scan)(
            setting, f, carry, of_rows, arrays, steps, bool(reverse)
        )
        return own_tree(carry.structure, returned(setting.callers, last)), ys

    return setting.settle(attempt)


def _condition(setting: Setting, result: Any) -> Array:
    leaves: list[Any] = []
    structure = flatten(result, leaves)
    setting.meet(leaves)
    pred = None if structure is not None else array_in(setting.xp, result, setting.beside)
    if pred is None or pred.shape or pred.dtype != setting.xp.bool:
        found = described(structure) if pred is None else type_text(setting.xp, pred)
        raise setting.failure(TypeError, f"cond_fun must return one boolean, not {found}. Use xp.any or xp.all.")
    return pred


def _while_in_python(setting: Setting, carry: Template, cond_fun: Kernel, body_fun: Kernel) -> tuple[list[Array], bool]:
    """Take a step, and go on while the condition has a value. Also return whether that was to the end."""
    first, xp = body_fun(own_tree(carry.structure, carry.arrays)), carry.xp
    now, own = unflatten(carry.structure, carry.fit(first)), carry.renewal(first)
    while True:
        now = own(now)
        pred = cond_fun(now)
        try:
            if not pred:
                break
        except Exception:
            if xp._backend.tracing.is_concrete(xp.asarray(pred)):
                raise
            return carry.fit(now, may_settle=False), False
        now = body_fun(now)
    _condition(setting, pred)
    return carry.fit(now, may_settle=False), True


def while_loop(cond_fun: Kernel, body_fun: Kernel, init: Any) -> Any:
    setting = Setting("while_loop", leaves_of(init))
    if setting.needs_a_trial():
        setting.learn_from([for_its_types(function, (init,)) for function in (cond_fun, body_fun)])

    def attempt() -> Any:
        xp, carry = setting.xp, Template(setting, init, _KEEP_THE_CARRY, setting.dtypes)
        own, arrays = xp._backend.transformations, carry.arrays

        def goes_on(now: Arrays) -> Array:
            return _condition(setting, cond_fun(own_tree(carry.structure, now)))

        def step(now: Arrays) -> Arrays:
            return in_shapes_of(xp, carry.fit(body_fun(own_tree(carry.structure, now))), now)

        if context.wants_only_types:
            step(arrays)
        elif own.is_compiling() or not xp._backend.tracing.is_concrete(pred := goes_on(arrays)):
            arrays = list(own.while_loop(goes_on, step, arrays))
        elif pred:
            arrays, has_ended = _while_in_python(setting, carry, cond_fun, body_fun)
            arrays = arrays if has_ended else list(own.while_loop(goes_on, step, arrays))
        return own_tree(carry.structure, returned(setting.callers, arrays))

    return setting.settle(attempt)
