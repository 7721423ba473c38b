"""Products of vectors and matrices, and their diagonals."""

from xp_keras._core.declaration import public
from xp_keras._core.errors import error
from xp_keras._core.shapes import normalize_axes, shape_of
from xp_keras._core.typing import Array, DType, Namespace
from xp_keras._functions.extras.shaping import with_rank
from xp_keras._functions.standard.manipulation import known_length
from xp_keras._operands.axes import flatten
from xp_keras._operands.lists import as_array, as_promoted_arrays


@public("a b")
def dot(a: Array, b: Array, *, xp: Namespace) -> Array:
    """Sum products over the last axis of `a` and the second-to-last, or only, axis of `b`.

    >>> xp.dot(xp.asarray([1, 2]), xp.asarray([3, 4])).item()
    11
    """
    a, b = as_promoted_arrays(xp, a, b)
    if a.ndim == 0 or b.ndim == 0:
        return xp.multiply(a, b)
    return xp.matmul(a, b) if b.ndim <= 2 else xp.tensordot(a, b, axes=((-1,), (-2,)))


@public("a b")
def inner(a: Array, b: Array, /, *, xp: Namespace) -> Array:
    """Sum products over the last axes of both arrays.

    >>> xp.inner(xp.asarray([[1, 2]]), xp.asarray([[3, 4]])).tolist()
    [[11]]
    """
    a, b = as_promoted_arrays(xp, a, b)
    return xp.multiply(a, b) if a.ndim == 0 or b.ndim == 0 else xp.tensordot(a, b, axes=((-1,), (-1,)))


@public("a b")
def vdot(a: Array, b: Array, /, *, xp: Namespace) -> Array:
    """Return the dot product of the flattened arrays, conjugating `a`.

    >>> xp.vdot(xp.asarray([1j]), xp.asarray([1j])).item()
    (1+0j)
    """
    return xp.vecdot(*[flatten(xp, x) for x in as_promoted_arrays(xp, a, b)])


@public("a b")
def outer(a: Array, b: Array, *, xp: Namespace) -> Array:
    """Return the outer product of the flattened arrays.

    >>> xp.outer(xp.asarray([1, 2]), xp.asarray([3, 4])).tolist()
    [[3, 4], [6, 8]]
    """
    return xp.linalg.outer(*[flatten(xp, x) for x in as_promoted_arrays(xp, a, b)])


@public("a b")
def kron(a: Array, b: Array, *, xp: Namespace) -> Array:
    """Return the Kronecker product: a copy of `b` for each element of `a`, scaled by it.

    >>> xp.kron(xp.asarray([1, 10]), xp.asarray([1, 2])).tolist()
    [1, 2, 10, 20]
    """
    a, b = as_promoted_arrays(xp, a, b)
    rank = max(a.ndim, b.ndim)
    a, b = (xp.expand_dims(x, range(rank - x.ndim)) for x in (a, b))
    blocks = xp.multiply(xp.expand_dims(a, range(1, 2 * rank, 2)), xp.expand_dims(b, range(0, 2 * rank, 2)))
    with xp._backend.tracing.index_arithmetic():
        return xp.reshape(blocks, [i * j for i, j in zip(shape_of(xp, a), shape_of(xp, b), strict=True)])


@public("a b")
def cross(
    a: Array, b: Array, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None, *, xp: Namespace
) -> Array:
    """Return the cross products of vectors of three elements, or of two with a third that is zero.

    >>> xp.cross(xp.asarray([1, 0, 0]), xp.asarray([0, 1, 0])).tolist()
    [0, 0, 1]
    """
    if axis is not None:
        axisa = axisb = axisc = axis
    a, b = as_promoted_arrays(xp, a, b)
    a, b = xp.moveaxis(with_rank(xp, a, 1), axisa, -1), xp.moveaxis(with_rank(xp, b, 1), axisb, -1)
    if known_length(a, -1) not in (2, 3) or known_length(b, -1) not in (2, 3):
        raise error(ValueError, f"the vectors must have two or three elements, not {a.shape[-1]} and {b.shape[-1]}.")
    u, v = xp.unstack(a, axis=-1), xp.unstack(b, axis=-1)

    def component(i: int, j: int) -> Array:
        # Terms with the missing third element are left out, since zero times infinity is not zero.
        plus, minus = (xp.multiply(u[p], v[q]) if p < len(u) and q < len(v) else None for p, q in ((i, j), (j, i)))
        return plus if minus is None else xp.negative(minus) if plus is None else xp.subtract(plus, minus)

    if len(u) == len(v) == 2:
        return component(0, 1)
    return xp.stack([component(1, 2), component(2, 0), component(0, 1)], axis=axisc)


@public("a")
def diagonal(a: Array, offset: int = 0, axis1: int = 0, axis2: int = 1, *, xp: Namespace) -> Array:
    """Return diagonal `offset` of the matrices that two axes span, as the last axis.

    >>> xp.diagonal(xp.asarray([[1, 2], [3, 4]]), 1).tolist()
    [2]
    """
    a = with_rank(xp, a, 2)
    return xp.linalg.diagonal(xp.moveaxis(a, normalize_axes((axis1, axis2), a.ndim), (-2, -1)), offset=offset)


@public("a")
def trace(a: Array, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DType = None, *, xp: Namespace) -> Array:
    """Return the sum of `diagonal`.

    >>> xp.trace(xp.asarray([[1, 2], [3, 4]])).item()
    5
    """
    return xp.sum(xp.diagonal(as_array(xp, a, dtype), offset, axis1, axis2), axis=-1, dtype=dtype)
