"""The Array API standard and NumPy's extras on OpenVINO, and `export`."""

from xp_keras._backends.openvino.backend import OpenVinoBackend
from xp_keras._backends.openvino.compiling import export
from xp_keras._bind import bind

bind(__name__, OpenVinoBackend(), export=export)
