"""torch's tensors, dtypes and devices."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from xp_keras._backends.torch.compiling import TorchCompiler
from xp_keras._backends.torch.conditions import extent
from xp_keras._backends.torch.distributed import (
    OnMesh,
    also_distributed,
    device_beside,
    extent_of_shards,
    gathered,
    is_distributed,
    needs_no_care,
    together,
)
from xp_keras._backends.torch.hooks import (
    GRADIENTS,
    default_device,
    has_values,
    hides_values,
    is_differentiated,
    is_observed,
    outside_transformations,
    scope,
)
from xp_keras._backends.torch.kernels import KERNELS
from xp_keras._backends.torch.modes import NotingDraws
from xp_keras._backends.torch.rules import RULES
from xp_keras._backends.torch.sparse import TensorFormat
from xp_keras._backends.torch.transformations import TorchTransformations
from xp_keras._backends.torch.wrapped import TorchArray
from xp_keras._core.backend import Arrays, Backend, Devices, Dtypes, Kernels, Tracing
from xp_keras._core.context import context
from xp_keras._core.dtypes import BITS
from xp_keras._core.dynamo import is_dynamo_tracing
from xp_keras._core.errors import error, no_values
from xp_keras._core.typing import Array, Device, Dim, DType, Kernel, Namespace, Scalar, Shape

_SPARSE = TensorFormat()
_WIDE_UNSIGNED = (torch.uint16, torch.uint32, torch.uint64)


def _can_share(array: NDArray[Any]) -> bool:
    strides_fit = all([stride >= 0 and stride % array.itemsize == 0 for stride in array.strides])
    return array.flags.writeable and array.flags.aligned and strides_fit


def _values_of(x: Array) -> Any:
    x = gathered(x.detach()) if is_distributed(x) else x
    if x.dtype == torch.bfloat16:
        return x.detach().view(torch.int16).numpy(force=True).view("bfloat16")
    return x.numpy(force=True)


class TorchDtypes(Dtypes):
    def default_float(self) -> str:
        return self.names[torch.get_default_dtype()]


class TorchArrays(Arrays):
    array_type = torch.Tensor
    dense_marks = {"layout": torch.strided}  # noqa: RUF012
    size_of = staticmethod(torch.Tensor.numel)

    def is_plain(self, x: Array) -> bool:
        return type(x) is torch.Tensor and x.layout is torch.strided

    def adopt(self, x: object) -> Array | None:
        if isinstance(x, torch.Tensor) and not _SPARSE.holds(x):
            return x
        return x._native() if isinstance(x, TorchArray) else self.adopt_other(x)

    def together(self, values: list[Any]) -> list[Any]:
        return together(values)

    def from_host(self, array: NDArray[Any], device: Device, copy: bool | None) -> Array:
        if type(device) is OnMesh:
            return device.replicate(self.from_host(array, device.local, copy))
        target = default_device() if device is None else device
        if copy is False and not (target.type == "cpu" and _can_share(array)):
            raise error(BufferError, "torch cannot share this array's memory. Pass copy=None.")
        if context.imports is not None and not copy and _can_share(array) and target.type == "cpu":
            x = self.from_host(array, device, True)
            context.imports.append((array, x))
            return x
        # A derivative reads its operands later, when NumPy may have written to them.
        if copy or not _can_share(array) or (copy is None and GRADIENTS):
            array = np.array(array, order="C")
        if array.dtype.type.__name__ == "bfloat16":
            return torch.from_numpy(array.view("int16")).view(torch.bfloat16).to(target)
        # NumPy has two types for some integers, of which torch knows one. A dtype's `name` takes microseconds.
        return torch.from_numpy(array.view(f"{array.dtype.kind}{array.itemsize}")).to(target)

    def to_host(self, x: Array) -> NDArray[Any]:
        if not has_values(x):
            raise no_values()
        return outside_transformations(_values_of, x)  # type: ignore[no-any-return]

    def from_numbers(self, numbers: list[Scalar], shape: Shape, name: str, device: Device) -> Array:
        if not is_dynamo_tracing():
            return super().from_numbers(numbers, shape, name, device)
        if getattr(torch, name) in _WIDE_UNSIGNED and all([type(x) is int and 0 <= x < 2**63 for x in numbers]):
            # Inductor cannot lower a short constant of these dtypes.
            return torch.tensor(numbers, dtype=torch.int64, device=device).to(getattr(torch, name)).reshape(shape)
        return torch.tensor(numbers, dtype=getattr(torch, name), device=device).reshape(shape)

    def capture(self, array: NDArray[Any]) -> Array | None:
        return torch.as_tensor(array) if is_dynamo_tracing() else None

    def from_accelerator(self, x: Any, copy: bool | None) -> Array | None:
        if not torch.cuda.is_available():
            return None
        # The source may be immutable, and torch would let anyone write to it.
        shared = torch.from_dlpack(x)  # type: ignore[attr-defined]
        return shared if copy is False else shared.clone()

    def from_table(self, compute: Callable[[], NDArray[Any]], name: str, device: Device) -> Array:
        if is_dynamo_tracing():
            return torch.as_tensor(compute(), device=device).to(getattr(torch, name))
        return super().from_table(compute, name, device)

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

    def scalar(self, value: Scalar, dtype: DType, like: Array) -> Array:
        return self.full((), value, dtype, device_beside(like))

    def reshape_view(self, x: Array, shape: Shape) -> Array:
        try:
            return x.view(shape)
        except RuntimeError:
            raise error(ValueError, "this layout cannot be reshaped without a copy. Pass copy=None.") from None

    def extent(self, x: Array) -> tuple[Any, Any]:
        if x.dtype in _WIDE_UNSIGNED:
            return super().extent(x)
        if is_distributed(x):
            return extent_of_shards(x.detach())
        return extent(x.detach() if x.is_floating_point() else x)


class TorchDevices(Devices):
    def available(self) -> tuple[Device, ...]:
        accelerator = torch.accelerator.current_accelerator(check_available=True)
        count = 0 if accelerator is None else torch.accelerator.device_count()
        found = (torch.device("cpu"), *(torch.device(accelerator.type, index) for index in range(count) if accelerator))
        return tuple(dict.fromkeys((*found, self.default())))

    def default(self) -> Device:
        return default_device()

    def host(self) -> Device:
        return None if default_device().type == "cpu" else torch.device("cpu")

    def has_float64(self, device: Device) -> bool:
        try:
            torch.empty((), dtype=torch.float64, device=device.local if type(device) is OnMesh else device)
        except TypeError:  # as on Apple's MPS
            return False
        return True

    def of(self, x: Array) -> Device:
        return OnMesh(x.device_mesh, tuple(x.shape), x.placements) if is_distributed(x) else x.device

    def beside(self, x: Array) -> Device:
        return device_beside(x)

    def check(self, device: Device) -> Device:
        if isinstance(device, (torch.device, OnMesh)):
            return device
        try:
            return torch.device(device)
        except (RuntimeError, TypeError):
            return super().check(device)

    def move(self, x: Array, device: Device) -> Array:
        if type(device) is not OnMesh:
            return x.to(device)
        if is_distributed(x) and x.device_mesh != device.mesh:
            raise error(ValueError, "a DTensor cannot move to another mesh. Redistribute its full_tensor().")
        return x if is_distributed(x) else device.replicate(x)


class TorchTracing(Tracing):
    scope = staticmethod(scope)
    noting_effects = NotingDraws
    hides_values = staticmethod(hides_values)

    def is_weight(self, x: Array) -> bool:
        return not is_observed()

    def is_differentiated(self, x: Array) -> bool:
        return is_differentiated(x._native() if type(x) is TorchArray else x)

    def is_concrete(self, x: Array) -> bool:
        return has_values(x._native() if type(x) is TorchArray else x)


class TorchKernels(Kernels):
    def native(self, xp: Namespace, primitive: str, dtype: str) -> Kernel | None:
        kernel = super().native(xp, primitive, dtype)
        if kernel is None or needs_no_care(primitive, dtype):
            return kernel
        return also_distributed(xp, primitive, kernel)


BACKEND = Backend(
    "torch",
    TorchDtypes({name: getattr(torch, name) for name in BITS}),
    TorchArrays(_SPARSE),
    TorchKernels(KERNELS),
    RULES,
    TorchDevices(),
    TorchTracing(),
    TorchCompiler(),
    _SPARSE,
    TorchTransformations(),
)
