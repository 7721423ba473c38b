"""Making keys, and keys from keys."""

from typing import Any

from xp_keras._core.declaration import public
from xp_keras._core.dtypes import BITS, INTEGRAL
from xp_keras._core.errors import error, type_name
from xp_keras._core.typing import Array, Device, Namespace, ShapeLike
from xp_keras._functions.random.arguments import as_key, drawn_shape
from xp_keras._functions.random.streams import hashed, new_keys
from xp_keras._operands.creation import filled
from xp_keras._operands.dtypes import name_of, python_scalar
from xp_keras._operands.promotion import cast, operand

_WORD = 2**32


def _one_integer(xp: Namespace, value: Any, what: str, bits: int) -> Any:
    """Return a 0-d integer array, or the unsigned Python integer that has the same `bits` as a number."""
    if xp._backend.arrays.adopt(value) is None:
        number = python_scalar(value)
        if not isinstance(number, int):
            raise error(TypeError, f"{what} must be one integer, not {type_name(value)}.")
        if not -(2 ** (bits - 1)) <= number < 2**bits:
            raise error(OverflowError, f"{what} must fit {bits} bits, and {number} does not. Pass it modulo 2**{bits}.")
        return number % 2**bits
    array = operand(xp, value)
    if array.ndim or name_of(xp, array) not in INTEGRAL:
        raise error(TypeError, f"{what} must be one integer, not {name_of(xp, array)} of shape {tuple(array.shape)}.")
    return array


@public(apart="seed")
def key(seed: int | Array, *, device: Device | None = None, xp: Namespace) -> Array:
    """Return the key for an integer `seed`: an array of two uint32, the seed's high and low 32 bits.

    >>> xp.random.key(42).tolist()
    [0, 42]
    """
    seed = _one_integer(xp, seed, "the seed", 64)
    if isinstance(seed, int):
        return xp.asarray([seed // _WORD, seed % _WORD], dtype=xp.uint32, device=device)
    low = cast(xp, seed, xp.uint32)
    is_wide = BITS[name_of(xp, seed)] == 64
    high = cast(xp, xp.bitwise_right_shift(seed, 32), xp.uint32) if is_wide else filled(xp, (), 0, low)
    return xp.asarray(xp.stack([high, low]), device=device)


@public(apart="key")
def split(key: Array, num: ShapeLike = 2, *, xp: Namespace) -> Array:
    """Return `num` new keys, or an array of them of that shape, with a last axis of two.

    Each has a stream of its own. Do not also draw from the key that was split.

    >>> key, other = xp.random.split(xp.random.key(0))
    >>> other.tolist()
    [928981903, 3453687069]
    """
    return new_keys(xp, as_key(xp, key), drawn_shape(xp, num))


@public(apart="key data")
def fold_in(key: Array, data: int | Array, *, xp: Namespace) -> Array:
    """Return a new key for each integer `data`, such as the number of a step. Its low 32 bits count.

    It is the key at that position of a `split`.

    >>> xp.random.fold_in(xp.random.key(0), 1).tolist()
    [928981903, 3453687069]
    """
    key, data = as_key(xp, key), _one_integer(xp, data, "data", 32)
    counter = filled(xp, (), data, key) if isinstance(data, int) else cast(xp, data, xp.uint32)
    return xp.stack(hashed(xp, key, counter))
