"""Exporting a generic function to ONNX."""

from xp_keras._backends.onnx.backend import export
from xp_keras.onnx import _traced  # noqa: F401

__all__ = ["export"]

export.__module__ = __name__
