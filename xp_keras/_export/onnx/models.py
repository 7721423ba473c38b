"""Lowering a graph, node by node, to ONNX's ops."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from onnx import helper

from xp_keras._core.dtypes import COMPLEX, EXACT, REAL_PART
from xp_keras._core.errors import UnsupportedError, error
from xp_keras._export.onnx import elementwise, structural
from xp_keras._export.onnx.values import Builder, Value
from xp_keras._export.ports import to_port
from xp_keras._graph.nodes import Graph, Length, Node, substituted
from xp_keras._graph.patterns import is_shifted

LOWERINGS = elementwise.LOWERINGS | structural.LOWERINGS
_OPSET = helper.make_opsetid("", 21)
#: The limit of a protocol buffer, less room for the nodes.
_MOST_BYTES = 2**31 - 2**24
_ERASING_SIGNS = frozenset("abs square exp log cos cosh acos acosh softmax sum mean matmul fftn rfft".split())


def _port_dtype(node: Node) -> np.dtype[Any]:
    return np.dtype(REAL_PART.get(node.dtype.name, node.dtype))


def _port(name: str, node: Node, labels: dict[Length, str]) -> Any:
    lengths = [length if isinstance(length, int) else labels.get(length) for length in node.lengths]
    element_type = helper.np_dtype_to_tensor_dtype(_port_dtype(node))
    return helper.make_tensor_value_info(name, element_type, lengths + [2] * (node.dtype.name in COMPLEX))


def _with_signed_zeros(graph: Graph) -> set[Node]:
    """Return the floats whose zeros must keep their signs: outputs, divisors, bases, and what passes signs to them."""

    def asks(node: Node) -> tuple[Node, ...]:
        if node in outputs and keeps_signs(node):
            return node.operands
        return node.operands[1:] if node.op == "divide" else node.operands[:1] if node.op == "pow" else ()

    def keeps_signs(node: Node) -> bool:
        return node.dtype.name not in EXACT and node.op not in _ERASING_SIGNS and not is_shifted(node)

    outputs = set(graph.outputs)
    return graph.demanded(asks, keeps_signs) | outputs


def _lowered(node: Node, values: dict[Node, Value], signed_zeros: set[Node]) -> Value:
    parameters = substituted(node.parameters, values.__getitem__)
    if node.op == "where":
        parameters["signed_zeros"] = node in signed_zeros
    if node.op == "sum":
        (x,) = node.operands
        parameters["counts"] = node.dtype == "int64" and x.op == "astype" and x.operands[0].dtype == bool
    lowering = LOWERINGS.get(node.op) or structural.OF_GRAPHS[node.op]
    result = lowering(*[values[x] for x in node.operands], **parameters)
    return replace(result, shape=node.shape, is_finite=node.is_finite)  # type: ignore[no-any-return]


def model_of(graph: Graph, input_names: Sequence[str], output_names: Sequence[str]) -> Any:
    if sum([node.values.nbytes for node in graph.nodes if node.op == "constant"]) > _MOST_BYTES:
        raise error(UnsupportedError, "one ONNX file holds at most 2 GB. Pass some of the weights as arguments.")
    builder = Builder([*input_names, *output_names])
    values = {
        node: Value(builder, name, _port_dtype(node), node.shape, node.is_finite)
        for node, name in zip(graph.inputs, input_names, strict=True)
    }
    signed_zeros = _with_signed_zeros(graph)
    for node in graph.nodes:
        if node.op == "constant":
            values[node] = replace(builder.constant(to_port(node.values)), is_finite=node.is_finite)
        elif node.op != "input":
            values[node] = _lowered(node, values, signed_zeros)
    outputs = list(zip(output_names, graph.outputs, strict=True))
    naming = [helper.make_node("Identity", [values[node].name], [name]) for name, node in outputs]
    labels = {
        length: label
        for node in graph.inputs
        for length, label in zip(node.lengths, node.parameters["labels"], strict=True)
        if label is not None
    }
    read = {name for node in (*builder.nodes, *naming) for name in node.input}
    proto = helper.make_graph(
        [*builder.nodes, *naming],
        "xp_keras",
        [_port(name, node, labels) for name, node in zip(input_names, graph.inputs, strict=True)],
        [_port(name, node, labels) for name, node in outputs],
        [tensor for tensor in builder.constants if tensor.name in read],
    )
    return helper.make_model(
        proto, opset_imports=[_OPSET], ir_version=helper.find_min_ir_version_for([_OPSET]), producer_name="xp_keras"
    )
