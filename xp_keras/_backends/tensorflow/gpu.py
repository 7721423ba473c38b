"""Steps that TensorFlow would send from a GPU to the host. There it computes with integers only in int64."""

import tensorflow as tf

from xp_keras import _primitives as prims
from xp_keras._backends.tensorflow import layout
from xp_keras._backends.tensorflow.layout import raw, reduced_axes
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._derived.floats import order_keys


def is_on_gpu(x: tf.Tensor) -> bool:
    return "GPU" in x.device


def summing_in_int64(kernel: Kernel) -> Kernel:
    def total(x: tf.Tensor, axes: tuple[int, ...], keepdims: bool) -> tf.Tensor:
        if not (x.dtype.is_integer and is_on_gpu(x)):
            return kernel(x, axes, keepdims)
        return tf.cast(kernel(tf.cast(x, tf.int64), axes, keepdims), x.dtype)

    return total


def position_of(op: Kernel) -> Kernel:
    """Wrap ArgMax or ArgMin. On a GPU they take no integers, but they do take a mask of the extremes."""
    plain, first_true = layout.position_along(op), layout.position_along(raw.ArgMax)

    def position(x: tf.Tensor, axis: int) -> tf.Tensor:
        if not (x.dtype.is_integer and is_on_gpu(x)) or len(x.shape) > layout.BROADCAST_RANK:
            return plain(x, axis)
        keys = tf.cast(x, tf.int64)
        if x.dtype == tf.uint64:
            keys = raw.BitwiseXor(x=keys, y=layout.scalar(tf.int64.min, tf.int64))
        keys = keys if op is raw.ArgMax else raw.Invert(x=keys)
        return first_true(raw.Equal(x=keys, y=raw.Max(input=keys, axis=reduced_axes(axis), keep_dims=True)), axis)

    return position


def argmax_by_keys(x: Array, *, axis: int, xp: Namespace) -> Array:
    return prims.argmax(xp, order_keys(xp, x, in_int64=is_on_gpu(x._value)), axis=axis)


def argmin_by_keys(x: Array, *, axis: int, xp: Namespace) -> Array:
    return prims.argmin(xp, order_keys(xp, x, nan_first=True, in_int64=is_on_gpu(x._value)), axis=axis)
