"""torch's shortcuts, for plain float32 and float64 tensors."""

from typing import Any

import torch
from torch import Tensor

from xp_keras._backends.shortcuts import are_alike, is_plain_axis
from xp_keras._core.typing import Array, Kernel

_FLOATS = frozenset({torch.float32, torch.float64})
_NUMBERS = (int, float)


def _is_plain(x: Array) -> bool:
    return type(x) is Tensor and x.dtype in _FLOATS and x.layout is torch.strided


def _reduction(function: Kernel) -> Kernel:
    def shortcut(x: Array, /, axis: Any = None, *, keepdims: bool = False) -> Array:
        if _is_plain(x) and is_plain_axis(x, axis):
            return function(x, axis, keepdims) if axis is not None else None if keepdims else function(x)
        return None

    return shortcut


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
        is_plain = type(axis) is int and are_alike(arrays, Tensor, _FLOATS) and arrays[0].layout is torch.strided
        return function(arrays, axis) if is_plain else None

    return shortcut


def _has_axis(x: Array, axis: Any) -> bool:
    return _is_plain(x) and axis is not None and is_plain_axis(x, axis)


def _cumulative_sum(x: Array, /, *, axis: Any = None) -> Array:
    return torch.cumsum(x, axis) if _has_axis(x, axis) else None


def _sort(x: Array, /, axis: Any = -1) -> Array:
    return torch.sort(x, dim=axis, stable=True)[0] if _has_axis(x, axis) else None


def _take(x: Array, indices: Array, /, axis: Any = None) -> Array:
    # Only the CPU raises for an index that is negative or out of range.
    is_plain = _has_axis(x, axis) and type(indices) is Tensor and x.is_cpu and indices.ndim == 1
    return torch.index_select(x, axis, indices) if is_plain else None


def _trapezoid(y: Array, *, axis: Any = -1) -> Array:
    return torch.trapezoid(y, dim=axis) if _has_axis(y, axis) else None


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
    "nanmean": _reduction(torch.nanmean),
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
    "reshape": _reshape,
}
