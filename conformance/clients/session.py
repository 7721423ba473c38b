"""One process, in which one client's tests run on one namespace. It reads its `Order` from standard input."""

import importlib
import json
import os
import sys
import zlib
from collections import Counter
from collections.abc import Generator
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from conformance.clients import BASELINE


class Order(NamedTuple):
    client: str
    namespace: str
    #: Where each outcome goes as it happens, so that a crash loses nothing.
    log: str
    #: Files, classes or tests, relative to the client's package; none for all.
    paths: list[str]
    #: How many cases of each test function to keep; None for all.
    cases: int | None = None
    #: If given, the only tests to run.
    tests: list[str] | None = None


def _with_float64(namespace: str) -> Any:
    """Both clients' tests take float64 for the default."""
    xp = importlib.import_module(f"xp_keras.{namespace}")
    if namespace.startswith("torch"):
        importlib.import_module("torch").set_default_dtype(xp.float64)
    elif hasattr(xp, "set_default_dtype"):
        xp.set_default_dtype(xp.float64)
    return xp


def _sampled(items: list[pytest.Function], cases: int) -> list[pytest.Function]:
    """Choose by a hash of the name, so that every run gets the same cases."""
    taken: Counter[str] = Counter()
    kept = set()
    for name in sorted([item.nodeid for item in items], key=lambda name: zlib.crc32(name.encode())):
        function = name.partition("[")[0]
        taken[function] += 1
        kept |= {name} if taken[function] <= cases else set()
    return [item for item in items if item.nodeid in kept]


class Session:
    """The pytest plugin that selects the tests, gives them the namespace, and logs them."""

    def __init__(self, order: Order, client: Any) -> None:
        self._order, self._client = order, client

    def pytest_collection_modifyitems(self, items: list[pytest.Function]) -> None:
        order = self._order
        wanted = [item for item in items if hasattr(item, "callspec") and self._client.is_wanted(item)]
        if order.tests is not None:
            names = set(order.tests)
            wanted = [item for item in wanted if item.nodeid in names]
        items[:] = wanted if order.cases is None else _sampled(wanted, order.cases)
        if order.namespace != BASELINE:
            self._client.substitute(_with_float64(order.namespace), items)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, Any]:
        if call.excinfo is not None:
            # pytest's own account parses each source file on the stack, which takes longer than most tests.
            frames = [f"{Path(entry.path).name}:{entry.lineno + 1}" for entry in call.excinfo.traceback[-8:]]
            item.repr_failure = lambda failure: f"{failure.typename}: {str(failure.value)[:600]} ({' '.join(frames)})"
        return (yield)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" or not report.passed:
            record = {"test": report.nodeid, "outcome": report.outcome, "error": report.longreprtext}
            with open(self._order.log, "a", encoding="utf-8") as log:
                print(json.dumps(record), file=log)


def main(order: Order) -> int:
    client = importlib.import_module(f"conformance.clients.{order.client}_tests")
    client.prepare(order.namespace)
    root = Path(importlib.import_module(order.client).__path__[0])
    paths = [root / path for path in order.paths] or client.files(root)
    options = ["-c", os.devnull, f"--rootdir={root}", "-p", "no:cacheprovider", "-p", "no:xp_keras", "--assert=plain"]
    options += ["-qq", "-rN", "--tb=no", "--disable-warnings"]
    return pytest.main([*options, *map(str, paths)], plugins=[Session(order, client)])


if __name__ == "__main__":
    sys.exit(main(Order(*json.load(sys.stdin))))
