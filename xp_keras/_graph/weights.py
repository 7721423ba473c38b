"""Large constants. A model stores each once, and in the dtype that it was given.

They are known by their contents, so it does not matter through which view or in which body a function reads them.
"""

import hashlib
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xp_keras._graph.nodes import Node
from xp_keras._graph.traces import Trace, current_trace, make, new_constant

_Values = NDArray[Any]
#: A constant of at least this many elements is a weight.
LEAST_SIZE = 64
_DEQUANTIZING = ("multiply", "divide", "add", "subtract")


class _Weight(NamedTuple):
    node: Node
    #: The order of its axes in which its elements have the contents.
    order: tuple[int, ...]
    #: Whether the model computes it from a narrower one.
    is_widened: bool = False


def _contents(values: _Values) -> tuple[Hashable, tuple[int, ...]]:
    """Return a key that all transposes and reshapes of an array share, and the order of its axes in memory."""
    order = tuple(sorted(range(values.ndim), key=lambda axis: -abs(values.strides[axis])))
    order = tuple(range(values.ndim)) if values.flags.c_contiguous else order
    data = np.ascontiguousarray(values.transpose(order)).reshape(-1).view(np.uint8)
    return (values.dtype, hashlib.sha256(data.data).digest()), order


def _permuted(x: Node, axes: Sequence[int]) -> Node:
    if list(axes) == sorted(axes):
        return x
    return make("permute_dims", (x,), {"axes": tuple(axes)}, x.dtype, tuple([x.shape[axis] for axis in axes]))


def weight(trace: Trace, values: _Values) -> Node:
    """Return a node of the present values, which later writes leave alone."""
    key, order = _contents(values)
    known = trace.weights.get(key) or trace.weights.setdefault(key, _Weight(new_constant(np.array(values)), order))
    if (known.node.shape, known.order) == (values.shape, order):
        return known.node  # type: ignore[no-any-return]
    node, shape = _permuted(known.node, known.order), values.transpose(order).shape
    node = node if node.shape == shape else make("reshape", (node,), {"shape": shape}, node.dtype, shape)
    return _permuted(node, np.argsort(order).tolist())


def is_weight(values: _Values) -> bool:
    return values.size >= LEAST_SIZE and values.dtype.kind != "c"


def _is_widened(trace: Trace, values: _Values) -> bool:
    known = trace.weights.get(_contents(values)[0])
    return known is not None and known.is_widened


def _keeps_it_narrow(trace: Trace, op: str, operands: Sequence[_Values], size: int) -> bool:
    if op == "astype":
        return operands[0].itemsize <= 2 and operands[0].dtype != bool
    large = [x for x in operands if 4 * x.size > size]
    has_any = op in _DEQUANTIZING and large and any([each.is_widened for each in trace.weights.values()])
    return bool(has_any) and all([_is_widened(trace, x) for x in large])


def note_widening(op: str, operands: Sequence[_Values], parameters: dict[str, Any], result: Any) -> None:
    """If a step on constants widens or rescales a narrow weight, let the model take the step itself."""
    trace = current_trace()
    is_wide = type(result) is np.ndarray and result.dtype == "float32" and is_weight(result)
    if trace is None or not (trace.is_for_export and is_wide and _keeps_it_narrow(trace, op, operands, result.size)):
        return
    key, order = _contents(result)
    if key not in trace.weights:
        nodes = tuple([weight(trace, x) if is_weight(x) else new_constant(np.array(x)) for x in operands])
        node = make(op, nodes, parameters, result.dtype, result.shape)
        trace.weights[key] = _Weight(node, order, True)
