"""TensorFlow's devices. It runs every op on the default one, and we run each where its operands are."""

import functools
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import tensorflow as tf

from xp_keras._backends.tensorflow.composite import TensorFlowArray
from xp_keras._backends.tensorflow.hooks import is_in_device_scope
from xp_keras._core.backend import Devices
from xp_keras._core.typing import Array, Device, Kernel


@functools.lru_cache(maxsize=64)
def _short_name(device: str) -> str:
    spec = tf.DeviceSpec.from_string(device)
    return f"{spec.device_type}:{spec.device_index or 0}"


@functools.cache
def _names() -> tuple[str, ...]:
    """Asking fixes the devices for good, so this waits until an array needs it."""
    names = [_short_name(device.name) for device in tf.config.list_logical_devices()]
    # TensorFlow places new tensors on the first GPU, if there is one.
    return tuple(sorted(names, key=lambda name: not name.startswith("GPU")))


@functools.cache
def has_one_device() -> bool:
    return len(_names()) == 1


def on(device: Device) -> AbstractContextManager[object]:
    return nullcontext() if device is None else tf.device(device)


def device_for(operands: Sequence[Array]) -> Device:
    """Return where an op belongs, or None if a trace or the user's `tf.device` decides, or there is no choice."""
    if has_one_device() or not tf.executing_eagerly() or is_in_device_scope():
        return None
    found = [x._value.device for x in operands]
    return next((name for name in found if name and _short_name(name) != _names()[0]), _names()[0])


def _device_of(x: Array) -> str:
    """A traced tensor may have none yet, and counts as on the default device."""
    name = x._value.device
    return _short_name(name) if name else _names()[0]


def _moved(x: Array, device: str) -> Array:
    if _device_of(x) == _short_name(device):
        return x
    with tf.device(device):
        return TensorFlowArray(tf.identity(x._native()))


def placed(kernel: Kernel) -> Kernel:
    """Return a function of the array class that computes beside its operands."""

    def run(*operands: Array, **parameters: Any) -> Any:
        if has_one_device() or (device := device_for(operands)) is None:
            return kernel(*operands, **parameters)
        with tf.device(device):
            result = kernel(*operands, **parameters)
        # An op that has no kernel for the device runs on the CPU.
        return tuple([_moved(x, device) for x in result]) if isinstance(result, tuple) else _moved(result, device)

    return run


class TensorFlowDevices(Devices):
    def available(self) -> tuple[Device, ...]:
        return _names()

    def default(self) -> Device:
        # Within `tf.device`, which may name only a part of one, TensorFlow decides.
        return _short_name(tf.identity(0.0).device or _names()[0]) if is_in_device_scope() else _names()[0]

    def host(self) -> Device:
        return None if self.default() == "CPU:0" else "CPU:0"

    def of(self, x: Array) -> Device:
        return _device_of(x)

    def beside(self, x: Array) -> Device:
        device = device_for([x])
        return device and _short_name(device)

    def check(self, device: Device) -> Device:
        if isinstance(device, str) and device.count(":"):
            device = _short_name(device.upper() if device.count(":") == 1 else device)
        return super().check("CPU:0" if device == "cpu" else device)

    def move(self, x: Array, device: Device) -> Array:
        return _moved(x, device)
