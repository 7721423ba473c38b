"""The body of each primitive: which method takes it, in which layout."""

from xp_keras import _primitives as prims
from xp_keras._backends.recording.linalg import blocked, householder, jacobi, unrolled
from xp_keras._backends.recording.linalg.loops import (
    from_stack_last,
    least,
    stack_first,
    stack_last,
    stack_of,
)
from xp_keras._core.shapes import is_known, length_of, shape_of
from xp_keras._core.typing import Array, Dim, Namespace
from xp_keras._derived.elimination import order_after, rows_in_order
from xp_keras._derived.matrices import (
    adjoint,
    det_from_pivots,
    mirrored,
    pivot_size,
    slogdet_from_pivots,
    unit_scale,
    unless_cancelled,
)
from xp_keras._operands.axes import cut
from xp_keras._operands.creation import filled, iota
from xp_keras._operands.dtypes import real_dtype
from xp_keras._operands.promotion import cast

#: Elimination is written out for matrices of up to this many rows, and then runs several times as fast as in a loop.
_MOST_UNROLLED = 6


def _is_small(x: Array) -> bool:
    return is_known(*x.shape[-2:]) and bool(x.shape[-1] <= _MOST_UNROLLED)


def _like(xp: Namespace, result: Array, x: Array) -> Array:
    return prims.reshape(xp, result, shape=shape_of(xp, x))


def cholesky(x: Array, *, xp: Namespace) -> Array:
    if _is_small(x):
        return from_stack_last(xp, unrolled.cholesky(xp, stack_last(xp, x)), stack_of(xp, x))
    return _like(xp, blocked.cholesky(xp, stack_first(xp, x)), x)


def solve_triangular(a: Array, b: Array, *, lower: bool, unit_diagonal: bool, xp: Namespace) -> Array:
    if _is_small(a) and is_known(b.shape[-2]):
        rows, sides = (list(xp.unstack(stack_last(xp, x))) for x in (a, b))
        pivots = [1] * len(rows) if unit_diagonal else unrolled.diagonal_of(xp, rows)
        return from_stack_last(xp, unrolled.substituted(xp, rows, sides, pivots, lower=lower), stack_of(xp, b))
    a, solve = stack_first(xp, a), blocked.solve_lower if lower else blocked.solve_upper
    return _like(xp, solve(xp, a, stack_first(xp, b), None if unit_diagonal else xp.linalg.diagonal(a)[..., None]), b)


def lu(x: Array, *, xp: Namespace) -> tuple[Array, Array]:
    factors, order, _ = blocked.lu(xp, stack_first(xp, x))
    return _like(xp, factors, x), prims.reshape(xp, blocked.swaps_for(xp, order), shape=shape_of(xp, x)[:-1])


def solve(a: Array, b: Array, *, xp: Namespace) -> Array:
    if _is_small(a):
        return from_stack_last(xp, unrolled.solve(xp, stack_last(xp, a), stack_last(xp, b)), stack_of(xp, b))
    a, sides = stack_first(xp, a), stack_first(xp, b)
    if xp._backend.tracing.is_concrete(a):
        factors, swaps = prims.lu(xp, a)
        halfway = blocked.solve_lower(xp, factors, rows_in_order(xp, sides, order_after(xp, swaps)), None)
    else:
        factors, _, halfway = blocked.lu(xp, a, sides)
    sizes = pivot_size(xp, factors)
    terms = xp.sum(xp.tril(sizes * xp.matrix_transpose(sizes), -1), axis=-1)
    pivots = unless_cancelled(xp, xp.linalg.diagonal(factors), terms)[..., None]
    return _like(xp, blocked.solve_upper(xp, factors, _like(xp, halfway, sides), pivots), b)


def inv(x: Array, *, xp: Namespace) -> Array:
    return solve(x, xp.broadcast_to(xp.eye(length_of(xp, x, -1), dtype=x.dtype), shape_of(xp, x)), xp=xp)


def _pivots_and_sign(xp: Namespace, x: Array) -> tuple[Array, Array]:
    """The stack is the last axis of both."""
    if _is_small(x):
        rows, sign = unrolled.eliminated(xp, stack_last(xp, x))
        return xp.stack(unrolled.diagonal_of(xp, rows)), sign
    factors, order, _ = blocked.lu(xp, stack_first(xp, x))
    sign = blocked.sign_of(xp, order, filled(xp, (), 0, x, real_dtype(xp, x)))
    return xp.matrix_transpose(xp.linalg.diagonal(factors)), sign


def det(x: Array, *, xp: Namespace) -> Array:
    pivots, sign = _pivots_and_sign(xp, x)
    return prims.reshape(xp, sign * det_from_pivots(xp, pivots, axis=0), shape=stack_of(xp, x))


def slogdet(x: Array, *, xp: Namespace) -> tuple[Array, ...]:
    pivots, sign = _pivots_and_sign(xp, x)
    own, logarithm = slogdet_from_pivots(xp, pivots, axis=0)
    return tuple([prims.reshape(xp, each, shape=stack_of(xp, x)) for each in (sign * own, logarithm)])


def qr(x: Array, *, full: bool, xp: Namespace) -> tuple[Array, ...]:
    *stack, rows, columns = shape_of(xp, x)
    count = rows if full else least(xp, rows, columns)
    upper, vectors, scales = householder.triangulated(xp, stack_last(xp, x))
    factors = householder.basis(xp, vectors, scales, count), cut(xp, upper, 0, 0, count)
    return tuple([from_stack_last(xp, each, tuple(stack)) for each in factors])


def _in_order(xp: Namespace, keys: Array, values: Array, *vectors: Array) -> list[Array]:
    """Sort each stack's values, and the rows of the vectors alike. The stack comes last, and leaves first."""
    stack = shape_of(xp, values)[-1:]
    order = prims.argsort(xp, from_stack_last(xp, keys, stack), axis=1)
    values = prims.take_along_axis(xp, from_stack_last(xp, values, stack), order, axis=1)
    return [values, *[rows_in_order(xp, from_stack_last(xp, each, stack), order) for each in vectors]]


def _eigenpairs(xp: Namespace, x: Array, *, has_vectors: bool) -> list[Array]:
    matrices = stack_last(xp, mirrored(xp, x))
    scale = unit_scale(xp, matrices, (0, 1))
    values, *vectors = jacobi.eigenpairs(xp, matrices * scale, has_vectors=has_vectors)
    values, *vectors = _in_order(xp, values, values / scale[0], *vectors)
    values = prims.reshape(xp, values, shape=shape_of(xp, x)[:-1])
    return [values, *[_like(xp, adjoint(xp, each), x) for each in vectors]]


def eigh(x: Array, *, xp: Namespace) -> tuple[Array, ...]:
    return tuple(_eigenpairs(xp, x, has_vectors=True))


def eigvalsh(x: Array, *, xp: Namespace) -> Array:
    return _eigenpairs(xp, x, has_vectors=False)[0]


def _is_wide(x: Array) -> bool:
    """Whether the transposes are the quicker to decompose, since they have fewer columns or a known number."""
    rows, columns = x.shape[-2:]
    return is_known(rows) and (not is_known(columns) or rows < columns)


def _right_factors(xp: Namespace, x: Array, *, has_vectors: bool) -> list[Array]:
    """Return a singular value or 0 for each column, descending, and all of Vh."""
    matrices, (rows, columns) = stack_last(xp, x), x.shape[-2:]
    scale = unit_scale(xp, matrices, (0, 1))
    matrices = matrices * scale
    if is_known(columns) and (not is_known(rows) or rows > 2 * columns):
        # R has the same right factors, and is square.
        upper = householder.triangulated(xp, matrices)[0]
        zeros = filled(xp, (columns, *shape_of(xp, upper)[1:]), 0, x)
        matrices = prims.take(xp, xp.concat([upper, zeros]), iota(xp, columns, x), axis=0)
    values, *vectors = jacobi.orthogonal_rows(
        xp, xp.conj(xp.permute_dims(matrices, (1, 0, 2))), has_vectors=has_vectors
    )
    return _in_order(xp, -values, values / scale[0], *vectors)


def _first(xp: Namespace, x: Array, count: Dim, like: Array) -> Array:
    """Keep this many of each stack's values or rows, and give the stack the shape of that of `like`."""
    return prims.reshape(xp, cut(xp, x, 1, 0, count), shape=(*stack_of(xp, like), count, *shape_of(xp, x)[2:]))


def svdvals(x: Array, *, xp: Namespace) -> Array:
    values = _right_factors(xp, xp.matrix_transpose(x) if _is_wide(x) else x, has_vectors=False)[0]
    return _first(xp, values, least(xp, *shape_of(xp, x)[-2:]), x)


def svd(x: Array, *, full: bool, xp: Namespace) -> tuple[Array, Array, Array]:
    if _is_wide(x):
        u, values, vh = svd(adjoint(xp, x), full=full, xp=xp)
        return adjoint(xp, vh), values, adjoint(xp, u)
    (rows, columns), (values, vh) = shape_of(xp, x)[-2:], _right_factors(xp, x, has_vectors=True)
    count = least(xp, rows, columns)
    # Dividing the columns of this by the values would leave those of small ones far from orthogonal.
    scaled = stack_first(xp, x) @ adjoint(xp, cut(xp, vh, 1, 0, count))
    u, upper = qr(scaled, full=full, xp=xp)
    flips = cast(xp, xp.real(xp.linalg.diagonal(upper)) < 0, values.dtype)
    signs = 1 - 2 * cut(xp, xp.concat([flips, xp.zeros_like(values)], axis=1), 1, 0, columns)
    vh = _first(xp, vh * _like(xp, signs, values)[..., None], columns if full else count, x)
    return _first(xp, u, rows, x), _first(xp, values, count, x), vh
