"""The array class for values in host memory and for nodes."""

from typing import Any

from xp_keras._array.array import WrappedArray
from xp_keras._backends.recording.memory import HostMemory
from xp_keras._graph.evaluation import depends_on_values, evaluate
from xp_keras._graph.lengths import lengths_of
from xp_keras._graph.nodes import Graph, Node, ordered
from xp_keras._graph.traces import Trace, current_trace


def _is_of(trace: Trace, length: Node) -> bool:
    """Whether a length needs no input of a loop's body."""
    return all(node.op != "input" or node in trace.examples for node in ordered([length]))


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

    def _unknown_length(self) -> int:
        """Return the length that the first axis has for the trace's examples."""
        trace, length = self._trace, lengths_of(self._native())[0]
        assert isinstance(length, Node)
        if trace is None or depends_on_values(length) or not _is_of(trace, length):
            return super()._unknown_length()
        trace.has_read_a_length = True
        return int(evaluate(Graph(list(trace.examples), [length]), list(trace.examples.values()))[0])
