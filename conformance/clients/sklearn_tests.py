"""Which of scikit-learn's tests to run, and how to give them a namespace."""

import os
import re
import sys
from pathlib import Path
from typing import Any

import pytest

from conformance.clients import BASELINE

_TAKES_A_NAMESPACE = re.compile(r"def test\w*array_api|_array_api_for_tests")
_LOOKUP = "_array_api_for_tests"


def prepare(namespace: str) -> None:
    os.environ.update(SCIPY_ARRAY_API="1", SKLEARN_SKIP_NETWORK_TESTS="1")


def files(root: Path) -> list[Path]:
    return sorted(path for path in root.rglob("test_*.py") if _TAKES_A_NAMESPACE.search(path.read_text("utf-8")))


def is_wanted(item: pytest.Function) -> bool:
    """Leave out the moves from one library to another, whose names hold " to "."""
    texts = [value for value in item.callspec.params.values() if isinstance(value, str)]
    return BASELINE in texts and " to " not in item.name


def substitute(xp: Any, items: list[pytest.Function]) -> None:
    """Every test gets its namespace and device from one function, which many modules have imported by now."""
    theirs = getattr(sys.modules["sklearn.utils._testing"], _LOOKUP)

    def lookup(array_namespace: str, *args: Any, **kwargs: Any) -> Any:
        if array_namespace == BASELINE:
            return xp, xp.__array_namespace_info__().default_device()
        return theirs(array_namespace, *args, **kwargs)

    for name, module in list(sys.modules.items()):
        if name.startswith("sklearn.") and _LOOKUP in vars(module):
            setattr(module, _LOOKUP, lookup)
