"""Formulas that stand in for a kernel when it is differentiated.

The pseudo-inverse is smooth where singular values repeat, but singular vectors are not. So its formula holds the
vectors fixed, and uses them only as a basis in which the matrix is simple.
"""

import math
from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.shapes import is_known, length_of, shape_of
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._derived.floats import nested_series
from xp_keras._derived.matrices import adjoint, is_significant
from xp_keras._operands.axes import cut
from xp_keras._operands.creation import filled
from xp_keras._operands.dtypes import real_dtype

_Arrays = tuple[Array, ...]
#: Derivatives are right up to this order, where they are not right at every order.
ORDER = 3
_SINC_TERMS = {"float32": 4, "float64": 7}


@prims.differentiate_as.generic_body
def differentiate_as(*inputs: Array, compute: Kernel, formula: Kernel, xp: Namespace) -> Any:
    """Return the tuple `compute(*inputs, xp=xp)`, with the derivatives of `formula`, which is the same function."""
    return compute(*inputs, xp=xp)


def sinc(x: Array, *, xp: Namespace) -> Array:
    """Use the power series near 0, where the quotient's derivatives cancel."""
    is_near = xp.abs(x) < 0.1
    near, far = xp.where(is_near, x, 0) * math.pi, xp.where(is_near, 1, x) * math.pi
    terms = _SINC_TERMS[xp._backend.dtypes.names[real_dtype(xp, x)]]
    series = nested_series(xp, xp.square(near), [-1 / (2 * k * (2 * k + 1)) for k in range(1, terms)])
    return xp.where(is_near, series, xp.divide(xp.sin(far), far))


def pinv(x: Array, rtol: Array, *, xp: Namespace) -> _Arrays:
    """Follow the span of the significant singular vectors, on which the matrix has full rank."""
    rows, columns = x.shape[-2:]
    if not is_known(rows, columns):
        *stack, height, width = shape_of(xp, x)
        tall = xp.concat([x, filled(xp, (*stack, width, width), 0, x)], axis=-2)
        return (cut(xp, _pinv_of_tall(xp, tall, rtol), -1, 0, height),)
    return (_pinv_of_tall(xp, x, rtol) if rows >= columns else adjoint(xp, _pinv_of_tall(xp, adjoint(xp, x), rtol)),)


def _pinv_of_tall(xp: Namespace, x: Array, rtol: Array) -> Array:
    fixed = prims.detach(xp, x)
    u, values, vh = prims.svd(xp, fixed, full=False)
    kept = xp.expand_dims(is_significant(xp, values, rtol), -2)
    greatest = xp.expand_dims(cut(xp, values, -1, 0, 1), -1)
    shrink = 1 / xp.where(greatest == 0, 1.0, greatest)
    values = xp.expand_dims(values, -2) * shrink
    rotated = u * values + xp.matmul(x - fixed, adjoint(xp, vh)) * shrink
    gram = xp.matmul(adjoint(xp, rotated), rotated)
    gaps = xp.where(kept & ~xp.matrix_transpose(kept), values**2 - xp.matrix_transpose(values) ** 2, math.inf)
    identity = xp.eye(length_of(xp, x, -1), dtype=x.dtype, device=xp._backend.devices.beside(x))
    span = xp.where(kept, identity, 0)
    for _ in range(ORDER):  # Each step makes one more derivative of the span right.
        image = xp.matmul(gram, span)
        span = span + (image - xp.matmul(span, image)) * (1 / gaps)
    span = span * (1 / xp.where(kept, values, 1.0))
    image = xp.matmul(rotated, span)
    solved = prims.solve(xp, xp.matmul(adjoint(xp, image), image) + xp.where(kept, 0, identity), adjoint(xp, image))
    return xp.matmul(adjoint(xp, vh), xp.matmul(span, solved)) * shrink


def lstsq(a: Array, b: Array, rtol: Array, *, xp: Namespace) -> _Arrays:
    return xp.matmul(pinv(a, rtol, xp=xp)[0], b), prims.svdvals(xp, a)


def _completed(xp: Namespace, thin: Array, fixed: Array) -> Array:
    """Add the other columns of `fixed` to `thin`, turning them just enough to stay orthonormal as `thin` moves."""
    if thin.shape[-1] == fixed.shape[-1]:
        return thin
    rest = cut(xp, fixed, -1, thin.shape[-1])
    overlap = xp.matmul(adjoint(xp, thin), rest)
    rest = rest - xp.matmul(thin, overlap)
    return xp.concat([thin, rest + xp.matmul(xp.matmul(rest, adjoint(xp, overlap)), overlap) * 0.5], axis=-1)


def complete_qr(x: Array, *, xp: Namespace) -> _Arrays:
    q, r = prims.qr(xp, x, full=False)
    fixed_q, fixed_r = prims.qr(xp, prims.detach(xp, x), full=True)
    return _completed(xp, q, fixed_q), xp.concat([r, cut(xp, fixed_r, -2, r.shape[-2])], axis=-2)


def full_svd(x: Array, *, xp: Namespace) -> _Arrays:
    u, values, vh = prims.svd(xp, x, full=False)
    fixed_u, _, fixed_vh = prims.svd(xp, prims.detach(xp, x), full=True)

    def aligned(thin: Array, fixed: Array) -> Array:
        # The two kernels may choose other signs.
        signs = xp.vecdot(prims.detach(xp, thin), cut(xp, fixed, -1, 0, thin.shape[-1]), axis=-2)
        return _completed(xp, thin * xp.expand_dims(signs, -2), fixed)

    return aligned(u, fixed_u), values, adjoint(xp, aligned(adjoint(xp, vh), adjoint(xp, fixed_vh)))
