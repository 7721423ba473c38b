"""How public functions run on concrete arrays of JAX: nearly all as one compiled program."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from xp_keras._backends.jax.fusion import Fused
from xp_keras._backends.jax.hooks import ArrayImpl, trace_state_clean
from xp_keras._core.dtypes import ALL, INTEGRAL
from xp_keras._core.rules import Speed
from xp_keras._core.typing import Array, Kernel
from xp_keras._functions import DECLARATIONS
from xp_keras._functions.extras.quantile_methods import SHORT
from xp_keras._rules.calls import Own
from xp_keras._rules.memo import Remembered

# These compute nothing, or keep the identity or the sharding of their argument, which a program would not.
# `insert` would compile again for each position, `einsum` has text among its operands, and the last three a function.
# `cho_factor` returns a Python bool, which a program would make an array.
_UNFUSED = (
    "asarray array astype from_dlpack shape ndim size result_type atleast_1d atleast_2d atleast_3d atleast_nd "
    "empty_like zeros_like ones_like full_like full insert einsum cho_factor iscomplexobj isrealobj "
    "tril_indices_from triu_indices_from sparse_coo apply_along_axis apply_over_axes apply_where"
).split()
_QUANTILES = ("quantile", "percentile", "nanquantile", "nanpercentile")
# For some dtypes their result is a constant, which a program would put whole on every device.
_MAYBE_CONSTANT = ("imag", "isnan", "isinf", "isfinite", "isneginf", "isposinf", "isreal", "iscomplex", "signbit")
# The last bit of an edge decides the bin of a value that lies on it.
_GRIDS = ("linspace", "histogram2d", "histogramdd")
_WITH_ROWS_OF_THEIR_OWN = (*_QUANTILES, *_MAYBE_CONSTANT, *_GRIDS, "where", "histogram", "histogram_bin_edges")
_UNROLLS = "a program would unroll the longest run of Euclid's algorithm"
_SET_APART = [DECLARATIONS[name] for name in (*_UNFUSED, *_WITH_ROWS_OF_THEIR_OWN)]
_FUSED = [
    name for name, each in DECLARATIONS.items() if each.roles and not each.needs_values and each not in _SET_APART
]


def _as_python_bool(verdict: Array) -> Any:
    return bool(np.asarray(verdict)) if type(verdict) is ArrayImpl else verdict


def _has_ranks_on_device(q: Any, weights: Array) -> bool:
    """Else the body works them out in Python, since float32 would misplace them on a long axis."""
    return type(q) is ArrayImpl or weights is not None


def _has_floats_and_a_level(a: Array, q: Any, highest: int) -> bool:
    """As an input, a level is rounded: into its range if it lies just outside, and on a long axis to another rank."""
    is_exact_enough = a.size <= SHORT or jax.config.jax_enable_x64  # type: ignore[attr-defined]
    return is_exact_enough and jnp.issubdtype(a.dtype, jnp.floating) and type(q) in (int, float) and 0 <= q <= highest


def _of_magnitudes(function: Kernel) -> Kernel:
    """JAX's loop never ends for the least signed integer, whose magnitude only an unsigned one holds."""

    def on_unsigned(x1: Array, x2: Array) -> Array:
        unsigned = np.dtype(f"u{x1.dtype.itemsize}")
        return function(abs(x1).astype(unsigned), abs(x2).astype(unsigned)).astype(x1.dtype)

    return jax.jit(on_unsigned)


OWN_FUNCTIONS = (
    Speed(" ".join(_FUSED), ALL, Fused()),
    Speed(" ".join(_QUANTILES), ALL, Fused(), when=_has_ranks_on_device),
    Speed("nanquantile", ALL, Fused(), when=lambda a, q: _has_floats_and_a_level(a, q, 1)),
    Speed("nanpercentile", ALL, Fused(), when=lambda a, q: _has_floats_and_a_level(a, q, 100)),
    Speed(" ".join(_MAYBE_CONSTANT), ALL, Fused(), when=lambda x: x.is_fully_replicated),
    Speed(" ".join(_GRIDS), ALL, Fused(in_steps=True)),
    # Python's numbers give the edges in double precision.
    Speed(
        "histogram histogram_bin_edges",
        ALL,
        Fused(in_steps=True),
        when=lambda bins, range: range is None and type(bins) is not str,
    ),
    Speed("poly", ALL, Fused(), when=lambda seq_of_zeros: seq_of_zeros.dtype.kind != "c" and seq_of_zeros.size <= 64),
    Speed("polyfit", ALL, Fused(), when=lambda full: not full),
    Speed("finfo iinfo can_cast isdtype", ALL, Remembered()),
    Speed("asarray", ALL, Own(lambda obj: obj, any_size=True)),
    Speed("from_dlpack", ALL, Own(lambda x: x, any_size=True)),
    Speed("shape", ALL, Own(lambda a: a.shape, any_size=True)),
    Speed("ndim", ALL, Own(lambda a: a.ndim, any_size=True)),
    Speed("size", ALL, Own(lambda a: a.size, any_size=True)),
    Speed("allclose array_equal array_equiv", ALL, Fused(_as_python_bool)),
    Speed("nonzero", ALL, Own(jnp), when=lambda: trace_state_clean()),
    Speed("where", ALL, Fused(), when=lambda x1: x1 is not None),
    Speed("bitwise_count", INTEGRAL, Own(jnp)),
    Speed("gcd", INTEGRAL, Own(_of_magnitudes(jnp.gcd)), _UNROLLS),
    Speed("lcm", INTEGRAL, Own(_of_magnitudes(jnp.lcm)), _UNROLLS),
)
