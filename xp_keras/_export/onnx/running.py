"""Running a model in ONNX Runtime."""

import ctypes
from collections.abc import Mapping
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import helper

_ONLY_ERRORS = 3


def _as_value(values: NDArray[Any]) -> Any:
    element_type = helper.np_dtype_to_tensor_dtype(values.dtype)
    return onnxruntime.OrtValue.ortvalue_from_numpy_with_onnx_type(np.array(values, order="C"), element_type)


def _as_array(value: Any) -> NDArray[Any]:
    """The runtime's own conversion does not know bfloat16."""
    result = np.empty(value.shape(), helper.tensor_dtype_to_np_dtype(value.element_type()))
    ctypes.memmove(result.ctypes.data, value.data_ptr(), result.nbytes)
    return result


def run_model(model: Any, inputs: Mapping[str, NDArray[Any]]) -> list[NDArray[Any]]:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = _ONLY_ERRORS
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    return [
        _as_array(value)
        for value in session.run_with_ort_values(None, {name: _as_value(x) for name, x in inputs.items()})
    ]
