"""Derivatives at guarded values, ties and repeated indices, and where a formula changes on a smooth curve."""

import importlib
import math

import numpy as np
import pytest

import xp_keras
from tests.compiling.differentiation import (
    DIFFERENTIATING,
    assert_follows_curve,
    derivatives,
    each_backend,
    finite_differences,
    weighted_sum,
)
from tests.support.cases import lookup

pytestmark = pytest.mark.filterwarnings("ignore")
nan, inf = math.nan, math.inf


def _rows(xp, x):
    return xp.reshape(x, (2, -1))


def _assigned(xp, x, key, start=3):
    y = xp_keras.wrap(xp.zeros(start, dtype=x.dtype))
    y[key] = xp_keras.wrap(x)
    return xp.asarray(y)


GRADIENTS = {
    "divide_no_nan": (lambda xp, x: xp.divide_no_nan(1.0, x), [0, 2], [0, -0.25]),
    "dropped_nan": (lambda xp, x: xp.segment_min(x, xp.asarray([0, 4, -1]), 1), [1, nan, 2], [1, 0, 0]),
    "unread_nan": (lambda xp, x: xp.at(x[:2])[xp.asarray([0])].max(x[2:])[1], [1, 2, nan], [0, 1, 0]),
    "nansum": (lambda xp, x: xp.nansum(x * 3), [nan, 1], [0, 3]),
    "nanprod": (lambda xp, x: xp.nanprod(x), [nan, 0, 2], [0, 2, 0]),
    "nanmean": (lambda xp, x: xp.nanmean(x), [nan, 1, 2], [0, 0.5, 0.5]),
    "nanvar": (lambda xp, x: xp.nanvar(x), [nan, 1, 3], [0, -1, 1]),
    "nanmax": (lambda xp, x: xp.nanmax(x), [nan, 1, 3], [0, 0, 1]),
    "nanmedian": (lambda xp, x: xp.nanmedian(x), [nan, 1, 3], [0, 0.5, 0.5]),
    **{
        f"{name} of only NaN": (
            lambda xp, x, name=name: xp.nansum(getattr(xp, name)(_rows(xp, x), 1)),
            [nan, nan, 1, 3],
            [0, 0, *want],
        )
        for name, want in {
            "nanmean": [0.5, 0.5],
            "nanvar": [-1, 1],
            "nanstd": [-0.5, 0.5],
            "nanmax": [0, 1],
            "nanmin": [1, 0],
            "nanmedian": [0.5, 0.5],
        }.items()
    },
    "std of equals": (lambda xp, x: xp.std(_rows(xp, x), 1), [2, 2, 1, 3], [0, 0, -0.5, 0.5]),
    "nanstd of one": (lambda xp, x: xp.nanstd(x), [nan, 2], [0, 0]),
    "fmax": (lambda xp, x: xp.fmax(x, 0.0), [nan, 1], [0, 1]),
    "nan_to_num": (lambda xp, x: xp.nan_to_num(x), [inf, nan, 1], [0, 0, 1]),
    "remainder": (lambda xp, x: xp.remainder(x, -2.0), [4], [1]),
    "logaddexp of infinity": (lambda xp, x: xp.logaddexp(x[0], x[1]), [inf, 1], [1, 0]),
    "logaddexp of nothing": (lambda xp, x: xp.logaddexp(x[0], x[1]), [-inf, 1], [0, 1]),
    "logsumexp of nothing": (lambda xp, x: xp.special.logsumexp(x), [-inf, 1], [0, 1]),
    "xlogy": (lambda xp, x: xp.special.xlogy(0.0, x), [0, 1], [0, 0]),
    "norm of zeros": (lambda xp, x: xp.linalg.vector_norm(x), [0, 0], [0, 0]),
    "norm of complex zeros": (lambda xp, x: xp.linalg.vector_norm(x * 1j, ord=3), [0, 0], [0, 0]),
    "norm of tiny": (lambda xp, x: xp.linalg.vector_norm(x), [3e-150, 4e-150], [0.6, 0.8]),
    "interp": (lambda xp, x: xp.interp(x, [0.0, 1.0, 2.0], [0.0, 3.0, 4.0]), [-inf, 0.5, 1], [0, 3, 1]),
    "take": (lambda xp, x: xp.take(x, xp.asarray([1, 1, 0])), [1, 2, 3], [1, 2, 0]),
    "take_along_axis": (lambda xp, x: xp.take_along_axis(x, xp.asarray([1, -2, 0])), [1, 2, 3], [1, 2, 0]),
    "assignment": (lambda xp, x: _assigned(xp, x, [1, 1, 0]), [1, 2, 3], [0, 1, 1]),
    "assignment from both ends": (lambda xp, x: _assigned(xp, x, [2, -1, 2]), [1, 2, 3], [0, 0, 1]),
    "assignment of rows": (lambda xp, x: _assigned(xp, _rows(xp, x), [1, 1], (3, 2)), [1, 2, 3, 4], [0, 0, 1, 1]),
    "long assignment": (lambda xp, x: _assigned(xp, x, np.arange(10**5) % 2), [1] * 10**5, [0] * 99998 + [1, 1]),
    "insert": (lambda xp, x: xp.insert(x * 2, [1, 1], x), [1, 2], [3, 3]),
    "long assignment's values": (
        lambda xp, x: x * _assigned(xp, xp.arange(10.0**5), np.arange(10**5) % 2),
        [1, 1, 1],
        [99998, 99999, 0],
    ),
    "histogram": (lambda xp, x: xp.histogram(xp.zeros(2), 2, (0, 1), weights=x)[0], [1, 2], [1, 1]),
}


@each_backend
@pytest.mark.parametrize("name", GRADIENTS)
def test_gradient(backend, name):
    function, at, want = GRADIENTS[name]
    np.testing.assert_allclose(derivatives(backend, function, np.array(at, float))[0], want, rtol=1e-12, atol=1e-15)


TIES = {
    **{
        name: lambda xp, x, name=name: getattr(xp, name)(x) for name in "max min nanmax nanmin median nanmedian".split()
    },
    **{
        name: lambda xp, x, name=name: getattr(xp, name)(x[0], x[1])
        for name in "maximum minimum fmax fmin logaddexp logaddexp2".split()
    },
    "sort": lambda xp, x: xp.sort(x)[1],
    "quantile": lambda xp, x: xp.quantile(x, 0.3),
    "max with initial": lambda xp, x: xp.max(x[1:], initial=x[0]),
    "clip below": lambda xp, x: xp.clip(x[0], x[1]),
    "clip above": lambda xp, x: xp.clip(x[0], None, x[1]),
    "clip between": lambda xp, x: xp.clip(x[0], x[1], x[2]),
    "norm": lambda xp, x: xp.linalg.vector_norm(x, ord=inf),
    "logsumexp": lambda xp, x: xp.special.logsumexp(x),
}


@each_backend
@pytest.mark.parametrize("name", TIES)
def test_tied_elements_share_one_gradient(backend, name):
    (gradient,) = derivatives(backend, TIES[name], np.full(4, 1.5))
    assert gradient.min() >= 0
    assert gradient.sum() == pytest.approx(1, rel=1e-12)


_UNARY = (
    "abs acos acosh angle asin asinh atan atanh cos cosh exp exp2 expm1 log log10 log1p log2 reciprocal sign sin sinc "
    "sinh sqrt square tan tanh"
).split()
_REAL_UNARY = "cbrt i0 special.erf special.erfc special.expit special.gammaln special.logit special.ndtr".split()
_BINARY = "divide multiply pow special.xlogy".split()
_REAL_BINARY = "atan2 copysign fmod hypot logaddexp logaddexp2 remainder".split()
# Zeros, ties, and the points at which a generic body changes its formula
_POINTS = np.array([0, -0.0, 0.1, 0.25, 0.5, 0.75, 1, -1, 2, -2, 3, 9, 10, 19])
_PLANE = (np.array([0, -0.0, 0.5, 1, -1, 2]) + 1j * np.array([0, 0.5, 1, -1, -2])[:, None]).ravel()


def _assert_smooth_points_are_followed(backend, function, points):
    """`function(xp, t)` is elementwise. Check it wherever NumPy's values lie on a smooth curve."""

    def parts(xp, t):
        result = function(xp, t)
        return xp.real(result) + 2 * xp.imag(result)

    *want, is_smooth = finite_differences(parts, 5e-4)
    assert is_smooth.sum() > 2
    for got, expected in zip(derivatives(backend, parts, np.zeros(is_smooth.shape), 2), want, strict=True):
        wrong = is_smooth & ~np.isclose(got, expected, rtol=1e-6, atol=1e-6)
        assert not wrong.any(), f"at {points[wrong].tolist()}: {got[wrong]} is not {expected[wrong]}"


@each_backend
@pytest.mark.parametrize(
    ("name", "kind"), [(name, "real") for name in _UNARY + _REAL_UNARY] + [(name, "complex") for name in _UNARY]
)
def test_a_smooth_curve_is_not_cut(backend, name, kind):
    points, direction = (_POINTS, 1.0) if kind == "real" else (_PLANE, 0.8 + 0.6j)
    _assert_smooth_points_are_followed(
        backend, lambda xp, t: lookup(xp, name)(xp.asarray(points) + t * direction), points
    )


@each_backend
@pytest.mark.parametrize(
    ("name", "kind"), [(name, "real") for name in _BINARY + _REAL_BINARY] + [(name, "complex") for name in _BINARY]
)
@pytest.mark.parametrize("moving", ["first", "second", "both"])
def test_a_smooth_surface_is_not_cut(backend, name, kind, moving):
    line = np.array([0, 1, -1, 2, 3, 0.5]) if kind == "real" else np.array([0, 1, 2, 1j, 1 - 1j, -2 + 1j])
    points = np.stack(np.meshgrid(line, line), -1).reshape(-1, 2)
    # At the origin they are smooth along some lines only.
    points = points[moving == "both" :]

    def function(xp, t):
        x1, x2 = xp.asarray(points[:, 0]), xp.asarray(points[:, 1])
        return lookup(xp, name)(x1 if moving == "second" else x1 + t, x2 if moving == "first" else x2 + t * 0.75)

    _assert_smooth_points_are_followed(backend, function, points)


WITH_ZEROS = {
    "vector_norm": lambda xp, x: xp.linalg.vector_norm(x),
    "vector_norm of order 4": lambda xp, x: xp.linalg.vector_norm(x, ord=4),
    "complex vector_norm": lambda xp, x: xp.linalg.vector_norm(x * (1 + 2j)),
    "matrix_norm": lambda xp, x: xp.linalg.matrix_norm(_rows(xp, x)),
    "prod": lambda xp, x: (xp.prod(x), xp.prod(x[1:]), xp.prod(_rows(xp, x), axis=0)),
    "complex prod": lambda xp, x: xp.prod(x * (1 + 2j)),
    "cumulative_prod": lambda xp, x: (xp.cumulative_prod(x), xp.cumulative_prod(xp.flip(x))),
    "complex cumulative_prod": lambda xp, x: xp.cumulative_prod(x * (1 + 2j)),
    "var": lambda xp, x: (xp.var(x[:3] * 1j), xp.nanvar(x[:3] * 1j), xp.cov(_rows(xp, x) * 1j)),
    "powers": lambda xp, x: [xp.pow(x, power) for power in (0, 1, 2, 3)],
    "vander": lambda xp, x: xp.vander(x),
    "polyval": lambda xp, x: xp.polyval(x, x),
    "softmax": lambda xp, x: (xp.special.softmax(x[:3] * x[0]), xp.special.log_softmax(x[:3] * x[0])),
    "logsumexp": lambda xp, x: (xp.special.logsumexp(x * x[0]), xp.special.logsumexp(x, b=x)),
    "average": lambda xp, x: xp.average(x, weights=x),
}


@each_backend
@pytest.mark.parametrize("name", WITH_ZEROS)
def test_zeros_do_not_cut_a_smooth_function(backend, name):
    x, direction = np.array([0.0, 1, -2, 0, 3, 1]), np.array([0.9, -0.4, 0.3, 0.7, 0.2, -0.6])
    assert_follows_curve(
        backend, lambda xp, t: weighted_sum(xp, WITH_ZEROS[name](xp, xp.asarray(x) + t * xp.asarray(direction)))
    )


@each_backend
@pytest.mark.parametrize(
    ("function", "want"),
    [
        (lambda xp, t: xp.linalg.vector_norm(xp.stack([t, t * 0 + 1, t * 0 - 2])), 5**-0.5),
        (lambda xp, t: xp.sinc(t), -(math.pi**2) / 3),
        (lambda xp, t: xp.sinc(t + 1e-5), -(math.pi**2) / 3),
        (lambda xp, t: xp.i0(t), 0.5),
    ],
)
def test_second_derivative_in_single_precision(backend, function, want):
    assert derivatives(backend, function, np.float32(0), 2)[1] == pytest.approx(want, rel=1e-6)


_CALLS = {
    **{name: lambda f, x: f(x, 1) for name in "sum mean max min nansum nanmean sort".split()},
    **{name: lambda f, x: f(x, axis=1) for name in ("cumulative_sum", "trapezoid")},
    "nan_to_num": lambda f, x: f(x),
    "clip": lambda f, x: f(x, 0.0, 2.0),
    "maximum": lambda f, x: f(x, 2.0),
    "minimum": lambda f, x: f(x, x.flip(1)),
    "pow": lambda f, x: f(x, 2),
}


@pytest.mark.skipif("torch" not in DIFFERENTIATING, reason="torch is left out")
@pytest.mark.parametrize("name", _CALLS)
def test_a_row_has_the_gradient_of_the_shared_body(name):
    """torch's rows take a plain tensor and leave a `Parameter` to the shared body."""
    torch, xp = map(importlib.import_module, ("torch", "xp_keras.torch"))
    values = torch.tensor([[nan, nan, nan], [nan, 1, 1], [0, 2, 2], [inf, -inf, 0], [3, -1, 3]])
    gradients = []
    for x in (values.clone().requires_grad_(), torch.nn.Parameter(values)):
        result = _CALLS[name](getattr(xp, name), x)
        gradients += torch.autograd.grad(result, x, torch.arange(1.0, result.numel() + 1).reshape(result.shape))
    np.testing.assert_allclose(*gradients, rtol=1e-6)
