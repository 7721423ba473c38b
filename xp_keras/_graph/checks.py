"""Making a model fail in its runtime where the plain call would raise."""

import functools
from collections.abc import Sequence

from xp_keras._graph.nodes import Graph, Node
from xp_keras._graph.recording import fill_value, record

#: The reason for the flags that the functions leave, where the plain call raises.
INVALID_VALUES = "an index is out of bounds, or a function has been given other values that it refuses"


def checked(x: Node, failed: Node, reason: str) -> Node:
    return Node("checked", (x, failed), {"reason": reason}, x.dtype, x.lengths, x.origin, is_finite=x.is_finite)


def with_check(graph: Graph, flags: Sequence[Node], reason: str) -> Graph:
    """Return a graph with the same results, that fails if any of the 0-d `flags` is true.

    A runtime's error quotes the `reason`.
    """
    flags = [flag for flag in dict.fromkeys(flags) if fill_value(flag) is None or fill_value(flag)]
    if not flags:
        return graph
    failed = functools.reduce(lambda first, second: record("logical_or", (first, second), {}), flags)
    # A constant is right in any case, and needs no narrowing while it is left alone.
    guarded = [x for x in graph.outputs if x.op != "constant"] or graph.outputs[:1]
    new = {x: checked(x, failed, reason) for x in guarded}
    return Graph(graph.inputs, [new.get(x, x) for x in graph.outputs])
