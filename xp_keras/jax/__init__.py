"""The Array API standard and NumPy's extras on JAX."""

from xp_keras._backends.jax.backend import JaxBackend
from xp_keras._bind import bind

bind(__name__, JaxBackend())

from xp_keras.jax import wrapped as wrapped  # noqa: E402 - it builds on the bound namespace
