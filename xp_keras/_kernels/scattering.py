"""NumPy's kernels that combine elements by index, and that find the most extreme ones."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from xp_keras._core.typing import Kernel

_Values = NDArray[Any]
#: This many elements stay in the cache while they are converted.
_BLOCK = 2**15
#: A long vector is first reduced to the extremes of groups of this size.
_GROUP = 64


def _combining(ufunc: np.ufunc) -> Kernel:
    def kernel(x: _Values, updates: _Values, indices: _Values) -> _Values:
        result = x.copy()
        # Unlike `maximum` itself, its `at` warns of NaN.
        with np.errstate(invalid="ignore"):
            ufunc.at(result, indices, updates)
        return result

    return kernel


def _totals(values: _Values, bins: _Values, length: int) -> _Values:
    wide = np.promote_types(values.dtype, np.float64) if values.dtype.kind in "fc" else values.dtype
    result = np.zeros((length, *values.shape[1:]), wide)
    for start in range(0, len(bins), _BLOCK):
        np.add.at(result, bins[start : start + _BLOCK], values[start : start + _BLOCK].astype(wide, copy=False))
    return result.astype(values.dtype, copy=False)


def are_confined(ids: _Values, *, length: int) -> bool:
    """Whether no id is negative, or reaches `length`. Read as unsigned, a negative one is huge."""
    return bool(ids.size and ids.view(f"u{ids.itemsize}").max() < length)


def as_they_are(ids: Any, *, length: int) -> Any:
    """The kernel of `confine` where there is nothing to do."""
    return ids


def _may_reach(x: _Values, limit: _Values, largest: bool) -> _Values:
    """Mark what is at least as extreme as `limit`, and all that a NaN keeps from being compared."""
    return ~(x < limit if largest else x > limit)


def _kth(x: _Values, k: int, largest: bool) -> _Values:
    rank = x.shape[-1] - k if largest else k - 1
    return np.partition(x, rank)[..., rank : rank + 1]


def _chosen(x: _Values, k: int, largest: bool) -> _Values:
    """Return the positions of the `k` most extreme of each row, in their own order."""
    limit = _kth(x, k, largest)
    is_chosen = _may_reach(x, limit, largest)
    if np.count_nonzero(is_chosen) != limit.size * k:
        is_nan, is_nan_limit = x != x, limit != limit
        is_beyond = (x > limit) | (is_nan & ~is_nan_limit) if largest else (x < limit) | (is_nan_limit & ~is_nan)
        is_tied = (x == limit) | (is_nan & is_nan_limit)
        is_chosen = is_beyond | (is_tied & (is_tied.cumsum(-1) <= k - is_beyond.sum(-1, keepdims=True)))
    positions: _Values = np.flatnonzero(is_chosen) % x.shape[-1]
    return positions.reshape(*x.shape[:-1], k)


def _chosen_from_long(vector: _Values, k: int, largest: bool) -> _Values:
    """At least `k` elements reach the `k`th of the groups' extremes, and usually few more."""
    groups = vector[: len(vector) // _GROUP * _GROUP].reshape(_GROUP, -1)
    limit = _kth(groups.max(0) if largest else groups.min(0), k, largest)
    candidates = np.flatnonzero(_may_reach(vector, limit, largest))
    return candidates.take(_chosen(vector[candidates], k, largest))


def _top_positions(x: _Values, k: int, largest: bool) -> _Values:
    if x.size == 0:
        return np.zeros((*x.shape[:-1], k), np.int64)
    if x.size == x.shape[-1] >= 4 * _GROUP * k:
        chosen = _chosen_from_long(x.reshape(-1), k, largest).reshape(*x.shape[:-1], k)
    else:
        chosen = _chosen(x, k, largest)
    # Read backwards, a stable sort of the reversed elements descends and keeps ties in their order.
    chosen = chosen[..., ::-1] if largest else chosen
    order = np.argsort(np.take_along_axis(x, chosen, -1), stable=True)
    return np.take_along_axis(chosen, order[..., ::-1] if largest else order, -1)


KERNELS: dict[str, Kernel] = {
    "scatter_max": _combining(np.maximum),
    "scatter_min": _combining(np.minimum),
    "scatter_multiply": _combining(np.multiply),
    "totals": _totals,
    "top_positions": _top_positions,
}
