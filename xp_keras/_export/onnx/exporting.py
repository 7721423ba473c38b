"""`xp_keras.onnx.export`."""

from pathlib import Path
from typing import Any

import onnx
from numpy.typing import NDArray

from xp_keras._export.checking import Judge, check_model
from xp_keras._export.files import replace_files
from xp_keras._export.onnx.models import model_of
from xp_keras._export.onnx.running import run_model
from xp_keras._export.ports import from_port, output_names, to_port
from xp_keras._export.tracing import Program
from xp_keras._graph.nodes import Graph


def export_model(program: Program, *, check: bool, path: Path | None) -> Any:
    model = model_of(program.graph, program.input_names, program.output_names)

    def run(graph: Graph) -> list[NDArray[Any]]:
        names = output_names([()] * len(graph.outputs), program.input_names)
        own = model if graph is program.graph else model_of(graph, program.input_names, names)
        results = run_model(own, dict(zip(program.input_names, map(to_port, program.examples), strict=True)))
        return [from_port(values, node.dtype) for values, node in zip(results, graph.outputs, strict=True)]

    if check:
        check_model(program.graph, run, Judge(program.examples, {}), runtime="ONNX")
    if path is not None:
        replace_files(path, lambda draft: onnx.save(model, draft))
    return model
