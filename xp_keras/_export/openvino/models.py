"""The model of a graph: for `jit`, for a file, or for the user's own ops."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import openvino as ov
import openvino.opset15 as op

from xp_keras._core.dtypes import COMPLEX
from xp_keras._export.openvino import assumptions, failing
from xp_keras._export.openvino.graphs import Lowering, may_be_infinite_in_64_bits, port_type
from xp_keras._export.openvino.narrowing import Ranges
from xp_keras._export.openvino.runtime import as_tensor
from xp_keras._export.openvino.terms import PLAIN, Mode, Term, copied
from xp_keras._export.ports import to_port
from xp_keras._graph.nodes import Graph, Node
from xp_keras._graph.patterns import with_signed_zeros


def parameters_of(inputs: Sequence[Node]) -> list[Any]:
    """Return the Parameter of each input. They are made once, since the user's own ops may read them."""
    symbols: dict[str, Any] = {}

    def dimension(length: int | None, label: str) -> Any:
        found = ov.Dimension(-1 if length is None else length)
        if length is None:
            found.set_symbol(symbols.setdefault(label, ov.Symbol()))
        return found

    for node in inputs:
        if node.native is None:
            lengths = [
                *map(dimension, node.shape, node.parameters["labels"]),
                *[ov.Dimension(2)] * (node.dtype.name in COMPLEX),
            ]
            node.native = op.parameter(ov.PartialShape(lengths), port_type(node.dtype)).output(0)
    return [node.native.get_node() for node in inputs]


def _lowered(
    graph: Graph, ranges: Mapping[Node, Ranges], mode: Mode = PLAIN, examples: Sequence[Sequence[int]] = ()
) -> Lowering:
    parameters_of(graph.inputs)
    lowering = Lowering(graph, ranges, mode, with_signed_zeros(graph, of_outputs=False))
    if examples:
        lowering.fit_inputs(examples)
    for node in graph.nodes:
        lowering.add(node)
    return lowering


def _constant_port(node: Node) -> Any:
    return ov.op.Constant(as_tensor(np.array(to_port(node.values))), False).output(0)


def _model(graph: Graph, outputs: Sequence[Any]) -> Any:
    return ov.Model([op.result(output) for output in outputs], parameters_of(graph.inputs))


def output_of(graph: Graph, ranges: Mapping[Node, Ranges]) -> Any:
    """Return the `ov.Output` of a graph's one result, for the user's own ops."""
    (node,), lowering = graph.outputs, _lowered(graph, ranges)
    if node.op == "constant" or node.native is not None:
        return _constant_port(node) if node.native is None else node.native
    term = lowering.terms[node]
    if lowering.reasons:
        failed = lowering.failed()
        term = failing.raising(failing.spoilt(term, failed), failed, [*lowering.reasons], port_type(node.dtype))
    return term.to(port_type(node.dtype)).output


def model_for_jit(graph: Graph, ranges: Mapping[Node, Ranges], *, fused: bool) -> tuple[Any, list[str]]:
    """Return a model whose results are as compiled code holds them, and the reasons for which it may fail.

    If there are any, a last output says whether it did.
    """
    lowering = _lowered(graph, ranges, PLAIN if fused else PLAIN.fencing(0))
    outputs = [
        _constant_port(x) if x.op == "constant" else lowering.terms[x].output if x.native is None else x.native
        for x in graph.outputs
    ]
    return _model(graph, outputs + [lowering.failed().output] * bool(lowering.reasons)), [*lowering.reasons]


def model_of(graph: Graph, ranges: Mapping[Node, Ranges], examples: Sequence[Sequence[int]]) -> Any:
    """Return a model that stands alone: it has the graph's dtypes, and fails by itself. `examples` are shapes."""
    lowering = _lowered(graph, ranges, examples=examples)
    computed = [x for x in graph.outputs if x.op != "constant"]
    for x in assumptions.trusted_inputs(graph):
        lowering.fail_if(failing.is_cut(Term(x.native)), assumptions.TOO_WIDE)
    for x in computed:
        if x.native is None and may_be_infinite_in_64_bits(x):
            lowering.fail_if(failing.anywhere(abs(lowering.terms[x]).equals(np.inf)), assumptions.INFINITE)
    failed = lowering.failed() if lowering.reasons else None
    places = [place for place, x in enumerate(graph.outputs) if x in computed and 0 not in lowering.terms[x].shape]

    def output(place: int, node: Node) -> Any:
        if node.op == "constant":
            return _constant_port(node)
        term, element_type = lowering.terms[node], port_type(node.dtype)
        # The flag would be fused with the steps of an empty result, and skipped with them.
        if failed is not None and place in places:
            term = failing.spoilt(failing.never_empty(term, failed) if place in places[-1:] else term, failed)
        # No port may share its tensor, and so its names, with another.
        others = [lowering.terms[x].output for x in (*graph.inputs, *graph.outputs[:place]) if x in lowering.terms]
        natives = [x.native for x in (*graph.inputs, *graph.outputs[:place]) if x.native is not None]
        if lowering.terms[node].output in others or (node.native is not None and node.native in natives):
            term = copied(term)
        elif node.native is not None and failed is None:
            return node.native
        # A float that is converted after the step that raises would miss its NaN on one thread.
        if failed is not None and place in places[-1:] and (element_type == term.type or not term.is_float):
            term = failing.raising(term, failed, [*lowering.reasons], element_type)
        return term.to(element_type).output

    return _model(graph, [output(place, node) for place, node in enumerate(graph.outputs)])
