"""Noticing TensorFlow's own draws and assignments."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import tensorflow as tf

from xp_keras._backends.tensorflow.hooks import add_op_callback, function_named, remove_op_callback
from xp_keras._core.transformations import Noted

_DRAWS = re.compile("Random|Rng|Stateful[SUTR]|(Parameterized)?TruncatedNormal|Multinomial")
_WRITES = re.compile("Assign(Add|Sub)?VariableOp|Resource(Scatter|Apply|SparseApply|StridedSliceAssign)")
_STATEFUL_CALLS = ("StatefulPartitionedCall", "If", "While", "Case")


def _ops_within(functions: Iterable[str]) -> Iterator[str]:
    """Yield the ops of traced functions and of those that they call. No callback sees these run."""
    for definition in filter(None, map(function_named, set(functions))):
        yield from (node.op for node in definition.node_def)
        yield from _ops_within([name for node in definition.node_def for name in _called_by(node)])


def _called_by(node: Any) -> list[str]:
    if node.op not in _STATEFUL_CALLS:
        return []
    return [each.name for value in node.attr.values() for each in (value.func, *value.list.func)]


@contextmanager
def noting_effects() -> Iterator[Noted]:
    noted, is_making_a_variable = Noted([], []), False
    # Draws go by the references of their results. For each tensor that comes of any, `origins` has those.
    draws: dict[Any, str] = {}
    origins: dict[Any, set[Any]] = {}

    def after_op(name: str | bytes, inputs: Any, attributes: Any, outputs: Any, *details: Any, **more: Any) -> None:
        op = tf.compat.as_text(name)
        for each in (op, *_ops_within([op])):
            note(each, inputs, outputs)

    def note(op: str, inputs: Any, outputs: Any) -> None:
        nonlocal is_making_a_variable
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
        for x in outputs if outputs and sources else ():
            origins.setdefault(x.ref(), set()).update(sources)
        is_making_a_variable = op == "VarHandleOp" or (is_making_a_variable and not _WRITES.match(op))

    graph_ops = list if tf.executing_eagerly() else tf.compat.v1.get_default_graph().get_operations
    count = len(graph_ops())
    add_op_callback(after_op)
    try:
        yield noted
    finally:
        remove_op_callback(after_op)
        # In a graph, they do not even see the call.
        for call in [op for op in graph_ops()[count:] if op.type in _STATEFUL_CALLS]:
            for each in _ops_within(_called_by(call.node_def)):
                note(each, (), ())
        noted.draws.extend(draws.values())
