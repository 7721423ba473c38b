"""The derivatives of the decompositions.

Their formulas are simpler for conjugated cotangents, the gradients of torch and TensorFlow. So each takes and returns
those, for its inputs and results.
"""

import math
from collections.abc import Sequence
from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.dtypes import COMPLEX
from xp_keras._core.shapes import is_known, length_of, shape_of
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._derived.elimination import order_after, rows_in_order
from xp_keras._derived.matrices import adjoint, mirrored
from xp_keras._operands.axes import cut
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.promotion import cast

_Arrays = Sequence[Array]


def _quotient(xp: Namespace, x: Array, divisor: Array, is_used: Array) -> Array:
    """Divide by a gap between values. Where there is none, a vector has no derivative, which matters if it is used."""
    return x * (1 / xp.where(divisor == 0, xp.where(is_used, math.nan, xp.full_like(divisor, math.inf)), divisor))


def _identity(xp: Namespace, values: Array) -> Array:
    return xp.eye(length_of(xp, values, -1), dtype=xp.bool, device=xp._backend.devices.beside(values))


def _across_gaps(xp: Namespace, turn: Array, values: Array, by_values: Array, is_used: Array) -> Array:
    """Return the gradient in the basis of the vectors: `by_values` on the diagonal, and `turn` over the gaps off it."""
    identity = _identity(xp, values)
    gaps = xp.where(identity, math.inf, xp.expand_dims(values, -2) - xp.expand_dims(values, -1))
    return xp.where(identity, xp.expand_dims(by_values, -1), _quotient(xp, turn, gaps, is_used))


def _skew(xp: Namespace, x: Array) -> Array:
    return (x - adjoint(xp, x)) * 0.5


def _either_way(xp: Namespace, is_used: Array) -> Array:
    return is_used | xp.matrix_transpose(is_used)


def slogdet(xp: Namespace, inputs: _Arrays, results: _Arrays, gradients: _Arrays) -> _Arrays:
    by_sign, weight = gradients
    if name_of(xp, by_sign) in COMPLEX:
        weight = prims.complex(xp, weight, xp.imag(xp.conj(results[0]) * by_sign))
    return [xp.expand_dims(weight, (-2, -1)) * adjoint(xp, prims.inv(xp, inputs[0]))]


def det(xp: Namespace, inputs: _Arrays, results: _Arrays, gradients: _Arrays) -> _Arrays:
    return [xp.expand_dims(gradients[0] * xp.conj(results[0]), (-2, -1)) * adjoint(xp, prims.inv(xp, inputs[0]))]


def eigh(xp: Namespace, inputs: _Arrays, results: _Arrays, gradients: _Arrays) -> _Arrays:
    (values, vectors), (by_values, by_vectors) = results, gradients
    turn = adjoint(xp, vectors) @ by_vectors
    inner = _across_gaps(xp, _skew(xp, turn), values, by_values, _either_way(xp, turn != 0))
    return [vectors @ inner @ adjoint(xp, vectors)]


def svd(xp: Namespace, inputs: _Arrays, results: _Arrays, gradients: _Arrays, *, full: bool) -> _Arrays:
    (x,), values, by_values = inputs, results[1], gradients[1]
    u, v, by_u, by_v = results[0], adjoint(xp, results[2]), gradients[0], adjoint(xp, gradients[2])
    if full and not (is_known(*x.shape[-2:]) and x.shape[-2] == x.shape[-1]):
        count = length_of(xp, values, -1)
        # The other vectors are differentiated in shared code, for matrices of a known shape.
        for others in [xp.real(cut(xp, each, -1, count)) + xp.imag(cut(xp, each, -1, count)) for each in (by_u, by_v)]:
            by_values = by_values + xp.sum(_quotient(xp, others, xp.zeros_like(others), others != 0))
        u, v, by_u, by_v = (cut(xp, each, -1, 0, count) for each in (u, v, by_u, by_v))
    left, right = adjoint(xp, u) @ by_u, adjoint(xp, v) @ by_v
    is_used, row = _either_way(xp, (left != 0) | (right != 0)), xp.expand_dims(values, -2)
    inner = _across_gaps(xp, _skew(xp, left + right), values, by_values, is_used)
    inner = inner + _quotient(xp, _skew(xp, left - right), row + xp.matrix_transpose(row), is_used)
    total = u @ inner @ adjoint(xp, v)
    rows, columns = x.shape[-2:]
    if not is_known(rows, columns) or rows > columns:
        total = total + _quotient(xp, by_u - u @ left, row, by_u != 0) @ adjoint(xp, v)
    if not is_known(rows, columns) or rows < columns:
        total = total + u @ adjoint(xp, _quotient(xp, by_v - v @ right, row, by_v != 0))
    return [total]


def svdvals(xp: Namespace, inputs: _Arrays, results: _Arrays, gradients: _Arrays) -> _Arrays:
    u, _, vh = prims.svd(xp, inputs[0], full=False)
    return [(u * xp.expand_dims(gradients[0], -2)) @ vh]


def _from_lower_triangle(xp: Namespace, gradient: Array) -> _Arrays:
    """Given the gradient by a Hermitian matrix, return that by the triangle that stands for it."""
    below = xp.tril(gradient + adjoint(xp, gradient), -1)
    return [below + xp.triu(xp.tril(xp.real(gradient)))]


def _eigh(xp: Namespace, inputs: _Arrays, results: _Arrays, gradients: _Arrays) -> _Arrays:
    return _from_lower_triangle(xp, *eigh(xp, inputs, results, gradients))


def _eigvalsh(xp: Namespace, inputs: _Arrays, results: _Arrays, gradients: _Arrays) -> _Arrays:
    vectors = prims.eigh(xp, inputs[0])[1]
    return _from_lower_triangle(xp, (vectors * xp.expand_dims(gradients[0], -2)) @ adjoint(xp, vectors))


def _eig(xp: Namespace, inputs: _Arrays, results: _Arrays, gradients: _Arrays) -> _Arrays:
    (values, vectors), (by_values, by_vectors) = results, gradients
    turn = adjoint(xp, vectors) @ by_vectors
    # The vectors keep their length.
    stretch = xp.expand_dims(xp.real(xp.linalg.diagonal(turn)), -2)
    turn = turn - adjoint(xp, vectors) @ (vectors * stretch)
    inner = _across_gaps(xp, turn, xp.conj(values), by_values, turn != 0)
    gradient = prims.solve(xp, adjoint(xp, vectors), inner @ adjoint(xp, vectors))
    return [gradient if name_of(xp, inputs[0]) in COMPLEX else xp.real(gradient)]


def _substitute(xp: Namespace, triangle: Array, b: Array, *, lower: bool, unit_diagonal: bool = False) -> Array:
    return prims.solve_triangular(xp, triangle, b, lower=lower, unit_diagonal=unit_diagonal)


def _cholesky(xp: Namespace, inputs: _Arrays, results: _Arrays, gradients: _Arrays) -> _Arrays:
    upper = adjoint(xp, results[0])
    middle = mirrored(xp, upper @ xp.tril(gradients[0])) * 0.5
    half = _substitute(xp, upper, middle, lower=False)
    return _from_lower_triangle(xp, _substitute(xp, upper, adjoint(xp, half), lower=False))


def _inv(xp: Namespace, inputs: _Arrays, results: _Arrays, gradients: _Arrays) -> _Arrays:
    turned = adjoint(xp, results[0])
    return [-(turned @ gradients[0] @ turned)]


def solve(xp: Namespace, inputs: _Arrays, results: _Arrays, gradients: _Arrays) -> _Arrays:
    by_b = prims.solve(xp, adjoint(xp, inputs[0]), gradients[0])
    return [-(by_b @ adjoint(xp, results[0])), by_b]


def solve_triangular(
    xp: Namespace, inputs: _Arrays, results: _Arrays, gradients: _Arrays, *, lower: bool, unit_diagonal: bool
) -> _Arrays:
    by_b = _substitute(xp, adjoint(xp, inputs[0]), gradients[0], lower=not lower, unit_diagonal=unit_diagonal)
    whole = -(by_b @ adjoint(xp, results[0]))
    return [xp.tril(whole, -int(unit_diagonal)) if lower else xp.triu(whole, int(unit_diagonal)), by_b]


def lu(xp: Namespace, inputs: _Arrays, results: _Arrays, gradients: _Arrays) -> _Arrays:
    factors, gradient = results[0], gradients[0]
    lower, upper = xp.tril(factors, -1) + cast(xp, _identity(xp, factors), factors.dtype), xp.triu(factors)
    inner = xp.tril(adjoint(xp, lower) @ xp.tril(gradient, -1), -1) + xp.triu(xp.triu(gradient) @ adjoint(xp, upper))
    half = _substitute(xp, adjoint(xp, lower), inner, lower=False, unit_diagonal=True)
    by_rows = adjoint(xp, _substitute(xp, upper, adjoint(xp, half), lower=False))
    return [rows_in_order(xp, by_rows, xp.argsort(order_after(xp, results[1]), axis=-1))]


def _qr_of_tall(xp: Namespace, q: Array, r: Array, by_q: Array, by_r: Array) -> Array:
    middle = mirrored(xp, r @ adjoint(xp, by_r) - adjoint(xp, by_q) @ q)
    return adjoint(xp, _substitute(xp, r, adjoint(xp, by_q + q @ middle), lower=False))


def _qr(xp: Namespace, inputs: _Arrays, results: _Arrays, gradients: _Arrays, *, full: bool) -> _Arrays:
    """A complete factorisation of a tall matrix is differentiated in shared code."""
    (x,), (q, r), (by_q, by_r) = inputs, results, gradients
    rows, columns = shape_of(xp, x)[-2:]
    by_r = xp.triu(by_r)
    if is_known(rows, columns) and rows >= columns:
        return [_qr_of_tall(xp, q, r, by_q, by_r)]
    # If the matrix turns out to be tall, the rest is empty.
    rows = length_of(xp, r, -2)
    by_rest = cut(xp, by_r, -1, rows)
    by_q = by_q + cut(xp, x, -1, rows) @ adjoint(xp, by_rest)
    square = _qr_of_tall(xp, q, cut(xp, r, -1, 0, rows), by_q, cut(xp, by_r, -1, 0, rows))
    return [xp.concat([square, q @ by_rest], axis=-1)]


def _conjugated(rule: Kernel) -> Kernel:
    def pull_back(xp: Namespace, wanted: Any, g: Any, y: Any, *inputs: Array, **parameters: Any) -> _Arrays:
        def conjugates(arrays: _Arrays) -> _Arrays:
            return [xp.conj(x) if name_of(xp, x) in COMPLEX else x for x in arrays]

        results, gradients = (y, g) if isinstance(y, tuple) else ((y,), (g,))
        return conjugates(rule(xp, inputs, results, conjugates(gradients), **parameters))

    return pull_back


_RULES: dict[Any, Kernel] = {
    prims.cholesky: _cholesky,
    prims.inv: _inv,
    prims.det: det,
    prims.slogdet: slogdet,
    prims.solve: solve,
    prims.solve_triangular: solve_triangular,
    prims.lu: lu,
    prims.eig: _eig,
    prims.eigh: _eigh,
    prims.eigvalsh: _eigvalsh,
    prims.svdvals: svdvals,
    prims.qr: _qr,
    prims.svd: svd,
}
PULL_BACKS: dict[Any, Kernel] = {primitive: _conjugated(rule) for primitive, rule in _RULES.items()}
