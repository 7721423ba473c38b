"""Norms of vectors and matrices."""

import math

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.errors import check_choice, error
from xp_keras._core.shapes import normalize_axes
from xp_keras._core.typing import Array, Axes, Namespace
from xp_keras._derived.floats import squared_magnitude
from xp_keras._functions.standard.linalg.decompositions import check_matrices
from xp_keras._operands.axes import restore_axes
from xp_keras._operands.dtypes import real_dtype
from xp_keras._operands.promotion import cast, floating, widen_half


def _root(xp: Namespace, total: Array, degree: float) -> Array:
    """Take a root whose gradient at zero is zero rather than NaN."""
    is_zero = total == 0
    safe = xp.where(is_zero, 1.0, total)
    return xp.where(is_zero, 0.0 if degree > 0 else math.inf, xp.pow(safe, 1 / degree))


@prims.euclidean_norm.generic_body
def _euclidean_norm(x: Array, *, axes: tuple[int, ...], keepdims: bool, xp: Namespace) -> Array:
    return prims.root_of_squares(xp, xp.sum(squared_magnitude(xp, x), axis=axes, keepdims=keepdims))


@public("x")
def vector_norm(x: Array, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2, xp: Namespace) -> Array:
    """Return the `ord`-norm of the vectors along `axis`, or of the flattened array."""
    x = floating(xp, x)
    if isinstance(ord, str):
        raise error(ValueError, f"{ord!r} is not an order of a vector norm.")
    if ord == 2:
        norm = prims.euclidean_norm(xp, widen_half(xp, x), axes=normalize_axes(axis, x.ndim), keepdims=bool(keepdims))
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


@public("x")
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
