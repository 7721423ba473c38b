"""One call of a function from `vmap`."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.exceptions import AxisError

from xp_keras._core.context import collecting_checks, earlier_checks, pending_checks
from xp_keras._core.effects import Initialised, without_effects
from xp_keras._core.errors import TracingError
from xp_keras._core.shapes import length_of
from xp_keras._core.transformations import Arrays, DiffersBetweenRows, Followed, Split
from xp_keras._core.trees import (
    Flattened,
    Path,
    argument_text,
    build,
    children_of,
    classes_in,
    described_value,
    path_text,
    paths,
)
from xp_keras._core.typing import Array, Kernel
from xp_keras._operands.checks import any_of
from xp_keras._transforms.calls import Call, copied, is_array, is_data, is_number
from xp_keras._transforms.routes import transformed
from xp_keras._transforms.templates import of_length


def _axes(call: Call, option: str, axes: Any, value: Any, whose: str, path: Path = ()) -> list[Any]:
    """Return an axis for each leaf. An integer or None stands for all that `value` holds in its place."""
    if axes is None or type(axes) is int or isinstance(axes, np.integer):
        return [axes if axes is None else int(axes)] * len(Flattened(value).leaves)
    given, children = children_of(axes), children_of(value)
    if given is not None and children is not None and len(given) == len(children):
        if isinstance(axes, (tuple, list)) and isinstance(value, (tuple, list, deque)):
            given = dict(zip(children, given.values(), strict=True))
        if given.keys() == children.keys():
            found = [_axes(call, option, given[place], x, whose, (*path, place)) for place, x in children.items()]
            return [axis for each in found for axis in each]
    problem = f"{option}{path_text(path)} is {described_value(axes)} where {whose}{path_text(path)} is"
    raise call.error(ValueError, f"{problem} {described_value(value)}. Give an integer, None, or one entry for each.")


def _moved(call: Call, x: Array, source: int, destination: int, what: Callable[[], str]) -> Array:
    if not all([-x.ndim <= axis < x.ndim for axis in (source, destination)]):
        problem = f"{what()} has no axis {source or destination}, as its shape is {tuple(x.shape)}"
        option = "out_axes" if destination else "in_axes"
        raise call.error(AxisError, f"{problem}. In {option}, give it another axis, or None if all rows share it.")
    if source == destination:
        return x
    xp = getattr(x, "_xp", call.xp)
    return xp.asarray(xp.moveaxis(x, source, destination), copy=hasattr(x, "_snapshot") or None)


def _equally_long(call: Call, inputs: Arrays, name: Callable[[int], str]) -> Arrays:
    known = [place for place, x in enumerate(inputs) if isinstance(x.shape[0], int)]
    for place in known:
        first, own = inputs[known[0]].shape[0], inputs[place].shape[0]
        if own != first:
            found = f"{name(known[0])} has {first} and {name(place)} has {own}"
            advice = "Pass None in in_axes for what all rows share."
            raise call.error(ValueError, f"the mapped axes must be equally long, but {found}. {advice}")
    if len(known) == len(inputs) or len(inputs) == 1:
        return inputs
    return of_length(call.xp, inputs, length_of(call.xp, inputs[known[0] if known else 0], 0))


def map_rows(
    call: Call, reads: Sequence[Any], function: Split, inputs: Arrays
) -> tuple[Sequence[Array], Sequence[Array]]:
    """Map `function` over the first axes. A check that fails raises what its row does."""
    xp, tracing = call.xp, call.xp._backend.tracing
    checks, earlier = pending_checks(xp), earlier_checks(xp)
    can_raise = checks is not None or (all(map(tracing.is_concrete, inputs)) and not call.is_compiling())
    has_flag = [False]

    def checked(rows: Arrays) -> tuple[Arrays, Arrays]:
        inner = Call(call.name, rows).xp
        with collecting_checks(inner, earlier, can_raise=can_raise) as flags:
            results, shared = function(rows)
        has_flag[0] = bool(flags)
        return [*results, any_of(inner, flags)] if flags else results, shared

    results, shared = transformed(call, "mapped", reads, lambda own: own.mapped(checked, inputs))
    if not has_flag[0]:
        return results, shared
    failed = call.received(results[-1])
    if not tracing.is_concrete(failed):
        if checks is not None:
            checks.append(xp.any(failed))
    elif xp.any(failed):
        row = int(xp.argmax(failed))
        function([copied(x[row, ...]) for x in inputs])
        raise call.error(
            TracingError,
            f"a step fails for row {row}, and one row cannot catch that. Use xp_keras.cond. If a slice such as "
            "x[i : i + 2] is cut short there, pad the array. If the gradient of a compiled loop is NaN there, put "
            "jit outside vmap.",
        )
    return results[:-1], shared


def vmap(f: Kernel, in_axes: Any, out_axes: Any, /, *args: Any, **kwargs: Any) -> Any:
    flat = Flattened((args, kwargs), argument_text)
    call, leaves = Call("vmap", flat.leaves), flat.leaves
    axes = [*_axes(call, "in_axes", in_axes, args, "args"), *_axes(call, "in_axes", 0, kwargs, "kwargs")]
    mapped = [x if axis is not None else None for x, axis in zip(leaves, axes, strict=True)]
    call.check_holders(argument_text, flat.node, mapped)
    chosen = [place for place, x in enumerate(mapped) if is_data(x)]
    if not chosen:
        raise call.error(ValueError, "there is nothing to map over. in_axes must give an array an axis.")

    def name(turn: int) -> str:
        return argument_text(paths(flat.node)[chosen[turn]])

    moved = [
        _moved(call, call.array(leaves[place]), axes[place], 0, lambda turn=turn: name(turn))  # type: ignore[misc]
        for turn, place in enumerate(chosen)
    ]
    outputs: list[Any] = []
    each_axis = iter(axes)
    are_mapped = [any([next(each_axis) is not None for _ in Flattened(x).leaves]) for x in args]
    inputs, may_initialise = _equally_long(call, moved, name), True

    def of_rows(rows: Arrays) -> tuple[Arrays, Arrays]:
        inner, given = Call("vmap", rows), list(leaves)
        if isinstance(rows[0], Followed):
            # A shared array can then be indexed by a mapped one.
            given = [_shared(inner, x) for x in given]
        for place, row in zip(chosen, rows, strict=True):
            given[place] = call.returned(row, leaves[place])
        positional, named = build(flat.node, iter(given))
        # A write to what all rows share would happen once, and not for each row.
        shared = [x for x, is_mapped in zip(positional, are_mapped, strict=True) if not is_mapped]
        reads = [f, *classes_in(flat.node), *shared, *[x for x, axis in zip(given, axes, strict=True) if axis is None]]
        run, why = lambda: f(*positional, **named), "runs once for all rows"
        result = without_effects(call.where, call.xp, reads, run, why, may_initialise=may_initialise)
        found = call.flatten(result, "the result")
        outputs[:] = found, _axes(call, "out_axes", out_axes, result, "the result")
        inner.meet([x for x in leaves if isinstance(x, np.ndarray)])
        pairs = [(inner.array(x), axis) for x, axis in zip(found.leaves, outputs[1], strict=True) if is_data(x)]
        return [x for x, axis in pairs if axis is not None], [x for x, axis in pairs if axis is None]

    try:
        try:
            stacked, shared = map(iter, map_rows(call, [f, args, kwargs], of_rows, inputs))
        except Initialised:
            may_initialise = False
            stacked, shared = map(iter, map_rows(call, [f, args, kwargs], of_rows, inputs))
    except DiffersBetweenRows:
        message = "out_axes is None for a result that differs between rows. Give it an axis."
        raise call.error(ValueError, message) from None

    def result_for(like: Any, axis: int | None) -> Any:
        if not is_data(like):
            return like
        x = next(shared) if axis is None else _moved(call, next(stacked), 0, axis, lambda: "a stacked result")
        return call.returned(x, like)

    return build(outputs[0].node, map(result_for, outputs[0].leaves, outputs[1]))


def _shared(call: Call, x: Any) -> Any:
    sparse = call.xp._base._backend.sparse
    is_dense = is_array(x) and not is_number(x) and not (sparse is not None and sparse.holds(x))
    return call.xp.asarray(x) if is_dense else x
