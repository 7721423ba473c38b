"""The rows for random numbers."""

import functools
import math
from typing import Any

import tensorflow as tf

from xp_keras._backends.tensorflow import layout
from xp_keras._backends.tensorflow.composite import TensorFlowArray
from xp_keras._backends.tensorflow.devices import placed
from xp_keras._backends.tensorflow.layout import raw
from xp_keras._core.rules import Rule, Speed
from xp_keras._core.typing import Array, DType
from xp_keras._derived.threefry import PARITY, SCHEDULE
from xp_keras._functions.random.in_one_piece import PARAMETERS, between, is_plain_draw, lengths
from xp_keras._rules.calls import Own
from xp_keras._rules.fixes import Use

#: XLA compiles for one length. So a long draw goes in blocks, and a short one takes the start of a short block.
_SHORT_BLOCK, _LONG_BLOCK = 2**14, 2**18


def _rounds(key0: tf.Tensor, key1: tf.Tensor, counter0: tf.Tensor, counter1: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    def word(number: int) -> tf.Tensor:
        return tf.constant(number, tf.uint32)

    keys = key0, key1, key0 ^ key1 ^ word(PARITY)
    left, right = counter0 + key0, counter1 + key1
    for rotations, first, second, number in SCHEDULE:
        for count in rotations:
            left += right
            right = (raw.LeftShift(x=right, y=word(count)) | raw.RightShift(x=right, y=word(32 - count))) ^ left
        left, right = left + keys[first], right + (keys[second] + word(number))
    return left, right


@functools.cache
def _graph() -> Any:
    """One graph for any shapes, which saves an eager call for each of 110 ops."""
    return tf.function(_rounds, autograph=False).get_concrete_function(*[tf.TensorSpec(None, tf.uint32)] * 4)


def _are_eager_and_of_few_axes(*words: Array) -> bool:
    return bool(tf.executing_eagerly()) and max([x.ndim for x in words]) <= 4


@functools.cache
def _block_of_fractions(length: int) -> Any:
    def block(key: tf.Tensor, start: tf.Tensor) -> tf.Tensor:
        counters = tf.cast(tf.range(length, dtype=tf.int32) + start, tf.uint32)
        left, right = _rounds(key[0], key[1], tf.zeros((), tf.uint32), counters)
        return tf.cast(tf.bitwise.right_shift(left ^ right, 9), tf.float32) * 2.0**-23

    specs = tf.TensorSpec((2,), tf.uint32), tf.TensorSpec((), tf.int32)
    return tf.function(block, autograph=False, jit_compile=True).get_concrete_function(*specs)


@placed
def _draw(key: Array, *, shape: tuple[int, ...], minval: float, maxval: float) -> Array:
    size = math.prod(shape)
    length = _SHORT_BLOCK if size <= _SHORT_BLOCK else _LONG_BLOCK
    block = _block_of_fractions(length)
    parts = [block(key._native(), layout.constant(start, tf.int32)) for start in range(0, size or 1, length)]
    parts[-1] = parts[-1][: size - (len(parts) - 1) * length]
    return between(TensorFlowArray(layout.reshape(tf.concat(parts, 0), shape)), minval, maxval)


def _uniform(key: Array, shape: Any, minval: float, maxval: float) -> Array:
    return _draw(key, shape=lengths(shape), minval=minval, maxval=maxval)


def _is_plain_draw(key: Any, shape: Any, dtype: DType, minval: Any, maxval: Any) -> bool:
    is_key = type(key) is TensorFlowArray and key.dtype is tf.uint32 and key.shape == (2,)
    return is_key and is_plain_draw(shape, dtype, tf.float32, minval, maxval)


RANDOM_RULES: tuple[Rule, ...] = (
    Speed("threefry", frozenset({"uint32"}), Use(lambda *words: _graph()(*words)), when=_are_eager_and_of_few_axes),
    Speed("random.uniform", frozenset({"float32"}), Own(_uniform, unchecked=PARAMETERS), when=_is_plain_draw),
)
