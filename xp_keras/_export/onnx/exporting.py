"""`xp_keras.onnx.export`, and the model that ONNX Runtime runs for `jit`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnx
from numpy.typing import NDArray

from xp_keras._core.errors import UnsupportedError, error
from xp_keras._export.checking import Checker, Run, check_model
from xp_keras._export.compiled import CompiledGraph
from xp_keras._export.files import replace_files
from xp_keras._export.onnx.drafts import Draft
from xp_keras._export.onnx.models import OPSET, model_of
from xp_keras._export.onnx.running import Session
from xp_keras._export.ports import from_port, output_names, to_port
from xp_keras._export.probes import Plain
from xp_keras._export.tracing import Program
from xp_keras._graph.nodes import Graph


def _runner(graph: Graph, draft: Draft, *, fused: bool = True) -> Run:
    session = Session(draft, fused=fused)

    def run(inputs: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
        results = session([*map(to_port, inputs)])
        return [from_port(values, node.dtype) for values, node in zip(results, graph.outputs, strict=True)]

    return run


def _unnamed(graph: Graph, opset: int) -> Draft:
    inputs = [f"input_{place}" for place in range(len(graph.inputs))]
    return model_of(graph, inputs, output_names([()] * len(graph.outputs), inputs), opset)


def compiled_graph(graph: Graph, plain: Plain | None, narrowed: dict[str, str]) -> CompiledGraph:
    return CompiledGraph(
        graph, lambda part, fused: _runner(part, _unnamed(part, OPSET), fused=fused), plain, {}, "ONNX"
    )


def export_model(
    program: Program, opset: int, progress: Any, *, check: bool, path: Path | None, external_data: bool | None
) -> Any:
    progress.update()
    draft = model_of(program.graph, program.input_names, program.output_names, opset)
    if external_data is False and not draft.fits_one_file:
        raise error(UnsupportedError, "one ONNX file holds at most 2 GB. Leave external_data=False out.")
    if program.conditions:
        onnx.helper.set_model_props(draft.model, {"conditions": "; ".join(program.conditions)})
    progress.update()

    def build(graph: Graph) -> Run:
        return _runner(graph, draft if graph is program.graph else _unnamed(graph, opset))

    if check:
        check_model(
            Checker(program.graph, program.examples, program.plain, {}, program.keys), build, progress, runtime="ONNX"
        )
    if path is not None:
        is_split = external_data or not draft.fits_one_file
        replace_files(path, draft.save_with_external_data if is_split else draft.save)
    return draft.whole()
