import pytest

import xp_keras
from tests.support.releases import is_before


@pytest.fixture(params=["eager", "jit"])
def run(request, xp):
    """Calls a function of arrays as it is, or compiled. Inductor would take seconds, and has the compositions."""
    if request.param == "jit" and xp.__name__ == "xp_keras.numpy":
        pytest.skip("NumPy has no compiler")
    if request.param == "jit" and xp.__name__ == "xp_keras.torch" and not request.node.get_closest_marker("inductor"):
        pytest.skip("left to the tests that are marked for Inductor")
    return lambda f, *args: (xp_keras.jit(f) if request.param == "jit" else f)(*args)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except xp_keras.UnsupportedError as refusal:
        if "scan() on torch: this release" in str(refusal) and is_before("torch", "2.8"):
            pytest.skip(str(refusal))
        raise
