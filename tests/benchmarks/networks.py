"""ResNet-18 and distilgpt2 as models, against the same networks written with torch."""

import concurrent.futures
import multiprocessing
import tempfile
from pathlib import Path

import numpy as np
import torch

import xp_keras
from docs.examples import gpt2, resnet
from tests.benchmarks.measure import resident
from tests.benchmarks.models import in_runtimes, peer_in, timed
from tests.benchmarks.rows import Row
from tests.support.torch_networks import TorchResNet, torch_generate

_PROMPT, _COUNT = np.int32([[464, 1266]]), 32


def classifier(_, is_chosen, **options):
    weights = resnet.load_weights()
    inputs = {"images": np.random.default_rng(0).normal(size=(1, 3, 224, 224)).astype("float32")}
    with tempfile.TemporaryDirectory() as folder:
        path, ports = f"{folder}/torch.onnx", {"input_names": ["images"], "output_names": ["logits"]}
        example = (torch.asarray(inputs["images"]),)
        torch.onnx.export(
            TorchResNet(weights).eval(), example, path, dynamo=False, dynamic_axes=resnet.ANY_IMAGES, **ports
        )
        options |= {"dynamic_axes": resnet.ANY_IMAGES}
        for name, ours in in_runtimes(is_chosen, resnet.classifier(weights), inputs, "logits", **options):
            yield timed(name, ours, peer_in(name, path, inputs, "logits"))


def generation(_, is_chosen):
    weights, inputs = gpt2.load_weights(), {"prompt": _PROMPT, "key": xp_keras.numpy.random.key(0)}
    tensors = {name: torch.asarray(x) for name, x in weights.items()}
    uniform = torch.asarray(xp_keras.numpy.random.uniform(inputs["key"], (_PROMPT.shape[1] + _COUNT - 1, 1)))
    for way, top_p in ("greedy", None), ("top-p", 0.9):
        generate, options = gpt2.generator(weights, _COUNT, top_p), {"dynamic_axes": gpt2.ANY_PROMPT, "check": False}

        def theirs(top_p=top_p):
            return torch_generate(tensors, torch.asarray(_PROMPT), _COUNT, top_p, uniform).numpy()

        for name, ours in in_runtimes(is_chosen, generate, inputs, "tokens", **options):
            # A draw on the border between two tokens may go either way, and the texts then part.
            yield timed(f"{way} in {name}", lambda ours=ours: ours()[:, :4], lambda: theirs()[:, :4])


def _export_alone(exporter, suffix):
    export, weights = getattr(xp_keras, exporter).export, gpt2.load_weights()
    Path("/proc/self/clear_refs").write_text("5")
    before = resident("VmRSS")
    with tempfile.TemporaryDirectory() as folder:
        generate, key = gpt2.generator(weights, 4, 0.9), xp_keras.numpy.random.key(0)
        export(generate, _PROMPT, key, dynamic_axes=gpt2.ANY_PROMPT, path=f"{folder}/model.{suffix}")
        size = sum(each.stat().st_size for each in Path(folder).iterdir())
    return size, resident("VmHWM") - before, sum(x.nbytes for x in weights.values())


def sizes(_, is_chosen):
    """The figures are bytes. The memory is the rise during a checked export, in a process of its own."""
    for exporter, suffix in ("onnx", "onnx"), ("openvino", "xml"):
        if is_chosen(exporter):
            with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                size, memory, weights = pool.submit(_export_alone, exporter, suffix).result()
            yield Row(f"the file of {exporter}", size, weights)
            yield Row(f"the memory of {exporter}", memory, weights)
