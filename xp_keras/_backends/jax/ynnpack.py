"""Keeping clear of the faults in XLA's fusion of reductions for YNNPACK, a library that it uses on the CPU.

From jaxlib 0.10.2, a reduction that is fused with a matrix product can give wrong numbers, and one that is fused
with steps in seven or more dimensions can crash. An option turns the fusion off, but only for the outermost `jit`.
Under any other, the values that would take part are set apart one by one.
"""

import functools

import jax
import jax.numpy as jnp
from jax import lax

from xp_keras._core.typing import Array, Kernel

_PRODUCTS_ONLY = {"xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT"}
#: Each enclosing `vmap` adds a dimension that a kernel cannot see. This leaves room for two.
_SAFE_RANK = 4


@functools.cache
def without_fusion() -> dict[str, str]:
    """Return the option that turns the fusion off, or none if this release does not know it."""
    try:
        jax.jit(lambda: 0, compiler_options=_PRODUCTS_ONLY).lower().compile()
    except jax.errors.JaxRuntimeError:
        return {}
    return _PRODUCTS_ONLY


def set_apart(x: Array) -> Array:
    """Return `x` through a step that changes no bit, which XLA neither drops nor hands to YNNPACK."""
    if isinstance(x, jax.core.Tracer) and jnp.issubdtype(x.dtype, jnp.floating) and jax.default_backend() == "cpu":
        bits = jnp.finfo(x.dtype)
        return lax.reduce_precision(x, bits.nexp, bits.nmant)
    return x


def at_any_rank(kernel: Kernel) -> Kernel:
    """Wrap a kernel that reduces its operand, or gives it fewer dimensions ahead of a reduction."""
    return lambda x, **parameters: kernel(set_apart(x) if x.ndim > _SAFE_RANK else x, **parameters)


def keeping_nan(extreme: Kernel) -> Kernel:
    """Wrap a maximum or a minimum. YNNPACK's drops NaN, from 4,096 elements up, and so does one between devices."""

    @functools.partial(jax.jit, static_argnames=("axes", "keepdims"))
    def kernel(x: Array, axes: tuple[int, ...], keepdims: bool) -> Array:
        found = at_any_rank(extreme)(x, axis=axes, keepdims=keepdims)
        if not jnp.issubdtype(x.dtype, jnp.floating):
            return found
        # This sum is NaN only if an element is, and takes half the time of a test of each.
        total = at_any_rank(jnp.sum)(jnp.abs(x), axis=axes, keepdims=keepdims)
        return jnp.where(jnp.isnan(total), jnp.nan, found)

    return kernel


def for_products(kernel: Kernel) -> Kernel:
    """Wrap the matrix product. XLA turns one of rows by as many columns into a reduction, so that is done here."""

    @jax.jit
    def of_vectors(rows: Array, columns: Array) -> Array:
        wide = jnp.promote_types(rows.dtype, "float32")
        return set_apart(rows.astype(wide) * columns.mT).sum(axis=-1, keepdims=True).astype(rows.dtype)

    def product(x1: Array, x2: Array) -> Array:
        are_vectors = x1.shape[-2] == 1 and x2.shape[-1] == 1 and x1.ndim > 2 and x1.size == x2.size
        if are_vectors and jnp.issubdtype(x1.dtype, jnp.floating):
            stacks = [x.shape[:-2][::-1] for x in (x1, x2)]
            if all(left == right for left, right in zip(*stacks, strict=False)):
                return of_vectors(x1, x2)
        return set_apart(kernel(x1, x2))

    return product
