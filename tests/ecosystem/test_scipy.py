"""SciPy agrees with NumPy on the array class of every backend."""

import numpy as np
import pytest
import scipy

import xp_keras
from tests.ecosystem.scipy_calls import STAY, VISIT_THE_HOST
from tests.support.cases import leaves
from xp_keras._array.array import WrappedArray
from xp_keras.testing import assert_close


def evaluate(name, convert, dtype):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 6, 8))
    arrays = {"x": x, "y": y, "v": rng.normal(size=16), "p": rng.uniform(0.05, 0.95, x.shape)}
    arrays["t"] = np.geomspace(1, 5, 16)
    scope = {key: convert(values.astype(dtype)) for key, values in arrays.items()}
    return leaves(eval(f"scipy.{name}({(STAY | VISIT_THE_HOST)[name]})", scope | {"scipy": scipy}))


def _refuse(*args, **kwargs):
    raise AssertionError("the array left its backend")


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", STAY | VISIT_THE_HOST)
def test_function_gives_numpys_result(wrapping_xp, name, dtype, monkeypatch):
    with monkeypatch.context() as patch:
        for way_out in ("__array__", "__dlpack__", "tolist") * (name in STAY):
            patch.setattr(WrappedArray, way_out, _refuse)
        results = evaluate(name, wrapping_xp.asarray, dtype)
    tolerance = 1e-4 if dtype == "float32" else 1e-10
    for got, want in zip(results, evaluate(name, np.asarray, dtype), strict=True):
        assert xp_keras.get_namespace(got) is wrapping_xp
        assert_close(got, wrapping_xp.asarray(want), rtol=tolerance, atol=tolerance)


@pytest.mark.sampled("jax", one_in=3)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", ["erfinv", "ndtri", "log_ndtr", "betaln", "xlog1py", "entr", "rel_entr"])
def test_a_function_that_scipy_prefers_to_its_own_takes_what_its_own_takes(wrapping_xp, name):
    function, real = getattr(scipy.special, name), np.array([0.25, 0, 1, -1, -2.5, 40, np.inf, np.nan])
    columns = [real, np.arange(-2, 6), np.arange(8) > 3, np.zeros((0, 8)), np.array(0.5)]
    columns += [np.linspace(-9 - 4j, 7 + 3j, 8)] * (name in ("log_ndtr", "xlog1py"))
    calls = [(x,) for x in columns]
    if name in ("betaln", "xlog1py", "rel_entr"):
        calls = [(x, real[:6, None, None]) for x in columns] + [(2, real), (real, 0.5)]
    for arguments in calls:
        got = function(*[wrapping_xp.asarray(x) if isinstance(x, np.ndarray) else x for x in arguments])
        assert xp_keras.get_namespace(got) is wrapping_xp
        # Integers and booleans alone give the namespace's default float.
        rtol = 1e-6 if got.dtype == wrapping_xp.float32 else 1e-12
        np.testing.assert_allclose(xp_keras.to_numpy(got), function(*arguments), rtol=rtol, atol=1e-14)


@pytest.mark.parametrize(("first", "second"), [((50,), (4,)), ((40, 30), (3, 2))])
def test_oaconvolve_adds_its_overlaps_through_views(wrapping_xp, first, second):
    a, b = (np.random.default_rng(0).normal(size=shape) for shape in (first, second))
    got = scipy.signal.oaconvolve(wrapping_xp.asarray(a), wrapping_xp.asarray(b))
    assert_close(got, wrapping_xp.asarray(scipy.signal.convolve(a, b, method="direct")), atol=1e-10)
