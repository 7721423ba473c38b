"""The model that OpenVINO runs for `jit`."""

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xp_keras._core.dtypes import INTEGER_RANGE, INTEGRAL, REAL_PART
from xp_keras._core.errors import UnsupportedError, error
from xp_keras._export.compiled import CompiledGraph
from xp_keras._export.openvino.bounds import Bounds, within
from xp_keras._export.openvino.models import model_for_jit
from xp_keras._export.openvino.narrowing import IndicesTooWide, Ranges, misfit, ranges_of, refusal
from xp_keras._export.openvino.runtime import compile_fused, compile_unfused, infer, tensor_values
from xp_keras._export.ports import from_port, to_port
from xp_keras._export.probes import Plain
from xp_keras._graph.nodes import Graph, Node

_Values = NDArray[Any]
_Run = Callable[[Sequence[_Values]], list[_Values]]
#: A call's own indices can be checked, and those that the user's nodes compute cannot.
_TRUSTED = ("foreign",)


def _are_apart(outputs: Sequence[Any], inputs: Sequence[Any]) -> bool:
    """Whether outputs can be given memory of their own. One that the compiler reduced to an input shares its port."""
    return not any(
        np.may_share_memory(values, other)
        for place, values in enumerate(outputs)
        for other in (*inputs, *outputs[:place])
    )


class Model:
    """A compiled graph. Each call writes to arrays of its own."""

    def __init__(self, graph: Graph, ranges: Mapping[Node, Ranges], *, fused: bool = True) -> None:
        # NumPy widens the results. OpenVINO would turn infinity into the greatest float32.
        model, self._reasons = model_for_jit(graph, ranges, fused=fused)
        self._compiled = compile_fused(model) if fused else compile_unfused(model)
        self._dtypes = [node.dtype for node in graph.outputs]
        self._has_complex = any(node.dtype.kind == "c" for node in (*graph.inputs, *graph.outputs))
        self._blanks: list[tuple[tuple[int, ...], np.dtype[Any]]] | None = None
        self._idle: list[Any] = []
        self._lock = threading.Lock()

    def __call__(self, inputs: Sequence[_Values]) -> list[_Values]:
        with self._lock:
            request = self._idle.pop() if self._idle else self._compiled.create_infer_request()
        inputs = [to_port(x) for x in inputs] if self._has_complex else inputs
        if self._blanks is not None:
            results = [np.empty(*blank) for blank in self._blanks]
            infer(request, inputs, results)
        else:
            infer(request, inputs, [])
            outputs = [tensor_values(tensor) for tensor in request.output_tensors]
            results = [values.copy() for values in outputs]
            if _are_apart(outputs, [tensor.data for tensor in request.input_tensors]):
                self._blanks = [(values.shape, values.dtype) for values in outputs]
        self._idle.append(request)
        if self._reasons and results.pop():
            raise error(
                UnsupportedError, f"OpenVINO cannot run this, since {', or '.join(self._reasons)}. Split it up."
            )
        return [
            x if x.dtype == dtype else from_port(x.astype(REAL_PART.get(dtype.name, dtype), copy=False), dtype)
            for x, dtype in zip(results, self._dtypes, strict=True)
        ]


class _IntegerGuard:
    """Makes sure at each call that 32 bits will do, for a graph in which that depends on the integer inputs."""

    def __init__(self, graph: Graph, narrowed: Mapping[str, str]) -> None:
        self._graph, self._narrowed = graph, narrowed
        self._places = [
            place
            for place, x in enumerate(graph.inputs)
            if x.dtype.name in INTEGRAL and x in graph.readers and 0 not in x.shape
        ]
        self._safe: list[Bounds] | None = None

    def _misfit(self, extents: Sequence[Bounds]) -> tuple[Node, str] | None:
        given = {self._graph.inputs[place]: extent for place, extent in zip(self._places, extents, strict=True)}
        return misfit(self._graph, ranges_of(self._graph, given), self._narrowed, _TRUSTED)

    def __call__(self, inputs: Sequence[_Values]) -> None:
        extents: list[Bounds] = [(int(inputs[place].min()), int(inputs[place].max())) for place in self._places]
        if self._safe is not None and all(map(within, extents, self._safe)):
            return
        # Wider bounds, if they pass too, spare the next calls this analysis.
        roomy: list[Bounds] = [(min(2 * low, 0), max(2 * high, 0)) for low, high in extents]
        if self._misfit(roomy) is None:
            self._safe = roomy
        elif (found := self._misfit(extents)) is None:
            self._safe = extents
        elif found[0].is_position and not all(within(extent, INTEGER_RANGE["int32"]) for extent in extents):
            start = f"{found[0].origin or 'jit'}() on OpenVINO"
            raise IndicesTooWide(f"{start}: an index is out of bounds for compiled code, which has 32 bits.")
        else:
            raise refusal(found[0].origin or "jit", found[1])


def integer_guard(graph: Graph, narrowed: Mapping[str, str]) -> Callable[[Sequence[_Values]], None]:
    """Return a function that raises for inputs for which 32 bits may not do."""
    fits_always = misfit(graph, ranges_of(graph, {}), narrowed, _TRUSTED) is None
    return (lambda inputs: None) if fits_always else _IntegerGuard(graph, narrowed)


def compiled_graph(graph: Graph, plain: Plain | None, narrowed: dict[str, str]) -> Callable[[Sequence[_Values]], Any]:
    def build(part: Graph, fused: bool) -> _Run:
        guard, model = integer_guard(part, narrowed), Model(part, ranges_of(part, {}), fused=fused)

        def run(inputs: Sequence[_Values]) -> list[_Values]:
            guard(inputs)
            return model(inputs)

        return run

    return CompiledGraph(graph, build, plain, narrowed, "OpenVINO")
