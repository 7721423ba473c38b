"""What we use of TensorFlow that is private to it."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf
from tensorflow.compiler.tf2xla.ops.gen_xla_ops import xla_reduce_precision
from tensorflow.python.eager.context import context
from tensorflow.python.eager.forwardprop_util import pack_tangents
from tensorflow.python.eager.record import (
    could_possibly_record,
    record_operation,
    should_record_backprop,
    stop_recording,
)
from tensorflow.python.eager.tape import pop_tape, push_tape
from tensorflow.python.framework.composite_tensor_gradient import CompositeTensorGradient
from tensorflow.python.framework.op_callbacks import add_op_callback, remove_op_callback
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
    "add_op_callback",
    "could_possibly_record",
    "pack_tangents",
    "record_operation",
    "register",
    "remove_op_callback",
    "should_record_backprop",
    "stop_recording",
    "xla_reduce_precision",
]


def is_in_device_scope() -> bool:
    return bool(context().device_name)


def function_named(name: str) -> Any:
    """Return the definition of a traced function, or None if that is the name of none."""
    return context().get_function_def(name) if name and context().has_function(name) else None


def is_recorded_by(tape: tf.GradientTape, tensors: Sequence[tf.Tensor]) -> bool:
    """Whether a tape of another thread follows one of the tensors. Asking needs it on this thread's stack."""
    if (inner := tape._tape) is None or could_possibly_record():
        return False
    push_tape(inner)
    try:
        return bool(should_record_backprop(list(tensors)))
    finally:
        pop_tape(inner)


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


def function_of(graph: Any) -> Any:
    """Return the graph of the `tf.function` that holds this one, if it is the body of a loop or a branch."""
    while getattr(graph, "is_control_flow_graph", False):
        graph = graph.outer_graph
    return graph
