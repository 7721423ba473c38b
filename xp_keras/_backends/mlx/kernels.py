"""MLX's kernels."""

import math
from typing import Any

import mlx.core as mx

from xp_keras._core.typing import Kernel, Shape
from xp_keras._primitives.primitive import PRIMITIVES

#: MLX adds term by term, so longer sums go in blocks.
_BLOCK = 64
LONGEST_SUM = 2 * _BLOCK
#: So may its BLAS, within a product.
LONGEST_PRODUCT = 2**11


def _sum_along(x: mx.array, axis: int) -> mx.array:
    length, before = x.shape[axis], (slice(None),) * axis
    if length <= LONGEST_SUM or not x.size:
        return mx.sum(x, axis, keepdims=True)
    whole = length - length % _BLOCK
    total = _sum_along(mx.sum(mx.unflatten(x[(*before, slice(whole))], axis, (-1, _BLOCK)), axis + 1), axis)
    return total if whole == length else total + mx.sum(x[(*before, slice(whole, None))], axis, keepdims=True)


def sum_in_blocks(x: mx.array, axes: tuple[int, ...], keepdims: bool) -> mx.array:
    for axis in sorted(axes, reverse=True):
        x = _sum_along(x, axis)
    return x if keepdims else mx.squeeze(x, axes)


def is_a_long_sum(x: mx.array, axes: tuple[int, ...], keepdims: bool) -> bool:
    """of many terms"""
    return x.size > LONGEST_SUM and math.prod([x.shape[axis] for axis in axes]) > LONGEST_SUM


def product_in_blocks(x1: mx.array, x2: mx.array) -> mx.array:
    """Halve the shared axis until its terms are few enough."""
    if x1.shape[-1] <= LONGEST_PRODUCT:
        return x1 @ x2
    middle = x1.shape[-1] // 2
    top, bottom = (x2[:middle], x2[middle:]) if x2.ndim == 1 else (x2[..., :middle, :], x2[..., middle:, :])
    return product_in_blocks(x1[..., :middle], top) + product_in_blocks(x1[..., middle:], bottom)


def is_a_long_product(x1: mx.array, x2: mx.array) -> bool:
    """of many terms"""
    return bool(x1.shape[-1] > LONGEST_PRODUCT)


def _reduction(function: Kernel) -> Kernel:
    # Short integers come back wider.
    return lambda x, axes, keepdims: function(x, axes, keepdims=keepdims).astype(x.dtype)


def _flatnonzero(x: mx.array) -> mx.array:
    counts = mx.cumsum(x.astype(mx.int32))
    total = counts[-1].item() if x.size else 0
    return mx.searchsorted(counts, mx.arange(total), side="right").astype(mx.int64)


def _slice(x: mx.array, key: tuple[Any, ...]) -> mx.array:
    """A bound must fit in 32 bits."""
    bounded = [slice(*each.indices(n)) if type(each) is slice else each for each, n in zip(key, x.shape, strict=True)]
    return x[tuple([slice(0, 0) if type(s) is slice and s.start >= s.stop else s for s in bounded])].__copy__()


def _overwrite(x: mx.array, block: mx.array, shape: Shape, key: tuple[slice, ...]) -> mx.array:
    if not shape:
        return block.reshape(x.shape)
    whole = x.reshape(shape)
    whole[key] = block
    return whole.reshape(x.shape)


def scatter_in_order(x: mx.array, updates: mx.array, indices: mx.array) -> mx.array:
    flat = x.reshape(-1)
    if updates.size:
        flat[indices] = updates
    return flat.reshape(x.shape)


def _scattering(method: str) -> Kernel:
    return lambda x, updates, indices: getattr(x.at[indices], method)(updates) if updates.size else x.__copy__()


def _complex(real: mx.array, imag: mx.array) -> mx.array:
    return mx.view(mx.stack(mx.broadcast_arrays(real, imag), axis=-1), mx.complex64).squeeze(-1)


def _astype(x: mx.array, dtype: mx.Dtype) -> mx.array:
    return x != 0 if dtype == mx.bool_ and x.dtype == mx.complex64 else x.astype(dtype)


def _as_index(function: Kernel) -> Kernel:
    return lambda *operands, **parameters: function(*operands, **parameters).astype(mx.int64)


def _position(function: Kernel) -> Kernel:
    # It refuses an array without elements, even if its axis has some.
    return lambda x, axis: (function if x.size else mx.sum)(x, axis).astype(mx.int64)


def _transform(function: Kernel) -> Kernel:
    return lambda x, axes, norm: function(x, axes=axes, norm=norm)


_ELEMENTWISE = [name for name, each in PRIMITIVES.items() if each.family == "elementwise" and hasattr(mx, name)]

KERNELS: dict[str, Kernel] = {
    **{name: getattr(mx, name) for name in (*_ELEMENTWISE, "matmul", "reshape", "broadcast_to")},
    **{name: _reduction(getattr(mx, name)) for name in ("sum", "prod", "max", "min", "all", "any")},
    # MLX cannot describe its own to `jit`.
    "bitwise_invert": lambda x: x ^ mx.array(-1).astype(x.dtype),
    "fmod": lambda x1, x2: mx.abs(mx.remainder(x1, x2)),
    # A result of zero is positive.
    "logaddexp": lambda x1, x2: mx.logaddexp(x1, x2) + 0.0,
    "where": lambda x1, x2, condition: mx.where(condition, x1, x2),
    "astype": _astype,
    "complex": _complex,
    "detach": mx.stop_gradient,
    # A write gives an array another node, so copies can share one.
    "copy": mx.array.__copy__,
    "bitcast": lambda x, dtype: mx.view(mx.stop_gradient(x), dtype),
    "permute_dims": lambda x, axes: mx.transpose(x, axes),
    "flip": lambda x, axes: mx.flip(x, axes),
    "slice": _slice,
    "overwrite": _overwrite,
    "concat": lambda *arrays, axis: mx.concatenate(arrays, axis),
    "stack": lambda *arrays, axis: mx.stack(arrays, axis),
    "tile": lambda x, counts: mx.tile(x, counts),
    "repeat_each": lambda x, count, axis: mx.repeat(x, count, axis),
    "diagonal": lambda x, offset: mx.diagonal(x, offset, -2, -1),
    "triangle": lambda x, k, lower: (mx.tril if lower else mx.triu)(x, k),
    "take": lambda x, indices, axis: mx.take(x, mx.stop_gradient(indices), axis),
    "take_along_axis": lambda x, indices, axis: mx.take_along_axis(x, mx.stop_gradient(indices), axis),
    "scatter_add": _scattering("add"),
    "flatnonzero": _flatnonzero,
    "cumulative_sum": lambda x, axis: mx.cumsum(x, axis),
    "cumulative_prod": lambda x, axis: mx.cumprod(x, axis),
    "argmax": _position(mx.argmax),
    "argmin": _position(mx.argmin),
    "argsort": _as_index(mx.argsort),
    "sort": lambda x, axis, stable: mx.sort(x, axis),
    "searchsorted": _as_index(mx.searchsorted),
    "fftn": _transform(mx.fft.fftn),
    "ifftn": _transform(mx.fft.ifftn),
    "rfft": mx.fft.rfft,
    "irfft": mx.fft.irfft,
}
