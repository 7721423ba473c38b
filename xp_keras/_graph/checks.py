"""Making a model fail in its runtime where the plain call would raise."""

import functools
from collections.abc import Sequence

from xp_keras._graph.nodes import Graph, Node
from xp_keras._graph.recording import fill_value, record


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
    checked = {
        x: Node("checked", (x, failed), {"reason": reason}, x.dtype, x.lengths, x.origin, is_finite=x.is_finite)
        for x in guarded
    }
    return Graph(graph.inputs, [checked.get(x, x) for x in graph.outputs])


def reason_of(flags: Sequence[Node]) -> str:
    """Describe the checks of values that the functions have left."""
    names = " or ".join(dict.fromkeys(f"{flag.origin.strip('_')}()" for flag in flags if flag.origin))
    return f"an index is out of bounds, or another value is not valid, in {names or 'a function'}"
