"""NumPy's shortcuts, for plain float32 and float64 arrays."""

from typing import Any

import numpy as np
from numpy import ndarray

from xp_keras._core.typing import Array, Kernel

_FLOATS = frozenset({np.dtype("float32"), np.dtype("float64")})
_NUMBERS = (int, float)


def _is_plain_axis(x: Array, axis: object) -> bool:
    """Whether `axis` is one integer or None, of an array with axes and elements."""
    shape = x.shape
    return (axis is None or type(axis) is int) and len(shape) > 0 and 0 not in shape


def _are_alike(arrays: Any) -> bool:
    """Whether `arrays` is a list or tuple of plain arrays of one float dtype, all with elements."""
    if type(arrays) is not list and type(arrays) is not tuple:
        return False
    for x in arrays:
        if type(x) is not ndarray or x.dtype is not arrays[0].dtype or 0 in x.shape:
            return False
    return len(arrays) > 0 and arrays[0].dtype in _FLOATS


def _reduction(ufunc: np.ufunc) -> Kernel:
    def shortcut(x: Array, /, axis: Any = None, *, keepdims: bool = False) -> Array:
        is_plain = type(x) is ndarray and x.dtype in _FLOATS and _is_plain_axis(x, axis)
        return ufunc.reduce(x, axis, keepdims=keepdims) if is_plain else None

    return shortcut


_sum = _reduction(np.add)


def _mean(x: Array, /, axis: Any = None, *, keepdims: bool = False) -> Array:
    total = _sum(x, axis, keepdims=keepdims)
    return None if total is None else total / (x.size if axis is None else x.shape[axis])


def _argmax(x: Array, /, axis: Any = None) -> Array:
    return x.argmax(axis) if type(x) is ndarray and x.dtype in _FLOATS else None


def _cumulative_sum(x: Array, /, *, axis: int) -> Array:
    return x.cumsum(axis) if type(x) is ndarray and x.dtype in _FLOATS and type(axis) is int else None


def _sort(x: Array, /, axis: int = -1) -> Array:
    if type(x) is not ndarray or x.dtype not in _FLOATS or x.size > 256:
        return None
    result = x.copy()
    result.sort(axis, stable=True)
    return result


def _where(condition: Array, x1: Array, x2: Array, /) -> Array:
    is_plain = type(condition) is type(x1) is type(x2) is ndarray and x1.dtype is x2.dtype and x1.dtype in _FLOATS
    return np.where(condition, x1, x2) if is_plain and condition.dtype.kind == "b" else None


def _clip(x: Array, /, min: Any, max: Any) -> Array:
    is_plain = type(x) is ndarray and x.dtype in _FLOATS and type(min) in _NUMBERS and type(max) in _NUMBERS
    return x.clip(min, max) if is_plain else None


def _matmul(x1: Array, x2: Array, /) -> Array:
    return x1 @ x2 if type(x1) is type(x2) is ndarray and x1.dtype is x2.dtype and x1.dtype in _FLOATS else None


def _reshape(x: Array, /, shape: Any) -> Array:
    # NumPy would take any negative length for -1.
    return x.reshape(shape) if type(x) is ndarray and x.dtype in _FLOATS and x.size and min(shape) >= -1 else None


def _concat(arrays: Any, /, axis: int | None = 0) -> Array:
    return np.concatenate(arrays, axis) if _are_alike(arrays) else None


def _stack(arrays: Any, /, axis: int = 0) -> Array:
    return np.array(arrays, order="C") if type(axis) is int and axis == 0 and _are_alike(arrays) else None


def _take(x: Array, indices: Array, /, axis: int | None = None) -> Array:
    is_plain = type(x) is type(indices) is ndarray and x.dtype in _FLOATS and indices.dtype.kind == "i" and x.size
    return x.take(indices, axis) if is_plain else None


def _zeros_like(x: Array, /) -> Array:
    return np.zeros(x.shape, x.dtype) if type(x) is ndarray and x.dtype in _FLOATS else None


def _histogram(a: Array, bins: Any = 10, range: Any = None) -> Array:
    return np.histogram(a, bins, range) if type(a) is ndarray and a.dtype in _FLOATS and type(bins) is int else None


SHORTCUTS: dict[str, Kernel] = {
    "sum": _sum,
    "mean": _mean,
    "max": _reduction(np.maximum),
    "min": _reduction(np.minimum),
    "nanmax": _reduction(np.fmax),
    "nanmin": _reduction(np.fmin),
    "argmax": _argmax,
    "cumulative_sum": _cumulative_sum,
    "sort": _sort,
    "where": _where,
    "clip": _clip,
    "matmul": _matmul,
    "reshape": _reshape,
    "concat": _concat,
    "stack": _stack,
    "take": _take,
    "zeros_like": _zeros_like,
    "histogram": _histogram,
}
