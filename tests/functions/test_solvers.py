"""The triangular and factored solves give SciPy's results, on matrices of several blocks and at the edges."""

import importlib
import itertools

import array_api_strict
import numpy as np
import pytest
from numpy.linalg import LinAlgError

import xp_keras
from tests.compiling.differentiation import (
    assert_follows_curve,
    each_backend,
    finite_differences,
    weighted_sum,
    with_unknown_batch,
)
from tests.support import BACKENDS
from tests.support import solver_cases as scipys
from tests.support.compare import host

pytestmark = pytest.mark.filterwarnings("ignore::scipy.linalg.LinAlgWarning")
#: More than two panels on every backend, and no multiple of one.
_SIZE = 131


@pytest.fixture(params=[*BACKENDS, "generic"])
def xp(request):
    """Each backend, and the generic bodies."""
    if request.param == "generic":
        return xp_keras.get_namespace(array_api_strict.asarray(0))
    return importlib.import_module(f"xp_keras.{request.param}")


def draw(*shape, dtype="float64"):
    real, imag = np.random.default_rng(sum(shape)).normal(size=(2, *shape))
    return (real + 1j * imag if "complex" in dtype else real).astype(dtype)


def assert_near(got, want, tolerance=1e-9):
    got = host(got)
    assert (got.shape, got.dtype) == (want.shape, want.dtype)
    np.testing.assert_allclose(got, want, rtol=0, atol=tolerance * abs(want).max(initial=0))


def test_every_option_reads_only_its_triangle(xp):
    a, b = draw(37, 37, dtype="complex128") / 8 + np.eye(37) * (2 - 1j), draw(37, 2)
    for options in itertools.product([0, "T", 2], [False, True], [False, True]):
        _, lower, unit_diagonal = options
        is_read = np.tri(37, k=-unit_diagonal, dtype=bool)
        spoilt = np.where(is_read if lower else is_read.T, a, np.nan)
        got = xp.linalg.solve_triangular(xp.asarray(spoilt), xp.asarray(b), *options, check_finite=False)
        assert_near(got, scipys.solve_triangular(a, b, *options))


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [((2, _SIZE, _SIZE), "float64"), ((70, 70), "complex128"), ((2, 9, 4), "float64"), ((2, 4, 9), "complex128")],
)
def test_factors_and_pivots_are_scipys(xp, shape, dtype):
    a = draw(*shape, dtype=dtype)
    for got, want in zip(xp.linalg.lu_factor(xp.asarray(a)), scipys.lu_factor(a), strict=True):
        assert_near(got, want)


@pytest.mark.parametrize(("stack", "sides"), [((), (3, 5, 2)), ((2, 1), (3, 5, 2)), ((2,), (5,)), ((), (5, 0))])
def test_stacks_broadcast(xp, stack, sides):
    a, b = draw(*stack, 5, 5, dtype="complex128"), draw(*sides)
    factors = scipys.lu_factor(a)
    got = xp.linalg.lu_solve(tuple(map(xp.asarray, factors)), xp.asarray(b), trans=2 * len(stack) % 3)
    assert_near(got, scipys.lu_solve(factors, b, 2 * len(stack) % 3))
    assert_near(xp.linalg.cho_solve((xp.asarray(a), False), xp.asarray(b)), scipys.cho_solve((a, False), b))


def test_every_sequence_of_swaps(xp):
    piv = np.array(list(itertools.product(*[range(step, 6) for step in range(6)])), "int32")
    lu, b = np.tile(np.eye(6), (len(piv), 1, 1)), np.arange(6.0)
    for trans in (0, 1):
        got = xp.linalg.lu_solve((xp.asarray(lu), xp.asarray(piv)), xp.asarray(b), trans)
        assert_near(got, scipys.lu_solve((lu, piv), b, trans))


def test_a_row_that_is_handed_down_the_whole_matrix(xp):
    a = np.roll(np.eye(_SIZE), 1, axis=0)
    factors = xp.linalg.lu_factor(xp.asarray(a))
    assert host(factors[1]).tolist() == [*range(1, _SIZE), _SIZE - 1]
    assert_near(xp.linalg.lu_solve(factors, xp.asarray(a)), np.eye(_SIZE))


def test_a_singular_matrix_has_factors_but_no_solution(xp):
    a = np.array([[1.0, 2, 5, 1], [2, 4, 1, 0], [4, 8, 3, 7], [-1, -2, 9, 2]])
    lu, piv = xp.linalg.lu_factor(xp.asarray(a))
    for got, want in zip((lu, piv), scipys.lu_factor(a), strict=True):
        assert_near(got, want)
    for name, first in {"lu_solve": (lu, piv), "cho_solve": (lu, False), "solve_triangular": lu}.items():
        with pytest.raises(LinAlgError, match=rf"^{name}\(\) on .*singular"):
            getattr(xp.linalg, name)(first, xp.asarray(a))


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        ("solve_triangular(a, b[:2])", ValueError, "incompatible"),
        ("solve_triangular(a[:2, :], b)", LinAlgError, "square"),
        ("solve_triangular(a, b, 3)", ValueError, "trans must be"),
        ("solve_triangular(a * xp.nan, b)", ValueError, "infs or NaNs"),
        ("cho_solve(a, b)", TypeError, "pair"),
        ("cho_solve((a, True), b * xp.inf)", ValueError, "infs or NaNs"),
        ("cho_solve((a, b), b)", ValueError, "one truth value"),
        ("lu_factor(b)", LinAlgError, "two-dimensional"),
        ("lu_factor(a * xp.nan)", ValueError, "infs or NaNs"),
        ("lu_solve((a, xp.arange(1, 4)), b)", ValueError, "counted from 0"),
        ("lu_solve((a, xp.asarray([2, 0, 2])), b)", ValueError, "from i on"),
        ("lu_solve((a, xp.arange(2)), b)", ValueError, "must have the shape"),
        ("lu_solve((a, b), b)", TypeError, "must be integers"),
    ],
)
def test_bad_input(xp, call, kind, words):
    with pytest.raises(kind, match=rf"^{call.partition('(')[0]}\(\) on .*{words}"):
        eval(f"xp.linalg.{call}", {"xp": xp, "a": xp.eye(3), "b": xp.ones(3)})


def test_numpy_solves_for_many_columns_and_keeps_nan_to_the_rows_that_depend_on_it():
    solve, a, b = xp_keras.numpy.linalg.solve_triangular, draw(70, 70) / 9 + np.eye(70), draw(70, 200)
    assert_near(solve(a, b), scipys.solve_triangular(a, b))
    a[5, 7] = np.nan
    assert np.isnan(solve(a, b[:, 0], check_finite=False)).tolist() == [True] * 6 + [False] * 64


@pytest.mark.parametrize("backend", [name for name in ("jax", "tensorflow") if name in BACKENDS])
def test_compiled_solves_are_backward_stable(backend):
    xp, t = importlib.import_module(f"xp_keras.{backend}"), np.linspace(0, 1, _SIZE)
    lower = np.linalg.cholesky(np.exp(-20 * (t - t[:, None]) ** 2) + 1e-12 * np.eye(_SIZE))
    a, b = draw(2, _SIZE, _SIZE), lower @ draw(_SIZE, 2)

    def solved(lower, a, b):
        return xp.linalg.solve_triangular(lower, b, lower=True), *xp.linalg.lu_factor(a)

    x, *factors = map(host, xp_keras.jit(solved)(*map(xp.asarray, (lower, a, b))))
    assert (abs(lower @ x - b) < 1e-14 * (abs(lower) @ abs(x))).all()
    for got, want in zip(factors, scipys.lu_factor(a), strict=True):
        assert_near(got, want)


@pytest.mark.skipif("tensorflow" not in BACKENDS, reason="only TensorFlow traces them at unknown lengths")
def test_an_unknown_length_that_does_not_fit_fails_when_it_runs():
    import tensorflow as tf

    xp = xp_keras.tensorflow
    solve = with_unknown_batch(lambda b: xp.linalg.lu_solve((xp.eye(3), xp.arange(3)), b))
    for function, shape in ((solve, 5), (with_unknown_batch(xp.linalg.lu_factor), (5, 3))):
        with pytest.raises(tf.errors.InvalidArgumentError):
            function(xp.ones(shape))


@each_backend
@pytest.mark.parametrize("shape", [(4, 2), (2, 4)])
def test_derivatives_of_the_factors_of_other_shapes(backend, shape):
    def curve(xp, t):
        return weighted_sum(xp, xp.linalg.lu_factor(xp.asarray(draw(*shape)) + t * xp.asarray(draw(8).reshape(shape))))

    assert_follows_curve(backend, curve)


@pytest.mark.skipif("tensorflow" not in BACKENDS, reason="only XLA's solves have gradients of ours")
@pytest.mark.deep
def test_derivatives_under_xla():
    import tensorflow as tf

    a, step, b = (draw(*shape, dtype="complex128") for shape in ((3, 3), (3, 6), (3, 2)))

    def plain(xp, t):
        factors = xp.linalg.lu_factor(xp.asarray(a) + t * xp.asarray(step[:, :3] / 9))
        return weighted_sum(xp, xp.linalg.lu_solve(factors, xp.asarray(b) * (t + 1), trans=2))

    def slope_of(function, t):
        with tf.GradientTape() as tape:
            tape.watch(t)
            value = xp_keras.unwrap(function(t))
        return value, tape.gradient(value, t)

    # One tape is inside the compiled function, and one around it.
    xp = xp_keras.tensorflow
    first = tf.function(lambda t: slope_of(lambda t: plain(xp, xp.asarray(t)), t)[1], jit_compile=True, autograph=False)
    got = slope_of(first, tf.constant(0.0, tf.float64))
    np.testing.assert_allclose(got, finite_differences(plain, 1e-3)[:2], rtol=1e-6)


@pytest.mark.parametrize("lower", [False, True])
def test_cho_factor_returns_its_flag_as_it_came(xp, lower):
    assert xp.linalg.cho_factor(xp.eye(2), lower=lower)[1] is lower
