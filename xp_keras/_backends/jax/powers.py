"""JAX's own `2 ** i` raises for a negative `i` only if that has a value. Traced, it reads six bits of `i`."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import jax
from jax import lax

from xp_keras._core.dtypes import SIGNED
from xp_keras._core.typing import Array

_PACKAGE = Path(__file__).parents[2]


def reads_an_exponent(step: Any) -> bool:
    """Whether the step of a jaxpr takes apart the 0-d exponent of a power of integers that the user wrote."""
    if step.primitive is not lax.shift_right_logical_p or step.source_info.traceback is None:
        return False
    exponent = step.invars[0].aval
    if exponent.shape or exponent.dtype.name not in SIGNED:
        return False
    frames = step.source_info.traceback.frames
    callers = [caller for frame, caller in pairwise(frames) if frame.function_name == "power"]
    return bool(callers) and not Path(callers[0].file_name).is_relative_to(_PACKAGE)


def _refuse(exponent: Any) -> Any:
    raise TypeError(f"jit() on JAX: an integer has no power of {exponent}. Make the base a float, as in 2.0 ** -i.")


def unless_negative(exponent: Array) -> Array:
    return lax.cond(exponent < 0, lambda: jax.pure_callback(_refuse, exponent, exponent), lambda: exponent)
