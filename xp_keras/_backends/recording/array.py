"""The array class for values in host memory and for nodes."""

from typing import Any

from xp_keras._array.array import WrappedArray
from xp_keras._array.lengths import is_asked_by_a_user, symbolic_shape
from xp_keras._backends.recording.memory import HostMemory
from xp_keras._graph.traces import current_trace


class RecordingArray(WrappedArray):
    """An array that holds values in host memory, or a node."""

    __slots__ = ("_trace",)
    _memory_type = HostMemory

    def __init__(self, value: Any) -> None:
        self._value = value
        self._owner = self._memory = None
        self._version = 0
        self._trace = current_trace()

    def _is_from_this_trace(self) -> bool:
        trace = current_trace()
        return trace is None or self._trace is trace

    @property
    def shape(self) -> tuple[Any, ...]:
        """The length of each axis. In a model, a dynamic one is a symbol."""
        shape: tuple[Any, ...] = self._value.shape
        return symbolic_shape(self) if None in shape and is_asked_by_a_user() else shape
