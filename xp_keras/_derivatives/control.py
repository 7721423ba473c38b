"""The derivatives of compiled loops and branches, as loops and branches of the same namespace.

Their inputs are the closure, the carry and the stacks of rows, in that order. None stands for zeros.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from xp_keras import _primitives as prims
from xp_keras._core.context import changed, context
from xp_keras._core.shapes import is_known, shape_of, size_of
from xp_keras._core.transformations import Arrays
from xp_keras._core.typing import Array, Dim, Namespace
from xp_keras._operands.axes import flatten
from xp_keras._operands.creation import filled, iota
from xp_keras._operands.derivatives import is_floating, or_zeros
from xp_keras._operands.dtypes import index_dtype
from xp_keras._operands.lists import array_beside
from xp_keras._operands.loops import chosen, in_parts, reached_carries, spread
from xp_keras._operands.promotion import cast

_Flags = Sequence[bool]
#: Takes the cotangents of the outputs and whether that of each input is wanted, and returns those.
Pull: TypeAlias = Callable[[Arrays, _Flags], Arrays]
#: Takes a body's inputs and their tangents, and returns its outputs and theirs.
Push: TypeAlias = Callable[[Arrays, Arrays], tuple[Arrays, Arrays]]
#: The checkpoints of a `while_loop`. With one for each bit of a count, halving the distance always reaches a step.
_SLOTS = 32
_MOST_STEPS = 2**31 - 1
#: While checkpoints are to spare, they lie closer: at this part of the distance.
_SPACING = 8


class Body(NamedTuple):
    run: Callable[[Arrays], Arrays]
    #: Takes the inputs, and then what a `Pull` does.
    pull: Callable[[Arrays, Arrays, _Flags], Arrays]


def _dense(xp: Namespace, vectors: Arrays, likes: Arrays, flags: _Flags) -> list[Array]:
    """Return the chosen ones, with the unknown lengths named as in `likes`, which are known outside the body."""
    likes = chosen(likes, flags)
    return [
        x if is_known(*x.shape, *like.shape) else prims.reshape(xp, x, shape=shape_of(xp, like))
        for x, like in zip(or_zeros(xp, chosen(vectors, flags), likes), likes, strict=True)
    ]


def _added(xp: Namespace, totals: Arrays, terms: Arrays) -> list[Array]:
    return [prims.add(xp, *pair) for pair in zip(totals, terms, strict=True)]


def scan_with_history(
    xp: Namespace, body: Body, closure: Arrays, init: Arrays, xs: Arrays, length: Dim, reverse: bool
) -> tuple[Arrays, Arrays]:
    """Return the outputs, and the carry before each step."""

    def step(carry: Arrays, rows: Arrays) -> tuple[Arrays, Arrays]:
        after, ys = in_parts(body.run([*closure, *carry, *rows]), len(init))
        return after, [*carry, *ys]

    last, stacks = xp._backend.transformations.scan(step, init, xs, length, reverse)
    return [*last, *stacks[len(init) :]], stacks[: len(init)]


def scan_back(
    xp: Namespace,
    body: Body,
    closure: Arrays,
    init: Arrays,
    xs: Arrays,
    length: Dim,
    reverse: bool,
    history: Arrays,
    given: Arrays,
    wanted: _Flags,
) -> Arrays:
    (of_closure, _, of_xs), (by_last, by_ys) = in_parts(wanted, len(closure), len(init)), in_parts(given, len(init))
    is_carried, is_given = [is_floating(xp, x) for x in init], [x is not None for x in by_ys]
    asked, sums = [*of_closure, *is_carried, *of_xs], [xp.zeros_like(x) for x in chosen(closure, of_closure)]

    def step(carry: Arrays, rows: Arrays) -> tuple[Arrays, Arrays]:
        (totals, by_carry), (inputs, by_rows) = in_parts(carry, len(sums)), in_parts(rows, len(init) + len(xs))
        found = body.pull([*closure, *inputs], [*spread(by_carry, is_carried), *spread(by_rows, is_given)], asked)
        terms, before, by_inputs = in_parts(_dense(xp, found, [*closure, *inputs], asked), len(sums), len(by_carry))
        return [*_added(xp, totals, terms), *before], by_inputs

    start, stacks = [*sums, *_dense(xp, by_last, init, is_carried)], [*history, *xs, *chosen(by_ys, is_given)]
    first, by_xs = xp._backend.transformations.scan(step, start, stacks, length, not reverse)
    return spread([*first, *by_xs], asked)


def cond_back(
    xp: Namespace, pred: Array, bodies: Sequence[Body], closures: Sequence[Arrays], given: Arrays, wanted: _Flags
) -> Arrays:
    def branch(taken: int) -> Arrays:
        found = [[None] * len(each) for each in closures]
        found[taken] = list(bodies[taken].pull(closures[taken], given, in_parts(wanted, len(closures[0]))[taken]))
        return _dense(xp, [*found[0], *found[1]], [*closures[0], *closures[1]], wanted)

    return spread(xp._backend.transformations.cond(pred, lambda: branch(0), lambda: branch(1)), wanted)


def next_count(xp: Any, count: Array) -> Array:
    return xp.minimum(count, _MOST_STEPS - 1) + 1


def counted_loop(
    xp: Namespace, goes_on: Callable[[Arrays], Array], body: Body, closure: Arrays, init: Arrays
) -> tuple[Array, Arrays]:
    """Return the number of steps, and the last carry."""

    def step(now: Arrays) -> Arrays:
        with xp._backend.tracing.index_arithmetic():
            count = next_count(xp, now[0])
        return [count, *body.run([*closure, *now[1:]])]

    start = [filled(xp, (), 0, init[0], xp.int32), *init]
    count, *last = xp._backend.transformations.while_loop(lambda now: goes_on(now[1:]), step, start)
    return count, last


class _Checkpoints:
    """A stack of carries, each with the number of steps before it. Its arrays are vectors, for a loop to carry."""

    def __init__(self, xp: Namespace, first: Arrays) -> None:
        self._xp, self._likes = xp, first

    def start(self) -> list[Array]:
        xp = self._xp
        return [flatten(xp, prims.broadcast_to(xp, x, shape=(_SLOTS, *shape_of(xp, x)))) for x in self._likes]

    def _places(self, depth: Array) -> list[Array]:
        xp, found = self._xp, []
        with xp._backend.tracing.index_arithmetic():
            for x in self._likes:
                size, slot = size_of(xp, x), cast(xp, depth, index_dtype(xp))
                found.append(iota(xp, size, x) + slot * size if x.ndim else xp.reshape(slot, (1,)))
        return found

    def read(self, stacks: Arrays, depth: Array) -> list[Array]:
        xp, triples = self._xp, zip(stacks, self._places(depth), self._likes, strict=True)
        return [xp.reshape(prims.take(xp, stack, places, axis=0), shape_of(xp, x)) for stack, places, x in triples]

    def written(self, stacks: Arrays, depth: Array, arrays: Arrays) -> list[Array]:
        xp, triples = self._xp, zip(stacks, self._places(depth), arrays, strict=True)
        return [prims.scatter(xp, stack, flatten(xp, x), places) for stack, places, x in triples]


def _stride(xp: Namespace, distance: Array, depth: Array) -> Array:
    """Return how far the next checkpoint lies: at most half the way, and so far that halving reaches the rest."""
    reaches = array_beside(xp, [2 ** max(_SLOTS - 2 - each, 0) - 1 for each in range(_SLOTS)], depth, xp.int32)
    reach = xp.reshape(prims.take(xp, reaches, xp.reshape(cast(xp, depth, index_dtype(xp)), (1,)), axis=0), ())
    return xp.maximum((distance - 1) // _SPACING + 1, distance - reach)


def while_back(
    xp: Namespace, body: Body, closure: Arrays, init: Arrays, count: Array, given: Arrays, wanted: _Flags
) -> Arrays:
    """Go back through `count` steps, whose carries are computed again from the nearest checkpoint."""
    own, positions, zero = xp._backend.transformations, xp._backend.tracing.index_arithmetic, xp.zeros_like(count)
    is_carried, checkpoints = [is_floating(xp, x) for x in init], _Checkpoints(xp, [zero, *init])
    asked, sums = [*wanted[: len(closure)], *is_carried], [xp.zeros_like(x) for x in chosen(closure, wanted)]

    def step(now: Arrays) -> Arrays:
        with positions():
            place = now[0] + 1
        return [place, *_dense(xp, body.run([*closure, *now[1:]]), init, [True] * len(init))]

    def back(now: Arrays) -> Arrays:
        (left, depth), stacks, totals, by_carry = in_parts(now, 2, len(init) + 1, len(sums))
        with positions():
            target = left - 1

        def to_a_checkpoint(now: Arrays) -> Arrays:
            (depth,), top, stacks = in_parts(now, 1, len(init) + 1)
            with positions():
                goal, deeper = top[0] + _stride(xp, target - top[0], depth), depth + 1
            top = list(own.while_loop(lambda now: now[0] < goal, step, top))
            return [deeper, *top, *checkpoints.written(stacks, deeper, top)]

        found = own.while_loop(
            lambda now: now[1] < target, to_a_checkpoint, [depth, *checkpoints.read(stacks, depth), *stacks]
        )
        (depth, _), carry, stacks = in_parts(found, 2, len(init))
        terms = body.pull([*closure, *carry], spread(by_carry, is_carried), asked)
        terms, before = in_parts(_dense(xp, terms, [*closure, *init], asked), len(sums))
        with positions():
            depth = xp.maximum(depth - 1, 0)
        return [target, depth, *stacks, *_added(xp, totals, terms), *before]

    # The count has stopped there.
    last = [xp.where(count == _MOST_STEPS, math.nan, x) for x in _dense(xp, given, init, is_carried)]
    with changed(are_positions=context.are_positions or "int64"):
        found = own.while_loop(lambda now: now[0] > 0, back, [count, zero, *checkpoints.start(), *sums, *last])
    return spread(found[len(init) + 3 :], asked)


def carried_tangents(xp: Namespace, reached: Callable[[_Flags], _Flags], init: Arrays, *tangents: Arrays) -> list[bool]:
    """Return which of the carry get tangents, from those of the closure, the carry and the rows."""

    def of_floats(flags: _Flags) -> _Flags:
        return [flag and is_floating(xp, x) for flag, x in zip(reached(flags), init, strict=False)]

    return reached_carries(of_floats, *[[x is not None for x in each] for each in tangents])


def while_forward(
    xp: Namespace,
    goes_on: Callable[[Arrays], Array],
    push: Push,
    reached: Callable[[_Flags], _Flags],
    closure: Arrays,
    init: Arrays,
    tangents: Arrays,
) -> tuple[Arrays, Arrays]:
    """Return the last carry and its tangents."""
    of_closure, of_init = in_parts(tangents, len(closure))
    has = carried_tangents(xp, reached, init, of_closure, of_init)

    def step(now: Arrays) -> Arrays:
        carry, slopes = in_parts(now, len(init))
        after, found = push([*closure, *carry], [*of_closure, *spread(slopes, has)])
        return [*after, *_dense(xp, found, carry, has)]

    start = [*init, *_dense(xp, of_init, init, has)]
    found = xp._backend.transformations.while_loop(lambda now: goes_on(now[: len(init)]), step, start)
    return found[: len(init)], spread(found[len(init) :], has)


def scan_forward(
    xp: Namespace,
    push: Push,
    reached: Callable[[_Flags], _Flags],
    closure: Arrays,
    init: Arrays,
    xs: Arrays,
    length: Dim,
    reverse: bool,
    tangents: Arrays,
) -> tuple[Arrays, Arrays]:
    """Return the outputs and their tangents."""
    of_closure, of_init, of_xs = in_parts(tangents, len(closure), len(init))
    has, in_xs = carried_tangents(xp, reached, init, of_closure, of_init, of_xs), [x is not None for x in of_xs]
    in_ys: list[bool] = []

    def step(now: Arrays, both: Arrays) -> tuple[Arrays, Arrays]:
        (carry, slopes), (rows, of_rows) = in_parts(now, len(init)), in_parts(both, len(xs))
        outputs, found = push([*closure, *carry, *rows], [*of_closure, *spread(slopes, has), *spread(of_rows, in_xs)])
        in_ys[:] = [x is not None for x in found[len(init) :]]
        after, ys = in_parts(outputs, len(init))
        return [*after, *_dense(xp, found, carry, has)], [*ys, *chosen(found[len(init) :], in_ys)]

    start, stacks = [*init, *_dense(xp, of_init, init, has)], [*xs, *chosen(of_xs, in_xs)]
    carry, rows = xp._backend.transformations.scan(step, start, stacks, length, reverse)
    (last, of_last), (ys, of_ys) = in_parts(carry, len(init)), in_parts(rows, len(in_ys))
    return [*last, *ys], [*spread(of_last, has), *spread(of_ys, in_ys)]
