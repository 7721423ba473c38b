"""`expm`, `sqrtm`, `logm`, `cho_factor` and `cdist`, at the inputs that are hard for them."""

import tracemalloc

import numpy as np
import pytest
import scipy.linalg
import scipy.spatial.distance

import xp_keras
from tests.compiling.differentiation import derivatives, each_backend
from tests.support.compare import assert_same, backend_of, host
from tests.support.exporting import each_exporter, exported
from xp_keras import get_namespace, grad, jit
from xp_keras.numpy import cdist, linalg

_A = np.random.default_rng(0).normal(size=(5, 5))
_TURN = np.array([[np.cos(3.1), -np.sin(3.1)], [np.sin(3.1), np.cos(3.1)]])
_JORDAN = np.eye(4) + np.eye(4, k=1)
_HARD = {
    "expm": [_A * 30, _A * 1e-9, _A * 1j, _JORDAN, np.array([[1, 1e8], [0, -1]]), np.diag([-1e6, -1e-3, -30])],
    "sqrtm": [
        _A @ _A.T,
        _JORDAN,
        _TURN,
        np.ones((2, 2)),
        np.diag([1.0, 0]),
        np.diag([1, 1e-20, 3e10]),
        np.diag([-1, 4 + 0j]),
    ],
    "logm": [
        _A @ _A.T,
        _JORDAN,
        _TURN,
        np.eye(3) + 1e-3 * _A[:3, :3],
        np.diag([2, 1e-20, 3e10]),
        np.diag([-1, 4 + 0j]),
    ],
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("precision", ["float32", "float64"])
@pytest.mark.parametrize(("name", "a"), [(name, a) for name, each in _HARD.items() for a in each])
def test_hard_matrices(name, a, precision):
    a = a.astype(np.result_type(precision, "complex64") if a.dtype.kind == "c" else precision)
    got, want = getattr(linalg, name)(a), getattr(scipy.linalg, name)(a.astype(np.result_type(a, float)))
    is_diagonal = np.count_nonzero(a) <= len(a)
    assert got.dtype == a.dtype
    assert (abs(got - want) <= 4000 * np.finfo(precision).eps * (abs(want) if is_diagonal else abs(want).max())).all()


def test_the_root_of_a_singular_product_of_covariances_has_a_small_residual():
    a = _A[:, :2] @ _A[:, :2].T @ _A.T @ _A
    root = linalg.sqrtm(a)
    assert abs(root @ root - a).max() < 1e-12 * abs(a).max()
    assert np.trace(root) == pytest.approx(np.sqrt(np.linalg.eigvals(a).real.clip(0)).sum(), rel=1e-6)


@pytest.mark.sampled("jax", "tensorflow", "openvino", one_in=5)
@pytest.mark.parametrize(
    ("name", "a"),
    [
        ("sqrtm", -np.eye(2)),
        ("sqrtm", np.diag([2, -0.3])),
        ("sqrtm", np.eye(2, k=1)),
        ("logm", np.diag([2, -0.3])),
        ("logm", np.ones((2, 2))),
    ],
)
@pytest.mark.deep("jax")
def test_a_real_matrix_without_a_real_result_is_refused(xp, name, a):
    with pytest.raises(np.linalg.LinAlgError, match=rf"{name}\(\) on .*complex dtype"):
        getattr(xp.linalg, name)(xp.asarray(np.stack([np.eye(2), a]).astype("float32")))


@pytest.mark.sampled("jax", "tensorflow", "grad.tensorflow", "grad.openvino", one_in=3)
@each_backend
@pytest.mark.parametrize(("name", "slope"), [("expm", np.exp(2)), ("sqrtm", 0.5 / np.sqrt(2)), ("logm", 0.5)])
def test_gradients_at_repeated_eigenvalues(backend, name, slope):
    (got,) = derivatives(backend, lambda xp, a: getattr(xp.linalg, name)(a) * xp.asarray(_A[:3, :3]), 2 * np.eye(3))
    np.testing.assert_allclose(got, _A[:3, :3] * slope, rtol=1e-10)


@pytest.mark.sampled("openvino", one_in=3)
@each_exporter
@pytest.mark.parametrize("name", ["expm", "sqrtm", "logm"])
def test_a_model_takes_the_steps_that_its_input_needs(exporter, name):
    def function(a):
        return getattr(get_namespace(a).linalg, name)(a)

    model = exported(exporter, function, np.eye(2, dtype="float32")[None], dynamic_batch=True)
    a = np.float32([[[30, 1], [2, 1e-1]], [[1, 0], [0, 1]], [[0.5, 3], [-1, 0.5]]])
    for got, want in zip(model(a)[0], function(a), strict=True):
        np.testing.assert_allclose(got, want, atol=1e-4 * abs(want).max() + 1e-6)


def test_cho_factor_serves_cho_solve(xp, without_inductor):
    a, b = np.stack([_A @ _A.T + np.eye(5), 2 * np.eye(5)]).astype("float32"), _A[0].astype("float32")

    def solved(a, b):
        own = get_namespace(a).linalg
        return [own.cho_solve(own.cho_factor(a, lower), b) for lower in (False, True)]

    for got in (solved if backend_of(xp) != "tensorflow" else jit(solved))(xp.asarray(a), xp.asarray(b)):
        assert_same(got, np.linalg.solve(a, b), scale=1.0)


@pytest.mark.parametrize(
    "metric", ["euclidean", "sqeuclidean", "cityblock", "chebyshev", "minkowski", "cosine", "correlation", "hamming"]
)
@pytest.mark.parametrize("rows", [3, 200, 600])
def test_each_metric_in_one_block_in_several_and_by_features(metric, rows):
    rng, options = np.random.default_rng(0), {"p": 1.5} if metric == "minkowski" else {}
    a, b, move = rng.normal(size=(rows, 7)), rng.normal(size=(400, 7)), rng.normal(size=(rows, 7)) * 1e-7

    def scipys(a):
        return scipy.spatial.distance.cdist(a, b, metric, **options)

    np.testing.assert_allclose(cdist(a, b, metric, **options), scipys(a), rtol=1e-12, atol=1e-15)
    slope = (grad(lambda a: cdist(a, b, metric, **options).sum())(a) * move).sum()
    assert slope == pytest.approx((scipys(a + move) - scipys(a - move)).sum() / 2, rel=1e-3, abs=1e-11)


@each_backend
def test_a_distance_of_zero_has_a_gradient_of_zero(backend):
    (got,) = derivatives(backend, lambda xp, a: xp.cdist(a, a), np.array([[0.0, 0], [0, 0], [3, 4]]))
    np.testing.assert_allclose(got, [[-1.2, -1.6], [-1.2, -1.6], [2.4, 3.2]])


def test_near_huge_and_tiny_points_keep_their_distance(xp):
    for origin, step in (1e4, 2.0**-8), (0, 2.0**100), (0, 2.0**-100):
        a = xp.asarray(np.float32([[origin, origin], [origin + 3 * step, origin + 4 * step]]))
        assert host(xp.cdist(a, a)).tolist() == [
            [0, pytest.approx(5 * step, abs=0, rel=1e-6)],
            [pytest.approx(5 * step, abs=0, rel=1e-6), 0],
        ]


def test_cdist_and_its_gradient_take_memory_in_proportion_to_the_result():
    a = np.random.default_rng(0).normal(size=(600, 64))
    xp_keras.grad(lambda a: cdist(a, a).sum())(a[:2])
    tracemalloc.start()
    try:
        grad(lambda a: cdist(a, a).sum())(a)
        assert tracemalloc.get_traced_memory()[1] < 12 * 600 * 600 * 8
    finally:
        tracemalloc.stop()


def test_a_far_point_leaves_the_other_distances_alone(xp):
    got = xp.cdist(xp.asarray(np.float32([[0, 0], [1e30, 0]])), xp.asarray(np.float32([[3, 4]])))
    assert_same(got, np.float32([[5], [1e30]]))


def test_a_small_eigenvalue_below_the_negative_axis_stays_there():
    values = np.complex64([-1 - 2j, -1, 1e6])
    np.testing.assert_allclose(np.diag(linalg.sqrtm(np.diag(values))), np.sqrt(values), atol=1e-4, rtol=1e-5)
