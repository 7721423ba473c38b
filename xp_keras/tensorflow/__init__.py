"""The Array API standard and NumPy's extras on TensorFlow."""

from xp_keras._backends.tensorflow.backend import TensorFlowBackend
from xp_keras._bind import bind

bind(__name__, TensorFlowBackend())
