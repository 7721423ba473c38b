"""The stream of a key: element `i` of a draw, in C order, comes from the Threefry hash of the counter `i`.

Every number here is a promise. Words are held as signed integers, with which all backends and compilers compute.
"""

from xp_keras import _primitives as prims
from xp_keras._core.dtypes import FORMAT
from xp_keras._core.errors import error
from xp_keras._core.shapes import is_known
from xp_keras._core.typing import Array, Dim, Namespace, Shape
from xp_keras._derived.threefry import unsigned_shift
from xp_keras._operands.axes import pick
from xp_keras._operands.creation import filled, iota
from xp_keras._operands.promotion import cast

#: The counters are indices, of which JAX's default mode and compiled OpenVINO have no more.
_MOST_COUNTERS = 2**31 - 1
#: How many of a word's low bits a float takes, of which the highest become its fraction.
_LOW_BITS = {"bfloat16": 8, "float16": 16, "float32": 32}


def count_of(xp: Namespace, shape: Shape) -> Dim:
    """Return the number of elements of a shape."""
    count = 1
    with xp._backend.tracing.index_arithmetic():
        for length in shape:
            count = count * length
    return 0 if any([is_known(length) and length == 0 for length in shape]) else count


def hashed(xp: Namespace, key: Array, counters: Array) -> tuple[Array, Array]:
    """Return the two uint32 that the key makes of each counter."""
    words = pick(xp, key, 0, 0), pick(xp, key, 0, 1)
    return prims.threefry(xp, *words, filled(xp, (), 0, key), counters)  # type: ignore[no-any-return]


def checked_count(xp: Namespace, shape: Shape) -> Dim:
    count = count_of(xp, shape)
    if isinstance(count, int) and count > _MOST_COUNTERS:
        raise error(ValueError, f"a key gives fewer than 2**31 numbers, not {count}. Split it, and draw in parts.")
    return count


def _pairs(xp: Namespace, key: Array, shape: Shape) -> tuple[Array, Array]:
    """Return the hashes for the elements of `shape`, as two vectors."""
    return hashed(xp, key, cast(xp, iota(xp, checked_count(xp, shape), key), xp.uint32))


def new_keys(xp: Namespace, key: Array, shape: Shape) -> Array:
    return xp.reshape(xp.stack(_pairs(xp, key, shape), axis=1), (*shape, 2))


def two_keys(xp: Namespace, key: Array) -> tuple[Array, Array]:
    keys = new_keys(xp, key, (2,))
    return pick(xp, keys, 0, 0), pick(xp, keys, 0, 1)


def words(xp: Namespace, key: Array, shape: Shape, width: int = 32) -> Array:
    """Return random int32, or int64 for a `width` of 64."""
    first, second = _pairs(xp, key, shape)
    if width == 64:
        flat = xp.bitwise_or(xp.bitwise_left_shift(cast(xp, first, xp.int64), 32), cast(xp, second, xp.int64))
    else:
        flat = xp.bitwise_xor(cast(xp, first, xp.int32), cast(xp, second, xp.int32))
    return xp.reshape(flat, shape)


def fractions(xp: Namespace, key: Array, shape: Shape, name: str = "float32") -> Array:
    """Return random multiples of the dtype's epsilon in [0, 1). Those for half precision come in float32."""
    layout = FORMAT[name]
    if name == "float64":
        integers, dtype = unsigned_shift(xp, words(xp, key, shape, 64), 64 - layout.fraction_bits, 64), xp.float64
    else:
        taken = _LOW_BITS[name]
        integers, dtype = unsigned_shift(xp, words(xp, key, shape), taken - layout.fraction_bits, taken), xp.float32
    return xp.multiply(cast(xp, integers, dtype), layout.eps)


def two_fractions(xp: Namespace, key: Array, shape: Shape) -> tuple[Array, Array]:
    """Return float32 fractions, and others below their epsilon, which together have 46 random bits."""
    both = fractions(xp, key, (2, *shape))
    return pick(xp, both, 0, 0), xp.multiply(pick(xp, both, 0, 1), FORMAT["float32"].eps)
