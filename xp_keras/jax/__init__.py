"""The Array API standard and NumPy's extras on JAX."""

from xp_keras._backends.jax.backend import BACKEND
from xp_keras._backends.jax.sized import taking_size as _taking_size
from xp_keras._namespace import bind

bind(__name__, BACKEND)
globals().update({name: _taking_size(globals()[name]) for name in ("unique_counts", "unique_values")})

from xp_keras.jax import wrapped as wrapped  # noqa: E402 - it builds on the bound namespace
