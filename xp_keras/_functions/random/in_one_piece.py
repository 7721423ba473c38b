"""What the backends share that draw uniform float32 in one piece, without an array for each step."""

from typing import Any

import numpy as np

from xp_keras._core.shapes import is_small_shape
from xp_keras._core.typing import Array, DType

#: The condition of such a row tests all of these.
PARAMETERS = "key shape dtype minval maxval"


def is_plain_draw(shape: Any, dtype: DType, float32: DType, *bounds: Any) -> bool:
    """Whether these arguments of `uniform` ask for float32 between numbers whose difference is finite."""
    are_numbers = all([type(each) in (int, float) and abs(each) < 1e30 for each in bounds])
    return are_numbers and (dtype is None or dtype is float32) and is_small_shape(shape)


def lengths(shape: Any) -> tuple[int, ...]:
    return (shape,) if type(shape) is int else tuple(shape)


def between(fractions: Array, minval: float, maxval: float) -> Array:
    """Scale new fractions with the roundings of the shared body, in place if the backend can."""
    if minval != 0 or maxval != 1:
        low, high = np.float32(float(minval)), np.float32(float(maxval))
        fractions *= max(float(high - low), 0.0)
        fractions += float(low)
    return fractions
