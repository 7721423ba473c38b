"""Noticing TensorFlow's own draws and assignments."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import tensorflow as tf

from xp_keras._backends.tensorflow.hooks import add_op_callback, remove_op_callback
from xp_keras._core.transformations import Noted

_DRAWS = re.compile("Random|Rng|Stateful[SUTR]|(Parameterized)?TruncatedNormal|Multinomial")
_WRITES = re.compile("Assign(Add|Sub)?VariableOp|Resource(Scatter|Apply|SparseApply|StridedSliceAssign)")


@contextmanager
def noting_effects() -> Iterator[Noted]:
    noted, is_making_a_variable = Noted([], []), False

    def after_op(name: str | bytes, *details: Any, **more: Any) -> None:
        nonlocal is_making_a_variable
        op = tf.compat.as_text(name)
        if _DRAWS.match(op):
            noted.draws.append(f"TensorFlow's {op}")
        elif _WRITES.match(op) and not is_making_a_variable:
            noted.writes.append("a tf.Variable")
        elif op == "VarHandleOp":
            # A layer that is built on its first use draws its weights.
            noted.draws.clear()
        is_making_a_variable = op == "VarHandleOp" or (is_making_a_variable and not _WRITES.match(op))

    add_op_callback(after_op)
    try:
        yield noted
    finally:
        remove_op_callback(after_op)
