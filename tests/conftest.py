import gc
import os
import tempfile
import zlib

# Before any backend is imported. CI=true also turns OpenVINO's usage reports off.
os.environ["CI"] = "true"
os.environ.setdefault("JAX_ENABLE_X64", "1")
os.environ.setdefault("SCIPY_ARRAY_API", "1")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# Threads that spin while they wait take the core of the other worker.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# The processes of one run share what JAX compiles.
if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
    _programs = tempfile.TemporaryDirectory(prefix="xp_keras-", ignore_cleanup_errors=True)
    os.environ["JAX_COMPILATION_CACHE_DIR"] = _programs.name
os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
# The frameworks and their tracers make millions of objects, and few of those are garbage in cycles.
gc.set_threshold(50_000)
os.environ.setdefault("TORCH_DYNAMO_RUN_GC_AFTER_COMPILE", "0")

import importlib

import pytest
from hypothesis import HealthCheck, settings

from tests.support import BACKENDS, DEPTH, WRAPPING
from tests.support.jax_reuse import reuse_jaxs_work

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


def _is_left_to_the_deep_run(item):
    marker = item.get_closest_marker("sampled")
    if marker is None or DEPTH > 1 or not any(part in item.callspec.id for part in marker.args or [""]):
        return False
    return zlib.adler32(item.name.encode()) % 2 == 1


def pytest_collection_modifyitems(items):
    for item in filter(_is_left_to_the_deep_run, items):
        item.add_marker(pytest.mark.skip(reason="left to the deep run"))
    # These have the longest tests, which at the end of a run would leave the other worker idle.
    items.sort(key=lambda item: item.path.name not in ("test_engines.py", "test_limits.py", "test_rules.py"))


def pytest_collection_finish():
    if "jax" in BACKENDS:
        reuse_jaxs_work()
    gc.freeze()


def pytest_sessionfinish():
    # Else pytest and Python go through the whole heap several times on their way out.
    gc.freeze()


@pytest.fixture(params=WRAPPING)
def wrapping_xp(request):
    """Each namespace that returns the array class."""
    return importlib.import_module(f"xp_keras.{request.param}")
