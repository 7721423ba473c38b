"""Kernels that add a node to the graph, or fold constants."""

from typing import Any

import numpy as np

from xp_keras._array.ownership import unboxed
from xp_keras._core.dtypes import INTEGRAL
from xp_keras._core.errors import UnsupportedError, error
from xp_keras._core.typing import Array, Kernel
from xp_keras._graph import windows
from xp_keras._graph.evaluation import compute
from xp_keras._graph.lengths import lengths_of
from xp_keras._graph.nodes import Node
from xp_keras._graph.recording import as_node, known_values, record
from xp_keras._graph.traces import make
from xp_keras._graph.weights import note_widening
from xp_keras._rules.fixes import KernelFix, Site


def is_traced(value: Any) -> bool:
    if type(value) is tuple:
        return any(map(is_traced, value))
    return is_traced((value.start, value.stop)) if type(value) is slice else type(value) is Node


def traced(*operands: Array, **parameters: Any) -> bool:
    """under a compiler"""
    return is_traced(unboxed((*operands, *parameters.values())))


def with_numbers(value: Any) -> Any:
    """Return a parameter with integers in place of the lengths that turned out to be constant."""
    if type(value) is tuple:
        return tuple(map(with_numbers, value))
    if type(value) is slice:
        return slice(with_numbers(value.start), with_numbers(value.stop), value.step)
    return int(value) if type(value) is np.ndarray else value


def held(node: Node) -> Any:
    """Return what an array holds for a node: its values, if the inputs do not change them."""
    values = known_values(node)
    return node if values is None else values


def folded(primitive: str, values: tuple[Any, ...], parameters: dict[str, Any], run: Kernel = compute) -> Any:
    result = run(primitive, values, parameters)
    note_widening(primitive, values, parameters, result)
    return result


def recorded(primitive: str, values: tuple[Any, ...], parameters: dict[str, Any]) -> Any:
    """Return the node for a step, or its values if it has constants alone."""
    parameters = {name: with_numbers(value) for name, value in parameters.items()}
    if not is_traced((*values, *parameters.values())):
        return folded(primitive, values, parameters)
    nodes = [as_node(x) for x in values]
    return held(
        (primitive == "slice" and windows.sliced(nodes[0], **parameters)) or record(primitive, nodes, parameters)
    )


def recorded_windows(x: Node, axis: int, width: int) -> Any:
    return held(windows.all_of(x, axis, width))


def recording(primitive: str) -> Kernel:
    return lambda *values, **parameters: recorded(primitive, values, parameters)


def bitcast(x: Any, dtype: Any, *, has_op: bool = False) -> Any:
    if type(x) is not Node:
        return x.view(dtype)
    if x.dtype.name in INTEGRAL and dtype.name in INTEGRAL:
        return recorded("astype", (x,), {"dtype": dtype})
    if not has_op or dtype.itemsize < 4:
        raise _cannot_compile("a view of this float's bits")
    node = make("bitcast", (x,), {"dtype": dtype}, dtype, lengths_of(x))
    node.is_finite = dtype.name in INTEGRAL
    return node


def _cannot_compile(what: str) -> UnsupportedError:
    return error(
        UnsupportedError,
        f"this cannot be compiled, since there is no op for {what}. "
        "Compute it outside the function, and pass the result.",
    )


class NoOp(KernelFix):
    """Raise, since no model can hold the step. It needs the condition `traced`."""

    label = "refused"

    def build(self, site: Site, why: str) -> Kernel:
        def kernel(*operands: Array, **parameters: Any) -> Array:
            raise _cannot_compile(f"{site.primitive.name} of {site.dtype}")

        return kernel
