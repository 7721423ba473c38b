"""The rows for random numbers."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xp_keras._core.rules import Rule, Speed
from xp_keras._core.typing import DType
from xp_keras._derived.threefry import PARITY, SCHEDULE
from xp_keras._functions.random.in_one_piece import PARAMETERS, between, is_plain_draw, lengths
from xp_keras._rules.calls import Own
from xp_keras._rules.fixes import Use

_Words = NDArray[np.uint32]
#: Three blocks of this many words stay in the processor's second cache through all rounds.
_BLOCK = 2**16
#: In words: a cache line, and a distance between blocks at which they do not compete for the same lines.
_LINE, _STAGGER = 16, 336
_FLOAT32 = np.dtype(np.float32)
# A ufunc takes these faster than numbers.
_SMALL = [np.array(number, np.uint32) for number in range(32)]


def _workspace(size: int) -> list[_Words]:
    """Return three blocks, in which no vector straddles two cache lines."""
    length = min(size, _BLOCK)
    stride = length - length % _LINE + _STAGGER
    memory = np.empty(3 * stride + _LINE, np.uint32)
    start = -(memory.ctypes.data // 4) % _LINE
    return [memory[start + place * stride :][:length] for place in range(3)]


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
    pair, blocks = np.empty((2, size), np.uint32), _workspace(size)
    for start in range(0, size, _BLOCK):
        part = slice(start, start + _BLOCK)
        key0, key1, counter0, counter1 = [x[part] if x.ndim else x for x in flat]
        left, right, spare = [block[: size - start] for block in blocks]
        _mix(np.add(counter0, key0, left), np.add(counter1, key1, right), spare, key0, key1)
        pair[0, part], pair[1, part] = left, right
    return pair[0].reshape(shape), pair[1].reshape(shape)


def _uniform(key: _Words, shape: Any, minval: float, maxval: float) -> Any:
    key0, key1, size = key[0, ...], key[1, ...], math.prod(lengths(shape))
    result, blocks = np.empty(lengths(shape), np.float32), _workspace(size)
    counters = np.arange(min(size, _BLOCK), dtype=np.uint32)
    for start in range(0, size, _BLOCK):
        left, right, spare = [block[: size - start] for block in blocks]
        left[...] = key0
        _mix(left, np.add(counters[: left.size], np.add(key1, np.uint32(start)), right), spare, key0, key1)
        np.right_shift(np.bitwise_xor(left, right, left), _SMALL[9], left)
        part = result.reshape(-1)[start : start + _BLOCK]
        part[...] = left.view(np.int32)
        part *= 2.0**-23
    return between(result if result.ndim else result[()], minval, maxval)


def _is_plain_draw(key: Any, shape: Any, dtype: DType, minval: Any, maxval: Any) -> bool:
    is_key = type(key) is np.ndarray and key.dtype == np.uint32 and key.shape == (2,)
    return is_key and is_plain_draw(shape, dtype, _FLOAT32, minval, maxval)


RANDOM_RULES: tuple[Rule, ...] = (
    Speed("threefry", frozenset({"uint32"}), Use(_threefry)),
    Speed("random.uniform", frozenset({"float32"}), Own(_uniform, unchecked=PARAMETERS), when=_is_plain_draw),
)
