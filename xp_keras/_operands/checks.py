"""Checks of values, which an array may not have at hand."""

import functools
from collections.abc import Callable, Sequence

from xp_keras._core.context import pending_checks
from xp_keras._core.errors import TracingError, error
from xp_keras._core.typing import Array, Dim, Namespace
from xp_keras._operands.dtypes import index_dtype
from xp_keras._operands.promotion import cast

#: What may become of an index that is out of bounds.
INDEX_MODES = ("raise", "wrap", "clip")


def require_concrete(xp: Namespace, x: Array) -> None:
    """Raise unless `x` has values, for a function whose result's shape depends on them."""
    if not xp._backend.tracing.is_concrete(x):
        raise error(
            TracingError,
            "this cannot be compiled, since the result's shape depends on the values, and a traced array has none. "
            "Keep the shape fixed with xp.where, or call this outside the compiled or mapped function.",
        )


def can_check(xp: Namespace, x: Array) -> bool:
    """Whether the values of `x` are at hand for validation."""
    backend = xp._backend
    return bool(backend.tracing.is_concrete(x) and not backend.tracing.is_lazy(x) and 0 not in x.shape)


def is_seen(xp: Namespace, condition: Array) -> bool:
    """Whether `condition` holds anywhere, as far as its values are at hand: for validating arguments."""
    if can_check(xp, condition):
        return bool(xp.any(condition) if condition.ndim else condition)
    check_later(xp, lambda: condition)
    return False


def check_later(xp: Namespace, is_wrong: Callable[[], Array]) -> None:
    """Hand a test of values that are not at hand to the transformation that will make it after the call."""
    pending = pending_checks(xp)
    if pending is not None:
        pending.append(xp.any(is_wrong()))


def any_of(xp: Namespace, flags: Sequence[Array]) -> Array:
    """Return whether one of these checks has failed."""
    return functools.reduce(xp.logical_or, map(xp.asarray, flags))


def has_negative(xp: Namespace, x: Array) -> bool:
    """Whether a negative number can be seen among integers."""
    if can_check(xp, x):
        return bool(xp._backend.arrays.extent(x)[0] < 0)
    check_later(xp, lambda: xp.less(x, 0))
    return False


def checked_indices(xp: Namespace, indices: Array, length: Dim, axis: int) -> Array:
    """Return integer `indices` counted from the front, in the index dtype.

    Concrete ones are checked, since backends answer a bad index with 0, NaN or a dead device.
    """
    low = -1
    if can_check(xp, indices) and isinstance(length, int):
        low, high = xp._backend.arrays.extent(indices)
        if low < -length or high >= length:
            bad = low if low < -length else high
            raise error(IndexError, f"index {bad} is out of bounds for axis {axis} with size {length}.")
    elif isinstance(length, int):
        check_later(xp, lambda: xp.less(indices, -length) | xp.greater_equal(indices, length))
    indices = cast(xp, indices, index_dtype(xp))
    if low >= 0:
        return indices
    with xp._backend.tracing.index_arithmetic():
        return xp.where(xp.less(indices, 0), xp.add(indices, length), indices)


def within_bounds(xp: Namespace, index: Array, length: Dim, mode: str) -> Array:
    """Wrap indices, or else clip them."""
    with xp._backend.tracing.index_arithmetic():
        return xp.remainder(index, length) if mode == "wrap" else xp.clip(index, 0, length - 1)
