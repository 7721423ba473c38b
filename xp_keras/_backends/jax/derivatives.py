"""Derivatives to use in place of JAX's own."""

import functools
import inspect
import operator
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.custom_derivatives import SymbolicZero

from xp_keras._core.context import context
from xp_keras._core.typing import Array, Kernel, Namespace

# Later releases differentiate `eig` only on request.
_EIG_OPTIONS: dict[str, Any] = dict.fromkeys(
    {"enable_eigvec_derivs"} & {*inspect.signature(lax.linalg.eig).parameters}, True
)


def may_be_differentiated(*arrays: Array, **parameters: Any) -> bool:
    return any(isinstance(x, jax.core.Tracer) for x in arrays) and not context.is_fusing


def differentiate_as(*inputs: Array, compute: Kernel, formula: Kernel, xp: Namespace) -> Any:
    function = jax.custom_jvp(lambda *arrays: compute(*arrays, xp=xp))

    @function.defjvp
    def _(primals: tuple[Array, ...], tangents: tuple[Array, ...]) -> tuple[Any, Any]:
        return function(*primals), jax.jvp(functools.partial(formula, xp=xp), primals, tangents)[1]

    return function(*inputs)


def with_quotient_rule(divide: Kernel, linear: Kernel = operator.truediv) -> Kernel:
    """JAX's own rule squares the divisor, which overflows in float16 from 256 on. `linear` divides the tangent."""
    function = jax.custom_jvp(lambda x1, x2: divide(x1, x2))

    def push(primals: tuple[Array, ...], tangents: tuple[Array, ...]) -> tuple[Array, Array]:
        quotient, (change, by_divisor) = function(*primals), tangents
        if type(by_divisor) is not SymbolicZero:
            # A quotient that overflowed is taken in two steps, so that a mask can still discard it.
            is_over = jnp.isinf(quotient)
            loss = linear(by_divisor, jnp.where(is_over, primals[1], 1)) * jnp.where(is_over, primals[0], quotient)
            change = -loss if type(change) is SymbolicZero else change - loss
        return quotient, linear(change, primals[1])

    function.defjvp(push, symbolic_zeros=True)
    return function


def complex_divide(z1: Array, z2: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    return with_quotient_rule(kernel, kernel)(z1, z2)


def complex_acosh(z: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    def by_logarithm(z: Array, *, xp: Namespace) -> Array:
        return 2 * lax.log(lax.sqrt((z + 1) / 2) + lax.sqrt((z - 1) / 2))

    return differentiate_as(z, compute=lambda z, xp: kernel(z), formula=by_logarithm, xp=xp)


@jax.jit
def eig(x: Array) -> tuple[Array, ...]:
    return tuple(lax.linalg.eig(x, compute_left_eigenvectors=False, **_EIG_OPTIONS))
