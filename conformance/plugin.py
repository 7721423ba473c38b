"""A pytest plugin for the suite's process: it logs each outcome as it happens, so that a crash loses nothing."""

import importlib
import itertools
import json
import os
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, settings

import xp_keras

# On concrete arrays these only change strides. Each is replayed in compiled form this many times.
_VIEWS = ("copy", "reshape", "broadcast_to", "permute_dims", "flip", "slice")
_REPLAYS = 100


def _log(**record: Any) -> None:
    with open(os.environ["XP_KERAS_CONFORMANCE_LOG"], "a", encoding="utf-8") as log:
        print(json.dumps(record), file=log)


def _name(node_id: str) -> str:
    return node_id.partition("::")[2] or node_id


@pytest.hookimpl(trylast=True)
def pytest_configure() -> None:
    # Shrinking takes minutes and changes no count; a slow first call is a compiler warming up.
    phases = [Phase.explicit, Phase.generate]
    settings.register_profile(
        "counting", settings(), phases=phases, database=None, suppress_health_check=[HealthCheck.too_slow]
    )
    settings.load_profile("counting")


def pytest_sessionstart() -> None:
    # For a report that we do not write, the suite compares each parameter with the dtypes. MLX's raise for None.
    if os.environ["ARRAY_API_TESTS_MODULE"].removeprefix("xp_keras.").startswith("mlx"):
        importlib.import_module("reporting").to_json_serializable = repr  # type: ignore[attr-defined]


def pytest_collectreport(report: pytest.CollectReport) -> None:
    if report.failed:
        _log(test=report.nodeid, outcome="collection error")


def pytest_collection_finish(session: pytest.Session) -> None:
    _log(collected=[_qualified(item.nodeid) for item in session.items])


def _qualified(node_id: str) -> str:
    """Return a test's name, followed by its file, since two files may use one name."""
    return f"{_name(node_id)} ({node_id.partition('::')[0].rpartition('/')[2]})"


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if report.when == "call" or not report.passed:
        _log(test=_qualified(report.nodeid), outcome=report.outcome)


def _replaying(xp: Any, kernel: Any) -> Any:
    """Also run a view's lowering, which otherwise only compiled code uses, and fail the test if they differ."""
    calls = itertools.count()

    def replay(x: Any, **parameters: Any) -> Any:
        view = kernel(x, **parameters)
        if xp._backend.tracing.is_concrete(x) and x.size and view.size and next(calls) < _REPLAYS:
            compiled = xp_keras.jit(lambda traced: kernel(traced, **parameters))(x)
            np.testing.assert_array_equal(xp_keras.to_numpy(compiled), xp_keras.to_numpy(view), strict=True)
        return view

    return replay


@pytest.fixture(scope="session", autouse=True)
def _count_where_openvino_computes() -> Iterator[None]:
    """Count, by dtype and primitive, the steps that OpenVINO ran and those that NumPy ran for it."""
    if os.environ["ARRAY_API_TESTS_MODULE"] != "xp_keras.openvino":
        yield
        return
    tally = importlib.import_module("xp_keras._backends.openvino.tally")
    counts: Counter[tuple[str, str, str]] = Counter()
    with tally.counting(counts), pytest.MonkeyPatch.context() as patch:
        for primitive in _VIEWS:
            xp = importlib.import_module("xp_keras.openvino")
            patch.setitem(xp._kernels[primitive], xp.float32, _replaying(xp, xp._kernels[primitive][xp.float32]))
        yield
    _log(steps=[[*key, count] for key, count in counts.items()])
