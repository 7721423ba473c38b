"""OpenVINO's tensors, nodes and dtypes."""

import os
from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np
import openvino as ov

from xp_keras._array.backend import BoxedKernels
from xp_keras._array.ownership import unboxed
from xp_keras._backends.default_float import WithChosenFloat
from xp_keras._backends.openvino import tally
from xp_keras._backends.openvino.eager import merge_axes
from xp_keras._backends.openvino.kernels import KERNELS
from xp_keras._backends.openvino.rules import RULES
from xp_keras._backends.recording.array import RecordingArray
from xp_keras._backends.recording.compiling import RecordingCompiler
from xp_keras._backends.recording.kernels import is_traced
from xp_keras._backends.recording.parts import RecordingArrays, RecordingTracing, sparse_format
from xp_keras._backends.recording.transformations import RecordingTransformations
from xp_keras._core.backend import Backend, Devices, Program
from xp_keras._core.context import context
from xp_keras._core.dtypes import BITS, COMPLEX
from xp_keras._core.errors import UnsupportedError, check_choice, error
from xp_keras._core.libraries import held_by_keras
from xp_keras._core.typing import Array, Device, DType, Kernel
from xp_keras._export.files import checked_path
from xp_keras._export.openvino.compiling import compiled_graph
from xp_keras._export.openvino.exporting import export_model
from xp_keras._export.openvino.lowering import result_name
from xp_keras._export.openvino.narrowing import narrowed_dtypes
from xp_keras._export.openvino.nodes_of_users import from_output, to_output
from xp_keras._export.openvino.runtime import as_tensor, execute_elementwise, tensor_values
from xp_keras._export.openvino.terms import Term
from xp_keras._export.progress import progress_bar
from xp_keras._export.tracing import program_of
from xp_keras._graph.nodes import Node
from xp_keras._graph.recording import as_node
from xp_keras._graph.traces import Trace, current_trace
from xp_keras._primitives.primitive import PRIMITIVES


class OpenVinoArray(RecordingArray):
    """An array of OpenVINO's namespace."""

    __slots__ = ()
    _library = "openvino"


class OpenVinoDtypes(WithChosenFloat):
    has_float64 = False


class OpenVinoArrays(RecordingArrays):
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
        return OpenVinoArray(from_output(x)) if isinstance(x, ov.Output) else self.adopt_other(x)

    def adopt_other(self, x: object) -> Array | None:
        held = held_by_keras(x)
        # Keras keeps its weights, and the tensors that it makes from data, in constant nodes.
        if isinstance(held, ov.Output) and held.get_node().get_type_name() == "Constant":
            return OpenVinoArray(tensor_values(held.get_node().get_tensor_view()).copy())
        return super().adopt_other(x)

    def unwrap(self, x: Array) -> Any:
        value = x._native()
        if value.dtype.name in COMPLEX:
            raise error(UnsupportedError, "OpenVINO has no complex type. Use to_numpy, or unwrap the parts.")
        if type(value) is Node and context.enclosing is not None:
            # OpenVINO has no node for a step of a loop's body until the body is complete.
            return x._snapshot()
        return to_output(value) if type(value) is Node else as_tensor(value)


class OpenVinoDevices(Devices):
    def check(self, device: Device) -> Device:
        return super().check("cpu" if device == "CPU" else device)


class OpenVinoCompiler(RecordingCompiler):
    runner = staticmethod(compiled_graph)

    def narrowed(self, program: Program) -> dict[str, str]:
        return narrowed_dtypes(program.narrow)


class OpenVinoKernels(BoxedKernels):
    def fuse(self, kernel: Kernel, primitive: str) -> Kernel:
        """Run a composed elementwise kernel on float32 as one model: the graph that a trace would record."""
        if PRIMITIVES[primitive].family != "elementwise" or primitive == "astype":
            return kernel

        def build(*inputs: Term) -> Term:
            with Trace().active():
                result = kernel(*[OpenVinoArray(from_output(term.output)) for term in inputs])
                return Term(to_output(as_node(result._native())))

        def fused(*operands: Array) -> Array:
            if operands[0].dtype != np.float32 or is_traced(unboxed(operands)) or current_trace() is not None:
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


def export(
    f: Callable[..., Any],
    *examples: Any,
    dynamic_batch: bool = False,
    dynamic_axes: Mapping[Any, Mapping[int, str]] | None = None,
    narrow: bool | Literal["integers"] = False,
    assume_finite: bool = False,
    precision: Literal["float32", "runtime"] = "float32",
    check: bool = True,
    path: str | os.PathLike[str] | None = None,
) -> Any:
    """Return `f` as an `ov.Model` of standard ops, which runs without this package; with `path`, also save it.

    `f` may be a method of a fitted scikit-learn estimator. The arrays among `examples` become the model's inputs,
    named after the parameters of `f`, and those among its results the outputs, named after the keys of a dict.

    With `dynamic_batch`, the first axis of the first array, and of each array as long as it, may have any length.
    `dynamic_axes={"x": {0: "batch", 1: "tokens"}}` opens any axis; equal labels are equal lengths.
    `narrow=True` accepts that 64-bit dtypes are computed in 32 bits, and `narrow="integers"` only for integers.
    `assume_finite=True` promises that no NaN or infinity occurs, and drops the guards for them.
    The model computes in float32 on any processor. With `precision="runtime"`, the runtime's hints and tools decide.
    Unless `check=False`, the model is refused if on the examples, or on others like them, it differs from `f`.
    """
    target, narrowed = checked_path(path, ".xml"), narrowed_dtypes(narrow)
    check_choice("precision", precision, ("float32", "runtime"))
    with progress_bar() as progress:
        program = program_of(
            OpenVinoArray._xp,
            f,
            examples,
            dynamic_batch=dynamic_batch,
            dynamic_axes=dynamic_axes,
            assume_finite=assume_finite,
            narrowed=narrowed,
        )
        return export_model(program, narrowed, progress, precision=precision, check=check, path=target)


_SPARSE = sparse_format()
BACKEND = Backend(
    "OpenVINO",
    _DTYPES,
    OpenVinoArrays(_SPARSE),
    OpenVinoKernels(OpenVinoArray, KERNELS),
    RULES,
    OpenVinoDevices(),
    RecordingTracing(OpenVinoArray),
    OpenVinoCompiler(OpenVinoArray),
    sparse=_SPARSE,
    transformations=RecordingTransformations(OpenVinoArray),
)
