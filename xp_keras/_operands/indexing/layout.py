"""The strides that NumPy would give a view, which decide whether reshaping it gives another view or a copy."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from xp_keras._core.typing import Shape

# Stands for a length that a trace leaves unknown: more than 1, and a multiple of whatever it may be split by.
_ANY_LENGTH = math.factorial(20)


class Layout(NamedTuple):
    """Lengths, and the distance in elements between neighbours along each axis."""

    lengths: tuple[int, ...]
    strides: tuple[int, ...]


def c_ordered(shape: Shape) -> Layout:
    """Return the layout of an array that owns its elements."""
    lengths = tuple([_ANY_LENGTH if _is_open(length) else length for length in shape])
    return Layout(lengths, tuple([math.prod(lengths[axis + 1 :]) for axis in range(len(lengths))]))


def _runs(layout: Layout) -> list[tuple[int, int]]:
    """Merge neighbouring axes that one stride walks through. Return the length and stride of each, the last first."""
    runs: list[tuple[int, int]] = []
    for length, stride in zip(layout.lengths[::-1], layout.strides[::-1], strict=True):
        if length == 1:
            continue
        if runs and stride == runs[-1][0] * runs[-1][1]:
            runs[-1] = (runs[-1][0] * length, runs[-1][1])
        else:
            runs.append((length, stride))
    return runs


def is_contiguous(layout: Layout) -> bool:
    runs = _runs(layout)
    return not runs or 0 in layout.lengths or (len(runs) == 1 and runs[0][1] == 1)


def sliced(layout: Layout, entries: Sequence[Any]) -> Layout:
    """Return the layout after a basic index."""
    lengths, strides, axis = [], [], 0
    for entry in entries:
        if entry is None:
            lengths.append(1)
            strides.append(0)
            continue
        if type(entry) is slice:
            length, step = layout.lengths[axis], entry.step or 1
            if all([bound is None or isinstance(bound, int) for bound in (entry.start, entry.stop)]):
                lengths.append(_count(entry, length))
            else:
                lengths.append(_ANY_LENGTH // 2)
            strides.append(layout.strides[axis] * step)
        axis += 1
    return Layout(tuple(lengths), tuple(strides))


def _count(entry: slice, length: int) -> int:
    # len() of a range must fit a machine word, and a stand-in length need not.
    picked = range(length)[entry]
    return max(-((picked.start - picked.stop) // picked.step), 0)


def with_unit_axes(layout: Layout, own: Shape, shape: Shape) -> Layout:
    """Return the layout after an array of shape `own` has gained or lost axes of length 1."""
    kept = [axis for axis, length in enumerate(own) if not _is_one(length)]
    lengths, strides = [1] * len(shape), [0] * len(shape)
    for axis in range(len(shape) - 1, -1, -1):
        if not _is_one(shape[axis]) and kept:
            source = kept.pop()
            lengths[axis], strides[axis] = layout.lengths[source], layout.strides[source]
    return Layout(tuple(lengths), tuple(strides))


def _is_one(length: Any) -> bool:
    return isinstance(length, int) and length == 1


def _is_open(length: Any) -> bool:
    return not isinstance(length, int) or length < 0


def reshaped(layout: Layout, shape: Shape) -> Layout | None:
    """Return the layout in a new shape, or None where NumPy would copy.

    Where several of the new lengths are unknown, that is the answer for any way of sharing the elements among them.
    """
    runs = _runs(layout)
    lengths, strides = _filled_in(layout, shape), []
    left, stride = 1, 1
    for length in lengths[::-1]:
        if left == 1 and length != 1 and runs:
            left, stride = runs.pop(0)
        if length == 0 or left % length:
            return None
        strides.append(stride)
        left, stride = left // length, stride * length
    return None if runs or left != 1 else Layout(lengths, tuple(strides[::-1]))


def _filled_in(layout: Layout, shape: Shape) -> tuple[int, ...]:
    """Give the first open length of `shape` all that the other lengths leave."""
    lengths = [2 if _is_open(length) else length for length in shape]
    for axis, length in enumerate(shape):
        if _is_open(length):
            lengths[axis] = max(math.prod(layout.lengths) * 2 // max(math.prod(lengths), 1), 1)
            break
    return tuple(lengths)


def depends_on_unknown_lengths(layout: Layout, own: Shape, shape: Shape) -> bool:
    """Whether a reshape for which `reshaped` finds no layout may yet have one, once a trace's lengths are known."""
    unknown = [length for length, known in zip(layout.lengths, own, strict=True) if _is_open(known)]
    if not unknown:
        return False
    open_axes = [axis for axis, length in enumerate(shape) if _is_open(length)]
    if len(open_axes) != len(unknown):
        return len(open_axes) != 1 or math.prod(_filled_in(layout, shape)) != math.prod(layout.lengths)
    # The new lengths may be the old ones.
    guess = [unknown[open_axes.index(axis)] if axis in open_axes else length for axis, length in enumerate(shape)]
    guess[open_axes[-1]] = -1
    is_whole = math.prod(_filled_in(layout, tuple(guess))) == math.prod(layout.lengths)
    return not is_whole or reshaped(layout, tuple(guess)) is not None
