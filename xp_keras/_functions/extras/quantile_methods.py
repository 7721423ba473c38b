"""Where each of NumPy's methods finds a quantile among sorted values (Hyndman and Fan, 1996).

The formulas run in double precision on Python numbers where the count and `q` are such, else on arrays. Without
float64, a position on a long axis is split into an integer and a small float.
"""

import math
from types import SimpleNamespace
from typing import Any

from xp_keras._core.dtypes import FORMAT
from xp_keras._core.typing import Array, Namespace
from xp_keras._operands.promotion import cast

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

#: The methods whose position is `(count - 1) * q`.
_FROM_FIRST_TO_LAST = ("linear", "lower", "higher", "nearest", "midpoint")
#: Up to this many values, float32 finds a position to within a thousandth.
SHORT = 1024
_NOISE = 4 * FORMAT["float32"].eps
#: The product of two digits of this base is exact in float32.
_BASE = 2**12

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
    if method in _FROM_FIRST_TO_LAST:
        return (count - 1) * q
    position = count * q - 1
    return position - 0.5 if method == "closest_observation" else position


def _snapped(lib: Any, position: Array, tolerance: Array, method: str) -> Array:
    """Let a position that is within the tolerance of a step of the method lie on it."""
    if method == "linear" or method in _ALPHA_BETA:
        return position
    step = lib.round(position * 2) / 2
    return lib.where(lib.abs(position - step) <= tolerance, step, position)


def _below_and_weight(lib: Any, position: Array, method: str) -> tuple[Array, Array]:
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
    return below, weight


def _within(lib: Any, below: Array, count: Array) -> list[Array]:
    last = lib.maximum(count - 1, 0)
    return [lib.minimum(lib.maximum(rank, 0), last) for rank in (below, below + 1)]


def locate(lib: Any, count: Array, q: Array, method: str, *, is_noisy: bool = False) -> tuple[Array, ...]:
    """Return the ranks on both sides of quantile `q` of `count` values, and the weight of the upper one.

    `is_noisy` says that `q` has been rounded to float32.
    """
    position = _position(count, q, method)
    if is_noisy:
        position = _snapped(lib, position, _NOISE * (lib.where(position <= SHORT, lib.abs(position), 0.0) + 1), method)
    below, weight = _below_and_weight(lib, position, method)
    return *_within(lib, below, count), weight


def digits_of(lib: Any, q: Array, scale: int) -> list[Array]:
    """Return three terms that add up to `q / scale`, by long division: two digits, and the rest."""
    terms = []
    for unit in (1 / _BASE, 1 / _BASE**2):
        terms.append(lib.floor(q / (scale * unit)) * unit)
        q = q - terms[-1] * scale
    return [*terms, q / scale]


def locate_in_32_bits(xp: Namespace, count: Array, q: Array, digits: list[Array], method: str) -> tuple[Array, ...]:
    """Like `locate`, for an integer `count` of any size, and a float32 `q` that is more exact as its `digits`."""
    lost = int(method in _FROM_FIRST_TO_LAST)
    with xp._backend.tracing.index_arithmetic():
        factor = cast(xp, xp.maximum(count - lost, 0), xp.int32)
        parts = [cast(xp, xp.bitwise_and(factor, mask), q.dtype) for mask in (_BASE - 1, _BASE**2 - _BASE, -(_BASE**2))]
        products = [part * digit for part in parts for digit in digits[:2]] + [cast(xp, factor, q.dtype) * digits[2]]
        # An even number is taken out, since some methods break a tie by the parity of a rank.
        wholes = [xp.floor(product * 0.5) * 2 for product in products]
        rest = sum([product - whole for product, whole in zip(products, wholes, strict=True)])
        base = sum([cast(xp, whole, xp.int32) for whole in wholes])
        position = rest + _position(lost, q, method)
        # Among few values, a `q` such as 0.1 is meant to lie on a step that its rounding misses.
        size = cast(xp, factor, q.dtype) * q
        tolerance = _NOISE * (xp.where(size <= SHORT, size, 0.0) + xp.abs(position) + 1)
        below, weight = _below_and_weight(xp, _snapped(xp, position, tolerance, method), method)
        return *_within(xp, base + cast(xp, below, xp.int32), count), weight
