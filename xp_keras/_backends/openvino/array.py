"""The array class for OpenVINO."""

from typing import Any

import openvino as ov

from xp_keras._array.array import WrappedArray
from xp_keras._backends.openvino.memory import HostMemory
from xp_keras._backends.openvino.tracing import current_trace


class OpenVinoArray(WrappedArray):
    """An array that holds values in host memory, or a graph node."""

    __slots__ = ("_trace",)
    _library, _memory_type = "openvino", HostMemory

    def __init__(self, value: Any) -> None:
        self._value = value
        self._owner = self._memory = None
        self._version = 0
        self._trace = current_trace.get()

    def _is_from_this_trace(self) -> bool:
        trace = current_trace.get()
        return trace is None or self._trace is trace

    def _unknown_length(self) -> int:
        """Return the length that the first axis has for the trace's examples."""
        trace = self._trace
        if trace is None:
            return super()._unknown_length()
        model = ov.Model([self._native().term.output], [parameter for parameter, _ in trace.inputs]).clone()
        model.reshape({position: ov.PartialShape(shape) for position, (_, shape) in enumerate(trace.inputs)})
        length = model.output(0).get_partial_shape()[0]
        return length.get_length() if length.is_static else super()._unknown_length()
