"""Solves, determinants, Cholesky and QR, for a library that lacks their kernels. Lengths must be known."""

import math

from xp_keras import _primitives as prims
from xp_keras._core.typing import Array, Namespace
from xp_keras._derived.elimination import order_after, rows_in_order
from xp_keras._derived.floats import squared_magnitude
from xp_keras._derived.matrices import adjoint, det_from_pivots, slogdet_from_pivots, unit_scale
from xp_keras._operands.axes import cut
from xp_keras._operands.creation import iota
from xp_keras._operands.promotion import cast


def solve(a: Array, b: Array, *, xp: Namespace) -> Array:
    factors, swaps = prims.lu(xp, a)
    sides = rows_in_order(xp, b, order_after(xp, swaps))
    halfway = prims.solve_triangular(xp, factors, sides, lower=True, unit_diagonal=True)
    return prims.solve_triangular(xp, factors, halfway, lower=False, unit_diagonal=False)


def _signed_pivots(xp: Namespace, x: Array) -> Array:
    factors, swaps = prims.lu(xp, x)
    pivots = xp.linalg.diagonal(factors)
    return xp.where(swaps == iota(xp, x.shape[-1], x), pivots, -pivots)


def det(x: Array, *, xp: Namespace) -> Array:
    return det_from_pivots(xp, _signed_pivots(xp, x))


def slogdet(x: Array, *, xp: Namespace) -> tuple[Array, Array]:
    return slogdet_from_pivots(xp, _signed_pivots(xp, x))


def cholesky(x: Array, *, xp: Namespace) -> Array:
    """By halving. A pivot that is not positive gives NaN."""
    middle = x.shape[-1] // 2
    if middle == 0:
        pivot = xp.real(x)
        return cast(xp, xp.sqrt(xp.where(pivot > 0, pivot, math.nan)), x.dtype)
    left, bottom = cut(xp, x, -1, 0, middle), cut(xp, x, -2, middle)
    head = cholesky(cut(xp, left, -2, 0, middle), xp=xp)
    right = prims.solve_triangular(xp, head, adjoint(xp, cut(xp, left, -2, middle)), lower=True, unit_diagonal=False)
    below = adjoint(xp, right)
    tail = cholesky(cut(xp, bottom, -1, middle) - xp.matmul(below, right), xp=xp)
    return xp.concat([xp.concat([head, xp.zeros_like(right)], axis=-1), xp.concat([below, tail], axis=-1)], axis=-2)


def qr(x: Array, *, full: bool, xp: Namespace) -> tuple[Array, Array]:
    """By Householder's reflections, with LAPACK's signs."""
    *stack, rows, columns = x.shape
    places, scale = xp.expand_dims(iota(xp, rows, x), 1), unit_scale(xp, x, -2)
    # Squares of the elements themselves might leave the dtype's range.
    rest, reflections = x * scale, []
    for step in range(min(rows, columns)):
        column = cut(xp, rest, -1, step, step + 1)
        head, tail = cut(xp, column, -2, step, step + 1), xp.where(places > step, column, 0)
        squares = xp.sum(squared_magnitude(xp, tail), axis=-2, keepdims=True)
        is_done, norm = squares + xp.square(xp.imag(head)) == 0, xp.sqrt(squared_magnitude(xp, head) + squares)
        pivot = xp.where(is_done, 1, xp.where(xp.real(head) < 0, norm, -norm))
        vector = xp.where(places == step, 1, xp.divide(tail, xp.where(is_done, 1, head - pivot)))
        reflections.append((vector, xp.where(is_done, 0, xp.divide(pivot - head, pivot))))
        rest = rest - xp.conj(reflections[-1][1]) * vector * xp.matmul(adjoint(xp, vector), rest)
    count = rows if full else len(reflections)
    q = xp.broadcast_to(cast(xp, places == iota(xp, count, x), x.dtype), (*stack, rows, count))
    for vector, factor in reversed(reflections):
        q = q - factor * vector * xp.matmul(adjoint(xp, vector), q)
    r = xp.divide(cut(xp, rest, -2, 0, count), scale)
    # The diagonal is real, but for rounding.
    return q, xp.triu(r, k=1) + xp.tril(xp.triu(xp.real(r)))
