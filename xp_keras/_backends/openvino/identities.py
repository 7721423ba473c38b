"""The identity of a maximum or a minimum, in a model that computes wide integers in 32 bits."""

from xp_keras._backends.recording.kernels import traced
from xp_keras._core.dtypes import INTEGER_RANGE
from xp_keras._core.shapes import shape_of
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._export.openvino.narrowing import accepted, carried_range
from xp_keras._graph.recording import as_node, fill_value
from xp_keras._operands.creation import filled


def is_narrowed(*operands: Array) -> bool:
    """with `narrow`"""
    return "int64" in accepted() and traced(*operands)


def from_narrow_identity(x: Array, updates: Array, indices: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    """Where `x` is an end of its dtype's range throughout, start from that end of the range that a model carries."""
    value, name = fill_value(as_node(x._native())), x.dtype.name
    if value is not None and int(value) in INTEGER_RANGE[name]:
        x = filled(xp, shape_of(xp, x), carried_range(name)[int(value) > 0], x)
    return kernel(x, updates, indices)
