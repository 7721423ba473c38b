"""`jit` through a model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from xp_keras._array.ownership import unboxed
from xp_keras._backends.recording.array import RecordingArray
from xp_keras._core.backend import Compiler, Program
from xp_keras._core.typing import Array, Kernel
from xp_keras._export.probes import Plain
from xp_keras._export.tracing import trace_function
from xp_keras._graph.nodes import Graph, Node
from xp_keras._graph.patterns import with_fused_ops
from xp_keras._graph.traces import Trace, current_trace


class RecordingCompiler(Compiler, ABC):
    def __init__(self, box: type[RecordingArray]) -> None:
        self._box = box

    def narrowed(self, program: Program) -> dict[str, str]:
        """Return the dtypes that the model may compute in others, with those."""
        return {}

    @abstractmethod
    def runner(self, graph: Graph, plain: Plain | None, narrowed: dict[str, str]) -> Callable[[Sequence[Any]], Any]:
        """Return a function from NumPy's arrays to a list of them, or to None if only the plain call is right."""

    def signature(self, arrays: Sequence[Array]) -> Hashable:
        values = [x._value for x in arrays]
        if current_trace() is not None or Node in map(type, values):
            return None
        return self._box._xp._backend.dtypes.default_float(), *[(x.shape, x.dtype) for x in values]

    def compile(self, program: Program, examples: Sequence[Array]) -> Kernel:
        box, narrowed = self._box, self.narrowed(program)
        trace = Trace(program.assume_finite, narrowed)
        graph = with_fused_ops(trace_function(box._xp, program, trace, unboxed(tuple(examples))))
        run = self.runner(graph, program.on_numpy if program.is_for_numpy and not trace.empties else None, narrowed)

        def compiled(*arrays: Array) -> list[Array] | None:
            results = run([x._native() for x in arrays])
            return None if results is None else [*map(box, results)]

        return compiled
