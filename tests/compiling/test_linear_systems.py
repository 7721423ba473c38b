"""Where no error can be raised, a matrix that the plain call refuses gives no plausible number."""

import importlib

import numpy as np
import pytest

import xp_keras
from tests.support import BACKENDS
from tests.support.compare import host
from tests.support.compilers import own_compiler

GOOD, B = np.float32([[4, 1, 0], [1, 3, 1], [0, 1, 2]]), np.float32([1, 0, 0])
SINGULAR = [np.ones((3, 3)), np.zeros((3, 3)), [[8, 7, 3], [1, 5, 2], [8, 7, 3]]]
INDEFINITE = [np.ones((3, 3)), np.diag([1, 1, 0]), np.diag([1, 1, -1])]
# None of these faults is met in solving for `B`.
NO_PIVOT, UNREAD, INFINITE = np.diag([1, 1, 0]), GOOD + np.diag([np.nan], 2), np.diag([1, 1, np.inf])
PIVOTS = np.int32([0, 1, 2])

#: Each function of a matrix and a vector, with the matrices that it refuses.
CALLS = {
    "inv": (lambda linalg, a, b: linalg.inv(a), SINGULAR),
    "solve": (lambda linalg, a, b: linalg.solve(a, b), SINGULAR),
    "cholesky": (lambda linalg, a, b: linalg.cholesky(a), INDEFINITE),
    "solve_triangular": (lambda linalg, a, b: linalg.solve_triangular(a, b, lower=True), [NO_PIVOT, UNREAD, INFINITE]),
    "cho_solve": (lambda linalg, a, b: linalg.cho_solve((a, True), b), [NO_PIVOT, UNREAD, INFINITE]),
    "lu_solve": (lambda linalg, a, b: linalg.lu_solve((a, [0, 1, 2]), b), [NO_PIVOT]),
    "eigvalsh": (lambda linalg, a, b: linalg.eigvalsh(a), [UNREAD, INFINITE]),
}


@pytest.fixture(params=[name for name in ("jax", "torch", "tensorflow") if name in BACKENDS])
def natively(request):
    """A namespace, and its backend's own compiler. On torch, matrices are no business of Inductor's."""
    options = {"backend": "aot_eager"} if request.param == "torch" else {}
    return importlib.import_module(f"xp_keras.{request.param}"), own_compiler(request.param, **options)


@pytest.mark.parametrize("name", CALLS)
def test_a_refused_matrix_gives_no_finite_result(natively, name):
    (xp, compiler), (call, refused) = natively, CALLS[name]
    compiled, b = compiler(lambda a, b: call(xp.linalg, a, b)), xp.asarray(B)
    good = xp.asarray(GOOD)
    np.testing.assert_allclose(host(compiled(good, b)), host(call(xp.linalg, good, b)), rtol=1e-5, atol=1e-6)
    for matrix in refused:
        a = xp.asarray(np.float32(matrix))
        with pytest.raises(ValueError, match=name):
            call(xp.linalg, a, b)
        try:
            got = host(compiled(a, b))
        except RuntimeError as failure:  # torch's routines for eigenvalues check for themselves
            assert "failed to converge" in str(failure)  # noqa: PT017
        else:
            assert not np.isfinite(got).all()


@pytest.mark.skipif("tensorflow" not in BACKENDS, reason="the others compile the plain call's routine")
def test_equal_rows_cancel_under_tensorflows_xla():
    import tensorflow as tf

    import xp_keras.tensorflow as xp

    # 41 times its reciprocal is below 1.
    got = tf.function(xp.linalg.inv, jit_compile=True, autograph=False)(xp.asarray([[41.0, 7.0], [41.0, 7.0]]))
    assert not np.isfinite(host(got)).any()


def test_only_the_refused_matrix_of_a_stack_is_spoiled(natively):
    xp, compiler = natively
    solve = compiler(lambda a, b, pivots: xp.linalg.lu_solve((a, pivots), b))
    stack, pivots = np.float32([np.eye(3), NO_PIVOT, np.eye(3)]), np.int32([PIVOTS, PIVOTS, [0, 1, 7]])
    got = host(solve(xp.asarray(stack), xp.asarray(B), xp.asarray(pivots)))
    np.testing.assert_array_equal(got, [B, [np.nan] * 3, [np.nan] * 3])


def test_a_matrix_that_is_not_finite_has_no_rank(natively):
    xp, compiler = natively
    if xp.__name__ == "xp_keras.torch":
        pytest.skip("torch's routine raises")
    ranks = compiler(lambda a: xp.linalg.matrix_rank(a))(xp.asarray(np.float32([NO_PIVOT, UNREAD])))
    assert host(ranks).tolist() == [2, -1]


@pytest.mark.deep("torch")
def test_a_tall_system_is_solved_under_a_trace(natively):
    xp, compiler = natively
    tall, b = np.float32([[1, 0], [1, 1], [1, 2], [1, 4]]), np.float32([1, 0, 2, 5])
    mapped = xp_keras.vmap(xp.linalg.lstsq)
    for fit in (compiler(lambda a, b: xp.linalg.lstsq(a, b)), lambda a, b: mapped(a[None], b[None])):
        for a in (tall, np.ones_like(tall)):
            solution, residuals, rank, _ = (host(x).ravel() for x in fit(xp.asarray(a), xp.asarray(b)))
            want = np.linalg.lstsq(a, b)
            np.testing.assert_allclose(solution, want[0], atol=1e-5)
            np.testing.assert_allclose(residuals, want[1] if want[2] == 2 else [np.nan], rtol=1e-5)
            assert rank == want[2]


@pytest.mark.parametrize("backend", [name for name in ("jax", "torch", "tensorflow") if name in BACKENDS])
def test_jit_raises_for_a_singular_matrix(backend):
    xp = importlib.import_module(f"xp_keras.{backend}")
    with pytest.raises(np.linalg.LinAlgError, match="Singular"):
        xp_keras.jit(xp.linalg.inv)(xp.ones((2, 2)))


@pytest.mark.skipif("tensorflow" not in BACKENDS, reason="TensorFlow is not selected")
@pytest.mark.deep
def test_xla_factors_a_matrix_whose_rows_are_not_known():
    import tensorflow as tf

    import xp_keras.tensorflow as xp

    compiled = own_compiler("tensorflow", input_signature=[tf.TensorSpec([None, 2])])(lambda a: xp.linalg.pinv(a))
    for a in (GOOD[:, :2], GOOD[:1, :2]):
        np.testing.assert_allclose(host(compiled(a)), np.linalg.pinv(a), atol=1e-6)
