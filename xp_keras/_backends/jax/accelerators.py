"""Where JAX on an accelerator differs from JAX on the CPU."""

from typing import Any

import jax


def is_on_an_accelerator(*operands: Any, **parameters: Any) -> bool:
    """on an accelerator"""
    # A tracer has no device.
    return jax.default_backend() != "cpu"


def precision() -> str | None:
    """Unless the user has chosen a precision, an accelerator would round the factors of a float32 product."""
    return None if jax.config.jax_default_matmul_precision else "highest"  # type: ignore[attr-defined]
