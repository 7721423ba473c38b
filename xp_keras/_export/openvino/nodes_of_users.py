"""The user's own OpenVINO nodes as arrays, and arrays as such nodes."""

from typing import Any

import numpy as np

from xp_keras._core.errors import TracingError, error
from xp_keras._export.openvino.lowering import name_of_type
from xp_keras._export.openvino.models import output_of
from xp_keras._export.openvino.narrowing import accepted, checked_ranges
from xp_keras._export.openvino.terms import Term
from xp_keras._graph.nodes import Graph, Node
from xp_keras._graph.traces import current_trace


def from_output(output: Any) -> Node:
    name = name_of_type(output.get_element_type())
    if output.get_partial_shape().rank.is_dynamic:
        raise error(TracingError, "the node's rank is unknown. Give its inputs a shape, with -1 for unknown lengths.")
    return Node("foreign", (), {}, np.dtype(name), Term(output).shape, native=output)


def to_output(node: Node) -> Any:
    trace = current_trace()
    graph = Graph([] if trace is None else list(trace.examples), [node])
    if any(each.op == "input" and each not in graph.inputs for each in graph.nodes):
        raise error(TracingError, "the array is from a trace that has ended. Return it from the function instead.")
    ranges = {} if node.native is not None or node.op == "input" else checked_ranges(graph, accepted(), "unwrap")
    return output_of(graph, ranges)
