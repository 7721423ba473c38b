"""`xp.special` keeps its relative accuracy over whole ranges, tails and zeros included."""

import math

import numpy as np
import pytest
import scipy.special

import xp_keras
from tests.support.compare import host
from xp_keras.testing import assert_close, assert_equal

_TINY = np.geomspace(1e-30, 1, 60)
_NEAR = np.concatenate([-_TINY[-14:-1], _TINY[-14:-1]])
_GRIDS = {
    "erf": [np.linspace(-7, 7, 281), _TINY],
    "erfc": [np.linspace(-7, 9, 321), _TINY],
    "ndtr": [np.linspace(-12, 8, 201)],
    "expit": [np.linspace(-80, 80, 161), _TINY],
    "logit": [_TINY, 0.5 + _NEAR / 2, 1 - _TINY[-13:]],
    "gammaln": [np.linspace(0, 30, 241), _TINY, 1 / _TINY],
    "log_ndtr": [np.linspace(-12, 9, 211), -1 / _TINY[25:]],
    "log_expit": [np.linspace(-80, 80, 161), _TINY],
    "entr": [_TINY, 1 + _NEAR, 1 / _TINY],
}
_SPECIAL = [0.0, np.nan, np.inf, -np.inf, 1, -1, -2, 2, 1e30, -1e30]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("dtype", "rtol"), [("float32", 3e-5), ("float64", 1e-13)])
@pytest.mark.parametrize("name", _GRIDS)
def test_relative_accuracy(xp, name, dtype, rtol):
    x = np.concatenate([*_GRIDS[name], _SPECIAL]).astype(dtype)
    want = getattr(scipy.special, name)(x.astype(float)).astype(dtype)
    assert_close(getattr(xp.special, name)(xp.asarray(x)), xp.asarray(want), rtol=rtol, atol=0)


def _sharp_points(name, dtype):
    limits, even = np.finfo(dtype), np.linspace(0, 1, 201)
    near_one, small = 1 - np.geomspace(limits.epsneg, 0.1, 200), np.geomspace(limits.tiny * 4, 0.5, 400)
    return {
        "erfinv": [even, -even, near_one, -near_one, small],
        "ndtri": [even, near_one, small, 0.5 + _NEAR / 2],
        "digamma": [even * 25, small, 1 / small, 1.4616321449683622 + _NEAR, [1.4616321449683622, -0.0]],
    }[name]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", ["erfinv", "ndtri", "digamma"])
def test_accuracy_to_a_few_roundings(xp, name, dtype):
    x = np.concatenate([*_sharp_points(name, dtype), _SPECIAL]).astype(dtype)
    want = getattr(scipy.special, name)(x.astype(float)).astype(dtype)
    assert_close(getattr(xp.special, name)(xp.asarray(x)), xp.asarray(want), rtol=8 * np.finfo(dtype).eps, atol=0)


def test_digamma_between_the_negative_poles(xp):
    x = -np.concatenate([np.linspace(0.03, 25.03, 201), _TINY[:-1]])
    assert_close(xp.special.digamma(xp.asarray(x)), xp.asarray(scipy.special.digamma(x)), rtol=1e-13, atol=1e-13)


@pytest.mark.parametrize(("name", "rtol"), [("digamma", 1e-13), ("log_ndtr", 1e-8)])
def test_the_complex_plane(xp, name, rtol):
    # SciPy's log_ndtr keeps eight digits where the result is near 0.
    steps = np.array([-300.3, -20.5, -6.2, -2.1, -0.4, 0.01, 0.7, 1.9, 4.4, 9.1, 25.2])
    z = steps + 1j * np.append(steps, 0)[:, None]
    want = getattr(scipy.special, name)(z)
    assert_close(getattr(xp.special, name)(xp.asarray(z)), xp.asarray(want), rtol=rtol, atol=1e-13)


def test_complex_log_ndtr_keeps_its_digits_on_the_real_axis(xp):
    x = np.linspace(-30, 12, 85)
    assert_close(
        xp.special.log_ndtr(xp.asarray(x + 0j)), xp.asarray(scipy.special.log_ndtr(x) + 0j), rtol=1e-13, atol=0
    )


@pytest.mark.parametrize(("dtype", "rtol"), [("float32", 3e-6), ("float64", 1e-14)])
def test_betaln_of_a_large_argument(xp, dtype, rtol):
    a, whole = np.geomspace(3, 1e37, 60).astype(dtype), [1, 2, 7, 12, 40]
    # For a whole b, the gamma functions leave a finite product.
    want = [[math.lgamma(b) - math.fsum(math.log(float(x) + k) for k in range(b)) for x in a] for b in whole]
    got = xp.special.betaln(xp.asarray(a), xp.asarray(np.array(whole, dtype)[:, None]))
    assert_close(got, xp.asarray(np.array(want, dtype)), rtol=rtol, atol=0)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_rel_entr_of_near_and_of_distant_numbers(xp, dtype):
    y = np.array([1e-25, 0.3, 1e25], dtype)[:, None]
    x = (y * np.concatenate([1 + _NEAR, np.geomspace(1e-11, 1e11, 40)])).astype(dtype)
    want = scipy.special.rel_entr(x.astype(float), y.astype(float)).astype(dtype)
    got = xp.special.rel_entr(xp.asarray(x), xp.asarray(y))
    assert_close(got, xp.asarray(want), rtol=8 * np.finfo(dtype).eps, atol=0)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", ["betaln", "rel_entr", "xlog1py"])
def test_every_pair_of_special_values(xp, name):
    values = np.array([*_SPECIAL, -0.0, 0.5, -0.5, -1.5, -3, 12, -12])
    got = getattr(xp.special, name)(xp.asarray(values), xp.asarray(values[:, None]))
    assert_close(got, xp.asarray(getattr(scipy.special, name)(values, values[:, None])), rtol=1e-13, atol=1e-13)


@pytest.mark.parametrize("name", ["betaln", "rel_entr", "xlog1py"])
def test_wide_integers_count_as_the_default_float_and_a_number_as_nothing(xp, name):
    function, y = getattr(xp.special, name), xp.ones(2, dtype=xp.float32)
    assert function(xp.ones(2, dtype=xp.int32), y).dtype == xp.asarray(1.0).dtype
    assert function(2, y).dtype == function(xp.ones(2, dtype=xp.int8), y).dtype == xp.float32


def test_gammaln_between_the_negative_poles(xp):
    x = -np.linspace(0.03, 25.03, 201)
    assert_close(xp.special.gammaln(xp.asarray(x)), xp.asarray(scipy.special.gammaln(x)), atol=1e-13)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("a", "b"),
    [
        ([0, -40], None),
        ([-np.inf, -np.inf], None),
        ([np.inf, 1], None),
        ([np.nan, 1], None),
        ([], None),
        (3, None),
        ([np.inf, np.nan, 1], [0, 0, 2]),
        ([1, 2], [0, 0]),
        ([1, 2], [1, -1]),
        ([1000 + 1j, 1000 - 2j], None),
    ],
)
def test_logsumexp_at_the_edges(xp, a, b):
    a, b = np.asarray(a) * 1.0, None if b is None else np.asarray(b, float)
    got = xp.special.logsumexp(xp.asarray(a), b=None if b is None else xp.asarray(b))
    assert_close(got, xp.asarray(scipy.special.logsumexp(a, b=b)))


def test_log_softmax_keeps_the_digits_of_a_near_certainty(xp):
    gaps = np.float32([3, 10, 20, 60])
    got = xp.special.log_softmax(xp.asarray(np.stack([gaps, 0 * gaps])), axis=0)
    np.testing.assert_allclose(host(got)[0], -np.log1p(np.exp(-gaps.astype(float))), rtol=1e-5)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_xlogy_is_zero_at_zero_unless_y_is_nan(xp):
    assert_equal(xp.special.xlogy(0.0, xp.asarray([0, -1, np.inf, 2, np.nan])), [0, 0, 0, 0, np.nan])


def test_complex_input_is_refused(xp):
    with pytest.raises(TypeError, match=r"erf\(\) on .*real arrays"):
        xp.special.erf(xp.asarray(1j))


def test_gammaln_keeps_its_digits_near_its_zeros(xp):
    x = np.float32([1, 2, 1.0001, 0.9999, 1.9999, 2.0001, 0.51, 1.5, 2.49])
    functions = [xp.special.gammaln] + [xp_keras.jit(xp.special.gammaln)] * (xp.__name__ == "xp_keras.tensorflow")
    for gammaln in functions:
        np.testing.assert_allclose(host(gammaln(xp.asarray(x))), scipy.special.gammaln(np.float64(x)), rtol=1e-5)
