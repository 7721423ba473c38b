"""Giving results a derivative of their own, which every backend's machinery and ours then follow."""

from collections.abc import Callable, Sequence

from xp_keras import _primitives as prims
from xp_keras._core.dtypes import FLOATING
from xp_keras._core.transformations import Arrays, Derivative
from xp_keras._core.typing import Array, Namespace
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.loops import chosen, spread


def is_floating(xp: Namespace, x: Array) -> bool:
    return name_of(xp, x) in FLOATING


def detached(xp: Namespace, arrays: Arrays) -> list[Array]:
    return [prims.detach(xp, x) if is_floating(xp, x) else x for x in arrays]


def or_zeros(xp: Namespace, vectors: Arrays, likes: Arrays) -> list[Array]:
    return [xp.zeros_like(like) if x is None else x for x, like in zip(vectors, likes, strict=True)]


def _transposed(xp: Namespace, linear: Callable[[Arrays], Arrays], likes: Arrays, vectors: Arrays) -> Arrays:
    return xp._backend.transformations.transposed(linear, [xp.zeros_like(x) for x in likes], vectors)


def pushed(derivative: Derivative, xp: Namespace, arrays: Arrays, tangents: Arrays) -> Arrays:
    """Return the tangents of the outputs."""
    if derivative.push is not None:
        return derivative.push(xp, arrays, tangents)
    wanted = [x is not None for x in tangents]

    def back(cotangents: Arrays) -> Arrays:
        found = chosen(pulled(derivative, xp, arrays, cotangents, wanted), wanted)
        return or_zeros(xp, found, chosen(derivative.inputs_of(arrays), wanted))

    return _transposed(xp, back, arrays[: derivative.outputs], chosen(tangents, wanted))


def pulled(derivative: Derivative, xp: Namespace, arrays: Arrays, cotangents: Arrays, wanted: Sequence[bool]) -> Arrays:
    """Return a cotangent or None for each input."""
    if derivative.pull is not None:
        return derivative.pull(xp, arrays, cotangents, wanted)
    likes = chosen(derivative.inputs_of(arrays), wanted)
    found = _transposed(xp, lambda given: pushed(derivative, xp, arrays, spread(given, wanted)), likes, cotangents)
    return spread(found, wanted)


def with_slopes(
    xp: Namespace, result: Array, inputs: Arrays, slopes: Callable[..., Arrays], constants: Arrays = ()
) -> Array:
    """Give an elementwise result of detached real inputs the `slopes(xp, result, *inputs, *constants)`."""
    own = xp._backend.transformations
    if not own.may_differentiate(*inputs):
        return result

    def push(xp: Namespace, arrays: Arrays, tangents: Arrays) -> Arrays:
        first, *rest = [t * each for t, each in zip(tangents, slopes(xp, *arrays), strict=True) if t is not None]
        return [sum(rest, first)]

    def pull(xp: Namespace, arrays: Arrays, cotangents: Arrays, wanted: Sequence[bool]) -> Arrays:
        return spread([cotangents[0] * each for each in chosen(slopes(xp, *arrays), wanted)], wanted)

    whole = xp.broadcast_arrays(result, *inputs)[1:]
    return own.with_derivative(xp, Derivative(1, len(inputs), push, pull), [result, *whole, *constants])[0]
