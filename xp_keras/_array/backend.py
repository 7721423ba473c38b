"""The part of a backend that puts native values into the array class and takes them out again."""

from typing import Any

import numpy as np

from xp_keras._array.array import WrappedArray
from xp_keras._core.backend import DLPACK_CPU, Backend
from xp_keras._core.errors import error
from xp_keras._core.typing import Array, Kernel, Namespace, Shape


def unboxed(value: Any) -> Any:
    """Return a kernel's parameter with native values in place of arrays, also inside shapes and keys."""
    if isinstance(value, WrappedArray):
        return value._native()
    if type(value) is tuple:
        return tuple([item if type(item) is int else unboxed(item) for item in value])
    if type(value) is slice:
        return slice(unboxed(value.start), unboxed(value.stop), value.step)
    return value


class WrappingBackend(Backend):
    """A backend whose kernels work on native values, and whose namespace returns the array class."""

    array_type: type[WrappedArray]

    def attach(self, xp: Namespace) -> None:
        self.array_type._plain = xp

    def boxed(self, kernel: Kernel) -> Kernel:
        """Turn a function of native values into one of arrays."""
        box = self.array_type

        def run_boxed(*operands: WrappedArray, **parameters: Any) -> Any:
            for name, value in parameters.items():
                parameters[name] = unboxed(value)
            result = kernel(*[x._value if x._owner is None else x._native() for x in operands], **parameters)
            return tuple(map(box, result)) if isinstance(result, tuple) else box(result)

        return run_boxed

    def native_kernel(self, primitive: str, dtype: str) -> Kernel | None:
        kernel = self.kernels.get(primitive)
        return None if kernel is None else self.boxed(kernel)

    def adopt_other(self, x: object) -> Array | None:
        # An array of a subclass stands in for a native tensor under `jit`, and is adopted as that would be.
        return x._snapshot() if isinstance(x, self.array_type) else super().adopt_other(x)

    def unwrap(self, x: Array) -> Any:
        return x._native()

    def reshape_view(self, x: Array, shape: Shape) -> Array:
        return self.array_type._xp.reshape(x, shape, copy=False)

    def dlpack_device(self, x: Array) -> tuple[int, int]:
        return DLPACK_CPU, 0

    def export_dlpack(self, x: Array, *, copy: bool | None, **options: Any) -> Any:
        """Export through NumPy. Consumers may ignore a read-only flag or abort on odd layouts, so those get a copy."""
        values = self.to_host(x)
        if copy is not False:
            values = values if values.flags.writeable and values.flags.c_contiguous else np.array(values, order="C")
        elif not values.flags.c_contiguous:
            raise error(BufferError, "the array is not contiguous and needs a copy. Pass copy=None.")
        elif not values.flags.writeable and (options["max_version"] or (0, 0))[0] < 1:
            values = _writable_alias(values)
        return values.__dlpack__(copy=copy, **options)


def _writable_alias(values: Any) -> Any:
    """Drop the read-only flag, which the old DLPack protocol cannot carry, for a caller who insists on sharing."""
    interface = values.__array_interface__ | {"data": (values.ctypes.data, False)}
    return np.asarray(type("Alias", (), {"__array_interface__": interface, "owner": values})())
