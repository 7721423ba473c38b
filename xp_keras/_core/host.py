"""Reading any array through DLPack into NumPy."""

import importlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xp_keras._core.backend import DLPACK_CPU
from xp_keras._core.typing import Namespace
from xp_keras._core.versions import is_at_least

#: Whether NumPy speaks the versioned protocol, which has flags such as that for read-only memory.
HAS_DLPACK_VERSIONS = is_at_least(np, "2.1")


class _AskedForHost:
    """Asks its array for host memory, as `from_dlpack(device="cpu")` does from NumPy 2.1 on."""

    def __init__(self, array: Any) -> None:
        self._array = array

    def __dlpack__(self, **options: Any) -> Any:
        return self._array.__dlpack__(**options | {"dl_device": (DLPACK_CPU, 0)})


def through_dlpack(x: Any) -> NDArray[Any]:
    is_on_host = not hasattr(x, "__dlpack_device__") or x.__dlpack_device__()[0] == DLPACK_CPU
    return np.from_dlpack(x if is_on_host else _AskedForHost(x))


def spans_overlap(spans: Iterable[tuple[int, int, bool]]) -> bool:
    """Whether a span of memory that is written to meets another. Each has its start, its end, and whether it is."""
    any_end = written_end = 0
    for start, end, is_written in sorted(spans):
        if start < (any_end if is_written else written_end):
            return True
        any_end, written_end = max(any_end, end), max(written_end, end * is_written)
    return False


def host_namespace() -> Namespace:
    """Return NumPy's namespace, which computes with constants while another backend's function runs."""
    return importlib.import_module("xp_keras.numpy")
