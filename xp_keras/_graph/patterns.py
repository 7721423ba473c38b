"""Recognising steps for which runtimes have one op, and what the later steps need of a result."""

import itertools

import numpy as np

from xp_keras._core.dtypes import EXACT
from xp_keras._core.shapes import replace_at
from xp_keras._derived.layers import GELU_CUBIC, GELU_SCALE
from xp_keras._graph.lengths import lengths_of
from xp_keras._graph.nodes import Graph, Node
from xp_keras._graph.recording import fill_value
from xp_keras._primitives.primitive import Trait

_OF_GELU = np.array([2**0.5, 0.5**0.5, GELU_SCALE, GELU_CUBIC, GELU_CUBIC * GELU_SCALE, 3])


def is_shifted(node: Node) -> bool:
    """Whether a step adds a constant without zeros, beside which a zero's sign or a tiny number is lost."""
    return node.op in ("add", "subtract") and any(x.op == "constant" and x.values.all() for x in node.operands)


def _may_be_tiny(divisor: Node) -> bool:
    source = divisor.operands[0] if divisor.op == "sqrt" else divisor
    return source.op != "constant" and not is_shifted(source)


def _with_tiny_values_that_count(graph: Graph) -> set[Node]:
    """Return the floats for which 1e-38 and 0 lead to different results, as they do in a logarithm."""

    def asks(node: Node) -> tuple[Node, ...]:
        decides = node.dtype.name in EXACT and node.op not in ("argmax", "length", "isnan", "isinf", "isfinite")
        if node.op == "divide":
            return node.operands if _may_be_tiny(node.operands[1]) else node.operands[1:]
        return node.operands if decides or node.has(Trait.MAGNIFIES_TINY) else ()

    return graph.demanded(asks, lambda node: node.dtype.name not in EXACT and node.op != "exp" and not is_shifted(node))


def with_signed_zeros(graph: Graph, *, of_outputs: bool) -> set[Node]:
    """Return the floats, in bodies too, for which -0.0 and 0.0 lead to different results, as they do in a divisor."""
    found = set(graph.outputs if of_outputs else ())
    for node in reversed(graph.nodes):
        for body in node.bodies:
            inner = with_signed_zeros(body, of_outputs=node in found)
            if node not in found and not inner.isdisjoint(body.inputs[: node.parameters.get("carried", 0)]):
                inner = with_signed_zeros(body, of_outputs=True)
            found |= inner
            found.update(outer for x, outer in zip(body.inputs[::-1], node.operands[::-1], strict=False) if x in inner)
        keeps_signs = node.dtype.name not in EXACT and not node.has(Trait.ERASES_SIGN_OF_ZERO) and not is_shifted(node)
        if (node in found and keeps_signs) or node.op in ("signbit", "atan2", "bitcast"):
            found.update(node.operands)
        elif node.op in ("divide", "pow"):
            found.add(node.operands[node.op == "divide"])
    return found


def _reduced_by(op: str, node: Node) -> tuple[Node, int] | None:
    """Return the operand and the axis, if `node` reduces one axis by `op` and keeps it."""
    source = node.operands[0] if node.op == "reshape" else node
    if source.op != op or len(source.parameters["axes"]) != 1:
        return None
    x, (axis,) = source.operands[0], source.parameters["axes"]
    return (x, axis) if lengths_of(node) == replace_at(lengths_of(x), axis, 1) else None


def _as_softmax(terms: Node, total: Node) -> tuple[Node, int] | None:
    """Return `x` and the axis, for the two sides of `exp(x - max(x)) / sum(exp(x - max(x)))`."""
    found = _reduced_by("sum", total)
    if found is None or found[0] is not terms or terms.op != "exp" or terms.operands[0].op != "subtract":
        return None
    x, peak = terms.operands[0].operands
    return (x, found[1]) if _reduced_by("max", peak) == (x, found[1]) else None


def _mean_of_rows(node: Node) -> Node | None:
    """Return the operand, if `node` is its mean along the last axis, and keeps that."""
    found = _reduced_by("mean", node)
    return found[0] if found is not None and found[1] == len(found[0].shape) - 1 else None


def _as_layer_norm(centred: Node, scale: Node) -> tuple[Node, float] | None:
    """Return `x` and a positive epsilon, for the two sides of `(x - mean(x)) / sqrt(var(x) + epsilon)`."""
    if centred.op != "subtract" or scale.op != "sqrt" or (shifted := scale.operands[0]).op != "add":
        return None
    x, mean = centred.operands
    variance, epsilon = sorted(shifted.operands, key=lambda each: each.op == "constant")
    squares, value = _mean_of_rows(variance), fill_value(epsilon)
    if squares is None or value is None or not value > 0 or lengths_of(shifted) != lengths_of(variance):
        return None
    is_variance = squares.op in ("square", "multiply") and set(squares.operands) == {centred}
    suits = x.dtype == "float32" and x.shape[-1] is not None
    return (x, float(value)) if is_variance and suits and _mean_of_rows(mean) is x else None


def _beside_weights(node: Node, op: str) -> tuple[Node, Node] | None:
    """Return the two operands, if `node` is an `op` of an array and a constant vector for its last axis."""
    if node.op != op or not node.shape:
        return None
    x, weights = sorted(node.operands, key=lambda each: each.op == "constant")
    return (x, weights) if weights.op == "constant" and weights.shape == x.shape[-1:] else None


def _as_affine_norm(node: Node) -> tuple[Node, Node, Node] | None:
    """Return the three parts of `layer_norm(x) * scale + bias`."""
    if (shifted := _beside_weights(node, "add")) is None or (scaled := _beside_weights(shifted[0], "multiply")) is None:
        return None
    return (*scaled, shifted[1]) if scaled[0].op == "layer_norm" and len(scaled[0].operands) == 1 else None


def with_fused_ops(graph: Graph) -> Graph:
    """Make each softmax and each layer norm one node.

    A softmax stays as it is if it matters that the runtimes' op gives 0 for anything below 2e-38.
    """
    delicate = _with_tiny_values_that_count(graph)
    for node in graph.nodes:
        if node.op == "divide" and node not in delicate and (found := _as_softmax(*node.operands)) is not None:
            node.op, node.parameters = "softmax", {"axis": found[1]}
            node.operands = node.sources = found[:1]
        elif node.op == "divide" and (norm := _as_layer_norm(*node.operands)) is not None:
            node.op, node.parameters = "layer_norm", {"epsilon": norm[1]}
            node.operands = node.sources = norm[:1]
        elif (parts := _as_affine_norm(node)) is not None:
            node.op, node.parameters = "layer_norm", parts[0].parameters
            node.operands = node.sources = (*parts[0].operands, *parts[1:])
    return Graph(graph.inputs, graph.outputs)


def is_near_gelu(node: Node, depth: int = 7) -> bool:
    """Whether the last steps to a node have a constant that OpenVINO would mistake for one of GELU's."""
    if node.op == "constant":
        errors = np.abs(np.abs(node.values.flat[:1])[:, None] / _OF_GELU - 1)
        return bool(((errors > 1e-6) & (errors < 0.05)).any())
    return depth > 0 and node.has(Trait.ELEMENTWISE) and any(is_near_gelu(x, depth - 1) for x in node.operands)


def gelu_operand(node: Node) -> Node | None:
    """Return `x`, if `node` is the product of 0.5, `x` and `1 + erf(x / sqrt(2))`, in any order."""
    for inner, outer in (node.operands, node.operands[::-1]) if node.op == "multiply" else ():
        factors = [*inner.operands, outer] if inner.op == "multiply" else []
        for half, x, gate in itertools.permutations(factors, 3):
            erf = _beside_one(gate, "add", 0) or _beside_one(gate, "add", 1)
            if (
                fill_value(half) == 0.5
                and erf is not None
                and erf.op == "erf"
                and _is_over_root_two(erf.operands[0], x)
            ):
                return x
    return None


def _is_over_root_two(node: Node, x: Node) -> bool:
    values = [fill_value(each) for each in node.operands if each is not x]
    if node.op not in ("multiply", "divide") or len(values) != 1 or values[0] is None:
        return False
    is_scaled = node.op == "multiply" or node.operands[0] is x
    return is_scaled and bool(np.isclose(values[0], 0.5**0.5 if node.op == "multiply" else 2**0.5))


def is_a_sort(node: Node) -> bool:
    """Whether a node takes an array's elements in the order that sorts it."""
    if node.op != "take_along_axis" or (order := node.operands[1]).op != "argsort":
        return False
    return order.operands[0] is node.operands[0] and order.parameters == node.parameters


def _beside_one(node: Node, op: str, place: int) -> Node | None:
    """Return the other operand, if `node` is an `op` with a 1 in this place that broadcasts nothing."""
    if node.op != op or fill_value(node.operands[place]) != 1:
        return None
    other = node.operands[1 - place]
    return other if lengths_of(other) == lengths_of(node) else None


def logistic_exponents(graph: Graph) -> dict[Node, Node]:
    """Return `u` for each node that is `1 / (1 + exp(u))`, unless its values below 2e-38 matter."""
    delicate, found = _with_tiny_values_that_count(graph), {}
    for node in graph.nodes:
        if node not in delicate and (total := _beside_one(node, "divide", 0)) is not None:
            power = _beside_one(total, "add", 0) or _beside_one(total, "add", 1)
            if power is not None and power.op == "exp":
                found[node] = power.operands[0]
    return found
