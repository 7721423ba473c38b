"""Keras' variables are arrays, and a layer written with `xp` works on each of its backends."""

import pytest

from tests.support import run_python
from tests.support.compare import backend_of


@pytest.mark.skip_backend("numpy", reason="Keras' NumPy backend is for testing Keras")
@pytest.mark.skip_backend("mlx", reason="Keras comes without that backend")
@pytest.mark.deep("jax", "torch", "tensorflow")
def test_variables_and_a_custom_layer(xp):
    name = backend_of(xp)
    done = run_python(
        "-m", "tests.ecosystem.keras_run", name, environment={"KERAS_BACKEND": name, "JAX_ENABLE_X64": "0"}
    )
    assert done.returncode == 0, done.stderr[-3000:]
