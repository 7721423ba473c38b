# mypy: allow-untyped-calls
"""A `Derivative` as JAX's primitives.

`jax.custom_vjp` has no forward mode, and a second derivative of a `scan` drops the rule of a `jax.custom_jvp`.
"""

import functools
import sys
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from xp_keras._core.transformations import Arrays, Derivative, closed_over
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._operands.derivatives import or_zeros, pulled, pushed
from xp_keras._operands.loops import chosen, in_parts, spread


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


def _at_front(operands: Arrays, axes: Sequence[Any], gets: Sequence[bool]) -> tuple[int, Arrays, list[int | None]]:
    """Return the batch's size, and the operands with their axes. Those that have or that get one have it first."""
    size = next(x.shape[axis] for x, axis in zip(operands, axes, strict=True) if axis is not None)
    in_axes = [0 if axis is not None or flag else None for axis, flag in zip(axes, gets, strict=True)]
    triples = zip(operands, axes, in_axes, strict=True)
    return size, [x if new is None else batching.bdim_at_front(x, axis, size) for x, axis, new in triples], in_axes


def _linear_batch(operands: Arrays, axes: Sequence[Any], *, push: Kernel, pull: Kernel, count: int, types: Any) -> Any:
    size, moved, in_axes = _at_front(operands, axes, [place >= count for place in range(len(axes))])

    def mapped(linear: Kernel) -> Kernel:
        return lambda arrays, vectors: jax.vmap(linear, (in_axes[:count], 0))(list(arrays), list(vectors))

    batch = tuple([each.update(shape=(size, *each.shape)) for each in types])
    return _LINEAR.bind(*moved, push=mapped(push), pull=mapped(pull), count=count, types=batch), [0] * len(types)


#: A function that is linear in the operands after the first `count`, and whose transpose is given.
_LINEAR = Primitive("xp_keras_linear")
_LINEAR.multiple_results = True
_LINEAR.def_impl(_apply)
_LINEAR.def_abstract_eval(lambda *_, types, **__: list(types))
ad.primitive_jvps[_LINEAR] = _linear_jvp
ad.primitive_transposes[_LINEAR] = _linear_transpose
batching.primitive_batchers[_LINEAR] = _linear_batch
mlir.register_lowering(_LINEAR, mlir.lower_fun(_apply))


def _as_arrays(operands: Arrays) -> list[Array]:
    """A literal of a jaxpr arrives as a number, or as NumPy's array."""
    return [jnp.asarray(x) for x in operands]


def _tangents_of(xp: Namespace, derivative: Derivative, arrays: Arrays, tangents: Arrays) -> Arrays:
    wanted = [x is not None for x in tangents]

    def push(arrays: Arrays, vectors: Arrays) -> list[Array]:
        return list(pushed(derivative, xp, _as_arrays(arrays), spread(_as_arrays(vectors), wanted)))

    def pull(arrays: Arrays, cotangents: Arrays) -> list[Array]:
        found = chosen(pulled(derivative, xp, arrays := _as_arrays(arrays), _as_arrays(cotangents), wanted), wanted)
        return or_zeros(xp, found, chosen(derivative.inputs_of(arrays), wanted))

    vectors = chosen(tangents, wanted)
    if derivative.pull is None:
        # JAX can transpose what it has linearised, whatever guards the steps have.
        zeros = [jnp.zeros(x.shape, x.dtype) for x in vectors]
        return jax.jvp(functools.partial(push, arrays), [zeros], [vectors])[1]  # type: ignore[no-any-return]
    types = tuple([jax.typeof(x).update(weak_type=False) for x in arrays[: derivative.outputs]])
    return _LINEAR.bind(*arrays, *vectors, push=push, pull=pull, count=len(arrays), types=types)  # type: ignore[no-any-return]


def _outputs(*arrays: Any, derivative: Derivative) -> list[Any]:
    return list(arrays[: derivative.outputs])


def _jvp(primals: Arrays, tangents: Arrays, *, derivative: Derivative) -> tuple[Any, Any]:
    count, known = derivative.outputs, [None if type(t) is ad.Zero or t.dtype == jax.float0 else t for t in tangents]
    if any([t is not None for t in known[:count]]):
        raise closed_over()
    outputs, given = _WITH_DERIVATIVE.bind(*primals, derivative=derivative), derivative.inputs_of(known)
    if all([t is None for t in given]):
        return outputs, list(tangents[:count])
    return outputs, list(_tangents_of(sys.modules["xp_keras.jax"], derivative, [*outputs, *primals[count:]], given))


def _batch(operands: Arrays, axes: Sequence[Any], *, derivative: Derivative) -> Any:
    """Each row gets inputs of its own, so that the cotangents of a shared one are added up outside."""
    count = derivative.outputs + derivative.inputs
    _, moved, in_axes = _at_front(operands, axes, [place < count for place in range(len(axes))])

    def mapped(linear: Any) -> Any:
        def run(xp: Namespace, arrays: Arrays, vectors: Arrays, *wanted: Sequence[bool]) -> Any:
            return jax.vmap(lambda *each: list(linear(xp, *each, *wanted)), (in_axes, 0))(list(arrays), list(vectors))

        return linear and run

    own = Derivative(derivative.outputs, derivative.inputs, mapped(derivative.push), mapped(derivative.pull))
    return _WITH_DERIVATIVE.bind(*moved, derivative=own), [0] * derivative.outputs


_WITH_DERIVATIVE = Primitive("xp_keras_with_derivative")
_WITH_DERIVATIVE.multiple_results = True
_WITH_DERIVATIVE.def_impl(_outputs)
_WITH_DERIVATIVE.def_abstract_eval(_outputs)
ad.primitive_jvps[_WITH_DERIVATIVE] = _jvp
batching.primitive_batchers[_WITH_DERIVATIVE] = _batch
mlir.register_lowering(_WITH_DERIVATIVE, mlir.lower_fun(_outputs))


def with_derivative(xp: Namespace, derivative: Derivative, arrays: Arrays) -> Arrays:
    return _WITH_DERIVATIVE.bind(*arrays, derivative=derivative)  # type: ignore[no-any-return]
