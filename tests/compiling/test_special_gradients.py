"""The first two derivatives of the special functions equal their closed forms, in the tails and at the seams."""

import numpy as np
import pytest
import scipy.special

from tests.compiling.differentiation import derivatives, each_backend


def _of_quantile(x):
    slope = np.sqrt(2 * np.pi) * np.exp(x * x / 2)
    return slope, x * slope**2


def _erfinv(y):
    first, second = _of_quantile(scipy.special.erfinv(y) * np.sqrt(2))
    return first / np.sqrt(8), second / np.sqrt(32)


def _log_ndtr(x):
    hazard = np.sqrt(2 / np.pi) / scipy.special.erfcx(-x / np.sqrt(2))
    # Far out, the sum would cancel.
    return hazard, np.where(x < -500, -1 + 1 / (x * x + 6), -hazard * (x + hazard))


def _betaln(other):
    def of(x):
        return [scipy.special.polygamma(n, x) - scipy.special.polygamma(n, x + other) for n in (0, 1)]

    return of


_SEAMS = [np.sqrt(1 - np.exp(-depth)) for depth in (4, 4.001)]
#: The call, its points, and its derivatives there
_CURVES = {
    "erfinv(x)": ([0, 0.01, -0.5, *_SEAMS, 1 - 1e-9, -1 + 1e-15], _erfinv),
    "ndtri(x)": ([1e-100, 1e-17, 1e-16, 0.004, 0.005, 0.5, 0.9], lambda p: _of_quantile(scipy.special.ndtri(p))),
    "log_ndtr(x)": ([-1e100, -1e4, -40, -6.001, -6, -1, 0, 3, 20], _log_ndtr),
    "digamma(x)": (
        [-20.3, -2.5, -0.9, -1e-9, 1e-30, 0.5, 1, 1.4616321449683622, 10, 1e4, 1e8, 2e8, 1e100],
        lambda x: [scipy.special.polygamma(n, x) for n in (1, 2)],
    ),
    "betaln(x, 3.0)": ([-4.5, 1e-9, 1, 3, 9.9, 10, 300], _betaln(3)),
    "betaln(12.0, x)": ([-4.5, -2.5, -0.5, 1, 10, 12, 300], _betaln(12)),
    "betaln(x, 1.0)": ([1e8, 1e16, 1e18, 1e100], lambda x: (-1 / x, x**-2)),
    "log_expit(x)": ([-700, -1, 0, 40], lambda x: (p := scipy.special.expit(-x), -p * scipy.special.expit(x))),
    "entr(x)": ([1e-100, 0.5, 1, 1e100], lambda x: (-np.log(x) - 1, -1 / x)),
    "rel_entr(x, 2.0)": ([1e-100, 0.9, 1, 2, 5, 1e100], lambda x: (np.log(x / 2) + 1, 1 / x)),
    "rel_entr(2.0, x)": ([1e-100, 1, 2, 4, 5, 1e100], lambda x: (-2 / x, 2 / x**2)),
    "xlog1py(x, 3.0)": ([-1, 0], lambda x: (np.full(2, np.log(4)), np.zeros(2))),
}


@each_backend
@pytest.mark.parametrize("call", _CURVES)
def test_derivatives_equal_the_closed_form(backend, call):
    points, closed_form = _CURVES[call]
    x = np.array(points, float)
    got = derivatives(backend, lambda xp, x: eval(f"xp.special.{call}", {"xp": xp, "x": x}), x, 2)
    # The second derivative of torch's gammaln has nine digits.
    np.testing.assert_allclose(got, closed_form(x), rtol=2e-9 if "torch" in backend and "betaln" in call else 1e-10)


@each_backend
def test_a_probability_of_zero_adds_nothing_to_a_gradient(backend):
    def terms(xp, x):
        return xp.special.entr(x) + xp.special.rel_entr(x, x) + xp.special.xlog1py(0.0, x - 1)

    np.testing.assert_array_equal(derivatives(backend, terms, np.zeros(1), 2), 0)
