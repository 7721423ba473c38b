"""The linalg extension: products, diagonals and norms."""

import math

from xp_keras._core.dtypes import ALL, FLOATING, HALF
from xp_keras._core.errors import check_choice, error
from xp_keras._core.helpers import cut, fold_to_last, iota, pick, restore_axes
from xp_keras._core.operands import cast, copy_of, floating, fresh, operand, promote, real_dtype, widen_half
from xp_keras._core.primitives import derivation, run
from xp_keras._core.shapes import as_integer, is_known, length_of, normalize_axes, shape_of
from xp_keras._core.typing import Array, Axes, DType, Namespace
from xp_keras._standard.decompositions import check_matrices
from xp_keras._standard.derived.floats import squared_magnitude
from xp_keras._standard.linear_algebra import vectors_last
from xp_keras._standard.manipulation import known_length


def cross(x1: Array, x2: Array, /, *, axis: int = -1, xp: Namespace) -> Array:
    """Return the cross products of the 3-vectors along `axis`."""
    x1, x2 = vectors_last(xp, x1, x2, axis)
    if known_length(x1, -1) != 3:
        raise error(ValueError, f"the vectors must have three elements, not {x1.shape[-1]}.")
    a, b = ([pick(xp, x, -1, index) for index in range(3)] for x in (x1, x2))
    parts = [xp.subtract(xp.multiply(a[i], b[j]), xp.multiply(a[j], b[i])) for i, j in ((1, 2), (2, 0), (0, 1))]
    return xp.stack(parts, axis=axis)


def diagonal(x: Array, /, *, offset: int = 0, xp: Namespace) -> Array:
    """Return diagonal `offset` of each matrix; positive offsets lie above the main one."""
    return run(xp, "diagonal", check_matrices(operand(xp, x)), offset=as_integer(offset, "offset"))


@derivation(ALL)
def _diagonal(x: Array, *, offset: int, xp: Namespace) -> Array:
    rows, columns = shape_of(xp, x)[-2:]
    top, left = max(-offset, 0), max(offset, 0)
    flat = fold_to_last(xp, x, (x.ndim - 2, x.ndim - 1))
    if is_known(rows, columns):
        count, start = max(min(rows - top, columns - left), 0), top * columns + left
        return cut(xp, flat, -1, start, start + count * (columns + 1), columns + 1)
    with xp._backend.index_arithmetic():
        steps = iota(xp, xp.maximum(xp.minimum(rows - top, columns - left), 0), x)
        return run(xp, "take", flat, indices=(steps + top) * columns + steps + left, axis=flat.ndim - 1)


def trace(x: Array, /, *, offset: int = 0, dtype: DType = None, xp: Namespace) -> Array:
    """Return the sum of diagonal `offset` of each matrix."""
    return xp.sum(xp.linalg.diagonal(x, offset=offset), axis=-1, dtype=dtype)


def outer(x1: Array, x2: Array, /, *, xp: Namespace) -> Array:
    """Return the outer product of two vectors."""
    x1, x2 = promote(xp, x1, x2)
    if x1.ndim != 1 or x2.ndim != 1:
        raise error(ValueError, f"both arrays must have one dimension, not {x1.ndim} and {x2.ndim}.")
    return xp.multiply(xp.expand_dims(x1, 1), x2)


def matrix_power(x: Array, n: int, /, *, xp: Namespace) -> Array:
    """Raise square matrices to an integer power; a negative one inverts them."""
    x, n = check_matrices(operand(xp, x), square=True), as_integer(n, "n")
    if n == 0:
        identity = xp.eye(length_of(xp, x, -1), dtype=x.dtype, device=xp._backend.device_beside(x))
        return copy_of(xp, xp.broadcast_to(identity, shape_of(xp, x)))
    base = power = xp.linalg.inv(x) if n < 0 else x
    for bit in reversed(range(abs(n).bit_length() - 1)):
        power = xp.matmul(power, power)
        power = xp.matmul(power, base) if abs(n) >> bit & 1 else power
    return fresh(xp, power, x)


def _root(xp: Namespace, total: Array, degree: float) -> Array:
    """Take a root whose gradient at zero is zero rather than NaN."""
    is_zero = total == 0
    safe = xp.where(is_zero, 1.0, total)
    return xp.where(is_zero, 0.0 if degree > 0 else math.inf, xp.pow(safe, 1 / degree))


@derivation(FLOATING - HALF, keeps_dtype=False)
def _euclidean_norm(x: Array, *, axes: tuple[int, ...], keepdims: bool, xp: Namespace) -> Array:
    return run(xp, "root_of_squares", xp.sum(squared_magnitude(xp, x), axis=axes, keepdims=keepdims))


def vector_norm(x: Array, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2, xp: Namespace) -> Array:
    """Return the `ord`-norm of the vectors along `axis`, or of the flattened array."""
    x = floating(xp, x)
    if isinstance(ord, str):
        raise error(ValueError, f"{ord!r} is not an order of a vector norm.")
    if ord == 2:
        norm = run(xp, "euclidean_norm", widen_half(xp, x), axes=normalize_axes(axis, x.ndim), keepdims=bool(keepdims))
        return cast(xp, norm, real_dtype(xp, x))
    magnitude = xp.abs(widen_half(xp, x))
    if ord == math.inf:
        norm = xp.max(magnitude, axis=axis, keepdims=keepdims, initial=0)
    elif ord == -math.inf:
        norm = xp.min(magnitude, axis=axis, keepdims=keepdims)
    elif ord == 0:
        norm = xp.sum(magnitude != 0, axis=axis, keepdims=keepdims, dtype=magnitude.dtype)
    elif ord == 1:
        norm = xp.sum(magnitude, axis=axis, keepdims=keepdims)
    else:
        norm = _root(xp, xp.sum(xp.pow(magnitude, ord), axis=axis, keepdims=keepdims), ord)
    return cast(xp, norm, real_dtype(xp, x))


def matrix_norm(x: Array, /, *, keepdims: bool = False, ord: float | str = "fro", xp: Namespace) -> Array:
    """Return a norm of each matrix: "fro", "nuc", or of order 1, 2 or inf, also negated."""
    check_choice("ord", ord, ("fro", "nuc", 1, -1, 2, -2, math.inf, -math.inf))
    x = check_matrices(floating(xp, x))
    if ord == "fro":
        return xp.linalg.vector_norm(x, axis=(-2, -1), keepdims=keepdims)
    summed = -2 if ord in (1, -1) else -1
    sizes = xp.linalg.svdvals(x) if ord in ("nuc", 2, -2) else xp.sum(xp.abs(x), axis=summed)
    if isinstance(ord, str):
        norm = xp.sum(sizes, axis=-1)
    else:
        norm = xp.max(sizes, axis=-1, initial=0) if ord > 0 else xp.min(sizes, axis=-1)
    return restore_axes(xp, norm, normalize_axes((-2, -1), x.ndim), keepdims)
