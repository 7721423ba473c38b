"""A graph that a runtime computes for `jit`, unless it turns out to get it wrong."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xp_keras._core.errors import TracingError, error, warn
from xp_keras._core.fallbacks import report_fallback
from xp_keras._export.checking import Checker, Run
from xp_keras._export.probes import Plain
from xp_keras._export.rounding import narrowing
from xp_keras._graph.evaluation import evaluate
from xp_keras._graph.nodes import Graph

_Values = NDArray[Any]
#: Compiles a graph, with or without the runtime's fusions.
Build = Callable[[Graph, bool], Run]


class CompiledGraph:
    """Runs a graph on arrays like its examples. The first call checks the model.

    A call returns None if only the function itself can be trusted.
    """

    def __init__(self, graph: Graph, build: Build, plain: Plain | None, narrowed: dict[str, str], runtime: str) -> None:
        if any(None in node.shape for node in graph.outputs):
            raise error(
                TracingError,
                "the function cannot be compiled, since a result's shape depends on the values. "
                "Pass lengths as plain integers.",
            )
        self._outputs, self._build, self._narrowed, self._where = graph.outputs, build, narrowed, f"jit() on {runtime}"
        computed = [place for place, node in enumerate(graph.outputs) if node.op != "constant"]
        self.graph = Graph(graph.inputs, [graph.outputs[place] for place in computed])
        self._plain = plain and (lambda *inputs: [*map(plain(*inputs).__getitem__, computed)])
        self._run: Callable[[Sequence[_Values]], list[_Values] | None] | None = None if computed else lambda _: []

    def __call__(self, inputs: Sequence[_Values]) -> list[_Values] | None:
        if self._run is None:
            self._run = self._checked(inputs)
        if (results := self._run(inputs)) is None:
            return None
        computed = iter(results)
        return [node.values.copy() if node.op == "constant" else next(computed) for node in self._outputs]

    def _checked(self, inputs: Sequence[_Values]) -> Callable[[Sequence[_Values]], list[_Values] | None]:
        checker = Checker(self.graph, inputs, self._plain, self._narrowed)
        for fused in (True, False):
            run = self._build(checker.graph, fused)
            fault = next(filter(None, checker.faults(run)), None)
            if fault is None:
                return run if checker.graph is self.graph else self._build(self.graph, fused)
            if fault.is_of_the_trace:
                warn(f"{self._where}: the function runs uncompiled, since {fault}.", RuntimeWarning)
                return lambda _: None
        self._report()
        warn(f"{self._where}: NumPy will compute this function, since {fault}.", RuntimeWarning)
        return self._on_the_host

    def _report(self) -> None:
        report_fallback("the graph", self.graph.outputs[0].dtype.name, "the compiled model's results were wrong")

    def _on_the_host(self, inputs: Sequence[_Values]) -> list[_Values]:
        self._report()
        return [np.array(values) for values in evaluate(self.graph, inputs, narrowing(self._narrowed))]
