"""`at` without our look at the indices, which `add.at` repeats, and which takes a quarter as long as the sums."""

import contextlib
from typing import Any

import numpy as np

from xp_keras._core.typing import Array
from xp_keras._functions.extras.updating import Indexer, Selection
from xp_keras._kernels.host import KERNELS
from xp_keras._rules.entry import Clause, Entry, FunctionFix


class _Rows(Selection):
    def add(self, value: Any, /) -> Array:
        x, indices = self._x, self._index
        if type(value) is np.ndarray and value.dtype is x.dtype and value.shape == (len(indices), *x.shape[1:]):
            # The shared body finds the bad index again, and raises our error.
            with contextlib.suppress(IndexError):
                return KERNELS["scatter_add"](x, value, indices)
        return super().add(value)


class _Indexer(Indexer):
    def __getitem__(self, index: Any) -> Selection:
        is_vector = type(index) is np.ndarray and index.ndim == 1 and index.dtype.kind == "i"
        return (_Rows if is_vector else Selection)(self._xp, self._x, index, self._run)


class AddingAtOnce(FunctionFix):
    """Hand `at(x)[indices].add(rows)` straight to NumPy."""

    label = "the backend's own update"

    def clauses(self, entry: Entry, dtypes: frozenset[str]) -> list[Clause]:
        allowed = entry.refer(frozenset(map(np.dtype, dtypes)))
        tests = [entry.is_array("x"), f"x.dtype in {allowed}", "x.ndim"]
        return [Clause(tests, f"{entry.refer(_Indexer)}({entry.refer(entry.xp)}, x)")]
