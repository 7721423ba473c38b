"""The Array API standard and NumPy's extras on OpenVINO, and `export`."""

from xp_keras._backends.openvino.backend import BACKEND, export, set_default_dtype
from xp_keras._namespace import bind

bind(__name__, BACKEND, export=export, set_default_dtype=set_default_dtype)
