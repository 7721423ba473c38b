"""MLX's arrays, dtypes and devices."""

from collections.abc import Callable, Hashable
from typing import Any

import mlx.core as mx
import numpy as np
from numpy.typing import NDArray

from xp_keras._backends.mlx.compiling import MlxCompiler, has_no_literal
from xp_keras._backends.mlx.decompositions import DECOMPOSITIONS
from xp_keras._backends.mlx.hooks import has_values, is_traced, is_transforming, node_of
from xp_keras._backends.mlx.kernels import KERNELS
from xp_keras._backends.mlx.rules import RULES
from xp_keras._backends.mlx.transformations import MlxTransformations
from xp_keras._backends.mlx.wrapped import MlxArray
from xp_keras._core.backend import Arrays, Backend, Devices, Dtypes, Kernels, Tracing
from xp_keras._core.context import context
from xp_keras._core.dtypes import BITS
from xp_keras._core.errors import error, no_values
from xp_keras._core.sparse import CooFormat
from xp_keras._core.typing import Array, Device, Dim, DType, Scalar, Shape

_LONGEST = 2**31 - 1


class MlxDtypes(Dtypes):
    are_singletons = False


_DTYPES = MlxDtypes({name: getattr(mx, name.replace("bool", "bool_")) for name in BITS if name != "complex128"})
_SPARSE = CooFormat()


def _checked(shape: Shape) -> Shape:
    if max(shape, default=0) > _LONGEST:
        raise error(ValueError, f"an axis of MLX's has at most {_LONGEST} elements. Split the shape {shape}.")
    return shape


class MlxArrays(Arrays):
    array_type = mx.array
    defers_operators = takes_masks = False

    def adopt(self, x: object) -> Array | None:
        if isinstance(x, mx.array):
            return x
        return x.__mlx_array__() if isinstance(x, MlxArray) else self.adopt_other(x)

    def watching(self, x: Array) -> Callable[[], Hashable]:
        kept = x.__copy__()
        return lambda: (node_of(x), node_of(kept))

    def from_host(self, array: NDArray[Any], device: Device, copy: bool | None) -> Array:
        if copy is False:
            raise error(BufferError, "MLX cannot share this array's memory. Pass copy=None.")
        _checked(array.shape)
        if array.dtype.name == "bfloat16" or (array.size == 1 and has_no_literal(array.item())):
            bits = np.array(array, array.dtype.name, order="C").reshape(-1).view(f"u{array.itemsize}")
            return mx.array(bits).view(_DTYPES.by_name[array.dtype.name]).reshape(array.shape)
        # Without a dtype, it would narrow float64.
        return mx.array(np.require(array, array.dtype.name, ["C", "A"]), _DTYPES.by_name[array.dtype.name])

    def to_host(self, x: Array) -> NDArray[Any]:
        if not has_values(x):
            raise no_values()
        is_brief = x.dtype == mx.bfloat16
        values = np.array(x.view(mx.uint16) if is_brief else x.__copy__(), copy=False)
        # Copies share this memory.
        values.flags.writeable = False
        return values.view("bfloat16") if is_brief else values

    def full(self, shape: Shape, value: Scalar, dtype: DType, device: Device) -> Array:
        return mx.full(_checked(shape), self.scalar(value, dtype, None), dtype)

    def iota(self, length: Dim, device: Device) -> Array:
        return mx.arange(_checked((length,))[0], dtype=mx.int64)

    def scalar(self, value: Scalar, dtype: DType, like: Array) -> Array:
        if dtype == mx.uint64 or dtype.size == 2 or has_no_literal(value):
            # MLX reads a number as an int64 or as a float32.
            with np.errstate(over="ignore"):
                return self.from_host(np.array(value, _DTYPES.names[dtype]), None, None)
        return mx.array(value, dtype)


class MlxDevices(Devices):
    """An array lies in memory that all devices share, and steps run on the default one."""

    def available(self) -> tuple[Device, ...]:
        return ("cpu" if mx.default_device() == mx.cpu else "gpu",)

    def has_float64(self, device: Device) -> bool:
        return bool(self.default() == "cpu" or mx.cuda.is_available())

    def check(self, device: Device) -> Device:
        is_own = isinstance(device, (mx.Device, mx.DeviceType)) and mx.default_device() == device
        return self.default() if is_own else super().check(device)


class MlxTracing(Tracing):
    hides_values = staticmethod(is_transforming)

    def is_concrete(self, x: Array) -> bool:
        return has_values(x._native() if type(x) is MlxArray else x)

    def is_differentiated(self, x: Array) -> bool:
        return self.is_concrete(x) and is_traced(x._native() if type(x) is MlxArray else x)

    def scope(self) -> object:
        return id(context.obstacles)


BACKEND = Backend(
    "MLX",
    _DTYPES,
    MlxArrays(_SPARSE),
    Kernels(KERNELS | DECOMPOSITIONS, reports_singular=False),
    RULES,
    MlxDevices(),
    MlxTracing(),
    MlxCompiler(),
    _SPARSE,
    MlxTransformations(),
)
