"""A backend for any library that follows the standard. It uses nothing else, so every derivation runs."""

from typing import Any

import array_api_compat
import numpy as np
from numpy.typing import NDArray

from xp_keras._backends.standard_kernels import kernels_from
from xp_keras._core.backend import Backend
from xp_keras._core.dtypes import BITS, FULL_FLOAT, INTEGRAL, REAL_FLOAT
from xp_keras._core.gaps import Correct, Derive, Gap
from xp_keras._core.typing import Array, Device, Dim, DType, Kernel, Scalar, Shape
from xp_keras._standard.derived import floats, integers

_NOT_STANDARD = "the standard has no such function"


def _with_known_shape(kernel: Kernel) -> Kernel:
    """Make Dask find the length of a result that depends on values, which the next step needs."""

    def sized(*operands: Array, **parameters: Any) -> Array:
        result = kernel(*operands, **parameters)
        return result.compute_chunk_sizes() if hasattr(result, "compute_chunk_sizes") else result

    return sized


class ConformingBackend(Backend):
    gaps = (
        Gap("complex", FULL_FLOAT, Derive(floats.complex_from_parts), _NOT_STANDARD),
        Gap("fmod", REAL_FLOAT, Correct(floats.fmod_from_remainder), _NOT_STANDARD),
        Gap("fmod", INTEGRAL, Derive(integers.fmod), _NOT_STANDARD),
    )

    def __init__(self, library: Any) -> None:
        self._library = library
        self._info = library.__array_namespace_info__()
        self.title = library.__name__
        self.array_type = type(library.asarray(0))
        self.kernels: dict[str, Kernel] = kernels_from(library) | {"fmod": library.remainder, "astype": self._astype}
        self.kernels |= {name: _with_known_shape(self.kernels[name]) for name in ("flatnonzero", "compress")}
        dtypes = {name: getattr(library, name) for name in BITS if hasattr(library, name)}
        # Some libraries export NumPy's scalar types, and their arrays report NumPy's dtypes.
        super().__init__({name: library.empty(0, dtype=dtype).dtype for name, dtype in dtypes.items()})

    def _astype(self, x: Array, dtype: DType) -> Array:
        is_truth_test = dtype == self.dtypes["bool"] and x.dtype != dtype
        return x != 0 if is_truth_test else self._library.astype(x, dtype)

    def default_float(self) -> str:
        dtype = self._info.default_dtypes()["real floating"]
        return next(name for name, own in self.dtypes.items() if own == dtype)

    def adopt(self, x: object) -> Array | None:
        return x if isinstance(x, self.array_type) else None

    def from_host(self, array: NDArray[Any], device: Device, copy: bool | None) -> Array:
        return self._library.asarray(array, device=device, copy=copy)

    def to_host(self, x: Array) -> NDArray[Any]:
        return np.from_dlpack(x, device="cpu") if hasattr(x, "__dlpack__") else np.asarray(x)

    def full(self, shape: Shape, value: Scalar, dtype: DType, device: Device) -> Array:
        value = bool(value) if dtype == self.dtypes["bool"] else value
        return self._library.full(shape, value, dtype=dtype, device=device)

    def iota(self, length: Dim, device: Device) -> Array:
        return self._library.arange(length, dtype=self.dtypes["int64"], device=device)

    def is_lazy(self, x: Array) -> bool:
        return bool(
            array_api_compat.is_lazy_array(x) and not array_api_compat.is_array_api_strict_namespace(self._library)
        )

    def extent(self, x: Array) -> tuple[Any, Any]:
        number = int if self.names[x.dtype] in INTEGRAL else float
        return number(self._library.min(x)), number(self._library.max(x))

    def devices(self) -> tuple[Device, ...]:
        return tuple(self._info.devices())

    def device_of(self, x: Array) -> Device:
        return array_api_compat.device(x)

    def device_beside(self, x: Array) -> Device:
        return array_api_compat.device(x)

    def check_device(self, device: Device) -> Device:
        return device

    def to_device(self, x: Array, device: Device) -> Array:
        return x if self.device_of(x) == device else array_api_compat.to_device(x, device)
