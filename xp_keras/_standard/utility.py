"""Utility functions."""

from xp_keras._core.errors import error
from xp_keras._core.helpers import cut
from xp_keras._core.operands import as_bool, fresh, operand, promote
from xp_keras._core.shapes import as_integer, normalize_axis, replace_at, shape_of
from xp_keras._core.typing import Array, Axes, Namespace, Scalar
from xp_keras._standard.statistics import reduce


def all(x: Array, /, axis: Axes = None, *, keepdims: bool = False, xp: Namespace) -> Array:
    """Test whether every element along `axis` is true. NaN is true."""
    return reduce(xp, "all", as_bool(xp, x), axis, keepdims)


def any(x: Array, /, axis: Axes = None, *, keepdims: bool = False, xp: Namespace) -> Array:
    """Test whether some element along `axis` is true. NaN is true."""
    return reduce(xp, "any", as_bool(xp, x), axis, keepdims)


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
