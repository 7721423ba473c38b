"""Loops and branches as nodes. Gradients and maps are left to our tracers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from xp_keras import _primitives as prims
from xp_keras._backends.recording.array import RecordingArray
from xp_keras._backends.recording.kernels import held
from xp_keras._core.shapes import shape_of
from xp_keras._core.transformations import Arrays, Branch, Step, Transformations
from xp_keras._core.typing import Array, Dim
from xp_keras._graph import control
from xp_keras._graph.nodes import Node
from xp_keras._graph.recording import as_node
from xp_keras._graph.traces import counting_positions, current_trace


def node_of(x: Any) -> Node:
    """Return the node of an array, or of NumPy's values."""
    return as_node(x._native() if isinstance(x, RecordingArray) else np.asarray(x))


def _nodes(*arrays: Any) -> list[Node]:
    return [node_of(x) for x in arrays]


class RecordingTransformations(Transformations):
    def __init__(self, box: type[RecordingArray]) -> None:
        self._box = box

    def _arrays(self, nodes: list[Node]) -> list[Array]:
        return [self._box(held(node)) for node in nodes]

    def is_compiling(self) -> bool:
        return current_trace() is not None

    def scan(self, step: Step, init: Arrays, xs: Arrays, length: Dim, reverse: bool) -> tuple[Arrays, Arrays]:
        xp = self._box._plain

        def body(nodes: list[Node]) -> list[Node]:
            turn, *carry = self._arrays(nodes)
            with counting_positions():
                place, later = xp.reshape(length - 1 - turn if reverse else turn, (1,)), turn + 1
            rows = [xp.reshape(prims.take(xp, x, place, axis=0), shape_of(xp, x)[1:]) for x in xs]
            after, ys = step(carry, rows)
            return _nodes(True, later, *after, *ys)

        steps = np.int64(length) if isinstance(length, int) else xp.astype(length, xp.int64, copy=False)
        _, *results = self._arrays(control.loop(node_of(steps), node_of(True), _nodes(np.int64(0), *init), body))
        return results[: len(init)], [xp.flip(y, axis=0) if reverse else y for y in results[len(init) :]]

    def while_loop(self, goes_on: Callable[[Arrays], Array], step: Callable[[Arrays], Arrays], init: Arrays) -> Arrays:
        def body(nodes: list[Node]) -> list[Node]:
            after = step(self._arrays(nodes))
            return _nodes(goes_on(after), *after)

        starts = node_of(goes_on(init))
        # OpenVINO would give the results of a loop that never starts a length of 0.
        if not init or (starts.op == "constant" and not starts.values):
            return init
        return self._arrays(control.loop(node_of(np.int64(control.ENDLESS)), starts, _nodes(*init), body))

    def cond(self, pred: Array, if_true: Branch, if_false: Branch) -> Arrays:
        return self._arrays(control.cond(node_of(pred), lambda: _nodes(*if_true()), lambda: _nodes(*if_false())))
