"""NumPy's estimates of how many equal bins suit some values.

Where a quotient is nearly whole, its rounding decides the number of bins. So each step has the precision of NumPy's.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from xp_keras import _primitives as prims
from xp_keras._core.errors import check_choice, warn
from xp_keras._core.shapes import is_empty, length_of
from xp_keras._core.typing import Array, Dim, Namespace
from xp_keras._operands.checks import require_open_shape
from xp_keras._operands.dtypes import index_dtype, name_of, python_scalar
from xp_keras._operands.promotion import widen_half


class _Sample:
    """A vector of floats, and the range that its bins are to cover.

    Statistics are computed where the values are, and the formulas `on` the host, which has float64, or in the model.
    """

    def __init__(self, xp: Namespace, values: Array, limits: Any, are_whole: bool) -> None:
        self.xp, self.values, self.are_whole = xp, values, are_whole
        self.on: Any = np if xp._backend.tracing.is_concrete(values) else xp
        self.size = self.wide(length_of(xp, values, 0))
        least, greatest = self.read(xp.stack([xp.min(values, initial=math.inf), xp.max(values, initial=-math.inf)]))
        # Integers have no precision of their own.
        self.spread = self.wide(greatest) - self.wide(least) if are_whole else greatest - least
        self.low, self.high = (least, greatest) if limits is None else [self.wide(self.read(end)) for end in limits]
        self.span = self.spread if limits is None else self.high - self.low

    def read(self, x: Any) -> Any:
        return self.xp._backend.arrays.to_host(x)[()] if self.on is np and python_scalar(x) is None else x

    def like(self, x: Any, other: Any) -> Any:
        return self.on.asarray(x, dtype=other.dtype)[()]

    def wide(self, x: Any) -> Any:
        return self.on.asarray(x, dtype=self.on.float64)[()]

    def count(self, width: Any) -> Any:
        """Return how many bins of this width cover the range: infinitely many for a width of 0."""
        width = self.on.where(width > 0, self.on.maximum(width, 1), width) if self.are_whole else width
        return self.wide(self.on.ceil(self.like(self.span, width) / width))


def _square_root(sample: _Sample, times: int = 1) -> Any:
    return sample.count(sample.spread / sample.on.sqrt(sample.size) / times)


def _sturges(sample: _Sample) -> Any:
    return sample.count(sample.spread / (1 + sample.on.log2(sample.size)))


def _rice(sample: _Sample) -> Any:
    return sample.count(sample.spread / sample.like(2 * sample.size ** (1 / 3), sample.spread))


def _scott(sample: _Sample) -> Any:
    deviation = sample.read(sample.xp.std(sample.values))
    return sample.count(deviation * sample.like((24 * math.sqrt(math.pi) / sample.size) ** (1 / 3), deviation))


def _freedman_diaconis(sample: _Sample) -> Any:
    lower, upper = sample.read(sample.xp.quantile(sample.values, [0.25, 0.75]))
    return sample.count(2 * (upper - lower) * sample.like(sample.size ** (-1 / 3), upper))


def _doane(sample: _Sample) -> Any:
    xp, on, values, size = sample.xp, sample.on, sample.values, sample.size
    # In units of the spread, so that the cubes neither overflow nor vanish.
    centred = (values - xp.mean(values)) / xp.ptp(values)
    squares, cubes = sample.wide(sample.read(xp.mean(xp.stack([centred**2, centred**2 * centred]), axis=1)))
    standard_error = on.sqrt(6 * (size - 2) / ((size + 1) * (size + 3)))
    bins = 1 + on.log2(size) + on.log2(1 + abs(cubes / squares**1.5) / standard_error)
    return on.where(size < 3, 1, sample.count(sample.spread / bins))


def _stone(sample: _Sample) -> Any:
    """Try each number of bins by leave-one-out cross-validation, with one sort and one search for all of them."""
    xp, on, size, low = sample.xp, sample.on, sample.size, sample.low
    # NumPy 2.0's astype refuses a scalar.
    most = on.astype(on.asarray(on.maximum(on.floor(on.sqrt(size)), 100)), on.int32)
    counts = on.arange(1, most + 1, dtype=on.int32)
    # For every bin of every trial: the number of bins in that trial, and its place among them.
    parts = on.repeat(counts, counts)
    places = on.cumsum(on.ones_like(parts)) - 1 - parts * (parts - 1) // 2
    edges = sample.like(places, low) * ((sample.high - low) / sample.like(parts, low)) + low
    edges = on.astype(edges, getattr(on, name_of(xp, sample.values)))
    if on is np:
        edges = xp._backend.arrays.from_host(edges, xp._backend.devices.beside(sample.values), None)
    starts = sample.wide(sample.read(xp.searchsorted(xp.sort(sample.values), edges)))
    shares = (on.where(places == parts - 1, size, on.roll(starts, -1)) - starts) / size
    widths = sample.spread / sample.like(counts, sample.spread)
    best = on.argmin((2 - (size + 1) * on.bincount(parts - 1, shares * shares)) / widths)
    if on is np and best == len(counts) - 1:
        warn(f"'stone' tries at most {best + 1} bins, and more may suit better.", RuntimeWarning)
    return sample.count(widths[best])


def _automatic(sample: _Sample) -> Any:
    # Outliers would otherwise ask for any number of bins.
    return sample.on.maximum(_sturges(sample), sample.on.minimum(_freedman_diaconis(sample), _square_root(sample, 2)))


#: Each gives a number of bins, which is not finite if it cannot tell.
_COUNTS: dict[str, Callable[[_Sample], Any]] = {
    "auto": _automatic,
    "doane": _doane,
    "fd": _freedman_diaconis,
    "rice": _rice,
    "scott": _scott,
    "sqrt": _square_root,
    "stone": _stone,
    "sturges": _sturges,
}


def estimated_count(xp: Namespace, estimator: str, values: Array, limits: Any, *, are_whole: bool) -> Dim:
    """Return the number of bins for a vector of floats, between two valid `limits` or else its extremes."""
    check_choice("an estimator of bins", estimator, tuple(_COUNTS))
    require_open_shape(xp, values, "Pass a number of bins")
    values = widen_half(xp, prims.detach(xp, values))
    if limits is not None:
        limits = [each if python_scalar(each) is not None else xp.stop_gradient(each) for each in limits]
        values = xp.extract(xp.greater_equal(values, limits[0]) & xp.less_equal(values, limits[1]), values)
    if is_empty(values):
        return 1
    sample = _Sample(xp, values, limits, are_whole)
    if sample.on is np and not sample.spread:
        return 1
    with np.errstate(divide="ignore", invalid="ignore"):
        count = _COUNTS[estimator](sample)
    count = sample.on.where((sample.spread > 0) & sample.on.isfinite(count), count, 1)
    return int(count) if sample.on is np else xp.astype(count, index_dtype(xp))
