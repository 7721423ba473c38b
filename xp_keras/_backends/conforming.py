"""A backend for any library that follows the standard. It uses nothing else, so every generic body runs."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import array_api_compat
import numpy as np
from numpy.typing import NDArray

from xp_keras._backends.lazy_checks import unless_failed
from xp_keras._core.backend import Arrays, Backend, Devices, Dtypes, Kernels, Tracing
from xp_keras._core.dtypes import BITS, FULL_FLOAT, INTEGRAL, REAL_FLOAT
from xp_keras._core.errors import current_call
from xp_keras._core.host import HAS_DLPACK_VERSIONS, host_namespace, through_dlpack
from xp_keras._core.rules import Correction, Hole
from xp_keras._core.transformations import Transformations
from xp_keras._core.typing import Array, Device, Dim, DType, Kernel, Namespace, Scalar, Shape
from xp_keras._derived import floats, integers
from xp_keras._kernels.standard import kernels_from
from xp_keras._rules.fixes import Correct, Derive

_NOT_STANDARD = "the standard has no such function"


def _with_known_shape(kernel: Kernel) -> Kernel:
    """Make Dask find the length of a result that depends on values, which the next step needs."""

    def sized(*operands: Array, **parameters: Any) -> Array:
        result = kernel(*operands, **parameters)
        if not hasattr(result, "compute_chunk_sizes"):
            return result
        # Dask can lose track of the other chunks where one is empty.
        filled = [place for place, length in enumerate(result.compute_chunk_sizes().chunks[0]) if length]
        return result.blocks[filled or [0]]

    return sized


RULES = (
    Hole("complex", FULL_FLOAT, Derive(floats.complex_from_parts), _NOT_STANDARD),
    Hole("fmod", REAL_FLOAT, Correct(floats.fmod_from_remainder), _NOT_STANDARD),
    Hole("fmod", INTEGRAL, Derive(integers.fmod), _NOT_STANDARD),
    Correction("remainder", REAL_FLOAT, Derive(floats.remainder), "CuPy multiplies a rounded quotient back"),
    Correction("floor_divide", REAL_FLOAT, Derive(floats.floor_divide), "the standard lets 1.0 // 0.1 give 10"),
)


class _Dtypes(Dtypes):
    def __init__(self, library: Any) -> None:
        self._info = library.__array_namespace_info__()
        exported = {name: getattr(library, name) for name in BITS if hasattr(library, name)}
        # Some libraries export NumPy's scalar types, and their arrays report NumPy's dtypes.
        super().__init__({name: library.empty(0, dtype=dtype).dtype for name, dtype in exported.items()})

    def default_float(self) -> str:
        dtype = self._info.default_dtypes()["real floating"]
        return next(name for name, own in self.by_name.items() if own == dtype)


class _Arrays(Arrays):
    def __init__(self, library: Any, dtypes: Dtypes) -> None:
        super().__init__()
        self._library, self._dtypes, self.array_type = library, dtypes, type(library.asarray(0))

    def adopt(self, x: object) -> Array | None:
        return x if isinstance(x, self.array_type) else self.adopt_other(x)

    def from_host(self, array: NDArray[Any], device: Device, copy: bool | None) -> Array:
        return self._library.asarray(array, device=device, copy=copy)

    def to_host(self, x: Array) -> NDArray[Any]:
        if not hasattr(x, "__dlpack__"):
            return np.asarray(x)
        # NumPy 2.0 cannot take read-only memory.
        return through_dlpack(x if HAS_DLPACK_VERSIONS else self._library.asarray(x, copy=True))

    def full(self, shape: Shape, value: Scalar, dtype: DType, device: Device) -> Array:
        value = bool(value) if dtype == self._dtypes.by_name["bool"] else value
        return self._library.full(shape, value, dtype=dtype, device=device)

    def scalar(self, value: Scalar, dtype: DType, like: Array) -> Array:
        return self.full((), value, dtype, array_api_compat.device(like))

    def iota(self, length: Dim, device: Device) -> Array:
        return self._library.arange(length, dtype=self._dtypes.by_name["int64"], device=device)

    def extent(self, x: Array) -> tuple[Any, Any]:
        number = int if self._dtypes.names[x.dtype] in INTEGRAL else float
        return number(self._library.min(x)), number(self._library.max(x))


class _Devices(Devices):
    def __init__(self, library: Any) -> None:
        self._info = library.__array_namespace_info__()

    def available(self) -> tuple[Device, ...]:
        return tuple(self._info.devices())

    def of(self, x: Array) -> Device:
        return array_api_compat.device(x)

    beside = of

    def check(self, device: Device) -> Device:
        return device

    def move(self, x: Array, device: Device) -> Array:
        return x if self.of(x) == device else array_api_compat.to_device(x, device)


class _Tracing(Tracing):
    def __init__(self, library: Any) -> None:
        self._any, self._is_strict = library.any, array_api_compat.is_array_api_strict_namespace(library)

    def is_lazy(self, x: Array) -> bool:
        return bool(array_api_compat.is_lazy_array(x) and not self._is_strict)

    def check_alone(self, is_wrong: Callable[[], Array]) -> None:
        unless_failed(None, self._any(is_wrong()), current_call()[0])


class _DaskTransformations(Transformations):
    def call_back(
        self, xp: Namespace, function: Kernel, arrays: Sequence[Array], types: Sequence[tuple[Shape, DType]]
    ) -> Any:
        import dask.array

        # Each array arrives whole, since the function may read along any axis.
        results = dask.delayed(functools.partial(function, host_namespace()))(*arrays)
        return [
            dask.array.from_delayed(results[place], [math.nan if n is None else n for n in shape], dtype)
            for place, (shape, dtype) in enumerate(types)
        ]


def _dask_kernels(library: Any, kernels: dict[str, Kernel]) -> dict[str, Kernel]:
    def in_whole_chunks(transform: Kernel) -> Kernel:
        def kernel(x: Array, **parameters: Any) -> Array:
            axes = parameters["axes"] if "axes" in parameters else [parameters["axis"]]
            return transform(x.rechunk(dict.fromkeys(axes, -1)), **parameters)

        return kernel

    inverse = kernels["inv"]
    return {name: in_whole_chunks(kernels[name]) for name in ("fftn", "ifftn", "rfft", "irfft")} | {
        "inv": lambda x: inverse(x).astype(x.dtype),
        # Dask names arrays by content. It mistakes indices that equal the offsets of the chunks for those offsets.
        "take": lambda x, indices, axis: library.take(x, indices + 0, axis=axis),
    }


@functools.cache
def backend_for(library: Any) -> Backend:
    """Return the backend over a namespace of the standard."""
    dtypes = _Dtypes(library)

    def astype(x: Array, dtype: DType) -> Array:
        is_truth_test = dtype == dtypes.by_name["bool"] and x.dtype != dtype
        return x != 0 if is_truth_test else library.astype(x, dtype)

    # On magnitudes the two agree, but CuPy's `remainder` multiplies the quotient back.
    kernels = kernels_from(library) | {"fmod": getattr(library, "fmod", library.remainder), "astype": astype}
    kernels |= {name: _with_known_shape(kernels[name]) for name in ("flatnonzero", "compress")}
    is_dask = array_api_compat.is_dask_namespace(library)
    return Backend(
        library.__name__,
        dtypes,
        _Arrays(library, dtypes),
        Kernels(kernels | _dask_kernels(library, kernels) if is_dask else kernels),
        RULES,
        _Devices(library),
        _Tracing(library),
        transformations=_DaskTransformations() if is_dask else Transformations(),
    )
