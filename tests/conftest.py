import os

# Before any backend is imported. CI=true also turns OpenVINO's usage reports off.
os.environ["CI"] = "true"
os.environ.setdefault("JAX_ENABLE_X64", "1")
os.environ.setdefault("SCIPY_ARRAY_API", "1")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import importlib

import pytest
from hypothesis import HealthCheck, settings

from tests.support import DEPTH, WRAPPING

pytest_plugins = ["pytester"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60 * DEPTH,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(params=WRAPPING)
def wrapping_xp(request):
    """Each namespace that returns the array class."""
    return importlib.import_module(f"xp_keras.{request.param}")
