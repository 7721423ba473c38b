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
    # Draws go by the references of their results. For each tensor that comes of any, `origins` has those.
    draws: dict[Any, str] = {}
    origins: dict[Any, set[Any]] = {}

    def after_op(name: str | bytes, inputs: Any, attributes: Any, outputs: Any, *details: Any, **more: Any) -> None:
        nonlocal is_making_a_variable
        op = tf.compat.as_text(name)
        sources = {draw for x in inputs if isinstance(x, tf.Tensor) for draw in origins.get(x.ref(), ())}
        if _DRAWS.match(op):
            sources.add(draw := outputs[0].ref() if outputs else op)
            draws[draw] = f"TensorFlow's {op}"
        elif _WRITES.match(op) and is_making_a_variable:
            # A layer that is built on its first use draws its weights.
            for draw in sources:
                draws.pop(draw, None)
        elif _WRITES.match(op):
            noted.writes.append("a tf.Variable")
        origins.update({x.ref(): sources for x in outputs or () if sources})
        is_making_a_variable = op == "VarHandleOp" or (is_making_a_variable and not _WRITES.match(op))

    add_op_callback(after_op)
    try:
        yield noted
    finally:
        remove_op_callback(after_op)
        noted.draws.extend(draws.values())
