"""Derivatives of the decompositions, also where singular values repeat or vanish, and at any scale."""

import numpy as np
import pytest

import xp_keras
from tests.compiling.differentiation import (
    DIFFERENTIATING,
    assert_follows_curve,
    derivatives,
    direction_like,
    each_backend,
    weighted_sum,
)
from tests.support import DEPTH
from tests.support.releases import is_before

pytestmark = pytest.mark.filterwarnings("ignore")
needs_tensorflow = pytest.mark.skipif("tensorflow" not in DIFFERENTIATING, reason="TensorFlow is left out")


def _random(*shape, dtype=float):
    return direction_like(np.empty(shape, dtype), np.random.default_rng(shape)) + 2 * np.eye(*shape[-2:])


def _of_rank(rank, rows, columns, dtype=float):
    return np.round(_random(rows, rank, dtype=dtype) * 4) @ np.round(_random(rank, columns, dtype=dtype) * 4) / 16


def _squares(xp, x):
    return xp.real(x * xp.conj(x))


def _projectors(xp, vectors, count):
    """Return what is unique in orthonormal columns: the first `count` up to their signs, and the others' span."""
    rest = vectors[..., count:]
    return _squares(xp, vectors[..., :count]), rest @ xp.conj(rest).mT


def _svd(xp, x, full=True):
    u, values, vh = xp.linalg.svd(x, full_matrices=full)
    count = values.shape[-1]
    return values, _projectors(xp, u, count), _projectors(xp, vh.mT, count), u[..., :count] @ vh[..., :count, :]


def _qr(xp, x, mode="complete"):
    q, r = xp.linalg.qr(x, mode=mode)
    return _projectors(xp, q, min(x.shape[-2:])), _squares(xp, r)


def _eigh(xp, x):
    values, vectors = xp.linalg.eigh(x)
    return values, _squares(xp, vectors)


def _eig(xp, x):
    values, vectors = xp.linalg.eig(x)
    return xp.sum(_squares(xp, vectors) * xp.exp(values)[..., None, :], axis=-1)


def _eigvals(xp, x):
    return xp.sum(xp.exp(xp.linalg.eigvals(x)), axis=-1)


def _lstsq(xp, x):
    return xp.linalg.lstsq(x, x[:, :2] ** 2 + 1)[0]


FUNCTIONS = {
    "svd": _svd,
    "thin svd": lambda xp, x: _svd(xp, x, full=False),
    "qr": _qr,
    "thin qr": lambda xp, x: _qr(xp, x, "reduced"),
    "eigh": _eigh,
    "eig": _eig,
    "eigvals": _eigvals,
    "lstsq": _lstsq,
    "cholesky": lambda xp, x: xp.linalg.cholesky(x + 3 * xp.max(xp.abs(x), axis=(-2, -1), keepdims=True) * xp.eye(4)),
    "solve": lambda xp, x: xp.linalg.solve(x, x.mT**2),
    "nuclear norm": lambda xp, x: xp.linalg.matrix_norm(x, ord="nuc"),
    "trace by eigvalsh": lambda xp, x: xp.sum(xp.linalg.eigvalsh(x) ** 2),
}
MATRICES = {
    "square": _random(2, 3, 3),
    "tall": _random(5, 2),
    "wide": _random(2, 4),
    "complex": _random(4, 4, dtype=complex),
    "complex tall": _random(4, 2, dtype=complex),
    "complex wide": _random(2, 3, dtype=complex),
    "identity": 2 * np.eye(4),
    "tall identity": 2 * np.eye(4, 2),
    "wide identity": 2j * np.eye(2, 4),
    "singular": np.array([[3.0, 1.0], [6.0, 2.0]]),
    "rank 4 of 5": _of_rank(4, 5, 5),
    "rank 3 of 5": _of_rank(3, 5, 5),
    "complex rank 3 of 4": _of_rank(3, 4, 4, complex),
    "zeros": np.zeros((4, 4)),
}
_SHAPES = ("square", "tall", "wide", "complex", "complex tall", "complex wide")
_SINGULAR = ("singular", "rank 4 of 5", "rank 3 of 5", "complex rank 3 of 4", "zeros")
SMOOTH = [
    *[(name, matrix) for name in ("svd", "qr") for matrix in _SHAPES],
    *[(name, matrix) for name in ("thin svd", "thin qr") for matrix in ("tall", "complex wide")],
    *[(name, matrix) for name in ("eigh", "eig", "eigvals") for matrix in ("square", "complex")],
    *[("det", matrix) for matrix in ("identity", "complex", *_SINGULAR)],
    *[("pinv", matrix) for matrix in ("identity", "tall identity", "wide identity", "complex tall")],
    *[("lstsq", matrix) for matrix in ("identity", "wide identity")],
]


def _function(name):
    return FUNCTIONS.get(name) or (lambda xp, x: getattr(xp.linalg, name)(x))


def _curve(name, x):
    direction = direction_like(x, np.random.default_rng(0)) / 4
    return lambda xp, t: weighted_sum(xp, _function(name)(xp, xp.asarray(x) + t * xp.asarray(direction)))


@each_backend
@pytest.mark.parametrize(("name", "matrix"), SMOOTH)
def test_derivatives_match_finite_differences(backend, name, matrix):
    try:
        assert_follows_curve(backend, _curve(name, MATRICES[matrix]))
    except NotImplementedError:
        if backend == "jax" and is_before("jax", "0.10") and name in ("eig", "eigvals", "qr", "thin qr", "svd"):
            pytest.skip("this release of JAX has no such derivative")
        raise


@needs_tensorflow
@pytest.mark.parametrize(
    ("name", "matrix"),
    [
        *[("svd", "complex tall"), ("eigh", "complex"), ("det", "rank 4 of 5"), ("pinv", "identity")],
        *[("slogdet", "complex"), ("solve", "complex"), ("cholesky", "complex"), ("qr", "tall")],
        *[row for row in SMOOTH if DEPTH > 1 and row[0] not in ("eig", "eigvals")],
    ],
)
@pytest.mark.sampled(one_in=3)
def test_gradients_of_what_xla_compiles_for_tensorflow(name, matrix):
    assert_follows_curve("tensorflow", _curve(name, MATRICES[matrix]), order=1, compiled=True)


@each_backend
@pytest.mark.parametrize("name", ["nuclear norm", "trace by eigvalsh"])
def test_gradient_of_a_symmetric_function_of_repeated_values(backend, name):
    assert_follows_curve(backend, _curve(name, MATRICES["identity"]), order=1)


@each_backend
def test_pinv_along_matrices_of_one_rank(backend):
    left, right, rng = _random(4, 2), _random(2, 3), np.random.default_rng(0)
    moves = [direction_like(x, rng) / 4 for x in (left, right)]

    def curve(xp, t):
        a, b = (xp.asarray(x) + t * xp.asarray(move) for x, move in zip((left, right), moves, strict=True))
        return weighted_sum(xp, xp.linalg.pinv(a @ b, rtol=1e-8))

    assert_follows_curve(backend, curve)


@each_backend
@pytest.mark.parametrize(
    ("function", "at", "want"),
    [
        (lambda xp, x: xp.linalg.pinv(x)[0, 1], 2 * np.eye(3), -np.outer([1, 0, 0], [0, 1, 0]) / 4),
        (lambda xp, x: xp.linalg.lstsq(x, xp.asarray([0.0, 1.0]))[0][0], 2 * np.eye(2), [[0, -0.25], [0, 0]]),
        (lambda xp, x: xp.linalg.det(x), [[3, 1], [6, 2]], [[2, -6], [-1, 3]]),
        (lambda xp, x: xp.linalg.det(x), np.diag([1, 2, 3, 0]), np.diag([0, 0, 0, 6])),
        (lambda xp, x: xp.linalg.svd(x)[1][0], np.eye(5, 2) * [1, 3], np.eye(5, 2) * [0, 1]),
        (lambda xp, x: xp.linalg.svd(x)[1][0], np.eye(5, 2) * [0, 3], np.eye(5, 2) * [0, 1]),
        (lambda xp, x: xp.linalg.eigh(x)[0][2], np.diag([1, 1, 3]), np.diag([0, 0, 1])),
        (lambda xp, x: xp.linalg.cholesky(x)[1, 0], [[4, 9], [2, 5]], [[-0.125, 0], [0.5, 0]]),
    ],
)
def test_gradient_in_single_precision(backend, function, at, want):
    (got,) = derivatives(backend, function, np.array(at, "float32"))
    np.testing.assert_allclose(got, np.array(want, "float32"), rtol=1e-5, atol=1e-6, strict=True)


@each_backend
@pytest.mark.parametrize("name", ["thin svd", "eigh", "thin qr", "pinv", "det", "slogdet", "inv", "cholesky"])
def test_gradient_scales_with_the_matrix(backend, name):
    """Each function is homogeneous, so its derivative along a line that is scaled with the matrix is known."""
    x, scales = MATRICES["complex"].real, np.array([1e-20, 1e-8, 1, 1e8, 1e20])[:, None, None]
    direction = direction_like(x, np.random.default_rng(0))
    degree = {"pinv": -1, "inv": -1, "det": 4, "cholesky": 0.5}.get(name, 0)

    def unscaled(xp, t):
        result = _function(name)(xp, (xp.asarray(x) + t * xp.asarray(direction)) * xp.asarray(scales))
        part = {"thin svd": lambda: result[3], "eigh": lambda: result[1], "thin qr": lambda: result[0][0]}
        result = part[name]() if name in part else result[1] if name == "slogdet" else result
        result = xp.reshape(result, (5, -1)) / xp.asarray(scales[:, 0] ** degree)
        return result * xp.asarray(np.cos(np.arange(result.shape[1])))

    (got,) = derivatives(backend, unscaled, np.zeros(scales.shape))
    assert abs(got[2]) > 1e-3
    np.testing.assert_allclose(got, np.broadcast_to(got[2], got.shape), rtol=1e-9)


def test_forward_mode_follows_the_determinant_of_a_singular_matrix(xp):
    x, direction = np.array([[1.0, 2], [2, 4]]), np.array([[2.0, 1], [4, 3]])
    value, slope = xp_keras.jvp(xp.linalg.det, (xp.asarray(x),), (xp.asarray(direction),))
    assert [float(value), float(slope)] == pytest.approx([0, 2 * 4 + 1 * 3 - 1 * 2 - 2 * 4], abs=1e-12)
