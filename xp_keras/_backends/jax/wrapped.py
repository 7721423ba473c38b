"""The array class over JAX's arrays."""

import functools
from typing import Any, NamedTuple

import jax

from xp_keras._array.boxing import Box
from xp_keras._backends.jax.hooks import get_opaque_trace_state
from xp_keras._core.typing import Device, Kernel

current_trace: Kernel = get_opaque_trace_state


class _Call(NamedTuple):
    """What a pickle stores in place of this call's result."""

    function: Kernel

    def __reduce__(self) -> tuple[Any, ...]:
        return self.function, ()


class PortableDevice:
    """Equal to a `jax.Device`, which cannot be pickled, as a fitted estimator that holds its device must be."""

    def __init__(self, native: Any) -> None:
        self.native = native

    def __getattr__(self, name: str) -> Any:
        return getattr(self.native, name)

    def __eq__(self, other: object) -> bool:
        return bool(self.native == _native_device(other))

    def __hash__(self) -> int:
        return hash(self.native)

    def __repr__(self) -> str:
        return repr(self.native)

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickle names only public things, so that it opens in later releases.
        array_there = functools.partial(JaxArray._xp.zeros, 0, device=f"{self.platform}:{self.id}")
        return getattr, (_Call(array_there), "device")


def _native_device(device: Device) -> Device:
    return device.native if isinstance(device, PortableDevice) else device


class JaxArray(Box):
    """An array that holds a `jax.Array` or a tracer. It is a pytree with that one leaf."""

    __slots__ = ("_trace",)
    _library = "jax"

    def __init__(self, value: Any) -> None:
        super().__init__(value)
        self._trace = current_trace()

    @staticmethod
    def _is_dense_native(value: Any) -> bool:
        return isinstance(value, jax.Array)

    def _is_from_this_trace(self) -> bool:
        return bool(self._trace == current_trace())

    @property
    def device(self) -> Device:
        # A tracer has no device, so it reports the default one.
        device = self._xp._backend.devices.default() if isinstance(self._value, jax.core.Tracer) else self._value.device
        return device if isinstance(device, jax.sharding.Sharding) else PortableDevice(device)

    def _has_gradient(self) -> bool:
        return isinstance(self._native(), jax.core.Tracer)


jax.tree_util.register_pytree_node(JaxArray, lambda x: ((x._native(),), None), lambda _, leaves: JaxArray(*leaves))
