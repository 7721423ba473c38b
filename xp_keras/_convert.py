"""Ways out of a namespace."""

from typing import Any

from xp_keras._core.errors import type_name
from xp_keras._core.typing import Array, Namespace
from xp_keras._dispatch import namespace_or_none


def _owner(function: str, x: object) -> Namespace:
    xp = namespace_or_none(x)
    if xp is None:
        raise TypeError(f"{function}() got {type_name(x)}, which is not an array.\nMake one with xp.asarray(x).")
    return xp


def unwrap(x: Array) -> Array:
    """Return the backend's own type of array, without a copy. A native array passes through."""
    backend = _owner("unwrap", x)._backend
    return backend.unwrap(x) if type(x) is backend.array_type else x


def to_numpy(x: Array) -> Any:
    """Return a NumPy array on the host, from any backend or device, without its gradient.

    It shares memory with `x` where the backend allows writes, and is a copy otherwise.
    """
    backend = _owner("to_numpy", x)._backend
    values = backend.to_host(backend.adopt(x))
    return values if values.flags.writeable or values is x else values.copy()
