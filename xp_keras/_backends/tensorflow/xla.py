"""Telling whether XLA will compile the ops that are being traced."""

import tensorflow as tf

from xp_keras._core.context import context


def is_compiled(*operands: object, **parameters: object) -> bool:
    if tf.executing_eagerly():
        return False
    return context.is_gradient_of_xla or tf.__internal__.get_enclosing_xla_context() is not None
