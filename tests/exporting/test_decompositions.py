"""Decompositions in models, judged by their residuals."""

import numpy as np
import pytest
import scipy.linalg

from tests.support import DEPTH, EXPORTERS
from tests.support.exporting import each_exporter, exported
from xp_keras import get_namespace, grad

#: Residuals may be this many roundings, times the square root of the size. LAPACK's reach a quarter of it.
MOST_ROUNDINGS = 8
OPEN = {"x": {0: "batch", 1: "rows", 2: "columns"}}
OPEN_SQUARE = {"x": {0: "batch", 1: "size", 2: "size"}}
pytestmark = pytest.mark.sampled("openvino", one_in=5)


def adjoint(x):
    return x.conj().mT


def norm(x):
    return np.linalg.norm(x, 2, axis=(-2, -1))


def normal(rng, shape, dtype):
    return rng.normal(size=shape) + (1j * rng.normal(size=shape) if np.dtype(dtype).kind == "c" else 0)


def with_spectrum(rng, rows, columns, values, dtype, *, hermitian):
    u, v = (np.linalg.qr(normal(rng, (each, len(values)), dtype))[0] for each in (rows, columns))
    return u * values @ adjoint(u if hermitian else v)


def matrices(rows, columns, dtype, *, hermitian=False, regular=False):
    """Return a stack of ordinary, ill-conditioned, repeated and badly scaled matrices, and then deficient ones."""
    rng, count, eps = np.random.default_rng(rows), min(rows, columns), np.finfo(dtype).eps
    spectra = [rng.uniform(1, 3, count), np.geomspace(1, 100 * eps, count), np.ones(count), 1 + np.arange(count) % 2]
    spectra += [] if regular else [np.arange(count) % 2, np.zeros(count), rng.normal(size=count)]
    stack = [with_spectrum(rng, rows, columns, each, dtype, hermitian=hermitian) for each in spectra]
    down, across = (np.geomspace(1e-6, 1e6, each) for each in (rows, columns))
    stack += [stack[0] * 1e-25, stack[0] * 1e25, down[:, None] * stack[0] * across, np.eye(rows, columns)]
    stack += [] if regular else [np.ones((rows, columns))]
    stack += [] if hermitian else [np.eye(rows, columns)[::-1], down[::-1, None] * stack[0]]
    return np.array(stack, dtype)


def model_of(exporter, function, x, axes):
    """Return a function that takes and gives complex numbers as they are, and widens the results."""

    def in_parts(x):
        xp = get_namespace(x)
        return [(xp.real(each), xp.imag(each)) for each in function(xp, x)]

    model = exported(exporter, in_parts, x[:2], dynamic_axes=axes)

    def run(x):
        parts = model(np.stack([x.real, x.imag], axis=-1) if x.dtype.kind == "c" else x)
        assert {each.dtype for each in parts} <= {x.real.dtype, np.dtype("int32")}
        return [np.complex128(real) + 1j * imag for real, imag in zip(parts[::2], parts[1::2], strict=True)]

    return run


def assert_small(residuals, scales, x):
    limit = MOST_ROUNDINGS * np.finfo(x.dtype).eps * np.sqrt(max(x.shape[-2:]))
    assert (norm(residuals) <= limit * scales).all(), norm(residuals) / (limit * scales)


def assert_orthonormal(columns, x):
    assert_small(adjoint(columns) @ columns - np.eye(columns.shape[-1]), 1, x)


def cases(quick, deep):
    """A shape with None is exported with open lengths, and run at several."""
    rows = [(exporter, "float32", shape) for exporter in EXPORTERS for shape in quick + deep * (DEPTH > 1)]
    shapes = quick + deep if DEPTH > 1 else quick[:1]
    rows += [(exporter, "complex64", shape) for exporter in EXPORTERS for shape in shapes]
    rows += [("onnx", "float64", shape) for shape in shapes if "onnx" in EXPORTERS]
    return pytest.mark.parametrize(("exporter", "dtype", "shape"), rows, ids=str)


each_square = cases([(3, 3), (35, 35), None], [(1, 1), (2, 2), (6, 6), (7, 7), (64, 64), (100, 100)])
each_shape = cases([(3, 2), (9, 20), None], [(1, 1), (1, 4), (3, 3), (2, 9), (8, 8), (40, 35), (500, 7)])


def runs(exporter, function, dtype, shape, *, square=True, **kinds):
    """Yield each stack of matrices in double precision, the same as it was given, and the model's results."""
    shapes = [shape] if shape else [(5, 5), (1, 1), (18, 18)] if square else [(5, 3), (1, 1), (2, 7), (12, 12)]
    axes = {"x": {0: "batch"}} if shape else OPEN_SQUARE if square else OPEN
    stacks = [matrices(*each, dtype, **kinds) for each in shapes]
    model = model_of(exporter, function, stacks[0], axes)
    for x in stacks:
        yield np.complex128(x), x, model(x)
    assert all(len(each) == 0 for each in model(stacks[0][:0]))


@each_square
def test_cholesky(exporter, dtype, shape):
    def factor(xp, x):
        return [xp.linalg.cholesky(xp.tril(x))]

    for a, x, (lower,) in runs(exporter, factor, dtype, shape, hermitian=True, regular=True):
        scales = np.sqrt(np.abs(a.diagonal(0, -2, -1)))
        assert_small((lower @ adjoint(lower) - a) / scales[:, :, None] / scales[:, None, :], len(a[0]) ** 0.5, x)
        assert not np.triu(lower, 1).any()


@each_square
def test_inverses_and_determinants(exporter, dtype, shape):
    def function(xp, x):
        return [xp.linalg.inv(x), *xp.linalg.slogdet(x)]

    for a, x, (inverse, sign, logarithm) in runs(exporter, function, dtype, shape, regular=True):
        assert_small(a @ inverse - np.eye(len(a[0])), norm(a) * norm(inverse), x)
        want = np.linalg.slogdet(a)
        np.testing.assert_allclose(sign, want.sign, atol=0.05)
        np.testing.assert_allclose(logarithm, want.logabsdet, atol=0.05, rtol=1e-5)


@each_square
def test_lu(exporter, dtype, shape):
    for a, x, (factors, swaps) in runs(exporter, lambda xp, x: xp.linalg.lu_factor(x), dtype, shape):
        for matrix, own in zip(a, swaps.real.astype(int), strict=True):
            for step, other in enumerate(own):
                assert other >= step
                matrix[[step, other]] = matrix[[other, step]]
        lower = np.tril(factors, -1) + np.eye(len(a[0]))
        assert_small(lower @ np.triu(factors) - a, norm(a), x)
        assert np.abs(lower).max() < 1.5


@each_square
def test_triangular_solves(exporter, dtype, shape):
    def function(xp, x):
        triangles, sides = (xp.tril(x), xp.triu(x)), xp.cos(xp.cumulative_sum(xp.ones_like(x), axis=-2))
        return [xp.linalg.solve_triangular(x, each @ sides, lower=each is triangles[0]) for each in triangles]

    for a, x, solutions in runs(exporter, function, dtype, shape, hermitian=True, regular=True):
        for triangle, solution in zip((np.tril(a), np.triu(a)), solutions, strict=True):
            assert_small(triangle @ (solution - np.cos(np.ones_like(a).cumsum(-2))), norm(triangle) * norm(solution), x)


@each_square
def test_eigh(exporter, dtype, shape):
    def function(xp, x):
        return [*xp.linalg.eigh(xp.tril(x)), xp.linalg.eigvalsh(x)]

    for a, x, (values, vectors, alone) in runs(exporter, function, dtype, shape, hermitian=True):
        assert_small(a @ vectors - vectors * values[:, None, :], norm(a), x)
        assert_orthonormal(vectors, x)
        assert_small(np.stack([values, alone], axis=1) - np.linalg.eigvalsh(a)[:, None, :], 2 * norm(a), x)


@each_shape
@pytest.mark.parametrize("mode", ["reduced", "complete"][:DEPTH])
def test_qr(exporter, dtype, shape, mode):
    for a, x, (q, r) in runs(exporter, lambda xp, x: xp.linalg.qr(x, mode=mode), dtype, shape, square=False):
        assert_small(q @ r - a, norm(a), x)
        assert_orthonormal(q, x)
        assert not np.tril(r, -1).any()
        np.testing.assert_allclose(r[0], np.linalg.qr(a[0], mode=mode).R, atol=1e-4)


@pytest.mark.sampled(one_in=2)
@each_shape
@pytest.mark.parametrize("full", [True, False][:DEPTH])
def test_svd(exporter, dtype, shape, full):
    def function(xp, x):
        return [*xp.linalg.svd(x, full_matrices=full), xp.linalg.svdvals(x)]

    for a, x, (u, values, vh, alone) in runs(exporter, function, dtype, shape, square=False):
        want, count = np.linalg.svd(a, full_matrices=full), values.shape[-1]
        assert (u.shape, vh.shape) == (want.U.shape, want.Vh.shape)
        assert_small(u[..., :count] * values[:, None, :] @ vh[:, :count] - a, norm(a), x)
        assert_orthonormal(u, x)
        assert_orthonormal(adjoint(vh), x)
        assert_small(np.stack([values, alone], axis=1) - want.S[:, None, :], 2 * norm(a), x)


def fails_or_is_nan(model, *inputs):
    try:
        return np.isnan(model(*inputs)[0]).any()
    except Exception as failure:
        return "cannot take these inputs" in str(failure)


@each_exporter
@pytest.mark.parametrize("size", [3, 8])
@pytest.mark.parametrize("assume_finite", [False, True])
def test_a_singular_or_indefinite_matrix_gives_no_numbers(exporter, size, assume_finite):
    eye, counted = np.eye(size, dtype="float32"), np.arange(1, size * size + 1, dtype="float32").reshape(size, size)
    twice = matrices(size, size, "float32")[0][[0, *range(size - 1)]]
    inv = exported(exporter, lambda x: get_namespace(x).linalg.inv(x), eye, assume_finite=assume_finite)
    cholesky = exported(exporter, lambda x: get_namespace(x).linalg.cholesky(x), eye, assume_finite=assume_finite)
    for x in (0 * eye, np.ones_like(eye), counted, twice):
        assert fails_or_is_nan(inv, x)
    for x in (0 * eye, np.ones_like(eye), -eye, eye - 0.5):
        assert fails_or_is_nan(cholesky, x)
    np.testing.assert_array_equal(inv(2 * eye)[0], eye / 2)


@each_exporter
def test_an_iteration_ends_on_nan(exporter):
    x = matrices(4, 4, "float32", hermitian=True)[0]
    model = exported(exporter, lambda x: get_namespace(x).linalg.svdvals(x) + get_namespace(x).linalg.eigvalsh(x), x)
    for spoiler in (np.nan, np.inf):
        assert fails_or_is_nan(model, x + np.float32([spoiler, 0, 0, 0]))


@each_exporter
@pytest.mark.parametrize("size", [3, 40])
def test_a_constant_matrix_is_factored_at_export(exporter, size, monkeypatch):
    a, b = matrices(size, size, "float32")[0], np.ones((2, size, 1), "float32")
    monkeypatch.delattr("xp_keras._backends.recording.linalg.blocked.lu")
    model = exported(
        exporter, lambda b: get_namespace(b).linalg.solve(get_namespace(b).asarray(a), b), b, dynamic_batch=True
    )
    b = np.random.default_rng(0).normal(size=(5, size, 1)).astype("float32")
    np.testing.assert_allclose(model(b)[0], np.linalg.solve(a, b), atol=1e-5)


@each_exporter
@pytest.mark.deep("openvino")
def test_gradients_go_through_decompositions(exporter):
    def loss(x):
        linalg = get_namespace(x).linalg
        parts = linalg.cholesky(x), linalg.solve(x, x[0]), linalg.slogdet(x)[1], linalg.qr(x)[1], linalg.pinv(x[:2])
        return sum([(each**2).sum() for each in (*parts, linalg.eigh(x)[1][0] ** 2, linalg.svdvals(x) ** 0.25)])

    x = np.float32(scipy.linalg.toeplitz([3, 1, 0.5]) + np.diag([0, 1, 3]))
    np.testing.assert_allclose(exported(exporter, grad(loss), x)(x)[0], grad(loss)(np.float64(x)), atol=2e-5)


@each_exporter
def test_the_gradient_of_qr_takes_a_tall_or_a_wide_matrix(exporter):
    gradient = grad(lambda x: sum((each**4).sum() for each in get_namespace(x).linalg.qr(x)))
    x = np.random.default_rng(0).normal(size=(6, 3)).astype("float32")
    model = exported(exporter, gradient, x, dynamic_batch=True)
    for rows in (2, 3, 6):
        np.testing.assert_allclose(model(x[:rows])[0], gradient(x[:rows]), rtol=1e-3, atol=1e-3)
