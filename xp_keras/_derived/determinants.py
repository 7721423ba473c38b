"""The derivatives of the determinant, also at singular matrices and where its value leaves the dtype's range.

Singular vectors are not smooth where their values repeat or vanish, so they serve only as a fixed basis, in which
the matrix is diagonal.
"""

import functools
import math
from typing import NamedTuple

from xp_keras import _primitives as prims
from xp_keras._core.dtypes import FORMAT
from xp_keras._core.shapes import is_known
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._derived.matrices import adjoint, balancing_scales
from xp_keras._derived.smooth import ORDER
from xp_keras._operands.axes import cut, pick
from xp_keras._operands.checks import can_check
from xp_keras._operands.creation import iota
from xp_keras._operands.dtypes import name_of


class _Basis(NamedTuple):
    """The singular value decomposition of a matrix whose rows and columns were multiplied by these factors."""

    rows: Array
    columns: Array
    u: Array
    values: Array
    vh: Array

    def rotated(self, xp: Namespace, x: Array) -> Array:
        return xp.matmul(xp.matmul(adjoint(xp, self.u), x), adjoint(xp, self.vh))


def det(x: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    """Mend a `kernel` whose derivatives are its value times the inverse."""
    if not (is_known(x.shape[-2]) or is_known(x.shape[-1])):
        return kernel(x)
    # Forward mode would take the inverse at once.
    if can_check(xp, x) and _suits_kernel(xp, x, kernel(prims.detach(xp, x))):
        return kernel(x)
    formula = functools.partial(_in_basis, kernel=kernel)
    return prims.differentiate_as(xp, x, compute=lambda x, xp: (kernel(x),), formula=formula)[0]


def _is_moderate(xp: Namespace, exponents: Array) -> Array:
    """Whether these powers of two leave room for all their digits on either side."""
    form = FORMAT[name_of(xp, exponents)]
    return xp.abs(exponents) < form.max_exponent - form.fraction_bits


def _suits_kernel(xp: Namespace, x: Array, determinants: Array) -> bool:
    if not (xp.all(determinants != 0) and xp.all(_is_moderate(xp, xp.log2(xp.abs(determinants))))):
        return False
    values = prims.svdvals(xp, prims.detach(xp, x))
    return bool(xp.all(pick(xp, values, -1, -1) > pick(xp, values, -1, 0) * FORMAT[name_of(xp, values)].eps ** 0.33))


def _by_cofactors(xp: Namespace, x: Array, size: int) -> Array:
    first, *others = (pick(xp, x, -2, row) for row in range(size))
    if size == 1:
        return pick(xp, first, -1, 0)
    if size == 3:
        return xp.sum(first * xp.linalg.cross(*others), axis=-1)
    products = first * xp.flip(others[0], axis=-1)
    return pick(xp, products, -1, 0) - pick(xp, products, -1, 1)


def _in_basis(x: Array, *, kernel: Kernel, xp: Namespace) -> tuple[Array]:
    """Return a function that has the determinant's derivatives at `x`."""
    size = x.shape[-1] or x.shape[-2]
    if size <= ORDER:
        return (_by_cofactors(xp, x, size),)
    is_finite = xp.isfinite(x)
    x = xp.where(is_finite, x, 0)
    fixed = prims.detach(xp, x)
    # A line of zeros counts as the least of them, or the rounding errors of its singular value would outweigh it.
    rows, columns = (
        xp.where(xp.any(fixed != 0, axis=axis, keepdims=True), scale, xp.max(scale, axis=(-2, -1), keepdims=True))
        for scale, axis in zip(balancing_scales(xp, fixed), (-1, -2), strict=True)
    )
    basis = _Basis(rows, columns, *prims.svd(xp, fixed * rows * columns, full=False))
    # The derivatives of order k have the size of the product of all but k singular values.
    scaling = xp.sum(xp.log2(rows), axis=(-2, -1)) + xp.sum(xp.log2(columns), axis=(-2, -1))
    logarithms = xp.log2(basis.values)
    exponents = [xp.sum(cut(xp, logarithms, -1, 0, -k), axis=-1) - scaling for k in range(1, ORDER + 1)]
    each = xp.stack(exponents)
    is_extreme = xp.any(xp.isfinite(each) & ~_is_moderate(xp, each), axis=0)
    # Elimination holds at every order, but takes all of them through one magnitude.
    magnitude = xp.pow(2.0, xp.where(is_extreme, -math.inf, exponents[-1]))
    total = _by_elimination(xp, x - fixed, basis, size, kernel) * magnitude
    if not can_check(xp, x) or xp.any(is_extreme):
        total = total + _by_series(xp, x - fixed, basis, [xp.where(is_extreme, e, -math.inf) for e in exponents])
    return (total * xp.where(xp.all(is_finite, axis=(-2, -1)), kernel(xp.matmul(basis.u, basis.vh)), math.nan),)


def _by_elimination(xp: Namespace, change: Array, basis: _Basis, size: int, kernel: Kernel) -> Array:
    """Eliminate all but the three weakest directions, with pivots of 1, and expand what is left by cofactors."""
    is_strong = iota(xp, size, change) < size - ORDER
    divisors = xp.where(is_strong & (basis.values != 0), basis.values, 1.0)
    change = basis.rotated(xp, change * basis.rows * basis.columns) * xp.expand_dims(1 / divisors, -1)
    identity = xp.eye(size, dtype=divisors.dtype, device=xp._backend.devices.beside(change))
    rotated = change + identity * xp.expand_dims(xp.where(is_strong, 1.0, basis.values), -1)
    (head, right), (below, tail) = (
        (cut(xp, part, -1, 0, -ORDER), cut(xp, part, -1, -ORDER))
        for part in (cut(xp, rotated, -2, 0, -ORDER), cut(xp, rotated, -2, -ORDER))
    )
    return kernel(head) * _by_cofactors(xp, tail - xp.matmul(below, prims.solve(xp, head, right)), ORDER)


def _by_series(xp: Namespace, change: Array, basis: _Basis, exponents: list[Array]) -> Array:
    """Add up the first three terms of Taylor's series. Term k is a weighted sum of principal minors of k rows.

    It is homogeneous in the change, which therefore takes the term's magnitude. No step in between has to hold that.
    """
    scales, limit = xp.log2(basis.rows) + xp.log2(basis.columns), FORMAT[name_of(xp, basis.values)].max_exponent - 1

    def scaled(order: int) -> Array:
        # In two finite factors, so that a zero stays one.
        root = xp.pow(2.0, xp.minimum((xp.expand_dims(exponents[order - 1] / order, (-2, -1)) + scales) / 2, limit))
        return basis.rotated(xp, change * root * root)

    def weights(rank: int) -> Array:
        weak = xp.expand_dims(pick(xp, basis.values, -1, rank), -1)
        is_stronger = basis.values > weak
        return xp.expand_dims(xp.where(is_stronger, weak / xp.where(is_stronger, basis.values, 1.0), 1.0), -2)

    a, b, c = (weights(rank) for rank in (-3, -2, -1))
    above = xp.triu(xp.ones_like(scales), k=1)

    def parts(order: int) -> tuple[Array, Array, Array, Array]:
        """Return the diagonal as a row, both triangles as upper ones, and the minors of two rows."""
        e = scaled(order)
        diagonal, upper, lower = xp.expand_dims(xp.linalg.diagonal(e), -2), e * above, xp.matrix_transpose(e) * above
        return diagonal, upper, lower, xp.matrix_transpose(diagonal) * above * diagonal - upper * lower

    def over_triples(ij: Array, jk: Array, ik: Array) -> Array:
        return xp.matmul(ij * xp.matrix_transpose(a) * b, jk * c) * ik

    diagonal, upper, lower, minors = parts(3)
    third = (
        over_triples(xp.matrix_transpose(diagonal) * above, minors, above)
        - over_triples(upper * lower, above * diagonal, above)
        - over_triples(above * diagonal, above, upper * lower)
        + over_triples(upper, upper, lower)
        + over_triples(lower, lower, upper)
    )
    second = parts(2)[3] * xp.matrix_transpose(b) * c
    return xp.sum(parts(1)[0] * c, axis=(-2, -1)) + xp.sum(second + third, axis=(-2, -1))
