"""Lowering a graph, node by node, to OpenVINO's ops."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import openvino as ov
import openvino.opset15 as op

from xp_keras._core.dtypes import COMPLEX, EXACT, HALF, INTEGER_RANGE, INTEGRAL, REAL_PART
from xp_keras._export.openvino import control
from xp_keras._export.openvino.bounds import count, within
from xp_keras._export.openvino.lowering import (
    CARRIERS,
    ELEMENT_TYPES,
    NEVER_FUSED,
    WIDE_INTEGERS,
    keeping_all_bits,
    lower,
    wrapped,
)
from xp_keras._export.openvino.narrowing import Ranges
from xp_keras._export.openvino.quotients import decisive_nodes, refined
from xp_keras._export.openvino.runtime import as_tensor
from xp_keras._export.openvino.structural import LENGTH_CLASSES
from xp_keras._export.openvino.terms import (
    EXACT_IN_FLOAT32,
    Term,
    apply,
    constant,
    copied,
    fenced,
    finite,
    iota,
    unfused,
)
from xp_keras._export.ports import to_port
from xp_keras._graph.nodes import Graph, Node, substituted
from xp_keras._graph.patterns import logistic_exponents
from xp_keras._graph.recording import fill_value, is_elementwise
from xp_keras._primitives.primitive import PRIMITIVES

#: The time to compile a fused kernel grows with the square of its ops, so a longer chain is cut.
_LONGEST_CHAIN = 48


def port_type(dtype: np.dtype[Any]) -> Any:
    return ELEMENT_TYPES[REAL_PART.get(dtype.name, dtype.name)]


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


def _hints(node: Node, graph: Graph, stepwise: bool) -> dict[str, Any]:
    """Return what a lowering can use of the steps around it, to emit the ops that the compiler's fusions look for."""
    readers = [reader for reader in graph.readers[node] if reader.op != "length"]
    if node.op in LENGTH_CLASSES:
        axes = node.parameters["axes"] if "axes" in node.parameters else (node.parameters["axis"],)
        return {"longest": max([count(node.operands[0].shape, (axis,)) for axis in axes])}
    if stepwise:
        return {"is_exact": True} if node.op == "subtract" else {}
    if node.op == "erf":
        return {"absolute": node not in graph.outputs and all(map(_adds_a_large_number, readers))}
    if node.op == "exp":
        return {"is_chained": True}
    if node.op == "square":
        return {"is_averaged": [reader.op for reader in readers] == ["mean"]}
    if node.op in ("add", "subtract", "multiply", "divide"):
        others = [set(graph.readers[x]) - {node} for x in node.operands if x.op != "constant"]
        return {"is_shared": all(any(is_elementwise(reader.op) for reader in each) for each in others)}
    return {}


def _adds_a_large_number(node: Node) -> bool:
    """Whether only the absolute error of the other operand counts, as that of `erf` does in `1 + erf(x)`."""
    values = [fill_value(x) for x in node.operands]
    return node.op in ("add", "subtract") and any(each is not None and abs(each) >= 0.5 for each in values)


def _sigmoids(graph: Graph, decisive: set[Node]) -> dict[Node, Node]:
    """Return the exponent of each node that can be a Sigmoid.

    The compiler makes one op of `x * sigmoid(x * b)`, and then fails or loses the shape of `b`.
    """

    def is_scaled(x: Node) -> bool:
        return is_scaled(x.operands[0]) if x.op == "negative" else x.op in ("multiply", "divide")

    return {
        node: exponent
        for node, exponent in logistic_exponents(graph).items()
        if node not in decisive and not (is_scaled(exponent) and any(x.op == "multiply" for x in graph.readers[node]))
    }


class _Lowering:
    def __init__(self, graph: Graph, ranges: Mapping[Node, Ranges], stepwise: bool) -> None:
        self._graph, self._ranges, self._stepwise = graph, ranges, stepwise
        self._decisive = set() if stepwise else decisive_nodes(graph)
        self._exponents = {} if stepwise else _sigmoids(graph, self._decisive)
        self._chains: dict[Node, int] = {}
        self._results: dict[Node, list[Term]] = {}
        self.terms: dict[Node, Term] = {}

    def _body(self, body: Graph) -> tuple[list[Term], list[Term]]:
        inner = _Lowering(body, self._ranges, self._stepwise)
        for x in body.inputs:
            shape = [-1 if length is None else length for length in x.shape] + [2] * (x.dtype.name in COMPLEX)
            inner.terms[x] = Term(op.parameter(ov.PartialShape(shape), CARRIERS[x.dtype.name]))
        for node in body.nodes:
            if node.op != "input":
                inner.add(node)
        return [inner.terms[x] for x in body.inputs], [inner.terms[x] for x in body.outputs]

    def add(self, node: Node) -> None:
        carrier = CARRIERS[node.dtype.name]
        if node.bodies:
            operands, bodies = [self.terms[x] for x in node.operands], [self._body(body) for body in node.bodies]
            is_loop = node.op == "loop"
            self._results[node] = (
                control.loop(operands, *bodies[0], node.parameters["carried"])
                if is_loop
                else control.cond(operands, *bodies)
            )
            return
        if node.op == "result":
            term = self._results[node.operands[0]][node.parameters["place"]]
        elif node.op == "constant":
            with np.errstate(over="ignore"):
                term = constant(to_port(node.values).astype(carrier.to_dtype(), copy=False))
        elif node.op == "length":
            term = constant(np.int32(0)).like(self.terms[node.operands[0]].length(node.parameters["axis"]))
        elif node.op == "iota":
            term = iota(self.terms[node.operands[0]])
        elif node in self._exponents:
            term = self._cut_if_long(node, self._logistic(self._exponents[node]))
        elif node.operands:
            term = self._cut_if_long(node, self._step(node))
        else:
            term = Term(node.native).to(carrier)
        self.terms[node] = term

    def _logistic(self, exponent: Node) -> Term:
        """Sigmoid needs no guard, and fuses into a product before it."""
        x = self.terms[exponent.operands[0]] if exponent.op == "negative" else -self.terms[exponent]
        return apply(op.sigmoid, x)

    def _cut_if_long(self, node: Node, term: Term) -> Term:
        if not is_elementwise(node.op) or not node.shape:
            return term
        self._chains[node] = 1 + max([self._chains.get(x, 0) for x in node.operands])
        if self._chains[node] < _LONGEST_CHAIN:
            return term
        del self._chains[node]
        return fenced(term)

    def _has_large_integers(self, node: Node, data: Sequence[Node]) -> bool:
        """Whether the step may meet integers that float32 cannot hold."""
        if node.is_position and not any(x.shape for x in data):
            return False
        spans = [(node, self._ranges[node].exact), *[(x, self._ranges[x].held) for x in data]]
        limits = (-EXACT_IN_FLOAT32, EXACT_IN_FLOAT32)
        return any(x.dtype.name in INTEGRAL and not within(span, limits) for x, span in spans)

    def _step(self, node: Node) -> Term:
        name, primitive = node.dtype.name, PRIMITIVES.get(node.op)
        data, parameters = (
            node.operands,
            substituted(node.parameters, self.terms.__getitem__) | _hints(node, self._graph, self._stepwise),
        )
        if primitive is not None and primitive.selector is not None:
            data, parameters[primitive.selector] = data[:-1], self.terms[data[-1]]
        is_large = self._has_large_integers(node, data)
        with keeping_all_bits(node.op, is_large), finite(all(x.is_finite for x in data)):
            term = lower(node.op, [self.terms[x] for x in data], parameters, CARRIERS[name])
            if name in EXACT - WIDE_INTEGERS and not within(self._ranges[node].exact, INTEGER_RANGE[name]):
                term = wrapped(term, name)
        may_fuse = node in self._graph.outputs or any(x.op not in NEVER_FUSED for x in self._graph.readers[node])
        if is_large and may_fuse and primitive is not None and primitive.family not in ("layout", "movement"):
            term = fenced(term)
        if name in HALF and node.op == "astype":
            term = term.to(ELEMENT_TYPES[name]).to(ov.Type.f32)
        return refined(term) if node.op in ("divide", "mean") and node in self._decisive else term


def outputs_of(
    graph: Graph,
    ranges: Mapping[Node, Ranges],
    *,
    fused: bool = True,
    carried: bool = False,
    apart: bool = False,
    stepwise: bool = False,
) -> list[Any]:
    """Return an `ov.Output` for each of the graph's: of its own dtype, or if `carried`, as compiled code holds it.

    With `apart`, none shares its tensor, and so its names, with another port. With `stepwise`, each step gets the ops
    that it has alone.
    """
    parameters_of(graph.inputs)
    lowering = _Lowering(graph, ranges, stepwise)
    with nullcontext() if fused else unfused():
        for node in graph.nodes:
            lowering.add(node)

    def output(node: Node, is_repeated: bool) -> Any:
        if node.op == "constant":
            return ov.op.Constant(as_tensor(np.array(to_port(node.values))), False).output(0)
        if apart and (is_repeated or node.op == "input"):
            return copied(lowering.terms[node]).to(port_type(node.dtype)).output
        if node.native is not None:
            return node.native
        return lowering.terms[node].output if carried else lowering.terms[node].to(port_type(node.dtype)).output

    return [output(node, node in graph.outputs[:place]) for place, node in enumerate(graph.outputs)]


def model_of(graph: Graph, ranges: Mapping[Node, Ranges], **options: bool) -> Any:
    results = [op.result(output) for output in outputs_of(graph, ranges, **options)]
    return ov.Model(results, parameters_of(graph.inputs))
