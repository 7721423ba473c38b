"""Lowering a graph, node by node, to ONNX's ops."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from onnx import TensorProto, defs, helper

from xp_keras._core.dtypes import COMPLEX, REAL_PART
from xp_keras._core.errors import error
from xp_keras._core.shapes import as_integer
from xp_keras._export.onnx import elementwise, networks, structural
from xp_keras._export.onnx.drafts import Draft
from xp_keras._export.onnx.values import Builder, Value
from xp_keras._export.ports import to_port
from xp_keras._graph.needs import needs_of, reason_for
from xp_keras._graph.nodes import Graph, Length, Node, substituted
from xp_keras._graph.patterns import with_signed_zeros
from xp_keras._graph.weights import is_weight

LOWERINGS = elementwise.LOWERINGS | structural.LOWERINGS
_OF_SOME_CALLS = structural.OF_GRAPHS | networks.LOWERINGS
OPSET, _LEAST_OPSET = 21, 17


def _port_dtype(node: Node) -> np.dtype[Any]:
    return np.dtype(REAL_PART.get(node.dtype.name, node.dtype))


def _port(name: str, node: Node, labels: dict[Length, str]) -> Any:
    lengths = [length if isinstance(length, int) else labels.get(length) for length in node.lengths]
    element_type = helper.np_dtype_to_tensor_dtype(_port_dtype(node))
    return helper.make_tensor_value_info(name, element_type, lengths + [2] * (node.dtype.name in COMPLEX))


def _lowered(node: Node, values: dict[Node, Value], signed_zeros: set[Node]) -> Value:
    parameters = substituted(node.parameters, values.__getitem__)
    if node.op == "where":
        parameters["signed_zeros"] = node in signed_zeros
    if node.op == "sum":
        (x,) = node.operands
        parameters["counts"] = node.dtype == "int64" and x.op == "astype" and x.operands[0].dtype == bool
    lowering = LOWERINGS.get(node.op) or _OF_SOME_CALLS[node.op]
    operands = [values[x] for x in node.operands]
    result = lowering(*operands, **parameters)
    is_lenient = node.op in ("broadcast_to", "concat") or (node.op == "reshape" and -1 in node.parameters["shape"])
    if is_lenient and needs_of(node).doubts:
        result = structural.strictly(node.op, replace(result, shape=node.shape), operands, parameters, reason_for(node))
    return replace(result, shape=node.shape, is_finite=node.is_finite)  # type: ignore[no-any-return]


def _body(outer: Builder, part: str, graph: Graph, closure: Sequence[Value], leading: Sequence[Any] = ()) -> Any:
    """Return a body as a graph. It reads its closure by name, and takes its other inputs after the `leading` dtypes."""
    builder, count = outer.within(part), len(graph.inputs) - len(closure)
    names = [builder.port(place) for place in range(len(leading) + count)]
    values = _inputs(builder, graph.inputs, [*names[len(leading) :], *[x.name for x in closure]])
    ports = [helper.make_tensor_value_info(name, kind, []) for name, kind in zip(names, leading, strict=False)]
    ports += [_port(name, node, {}) for name, node in zip(names[len(leading) :], graph.inputs, strict=False)]
    outputs = [f"{builder.port(place)}:out" for place in range(len(graph.outputs))]
    return _graph_of(builder, graph, values, part, ports, outputs, {})


def _with_bodies(builder: Builder, node: Node, operands: list[Value]) -> list[str]:
    if node.op == "cond":
        parts = ("then_branch", "else_branch")
        bodies = {part: _body(builder, part, body, operands[1:]) for part, body in zip(parts, node.bodies, strict=True)}
        return builder.add_with_bodies("If", [operands[0].name], len(node.bodies[0].outputs), **bodies)
    (graph,), given = node.bodies, 2 + node.parameters["carried"]
    body = _body(builder, "body", graph, operands[given:], (TensorProto.INT64, TensorProto.BOOL))
    return builder.add_with_bodies("Loop", [x.name for x in operands[:given]], len(graph.outputs) - 1, body=body)


def _inputs(builder: Builder, nodes: Sequence[Node], names: Sequence[str]) -> dict[Node, Value]:
    pairs = zip(nodes, names, strict=True)
    return {node: Value(builder, name, _port_dtype(node), node.shape, node.is_finite) for node, name in pairs}


def _graph_of(
    builder: Builder,
    graph: Graph,
    values: dict[Node, Value],
    name: str,
    inputs: Sequence[Any],
    output_names: Sequence[str],
    labels: dict[Length, str],
) -> Any:
    signed_zeros, results = with_signed_zeros(graph, of_outputs=True), {}
    for node in graph.nodes:
        builder.origin = node.name
        if node.op == "constant":
            value = builder.weight(node) if is_weight(node.values) else builder.constant(to_port(node.values))
            values[node] = replace(value, is_finite=node.is_finite)
        elif node.bodies:
            results[node] = _with_bodies(builder, node, [values[x] for x in node.operands])
        elif node.op == "result":
            values |= _inputs(builder, [node], [results[node.operands[0]][node.parameters["place"]]])
        elif node.op == "computed":
            values[node] = replace(values[node.operands[0]], is_finite=False)
        elif node.op != "input" and not node.is_decomposition:
            values[node] = _lowered(node, values, signed_zeros)
    outputs = list(zip(output_names, graph.outputs, strict=True))
    nodes = [*builder.nodes, *[helper.make_node("Identity", [values[node].name], [port]) for port, node in outputs]]
    read = _names_read(nodes)
    constants = [tensor for tensor in builder.constants if tensor.name in read]
    return helper.make_graph(nodes, name, inputs, [_port(port, node, labels) for port, node in outputs], constants)


def _names_read(nodes: Sequence[Any]) -> set[str]:
    bodies = [each.g for node in nodes for each in node.attribute if each.HasField("g")]
    return {name for node in nodes for name in node.input}.union(*[_names_read(body.node) for body in bodies])


def checked_opset(opset: Any) -> int:
    newest = defs.onnx_opset_version()
    if not _LEAST_OPSET <= as_integer(opset, "opset") <= newest:
        raise error(ValueError, f"opset must be from {_LEAST_OPSET} to {newest}, not {opset}.")
    return int(opset)


def model_of(graph: Graph, input_names: Sequence[str], output_names: Sequence[str], opset: int) -> Draft:
    builder = Builder([*input_names, *output_names], opset)
    labels = {
        length: label
        for node in graph.inputs
        for length, label in zip(node.lengths, node.parameters["labels"], strict=True)
        if label is not None
    }
    inputs = [_port(name, node, labels) for name, node in zip(input_names, graph.inputs, strict=True)]
    values = _inputs(builder, graph.inputs, input_names)
    proto = _graph_of(builder, graph, values, "xp_keras", inputs, output_names, labels)
    imports = [helper.make_opsetid("", opset)]
    model = helper.make_model(
        proto, opset_imports=imports, ir_version=helper.find_min_ir_version_for(imports), producer_name="xp_keras"
    )
    read = _names_read(proto.node)
    return Draft(model, {name: node.values for node, name in builder.weights.items() if name in read})
