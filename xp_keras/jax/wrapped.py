"""The array class over JAX's arrays, with item assignment."""

from xp_keras import jax as native
from xp_keras._backends.jax.wrapped import WrappedJaxBackend
from xp_keras._bind import bind

bind(__name__, WrappedJaxBackend(native))
