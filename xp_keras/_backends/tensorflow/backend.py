"""TensorFlow's tensors, dtypes and devices."""

import functools
import math
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from xp_keras._array.backend import BoxedArrays, BoxedKernels
from xp_keras._array.ownership import unboxed
from xp_keras._backends.tensorflow import layout
from xp_keras._backends.tensorflow.composite import TensorFlowArray
from xp_keras._backends.tensorflow.hooks import EagerTensor, copied, shared_values, static_shape
from xp_keras._backends.tensorflow.kernels import KERNELS
from xp_keras._backends.tensorflow.rules import RULES
from xp_keras._backends.tensorflow.sparse import SparseTensorFormat
from xp_keras._core.backend import Backend, Compiler, Devices, Dtypes, Tracing
from xp_keras._core.dtypes import BITS
from xp_keras._core.errors import error, no_values
from xp_keras._core.trees import FlatOutputs
from xp_keras._core.typing import Array, Device, Dim, DType, Kernel, Scalar, Shape

# The first op on an imported buffer that is not aligned to this aborts the process.
_ALIGNMENT = 64
_SPARSE = SparseTensorFormat()


@functools.lru_cache(maxsize=64)
def _short_name(device: str) -> str:
    spec = tf.DeviceSpec.from_string(device)
    return f"{spec.device_type}:{spec.device_index or 0}"


def _is_concrete(x: Array) -> bool:
    return type(x._value) is EagerTensor and tf.executing_eagerly()


def _on(device: Device) -> AbstractContextManager[object]:
    return nullcontext() if device is None else tf.device(device)


class TensorFlowArrays(BoxedArrays):
    array_type = TensorFlowArray
    size_of = staticmethod(lambda x: math.prod(static_shape(x._value)))

    def adopt(self, x: object) -> Array | None:
        if type(x) is TensorFlowArray:
            return x
        if type(x) is EagerTensor:
            # Inside a trace the tensor is captured, so that the array belongs to that trace.
            return TensorFlowArray(x if tf.executing_eagerly() else tf.identity(x))
        return (
            TensorFlowArray(tf.convert_to_tensor(x)) if isinstance(x, (tf.Tensor, tf.Variable)) else self.adopt_other(x)
        )

    def from_host(self, array: NDArray[Any], device: Device, copy: bool | None) -> Array:
        if copy is False:
            flags = array.flags
            if (
                array.ctypes.data % _ALIGNMENT
                or not (flags.c_contiguous and flags.writeable)
                or array.dtype.kind == "V"
            ):
                raise error(
                    BufferError,
                    "TensorFlow shares only writable, C-ordered memory aligned to 64 bytes. Pass copy=None.",
                )
            return TensorFlowArray(tf.experimental.dlpack.from_dlpack(array.__dlpack__()))
        with _on(device):
            return TensorFlowArray(tf.constant(array.view(array.dtype.name)))

    def to_host(self, x: Array) -> NDArray[Any]:
        if not _is_concrete(x):
            raise no_values()
        values = np.asarray(shared_values(x._native())).view()
        values.flags.writeable = False
        return values

    def full(self, shape: Shape, value: Scalar, dtype: DType, device: Device) -> Array:
        with _on(device):
            if not shape:
                return TensorFlowArray(layout.constant(value, dtype))
            return TensorFlowArray(
                layout.raw.Fill(dims=layout.indices(unboxed(shape)), value=layout.scalar(value, dtype))
            )

    def iota(self, length: Dim, device: Device) -> Array:
        start, limit, delta = map(layout.indices, (0, unboxed(length), 1))
        with _on(device):
            return TensorFlowArray(layout.raw.Range(start=start, limit=limit, delta=delta))

    def scalar(self, value: Scalar, dtype: DType, like: Array) -> Array:
        return TensorFlowArray(layout.scalar(value, dtype))


class TensorFlowDevices(Devices):
    def available(self) -> tuple[Device, ...]:
        names = [_short_name(device.name) for device in tf.config.list_logical_devices()]
        # TensorFlow places new tensors on the first GPU, if there is one.
        return tuple(sorted(names, key=lambda name: not name.startswith("GPU")))

    def of(self, x: Array) -> Device:
        name = x._value.device
        return _short_name(name) if name else self.default()

    def check(self, device: Device) -> Device:
        if isinstance(device, str) and device.count(":"):
            device = _short_name(device.upper() if device.count(":") == 1 else device)
        return super().check("CPU:0" if device == "cpu" else device)

    def move(self, x: Array, device: Device) -> Array:
        if self.of(x) == device:
            return x
        with tf.device(device):
            return TensorFlowArray(tf.identity(x._native()))


class TensorFlowTracing(Tracing):
    has_unknown_lengths = True

    def is_concrete(self, x: Array) -> bool:
        return _is_concrete(x)

    def unknown_size(self, x: Array, axes: tuple[int, ...]) -> Array:
        shape = layout.dynamic_shape(x._native())
        return TensorFlowArray(math.prod([shape[axis] for axis in axes[1:]], start=shape[axes[0]]))


class TensorFlowCompiler(Compiler):
    is_reading_python = staticmethod(lambda: not tf.executing_eagerly())

    def can_compile(self, arrays: Sequence[Array]) -> bool:
        return tf.executing_eagerly() and not any(map(_SPARSE.holds, arrays))

    def compile(self, function: Kernel, examples: Sequence[Array], *, narrow: bool, to_host: bool) -> Kernel:
        flat = FlatOutputs(function, tf.is_tensor)

        def of_tensors(*tensors: tf.Tensor) -> list[tf.Tensor]:
            return [tf.convert_to_tensor(x) for x in flat.trace(*map(TensorFlowArray, tensors))]

        specs = [tf.TensorSpec(x.shape, x.dtype) for x in examples]
        compiled = tf.function(of_tensors, autograph=False, jit_compile=True).get_concrete_function(*specs)
        return lambda *arrays: flat.restore(map(TensorFlowArray, compiled(*unboxed(arrays))))


BACKEND = Backend(
    "TensorFlow",
    Dtypes({name: tf.as_dtype(name) for name in BITS}),
    TensorFlowArrays(_SPARSE),
    BoxedKernels(TensorFlowArray, KERNELS | {"copy": copied}, reports_singular=False),
    RULES,
    TensorFlowDevices(),
    TensorFlowTracing(),
    TensorFlowCompiler(),
    _SPARSE,
)
