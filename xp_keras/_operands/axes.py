"""Slicing, merging and restoring an operand's axes."""

from collections.abc import Sequence

from xp_keras import _primitives as prims
from xp_keras._core.shapes import is_known, other_axes, shape_of, size_of
from xp_keras._core.typing import Array, Dim, Namespace

EVERYTHING = slice(None)


def along(xp: Namespace, vector: Array, axis: int, ndim: int) -> Array:
    """Reshape a 1-d array so that it lies along `axis` of `ndim` dimensions."""
    (length,) = shape_of(xp, vector)
    return prims.reshape(xp, vector, shape=(1,) * axis + (length,) + (1,) * (ndim - axis - 1))


def cut(xp: Namespace, x: Array, axis: int, start: Dim = None, stop: Dim = None, step: int = 1) -> Array:
    """Return `x[..., start:stop:step, ...]` along `axis`, for a positive `step`."""
    axis %= x.ndim
    length = x.shape[axis]
    if isinstance(length, int) and is_known(*[bound for bound in (start, stop) if bound is not None]):
        start, stop = _clamp(start, length, 0), _clamp(stop, length, length)
        start, stop = (start, stop) if start < stop else (0, 0)
    key = (EVERYTHING,) * axis + (slice(start, stop, step),) + (EVERYTHING,) * (x.ndim - axis - 1)
    return prims.slice(xp, x, key=key)


def _clamp(bound: int | None, length: int, default: int) -> int:
    if bound is None:
        return default
    return max(bound + length, 0) if bound < 0 else min(bound, length)


def pick(xp: Namespace, x: Array, axis: int, index: int) -> Array:
    """Return `x[..., index, ...]` along `axis`, for an index that is in range."""
    axis %= x.ndim
    return prims.slice(xp, x, key=(EVERYTHING,) * axis + (index,) + (EVERYTHING,) * (x.ndim - axis - 1))


def flatten(xp: Namespace, x: Array) -> Array:
    """Return `x` in one dimension; `x` itself if it has one."""
    if x.ndim == 1:
        return x
    return prims.reshape(xp, x, shape=(size_of(xp, x) if is_known(*x.shape) else -1,))


def fold_to_last(xp: Namespace, x: Array, axes: Sequence[int]) -> Array:
    """Merge `axes` into one, placed last."""
    kept = other_axes(axes, x.ndim)
    shape = shape_of(xp, x)
    folded = (*[shape[axis] for axis in kept], size_of(xp, x, axes))
    if (*kept, *axes) != tuple(range(x.ndim)):
        x = prims.permute_dims(xp, x, axes=(*kept, *axes))
    return x if len(axes) == 1 else prims.reshape(xp, x, shape=folded)


def restore_axes(xp: Namespace, result: Array, axes: Sequence[int], keepdims: bool) -> Array:
    """Put reduced `axes` back with length 1 if `keepdims`."""
    return xp.expand_dims(result, tuple(axes)) if keepdims and axes else result
