"""Models that a release wrote run by their port names, and a new export answers to the documented ones."""

import json

import numpy as np
import pytest

from tests.promises import release_name, releases_with, saved
from tests.support import EXPORTERS
from tests.support.compare import assert_same

needs_openvino = pytest.mark.skipif("openvino" not in EXPORTERS, reason="it is about OpenVINO")
needs_onnx = pytest.mark.skipif("onnx" not in EXPORTERS, reason="it is about ONNX")
X, BIAS = saved.ROWS / 2, saved.ROWS[:, 1].copy()


def _read(release, file):
    return json.loads((release / file).read_text(encoding="utf-8"))


def _assert_runs_by_name(model, inputs, outputs):
    import openvino as ov

    compiled = ov.Core().compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    results = compiled(dict(zip(inputs, (X, BIAS), strict=True)))
    for name, want in zip(outputs, saved.scores(X, BIAS), strict=True):
        assert_same(results[name], want)


@needs_openvino
@pytest.mark.parametrize("release", releases_with("model.xml"), ids=release_name)
def test_an_openvino_model_runs_by_each_of_its_port_names(release):
    import openvino as ov

    model, ports = ov.Core().read_model(release / "model.xml"), _read(release, "surface.json")["ports"]
    assert saved.port_names(model) == ports
    for which in (0, -1):
        _assert_runs_by_name(model, *[[names[which] for names in side] for side in ports])


@needs_openvino
def test_a_new_openvino_model_names_its_inputs_after_the_parameters():
    _assert_runs_by_name(saved.export_scores(), ["x", "bias"], ["output_0", "output_1"])


@needs_onnx
@pytest.mark.parametrize("is_new", [False, True], ids=["saved", "exported again"])
@pytest.mark.parametrize("release", releases_with("model.onnx"), ids=release_name)
def test_an_onnx_model_runs_by_its_port_names(release, is_new):
    import onnx
    import onnxruntime

    model = saved.export_noisy_scores() if is_new else onnx.load(release / "model.onnx")
    inputs, outputs = _read(release, "surface.json")["onnx ports"]
    assert saved.onnx_port_names(model) == [inputs, outputs]
    streams = _read(release, "streams.json")
    session = onnxruntime.InferenceSession(model.SerializeToString())
    odds, noisy = session.run(outputs, dict(zip(inputs, (np.uint32(streams["key"]), X, BIAS), strict=True)))
    logits = X @ saved.ROWS.T / 4 + BIAS
    assert_same(odds, np.exp(-logits))
    assert_same(noisy, logits.max(axis=1) + np.float32(streams["uniform"][: len(X)]))
