"""Building blocks for the decompositions, and ways round their kernels' limits."""

from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.dtypes import COMPLEX, FORMAT
from xp_keras._core.shapes import length_of, shape_of
from xp_keras._core.typing import Array, Axes, Kernel, Namespace
from xp_keras._operands.dtypes import name_of


def adjoint(xp: Namespace, x: Array) -> Array:
    """Return the conjugate transposes."""
    return xp.matrix_transpose(xp.conj(x) if name_of(xp, x) in COMPLEX else x)


def is_significant(xp: Namespace, values: Array, rtol: Array) -> Array:
    """Mark the singular `values` that exceed `rtol` times the greatest."""
    return values > xp.expand_dims(rtol, -1) * xp.max(values, axis=-1, keepdims=True, initial=0)


def unit_scale(xp: Namespace, x: Array, axis: Axes) -> Array:
    """Return the powers of two that bring the greatest magnitudes along `axis` near 1."""
    size = xp.max(xp.abs(prims.detach(xp, x)), axis=axis, keepdims=True)
    limit = FORMAT[name_of(xp, size)].max_exponent - 3
    return xp.pow(2.0, xp.clip(xp.round(-xp.log2(xp.where(size > 0, size, 1.0))), -limit, limit))


def balancing_scales(xp: Namespace, x: Array) -> tuple[Array, Array]:
    """Return factors for the rows and for the columns, which bring the greatest element of each near 1."""
    rows = unit_scale(xp, x, -1)
    return rows, unit_scale(xp, x * rows, -2)


def mirrored(xp: Namespace, x: Array) -> Array:
    """Return the Hermitian matrices that the lower triangles of `x` stand for."""
    below = xp.tril(x, -1)
    lower = below + xp.triu(xp.tril(xp.real(x))) if name_of(xp, x) in COMPLEX else xp.tril(x)
    return lower + adjoint(xp, below)


def of_lower_triangle(x: Array, *, kernel: Kernel, xp: Namespace) -> Any:
    """Mirror the triangle that `kernel` reads, so that the other gets no gradient."""
    return kernel(mirrored(xp, x))


def eig_at_unit_scale(x: Array, *, kernel: Kernel, xp: Namespace) -> tuple[Array, Array]:
    scale = unit_scale(xp, x, (-2, -1))
    values, vectors = kernel(x * scale)
    return values * xp.squeeze(1 / scale, -1), vectors


def eigvalsh_from_eigh(x: Array, *, xp: Namespace) -> Array:
    return prims.eigh(xp, x)[0]


def inv_by_solving(x: Array, *, xp: Namespace) -> Array:
    identity = xp.eye(length_of(xp, x, -1), dtype=x.dtype, device=xp._backend.devices.beside(x))
    return prims.solve(xp, x, xp.broadcast_to(identity, shape_of(xp, x)))


def pivot_size(xp: Namespace, x: Array) -> Array:
    """Return the magnitudes, by LAPACK's measure for complex numbers."""
    return xp.abs(xp.real(x)) + xp.abs(xp.imag(x)) if name_of(xp, x) in COMPLEX else xp.abs(x)


def unless_cancelled(xp: Namespace, pivots: Array, terms: Array) -> Array:
    """Return 0 for the pivots that are only the rounding errors of what was subtracted, whose sizes sum to `terms`."""
    return pivots * xp.astype(pivot_size(xp, pivots) > FORMAT[name_of(xp, terms)].eps * terms, terms.dtype)


def det_from_pivots(xp: Namespace, pivots: Array, axis: int = -1) -> Array:
    """Multiply along an axis; by logarithms where the product leaves the dtype's range, as it can midway."""
    product = xp.prod(pivots, axis=axis)
    sign, logarithm = slogdet_from_pivots(xp, pivots, axis)
    return xp.where(xp.isfinite(product) & (product != 0), product, sign * xp.exp(logarithm))


def slogdet_from_pivots(xp: Namespace, pivots: Array, axis: int = -1) -> tuple[Array, Array]:
    sign = xp.prod(xp.sign(pivots), axis=axis)
    return xp.where(sign == 0, 0, sign), xp.sum(xp.log(xp.abs(pivots)), axis=axis)
