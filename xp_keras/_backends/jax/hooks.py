"""What we use of JAX that is private to it, or that only its newer releases have made public."""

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
