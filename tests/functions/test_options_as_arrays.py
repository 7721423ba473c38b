"""An option that is given as an array carries its gradient and traces, or raises."""

import numpy as np
import pytest

import xp_keras
from tests.support import BACKENDS
from tests.support.compare import backend_of, host
from xp_keras import grad

X = np.array([0.5, -2.0, 0.0, 4.5])
#: Each takes a module such as NumPy, an array, and the option.
CALLS = {
    "fftfreq": lambda xp, x, d: xp.fft.fftfreq(4, d=d),
    "rfftfreq": lambda xp, x, d: xp.fft.rfftfreq(5, d=d),
    "var": lambda xp, x, ddof: xp.var(x, ddof=ddof),
    "nanstd": lambda xp, x, correction: xp.nanstd(x, correction=correction),
    "vector_norm": lambda xp, x, order: xp.linalg.vector_norm(x, ord=order),
    "unwrap": lambda xp, x, period: xp.unwrap(x * 0.9, period=period),
    "kaiser": lambda xp, x, beta: xp.kaiser(4, beta),
}


def _all_calls(x, option):
    xp = xp_keras.get_namespace(x)
    return xp.stack([xp.sum(call(xp, x, option) ** 2) for call in CALLS.values()])


def _numpys(option):
    return np.array([np.sum(call(np, X, option) ** 2) for call in CALLS.values()])


@pytest.mark.parametrize("name", CALLS)
def test_the_gradient_reaches_the_option(xp, name):
    def total(option, x):
        xp = xp_keras.get_namespace(x)
        return xp.sum(CALLS[name](xp, x, option) ** 2)

    want = (_numpys(2 + 1e-6) - _numpys(2 - 1e-6))[list(CALLS).index(name)] / 2e-6
    got = grad(total)(xp.asarray(2.0, dtype=xp.float32), xp.asarray(np.float32(X)))
    np.testing.assert_allclose(host(got), want, rtol=1e-4)


def test_the_option_is_traced(xp):
    def mapped(x, options):
        return xp_keras.vmap(_all_calls, in_axes=(None, 0))(x, options)

    run = mapped if backend_of(xp) == "torch" else xp_keras.jit(mapped)
    got = run(xp.asarray(np.float32(X)), xp.asarray(np.float32([1, 2, 2.5])))
    np.testing.assert_allclose(host(got), [_numpys(each) for each in (1, 2, 2.5)], rtol=1e-5)


@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize("order", [-np.inf, -1.5, 0, 1, np.inf])
def test_every_order_of_a_norm_as_an_array(xp, order):
    rows = np.float32([X, X + 1, X * 0])
    got = xp.linalg.vector_norm(xp.asarray(rows), axis=1, ord=xp.asarray(order, dtype=xp.float32))
    np.testing.assert_allclose(host(got), np.linalg.vector_norm(rows, axis=1, ord=order), rtol=1e-6)


@pytest.mark.parametrize("convert", ["asarray", "from_dlpack"])
def test_a_gradient_is_not_lost_in_another_backend(xp, convert):
    others = [name for name in BACKENDS if name != backend_of(xp)]
    if not others:
        pytest.skip("it takes two backends")
    move = getattr(getattr(xp_keras, others[0]), convert)
    x = xp.asarray([1.0, 2.0])
    differentiate = grad(lambda x: xp.sum(x * xp.asarray(move(x))))
    if backend_of(xp) in ("numpy", "openvino", "mlx"):
        # The array that our own grad hands over takes the call to its namespace.
        assert differentiate(x).tolist() == [2, 4]
    else:
        with pytest.raises(xp_keras.TracingError, match=r"lose the gradient.*stop_gradient"):
            differentiate(x)
    assert grad(lambda x: xp.sum(x * xp.asarray(move(xp.stop_gradient(x)))))(x).tolist() == [1, 2]


@pytest.mark.skipif("torch" not in BACKENDS, reason="torch is left out")
def test_a_bound_of_arange_is_not_cut_off_from_autograd():
    xp = xp_keras.torch
    with pytest.raises(xp_keras.TracingError, match=r"start \+ step \* xp.arange"):
        xp.arange(xp.asarray(0.5).requires_grad_(), 3)
