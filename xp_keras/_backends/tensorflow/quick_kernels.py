"""Kernels that are faster than the general ones, and the conditions under which they are right."""

from typing import Any

import numpy as np
import tensorflow as tf

from xp_keras._backends.tensorflow import layout
from xp_keras._backends.tensorflow.composite import TensorFlowArray
from xp_keras._backends.tensorflow.hooks import EagerTensor, shared_values
from xp_keras._backends.tensorflow.layout import indices, raw, scalar
from xp_keras._core.typing import Array, Kernel, Namespace

_MAX_RANK = 6


def is_at_hand(x: Array, **parameters: Any) -> bool:
    """Whether a look at a small result of `x` is cheap: it is concrete, on the CPU, and has elements."""
    tensor = x._value
    return (
        type(tensor) is EagerTensor and tf.executing_eagerly() and tensor.device.endswith("CPU:0") and 0 not in x.shape
    )


def _has_normal(extreme: Kernel) -> Kernel:
    def condition(x: Array, *, axis: int) -> bool:
        # Where the extreme is a normal number, no NaN is present and no subnormal can win.
        # The kernel starts from the last finite number, and so cannot find that one.
        if not is_at_hand(x) or x.ndim > _MAX_RANK:
            return False
        found = shared_values(extreme(input=x._native(), axis=indices(axis)))
        sizes, limits = abs(found), np.finfo(found.dtype)
        return bool(sizes.min() >= limits.smallest_normal and sizes.max() < limits.max)

    return condition


has_normal_maxima, has_normal_minima = _has_normal(raw.Max), _has_normal(raw.Min)


def are_free_of_nan(*arrays: Array, **parameters: Any) -> bool:
    return all(is_at_hand(x) and not np.isnan(shared_values(x._native()).max()) for x in arrays)


def suits_padding(x: Array, **parameters: Any) -> bool:
    return x.ndim <= _MAX_RANK and 0 not in x.shape


def suits_overwriting(x: Array, block: Array, *, shape: tuple[int, ...], key: Any) -> bool:
    return 0 < len(shape) <= _MAX_RANK and tf.executing_eagerly()


def sort(x: tf.Tensor, *, axis: int, stable: bool) -> tf.Tensor:
    length = x.shape[axis]
    return layout.on_last_axis(x, axis, lambda rows: raw.Neg(x=raw.TopKV2(input=raw.Neg(x=rows), k=length).values))


def mean(x: tf.Tensor, *, axes: tuple[int, ...], keepdims: bool) -> tf.Tensor:
    return raw.Mean(input=x, axis=indices(axes), keep_dims=keepdims)


def count(bins: tf.Tensor, *, length: int) -> tf.Tensor:
    return raw.DenseBincount(input=bins, size=indices(length), weights=indices(()))


def distinct(x: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    return kernel(TensorFlowArray(raw.Unique(x=x._native()).y))


def pad_constant(x: tf.Tensor, *, widths: tuple[tuple[int, int], ...], value: float) -> tf.Tensor:
    return raw.PadV2(input=x, paddings=widths, constant_values=scalar(value, x.dtype))
