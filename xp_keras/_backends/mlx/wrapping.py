"""Signed integers in fused kernels. Those are C++, which assumes that none wraps, and finds `x + 1 > x` for any `x`."""

from collections.abc import Sequence
from typing import Any

import mlx.core as mx

from xp_keras._core.typing import Array, Kernel, Namespace

_MAY_WRAP = frozenset({"Add", "Subtract", "Multiply", "Negative", "Abs", "Square", "Power", "BitwiseBinary"})
#: These give the same bits, whether or not the compiler knows that their operands have wrapped.
_MODULAR = frozenset({"Add", "Subtract", "Multiply", "Negative", "Square", "Broadcast", "Select"})
#: These are never fused, and read their operands from memory.
_APART = frozenset(
    "Contiguous Gather GatherAxis Scatter ScatterAxis Reduce ArgReduce Scan Sort ArgSort Concatenate Reshape Flatten "
    "Unflatten Squeeze ExpandDims Transpose Slice SliceUpdate View Pad Split SearchSorted".split()
)


def unfused(*operands: Array, kernel: Kernel, xp: Namespace, **parameters: Any) -> Array:
    return mx.contiguous(kernel(*map(mx.contiguous, operands), **parameters))


def reads_a_wrapped_integer(steps: Sequence[Any]) -> bool:
    """Whether a step of an exported graph may be fused with one that wraps, and then tell the difference."""
    wrapped: set[str] = set()
    for step in [each for each in steps if each["type"] == "primitive" and each["name"] not in _APART]:
        is_reading = any([name in wrapped for name, *_ in step["inputs"]])
        if is_reading and step["name"] not in _MODULAR:
            return True
        name, _, dtype = step["outputs"][0]
        if is_reading or (step["name"] in _MAY_WRAP and dtype in (mx.int32, mx.int64)):
            wrapped.add(name)
    return False
