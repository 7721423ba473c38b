"""What a user's type checker must accept and refuse. It reports an ignore comment that silences nothing."""

from typing import assert_type

import xp_keras
import xp_keras.jax.wrapped
import xp_keras.torch as torch_xp
from xp_keras import Array, Namespace


def accepted(x: Array) -> None:
    xp = xp_keras.get_namespace(x)
    xp.nansum(xp.rot90(x), axis=0, keepdims=True)
    xp.special.softmax(xp.linalg.norm(xp.fft.rfft(x)), axis=-1)
    assert_type(xp.finfo(xp.float32).eps, float)
    assert_type(xp.isdtype(xp.bool, "numeric"), bool)
    xp.__array_namespace_info__().devices()
    xp_keras.openvino.export(accepted, x, dynamic_batch=True)
    xp_keras.testing.assert_close(xp_keras.wrap(x), x, rtol=1e-3)
    for module in (takes(xp), takes(torch_xp), takes(xp_keras.jax.wrapped), takes(xp_keras.numpy)):
        module.zeros(3)


def takes(xp: Namespace) -> Namespace:
    return xp


def refused(x: Array) -> None:
    xp = xp_keras.array_namespace(x)
    xp.nansun(x)  # type: ignore[attr-defined]
    xp.sum(x, keep_dims=True)  # type: ignore[call-arg]
    xp.sum(x, xp=xp)  # type: ignore[call-arg]
    xp.sum(x, axis="rows")  # type: ignore[arg-type]
    xp.linalg.invert(x)  # type: ignore[attr-defined]
    torch_xp.nansun(x)  # type: ignore[attr-defined]
    torch_xp.special.softmax(x, dim=0)  # type: ignore[call-arg]
    xp_keras.torch.wrapped.ptp(x, axes=0)  # type: ignore[call-arg]
    xp_keras.get_namspace(x)  # type: ignore[attr-defined]
