"""Solving with a triangular matrix, or with the factors of a matrix, as `scipy.linalg` does."""

from collections.abc import Callable, Sequence
from typing import Any

from numpy.linalg import LinAlgError

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.errors import check_choice, error
from xp_keras._core.shapes import broadcast_lengths, is_empty, is_known, length_of, shape_of, size_of
from xp_keras._core.typing import Array, Namespace
from xp_keras._derived.elimination import lu_of_tall, order_after, rows_in_order
from xp_keras._derived.matrices import adjoint
from xp_keras._functions.standard.linalg.decompositions import check_each, check_matrices, nan_where
from xp_keras._operands.axes import cut
from xp_keras._operands.checks import can_check, checked_shape, lengths_clash, refuse_if
from xp_keras._operands.creation import copy_of, filled, iota
from xp_keras._operands.dtypes import index_dtype, python_scalar
from xp_keras._operands.lists import as_array, integer_array, lists_to_arrays
from xp_keras._operands.promotion import as_bool, cast, floating, promote_floating, widen_half

_TRANSPOSITIONS = (0, 1, 2, "N", "T", "C")


def _check_finite(xp: Namespace, x: Array) -> list[Array]:
    message = "array must not contain infs or NaNs. To let them through, pass check_finite=False."
    return check_each(xp, x, lambda: ~xp.isfinite(x), min(x.ndim, 2), ValueError, message)


def _pair(value: Any, what: str) -> Any:
    if not isinstance(value, (tuple, list)) or len(value) != 2:
        raise error(TypeError, f"the first argument must be the pair {what}.")
    return value


def _system(xp: Namespace, a: Array, b: Array) -> list[Array]:
    """Return square matrices and their right-hand sides in one dtype."""
    a, b = promote_floating(xp, *lists_to_arrays(xp, a, b))
    check_matrices(xp, a, square=True)
    if b.ndim == 0 or lengths_clash(xp, checked_shape(xp, a)[-1:], checked_shape(xp, b)[-2:][:1]):
        raise error(ValueError, f"shapes {tuple(a.shape)} and {tuple(b.shape)} are incompatible in the core dimension.")
    return [a, b]


def _check_diagonal(xp: Namespace, a: Array) -> list[Array]:
    message = "singular matrix: the triangle has a zero on its diagonal. Try lstsq."
    return check_each(xp, a, lambda: xp.linalg.diagonal(a) == 0, 1, LinAlgError, message)


def _solved(xp: Namespace, a: Array, b: Array, solve: Callable[[Array, Array], Array], failed: list[Array]) -> Array:
    """Call `solve` with equally long stacks of matrices that have elements, in at least float32.

    `failed` has the masks of the checks that could not be made.
    """
    if b.ndim == 1:
        return xp.squeeze(_solved(xp, a, xp.expand_dims(b, 1), solve, failed), -1)
    stack = broadcast_lengths(shape_of(xp, a)[:-2], shape_of(xp, b)[:-2])
    rows, columns = length_of(xp, a, -1), length_of(xp, b, -1)
    if not is_known(a.shape[-1], b.shape[-2]):
        # This fails when it runs on lengths that differ, which putting the rows in order would hide.
        b = xp.reshape(b, (*shape_of(xp, b)[:-2], rows, columns))
    if is_empty(a) or is_empty(b):
        return filled(xp, (*stack, rows, columns), 0, b)
    a, sides = widen_half(xp, a), widen_half(xp, b)
    if a.ndim == 2 and stack:
        # One matrix serves the whole stack as further columns, and so is not copied for each.
        folded = xp.reshape(xp.moveaxis(sides, -2, 0), (rows, size_of(xp, b, range(len(stack))) * columns))
        x = xp.moveaxis(xp.reshape(solve(a, folded), (rows, *stack, columns)), 0, -2)
    else:
        x = solve(_stacked(xp, a, stack, 2), _stacked(xp, sides, stack, 2))
    return cast(xp, nan_where(xp, failed, x), b.dtype)


def _stacked(xp: Namespace, x: Array, stack: Sequence[Any], core: int) -> Array:
    return xp.broadcast_to(x, (*stack, *shape_of(xp, x)[-core:])) if stack else x


def _transposed(xp: Namespace, a: Array, trans: int | str) -> Array:
    return a if trans in (0, "N") else xp.matrix_transpose(a) if trans in (1, "T") else adjoint(xp, a)


@public("a b")
def solve_triangular(
    a: Array,
    b: Array,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    xp: Namespace,
) -> Array:
    """Solve `a @ x == b`, reading one triangle of `a`. `b` is one vector or a stack of matrices.

    With `trans` 1 or "T" it is the transpose of `a`, and with 2 or "C" the conjugate transpose. A zero on the diagonal
    raises `numpy.linalg.LinAlgError`. No argument is ever overwritten.

    >>> xp.linalg.solve_triangular(xp.asarray([[2.0, 1.0], [0.0, 4.0]]), xp.asarray([4.0, 8.0])).tolist()
    [1.0, 2.0]
    """
    check_choice("trans", trans, _TRANSPOSITIONS)
    a, b = _system(xp, a, b)
    failed = [*_check_finite(xp, a), *_check_finite(xp, b)] if check_finite else []
    failed += [] if unit_diagonal else _check_diagonal(xp, a)
    is_lower, is_unit = bool(lower) == (trans in (0, "N")), bool(unit_diagonal)

    def solve(a: Array, b: Array) -> Array:
        return prims.solve_triangular(xp, _transposed(xp, a, trans), b, lower=is_lower, unit_diagonal=is_unit)

    return _solved(xp, a, b, solve, failed)


@public("b", apart="c_and_lower")
def cho_solve(
    c_and_lower: Sequence[Any], b: Array, overwrite_b: bool = False, check_finite: bool = True, *, xp: Namespace
) -> Array:
    """Solve `a @ x == b`, given the Cholesky factor of `a`, and whether that is the lower one.

    >>> factor = xp.linalg.cholesky(xp.asarray([[4.0, 2.0], [2.0, 2.0]]))
    >>> xp.linalg.cho_solve((factor, True), xp.asarray([8.0, 6.0])).tolist()
    [1.0, 2.0]
    """
    c, lower = _pair(c_and_lower, "(c, lower), such as (xp.linalg.cholesky(a), True)")
    c, b = _system(xp, c, b)
    failed = [*_check_finite(xp, c), *_check_finite(xp, b)] if check_finite else []
    failed += _check_diagonal(xp, c)

    def solve(c: Array, b: Array) -> Array:
        c = _as_lower(xp, c, lower)
        halfway = prims.solve_triangular(xp, c, b, lower=True, unit_diagonal=False)
        return prims.solve_triangular(xp, adjoint(xp, c), halfway, lower=False, unit_diagonal=False)

    return _solved(xp, c, b, solve, failed)


def _as_lower(xp: Namespace, c: Array, lower: Any) -> Array:
    if (known := python_scalar(lower)) is not None:
        return c if known else adjoint(xp, c)
    # A compiler that is given the pair traces both of its parts.
    is_lower = as_bool(xp, lower)
    if is_lower.ndim:
        raise error(ValueError, f"lower must be one truth value, not of shape {tuple(is_lower.shape)}.")
    return xp.where(is_lower, c, adjoint(xp, c))


@public("a")
def lu_factor(a: Array, overwrite_a: bool = False, check_finite: bool = True, *, xp: Namespace) -> tuple[Array, Array]:
    """Return both LU factors in one matrix, and the int32 pivots: row `i` changed places with row `piv[i]`.

    The lower factor's diagonal of ones is not stored. A singular matrix has factors too, which `lu_solve` refuses.

    >>> lu, piv = xp.linalg.lu_factor(xp.asarray([[1.0, 4.0], [2.0, 2.0]]))
    >>> lu.tolist(), piv.tolist()
    ([[2.0, 2.0], [0.5, 3.0]], [1, 1])
    """
    a = check_matrices(xp, floating(xp, as_array(xp, a)))
    if check_finite:
        _check_finite(xp, a)
    if is_empty(a):
        *stack, rows, columns = shape_of(xp, a)
        steps = min(rows, columns) if is_known(rows, columns) else xp.minimum(rows, columns)
        return copy_of(xp, a), filled(xp, (*stack, steps), 0, a, xp.int32)
    factors, swaps = _factored(xp, widen_half(xp, a))
    return cast(xp, factors, a.dtype), cast(xp, swaps, xp.int32)


def _factored(xp: Namespace, a: Array) -> Any:
    rows, columns = a.shape[-2:]
    if not is_known(rows, columns):
        # The kernels take square matrices only, so this fails when it runs on any other.
        *stack, height, width = shape_of(xp, a)
        refuse_if(xp, height != width, ValueError, "a model takes only square matrices.")
        side = height if is_known(rows) else width
        return prims.lu(xp, xp.reshape(a, (*stack, side, side)))
    if rows == columns:
        return prims.lu(xp, a)
    if rows > columns:
        return lu_of_tall(xp, a)[:2]
    square, swaps = prims.lu(xp, cut(xp, a, -1, 0, rows))
    rest = rows_in_order(xp, cut(xp, a, -1, rows), order_after(xp, swaps))
    rest = prims.solve_triangular(xp, square, rest, lower=True, unit_diagonal=True)
    return xp.concat([square, rest], axis=-1), swaps


def _checked_swaps(xp: Namespace, piv: Array, lu: Array) -> tuple[Array, list[Array]]:
    piv = integer_array(xp, piv, lu, "the pivots")
    if lengths_clash(xp, checked_shape(xp, piv), checked_shape(xp, lu)[:-1]):
        raise error(ValueError, f"the pivots must have the shape {tuple(lu.shape[:-1])}, not {tuple(piv.shape)}.")
    swaps, size = cast(xp, piv, index_dtype(xp)), shape_of(xp, lu)[-1]
    rows = iota(xp, size, swaps)
    is_wrong = xp.less(swaps, rows) | xp.greater_equal(swaps, size)
    message = "each piv[i] must be a row from i on, counted from 0, as lu_factor gives them."
    failed = check_each(xp, swaps, lambda: is_wrong, 1, ValueError, message)
    return swaps if can_check(xp, swaps) else xp.where(is_wrong, rows, swaps), failed


@public("b", apart="lu_and_piv")
def lu_solve(
    lu_and_piv: Sequence[Array],
    b: Array,
    trans: int = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    xp: Namespace,
) -> Array:
    """Solve `a @ x == b`, given `lu_factor(a)`. With `trans` 1 it is the transpose of `a`, and with 2 the adjoint.

    >>> factors = xp.linalg.lu_factor(xp.asarray([[1.0, 4.0], [2.0, 2.0]]))
    >>> xp.linalg.lu_solve(factors, xp.asarray([9.0, 6.0])).tolist()
    [1.0, 2.0]
    """
    check_choice("trans", trans, _TRANSPOSITIONS[:3])
    lu, piv = _pair(lu_and_piv, "(lu, piv) that lu_factor returns")
    lu, b = _system(xp, lu, b)
    not_finite = _check_finite(xp, b) if check_finite else []
    swaps, bad_swaps = _checked_swaps(xp, piv, lu)
    failed = [*not_finite, *bad_swaps, *_check_diagonal(xp, lu)]

    def solve(lu: Array, b: Array) -> Array:
        order, is_plain = order_after(xp, swaps), trans == 0
        lu, stack = _transposed(xp, lu, trans), shape_of(xp, lu)[:-2]
        x = rows_in_order(xp, b, _stacked(xp, order, stack, 1)) if is_plain else b
        x = prims.solve_triangular(xp, lu, x, lower=True, unit_diagonal=is_plain)
        x = prims.solve_triangular(xp, lu, x, lower=False, unit_diagonal=not is_plain)
        return x if is_plain else rows_in_order(xp, x, _stacked(xp, xp.argsort(order), stack, 1))

    return _solved(xp, lu, b, solve, failed)


@public("a")
def cho_factor(
    a: Array, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True, *, xp: Namespace
) -> tuple[Array, bool]:
    """Return the pair that `cho_solve` takes: the Cholesky factor of one triangle of `a`, and `lower`.

    The other triangle of the factor has zeros. `a` is never overwritten.

    >>> xp.linalg.cho_factor(xp.asarray([[4.0, 2.0], [2.0, 10.0]]))[0].tolist()
    [[2.0, 1.0], [0.0, 3.0]]
    """
    a = check_matrices(xp, floating(xp, as_array(xp, a)), square=True)
    failed = _check_finite(xp, a) if check_finite else []
    return nan_where(xp, failed, xp.linalg.cholesky(a, upper=not lower)), bool(lower)
