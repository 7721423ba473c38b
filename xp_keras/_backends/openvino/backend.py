"""OpenVINO's tensors, nodes and dtypes."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import openvino as ov
from numpy.typing import NDArray

from xp_keras._array.backend import BoxedArrays, BoxedKernels
from xp_keras._array.ownership import unboxed
from xp_keras._backends.default_float import WithChosenFloat
from xp_keras._backends.openvino import tally, terms, tracing
from xp_keras._backends.openvino.array import OpenVinoArray
from xp_keras._backends.openvino.bounds import count
from xp_keras._backends.openvino.compiling import CompiledFunction
from xp_keras._backends.openvino.eager import merge_axes
from xp_keras._backends.openvino.kernels import KERNELS
from xp_keras._backends.openvino.lowering import result_name
from xp_keras._backends.openvino.rules import RULES
from xp_keras._backends.openvino.runtime import as_tensor, execute_elementwise, tensor_values
from xp_keras._backends.openvino.tracing import Traced, is_traced
from xp_keras._core.backend import Backend, Compiler, Devices, Tracing
from xp_keras._core.dtypes import BITS, COMPLEX
from xp_keras._core.errors import UnsupportedError, error, no_values
from xp_keras._core.libraries import held_by_keras
from xp_keras._core.shapes import is_known
from xp_keras._core.typing import Array, Device, Dim, DType, Kernel, Scalar, Shape
from xp_keras._primitives.primitive import PRIMITIVES


class OpenVinoDtypes(WithChosenFloat):
    has_float64 = False


class OpenVinoArrays(BoxedArrays):
    array_type = OpenVinoArray

    def adopt(self, x: object) -> Array | None:
        if type(x) is OpenVinoArray:
            return x
        if isinstance(x, ov.Tensor):
            return OpenVinoArray(tensor_values(x))
        if isinstance(x, ov.Node):
            if x.get_output_size() != 1:
                raise error(TypeError, f"the node has {x.get_output_size()} outputs. Choose one with node.output(i).")
            x = x.output(0)
        elif isinstance(x, ov.ConstOutput):
            x = x.get_node().output(x.get_index())
        return OpenVinoArray(Traced.of_output(x)) if isinstance(x, ov.Output) else self.adopt_other(x)

    def adopt_other(self, x: object) -> Array | None:
        held = held_by_keras(x)
        # Keras keeps its weights, and the tensors that it makes from data, in constant nodes.
        if isinstance(held, ov.Output) and held.get_node().get_type_name() == "Constant":
            return OpenVinoArray(tensor_values(held.get_node().get_tensor_view()).copy())
        return super().adopt_other(x)

    def unwrap(self, x: Array) -> Any:
        value = x._native()
        if type(value) is Traced:
            return value.output()
        if value.dtype.name in COMPLEX:
            raise error(UnsupportedError, "ov.Tensor has no complex type. Use to_numpy, or unwrap the parts.")
        return as_tensor(value)

    def from_host(self, array: NDArray[Any], device: Device, copy: bool | None) -> Array:
        # By name, because ov.Tensor rejects the second of two C types that are equally wide.
        array = array.view(array.dtype.name)
        return OpenVinoArray(np.array(array) if copy else array)

    def to_host(self, x: Array) -> NDArray[Any]:
        if type(x._native()) is Traced:
            raise no_values()
        return x._native()  # type: ignore[no-any-return]

    def full(self, shape: Shape, value: Scalar, dtype: DType, device: Device) -> Array:
        if is_known(*shape):
            return OpenVinoArray(np.full(shape, value, dtype))
        return OpenVinoArray(KERNELS["broadcast_to"](np.array(value, dtype), shape=unboxed(shape)))

    def iota(self, length: Dim, device: Device) -> Array:
        if is_known(length):
            return OpenVinoArray(np.arange(length, dtype=np.int64))
        limit = length._native()
        return OpenVinoArray(Traced(terms.iota(limit.term), "int64", (0, max(limit.bounds[1], 0))))

    def scalar(self, value: Scalar, dtype: DType, like: Array) -> Array:
        return OpenVinoArray(np.array(value, dtype))


class OpenVinoDevices(Devices):
    def check(self, device: Device) -> Device:
        return super().check("cpu" if device == "CPU" else device)


class OpenVinoTracing(Tracing):
    has_unknown_lengths = True

    def is_concrete(self, x: Array) -> bool:
        return type(x._native()) is not Traced

    def unknown_size(self, x: Array, axes: tuple[int, ...]) -> Array:
        term = x._native().term
        lengths = sorted((term.length(axis) for axis in axes), key=is_known)
        return OpenVinoArray(Traced(math.prod(lengths[1:], start=lengths[0]), "int64", (0, count(x.shape, axes))))

    def index_arithmetic(self) -> AbstractContextManager[object]:
        return tracing.index_arithmetic()


class OpenVinoCompiler(Compiler):
    def can_compile(self, arrays: Sequence[Array]) -> bool:
        return not is_traced(unboxed(tuple(arrays)))

    def compile(self, function: Kernel, examples: Sequence[Array], *, narrow: bool, to_host: bool) -> Kernel:
        return CompiledFunction(function, examples, narrow=narrow, to_host=to_host)


class OpenVinoKernels(BoxedKernels):
    def fuse(self, kernel: Kernel, primitive: str) -> Kernel:
        """Run a composed elementwise kernel on float32 as one model: the graph that a trace would record."""
        if PRIMITIVES[primitive].family != "elementwise":
            return kernel

        def build(*inputs: terms.Term) -> terms.Term:
            return kernel(*[OpenVinoArray(Traced(term, "float32")) for term in inputs])._value.term  # type: ignore[no-any-return]

        def fused(*operands: Array) -> Array:
            if operands[0].dtype != np.float32 or is_traced(unboxed(operands)):
                return kernel(*operands)
            values = [x._native() for x in operands]
            if any(value.size == 0 for value in values):
                return kernel(*operands)
            tally.record("openvino", primitive, "float32")
            views, computed, shape = merge_axes(values)
            result = np.empty(computed, result_name(primitive, "float32", {}))
            return OpenVinoArray(execute_elementwise(primitive, build, views, result).reshape(shape))

        return fused


_DTYPES = OpenVinoDtypes({name: np.dtype(name) for name in BITS})


def set_default_dtype(dtype: DType, /) -> None:
    """Choose float32 or float64 as this namespace's default float, for the whole process.

    The default complex dtype follows. NumPy computes float64, and compiling it needs `narrow=True`.
    """
    _DTYPES.choose(OpenVinoArray._xp, dtype)


BACKEND = Backend(
    "OpenVINO",
    _DTYPES,
    OpenVinoArrays(),
    OpenVinoKernels(OpenVinoArray, KERNELS),
    RULES,
    OpenVinoDevices(),
    OpenVinoTracing(),
    OpenVinoCompiler(),
)
