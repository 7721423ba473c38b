"""The backend whose arrays a function gets while it is exported to ONNX."""

from xp_keras._backends.installation import require

require("onnx", "onnxruntime")
