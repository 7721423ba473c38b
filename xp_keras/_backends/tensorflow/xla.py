"""Telling whether XLA will compile the ops that are being traced."""

import contextlib
import contextvars
from collections.abc import Iterator

import tensorflow as tf

_IS_GRADIENT_OF_COMPILED = contextvars.ContextVar("is_gradient_of_compiled", default=False)


def is_compiled(*operands: object, **parameters: object) -> bool:
    if tf.executing_eagerly():
        return False
    return _IS_GRADIENT_OF_COMPILED.get() or tf.__internal__.get_enclosing_xla_context() is not None


@contextlib.contextmanager
def gradient_of(*, compiled: bool) -> Iterator[None]:
    """Mark the tracing of a gradient. XLA compiles that of a compiled function, which TensorFlow does not say."""
    token = _IS_GRADIENT_OF_COMPILED.set(compiled)
    try:
        yield
    finally:
        _IS_GRADIENT_OF_COMPILED.reset(token)
