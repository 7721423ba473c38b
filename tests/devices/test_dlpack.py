"""What the standard says of DLPack, beyond the values."""

import ctypes

import numpy as np
import pytest

from tests.support import BACKENDS
from tests.support.compare import assert_same, backend_of
from tests.support.releases import is_before

VALUES = np.array([[1.5, -2], [3, 4]], "float32")


def is_marked_as_a_copy(x, **options):
    capsule = x.__dlpack__(max_version=(1, 0), **options)
    read = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    return bool(ctypes.c_uint64.from_address(read(capsule, b"dltensor_versioned") + 24).value & 2)


@pytest.mark.skipif(is_before("numpy", "2.1"), reason="NumPy exports without flags")
@pytest.mark.on_the_host
def test_a_copy_is_marked(wrapping_xp):
    x = wrapping_xp.asarray(VALUES.copy())
    assert is_marked_as_a_copy(VALUES, copy=True)
    assert is_marked_as_a_copy(x, copy=True)
    assert not is_marked_as_a_copy(x, copy=False)
    assert is_marked_as_a_copy(x) == (backend_of(wrapping_xp) in ("tensorflow", "jax.wrapped", "mlx.wrapped"))


def test_bfloat16_is_exported(wrapping_xp):
    import jax.numpy as jnp
    import torch

    x = wrapping_xp.asarray(VALUES, dtype=wrapping_xp.bfloat16)
    for consumed in (torch.from_dlpack(x.T), jnp.from_dlpack(x.T), torch.from_dlpack(x.T.__dlpack__())):
        assert_same(consumed, VALUES.T.astype("bfloat16"))


class OnAnAccelerator:
    """Hands its values to the host only when asked to."""

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, *, dl_device=None, **options):
        if dl_device != (1, 0):
            raise BufferError("the memory is not the host's")
        return VALUES.copy().__dlpack__()


@pytest.mark.on_the_host
def test_an_accelerators_array_is_asked_for_host_memory(xp):
    (host,) = [each for each in xp.__array_namespace_info__().devices() if "cpu" in str(each).lower()]
    assert_same(xp.from_dlpack(OnAnAccelerator(), device=host), VALUES)


@pytest.mark.skipif("torch" not in BACKENDS, reason="only torch's default device can be another on any machine")
def test_an_import_stays_on_the_device_of_its_source():
    import torch

    import xp_keras.torch as xp

    with torch.device("meta"):
        assert (xp.from_dlpack(VALUES).device.type, xp.asarray(VALUES).device.type) == ("cpu", "meta")


@pytest.mark.parametrize("kind", [AttributeError, TypeError])
def test_an_object_without_dlpack_raises(xp, kind):
    with pytest.raises(kind, match="does not support DLPack"):
        xp.from_dlpack([1])


def test_bytes_are_a_buffer(xp):
    assert_same(xp.asarray(b"ab"), np.array([97, 98], "uint8"))
