"""New arrays beside an operand: copies, constants and indices."""

from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.shapes import check_shape, shape_of
from xp_keras._core.typing import Array, Dim, DType, Namespace, Scalar, Shape
from xp_keras._operands.dtypes import fit_scalar


def copy_of(xp: Namespace, x: Array) -> Array:
    return prims.copy(xp, x)


def fresh(xp: Namespace, result: Array, source: object) -> Array:
    """Return `result`, copied if it is `source` itself."""
    return copy_of(xp, result) if result is source else result


def iota(xp: Namespace, length: Dim, like: Array) -> Array:
    """Return the indices 0, 1, ... beside `like`."""
    check_shape((length,))
    return xp._backend.arrays.iota(length, xp._backend.devices.beside(like))


def filled(xp: Namespace, shape: Shape, value: Scalar, like: Array, dtype: DType = None) -> Array:
    """Return a constant array beside `like`, by default of its dtype."""
    backend = xp._backend
    dtype = like.dtype if dtype is None else dtype
    return backend.arrays.full(
        shape, fit_scalar(value, backend.dtypes.names[dtype]), dtype, backend.devices.beside(like)
    )


def never_empty(xp: Namespace, x: Array) -> Array:
    """Return `x`, with one more row if their number is unknown, so that the index -1 is always valid."""
    if isinstance(x.shape[0], int):
        return x
    return prims.concat(xp, x, filled(xp, (1, *shape_of(xp, x)[1:]), 0, x), axis=0)


def length_as(xp: Namespace, length: Dim, like: Array) -> Any:
    """Return a length in a form that arithmetic with `like` accepts without changing its dtype."""
    return length if isinstance(length, (int, float)) else xp.astype(length, like.dtype)
