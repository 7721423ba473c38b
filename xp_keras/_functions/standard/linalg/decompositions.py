"""The linalg extension: factorisations, and the functions that rest on them."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import COMPLEX, FORMAT, HALF
from xp_keras._core.errors import check_choice, error
from xp_keras._core.results import EighResult, EigResult, QRResult, SlogdetResult, SVDResult
from xp_keras._core.shapes import broadcast_lengths, is_empty, is_known, length_of, shape_of
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._derived import smooth
from xp_keras._derived.matrices import adjoint, is_significant, mirrored
from xp_keras._operands.axes import flatten
from xp_keras._operands.checks import can_check, check_later, checked_shape, is_seen, is_sure_to_raise, lengths_clash
from xp_keras._operands.creation import filled
from xp_keras._operands.dtypes import name_of, real_dtype
from xp_keras._operands.lists import array_beside
from xp_keras._operands.promotion import cast, floating, promote_floating, widen_half
from xp_keras._primitives.primitive import Primitive

# With no elements there is nothing to compute, but NumPy knows the shapes and the conventions.
_ON_EMPTY: dict[str, Any] = {
    "qr": lambda x, full: np.linalg.qr(x, mode="complete" if full else "reduced"),
    "svd": lambda x, full: np.linalg.svd(x, full_matrices=full),
    "eig": lambda x: tuple(part.astype(np.result_type(x, np.complex64)) for part in np.linalg.eig(x)),
}


def check_matrices(xp: Namespace, x: Array, *, square: bool = False) -> Array:
    """Return `x` if it is a stack of matrices."""
    if x.ndim < 2:
        raise error(LinAlgError, f"the array must be at least two-dimensional, not of shape {tuple(x.shape)}.")
    if square and lengths_clash(xp, (shape := checked_shape(xp, x))[-1:], shape[-2:-1]):
        raise error(LinAlgError, f"the matrices must be square, not of shape {tuple(x.shape[-2:])}.")
    return x


def _matrices(xp: Namespace, x: Array, *, square: bool = False) -> Array:
    return check_matrices(xp, floating(xp, x), square=square)


def _is_finite(xp: Namespace, x: Array) -> Array:
    # ONNX Runtime is slow to compare along a short last axis.
    return xp.all(xp.isfinite(x if can_check(xp, x) else flatten(xp, x)))


def is_seen_in(xp: Namespace, x: Array, is_wrong: Callable[[], Array]) -> bool:
    """Make a test of `x`, and keep its steps out of a trace that could not read it."""
    if can_check(xp, x):
        return is_seen(xp, is_wrong())
    check_later(xp, is_wrong)
    return False


def check_each(
    xp: Namespace, x: Array, is_wrong: Callable[[], Array], core: int, kind: type[Exception], message: str
) -> list[Array]:
    """Raise if a test of `x` holds anywhere. If its values are not at hand, return a mask for `nan_where`.

    The test's last `core` axes belong to one matrix of the stack.
    """
    if can_check(xp, x):
        if is_seen(xp, is_wrong()):
            raise error(kind, message)
        return []
    if is_empty(x):
        return []
    mask = xp.any(is_wrong(), axis=tuple(range(-core, 0)))
    check_later(xp, lambda: mask)
    return [] if is_sure_to_raise(xp) else [mask]


def nan_where(xp: Namespace, masks: Sequence[Array], x: Array) -> Array:
    """Return `x` with NaN for the matrices that failed a check, since a backend's own compiler cannot raise."""
    if not masks:
        return x
    mask = xp.expand_dims(functools.reduce(xp.logical_or, masks), (-2, -1))
    # A selection would give those matrices a gradient of 0.
    return x * xp.where(mask, math.nan, filled(xp, (), 1, x))


def finite_matrices(xp: Namespace, x: Array, *, square: bool = False) -> Array:
    """Refuse input on which the iterative routines fail, hang or answer differently on each backend."""
    x = _matrices(xp, x, square=square)
    masks = check_each(xp, x, lambda: ~xp.isfinite(x), 2, LinAlgError, "the matrices must not contain infs or NaNs.")
    return nan_where(xp, masks, x)


def _decompose(xp: Namespace, primitive: Primitive, *matrices: Array, **parameters: Any) -> Any:
    """Run a kernel, in float32 for half precision, and return an array or a tuple of them."""
    first = matrices[0]
    wide = [widen_half(xp, x) for x in matrices]
    if primitive is prims.solve and any(is_empty(x) for x in wide):
        return xp.zeros_like(matrices[1])
    if any(is_empty(x) for x in wide) and all(None not in x.shape for x in wide):
        stand_ins = [np.zeros(tuple(x.shape), name_of(xp, x)) for x in wide]
        result = (_ON_EMPTY.get(primitive.name) or getattr(np.linalg, primitive.name))(*stand_ins, **parameters)
        parts = [xp.asarray(part, device=xp._backend.devices.beside(first)) for part in _as_tuple(result)]
    else:
        result = primitive(xp, *wide, **parameters)
        parts = list(_as_tuple(result))
    if name_of(xp, first) in HALF:
        parts = [part if name_of(xp, part) in COMPLEX else cast(xp, part, first.dtype) for part in parts]
    return tuple(parts) if isinstance(result, tuple) else parts[0]


def _as_tuple(result: Any) -> tuple[Any, ...]:
    return result if isinstance(result, tuple) else (result,)


def _factorise(xp: Namespace, primitive: Primitive, *matrices: Array, failure: str) -> Array:
    """Run a kernel that reports `failure` by raising LinAlgError, or by returning NaN or infinity."""
    try:
        result = _decompose(xp, primitive, *matrices)
    except LinAlgError:
        raise error(LinAlgError, failure) from None

    def has_failed() -> Array:
        return functools.reduce(xp.logical_and, [_is_finite(xp, x) for x in matrices], ~_is_finite(xp, result))

    has_reported = xp._backend.kernels.reports_singular and xp._backend.tracing.is_concrete(result)
    if not has_reported and is_seen_in(xp, result, has_failed):
        raise error(LinAlgError, failure)
    return result


def with_formula(xp: Namespace, compute: Kernel, formula: Kernel, *inputs: Array) -> tuple[Array, ...]:
    """Return the results of `compute`, in float32 for half precision, with the derivatives of `formula`."""
    wide = [widen_half(xp, x) for x in inputs]
    if any(is_empty(x) for x in wide):
        results = compute(*wide, xp=xp)
    else:
        results = prims.differentiate_as(xp, *wide, compute=compute, formula=formula)
    return tuple([cast(xp, x, inputs[0].dtype) for x in results] if name_of(xp, inputs[0]) in HALF else results)


@public("x")
def cholesky(x: Array, /, *, upper: bool = False, xp: Namespace) -> Array:
    """Return the triangular factor of positive-definite matrices, reading only that triangle."""
    x = _matrices(xp, x, square=True)
    lower = _factorise(xp, prims.cholesky, adjoint(xp, x) if upper else x, failure="Matrix is not positive definite.")
    return adjoint(xp, lower) if upper else lower


@public("x")
def det(x: Array, /, *, xp: Namespace) -> Array:
    """Return the determinants."""
    return _decompose(xp, prims.det, _matrices(xp, x, square=True))


@public("x")
def slogdet(x: Array, /, *, xp: Namespace) -> SlogdetResult:
    """Return the signs of the determinants and the logarithms of their magnitudes.

    >>> xp.slogdet(xp.asarray([[0.0, 1.0], [1.0, 0.0]])).sign.item()
    -1.0
    """
    return SlogdetResult(*_decompose(xp, prims.slogdet, _matrices(xp, x, square=True)))


@public("x")
def inv(x: Array, /, *, xp: Namespace) -> Array:
    """Return the inverses. A singular matrix raises `numpy.linalg.LinAlgError`."""
    return _factorise(xp, prims.inv, _matrices(xp, x, square=True), failure="Singular matrix. Try pinv.")


@public("x1 x2")
def solve(x1: Array, x2: Array, /, *, xp: Namespace) -> Array:
    """Solve `x1 @ result == x2`, where `x2` is one vector or a stack of matrices."""
    x1, x2 = promote_floating(xp, x1, x2)
    check_matrices(xp, x1, square=True)
    if x2.ndim == 1:
        return xp.squeeze(xp.linalg.solve(x1, xp.expand_dims(x2, 1)), -1)
    if x2.ndim == 0 or lengths_clash(xp, checked_shape(xp, x1)[-1:], checked_shape(xp, x2)[-2:-1]):
        raise error(
            ValueError, f"shapes {tuple(x1.shape)} and {tuple(x2.shape)} have a mismatch in the core dimension."
        )
    batch = broadcast_lengths(shape_of(xp, x1)[:-2], shape_of(xp, x2)[:-2])
    if batch:
        x1, x2 = (xp.broadcast_to(x, (*batch, *shape_of(xp, x)[-2:])) for x in (x1, x2))
    return _factorise(xp, prims.solve, x1, x2, failure="Singular matrix. Try lstsq.")


@public("x")
def eig(x: Array, /, *, xp: Namespace) -> EigResult:
    """Return the eigenvalues and, as columns, the unit eigenvectors. Both are complex."""
    return EigResult(*_decompose(xp, prims.eig, finite_matrices(xp, x, square=True)))


@public("x")
def eigvals(x: Array, /, *, xp: Namespace) -> Array:
    """Return the eigenvalues, as complex numbers."""
    return xp.linalg.eig(x).eigenvalues


def _hermitian(xp: Namespace, x: Array, triangle: str) -> Array:
    check_choice("UPLO", triangle, ("L", "U"))
    x = finite_matrices(xp, x, square=True)
    return x if triangle == "L" else adjoint(xp, x)


@public("x")
def eigh(x: Array, /, UPLO: str = "L", *, xp: Namespace) -> EighResult:
    """Return the ascending eigenvalues and the eigenvectors of Hermitian matrices, reading one triangle."""
    return EighResult(*_decompose(xp, prims.eigh, _hermitian(xp, x, UPLO)))


@public("x")
def eigvalsh(x: Array, /, UPLO: str = "L", *, xp: Namespace) -> Array:
    """Return the ascending eigenvalues of Hermitian matrices, reading one triangle."""
    return _decompose(xp, prims.eigvalsh, _hermitian(xp, x, UPLO))


def _complete_qr(x: Array, *, xp: Namespace) -> Any:
    return _decompose(xp, prims.qr, x, full=True)


@public("x")
def qr(x: Array, /, mode: str = "reduced", *, xp: Namespace) -> Any:
    """Factor into orthonormal `Q` and upper triangular `R`; `mode` is "reduced", "complete", or "r" for `R` alone."""
    check_choice("mode", mode, ("reduced", "complete", "r"))
    x = _matrices(xp, x)
    if mode == "r":
        return _decompose(xp, prims.qr, x, full=False)[1]
    if mode == "complete" and is_known(*x.shape[-2:]) and x.shape[-2] > x.shape[-1]:
        return QRResult(*with_formula(xp, _complete_qr, smooth.complete_qr, x))
    return QRResult(*_decompose(xp, prims.qr, x, full=mode == "complete"))


def _as_read(xp: Namespace, x: Array, hermitian: bool) -> Array:
    x = _matrices(xp, x, square=bool(hermitian))
    return mirrored(xp, x) if hermitian else x


def _full_svd(x: Array, *, xp: Namespace) -> Any:
    return _decompose(xp, prims.svd, x, full=True)


@public("x")
def svd(
    x: Array, /, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False, *, xp: Namespace
) -> Any:
    """Factor into `U @ diag(S) @ Vh`, with `S` descending; without `compute_uv`, return `S` alone.

    With `hermitian`, here and in `pinv` and `matrix_rank`, only the lower triangle is read.
    """
    x = finite_matrices(xp, _as_read(xp, x, hermitian))
    if not compute_uv:
        return _decompose(xp, prims.svdvals, x)
    if full_matrices and is_known(*x.shape[-2:]) and x.shape[-2] != x.shape[-1]:
        return SVDResult(*with_formula(xp, _full_svd, smooth.full_svd, x))
    return SVDResult(*_decompose(xp, prims.svd, x, full=bool(full_matrices)))


@public("x")
def svdvals(x: Array, /, *, xp: Namespace) -> Array:
    """Return the singular values, descending."""
    return _decompose(xp, prims.svdvals, finite_matrices(xp, x))


def relative_tolerance(xp: Namespace, x: Array, rtol: float | Array | None) -> Array:
    """Return the fraction of the greatest singular value of `x` up to which the others count as zero."""
    dtype = xp.float32 if name_of(xp, x) in HALF else real_dtype(xp, x)
    if rtol is not None:
        return array_beside(xp, rtol, x, dtype)
    longest = xp.maximum(*[array_beside(xp, length_of(xp, x, axis), x, dtype) for axis in (-2, -1)])
    return longest * FORMAT[name_of(xp, x)].eps


@public("x", apart="tol rtol")
def matrix_rank(
    x: Array,
    /,
    tol: float | Array | None = None,
    hermitian: bool = False,
    *,
    rtol: float | Array | None = None,
    xp: Namespace,
) -> Array:
    """Count the singular values above `tol`, or above `rtol` times the greatest; by default, `max(M, N) * eps`."""
    if tol is not None and rtol is not None:
        raise error(ValueError, "give either tol or rtol, not both.")
    x = _as_read(xp, x, hermitian)
    values = xp.linalg.svdvals(x)
    if tol is not None:
        counts = values > xp.expand_dims(array_beside(xp, tol, values, values.dtype), -1)
    else:
        counts = is_significant(xp, values, relative_tolerance(xp, x, rtol))
    rank = xp.count_nonzero(counts, axis=-1)
    # Where a matrix that is not finite cannot raise, it must not pass for one of rank 0.
    return rank if can_check(xp, values) else xp.where(xp.any(xp.isnan(values), axis=-1), -1, rank)


def inverted_factors(xp: Namespace, x: Array, rtol: Array) -> tuple[Array, Array, Array]:
    """Return two matrices whose product is the pseudo-inverse of `x`, and its singular values."""
    u, values, vh = _decompose(xp, prims.svd, x, full=False)
    inverted = 1 / xp.where(is_significant(xp, values, rtol), values, math.inf)
    return adjoint(xp, vh), xp.multiply(xp.expand_dims(inverted, -1), adjoint(xp, u)), values


def _pinv(x: Array, rtol: Array, *, xp: Namespace) -> tuple[Array]:
    return (xp.matmul(*inverted_factors(xp, x, rtol)[:2]),)


@public("x", apart="rcond rtol")
def pinv(
    x: Array,
    /,
    rcond: float | Array | None = None,
    hermitian: bool = False,
    *,
    rtol: float | Array | None = None,
    xp: Namespace,
) -> Array:
    """Return the pseudo-inverses, ignoring singular values up to `rtol`, or `rcond`, times the greatest."""
    if rcond is not None and rtol is not None:
        raise error(ValueError, "give either rcond or rtol, not both.")
    x = finite_matrices(xp, _as_read(xp, x, hermitian))
    return with_formula(xp, _pinv, smooth.pinv, x, relative_tolerance(xp, x, rtol if rcond is None else rcond))[0]
