"""What we use of JAX that is private to it."""

from jax._src.array import ArrayImpl
from jax._src.core import trace_state_clean

__all__ = ["ArrayImpl", "trace_state_clean"]
