"""Products, powers and diagonals."""

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.errors import error
from xp_keras._core.shapes import as_integer, as_offset, is_known, length_of, shape_of
from xp_keras._core.typing import Array, DType, Namespace
from xp_keras._functions.standard.linalg.decompositions import check_matrices
from xp_keras._functions.standard.manipulation import known_length
from xp_keras._functions.standard.products import vectors_last
from xp_keras._operands.axes import cut, fold_to_last, pick
from xp_keras._operands.creation import copy_of, fresh, iota
from xp_keras._operands.promotion import operand, promote


@public("x1 x2")
def cross(x1: Array, x2: Array, /, *, axis: int = -1, xp: Namespace) -> Array:
    """Return the cross products of the 3-vectors along `axis`."""
    x1, x2 = vectors_last(xp, x1, x2, axis)
    if known_length(x1, -1) != 3:
        raise error(ValueError, f"the vectors must have three elements, not {x1.shape[-1]}.")
    a, b = ([pick(xp, x, -1, index) for index in range(3)] for x in (x1, x2))
    parts = [xp.subtract(xp.multiply(a[i], b[j]), xp.multiply(a[j], b[i])) for i, j in ((1, 2), (2, 0), (0, 1))]
    return xp.stack(parts, axis=axis)


@public("x")
def diagonal(x: Array, /, *, offset: int = 0, xp: Namespace) -> Array:
    """Return diagonal `offset` of each matrix; positive offsets lie above the main one."""
    x = check_matrices(xp, operand(xp, x))
    return prims.diagonal(xp, x, offset=as_offset(offset, "offset", *x.shape[-2:]))


@prims.diagonal.generic_body
def _diagonal(x: Array, *, offset: int, xp: Namespace) -> Array:
    rows, columns = shape_of(xp, x)[-2:]
    top, left = max(-offset, 0), max(offset, 0)
    flat = fold_to_last(xp, x, (x.ndim - 2, x.ndim - 1))
    if is_known(rows, columns):
        count, start = max(min(rows - top, columns - left), 0), top * columns + left
        return cut(xp, flat, -1, start, start + count * (columns + 1), columns + 1)
    with xp._backend.tracing.index_arithmetic():
        steps = iota(xp, xp.maximum(xp.minimum(rows - top, columns - left), 0), x)
        return prims.take(xp, flat, (steps + top) * columns + steps + left, axis=flat.ndim - 1)


@public("x")
def trace(x: Array, /, *, offset: int = 0, dtype: DType = None, xp: Namespace) -> Array:
    """Return the sum of diagonal `offset` of each matrix."""
    return xp.sum(xp.linalg.diagonal(x, offset=offset), axis=-1, dtype=dtype)


@public("x1 x2")
def outer(x1: Array, x2: Array, /, *, xp: Namespace) -> Array:
    """Return the outer product of two vectors."""
    x1, x2 = promote(xp, x1, x2)
    if x1.ndim != 1 or x2.ndim != 1:
        raise error(ValueError, f"both arrays must have one dimension, not {x1.ndim} and {x2.ndim}.")
    return xp.multiply(xp.expand_dims(x1, 1), x2)


@public("x")
def matrix_power(x: Array, n: int, /, *, xp: Namespace) -> Array:
    """Raise square matrices to an integer power; a negative one inverts them."""
    x, n = check_matrices(xp, operand(xp, x), square=True), as_integer(n, "n")
    if n == 0:
        identity = xp.eye(length_of(xp, x, -1), dtype=x.dtype, device=xp._backend.devices.beside(x))
        return copy_of(xp, xp.broadcast_to(identity, shape_of(xp, x)))
    base = power = xp.linalg.inv(x) if n < 0 else x
    for bit in reversed(range(abs(n).bit_length() - 1)):
        power = xp.matmul(power, power)
        power = xp.matmul(power, base) if abs(n) >> bit & 1 else power
    return fresh(xp, power, x)
