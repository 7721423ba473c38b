"""The parts of such a backend."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xp_keras._array.backend import BoxedArrays
from xp_keras._array.ownership import unboxed
from xp_keras._backends.recording.kernels import held, is_traced, with_numbers
from xp_keras._core.backend import Tracing
from xp_keras._core.context import context
from xp_keras._core.dtypes import BITS
from xp_keras._core.errors import no_values
from xp_keras._core.shapes import is_known
from xp_keras._core.sparse import CooFormat
from xp_keras._core.transformations import checked_in_another_thread
from xp_keras._core.typing import Array, Device, Dim, DType, Scalar, Shape
from xp_keras._graph import conditions, lengths, recording
from xp_keras._graph.nodes import Node
from xp_keras._graph.traces import ACTIVE, counting_positions, current_trace
from xp_keras._kernels.scipy_sparse import ScipyFormat


def sparse_format() -> CooFormat:
    """In a trace, SciPy's sparse arrays are constants, as NumPy's dense ones are."""
    return CooFormat(ScipyFormat(), lambda: current_trace() is not None)


class RecordingArrays(BoxedArrays):
    def adopt(self, x: object) -> Array | None:
        return x if type(x) is self.array_type else self.adopt_other(x)

    def adopt_other(self, x: object) -> Array | None:
        # The plain call of a function that is exported runs on NumPy, and may meet NumPy's arrays anywhere.
        if type(x) is np.ndarray and x.dtype.isnative and x.dtype.name in BITS and current_trace() is not None:
            return self.from_host(x, None, None)
        return super().adopt_other(x)

    def from_host(self, array: NDArray[Any], device: Device, copy: bool | None) -> Array:
        # By kind and width, because runtimes reject the second of two C types that are equally wide.
        array = array.view(array.dtype.str if array.dtype.kind in "iu" else array.dtype)
        x = self.array_type(np.array(array) if copy else array)
        if context.imports is not None and not copy:
            context.imports.append((array, x))
        return x

    def to_host(self, x: Array) -> NDArray[Any]:
        if type(x._native()) is Node:
            raise no_values()
        return x._native()  # type: ignore[no-any-return]

    def full(self, shape: Shape, value: Scalar, dtype: DType, device: Device) -> Array:
        shape = shape if is_known(*shape) else with_numbers(unboxed(shape))
        if not is_traced(shape):
            return self.array_type(np.full(shape, value, dtype))
        return self.array_type(recording.filled(np.array(value, dtype), shape))

    def empty(self, shape: Shape, dtype: DType, device: Device) -> Array:
        if (trace := current_trace()) is not None:
            trace.empties.append(None)
        # The system clears new memory only when it is first touched.
        return self.array_type(np.zeros(shape, dtype)) if is_known(*shape) else super().empty(shape, dtype, device)

    def iota(self, length: Dim, device: Device) -> Array:
        count = unboxed(length)
        return self.array_type(recording.iota(count) if type(count) is Node else np.arange(count, dtype=np.int64))

    def scalar(self, value: Scalar, dtype: DType, like: Array) -> Array:
        return self.array_type(np.array(value, dtype))


class RecordingTracing(Tracing):
    has_unknown_lengths = True

    def __init__(self, box: type) -> None:
        self._box = box

    def is_concrete(self, x: Array) -> bool:
        return type(x._native()) is not Node

    def hides_values(self) -> bool:
        return current_trace() is not None

    def unknown_size(self, x: Array, axes: tuple[int, ...]) -> Array:
        own = lengths.lengths_of(x._native())
        size = lengths.product([own[axis] for axis in axes])
        return size if isinstance(size, int) else self._box(held(size))

    def is_same_length(self, first: Dim, second: Dim) -> bool:
        return unboxed(first) is unboxed(second)

    def bounds(self, x: Array) -> tuple[int, Dim] | None:
        found = lengths.index_bounds(x._native())
        return found if found is None or isinstance(found[1], int) else (found[0], self._box(found[1]))

    def scope(self) -> object:
        return current_trace()

    def check_alone(self, is_wrong: Callable[[], Array]) -> None:
        if ACTIVE and current_trace() is None and not self.is_concrete(is_wrong()):
            raise checked_in_another_thread()

    def take_as_sorted(self, x: Array) -> None:
        if type(node := x._native()) is Node:
            node.is_searched = True

    def stands_for_numpy(self) -> bool:
        return current_trace() is not None

    def has_symbols(self) -> bool:
        trace = current_trace()
        return trace is not None and trace.is_for_export

    def decided(self, test: Array) -> bool | None:
        trace, value = current_trace(), test._native()
        if type(value) is not Node:
            return bool(value)
        return conditions.decided(trace, value) if trace is not None and trace.is_for_export else None

    def labels_of(self, length: Array) -> frozenset[str]:
        if (trace := current_trace()) is not None:
            trace.hashes[:] = [None]
        return conditions.labels_in(recording.as_node(length._native()))

    def formula_of(self, length: Array) -> str:
        return conditions.formula(recording.as_node(length._native()))

    def index_arithmetic(self) -> AbstractContextManager[object]:
        return counting_positions()
