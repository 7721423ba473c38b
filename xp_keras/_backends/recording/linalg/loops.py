"""The loops and the layouts that the decompositions share."""

from collections.abc import Callable, Sequence

import numpy as np

from xp_keras import _primitives as prims
from xp_keras._backends.recording.transformations import node_of
from xp_keras._core.shapes import is_known, shape_of, size_of
from xp_keras._core.typing import Array, Dim, Namespace, Shape
from xp_keras._graph import control
from xp_keras._graph.nodes import Node
from xp_keras._operands.creation import iota


def repeated(
    xp: Namespace,
    count: Dim,
    step: Callable[..., Sequence[Array]],
    *carry: Array,
    goes_on: Callable[..., Array] | None = None,
) -> list[Array]:
    """Call `step(turn, *carry)`, where `turn` is a vector of one index. It returns the next carry, and then rows.

    Return the last carry and the stacked rows. The loop ends early unless `goes_on(*carry)` holds after a step.
    """
    box, first = xp._backend.arrays.array_type, np.zeros(1, np.int64)
    if is_known(count) and count == 1:
        results = step(box(first), *carry)
        return [*results[: len(carry)], *[row[None] for row in results[len(carry) :]]]

    def body(nodes: list[Node]) -> list[Node]:
        turn, *now = map(box, nodes)
        results = step(turn, *now)
        later = turn + 1
        return [*map(node_of, (goes_on is None or goes_on(*results[: len(now)]), later, *results))]

    steps = node_of(np.int64(count) if is_known(count) else count)
    return [*map(box, control.loop(steps, node_of(True), [*map(node_of, (first, *carry))], body, is_own=True)[1:])]


def without_nan(x: Array) -> Array:
    """Spare the steps that read `x` their guards for NaN."""
    node_of(x).is_finite = True
    return x


def least(xp: Namespace, first: Dim, second: Dim) -> Dim:
    if is_known(first, second):
        return min(first, second)
    return first if xp._backend.tracing.is_same_length(first, second) else xp.minimum(first, second)


def positions(xp: Namespace, length: Dim, like: Array, axes_after: int = 0) -> Array:
    """Return the indices of an axis, shaped to broadcast with an array that has this many axes after it."""
    return prims.reshape(xp, iota(xp, length, like), shape=(length, *[1] * axes_after))


def stack_of(xp: Namespace, x: Array) -> Shape:
    return shape_of(xp, x)[:-2]


def stack_first(xp: Namespace, x: Array) -> Array:
    """Return the matrices in a stack of one axis."""
    return prims.reshape(xp, x, shape=(size_of(xp, x, range(x.ndim - 2)), *shape_of(xp, x)[-2:]))


def stack_last(xp: Namespace, x: Array) -> Array:
    """Put that axis last, so that a step on one element of each matrix runs along contiguous memory."""
    *_, rows, columns = shape_of(xp, x)
    count = size_of(xp, x, range(x.ndim - 2))
    # The runtimes transpose two axes much faster than three.
    flat = prims.reshape(xp, x, shape=(count, size_of(xp, x, (x.ndim - 2, x.ndim - 1))))
    return prims.reshape(xp, xp.matrix_transpose(flat), shape=(rows, columns, count))


def from_stack_last(xp: Namespace, x: Array, stack: Shape) -> Array:
    *core, count = shape_of(xp, x)
    flat = prims.reshape(xp, x, shape=(size_of(xp, x, range(len(core))), count))
    return prims.reshape(xp, xp.matrix_transpose(flat), shape=(*stack, *core))
