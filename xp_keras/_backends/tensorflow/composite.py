"""The array class as TensorFlow sees it."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from xp_keras._array.array import WrappedArray
from xp_keras._backends.tensorflow.hooks import (
    BatchableTypeSpec,
    CompositeTensorGradient,
    EagerTensor,
    NativeObject,
    could_possibly_record,
    register,
    should_record_backprop,
    static_shape,
)
from xp_keras._backends.tensorflow.tapes import TAPES, check_thread
from xp_keras._core.backend import DLPACK_CUDA
from xp_keras._core.errors import TracingError
from xp_keras._core.transformations import is_in_grad, lost_gradient


class Shape(tuple[Any, ...]):
    """A tuple, as the standard asks, that also answers `TensorShape`'s attributes, as Keras asks."""

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(tf.TensorShape(list(self)), name)


class _Gradient(CompositeTensorGradient):  # type: ignore[misc]
    def get_gradient_components(self, value: TensorFlowArray) -> tf.Tensor:
        return value._native()

    def replace_gradient_components(self, value: TensorFlowArray, component_grads: Any) -> TensorFlowArray | None:
        return None if component_grads is None else TensorFlowArray(tf.convert_to_tensor(component_grads))


class TensorFlowArray(WrappedArray, tf.__internal__.CompositeTensor, NativeObject):  # type: ignore[misc]
    """An array that holds a `tf.Tensor`. `NativeObject` makes `tf.is_tensor` true."""

    __composite_gradient__ = _Gradient()
    _library = "tensorflow"

    @property
    def shape(self) -> Shape:
        return Shape(static_shape(self._value))

    @property
    def ndim(self) -> int:
        return len(static_shape(self._value))

    @property
    def _type_spec(self) -> ArraySpec:
        return ArraySpec(self._value.shape, self.dtype)

    def _shape_invariant_to_type_spec(self, shape: tf.TensorShape) -> ArraySpec:
        return ArraySpec(shape, self.dtype)

    def _is_from_this_trace(self) -> bool:
        if isinstance(self._value, EagerTensor):
            return bool(tf.executing_eagerly())
        return self._value.graph is tf.compat.v1.get_default_graph()

    def _is_being_recorded(self) -> bool:
        return bool(could_possibly_record())

    def _has_gradient(self) -> bool:
        """Under the user's own tape it gives its values away, as a tensor does."""
        return is_in_grad() and bool(should_record_backprop([self._native()]))

    def _check_export(self, kind: type[Exception]) -> None:
        xp = self._xp  # An error takes the backend from here.
        if self._has_gradient() and xp._backend.tracing.is_concrete(self):
            raise lost_gradient(kind)

    def __float__(self) -> float:
        self._check_export(TracingError)
        return super().__float__()

    def __complex__(self) -> complex:
        self._check_export(TracingError)
        return super().__complex__()

    def __tf_tensor__(self, dtype: tf.DType | None = None, name: str | None = None) -> tf.Tensor:
        if TAPES:
            check_thread([self._native()])
        return tf.convert_to_tensor(self._native(), dtype=dtype, name=name)

    def __dlpack_device__(self) -> tuple[int, int]:
        kind, _, index = self.device.partition(":")
        return (DLPACK_CUDA, int(index)) if kind == "GPU" else super().__dlpack_device__()

    def _export(self, **options: Any) -> Any:
        device = self.__dlpack_device__()
        if device[0] == DLPACK_CUDA and options["dl_device"] in (None, device):
            tensor = self._native()
            return tf.experimental.dlpack.to_dlpack(
                tensor if options["copy"] is False else tf.raw_ops.DeepCopy(x=tensor)
            )
        return super()._export(**options)

    def get_shape(self) -> tf.TensorShape:
        """Return the shape as TensorFlow's own functions expect it."""
        return self._value.shape

    def numpy(self) -> Any:
        """Return a copy of the values, as `tf.Tensor.numpy` does."""
        return self._host().copy()[()]


@register("xp_keras.ArraySpec")
class ArraySpec(BatchableTypeSpec):  # type: ignore[misc]
    """What `tf.function`, `tf.data` and SavedModel record of an array. Saved models hold its registered name."""

    value_type = TensorFlowArray

    def __init__(self, shape: Any, dtype: tf.DType) -> None:
        self.shape, self.dtype = tf.TensorShape(shape), dtype

    def _serialize(self) -> tuple[tf.TensorShape, tf.DType]:
        return self.shape, self.dtype

    @property
    def _component_specs(self) -> tf.TensorSpec:
        return tf.TensorSpec(self.shape, self.dtype)

    def _to_components(self, value: Any) -> tf.Tensor:
        return tf.convert_to_tensor(value)

    def _from_components(self, components: tf.Tensor) -> TensorFlowArray:
        return TensorFlowArray(components)

    def _batch(self, batch_size: int | None) -> ArraySpec:
        return ArraySpec(tf.TensorShape([batch_size]).concatenate(self.shape), self.dtype)

    def _unbatch(self) -> ArraySpec:
        return ArraySpec(self.shape[1:], self.dtype)

    def _to_legacy_output_types(self) -> tf.DType:
        return self.dtype

    def _to_legacy_output_shapes(self) -> tf.TensorShape:
        return self.shape

    def _to_legacy_output_classes(self) -> type:
        return TensorFlowArray
