"""What we use of TensorFlow that is private to it."""

from typing import Any

import tensorflow as tf
from tensorflow.python.eager.context import context
from tensorflow.python.eager.forwardprop_util import pack_tangents
from tensorflow.python.eager.record import could_possibly_record, record_operation, stop_recording
from tensorflow.python.framework.composite_tensor_gradient import CompositeTensorGradient
from tensorflow.python.framework.ops import EagerTensor
from tensorflow.python.framework.type_spec import BatchableTypeSpec
from tensorflow.python.framework.type_spec_registry import register
from tensorflow.python.types.internal import NativeObject

from xp_keras._core.errors import TracingError, error

__all__ = [
    "BatchableTypeSpec",
    "CompositeTensorGradient",
    "EagerTensor",
    "NativeObject",
    "could_possibly_record",
    "pack_tangents",
    "record_operation",
    "register",
    "stop_recording",
]


def is_in_device_scope() -> bool:
    return bool(context().device_name)


def shared_values(tensor: tf.Tensor) -> Any:
    """Return an eager tensor's values without the copy that `numpy()` makes."""
    return tensor._numpy()


def copied(tensor: tf.Tensor) -> tf.Tensor:
    """Return a tensor with memory of its own, since an imported one changes with the buffer that it shares."""
    if not tf.executing_eagerly():
        return tf.identity(tensor)
    # DeepCopy has no gradient, so a tape sees an identity in its place.
    with stop_recording():
        copy = tf.raw_ops.DeepCopy(x=tensor)
    record_operation("Identity", [copy], [tensor], lambda gradient: [gradient])
    return copy


def static_shape(tensor: tf.Tensor) -> Any:
    """Return the shape as a tuple, ten times as fast as through `TensorShape`."""
    shape = tensor._shape_tuple()
    if shape is None:
        raise error(TracingError, "the tensor's rank is unknown. Declare it with tf.ensure_shape or a TensorSpec.")
    return shape
