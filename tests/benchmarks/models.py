"""Exported models, against those that other tools made of the same weights. All compute in float32."""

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


def timed(name, ours, theirs, atol=1e-4):
    if not np.allclose(ours(), theirs(), atol=atol):
        return Row(name, problem="the results differ")
    statements = [Statement("run()", {"run": run}) for run in (ours, theirs)]
    # A session's idle threads spin for a while and would slow the other's.
    return Row(name, *race(*statements, rounds=11, budget=0.1, pause=0.05, best=statistics.median))


def in_openvino(path, inputs, output, **settings):
    request = ov.Core().compile_model(path, "CPU", settings).create_infer_request()
    return lambda: request.infer(inputs)[output]


def in_onnx_runtime(model, inputs, output):
    session = onnxruntime.InferenceSession(model)
    return lambda: session.run([output], inputs)[0]


def peer_in(runtime, path, inputs, output):
    """Some processors would run the peer in bfloat16, with other results."""
    if runtime == "ONNX Runtime":
        return in_onnx_runtime(path, inputs, output)
    return in_openvino(path, inputs, output, INFERENCE_PRECISION_HINT="f32")


def in_runtimes(is_chosen, function, inputs, output, **options):
    """Yield the name of each runtime, and a call of the function's model in it."""
    with tempfile.TemporaryDirectory() as folder:
        if is_chosen(name := "ONNX Runtime"):
            xp_keras.onnx.export(function, *inputs.values(), path=(path := f"{folder}/model.onnx"), **options)
            yield name, in_onnx_runtime(path, inputs, output)
        for name, precision in ("OpenVINO", "float32"), ('OpenVINO with precision="runtime"', "runtime"):
            if is_chosen(name):
                own = options | {"narrow": "integers", "precision": precision, "path": f"{folder}/{precision}.xml"}
                xp_keras.openvino.export(function, *inputs.values(), **own)
                yield (
                    name,
                    (
                        in_openvino(own["path"], inputs, output)
                        if precision == "float32"
                        else peer_in(name, own["path"], inputs, output)
                    ),
                )


def encoder(_, is_chosen, **options):
    ids = np.random.default_rng(0).integers(1000, 20_000, (4, 64))
    inputs = {"input_ids": ids, "attention_mask": (np.arange(64) < [[64], [50], [40], [30]]).astype("int64")}
    published = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    encode, options = minilm.encoder(minilm.load_weights()), options | {"dynamic_axes": minilm.ANY_TEXT}
    for name, ours in in_runtimes(is_chosen, encode, inputs, "token_embeddings", **options):
        yield timed(name, ours, peer_in(name, published, inputs | {"token_type_ids": 0 * ids}, "last_hidden_state"))


def pipelines(_, is_chosen):
    for classes in (2, 10):
        if not is_chosen(name := f"{classes} classes"):
            continue
        x, y = make_classification(10_000, 64, n_informative=20, n_classes=classes, random_state=0)
        pipeline, rows = make_pipeline(StandardScaler(), PCA(20), LogisticRegression()).fit(x, y), x.astype("float32")
        ours = xp_keras.onnx.export(pipeline.predict_proba, rows[:4], dynamic_batch=True)
        theirs = to_onnx(pipeline, rows[:1], options={"zipmap": False})
        yield timed(
            name,
            in_onnx_runtime(ours.SerializeToString(), {"X": rows}, "output_0"),
            in_onnx_runtime(theirs.SerializeToString(), {"X": rows}, "probabilities"),
        )
