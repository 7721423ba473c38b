"""The array class over JAX's arrays, with item assignment."""

from xp_keras import jax as native
from xp_keras._backends.jax.wrapped import JaxArray
from xp_keras._namespace import bind_wrapped

bind_wrapped(__name__, native, JaxArray)
