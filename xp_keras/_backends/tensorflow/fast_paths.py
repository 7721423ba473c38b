"""TensorFlow's own kernels, for the calls in which they are right and faster than the general ones."""

from typing import Any

import numpy as np
import tensorflow as tf

from xp_keras._backends.tensorflow import layout
from xp_keras._backends.tensorflow.composite import EagerTensor, TensorFlowArray, shared_values
from xp_keras._backends.tensorflow.kernels import KERNELS
from xp_keras._backends.tensorflow.layout import indices, raw
from xp_keras._core.dtypes import FULL_FLOAT, SIGNED
from xp_keras._core.typing import Array, Kernel

_MAX_RANK = 6


def _at_hand(x: Array) -> bool:
    """Whether a look at a small result of `x` is cheap: it is concrete, on the CPU, and has elements."""
    tensor = x._value
    return (
        type(tensor) is EagerTensor and tf.executing_eagerly() and tensor.device.endswith("CPU:0") and 0 not in x.shape
    )


def _position(find: Kernel, extreme: Kernel) -> Kernel:
    def fast_path(x: Array, *, axis: int, general: Kernel) -> Array:
        # Where the extreme is a normal number, no NaN is present and no subnormal can win.
        # The kernel starts from the last finite number, and so cannot find that one.
        if _at_hand(x) and x.ndim <= _MAX_RANK:
            found = shared_values(extreme(input=x._native(), axis=indices(axis)))
            sizes, limits = abs(found), np.finfo(found.dtype)
            if sizes.min() >= limits.smallest_normal and sizes.max() < limits.max:
                return TensorFlowArray(find(input=x._native(), dimension=indices(axis)))
        return general(x, axis=axis)

    return fast_path


def _is_free_of_nan(x: Array) -> bool:
    return _at_hand(x) and not np.isnan(shared_values(x._native()).max())


def _searchsorted(ordered: Array, values: Array, *, side: str, general: Kernel) -> Array:
    if _is_free_of_nan(ordered) and _is_free_of_nan(values):
        return TensorFlowArray(KERNELS["searchsorted"](ordered._native(), values._native(), side))
    return general(ordered, values, side=side)


def _sort(x: Array, *, axis: int, stable: bool, general: Kernel) -> Array:
    if not _is_free_of_nan(x):
        return general(x, axis=axis, stable=stable)
    length = x.shape[axis]
    return TensorFlowArray(
        layout.on_last_axis(
            x._native(), axis, lambda rows: raw.Neg(x=raw.TopKV2(input=raw.Neg(x=rows), k=length).values)
        )
    )


def _mean(x: Array, *, axes: tuple[int, ...], keepdims: bool, general: Kernel) -> Array:
    return TensorFlowArray(raw.Mean(input=x._native(), axis=indices(axes), keep_dims=keepdims))


def _count(bins: Array, *, length: Any, general: Kernel) -> Array:
    if not _at_hand(bins):
        return general(bins, length=length)
    return TensorFlowArray(raw.DenseBincount(input=bins._native(), size=indices(length), weights=indices(())))


def _distinct(x: Array, *, general: Kernel) -> Array:
    return general(TensorFlowArray(raw.Unique(x=x._native()).y))


def _pad_constant(x: Array, *, widths: tuple[tuple[int, int], ...], value: float, general: Kernel) -> Array:
    if x.ndim > _MAX_RANK or 0 in x.shape:
        return general(x, widths=widths, value=value)
    filler = x._xp._backend.scalar(value, x.dtype, x)._native()
    return TensorFlowArray(raw.PadV2(input=x._native(), paddings=widths, constant_values=filler))


FAST_PATHS: dict[str, tuple[frozenset[str], Kernel]] = {
    "argmax": (FULL_FLOAT, _position(raw.ArgMax, raw.Max)),
    "argmin": (FULL_FLOAT, _position(raw.ArgMin, raw.Min)),
    "searchsorted": (FULL_FLOAT, _searchsorted),
    "sort": (FULL_FLOAT, _sort),
    "mean": (FULL_FLOAT, _mean),
    "count": (frozenset({"int64"}), _count),
    "distinct": (SIGNED, _distinct),
    "pad_constant": (FULL_FLOAT, _pad_constant),
}
