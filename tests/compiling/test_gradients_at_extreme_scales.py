"""Derivatives that the dtype holds, though the value or a step towards them leaves its range."""

import itertools

import numpy as np
import pytest
import scipy.special
import scipy.stats

import xp_keras
from tests.compiling.differentiation import DIFFERENTIATING, derivatives, each_backend
from tests.support.compare import host

pytestmark = pytest.mark.filterwarnings("ignore")
needs_torch = pytest.mark.skipif("torch" not in DIFFERENTIATING, reason="torch is left out")

_MATRIX = np.cos(np.arange(25.0) ** 2).reshape(5, 5) + 2 * np.eye(5)
_SINGULAR = np.vstack([_MATRIX[:4], np.zeros(5)])


def _det_derivative(x, order):
    """Return the gradient of the derivative of `order - 1` along `_direction`: a determinant is linear in each row."""
    size = len(x)
    found = np.zeros_like(x)
    for *others, row in itertools.permutations(range(size), order):
        for column, unit in enumerate(np.eye(size)):
            changed = x.copy()
            changed[others], changed[row] = _direction(size)[others], unit
            found[row, column] += np.linalg.det(changed)
    return found


def _direction(size):
    return np.sin(np.arange(size * size) ** 2.0).reshape(size, size)


def _assert_near(got, want, error=1e-4):
    np.testing.assert_allclose(got, want, rtol=0, atol=error * abs(want).max())


@each_backend
@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_gradient_of_a_determinant_out_of_range(backend, dtype):
    graded = np.diag([1e-30, 1e-30, 1, 1, 1])
    x = np.stack(
        [
            _MATRIX * 1e-9,
            _MATRIX * 1e-8,
            _MATRIX,
            _MATRIX * 1e9,
            *[_SINGULAR * each for each in (1e-8, 1e-4, 1e9)],
            graded,
        ]
    )
    turn = np.exp(0.3j * np.arange(5)) if dtype == "complex64" else np.ones(5)

    def function(xp, x):
        return xp.real(xp.linalg.det(x * xp.asarray(turn.astype(dtype))))

    (got,) = derivatives(backend, function, np.float32(x))
    for found, matrix in zip(got, x, strict=True):
        _assert_near(found, np.real(turn.prod()) * _det_derivative(matrix, 1))


@each_backend
def test_gradient_of_the_determinant_of_many_small_rows(backend):
    (got,) = derivatives(backend, lambda xp, x: xp.linalg.det(x), np.eye(30, dtype="float32") / 20)
    _assert_near(got, np.eye(30) / 20.0**29)


@each_backend
@pytest.mark.parametrize(("order", "scale"), [(2, 1e-11), (2, 1e9), (3, 1e-14), (3, 1e9)])
@pytest.mark.sampled(one_in=3)
def test_higher_derivatives_of_a_determinant_out_of_range(backend, order, scale):
    x, direction = np.stack([_MATRIX, _SINGULAR]) * scale, _direction(5)

    def curve(xp, t):
        return xp.linalg.det(xp.asarray(np.float32(x)) + t * xp.asarray(np.float32(direction)))

    got = derivatives(backend, curve, np.zeros((2, 1, 1), "float32"), order)[-1]
    np.testing.assert_allclose(got.ravel(), [np.sum(_det_derivative(a, order) * direction) for a in x], rtol=1e-3)


def _last_of_cumprod(xp, x):
    return xp.cumprod(x, axis=1)[:, -1]


@each_backend
@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("function", [lambda xp, x: xp.prod(x, axis=1), _last_of_cumprod], ids=["prod", "cumprod"])
@pytest.mark.sampled(one_in=2)
def test_gradient_of_a_product_out_of_range(backend, function, compiled):
    x = np.outer([1e-12, 1e-11, 1, 1e11], [1, 2, 3, 4])
    (got,) = derivatives(backend, function, np.float32(x), compiled=compiled)
    np.testing.assert_allclose(got, x.prod(axis=1, keepdims=True) / x, rtol=1e-5)


@needs_torch
def test_torch_differentiates_products_that_overflow_only_without_their_zeros():
    x = np.float32([1, 0, 0, *[2] * 300])
    (got,) = derivatives("torch", lambda xp, x: xp.cumulative_prod(x), x)
    np.testing.assert_array_equal(got, np.arange(303) < 2)


@each_backend
def test_masked_poles_of_gamma_have_no_gradient(backend):
    (got,) = derivatives(
        backend, lambda xp, x: xp.where(xp.abs(x - 3) < 1, xp.special.gamma(x), 0), np.float32([-1, 3, 40])
    )
    np.testing.assert_allclose(got, [0, 2 * scipy.special.digamma(3), 0], rtol=1e-5)


@pytest.mark.skipif("jax" not in DIFFERENTIATING, reason="JAX is left out")
def test_jax_keeps_these_derivatives_in_a_scan_and_transposes_a_quotient():
    import jax

    import xp_keras.jax as xp

    def scanned(gamma):
        return lambda x: jax.lax.scan(lambda c, _: (gamma(c) ** 2, 0), x, length=1)[0]

    got, want = (jax.hessian(scanned(each))(3.0) for each in (xp.special.gamma, jax.scipy.special.gamma))
    np.testing.assert_allclose(got, want, rtol=1e-5)
    z = xp.asarray([1j, 2])
    np.testing.assert_allclose(jax.linear_transpose(lambda u: xp.divide(u, z), z)(z)[0], 1)


@needs_torch
@pytest.mark.parametrize("name", ["asinh", "prod", "cumprod"])
def test_torch_exports_these_with_a_dynamic_length(name):
    import torch

    import xp_keras.torch as xp

    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.weight = torch.nn.Parameter(torch.tensor(1.5))

        def forward(self, x):
            return getattr(xp, name)(x * self.weight)

    program = torch.export.export(Model(), (torch.ones(3),), dynamic_shapes=({0: torch.export.Dim("n")},), strict=False)
    torch.testing.assert_close(program.module()(torch.ones(9)), Model()(torch.ones(9)))


def _quartic(xp, x):
    return xp.polyval(xp.asarray([1, 0, 0, 0, 0], dtype=x.dtype), x)


def _along(function, turn):
    return lambda xp, x: xp.real(function(xp, x * turn))


_TURN, _WIDE = 0.6 + 0.8j, [1e-30, 1e-20, 3, 1e20, 1e30]
SLOPES = {
    "polyval": (_quartic, [1e-12, 1e11], lambda x: 4 * x**3),
    "gamma": (
        lambda xp, x: xp.special.gamma(x),
        [-27.5, -22.25, -0.25, 5, 28, 34],
        lambda x: scipy.special.gamma(x) * scipy.special.digamma(x),
    ),
    "gammainc": (lambda xp, x: xp.special.gammainc(1e-12, x), [1e-20, 1e-5], lambda x: 1e-12 / x * np.exp(-x)),
    "gammaincc": (lambda xp, a: xp.special.gammaincc(a, 2.5), [1e-25, 1e-20], lambda a: scipy.special.exp1(2.5 + a)),
    "stdtr": (lambda xp, t: xp.special.stdtr(0.25, t), [-1e22, 1, 1e22], lambda t: scipy.stats.t.pdf(t, 0.25)),
    "stdtr by df": (lambda xp, df: xp.special.stdtr(df, 2.0), [1e-30, 1e-15], lambda df: (np.log(16 / df) - 1) / 4),
    "betainc": (lambda xp, b: xp.special.betainc(1.0, b, 0.5), [1e-30, 1e-24, 1], lambda b: 0.5**b * np.log(2)),
    "fdtr": (
        lambda xp, x: xp.special.fdtr(0.125, 1e20, x),
        [1e-30, 1e-20, 2],
        lambda x: scipy.stats.chi2.pdf(x / 8, 0.125) / 8,
    ),
    "beta at its zeros": (
        lambda xp, a: xp.special.beta(a, 0.5),
        [-0.5, -1.5, -20.5],
        lambda a: scipy.special.gamma([a, a * 0 + 0.5, 0.5 - a]).prod(axis=0) * (-1) ** (a + 0.5),
    ),
    "complex gamma": (
        lambda xp, x: xp.real(xp.special.gamma(x + 9j)),
        [-20, -3, 25],
        lambda x: np.real(scipy.special.gamma(x + 9j) * scipy.special.digamma(x + 9j)),
    ),
    "complex digamma": (_along(lambda xp, z: xp.special.digamma(z), -0.8 + 0.6j), [1e6, 1e20], lambda x: 1 / x),
    "complex log_ndtr": (
        _along(lambda xp, z: xp.special.log_ndtr(z) * 1j, _TURN),
        [-1e20, -3e4, -1e4, 1e4, 1e6, 1e20],
        lambda x: x * 0.96,
    ),
    "divide": (lambda xp, x: xp.divide(xp.stop_gradient(x), x), _WIDE, lambda x: -1 / x),
    "complex divide": (_along(lambda xp, z: xp.divide(xp.stop_gradient(z), z), _TURN), _WIDE, lambda x: -1 / x),
    "atan2": (lambda xp, x: xp.atan2(x, xp.stop_gradient(x)), _WIDE, lambda x: 0.5 / x),
    "hypot": (lambda xp, x: xp.hypot(x, x), [1, 3e38], lambda x: np.full(2, 2**0.5)),
    "complex abs": (_along(lambda xp, z: xp.abs(z), 1 + 1j), [1, 3e38], lambda x: np.full(2, 2**0.5)),
    "asinh": (lambda xp, x: xp.asinh(x), [-1e30, 0.5, 1e30], lambda x: 1 / np.hypot(x, 1)),
    "acosh": (lambda xp, x: xp.acosh(x), [2, 1e30], lambda x: 1 / np.sqrt(x * x - 1)),
    "complex asinh": (_along(lambda xp, z: xp.asinh(z), _TURN), [-1e30, 1e30], lambda x: 1 / abs(x)),
    "complex asin": (_along(lambda xp, z: xp.asin(z) * -1j, _TURN), [-1e30, 1e30], lambda x: 1 / abs(x)),
    "complex acos": (_along(lambda xp, z: xp.acos(z) * 1j, _TURN), [-1e30, 1e30], lambda x: 1 / abs(x)),
    "complex log": (_along(lambda xp, z: xp.log(z) * 1e-20, _TURN), [1, 1e13], lambda x: 1e-20 / x),
    "complex pow": (_along(lambda xp, z: xp.pow(z, 4), 1j), [1e-12, 1e11], lambda x: 4 * x**3),
    "complex exponent": (
        _along(lambda xp, z: xp.pow(z, 4 + 1j), 1 + 0j),
        [1e-11, 2],
        lambda x: np.real((4 + 1j) * x ** (3 + 1j)),
    ),
    "nextafter": (lambda xp, x: xp.nextafter(x, xp.zeros_like(x)), _WIDE, np.ones_like),
    "fmod": (lambda xp, x: xp.fmod(xp.full_like(x, 1e37), x), [2.0, 1e-30], lambda x: -1e37 / x),
}


@each_backend
@pytest.mark.parametrize("name", SLOPES)
def test_slope_in_single_precision(backend, name):
    function, points, slope = SLOPES[name]
    x = np.float32(points)
    (got,) = derivatives(backend, function, x)
    np.testing.assert_allclose(got, np.float32(slope(np.float64(x))), rtol=1e-4)


@each_backend
@pytest.mark.parametrize("name", ["divide", "atan2", "asinh", "acosh"])
def test_slope_in_half_precision(backend, name):
    function, _, slope = SLOPES[name]
    (got,) = derivatives(backend, function, np.float16([2, 300, 2000]))
    np.testing.assert_allclose(got, slope(np.float64([2, 300, 2000])), rtol=5e-3)


@each_backend
@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.sampled(one_in=2)
def test_the_value_beside_a_derivative_is_the_kernels(backend, compiled):
    """The formulas that give these derivatives have other values. Squaring makes the gradient show the value."""
    x = np.float32([0.5, 1e30])
    (got,) = derivatives(backend, lambda xp, x: xp.asinh(x) ** 2, x, compiled=compiled)
    np.testing.assert_allclose(got, 2 * np.arcsinh(x) / np.hypot(x, 1), rtol=1e-5)


@each_backend
def test_an_overflow_shows_in_the_gradient_unless_it_is_masked(backend):
    x = np.float32([3, 40, 0])
    slope = 2 * scipy.special.digamma(3)
    (got,) = derivatives(backend, lambda xp, x: xp.special.gamma(x), x)
    np.testing.assert_allclose(got, [slope, np.inf, -np.inf], rtol=1e-5)
    (got,) = derivatives(backend, lambda xp, x: xp.where(x == 3, xp.special.gamma(x), 0.0), x)
    np.testing.assert_allclose(got, [slope, 0, 0], rtol=1e-5)


@pytest.mark.skipif("jax" not in DIFFERENTIATING, reason="JAX is left out")
def test_jax_still_discards_a_masked_quotient_that_overflows():
    (got,) = derivatives("jax", lambda xp, x: xp.where(x > 0.1, xp.divide(1000, x), 0.0), np.float16([0.01, 2]))
    assert got.tolist() == [0, -250]


def test_the_curvature_of_a_linear_tail():
    curvature = xp_keras.grad(xp_keras.grad(lambda x: xp_keras.get_namespace(x).special.fdtr(2, 3, x)))
    assert curvature(np.asarray(1e-33, np.float32)) == pytest.approx(-5 / 3, rel=1e-4)


@needs_torch
@pytest.mark.parametrize("tool", ["functionalize", "linearize", "export"])
@pytest.mark.sampled(one_in=3)
def test_torchs_tools_that_rewrite_a_function_keep_its_gradient(tool):
    import torch

    import xp_keras.torch as xp

    # A decomposed program has lost each `detach`, and with it our corrections.
    scale = 2 if tool == "export" else 1e20

    def function(x):
        parts = xp.asinh(x * scale), xp.special.gamma(x), xp.hypot(x, 2.0), xp.cumulative_prod(x), xp.prod(x)
        return sum([each * each for each in parts]).sum()

    class Model(torch.nn.Module):
        forward = staticmethod(function)

    x = torch.tensor([1.5, 2.5])
    got = {
        "functionalize": lambda: torch.func.grad(torch.func.functionalize(function))(x).sum(),
        "linearize": lambda: torch.func.linearize(function, x)[1](torch.ones(2)),
        "export": lambda: torch.func.grad(torch.export.export(Model(), (x,)).run_decompositions().module())(x).sum(),
    }[tool]()
    np.testing.assert_allclose(got, torch.func.grad(function)(x).sum(), rtol=1e-5)


def test_values_whose_factors_leave_the_range(xp):
    base, exponent, tiny = np.complex64([-1.38 - 1.84j]), np.complex64([64.2 - 48.2j]), np.complex64([-1e-36 - 1e-36j])
    power = xp.pow(xp.asarray(base), xp.asarray(exponent))
    np.testing.assert_allclose(host(power), np.complex128(base) ** exponent, rtol=1e-3)
    np.testing.assert_allclose(host(xp.special.gamma(xp.asarray(tiny))), 1 / np.complex128(tiny), rtol=1e-4)
    chance = xp.special.stdtr(*[xp.asarray(np.float32([x])) for x in (1e-30, 1e35)])
    np.testing.assert_allclose(host(chance), 0.5, rtol=1e-4)
