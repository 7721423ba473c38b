"""The extras of the linalg extension."""

from typing import Any

from numpy.linalg import LinAlgError

from xp_keras._core.declaration import public
from xp_keras._core.dtypes import FORMAT
from xp_keras._core.errors import error
from xp_keras._core.shapes import lengths_differ, normalize_axes
from xp_keras._core.typing import Array, Axes, Namespace
from xp_keras._derived import smooth
from xp_keras._derived.floats import squared_magnitude
from xp_keras._derived.matrices import is_significant
from xp_keras._functions.standard.linalg.decompositions import (
    finite_matrices,
    inverted_factors,
    relative_tolerance,
    with_formula,
)
from xp_keras._functions.standard.manipulation import known_length
from xp_keras._operands.axes import restore_axes
from xp_keras._operands.checks import require_concrete
from xp_keras._operands.creation import filled
from xp_keras._operands.dtypes import name_of, real_dtype
from xp_keras._operands.lists import as_array, lists_to_arrays
from xp_keras._operands.promotion import cast, promote_floating, widen_half


@public("x")
def norm(x: Array, ord: Any = None, axis: Axes = None, keepdims: bool = False, *, xp: Namespace) -> Array:
    """Return a vector norm along one axis or a matrix norm over two; by default, the 2-norm of all elements.

    >>> xp.linalg.norm(xp.asarray([3.0, 4.0])).item()
    5.0
    """
    x = as_array(xp, x)
    axes = normalize_axes(axis, x.ndim)
    if (ord is None and (axis is None or len(axes) == 2)) or len(axes) == 1:
        return xp.linalg.vector_norm(x, axis=axes, keepdims=keepdims, ord=2 if ord is None else ord)
    if len(axes) != 2:
        raise error(ValueError, f"a norm is taken over one or two axes, not {len(axes)}.")
    norms = xp.linalg.matrix_norm(xp.moveaxis(x, axes, (-2, -1)), ord="fro" if ord == "f" else ord)
    return restore_axes(xp, norms, axes, keepdims)


def _least_squares(a: Array, b: Array, rtol: Array, *, xp: Namespace) -> tuple[Array, Array]:
    left, right, values = inverted_factors(xp, a, rtol)
    return xp.matmul(left, xp.matmul(right, b)), values


@public("a b", apart="rcond", needs_values=True)
def lstsq(a: Array, b: Array, rcond: float | None = None, *, xp: Namespace) -> tuple[Array, Array, Array, Array]:
    """Return the shortest `x` that minimises `norm(a @ x - b)`, the residuals, the rank and the singular values.

    The residuals are empty unless `a` has more rows than columns and full rank, so such an `a` cannot be traced.

    >>> round(xp.linalg.lstsq(xp.ones((2, 1)), xp.asarray([1.0, 3.0]))[0].item(), 4)
    2.0
    """
    a, b = promote_floating(xp, *lists_to_arrays(xp, a, b))
    if a.ndim != 2 or b.ndim not in (1, 2) or lengths_differ(a.shape[:1], b.shape[:1]):
        raise error(
            LinAlgError, f"shapes {tuple(a.shape)} and {tuple(b.shape)} are not a matrix and its right-hand side."
        )
    matrix, targets = widen_half(xp, a), widen_half(xp, b if b.ndim == 2 else xp.expand_dims(b, 1))
    rtol = relative_tolerance(xp, matrix, FORMAT[name_of(xp, matrix)].eps if rcond is not None and rcond < 0 else rcond)
    solution, values = with_formula(xp, _least_squares, smooth.lstsq, finite_matrices(xp, matrix), targets, rtol)
    rank = xp.sum(is_significant(xp, values, rtol), dtype=xp.int32)
    residuals = filled(xp, (0,), 0, values)
    if known_length(a, 0) > known_length(a, 1):
        require_concrete(xp, rank)
        if int(rank) == a.shape[1]:
            residuals = xp.sum(squared_magnitude(xp, xp.matmul(matrix, solution) - targets), axis=0)
    solution, real = cast(xp, solution if b.ndim == 2 else xp.squeeze(solution, 1), a.dtype), real_dtype(xp, a)
    return solution, cast(xp, residuals, real), rank, cast(xp, values, real)
