"""JAX's kernels. array-api-compat takes `jax.numpy` as it is."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from xp_keras._backends.jax import derivatives, sharding, ynnpack
from xp_keras._backends.jax.derivatives import with_quotient_rule
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._derived import matrices
from xp_keras._kernels.standard import kernels_from

#: About how many elements can be set to zero in the time that sorting takes for each.
_SORTING_COST = 64


def _power_by_squaring(x1: Array, x2: Array) -> Array:
    def step(_: Array, state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        result, base, exponent = state
        return jnp.where(exponent & 1, result * base, result), base * base, exponent >> 1

    return lax.fori_loop(0, 8 * x1.dtype.itemsize, step, (jnp.ones_like(x1), x1, x2))[0]


@jax.jit
def _integer_power(x1: Array, x2: Array) -> Array:
    # jax.numpy reads only the low six bits of an integer exponent.
    return lax.cond(jnp.any(x2 >> 6), _power_by_squaring, jnp.power, *jnp.broadcast_arrays(x1, x2))


def _power(x1: Array, x2: Array) -> Array:
    return _integer_power(x1, x2) if x1.dtype.kind in "iu" else jnp.power(x1, x2)


def _astype(x: Array, dtype: Any) -> Array:
    if dtype == jnp.bool and x.dtype.kind == "c":
        return x != 0
    if not isinstance(x, jax.core.Tracer):
        return jnp.astype(x, dtype)
    if x.dtype == jnp.bool and jnp.issubdtype(dtype, jnp.inexact):
        # XLA turns a product with a converted mask into a selection, which makes NaN * False 0.
        return x.astype(jnp.int32).astype(dtype)
    if x.dtype.kind in "iu" and dtype.kind in "iu" and dtype.itemsize < x.dtype.itemsize:
        # XLA's compiler crashes on & or | of a narrowed integer, unless a step lies between.
        return jnp.where(x == 0, 0, x.astype(dtype))
    return jnp.astype(x, dtype)


@jax.jit
@with_quotient_rule
def _divide(x1: Array, x2: Array) -> Array:
    # XLA would multiply by the reciprocal of a constant or a broadcast divisor, and 41 / 41 would be below 1.
    # It does not see that this condition never holds.
    return jnp.divide(x1, jnp.where(jnp.less(x1, x1), x1, x2) if jnp.isrealobj(x1) and jnp.isrealobj(x2) else x2)


def _bitcast(x: Array, dtype: Any) -> Array:
    return x.view(dtype)


def _pivots_of_small(x: Array) -> Array:
    """Eliminate in all matrices at once, where LAPACK would take them one by one. The product is the determinant."""
    rows, pivots = [[x[..., i, j] for j in range(x.shape[-1])] for i in range(x.shape[-1])], []
    while rows:
        leader, others = rows[0], []
        for row in rows[1:]:
            # Negating one of two rows that change places keeps the determinant.
            leads = jnp.abs(row[0]) > jnp.abs(leader[0])
            others.append([jnp.where(leads, -a, b) for a, b in zip(leader, row, strict=True)])
            leader = [jnp.where(leads, b, a) for a, b in zip(leader, row, strict=True)]
        pivots.append(leader[0])
        divisor = jnp.where(leader[0] == 0, 1, leader[0])
        rows = [[b - row[0] / divisor * a for a, b in zip(leader[1:], row[1:], strict=True)] for row in others]
    return jnp.stack(pivots, axis=-1)


def det_by_elimination(x: Array, *, xp: Namespace) -> Array:
    if x.ndim > 2 and isinstance(x.shape[-1], int) and x.shape[-1] <= 3 and x.dtype.kind == "f":
        return matrices.det_from_pivots(xp, _pivots_of_small(x))
    factors, swaps, _ = lax.linalg.lu(x)
    pivots = jnp.diagonal(factors, axis1=-2, axis2=-1)
    return matrices.det_from_pivots(xp, jnp.where(swaps == xp.arange(x.shape[-1]), pivots, -pivots))


def _lu(x: Array) -> tuple[Array, Array]:
    factors, swaps, _ = lax.linalg.lu(x)
    return factors, swaps.astype(int)


@jax.jit
def _put(x: Array, updates: Array, indices: Array) -> Array:
    # XLA writes in any order, so all but the last write to an element are sent past the end.
    turns = jnp.arange(indices.shape[0])
    if indices.size * _SORTING_COST < x.size:
        ordered, order = lax.sort((indices, turns), num_keys=1)
        last = order[jnp.searchsorted(ordered, indices, side="right") - 1]
    else:
        last = jnp.zeros(x.size, turns.dtype).at[indices].max(turns)[indices]
    return x.ravel().at[jnp.where(last == turns, indices, x.size)].set(updates, mode="drop").reshape(x.shape)


@functools.partial(jax.jit, static_argnums=(0, 4, 5))
def _overwrite_from(
    update: Kernel, x: Array, block: Array, starts: Any, shape: tuple[int, ...], steps: tuple[int, ...]
) -> Array:
    whole = x.reshape(shape)
    if set(steps) - {1}:
        spans = [(length - 1) * step + 1 for length, step in zip(block.shape, steps, strict=True)]
        block = (
            lax.dynamic_slice(whole, starts, spans).at[tuple([slice(None, None, step) for step in steps])].set(block)
        )
    return update(whole, block, starts).reshape(x.shape)


def _overwriting(update: Kernel) -> Kernel:
    def kernel(x: Array, block: Array, shape: tuple[int, ...], key: tuple[slice, ...]) -> Array:
        # The starts are inputs, so that a loop over rows compiles once.
        starts, steps = [each.start for each in key], tuple([each.step for each in key])
        return _overwrite_from(update, x, block, starts, shape, steps)

    return kernel


def _scatter_block(x: Array, block: Array, starts: Any) -> Array:
    """XLA would turn a scatter of one block into an update of a slice, so a second block goes past the end."""
    if not x.ndim:
        return block
    axes = lax.ScatterDimensionNumbers(tuple(range(1, x.ndim + 1)), (), tuple(range(x.ndim)))
    blocks = jnp.broadcast_to(block, (2, *block.shape))
    return lax.scatter(x, jnp.array([starts, x.shape]), blocks, axes, unique_indices=True, mode="drop")


overwrite_by_scatter = _overwriting(_scatter_block)


def is_compiled(*operands: Array, **parameters: Any) -> bool:
    """Whether a step may be compiled together with those that make its operands."""
    return any([isinstance(x, jax.core.Tracer) for x in operands])


def _as_index(function: Kernel) -> Kernel:
    return lambda *operands, **parameters: function(*operands, **parameters).astype(int)


_STANDARD = kernels_from(jnp)

KERNELS: dict[str, Kernel] = _STANDARD | {
    "astype": _astype,
    "bitcast": _bitcast,
    "divide": _divide,
    "complex": lambda real, imag: lax.complex(*jnp.broadcast_arrays(real, imag)),
    "cbrt": jnp.cbrt,
    # The oldest JAX has no derivative in full, even where that is the same.
    "svd": lambda x, full: _STANDARD["svd"](x, full and x.shape[-1] != x.shape[-2]),
    "pad_constant": lambda x, widths, value: jnp.pad(x, widths, constant_values=jnp.array(value, x.dtype)),
    "erf": lax.erf,
    "erfc": lax.erfc,
    "expit": lax.logistic,
    "gammaln": lax.lgamma,
    # Under `grad`, it would hand back an argument that came from NumPy as that.
    "detach": lambda x: jnp.asarray(lax.stop_gradient(x)),
    "pow": _power,
    **{name: ynnpack.at_any_rank(_STANDARD[name]) for name in ("sum", "mean", "var", "reshape", "slice")},
    "max": ynnpack.keeping_nan(jnp.max),
    "min": ynnpack.keeping_nan(jnp.min),
    "matmul": ynnpack.for_products(sharding.matmul),
    "cholesky": functools.partial(lax.linalg.cholesky, symmetrize_input=False),
    "eig": derivatives.eig,
    "lu": _lu,
    "solve_triangular": functools.partial(lax.linalg.triangular_solve, left_side=True),
    "scatter": _put,
    "put": _put,
    "overwrite": _overwriting(lax.dynamic_update_slice),
    "scatter_add": lambda x, updates, indices: x.at[indices].add(updates),
    "searchsorted": _as_index(_STANDARD["searchsorted"]),
}
