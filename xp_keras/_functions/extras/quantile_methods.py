"""Where each of NumPy's methods finds a quantile among sorted values (Hyndman and Fan, 1996).

The formulas run in double precision on Python numbers where the count and `q` are such, else on arrays.
"""

import math
from types import SimpleNamespace
from typing import Any

from xp_keras._core.typing import Array

# The continuous methods, by their plotting position (k - alpha) / (n + 1 - alpha - beta).
_ALPHA_BETA = {
    "interpolated_inverted_cdf": (0, 1),
    "hazen": (1 / 2, 1 / 2),
    "weibull": (0, 0),
    "median_unbiased": (1 / 3, 1 / 3),
    "normal_unbiased": (3 / 8, 3 / 8),
}
#: Methods that return one of the values, and so keep their dtype.
PICKING = ("inverted_cdf", "closest_observation", "lower", "higher", "nearest")
METHODS = ("linear", "averaged_inverted_cdf", "midpoint", *_ALPHA_BETA, *PICKING)

#: The functions that `locate` needs, for Python numbers.
PLAIN_NUMBERS = SimpleNamespace(
    floor=math.floor,
    ceil=math.ceil,
    round=round,
    minimum=min,
    maximum=max,
    where=lambda condition, first, second: first if condition else second,
)


def _position(count: Array, q: Array, method: str) -> Array:
    if method in _ALPHA_BETA:
        alpha, beta = _ALPHA_BETA[method]
        return count * q + (alpha + q * (1 - alpha - beta)) - 1
    if method in ("linear", "lower", "higher", "nearest", "midpoint"):
        return (count - 1) * q
    position = count * q - 1
    return position - 0.5 if method == "closest_observation" else position


def locate(lib: Any, count: Array, q: Array, method: str, *, noise: float = 0) -> tuple[Array, Array, Array]:
    """Return the ranks on both sides of quantile `q` of `count` values, and the weight of the upper one.

    A position within a relative `noise` of a step of the method counts as lying on it.
    """
    position = _position(count, q, method)
    if noise:
        step = lib.round(position * 2) / 2
        is_on_step = lib.abs(position - step) <= noise * (lib.abs(position) + 1)
        position = position if method == "linear" or method in _ALPHA_BETA else lib.where(is_on_step, step, position)
    below = lib.floor(position)
    weight = position - below
    if method in ("inverted_cdf", "higher"):
        below = lib.ceil(position)
    elif method == "nearest":
        below = lib.round(position)
    elif method == "closest_observation":
        below = lib.where((weight == 0) & (lib.floor(below / 2) * 2 != below), below, below + 1)
    elif method == "averaged_inverted_cdf":
        weight = lib.where(weight == 0, weight + 0.5, 1.0)
    elif method == "midpoint":
        weight = lib.where(weight == 0, weight, 0.5)
    last = lib.maximum(count - 1, 0)
    lower, upper = (lib.minimum(lib.maximum(rank, 0), last) for rank in (below, below + 1))
    return lower, upper, weight
