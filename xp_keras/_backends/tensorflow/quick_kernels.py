"""Kernels that are faster than the general ones, and the conditions under which they are right."""

from typing import Any

import numpy as np
import tensorflow as tf

from xp_keras._backends.tensorflow import layout
from xp_keras._backends.tensorflow.composite import TensorFlowArray
from xp_keras._backends.tensorflow.hooks import EagerTensor, could_possibly_record, shared_values, static_shape
from xp_keras._backends.tensorflow.kernels import KERNELS
from xp_keras._backends.tensorflow.layout import indices, raw, scalar
from xp_keras._core.typing import Array, Kernel, Namespace

_MAX_RANK = 6


def is_at_hand(x: Array, **parameters: Any) -> bool:
    """Whether a look at a small result of `x` is cheap: it is concrete, on the CPU, and has elements."""
    tensor = x._value
    return (
        type(tensor) is EagerTensor and tf.executing_eagerly() and tensor.device.endswith("CPU:0") and 0 not in x.shape
    )


def are_at_hand(*arrays: Array) -> bool:
    return all(map(is_at_hand, arrays))


def has_positive_divisors(x1: Array, x2: Array) -> bool:
    return is_at_hand(x2) and bool(shared_values(x2._native()).min() > 0)


def has_short_shifts(x1: Array, x2: Array) -> bool:
    counts = shared_values(x2._native()) if is_at_hand(x2) else None
    return counts is not None and bool(counts.min() >= 0 and counts.max() < 8 * counts.itemsize)


def has_that_diagonal(x: Array, *, offset: int) -> bool:
    return is_at_hand(x) and -x.shape[-2] < offset < x.shape[-1] and x.dtype.name not in ("uint16", "uint32", "uint64")


def is_a_band(x: Array, *, k: int, lower: bool) -> bool:
    """Whether the triangle includes the main diagonal, and ends within the matrices."""
    return is_at_hand(x) and (0 <= k <= x.shape[-1] if lower else 0 <= -k <= x.shape[-2])


def gives_numbers(x: Array, *, dtype: tf.DType, length: int) -> bool:
    return is_at_hand(x) and (dtype.is_integer or dtype.is_floating)


def _has_normal(extreme: Kernel) -> Kernel:
    def condition(x: Array, *, axis: int) -> bool:
        # Where the extreme is a normal number, no NaN is present and no subnormal can win.
        # The kernel starts from the last finite number, and so cannot find that one.
        if not is_at_hand(x) or x.ndim > _MAX_RANK:
            return False
        found = shared_values(extreme(input=x._native(), axis=layout.reduced_axes(axis)))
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


def remainder(x1: Array, x2: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    rest = KERNELS["remainder"](x1._native(), x2._native())
    # The op is wrong about the sign of a zero, and it flushes a subnormal to zero.
    is_right = (np.abs(shared_values(rest)) >= np.finfo(rest.dtype.as_numpy_dtype).smallest_normal).all()
    return TensorFlowArray(rest) if is_right and not could_possibly_record() else kernel(x1, x2)


def diagonal(x: tf.Tensor, *, offset: int) -> tf.Tensor:
    return raw.MatrixDiagPartV3(input=x, k=indices(offset, np.int32), padding_value=scalar(0, x.dtype))


def triangle(x: tf.Tensor, *, k: int, lower: bool) -> tf.Tensor:
    return raw.MatrixBandPart(input=x, num_lower=indices(-1 if lower else -k), num_upper=indices(k if lower else -1))


def reinterpret(x: tf.Tensor, *, dtype: tf.DType, length: int) -> tf.Tensor:
    *leading, own = static_shape(x)
    grouped = layout.reshape(x, (*leading, length, own // length)) if length < own else x
    return layout.reshape(raw.Bitcast(input=grouped, type=dtype), (*leading, length))


def mean(x: tf.Tensor, *, axes: tuple[int, ...], keepdims: bool) -> tf.Tensor:
    return raw.Mean(input=x, axis=layout.reduced_axes(axes), keep_dims=keepdims)


def count(bins: tf.Tensor, *, length: int) -> tf.Tensor:
    return raw.DenseBincount(input=bins, size=indices(length), weights=indices(()))


def distinct(x: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    return kernel(TensorFlowArray(raw.Unique(x=x._native()).y))


def pad_constant(x: tf.Tensor, *, widths: tuple[tuple[int, int], ...], value: float) -> tf.Tensor:
    return raw.PadV2(input=x, paddings=widths, constant_values=scalar(value, x.dtype))
