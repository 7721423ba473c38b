"""Checking the arguments that the draws share."""

from typing import Any

from xp_keras._core.dtypes import BITS, ORDERED, REAL_PART
from xp_keras._core.errors import UnsupportedError, error, type_name
from xp_keras._core.left_out import HOW_TO_DRAW
from xp_keras._core.shapes import as_shape, check_shape, lengths_differ
from xp_keras._core.typing import Array, DType, Namespace, Shape, ShapeLike
from xp_keras._operands.checks import cannot_broadcast
from xp_keras._operands.dtypes import dtype_name, python_scalar, require_dtype
from xp_keras._operands.lists import array_beside
from xp_keras._operands.promotion import cast, operand

_A_KEY = "the first argument must be a key, an array of two uint32"


def as_key(xp: Namespace, key: Any) -> Array:
    """Return `key` as the namespace's array, or say what was passed in its place."""
    array = xp._backend.arrays.adopt(key)
    if array is None:
        if python_scalar(key) is not None:
            raise error(TypeError, f"{_A_KEY}, not the number {key}. {HOW_TO_DRAW}")
        if getattr(key, "ndim", 0):
            return operand(xp, key)  # It raises, and says how to convert another library's array.
        raise error(TypeError, f"{_A_KEY}, not {type_name(key)}. {HOW_TO_DRAW}")
    name, shape = xp._backend.dtypes.names.get(array.dtype), tuple(array.shape)
    if name is None and str(array.dtype).startswith("key<"):
        raise error(TypeError, f"{_A_KEY}, not one of JAX's typed keys. Convert it with jax.random.key_data.")
    if name == "uint32" and len(shape) > 1 and shape[-1] == 2:
        raise error(TypeError, f"{_A_KEY}, not several of shape {shape}. Index them, or map with xp_keras.vmap.")
    if name != "uint32" or lengths_differ(shape, (2,)):
        raise error(TypeError, f"{_A_KEY}, not {name or array.dtype} of shape {shape}. {HOW_TO_DRAW}")
    return array


def drawn_shape(xp: Namespace, shape: ShapeLike) -> Shape:
    return check_shape(as_shape(xp, shape))


def drawn_name(xp: Namespace, key: Array, dtype: DType, default: str, accepted: frozenset[str], kind: str) -> str:
    """Return the name of a draw's dtype. The `default` is not the backend's, since the stream depends on it."""
    backend = xp._backend
    name = default if dtype is None else backend.dtypes.enabled(dtype_name(xp, dtype))
    if name not in accepted:
        raise error(TypeError, f"dtype must be {kind}, such as xp.{default}, not {name}.")
    # `narrow` must not let this through: it would give other numbers, and not just rounded ones.
    if (
        BITS[REAL_PART.get(name, name)] == 64
        and not backend.dtypes.has_float64
        and not backend.tracing.is_concrete(key)
    ):
        raise error(
            UnsupportedError,
            f"this cannot be compiled, since {name} takes 64 random bits, and compiled code has 32. "
            f"Draw {default}, and convert it with astype.",
        )
    return name


def real_beside(xp: Namespace, value: Any, key: Array, dtype: DType, what: str) -> Array:
    """Return a real number, list or array as an array of a floating `dtype`. The former go beside the key."""
    if xp._backend.arrays.adopt(value) is None:
        number = python_scalar(value)
        if isinstance(number, complex):
            raise error(TypeError, f"{what} must be real, not {number}.")
        return array_beside(xp, value if number is None else number, key, dtype)
    array = operand(xp, value)
    require_dtype(xp, array, ORDERED, f"{what} must be real")
    return cast(xp, array, dtype)


def check_fits(xp: Namespace, own: Shape, shape: Shape, what: str) -> None:
    """Raise unless a parameter of a distribution broadcasts to the shape that is drawn."""
    if cannot_broadcast(xp, own, shape):
        raise error(ValueError, f"{what} of shape {tuple(own)} cannot be broadcast to the shape {shape} of the draw.")
