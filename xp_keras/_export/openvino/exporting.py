"""`xp_keras.openvino.export`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import openvino as ov

from xp_keras._export.checking import Judge, check_model
from xp_keras._export.files import replace_files
from xp_keras._export.openvino.fusing import for_default_settings
from xp_keras._export.openvino.models import model_of
from xp_keras._export.openvino.narrowing import checked_ranges, ranges_of
from xp_keras._export.openvino.runtime import infer, tensor_values
from xp_keras._export.ports import from_port, to_port
from xp_keras._export.tracing import Program
from xp_keras._graph.nodes import Graph


def _name_ports(model: Any, inputs: Sequence[str], outputs: Sequence[str]) -> None:
    """Give each port its name, and as a second one that of its position."""
    for ports, names, kind in ((model.inputs, inputs, "input"), (model.outputs, outputs, "output")):
        for place, (port, name) in enumerate(zip(ports, names, strict=True)):
            numbered = f"{kind}_{place}"
            port.get_node().set_friendly_name(numbered)
            port.set_names({name} if numbered in (*inputs, *outputs) else {name, numbered})


def export_model(program: Program, narrowed: dict[str, str], *, check: bool, path: Path | None) -> Any:
    ranges = checked_ranges(program.graph, narrowed, "export")
    model = model_of(program.graph, ranges, apart=True)
    _name_ports(model, program.input_names, program.output_names)
    model, compiled = for_default_settings(model)

    def run(graph: Graph) -> list[np.ndarray[Any, Any]]:
        own = compiled if graph is program.graph else for_default_settings(model_of(graph, ranges_of(graph, {})))[1]
        request = own.create_infer_request()
        infer(request, [to_port(x) for x in program.examples], [])
        outputs = zip(request.output_tensors, graph.outputs, strict=True)
        return [from_port(tensor_values(tensor).copy(), node.dtype) for tensor, node in outputs]

    if check:
        check_model(program.graph, run, Judge(program.examples, narrowed), runtime="OpenVINO")
    if path is not None:
        replace_files(path, lambda draft: ov.save_model(model, draft, compress_to_fp16=False))
    return model
