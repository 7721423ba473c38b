"""What we use of JAX that is private to it, or that only its newer releases have made public."""

from typing import Any

from jax._src.array import ArrayImpl
from jax._src.config import default_device, enable_x64
from jax._src.core import gensym, get_opaque_trace_state, subjaxprs, trace_state_clean

from xp_keras._core.weak import AFFINE_STEPS

__all__ = [
    "ArrayImpl",
    "default_device",
    "enable_x64",
    "gensym",
    "get_opaque_trace_state",
    "subjaxprs",
    "trace_state_clean",
]

_AFFINE = {"add": "add", "sub": "subtract", "mul": "multiply"}


def affine(x: Any) -> tuple[Any, int, int]:
    """Follow an integer back through sums and products with numbers. Before JAX 0.7, a tracer knows no step."""
    step = getattr(x, "parent", None)
    if step is None or step.primitive.name not in _AFFINE:
        return x, 1, 0
    numbers = [getattr(each.val, "val", None) for each in step.in_tracers]
    if numbers.count(None) != 1 or x.dtype.kind not in "iu":
        return x, 1, 0
    place = numbers.index(None)
    (base, scale, offset), number = affine(step.in_tracers[place]), int(numbers[1 - place])  # type: ignore[arg-type]
    return base, *AFFINE_STEPS[_AFFINE[step.primitive.name], place == 1](scale, offset, number)
