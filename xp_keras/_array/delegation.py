"""The array class over a namespace of native arrays, whose kernels it uses with their gaps already closed."""

from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import NDArray

from xp_keras._array.array import WrappedArray
from xp_keras._array.backend import WrappingBackend, unboxed
from xp_keras._core.backend import DLPACK_CPU, Backend
from xp_keras._core.trees import map_arrays
from xp_keras._core.typing import Array, Device, Dim, DType, Kernel, Namespace, Scalar, Shape


class DelegatingBackend(WrappingBackend):
    def __init__(self, native: Namespace) -> None:
        self._kernels = native._kernels
        self.inner: Backend = native._backend
        self.title = f"wrapped {self.inner.title}"
        self.reports_singular = self.inner.reports_singular
        self.watches_objects = self.inner.watches_objects
        self.sparse = self.inner.sparse
        super().__init__(self.inner.dtypes)

    def _box(self, value: Any) -> Any:
        return None if value is None else self.array_type(value)

    def _placement(self, device: Device) -> Device:
        """Return the `device=` with which the native backend makes an array for `device`."""
        return device

    def native_kernel(self, primitive: str, dtype: str) -> Kernel | None:
        return self.boxed(self._kernels[primitive][self.dtypes[dtype]])

    # Dtypes

    def promote(self, first: str, second: str) -> str | None:
        return self.inner.promote(first, second)

    def default_float(self) -> str:
        return self.inner.default_float()

    def enabled(self, name: str) -> str:
        return self.inner.enabled(name)

    def is_weak(self, x: Array) -> bool:
        return self.inner.is_weak(x._value)

    # Arrays

    def adopt(self, x: object) -> Array | None:
        return x if type(x) is self.array_type else self._box(self.inner.adopt(x))

    def together(self, values: list[Any]) -> list[Any]:
        natives = [unboxed(value) for value in values]
        placed = self.inner.together(natives)
        return [
            value if new is old else self._box(new) for value, old, new in zip(values, natives, placed, strict=True)
        ]

    def from_host(self, array: NDArray[Any], device: Device, copy: bool | None) -> Array:
        return self._box(self.inner.from_host(array, self._placement(device), copy))

    def to_host(self, x: Array) -> NDArray[Any]:
        return self.inner.to_host(x._native())

    def from_numbers(self, numbers: list[Scalar], shape: Shape, name: str, device: Device) -> Array:
        return self._box(self.inner.from_numbers(numbers, shape, name, self._placement(device)))

    def capture(self, array: NDArray[Any]) -> Array | None:
        return self._box(self.inner.capture(array))

    def from_accelerator(self, x: Any, copy: bool | None) -> Array | None:
        return self._box(self.inner.from_accelerator(x, copy))

    def from_table(self, compute: Callable[[], NDArray[Any]], name: str, device: Device) -> Array:
        return self._box(self.inner.from_table(compute, name, self._placement(device)))

    def full(self, shape: Shape, value: Scalar, dtype: DType, device: Device) -> Array:
        return self._box(self.inner.full(shape, value, dtype, self._placement(device)))

    def iota(self, length: Dim, device: Device) -> Array:
        return self._box(self.inner.iota(length, self._placement(device)))

    def scalar(self, value: Scalar, dtype: DType, like: Array) -> Array:
        return self._box(self.inner.scalar(value, dtype, like._value))

    def dlpack_device(self, x: Array) -> tuple[int, int]:
        return x._native().__dlpack_device__()  # type: ignore[no-any-return]

    def export_dlpack(self, x: Array, *, copy: bool | None, **options: Any) -> Any:
        if self.dlpack_device(x)[0] == DLPACK_CPU:
            return super().export_dlpack(x, copy=copy, **options)
        return x._native().__dlpack__(copy=copy, **options)

    # Tracing

    def is_concrete(self, x: Array) -> bool:
        return self.inner.is_concrete(x._native())

    def extent(self, x: Array) -> tuple[Any, Any]:
        return self.inner.extent(x._native())

    def is_symbolic(self, length: object) -> bool:
        return self.inner.is_symbolic(length)

    def unknown_size(self, x: Array, axes: tuple[int, ...]) -> Dim:
        return self.inner.unknown_size(x._value, axes)

    def can_compile(self, arrays: Sequence[Array]) -> bool:
        return all(map(self.is_plain, arrays)) and self.inner.can_compile(unboxed(tuple(arrays)))

    def compile(self, function: Kernel, examples: Sequence[Array], *, narrow: bool, to_host: bool) -> Kernel:
        box, adopt = self.array_type, self.inner.adopt

        def of_natives(*values: Any) -> Any:
            result = function(*[box(value) for value in values])
            return map_arrays(unboxed, result, lambda value: isinstance(value, WrappedArray))

        compiled = self.inner.compile(of_natives, unboxed(tuple(examples)), narrow=narrow, to_host=to_host)
        return lambda *arrays: map_arrays(box, compiled(*unboxed(arrays)), lambda value: adopt(value) is not None)

    # Devices

    def devices(self) -> tuple[Device, ...]:
        return self.inner.devices()

    def default_device(self) -> Device:
        return self.inner.default_device()

    def device_of(self, x: Array) -> Device:
        return self.inner.device_of(x._value)

    def device_beside(self, x: Array) -> Device:
        return self.inner.device_beside(x._value)

    def check_device(self, device: Device) -> Device:
        return self.inner.check_device(device)

    def to_device(self, x: Array, device: Device) -> Array:
        value = x._native()
        moved = self.inner.to_device(value, device)
        return x if moved is value else self._box(moved)
