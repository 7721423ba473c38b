"""The encoder gives one answer on every backend, and as both models at other sizes than their example's."""

import os

os.environ.setdefault("CI", "true")  # no usage report from OpenVINO

import numpy as np
import onnxruntime
import openvino as ov
import pytest
from huggingface_hub import hf_hub_download

import xp_keras
from docs.examples import minilm

SENTENCES = ["A cat sits on the mat.", "The kitten is lying on a rug, fast asleep.", "Rates rose."]


def _random_weights(width=24):
    shapes = {f"embeddings.{name}_embeddings.weight": (64, width) for name in ("word", "token_type", "position")}
    layers = [f"encoder.layer.{number}" for number in range(minilm.LAYERS)]
    products = [f"attention.self.{part}" for part in ("query", "key", "value")]
    products += [f"{part}.dense" for part in ("attention.output", "intermediate", "output")]
    for name in [f"{layer}.{part}" for layer in layers for part in products]:
        shapes |= {f"{name}.weight": (width, width), f"{name}.bias": (width,)}
    for name in ["embeddings", *[f"{layer}.{part}" for layer in layers for part in ("attention.output", "output")]]:
        shapes |= {f"{name}.LayerNorm.weight": (width,), f"{name}.LayerNorm.bias": (width,)}
    rng = np.random.default_rng(0)
    return {name: rng.normal(size=shape).astype("float32") / len(shape) ** 2 for name, shape in shapes.items()}


@pytest.mark.deep
def test_every_backend_gives_the_published_models_result(xp):
    ids, mask = minilm.tokenize(SENTENCES)
    published = onnxruntime.InferenceSession(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    (want,) = published.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})
    got = minilm.encoder(minilm.load_weights())(xp.asarray(ids), xp.asarray(mask))["token_embeddings"]
    np.testing.assert_allclose(xp_keras.to_numpy(got), want, atol=1e-4)


@pytest.mark.parametrize("is_published", [False, pytest.param(True, marks=pytest.mark.deep)])
@pytest.mark.parametrize("assume_finite", [False, pytest.param(True, marks=pytest.mark.deep)])
def test_both_models_match_numpy_at_other_sizes(is_published, assume_finite, tmp_path):
    def tokenize(sentences):
        ids, mask = minilm.tokenize(sentences)
        return (ids, mask) if is_published else (ids[:, :64] % 64, mask[:, :64])

    encode = minilm.encoder(minilm.load_weights() if is_published else _random_weights())
    paths = minilm.export(encode, tokenize(["One.", "Two."]), tmp_path, assume_finite=assume_finite)
    in_openvino, in_onnx = ov.Core().compile_model(paths[0], "CPU"), onnxruntime.InferenceSession(paths[1])
    for sentences in (SENTENCES, [""], [" ".join(SENTENCES * 4)] * 5):
        inputs = dict(zip(("input_ids", "attention_mask"), tokenize(sentences), strict=True))
        for name, want in encode(**inputs).items():
            np.testing.assert_allclose(in_openvino(inputs)[name], want, atol=1e-4)
            np.testing.assert_allclose(in_onnx.run([name], inputs)[0], want, atol=1e-4)
