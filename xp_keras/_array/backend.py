"""The parts of a backend whose own arrays do not conform, so that even its kernels work on the array class."""

from collections.abc import Mapping
from typing import Any

from xp_keras._array.array import WrappedArray
from xp_keras._array.ownership import unboxed
from xp_keras._core.backend import Arrays, Kernels
from xp_keras._core.typing import Array, Kernel, Namespace


class BoxedArrays(Arrays):
    array_type: type[WrappedArray]

    def adopt_other(self, x: object) -> Array | None:
        # An array of a subclass stands in for a native tensor under `jit`, and is adopted as that would be.
        return x._snapshot() if isinstance(x, self.array_type) else super().adopt_other(x)

    def unwrap(self, x: Array) -> Any:
        return x._native()


class BoxedKernels(Kernels):
    def __init__(
        self, box: type[WrappedArray], by_primitive: Mapping[str, Kernel], *, reports_singular: bool = True
    ) -> None:
        super().__init__(by_primitive, reports_singular=reports_singular)
        self._box = box

    def native(self, xp: Namespace, primitive: str, dtype: str) -> Kernel | None:
        kernel = super().native(xp, primitive, dtype)
        return None if kernel is None else self.adapt(kernel)

    def adapt(self, kernel: Kernel) -> Kernel:
        box = self._box

        def run_boxed(*operands: WrappedArray, **parameters: Any) -> Any:
            for name, value in parameters.items():
                parameters[name] = unboxed(value)
            result = kernel(*[x._value if x._owner is None else x._native() for x in operands], **parameters)
            return tuple(map(box, result)) if isinstance(result, tuple) else box(result)

        return run_boxed
