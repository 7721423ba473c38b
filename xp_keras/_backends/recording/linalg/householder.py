"""QR by Householder's reflections, with LAPACK's signs. The stack is the last axis."""

from collections.abc import Sequence

from xp_keras import _primitives as prims
from xp_keras._backends.recording.linalg.loops import least, positions, repeated
from xp_keras._core.dtypes import FORMAT
from xp_keras._core.shapes import length_of, shape_of
from xp_keras._core.typing import Array, Dim, Namespace
from xp_keras._derived.floats import squared_magnitude
from xp_keras._derived.matrices import unit_scale
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.promotion import cast


def identity(xp: Namespace, rows: Dim, columns: Dim, like: Array) -> Array:
    ones = cast(xp, positions(xp, rows, like, 2) == positions(xp, columns, like, 1), like.dtype)
    return xp.broadcast_to(ones, (rows, columns, length_of(xp, like, -1)))


def _reflected(xp: Namespace, x: Array, vector: Array, factor: Array) -> Array:
    return x - vector * (factor * xp.sum(xp.conj(vector) * x, axis=0, keepdims=True))


def triangulated(xp: Namespace, x: Array) -> tuple[Array, Array, Array]:
    """Return R in the shape of `x`, and the stacked vectors and factors of the reflections."""
    rows, columns, _ = shape_of(xp, x)
    places, across = positions(xp, rows, x, 2), positions(xp, columns, x, 1)
    # Squares of the elements themselves might leave the dtype's range.
    scale, info = unit_scale(xp, x, 0), FORMAT[name_of(xp, x)]

    def reflect(step: Array, rest: Array) -> Sequence[Array]:
        column = prims.take(xp, rest, step, axis=1)
        head, tail = prims.take(xp, column, step, axis=0), xp.where(places > step, column, 0)
        squares = xp.sum(squared_magnitude(xp, tail), axis=0, keepdims=True)
        is_done = squares + xp.square(xp.imag(head)) < info.smallest_normal / info.eps
        norm = xp.sqrt(squared_magnitude(xp, head) + squares)
        pivot = xp.where(is_done, 1, xp.where(xp.real(head) < 0, norm, -norm))
        factor = xp.where(is_done, 0, (pivot - head) / pivot)
        vector = tail / xp.where(is_done, 1, head - pivot) + cast(xp, places == step, x.dtype)
        return _reflected(xp, rest, vector, xp.conj(factor)), vector, factor

    rest, vectors, factors = repeated(xp, least(xp, rows, columns), reflect, x * scale)
    rest = rest / scale
    # The diagonal is real, but for rounding.
    return xp.where(places < across, rest, xp.where(places == across, xp.real(rest), 0)), vectors, factors


def basis(xp: Namespace, vectors: Array, factors: Array, columns: Dim) -> Array:
    """Return this many columns of Q."""
    count, rows, *_ = shape_of(xp, vectors)

    def reflect(step: Array, rest: Array) -> Sequence[Array]:
        place = count - 1 - step
        return (_reflected(xp, rest, *[prims.take(xp, each, place, axis=0)[0] for each in (vectors, factors)]),)

    return repeated(xp, count, reflect, identity(xp, rows, columns, vectors))[0]
