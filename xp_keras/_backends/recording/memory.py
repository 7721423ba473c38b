"""Writing in place to an array's host memory."""

import sys
from typing import Any

import numpy as np

from xp_keras._array.memory import Memory
from xp_keras._operands.indexing.placement import Place


class HostMemory(Memory):
    @staticmethod
    def suits(values: Any, *operands: Any) -> bool:
        return all([type(x) is np.ndarray for x in (values, *operands)])

    @staticmethod
    def copy(values: Any) -> Any:
        return np.array(values, order="C")

    @staticmethod
    def blank(values: Any) -> Any:
        return np.ndarray(values.shape, values.dtype, bytes(values.itemsize), strides=(0,) * values.ndim)

    def alias(self) -> Any:
        return self.buffer.view()

    def count_aliases(self) -> int:
        # Every view of a NumPy array refers to the one that owns the memory. So do the attribute and the argument.
        return sys.getrefcount(self.buffer) - 2

    def read(self, place: Place) -> Any:
        (lengths, strides), size = place.layout, self.buffer.itemsize
        raw = self.buffer.reshape(-1).view(np.uint8)
        return np.ndarray(lengths, self.buffer.dtype, raw, place.offset * size, [each * size for each in strides])

    def write(self, place: Place, values: Any) -> None:
        self.read(place)[...] = values

    def put(self, positions: Any, values: Any) -> None:
        self.buffer.reshape(-1)[positions] = values
