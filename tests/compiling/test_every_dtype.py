"""A compiler has kernels of its own, and may lack one for a dtype that the eager op takes."""

import importlib

import numpy as np
import pytest

import xp_keras
from tests.support import BACKENDS, DEPTH
from tests.support.cases import leaves
from tests.support.compare import assert_same, host
from tests.support.releases import is_before
from xp_keras._core.dtypes import BITS
from xp_keras._primitives.primitive import PRIMITIVES

# The shape of the result would depend on values.
_LEFT_OUT = ("flatnonzero", "distinct", "slice", "compress")
_PARAMETERS = (
    {},
    {"axis": 0},
    {"axes": (0,)},
    {"axes": (0,), "keepdims": False},
    {"axis": 0, "stable": True},
    {"side": "left"},
)


def _calls(xp):
    """Yield numbers of operands, selectors and parameters, of which one suits most primitives."""
    places = xp.asarray([2, 0, 2, 1])
    yield from ((count, (), parameters) for count in (1, 2) for parameters in _PARAMETERS)
    yield from ((2, (places > 1,), {}), (2, (places,), {}), (1, (places,), {"axis": 0}))


def _first_call(xp, name, x):
    for count, selector, parameters in _calls(xp):
        if bool(selector) != bool(PRIMITIVES[name].selector) or (
            selector and (selector[0].dtype == xp.bool) != (name == "where")
        ):
            continue
        try:
            PRIMITIVES[name](xp, *[x] * count, *selector, **parameters)
        except Exception:
            continue
        return count, selector, parameters
    return None


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dtype", BITS)
@pytest.mark.parametrize("backend", [name for name in BACKENDS if name in ("tensorflow", "torch")])
def test_every_primitive_compiles(backend, dtype):
    if backend == "torch" and DEPTH == 1:
        pytest.skip("Inductor takes seconds for each dtype")
    xp = importlib.import_module(f"xp_keras.{backend}")
    x = xp.astype(xp.asarray(np.array([0, 1, 2, 3], "float32")), getattr(xp, dtype))
    names = [name for name, primitive in PRIMITIVES.items() if dtype in primitive.dtypes]
    names = [name for name in names if PRIMITIVES[name].family != "decomposition" and name not in _LEFT_OUT]
    if backend == "tensorflow" and "complex" in dtype and is_before("tensorflow", "2.22"):
        names = [name for name in names if not name.startswith(("cumulative", "acos", "asin", "atan"))]
        with pytest.raises(xp_keras.UnsupportedError, match="wrong branch"):
            xp_keras.jit(xp.acos)(x)
    calls = {name: call for name in names if (call := _first_call(xp, name, x))}
    assert len(calls) > len(names) / 2

    def apply_all(x):
        return {
            name: PRIMITIVES[name](xp, *[x] * count, *selector, **parameters)
            for name, (count, selector, parameters) in calls.items()
        }

    got, want = xp_keras.jit(apply_all)(x), apply_all(x)
    for name in calls:
        for ours, eager in zip(leaves(got[name]), leaves(want[name]), strict=True):
            assert_same(ours, host(eager), scale=1)
