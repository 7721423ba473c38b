"""ResNet, GPT-2 and Whisper's front end give torch's results on every backend and as models.

A quick run has small random weights, and a deep one the published ones too.
"""

import os

os.environ.setdefault("CI", "true")  # no usage report from OpenVINO

import numpy as np
import onnxruntime
import openvino as ov
import pytest
import torch

import xp_keras
from docs.examples import gpt2, resnet, whisper
from tests.support.torch_networks import TorchResNet, torch_generate, torch_log_mel

random_or_published = pytest.mark.parametrize("is_published", [False, pytest.param(True, marks=pytest.mark.deep)])
on_backends_and_as_models = pytest.mark.parametrize(
    "way", ["numpy", "jax", "torch", "tensorflow", "openvino", "models"]
)


def _noise(*shape):
    return np.random.default_rng(sum(shape)).normal(size=shape).astype("float32")


def _results(way, example, function, small, inputs, folder):
    """Yield the function's result on a backend, or those of both models, which were exported on `small` inputs."""
    if way != "models":
        yield xp_keras.to_numpy(*function(*map(getattr(xp_keras, way).asarray, inputs.values())).values())
        return
    for_openvino, for_onnx = example.export(function, *small, folder)
    yield ov.Core().compile_model(for_openvino, "CPU")(inputs)[0]
    yield onnxruntime.InferenceSession(for_onnx).run(None, inputs)[0]


def _random_resnet():
    weights = {"fc.weight": _noise(10, 4), "fc.bias": _noise(10)}
    layers = [("conv1", "bn1", 3, 7)]
    for name in [f"layer{layer}.{block}" for layer in range(1, 5) for block in range(2)]:
        layers += [(f"{name}.conv{turn}", f"{name}.bn{turn}", 4, 3) for turn in (1, 2)]
    layers.append(("layer2.0.downsample.0", "layer2.0.downsample.1", 4, 1))
    for turn, (name, norm, channels, side) in enumerate(layers):
        weights[f"{name}.weight"] = np.roll(_noise(4, channels, side, side), turn) / (2 * side)
        parts = zip(("running_mean", "running_var", "weight", "bias"), abs(_noise(4, 4)) / 2 + 0.25, strict=True)
        weights |= {f"{norm}.{part}": np.roll(values, turn) for part, values in parts}
    return weights


@random_or_published
@on_backends_and_as_models
def test_resnet(way, is_published, tmp_path):
    weights, images = resnet.load_weights() if is_published else _random_resnet(), _noise(2, 3, 45, 38)
    want = TorchResNet(weights)(torch.asarray(images)).numpy()
    for got in _results(
        way, resnet, resnet.classifier(weights), [images[:1, :, :32, :32]], {"images": images}, tmp_path
    ):
        np.testing.assert_allclose(got, want, atol=1e-4 * abs(want).max())


def _random_gpt2(width=24):
    shapes = {"wte.weight": (50, width), "wpe.weight": (16, width)}
    for name in "ln_f", "h.0.ln_1", "h.0.ln_2":
        shapes |= {f"{name}.weight": (width,), f"{name}.bias": (width,)}
    for name, rows, columns in ("attn.c_attn", 1, 3), ("attn.c_proj", 1, 1), ("mlp.c_fc", 1, 4), ("mlp.c_proj", 4, 1):
        shapes |= {f"h.0.{name}.weight": (rows * width, columns * width), f"h.0.{name}.bias": (columns * width,)}
    return {name: np.roll(_noise(*shape), turn) / 2 for turn, (name, shape) in enumerate(shapes.items())}


@random_or_published
@on_backends_and_as_models
@pytest.mark.parametrize("top_p", [pytest.param(None, marks=pytest.mark.deep("models", "jax")), 0.9])
def test_gpt2(way, top_p, is_published, tmp_path):
    weights = gpt2.load_weights() if is_published else _random_gpt2()
    inputs = {"prompt": np.int32([[32, 13, 40], [7, 7, 21]]), "key": xp_keras.numpy.random.key(0)}
    uniform = torch.asarray(xp_keras.numpy.random.uniform(inputs["key"], (7, 2)))
    tensors = {name: torch.asarray(x) for name, x in weights.items()}
    want = torch_generate(tensors, torch.asarray(inputs["prompt"]), 5, top_p, uniform)
    small = inputs["prompt"][:, :2], inputs["key"]
    for got in _results(way, gpt2, gpt2.generator(weights, 5, top_p), small, inputs, tmp_path):
        assert got.tolist() == want.tolist()


@random_or_published
@on_backends_and_as_models
def test_whisper(way, is_published, tmp_path):
    filters, audio = whisper.load_filters() if is_published else abs(_noise(8, 201)), _noise(2, 3333)
    want = torch_log_mel(torch.asarray(audio), torch.asarray(filters)).numpy()
    for got in _results(way, whisper, whisper.front_end(filters), [audio[:1, :1600]], {"audio": audio}, tmp_path):
        np.testing.assert_allclose(got, want, atol=1e-4)
