"""Running a model in ONNX Runtime."""

import ctypes
import shutil
import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import TensorProto, helper

from xp_keras._export.onnx.drafts import Draft

#: Its errors are raised, and need not be logged too.
_NOTHING = 4
#: Larger weights go through a file. In memory, they would be copied four times on their way.
_MOST_IN_MEMORY = 2**24


def _as_value(values: NDArray[Any]) -> Any:
    element_type = helper.np_dtype_to_tensor_dtype(values.dtype)
    return onnxruntime.OrtValue.ortvalue_from_numpy_with_onnx_type(np.array(values, order="C"), element_type)


def _as_array(value: Any) -> NDArray[Any]:
    """The runtime's own conversion does not know bfloat16."""
    result = np.empty(value.shape(), helper.tensor_dtype_to_np_dtype(value.element_type()))
    ctypes.memmove(result.ctypes.data, value.data_ptr(), result.nbytes)
    return result


class Session:
    def __init__(self, draft: Draft, *, fused: bool = True) -> None:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = _NOTHING
        if not fused:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        model, providers = draft.model, ["CPUExecutionProvider"]
        if draft.size <= _MOST_IN_MEMORY:
            self._session = onnxruntime.InferenceSession(draft.whole().SerializeToString(), options, providers)
        else:
            folder = tempfile.mkdtemp()
            weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
            draft.save_with_external_data(path := Path(folder, "model.onnx"))
            self._session = onnxruntime.InferenceSession(path, options, providers)
        self._names = [port.name for port in model.graph.input]
        ports = (*model.graph.input, *model.graph.output)
        self._has_bfloat16 = any([port.type.tensor_type.elem_type == TensorProto.BFLOAT16 for port in ports])

    def __call__(self, inputs: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
        if not self._has_bfloat16:
            return self._session.run(None, dict(zip(self._names, inputs, strict=True)))  # type: ignore[no-any-return]
        values = dict(zip(self._names, map(_as_value, inputs), strict=True))
        return [*map(_as_array, self._session.run_with_ort_values(None, values))]
