"""Elimination on small matrices, written out. The stack is the last axis, and a matrix is a list of its rows."""

import math

import numpy as np

from xp_keras._core.typing import Array, Namespace
from xp_keras._derived.matrices import pivot_size, unless_cancelled
from xp_keras._operands.axes import cut, pick
from xp_keras._operands.dtypes import real_dtype
from xp_keras._operands.promotion import cast


def cholesky(xp: Namespace, x: Array) -> Array:
    size, factor = x.shape[0], dict[tuple[int, int], Array]()
    for row in range(size):
        given = pick(xp, x, 0, row)
        for column in range(row + 1):
            rest = pick(xp, given, 0, column)
            for earlier in range(column):
                rest = rest - factor[row, earlier] * xp.conj(factor[column, earlier])
            if column < row:
                factor[row, column] = rest / factor[column, column]
            else:
                factor[row, row] = xp.sqrt(xp.where(xp.real(rest) > 0, xp.real(rest), math.nan))
    zeros = xp.zeros_like(rest)
    entries = [cast(xp, factor.get(place, zeros), x.dtype) for place in np.ndindex(size, size)]
    return xp.reshape(xp.stack(entries), (size, size, xp.shape(x)[2]))


def eliminated(xp: Namespace, x: Array) -> tuple[list[Array], Array]:
    """Eliminate with partial pivoting. Return the rows, and the sign of their permutation.

    Further columns are right-hand sides. Below the diagonal stays what was eliminated, not yet divided by its pivot.
    """
    rows, sign = list(xp.unstack(x)), xp.ones_like(pick(xp, pick(xp, x, 0, 0), 0, 0), dtype=real_dtype(xp, x))
    for step in range(len(rows) - 1):
        for other in range(step + 1, len(rows)):
            first, second = rows[step], rows[other]
            sizes = [pivot_size(xp, pick(xp, row, 0, step)) for row in (first, second)]
            # Multiplying by 0 and 1 is exact, and ten times as fast as ONNX Runtime's selection.
            swaps = cast(xp, sizes[0] < sizes[1], sign.dtype)
            stays = 1 - swaps
            rows[step], rows[other] = first * stays + second * swaps, second * stays + first * swaps
            sign = sign * (stays - swaps)
        pivot = pick(xp, rows[step], 0, step)
        pivot = pivot + cast(xp, pivot == 0, x.dtype)
        tail = rows[step] * cast(xp, xp.arange(xp.shape(x)[1])[:, None] > step, sign.dtype)
        for other in range(step + 1, len(rows)):
            rows[other] = rows[other] - pick(xp, rows[other], 0, step) / pivot * tail
    return rows, sign


def substituted(xp: Namespace, rows: list[Array], sides: list[Array], pivots: list[Array], *, lower: bool) -> Array:
    """Solve a triangular system whose diagonal is `pivots`."""
    solution: dict[int, Array] = {}
    for place in range(len(rows))[:: 1 if lower else -1]:
        rest = sides[place]
        for known, values in solution.items():
            rest = rest - pick(xp, rows[place], 0, known) * values
        solution[place] = rest / pivots[place]
    return xp.stack([solution[place] for place in range(len(rows))])


def diagonal_of(xp: Namespace, rows: list[Array]) -> list[Array]:
    return [pick(xp, row, 0, place) for place, row in enumerate(rows)]


def solve(xp: Namespace, a: Array, b: Array) -> Array:
    rows, _ = eliminated(xp, xp.concat([a, b], axis=1))
    pivots = diagonal_of(xp, rows)
    for place, row in enumerate(rows[1:], 1):
        terms = [pick(xp, row, 0, step) / pivots[step] * pick(xp, rows[step], 0, place) for step in range(place)]
        first, *others = [pivot_size(xp, term) for term in terms]
        pivots[place] = unless_cancelled(xp, pivots[place], sum(others, first))
    return substituted(xp, rows, [cut(xp, row, 0, len(rows)) for row in rows], pivots, lower=False)
