"""Utility functions."""

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.errors import error
from xp_keras._core.shapes import as_integer, normalize_axis, replace_at, shape_of
from xp_keras._core.typing import Array, Axes, Namespace, Scalar
from xp_keras._functions.standard.selections import masked
from xp_keras._functions.standard.statistics import reduce
from xp_keras._operands.axes import cut
from xp_keras._operands.creation import fresh
from xp_keras._operands.promotion import as_bool, operand, promote


@public("x", mask="where")
def all(x: Array, /, axis: Axes = None, *, keepdims: bool = False, where: Array = None, xp: Namespace) -> Array:
    """Test whether every element along `axis` is true. NaN is true."""
    return reduce(xp, prims.all, masked(xp, as_bool(xp, x), where, True), axis, keepdims)


@public("x", mask="where")
def any(x: Array, /, axis: Axes = None, *, keepdims: bool = False, where: Array = None, xp: Namespace) -> Array:
    """Test whether some element along `axis` is true. NaN is true."""
    return reduce(xp, prims.any, masked(xp, as_bool(xp, x), where, False), axis, keepdims)


@public("x", apart="prepend append")
def diff(
    x: Array,
    /,
    n: int = 1,
    axis: int = -1,
    prepend: Array | Scalar | None = None,
    append: Array | Scalar | None = None,
    *,
    xp: Namespace,
) -> Array:
    """Return the `n`-th differences along `axis`, after joining `prepend` and `append` to its ends."""
    x = source = operand(xp, x)
    n = as_integer(n, "n")
    if n < 0 or x.ndim == 0:
        raise error(ValueError, "n must not be negative, and the array must have at least one dimension.")
    axis = normalize_axis(axis, x.ndim)
    if n and (prepend is not None or append is not None):
        edge = replace_at(shape_of(xp, x), axis, 1)
        parts = promote(xp, *[part for part in (prepend, x, append) if part is not None])
        x = xp.concat([part if part.ndim else xp.broadcast_to(part, edge) for part in parts], axis=axis)
    difference = xp.not_equal if x.dtype == xp.bool else xp.subtract
    for _ in range(n if x.shape[axis] is None else min(n, x.shape[axis])):
        x = difference(cut(xp, x, axis, 1), cut(xp, x, axis, 0, -1))
    return fresh(xp, x, source)
