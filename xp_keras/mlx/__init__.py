"""The Array API standard and NumPy's extras on MLX."""

from xp_keras._backends.mlx.backend import BACKEND
from xp_keras._namespace import bind

bind(__name__, BACKEND)

from xp_keras.mlx import wrapped as wrapped  # noqa: E402 - it builds on the bound namespace
