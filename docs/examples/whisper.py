"""Whisper's front end, from samples to a log-mel spectrogram. Run this file to try each backend and both models."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

import xp_keras

NAME = "openai/whisper-tiny"
RATE, WINDOW, HOP = 16_000, 400, 160
ANY_AUDIO = {"audio": {0: "batch", 1: "samples"}}


def load_filters():
    """Return a row for each band of the mel scale, with a weight for each frequency."""
    settings = json.loads(Path(hf_hub_download(NAME, "preprocessor_config.json")).read_text())
    return np.float32(settings["mel_filters"])


def front_end(filters):
    """Return a function from audio of shape (batch, samples) to features of shape (batch, bands, frames)."""
    hann = np.hanning(WINDOW + 1)[:-1].astype("float32")

    def log_mel(audio):
        xp = xp_keras.get_namespace(audio)
        padded = xp.pad(audio, ((0, 0), (WINDOW // 2, WINDOW // 2)), mode="reflect")
        frames = xp.lib.stride_tricks.sliding_window_view(padded, WINDOW, axis=1)[:, :-HOP:HOP]
        spectra = xp.fft.rfft(frames * xp.asarray(hann))
        power = xp.square(xp.real(spectra)) + xp.square(xp.imag(spectra))
        levels = xp.log10(xp.maximum(power @ xp.asarray(filters).mT, 1e-10))
        levels = xp.maximum(levels, xp.max(levels, axis=(1, 2), keepdims=True) - 8)
        return {"features": (levels.mT + 4) / 4}

    return log_mel


def export(log_mel, example, folder, **options):
    """Save both models, and return their paths."""
    paths = Path(folder, "whisper.xml"), Path(folder, "whisper.onnx")
    for exporter, path in zip((xp_keras.openvino, xp_keras.onnx), paths, strict=True):
        exporter.export(log_mel, example, path=path, **{"dynamic_axes": ANY_AUDIO} | options)
    return paths


def main(backends):
    import onnxruntime
    import openvino as ov

    log_mel, seconds = front_end(load_filters()), np.arange(2 * RATE) / RATE
    rising = np.float32(np.sin(2 * np.pi * 1000 * seconds**2))[None]

    def report(who, features):
        print(f"{who:>12}: the loudest band rises through {features[0, :, 20::40].argmax(0)}")

    for name in backends:
        report(name, xp_keras.to_numpy(log_mel(getattr(xp_keras, name).asarray(rising))["features"]))
    with tempfile.TemporaryDirectory() as folder:
        for_openvino, for_onnx = export(log_mel, rising[:, :RATE], folder)
        report("whisper.xml", ov.Core().compile_model(for_openvino, "CPU")(rising)["features"])
        report("whisper.onnx", onnxruntime.InferenceSession(for_onnx).run(None, {"audio": rising})[0])


if __name__ == "__main__":
    main(sys.argv[1:] or ["numpy", "jax", "torch", "tensorflow", "openvino"])
