"""JAX's keywords for a result of a fixed size, which array-api-extra passes for any JAX array."""

import functools
from typing import Any

import jax.numpy as jnp

from xp_keras._core.typing import Array, Kernel


def taking_size(function: Kernel) -> Kernel:
    @functools.wraps(function)
    def sized(x: Array, /, *, size: int | None = None, fill_value: Any = None) -> Any:
        return function(x) if size is None else getattr(jnp, function.__name__)(x, size=size, fill_value=fill_value)

    return sized
