"""JAX's kernels for matrices, where `jax.numpy` does not suit."""

import jax
import jax.numpy as jnp
from jax import lax

from xp_keras._core.typing import Array


@jax.jit
def det(x: Array) -> Array:
    """Multiply the pivots of an elimination, at every size."""
    factors, swaps, _ = lax.linalg.lu(x)
    pivots = jnp.diagonal(factors, axis1=-2, axis2=-1)
    is_odd = jnp.logical_xor.reduce(swaps != jnp.arange(x.shape[-1], dtype=swaps.dtype), axis=-1)
    product = jnp.prod(pivots, axis=-1)
    # The product can leave the range of the dtype on the way, and the sum of logarithms cannot.
    by_logarithms = jnp.prod(jnp.sign(pivots), axis=-1) * jnp.exp(jnp.log(jnp.abs(pivots)).sum(axis=-1))
    product = jnp.where(jnp.isfinite(product) & (product != 0), product, by_logarithms)
    return jnp.where((pivots == 0).any(axis=-1), 0, jnp.where(is_odd, -product, product))
