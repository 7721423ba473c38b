"""Computing a graph with NumPy."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xp_keras._core.context import count_steps
from xp_keras._core.host import host_namespace
from xp_keras._core.typing import Kernel
from xp_keras._graph.nodes import Graph, Node, substituted
from xp_keras._kernels import host
from xp_keras._primitives import LAYERS
from xp_keras._primitives.primitive import PRIMITIVES, Primitive

_Values = NDArray[Any]
#: Computes a node from the values of its operands and its parameters. An input's one operand is its argument.
Step = Callable[[Node, list[_Values], dict[str, Any]], Any]


def _softmax(x: _Values, axis: int) -> _Values:
    terms = np.exp(x - x.max(axis, keepdims=True, initial=-math.inf))
    return terms / terms.sum(axis, keepdims=True)  # type: ignore[no-any-return]


def _mean(x: _Values, axes: tuple[int, ...], keepdims: bool) -> Any:
    # NumPy's own warns about an empty axis.
    return x.sum(axes, keepdims=keepdims) / math.prod([x.shape[axis] for axis in axes])


def _by_generic_body(primitive: Primitive) -> Kernel:
    return lambda *operands, **parameters: primitive(host_namespace(), *operands, **parameters)


def _pow(x1: _Values, x2: _Values) -> Any:
    # Given one exponent of 0.5, NumPy takes a square root, which differs from the power at -inf.
    return np.pow(np.where((x2 == 0.5) & (x1 == -math.inf), -x1, x1) if x1.dtype.kind == "f" else x1, x2)


def _checked(x: _Values, failed: _Values, reason: str) -> _Values:
    if failed:
        raise IndexError(reason)
    return x


_KERNELS: dict[str, Kernel] = host.KERNELS | {
    "input": lambda x, labels: x,
    "constant": lambda values: values,
    "length": lambda x, axis: np.int64(x.shape[axis]),
    "iota": lambda count: np.arange(count, dtype=np.int64),
    "checked": _checked,
    "softmax": _softmax,
    **{name: _by_generic_body(PRIMITIVES[name]) for name in LAYERS.split()},
    "mean": _mean,
    "pow": _pow,
    "erf": lambda x: np.fromiter(map(math.erf, x.ravel().tolist()), x.dtype, x.size).reshape(x.shape),
}


def compute(op: str, operands: Sequence[_Values], parameters: dict[str, Any]) -> _Values:
    with np.errstate(all="ignore"):
        return np.asarray(_KERNELS[op](*operands, **parameters))


def plain_step(node: Node, operands: list[_Values], parameters: dict[str, Any]) -> Any:
    if not node.is_decomposition:
        return compute(node.op, operands, parameters)
    # A decomposition gives a list.
    found = host.on_host(node.op, operands, parameters)
    return list(found) if isinstance(found, tuple) else [found]


def can_evaluate(graph: Graph) -> bool:
    return all(node.op != "foreign" for node in graph.nodes)


def _loop(node: Node, operands: list[Any], step: Step) -> Any:
    (body,), count, (steps, goes_on, *given) = node.bodies, node.parameters["carried"], operands
    carry, rows = given[:count], list[Any]()
    while goes_on and len(rows) < steps:
        count_steps()
        goes_on, *outputs = evaluate(body, [*carry, *given[count:]], step)
        carry = outputs[:count]
        rows.append(outputs[count:])
    none = [np.empty((0, *[length or 0 for length in y.shape]), y.dtype) for y in body.outputs[1 + count :]]
    return [*carry, *(map(np.stack, zip(*rows, strict=True)) if rows else none)]


_CONTROL: dict[str, Callable[[Node, list[Any], Step], Any]] = {
    "loop": _loop,
    "cond": lambda node, operands, step: evaluate(node.bodies[not operands[0]], operands[1:], step),
}


def evaluate(graph: Graph, arguments: Sequence[_Values], step: Step = plain_step) -> list[_Values]:
    """Return the outputs, which may share memory with the arguments and the constants."""
    given = dict(zip(graph.inputs, arguments, strict=True))
    values: dict[Node, _Values] = {}
    for node, last_read in graph.evaluated.items():
        if node.op in ("result", "computed"):
            values[node] = values[node.operands[-1]][node.parameters["place"]]
        elif node.bodies:
            values[node] = _CONTROL[node.op](node, [values[x] for x in node.operands], step)
        else:
            operands = [given[node]] if node.op == "input" else [values[x] for x in node.operands]
            has_lengths = len(node.sources) > len(node.operands)
            parameters = substituted(node.parameters, lambda x: int(values[x])) if has_lengths else node.parameters
            values[node] = step(node, operands, parameters)
        for source in last_read:
            del values[source]
    return [values[node] for node in graph.outputs]


def depends_on_values(length: Node) -> bool:
    """Whether a 0-d node needs more than the shapes of the inputs."""
    by_value: dict[Node, bool] = {}
    by_shape: dict[Node, bool] = {}
    for node in Graph([], [length]).nodes:
        sizing = node.sources if node.op in ("iota", "flatnonzero") else node.sources[len(node.operands) :]
        by_shape[node] = node.op == "foreign" or any(map(by_shape.get, node.operands)) or any(map(by_value.get, sizing))
        reads = node.op == "input" or (node.op != "length" and any(map(by_value.get, node.sources)))
        by_value[node] = reads or by_shape[node]
    return by_value[length]
