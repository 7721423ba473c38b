"""Eigenvalues and singular values by Jacobi's rotations. The stack is the last axis.

A round rotates each row of the upper half with its partner in the lower half, and then moves the rows on, as in a
round-robin tournament. After a sweep of rounds all pairs have met, and the rows are in their first order again.
"""

import math
from collections.abc import Sequence

from xp_keras import _primitives as prims
from xp_keras._backends.recording.linalg.householder import identity
from xp_keras._backends.recording.linalg.loops import repeated
from xp_keras._core.dtypes import FORMAT
from xp_keras._core.shapes import length_of, replace_at, shape_of
from xp_keras._core.typing import Array, Dim, Kernel, Namespace
from xp_keras._derived.floats import squared_magnitude
from xp_keras._operands.axes import cut
from xp_keras._operands.creation import filled, iota
from xp_keras._operands.dtypes import name_of, real_dtype
from xp_keras._operands.promotion import cast

#: About ten are needed. A matrix that has not converged by then gives NaN.
_MOST_SWEEPS = 60


class _Tournament:
    """Its `padded` number of rows is even. A row of zeros that makes it so is never rotated."""

    def __init__(self, xp: Namespace, x: Array) -> None:
        self._xp, self.size, self.eps = xp, length_of(xp, x, 0), FORMAT[name_of(xp, x)].eps
        self.half = half = (self.size + 1) // 2
        self.padded = 2 * half
        self.rounds, self._missing, seats = self.padded - 1, self.padded - self.size, iota(xp, self.padded, x)
        # The first stays. The others go round: to the right in the upper half, and to the left in the lower.
        upper = xp.where(seats == 1, half, xp.maximum(seats - 1, 0))
        lower = xp.where(seats < self.rounds, seats + 1, xp.maximum(xp.asarray(half) - 1, 1))
        self.sources = xp.where(seats < half, upper, lower)
        self.partners = xp.where(seats < half, seats + half, seats - half)

    def with_zeros(self, x: Array, axis: int) -> Array:
        xp, shape = self._xp, shape_of(self._xp, x)
        x = prims.concat(xp, x, filled(xp, replace_at(shape, axis, self._missing), 0, x), axis=axis)
        return prims.reshape(xp, x, shape=replace_at(shape, axis, self.padded))

    def halves(self, x: Array) -> Sequence[Array]:
        return self._xp.unstack(prims.reshape(self._xp, x, shape=(2, self.half, *shape_of(self._xp, x)[1:])))

    def rotation(self, first: Array, second: Array, between: Array) -> tuple[Array, Array]:
        """Return the sine, and the tangent of half the angle, that take the element `between` two others to 0."""
        xp, gap = self._xp, (second - first) / 2
        # Between equal elements, mere noise would turn by 45 degrees, whose roundings are all alike and add up.
        noise = (xp.abs(first * second) + self.eps**3) * self.eps**2
        reach = xp.abs(gap) + xp.sqrt(gap * gap + squared_magnitude(xp, between) + noise)
        tangent = between / reach * (1 - 2 * cast(xp, gap < 0, gap.dtype))
        secant = xp.sqrt(1 + squared_magnitude(xp, tangent))
        return tangent / secant, tangent / (1 + secant)

    def rotated(self, x: Array, sine: Array, tangent: Array) -> Array:
        """Rotate the pairs of rows. Without a cosine, which rounds to 1, small rotations do not lengthen them."""
        xp, (first, second) = self._xp, self.halves(x)
        first, second = (
            first - sine * (second + xp.conj(tangent) * first),
            second + xp.conj(sine) * (first - tangent * second),
        )
        whole = prims.reshape(xp, prims.concat(xp, first, second, axis=0), shape=shape_of(xp, x))
        return prims.take(xp, whole, self.sources, axis=0)


def _largest(xp: Namespace, x: Array) -> Array:
    return xp.max(x, axis=tuple(range(x.ndim - 1)))


def _elements(xp: Namespace, x: Array, rows: Array, columns: Array) -> Array:
    size, _, count = shape_of(xp, x)
    flat, places = prims.reshape(xp, x, shape=(size * size, count)), rows * size + columns
    return prims.take(xp, flat, places, axis=0)[:, None, :]


def _unless_open(xp: Namespace, is_open: Array, x: Array) -> Array:
    return x * xp.where(is_open, math.nan, filled(xp, (), 1, x, real_dtype(xp, x)))


def eigenpairs(xp: Namespace, x: Array, *, has_vectors: bool) -> Sequence[Array]:
    """Return the eigenvalues of Hermitian matrices near unit scale, unordered, and the adjoints of their vectors."""
    game = _Tournament(xp, x)
    seats, upper = iota(xp, game.padded, x), iota(xp, game.half, x)
    lower = upper + game.half
    is_kept = prims.take(xp, game.partners, game.sources, axis=0)[:, None] != game.sources
    kept, off_diagonal = (cast(xp, each[..., None], real_dtype(xp, x)) for each in (is_kept, seats[:, None] != seats))

    def play(_: Array, rest: Array, *vectors: Array) -> Sequence[Array]:
        first, second = (xp.real(_elements(xp, rest, each, each)) for each in (upper, lower))
        angle = game.rotation(first, second, _elements(xp, rest, upper, lower))
        rest = game.rotated(xp.conj(xp.permute_dims(game.rotated(rest, *angle), (1, 0, 2))), *angle)
        # What rounding leaves of the elements that were to vanish would keep equal eigenvalues from converging.
        return rest * kept, *[game.rotated(each, *angle) for each in vectors]

    def sweep(_: Array, __: Array, *carry: Array) -> Sequence[Array]:
        rest, *vectors = repeated(xp, game.rounds, play, *carry)
        sizes = xp.abs(rest)
        return _largest(xp, sizes * off_diagonal) > game.eps / 4 * _largest(xp, sizes), rest, *vectors

    start = [game.with_zeros(game.with_zeros(x, 0), 1), *[identity(xp, game.padded, game.size, x)] * has_vectors]
    is_open, rest, *vectors = _until_converged(xp, sweep, start)
    values = _unless_open(xp, is_open, xp.real(_elements(xp, rest, seats, seats)[:, 0, :]))
    return [cut(xp, each, 0, 0, game.size) for each in (values, *vectors)]


def orthogonal_rows(xp: Namespace, x: Array, *, has_vectors: bool) -> Sequence[Array]:
    """Rotate the rows of matrices near unit scale until they are orthogonal. Return their norms, and the rotation."""
    game, columns = _Tournament(xp, x), length_of(xp, x, 1)

    def products(first: Array, second: Array) -> Array:
        return xp.sum(first * xp.conj(second), axis=1, keepdims=True)

    def squared_norms(rows: Array) -> Array:
        return xp.sum(squared_magnitude(xp, rows), axis=1, keepdims=True)

    def play(_: Array, worst: Array, rest: Array, *vectors: Array) -> Sequence[Array]:
        (first, second), between = game.halves(squared_norms(rest)), products(*game.halves(rest))
        angle = game.rotation(first, second, between)
        # The square of what the shorter row has along the longer. A sum is quicker than a maximum that guards NaN.
        worst = worst + squared_magnitude(xp, between) / (first + second + game.eps**4)
        return worst, *[game.rotated(each, *angle) for each in (rest, *vectors)]

    def sweep(_: Array, __: Array, *carry: Array) -> Sequence[Array]:
        norms = squared_norms(carry[0])
        worst, *after = repeated(xp, game.rounds, play, xp.zeros_like(game.halves(norms)[0]), *carry)
        noise = game.eps**2 * _as_float(xp, game.rounds, norms) * (16 + _as_float(xp, columns, norms) / 4)
        return _largest(xp, worst) > noise * _largest(xp, norms), *after

    start = [game.with_zeros(x, 0), *[identity(xp, game.padded, game.size, x)] * has_vectors]
    is_open, rest, *vectors = _until_converged(xp, sweep, start)
    values = _unless_open(xp, is_open, xp.sqrt(squared_norms(rest)[:, 0, :]))
    return [cut(xp, each, 0, 0, game.size) for each in (values, *vectors)]


def _as_float(xp: Namespace, length: Dim, like: Array) -> Array:
    return xp.asarray(length, dtype=like.dtype)


def _until_converged(xp: Namespace, sweep: Kernel, start: Sequence[Array]) -> Sequence[Array]:
    """A sweep returns first which matrices have not converged. One with NaN counts as converged."""
    is_open = filled(xp, shape_of(xp, start[0])[-1:], True, start[0], xp.bool)
    return repeated(xp, _MOST_SWEEPS, sweep, is_open, *start, goes_on=lambda is_open, *_: xp.any(is_open))
