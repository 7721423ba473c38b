"""Sliding windows, of which a model builds only those that a slice keeps."""

from typing import Any, NamedTuple

import numpy as np

from xp_keras._core.shapes import replace_at
from xp_keras._graph.lengths import INDEX, lengths_of, product
from xp_keras._graph.nodes import Node
from xp_keras._graph.recording import iota, record
from xp_keras._graph.traces import constant, counting_positions, make

_EVERYTHING = slice(None)


class _Windows(NamedTuple):
    x: Node
    axis: int
    #: Where along the axis each window starts, and each of its elements counted from there.
    starts: Node
    offsets: Node


def _number(value: int) -> Node:
    return constant(np.array(value, INDEX))


def _taken(windows: _Windows) -> Node:
    x, axis, starts, offsets = windows
    lengths = (*lengths_of(starts), *lengths_of(offsets))
    with counting_positions():
        positions = record("add", (record("reshape", (starts,), {"shape": (lengths[0], 1)}), offsets), {})
        positions = record("reshape", (positions,), {"shape": (product(lengths),)})
    runs = record("take", (x, positions), {"axis": axis})
    runs = record("reshape", (runs,), {"shape": replace_at(lengths_of(x), axis, *lengths)})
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
        return _taken(_Windows(x, axis, iota(count), iota(_number(width))))


def _cut(x: Node, key: tuple[Any, ...]) -> Node:
    return sliced(x, key) or record("slice", (x,), {"key": key})


def sliced(node: Node, key: tuple[Any, ...]) -> Node | None:
    """Return a slice of a node that holds windows. None for any other node, and for a key that drops an axis."""
    if node.windows is None or not all([type(entry) is slice for entry in key]):
        return None
    x, axis, starts, offsets = node.windows
    x = _cut(x, replace_at(key[:-1], axis, _EVERYTHING))
    with counting_positions():
        starts, offsets = _cut(starts, (key[axis],)), _cut(offsets, key[-1:])
    return None if 0 in (*x.shape, *starts.shape, *offsets.shape) else _taken(_Windows(x, axis, starts, offsets))
