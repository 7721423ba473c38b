import gc
import os
import re
import tempfile

# Before any backend is imported. CI=true also turns OpenVINO's usage reports off.
os.environ["CI"] = "true"
os.environ.setdefault("JAX_ENABLE_X64", "1")
os.environ.setdefault("SCIPY_ARRAY_API", "1")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# Threads that spin while they wait take the core of the other worker.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Several processes share one GPU.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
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

from tests.support import BACKENDS, DEPTH, DEVICE, WRAPPING
from tests.support.jax_reuse import reuse_jaxs_work
from tests.support.mlx_fusion import set_fusing
from tests.support.releases import is_before
from tests.support.sampling import left_to_the_deep_run
from xp_keras import UnsupportedError
from xp_keras._core.errors import MissingDtypeError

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


#: The words in a test's name that show its backend, in the order in which a run takes them. The rest go in the middle.
_ORDER = {"jax": 0, "tensorflow": 1, "tf": 1, "torch": 3, "openvino": 4, "mlx": 4}
#: These have the longest tests, which at the end of a run would leave the other worker idle.
_LONGEST = ("test_engines.py", "test_limits.py", "test_programs.py", "test_rules.py")


def _place_in_the_run(item):
    """Each worker gets a stretch of the tests. With one backend's together, only one compiles what they share."""
    words = re.findall("[a-z]+", item.nodeid)
    return next((_ORDER[word] for word in reversed(words) if word in _ORDER), 2), item.path.name not in _LONGEST


def pytest_collection_modifyitems(config, items):
    left = set(left_to_the_deep_run(items))
    config.hook.pytest_deselected(items=[item for item in items if item in left])
    items[:] = [item for item in items if item not in left]
    items.sort(key=_place_in_the_run)


def pytest_collection_finish():
    if "jax" in BACKENDS:
        reuse_jaxs_work()
    if "torch" in BACKENDS and DEVICE != "cpu":
        importlib.import_module("torch").set_default_device(DEVICE)
    gc.freeze()


def pytest_sessionfinish():
    # Else pytest and Python go through the whole heap several times on their way out.
    gc.freeze()


@pytest.fixture(params=WRAPPING)
def wrapping_xp(request):
    """Each namespace that returns the array class."""
    return importlib.import_module(f"xp_keras.{request.param}")


@pytest.fixture
def without_inductor(request, monkeypatch):
    """Run torch's recorded graph as it is. Inductor would take seconds, and has the tests that are marked for it."""
    if "torch" in BACKENDS and not request.node.get_closest_marker("inductor"):
        monkeypatch.setattr("xp_keras._backends.torch.hooks.inductor", lambda graph, examples: graph)


@pytest.fixture(autouse=True)
def _fusing_on_mlx_only_where_marked(request):
    if "mlx" in request.node.nodeid and "mlx" in BACKENDS:
        set_fusing(request.node.get_closest_marker("fusing") is not None)


@pytest.fixture(autouse=True, scope="session")
def _skipping_what_an_old_torch_does_not_compile():
    with pytest.MonkeyPatch.context() as patch:
        if "torch" in BACKENDS and is_before("torch", "2.12"):
            patch.setattr("xp_keras._backends.torch.compiling._warn_uncompiled", pytest.skip)
        yield


def pytest_runtest_setup(item):
    if DEVICE != "cpu" and item.get_closest_marker("on_the_host"):
        pytest.skip("it is about the host's memory")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except AttributeError as failure:
        if failure.name == "complex128" and "xp_keras.mlx" in str(failure):
            pytest.skip("MLX has no complex128")
        raise
    except (UnsupportedError, RuntimeError) as refusal:
        if isinstance(refusal, MissingDtypeError) and "on MLX" in str(refusal).replace("wrapped ", ""):
            pytest.skip("MLX has no complex128")
        if "in current thread" in str(refusal):
            pytest.skip("a step of MLX's belongs to the thread that made it")
        if "Batching rule not implemented for aten::view.dtype" in str(refusal) and is_before("torch", "2.12"):
            pytest.skip(str(refusal))
        raise
