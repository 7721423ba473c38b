"""The rows for combining elements by index, and for the most extreme ones."""

import functools

import jax
import jax.numpy as jnp
from jax import lax

from xp_keras._backends.jax.accelerators import is_on_an_accelerator
from xp_keras._backends.jax.derivatives import may_be_differentiated
from xp_keras._backends.jax.hooks import ArrayImpl
from xp_keras._backends.jax.totals import needs_double, totals
from xp_keras._core.dtypes import FORMAT, HALF, INTEGRAL, NUMERIC, REAL, REAL_FLOAT
from xp_keras._core.rules import Correction, Speed
from xp_keras._core.typing import Array, Kernel
from xp_keras._rules.fixes import Use

#: A maximum is faster than `top_k`, so a vector with enough groups for each result is first reduced to a few of them.
_GROUP, _LEAST_GROUPS = 256, 32


def _scatter(method: str) -> Kernel:
    return jax.jit(lambda x, updates, indices: getattr(x.at[indices], method)(updates))


def _are_concrete(*arrays: Array) -> bool:
    """Outside a program, JAX takes several steps over the indices."""
    return all([type(x) is ArrayImpl for x in arrays])


def _has_no_gradient(x: Array, updates: Array, indices: Array) -> bool:
    """JAX cannot differentiate a product by repeated indices."""
    return x.dtype.kind in "iu" or not may_be_differentiated(x, updates)


@functools.partial(jax.jit, static_argnames=("k", "largest"))
def _top_of_integers(x: Array, k: int, largest: bool) -> Array:
    return lax.top_k(x if largest else ~x, k)[1].astype(int)


def _with_one_zero_and_one_nan(x: Array, largest: bool) -> Array:
    """Return keys for XLA, which orders floats by their bits. A comparison would take subnormals for zero."""
    signed = jnp.dtype(f"int{8 * x.dtype.itemsize}")
    bits, limits = lax.bitcast_convert_type(x, signed), jnp.iinfo(signed)
    magnitude = bits & limits.max
    bits = jnp.where(magnitude > FORMAT[x.dtype.name].infinity_bits, limits.max, jnp.where(magnitude == 0, 0, bits))
    return lax.bitcast_convert_type(bits if largest else bits ^ limits.min, x.dtype)


def _top_of_best_groups(vector: Array, k: int) -> tuple[Array, Array]:
    """Look only in the `k` groups with the greatest elements, and in the rest after the last group."""
    length = vector.shape[0]
    grouped = length - length % _GROUP
    starts = jnp.sort(lax.top_k(vector[:grouped].reshape(-1, _GROUP).max(1), k)[1]) * _GROUP
    among = jnp.append(
        starts[:, None] + lax.iota(starts.dtype, _GROUP), jnp.arange(grouped, length, dtype=starts.dtype)
    )
    values, positions = lax.top_k(vector[among], k)
    return values, among[positions]


@functools.partial(jax.jit, static_argnames=("k", "largest"))
def _top_of_floats(x: Array, k: int, largest: bool) -> Array:
    def by_keys(x: Array) -> Array:
        return lax.top_k(_with_one_zero_and_one_nan(x, largest), k)[1]

    x = lax.stop_gradient(x)
    if not largest or x.dtype != jnp.float32:
        return by_keys(x).astype(int)
    # Only float32 has a kernel so fast that writing the keys would show. They matter only for zeros and NaN.
    is_long = x.ndim == 1 and isinstance(x.shape[0], int) and x.shape[0] >= _LEAST_GROUPS * _GROUP * k
    values, positions = (_top_of_best_groups if is_long else lax.top_k)(x, k)
    needs_keys = jnp.isnan(x.sum()) | (jnp.abs(values) < FORMAT["float32"].smallest_normal).any()
    return lax.cond(needs_keys, by_keys, lambda x: positions, x).astype(int)


SCATTER_RULES = (
    Correction(
        "totals",
        frozenset({"float32", "complex64"}),
        Use(totals),
        "blocks of float32 keep only four digits of twenty million terms",
        when=needs_double,
    ),
    Speed("scatter_add", NUMERIC - HALF, Use(_scatter("add")), when=_are_concrete),
    Speed("scatter_max", REAL, Use(_scatter("max"))),
    Speed("scatter_min", REAL, Use(_scatter("min"))),
    Speed("scatter_multiply", NUMERIC - HALF, Use(_scatter("multiply")), when=_has_no_gradient),
    Speed("top_positions", INTEGRAL, Use(_top_of_integers)),
    # A GPU's kernel for floats takes any of several equal elements.
    Speed("top_positions", REAL_FLOAT, Use(_top_of_floats), when=lambda x, **_: not is_on_an_accelerator()),
)
