"""Folding the scales and biases that follow a convolution, as those of a batch norm, into its constants."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xp_keras._graph.nodes import Graph, Node
from xp_keras._graph.recording import known_values
from xp_keras._graph.traces import new_constant

_Values = NDArray[Any]


def _by_channel(node: Node, y: Node) -> _Values | None:
    """Return a vector in float64, if `node` is a constant that differs only between the channels of `y`."""
    values, rank = known_values(node), len(y.shape)
    if values is None or values.ndim > rank:
        return None
    shape = (1,) * (rank - values.ndim) + values.shape
    suits = values.size == shape[1] and shape[1] in (1, y.shape[1])
    return np.broadcast_to(values.reshape(-1).astype("float64"), y.shape[1:2]) if suits else None  # type: ignore[arg-type]


def _scale_and_shift(op: str, values: _Values, is_first: bool) -> tuple[Any, Any] | None:
    if op == "subtract":
        return (1, -values) if is_first else (-1, values)
    if op == "divide":
        return (1 / values, 0) if is_first else None
    return (1, values) if op == "add" else (values, 0)


def _scaled(conv: Node, kernel: _Values, scale: _Values) -> Any:
    if conv.op == "conv":
        return kernel * scale.reshape(-1, *[1] * (kernel.ndim - 1))
    groups = conv.parameters["groups"]
    factors = scale.reshape(groups, 1, -1, *[1] * (kernel.ndim - 2))
    return (kernel.reshape(groups, -1, *kernel.shape[1:]) * factors).reshape(kernel.shape)


def _folded(conv: Node, scale: Any, shift: Any, is_shared: bool) -> tuple[Node, ...] | None:
    """Return new operands, unless they would overflow, lose digits or store a kernel twice."""
    x, kernel, *bias = conv.operands
    old, channels = known_values(bias[0]) if bias else 0, conv.shape[1:2]
    if old is None:
        return None
    new = [np.broadcast_to(old * scale + shift, channels)]  # type: ignore[arg-type]
    if np.any(scale != 1):
        if kernel.op != "constant" or is_shared or not np.all((abs(scale) > 2.0**-40) & (abs(scale) < 2.0**40)):
            return None
        new.insert(0, _scaled(conv, kernel.values, np.broadcast_to(scale, channels)))  # type: ignore[arg-type]
    nodes = [new_constant(values.astype(conv.dtype)) for values in new]
    for node in nodes:
        node.is_finite = conv.is_finite
    if not all([np.isfinite(node.values).all() for node in nodes]):
        return None
    return (x, *nodes) if len(nodes) == 2 else (x, kernel, *nodes)


def with_folded_convolutions(graph: Graph) -> Graph:
    """The nodes change in place: a step that is folded becomes a copy of the convolution, whose constants change."""
    readers = Counter(
        [*[x for node in graph.all_nodes() if node.op != "length" for x in node.operands], *graph.outputs]
    )
    convolutions = {node: node for node in graph.nodes if node.op in ("conv", "conv_transpose")}
    for node in [node for node in graph.nodes if node.op in ("add", "subtract", "multiply", "divide")]:
        is_first = node.operands[0] in convolutions
        y, other = node.operands if is_first else node.operands[::-1]
        if y not in convolutions or readers[y] > 1 or (values := _by_channel(other, y)) is None:
            continue
        conv = convolutions[y]
        with np.errstate(all="ignore"):
            step = _scale_and_shift(node.op, values, is_first)
            operands = step and _folded(conv, *step, readers[conv.operands[1]] > 1)
        if operands:
            conv.operands = conv.sources = operands
            node.op, node.operands, node.sources, convolutions[node] = "copy", (conv,), (conv,), conv
    return Graph(graph.inputs, graph.outputs)
