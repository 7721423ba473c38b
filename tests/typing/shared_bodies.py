"""What the type checker must accept and refuse in a shared body. It reports an ignore comment that silences nothing."""

from typing import assert_type

from xp_keras._core.backend import Backend
from xp_keras._core.typing import Array, Namespace, PublicNamespace


def accepted(x: Array, /, *, xp: Namespace) -> PublicNamespace:
    xp.special.softmax(xp.sum(x, axis=(0, 1), dtype=xp.float32, keepdims=True), axis=-1)
    xp._kernels["add"][x.dtype](x, x)
    assert_type(xp.nonzero(x), tuple[Array, ...])
    assert_type(xp._backend.tracing.is_concrete(x), bool)
    assert_type(xp._backend_of(x), Backend | None)
    assert_type(xp._base._plain, Namespace)
    return xp


def refused(x: Array, /, *, xp: Namespace) -> None:
    xp.subtrac(x, x)  # type: ignore[attr-defined]
    xp.sum(x, keep_dims=True)  # type: ignore[call-arg]
    xp.subtract(x)  # type: ignore[call-arg]
    xp.linalg.cholesky(x, True)  # type: ignore[call-arg]
    xp.linalg.invert(x)  # type: ignore[attr-defined]
    xp.sum(x, axis=1.5)  # type: ignore[arg-type]
    xp.astype(x, xp.flaot32)  # type: ignore[attr-defined]
    xp._backend.tracer.is_concrete(x)  # type: ignore[attr-defined]
    xp._backends.tracing.is_concrete(x)  # type: ignore[attr-defined]
    xp._plain.subtrac(x, x)  # type: ignore[attr-defined]
    xp.sum(x, xp=xp)  # type: ignore[call-arg]
    xp.sum(xp.unique_counts(x).cuonts)  # type: ignore[attr-defined]


def refused_to_users(xp: PublicNamespace) -> object:
    return xp._backend  # type: ignore[attr-defined]
