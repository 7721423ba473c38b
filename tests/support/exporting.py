"""Exporting a function, and running the file as a deployer would: under the runtime's default settings."""

import os
import tempfile
from pathlib import Path

import numpy as np
import pytest

import xp_keras
from tests.support import EXPORTERS

SUFFIXES = {"openvino": ".xml", "onnx": ".onnx"}
_WATCHED = 12
each_exporter = pytest.mark.parametrize("exporter", EXPORTERS)


def op_types(model):
    if hasattr(model, "graph"):
        return [node.op_type for node in model.graph.node]
    return [node.get_type_name() for node in model.get_ordered_ops()]


def loaded(exporter, path, **settings):
    """Return a function from a model's inputs to the list of its outputs."""
    if exporter == "openvino":
        import openvino as ov

        compiled = ov.Core().compile_model(path, "CPU", settings)
        given = []

        def run(*inputs):
            # The runtime shares their memory, and keeps its address.
            own = [np.array(x, order="C") for x in inputs]
            given[:] = [*given[-_WATCHED:], *[(x, x.tobytes()) for x in own]]
            results = list(compiled(own).to_tuple())
            assert all([x.tobytes() == before for x, before in given]), "the model has written to an input"
            return results

        return run
    import onnx
    import onnxruntime

    onnx.checker.check_model(path, full_check=True)
    onnxruntime.set_default_logger_severity(4)
    session = onnxruntime.InferenceSession(path)
    names = [port.name for port in session.get_inputs()]
    return lambda *inputs: session.run(None, {name: np.asarray(x) for name, x in zip(names, inputs, strict=True)})


def exported(exporter, function, *examples, **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model").with_suffix(SUFFIXES[exporter])
        getattr(xp_keras, exporter).export(function, *examples, path=path, **options)
        return loaded(exporter, path)


def assert_fails(model, *inputs, reason="cannot take these inputs"):
    """On one thread OpenVINO swallows its error, and the results are NaN instead."""
    try:
        results = model(*inputs)
    except Exception as failure:
        message = str(failure)
    else:
        message = None
    assert np.isnan(results[0]).all() and os.cpu_count() == 1 if message is None else reason in message
