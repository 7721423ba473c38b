"""The arrays and dtypes of a function that is being exported to ONNX."""

import functools
import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from xp_keras._array.backend import BoxedKernels
from xp_keras._backends.onnx.rules import RULES
from xp_keras._backends.recording.array import RecordingArray
from xp_keras._backends.recording.compiling import RecordingCompiler
from xp_keras._backends.recording.kernels import bitcast, recording
from xp_keras._backends.recording.parts import RecordingArrays, RecordingTracing, sparse_format
from xp_keras._backends.recording.transformations import RecordingTransformations
from xp_keras._core.backend import Backend, Dtypes
from xp_keras._core.dtypes import BITS
from xp_keras._core.errors import error
from xp_keras._core.typing import Array
from xp_keras._export.files import checked_path
from xp_keras._export.onnx.exporting import compiled_graph, export_model
from xp_keras._export.onnx.models import LOWERINGS, OPSET, checked_opset
from xp_keras._export.progress import progress_bar
from xp_keras._export.tracing import program_of
from xp_keras._graph.traces import current_trace


class OnnxArray(RecordingArray):
    """An array of a function that is being exported to ONNX."""

    __slots__ = ()
    _library = "onnx"


class OnnxDtypes(Dtypes):
    def default_float(self) -> str:
        """The examples' precision is the model's."""
        trace = current_trace()
        is_double = trace is not None and any(x.dtype.name in ("float64", "complex128") for x in trace.examples)
        return "float64" if is_double else "float32"


class OnnxArrays(RecordingArrays):
    array_type = OnnxArray

    def unwrap(self, x: Array) -> Any:
        """ONNX has no array of its own."""
        return x._snapshot()


class OnnxCompiler(RecordingCompiler):
    runner = staticmethod(compiled_graph)


def export(
    f: Callable[..., Any],
    *examples: Any,
    dynamic_batch: bool = False,
    dynamic_axes: Mapping[Any, Mapping[int, str]] | None = None,
    assume_finite: bool = False,
    opset: int = OPSET,
    external_data: bool | None = None,
    check: bool = True,
    path: str | os.PathLike[str] | None = None,
) -> Any:
    """Return `f` as an `onnx.ModelProto` of standard ops, which runs without this package; with `path`, also save it.

    `f` may be a method of a fitted scikit-learn estimator. The arrays among `examples` become the model's inputs,
    named after the parameters of `f`, and those among its results the outputs, named after the keys of a dict.

    With `dynamic_batch`, the first axis of the first array, and of each array as long as it, may have any length.
    `dynamic_axes={"x": {0: "batch", 1: "tokens"}}` opens any axis; equal labels are equal lengths.
    `assume_finite=True` promises that no NaN or infinity occurs, and drops the guards for them.
    `opset` is 17 or more. With `external_data`, or by default beyond 2 GB, the weights are saved beside the model.
    Unless `check=False`, the model is refused if on the examples, or on others like them, it differs from `f`.
    """
    target, opset = checked_path(path, ".onnx"), checked_opset(opset)
    if external_data and target is None:
        raise error(ValueError, "external_data=True needs a path, beside which to save the weights.")
    with progress_bar() as progress:
        program = program_of(
            OnnxArray._xp,
            f,
            examples,
            dynamic_batch=dynamic_batch,
            dynamic_axes=dynamic_axes,
            assume_finite=assume_finite,
            narrowed={},
        )
        return export_model(program, opset, progress, check=check, path=target, external_data=external_data)


_SPARSE = sparse_format()
BACKEND = Backend(
    "ONNX",
    OnnxDtypes({name: np.dtype(name) for name in BITS}),
    OnnxArrays(_SPARSE),
    BoxedKernels(
        OnnxArray, {name: recording(name) for name in LOWERINGS} | {"bitcast": functools.partial(bitcast, has_op=True)}
    ),
    RULES,
    tracing=RecordingTracing(OnnxArray),
    compiler=OnnxCompiler(OnnxArray),
    sparse=_SPARSE,
    transformations=RecordingTransformations(OnnxArray),
)
