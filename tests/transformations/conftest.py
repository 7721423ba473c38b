import pytest

import xp_keras
from tests.support import BACKENDS


@pytest.fixture(params=["eager", "jit"])
def run(request, xp, without_inductor):
    """Calls a function of arrays as it is, or compiled."""
    if request.param == "jit" and xp.__name__ == "xp_keras.numpy":
        pytest.skip("NumPy has no compiler")
    return lambda f, *args: (xp_keras.jit(f) if request.param == "jit" else f)(*args)


@pytest.fixture(params=[name for name in BACKENDS if name != "numpy"])
def compiling_xp(request, without_inductor):
    """Each namespace that has a compiler."""
    return getattr(xp_keras, request.param)


@pytest.fixture
def looping_xp(compiling_xp):
    """Each namespace whose compiler has ops for loops and branches."""
    return pytest.skip("MLX has neither") if compiling_xp.__name__ == "xp_keras.mlx" else compiling_xp
