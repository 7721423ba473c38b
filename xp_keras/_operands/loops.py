"""Loops over flat lists of arrays, which run in Python unless a compiler or a map is at work."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from xp_keras._core.context import count_steps
from xp_keras._core.shapes import length_of
from xp_keras._core.transformations import Arrays, Step
from xp_keras._core.typing import Array, Dim, Namespace
from xp_keras._operands.rows import rows_of, stacked

_Item = TypeVar("_Item")
_Flags = Sequence[bool]


def in_parts(values: Sequence[_Item], *counts: int) -> list[list[_Item]]:
    """Cut off parts of these lengths. The rest is one more."""
    parts = []
    for count in counts:
        parts.append(list(values[:count]))
        values = values[count:]
    return [*parts, list(values)]


def chosen(values: Iterable[_Item], flags: Iterable[bool]) -> list[_Item]:
    return [x for x, flag in zip(values, flags, strict=False) if flag]


def spread(values: Iterable[Any], flags: Iterable[bool]) -> list[Any]:
    """The opposite of `chosen`, with None for the others."""
    rest = iter(values)
    return [next(rest) if flag else None for flag in flags]


def merged(values: Iterable[_Item], others: Iterable[_Item], flags: Iterable[bool]) -> list[_Item]:
    """The opposite of `chosen`, with the `others` in their places."""
    first, second = iter(values), iter(others)
    return [next(first if flag else second) for flag in flags]


def repeat_while(
    xp: Namespace, goes_on: Callable[[Arrays], Array], step: Callable[[Arrays], Arrays], carry: Arrays
) -> Arrays:
    own = xp._backend.transformations
    while not own.is_compiling() and xp._backend.tracing.is_concrete(pred := goes_on(carry)):
        if not pred:
            return carry
        count_steps()
        carry = step(carry)
    return own.while_loop(goes_on, step, carry)


def branch_on(xp: Namespace, pred: Array, if_true: Callable[[], Arrays], if_false: Callable[[], Arrays]) -> Arrays:
    if xp._backend.tracing.is_concrete(pred):
        return if_true() if pred else if_false()
    return xp._backend.transformations.cond(pred, if_true, if_false)


def over_rows(
    xp: Namespace, step: Step, carry: Arrays, xs: Arrays, length: Dim = None, reverse: bool = False
) -> tuple[Arrays, Arrays]:
    """Return the last carry and the stacked outputs, of at least one step."""
    own, length = xp._backend.transformations, length_of(xp, xs[0], 0) if length is None else length
    if own.is_compiling():
        return own.scan(step, carry, xs, length, reverse)
    count_steps(length)
    outputs = []
    for rows in rows_of(xp, xs, length, reverse):
        carry, ys = step(carry, rows)
        outputs.append(ys)
    return carry, [stacked(xp, ys, reverse) for ys in zip(*outputs, strict=True)]


def reached_carries(body: Callable[[_Flags], _Flags], closure: _Flags, init: _Flags, xs: _Flags = ()) -> list[bool]:
    """Return which of a loop's carry may depend on what has a flag. `body` says that of one step."""
    carried = list(init)
    while True:
        after = [before or now for before, now in zip(carried, body([*closure, *carried, *xs]), strict=False)]
        if after == carried:
            return carried
        carried = after
