"""Sliding windows, of which a model builds only those that a slice keeps."""

import math
from typing import Any, NamedTuple

import numpy as np

from xp_keras._core.shapes import replace_at
from xp_keras._graph.lengths import INDEX, lengths_of, product
from xp_keras._graph.nodes import Node
from xp_keras._graph.recording import iota, record
from xp_keras._graph.traces import constant, counting_positions, make

_EVERYTHING = slice(None)
_LEAST_ROW = 4


class _Windows(NamedTuple):
    x: Node
    axis: int
    #: Where along the axis each window starts, and each of its elements counted from there.
    starts: Node
    offsets: Node
    #: The first start and the distance to the next. The first is None unless it is known and the windows are whole.
    first: int | None
    step: int


def _number(value: int) -> Node:
    return constant(np.array(value, INDEX))


def _in_rows(windows: _Windows, first: int, width: int, grain: int) -> tuple[Node, Node, Node]:
    """Count in rows of so many elements, which a runtime copies whole."""
    x, axis, starts = windows[:3]
    length = lengths_of(x)[axis]
    rows = (
        length // grain
        if isinstance(length, int)
        else make("floor_divide", (length, _number(grain)), {}, INDEX, (), is_length=True)
    )
    key = replace_at((_EVERYTHING,) * len(x.shape), axis, slice(0, product([rows, grain]), 1))
    whole = record(
        "reshape", (record("slice", (x,), {"key": key}),), {"shape": replace_at(lengths_of(x), axis, rows, grain)}
    )
    with counting_positions():
        count = lengths_of(starts)[0]
        places = record(
            "multiply", (iota(_number(count) if isinstance(count, int) else count), _number(windows.step // grain)), {}
        )
        return whole, record("add", (places, _number(first // grain)), {}), iota(_number(width // grain))


def _taken(windows: _Windows) -> Node:
    x, axis, starts, offsets = windows[:4]
    shape: Any = replace_at(lengths_of(x), axis, *lengths_of(starts), *lengths_of(offsets))
    if windows.first is not None and (grain := math.gcd(windows.first, windows.step, shape[axis + 1])) >= _LEAST_ROW:
        x, starts, offsets = _in_rows(windows, windows.first, shape[axis + 1], grain)
    lengths = (*lengths_of(starts), *lengths_of(offsets))
    with counting_positions():
        positions = record("add", (record("reshape", (starts,), {"shape": (lengths[0], 1)}), offsets), {})
        positions = record("reshape", (positions,), {"shape": (product(lengths),)})
    runs = record("reshape", (record("take", (x, positions), {"axis": axis}),), {"shape": shape})
    order = (*range(axis + 1), *range(axis + 2, len(runs.shape)), axis + 1)
    # A node of its own, since the last step may have been left out.
    result = make("permute_dims", (runs,), {"axes": order}, x.dtype, tuple([lengths_of(runs)[each] for each in order]))
    result.windows = windows
    return result


def all_of(x: Node, axis: int, width: int) -> Node:
    """The positions are steps of the model and no constant, which would be larger than the windows."""
    length = lengths_of(x)[axis]
    if isinstance(length, int):
        count = _number(length - width + 1)
    else:
        # For an axis that is too short, the model goes on to its check.
        surplus = record("subtract", (length, _number(width - 1)), {})
        count = make("maximum", (surplus, _number(0)), {}, INDEX, (), is_length=True)
    with counting_positions():
        return _taken(_Windows(x, axis, iota(count), iota(_number(width)), 0, 1))


def _cut(x: Node, key: tuple[Any, ...]) -> Node:
    return sliced(x, key) or record("slice", (x,), {"key": key})


def sliced(node: Node, key: tuple[Any, ...]) -> Node | None:
    """Return a slice of a node that holds windows. None for any other node, and for a key that drops an axis."""
    if node.windows is None or not all([type(entry) is slice for entry in key]):
        return None
    x, axis, starts, offsets, first, step = node.windows
    skipped, width = key[axis].start or 0, offsets.shape
    first = first + skipped * step if first is not None and isinstance(skipped, int) and skipped >= 0 else None
    x = _cut(x, replace_at(key[:-1], axis, _EVERYTHING))
    with counting_positions():
        starts, offsets = _cut(starts, (key[axis],)), _cut(offsets, key[-1:])
    windows = _Windows(
        x, axis, starts, offsets, first if offsets.shape == width else None, step * (key[axis].step or 1)
    )
    return None if 0 in (*x.shape, *starts.shape, *offsets.shape) else _taken(windows)
