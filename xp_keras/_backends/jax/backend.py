"""JAX's arrays, dtypes and devices."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import export
from numpy.typing import NDArray

from xp_keras._array.ownership import unboxed
from xp_keras._backends.jax import fusion
from xp_keras._backends.jax.compiling import JaxCompiler
from xp_keras._backends.jax.hooks import (
    ArrayImpl,
    affine,
    default_device,
    enable_x64,
    has_tangent,
    is_mapping,
    trace_state_clean,
)
from xp_keras._backends.jax.kernels import KERNELS
from xp_keras._backends.jax.rules import RULES
from xp_keras._backends.jax.sharding import placement
from xp_keras._backends.jax.sparse import BcooFormat
from xp_keras._backends.jax.transformations import JaxTransformations, is_compiling
from xp_keras._backends.jax.wrapped import JaxArray, PortableDevice, current_trace
from xp_keras._core.backend import Arrays, Backend, Devices, Dtypes, Kernels, Tracing
from xp_keras._core.dtypes import BITS, promote_names
from xp_keras._core.errors import error, no_values
from xp_keras._core.typing import Array, Device, Dim, DType, Kernel, Scalar, Shape

_IN_32_BITS = {"int64": "int32", "uint64": "uint32", "float64": "float32", "complex128": "complex64"}


def _concrete_value(x: Any) -> Any:
    """Return the values of an array, which a tracer has under `grad` but not under `jit`, or None."""
    return x.to_concrete_value() if hasattr(x, "to_concrete_value") else x


def _is_symbolic(length: Any) -> bool:
    return not isinstance(length, int) and export.is_symbolic_dim(length)


class JaxDtypes(Dtypes):
    def promote(self, first: str, second: str) -> str | None:
        # JAX's rule across kinds is the common one; uint64 with a signed integer gives a float.
        name = promote_names(first, second)
        return "float64" if name is None else name

    def default_float(self) -> str:
        return self.enabled("float64")

    def enabled(self, name: str) -> str:
        return name if name not in _IN_32_BITS or enable_x64.value else _IN_32_BITS[name]

    def is_weak(self, x: Array) -> bool:
        return bool(getattr(x, "weak_type", False))


_DTYPES, _SPARSE = JaxDtypes({name: jnp.dtype(name) for name in BITS}), BcooFormat()


class JaxArrays(Arrays):
    array_type, takes_writes = ArrayImpl, False

    def adopt(self, x: object) -> Array | None:
        if isinstance(x, jax.Array):
            return x
        if isinstance(x, JaxArray):
            return x._native()
        return jnp.asarray(x) if _is_symbolic(x) else self.adopt_other(x)

    def from_host(self, array: NDArray[Any], device: Device, copy: bool | None) -> Array:
        if copy is not False:
            # JAX assumes that its arrays never change, and NumPy's can. A trace would keep the buffer itself.
            return jnp.array(array if trace_state_clean() else array.copy(), device=placement(device, array.shape))
        try:
            return jnp.from_dlpack(array, device=device, copy=False)
        except Exception as cause:
            raise error(BufferError, "JAX cannot share this array's memory. Pass copy=None.") from cause

    def to_host(self, x: Array) -> NDArray[Any]:
        values = _concrete_value(x)
        if values is None:
            raise no_values()
        return np.asarray(values)

    def from_accelerator(self, x: Any, copy: bool | None) -> Array | None:
        if jax.default_backend() == "cpu":
            return None
        if hasattr(x, "detach"):
            x = x.detach().resolve_conj().contiguous()
        return jnp.from_dlpack(x, copy=copy is not False)

    def full(self, shape: Shape, value: Scalar, dtype: DType, device: Device) -> Array:
        return jnp.full(shape, np.asarray(value, dtype), dtype, device=placement(device, shape))

    def iota(self, length: Dim, device: Device) -> Array:
        return jnp.arange(length, dtype=_DTYPES.enabled("int64"), device=placement(device, (length,)))

    def scalar(self, value: Scalar, dtype: DType, like: Array) -> Array:
        return jnp.asarray(np.asarray(value, dtype))

    def extent(self, x: Array) -> tuple[Any, Any]:
        if isinstance(x, jax.core.Tracer) or x.size <= 4096 or x.sharding.device_set <= set(jax.devices("cpu")[:1]):
            return super().extent(x)
        with jax.ensure_compile_time_eval():
            return x.min().item(), x.max().item()


class JaxDevices(Devices):
    def available(self) -> tuple[Device, ...]:
        return tuple(dict.fromkeys((*jax.devices(), *jax.devices("cpu"))))

    def default(self) -> Device:
        chosen = default_device.value
        return jax.devices(chosen)[0] if chosen is None or isinstance(chosen, str) else chosen

    def host(self) -> Device:
        return None if self.default().platform == "cpu" else jax.devices("cpu")[0]

    def of(self, x: Array) -> Device:
        # An uncommitted array follows the arrays that it meets, and so should one made like it.
        return x.device if not isinstance(x, jax.core.Tracer) and x.committed else None

    def beside(self, x: Array) -> Device:
        # Under a trace or beside a sharded array, the compiler places it.
        is_pinned = type(x) is ArrayImpl and x.committed and trace_state_clean() and isinstance(x.device, jax.Device)
        return x.device if is_pinned else None

    def check(self, device: Device) -> Device:
        if isinstance(device, jax.sharding.Sharding) or (type(device) is PortableDevice and device == self.default()):
            return device
        named = [each for each in self.available() if device in (each, f"{each.platform}:{each.id}")]
        return named[0] if named else super().check(device)

    def move(self, x: Array, device: Device) -> Array:
        if type(device) is PortableDevice:
            # The array class reports the default device for a tracer, which has none.
            return x if isinstance(x, jax.core.Tracer) else self.move(x, device.native)
        return x if getattr(x, "device", None) == device else jax.device_put(x, placement(device, x.shape))


class JaxTracing(Tracing):
    affine = staticmethod(affine)

    def is_concrete(self, x: Array) -> bool:
        return _concrete_value(unboxed(x)) is not None

    def hides_values(self) -> bool:
        return is_mapping() or is_compiling()

    def is_differentiated(self, x: Array) -> bool:
        return has_tangent(unboxed(x))

    def is_symbolic(self, length: Any) -> bool:
        return _is_symbolic(length)

    def scope(self) -> object:
        return current_trace()

    def unknown_size(self, x: Array, axes: tuple[int, ...]) -> Dim:
        return math.prod([x.shape[axis] for axis in axes])


class JaxKernels(Kernels):
    def fuse(self, kernel: Kernel, primitive: str) -> Kernel:
        # The shape of this one's result depends on values.
        return kernel if primitive == "distinct" else fusion.fused_kernel(kernel)


BACKEND = Backend(
    "JAX",
    _DTYPES,
    JaxArrays(_SPARSE),
    JaxKernels(KERNELS, reports_singular=False),
    RULES,
    JaxDevices(),
    JaxTracing(),
    JaxCompiler(),
    _SPARSE,
    JaxTransformations(),
)
