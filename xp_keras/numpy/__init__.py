"""The Array API standard and NumPy's extras on NumPy."""

from xp_keras._backends.numpy.backend import BACKEND
from xp_keras._namespace import bind

bind(__name__, BACKEND, on_demand=True)
