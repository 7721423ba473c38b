"""Triangular solves and LU factors, which NumPy lacks. Both halve the matrix, so most of the work is in `matmul`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_Values = NDArray[Any]
#: The side of the blocks that are not halved further.
_BLOCK = 32


def solve_triangular(a: _Values, b: _Values, lower: bool, unit_diagonal: bool) -> _Values:
    x = np.array(b, order="C")
    with np.errstate(all="ignore"):
        _substitute(a, x, lower, unit_diagonal)
    return x


def _substitute(a: _Values, x: _Values, lower: bool, unit_diagonal: bool) -> None:
    """Overwrite the right-hand sides `x` with the solution."""
    size = a.shape[-1]
    if size <= _BLOCK:
        # Reversing both axes turns a lower triangle into an upper one.
        order = slice(None, None, -1 if lower else 1)
        _substitute_in_block(np.triu(a[..., order, order]), x[..., order, :], unit_diagonal)
        return
    head, tail = slice(None, size // 2), slice(size // 2, None)
    first, second = (head, tail) if lower else (tail, head)
    _substitute(a[..., first, first], x[..., first, :], lower, unit_diagonal)
    x[..., second, :] -= a[..., second, first] @ x[..., first, :]
    _substitute(a[..., second, second], x[..., second, :], lower, unit_diagonal)


def _substitute_in_block(upper: _Values, x: _Values, unit_diagonal: bool) -> None:
    size = upper.shape[-1]
    if unit_diagonal:
        upper[..., np.arange(size), np.arange(size)] = 1
    # `solve` exchanges no rows of an upper triangle, so it only substitutes. But it raises for a zero on the diagonal,
    # lets a NaN reach the rows that do not depend on it, and is the slower way for many right-hand sides.
    if x.shape[-1] <= 4 * _BLOCK and upper.diagonal(0, -2, -1).all() and np.isfinite(upper).all():
        x[...] = np.linalg.solve(upper, x)
        return
    solved = x.copy()
    for row in range(size - 1, -1, -1):
        here = solved[..., row : row + 1, :]
        here -= upper[..., row : row + 1, row + 1 :] @ solved[..., row + 1 :, :]
        here /= upper[..., row : row + 1, row : row + 1]
    x[...] = solved


def lu(x: _Values) -> tuple[_Values, _Values]:
    size = x.shape[-1]
    factors = np.array(x, order="C").reshape(-1, size, size)
    swaps = np.empty(factors.shape[:2], np.int64)
    with np.errstate(all="ignore"):
        _eliminate(factors, swaps, 0, size)
    return factors.reshape(x.shape), swaps.reshape(x.shape[:-1])


def _eliminate(a: _Values, swaps: _Values, start: int, stop: int) -> None:
    """Factor some columns of a stack of matrices in place, exchanging whole rows."""
    if stop - start <= _BLOCK:
        _eliminate_in_panel(a, swaps, start, stop)
        return
    middle = (start + stop) // 2
    left, right = slice(start, middle), slice(middle, stop)
    _eliminate(a, swaps, start, middle)
    _substitute(a[:, left, left], a[:, left, right], lower=True, unit_diagonal=True)
    a[:, middle:, right] -= a[:, middle:, left] @ a[:, left, right]
    _eliminate(a, swaps, middle, stop)


def _eliminate_in_panel(a: _Values, swaps: _Values, start: int, stop: int) -> None:
    """Complete one column and one row at each step, as Crout does. The copy has its columns contiguous."""
    columns, rows, each = a[:, start:, start:stop].mT.copy(), a[:, start:], np.arange(len(a))
    for step in range(stop - start):
        column = columns[:, step, step:]
        column -= (columns[:, step : step + 1, :step] @ columns[:, :step, step:])[:, 0]
        # LAPACK's measure of a complex pivot
        sizes = np.abs(column.real) + np.abs(column.imag) if a.dtype.kind == "c" else np.abs(column)
        best = sizes.argmax(1) + step
        swaps[:, start + step] = best + start
        for table in (columns.mT, rows):
            leader = table[each, best]
            table[each, best] = table[:, step]
            table[:, step] = leader
        column[:, 1:] /= np.where(column[:, :1] == 0, 1, column[:, :1])
        columns[:, step + 1 :, step] -= (columns[:, step + 1 :, :step] @ columns[:, :step, step : step + 1])[..., 0]
    a[:, start:, start:stop] = columns.mT
