"""`xp_keras.onnx.export`, and the model that ONNX Runtime runs for `jit`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnx
from numpy.typing import NDArray

from xp_keras._export.checking import Checker, Run, check_model
from xp_keras._export.compiled import CompiledGraph
from xp_keras._export.files import replace_files
from xp_keras._export.onnx.models import OPSET, model_of
from xp_keras._export.onnx.running import Session
from xp_keras._export.ports import from_port, output_names, to_port
from xp_keras._export.probes import Plain
from xp_keras._export.tracing import Program
from xp_keras._graph.nodes import Graph


def _runner(graph: Graph, model: Any, *, fused: bool = True) -> Run:
    session = Session(model, fused=fused)

    def run(inputs: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
        results = session([*map(to_port, inputs)])
        return [from_port(values, node.dtype) for values, node in zip(results, graph.outputs, strict=True)]

    return run


def _unnamed(graph: Graph, opset: int) -> Any:
    inputs = [f"input_{place}" for place in range(len(graph.inputs))]
    return model_of(graph, inputs, output_names([()] * len(graph.outputs), inputs), opset)


def compiled_graph(graph: Graph, plain: Plain | None, narrowed: dict[str, str]) -> CompiledGraph:
    return CompiledGraph(
        graph, lambda part, fused: _runner(part, _unnamed(part, OPSET), fused=fused), plain, {}, "ONNX"
    )


def export_model(program: Program, opset: int, progress: Any, *, check: bool, path: Path | None) -> Any:
    progress.update()
    model = model_of(program.graph, program.input_names, program.output_names, opset)
    if program.conditions:
        onnx.helper.set_model_props(model, {"conditions": "; ".join(program.conditions)})
    progress.update()

    def build(graph: Graph) -> Run:
        return _runner(graph, model if graph is program.graph else _unnamed(graph, opset))

    if check:
        check_model(
            Checker(program.graph, program.examples, program.plain, {}, program.keys), build, progress, runtime="ONNX"
        )
    if path is not None:
        replace_files(path, lambda draft: onnx.save(model, draft))
    return model
