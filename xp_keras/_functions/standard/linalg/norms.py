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
from xp_keras._operands.dtypes import SCALAR_RANK, real_dtype
from xp_keras._operands.lists import number_or_array
from xp_keras._operands.promotion import cast, floating, widen_half


def _root(xp: Namespace, total: Array, degree: float) -> Array:
    """Take a root whose gradient at zero is zero rather than NaN."""
    is_zero = total == 0
    safe = xp.where(is_zero, 1.0, total)
    return xp.where(is_zero, 0.0 if degree > 0 else math.inf, xp.pow(safe, 1 / degree))


@prims.euclidean_norm.generic_body
def _euclidean_norm(x: Array, *, axes: tuple[int, ...], keepdims: bool, xp: Namespace) -> Array:
    return prims.root_of_squares(xp, xp.sum(squared_magnitude(xp, x), axis=axes, keepdims=keepdims))


def _of_any_order(xp: Namespace, magnitude: Array, order: Array, axis: Axes, keepdims: bool) -> Array:
    """Choose the norm by an order that is an array, which may be traced or differentiated."""
    order, is_zero = cast(xp, order, magnitude.dtype), magnitude == 0
    degree = xp.where(xp.isinf(order) | (order == 0), 1.0, order)
    at_zero = xp.where(degree > 0, xp.zeros_like(degree), math.inf)
    powers = xp.where(is_zero, at_zero, xp.pow(xp.where(is_zero, 1.0, magnitude), degree))
    total = xp.sum(powers, axis=axis, keepdims=keepdims)
    norm = xp.where(total == 0, at_zero, xp.pow(xp.where(total == 0, 1.0, total), 1 / degree))
    norm = xp.where(order == 0, xp.sum(xp.logical_not(is_zero), axis=axis, keepdims=keepdims, dtype=norm.dtype), norm)
    norm = xp.where(order == math.inf, xp.max(magnitude, axis=axis, keepdims=keepdims, initial=0), norm)
    return xp.where(order == -math.inf, xp.min(magnitude, axis=axis, keepdims=keepdims, initial=math.inf), norm)


@public("x")
def vector_norm(x: Array, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2, xp: Namespace) -> Array:
    """Return the `ord`-norm of the vectors along `axis`, or of the flattened array."""
    x = floating(xp, x)
    if isinstance(ord, str):
        raise error(ValueError, f"{ord!r} is not an order of a vector norm.")
    ord = number_or_array(xp, ord, "ord")
    if type(ord) not in SCALAR_RANK:
        return cast(xp, _of_any_order(xp, xp.abs(widen_half(xp, x)), ord, axis, keepdims), real_dtype(xp, x))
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
    x = check_matrices(xp, floating(xp, x))
    if ord == "fro":
        return xp.linalg.vector_norm(x, axis=(-2, -1), keepdims=keepdims)
    summed = -2 if ord in (1, -1) else -1
    sizes = xp.linalg.svdvals(x) if ord in ("nuc", 2, -2) else xp.sum(xp.abs(x), axis=summed)
    if isinstance(ord, str):
        norm = xp.sum(sizes, axis=-1)
    else:
        norm = xp.max(sizes, axis=-1, initial=0) if ord > 0 else xp.min(sizes, axis=-1)
    return restore_axes(xp, norm, normalize_axes((-2, -1), x.ndim), keepdims)
