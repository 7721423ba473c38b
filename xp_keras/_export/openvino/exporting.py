"""`xp_keras.openvino.export`."""

import functools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from xp_keras._core.errors import UnsupportedError, error
from xp_keras._export.checking import Checker, Run, check_model
from xp_keras._export.files import replace_files
from xp_keras._export.openvino.failing import FAILED
from xp_keras._export.openvino.files import save
from xp_keras._export.openvino.fusing import for_default_settings
from xp_keras._export.openvino.models import model_of
from xp_keras._export.openvino.narrowing import checked_ranges, ranges_of
from xp_keras._export.openvino.runtime import as_tensor, tensor_values
from xp_keras._export.ports import from_port, to_port
from xp_keras._export.tracing import Program
from xp_keras._graph.nodes import Graph


def _name_ports(model: Any, names: Sequence[str]) -> None:
    for port, name in zip((*model.inputs, *model.outputs), names, strict=True):
        port.get_node().set_friendly_name(name)
        port.set_names({name})


def _runner(graph: Graph, compiled: Any) -> Run:
    def run(inputs: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
        # The request does not keep their memory alive.
        request, tensors = compiled.create_infer_request(), [as_tensor(to_port(x)) for x in inputs]
        try:
            # On one thread, a call that waits by itself would swallow an error, and leave the runtime unsound.
            request.start_async(tensors)
            request.wait()
        except RuntimeError as failure:
            if FAILED not in str(failure):
                raise
            reason = re.split(r"\.?(?:_\d+)? of type |\.?'", str(failure).partition(FAILED)[2])[0]
            raise error(UnsupportedError, f"the model fails on its examples, since {reason}.") from None
        outputs = zip(request.output_tensors, graph.outputs, strict=True)
        return [from_port(tensor_values(tensor).copy(), node.dtype) for tensor, node in outputs]

    return run


def export_model(
    program: Program, narrowed: dict[str, str], progress: Any, *, precision: str, check: bool, path: Path | None
) -> Any:
    progress.update()
    shapes, names = [x.shape for x in program.examples], [*program.input_names, *program.output_names]
    model = model_of(program.graph, checked_ranges(program.graph, narrowed, "export"), shapes)
    _name_ports(model, names)
    if program.conditions:
        model.set_rt_info("; ".join(program.conditions), "conditions")
    finished = functools.cache(functools.partial(for_default_settings, model, precision))
    progress.update()

    def build(graph: Graph) -> Run:
        if graph is program.graph:
            return _runner(graph, finished()[1])
        return _runner(graph, for_default_settings(model_of(graph, ranges_of(graph, {}), shapes), precision)[1])

    if check:
        checker = Checker(program.graph, program.examples, program.plain, narrowed, program.keys)
        check_model(checker, build, progress, runtime="OpenVINO")
    # Only now, since a model with shorter loops may have been checked, and each has a copy of the weights.
    model = finished()[0]
    # It has been through a file by now.
    for port, name in zip((*model.inputs, *model.outputs), names, strict=True):
        if name not in port.get_names():
            raise error(ValueError, f"OpenVINO's files cannot keep the name {name!r}. Rename that key.")
    if path is not None:
        replace_files(path, functools.partial(save, model))
    return model
