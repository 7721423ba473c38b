"""Slices such as `x[i : i + 2]`, whose bounds are traced, but whose length is known."""

from typing import Any, NamedTuple

from xp_keras._core.dtypes import INTEGRAL
from xp_keras._core.errors import TracingError, error
from xp_keras._core.typing import Array, Dim, Namespace
from xp_keras._core.weak import Weak
from xp_keras._operands.creation import iota
from xp_keras._operands.dtypes import index_dtype, require_dtype
from xp_keras._operands.indexing.bounds import Checked, flagged
from xp_keras._operands.promotion import cast


class Affine(NamedTuple):
    """Says that the native 0-d array `value` is `base * scale + offset`."""

    value: Any
    base: Any
    scale: int
    offset: int


class Stop(NamedTuple):
    """The stop of a slice that lies a known, positive `distance` from its start, in the direction of its step."""

    value: Array
    distance: int


def affine_form(x: Any) -> Affine:
    """Return what the operators have noted of an array of the array class, unless it has been written to since."""
    if isinstance(x, Weak):
        return Affine(x.wide, *x.affine)
    value, noted = x._native(), getattr(x, "_affine", None)
    return noted if noted is not None and noted.value is value else Affine(value, value, 1, 0)


def _distance(xp: Namespace, start: Any, stop: Any) -> int:
    """Return `stop - start` if that is the same for all inputs, and else 0."""
    first, second = [
        affine_form(x) if hasattr(x, "_native") or isinstance(x, Weak) else Affine(x, *xp._backend.tracing.affine(x))
        for x in (start, stop)
    ]
    return second.offset - first.offset if first.base is second.base and first.scale == second.scale else 0


def traced_slice(xp: Namespace, given: slice, entry: slice, length: int | None) -> slice:
    """Return the entry of a key for a slice with a traced bound, as a window if it is one."""
    distance = _distance(xp, given.start, given.stop) * (-1 if (entry.step or 1) < 0 else 1)
    # Along an unknown length, such bounds are usually lengths too, and the result is meant to be cut short.
    if distance > 0 and length is not None:
        return slice(entry.start, Stop(entry.stop, distance), entry.step)
    if not xp._backend.tracing.has_unknown_lengths:
        raise error(
            TracingError,
            "this cannot be compiled or mapped, since the length of a slice depends on a traced bound. Index with "
            "positions, as in x[start + xp.arange(3)], or with a mask, as in xp.where(xp.arange(n) < stop, x, 0).",
        )
    return entry


def is_window(entry: Any) -> bool:
    return type(entry) is slice and type(entry.stop) is Stop


def window_positions(xp: Namespace, window: slice, length: Dim, like: Array) -> Checked:
    """Where Python would cut the slice short at an end of the axis, the missing elements count as out of range."""
    step, distance = window.step or 1, window.stop.distance

    def from_front(bound: Array) -> Array:
        """A backward slice is a forward one along the flipped axis."""
        require_dtype(xp, bound, INTEGRAL, "a slice index must be an integer")
        own = cast(xp, bound, index_dtype(xp))
        own = xp.where(xp.less(own, 0), xp.add(own, length), own)
        return xp.clip(own if step > 0 else length - 1 - own, 0, length)

    with xp._backend.tracing.index_arithmetic():
        first, end = from_front(window.start), from_front(window.stop.value)
        positions = first + iota(xp, len(range(0, min(distance, length), abs(step))), like) * abs(step)
        # The distance is another if a narrow integer has wrapped.
        is_outside = (positions >= end) | (end - first > distance)
        positions = xp.minimum(positions, length - 1)
        return Checked(positions if step > 0 else length - 1 - positions, flagged(xp, is_outside))
