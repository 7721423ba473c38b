"""JAX's kernels and their gaps. array-api-compat takes `jax.numpy` as it is."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from xp_keras._backends.derivative_gaps import POWERS_OF_ZERO, derivative_gaps
from xp_keras._backends.jax import derivatives, sharding, ynnpack
from xp_keras._backends.standard_kernels import kernels_from
from xp_keras._core.dtypes import COMPLEX, FLOATING, FULL_FLOAT, HALF, INTEGRAL, REAL_FLOAT
from xp_keras._core.gaps import Correct, Derive, Gap, Via
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._standard.derived import complex_math, floats, integers, matrices


@jax.jit
def _integer_power(x1: Array, x2: Array) -> Array:
    def step(_: Array, state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        result, base, exponent = state
        return jnp.where(exponent & 1, result * base, result), base * base, exponent >> 1

    x1, x2 = jnp.broadcast_arrays(x1, x2)
    return lax.fori_loop(0, 8 * x1.dtype.itemsize, step, (jnp.ones_like(x1), x1, x2))[0]


def _power(x1: Array, x2: Array) -> Array:
    # jax.numpy reads only the low six bits of an integer exponent.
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
def _divide(x1: Array, x2: Array) -> Array:
    # XLA would multiply by the reciprocal of a constant or a broadcast divisor, and 41 / 41 would be below 1.
    # It does not see that this condition never holds.
    return jnp.divide(x1, jnp.where(jnp.less(x1, x1), x1, x2) if jnp.isrealobj(x1) and jnp.isrealobj(x2) else x2)


def _bitcast(x: Array, dtype: Any) -> Array:
    return x.view(dtype)


def _det(x: Array, *, xp: Namespace) -> Array:
    factors, swaps, _ = lax.linalg.lu(x)
    pivots = jnp.diagonal(factors, axis1=-2, axis2=-1)
    return matrices.det_from_pivots(xp, jnp.where(swaps == xp.arange(x.shape[-1]), pivots, -pivots))


@jax.jit
def _scatter(x: Array, updates: Array, indices: Array) -> Array:
    # XLA writes in any order, so all but the last write to an element are sent past the end.
    turns = jnp.arange(indices.shape[0])
    last = jnp.zeros(x.shape, turns.dtype).at[indices].max(turns)
    return x.at[jnp.where(last[indices] == turns, indices, x.shape[0])].set(updates, mode="drop")


def _as_index(function: Kernel) -> Kernel:
    return lambda *operands, **parameters: function(*operands, **parameters).astype(int)


_STANDARD = kernels_from(jnp)

KERNELS: dict[str, Kernel] = _STANDARD | {
    "astype": _astype,
    "bitcast": _bitcast,
    "divide": _divide,
    "complex": lambda real, imag: lax.complex(*jnp.broadcast_arrays(real, imag)),
    "cbrt": jnp.cbrt,
    "pad_constant": lambda x, widths, value: jnp.pad(x, widths, constant_values=jnp.array(value, x.dtype)),
    "erf": lax.erf,
    "erfc": lax.erfc,
    "expit": lax.logistic,
    "gammaln": lax.lgamma,
    "detach": lax.stop_gradient,
    "pow": _power,
    **{name: ynnpack.at_any_rank(_STANDARD[name]) for name in ("sum", "mean", "var", "reshape", "slice")},
    "max": ynnpack.keeping_nan(jnp.max),
    "min": ynnpack.keeping_nan(jnp.min),
    "matmul": ynnpack.for_products(sharding.matmul),
    "eig": derivatives.eig,
    "scatter": _scatter,
    "scatter_add": lambda x, updates, indices: x.at[indices].add(updates),
    "searchsorted": _as_index(_STANDARD["searchsorted"]),
}

_FULL_PRECISION = FLOATING - HALF
_SPECIAL = "infinite, NaN or zero parts give other results than the standard's"

GAPS = (
    Gap("log2 log10", FULL_FLOAT, Derive(), "an exact power can miss its whole number"),
    Gap("floor_divide", INTEGRAL, Correct(integers.safe_quotient), "division by zero does not give 0"),
    Gap(
        "floor_divide",
        REAL_FLOAT,
        Derive(floats.floor_divide),
        "infinities and zeros give other results than the standard's",
    ),
    Gap("remainder", REAL_FLOAT, Derive(floats.remainder), "a zero result has the wrong sign"),
    Gap("hypot", FULL_FLOAT, Derive(), "its second derivative is 0 where the magnitudes are equal"),
    Gap("floor_divide hypot logaddexp log2 log10", HALF, Via("float32"), "every step would round to half precision"),
    Gap("sign", REAL_FLOAT, Correct(floats.sign_of_zero), "-0.0 keeps its sign"),
    Gap("argmax", REAL_FLOAT, Derive(floats.argmax_by_keys), "subnormals compare as zero"),
    Gap("argmin", REAL_FLOAT, Derive(floats.argmin_by_keys), "subnormals compare as zero"),
    Gap("nextafter", REAL_FLOAT, Derive(), "subnormals compare as zero"),
    Gap("det", _FULL_PRECISION, Derive(_det), "the closed forms for two and three rows cancel"),
    Gap("eig", _FULL_PRECISION, Correct(matrices.eig_at_unit_scale), "tiny and huge matrices give wrong eigenvalues"),
    Gap("eigh", _FULL_PRECISION, Correct(matrices.eig_at_unit_scale), "large eigenvalues give a gradient of NaN"),
    Gap("cholesky eigh", _FULL_PRECISION, Correct(matrices.of_lower_triangle), "it averages the two triangles"),
    Gap("eigvalsh", _FULL_PRECISION, Derive(matrices.eigvalsh_from_eigh), "it has the faults of eigh"),
    *derivative_gaps(derivatives.may_be_differentiated, derivatives.differentiate_as),
    Gap("pow", REAL_FLOAT, Correct(floats.pow_of_zero), POWERS_OF_ZERO),
    Gap("acosh", COMPLEX, Correct(derivatives.complex_acosh), "its gradient has the wrong sign in the left half plane"),
    Gap("euclidean_norm", _FULL_PRECISION, Correct(floats.norm_of_tiny), "subnormal squares are flushed to zero"),
    Gap("abs", COMPLEX, Derive(complex_math.modulus), _SPECIAL),
    Gap("log2 log10 mean reciprocal", COMPLEX, Derive(), _SPECIAL),
    Gap("pow", COMPLEX, Correct(complex_math.pow_at_zero), _SPECIAL),
    *(
        Gap(name, COMPLEX, Derive(getattr(complex_math, name)), _SPECIAL)
        for name in (
            "exp",
            "expm1",
            "log",
            "log1p",
            "sinh",
            "cosh",
            "sin",
            "cos",
            "tan",
            "asin",
            "atan",
            "sign",
            "divide",
        )
    ),
    *(
        Gap(name, COMPLEX, Correct(getattr(complex_math, name)), _SPECIAL)
        for name in ("sqrt", "acos", "acosh", "asinh", "atanh", "tanh")
    ),
)
