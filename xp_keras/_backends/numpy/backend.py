"""NumPy's arrays and dtypes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from xp_keras._backends.numpy.rules import RULES
from xp_keras._core.backend import Arrays, Backend, Dtypes, Kernels
from xp_keras._core.dtypes import BITS
from xp_keras._core.errors import error, type_name
from xp_keras._core.typing import Array, Device, Dim, DType, Kernel, Scalar, Shape
from xp_keras._kernels.host import KERNELS
from xp_keras._kernels.scipy_sparse import ScipyFormat

_SPARSE = ScipyFormat()


class NumPyDtypes(Dtypes):
    def promote(self, first: str, second: str) -> str | None:
        return np.promote_types(first, second).name

    def default_float(self) -> str:
        return "float64"


class NumPyArrays(Arrays):
    array_type = np.ndarray
    block = 2**17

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


class NumPyKernels(Kernels):
    def fuse(self, kernel: Kernel, primitive: str) -> Kernel:
        def quietly(*operands: Array, **parameters: Any) -> Array:
            # The branches that a guard discards would warn about values that never reach the result.
            with np.errstate(all="ignore"):
                return kernel(*operands, **parameters)

        return quietly


BACKEND = Backend(
    "NumPy",
    NumPyDtypes({name: np.dtype(name) for name in BITS if name != "bfloat16"}),
    NumPyArrays(_SPARSE),
    NumPyKernels(KERNELS),
    RULES,
    sparse=_SPARSE,
)
