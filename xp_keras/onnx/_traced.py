"""The namespace that `get_namespace` gives a function while it is exported to ONNX."""

from xp_keras._backends.onnx.backend import BACKEND
from xp_keras._namespace import bind

bind(__name__, BACKEND)
