"""Exporting host memory through DLPack. NumPy makes the capsule, and what it cannot say is written into that."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xp_keras._core.backend import DLPACK_CPU
from xp_keras._core.errors import error
from xp_keras._core.host import HAS_DLPACK_VERSIONS

_IS_COPIED, _BFLOAT = 2, 4


class _Tensor(ctypes.Structure):
    """The first fields of a `DLTensor`."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("type_code", ctypes.c_uint8),
    )


class _Versioned(ctypes.Structure):
    """The same of a `DLManagedTensorVersioned`."""

    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("manager", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", _Tensor),
    )


_address_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _writable_alias(values: NDArray[Any]) -> NDArray[Any]:
    """Drop the read-only flag, which the old protocol cannot carry, for a caller who insists on sharing."""
    interface = values.__array_interface__ | {"data": (values.ctypes.data, False)}
    return np.asarray(type("Alias", (), {"__array_interface__": interface, "owner": values})())


def capsule_of(values: NDArray[Any], *, copy: bool | None, **options: Any) -> Any:
    """Consumers may ignore a read-only flag or abort on odd layouts, so those get a copy."""
    if not HAS_DLPACK_VERSIONS:  # A producer may always answer with the old protocol.
        if options["dl_device"] not in (None, (DLPACK_CPU, 0)):
            raise error(BufferError, "the array is in host memory, and can be exported only there.")
        options = {"stream": options["stream"]}
    is_versioned, is_bfloat = (options.get("max_version") or (0, 0))[0] >= 1, values.dtype.name == "bfloat16"
    values = values.view(np.uint16) if is_bfloat else values
    is_copied = not (values.flags.writeable and values.flags.c_contiguous) if copy is None else copy
    if is_copied:
        values = np.array(values, order="C")
    elif not values.flags.c_contiguous:
        raise error(BufferError, "the array is not contiguous and needs a copy. Pass copy=None.")
    elif not (values.flags.writeable or is_versioned):
        values = _writable_alias(values)
    capsule = values.__dlpack__(**options)
    if is_versioned:
        managed = _Versioned.from_address(_address_in(capsule, b"dltensor_versioned"))
        managed.flags |= _IS_COPIED * bool(is_copied)
        tensor = managed.tensor
    else:
        tensor = _Tensor.from_address(_address_in(capsule, b"dltensor"))
    if is_bfloat:
        tensor.type_code = _BFLOAT
    return capsule
