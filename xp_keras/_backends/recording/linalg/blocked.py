"""Elimination on matrices of any size, also an unknown one. The stack is the first of three axes.

An outer loop takes a panel of rows, an inner loop eliminates within that, and one product updates the rest. Masks stand
in for shrinking slices, so that all steps have the same shapes.
"""

import math
from collections.abc import Sequence

from xp_keras import _primitives as prims
from xp_keras._backends.recording.linalg.loops import positions, repeated
from xp_keras._core.shapes import is_known, length_of, shape_of
from xp_keras._core.typing import Array, Namespace
from xp_keras._derived.elimination import rows_in_order
from xp_keras._derived.matrices import adjoint, mirrored, pivot_size
from xp_keras._operands.axes import cut
from xp_keras._operands.creation import filled, iota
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


def _later_rows(xp: Namespace, width: int, like: Array) -> Array:
    """Return a table whose column for a step has 1 for the rows after it."""
    return cast(xp, positions(xp, width, like, 1) > iota(xp, width, like), like.dtype)


def cholesky(xp: Namespace, x: Array) -> Array:
    panels = _Panels(xp, x)
    later = _later_rows(xp, panels.width, x)

    def factor_panel(turn: Array, rest: Array) -> Sequence[Array]:
        rows = panels.rows(turn)

        def eliminate(step: Array, panel: Array) -> Sequence[Array]:
            column = _column(xp, panel, prims.take(xp, rows, step, axis=0))
            pivot = _row(xp, column, step)
            return panel - (column * _column(xp, later, step) / pivot) * _row(xp, panel, step), pivot

        panel, pivots = repeated(xp, panels.width, eliminate, _row(xp, rest, rows))
        pivots = xp.matrix_transpose(xp.permute_dims(xp.real(pivots[..., 0]), (1, 2, 0)))
        roots = xp.sqrt(xp.where(pivots > 0, pivots, math.nan))
        columns = iota(xp, panels.padded, x)
        upper = xp.where(columns > rows[:, None], panel / roots, xp.where(columns == rows[:, None], roots, 0))
        return rest - adjoint(xp, upper) @ upper, upper

    _, upper = repeated(xp, panels.count, factor_panel, panels.with_identity(mirrored(xp, x)))
    return adjoint(xp, cut(xp, panels.joined(upper), 2, 0, panels.size))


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


def lu(xp: Namespace, x: Array) -> tuple[Array, Array]:
    """Return both factors in one, and the row of `x` that each of theirs stands for.

    No row moves until the end. A mask says which are still free to become a pivot's.
    """
    panels, count = _Panels(xp, x), length_of(xp, x, 0)
    width, places = panels.width, iota(xp, panels.padded, x)
    later = _later_rows(xp, width, x)

    def eliminate(step: Array, panel: Array, is_free: Array) -> Sequence[Array]:
        """The rows of the `panel` are columns of the matrix."""
        column = _row(xp, panel, step)
        best = prims.argmax(xp, xp.where(is_free, pivot_size(xp, column), -1), axis=2)[..., None]
        leader = prims.take_along_axis(xp, panel, xp.broadcast_to(best, (count, width, 1)), axis=2)
        pivot, is_free = _row(xp, leader, step), is_free & (places != best)
        factors = column * cast(xp, is_free, x.dtype) / (pivot + cast(xp, pivot == 0, x.dtype))
        return panel - (leader * _column(xp, later, step)) * factors, is_free, factors, best

    def factor_panel(turn: Array, rest: Array, is_free: Array) -> Sequence[Array]:
        rows = panels.rows(turn)
        panel = xp.matrix_transpose(_column(xp, rest, rows))
        _, is_free, factors, order = repeated(xp, width, eliminate, panel, is_free)
        factors, order = xp.permute_dims(factors[:, :, 0, :], (1, 2, 0)), xp.matrix_transpose(order[:, :, 0, 0])
        upper = _substituted_in_panel(xp, rows_in_order(xp, factors, order), rows_in_order(xp, rest, order))
        return rest - factors @ upper, is_free, xp.matrix_transpose(factors), upper, order[..., None]

    is_free = filled(xp, (count, 1, panels.padded), True, x, xp.bool)
    *_, factors, upper, order = repeated(xp, panels.count, factor_panel, panels.with_identity(x), is_free)
    # With NaN in a matrix, a row of the padding may have been chosen.
    order = xp.minimum(panels.joined(order)[..., 0], panels.size - 1)
    lower = rows_in_order(xp, xp.matrix_transpose(cut(xp, panels.joined(factors), 2, 0, panels.size)), order)
    is_lower = positions(xp, panels.size, x, 1) > iota(xp, panels.size, x)
    return xp.where(is_lower, lower, cut(xp, panels.joined(upper), 2, 0, panels.size)), order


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
