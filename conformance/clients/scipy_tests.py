"""Which of SciPy's tests to run, and how to give them a namespace."""

import importlib
import os
import re
import sys
from pathlib import Path
from typing import Any

import pytest

from conformance.clients import BASELINE

_TAKES_A_NAMESPACE = re.compile(r"def test\w*\([^)]*\bxp\b")


def prepare(namespace: str) -> None:
    os.environ["SCIPY_ARRAY_API"] = f'["{BASELINE}"]'
    # SciPy's conftest imports whichever of these it can, which takes longer than a small run.
    unused = [library for library in ("dask", "jax", "torch") if library not in namespace]
    with pytest.MonkeyPatch.context() as patch:
        for library in unused:
            patch.setitem(sys.modules, library, None)
        importlib.import_module("scipy.conftest")


def files(root: Path) -> list[Path]:
    """Leave out `_lib`, which tests SciPy's copies of the adapters for other libraries."""
    public = [path for path in root.rglob("test_*.py") if "_lib" not in path.parts]
    return sorted(path for path in public if _TAKES_A_NAMESPACE.search(path.read_text(encoding="utf-8")))


def is_wanted(item: pytest.Function) -> bool:
    is_slow = any(item.get_closest_marker(marker) for marker in ("slow", "xslow"))
    return getattr(item.callspec.params.get("xp"), "__name__", "") == BASELINE and not is_slow


def substitute(xp: Any, items: list[pytest.Function]) -> None:
    for item in items:
        item.callspec.params["xp"] = xp
    # SciPy's `devices` fixture predates the standard's change from a list to a tuple.
    info = type(xp.__array_namespace_info__())
    as_tuple = info.devices
    info.devices = lambda self: list(as_tuple(self))
