"""The record of what NumPy computed in a backend's place."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from xp_keras._core.errors import HostFallbackError, current_call, error


class HostFallback(NamedTuple):
    """One step that NumPy computed."""

    function: str
    primitive: str
    dtype: str
    reason: str


_watchers: ContextVar[tuple[tuple[list[HostFallback], bool], ...]] = ContextVar("watchers", default=())


@contextmanager
def host_fallbacks(*, forbid: bool = False) -> Iterator[list[HostFallback]]:
    """List what NumPy computes in a backend's place, and why; with `forbid=True`, raise instead.

    Each entry has the fields `function`, `primitive`, `dtype` and `reason`. Blocks nest, and apply
    to the current thread or task.
    """
    log: list[HostFallback] = []
    token = _watchers.set((*_watchers.get(), (log, forbid)))
    try:
        yield log
    finally:
        _watchers.reset(token)


def are_fallbacks_forbidden() -> bool:
    return any(forbid for _, forbid in _watchers.get())


def report_fallback(primitive: str, dtype: str, reason: str) -> None:
    """Log that NumPy is about to compute `primitive`, or raise where that is forbidden."""
    watchers = _watchers.get()
    if not watchers:
        return
    if are_fallbacks_forbidden():
        raise error(
            HostFallbackError,
            f"NumPy would compute {primitive} for {dtype}, because {reason}. "
            "Use another dtype or function, or leave host_fallbacks(forbid=True).",
        )
    entry = HostFallback(current_call()[0], primitive, dtype, reason)
    for log, _ in watchers:
        log.append(entry)
