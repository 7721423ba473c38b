"""TensorFlow's tensors, dtypes and devices."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from xp_keras._array.backend import BoxedArrays, BoxedKernels
from xp_keras._array.ownership import unboxed
from xp_keras._backends.default_float import WithChosenFloat
from xp_keras._backends.tensorflow import layout
from xp_keras._backends.tensorflow.barriers import placing_barriers
from xp_keras._backends.tensorflow.composite import TensorFlowArray
from xp_keras._backends.tensorflow.devices import TensorFlowDevices, device_for, on, placed
from xp_keras._backends.tensorflow.effects import noting_effects
from xp_keras._backends.tensorflow.hooks import (
    EagerTensor,
    copied,
    could_possibly_record,
    shared_values,
    should_record_backprop,
    static_shape,
)
from xp_keras._backends.tensorflow.kernels import KERNELS
from xp_keras._backends.tensorflow.rules import RULES
from xp_keras._backends.tensorflow.sparse import SparseTensorFormat
from xp_keras._backends.tensorflow.tapes import TAPES, on_this_thread
from xp_keras._backends.tensorflow.transformations import TensorFlowTransformations
from xp_keras._core.backend import Backend, Compiler, Program, Tracing
from xp_keras._core.dtypes import BITS
from xp_keras._core.errors import error, no_values
from xp_keras._core.typing import Array, Device, Dim, DType, Kernel, Scalar, Shape

# The first op on an imported buffer that is not aligned to this aborts the process.
_ALIGNMENT = 64
_SPARSE, _DEVICES = SparseTensorFormat(), TensorFlowDevices()


def _is_concrete(x: Array) -> bool:
    return type(x._value) is EagerTensor and tf.executing_eagerly()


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
            shared = TensorFlowArray(tf.experimental.dlpack.from_dlpack(array.__dlpack__()))
            if (asked := device or _DEVICES.default()) != _DEVICES.of(shared):
                raise error(BufferError, f"TensorFlow shares memory only on CPU:0, not on {asked}. Pass copy=None.")
            return shared
        with on(device):
            return TensorFlowArray(tf.constant(array.view(array.dtype.name)))

    def to_host(self, x: Array) -> NDArray[Any]:
        if not _is_concrete(x):
            raise no_values()
        values = np.asarray(shared_values(x._native())).view()
        values.flags.writeable = False
        return values

    def full(self, shape: Shape, value: Scalar, dtype: DType, device: Device) -> Array:
        with on(device):
            if not shape:
                return TensorFlowArray(layout.constant(value, dtype))
            return TensorFlowArray(
                layout.raw.Fill(dims=layout.indices(unboxed(shape)), value=layout.scalar(value, dtype))
            )

    def iota(self, length: Dim, device: Device) -> Array:
        start, limit, delta = map(layout.indices, (0, unboxed(length), 1))
        with on(device):
            return TensorFlowArray(layout.raw.Range(start=start, limit=limit, delta=delta))

    def scalar(self, value: Scalar, dtype: DType, like: Array) -> Array:
        device = device_for([like])
        return TensorFlowArray(layout.scalar(value, dtype)) if device is None else self.full((), value, dtype, device)


class TensorFlowTracing(Tracing):
    has_unknown_lengths = True
    noting_effects = staticmethod(noting_effects)

    def is_concrete(self, x: Array) -> bool:
        return _is_concrete(x)

    def hides_values(self) -> bool:
        return not tf.executing_eagerly()

    def is_differentiated(self, x: Array) -> bool:
        return bool(should_record_backprop([x._native()]))

    def scope(self) -> object:
        return None if tf.executing_eagerly() else tf.compat.v1.get_default_graph()

    def bounds(self, x: Array) -> tuple[int, int] | None:
        values = tf.get_static_value(x._native())
        return None if values is None else (int(values.min()), int(values.max()) + 1)

    def unknown_size(self, x: Array, axes: tuple[int, ...]) -> Array:
        shape = layout.dynamic_shape(x._native())
        return TensorFlowArray(math.prod([shape[axis] for axis in axes[1:]], start=shape[axes[0]]))


def _undoing(run: Kernel, variables: Sequence[tf.Variable]) -> Kernel:
    """After a failed check the plain call makes the assignments, so those of the graph must not count."""

    def undoing(*arrays: Array) -> Any:
        before = [each.read_value() for each in variables]
        outputs = run(*arrays)
        for each, values in zip(variables, before, strict=True) if outputs[-1] else ():
            each.assign(values)
        return outputs

    return undoing


class TensorFlowCompiler(Compiler):
    is_reading_python = staticmethod(lambda: bool(TAPES) or not tf.executing_eagerly())

    def signature(self, arrays: Sequence[Array]) -> Hashable:
        # A tape cannot leave a compiled loop, and takes zeros back from an unused output, which may give NaN.
        if not tf.executing_eagerly() or could_possibly_record() or TAPES or any(map(_SPARSE.holds, arrays)):
            return None
        return _DTYPES.default_float(), *[(static_shape(x._value), x.dtype) for x in arrays]

    def compile(self, program: Program, examples: Sequence[Array]) -> Kernel:
        def of_tensors(*tensors: tf.Tensor) -> list[tf.Tensor]:
            with placing_barriers():
                return [tf.convert_to_tensor(x) for x in program(*map(TensorFlowArray, tensors))]

        specs = [tf.TensorSpec(x.shape, x.dtype) for x in examples]
        compiled = tf.function(of_tensors, autograph=False, jit_compile=True).get_concrete_function(*specs)
        run = placed(lambda *arrays: tuple(map(TensorFlowArray, compiled(*unboxed(arrays)))))
        # Such an op has an input for the variable, and no output.
        assigns = any([not op.outputs and op.type != "NoOp" for op in compiled.graph.get_operations()])
        return _undoing(run, compiled.variables) if program.has_flag and assigns else run


class TensorFlowKernels(BoxedKernels):
    def adapt(self, kernel: Kernel) -> Kernel:
        return placed(on_this_thread(super().adapt(kernel)))

    def fuse(self, kernel: Kernel, primitive: str) -> Kernel:
        return placed(kernel)


_DTYPES = WithChosenFloat({name: tf.as_dtype(name) for name in BITS})


def set_default_dtype(dtype: DType, /) -> None:
    """Choose float32 or float64 as this namespace's default float, for the whole process.

    The default complex dtype follows. TensorFlow's own defaults stay as they are.
    """
    _DTYPES.choose(TensorFlowArray._xp, dtype)


BACKEND = Backend(
    "TensorFlow",
    _DTYPES,
    TensorFlowArrays(_SPARSE),
    TensorFlowKernels(TensorFlowArray, KERNELS | {"copy": copied}, reports_singular=False),
    RULES,
    _DEVICES,
    TensorFlowTracing(),
    TensorFlowCompiler(),
    _SPARSE,
    TensorFlowTransformations(),
)
