"""The linear algebra functions of the main namespace."""

from collections.abc import Sequence

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import COMPLEX
from xp_keras._core.errors import error
from xp_keras._core.shapes import (
    as_integer,
    as_integers,
    broadcast_lengths,
    check_shape,
    lengths_differ,
    normalize_axes,
    normalize_axis,
    other_axes,
    shape_of,
    size_of,
)
from xp_keras._core.typing import Array, DType, Namespace
from xp_keras._operands.checks import checked_shape, lengths_clash
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.promotion import are_alike, beside_arrays, cast, operand, promote, widen_half


@public("x1 x2")
def matmul(x1: Array, x2: Array, /, *, dtype: DType = None, xp: Namespace) -> Array:
    """Return the matrix product, over any leading axes.

    The operands are converted to `dtype` first, so that int8 products can accumulate in int32.
    """
    if dtype is not None:
        x1, x2 = (xp.astype(x, dtype, copy=False) for x in beside_arrays(xp, (x1, x2), dtype))
    if not are_alike(xp, x1, x2):
        x1, x2 = promote(xp, x1, x2)
    left, right = x1.shape, x2.shape
    if not left or not right:
        raise error(ValueError, "0-d arrays have no matrix product. Use multiply.")
    inner = right[-2] if len(right) > 1 else right[0]
    if left[-1] != inner and lengths_differ((left[-1],), (inner,)):
        raise error(
            ValueError, f"shapes {tuple(left)} and {tuple(right)} not aligned: a mismatch in the core dimension."
        )
    if len(left) > 2 and len(right) > 2:
        broadcast_lengths(left[:-2], right[:-2])
    if x1.dtype == xp.bool:
        return xp.not_equal(xp.matmul(x1, x2, dtype=xp.float32), 0)
    if len(left) > 1 and len(right) > 1:
        return prims.matmul(xp, x1, x2)
    product = prims.matmul(
        xp, x1 if len(left) > 1 else xp.expand_dims(x1, 0), x2 if len(right) > 1 else xp.expand_dims(x2, 1)
    )
    return xp.squeeze(product, (-2,) * (len(left) == 1) + (-1,) * (len(right) == 1))


@public("x")
def matrix_transpose(x: Array, /, *, xp: Namespace) -> Array:
    """Swap the last two axes."""
    x = operand(xp, x)
    if x.ndim < 2:
        raise error(ValueError, f"the array must have at least two dimensions, not {x.ndim}.")
    return prims.permute_dims(xp, x, axes=(*range(x.ndim - 2), x.ndim - 1, x.ndim - 2))


@public("x1 x2")
def tensordot(x1: Array, x2: Array, /, axes: int | tuple[Sequence[int], Sequence[int]] = 2, *, xp: Namespace) -> Array:
    """Sum products over the last `axes` axes of `x1` and the first of `x2`, or over two lists of axes."""
    x1, x2 = promote(xp, x1, x2)
    if isinstance(axes, (tuple, list)):
        left, right = (
            normalize_axes(as_integers(each, "axes"), x.ndim) for each, x in zip(axes, (x1, x2), strict=True)
        )
    else:
        count = as_integer(axes, "axes")
        if not 0 <= count <= min(x1.ndim, x2.ndim):
            raise error(ValueError, f"cannot contract {count} axes of arrays with {x1.ndim} and {x2.ndim}.")
        left, right = tuple(range(x1.ndim - count, x1.ndim)), tuple(range(count))
    shapes = checked_shape(xp, x1), checked_shape(xp, x2)
    if lengths_clash(xp, [shapes[0][axis] for axis in left], [shapes[1][axis] for axis in right]):
        raise error(
            ValueError, f"shape-mismatch between axes {left} of {tuple(x1.shape)} and {right} of {tuple(x2.shape)}."
        )
    rows, columns = other_axes(left, x1.ndim), other_axes(right, x2.ndim)
    shape1, shape2 = shape_of(xp, x1), shape_of(xp, x2)
    shape = check_shape((*[shape1[axis] for axis in rows], *[shape2[axis] for axis in columns]))
    return xp.reshape(xp.matmul(grouped(xp, x1, rows, left), grouped(xp, x2, right, columns)), shape)


def grouped(xp: Namespace, x: Array, *groups: Sequence[int]) -> Array:
    """Return `x` with one axis for each group of its axes."""
    order = [axis for group in groups for axis in group]
    return xp.reshape(xp.permute_dims(x, order), [size_of(xp, x, group) for group in groups])


def vectors_last(xp: Namespace, x1: Array, x2: Array, axis: int) -> tuple[Array, Array]:
    """Promote two stacks of vectors, and move the axis along which the vectors lie to the end."""
    x1, x2 = promote(xp, x1, x2)
    x1, x2 = (xp.moveaxis(x, normalize_axis(axis, x.ndim), -1) for x in (x1, x2))
    if lengths_clash(xp, checked_shape(xp, x1)[-1:], checked_shape(xp, x2)[-1:]):
        raise error(ValueError, f"the vectors have different lengths, {x1.shape[-1]} and {x2.shape[-1]}.")
    return x1, x2


@public("x1 x2")
def vecdot(x1: Array, x2: Array, /, *, axis: int = -1, xp: Namespace) -> Array:
    """Return the dot products of the vectors along `axis`, conjugating `x1`."""
    x1, x2 = vectors_last(xp, x1, x2, axis)
    dtype = x1.dtype
    x1, x2 = widen_half(xp, xp.conj(x1) if name_of(xp, x1) in COMPLEX else x1), widen_half(xp, x2)
    return cast(xp, xp.sum(xp.multiply(x1, x2), axis=-1, dtype=x1.dtype), dtype)
