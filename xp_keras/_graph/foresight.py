"""The lengths of a loop's rows, worked out before the loop. A loop that takes no step cannot show them."""

import functools
from collections.abc import Callable

import numpy as np

from xp_keras._graph.lengths import lengths_of
from xp_keras._graph.nodes import Length, Node, substituted
from xp_keras._graph.recording import filled, record
from xp_keras._graph.traces import make
from xp_keras._primitives import shapes
from xp_keras._primitives.primitive import PRIMITIVES, Trait


class _UnforeseeableError(Exception):
    """The length depends on values that the loop computes."""


def foreseen(length: int | Node, is_varying: Callable[[Node], bool]) -> Length:
    """Return a length in terms of nodes that no step changes, or None.

    Where only an op's result shows it, as for a slice of a dynamic axis, that op is applied to zeros.
    """

    @functools.cache
    def value(node: Node) -> Node:
        if not is_varying(node):
            return node
        if node.op == "length":
            blank = on_zeros(node.operands[0])
            return make("length", (blank,), node.parameters, node.dtype, (), is_length=True)
        if node.shape or not node.has(Trait.ELEMENTWISE):
            raise _UnforeseeableError
        return make(
            node.op, tuple(map(value, node.operands)), node.parameters, node.dtype, (), is_length=node.is_length
        )

    def on_zeros(node: Node) -> Node:
        if node.op == "iota":
            return make("iota", (value(node.operands[0]),), {}, node.dtype, (None,))
        if node.op not in PRIMITIVES or PRIMITIVES[node.op].shape is shapes.by_values:
            raise _UnforeseeableError
        zeros = [filled(np.zeros((), x.dtype), substituted(lengths_of(x), value)) for x in node.operands]
        return record(node.op, zeros, substituted(node.parameters, value))

    try:
        return length if isinstance(length, int) else value(length)
    except _UnforeseeableError:
        return None
