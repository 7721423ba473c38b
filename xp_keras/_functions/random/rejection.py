"""Rejection sampling, in which element `i` tries the counters `(round, i)` until one is accepted.

So its number depends on no other element, and all three ways to run the rounds give the same.
"""

import math
from collections.abc import Callable

from xp_keras import _primitives as prims
from xp_keras._core.dtypes import FORMAT
from xp_keras._core.shapes import is_known
from xp_keras._core.transformations import Arrays
from xp_keras._core.typing import Array, Namespace, Shape
from xp_keras._derived.threefry import unsigned_shift
from xp_keras._functions.random.streams import checked_count
from xp_keras._operands.axes import pick
from xp_keras._operands.checks import can_check
from xp_keras._operands.creation import filled, iota
from xp_keras._operands.loops import repeat_while
from xp_keras._operands.promotion import cast

#: Takes two fractions and the parameters. Returns a candidate, and whether it is accepted.
Attempt = Callable[..., tuple[Array, Array]]
#: Up to so many elements take all their rounds at once, which needs no loop.
_FEW = 64


def _hashed(xp: Namespace, key: Array, rounds: Array, places: Array) -> Arrays:
    counters = [cast(xp, x, xp.uint32) for x in (rounds, places)]
    return prims.threefry(xp, pick(xp, key, 0, 0), pick(xp, key, 0, 1), *counters)  # type: ignore[no-any-return]


def open_fractions(xp: Namespace, key: Array, turn: Array, places: Array, name: str) -> Arrays:
    """Return two fractions between 0 and 1. Small ones have more bits than the dtype's epsilon would give them."""
    if name == "float32":
        words = [cast(xp, x, xp.int32) for x in _hashed(xp, key, turn * 2 + 1, places)]
        wholes, bits = [cast(xp, unsigned_shift(xp, x, 1, 32), xp.float32) for x in words], 31
    else:
        pairs = [[cast(xp, x, xp.float64) for x in _hashed(xp, key, turn * 2 + half, places)] for half in (1, 2)]
        wholes, bits = [high * 2.0**32 + low for high, low in pairs], 64
    return [xp.minimum((x + 0.5) * 2.0**-bits, 1 - FORMAT[name].eps / 2) for x in wholes]


def by_rejection(
    xp: Namespace, key: Array, places: Array, parameters: Arrays, attempt: Attempt, rounds: int, name: str
) -> Array:
    """Return a vector of the first accepted candidates. After so many `rounds`, which no draw has met, it is NaN."""

    def tried(turn: Array, places: Array, parameters: Arrays) -> Array:
        candidates, is_accepted = attempt(*open_fractions(xp, key, turn, places, name), *parameters)
        return xp.where(is_accepted, candidates, math.nan)

    (count,), first = places.shape, filled(xp, (), 0, places, xp.int32)
    is_at_hand = all([can_check(xp, x) for x in (key, places, *parameters)])
    if (is_known(count) and count <= _FEW) or not (is_at_hand or xp._backend.transformations.can_loop()):
        found = tried(cast(xp, iota(xp, rounds, key), xp.int32)[:, None], places, parameters)
        return pick(xp, prims.take_along_axis(xp, found, xp.argmax(~xp.isnan(found), axis=0)[None], axis=0), 0, 0)
    if is_at_hand:
        found, pending = tried(first, places, parameters), None
        latest = found
        for turn in range(1, rounds):
            if not (failed := prims.flatnonzero(xp, xp.isnan(latest))).shape[0]:
                break
            pending = failed if pending is None else prims.take(xp, pending, failed, axis=0)
            own, *given = [prims.take(xp, x, pending, axis=0) if x.ndim else x for x in (places, *parameters)]
            found = prims.scatter(xp, found, latest := tried(first + turn, own, given), pending)
        return found

    def step(now: Arrays) -> Arrays:
        with xp._backend.tracing.index_arithmetic():
            later = now[0] + 1
        return [later, xp.where(xp.isnan(now[1]), tried(now[0], places, parameters), now[1])]

    start = [first, xp.full_like(places, math.nan, dtype=getattr(xp, name))]
    return repeat_while(xp, lambda now: (now[0] < rounds) & xp.any(xp.isnan(now[1])), step, start)[1]


def places_of(xp: Namespace, key: Array, shape: Shape) -> Array:
    return iota(xp, checked_count(xp, shape), key)
