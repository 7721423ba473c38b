# Generated from the source by `nox -s generate`.
from collections.abc import Callable
from collections.abc import Collection
from collections.abc import Mapping
from collections.abc import Sequence
from typing import Any
from typing import Literal
from typing import Protocol
from xp_keras._core.results import EigResult
from xp_keras._core.results import EighResult
from xp_keras._core.results import FloatInfo
from xp_keras._core.results import IntegerInfo
from xp_keras._core.results import SlogdetResult
from xp_keras._core.results import TopKResult
from xp_keras._core.results import UniqueAllResult
from xp_keras._core.results import UniqueCountsResult
from xp_keras._core.results import UniqueInverseResult
from xp_keras._core.typing import Array
from xp_keras._core.typing import Axes
from xp_keras._core.typing import DType
from xp_keras._core.typing import Device
from xp_keras._core.typing import Dim
from xp_keras._core.typing import Scalar
from xp_keras._core.typing import Shape
from xp_keras._core.typing import ShapeLike
from xp_keras._core.typing import Sizes
from xp_keras._core.typing import Widths
from xp_keras._functions.extras.fft import _Lengths
from xp_keras._functions.extras.joining import _Cuts
from xp_keras._functions.extras.updating import Indexer
from xp_keras._functions.standard.fft import _Lengths
from xp_keras._functions.standard.inspection import NamespaceInfo
import builtins
import math
import numpy.linalg
import xp_keras._functions.random.generator

class LibExtension(Protocol):
    """The `lib` extension."""

    @property
    def stride_tricks(self) -> StrideTricksExtension: ...
class LinalgExtension(Protocol):
    """The `linalg` extension."""

    @property
    def LinAlgError(self) -> type[numpy.linalg.LinAlgError]: ...
    def cho_factor(self, a: Array, lower: builtins.bool=False, overwrite_a: builtins.bool=False, check_finite: builtins.bool=True) -> tuple[Array, builtins.bool]:
        """Return the pair that `cho_solve` takes: the Cholesky factor of one triangle of `a`, and `lower`.

        The other triangle of the factor has zeros. `a` is never overwritten.

        >>> xp.linalg.cho_factor(xp.asarray([[4.0, 2.0], [2.0, 10.0]]))[0].tolist()
        [[2.0, 1.0], [0.0, 3.0]]
        """

    def cho_solve(self, c_and_lower: Sequence[Any], b: Array, overwrite_b: builtins.bool=False, check_finite: builtins.bool=True) -> Array:
        """Solve `a @ x == b`, given the Cholesky factor of `a`, and whether that is the lower one.

        >>> factor = xp.linalg.cholesky(xp.asarray([[4.0, 2.0], [2.0, 2.0]]))
        >>> xp.linalg.cho_solve((factor, True), xp.asarray([8.0, 6.0])).tolist()
        [1.0, 2.0]
        """

    def cholesky(self, x: Array, /, *, upper: builtins.bool=False) -> Array:
        """Return the triangular factor of positive-definite matrices, reading only that triangle."""

    def cond(self, x: Array, p: Any=None) -> Array:
        """Return the condition number of each matrix in the norm `p`, by default the 2-norm; infinity if it is singular.

        >>> xp.linalg.cond(xp.asarray([[4.0, 0.0], [0.0, 1.0]]), 1).item()
        4.0
        """

    def cross(self, x1: Array, x2: Array, /, *, axis: int=-1) -> Array:
        """Return the cross products of the 3-vectors along `axis`."""

    def det(self, x: Array, /) -> Array:
        """Return the determinants."""

    def diagonal(self, x: Array, /, *, offset: int=0) -> Array:
        """Return diagonal `offset` of each matrix; positive offsets lie above the main one."""

    def eig(self, x: Array, /) -> EigResult:
        """Return the eigenvalues and, as columns, the unit eigenvectors. Both are complex."""

    def eigh(self, x: Array, /, UPLO: str='L') -> EighResult:
        """Return the ascending eigenvalues and the eigenvectors of Hermitian matrices, reading one triangle."""

    def eigvals(self, x: Array, /) -> Array:
        """Return the eigenvalues, as complex numbers."""

    def eigvalsh(self, x: Array, /, UPLO: str='L') -> Array:
        """Return the ascending eigenvalues of Hermitian matrices, reading one triangle."""

    def expm(self, A: Array) -> Array:
        """Return the exponentials of square matrices.

        >>> xp.linalg.expm(xp.asarray([[0.0, 2.0], [0.0, 0.0]])).tolist()
        [[1.0, 2.0], [0.0, 1.0]]
        """

    def inv(self, x: Array, /) -> Array:
        """Return the inverses. A singular matrix raises `numpy.linalg.LinAlgError`."""

    def logm(self, A: Array) -> Array:
        """Return the principal logarithms of square matrices, in their dtype.

        If there is none, as for a singular matrix or a real one with a negative eigenvalue, it raises `LinAlgError`.

        >>> xp.round(xp.linalg.logm(xp.asarray([[1.0, 2.0], [0.0, 1.0]])), 4).tolist()
        [[0.0, 2.0], [0.0, 0.0]]
        """

    def lstsq(self, a: Array, b: Array, rcond: float | None=None) -> tuple[Array, Array, Array, Array]:
        """Return the shortest `x` that minimises `norm(a @ x - b)`, the residuals, the rank and the singular values.

        The residuals are empty unless `a` has more rows than columns and full rank. Under `jit` and `vmap`, a
        shape cannot depend on the rank, so there a tall `a` of lower rank has residuals of NaN.

        >>> round(xp.linalg.lstsq(xp.ones((2, 1)), xp.asarray([1.0, 3.0]))[0].item(), 4)
        2.0
        """

    def lu_factor(self, a: Array, overwrite_a: builtins.bool=False, check_finite: builtins.bool=True) -> tuple[Array, Array]:
        """Return both LU factors in one matrix, and the int32 pivots: row `i` changed places with row `piv[i]`.

        The lower factor's diagonal of ones is not stored. A singular matrix has factors too, which `lu_solve` refuses.

        >>> lu, piv = xp.linalg.lu_factor(xp.asarray([[1.0, 4.0], [2.0, 2.0]]))
        >>> lu.tolist(), piv.tolist()
        ([[2.0, 2.0], [0.5, 3.0]], [1, 1])
        """

    def lu_solve(self, lu_and_piv: Sequence[Array], b: Array, trans: int=0, overwrite_b: builtins.bool=False, check_finite: builtins.bool=True) -> Array:
        """Solve `a @ x == b`, given `lu_factor(a)`. With `trans` 1 it is the transpose of `a`, and with 2 the adjoint.

        >>> factors = xp.linalg.lu_factor(xp.asarray([[1.0, 4.0], [2.0, 2.0]]))
        >>> xp.linalg.lu_solve(factors, xp.asarray([9.0, 6.0])).tolist()
        [1.0, 2.0]
        """

    def matmul(self, x1: Array, x2: Array, /, *, dtype: DType=None) -> Array:
        """Return the matrix product, over any leading axes.

        The operands are converted to `dtype` first, so that int8 products can accumulate in int32.
        """

    def matrix_norm(self, x: Array, /, *, keepdims: builtins.bool=False, ord: float | str='fro') -> Array:
        """Return a norm of each matrix: "fro", "nuc", or of order 1, 2 or inf, also negated."""

    def matrix_power(self, x: Array, n: int, /) -> Array:
        """Raise square matrices to an integer power; a negative one inverts them."""

    def matrix_rank(self, x: Array, /, tol: float | Array | None=None, hermitian: builtins.bool=False, *, rtol: float | Array | None=None) -> Array:
        """Count the singular values above `tol`, or above `rtol` times the greatest; by default, `max(M, N) * eps`."""

    def matrix_transpose(self, x: Array, /) -> Array:
        """Swap the last two axes."""

    def multi_dot(self, arrays: Sequence[Array]) -> Array:
        """Multiply two or more matrices in the order that takes the fewest steps. The first and the last may be vectors.

        >>> xp.linalg.multi_dot([xp.asarray([1, 1]), xp.asarray([[1, 2], [3, 4]]), xp.asarray([1, 0])]).item()
        4
        """

    def norm(self, x: Array, ord: Any=None, axis: Axes=None, keepdims: builtins.bool=False) -> Array:
        """Return a vector norm along one axis or a matrix norm over two; by default, the 2-norm of all elements.

        >>> xp.linalg.norm(xp.asarray([3.0, 4.0])).item()
        5.0
        """

    def outer(self, x1: Array, x2: Array, /) -> Array:
        """Return the outer product of two vectors."""

    def pinv(self, x: Array, /, rcond: float | Array | None=None, hermitian: builtins.bool=False, *, rtol: float | Array | None=None) -> Array:
        """Return the pseudo-inverses, ignoring singular values up to `rtol`, or `rcond`, times the greatest."""

    def qr(self, x: Array, /, mode: str='reduced') -> Any:
        """Factor into orthonormal `Q` and upper triangular `R`; `mode` is "reduced", "complete", or "r" for `R` alone."""

    def slogdet(self, x: Array, /) -> SlogdetResult:
        """Return the signs of the determinants and the logarithms of their magnitudes.

        >>> xp.slogdet(xp.asarray([[0.0, 1.0], [1.0, 0.0]])).sign.item()
        -1.0
        """

    def solve(self, x1: Array, x2: Array, /) -> Array:
        """Solve `x1 @ result == x2`, where `x2` is one vector or a stack of matrices."""

    def solve_triangular(self, a: Array, b: Array, trans: int | str=0, lower: builtins.bool=False, unit_diagonal: builtins.bool=False, overwrite_b: builtins.bool=False, check_finite: builtins.bool=True) -> Array:
        """Solve `a @ x == b`, reading one triangle of `a`. `b` is one vector or a stack of matrices.

        With `trans` 1 or "T" it is the transpose of `a`, and with 2 or "C" the conjugate transpose. A zero on the diagonal
        raises `numpy.linalg.LinAlgError`. No argument is ever overwritten.

        >>> xp.linalg.solve_triangular(xp.asarray([[2.0, 1.0], [0.0, 4.0]]), xp.asarray([4.0, 8.0])).tolist()
        [1.0, 2.0]
        """

    def sqrtm(self, A: Array) -> Array:
        """Return the principal square roots of square matrices, in their dtype.

        If there is none, as for a real matrix with a negative eigenvalue, it raises `numpy.linalg.LinAlgError`.

        >>> xp.round(xp.linalg.sqrtm(xp.asarray([[4.0, 5.0], [0.0, 9.0]])), 4).tolist()
        [[2.0, 1.0], [0.0, 3.0]]
        """

    def svd(self, x: Array, /, full_matrices: builtins.bool=True, compute_uv: builtins.bool=True, hermitian: builtins.bool=False) -> Any:
        """Factor into `U @ diag(S) @ Vh`, with `S` descending; without `compute_uv`, return `S` alone.

        With `hermitian`, here and in `pinv` and `matrix_rank`, only the lower triangle is read.
        """

    def svdvals(self, x: Array, /) -> Array:
        """Return the singular values, descending."""

    def tensordot(self, x1: Array, x2: Array, /, axes: int | tuple[Sequence[int], Sequence[int]]=2) -> Array:
        """Sum products over the last `axes` axes of `x1` and the first of `x2`, or over two lists of axes."""

    def tensorinv(self, a: Array, ind: int=2) -> Array:
        """Return the inverse of `a` under `tensordot` over `ind` axes. Its first `ind` axes come last in the result.

        >>> tuple(xp.linalg.tensorinv(xp.reshape(xp.eye(6), (2, 3, 6))).shape)
        (6, 2, 3)
        """

    def tensorsolve(self, a: Array, b: Array, axes: Sequence[int] | None=None) -> Array:
        """Return the `x` for which `tensordot(a, x, x.ndim)` is `b`, after moving the `axes` of `a` to the end.

        >>> xp.linalg.tensorsolve(xp.reshape(2 * xp.eye(2), (2, 1, 2)), xp.asarray([2.0, 6.0])).tolist()
        [[1.0, 3.0]]
        """

    def trace(self, x: Array, /, *, offset: int=0, dtype: DType=None) -> Array:
        """Return the sum of diagonal `offset` of each matrix."""

    def vecdot(self, x1: Array, x2: Array, /, *, axis: int=-1) -> Array:
        """Return the dot products of the vectors along `axis`, conjugating `x1`."""

    def vector_norm(self, x: Array, /, *, axis: Axes=None, keepdims: builtins.bool=False, ord: float=2) -> Array:
        """Return the `ord`-norm of the vectors along `axis`, or of the flattened array."""

class FftExtension(Protocol):
    """The `fft` extension."""

    def fft(self, x: Array, /, n: int | None=None, axis: int=-1, norm: str | None='backward') -> Array:
        """Return the discrete Fourier transform of `n` points along `axis`."""

    def fft2(self, a: Array, s: _Lengths=None, axes: _Lengths=(-2, -1), norm: str | None=None) -> Array:
        """Return `fftn`, by default over the last two axes.

        >>> xp.real(xp.fft.fft2(xp.asarray([[1, 2], [4, 8]]))).tolist()
        [[15.0, -5.0], [-9.0, 3.0]]
        """

    def fftfreq(self, n: int, /, d: float=1.0, *, dtype: DType=None, device: Device=None) -> Array:
        """Return the frequencies of the terms of `fft`, for `n` samples that lie `d` apart."""

    def fftn(self, x: Array, /, s: _Lengths=None, axes: _Lengths=None, norm: str | None='backward') -> Array:
        """Return the discrete Fourier transform over `axes`, resized to `s`."""

    def fftshift(self, x: Array, /, axes: Axes=None) -> Array:
        """Move the term of zero frequency to the centre."""

    def hfft(self, x: Array, /, n: int | None=None, axis: int=-1, norm: str | None='backward') -> Array:
        """Return the real transform of a signal with Hermitian symmetry, given its first half."""

    def ifft(self, x: Array, /, n: int | None=None, axis: int=-1, norm: str | None='backward') -> Array:
        """Return the inverse of `fft`."""

    def ifft2(self, a: Array, s: _Lengths=None, axes: _Lengths=(-2, -1), norm: str | None=None) -> Array:
        """Return `ifftn`, by default over the last two axes.

        >>> xp.real(xp.fft.ifft2(xp.asarray([[15, -5], [-9, 3]]))).tolist()
        [[1.0, 2.0], [4.0, 8.0]]
        """

    def ifftn(self, x: Array, /, s: _Lengths=None, axes: _Lengths=None, norm: str | None='backward') -> Array:
        """Return the inverse of `fftn`."""

    def ifftshift(self, x: Array, /, axes: Axes=None) -> Array:
        """Return the inverse of `fftshift`."""

    def ihfft(self, x: Array, /, n: int | None=None, axis: int=-1, norm: str | None='backward') -> Array:
        """Return the inverse of `hfft`."""

    def irfft(self, x: Array, /, n: int | None=None, axis: int=-1, norm: str | None='backward') -> Array:
        """Return the inverse of `rfft`: `n` real points, by default an even number."""

    def irfft2(self, a: Array, s: _Lengths=None, axes: _Lengths=(-2, -1), norm: str | None=None) -> Array:
        """Return `irfftn`, by default over the last two axes.

        >>> xp.fft.irfft2(xp.asarray([[15, -5], [-9, 3]])).tolist()
        [[1.0, 2.0], [4.0, 8.0]]
        """

    def irfftn(self, x: Array, /, s: _Lengths=None, axes: _Lengths=None, norm: str | None='backward') -> Array:
        """Return the inverse of `rfftn`."""

    def rfft(self, x: Array, /, n: int | None=None, axis: int=-1, norm: str | None='backward') -> Array:
        """Return the `n // 2 + 1` terms of non-negative frequency of the transform of real input."""

    def rfft2(self, a: Array, s: _Lengths=None, axes: _Lengths=(-2, -1), norm: str | None=None) -> Array:
        """Return `rfftn`, by default over the last two axes.

        >>> xp.real(xp.fft.rfft2(xp.asarray([[1, 2], [4, 8]]))).tolist()
        [[15.0, -5.0], [-9.0, 3.0]]
        """

    def rfftfreq(self, n: int, /, d: float=1.0, *, dtype: DType=None, device: Device=None) -> Array:
        """Return the frequencies of the terms of `rfft`, for `n` samples that lie `d` apart."""

    def rfftn(self, x: Array, /, s: _Lengths=None, axes: _Lengths=None, norm: str | None='backward') -> Array:
        """Return the transform of real input over `axes`, halved along the last of them."""

class SpecialExtension(Protocol):
    """The `special` extension."""

    def beta(self, a: Array | Scalar, b: Array | Scalar, /) -> Array:
        """Return `gamma(a) * gamma(b) / gamma(a + b)`, also where those overflow.

        >>> round(xp.special.beta(xp.asarray(2.0), 3.0).item(), 4)
        0.0833
        """

    def betainc(self, a: Array | Scalar, b: Array | Scalar, x: Array | Scalar, /) -> Array:
        """Return the regularised incomplete beta function: the chance that a beta variable is at most `x`.

        >>> round(xp.special.betainc(2, 3, xp.asarray(0.5)).item(), 4)
        0.6875
        """

    def betaincc(self, a: Array | Scalar, b: Array | Scalar, x: Array | Scalar, /) -> Array:
        """Return `1 - betainc(a, b, x)`, accurately where that is small.

        >>> round(xp.special.betaincc(2, 3, xp.asarray(0.5)).item(), 4)
        0.3125
        """

    def betaln(self, a: Array | Scalar, b: Array | Scalar, /) -> Array:
        """Return `gammaln(a) + gammaln(b) - gammaln(a + b)`, without its cancellation for large arguments.

        >>> round(xp.special.betaln(xp.asarray(1e8), 0.5).item(), 3)
        -8.638
        """

    def chdtr(self, v: Array | Scalar, x: Array | Scalar, /) -> Array:
        """Return the chance that a chi-square variable with `v` degrees of freedom is at most `x`.

        >>> round(xp.special.chdtr(1, xp.asarray(3.84)).item(), 3)
        0.95
        """

    def chdtrc(self, v: Array | Scalar, x: Array | Scalar, /) -> Array:
        """Return `1 - chdtr(v, x)`, accurately where that is small.

        >>> round(xp.special.chdtrc(1, xp.asarray(3.84)).item(), 3)
        0.05
        """

    def digamma(self, z: Array, /) -> Array:
        """Return the derivative of the gamma function's logarithm, for real or complex `z`.

        >>> round(xp.special.digamma(xp.asarray(1.0)).item(), 4)
        -0.5772
        """

    def entr(self, x: Array, /) -> Array:
        """Return `-x * log(x)`, which is 0 at 0 and minus infinity below. At 0 its gradient is 0.

        >>> xp.special.entr(xp.asarray([0.0, -1.0])).tolist()
        [0.0, -inf]
        """

    def erf(self, x: Array, /) -> Array:
        """Return the error function of real `x`.

        >>> round(xp.special.erf(xp.asarray(1.0)).item(), 4)
        0.8427
        """

    def erfc(self, x: Array, /) -> Array:
        """Return `1 - erf(x)`, accurately where that is small.

        >>> round(xp.special.erfc(xp.asarray(5.0)).item() * 1e12, 3)
        1.537
        """

    def erfcx(self, x: Array, /) -> Array:
        """Return `exp(x**2) * erfc(x)` for real or complex `x`, also where those factors leave the dtype's range.

        >>> round(xp.special.erfcx(xp.asarray(100.0)).item(), 6)
        0.005642
        """

    def erfinv(self, y: Array, /) -> Array:
        """Return the `x` for which `erf(x)` is `y`: infinite at -1 and 1, and NaN beyond.

        >>> round(xp.special.erfinv(xp.asarray(0.5)).item(), 4)
        0.4769
        """

    def expit(self, x: Array, /) -> Array:
        """Return the logistic sigmoid, `1 / (1 + exp(-x))`.

        >>> xp.special.expit(xp.asarray([-xp.inf, 0.0])).tolist()
        [0.0, 0.5]
        """

    def fdtr(self, dfn: Array | Scalar, dfd: Array | Scalar, x: Array | Scalar, /) -> Array:
        """Return the chance that an F variable with `dfn` and `dfd` degrees of freedom is at most `x`.

        >>> round(xp.special.fdtr(2, 2, xp.asarray(3.0)).item(), 4)
        0.75
        """

    def fdtrc(self, dfn: Array | Scalar, dfd: Array | Scalar, x: Array | Scalar, /) -> Array:
        """Return `1 - fdtr(dfn, dfd, x)`, accurately where that is small.

        >>> round(xp.special.fdtrc(2, 2, xp.asarray(3.0)).item(), 4)
        0.25
        """

    def gamma(self, z: Array, /) -> Array:
        """Return the gamma function of real or complex `z`, which is NaN at the negative integers.

        >>> xp.special.gamma(xp.asarray([1.0, 5.0])).tolist()
        [1.0, 24.0]
        """

    def gammainc(self, a: Array | Scalar, x: Array | Scalar, /) -> Array:
        """Return the regularised lower incomplete gamma function: the chance that a gamma variable is at most `x`.

        >>> round(xp.special.gammainc(xp.asarray(1.0), 2.0).item(), 4)
        0.8647
        """

    def gammaincc(self, a: Array | Scalar, x: Array | Scalar, /) -> Array:
        """Return `1 - gammainc(a, x)`, accurately where that is small.

        >>> round(xp.special.gammaincc(xp.asarray(1.0), 30.0).item() * 1e14, 2)
        9.36
        """

    def gammaln(self, x: Array, /) -> Array:
        """Return the logarithm of the gamma function's magnitude, for real `x`.

        >>> round(xp.special.gammaln(xp.asarray(5.0)).item(), 4)  # log(24)
        3.1781
        """

    def gammasgn(self, x: Array, /) -> Array:
        """Return the sign of the gamma function of real `x`.

        >>> xp.special.gammasgn(xp.asarray([-0.5, 0.5])).tolist()
        [-1.0, 1.0]
        """

    def i0e(self, x: Array, /) -> Array:
        """Return `exp(-abs(x)) * i0(x)`, which does not overflow.

        >>> round(xp.special.i0e(xp.asarray(1000.0)).item(), 5)
        0.01262
        """

    def i1(self, x: Array, /) -> Array:
        """Return the modified Bessel function of the first kind and order 1.

        >>> round(xp.special.i1(xp.asarray(1.0)).item(), 4)
        0.5652
        """

    def i1e(self, x: Array, /) -> Array:
        """Return `exp(-abs(x)) * i1(x)`, which does not overflow.

        >>> round(xp.special.i1e(xp.asarray(1000.0)).item(), 5)
        0.01261
        """

    def log_expit(self, x: Array, /) -> Array:
        """Return `log(expit(x))`, accurately in both tails.

        >>> xp.special.log_expit(xp.asarray([-1000.0])).tolist()
        [-1000.0]
        """

    def log_ndtr(self, x: Array, /) -> Array:
        """Return `log(ndtr(x))`, accurately in both tails. For complex `x` it is the principal logarithm.

        >>> round(xp.special.log_ndtr(xp.asarray(-100.0)).item(), 1)
        -5005.5
        """

    def log_softmax(self, x: Array, axis: Axes=None) -> Array:
        """Return the logarithm of `softmax`, without underflow on the way.

        >>> xp.special.log_softmax(xp.asarray([1000.0, 0.0])).tolist()
        [0.0, -1000.0]
        """

    def logit(self, x: Array, /) -> Array:
        """Return `log(x / (1 - x))`, the inverse of `expit`.

        >>> xp.special.logit(xp.asarray([0.5])).tolist()
        [0.0]
        """

    def logsumexp(self, a: Array, axis: Axes=None, b: Array=None, keepdims: builtins.bool=False, return_sign: builtins.bool=False) -> Any:
        """Return `log(sum(b * exp(a)))` without overflow; with `return_sign`, that of the magnitude, and the sign.

        >>> round(xp.special.logsumexp(xp.asarray([1000.0, 1000.0])).item(), 2)
        1000.69
        """

    def multigammaln(self, a: Array, d: int) -> Array:
        """Return the logarithm of the gamma function of dimension `d`, for `a` above `(d - 1) / 2`.

        >>> round(xp.special.multigammaln(xp.asarray(3.0), 2).item(), 4)
        1.5502
        """

    def ndtr(self, x: Array, /) -> Array:
        """Return the probability that a standard normal variable is at most `x`.

        >>> xp.special.ndtr(xp.asarray([0.0, xp.inf])).tolist()
        [0.5, 1.0]
        """

    def ndtri(self, p: Array, /) -> Array:
        """Return the quantile `p` of the standard normal distribution, the inverse of `ndtr`.

        >>> round(xp.special.ndtri(xp.asarray(0.975)).item(), 2)
        1.96
        """

    def polygamma(self, n: Array | int, x: Array | Scalar, /) -> Array:
        """Return the `n`-th derivative of `digamma` at real `x`, for integers `n` from 0.

        >>> round(xp.special.polygamma(1, xp.asarray(1.0)).item(), 4)  # pi**2 / 6
        1.6449
        """

    def psi(self, z: Array, /) -> Array:
        """SciPy's other name for `digamma`.

        >>> round(xp.special.psi(xp.asarray(1.0)).item(), 4)
        -0.5772
        """

    def rel_entr(self, x: Array | Scalar, y: Array | Scalar, /) -> Array:
        """Return `x * log(x / y)` for positive numbers, 0 where `x` is 0 and `y` is not negative, and else infinity.

        Where `x` is 0, its gradient is 0.

        >>> xp.special.rel_entr(xp.asarray([0.0, 0.5, 0.5]), xp.asarray([0.0, 0.5, 0.0])).tolist()
        [0.0, 0.0, inf]
        """

    def softmax(self, x: Array, axis: Axes=None) -> Array:
        """Return `exp(x)` divided by its sum along `axis`; by default, as in SciPy, over all axes.

        >>> xp.special.softmax(xp.asarray([[0.0, 0.0], [1000.0, -xp.inf]]), axis=1).tolist()
        [[0.5, 0.5], [1.0, 0.0]]
        """

    def stdtr(self, df: Array | Scalar, t: Array | Scalar, /) -> Array:
        """Return the chance that Student's variable with `df` degrees of freedom is at most `t`.

        >>> round(xp.special.stdtr(1, xp.asarray(1.0)).item(), 4)
        0.75
        """

    def xlog1py(self, x: Array | Scalar, y: Array | Scalar, /) -> Array:
        """Return `x * log1p(y)`, which is 0 where `x` is 0, unless `y` is NaN.

        >>> xp.special.xlog1py(xp.asarray([0.0, 2.0]), xp.asarray([-1.0, 0.0])).tolist()
        [0.0, 0.0]
        """

    def xlogy(self, x: Array | Scalar, y: Array | Scalar, /) -> Array:
        """Return `x * log(y)`, which is 0 where `x` is 0, unless `y` is NaN.

        >>> xp.special.xlogy(xp.asarray([0.0, 2.0]), xp.asarray([0.0, 1.0])).tolist()
        [0.0, 0.0]
        """

class NnExtension(Protocol):
    """The `nn` extension."""

    def attention(self, q: Array, k: Array, v: Array, *, mask: Array=None, is_causal: builtins.bool=False, scale: float | None=None) -> Array:
        """Return `softmax(q @ k.mT * scale + mask) @ v`. By default the scale is `q.shape[-1] ** -0.5`.

        A boolean mask is true where a query may see a key. With `is_causal`, query `i` sees only the keys up to `i`.
        A query that sees no key gets zeros. Leading axes, such as the batch and the heads, broadcast.

        >>> x = xp.asarray([[0.0], [4.0]])
        >>> xp.nn.attention(0 * x, x, x, is_causal=True).tolist()
        [[0.0], [2.0]]
        """

    def avg_pool(self, x: Array, window: Sizes, *, stride: Sizes | None=None, padding: Widths=0, channels_last: builtins.bool=False) -> Array:
        """Return the mean of each window, in which the zeros of the padding count. The stride is as in `max_pool`.

        >>> xp.nn.avg_pool(xp.asarray([[[1.0, 3.0, -2.0, -4.0]]]), 2).tolist()
        [[[2.0, -3.0]]]
        """

    def conv(self, x: Array, kernel: Array, bias: Array=None, *, stride: Sizes=1, padding: Widths | str=0, dilation: Sizes=1, groups: int=1, channels_last: builtins.bool=False) -> Array:
        """Slide a kernel of shape `(out_channels, in_channels / groups, *window)` over one to three spatial axes.

        As in all networks, the kernel is not flipped. `padding` is "same", "valid", or the number of zeros on each side:
        one number, one for each axis, or a pair for each.

        >>> xp.nn.conv(xp.asarray([[[1.0, 2.0, 4.0]]]), xp.asarray([[[-1.0, 1.0]]])).tolist()
        [[[1.0, 2.0]]]
        """

    def conv_transpose(self, x: Array, kernel: Array, bias: Array=None, *, stride: Sizes=1, padding: Widths=0, output_padding: Sizes=0, dilation: Sizes=1, groups: int=1, channels_last: builtins.bool=False) -> Array:
        """Spread each element by a kernel of shape `(in_channels, out_channels / groups, *window)`.

        This is the transpose of `conv`. `padding` is cut off both ends of the result, and `output_padding`
        lengthens it at the far end.

        >>> xp.nn.conv_transpose(xp.asarray([[[1.0, 2.0]]]), xp.asarray([[[1.0, 10.0]]]), stride=2).tolist()
        [[[1.0, 10.0, 2.0, 20.0]]]
        """

    def gelu(self, x: Array, *, approximate: builtins.bool=False) -> Array:
        """Return `x * special.ndtr(x)`; with `approximate`, by the usual formula with `tanh`.

        >>> xp.round(xp.nn.gelu(xp.asarray([0.0, 10.0]))).tolist()
        [0.0, 10.0]
        """

    def layer_norm(self, x: Array, weight: Array=None, bias: Array=None, *, eps: float=1e-05) -> Array:
        """Give the last axis a mean of 0 and a variance of 1, and then multiply by `weight` and add `bias`.

        `eps` is added to the variance.

        >>> xp.nn.layer_norm(xp.asarray([1.0, 5.0]), eps=0).tolist()
        [-1.0, 1.0]
        """

    def max_pool(self, x: Array, window: Sizes, *, stride: Sizes | None=None, padding: Widths=0, channels_last: builtins.bool=False) -> Array:
        """Return the greatest element of each window of a float array. The stride is the window's size unless it is given.

        The padding never wins. Of equal elements, the first gets the gradient.

        >>> xp.nn.max_pool(xp.asarray([[[1.0, 3.0, -2.0, -4.0]]]), 2).tolist()
        [[[3.0, -2.0]]]
        """

    def resize(self, x: Array, size: ShapeLike, *, method: str='linear', antialias: builtins.bool=False, channels_last: builtins.bool=False) -> Array:
        """Resample the spatial axes to the lengths `size`, by the `method` "nearest", "linear" or "cubic".

        Samples stand in the middles of their cells, as in torch without `align_corners`, and "nearest" is its
        "nearest-exact". With `antialias`, the filter widens where an axis shrinks, as in Pillow.

        >>> xp.nn.resize(xp.asarray([[[0.0, 4.0]]]), 4).tolist()
        [[[0.0, 1.0, 3.0, 4.0]]]
        """

class StrideTricksExtension(Protocol):
    """The `lib.stride_tricks` extension."""

    def sliding_window_view(self, x: Array, window_shape: int | Sequence[int], axis: Axes=None, *, writeable: builtins.bool=False) -> Array:
        """Return every window of `window_shape` over `axis`, or over all axes, with the window's own axes last.

        Only NumPy and torch share the memory of `x`. Elsewhere, each window takes memory of its own.
        Do not write to the result: torch has no read-only tensors, and would write an element once for each window.

        >>> xp.lib.stride_tricks.sliding_window_view(xp.arange(4), 3).tolist()
        [[0, 1, 2], [1, 2, 3]]
        """

class RandomExtension(Protocol):
    """The `random` extension."""

    @property
    def Generator(self) -> type[xp_keras._functions.random.generator.Generator]: ...
    def bernoulli(self, key: Array, p: float | Array=0.5, shape: ShapeLike | None=None, mode: str='low') -> Array:
        """Return booleans that are true with the probability `p`, by default in its shape.

        `p` counts in float32, in steps of 2**-23. With `mode="high"`, which takes twice as long, the steps are 2**-46.

        >>> xp.random.bernoulli(xp.random.key(0), 0.5, (4,)).tolist()
        [False, False, True, True]
        """

    def beta(self, key: Array, a: float | Array, b: float | Array, shape: ShapeLike | None=None, dtype: DType | None=None) -> Array:
        """Return beta numbers, by default in float32 and in the shape of the parameters.

        >>> round(xp.random.beta(xp.random.key(0), 1.0, 4.0, (10_000,)).mean().item(), 1)
        0.2
        """

    def binomial(self, key: Array, n: int | Array, p: float | Array, shape: ShapeLike | None=None, dtype: DType | None=None) -> Array:
        """Return the number of successes in `n` trials with the chance `p`. As in JAX, the default dtype is float32.

        >>> round(xp.random.binomial(xp.random.key(0), 100, 0.25, (10_000,)).mean().item())
        25
        """

    def bits(self, key: Array, shape: ShapeLike=(), dtype: DType | None=None) -> Array:
        """Return unsigned integers of which every bit is random, by default in uint32.

        >>> xp.random.bits(xp.random.key(0), (2,)).tolist()
        [4070199207, 4202968722]
        """

    def categorical(self, key: Array, logits: Array, axis: int=-1, shape: ShapeLike | None=None, replace: builtins.bool=True, mode: str | None=None) -> Array:
        """Return positions along `axis`, in int32, with the chances `softmax(logits, axis)`.

        `shape` ends in the other axes of `logits`, which are its default. With `replace=False`, its leading axes hold
        distinct positions. `mode="high"` takes twice as long, and also gets chances below 1e-7 right.

        >>> xp.random.categorical(xp.random.key(0), xp.asarray([0.0, -xp.inf, 0.0]), shape=(4,)).tolist()
        [0, 0, 2, 0]
        """

    def cauchy(self, key: Array, shape: ShapeLike=(), dtype: DType | None=None) -> Array:
        """Return numbers of the density `1 / (pi * (1 + x**2))`, by default in float32.

        >>> round(xp.random.cauchy(xp.random.key(0)).item(), 2)
        6.03
        """

    def chisquare(self, key: Array, df: float | Array, shape: ShapeLike | None=None, dtype: DType | None=None) -> Array:
        """Return chi-square numbers with `df` degrees of freedom, by default in float32 and in the shape of `df`.

        >>> round(xp.random.chisquare(xp.random.key(0), 4.0, (10_000,)).mean().item())
        4
        """

    def choice(self, key: Array, a: int | Array, shape: ShapeLike=(), replace: builtins.bool=True, p: Array | None=None, axis: int=0, mode: str | None=None) -> Array:
        """Return elements of `a` along `axis`, whose place `shape` takes, or for an integer numbers below it, in int32.

        The chances are equal, or in proportion to `p`. With `p` and `replace=False`, `mode` is as in `categorical`.

        >>> xp.random.choice(xp.random.key(0), xp.asarray([10, 20, 30]), (4,), p=xp.asarray([0.5, 0.0, 0.5])).tolist()
        [10, 10, 30, 30]
        """

    def default_rng(self, seed: Any=None, device: Device | None=None) -> xp_keras._functions.random.generator.Generator:
        """Return a generator with the methods of NumPy's. One seed gives the same numbers on every backend.

        `seed` is an integer, a sequence of them, a `SeedSequence`, a key, or None for fresh entropy.
        A generator is returned as it is.

        >>> xp.random.default_rng(0).integers(10, size=3).tolist()
        [2, 2, 6]
        """

    def dirichlet(self, key: Array, alpha: Array, shape: ShapeLike | None=None, dtype: DType | None=None) -> Array:
        """Return shares that add up to 1 along a last axis, that of `alpha`. `shape` has the other axes.

        >>> round(xp.random.dirichlet(xp.random.key(0), xp.asarray([1.0, 2.0, 3.0])).sum().item(), 5)
        1.0
        """

    def exponential(self, key: Array, shape: ShapeLike=(), dtype: DType | None=None) -> Array:
        """Return exponential numbers with the mean 1, by default in float32.

        >>> round(xp.random.exponential(xp.random.key(0)).item(), 3)
        2.95
        """

    def fold_in(self, key: Array, data: int | Array) -> Array:
        """Return a new key for each integer `data`, such as the number of a step. Its low 32 bits count.

        It is the key at that position of a `split`.

        >>> xp.random.fold_in(xp.random.key(0), 1).tolist()
        [928981903, 3453687069]
        """

    def gamma(self, key: Array, a: float | Array, shape: ShapeLike | None=None, dtype: DType | None=None) -> Array:
        """Return gamma numbers of the shape parameter `a` and the scale 1, by default in float32 and in the shape of `a`.

        >>> round(xp.random.gamma(xp.random.key(0), 3.0, (10_000,)).mean().item())
        3
        """

    def geometric(self, key: Array, p: float | Array, shape: ShapeLike | None=None, dtype: DType | None=None) -> Array:
        """Return the number of trials up to the first success, which has the chance `p`, by default in int32.

        >>> xp.random.geometric(xp.random.key(0), 0.01).item()
        6
        """

    def gumbel(self, key: Array, shape: ShapeLike=(), dtype: DType | None=None, mode: str | None=None) -> Array:
        """Return numbers whose distribution function is `exp(-exp(-x))`, by default in float32.

        With `mode="high"`, which takes twice as long, the upper tail has twice the bits.

        >>> round(xp.random.gumbel(xp.random.key(0)).item(), 3)
        2.923
        """

    def key(self, seed: int | Array, *, device: Device | None=None) -> Array:
        """Return the key for an integer `seed`: an array of two uint32, the seed's high and low 32 bits.

        >>> xp.random.key(42).tolist()
        [0, 42]
        """

    def laplace(self, key: Array, shape: ShapeLike=(), dtype: DType | None=None) -> Array:
        """Return numbers of the density `exp(-abs(x)) / 2`, by default in float32.

        >>> round(xp.random.laplace(xp.random.key(0)).item(), 3)
        -2.257
        """

    def logistic(self, key: Array, shape: ShapeLike=(), dtype: DType | None=None) -> Array:
        """Return numbers whose distribution function is `expit`, by default in float32.

        >>> round(xp.random.logistic(xp.random.key(0)).item(), 3)
        2.896
        """

    def lognormal(self, key: Array, sigma: float | Array=1.0, shape: ShapeLike | None=None, dtype: DType | None=None) -> Array:
        """Return `exp(sigma * z)` for standard normal `z`, by default in float32 and in the shape of `sigma`.

        >>> round(xp.random.lognormal(xp.random.key(0)).item(), 3)
        5.066
        """

    def multinomial(self, key: Array, n: int | Array, p: Array, *, shape: ShapeLike | None=None, dtype: DType | None=None) -> Array:
        """Return how often each outcome occurs in `n` trials, along the last axis of `p`, by default in float32.

        The chances are in proportion to `p`. `shape` ends in the number of outcomes.

        >>> xp.random.multinomial(xp.random.key(0), 20, xp.asarray([0.5, 0.0, 0.5])).sum().item()
        20.0
        """

    def multivariate_normal(self, key: Array, mean: Array, cov: Array, shape: ShapeLike | None=None, dtype: DType | None=None, method: str='cholesky') -> Array:
        """Return normal vectors along a last axis, by default in float32. `shape` has the other axes.

        "cholesky" needs a positive definite `cov`. "eigh" and "svd" also take a singular one, where the gradient is NaN.

        >>> tuple(xp.random.multivariate_normal(xp.random.key(0), xp.zeros(2), xp.eye(2), (5,)).shape)
        (5, 2)
        """

    def normal(self, key: Array, shape: ShapeLike=(), dtype: DType | None=None) -> Array:
        """Return standard normal numbers, by default in float32. Each part of a complex one has the variance 1/2.

        >>> round(xp.random.normal(xp.random.key(0)).item(), 4)
        1.6226
        """

    def permutation(self, key: Array, x: int | Array, axis: int=0, independent: builtins.bool=False) -> Array:
        """Return `x` shuffled along `axis`, or for an integer the numbers below it, in int32.

        With `independent`, each 1-d slice along the axis has an order of its own.

        >>> xp.random.permutation(xp.random.key(0), 5).tolist()
        [0, 1, 4, 3, 2]
        """

    def poisson(self, key: Array, lam: float | Array, shape: ShapeLike | None=None, dtype: DType | None=None) -> Array:
        """Return Poisson counts with the mean `lam`, by default in int32 and in the shape of `lam`.

        >>> round(xp.random.poisson(xp.random.key(0), 30.0, (10_000,)).sum().item() / 10_000)
        30
        """

    def randint(self, key: Array, shape: ShapeLike, minval: int | Array, maxval: int | Array, dtype: DType | None=None) -> Array:
        """Return integers from `minval` up to but without `maxval`, by default in int32. An empty range gives `minval`.

        The chances are equal for a range of any size. A bound that the dtype cannot reach raises, or is clipped if it is
        traced.

        >>> xp.random.randint(xp.random.key(0), (5,), 0, 10).tolist()
        [9, 0, 2, 3, 1]
        """

    def split(self, key: Array, num: ShapeLike=2) -> Array:
        """Return `num` new keys, or an array of them of that shape, with a last axis of two.

        Each has a stream of its own. Do not also draw from the key that was split.

        >>> key, other = xp.random.split(xp.random.key(0))
        >>> other.tolist()
        [928981903, 3453687069]
        """

    def t(self, key: Array, df: float | Array, shape: ShapeLike | None=None, dtype: DType | None=None) -> Array:
        """Return Student's numbers with `df` degrees of freedom, by default in float32 and in the shape of `df`.

        >>> round(xp.random.t(xp.random.key(0), 10.0, (10_000,)).var().item(), 0)
        1.0
        """

    def truncated_normal(self, key: Array, lower: float | Array, upper: float | Array, shape: ShapeLike | None=None, dtype: DType | None=None) -> Array:
        """Return standard normal numbers between two bounds, which may be infinite or lie far in a tail.

        >>> round(xp.random.truncated_normal(xp.random.key(0), 20.0, xp.inf).item(), 2)
        20.15
        """

    def uniform(self, key: Array, shape: ShapeLike=(), dtype: DType | None=None, minval: float | Array=0.0, maxval: float | Array=1.0) -> Array:
        """Return floats that are uniform from `minval` up to `maxval`, by default in float32.

        On [0, 1) they are never 1. With other bounds, rounding can give `maxval`, and an empty range gives `minval`.

        >>> round(xp.random.uniform(xp.random.key(0)).item(), 6)
        0.947667
        """

class Namespace(Protocol):
    """The Array API standard and NumPy's extras."""

    @property
    def bool(self) -> DType: ...
    @property
    def int8(self) -> DType: ...
    @property
    def int16(self) -> DType: ...
    @property
    def int32(self) -> DType: ...
    @property
    def int64(self) -> DType: ...
    @property
    def uint8(self) -> DType: ...
    @property
    def uint16(self) -> DType: ...
    @property
    def uint32(self) -> DType: ...
    @property
    def uint64(self) -> DType: ...
    @property
    def float16(self) -> DType: ...
    @property
    def bfloat16(self) -> DType: ...
    @property
    def float32(self) -> DType: ...
    @property
    def float64(self) -> DType: ...
    @property
    def complex64(self) -> DType: ...
    @property
    def complex128(self) -> DType: ...
    @property
    def e(self) -> float: ...
    @property
    def inf(self) -> float: ...
    @property
    def nan(self) -> float: ...
    @property
    def newaxis(self) -> None: ...
    @property
    def pi(self) -> float: ...
    @property
    def __name__(self) -> str: ...
    @property
    def __array_api_version__(self) -> str: ...
    @property
    def lib(self) -> LibExtension: ...
    @property
    def linalg(self) -> LinalgExtension: ...
    @property
    def fft(self) -> FftExtension: ...
    @property
    def special(self) -> SpecialExtension: ...
    @property
    def nn(self) -> NnExtension: ...
    @property
    def random(self) -> RandomExtension: ...
    def __array_namespace_info__(self) -> NamespaceInfo:
        """Return an object that describes the namespace's features, dtypes and devices."""

    def abs(self, x: Array, /) -> Array:
        """Return the magnitude of each element."""

    def absolute(self, x: Array, /) -> Array:
        """NumPy's name for `abs`.

        >>> xp.absolute(xp.asarray([-2, 3])).tolist()
        [2, 3]
        """

    def acos(self, x: Array, /) -> Array:
        """Return the inverse cosine of each element."""

    def acosh(self, x: Array, /) -> Array:
        """Return the inverse hyperbolic cosine of each element."""

    def add(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return `x1 + x2`."""

    def all(self, x: Array, /, axis: Axes=None, *, keepdims: builtins.bool=False, where: Array=None) -> Array:
        """Test whether every element along `axis` is true. NaN is true."""

    def allclose(self, a: Array, b: Array, rtol: float=1e-05, atol: float=1e-08, equal_nan: builtins.bool=False) -> Array:
        """Whether `isclose` holds everywhere. Under tracing the answer is a 0-d array.

        >>> xp.allclose(xp.asarray([1.0, 2.0]), xp.asarray([1.000001, 2.0]))
        True
        """

    def amax(self, x: Array, /, axis: Axes=None, *, keepdims: builtins.bool=False, initial: Scalar | None=None, where: Array=None) -> Array:
        """NumPy's name for `max`.

        >>> xp.amax(xp.asarray([2, 3])).tolist()
        3
        """

    def amin(self, x: Array, /, axis: Axes=None, *, keepdims: builtins.bool=False, initial: Scalar | None=None, where: Array=None) -> Array:
        """NumPy's name for `min`.

        >>> xp.amin(xp.asarray([2, 3])).tolist()
        2
        """

    def angle(self, z: Array, deg: builtins.bool=False) -> Array:
        """Return the argument of complex numbers, in radians or with `deg` in degrees.

        >>> xp.angle(xp.asarray([1j]), deg=True).tolist()
        [90.0]
        """

    def any(self, x: Array, /, axis: Axes=None, *, keepdims: builtins.bool=False, where: Array=None) -> Array:
        """Test whether some element along `axis` is true. NaN is true."""

    def append(self, arr: Array, values: Array, axis: int | None=None) -> Array:
        """Join `values` to the end of `arr` along `axis`; by default both are flattened.

        >>> xp.append(xp.asarray([1, 2]), [3]).tolist()
        [1, 2, 3]
        """

    def apply_along_axis(self, func1d: Callable[..., Any], axis: int, arr: Array, *args: Any, **kwargs: Any) -> Array:
        """Call `func1d(vector, *args, **kwargs)` on each vector along `axis`, and put the axes of its result there.

        As in NumPy this is a Python loop, and the first result decides the dtype.

        >>> xp.apply_along_axis(xp.flip, 1, xp.asarray([[1, 2], [3, 4]])).tolist()
        [[2, 1], [4, 3]]
        """

    def apply_over_axes(self, func: Callable[..., Any], a: Array, axes: int | Sequence[int]) -> Array:
        """Call `func(a, axis)` for each of `axes` in turn, and put back an axis that it removes.

        >>> xp.apply_over_axes(xp.sum, xp.asarray([[1, 2], [3, 4]]), (0, 1)).tolist()
        [[10]]
        """

    def apply_where(self, cond: Array, args: Array | tuple[Array, ...], f1: Callable[..., Any], f2: Callable[..., Any] | None=None, /, *, fill_value: Any=None, kwargs: Mapping[str, Array] | None=None) -> Array:
        """Return `f1(*args, **kwargs)` where `cond` holds, and elsewhere `f2` of the same, or `fill_value`.

        The arrays broadcast, and the functions must work element by element. Unlike with `where`, each gets only
        its own elements, as vectors, so the others cause no NaN in a gradient. In a trace, a stand-in takes their places.

        >>> x = xp.asarray([0.0, 4.0])
        >>> xp.apply_where(x != 0, x, lambda v: 1 / v, fill_value=7).tolist()
        [7.0, 0.25]
        """

    def arange(self, start: int | float, /, stop: int | float | None=None, step: int | float=1, dtype: DType=None, *, device: Device=None) -> Array:
        """Return evenly spaced values from `start` up to, and not including, `stop`."""

    def arccos(self, x: Array, /) -> Array:
        """NumPy's name for `acos`.

        >>> xp.arccos(xp.asarray([1.0])).tolist()
        [0.0]
        """

    def arccosh(self, x: Array, /) -> Array:
        """NumPy's name for `acosh`.

        >>> xp.arccosh(xp.asarray([1.0])).tolist()
        [0.0]
        """

    def arcsin(self, x: Array, /) -> Array:
        """NumPy's name for `asin`.

        >>> xp.arcsin(xp.asarray([0.0])).tolist()
        [0.0]
        """

    def arcsinh(self, x: Array, /) -> Array:
        """NumPy's name for `asinh`.

        >>> xp.arcsinh(xp.asarray([0.0])).tolist()
        [0.0]
        """

    def arctan(self, x: Array, /) -> Array:
        """NumPy's name for `atan`.

        >>> xp.arctan(xp.asarray([0.0])).tolist()
        [0.0]
        """

    def arctan2(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """NumPy's name for `atan2`.

        >>> xp.arctan2(xp.asarray([0.0]), 1.0).tolist()
        [0.0]
        """

    def arctanh(self, x: Array, /) -> Array:
        """NumPy's name for `atanh`.

        >>> xp.arctanh(xp.asarray([1.0])).tolist()
        [inf]
        """

    def argmax(self, x: Array, /, axis: int | None=None, *, keepdims: builtins.bool=False) -> Array:
        """Return the index of the first greatest element, or of the first NaN."""

    def argmin(self, x: Array, /, axis: int | None=None, *, keepdims: builtins.bool=False) -> Array:
        """Return the index of the first least element, or of the first NaN."""

    def argpartition(self, a: Array, kth: int | Sequence[int], axis: int | None=-1, kind: str='introselect') -> Array:
        """Return the indices that `partition` the array.

        >>> xp.argpartition(xp.asarray([7, 1, 5, 3]), 1)[1].item()
        3
        """

    def argsort(self, x: Array, /, axis: int | None=-1, kind: str | None=None, *, descending: builtins.bool=False, stable: builtins.bool=True) -> Array:
        """Return the indices that sort `x` along `axis`. Equal elements keep their order."""

    def argwhere(self, a: Array, *, size: int | None=None, fill_value: Any=None) -> Array:
        """Return the index of each element that is not zero, as a row.

        >>> xp.argwhere(xp.asarray([[0, 3], [4, 0]])).tolist()
        [[0, 1], [1, 0]]
        """

    def around(self, x: Array, /, decimals: int=0) -> Array:
        """NumPy's name for `round`.

        >>> xp.around(xp.asarray([15, 25]), -1).tolist()
        [20, 20]
        """

    def array(self, object: Any, dtype: DType=None, *, copy: builtins.bool | None=True, ndmin: int=0, device: Device=None) -> Array:
        """Like `asarray`, but copying by default, and with at least `ndmin` axes.

        >>> xp.array([1, 2], ndmin=2).tolist()
        [[1, 2]]
        """

    def array_equal(self, a1: Array, a2: Array, equal_nan: builtins.bool=False) -> Array:
        """Whether two arrays have the same shape and elements. Under tracing the answer may be a 0-d array.

        >>> xp.array_equal(xp.asarray([1, 2]), xp.asarray([[1, 2]]))
        False
        """

    def array_equiv(self, a1: Array, a2: Array) -> Array:
        """Whether two arrays broadcast together, and are then equal. Under tracing the answer may be a 0-d array.

        >>> xp.array_equiv(xp.asarray([1, 2]), xp.asarray([[1, 2], [1, 2]]))
        True
        """

    def array_split(self, ary: Array, indices_or_sections: _Cuts, axis: int=0) -> list[Array]:
        """Split at indices, or into a number of sections of which the first may be one longer.

        >>> [part.tolist() for part in xp.array_split(xp.arange(5), 2)]
        [[0, 1, 2], [3, 4]]
        """

    def asarray(self, obj: Any, /, dtype: DType=None, *, device: Device=None, copy: builtins.bool | None=None) -> Array:
        """Convert any backend's array, a buffer, a number or nested sequences of them.

        Memory is shared where that is safe. `copy=True` always copies, and `copy=False` raises a
        ValueError rather than copy. Another backend's array cannot bring a gradient along, so one that has it raises.
        """

    def asin(self, x: Array, /) -> Array:
        """Return the inverse sine of each element."""

    def asinh(self, x: Array, /) -> Array:
        """Return the inverse hyperbolic sine of each element."""

    def astype(self, x: Array, /, dtype: DType, *, copy: builtins.bool=True, device: Device=None) -> Array:
        """Convert to `dtype`. With `copy=False`, return `x` itself if nothing has to change."""

    def at(self, x: Array, /, *index: Any) -> Indexer:
        """Update a copy of `x`, as in `at(x)[index].set(value)`.

        The other methods are `add`, `subtract`, `multiply`, `divide`, `power`, `min` and `max`.
        The index is any that NumPy takes, and `at(x, index)` is the same. Repeated indices accumulate, and in `set` the
        last wins. A traced mask compiles if the value is the same for all that it selects. With `copy=False`, a
        method changes `x` itself, which must be writable.

        >>> xp.at(xp.asarray([10, 20, 30]))[xp.asarray([0, 2, 0])].add(1).tolist()
        [12, 20, 31]
        """

    def atan(self, x: Array, /) -> Array:
        """Return the inverse tangent of each element."""

    def atan2(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return the angle of the point (`x2`, `x1`), between -pi and pi."""

    def atanh(self, x: Array, /) -> Array:
        """Return the inverse hyperbolic tangent of each element."""

    def atleast_1d(self, *arys: Array) -> Any:
        """Return each array with at least one axis.

        >>> xp.atleast_1d(xp.asarray(5)).tolist()
        [5]
        """

    def atleast_2d(self, *arys: Array) -> Any:
        """Return each array with at least two axes; a vector becomes a row.

        >>> xp.atleast_2d(xp.asarray([1, 2])).tolist()
        [[1, 2]]
        """

    def atleast_3d(self, *arys: Array) -> Any:
        """Return each array with at least three axes; a vector gets the shape (1, N, 1).

        >>> xp.atleast_3d(xp.asarray([1, 2])).tolist()
        [[[1], [2]]]
        """

    def atleast_nd(self, x: Array, /, *, ndim: int) -> Array:
        """Return `x` with at least `ndim` axes. The new ones come first.

        >>> xp.atleast_nd(xp.asarray([1, 2]), ndim=3).tolist()
        [[[1, 2]]]
        """

    def average(self, a: Array, axis: Axes=None, weights: Array=None, returned: builtins.bool=False, *, keepdims: builtins.bool=False) -> Any:
        """Return the weighted mean along `axis`, and with `returned` the sum of the weights too.

        >>> xp.average(xp.asarray([1.0, 5.0]), weights=xp.asarray([3.0, 1.0])).item()
        2.0
        """

    def bartlett(self, M: int, *, dtype: DType=None, device: Device=None) -> Array:
        """Return the triangular window of `M` points.

        >>> xp.bartlett(5).tolist()
        [0.0, 0.5, 1.0, 0.5, 0.0]
        """

    def bincount(self, x: Array, /, weights: Array=None, minlength: int=0, *, length: int | None=None, sparse: builtins.bool=False) -> Array:
        """Count each integer from 0 up, or add up its `weights`. A matrix is a batch of rows.

        With `length`, there are that many bins whatever the values and `minlength`, so the call can be compiled. As in
        JAX, larger values are then dropped, and negative ones count as 0.
        With `sparse=True`, the result is a sparse array of JAX, torch or TensorFlow.

        >>> xp.bincount(xp.asarray([[0, 2, 2], [1, 1, 1]])).tolist()
        [[1, 0, 2], [0, 3, 0]]
        """

    def bitwise_and(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return `x1 & x2`."""

    def bitwise_count(self, x: Array, /) -> Array:
        """Count the bits that are set in the magnitude of each integer, as uint8.

        >>> xp.bitwise_count(xp.asarray([7, -8])).tolist()
        [3, 1]
        """

    def bitwise_invert(self, x: Array, /) -> Array:
        """Flip every bit."""

    def bitwise_left_shift(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return `x1 << x2`."""

    def bitwise_not(self, x: Array, /) -> Array:
        """NumPy's name for `bitwise_invert`.

        >>> xp.bitwise_not(xp.asarray([5])).tolist()
        [-6]
        """

    def bitwise_or(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return `x1 | x2`."""

    def bitwise_right_shift(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return `x1 >> x2`, keeping the sign."""

    def bitwise_xor(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return `x1 ^ x2`."""

    def blackman(self, M: int, *, dtype: DType=None, device: Device=None) -> Array:
        """Return the Blackman window of `M` points.

        >>> round(xp.blackman(5)[1].item(), 4)
        0.34
        """

    def block(self, arrays: Any) -> Array:
        """Assemble an array from nested lists of blocks: the innermost join along the last axis, and so on outwards.

        >>> xp.block([[xp.eye(2), xp.zeros((2, 1))], [xp.ones(2), 5]]).tolist()
        [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, 5.0]]
        """

    def broadcast_arrays(self, *arrays: Array) -> tuple[Array, ...]:
        """Return the arrays broadcast to one shape."""

    def broadcast_shapes(self, *shapes: tuple[int | None, ...]) -> tuple[int | None, ...]:
        """Return the shape to which `shapes` broadcast. None stands for an unknown length."""

    def broadcast_to(self, x: Array, /, shape: ShapeLike) -> Array:
        """Return `x` broadcast to `shape`."""

    def can_cast(self, from_: DType | Array, to: DType, /) -> builtins.bool:
        """Whether promotion turns `from_` into `to`, without loss."""

    def cbrt(self, x: Array, /) -> Array:
        """Return the real cube roots.

        >>> round(xp.cbrt(xp.asarray(-8.0)).item(), 4)
        -2.0
        """

    def cdist(self, XA: Array, XB: Array, metric: str='euclidean', *, p: float=2.0) -> Array:
        """Return the distance from each row of `XA` to each row of `XB`. Further leading axes broadcast.

        `metric` is "euclidean", "sqeuclidean", "cityblock", "chebyshev", "minkowski" with `p`, "cosine", "correlation" or
        "hamming". Its memory is in proportion to the result, and a distance of 0 has a gradient of 0.

        >>> xp.cdist(xp.asarray([[0.0, 0.0]]), xp.asarray([[3.0, 4.0], [0.0, 1.0]])).tolist()
        [[5.0, 1.0]]
        """

    def ceil(self, x: Array, /) -> Array:
        """Round up to a whole number, keeping the dtype."""

    def choose(self, a: Array, choices: Sequence[Array] | Array, *, mode: str='raise') -> Array:
        """Take each element from that of the `choices` which `a` names there. All of them broadcast together.

        For an index out of bounds, `mode` says whether to "raise", "wrap" or "clip".

        >>> xp.choose(xp.asarray([1, 0]), [xp.asarray([1, 2]), xp.asarray([10, 20])]).tolist()
        [10, 2]
        """

    def clip(self, x: Array, /, min: Array | Scalar | None=None, max: Array | Scalar | None=None, *, a_min: Array | Scalar | None=None, a_max: Array | Scalar | None=None) -> Array:
        """Limit the elements to the range from `min` to `max`, which NumPy also calls `a_min` and `a_max`.

        NaN propagates. The dtype is that of `x`, unless an integer `x` has a floating bound.
        """

    def column_stack(self, tup: Sequence[Array]) -> Array:
        """Join along the second axis, taking vectors as columns.

        >>> xp.column_stack([xp.asarray([1, 2]), xp.asarray([3, 4])]).tolist()
        [[1, 3], [2, 4]]
        """

    def compress(self, condition: Array, a: Array, axis: int | None=None, *, size: int | None=None, fill_value: Any=0) -> Array:
        """Keep the slices along `axis`, or the elements of the flattened array, for which a vector `condition` holds.

        >>> xp.compress(xp.asarray([False, True]), xp.asarray([[1, 2], [3, 4]]), axis=1).tolist()
        [[2], [4]]
        """

    def concat(self, arrays: Sequence[Array], /, axis: int | None=0, *, dtype: DType=None) -> Array:
        """Join arrays along an existing axis; with `axis=None`, flattened."""

    def concatenate(self, arrays: Sequence[Array], /, axis: int | None=0, *, dtype: DType=None) -> Array:
        """NumPy's name for `concat`.

        >>> xp.concatenate([xp.asarray([1]), xp.asarray([2])]).tolist()
        [1, 2]
        """

    def conj(self, x: Array, /) -> Array:
        """Return the complex conjugate."""

    def conjugate(self, x: Array, /) -> Array:
        """NumPy's name for `conj`.

        >>> xp.conjugate(xp.asarray([1 + 2j])).tolist()
        [(1-2j)]
        """

    def convolve(self, a: Array, v: Array, mode: str='full') -> Array:
        """Return the convolution of two arrays with equally many axes; `mode` is "full", "same" or "valid".

        For vectors, "same" keeps the greater length, as in NumPy. With more axes it keeps the shape of `a`, as in SciPy.

        >>> xp.convolve(xp.asarray([1, 2, 3]), xp.asarray([1, 10])).tolist()
        [1, 12, 23, 30]
        """

    def copy(self, a: Array) -> Array:
        """Return a copy, through which gradients still flow.

        >>> xp.copy(xp.asarray([1, 2])).tolist()
        [1, 2]
        """

    def copysign(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return the magnitude of `x1` with the sign of `x2`."""

    def corrcoef(self, x: Array, y: Array=None, rowvar: builtins.bool=True, *, dtype: DType=None) -> Array:
        """Return the matrix of Pearson's correlation coefficients.

        >>> round(xp.corrcoef(xp.asarray([0.0, 2.0]), xp.asarray([4.0, 0.0]))[0, 1].item(), 4)
        -1.0
        """

    def correlate(self, a: Array, v: Array, mode: str='valid') -> Array:
        """Return the cross-correlation of two arrays, conjugating `v`; `mode` is "valid", "same" or "full".

        With several axes, the modes are as in `convolve`.

        >>> xp.correlate(xp.asarray([1, 2, 3]), xp.asarray([1, 10])).tolist()
        [21, 32]
        """

    def cos(self, x: Array, /) -> Array:
        """Return the cosine of each element."""

    def cosh(self, x: Array, /) -> Array:
        """Return the hyperbolic cosine of each element."""

    def count_nonzero(self, x: Array, /, axis: Axes=None, *, keepdims: builtins.bool=False) -> Array:
        """Count the elements along `axis` that are not zero."""

    def cov(self, m: Array, y: Array=None, rowvar: builtins.bool=True, bias: builtins.bool=False, ddof: int | None=None, fweights: Array=None, aweights: Array=None, *, axis: int | None=None, correction: float | None=None, dtype: DType=None) -> Array:
        """Return the covariance matrix of variables that are rows, or columns without `rowvar`.

        As in array-api-extra, `m` may be a stack, `axis` hold the observations, and `correction` be any real `ddof`.

        >>> xp.cov(xp.asarray([[0.0, 2.0], [4.0, 0.0]])).tolist()
        [[2.0, -4.0], [-4.0, 8.0]]
        """

    def create_diagonal(self, x: Array, /, *, offset: int=0) -> Array:
        """Return a stack of matrices that have the vectors along the last axis of `x` on diagonal `offset`.

        >>> xp.create_diagonal(xp.asarray([[1, 2], [3, 4]])).tolist()
        [[[1, 0], [0, 2]], [[3, 0], [0, 4]]]
        """

    def cross(self, a: Array, b: Array, axisa: int=-1, axisb: int=-1, axisc: int=-1, axis: int | None=None) -> Array:
        """Return the cross products of vectors of three elements, or of two with a third that is zero.

        >>> xp.cross(xp.asarray([1, 0, 0]), xp.asarray([0, 1, 0])).tolist()
        [0, 0, 1]
        """

    def cumprod(self, a: Array, axis: int | None=None, dtype: DType=None) -> Array:
        """Return the running products along `axis`, or of the flattened array.

        >>> xp.cumprod(xp.asarray([[1, 2], [3, 4]])).tolist()
        [1, 2, 6, 24]
        """

    def cumsum(self, a: Array, axis: int | None=None, dtype: DType=None) -> Array:
        """Return the running totals along `axis`, or of the flattened array.

        >>> xp.cumsum(xp.asarray([[1, 2], [3, 4]])).tolist()
        [1, 3, 6, 10]
        """

    def cumulative_prod(self, x: Array, /, *, axis: int | None=None, dtype: DType=None, include_initial: builtins.bool=False) -> Array:
        """Return the running products along `axis`, after a leading 1 with `include_initial`."""

    def cumulative_sum(self, x: Array, /, *, axis: int | None=None, dtype: DType=None, include_initial: builtins.bool=False) -> Array:
        """Return the running totals along `axis`, after a leading 0 with `include_initial`."""

    def default_dtype(self, kind: str='real floating', *, device: Device=None) -> DType:
        """Return the default dtype of a kind: "real floating", "complex floating", "integral" or "indexing".

        >>> xp.default_dtype("integral") == xp.asarray(1).dtype
        True
        """

    def deg2rad(self, x: Array, /) -> Array:
        """Convert degrees to radians.

        >>> round(xp.deg2rad(xp.asarray(180.0)).item(), 4)
        3.1416
        """

    def degrees(self, x: Array, /) -> Array:
        """NumPy's name for `rad2deg`.

        >>> xp.degrees(xp.asarray([0.0])).tolist()
        [0.0]
        """

    def delete(self, arr: Array, obj: Any, axis: int | None=None) -> Array:
        """Remove the slices that an index, a slice, indices or a mask select along `axis`.

        It compiles when `obj` is an integer, a list of them or a slice, and exports with any.

        >>> xp.delete(xp.arange(5), [0, 3]).tolist()
        [1, 2, 4]
        """

    def diag(self, v: Array, k: int=0) -> Array:
        """Return diagonal `k` of a matrix, or the matrix that has a vector there.

        >>> xp.diag(xp.asarray([1, 2])).tolist()
        [[1, 0], [0, 2]]
        """

    def diag_indices(self, n: int, ndim: int=2, *, device: Device=None) -> tuple[Array, ...]:
        """Return the indices of the main diagonal of an array with `ndim` axes of length `n`.

        >>> [index.tolist() for index in xp.diag_indices(2)]
        [[0, 1], [0, 1]]
        """

    def diag_indices_from(self, arr: Array) -> tuple[Array, ...]:
        """Return `diag_indices` for an array whose axes are equally long.

        >>> [index.tolist() for index in xp.diag_indices_from(xp.ones((2, 2)))]
        [[0, 1], [0, 1]]
        """

    def diagflat(self, v: Array, k: int=0) -> Array:
        """Return the matrix that has the flattened `v` on diagonal `k`.

        >>> xp.diagflat(xp.asarray([[5]]), 1).tolist()
        [[0, 5], [0, 0]]
        """

    def diagonal(self, a: Array, offset: int=0, axis1: int=0, axis2: int=1) -> Array:
        """Return diagonal `offset` of the matrices that two axes span, as the last axis.

        >>> xp.diagonal(xp.asarray([[1, 2], [3, 4]]), 1).tolist()
        [2]
        """

    def diff(self, x: Array, /, n: int=1, axis: int=-1, prepend: Array | Scalar | None=None, append: Array | Scalar | None=None) -> Array:
        """Return the `n`-th differences along `axis`, after joining `prepend` and `append` to its ends."""

    def digitize(self, x: Array, bins: Array, right: builtins.bool=False) -> Array:
        """Return the index of the bin of each value, for rising or falling edges `bins`.

        With `right`, a bin includes its greater edge instead of its lesser.

        >>> xp.digitize(xp.asarray([0.5, 2.0, 9.0]), xp.asarray([1.0, 2.0, 3.0])).tolist()
        [0, 2, 3]
        """

    def divide(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return `x1 / x2`. Integers give floats."""

    def divide_no_nan(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return `x1 / x2`, and 0 where `x2` is 0. The gradient there is 0 too.

        >>> xp.divide_no_nan(xp.asarray([1.0, 1.0]), xp.asarray([2.0, 0.0])).tolist()
        [0.5, 0.0]
        """

    def divmod(self, x1: Array | Scalar, x2: Array | Scalar, /) -> tuple[Array, Array]:
        """Return `floor_divide` and `remainder` of the same operands.

        >>> [part.tolist() for part in xp.divmod(xp.asarray([7, -7]), 3)]
        [[2, -3], [1, 2]]
        """

    def dot(self, a: Array, b: Array) -> Array:
        """Sum products over the last axis of `a` and the second-to-last, or only, axis of `b`.

        >>> xp.dot(xp.asarray([1, 2]), xp.asarray([3, 4])).item()
        11
        """

    def dsplit(self, ary: Array, indices_or_sections: _Cuts) -> list[Array]:
        """Split along the third axis.

        >>> [part.tolist() for part in xp.dsplit(xp.asarray([[[1, 2]]]), 2)]
        [[[[1]]], [[[2]]]]
        """

    def dstack(self, tup: Sequence[Array]) -> Array:
        """Join along the third axis.

        >>> xp.dstack([xp.asarray([1, 2]), xp.asarray([3, 4])]).tolist()
        [[[1, 3], [2, 4]]]
        """

    def ediff1d(self, ary: Array, to_end: Any=None, to_begin: Any=None) -> Array:
        """Return the differences between neighbours in the flattened array, between `to_begin` and `to_end`.

        >>> xp.ediff1d(xp.asarray([1, 4, 9]), to_begin=0).tolist()
        [0, 3, 5]
        """

    def einsum(self, *operands: Any, dtype: DType=None, optimize: builtins.bool | str=True) -> Array:
        """Sum products of elements as the subscripts say. Operands are always contracted in pairs, in a good order.

        They are converted to `dtype` first, so that int8 products can accumulate in int32.

        >>> xp.einsum("ij,j->i", xp.asarray([[1, 2], [3, 4]]), xp.asarray([1, 1])).tolist()
        [3, 7]
        """

    def empty(self, shape: ShapeLike, dtype: DType=None, *, device: Device=None) -> Array:
        """Return an array whose values are not set."""

    def empty_like(self, x: Array, /, dtype: DType=None, *, shape: ShapeLike=None, device: Device=None) -> Array:
        """Return an array like `x` whose values are not set."""

    def equal(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return `x1 == x2`."""

    def exp(self, x: Array, /) -> Array:
        """Return e to the power of each element."""

    def exp2(self, x: Array, /) -> Array:
        """Return 2 to the power of each element.

        >>> xp.exp2(xp.asarray([3.0, -1.0])).tolist()
        [8.0, 0.5]
        """

    def expand_dims(self, x: Array, /, axis: int | Sequence[int]=0) -> Array:
        """Insert axes of length 1 at these positions of the result."""

    def expm1(self, x: Array, /) -> Array:
        """Return `exp(x) - 1`, accurately near zero."""

    def extract(self, condition: Array, arr: Array, *, size: int | None=None, fill_value: Any=0) -> Array:
        """Return the elements for which `condition` holds, after flattening both.

        >>> x = xp.asarray([[1, 2], [3, 4]])
        >>> xp.extract(x > 1, x).tolist()
        [2, 3, 4]
        """

    def eye(self, n_rows: int, n_cols: int | None=None, /, k: int=0, dtype: DType=None, *, M: int | None=None, device: Device=None) -> Array:
        """Return a matrix with ones on diagonal `k` and zeros elsewhere. `M` is NumPy's name for `n_cols`."""

    def fabs(self, x: Array, /) -> Array:
        """Return the magnitudes of real numbers, as floats.

        >>> xp.fabs(xp.asarray([-2, 3])).tolist()
        [2.0, 3.0]
        """

    def fill_diagonal(self, a: Array, val: Array, wrap: builtins.bool=False, *, inplace: builtins.bool=True) -> Array:
        """Write `val`, repeated as needed, to the main diagonal. With `inplace=False`, return a new array instead.

        With `wrap`, the diagonal of a tall matrix starts again, after one row.

        >>> xp.fill_diagonal(xp.zeros((2, 2)), 5, inplace=False).tolist()
        [[5.0, 0.0], [0.0, 5.0]]
        """

    def finfo(self, type: DType | Array, /) -> FloatInfo:
        """Return the limits of a floating dtype, or of an array's."""

    def fix(self, x: Array, /) -> Array:
        """NumPy's name for `trunc`.

        >>> xp.fix(xp.asarray([2.7, -2.7])).tolist()
        [2.0, -2.0]
        """

    def flatnonzero(self, a: Array, *, size: int | None=None, fill_value: Any=None) -> Array:
        """Return the indices of the elements of the flattened array that are not zero.

        >>> xp.flatnonzero(xp.asarray([[0, 3], [4, 0]])).tolist()
        [1, 2]
        """

    def flip(self, x: Array, /, axis: Axes=None) -> Array:
        """Reverse the order of the elements along `axis`."""

    def fliplr(self, m: Array) -> Array:
        """Reverse the order of the columns.

        >>> xp.fliplr(xp.asarray([[1, 2]])).tolist()
        [[2, 1]]
        """

    def flipud(self, m: Array) -> Array:
        """Reverse the order of the rows.

        >>> xp.flipud(xp.asarray([[1], [2]])).tolist()
        [[2], [1]]
        """

    def float_power(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return `x1 ** x2`, computed in double precision.

        >>> xp.float_power(xp.asarray([2]), -1).tolist()
        [0.5]
        """

    def floor(self, x: Array, /) -> Array:
        """Round down to a whole number, keeping the dtype."""

    def floor_divide(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return `x1 // x2`. An integer divided by zero gives 0."""

    def fmax(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return the greater of each pair, ignoring NaN unless both are.

        >>> xp.fmax(xp.asarray([1.0, xp.nan]), 0.5).tolist()
        [1.0, 0.5]
        """

    def fmin(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return the lesser of each pair, ignoring NaN unless both are.

        >>> xp.fmin(xp.asarray([1.0, xp.nan]), 2.0).tolist()
        [1.0, 2.0]
        """

    def fmod(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return the remainder of a division that truncates, which has the sign of `x1`.

        >>> xp.fmod(xp.asarray([-7, 7]), 3).tolist()
        [-1, 1]
        """

    def frexp(self, x: Array, /) -> tuple[Array, Array]:
        """Return mantissas, of magnitudes from 0.5 to below 1, and the int32 exponents with which `ldexp` gives `x`.

        Zero, infinity and NaN are their own mantissas, with the exponent 0. So are subnormals, where those are flushed.

        >>> [part.tolist() for part in xp.frexp(xp.asarray([12.0, -0.25]))]
        [[0.75, -0.5], [4, -1]]
        """

    def from_dlpack(self, x: Any, /, *, device: Device=None, copy: builtins.bool | None=None) -> Array:
        """Import an array that supports DLPack, or any backend's array, sharing memory where that is safe.

        `copy=True` always copies, and `copy=False` raises a BufferError rather than copy.
        """

    def fromfunction(self, function: Callable[..., Any], shape: Sequence[int], *, dtype: DType=None, device: Device=None, **kwargs: Any) -> Any:
        """Call `function` once, with the indices along each axis as an array of `shape`; by default of floats.

        >>> xp.fromfunction(lambda i, j: 10 * i + j, (2, 2)).tolist()
        [[0.0, 1.0], [10.0, 11.0]]
        """

    def full(self, shape: ShapeLike, fill_value: Scalar | Array, dtype: DType=None, *, device: Device=None) -> Array:
        """Return an array filled with a number, or with an array that broadcasts to `shape`."""

    def full_like(self, x: Array, /, fill_value: Scalar | Array, dtype: DType=None, *, shape: ShapeLike=None, device: Device=None) -> Array:
        """Return `fill_value` with the shape, dtype and device of `x`."""

    def gcd(self, x1: Array | int, x2: Array | int, /) -> Array:
        """Return the greatest common divisors.

        >>> xp.gcd(xp.asarray([12, -9]), 6).tolist()
        [6, 3]
        """

    def geomspace(self, start: Array | Scalar, stop: Array | Scalar, num: int=50, endpoint: builtins.bool=True, dtype: DType=None, axis: int=0, *, device: Device=None) -> Array:
        """Return `num` values from `start` to `stop`, each a constant multiple of the one before.

        >>> xp.geomspace(1, 100, 3).tolist()
        [1.0, 10.0, 100.0]
        """

    def gradient(self, f: Array, *varargs: Any, axis: Axes=None, edge_order: int=1) -> Any:
        """Return the derivative along each axis by central differences, and by one-sided ones at the ends.

        `varargs` is one spacing for all axes, or for each a spacing or the coordinates of its samples.

        >>> xp.gradient(xp.asarray([1.0, 2.0, 4.0])).tolist()
        [1.0, 1.5, 2.0]
        """

    def greater(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return `x1 > x2`."""

    def greater_equal(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return `x1 >= x2`."""

    def hamming(self, M: int, *, dtype: DType=None, device: Device=None) -> Array:
        """Return the Hamming window of `M` points.

        >>> round(xp.hamming(5)[1].item(), 4)
        0.54
        """

    def hanning(self, M: int, *, dtype: DType=None, device: Device=None) -> Array:
        """Return the Hann window of `M` points.

        >>> round(xp.hanning(5)[1].item(), 4)
        0.5
        """

    def heaviside(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return 0 where `x1` is negative, 1 where it is positive, and `x2` where it is zero.

        >>> xp.heaviside(xp.asarray([-1.0, 0.0, 2.0]), 0.5).tolist()
        [0.0, 0.5, 1.0]
        """

    def histogram(self, a: Array, bins: int | str | Array=10, range: Sequence[float] | None=None, density: builtins.bool | None=None, weights: Array=None) -> tuple[Array, Array]:
        """Count the values in a number of equal bins, or between given edges. Return the counts and the edges.

        A bin includes its left edge, and the last one its right edge too. The number of bins may be left to an estimator,
        which cannot be compiled: "auto", "doane", "fd", "rice", "scott", "sqrt", "stone" or "sturges".
        Large integers are counted by their own values, even where the edges that come back are rounded to float32.

        >>> [part.tolist() for part in xp.histogram(xp.asarray([0.0, 1.0, 4.0]), 2)]
        [[2, 1], [0.0, 2.0, 4.0]]
        """

    def histogram2d(self, x: Array, y: Array, bins: Any=10, range: Any=None, density: builtins.bool | None=None, weights: Array=None) -> tuple[Array, Array, Array]:
        """Count the points `(x, y)` as `histogramdd` does. Return the counts, the edges for `x` and those for `y`.

        `bins` may also be three or more edges, which then serve both.

        >>> xp.histogram2d(xp.asarray([0.0, 1.0, 1.0]), xp.asarray([0.0, 1.0, 0.9]), 2)[0].tolist()
        [[1.0, 0.0], [0.0, 2.0]]
        """

    def histogram_bin_edges(self, a: Array, bins: int | str | Array=10, range: Sequence[float] | None=None, weights: Array=None) -> Array:
        """Return the edges that `histogram` would use.

        >>> xp.histogram_bin_edges(xp.asarray([0.0, 1.0, 2.0, 4.0]), "sqrt").tolist()
        [0.0, 2.0, 4.0]
        """

    def histogramdd(self, sample: Sequence[Array] | Array, bins: Any=10, range: Any=None, density: builtins.bool | None=None, weights: Array=None) -> tuple[Array, list[Array]]:
        """Count the rows of `sample` in a grid of bins. Return the counts, as floats, and the edges for each dimension.

        `bins` is one number, or a number or edges for each dimension. `range` has two ends, or None, for each.

        >>> xp.histogramdd(xp.asarray([[0.0, 0.0], [1.0, 1.0], [1.0, 0.9]]), 2)[0].tolist()
        [[1.0, 0.0], [0.0, 2.0]]
        """

    def hsplit(self, ary: Array, indices_or_sections: _Cuts) -> list[Array]:
        """Split along the second axis, or along the only one.

        >>> [part.tolist() for part in xp.hsplit(xp.asarray([[1, 2]]), 2)]
        [[[1]], [[2]]]
        """

    def hstack(self, tup: Sequence[Array], *, dtype: DType=None) -> Array:
        """Join along the second axis, or along the only one.

        >>> xp.hstack([xp.asarray([1]), xp.asarray([2, 3])]).tolist()
        [1, 2, 3]
        """

    def hypot(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return `sqrt(x1**2 + x2**2)` without overflow on the way."""

    def i0(self, x: Array) -> Array:
        """Return the modified Bessel function of the first kind and order 0.

        >>> round(xp.i0(xp.asarray(1.0)).item(), 4)
        1.2661
        """

    def identity(self, n: int, dtype: DType=None, *, device: Device=None) -> Array:
        """Return the identity matrix.

        >>> xp.identity(2).tolist()
        [[1.0, 0.0], [0.0, 1.0]]
        """

    def iinfo(self, type: DType | Array, /) -> IntegerInfo:
        """Return the limits of an integer dtype, or of an array's."""

    def imag(self, x: Array, /) -> Array:
        """Return the imaginary part, which is zero for real arrays."""

    def indices(self, dimensions: Sequence[int], dtype: DType=None, sparse: builtins.bool=False, *, device: Device=None) -> Any:
        """Return the index along each axis of every element of a grid, stacked; by default as integers.

        With `sparse`, return a tuple of arrays that broadcast to those.

        >>> xp.indices((2, 2)).tolist()
        [[[0, 0], [1, 1]], [[0, 1], [0, 1]]]
        """

    def inner(self, a: Array, b: Array, /) -> Array:
        """Sum products over the last axes of both arrays.

        >>> xp.inner(xp.asarray([[1, 2]]), xp.asarray([[3, 4]])).tolist()
        [[11]]
        """

    def insert(self, arr: Array, obj: Any, values: Array, axis: int | None=None) -> Array:
        """Insert `values`, in the dtype of `arr`, before the given positions along `axis`.

        >>> xp.insert(xp.asarray([1, 2, 3]), [1, 3], [8, 9]).tolist()
        [1, 8, 2, 3, 9]
        """

    def interp(self, x: Array, xp: Array, fp: Array, left: Scalar | None=None, right: Scalar | None=None, period: float | None=None) -> Array:
        """Interpolate linearly between the values `fp` at the rising points `xp`. Outside them, give `left` and `right`.

        >>> xp.interp(xp.asarray([0.5, 9.0]), xp.asarray([0.0, 1.0]), xp.asarray([0.0, 10.0])).tolist()
        [5.0, 10.0]
        """

    def intersect1d(self, ar1: Array, ar2: Array, assume_unique: builtins.bool=False, return_indices: builtins.bool=False, *, size: int | None=None, fill_value: Any=None) -> Any:
        """Return the sorted values that are in both arrays, and with `return_indices` where each first occurs in them.

        >>> xp.intersect1d(xp.asarray([3, 1]), xp.asarray([2, 3])).tolist()
        [3]
        """

    def invert(self, x: Array, /) -> Array:
        """NumPy's name for `bitwise_invert`.

        >>> xp.invert(xp.asarray([5])).tolist()
        [-6]
        """

    def isclose(self, a: Array, b: Array, rtol: float=1e-05, atol: float=1e-08, equal_nan: builtins.bool=False) -> Array:
        """Test `abs(a - b) <= atol + rtol * abs(b)`. An infinity is close only to itself.

        >>> xp.isclose(xp.asarray([1.0, 2.0]), xp.asarray([1.000001, 2.1])).tolist()
        [True, False]
        """

    def iscomplex(self, x: Array) -> Array:
        """Test for an imaginary part other than zero.

        >>> xp.iscomplex(xp.asarray([1 + 0j, 1j])).tolist()
        [False, True]
        """

    def iscomplexobj(self, x: Any) -> builtins.bool:
        """Whether the dtype is complex, whatever the values.

        >>> xp.iscomplexobj(xp.asarray([1 + 0j]))
        True
        """

    def isdtype(self, dtype: DType, kind: DType | str | tuple[DType | str, ...]) -> builtins.bool:
        """Whether `dtype` is `kind`: a dtype, a category such as "real floating", or any of a tuple of them."""

    def isfinite(self, x: Array, /) -> Array:
        """Test for elements that are neither infinite nor NaN."""

    def isin(self, x1: Array | Scalar, x2: Array | Scalar, /, assume_unique: builtins.bool=False, invert: builtins.bool=False, *, kind: str | None=None) -> Array:
        """Test whether each element of `x1` is among those of `x2`. `assume_unique` and `kind` change nothing."""

    def isinf(self, x: Array, /) -> Array:
        """Test for infinite elements."""

    def isnan(self, x: Array, /) -> Array:
        """Test for NaN."""

    def isneginf(self, x: Array) -> Array:
        """Test for negative infinity.

        >>> xp.isneginf(xp.asarray([-xp.inf, xp.inf])).tolist()
        [True, False]
        """

    def isposinf(self, x: Array) -> Array:
        """Test for positive infinity.

        >>> xp.isposinf(xp.asarray([-xp.inf, xp.inf])).tolist()
        [False, True]
        """

    def isreal(self, x: Array) -> Array:
        """Test for an imaginary part of zero.

        >>> xp.isreal(xp.asarray([1 + 0j, 1j])).tolist()
        [True, False]
        """

    def isrealobj(self, x: Any) -> builtins.bool:
        """Whether the dtype is not complex, whatever the values.

        >>> xp.isrealobj(xp.asarray([1 + 0j]))
        False
        """

    def isscalar(self, element: Any) -> builtins.bool:
        """Whether `element` is a scalar of Python or NumPy. A 0-d array is none: test `ndim(x) == 0` to include those.

        >>> xp.isscalar(2.5), xp.isscalar(xp.asarray(2.5))
        (True, False)
        """

    def issubdtype(self, arg1: DType, arg2: DType) -> builtins.bool:
        """Whether `arg1` is the dtype `arg2`, or falls under it if that is an abstract type such as `numpy.floating`.

        >>> import numpy
        >>> xp.issubdtype(xp.float32, numpy.floating), xp.issubdtype(xp.float32, xp.float64)
        (True, False)
        """

    def ix_(self, *args: Array) -> tuple[Array, ...]:
        """Give each vector of indices an axis of its own, so that together they select every combination.

        A mask stands for the indices at which it holds, so with one it exports, and does not compile.

        >>> [index.tolist() for index in xp.ix_([0, 2], [False, True])]
        [[[0], [2]], [[1]]]
        """

    def kaiser(self, M: int, beta: float | Array, *, dtype: DType=None, device: Device=None) -> Array:
        """Return the Kaiser window of `M` points, which narrows as `beta` grows.

        >>> xp.kaiser(3, 0).tolist()
        [1.0, 1.0, 1.0]
        """

    def kron(self, a: Array, b: Array) -> Array:
        """Return the Kronecker product: a copy of `b` for each element of `a`, scaled by it.

        >>> xp.kron(xp.asarray([1, 10]), xp.asarray([1, 2])).tolist()
        [1, 2, 10, 20]
        """

    def lazy_apply(self, func: Callable[..., Any], *args: Any, shape: Any=None, dtype: Any=None, as_numpy: builtins.bool=False, **kwargs: Any) -> Any:
        """Call `func(*args, **kwargs)`, which needs values, once the arrays among `args` have them.

        `shape` and `dtype` declare its result, or are sequences for several. By default they are those to which the
        arguments broadcast and promote. With `as_numpy`, it gets NumPy's arrays. It must have no side effects.

        JAX's transformations, `tf.function` and Dask call it back, and `torch.compile` breaks its graph there.
        Elsewhere `xp_keras.jit` runs the whole function uncompiled, and `vmap` and `export` raise.

        >>> xp.lazy_apply(lambda v: v[::-1].copy(), xp.asarray([1, 2]), as_numpy=True).tolist()
        [2, 1]
        """

    def lcm(self, x1: Array | int, x2: Array | int, /) -> Array:
        """Return the least common multiples.

        >>> xp.lcm(xp.asarray([4, -9]), 6).tolist()
        [12, 18]
        """

    def ldexp(self, x1: Array | Scalar, x2: Array | int, /) -> Array:
        """Return `x1 * 2**x2` for integer `x2`, also where the power alone would overflow.

        >>> xp.ldexp(xp.asarray([1.5]), 3).tolist()
        [12.0]
        """

    def left_shift(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """NumPy's name for `bitwise_left_shift`.

        >>> xp.left_shift(xp.asarray([3]), 2).tolist()
        [12]
        """

    def less(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return `x1 < x2`."""

    def less_equal(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return `x1 <= x2`."""

    def lexsort(self, keys: Sequence[Array] | Array, axis: int=-1) -> Array:
        """Return the indices that sort by the last key, then by the one before it, and so on.

        >>> xp.lexsort((xp.asarray([2, 1, 0]), xp.asarray([0, 0, 1]))).tolist()
        [1, 0, 2]
        """

    def lfilter(self, b: Array, a: Array, x: Array, axis: int=-1, zi: Array=None) -> Any:
        """Filter `x` along an axis, so that `a[0]*y[n] + a[1]*y[n-1] + ... = b[0]*x[n] + b[1]*x[n-1] + ...`.

        With `zi`, the filter's delays at the start, it returns the pair of `y` and the delays at the end. Coefficients that
        are lists keep double precision for a float32 signal.

        >>> xp.lfilter([1.0], [1.0, -0.5], xp.asarray([4.0, 0.0, 0.0])).tolist()
        [4.0, 2.0, 1.0]
        """

    def linspace(self, start: Scalar | Array, stop: Scalar | Array, num: int=50, endpoint: builtins.bool=True, retstep: builtins.bool=False, dtype: DType=None, axis: int=0, *, device: Device=None) -> Array:
        """Return `num` evenly spaced values from `start` to `stop`, and with `retstep` their spacing too.

        Array endpoints give one sequence for each of their elements, along `axis`.
        """

    def log(self, x: Array, /) -> Array:
        """Return the natural logarithm of each element."""

    def log10(self, x: Array, /) -> Array:
        """Return the base-10 logarithm of each element."""

    def log1p(self, x: Array, /) -> Array:
        """Return `log(1 + x)`, accurately near zero."""

    def log2(self, x: Array, /) -> Array:
        """Return the base-2 logarithm of each element."""

    def logaddexp(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return `log(exp(x1) + exp(x2))` without overflow on the way."""

    def logaddexp2(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return `log2(2**x1 + 2**x2)` without overflow on the way.

        >>> round(xp.logaddexp2(xp.asarray(200.0), 200.0).item(), 3)
        201.0
        """

    def logical_and(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Test whether both elements are true."""

    def logical_not(self, x: Array, /) -> Array:
        """Return the opposite of each element's truth value."""

    def logical_or(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Test whether either element is true."""

    def logical_xor(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Test whether exactly one element is true."""

    def logspace(self, start: Array | Scalar, stop: Array | Scalar, num: int=50, endpoint: builtins.bool=True, base: Array | float=10.0, dtype: DType=None, axis: int=0, *, device: Device=None) -> Array:
        """Return `base` to the power of `linspace(start, stop, num)`.

        >>> xp.logspace(0, 3, 4, base=2).tolist()
        [1.0, 2.0, 4.0, 8.0]
        """

    def map_coordinates(self, input: Array, coordinates: Array, *, order: int, mode: str='constant', cval: Scalar=0.0) -> Array:
        """Read `input` at fractional indices: the nearest element with `order=0`, and linearly with `order=1`.

        `coordinates` has a row for each axis. The modes are SciPy's. "constant" gives `cval` beyond the first and the last
        element, and "grid-constant" fades into it. The others are "nearest", "reflect", "mirror", "wrap" and "grid-wrap".

        >>> xp.map_coordinates(xp.asarray([0.0, 10.0]), xp.asarray([[0.25, 2.0]]), order=1).tolist()
        [2.5, 0.0]
        """

    def mask_indices(self, n: int, mask_func: Callable[..., Any], k: int=0, *, device: Device=None) -> tuple[Array, ...]:
        """Return the indices of the elements that `mask_func(ones, k)` leaves in an `n` by `n` matrix of ones.

        >>> [index.tolist() for index in xp.mask_indices(3, xp.triu, 1)]
        [[0, 0, 1], [1, 2, 2]]
        """

    def matmul(self, x1: Array, x2: Array, /, *, dtype: DType=None) -> Array:
        """Return the matrix product, over any leading axes.

        The operands are converted to `dtype` first, so that int8 products can accumulate in int32.
        """

    def matrix_transpose(self, x: Array, /) -> Array:
        """Swap the last two axes."""

    def matvec(self, x1: Array, x2: Array, /) -> Array:
        """Multiply the matrices in the last two axes of `x1` by the vectors in the last axis of `x2`.

        >>> xp.matvec(xp.asarray([[1, 2], [3, 4]]), xp.asarray([[1, 0], [1, 1]])).tolist()
        [[1, 3], [3, 7]]
        """

    def max(self, x: Array, /, axis: Axes=None, *, keepdims: builtins.bool=False, initial: Scalar | None=None, where: Array=None) -> Array:
        """Return the greatest element along `axis`. NaN propagates."""

    def maximum(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return the greater of each pair. NaN propagates."""

    def mean(self, x: Array, /, axis: Axes=None, dtype: DType=None, *, keepdims: builtins.bool=False, where: Array=None) -> Array:
        """Return the arithmetic mean along `axis`, which is NaN for no elements."""

    def median(self, a: Array, axis: Axes=None, *, overwrite_input: builtins.bool=False, keepdims: builtins.bool=False) -> Array:
        """Return the middle value, or the mean of the middle two. NaN propagates, and `a` is never overwritten.

        >>> xp.median(xp.asarray([4, 1, 3, 2])).item()
        2.5
        """

    def meshgrid(self, *arrays: Array, indexing: str='xy', sparse: builtins.bool=False) -> tuple[Array, ...]:
        """Return coordinate grids. With "xy" the first two axes are swapped, as for an image."""

    def min(self, x: Array, /, axis: Axes=None, *, keepdims: builtins.bool=False, initial: Scalar | None=None, where: Array=None) -> Array:
        """Return the least element along `axis`. NaN propagates."""

    def minimum(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return the lesser of each pair. NaN propagates."""

    def mod(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """NumPy's name for `remainder`.

        >>> xp.mod(xp.asarray([-7]), 3).tolist()
        [2]
        """

    def modf(self, x: Array, /) -> tuple[Array, Array]:
        """Return the fractional and the whole parts, both with the sign of `x`.

        >>> [part.tolist() for part in xp.modf(xp.asarray([2.5, -0.25]))]
        [[0.5, -0.25], [2.0, -0.0]]
        """

    def moveaxis(self, x: Array, /, source: int | Sequence[int], destination: int | Sequence[int]) -> Array:
        """Move axes to new positions, keeping the order of the others."""

    def multiply(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return `x1 * x2`."""

    def nan_to_num(self, x: Array, copy: builtins.bool=True, nan: float=0.0, posinf: float | None=None, neginf: float | None=None, *, fill_value: Any=None) -> Array:
        """Replace NaN by `nan`, and infinities by `posinf` and `neginf` or else by the extreme finite values.

        `fill_value` is array-api-extra's name for `nan`.

        >>> xp.nan_to_num(xp.asarray([xp.nan, xp.inf]), posinf=9.0).tolist()
        [0.0, 9.0]
        """

    def nanargmax(self, a: Array, axis: int | None=None, *, keepdims: builtins.bool=False) -> Array:
        """Return the index of the greatest element that is not NaN. A slice of only NaN raises, unless traced.

        >>> xp.nanargmax(xp.asarray([1.0, xp.nan, 2.0])).item()
        2
        """

    def nanargmin(self, a: Array, axis: int | None=None, *, keepdims: builtins.bool=False) -> Array:
        """Return the index of the least element that is not NaN. A slice of only NaN raises, unless traced.

        >>> xp.nanargmin(xp.asarray([xp.nan, 1.0, 2.0])).item()
        1
        """

    def nancumprod(self, a: Array, axis: int | None=None, dtype: DType=None) -> Array:
        """Return the running products, counting NaN as 1.

        >>> xp.nancumprod(xp.asarray([3.0, xp.nan, 2.0])).tolist()
        [3.0, 3.0, 6.0]
        """

    def nancumsum(self, a: Array, axis: int | None=None, dtype: DType=None) -> Array:
        """Return the running totals, counting NaN as 0.

        >>> xp.nancumsum(xp.asarray([1.0, xp.nan, 2.0])).tolist()
        [1.0, 1.0, 3.0]
        """

    def nanmax(self, a: Array, axis: Axes=None, *, keepdims: builtins.bool=False, initial: Scalar | None=None, where: Array=None) -> Array:
        """Return the greatest element that is not NaN, or NaN if there is none.

        >>> xp.nanmax(xp.asarray([1.0, xp.nan, 2.0])).item()
        2.0
        """

    def nanmean(self, a: Array, axis: Axes=None, dtype: DType=None, *, keepdims: builtins.bool=False, where: Array=None) -> Array:
        """Return the mean of the elements that are not NaN.

        >>> xp.nanmean(xp.asarray([1.0, xp.nan, 2.0])).item()
        1.5
        """

    def nanmedian(self, a: Array, axis: Axes=None, *, overwrite_input: builtins.bool=False, keepdims: builtins.bool=False) -> Array:
        """Return the median of the elements that are not NaN.

        >>> xp.nanmedian(xp.asarray([4.0, xp.nan, 1.0])).item()
        2.5
        """

    def nanmin(self, a: Array, axis: Axes=None, *, keepdims: builtins.bool=False, initial: Scalar | None=None, where: Array=None) -> Array:
        """Return the least element that is not NaN, or NaN if there is none.

        >>> xp.nanmin(xp.asarray([1.0, xp.nan, 2.0])).item()
        1.0
        """

    def nanpercentile(self, a: Array, q: Any, axis: Axes=None, *, overwrite_input: builtins.bool=False, method: str='linear', keepdims: builtins.bool=False, weights: Array=None) -> Array:
        """Like `nanquantile`, with `q` between 0 and 100.

        >>> xp.nanpercentile(xp.asarray([0.0, xp.nan, 20.0]), 25).item()
        5.0
        """

    def nanprod(self, a: Array, axis: Axes=None, dtype: DType=None, *, keepdims: builtins.bool=False, initial: Scalar | None=None, where: Array=None) -> Array:
        """Return the product along `axis`, counting NaN as 1.

        >>> xp.nanprod(xp.asarray([3.0, xp.nan, 2.0])).item()
        6.0
        """

    def nanquantile(self, a: Array, q: Any, axis: Axes=None, *, overwrite_input: builtins.bool=False, method: str='linear', keepdims: builtins.bool=False, weights: Array=None) -> Array:
        """Return the quantiles of the elements that are not NaN.

        >>> xp.nanquantile(xp.asarray([0.0, xp.nan, 20.0]), 0.25).item()
        5.0
        """

    def nanstd(self, a: Array, axis: Axes=None, dtype: DType=None, *, ddof: float=0, keepdims: builtins.bool=False, where: Array=None, mean: Array=None, correction: float=0) -> Array:
        """Return the standard deviation of the elements that are not NaN: the square root of `nanvar`.

        >>> xp.nanstd(xp.asarray([1.0, xp.nan, 2.0])).item()
        0.5
        """

    def nansum(self, a: Array, axis: Axes=None, dtype: DType=None, *, keepdims: builtins.bool=False, initial: Scalar | None=None, where: Array=None) -> Array:
        """Return the sum along `axis`, counting NaN as 0.

        >>> xp.nansum(xp.asarray([1.0, xp.nan, 2.0])).item()
        3.0
        """

    def nanvar(self, a: Array, axis: Axes=None, dtype: DType=None, *, ddof: float=0, keepdims: builtins.bool=False, where: Array=None, mean: Array=None, correction: float=0) -> Array:
        """Return the variance of the elements that are not NaN, dividing by their number less `ddof`.

        >>> xp.nanvar(xp.asarray([1.0, xp.nan, 2.0])).item()
        0.25
        """

    def ndim(self, a: Array) -> int:
        """Return the number of axes.

        >>> xp.ndim(xp.zeros((2, 3)))
        2
        """

    def negative(self, x: Array, /) -> Array:
        """Return `-x`."""

    def nextafter(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return the float next to `x1` in the direction of `x2`, in the operands' own precision.

        >>> xp.nextafter(xp.asarray(1.0, dtype=xp.float32), 2.0).item() == 1 + 2**-23
        True
        """

    def nonzero(self, x: Array, /, *, size: int | None=None, fill_value: Any=None) -> tuple[Array, ...]:
        """Return the indices of the elements that are not zero, an array for each axis.

        With `size`, there are so many whatever the values, and the call compiles. The rest are cut off, or the missing
        ones are `fill_value`: by default 0, and else one number, or a tuple with one for each axis.
        """

    def not_equal(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return `x1 != x2`."""

    def nunique(self, x: Array, /) -> Array:
        """Return how many distinct values there are, as a 0-d array. Each NaN counts. Unlike `unique`, it compiles.

        >>> xp.nunique(xp.asarray([[3, 1], [3, 3]])).item()
        2
        """

    def one_hot(self, x: Array, num_classes: int, *, dtype: DType=None, axis: int=-1) -> Array:
        """Add an axis of length `num_classes`, with 1 at the position that each integer names, and 0 elsewhere.

        An integer that is negative or too large gives only zeros. The dtype is the default float, unless one is given.

        >>> xp.one_hot(xp.asarray([2, 0, -1]), 3).tolist()
        [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0], [0.0, 0.0, 0.0]]
        """

    def ones(self, shape: ShapeLike, dtype: DType=None, *, device: Device=None) -> Array:
        """Return an array of ones."""

    def ones_like(self, x: Array, /, dtype: DType=None, *, shape: ShapeLike=None, device: Device=None) -> Array:
        """Return ones with the shape, dtype and device of `x`."""

    def outer(self, a: Array, b: Array) -> Array:
        """Return the outer product of the flattened arrays.

        >>> xp.outer(xp.asarray([1, 2]), xp.asarray([3, 4])).tolist()
        [[3, 4], [6, 8]]
        """

    def packbits(self, a: Array, /, axis: int | None=None, bitorder: str='big') -> Array:
        """Pack the truth values along `axis` into uint8, eight to each, with zeros after the last.

        >>> xp.packbits(xp.asarray([1, 0, 1])).tolist()
        [160]
        """

    def pad(self, array: Array, pad_width: Any, mode: str='constant', *, constant_values: Any=None, end_values: Any=None, reflect_type: str | None=None, stat_length: Any=None) -> Array:
        """Extend each axis, by any width, in one of NumPy's modes.

        >>> xp.pad(xp.asarray([1, 2, 3]), (2, 1), mode="reflect").tolist()
        [3, 2, 1, 2, 3, 2]
        """

    def partition(self, a: Array, kth: int | Sequence[int], axis: int | None=-1, kind: str='introselect') -> Array:
        """Put the `kth` element where a sort would, with none greater before it and none less after.

        >>> xp.partition(xp.asarray([7, 1, 5, 3]), 1)[1].item()
        3
        """

    def percentile(self, a: Array, q: Any, axis: Axes=None, *, overwrite_input: builtins.bool=False, method: str='linear', keepdims: builtins.bool=False, weights: Array=None) -> Array:
        """Like `quantile`, with `q` between 0 and 100.

        >>> xp.percentile(xp.asarray([0.0, 10.0, 20.0]), 25).item()
        5.0
        """

    def permute_dims(self, x: Array, /, axes: Sequence[int] | None=None) -> Array:
        """Reorder the axes; by default, reverse them."""

    def piecewise(self, x: Array, condlist: Any, funclist: Sequence[Any], *args: Any, **kw: Any) -> Array:
        """Give the elements for which a condition holds a number, or what a function makes of them, in the dtype of `x`.

        The last condition that holds counts. An extra entry of `funclist` serves where none does, and else 0.
        A function gets only its own elements, so it exports, and does not compile; `select` does both.

        >>> x = xp.asarray([-2, 0, 3])
        >>> xp.piecewise(x, [x < 0, x > 0], [xp.negative, lambda v: v * v, 7]).tolist()
        [2, 7, 9]
        """

    def place(self, arr: Array, mask: Array, vals: Array, *, inplace: builtins.bool=True) -> Array:
        """Where `mask` holds, write `vals` one after another, repeated as needed.

        With `inplace=False`, return a new array instead.

        >>> xp.place(xp.arange(4), xp.arange(4) > 0, [8, 9], inplace=False).tolist()
        [0, 8, 9, 8]
        """

    def poly(self, seq_of_zeros: Array) -> Array:
        """Return the polynomial with these roots and a leading 1, or the characteristic polynomial of a matrix.

        It is real if the complex roots come in conjugate pairs, so complex input cannot be traced.

        >>> xp.poly(xp.asarray([2, 3])).tolist()
        [1.0, -5.0, 6.0]
        """

    def polyadd(self, a1: Array, a2: Array) -> Array:
        """Return the sum of two polynomials.

        >>> xp.polyadd(xp.asarray([1, 2, 3]), xp.asarray([10, 20])).tolist()
        [1, 12, 23]
        """

    def polyder(self, p: Array, m: int=1) -> Array:
        """Return derivative `m` of a polynomial.

        >>> xp.polyder(xp.asarray([1, 5, 7])).tolist()
        [2, 5]
        """

    def polydiv(self, u: Array, v: Array) -> tuple[Array, Array]:
        """Return the quotient and the remainder of two polynomials. The remainder loses leading terms up to 1e-8.

        >>> [part.tolist() for part in xp.polydiv(xp.asarray([1, 0, -3]), xp.asarray([1, -2]))]
        [[1.0, 2.0], [1.0]]
        """

    def polyfit(self, x: Array, y: Array, deg: int, rcond: float | None=None, full: builtins.bool=False, w: Array=None, cov: builtins.bool | str=False) -> Any:
        """Return the polynomial of degree `deg` that fits `y`, or each of its columns, at `x` by least squares.

        `w` weighs each error before it is squared. With `full`, also return the last three results of `linalg.lstsq` and
        `rcond`; or else with `cov`, the covariance of the coefficients, scaled by the residuals unless it is "unscaled".

        >>> [round(term, 3) for term in xp.polyfit(xp.asarray([0, 1, 2]), xp.asarray([1, 3, 5]), 1).tolist()]
        [2.0, 1.0]
        """

    def polyint(self, p: Array, m: int=1, k: Array=None) -> Array:
        """Integrate a polynomial `m` times. `k` is the constant of each integration, or of all; by default 0.

        >>> xp.polyint(xp.asarray([2, 5]), k=7).tolist()
        [1.0, 5.0, 7.0]
        """

    def polymul(self, a1: Array, a2: Array) -> Array:
        """Return the product of two polynomials, without their leading zeros. `convolve` keeps those, and compiles.

        >>> xp.polymul(xp.asarray([0, 1, 2]), xp.asarray([1, -2])).tolist()
        [1, 0, -4]
        """

    def polysub(self, a1: Array, a2: Array) -> Array:
        """Return the difference of two polynomials.

        >>> xp.polysub(xp.asarray([1, 2, 3]), xp.asarray([10, 20])).tolist()
        [1, -8, -17]
        """

    def polyval(self, p: Array, x: Array | Scalar) -> Array:
        """Evaluate the polynomial whose coefficients are `p`, highest power first.

        >>> xp.polyval(xp.asarray([2, 0, 1]), xp.asarray([3])).tolist()
        [19]
        """

    def positive(self, x: Array, /) -> Array:
        """Return `+x`, a copy."""

    def pow(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return `x1 ** x2`. Integers take no negative exponent."""

    def power(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """NumPy's name for `pow`.

        >>> xp.power(xp.asarray([2]), 5).tolist()
        [32]
        """

    def prod(self, x: Array, /, axis: Axes=None, dtype: DType=None, *, keepdims: builtins.bool=False, initial: Scalar | None=None, where: Array=None) -> Array:
        """Multiply the elements along `axis`. Small integers are multiplied in the default integer dtype."""

    def promote_types(self, type1: DType, type2: DType, /) -> DType:
        """Return the dtype in which arrays of these two meet.

        >>> xp.promote_types(xp.int8, xp.uint8) == xp.int16
        True
        """

    def ptp(self, a: Array, axis: Axes=None, *, keepdims: builtins.bool=False) -> Array:
        """Return the range of the values, maximum minus minimum, along `axis`.

        NaN propagates. Integers keep their dtype, so a wide range can wrap, as in NumPy.

        >>> xp.ptp(xp.asarray([4, 9, 2])).item()
        7
        """

    def put(self, a: Array, ind: Array, v: Array, mode: str='raise', *, inplace: builtins.bool=True) -> Array:
        """Write `v`, repeated as needed, at the flat indices `ind`. With `inplace=False`, return a new array instead.

        For an index out of bounds, `mode` says whether to "raise", "wrap" or "clip". Of repeated indices, the last counts.

        >>> xp.put(xp.arange(4), [0, -1], [8, 9], inplace=False).tolist()
        [8, 1, 2, 9]
        """

    def put_along_axis(self, arr: Array, indices: Array, values: Array, axis: int | None, *, inplace: builtins.bool=True) -> Array:
        """Write `values` where `take_along_axis` would read. With `inplace=False`, return a new array instead.

        >>> xp.put_along_axis(xp.zeros((2, 2)), xp.asarray([[1], [0]]), 5, 1, inplace=False).tolist()
        [[0.0, 5.0], [5.0, 0.0]]
        """

    def putmask(self, a: Array, /, mask: Array, values: Array, *, inplace: builtins.bool=True) -> Array:
        """Where `mask` holds, write what `values`, repeated to the size of `a`, has in the same place.

        With `inplace=False`, return a new array instead.

        >>> xp.putmask(xp.arange(4), xp.arange(4) > 0, [8, 9], inplace=False).tolist()
        [0, 9, 8, 9]
        """

    def quantile(self, a: Array, q: Any, axis: Axes=None, *, overwrite_input: builtins.bool=False, method: str='linear', keepdims: builtins.bool=False, weights: Array=None) -> Array:
        """Return the quantiles `q`, between 0 and 1, by any of NumPy's methods. The axes of `q` come first.

        >>> xp.quantile(xp.asarray([0.0, 10.0, 20.0]), [0.25, 1.0]).tolist()
        [5.0, 20.0]
        """

    def rad2deg(self, x: Array, /) -> Array:
        """Convert radians to degrees.

        >>> round(xp.rad2deg(xp.asarray(xp.pi)).item())
        180
        """

    def radians(self, x: Array, /) -> Array:
        """NumPy's name for `deg2rad`.

        >>> xp.radians(xp.asarray([0.0])).tolist()
        [0.0]
        """

    def ravel(self, a: Array) -> Array:
        """Return the elements in one dimension, row by row.

        >>> xp.ravel(xp.asarray([[1, 2], [3, 4]])).tolist()
        [1, 2, 3, 4]
        """

    def ravel_multi_index(self, multi_index: Sequence[Array], dims: Sequence[int], mode: str | Sequence[str]='raise') -> Array:
        """Turn an array of indices for each axis into indices into the flattened array.

        For an index out of bounds, `mode` says whether to "raise", "wrap" or "clip".

        >>> xp.ravel_multi_index((xp.asarray([0, 1]), xp.asarray([1, 2])), (2, 3)).tolist()
        [1, 5]
        """

    def real(self, x: Array, /) -> Array:
        """Return the real part."""

    def real_if_close(self, a: Array, tol: float=100) -> Array:
        """Return the real part if every imaginary part is below `tol`, and else `a`. A `tol` above 1 counts in epsilons.

        >>> xp.real_if_close(xp.asarray([2 + 1e-20j])).tolist()
        [2.0]
        """

    def reciprocal(self, x: Array, /) -> Array:
        """Return `1 / x`. Integers give floats."""

    def remainder(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return `x1 % x2`, which has the sign of `x2`. An integer modulo zero gives 0."""

    def repeat(self, x: Array, /, repeats: Array, axis: int | None=None, *, size: int | None=None, fill_value: Any=None) -> Array:
        """Repeat each element along `axis`, or of the flattened array, by one count or by one for each.

        With `size`, the axis gets that length whatever the counts, and the call compiles. The rest is cut off, or what is
        missing is `fill_value`, by default the last element.
        """

    def reshape(self, x: Array, /, shape: ShapeLike, *, copy: builtins.bool | None=None) -> Array:
        """Give the elements a new shape, in which one length may be -1.

        With `copy=False`, writes to the result reach `x`, or a ValueError says that they cannot.
        """

    def resize(self, a: Array, new_shape: ShapeLike) -> Array:
        """Return a new array of `new_shape`, filled by going round the elements of `a`; with zeros if there are none.

        >>> xp.resize(xp.asarray([1, 2, 3]), (2, 2)).tolist()
        [[1, 2], [3, 1]]
        """

    def result_type(self, *arrays_and_dtypes: Any) -> DType:
        """Return the dtype to which arrays, dtypes and Python scalars promote."""

    def right_shift(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """NumPy's name for `bitwise_right_shift`.

        >>> xp.right_shift(xp.asarray([12]), 2).tolist()
        [3]
        """

    def rint(self, x: Array, /) -> Array:
        """Round to whole numbers, halves to even, as floats.

        >>> xp.rint(xp.asarray([0.5, 1.5, -2.7])).tolist()
        [0.0, 2.0, -3.0]
        """

    def roll(self, x: Array, /, shift: int | Sequence[int], axis: Axes=None) -> Array:
        """Shift elements along `axis`, or through the flattened array, wrapping around."""

    def rollaxis(self, a: Array, axis: int, start: int=0) -> Array:
        """Move `axis` to just before the one that is now at `start`.

        >>> tuple(xp.rollaxis(xp.ones((2, 3, 4)), 2).shape)
        (4, 2, 3)
        """

    def roots(self, p: Array) -> Array:
        """Return the roots of a polynomial, in no set order. They are real if the coefficients and all of them are.

        >>> [round(root, 4) for root in sorted(xp.roots(xp.asarray([1, -5, 6])).tolist())]
        [2.0, 3.0]
        """

    def rot90(self, m: Array, k: int=1, axes: Sequence[int]=(0, 1)) -> Array:
        """Rotate by `k` quarter turns, from the first of `axes` towards the second.

        >>> xp.rot90(xp.asarray([[1, 2], [3, 4]])).tolist()
        [[2, 4], [1, 3]]
        """

    def round(self, x: Array, /, decimals: int=0) -> Array:
        """Round to `decimals` places, halves to even, keeping the dtype."""

    def searchsorted(self, x1: Array, x2: Array | Scalar, /, side: str='left', sorter: Array=None) -> Array:
        """Return where to insert each of `x2` into the ascending `x1`, or into `x1[sorter]`.

        With more axes than one, each row of `x1` is searched for the values in that row of `x2`. The other axes broadcast.
        Integers and floats compare by their true values, also where the floats' dtype cannot hold the integers.
        """

    def segment_max(self, data: Array, segment_ids: Array, num_segments: int) -> Array:
        """Return the maximum of the rows of `data` that have each id below `num_segments`. Other rows are dropped.

        An id that no row has gets -inf, or the least integer. NaN propagates, and ties share a gradient equally.

        >>> xp.segment_max(xp.asarray([1.0, 2.0, 3.0]), xp.asarray([2, 0, 2]), 3).tolist()
        [2.0, -inf, 3.0]
        """

    def segment_min(self, data: Array, segment_ids: Array, num_segments: int) -> Array:
        """Return the minimum of the rows of `data` that have each id below `num_segments`. Other rows are dropped.

        An id that no row has gets inf, or the greatest integer. NaN propagates, and ties share a gradient equally.

        >>> xp.segment_min(xp.asarray([1.0, 2.0, 3.0]), xp.asarray([2, 0, 2]), 3).tolist()
        [2.0, inf, 1.0]
        """

    def segment_sum(self, data: Array, segment_ids: Array, num_segments: int) -> Array:
        """Add up the rows of `data` that have each id below `num_segments`. Rows with other ids are dropped.

        The result has the dtype of the data, and 0 for an id that no row has. A long sum of floats keeps its digits.

        >>> xp.segment_sum(xp.asarray([1, 2, 3, 4]), xp.asarray([2, 0, 2, -1]), 3).tolist()
        [2, 0, 4]
        """

    def select(self, condlist: Sequence[Array], choicelist: Sequence[Array], default: Array | Scalar=0) -> Array:
        """Choose from the first of `choicelist` whose condition holds, or else `default`.

        >>> x = xp.arange(4)
        >>> xp.select([x < 1, x > 2], [x + 10, x + 20], -1).tolist()
        [10, -1, -1, 23]
        """

    def setdiff1d(self, ar1: Array, ar2: Array, assume_unique: builtins.bool=False, *, size: int | None=None, fill_value: Any=None) -> Array:
        """Return the values of `ar1` that are not in `ar2`: sorted, or in their order with `assume_unique`.

        >>> xp.setdiff1d(xp.asarray([3, 1]), xp.asarray([2, 3])).tolist()
        [1]
        """

    def setxor1d(self, ar1: Array, ar2: Array, assume_unique: builtins.bool=False, *, size: int | None=None, fill_value: Any=None) -> Array:
        """Return the sorted values that are in just one of the arrays.

        >>> xp.setxor1d(xp.asarray([3, 1]), xp.asarray([2, 3])).tolist()
        [1, 2]
        """

    def shape(self, a: Array) -> Shape:
        """Return the lengths of the axes: integers, and 0-d arrays for those that a trace leaves unknown.

        >>> xp.shape(xp.zeros((2, 3)))
        (2, 3)
        """

    def sign(self, x: Array, /) -> Array:
        """Return -1, 0, 1 or NaN for real elements, and `x / abs(x)` for complex ones."""

    def signbit(self, x: Array, /) -> Array:
        """Test for a set sign bit, which -0.0 has too."""

    def sin(self, x: Array, /) -> Array:
        """Return the sine of each element."""

    def sinc(self, x: Array) -> Array:
        """Return `sin(pi x) / (pi x)`, which is 1 at 0.

        >>> xp.sinc(xp.asarray([0.0])).tolist()
        [1.0]
        """

    def sinh(self, x: Array, /) -> Array:
        """Return the hyperbolic sine of each element."""

    def size(self, a: Array, axis: Axes=None) -> Dim:
        """Return the number of elements, in all or along `axis`.

        >>> xp.size(xp.zeros((2, 3)))
        6
        """

    def slogdet(self, x: Array, /) -> SlogdetResult:
        """Return the signs of the determinants and the logarithms of their magnitudes.

        >>> xp.slogdet(xp.asarray([[0.0, 1.0], [1.0, 0.0]])).sign.item()
        -1.0
        """

    def sort(self, x: Array, /, axis: int | None=-1, kind: str | None=None, *, descending: builtins.bool=False, stable: builtins.bool=True) -> Array:
        """Return `x` sorted along `axis`; complex numbers by their real part first."""

    def sort_complex(self, a: Array) -> Array:
        """Sort along the last axis, by the real part and then the imaginary part, into a complex array.

        >>> xp.sort_complex(xp.asarray([2, 1])).tolist()
        [(1+0j), (2+0j)]
        """

    def spacing(self, x: Array, /) -> Array:
        """Return the step from `x` to the next float away from zero.

        >>> xp.spacing(xp.asarray([2.0**23, -(2.0**24)], dtype=xp.float32)).tolist()
        [1.0, -2.0]
        """

    def sparse_coo(self, values: Array, indices: Array, shape: ShapeLike) -> Any:
        """Return the backend's sparse array of `shape` that holds the vector `values` at `indices`, and else zeros.

        `indices` has a row for each axis, and a column for each value. Values with the same indices add up.

        >>> xp.sum(xp.sparse_coo([3, 4, 5], [[0, 1, 1], [2, 0, 0]], (2, 3)), axis=1).tolist()
        [3, 9]
        """

    def split(self, ary: Array, indices_or_sections: _Cuts, axis: int=0) -> list[Array]:
        """Split at indices, or into a number of equal sections.

        >>> [part.tolist() for part in xp.split(xp.arange(4), [1])]
        [[0], [1, 2, 3]]
        """

    def sqrt(self, x: Array, /) -> Array:
        """Return the principal square root of each element."""

    def square(self, x: Array, /) -> Array:
        """Return `x * x`."""

    def squeeze(self, x: Array, /, axis: Axes=None) -> Array:
        """Remove axes of length 1: the given ones, or all."""

    def stack(self, arrays: Sequence[Array], /, axis: int=0, *, dtype: DType=None) -> Array:
        """Join arrays of one shape along a new axis."""

    def std(self, x: Array, /, axis: Axes=None, dtype: DType=None, *, correction: float=0.0, ddof: float=0, keepdims: builtins.bool=False, where: Array=None, mean: Array=None) -> Array:
        """Return the standard deviation along `axis`: the square root of `var`."""

    def stop_gradient(self, x: Array, /) -> Array:
        """Return the values of `x` as a new array, which `grad` and a backend's own gradients take for a constant.

        >>> xp.stop_gradient(xp.asarray([1.0, 2.0])).tolist()
        [1.0, 2.0]
        """

    def subtract(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """Return `x1 - x2`."""

    def sum(self, x: Array, /, axis: Axes=None, dtype: DType=None, *, keepdims: builtins.bool=False, initial: Scalar | None=None, where: Array=None) -> Array:
        """Add the elements along `axis`. Small integers are summed in the default integer dtype."""

    def swapaxes(self, a: Array, axis1: int, axis2: int) -> Array:
        """Exchange two axes.

        >>> xp.swapaxes(xp.asarray([[1, 2]]), 0, 1).tolist()
        [[1], [2]]
        """

    def take(self, x: Array, /, indices: Array, axis: int | None=None, *, mode: str='raise') -> Array:
        """Return the elements at `indices` along `axis`, or of the flattened array.

        Negative indices count from the end. One that is out of range raises, unless `mode` says to "wrap" or to
        "clip" it.
        """

    def take_along_axis(self, x: Array, /, indices: Array, axis: int | None=-1) -> Array:
        """Return, from each 1-d slice along `axis`, the elements at the matching slice of `indices`."""

    def tan(self, x: Array, /) -> Array:
        """Return the tangent of each element."""

    def tanh(self, x: Array, /) -> Array:
        """Return the hyperbolic tangent of each element."""

    def tensordot(self, x1: Array, x2: Array, /, axes: int | tuple[Sequence[int], Sequence[int]]=2) -> Array:
        """Sum products over the last `axes` axes of `x1` and the first of `x2`, or over two lists of axes."""

    def tile(self, x: Array, repetitions: ShapeLike, /) -> Array:
        """Repeat the whole array, a number of times along each axis."""

    def top_k(self, x: Array, k: int, axis: int | None=-1, mode: Literal['largest', 'smallest']='largest') -> TopKResult:
        """Return the `k` largest or smallest elements along `axis`, the most extreme first, and their indices.

        As in `sort`, NaN is the greatest value and the two zeros are equal. Of equal elements, the earlier comes first.

        >>> [part.tolist() for part in xp.top_k(xp.asarray([5, 9, 1, 9]), 3)]
        [[9, 9, 5], [1, 3, 0]]
        """

    def trace(self, a: Array, offset: int=0, axis1: int=0, axis2: int=1, dtype: DType=None) -> Array:
        """Return the sum of `diagonal`.

        >>> xp.trace(xp.asarray([[1, 2], [3, 4]])).item()
        5
        """

    def transpose(self, x: Array, /, axes: Sequence[int] | None=None) -> Array:
        """NumPy's name for `permute_dims`.

        >>> xp.transpose(xp.asarray([[1, 2]])).tolist()
        [[1], [2]]
        """

    def trapezoid(self, y: Array, x: Array=None, dx: float=1.0, axis: int=-1) -> Array:
        """Integrate along `axis` by the trapezoidal rule, over the points `x` or else at the spacing `dx`.

        >>> xp.trapezoid(xp.asarray([1.0, 2.0, 3.0])).item()
        4.0
        """

    def tri(self, N: int, M: int | None=None, k: int=0, dtype: DType=None, *, device: Device=None) -> Array:
        """Return a matrix with ones on and below diagonal `k`.

        >>> xp.tri(2, dtype=xp.int8).tolist()
        [[1, 0], [1, 1]]
        """

    def tril(self, x: Array, /, k: int=0) -> Array:
        """Return the matrices with zeros above diagonal `k`."""

    def tril_indices(self, n: int, k: int=0, m: int | None=None, *, offset: int | None=None, device: Device=None) -> tuple[Array, ...]:
        """Return the rows and the columns of the elements on and below diagonal `k` of an `n` by `m` matrix.

        `offset` is array-api-extra's name for `k`.

        >>> [index.tolist() for index in xp.tril_indices(2)]
        [[0, 1, 1], [0, 0, 1]]
        """

    def tril_indices_from(self, arr: Array, k: int=0) -> tuple[Array, ...]:
        """Return `tril_indices` for a matrix.

        >>> [index.tolist() for index in xp.tril_indices_from(xp.ones((2, 2)))]
        [[0, 1, 1], [0, 0, 1]]
        """

    def trim_zeros(self, filt: Array, trim: str='fb', axis: Axes=None) -> Array:
        """Cut off the slices that hold only zeros at the front ("f"), the back ("b") or both ends of each `axis`.

        >>> xp.trim_zeros(xp.asarray([0, 1, 0, 2, 0])).tolist()
        [1, 0, 2]
        """

    def triu(self, x: Array, /, k: int=0) -> Array:
        """Return the matrices with zeros below diagonal `k`."""

    def triu_indices(self, n: int, k: int=0, m: int | None=None, *, offset: int | None=None, device: Device=None) -> tuple[Array, ...]:
        """Return the rows and the columns of the elements on and above diagonal `k` of an `n` by `m` matrix.

        `offset` is array-api-extra's name for `k`.

        >>> [index.tolist() for index in xp.triu_indices(2)]
        [[0, 0, 1], [0, 1, 1]]
        """

    def triu_indices_from(self, arr: Array, k: int=0) -> tuple[Array, ...]:
        """Return `triu_indices` for a matrix.

        >>> [index.tolist() for index in xp.triu_indices_from(xp.ones((2, 2)))]
        [[0, 0, 1], [0, 1, 1]]
        """

    def true_divide(self, x1: Array | Scalar, x2: Array | Scalar, /) -> Array:
        """NumPy's name for `divide`.

        >>> xp.true_divide(xp.asarray([3]), 2).tolist()
        [1.5]
        """

    def trunc(self, x: Array, /) -> Array:
        """Round towards zero to a whole number, keeping the dtype."""

    def union1d(self, ar1: Array, ar2: Array, *, size: int | None=None, fill_value: Any=None) -> Array:
        """Return the sorted values that are in either array.

        >>> xp.union1d(xp.asarray([3, 1]), xp.asarray([2, 3])).tolist()
        [1, 2, 3]
        """

    def unique(self, ar: Array, return_index: builtins.bool=False, return_inverse: builtins.bool=False, return_counts: builtins.bool=False, axis: int | None=None, *, equal_nan: builtins.bool=True, sorted: builtins.bool=True, size: int | None=None, fill_value: Any=None) -> Any:
        """Return the distinct values, or the distinct slices along `axis`, always sorted.

        On request, also where each first occurs, the indices that rebuild `ar`, and how often each occurs.

        >>> [part.tolist() for part in xp.unique(xp.asarray([3, 1, 3]), return_counts=True)]
        [[1, 3], [1, 2]]
        """

    def unique_all(self, x: Array, /, *, size: int | None=None, fill_value: Any=None) -> UniqueAllResult:
        """Return the distinct values, where each first occurs, the indices that rebuild `x`, and the counts."""

    def unique_counts(self, x: Array, /, *, size: int | None=None, fill_value: Any=None) -> UniqueCountsResult:
        """Return the distinct values and how often each occurs."""

    def unique_inverse(self, x: Array, /, *, size: int | None=None, fill_value: Any=None) -> UniqueInverseResult:
        """Return the distinct values, and the indices into them that rebuild `x`."""

    def unique_values(self, x: Array, /, *, size: int | None=None, fill_value: Any=None) -> Array:
        """Return the distinct values.

        With `size`, here and in the other functions of sets, there are so many whatever the values, and the call compiles.
        The greatest are cut off, or the missing ones are `fill_value`, by default the least. Their counts are 0.
        """

    def unpackbits(self, a: Array, /, axis: int | None=None, count: int | None=None, bitorder: str='big') -> Array:
        """Unpack each uint8 into eight zeros and ones along `axis`. Keep `count` of them, or drop `-count`.

        >>> xp.unpackbits(xp.asarray([160], dtype=xp.uint8), count=3).tolist()
        [1, 0, 1]
        """

    def unravel_index(self, indices: Array, shape: Sequence[int]) -> tuple[Array, ...]:
        """Turn indices into the flattened array into an array of indices for each axis of `shape`.

        >>> [index.tolist() for index in xp.unravel_index(xp.asarray([1, 5]), (2, 3))]
        [[0, 1], [1, 2]]
        """

    def unstack(self, x: Array, /, *, axis: int=0) -> tuple[Array, ...]:
        """Split `x` into its slices along `axis`."""

    def unwrap(self, p: Array, discont: float | None=None, axis: int=-1, *, period: float=2 * math.pi) -> Array:
        """Add multiples of `period`, so that no step along `axis` exceeds half of it. Steps below `discont` stay.

        >>> xp.unwrap(xp.asarray([350, 10, 30]), period=360).tolist()
        [350, 370, 390]
        """

    def vander(self, x: Array, N: int | None=None, increasing: builtins.bool=False) -> Array:
        """Return the `N` powers of each element of a vector, as rows.

        >>> xp.vander(xp.asarray([2, 3]), 3).tolist()
        [[4, 2, 1], [9, 3, 1]]
        """

    def var(self, x: Array, /, axis: Axes=None, dtype: DType=None, *, correction: float=0.0, ddof: float=0, keepdims: builtins.bool=False, where: Array=None, mean: Array=None) -> Array:
        """Return the variance along `axis`, dividing by `N - correction`; NaN unless that is positive."""

    def vdot(self, a: Array, b: Array, /) -> Array:
        """Return the dot product of the flattened arrays, conjugating `a`.

        >>> xp.vdot(xp.asarray([1j]), xp.asarray([1j])).item()
        (1+0j)
        """

    def vecdot(self, x1: Array, x2: Array, /, *, axis: int=-1) -> Array:
        """Return the dot products of the vectors along `axis`, conjugating `x1`."""

    def vecmat(self, x1: Array, x2: Array, /) -> Array:
        """Multiply the conjugates of the vectors in the last axis of `x1` by the matrices in the last two of `x2`.

        >>> xp.vecmat(xp.asarray([[1, 0], [1, 1]]), xp.asarray([[1, 2], [3, 4]])).tolist()
        [[1, 2], [4, 6]]
        """

    def vectorize(self, pyfunc: Callable[..., Any] | None=None, otypes: Sequence[DType] | None=None, doc: str | None=None, excluded: Collection[int | str] | None=None, *, signature: str | None=None) -> Callable[..., Any]:
        """Make a function of 0-d arrays, or of the core slices that `signature` names, broadcast over arrays.

        As in NumPy this is a Python loop, for convenience and not for speed.

        >>> xp.vectorize(xp.sum, signature="(n)->()")(xp.asarray([[1, 2], [3, 4]])).tolist()
        [3, 7]
        """

    def view(self, x: Array, dtype: DType=None) -> Array:
        """Read the same bytes, little end first, as `dtype`. A new width changes the length of the last axis.

        >>> xp.view(xp.asarray([1.0], dtype=xp.float32), xp.uint8).tolist()
        [0, 0, 128, 63]
        """

    def vsplit(self, ary: Array, indices_or_sections: _Cuts) -> list[Array]:
        """Split along the first axis.

        >>> [part.tolist() for part in xp.vsplit(xp.asarray([[1], [2]]), 2)]
        [[[1]], [[2]]]
        """

    def vstack(self, tup: Sequence[Array], *, dtype: DType=None) -> Array:
        """Join along the first axis, taking vectors as rows.

        >>> xp.vstack([xp.asarray([1, 2]), xp.asarray([3, 4])]).tolist()
        [[1, 2], [3, 4]]
        """

    def where(self, condition: Array, x1: Array=None, x2: Array=None, /, *, size: int | None=None, fill_value: Any=None) -> Any:
        """Choose from `x1` where `condition` holds and from `x2` elsewhere. With neither, this is `nonzero`."""

    def zeros(self, shape: ShapeLike, dtype: DType=None, *, device: Device=None) -> Array:
        """Return an array of zeros."""

    def zeros_like(self, x: Array, /, dtype: DType=None, *, shape: ShapeLike=None, device: Device=None) -> Array:
        """Return zeros with the shape, dtype and device of `x`."""
