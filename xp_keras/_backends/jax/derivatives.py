# mypy: allow-untyped-calls
"""Derivatives to use in place of JAX's own."""

import functools
import inspect
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.custom_derivatives import SymbolicZero
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from xp_keras._core.context import context
from xp_keras._core.transformations import Arrays, Derivative, closed_over
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._operands.derivatives import or_zeros, pulled, pushed
from xp_keras._operands.loops import chosen, in_parts, spread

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


def _apply(*operands: Array, push: Kernel, pull: Kernel, count: int, types: Any) -> list[Array]:
    return list(push(*in_parts(operands, count)))


def _linear_jvp(primals: Arrays, tangents: Arrays, **parameters: Any) -> tuple[Any, Any]:
    moves = [type(t) is not ad.Zero for t in tangents]

    def of_moving(*moving: Array) -> list[Array]:
        given = [x if new is None else new for x, new in zip(primals, spread(moving, moves), strict=True)]
        return _apply(*given, **parameters)

    return jax.jvp(of_moving, chosen(primals, moves), chosen(tangents, moves))


def _linear_transpose(cotangents: Arrays, *operands: Array, push: Kernel, pull: Kernel, count: int, types: Any) -> Any:
    found = pull(operands[:count], [*map(ad.instantiate_zeros, cotangents)])
    return [None] * count + [
        ct if ad.is_undefined_primal(x) else None for ct, x in zip(found, operands[count:], strict=True)
    ]


def _linear_batch(operands: Arrays, axes: Sequence[Any], *, push: Kernel, pull: Kernel, count: int, types: Any) -> Any:
    size = next(x.shape[axis] for x, axis in zip(operands, axes, strict=True) if axis is not None)
    is_mapped = [axis is not None or place >= count for place, axis in enumerate(axes)]
    triples = zip(operands, axes, is_mapped, strict=True)
    moved = [batching.bdim_at_front(x, axis, size) if flag else x for x, axis, flag in triples]

    def mapped(linear: Kernel) -> Kernel:
        in_axes = [0 if flag else None for flag in is_mapped[:count]], 0
        return lambda arrays, vectors: jax.vmap(linear, in_axes)(list(arrays), list(vectors))

    batch = tuple([each.update(shape=(size, *each.shape)) for each in types])
    return _LINEAR.bind(*moved, push=mapped(push), pull=mapped(pull), count=count, types=batch), [0] * len(types)


#: A function that is linear in the operands after the first `count`, and whose transpose is given.
#: `jax.custom_vjp` would do the same, but has no forward mode.
_LINEAR = Primitive("xp_keras_linear")
_LINEAR.multiple_results = True
_LINEAR.def_impl(_apply)
_LINEAR.def_abstract_eval(lambda *_, types, **__: list(types))
ad.primitive_jvps[_LINEAR] = _linear_jvp
ad.primitive_transposes[_LINEAR] = _linear_transpose
batching.primitive_batchers[_LINEAR] = _linear_batch
mlir.register_lowering(_LINEAR, mlir.lower_fun(_apply))


def _tangents_of(xp: Namespace, derivative: Derivative, arrays: Arrays, tangents: Arrays) -> Arrays:
    wanted = [x is not None for x in tangents]

    def push(arrays: Arrays, vectors: Arrays) -> list[Array]:
        return list(pushed(derivative, xp, arrays, spread(vectors, wanted)))

    def pull(arrays: Arrays, cotangents: Arrays) -> list[Array]:
        found = chosen(pulled(derivative, xp, arrays, cotangents, wanted), wanted)
        return or_zeros(xp, found, chosen(derivative.inputs_of(arrays), wanted))

    vectors = chosen(tangents, wanted)
    if derivative.pull is None:
        # JAX can transpose what it has linearised, whatever guards the steps have.
        zeros = [jnp.zeros(x.shape, x.dtype) for x in vectors]
        return jax.jvp(functools.partial(push, arrays), [zeros], [vectors])[1]  # type: ignore[no-any-return]
    types = tuple([jax.typeof(x).update(weak_type=False) for x in arrays[: derivative.outputs]])
    return _LINEAR.bind(*arrays, *vectors, push=push, pull=pull, count=len(arrays), types=types)  # type: ignore[no-any-return]


def with_derivative(xp: Namespace, derivative: Derivative, arrays: Arrays) -> Arrays:
    count = derivative.outputs
    function = jax.custom_jvp(lambda *given: list(given[:count]))

    def rule(primals: Arrays, tangents: Arrays) -> tuple[Any, Any]:
        known = [None if type(t) is SymbolicZero or t.dtype == jax.float0 else t for t in tangents]
        if any([t is not None for t in known[:count]]):
            raise closed_over()
        outputs, given = function(*primals), derivative.inputs_of(known)
        if all([t is None for t in given]):
            return outputs, list(tangents[:count])
        return outputs, list(_tangents_of(xp, derivative, [*outputs, *primals[count:]], given))

    function.defjvp(rule, symbolic_zeros=True)
    return function(*arrays)  # type: ignore[no-any-return]


def complex_acosh(z: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    def by_logarithm(z: Array, *, xp: Namespace) -> Array:
        return 2 * lax.log(lax.sqrt((z + 1) / 2) + lax.sqrt((z - 1) / 2))

    return differentiate_as(z, compute=lambda z, xp: kernel(z), formula=by_logarithm, xp=xp)


@jax.jit
def eig(x: Array) -> tuple[Array, ...]:
    return tuple(lax.linalg.eig(x, compute_left_eigenvectors=False, **_EIG_OPTIONS))
