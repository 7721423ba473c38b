"""What we use of JAX that is private to it, or that only its newer releases have made public."""

from typing import Any

from jax._src.array import ArrayImpl
from jax._src.config import default_device, enable_x64
from jax._src.core import gensym, get_opaque_trace_state, subjaxprs, trace_ctx, trace_state_clean
from jax._src.interpreters.ad import JVPTracer, LinearizeTracer
from jax._src.interpreters.batching import BatchTrace, BatchTracer
from jax.interpreters.ad import Zero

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


def has_tangent(x: Any) -> bool:
    """Whether one of the transformations around a value differentiates it."""
    while isinstance(x, (JVPTracer, LinearizeTracer, BatchTracer)):
        if not isinstance(x, BatchTracer) and type(x.tangent) is not Zero:
            return True
        x = x.val if isinstance(x, BatchTracer) else x.primal
    return False


def is_mapping() -> bool:
    trace = trace_ctx.trace
    while trace is not None and not isinstance(trace, BatchTrace):
        trace = getattr(trace, "parent_trace", None)
    return trace is not None
