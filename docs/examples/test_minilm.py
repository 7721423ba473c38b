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


@pytest.fixture(scope="module")
def encode():
    return minilm.encoder(minilm.load_weights())


def test_every_backend_gives_the_published_models_result(xp, encode):
    ids, mask = minilm.tokenize(SENTENCES)
    published = onnxruntime.InferenceSession(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    (want,) = published.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})
    got = encode(xp.asarray(ids), xp.asarray(mask))["token_embeddings"]
    np.testing.assert_allclose(xp_keras.to_numpy(got), want, atol=1e-4)


@pytest.mark.parametrize("assume_finite", [False, pytest.param(True, marks=pytest.mark.deep)])
def test_both_models_match_numpy_at_other_sizes(encode, assume_finite, tmp_path):
    paths = minilm.export(encode, minilm.tokenize(["One.", "Two."]), tmp_path, assume_finite=assume_finite)
    in_openvino, in_onnx = ov.Core().compile_model(paths[0], "CPU"), onnxruntime.InferenceSession(paths[1])
    for sentences in (SENTENCES, [""], [" ".join(SENTENCES * 4)] * 5):
        inputs = dict(zip(("input_ids", "attention_mask"), minilm.tokenize(sentences), strict=True))
        for name, want in encode(**inputs).items():
            np.testing.assert_allclose(in_openvino(inputs)[name], want, atol=1e-4)
            np.testing.assert_allclose(in_onnx.run([name], inputs)[0], want, atol=1e-4)
