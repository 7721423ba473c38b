"""Signed integers in fused kernels. Those are C++, which assumes that none wraps, and finds `x + 1 > x` for any `x`."""

import math
from collections.abc import Sequence
from typing import Any

import mlx.core as mx

from xp_keras._core.typing import Array, Kernel, Namespace

_UNSIGNED = {mx.int32: mx.uint32, mx.int64: mx.uint64}
_MAY_WRAP = frozenset({"Add", "Subtract", "Multiply", "Negative", "Abs", "Square", "Power", "BitwiseBinary"})
#: These give the same bits, whether or not the compiler knows that their operands have wrapped.
_MODULAR = frozenset({"Add", "Subtract", "Multiply", "Negative", "Square", "Broadcast", "Select"})
#: These are never fused, and read their operands from memory.
_APART = frozenset(
    "Gather GatherAxis Scatter ScatterAxis Reduce ArgReduce Scan Sort ArgSort Concatenate Reshape Flatten "
    "Unflatten Squeeze ExpandDims Transpose Slice SliceUpdate View Pad Split SearchSorted".split()
)
#: From the magnitudes of the operands to that of the result.
_GROWTH: dict[str, Kernel] = {
    **dict.fromkeys(("Add", "Subtract"), sum),
    "Multiply": math.prod,
    **dict.fromkeys("Negative Abs Maximum Minimum Select AsType Broadcast Reshape ExpandDims Slice".split(), max),
}


def _in_memory(x: mx.array) -> mx.array:
    """No kernel is fused across a view."""
    return mx.view(mx.view(mx.stop_gradient(x), _UNSIGNED[x.dtype]), x.dtype) if x.dtype in _UNSIGNED else x


def unfused(*operands: Array, kernel: Kernel, xp: Namespace, **parameters: Any) -> Array:
    return _in_memory(kernel(*map(_in_memory, operands), **parameters))


def _magnitude(step: Any, operands: list[float]) -> float:
    """Return a bound on a step's integers, given those on its operands."""
    if step["name"] == "Arange":
        return max(map(abs, step["arguments"]))  # type: ignore[no-any-return]
    if step["outputs"][0][2] == mx.bool_:
        return 1
    combine = _GROWTH.get(step["name"])
    return math.inf if combine is None or step["outputs"][0][2] not in _UNSIGNED else combine(operands)


def reads_a_wrapped_integer(parts: Sequence[Any]) -> bool:
    """Whether a step of an exported graph may be fused with one that wraps, and then tell the difference."""
    constants = [pair for part in parts for pair in part.get("constants", ())]
    bounds = {name: max(-x.min().item(), x.max().item()) for name, x in constants if x.dtype in _UNSIGNED and x.size}
    wrapped: set[str] = set()
    for step in [part for part in parts if part["type"] == "primitive"]:
        kind, operands, (name, _, dtype) = step["name"], [each[0] for each in step["inputs"]], step["outputs"][0]
        bound = _magnitude(step, [bounds.get(each, math.inf) for each in operands])
        is_reading = kind not in _APART and not wrapped.isdisjoint(operands)
        if is_reading and kind not in _MODULAR:
            return True
        if bound < 2 ** (8 * dtype.size - 1):
            bounds[name] = bound
        elif is_reading or (kind in _MAY_WRAP and dtype in _UNSIGNED):
            wrapped.add(name)
    return False
