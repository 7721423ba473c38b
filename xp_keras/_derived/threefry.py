"""Threefry-2x32 with 20 rounds, from Salmon et al., "Parallel random numbers: as easy as 1, 2, 3" (2011)."""

from xp_keras import _primitives as prims
from xp_keras._core.typing import Array, Namespace
from xp_keras._operands.promotion import cast

#: The third word of the key is this, xor the other two.
PARITY = 0x1BD11BDA
#: For each group of four rounds: its rotations, the two words of the key that are added after it, and its number.
SCHEDULE = tuple(
    ((13, 15, 26, 6) if number % 2 else (17, 29, 16, 24), number % 3, (number + 1) % 3, number)
    for number in range(1, 6)
)


def unsigned_shift(xp: Namespace, words: Array, count: int, width: int = 32) -> Array:
    """Shift signed integers to the right as if they had no sign."""
    return xp.bitwise_and(xp.bitwise_right_shift(words, count), 2 ** (width - count) - 1)


@prims.threefry.generic_body
def threefry(key0: Array, key1: Array, counter0: Array, counter1: Array, *, xp: Namespace) -> tuple[Array, Array]:
    """Compute in int32, which wraps to the same bits. torch, OpenVINO and ONNX lack arithmetic on uint32."""
    key0, key1, counter0, counter1 = [cast(xp, x, xp.int32) for x in (key0, key1, counter0, counter1)]
    keys = (key0, key1, xp.bitwise_xor(xp.bitwise_xor(key0, key1), PARITY))
    left, right = xp.add(counter0, key0), xp.add(counter1, key1)
    for rotations, first, second, number in SCHEDULE:
        for count in rotations:
            left = xp.add(left, right)
            # Unlike a shift, a product needs no guard on any backend.
            rotated = xp.bitwise_or(xp.multiply(right, 2**count), unsigned_shift(xp, right, 32 - count))
            right = xp.bitwise_xor(rotated, left)
        left, right = xp.add(left, keys[first]), xp.add(right, xp.add(keys[second], number))
    return cast(xp, left, xp.uint32), cast(xp, right, xp.uint32)
