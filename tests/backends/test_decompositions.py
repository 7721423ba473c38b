"""The decompositions are right at every scale, eagerly and compiled, in their small results as in their large."""

import importlib

import numpy as np
import pytest

import xp_keras
from tests.support import BACKENDS, DEPTH
from tests.support.cases import leaves
from tests.support.compare import host

SCALES = np.array([1e-20, 1e-14, 1e-8, 1e-3, 1, 1e3, 1e8, 1e14, 1e20])
MODES = [(name, False) for name in BACKENDS] + [
    (name, True) for name in ("jax", "torch", "tensorflow") if name in BACKENDS
]
each_mode = pytest.mark.parametrize(("backend", "compiled"), MODES)
each_dtype = pytest.mark.parametrize(
    "dtype", ["float32", "complex128"] if DEPTH == 1 else ["float32", "float64", "complex64", "complex128"]
)
pytestmark = pytest.mark.filterwarnings("ignore")


def _results(backend, compiled, function, *values):
    xp = importlib.import_module(f"xp_keras.{backend}")

    def run(*arrays):
        return function(xp.linalg, *arrays)

    if compiled and backend == "torch" and DEPTH == 1:
        # Inductor calls the eager kernels for these, and takes seconds to find that out.
        torch = importlib.import_module("torch")
        torch.compiler.reset()
        run = torch.compile(run, fullgraph=True, backend="aot_eager")
    elif compiled:
        run = xp_keras.jit(run)
    return [host(leaf) for leaf in leaves(run(*map(xp.asarray, values)))]


def _scaled(shape, dtype):
    """Return a well-conditioned matrix at each scale."""
    real, imag = np.random.default_rng(shape).uniform(-1, 1, (2, *shape))
    x = real + 3 * np.eye(*shape) + (1j * imag if dtype.startswith("complex") else 0)
    return (x * SCALES[:, None, None]).astype(dtype)


def _wide(x):
    return x.astype(np.result_type(x, float))


def _assert_each_close(got, want, roundings=50):
    """Compare each element with its own size."""
    np.testing.assert_allclose(got, want, rtol=roundings * np.finfo(got.dtype).eps, atol=0)


def _assert_matrices_close(got, want, dtype):
    """Compare each matrix with its own size, which is all that a stable method promises."""
    errors = abs(got - want).max((-2, -1)) / abs(want).max((-2, -1))
    assert (errors < 50 * np.finfo(dtype).eps).all(), errors


def _assert_orthonormal(x):
    _assert_matrices_close(_wide(x).conj().mT @ x, np.eye(x.shape[-1]), x.dtype)


@each_mode
@each_dtype
@pytest.mark.parametrize("shape", [(5, 3), (2, 4)])
@pytest.mark.deep("tensorflow", "torch")
def test_rectangular_matrices(backend, compiled, dtype, shape):
    def function(linalg, x):
        return *linalg.svd(x), linalg.svdvals(x), *linalg.qr(x), linalg.pinv(x), linalg.matrix_rank(x)

    x, count = _scaled(shape, dtype), min(shape)
    u, values, vh, alone, q, r, inverse, rank = _results(backend, compiled, function, x)
    for each in (values, alone):
        _assert_each_close(each, np.linalg.svdvals(_wide(x)))
    for each in (u, vh, q):
        _assert_orthonormal(each)
    _assert_matrices_close(_wide(u)[..., :count] * values[:, None] @ vh[:, :count], x, dtype)
    _assert_matrices_close(_wide(q) @ np.triu(r), x, dtype)
    _assert_matrices_close(inverse, np.linalg.pinv(_wide(x)), dtype)
    assert (rank == count).all()


@each_mode
@each_dtype
@pytest.mark.deep("tensorflow")
def test_square_matrices(backend, compiled, dtype):
    def function(linalg, x, b):
        return linalg.inv(x), linalg.solve(x, b), *linalg.slogdet(x), linalg.det(x[3:6]), linalg.det(x[2:7, :2, :2])

    x = _scaled((5, 5), dtype)[:, ::-1].copy()
    inverse, solution, sign, logarithm, det, small_det = _results(backend, compiled, function, x, x.mT.copy())
    _assert_matrices_close(inverse, np.linalg.inv(_wide(x)), dtype)
    _assert_matrices_close(solution, np.linalg.solve(_wide(x), x.mT), dtype)
    for got, want in zip((sign, logarithm), np.linalg.slogdet(_wide(x)), strict=True):
        _assert_each_close(got, want)
    _assert_each_close(det, np.linalg.det(_wide(x[3:6])), 200)
    _assert_each_close(small_det, np.linalg.det(_wide(x[2:7, :2, :2])), 200)


@each_mode
@each_dtype
@pytest.mark.deep("tensorflow")
def test_hermitian_matrices(backend, compiled, dtype):
    x = _scaled((5, 5), dtype)
    full = _wide(np.tril(x, -1) + np.tril(x, -1).conj().mT + x.real * np.eye(5))
    values, vectors, alone, factor = _results(
        backend, compiled, lambda linalg, x: (*linalg.eigh(x), linalg.eigvalsh(x), linalg.cholesky(x)), x
    )
    for each in (values, alone):
        _assert_each_close(each, np.linalg.eigvalsh(full), 100)
    _assert_orthonormal(vectors)
    _assert_matrices_close(full @ vectors, vectors * _wide(values)[:, None], dtype)
    _assert_matrices_close(factor, np.linalg.cholesky(full), dtype)


@pytest.mark.parametrize("backend", BACKENDS)
@each_dtype
def test_general_eigenvalues(backend, dtype):
    x = _scaled((4, 4), dtype)
    values, vectors = _results(backend, False, lambda linalg, x: tuple(linalg.eig(x)), x)
    _assert_each_close(np.sort(abs(values)), np.sort(abs(np.linalg.eigvals(_wide(x)))))
    _assert_matrices_close(_wide(x) @ vectors, vectors * _wide(values)[:, None], dtype)


@each_mode
def test_awkward_matrices(backend, compiled):
    """Zeros, a rank of one, repeated and opposite eigenvalues, and elements of very different sizes."""
    x = np.stack(
        [np.zeros((4, 4)), np.ones((4, 4)), np.eye(4), np.eye(4)[::-1], np.diag([1e-12, 1, -1e-6, 1e9])], dtype=float
    )
    u, values, vh, eigenvalues, vectors, det = _results(
        backend, compiled, lambda linalg, x: (*linalg.svd(x), *linalg.eigh(x), linalg.det(x)), x
    )
    for each in (u, vh, vectors):
        _assert_orthonormal(each)
    for got, want in (
        (values, np.linalg.svdvals(x)),
        (eigenvalues, np.linalg.eigvalsh(x)),
        (det, np.linalg.det(x)),
        (u * values[:, None] @ vh, x),
        (vectors * eigenvalues[:, None] @ vectors.mT, x),
    ):
        np.testing.assert_allclose(got[:-1], want[:-1], rtol=1e-14, atol=1e-14)
        np.testing.assert_allclose(got[-1], want[-1], rtol=1e-14)


@each_mode
def test_determinants_neither_cancel_nor_overflow_midway(backend, compiled):
    close, graded = np.full((3, 3), 9000) + np.eye(3), np.diag([1e30, 1e30, 1e-30, 1e-30])
    first, second = _results(
        backend, compiled, lambda linalg, *xs: [linalg.det(x) for x in xs], np.float32(close), np.float32(graded)
    )
    assert first == pytest.approx(27001, rel=2e-3)
    assert second == pytest.approx(1, rel=1e-4)


@each_mode
def test_norms_of_tiny_vectors(backend, compiled):
    x = np.float32([[3e-20, 4e-20], [3, 4], [0, 0]])
    (got,) = _results(backend, compiled, lambda linalg, x: linalg.vector_norm(x, axis=1), x)
    np.testing.assert_allclose(got, [5e-20, 5, 0], rtol=1e-5)


@pytest.mark.skipif("tensorflow" not in BACKENDS, reason="TensorFlow is left out")
def test_xla_refuses_eig_and_says_what_to_do():
    with pytest.raises(xp_keras.UnsupportedError, match=r"eigvals\(\) on TensorFlow.*XLA.*eigh"):
        _results("tensorflow", True, lambda linalg, x: linalg.eigvals(x), np.eye(2))
