"""Lowerings of the sorts. OpenVINO's stable TopK takes quadratic time, so they are made of unstable ones."""

import math
from collections.abc import Callable

import numpy as np
import openvino as ov
import openvino.opset15 as op

from xp_keras._core.typing import Kernel
from xp_keras._export.openvino import control
from xp_keras._export.openvino.structural import flip, gather, permute_dims, pick, positions_along, reduce_along, top_k
from xp_keras._export.openvino.terms import EXACT_IN_FLOAT32, Term, apply, constant, index, iota, where

#: Up to this length, a rank times the length plus a position fits int32.
LONGEST_QUICK_SORT = 46_000


def _along_last(function: Callable[[Term, int], Term], x: Term, axis: int) -> Term:
    """With a dynamic shape, even the unstable TopK is quadratic along any other axis."""
    last = len(x.shape) - 1
    if axis == last or None not in x.shape:
        return function(x, axis)
    swap = tuple([{axis: last, last: axis}.get(each, each) for each in range(last + 1)])
    return permute_dims(function(permute_dims(x, swap), last), swap)


def _unstable(x: Term, axis: int) -> tuple[Term, Term]:
    """NaN becomes infinity."""
    return top_k(where(x.is_nan(), math.inf, x) if x.is_float else x, x.length(axis), axis, "min")


def _ranks(ordered: Term, axis: int) -> Term:
    """Number the runs of equal values from 0."""
    one, length = constant(np.int32(1)), ordered.length(axis)
    previous = apply(op.gather, ordered, apply(op.maximum, iota(length, ordered.mode) - 1, one.like(0)), index(axis))
    return apply(op.cum_sum, where(ordered.differs(previous), one, 0), index(axis))


def _by_digits(ranks: Term, order: Term, axis: int) -> Term:
    """Order the positions of each rank. A key has room for only some of their bits, so each sort settles the next."""
    one, powers = constant(np.int32(1)), constant(2 ** np.arange(30, dtype="int32"))
    bits = apply(op.reduce_sum, where(powers <= order.length(axis), 1, 0), index([0])).to(ov.Type.i32)
    # A shift by 31 would reach the sign.
    bits = apply(op.maximum, bits, one)
    given = [ranks, order, bits, 31 - bits]
    inputs = [Term(op.parameter(x.output.get_partial_shape(), x.type)) for x in given]
    ranks, order, left, room = [x.unfused(scalars=False) for x in inputs]
    left, scale = apply(op.maximum, left - room, one.like(0)), one.pair(op.bitwise_left_shift, room)
    keys = ranks * scale + (order.pair(op.bitwise_right_shift, left) & (scale - 1))
    ordered, moves = top_k(keys, keys.length(axis), axis, "min")
    outputs = [left > 0, _ranks(ordered, axis), gather(order, moves, axis), left]
    return control.loop([constant(np.int32(31)), constant(True), *given], inputs, outputs, 3)[1]


def _argsort(x: Term, axis: int, longest: int) -> Term:
    """Sort unstably, rank the values, and sort by rank and position."""

    def order_of(x: Term, axis: int) -> Term:
        (ordered, order), length = _unstable(x, axis), x.length(axis)
        ranks = _ranks(ordered, axis)
        if x.is_float:
            ranks = where(gather(x, order, axis).is_nan(), length, ranks)
        if longest > LONGEST_QUICK_SORT:
            return control.with_lengths(_by_digits(ranks, order, axis), x.shape).under(x.mode)
        keys = (ranks.unfused(scalars=False) * length + order).under(x.mode)
        return gather(order, top_k(keys, length, axis, "min")[1], axis)

    if x.is_float or x.is_compiled_integer:
        return _along_last(order_of, x, axis)
    # The interpreter's sort is stable, and quick.
    return top_k(x, x.length(axis), axis, "min", stable=True)[1]


def sorted_values(x: Term, axis: int) -> Term:
    """Sort in one pass, with the two zeros in any order."""

    def values_of(x: Term, axis: int) -> Term:
        ordered = _unstable(x, axis)[0]
        if not x.needs_guards:
            return ordered
        numbers = reduce_along(op.reduce_sum, where(x.is_nan(), 0, 1), axis)
        return where(positions_along(x, axis).to(ov.Type.f32) < numbers, ordered, math.nan)

    return _along_last(values_of, x, axis)


def _top_positions(x: Term, k: int, largest: bool) -> Term:
    """The stable TopK takes `k` steps for each element. So one finds the last value, and another who reaches it."""
    axis, length = len(x.shape) - 1, x.length(len(x.shape) - 1)
    keys = where(x.is_nan(), math.inf, x) if x.needs_guards else x
    limit = pick(top_k(keys, k, axis, "max" if largest else "min")[0], axis, [-1])
    is_beyond = x > limit if largest else x < limit
    is_beyond = is_beyond | x.is_nan() if largest and x.needs_guards else is_beyond
    is_tied, positions = x.equals(limit), positions_along(x, axis)
    is_short = isinstance(length, int) and 2 * length <= EXACT_IN_FLOAT32
    positions = positions if is_short else positions.unfused(scalars=False)
    turns = where(is_beyond, positions - length, where(is_tied, positions, positions + length)).under(x.mode)
    # Read backwards, a stable sort of the reversed elements descends and keeps ties in their order.
    backwards = (axis,) * largest
    chosen = flip(top_k(turns, k, axis, "min")[1], backwards)
    if k == 1:
        return chosen
    return flip(gather(chosen, _argsort(gather(x, chosen, axis), axis, k), axis), backwards)


LOWERINGS: dict[str, Kernel] = {"argsort": _argsort, "top_positions": _top_positions}
