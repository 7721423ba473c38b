"""The extras of the linalg extension."""

import math
from collections.abc import Sequence
from typing import Any

from numpy.linalg import LinAlgError

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import FORMAT
from xp_keras._core.errors import check_choice, error
from xp_keras._core.shapes import as_integer, length_of, normalize_axes, shape_of, size_of
from xp_keras._core.typing import Array, Axes, Namespace
from xp_keras._derived import smooth
from xp_keras._derived.floats import squared_magnitude
from xp_keras._derived.matrices import is_significant
from xp_keras._functions.standard.linalg.decompositions import (
    check_matrices,
    finite_matrices,
    inverted_factors,
    relative_tolerance,
    with_formula,
)
from xp_keras._functions.standard.manipulation import open_length
from xp_keras._functions.standard.products import grouped
from xp_keras._operands.axes import cut, flatten, pick, restore_axes
from xp_keras._operands.checks import checked_shape, lengths_clash, refuse_if
from xp_keras._operands.creation import filled
from xp_keras._operands.dtypes import name_of, real_dtype
from xp_keras._operands.lists import as_array, as_promoted_arrays, lists_to_arrays
from xp_keras._operands.promotion import cast, floating, promote_floating, widen_half

#: In choosing an order of products, a length that a trace leaves open is taken for that of a large batch.
_UNKNOWN_LENGTH = 2**16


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


def least_squares(xp: Namespace, matrix: Array, targets: Array, rcond: Any) -> tuple[Array, Array, Array]:
    """Return the solution for a matrix of `targets`, the rank and the singular values."""
    rtol = relative_tolerance(xp, matrix, rcond)
    if rcond is not None:
        rtol = xp.where(rtol < 0, FORMAT[name_of(xp, matrix)].eps, rtol)
    solution, values = with_formula(xp, _least_squares, smooth.lstsq, finite_matrices(xp, matrix), targets, rtol)
    return solution, xp.sum(is_significant(xp, values, rtol), dtype=xp.int32), values


def squared_residuals(xp: Namespace, matrix: Array, solution: Array, targets: Array) -> Array:
    return xp.sum(squared_magnitude(xp, xp.matmul(matrix, solution) - targets), axis=0)


def residuals_of_fit(xp: Namespace, matrix: Array, solution: Array, targets: Array, rank: Array, is_tall: Any) -> Array:
    """Return NumPy's residuals, which are empty unless the matrix is tall and has full rank."""
    columns, is_concrete = length_of(xp, matrix, 1), xp._backend.tracing.is_concrete(rank)
    if is_tall is False or (is_concrete and int(rank) < columns):
        return filled(xp, (0,), 0, matrix, real_dtype(xp, matrix))
    residuals = squared_residuals(xp, matrix, solution, targets)
    if is_concrete:
        return residuals
    has_residuals = (rank == columns) & is_tall
    if xp._backend.tracing.may_size_a_result(rank):
        return cut(xp, residuals, 0, 0, xp.where(has_residuals, length_of(xp, residuals, 0), 0))
    return xp.where(has_residuals, residuals, math.nan)


@public("a b", apart="rcond", needs_values=True)
def lstsq(a: Array, b: Array, rcond: float | None = None, *, xp: Namespace) -> tuple[Array, Array, Array, Array]:
    """Return the shortest `x` that minimises `norm(a @ x - b)`, the residuals, the rank and the singular values.

    The residuals are empty unless `a` has more rows than columns and full rank. Under `jit` and `vmap`, a
    shape cannot depend on the rank, so there a tall `a` of lower rank has residuals of NaN.

    >>> round(xp.linalg.lstsq(xp.ones((2, 1)), xp.asarray([1.0, 3.0]))[0].item(), 4)
    2.0
    """
    a, b = promote_floating(xp, *lists_to_arrays(xp, a, b))
    if a.ndim != 2 or b.ndim not in (1, 2) or lengths_clash(xp, checked_shape(xp, a)[:1], checked_shape(xp, b)[:1]):
        raise error(
            LinAlgError, f"shapes {tuple(a.shape)} and {tuple(b.shape)} are not a matrix and its right-hand side."
        )
    matrix, targets = widen_half(xp, a), widen_half(xp, b if b.ndim == 2 else xp.expand_dims(b, 1))
    solution, rank, values = least_squares(xp, matrix, targets, rcond)
    residuals = residuals_of_fit(xp, matrix, solution, targets, rank, open_length(xp, a, 0) > open_length(xp, a, 1))
    solution, real = cast(xp, solution if b.ndim == 2 else xp.squeeze(solution, 1), a.dtype), real_dtype(xp, a)
    return solution, cast(xp, residuals, real), rank, cast(xp, values, real)


def _condition_by_inverse(xp: Namespace, x: Array, p: Any) -> Array:
    # `inv` would refuse the whole stack for one singular matrix, so the identity stands in for those.
    identity = xp.eye(length_of(xp, x, -1), dtype=x.dtype, device=xp._backend.devices.beside(x))
    is_finite = xp.all(xp.isfinite(x), axis=(-2, -1), keepdims=True)
    finite = xp.where(is_finite, x, identity)
    has_inverse = xp.isfinite(xp.linalg.slogdet(prims.detach(xp, finite)).logabsdet) & xp.squeeze(is_finite, (-2, -1))
    regular = xp.where(xp.expand_dims(has_inverse, (-2, -1)), x, identity)
    inverse = regular if 0 in x.shape else prims.inv(xp, regular)
    product = xp.linalg.matrix_norm(regular, ord=p) * xp.linalg.matrix_norm(inverse, ord=p)
    product = xp.where(has_inverse & ~xp.isnan(product), product, math.inf)
    return xp.where(xp.any(xp.isnan(x), axis=(-2, -1)), math.nan, product)


@public("x")
def cond(x: Array, p: Any = None, *, xp: Namespace) -> Array:
    """Return the condition number of each matrix in the norm `p`, by default the 2-norm; infinity if it is singular.

    >>> xp.linalg.cond(xp.asarray([[4.0, 0.0], [0.0, 1.0]]), 1).item()
    4.0
    """
    check_choice("p", p, (None, "fro", "nuc", 1, -1, 2, -2, math.inf, -math.inf))
    x = check_matrices(xp, floating(xp, as_array(xp, x)), square=p not in (None, 2, -2))
    message = "a matrix without elements has no condition number."
    for length in checked_shape(xp, x)[-2:]:
        refuse_if(xp, length == 0, LinAlgError, message)
    if p not in (None, 2, -2):
        return cast(xp, _condition_by_inverse(xp, widen_half(xp, x), p), real_dtype(xp, x))
    values = xp.linalg.svdvals(widen_half(xp, x))
    above, below = (pick(xp, values, -1, end) for end in ((-1, 0) if p == -2 else (0, -1)))
    return cast(xp, xp.where(below == 0, math.inf, above / xp.where(below == 0, 1.0, below)), real_dtype(xp, x))


def _cheapest_splits(lengths: list[int]) -> dict[tuple[int, int], int]:
    """Say where best to split each run of matrices, of which number `i` has the shape `lengths[i : i + 2]`."""
    count = len(lengths) - 1
    costs, splits = {(start, start + 1): 0 for start in range(count)}, {}
    for span in range(2, count + 1):
        for start in range(count - span + 1):
            stop = start + span
            for split in range(start + 1, stop):
                cost = costs[start, split] + costs[split, stop] + lengths[start] * lengths[split] * lengths[stop]
                if split == start + 1 or cost < costs[start, stop]:
                    costs[start, stop], splits[start, stop] = cost, split
    return splits


def _product(xp: Namespace, factors: list[Array], splits: dict[tuple[int, int], int], start: int, stop: int) -> Array:
    if stop == start + 1:
        return factors[start]
    split = splits[start, stop]
    return xp.matmul(_product(xp, factors, splits, start, split), _product(xp, factors, splits, split, stop))


@public("arrays")
def multi_dot(arrays: Sequence[Array], *, xp: Namespace) -> Array:
    """Multiply two or more matrices in the order that takes the fewest steps. The first and the last may be vectors.

    >>> xp.linalg.multi_dot([xp.asarray([1, 1]), xp.asarray([[1, 2], [3, 4]]), xp.asarray([1, 0])]).item()
    4
    """
    if len(arrays) < 2:
        raise error(ValueError, f"at least two arrays are required, not {len(arrays)}.")
    factors = as_promoted_arrays(xp, *(arrays if isinstance(arrays, (list, tuple)) else xp.unstack(arrays)))
    if len(factors) == 2:
        return xp.dot(*factors)
    first, *middle, last = factors
    if first.ndim not in (1, 2) or last.ndim not in (1, 2) or any([x.ndim != 2 for x in middle]):
        raise error(LinAlgError, "the arrays must be matrices, but for a vector at either end.")
    lengths = [first.shape[0] if first.ndim == 2 else 1, *[x.shape[0] for x in factors[1:]]]
    lengths.append(last.shape[1] if last.ndim == 2 else 1)
    splits = _cheapest_splits([length if isinstance(length, int) else _UNKNOWN_LENGTH for length in lengths])
    return cast(xp, _product(xp, [widen_half(xp, x) for x in factors], splits, 0, len(factors)), first.dtype)


def _as_square(xp: Namespace, a: Array, leading: int) -> Array:
    """Merge the `leading` axes into rows, and the others into as many columns."""
    rows, columns = range(a.ndim)[:leading], range(a.ndim)[leading:]
    if lengths_clash(xp, (size_of(xp, a, rows),), (size_of(xp, a, columns),)):
        raise error(
            LinAlgError, f"the first {leading} axes of shape {tuple(a.shape)} must hold as many elements as the others."
        )
    return grouped(xp, a, rows, columns)


@public("a")
def tensorinv(a: Array, ind: int = 2, *, xp: Namespace) -> Array:
    """Return the inverse of `a` under `tensordot` over `ind` axes. Its first `ind` axes come last in the result.

    >>> tuple(xp.linalg.tensorinv(xp.reshape(xp.eye(6), (2, 3, 6))).shape)
    (6, 2, 3)
    """
    a, ind = as_array(xp, a), as_integer(ind, "ind")
    if ind < 1:
        raise error(ValueError, f"ind must be positive, not {ind}.")
    shape = shape_of(xp, a)
    return xp.reshape(xp.linalg.inv(_as_square(xp, a, ind)), (*shape[ind:], *shape[:ind]))


@public("a b")
def tensorsolve(a: Array, b: Array, axes: Sequence[int] | None = None, *, xp: Namespace) -> Array:
    """Return the `x` for which `tensordot(a, x, x.ndim)` is `b`, after moving the `axes` of `a` to the end.

    >>> xp.linalg.tensorsolve(xp.reshape(2 * xp.eye(2), (2, 1, 2)), xp.asarray([2.0, 6.0])).tolist()
    [[1.0, 3.0]]
    """
    a, b = promote_floating(xp, *lists_to_arrays(xp, a, b))
    if axes is not None:
        moved = normalize_axes(axes, a.ndim)
        a = xp.moveaxis(a, moved, tuple(range(-len(moved), 0)))
    return xp.reshape(xp.linalg.solve(_as_square(xp, a, b.ndim), flatten(xp, b)), shape_of(xp, a)[b.ndim :])
