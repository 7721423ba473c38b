"""torch's shortcuts, for plain float32 and float64 tensors."""

from typing import Any

import torch
from torch import Tensor, strided

from xp_keras._backends.torch.derivatives import may_be_differentiated
from xp_keras._core.typing import Array, Kernel

_FLOATS = frozenset({torch.float32, torch.float64})
_NUMBERS = (int, float)


def _is_plain(x: Array) -> bool:
    return type(x) is Tensor and x.dtype in _FLOATS and x.layout is strided


def _reduction(function: Kernel) -> Kernel:
    def shortcut(x: Array, /, axis: Any = None, *, keepdims: bool = False) -> Array:
        if type(x) is not Tensor or x.dtype not in _FLOATS or x.layout is not strided:
            return None
        if axis is None:
            return None if keepdims else function(x)
        return function(x, axis, keepdims) if type(axis) is int and x.ndim else None

    return shortcut


def _nanmean(x: Array, *options: Any) -> Array:
    # torch's gradient is NaN for a slice of NaN.
    return None if may_be_differentiated(x) else torch.nanmean(x, *options)


def _on_one(function: Kernel) -> Kernel:
    def shortcut(x: Array, /) -> Array:
        return function(x) if _is_plain(x) else None

    return shortcut


def _on_two(function: Kernel) -> Kernel:
    def shortcut(x1: Array, x2: Array, /) -> Array:
        return function(x1, x2) if _is_plain(x1) and _is_plain(x2) and x1.dtype is x2.dtype else None

    return shortcut


def _joining(function: Kernel) -> Kernel:
    def shortcut(arrays: Any, /, axis: int = 0) -> Array:
        if type(axis) is not int or (type(arrays) is not list and type(arrays) is not tuple):
            return None
        # torch would skip an empty vector among matrices, and raises for a mix of sparse and dense.
        first = arrays[0]
        for x in arrays[1:]:
            if type(x) is not Tensor or x.dtype is not first.dtype or x.ndim != first.ndim:
                return None
        return function(arrays, axis) if _is_plain(first) else None

    return shortcut


def _has_axis(x: Array, axis: Any) -> bool:
    return type(axis) is int and _is_plain(x) and x.ndim > 0


def _where(condition: Array, x1: Array, x2: Array, /) -> Array:
    # torch raises for a sparse operand.
    are_plain = type(condition) is type(x1) is type(x2) is Tensor and x1.dtype is x2.dtype and x1.dtype in _FLOATS
    return torch.where(condition, x1, x2) if are_plain and condition.dtype is torch.bool else None


def _cumulative_sum(x: Array, /, *, axis: Any = None) -> Array:
    return torch.cumsum(x, axis) if _has_axis(x, axis) else None


def _sort(x: Array, /, axis: Any = -1) -> Array:
    return torch.sort(x, dim=axis, stable=True)[0] if _has_axis(x, axis) else None


def _take(x: Array, indices: Array, /, axis: Any = None) -> Array:
    # Only the CPU raises for an index that is negative or out of range.
    is_plain = _has_axis(x, axis) and x.numel() and type(indices) is Tensor and x.is_cpu and indices.ndim == 1
    return torch.index_select(x, axis, indices) if is_plain else None


def _trapezoid(y: Array, *, axis: Any = -1) -> Array:
    return torch.trapezoid(y, dim=axis) if _has_axis(y, axis) and y.numel() else None


def _clip(x: Array, /, min: Any, max: Any) -> Array:
    is_plain = _is_plain(x) and type(min) in _NUMBERS and type(max) in _NUMBERS
    return torch.clamp(x, min, max) if is_plain and min <= max else None


def _bincount(x: Array, /) -> Array:
    # With int64, torch would try to allocate any length, however absurd.
    return torch.bincount(x) if type(x) is Tensor and x.is_cpu and x.dtype == torch.int32 else None


def _reshape(x: Array, /, shape: Any) -> Array:
    is_plain = _is_plain(x) and type(shape) is tuple and len(shape) < 16 and x.numel()
    return torch.reshape(x, shape) if is_plain else None


SHORTCUTS: dict[str, Kernel] = {
    "sum": _reduction(torch.sum),
    "mean": _reduction(torch.mean),
    "max": _reduction(torch.amax),
    "min": _reduction(torch.amin),
    "argmax": _reduction(torch.argmax),
    "argmin": _reduction(torch.argmin),
    "nansum": _reduction(torch.nansum),
    "nanmean": _reduction(_nanmean),
    "nan_to_num": _on_one(torch.nan_to_num),
    "zeros_like": _on_one(torch.zeros_like),
    "matmul": _on_two(torch.matmul),
    "outer": _on_two(torch.outer),
    "concat": _joining(torch.cat),
    "stack": _joining(torch.stack),
    "cumulative_sum": _cumulative_sum,
    "bincount": _bincount,
    "sort": _sort,
    "take": _take,
    "trapezoid": _trapezoid,
    "clip": _clip,
    "where": _where,
    "reshape": _reshape,
}
