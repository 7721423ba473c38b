"""Spectrograms, transforms of awkward lengths, and a recursive filter."""

import importlib

import numpy as np
import scipy.signal
import torch

import xp_keras
from docs.examples import whisper
from tests.benchmarks.models import in_runtimes, timed
from tests.support.torch_networks import torch_log_mel

_B, _A = (each.tolist() for each in scipy.signal.butter(4, 0.1))


def _noise(*shape):
    return np.random.default_rng(0).normal(size=shape).astype("float32")


def _default_only(is_chosen):
    return lambda name: "precision" not in name and is_chosen(name)


def log_mel(_, is_chosen):
    filters, audio = whisper.load_filters(), _noise(1, 30 * whisper.RATE)
    function, tensors = whisper.front_end(filters), (torch.asarray(audio), torch.asarray(filters))
    for name, ours in in_runtimes(is_chosen, function, {"audio": audio}, "features", dynamic_batch=True):
        yield timed(name, ours, lambda: torch_log_mel(*tensors).numpy(), atol=1e-3)


def transforms(_, is_chosen):
    def real_part(x):
        xp = xp_keras.get_namespace(x)
        return xp.real(spectrum := xp.fft.rfft(x, norm="ortho")) + xp.imag(spectrum)

    for length in 400, 1000, 1009, 1024, 44_100:
        x = _noise(400_000 // length, length)
        for name, ours in in_runtimes(_default_only(is_chosen), real_part, {"x": x}, "output_0"):
            yield timed(f"{length} in {name}", ours, lambda x=x: real_part(x))


def _filtered(x):
    return xp_keras.get_namespace(x).lfilter(_B, _A, x)


def exported_filter(_, is_chosen):
    x = _noise(10**6)
    for name, ours in in_runtimes(_default_only(is_chosen), _filtered, {"x": x}, "output_0"):
        yield timed(name, ours, lambda: scipy.signal.lfilter(_B, _A, x))


def eager_filter(namespace, is_chosen):
    x = _noise(10**6)
    own = importlib.import_module(f"xp_keras.{namespace}").asarray(x)
    yield timed("lfilter", lambda: xp_keras.to_numpy(_filtered(own)), lambda: scipy.signal.lfilter(_B, _A, x))
