"""MLX's decompositions. They run only on the CPU, and fail only once their results are read."""

import math
from typing import Any

import mlx.core as mx
from mlx.core import linalg

from xp_keras import _primitives as prims
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._derived.matrices import adjoint
from xp_keras._operands.axes import cut


def _spoiled(is_bad: mx.array, x: mx.array) -> mx.array:
    """Return `x` with NaN for the matrices that `is_bad` marks."""
    return mx.where(is_bad.reshape(is_bad.shape + (1,) * (x.ndim - is_bad.ndim)), math.nan, x)


def _or_identity(is_bad: mx.array, x: mx.array) -> mx.array:
    return mx.where(is_bad[..., None, None], mx.eye(*x.shape[-2:], dtype=x.dtype), x)


def _of_finite(function: Kernel) -> Kernel:
    """For NaN, LAPACK fails, and in `eig` ends the process."""

    def kernel(x: mx.array, **parameters: Any) -> Any:
        is_bad = ~mx.all(x - x == 0, (-2, -1))
        found = function(_or_identity(is_bad, x), stream=mx.cpu, **parameters)
        return _spoiled(is_bad, found) if isinstance(found, mx.array) else tuple([_spoiled(is_bad, y) for y in found])

    return kernel


def _diagonal(x: mx.array) -> mx.array:
    return mx.diagonal(x, 0, -2, -1)


def _cholesky(x: mx.array) -> mx.array:
    """A failed step leaves its pivot in place."""
    lower = linalg.cholesky(mx.tril(x) + mx.tril(x, -1).mT, stream=mx.cpu)
    return mx.tril(_spoiled(~mx.all(_diagonal(lower) > 0, -1), lower))


def _lu(x: mx.array) -> tuple[mx.array, mx.array]:
    factors, swaps = linalg.lu_factor(x, stream=mx.cpu)
    # The factors claim more memory than they have, and an elementwise step on them would overrun it.
    return mx.contiguous(factors), swaps.astype(mx.int64)


def _qr(x: mx.array, full: bool) -> tuple[mx.array, mx.array]:
    """MLX gives only the reduced factors. Columns of zeros change neither."""
    rows, columns = x.shape[-2:]
    wider = mx.pad(x, [*[(0, 0)] * (x.ndim - 1), (0, rows - columns)]) if full and rows > columns else x
    q, r = linalg.qr(wider, stream=mx.cpu)
    return q, r[..., :columns]


def reduced_svd(x: Array, *, full: bool, kernel: Kernel, xp: Namespace) -> Any:
    """The square factors of a long matrix would not fit in memory."""
    rows, columns = x.shape[-2:]
    if rows < columns:
        u, s, vh = prims.svd(xp, adjoint(xp, x), full=False)
        return adjoint(xp, vh), s, adjoint(xp, u)
    if rows < 2 * columns:
        u, s, vh = kernel(x, full=True)
        return cut(xp, u, -1, 0, columns), s, vh
    q, r = prims.qr(xp, x, full=False)
    u, s, vh = kernel(r, full=True)
    return q @ u, s, vh


def eig_of_complex(x: Array, *, kernel: Kernel, xp: Namespace) -> tuple[Array, Array]:
    values, vectors = kernel(x)
    return values, xp.conj(vectors)


def is_reduced(x: Array, full: bool) -> bool:
    """unless `full_matrices`"""
    return not full and x.shape[-1] != x.shape[-2]


def _lower_mirrored(x: mx.array) -> mx.array:
    return mx.tril(x) + mx.conj(mx.tril(x, -1)).mT


DECOMPOSITIONS: dict[str, Kernel] = {
    "cholesky": _cholesky,
    "lu": _lu,
    "qr": _qr,
    "eig": _of_finite(linalg.eig),
    "eigh": lambda x: _of_finite(linalg.eigh)(_lower_mirrored(x)),
    "eigvalsh": lambda x: _of_finite(linalg.eigvalsh)(_lower_mirrored(x)),
    "svd": lambda x, full: _of_finite(linalg.svd)(x),
    "svdvals": lambda x: _of_finite(linalg.svd)(x, compute_uv=False),
}
