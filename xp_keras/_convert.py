"""Ways into and out of a namespace."""

from typing import Any

from xp_keras._core.errors import type_name
from xp_keras._core.libraries import CONFORMING, held_by_keras, library_of
from xp_keras._core.transformations import Followed
from xp_keras._core.typing import Array, Namespace
from xp_keras._dispatch import owner_or_none


def owner_of(function: str, x: object) -> Namespace:
    xp = owner_or_none(x)
    if xp is None:
        raise TypeError(f"{function}() got {type_name(x)}, which is not an array.\nMake one with xp.asarray(x).")
    return xp


def wrap(x: Array) -> Array:
    """Return any backend's array as a fully conforming, writable one, without a copy.

    A NumPy array and one of the array class pass through. For any other `x`, writes to the result leave it unchanged.
    """
    xp = owner_of("wrap", x)
    xp._backend.arrays.adopt(x)  # refuses a sparse array
    if isinstance(x, Followed) and hasattr(xp._base, "wrapped"):
        return x._snapshot()  # type: ignore[attr-defined]
    return x if xp.__name__ == "xp_keras.numpy" and held_by_keras(x) is None else getattr(xp, "wrapped", xp).asarray(x)


def unwrap(x: Array) -> Array:
    """Return the backend's own type of array, without a copy. A native array passes through."""
    arrays, held = owner_of("unwrap", x)._backend.arrays, held_by_keras(x)
    if held is not None:
        return held
    return arrays.unwrap(arrays.adopt(x)) if hasattr(x, "_library") else x


def to_dense(x: Array) -> Array:
    """Return a sparse array as a dense one of its namespace, with its gradient. A dense array passes through."""
    # Not at the top, where it would import NumPy.
    from xp_keras._functions.sparse import entries

    if hasattr(x, "todense") and library_of(x) == CONFORMING:
        # pydata's `sparse` has no dense array, and gives NumPy's.
        return x.todense()
    xp = owner_of("to_dense", x)
    return entries.dense_of(xp, x) if entries.is_sparse(xp, x) else x


def to_numpy(x: Array) -> Any:
    """Return a NumPy array on the host, from any backend or device, without its gradient.

    It shares memory with `x` where the backend allows writes, and is a copy otherwise.
    """
    backend = owner_of("to_numpy", x)._backend
    values = backend.arrays.to_host(backend.arrays.adopt(x))
    return values if values.flags.writeable or values is x else values.copy()
