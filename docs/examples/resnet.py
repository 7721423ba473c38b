"""ResNet-18, written once. Run this file to classify an image on every backend, and with two exported models."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

import xp_keras

NAME = "timm/resnet18.a1_in1k"
ANY_IMAGES = {"images": {0: "batch", 2: "height", 3: "width"}}


def load_weights():
    return load_file(hf_hub_download(NAME, "model.safetensors"))


class ResNet:
    """The network for the arrays of one namespace. The weights have timm's names."""

    def __init__(self, xp, weights):
        self.xp, self.weights = xp, {name: xp.asarray(values) for name, values in weights.items()}

    def conv(self, x, name, norm, stride=1):
        """A convolution and its batch norm. In a model, the two are one op."""
        xp, kernel = self.xp, self.weights[f"{name}.weight"]
        mean, variance, scale, shift = (
            self.weights[f"{norm}.{part}"][:, None, None] for part in ("running_mean", "running_var", "weight", "bias")
        )
        scale = scale / xp.sqrt(variance + 1e-5)
        return xp.nn.conv(x, kernel, stride=stride, padding=kernel.shape[-1] // 2) * scale + (shift - mean * scale)

    def block(self, x, name):
        xp, shrinks = self.xp, f"{name}.downsample.0.weight" in self.weights
        y = xp.maximum(self.conv(x, f"{name}.conv1", f"{name}.bn1", stride=2 if shrinks else 1), 0)
        shortcut = self.conv(x, f"{name}.downsample.0", f"{name}.downsample.1", stride=2) if shrinks else x
        return xp.maximum(self.conv(y, f"{name}.conv2", f"{name}.bn2") + shortcut, 0)

    def __call__(self, images):
        xp = self.xp
        x = xp.nn.max_pool(xp.maximum(self.conv(images, "conv1", "bn1", stride=2), 0), 3, stride=2, padding=1)
        for layer in range(1, 5):
            x = self.block(self.block(x, f"layer{layer}.0"), f"layer{layer}.1")
        return xp.mean(x, axis=(2, 3)) @ self.weights["fc.weight"].mT + self.weights["fc.bias"]


def classifier(weights):
    """Return a function from standardised images, of shape (batch, 3, height, width), to the logits of the classes."""

    def classify(images):
        return {"logits": ResNet(xp_keras.get_namespace(images), weights)(images)}

    return classify


def export(classify, example, folder, **options):
    """Save both models, and return their paths."""
    paths = Path(folder, "resnet.xml"), Path(folder, "resnet.onnx")
    for exporter, path in zip((xp_keras.openvino, xp_keras.onnx), paths, strict=True):
        exporter.export(classify, example, path=path, **{"dynamic_axes": ANY_IMAGES} | options)
    return paths


def main(backends):
    import onnxruntime
    import openvino as ov

    classify = classifier(load_weights())
    squares = np.indices((224, 224)) // 28
    chessboard = np.broadcast_to(squares.sum(0) % 2 * 4 - 2, (1, 3, 224, 224)).astype("float32")

    def report(who, logits):
        print(f"{who:>12}: the likeliest of ImageNet's classes are {np.argsort(-logits[0])[:3]}")

    for name in backends:
        report(name, xp_keras.to_numpy(classify(getattr(xp_keras, name).asarray(chessboard))["logits"]))
    with tempfile.TemporaryDirectory() as folder:
        for_openvino, for_onnx = export(classify, chessboard[..., :64, :64], folder)
        report("resnet.xml", ov.Core().compile_model(for_openvino, "CPU")(chessboard)["logits"])
        report("resnet.onnx", onnxruntime.InferenceSession(for_onnx).run(None, {"images": chessboard})[0])


if __name__ == "__main__":
    main(sys.argv[1:] or ["numpy", "jax", "torch", "tensorflow", "openvino"])
