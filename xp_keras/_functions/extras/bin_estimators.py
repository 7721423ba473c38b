"""NumPy's estimates of how many equal bins suit some values.

The statistics are computed where the values are. Only those go to the host, where the number is needed.
"""

import math
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from xp_keras import _primitives as prims
from xp_keras._core.errors import check_choice
from xp_keras._core.shapes import is_empty
from xp_keras._core.typing import Array, Namespace
from xp_keras._operands.checks import require_concrete
from xp_keras._operands.dtypes import name_of, python_scalar
from xp_keras._operands.promotion import widen_half


class _Sample(NamedTuple):
    """A vector of floats that are not all equal, and the range that its bins are to cover."""

    xp: Namespace
    values: Array
    size: int
    spread: Any
    low: Any
    high: Any


def _read(xp: Namespace, x: Array) -> Any:
    """Return NumPy's scalars, since where a quotient is nearly whole, their precision decides the number of bins."""
    return xp._backend.arrays.to_host(x)[()]


def _square_root(sample: _Sample) -> Any:
    return sample.spread / np.sqrt(sample.size)


def _sturges(sample: _Sample) -> Any:
    return sample.spread / (1 + np.log2(sample.size))


def _rice(sample: _Sample) -> Any:
    return sample.spread / (2 * sample.size ** (1 / 3))


def _scott(sample: _Sample) -> Any:
    return _read(sample.xp, sample.xp.std(sample.values)) * (24 * math.sqrt(math.pi) / sample.size) ** (1 / 3)


def _freedman_diaconis(sample: _Sample) -> Any:
    lower, upper = _read(sample.xp, sample.xp.quantile(sample.values, [0.25, 0.75]))
    return 2 * (upper - lower) * sample.size ** (-1 / 3)


def _doane(sample: _Sample) -> Any:
    xp, values, size = sample.xp, sample.values, sample.size
    if size < 3:
        return 0
    # In units of the spread, so that the cubes neither overflow nor vanish.
    centred = (values - xp.mean(values)) / float(sample.spread)
    skewness = float(xp.mean(centred * centred * centred)) / float(xp.mean(centred * centred)) ** 1.5
    standard_error = math.sqrt(6 * (size - 2) / ((size + 1) * (size + 3)))
    return sample.spread / (1 + np.log2(size) + np.log2(1 + abs(skewness) / standard_error))


def _stone(sample: _Sample) -> Any:
    """Try each number of bins by leave-one-out cross-validation, with one sort and one search for all of them."""
    xp, size = sample.xp, sample.size
    counts = range(1, max(100, math.isqrt(size)) + 1)
    name, device = name_of(xp, sample.values), xp._backend.devices.beside(sample.values)
    left_edges = np.concatenate([np.linspace(sample.low, sample.high, count + 1, dtype=name)[:-1] for count in counts])
    below = _read(xp, xp.searchsorted(xp.sort(sample.values), xp._backend.arrays.from_host(left_edges, device, None)))
    risks = []
    for count, starts in zip(counts, np.split(below, np.cumsum(counts)[:-1]), strict=True):
        shares = np.diff(starts, append=size) / size
        risks.append((2 - (size + 1) * (shares @ shares)) / (sample.spread / count))
    best = counts[int(np.argmin(risks))]
    if best == counts[-1]:
        warnings.warn(f"'stone' tries at most {best} bins, and more may suit better.", RuntimeWarning, stacklevel=2)
    return sample.spread / best


def _automatic(sample: _Sample) -> Any:
    # Outliers would otherwise ask for any number of bins.
    return min(_sturges(sample), max(_freedman_diaconis(sample), _square_root(sample) / 2))


#: Each gives the width of a bin, or 0 if it cannot tell.
_WIDTHS: dict[str, Callable[[_Sample], Any]] = {
    "auto": _automatic,
    "doane": _doane,
    "fd": _freedman_diaconis,
    "rice": _rice,
    "scott": _scott,
    "sqrt": _square_root,
    "stone": _stone,
    "sturges": _sturges,
}


def estimated_count(xp: Namespace, estimator: str, values: Array, limits: Any, *, are_whole: bool) -> int:
    """Return the number of bins for a vector of floats, between two valid `limits` or else its extremes."""
    check_choice("an estimator of bins", estimator, tuple(_WIDTHS))
    require_concrete(xp, values)
    values = widen_half(xp, prims.detach(xp, values))
    if limits is not None:
        limits = [each if python_scalar(each) is not None else xp.stop_gradient(each) for each in limits]
        values = xp.extract(xp.greater_equal(values, limits[0]) & xp.less_equal(values, limits[1]), values)
    if is_empty(values):
        return 1
    least, greatest = _read(xp, xp.stack([xp.min(values), xp.max(values)]))
    if least == greatest:
        return 1
    low, high = (least, greatest) if limits is None else [float(limit) for limit in limits]
    # Integers have no precision of their own.
    spread = float(greatest) - float(least) if are_whole else greatest - least
    width = _WIDTHS[estimator](_Sample(xp, values, values.shape[0], spread, low, high))
    span = spread if limits is None else high - low
    return math.ceil(span / (max(width, 1) if are_whole else width)) if width else 1
