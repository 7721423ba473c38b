"""JAX's shortcuts, for concrete float32 and float64 arrays."""

from typing import Any

import jax.numpy as jnp
from jax._src.array import ArrayImpl

from xp_keras._core.typing import Array, Kernel

_FLOATS = frozenset({jnp.dtype("float32"), jnp.dtype("float64")})


def _clip(x: Array, /, min: Any, max: Any) -> Array:
    is_plain = type(x) is ArrayImpl and x.dtype in _FLOATS and not x.weak_type and type(min) is type(max) is float
    return jnp.clip(x, min, max) if is_plain else None


SHORTCUTS: dict[str, Kernel] = {"clip": _clip}
