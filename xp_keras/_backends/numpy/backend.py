"""NumPy's arrays, dtypes and gaps."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from xp_keras._backends.host_kernels import KERNELS
from xp_keras._backends.numpy.shortcuts import SHORTCUTS
from xp_keras._backends.shortcuts import with_shortcut
from xp_keras._core.backend import ARITHMETIC_AND_COMPARISONS, Backend
from xp_keras._core.dtypes import BITS, COMPLEX
from xp_keras._core.errors import error, type_name
from xp_keras._core.gaps import Derive, Gap
from xp_keras._core.typing import Array, Device, Dim, DType, Kernel, Namespace, Scalar, Shape
from xp_keras._standard.derived import complex_math

GAPS = (
    Gap("expm1", COMPLEX, Derive(complex_math.expm1), "infinite and NaN parts give other results than the standard's"),
    Gap("log1p", COMPLEX, Derive(complex_math.log1p), "it adds 1 first, and so loses small values"),
    Gap("sign", COMPLEX, Derive(complex_math.sign), "a NaN part does not always give NaN"),
    Gap("mean", COMPLEX, Derive(), "a NaN in one part spreads to the other"),
)


class NumPyBackend(Backend):
    title = "NumPy"
    array_type = np.ndarray
    kernels = KERNELS
    gaps = GAPS
    takes_scalars = ARITHMETIC_AND_COMPARISONS

    def __init__(self) -> None:
        super().__init__({name: np.dtype(name) for name in BITS if name != "bfloat16"})

    def fuse(self, kernel: Kernel, primitive: str) -> Kernel:
        def quietly(*operands: Array, **parameters: Any) -> Array:
            # The branches that a guard discards would warn about values that never reach the result.
            with np.errstate(all="ignore"):
                return kernel(*operands, **parameters)

        return quietly

    def accelerate(self, xp: Namespace, name: str, function: Kernel) -> Kernel:
        return with_shortcut(xp, name, function, SHORTCUTS)

    def promote(self, first: str, second: str) -> str | None:
        return np.promote_types(first, second).name

    def default_float(self) -> str:
        return "float64"

    def adopt(self, x: object) -> Array | None:
        if not isinstance(x, (np.ndarray, np.generic)):
            return self.adopt_other(x)
        if isinstance(x, np.matrix) or hasattr(x, "mask"):
            raise error(TypeError, f"{type_name(x)} has rules of its own. Convert it with numpy.asarray or filled.")
        return np.asarray(x, dtype=None if x.dtype.isnative else x.dtype.newbyteorder("="))

    def from_host(self, array: NDArray[Any], device: Device, copy: bool | None) -> Array:
        return np.array(array) if copy else array

    def to_host(self, x: Array) -> NDArray[Any]:
        return np.asarray(x)

    def full(self, shape: Shape, value: Scalar, dtype: DType, device: Device) -> Array:
        if type(value) is int and value == 0:
            return np.zeros(shape, dtype)
        result = np.empty(shape, dtype)
        result.fill(value)
        return result

    def empty(self, shape: Shape, dtype: DType, device: Device) -> Array:
        return np.empty(shape, dtype)

    def iota(self, length: Dim, device: Device) -> Array:
        return np.arange(length, dtype=np.int64)

    def scalar(self, value: Scalar, dtype: DType, like: Array) -> Array:
        return np.array(value, dtype)

    def reshape_view(self, x: Array, shape: Shape) -> Array:
        return np.reshape(x, shape, copy=False)
