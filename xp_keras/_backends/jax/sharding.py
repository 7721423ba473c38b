"""Arrays that are sharded over a mesh. JAX's compiler does all the communicating."""

import contextlib

import jax
import jax.numpy as jnp
from jax.sharding import NamedSharding

from xp_keras._backends.jax.accelerators import precision
from xp_keras._backends.jax.wrapped import PortableDevice
from xp_keras._core.typing import Array, Device, Kernel, Shape

_spec: Kernel = jax.sharding.PartitionSpec


def placement(device: Device, shape: Shape) -> Device:
    """Return `device`; for the sharding of another array that does not suit this shape, its whole mesh."""
    if not isinstance(device, NamedSharding):
        # To ask for the default device, as the array class reports it, commits nothing to that device.
        return None if type(device) is PortableDevice else device
    if len(device.spec) <= len(shape):
        with contextlib.suppress(ValueError):
            device.shard_shape(shape)
            return device
    return NamedSharding(device.mesh, _spec())


def matmul(x1: Array, x2: Array) -> Array:
    """Multiply matrices. On a mesh with explicit axes, JAX must be told to add up over a sharded inner axis."""
    left, right = jax.typeof(x1).sharding, jax.typeof(x2).sharding
    if not left.mesh.explicit_axes or left.spec[-1] is None or right.spec[-2] is None:
        return jnp.matmul(x1, x2, precision=precision())
    stack = max(tuple(left.spec)[:-2], tuple(right.spec)[:-2], key=len)
    mesh = left.mesh if isinstance(x1, jax.core.Tracer) else x1.sharding.mesh
    result = NamedSharding(mesh, _spec(*stack, left.spec[-2], right.spec[-1]))
    # Before JAX 0.7, `matmul` takes no sharding.
    return jnp.einsum("...ij,...jk->...ik", x1, x2, precision=precision(), out_sharding=result)
