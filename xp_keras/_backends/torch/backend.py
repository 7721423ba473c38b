"""torch's tensors, dtypes and devices."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from xp_keras._backends.shortcuts import with_shortcut
from xp_keras._backends.torch.compiling import CompiledFunction
from xp_keras._backends.torch.distributed import OnMesh, also_distributed, gathered, is_distributed, together
from xp_keras._backends.torch.kernels import FAST_PATHS, GAPS, KERNELS, has_values
from xp_keras._backends.torch.shortcuts import SHORTCUTS
from xp_keras._backends.torch.sparse import CooFormat
from xp_keras._backends.torch.wrapped import TorchArray
from xp_keras._core.backend import ARITHMETIC_AND_COMPARISONS, Backend
from xp_keras._core.dtypes import BITS, COMPLEX
from xp_keras._core.errors import error, no_values
from xp_keras._core.primitives import PRIMITIVES
from xp_keras._core.typing import Array, Device, Dim, DType, Kernel, Namespace, Scalar, Shape

_WIDE_UNSIGNED = (torch.uint16, torch.uint32, torch.uint64)


def _can_share(array: NDArray[Any]) -> bool:
    strides_fit = all(stride >= 0 and stride % array.itemsize == 0 for stride in array.strides)
    return array.flags.writeable and array.flags.aligned and strides_fit


class TorchBackend(Backend):
    title = "torch"
    array_type = torch.Tensor
    kernels = KERNELS
    fast_paths = FAST_PATHS
    gaps = GAPS
    sparse = CooFormat()
    takes_scalars = ARITHMETIC_AND_COMPARISONS
    watches_objects = True

    def __init__(self) -> None:
        super().__init__({name: getattr(torch, name) for name in BITS})

    def attach(self, xp: Namespace) -> None:
        self._xp = xp

    def native_kernel(self, primitive: str, dtype: str) -> Kernel | None:
        kernel = self.kernels.get(primitive)
        # DTensor has rules for these, and their operands are on one mesh already.
        is_covered = PRIMITIVES[primitive].family == "elementwise" and primitive != "where" and dtype not in COMPLEX
        return kernel if kernel is None or is_covered else also_distributed(self._xp, primitive, kernel)

    def accelerate(self, xp: Namespace, name: str, function: Kernel) -> Kernel:
        return with_shortcut(xp, name, function, SHORTCUTS, torch.compiler.is_dynamo_compiling, torch.strided)

    def default_float(self) -> str:
        return self.names[torch.get_default_dtype()]

    def is_plain(self, x: Array) -> bool:
        return type(x) is torch.Tensor and x.layout is torch.strided

    def adopt(self, x: object) -> Array | None:
        if isinstance(x, torch.Tensor) and not self.sparse.holds(x):
            return x
        return x._native() if isinstance(x, TorchArray) else self.adopt_other(x)

    def together(self, values: list[Any]) -> list[Any]:
        return together(values)

    def from_host(self, array: NDArray[Any], device: Device, copy: bool | None) -> Array:
        if type(device) is OnMesh:
            return device.replicate(self.from_host(array, device.local, copy))
        target = torch.get_default_device() if device is None else device
        if copy is False and not (target.type == "cpu" and _can_share(array)):
            raise error(BufferError, "torch cannot share this array's memory. Pass copy=None.")
        if copy or not _can_share(array):
            array = np.array(array, order="C")
        if array.dtype.name == "bfloat16":
            return torch.from_numpy(array.view("int16")).view(torch.bfloat16).to(target)
        return torch.from_numpy(array.view(array.dtype.name)).to(target)

    def from_numbers(self, numbers: list[Scalar], shape: Shape, name: str, device: Device) -> Array:
        if not torch.compiler.is_compiling():
            return super().from_numbers(numbers, shape, name, device)
        if self.dtypes[name] in _WIDE_UNSIGNED and all([type(x) is int and 0 <= x < 2**63 for x in numbers]):
            # Inductor cannot lower a short constant of these dtypes.
            return torch.tensor(numbers, dtype=torch.int64, device=device).to(self.dtypes[name]).reshape(shape)
        return torch.tensor(numbers, dtype=self.dtypes[name], device=device).reshape(shape)

    def from_table(self, compute: Callable[[], NDArray[Any]], name: str, device: Device) -> Array:
        if torch.compiler.is_compiling():
            return torch.as_tensor(compute(), device=device).to(self.dtypes[name])
        return super().from_table(compute, name, device)

    def capture(self, array: NDArray[Any]) -> Array | None:
        return torch.as_tensor(array) if torch.compiler.is_compiling() else None

    def from_accelerator(self, x: Any, copy: bool | None) -> Array | None:
        if not torch.cuda.is_available():
            return None
        # The source may be immutable, and torch would let anyone write to it.
        shared = torch.from_dlpack(x)  # type: ignore[attr-defined]
        return shared if copy is False else shared.clone()

    def to_host(self, x: Array) -> NDArray[Any]:
        if not self.is_concrete(x):
            raise no_values()
        x = gathered(x.detach()) if is_distributed(x) else x
        if x.dtype == torch.bfloat16:
            return x.detach().view(torch.int16).numpy(force=True).view("bfloat16")  # type: ignore[no-any-return]
        return x.numpy(force=True)  # type: ignore[no-any-return]

    def full(self, shape: Shape, value: Scalar, dtype: DType, device: Device) -> Array:
        if type(device) is OnMesh:
            return device.full(shape, value, dtype)
        return torch.full(shape, value, dtype=dtype, device=device)

    def empty(self, shape: Shape, dtype: DType, device: Device) -> Array:
        return (
            device.full(shape, 0, dtype) if type(device) is OnMesh else torch.empty(shape, dtype=dtype, device=device)
        )

    def iota(self, length: Dim, device: Device) -> Array:
        if type(device) is OnMesh:
            return device.replicate(torch.arange(length, device=device.local))
        return torch.arange(length, device=device)

    def reshape_view(self, x: Array, shape: Shape) -> Array:
        try:
            return x.view(shape)
        except RuntimeError:
            raise error(ValueError, "this layout cannot be reshaped without a copy. Pass copy=None.") from None

    def is_concrete(self, x: Array) -> bool:
        return has_values(x)

    def extent(self, x: Array) -> tuple[Any, Any]:
        if is_distributed(x):
            return self.to_host(self._xp.min(x)).item(), self.to_host(self._xp.max(x)).item()
        if x.dtype in _WIDE_UNSIGNED:
            return super().extent(x)
        low, high = torch.aminmax(x.detach())
        return low.item(), high.item()

    def can_compile(self, arrays: Sequence[Array]) -> bool:
        return all(map(has_values, arrays)) and not any(map(self.sparse.holds, arrays))

    def compile(self, function: Kernel, examples: Sequence[Array], *, narrow: bool, to_host: bool) -> Kernel:
        return CompiledFunction(function)

    def devices(self) -> tuple[Device, ...]:
        accelerator = torch.accelerator.current_accelerator(check_available=True)
        count = 0 if accelerator is None else torch.accelerator.device_count()
        found = (torch.device("cpu"), *(torch.device(accelerator.type, index) for index in range(count) if accelerator))
        return tuple(dict.fromkeys((*found, self.default_device())))

    def default_device(self) -> Device:
        return torch.get_default_device()

    def device_of(self, x: Array) -> Device:
        return OnMesh(x.device_mesh, tuple(x.shape), x.placements) if is_distributed(x) else x.device

    def device_beside(self, x: Array) -> Device:
        return OnMesh(x.device_mesh) if is_distributed(x) else x.device

    def check_device(self, device: Device) -> Device:
        if isinstance(device, (torch.device, OnMesh)):
            return device
        try:
            return torch.device(device)
        except (RuntimeError, TypeError):
            return super().check_device(device)

    def to_device(self, x: Array, device: Device) -> Array:
        if type(device) is not OnMesh:
            return x.to(device)
        if is_distributed(x) and x.device_mesh != device.mesh:
            raise error(ValueError, "a DTensor cannot move to another mesh. Redistribute its full_tensor().")
        return x if is_distributed(x) else device.replicate(x)
