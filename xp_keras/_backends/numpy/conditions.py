"""When NumPy's own function gives what the shared body gives."""

from typing import Any

from numpy import ndarray

from xp_keras._backends.numpy.hooks import np
from xp_keras._core.shapes import is_small_shape
from xp_keras._core.typing import Array

#: Beyond this size, some of NumPy's functions are slower than the shared bodies, or lose digits in their sums.
FEW = 2**12


def is_finite(x: Array) -> bool:
    return bool(np.count_nonzero(np.isfinite(x)) == x.size)


def is_few_and_finite(x: Array) -> bool:
    return x.size <= FEW and is_finite(x)


def is_within(x: Array, low: float, high: float) -> bool:
    # On few elements, this takes a fifth of the time of `min` and `max`.
    return bool(low <= x.item(x.argmin()) and x.item(x.argmax()) <= high)


def is_moderate(x: Array) -> bool:
    """Whether there is no NaN, and sums and differences neither wrap nor overflow."""
    return is_within(x, -1e30, 1e30) if x.dtype.kind == "f" else is_within(x, -(2**30) + 1, 2**30 - 1)


def keeps_dtype(start: Array, dtype: Any) -> bool:
    return dtype is None or dtype is start.dtype


def has_exact_steps(start: float, stop: float | None, step: float, dtype: Any) -> bool:
    """NumPy takes its step from the first two values, after rounding them to the dtype."""
    reach = abs(start) + abs(stop or 0)
    is_exact = dtype is None or (type(start + step) is int and reach + abs(step) < 2**24)
    return is_exact and reach < 2**24 * abs(step) <= 2**30


def are_few(ar1: Array, ar2: Array) -> bool:
    return bool(ar1.size + ar2.size <= FEW)


def are_cuts(ary: Array, cuts: Any) -> bool:
    return 0 < cuts < 2**24 if type(cuts) is int else type(cuts) in (list, tuple) and {*map(type, cuts)} == {int}


def are_places(arr: Array, obj: Any, axis: int | None) -> bool:
    """Of several positions, NumPy's `insert` wraps those that are too negative twice."""
    if type(obj) is int or type(obj) is slice:
        return True
    length = arr.size if axis is None else arr.shape[axis]
    return (places := np.asarray(obj)).dtype == np.int64 and places.size > 0 and is_within(places, -length, length)


def are_spacings(f: Array, varargs: tuple[Any, ...], edge_order: int) -> bool:
    """NumPy weighs the samples in the precision of their positions."""
    return edge_order in (1, 2) and all(
        type(each) in (int, float)
        or (type(each) is ndarray and each.ndim == 1 and each.dtype.char in ("d", "f" * (f.dtype.char == "f")))
        for each in varargs
    )


def suits_quantile(a: Array, q: Any, weights: Array) -> bool:
    is_plain = type(q) in (int, float) or (type(q) in (list, tuple, ndarray) and np.asarray(q).dtype.char in "dl")
    return is_plain and np.size(q) > 0 and (weights is not None or (a.size <= FEW and is_moderate(a)))


def are_distinct_axes(x: Array, s: Any, axes: Any) -> bool:
    return s is None if axes is None else len({axis % x.ndim for axis in axes}) == len(axes) and is_small_shape(s or ())


def has_ordered_knots(xp: Array, period: float | None) -> bool:
    return bool(np.count_nonzero(xp[1:] >= xp[:-1]) == xp.size - 1 if period is None else is_finite(xp))


def has_freedom(x: Array, axis: Any, ddof: float) -> bool:
    return bool(ddof < (x.size if axis is None else x.shape[axis] if type(axis) is int else min(x.shape)))


def suits_histogram(a: Array, bins: Any, range: Any) -> bool:
    if type(bins) is ndarray:
        return bool(bins.dtype.char in "fdl" and bins.size > 1 and is_moderate(bins))
    return type(bins) is int and bins < 2**32 and _are_ends(range)


def are_small_operands(operands: tuple[Any, ...]) -> bool:
    """NumPy's `einsum` takes every product in turn, which only pays for a few."""
    if len(operands) < 2 or type(operands[0]) is not str:
        return False
    dtype, products = getattr(operands[1], "dtype", None), 1
    for x in operands[1:]:
        if type(x) is not ndarray or x.dtype is not dtype or dtype.char not in "fdl" or not x.size:
            return False
        products *= x.size
    return products <= 2**16 or len(operands) == 2


def are_blocks(arrays: Any) -> bool:
    """Whether these are lists, or lists of lists, of arrays that need no promoting."""
    if type(arrays) is not list:
        return False
    blocks = [x for row in arrays for x in (row if type(row) is list else [row])]
    return all([type(x) is ndarray and x.dtype is blocks[0].dtype for x in blocks]) and blocks[0].dtype.char in "?fdlFD"


def _are_ends(range: Any) -> bool:
    return range is None or (type(range) is tuple and {*map(type, range)} <= {int, float})


def suits_grid(bins: Any, range: Any) -> bool:
    """Whether each dimension has a modest number of bins, or edges that NumPy compares exactly."""
    each = bins if type(bins) in (list, tuple) else [bins]
    return (range is None or (type(range) in (list, tuple) and all(map(_are_ends, range)))) and all(
        [0 < x < 2**10 if type(x) is int else type(x) is ndarray and suits_histogram(x, x, None) for x in each]
    )


def are_vectors(first: Array, second: Array) -> bool:
    return bool(first.ndim == second.ndim == 1)


def are_flat_indices(a: Array, ind: Array, mode: str) -> bool:
    """NumPy writes up to the first bad index, and wraps a large one by subtracting in a loop."""
    reach = a.size if mode == "raise" else 64 * a.size
    return mode in ("raise", "wrap", "clip") and ind.size > 0 and is_within(ind, -reach, reach - 1)


def are_constant_pieces(x: Array, condlist: Any, funclist: Any) -> bool:
    are_masks = type(condlist) is list and all([type(mask) is ndarray and mask.shape == x.shape for mask in condlist])
    return are_masks and len(condlist) > 0 and type(funclist) is list and {*map(type, funclist)} <= {int, float}
