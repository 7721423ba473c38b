"""Elimination on matrices of any size, also an unknown one. The stack is the first of three axes.

An outer loop takes a panel of rows, an inner loop eliminates within that, and one product updates the rest. Masks stand
in for shrinking slices, so that all steps have the same shapes.
"""

import math
from collections.abc import Sequence

from xp_keras import _primitives as prims
from xp_keras._backends.recording.linalg.loops import positions, repeated, without_nan
from xp_keras._core.dtypes import COMPLEX
from xp_keras._core.shapes import is_known, length_of, shape_of
from xp_keras._core.typing import Array, Namespace
from xp_keras._derived.elimination import rows_in_order
from xp_keras._derived.matrices import adjoint, mirrored, pivot_size
from xp_keras._operands.axes import cut
from xp_keras._operands.creation import filled, iota
from xp_keras._operands.dtypes import name_of, real_dtype
from xp_keras._operands.promotion import cast

_WIDEST_PANEL = 32


class _Panels:
    """Divides the rows of square matrices into `count` panels of one `width`, which cover `padded` rows."""

    def __init__(self, xp: Namespace, x: Array) -> None:
        self._xp, self._like, self.size = xp, x, length_of(xp, x, 1)
        self.width = math.ceil(self.size / math.ceil(self.size / _WIDEST_PANEL)) if is_known(self.size) else 16
        self.count = (self.size + (self.width - 1)) // self.width
        self.padded = self.count * self.width
        self._missing = self.padded - self.size

    def with_zeros(self, x: Array, axis: int) -> Array:
        shape = list(shape_of(self._xp, x))
        shape[axis] = self._missing
        x = prims.concat(self._xp, x, filled(self._xp, tuple(shape), 0, x), axis=axis)
        shape[axis] = self.padded
        return prims.reshape(self._xp, x, shape=tuple(shape))

    def with_identity(self, x: Array) -> Array:
        xp, places = self._xp, iota(self._xp, self.padded, x)
        x = self.with_zeros(self.with_zeros(x, 1), 2)
        if is_known(self._missing) and not self._missing:
            return x
        return x + cast(xp, (places[:, None] == places) & (places >= self.size), x.dtype)

    def rows(self, turn: Array) -> Array:
        return turn * self.width + iota(self._xp, self.width, self._like)

    def joined(self, panels: Array) -> Array:
        """Return a loop's stack of panels as the rows of the matrices."""
        xp, (_, count, _, columns) = self._xp, shape_of(self._xp, panels)
        whole = prims.reshape(xp, xp.permute_dims(panels, (1, 0, 2, 3)), shape=(count, self.padded, columns))
        return cut(xp, whole, 1, 0, self.size)


def _row(xp: Namespace, x: Array, place: Array) -> Array:
    return prims.take(xp, x, place, axis=x.ndim - 2)


def _column(xp: Namespace, x: Array, place: Array) -> Array:
    return prims.take(xp, x, place, axis=x.ndim - 1)


def cholesky(xp: Namespace, x: Array) -> Array:
    panels = _Panels(xp, x)

    def factor_panel(turn: Array, rest: Array) -> Sequence[Array]:
        rows, columns = panels.rows(turn), iota(xp, panels.padded, x)

        def eliminate(step: Array, panel: Array) -> Sequence[Array]:
            row = _row(xp, panel, step)
            factors = xp.reshape(xp.conj(_column(xp, row, rows)), (*shape_of(xp, panel)[:2], 1))
            return panel - factors / _row(xp, factors, step) * row, row

        panel = xp.permute_dims(repeated(xp, panels.width, eliminate, _row(xp, rest, rows))[1][:, :, 0, :], (1, 0, 2))
        pivots = xp.real(xp.linalg.diagonal(_column(xp, panel, rows)))[..., None]
        upper = panel / xp.sqrt(xp.where(pivots > 0, pivots, math.nan)) * cast(xp, columns >= rows[:, None], x.dtype)
        return rest - adjoint(xp, upper) @ upper, upper

    _, upper = repeated(xp, panels.count, factor_panel, panels.with_identity(mirrored(xp, x)))
    lower = xp.matrix_transpose(cut(xp, panels.joined(upper), 2, 0, panels.size))
    if name_of(xp, x) not in COMPLEX:
        return lower
    return prims.complex(xp, xp.real(lower), xp.tril(-xp.imag(lower), -1))


def _substituted_in_panel(xp: Namespace, below: Array, sides: Array) -> Array:
    """Solve a system with a unit diagonal, whose matrices `below` have zeros on and above that."""

    def substitute(step: Array, rest: Array) -> Sequence[Array]:
        return (rest - _column(xp, below, step) * _row(xp, rest, step),)

    return repeated(xp, below.shape[-1] - 1, substitute, sides)[0]


def solve_lower(xp: Namespace, a: Array, b: Array, pivots: Array | None) -> Array:
    """Solve by the lower triangles of `a`, with a column of `pivots` or else ones in place of their diagonals."""
    panels = _Panels(xp, a)
    # Each unknown is found times its pivot, so that no step has to divide.
    below = xp.tril(a if pivots is None else a / xp.matrix_transpose(pivots), -1)
    below = panels.with_zeros(panels.with_zeros(below, 1), 2)

    def solve_panel(turn: Array, rest: Array) -> Sequence[Array]:
        rows = panels.rows(turn)
        columns = _column(xp, below, rows)
        found = _substituted_in_panel(xp, _row(xp, columns, rows), _row(xp, rest, rows))
        return rest - columns @ found, found

    solution = panels.joined(repeated(xp, panels.count, solve_panel, panels.with_zeros(b, 1))[1])
    return solution if pivots is None else solution / pivots


def solve_upper(xp: Namespace, a: Array, b: Array, pivots: Array | None) -> Array:
    # Reversing both axes turns an upper triangle into a lower one.
    pivots = None if pivots is None else xp.flip(pivots, axis=1)
    return xp.flip(solve_lower(xp, xp.flip(a, axis=(1, 2)), xp.flip(b, axis=1), pivots), axis=1)


def lu(xp: Namespace, x: Array, sides: Array = None) -> tuple[Array, Array, Array]:
    """Return both factors in one, the row of `x` that each of theirs stands for, and what L makes of the `sides`.

    No row moves until the end. A mask says which are still free to become a pivot's.
    """
    panels, count = _Panels(xp, x), length_of(xp, x, 0)
    width, places = panels.width, iota(xp, panels.padded, x)

    def eliminate(step: Array, panel: Array, free: Array) -> Sequence[Array]:
        """The rows of the `panel` are columns of the matrix."""
        column = _row(xp, panel, step) * free
        sizes = pivot_size(xp, column)
        best = prims.argmax(xp, without_nan(xp.where(sizes > 0, sizes, free - 1)), axis=2)[..., None]
        leader = prims.take_along_axis(xp, panel, xp.broadcast_to(best, (count, width, 1)), axis=2)
        pivot = _row(xp, leader, step)
        factors = column / (pivot + cast(xp, pivot == 0, x.dtype))
        return panel - leader * factors, free - cast(xp, places == best, free.dtype), factors, best

    def factor_panel(turn: Array, rest: Array, free: Array) -> Sequence[Array]:
        panel = _row(xp, xp.matrix_transpose(rest), panels.rows(turn))
        _, free, factors, order = repeated(xp, width, eliminate, panel, free)
        factors, order = xp.permute_dims(factors[:, :, 0, :], (1, 0, 2)), xp.matrix_transpose(order[:, :, 0, 0])
        lower = xp.matrix_transpose(factors)
        upper = _substituted_in_panel(xp, xp.tril(rows_in_order(xp, lower, order), -1), rows_in_order(xp, rest, order))
        return rest - lower @ upper, free, factors, upper, order[..., None]

    whole, free = panels.with_identity(x), filled(xp, (count, 1, panels.padded), 1, x, real_dtype(xp, x))
    whole = whole if sides is None else xp.concat([whole, panels.with_zeros(sides, 1)], axis=2)
    factors, upper, order = map(panels.joined, repeated(xp, panels.count, factor_panel, whole, free)[2:])
    lower = rows_in_order(xp, xp.matrix_transpose(cut(xp, factors, 2, 0, panels.size)), order[..., 0])
    is_lower = positions(xp, panels.size, x, 1) > iota(xp, panels.size, x)
    both = xp.where(is_lower, lower, cut(xp, upper, 2, 0, panels.size))
    return both, order[..., 0], cut(xp, upper, 2, panels.padded)


def swaps_for(xp: Namespace, order: Array) -> Array:
    """Return the exchanges that bring rows into an order, as LAPACK notes them."""
    count, size = shape_of(xp, order)

    def swap(step: Array, places: Array) -> Sequence[Array]:
        found = prims.take_along_axis(xp, places, _column(xp, order, step), axis=1)
        return xp.where(places == step, found, places), found

    swaps = repeated(xp, size, swap, xp.broadcast_to(iota(xp, size, order), (count, size)))[1]
    return xp.matrix_transpose(swaps[..., 0])


def sign_of(xp: Namespace, order: Array, like: Array) -> Array:
    """Return the sign of each permutation, from its pairs that are out of order."""
    size = length_of(xp, order, 1)
    is_inverted = (order[:, :, None] > order[:, None, :]) & (positions(xp, size, like, 1) < iota(xp, size, like))
    halves = xp.sum(cast(xp, is_inverted, like.dtype), axis=2) / 2
    return xp.prod(1 - 4 * (halves - xp.floor(halves)), axis=1)
