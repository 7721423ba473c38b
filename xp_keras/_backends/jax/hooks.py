"""What we use of JAX that is private to it, or that only its newer releases have made public."""

from typing import Any

from jax._src.array import ArrayImpl
from jax._src.config import default_device, enable_x64
from jax._src.core import gensym, get_opaque_trace_state, subjaxprs, trace_state_clean

__all__ = [
    "ArrayImpl",
    "default_device",
    "enable_x64",
    "gensym",
    "get_opaque_trace_state",
    "subjaxprs",
    "trace_state_clean",
]


def affine(x: Any) -> tuple[Any, int, int]:
    """Follow an integer back through sums and products with numbers. Before JAX 0.7, a tracer knows no step."""
    step = getattr(x, "parent", None)
    if step is None or step.primitive.name not in ("add", "sub", "mul"):
        return x, 1, 0
    numbers = [getattr(each.val, "val", None) for each in step.in_tracers]
    if numbers.count(None) != 1 or x.dtype.kind not in "iu":
        return x, 1, 0
    place = numbers.index(None)
    (base, scale, offset), number = affine(step.in_tracers[place]), int(numbers[1 - place])  # type: ignore[arg-type]
    if step.primitive.name == "mul":
        return base, scale * number, offset * number
    if step.primitive.name == "add":
        return base, scale, offset + number
    return (base, -scale, number - offset) if place else (base, scale, offset - number)
