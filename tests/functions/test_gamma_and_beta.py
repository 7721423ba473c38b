"""The gamma and beta family against mpmath over its whole range, and against SciPy at the edges."""

import inspect
import itertools

import numpy as np
import pytest
import scipy.special

import xp_keras
from tests.support import DEPTH, DEVICE
from tests.support.cases import lookup
from tests.support.compare import backend_of, host
from tests.support.exact import EXACT, roundings
from xp_keras import grad
from xp_keras.numpy import special

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
_EDGES = [-np.inf, -2, -0.5, -0.0, 0, 0.3, 1, 5, np.inf, np.nan]


@pytest.mark.sampled("jax", one_in=16)
@pytest.mark.sampled("tensorflow", "openvino", "torch", one_in=4)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", EXACT)
def test_the_error_is_the_one_that_the_manual_gives(xp, name, dtype):
    errors = roundings(name, 60 * DEPTH, dtype, lambda *xs: host(getattr(xp.special, name)(*map(xp.asarray, xs))))
    assert errors.size > 20
    assert errors.max() < 20


@pytest.mark.sampled("jax", one_in=16)
@pytest.mark.sampled("tensorflow", "openvino", "torch", one_in=4)
@pytest.mark.parametrize("name", [*EXACT, "gammasgn"])
def test_limits_and_invalid_arguments_give_what_scipy_does(xp, name):
    count = len(inspect.signature(getattr(special, name)).parameters)
    arguments = np.array(
        [row for row in itertools.product(_EDGES, repeat=count) if name != "polygamma" or row[0] != np.inf]
    ).T
    got = getattr(xp.special, name)(*map(xp.asarray, arguments))
    np.testing.assert_allclose(host(got), getattr(scipy.special, name)(*arguments), rtol=1e-12)


@pytest.mark.parametrize("name", ["gamma", "erfcx", "psi"])
def test_complex_arguments(name):
    rng = np.random.default_rng(0)
    z = (rng.normal(size=(2, 300)) * 10 ** rng.uniform(-2, 1, (2, 300))).T @ [1, 1j]
    np.testing.assert_allclose(getattr(special, name)(z), getattr(scipy.special, name)(z), rtol=2e-13)


def test_factorials_are_exact_and_polygamma_reaches_negative_arguments():
    assert special.gamma(np.arange(1.0, 18)).tolist() == scipy.special.factorial(np.arange(17), exact=True).tolist()
    n, x = np.array([[1], [2], [5]]), -np.linspace(0.13, 30.13, 21)
    np.testing.assert_allclose(special.polygamma(n, x), scipy.special.polygamma(n, x), rtol=1e-11)
    with pytest.raises(ValueError, match=r"multigammaln\(\) on NumPy: a must be greater"):
        special.multigammaln(np.array([1.0, 3]), 3)


#: In single precision, a quotient or a product of the arguments leaves the range.
_FAR_APART = {
    "fdtr": [(1e-26, 0.04, 3e-29), (1e25, 1e-18, 1e26), (1e-20, 1e-29, 1e-25), (3e22, 1e-26, 2e-9), (2, 3, 1e-35)],
    "fdtrc": [(1e29, 0.3, 2e24), (1e-12, 2e23, 6e-20), (1e-28, 6e35, 28), (3, 1e38, 2), (3e38, 3e38, 1)],
    "betainc": [(67, 2.6e37, 9e-37), (10, 3.5e37, 4e-38), (1e-24, 1e-26, 0.25), (1.5e38, 1.5e38, 0.5)],
    "gammainc": [(3e38, 3e38), (1e-30, 1e-30)],
    "betaincc": [(5e-31, 2e25, 7e-33), (2e-4, 1e35, 4e-37), (1e-11, 1e36, 6e-36)],
}


@pytest.mark.parametrize("name", _FAR_APART)
@pytest.mark.sampled("jax", "tensorflow", "openvino", "mlx", one_in=4)
def test_arguments_that_lie_far_apart(xp, name):
    arguments = np.float32(_FAR_APART[name]).T
    got = getattr(xp.special, name)(*[xp.asarray(each.copy()) for each in arguments])
    np.testing.assert_allclose(xp_keras.to_numpy(got), getattr(scipy.special, name)(*np.float64(arguments)), rtol=1e-4)


def test_derivatives_at_the_ends_and_at_the_centre():
    assert grad(lambda x: special.gammainc(np.array([1.0, 2, 9]), x).sum())(np.zeros(3)).tolist() == pytest.approx(
        [1, 0, 0]
    )
    assert grad(lambda x: special.betainc(1.0, 3.0, x).sum())(np.array([0.0, 1])).tolist() == pytest.approx([3, 0])
    assert grad(lambda t: special.stdtr(1.0, t))(np.zeros(())) == pytest.approx(1 / np.pi)
    assert grad(lambda x: special.gammaincc(1.0, x))(np.array(600.0)) == pytest.approx(-np.exp(-600), rel=1e-12)


def test_long_arrays_go_in_blocks_with_their_gradients():
    a, x = np.array([[0.5], [40.0]]), np.linspace(0.1, 60, 3000)
    np.testing.assert_allclose(special.gammainc(a, x), scipy.special.gammainc(a, x), rtol=1e-12)
    got = grad(lambda x: xp_keras.get_namespace(x).special.gammainc(a, x).sum())(x)
    np.testing.assert_allclose(got, (x ** (a - 1) * np.exp(-x) / scipy.special.gamma(a)).sum(0), rtol=1e-10)


@pytest.mark.sampled("jax", "tensorflow", "openvino", "torch", one_in=4)
def test_compiled_they_loop_over_the_nodes(xp, without_inductor):
    x = np.linspace(0.1, 60, 5000, dtype="float32")
    got = xp_keras.jit(lambda x: xp_keras.get_namespace(x).special.gammaincc(20.0, x))(xp.asarray(x))
    np.testing.assert_allclose(host(got), scipy.special.gammaincc(20, x.astype(float)), rtol=3e-5)


@pytest.mark.parametrize("name", ["log1p", "atanh", "special.gammaln"])
def test_the_logarithms_keep_their_digits_in_float64(xp, name):
    x = np.linspace(-0.6, -0.2, 41) + (name == "special.gammaln")
    function, want = lookup(xp, name), lookup(xp_keras.numpy, name)(x)
    # No model of OpenVINO's holds float64.
    for run in [function] + [xp_keras.jit(function)] * (backend_of(xp) in ("jax", "tensorflow")):
        np.testing.assert_allclose(host(run(xp.asarray(x))), want, rtol=2e-15 if DEVICE == "cpu" else 3e-15)
