"""`xp.special` keeps its relative accuracy over whole ranges, tails and zeros included."""

import numpy as np
import pytest
import scipy.special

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
}
_SPECIAL = [0.0, np.nan, np.inf, -np.inf, 1, -1, -2, 2, 1e30, -1e30]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("dtype", "rtol"), [("float32", 3e-5), ("float64", 1e-13)])
@pytest.mark.parametrize("name", _GRIDS)
def test_relative_accuracy(xp, name, dtype, rtol):
    x = np.concatenate([*_GRIDS[name], _SPECIAL]).astype(dtype)
    want = getattr(scipy.special, name)(x.astype(float)).astype(dtype)
    # XLA's gammaln has a small absolute error at its zeros.
    atol = 20 * np.finfo(dtype).eps if (name, xp.__name__) == ("gammaln", "xp_keras.jax") else 0
    assert_close(getattr(xp.special, name)(xp.asarray(x)), xp.asarray(want), rtol=rtol, atol=atol)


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


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_xlogy_is_zero_at_zero_unless_y_is_nan(xp):
    assert_equal(xp.special.xlogy(0.0, xp.asarray([0, -1, np.inf, 2, np.nan])), [0, 0, 0, 0, np.nan])


def test_complex_input_is_refused(xp):
    with pytest.raises(TypeError, match=r"erf\(\) on .*real arrays"):
        xp.special.erf(xp.asarray(1j))
