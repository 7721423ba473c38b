"""`at` without our look at the indices, which `add.at` repeats, and which takes a quarter as long as the sums."""

import contextlib
from typing import Any

import numpy as np

from xp_keras._core.typing import Array
from xp_keras._functions.extras.updating import Indexer
from xp_keras._kernels.host import KERNELS
from xp_keras._rules.entry import Clause, Entry, FunctionFix


class _Indexer(Indexer):
    def add(self, value: Any, /, copy: bool | None = None) -> Array:
        x = self._x
        indices: Any = self._index[0] if len(self._index) == 1 else None
        is_vector = type(indices) is np.ndarray and indices.ndim == 1 and indices.dtype.kind == "i" and copy is None
        is_like_x = type(value) is np.ndarray and value.dtype is x.dtype
        if is_vector and is_like_x and value.shape == (*np.shape(indices), *x.shape[1:]):
            # The shared body finds the bad index again, and raises our error.
            with contextlib.suppress(IndexError):
                return KERNELS["scatter_add"](x, value, indices)
        return super().add(value, copy)


class AddingAtOnce(FunctionFix):
    """Hand `at(x)[indices].add(rows)` straight to NumPy."""

    label = "the backend's own update"

    def clauses(self, entry: Entry, dtypes: frozenset[str]) -> list[Clause]:
        allowed = entry.refer(frozenset(map(np.dtype, dtypes)))
        tests = [entry.is_array("x"), f"x.dtype in {allowed}", "x.ndim"]
        return [Clause(tests, f"{entry.refer(_Indexer)}({entry.refer(entry.xp)}, x, x, index)")]
