# mypy: allow-untyped-calls
"""Adding up float32 by bins in double precision, also in 32-bit mode.

Outside 64-bit mode, JAX's transformations would narrow such steps. So they are one primitive until XLA gets them.
"""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir, xla

from xp_keras._backends.jax.hooks import enable_x64
from xp_keras._core.shapes import is_known
from xp_keras._core.typing import Array, Dim


def _one_by_one(values: Array, bins: Array, *, length: int) -> Array:
    return jnp.zeros((length, *values.shape[1:]), values.dtype).at[bins].add(values)


def _in_double(values: Array, bins: Array, *, length: int) -> Array:
    wide = values.astype("complex128" if values.dtype.kind == "c" else "float64")
    return _one_by_one(wide, bins, length=length).astype(values.dtype)


def _lower(context: Any, *operands: Any, length: int) -> Any:
    with enable_x64(True):
        return mlir.lower_fun(_in_double, multiple_results=False)(context, *operands, length=length)


def _result_type(*operands: Any, length: int) -> Any:
    return jax.make_jaxpr(functools.partial(_one_by_one, length=length))(*operands).out_avals[0]


def _of_batch(operands: tuple[Array, Array], axes: tuple[Any, Any], *, length: int) -> tuple[Array, int]:
    (values, bins), (of_values, of_bins) = operands, axes
    if of_bins is None:
        return totals(jnp.moveaxis(values, of_values, 1), bins, length=length), 1
    bins = jnp.moveaxis(bins, of_bins, 0)
    rows = bins.shape[0]
    values = (
        jnp.broadcast_to(values, (rows, *values.shape)) if of_values is None else jnp.moveaxis(values, of_values, 0)
    )
    # Each row gets bins of its own.
    bins = (bins + jnp.arange(rows)[:, None] * length).ravel()
    found = totals(values.reshape(bins.size, *values.shape[2:]), bins, length=rows * length)
    return found.reshape(rows, length, *found.shape[1:]), 0


def totals(values: Array, bins: Array, *, length: int) -> Array:
    return _TOTALS.bind(values, bins, length=length)


def needs_double(values: Array, bins: Array, *, length: Dim) -> bool:
    """in 32-bit mode, except on a TPU"""
    return not enable_x64.value and is_known(length) and jax.default_backend() in ("cpu", "gpu")


_TOTALS = Primitive("xp_keras_totals")
_TOTALS.def_impl(functools.partial(xla.apply_primitive, _TOTALS))
_TOTALS.def_abstract_eval(_result_type)
mlir.register_lowering(_TOTALS, _lower)
ad.defjvp(_TOTALS, lambda tangent, values, bins, length: totals(tangent, bins, length=length), None)
ad.primitive_transposes[_TOTALS] = lambda cotangent, values, bins, length: [ad.instantiate_zeros(cotangent)[bins], None]
batching.primitive_batchers[_TOTALS] = _of_batch
