"""The Array API standard and NumPy's extras on NumPy."""

from xp_keras._backends.numpy.backend import NumPyBackend
from xp_keras._bind import bind

bind(__name__, NumPyBackend())
