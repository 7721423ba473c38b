"""The rows for random numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from xp_keras._core.rules import Rule, Speed
from xp_keras._derived.threefry import PARITY, SCHEDULE
from xp_keras._rules.fixes import Use

_Words = NDArray[np.uint32]
#: Three blocks of this many words stay in the processor's second cache through all rounds.
_BLOCK = 2**16
_ALIGNMENT = 64
# A ufunc takes these faster than numbers.
_SMALL = [np.array(number, np.uint32) for number in range(32)]


def _aligned(size: int) -> _Words:
    """Return memory in which no vector straddles two cache lines."""
    if size < 1024:
        return np.empty(size, np.uint32)
    memory = np.empty(size + _ALIGNMENT // 4, np.uint32)
    start = -memory.ctypes.data % _ALIGNMENT // 4
    return memory[start : start + size]


def _mix(left: _Words, right: _Words, spare: _Words, key0: _Words, key1: _Words) -> None:
    """Run the rounds in place, on counters to which the key has been added."""
    keys = key0, key1, np.asarray(key0 ^ key1 ^ PARITY)
    for rotations, first, second, number in SCHEDULE:
        for count in rotations:
            np.add(left, right, left)
            np.left_shift(right, _SMALL[count], spare)
            np.right_shift(right, _SMALL[32 - count], right)
            np.bitwise_or(right, spare, right)
            np.bitwise_xor(right, left, right)
        np.add(left, keys[first], left)
        np.add(right, np.add(keys[second], _SMALL[number]), right)


def _threefry(*words: Any) -> tuple[_Words, _Words]:
    together = np.broadcast(*words)
    shape, size = together.shape, together.size
    flat = [x.reshape(()) if x.size == 1 else np.broadcast_to(x, shape).reshape(-1) for x in map(np.asarray, words)]
    lefts, rights, spare = _aligned(size), _aligned(size), _aligned(min(size, _BLOCK))
    for start in range(0, size, _BLOCK):
        block = slice(start, start + _BLOCK)
        key0, key1, counter0, counter1 = [x[block] if x.ndim else x for x in flat]
        left, right = np.add(counter0, key0, lefts[block]), np.add(counter1, key1, rights[block])
        _mix(left, right, spare[: left.size], key0, key1)
    return lefts.reshape(shape), rights.reshape(shape)


RANDOM_RULES: tuple[Rule, ...] = (Speed("threefry", frozenset({"uint32"}), Use(_threefry)),)
