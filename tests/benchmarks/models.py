"""Exported models, against those that other tools made of the same weights. Ours run under the default settings."""

import statistics
import tempfile

import numpy as np
import onnxruntime
import openvino as ov
from huggingface_hub import hf_hub_download
from skl2onnx import to_onnx
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import xp_keras
from docs.examples import minilm
from tests.benchmarks.measure import Statement, race
from tests.benchmarks.rows import Row


def _row(name, ours, theirs):
    if not np.allclose(ours(), theirs(), atol=1e-4):
        return Row(name, problem="the results differ")
    statements = [Statement("run()", {"run": run}) for run in (ours, theirs)]
    # A session's idle threads spin for a while and would slow the other's.
    return Row(name, *race(*statements, rounds=21, budget=0.2, pause=0.05, best=statistics.median))


def _in_openvino(path, inputs, output, **settings):
    request = ov.Core().compile_model(path, "CPU", settings).create_infer_request()
    return lambda: request.infer(inputs)[output]


def _in_onnx_runtime(model, inputs, output):
    session = onnxruntime.InferenceSession(model)
    return lambda: session.run([output], inputs)[0]


def encoder(_, is_chosen, **options):
    ids = np.random.default_rng(0).integers(1000, 20_000, (4, 64))
    inputs = {"input_ids": ids, "attention_mask": (np.arange(64) < [[64], [50], [40], [30]]).astype("int64")}
    published = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    with tempfile.TemporaryDirectory() as folder:
        paths = minilm.export(minilm.encoder(minilm.load_weights()), inputs.values(), folder, **options)
        for name, load, path in zip(("OpenVINO", "ONNX Runtime"), (_in_openvino, _in_onnx_runtime), paths, strict=True):
            if is_chosen(name):
                # Ours keeps float32 by itself. Some processors would run the peer in bfloat16, with other results.
                settings = {"INFERENCE_PRECISION_HINT": "f32"} if name == "OpenVINO" else {}
                theirs = load(published, inputs | {"token_type_ids": 0 * ids}, "last_hidden_state", **settings)
                yield _row(name, load(path, inputs, "token_embeddings"), theirs)


def pipelines(_, is_chosen):
    for classes in (2, 10):
        if not is_chosen(name := f"{classes} classes"):
            continue
        x, y = make_classification(10_000, 64, n_informative=20, n_classes=classes, random_state=0)
        pipeline, rows = make_pipeline(StandardScaler(), PCA(20), LogisticRegression()).fit(x, y), x.astype("float32")
        ours = xp_keras.onnx.export(pipeline.predict_proba, rows[:4], dynamic_batch=True)
        theirs = to_onnx(pipeline, rows[:1], options={"zipmap": False})
        yield _row(
            name,
            _in_onnx_runtime(ours.SerializeToString(), {"X": rows}, "output_0"),
            _in_onnx_runtime(theirs.SerializeToString(), {"X": rows}, "probabilities"),
        )
