"""The Array API standard and NumPy's extras on TensorFlow."""

from xp_keras._backends.tensorflow.backend import BACKEND, set_default_dtype
from xp_keras._namespace import bind

bind(__name__, BACKEND, set_default_dtype=set_default_dtype)
