"""Writes under `grad` that cost as much as their rows, and not as the whole array.

A write makes a new value, since a derivative may need the old one. Here that value is a list of pieces along one axis,
which are joined only when a step reads across them. The tape sees ordinary slices and concatenations of the pieces.
"""

from __future__ import annotations

import bisect
import math
import operator
import threading
from typing import Any, NamedTuple

from xp_keras import _primitives as prims
from xp_keras._core.context import changed, context
from xp_keras._core.dtypes import FLOATING
from xp_keras._core.rules import Speed
from xp_keras._core.shapes import is_known, replace_at
from xp_keras._core.typing import Array, Kernel, Namespace, Shape
from xp_keras._derivatives.structural import is_thin, picked_by
from xp_keras._operands.axes import cut
from xp_keras._rules.fixes import Correct
from xp_keras._tracers.binding import Parameters, Trace, Tracer, Value, Values, bind, in_base, settled
from xp_keras._tracers.tape import Tape

_Key = tuple[Any, ...]
_START = operator.attrgetter("start")


class _Piece(NamedTuple):
    """The rows from `start` to `stop` are those of `array` from `offset` on."""

    start: int
    stop: int
    array: Array
    offset: int

    def within(self, start: int, stop: int) -> _Piece:
        start, stop = max(start, self.start), min(stop, self.stop)
        return _Piece(start, stop, self.array, self.offset + start - self.start)


def _span(pieces: list[_Piece], start: int, stop: int) -> slice:
    return slice(bisect.bisect_right(pieces, start, key=_START) - 1, bisect.bisect_left(pieces, stop, key=_START))


def _splice(pieces: list[_Piece], new: list[_Piece]) -> list[_Piece]:
    """Put adjacent pieces in, and return those that they replace."""
    start, stop = new[0].start, new[-1].stop
    old = pieces[span := _span(pieces, start, stop)]
    around = [old[0].within(0, start), *new, old[-1].within(stop, old[-1].stop)]
    pieces[span] = [piece for piece in around if piece.start < piece.stop]
    return [piece.within(start, stop) for piece in old]


class _Version:
    """An array in pieces. A write hands the list on to the next version, and this one keeps the way back."""

    def __init__(self, pieces: list[_Piece]) -> None:
        self._pieces: list[_Piece] | None = pieces
        self._next: tuple[_Version, list[_Piece]] | None = None

    def pieces(self) -> list[_Piece]:
        if self._pieces is None:
            latest, replaced = self, []
            while latest._next is not None:
                latest, old = latest._next
                replaced.append(old)
            self._pieces, self._next = list(latest.pieces()), None
            for old in reversed(replaced):
                _splice(self._pieces, old)
        return self._pieces

    def written(self, piece: _Piece) -> _Version:
        pieces = self.pieces()
        following = _Version(pieces)
        self._pieces, self._next = None, (following, _splice(pieces, [piece]))
        return following


class _Writes(Trace):
    """Its tracers hold versions of one array. It counts as ended, so that any other step is given the joined array."""

    def __init__(self, xp: Namespace, x: Array, axis: int) -> None:
        super().__init__(xp)
        self.axis, self.scope, self.is_done = axis, context.staging, True
        self._shape, self._dtype = x.shape, x.dtype
        self._lock = threading.RLock()

    def tracer(self, version: _Version) -> Tracer:
        return Tracer(self, version, self._shape, self._dtype)

    def rows(self, version: _Version, start: int, stop: int) -> Array:
        xp, axis = self.xp, self.axis
        # The body of a loop would join them at each step, and what it computes does not outlast it.
        with self._lock, changed(staging=self.scope):
            pieces = version.pieces()
            found = [piece.within(start, stop) for piece in pieces[_span(pieces, start, stop)]]
            parts = [
                x if last - first == x.shape[axis] else cut(xp, x, axis, offset, offset + last - first)
                for first, last, x, offset in found
            ]
            if len(parts) == 1:
                return parts[0]
            joined = prims.concat(xp, *parts, axis=axis)
            _splice(pieces, [_Piece(start, stop, joined, 0)])
            return joined

    def written(self, version: _Version, rows: Array, start: int) -> Tracer:
        with self._lock:
            return self.tracer(version.written(_Piece(start, start + rows.shape[self.axis], rows, 0)))

    def left_behind(self, tracer: Tracer) -> Value:
        return self.rows(tracer.value, 0, self._shape[self.axis])._native()

    def in_base(self, tracer: Tracer) -> Array:
        with self._lock:
            return in_base(tracer.value.pieces()[0].array._native())

    def size_of(self, tracer: Tracer, axes: tuple[int, ...]) -> int:
        return math.prod([self._shape[axis] for axis in axes])

    def process(self, primitive: Any, values: Values, parameters: Parameters) -> Any:
        return bind(self.base, primitive, [*map(settled, values)], parameters)


def _writes_of(x: Array) -> _Writes | None:
    value = x._native()
    return value.trace if type(value) is Tracer and type(value.trace) is _Writes else None


def _fixed(xp: Namespace, x: Array) -> Array:
    """Return the present values, in one piece, which later writes to `x` leave alone."""
    return xp._backend.arrays.array_type(settled(x._native()))


def _is_under_grad(x: Array, block: Array, *, shape: Shape, key: _Key) -> bool:
    # Only a tape copies the caller's arrays, which might otherwise change before their piece is read.
    return shape == x.shape and any([type(trace) is Tape for trace in context.traces])


def _overwrite(x: Array, block: Array, *, shape: Shape, key: _Key, kernel: Kernel, xp: Namespace) -> Array:
    ranges = [picked_by(entry, length) for entry, length in zip(key, shape, strict=True)]
    thin = [axis for axis, length in enumerate(shape) if is_thin(ranges[axis], length)]
    if not thin:
        return kernel(x, block, shape=shape, key=key)
    writes = _writes_of(x)
    if writes is not None and writes.axis in thin and writes.scope is context.staging:
        version = x._native().value
    else:
        writes = _Writes(xp, x, min(thin, key=lambda axis: len(ranges[axis]) / shape[axis]))
        version = _Version([_Piece(0, shape[writes.axis], _fixed(xp, x), 0)])
    axis, span = writes.axis, ranges[writes.axis]
    slab = replace_at(shape, axis, len(span))
    if block.shape != slab:
        around = writes.rows(version, span.start, span.stop)
        block = kernel(around, block, shape=slab, key=replace_at(key, axis, slice(0, len(span), 1)))
    return type(x)(writes.written(version, _fixed(xp, block), span.start))


def _is_in_pieces(x: Array, *, key: _Key) -> bool:
    writes = _writes_of(x)
    entry = None if writes is None else key[writes.axis]
    bounds = [bound for bound in (entry.start, entry.stop) if bound is not None] if type(entry) is slice else [entry]
    return is_known(*bounds)


def _slice(x: Array, *, key: _Key, kernel: Kernel, xp: Namespace) -> Array:
    tracer = x._native()
    axis = tracer.trace.axis
    picked = picked_by(key[axis], x.shape[axis])
    if not picked:
        return kernel(x, key=key)
    rows = tracer.trace.rows(tracer.value, picked[0], picked[-1] + 1)
    entry = 0 if type(key[axis]) is int else slice(0, rows.shape[axis], picked.step)
    return kernel(rows, key=replace_at(key, axis, entry))


WRITE_RULES = (
    Speed("overwrite", FLOATING, Correct(_overwrite), when=_is_under_grad),
    Speed("slice", FLOATING, Correct(_slice), when=_is_in_pieces),
)
