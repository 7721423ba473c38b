"""Making a model fail in its runtime where the plain call would raise."""

import functools
from collections.abc import Sequence

from xp_keras._graph.lengths import arithmetic
from xp_keras._graph.needs import needs_of, reason_for
from xp_keras._graph.nodes import Graph, Node, ordered
from xp_keras._graph.recording import fill_value, record
from xp_keras._graph.traces import Trace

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


def with_unread_checks(trace: Trace, outputs: Sequence[Node]) -> list[Node]:
    """Check the lengths of the steps whose values no output needs. The plain call takes those too."""
    flags: dict[str, list[Node]] = {}
    if trace.is_for_export and trace.nodes:
        needed = set(ordered(outputs, min([node.serial for node in trace.nodes.values()])))
        for node in [node for node in trace.nodes.values() if node not in needed]:
            for has, wanted in needs_of(node).doubts:
                flags.setdefault(reason_for(node), []).append(arithmetic("not_equal", has, wanted))
    for reason, own in flags.items():
        outputs = with_check(Graph([], outputs), own, reason).outputs
    return list(outputs)
