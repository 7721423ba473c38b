"""TensorFlow's kernels for shapes and slices, at any rank.

Beyond a kernel's limit on the rank, each axis is handled in turn in a three-dimensional view.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from xp_keras._backends.tensorflow.hooks import static_shape
from xp_keras._core.shapes import broadcast_lengths, is_known
from xp_keras._core.typing import Kernel, Scalar, Shape

raw = tf.raw_ops
BROADCAST_RANK = 5
_SLICE_RANK = 7


@functools.lru_cache(maxsize=1024)
def _cached_indices(values: int | tuple[int, ...], dtype: type) -> tf.Tensor:
    return tf.constant(np.array(values, dtype))


def indices(values: Any, dtype: type = np.int64) -> tf.Tensor:
    """Return a length or an axis, or a tuple of them, as a tensor. Making one costs as much as an op."""
    if isinstance(values, int) or (isinstance(values, tuple) and is_known(*values)):
        return _cached_indices(values, dtype) if tf.executing_eagerly() else tf.constant(values, dtype)
    if isinstance(values, tuple):
        return tf.stack([indices(value, dtype) for value in values])
    return tf.cast(values, dtype)


def reduced_axes(axes: int | tuple[int, ...]) -> tf.Tensor:
    # In forward mode, or where a length is unknown, a reduction's gradient takes only int32.
    return indices(axes, np.int32)


def constant(value: Scalar, dtype: tf.DType) -> tf.Tensor:
    # From a Python number, TensorFlow would pass through float32 and confuse 0.0 with -0.0.
    return tf.constant(np.array(value, dtype.as_numpy_dtype))


@functools.lru_cache(maxsize=256)
def _cached_constant(value: Scalar, dtype: tf.DType, spelling: str) -> tf.Tensor:
    """Share a constant; `spelling` tells the two zeros apart."""
    return constant(value, dtype)


def scalar(value: Scalar, dtype: tf.DType) -> tf.Tensor:
    if tf.executing_eagerly():
        return _cached_constant(value, dtype, "" if value and not isinstance(value, complex) else repr(value))
    return constant(value, dtype)


def dynamic_shape(x: tf.Tensor) -> Shape:
    shape = static_shape(x)
    if None not in shape:
        return shape  # type: ignore[no-any-return]
    lengths = tf.shape(x, tf.int64)
    return tuple(lengths[axis] if length is None else length for axis, length in enumerate(shape))


def reshape(x: tf.Tensor, shape: Shape) -> tf.Tensor:
    return raw.Reshape(tensor=x, shape=indices(shape))


def around_axis(x: tf.Tensor, axis: int, function: Callable[[tf.Tensor], tf.Tensor]) -> tf.Tensor:
    """Apply `function` to the middle axis of `x` seen as (before, axis, after). It may drop or resize that axis."""
    shape = dynamic_shape(x)
    before, after = shape[:axis], shape[axis + 1 :]
    result = function(reshape(x, (math.prod(before), shape[axis], math.prod(after))))
    return reshape(result, (*before, *dynamic_shape(result)[1:-1], *after))


def broadcast_to(x: tf.Tensor, shape: Shape) -> tf.Tensor:
    own = static_shape(x)
    if is_known(*shape) and own == shape:
        return x
    if len(shape) <= BROADCAST_RANK:
        return raw.BroadcastTo(input=x, shape=indices(shape))
    x = reshape(x, (1,) * (len(shape) - len(own)) + dynamic_shape(x))
    for axis, length in enumerate(shape):
        if not is_known(length) or static_shape(x)[axis] != length:
            x = around_axis(x, axis, functools.partial(_stretch_middle, length=length))
    return x


def _stretch_middle(x: tf.Tensor, length: Any) -> tf.Tensor:
    before, _, after = dynamic_shape(x)
    return broadcast_to(x, (before, length, after))


def broadcast_together(*tensors: tf.Tensor, trailing: int = 0) -> Sequence[tf.Tensor]:
    """Broadcast all but the `trailing` axes, if there are more than a kernel can do by itself."""
    for x in tensors:
        if len(static_shape(x)) > BROADCAST_RANK:
            shapes = [dynamic_shape(each) for each in tensors]
            common = broadcast_lengths(*[shape[: len(shape) - trailing] for shape in shapes])
            return [
                broadcast_to(each, common + shape[len(shape) - trailing :])
                for each, shape in zip(tensors, shapes, strict=True)
            ]
    return tensors


def broadcasting(op: Kernel) -> Kernel:
    """Wrap a binary op whose arguments are called x and y."""

    def kernel(x1: tf.Tensor, x2: tf.Tensor) -> tf.Tensor:
        x1, x2 = broadcast_together(x1, x2)
        return op(x=x1, y=x2)

    return kernel


def where(x1: tf.Tensor, x2: tf.Tensor, condition: tf.Tensor) -> tf.Tensor:
    condition, x1, x2 = broadcast_together(condition, x1, x2)
    if len(static_shape(x1)) > BROADCAST_RANK:
        flat = [reshape(x, (-1,)) for x in (x1, x2, condition)]
        return reshape(where(*flat), dynamic_shape(x1))
    return raw.SelectV2(condition=condition, t=x1, e=x2)


def flip(x: tf.Tensor, axes: tuple[int, ...]) -> tf.Tensor:
    if len(static_shape(x)) <= _SLICE_RANK:
        return raw.ReverseV2(tensor=x, axis=indices(axes))
    for axis in axes:
        x = around_axis(x, axis, functools.partial(flip, axes=(1,)))
    return x


def strided_slice(x: tf.Tensor, key: tuple[Any, ...]) -> tf.Tensor:
    if not key:
        return x
    if len(key) > _SLICE_RANK:
        for axis in reversed(range(len(key))):
            x = around_axis(x, axis, functools.partial(strided_slice, key=(slice(None), key[axis], slice(None))))
        return x
    begin, end, strides = [], [], []
    open_ends = picked = 0
    for axis, entry in enumerate(key):
        if type(entry) is int:
            picked |= 1 << axis
            entry = slice(entry, entry + 1)  # noqa: PLW2901
        open_ends |= (entry.stop is None) << axis
        begin.append(0 if entry.start is None else entry.start)
        end.append(0 if entry.stop is None else entry.stop)
        strides.append(entry.step or 1)
    return raw.StridedSlice(
        input=x,
        begin=indices(tuple(begin)),
        end=indices(tuple(end)),
        strides=indices(tuple(strides)),
        end_mask=open_ends,
        shrink_axis_mask=picked,
    )


def overwrite(x: tf.Tensor, block: tf.Tensor, shape: Shape, key: tuple[slice, ...]) -> tf.Tensor:
    begin, end, strides = (indices(tuple([getattr(each, part) for each in key])) for part in ("start", "stop", "step"))
    written = raw.TensorStridedSliceUpdate(input=reshape(x, shape), begin=begin, end=end, strides=strides, value=block)
    return reshape(written, static_shape(x))


def permute_dims(x: tf.Tensor, axes: tuple[int, ...]) -> tf.Tensor:
    return raw.Transpose(x=x, perm=indices(axes))


def on_last_axis(x: tf.Tensor, axis: int, function: Callable[[tf.Tensor], tf.Tensor]) -> tf.Tensor:
    """Apply a `function` that works along the last axis to `axis`."""
    order = list(range(len(static_shape(x))))
    if axis == order[-1]:
        return function(x)
    order[axis], order[-1] = order[-1], order[axis]
    return permute_dims(function(permute_dims(x, tuple(order))), tuple(order))


def position_along(op: Kernel) -> Kernel:
    """Wrap ArgMax or ArgMin."""

    def kernel(x: tf.Tensor, axis: int) -> tf.Tensor:
        if len(static_shape(x)) > _SLICE_RANK:
            return around_axis(x, axis, functools.partial(kernel, axis=1))
        return op(input=x, dimension=indices(axis))

    return kernel
