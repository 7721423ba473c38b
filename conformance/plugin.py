"""A pytest plugin for the suite's process: it logs each outcome as it happens, so that a crash loses nothing."""

import importlib
import json
import os
from collections import Counter
from collections.abc import Iterator
from typing import Any

import pytest
from hypothesis import HealthCheck, Phase, settings


def _log(**record: Any) -> None:
    with open(os.environ["XP_KERAS_CONFORMANCE_LOG"], "a", encoding="utf-8") as log:
        print(json.dumps(record), file=log)


def _name(node_id: str) -> str:
    return node_id.partition("::")[2] or node_id


@pytest.hookimpl(trylast=True)
def pytest_configure() -> None:
    # Shrinking takes minutes and changes no count; a slow first call is a compiler warming up.
    phases = [Phase.explicit, Phase.generate]
    settings.register_profile("counting", settings(), phases=phases, database=None, suppress_health_check=[HealthCheck.too_slow])
    settings.load_profile("counting")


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


@pytest.fixture(scope="session", autouse=True)
def _count_where_openvino_computes() -> Iterator[None]:
    """Count, by dtype and primitive, the steps that OpenVINO ran and those that NumPy ran for it."""
    if os.environ["ARRAY_API_TESTS_MODULE"] != "xp_keras.openvino":
        yield
        return
    tally = importlib.import_module("xp_keras._backends.openvino.tally")
    counts: Counter[tuple[str, str, str]] = Counter()
    with tally.counting(counts):
        yield
    _log(steps=[[*key, count] for key, count in counts.items()])
