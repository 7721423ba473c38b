"""JAX's kernels and their gaps. array-api-compat takes `jax.numpy` as it is."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from xp_keras._backends.jax import linalg, sharding, ynnpack
from xp_keras._backends.standard_kernels import kernels_from
from xp_keras._core.dtypes import COMPLEX, FULL_FLOAT, HALF, INTEGRAL, REAL_FLOAT
from xp_keras._core.gaps import Correct, Derive, Gap, Via
from xp_keras._core.typing import Array, Kernel
from xp_keras._standard.derived import complex_math, floats, integers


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


def _bitcast(x: Array, dtype: Any) -> Array:
    return x.view(dtype)


def _from_lower_triangle(x: Array) -> Array:
    # Under `grad`, JAX averages the two triangles even when told not to.
    return jnp.tril(x) + jnp.tril(x, -1).mT.conj()


def _as_index(function: Kernel) -> Kernel:
    return lambda *operands, **parameters: function(*operands, **parameters).astype(int)


_STANDARD = kernels_from(jnp)

KERNELS: dict[str, Kernel] = _STANDARD | {
    "astype": lambda x, dtype: x != 0 if dtype == jnp.bool and x.dtype.kind == "c" else jnp.astype(x, dtype),
    "bitcast": _bitcast,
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
    "max": ynnpack.at_any_rank(sharding.keeping_nan(jnp.max)),
    "min": ynnpack.at_any_rank(sharding.keeping_nan(jnp.min)),
    "matmul": ynnpack.for_products(sharding.matmul),
    "scatter": lambda x, updates, indices: x.at[indices].set(updates),
    "scatter_add": lambda x, updates, indices: x.at[indices].add(updates),
    "searchsorted": _as_index(_STANDARD["searchsorted"]),
    "det": linalg.det,  # jax.numpy has closed forms for two and three rows, which cancel
    # NumPy reads one triangle, where JAX by default averages the two.
    "cholesky": lambda x: jnp.linalg.cholesky(x, symmetrize_input=False),
    "eigh": lambda x: jnp.linalg.eigh(_from_lower_triangle(x)),
    "eigvalsh": lambda x: jnp.linalg.eigvalsh(_from_lower_triangle(x)),
}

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
    Gap("floor_divide hypot logaddexp log2 log10", HALF, Via("float32"), "every step would round to half precision"),
    Gap("sign", REAL_FLOAT, Correct(floats.sign_of_zero), "-0.0 keeps its sign"),
    Gap("argmax", REAL_FLOAT, Derive(floats.argmax_by_keys), "subnormals compare as zero"),
    Gap("argmin", REAL_FLOAT, Derive(floats.argmin_by_keys), "subnormals compare as zero"),
    Gap("nextafter", REAL_FLOAT, Derive(), "subnormals compare as zero"),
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
