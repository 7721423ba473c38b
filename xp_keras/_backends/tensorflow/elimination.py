"""Triangular solves and LU factors as loops, whose traces do not grow with the matrix.

They take a panel of columns at a time, so that most of the work is in `matmul`. XLA needs the same shapes at each turn,
so masks stand in for shrinking slices.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from xp_keras._backends.tensorflow import layout
from xp_keras._backends.tensorflow.layout import raw

_PANEL = 64


def solve_triangular(a: tf.Tensor, b: tf.Tensor, lower: bool, unit_diagonal: bool) -> tf.Tensor:
    if unit_diagonal:
        a = tf.linalg.set_diag(a, tf.ones(layout.dynamic_shape(a)[:-1], a.dtype))
    return raw.MatrixTriangularSolve(matrix=a, rhs=b, lower=lower)


def _as_stack(x: tf.Tensor) -> tf.Tensor:
    *stack, rows, columns = layout.dynamic_shape(x)
    return layout.reshape(tf.stop_gradient(x), (math.prod(stack), rows, columns))


def _count_up(length: Any) -> tf.Tensor:
    return tf.range(tf.cast(length, tf.int32))


def _lanes(size: Any) -> tf.Tensor:
    """Number the columns of a panel."""
    return _count_up(min(size, _PANEL) if isinstance(size, int) else tf.clip_by_value(size, 1, _PANEL))


def _loop(turn: Callable[..., list[tf.Tensor]], stop: Any, step: Any, *state: tf.Tensor) -> list[tf.Tensor]:
    """Replace `state` by `turn(start, *state)` for each start in `range(0, stop, step)`."""

    def body(start: tf.Tensor, *given: tf.Tensor) -> list[tf.Tensor]:
        results = zip(turn(start, *given), state, strict=True)
        return [start + step, *[tf.ensure_shape(new, old.shape) for new, old in results]]

    return list(tf.while_loop(lambda start, *_: start < stop, body, [0, *state])[1:])


def _substitute_in_panel(block: tf.Tensor, x: tf.Tensor, lanes: tf.Tensor, unit_diagonal: bool) -> tf.Tensor:
    def turn(lane: tf.Tensor, x: tf.Tensor) -> list[tf.Tensor]:
        column, row = tf.gather(block, [lane], axis=2), tf.gather(x, [lane], axis=1)
        row = row if unit_diagonal else row / tf.gather(column, [lane], axis=1)
        return [tf.where(lanes[:, None] > lane, x - column * row, tf.where(lanes[:, None] == lane, row, x))]

    return _loop(turn, tf.size(lanes), 1, x)[0]


def substitute(a: tf.Tensor, b: tf.Tensor, lower: bool, unit_diagonal: bool) -> tf.Tensor:
    """Solve as `solve_triangular` does outside XLA. It has no gradient."""
    if not lower:
        # Reversing both axes turns an upper triangle into a lower one.
        return tf.reverse(substitute(tf.reverse(a, [-2, -1]), tf.reverse(b, [-2]), True, unit_diagonal), [-2])
    matrix, sides, size = _as_stack(a), _as_stack(b), layout.dynamic_shape(a)[-1]
    places, lanes = _count_up(size), _lanes(size)
    # A gather in XLA would not notice lengths that differ.
    sides = layout.reshape(sides, (*layout.dynamic_shape(matrix)[:2], layout.dynamic_shape(b)[-1]))

    def turn(start: tf.Tensor, x: tf.Tensor) -> list[tf.Tensor]:
        # The last row fills the last panel.
        here = tf.minimum(start + lanes, tf.size(places) - 1)
        rows = tf.gather(matrix, here, axis=1)
        rest = tf.gather(sides, here, axis=1) - tf.where(places < start, rows, tf.zeros((), a.dtype)) @ x
        solved = _substitute_in_panel(tf.gather(rows, here, axis=2), rest, lanes, unit_diagonal)
        lane_of = tf.clip_by_value(places - start, 0, tf.size(lanes) - 1)
        return [tf.where((lane_of == places - start)[:, None], tf.gather(solved, lane_of, axis=1), x)]

    (x,) = _loop(turn, tf.size(places), tf.size(lanes), tf.zeros_like(sides))
    return layout.reshape(x, layout.dynamic_shape(b))


def _multiples(column: tf.Tensor, pivot: tf.Tensor) -> tf.Tensor:
    """Divide so that equal rows cancel exactly. XLA would multiply by the reciprocal of a broadcast divisor."""
    divisor = tf.where((pivot == 0) | (column == 0), tf.ones_like(pivot), pivot)
    return tf.where((column == pivot) & (pivot != 0), tf.ones_like(pivot), column / divisor)


def _eliminate_in_panel(
    panel: tf.Tensor, swaps: tf.Tensor, start: tf.Tensor, places: tf.Tensor, lanes: tf.Tensor
) -> list[tf.Tensor]:
    """Factor the columns from `start` on. Return them, the swaps so far, and the order of rows that theirs give."""

    def turn(lane: tf.Tensor, panel: tf.Tensor, swaps: tf.Tensor, order: tf.Tensor) -> list[tf.Tensor]:
        step, column = start + lane, tf.gather(panel, lane, axis=2)
        # LAPACK's measure of a complex pivot
        sizes = tf.abs(tf.math.real(column)) + tf.abs(tf.math.imag(column))
        best = tf.maximum(tf.argmax(tf.where(places >= step, sizes, -1), 1, tf.int32), step)[:, None]
        exchange = tf.where(places == step, best, tf.where(places == best, step, places))
        panel, order = (tf.gather(x, exchange, batch_dims=1) for x in (panel, order))
        leader, column = tf.gather(panel, [step], axis=1), tf.gather(panel, [lane], axis=2)
        pivot, is_below = tf.gather(leader, [lane], axis=2), places[:, None] > step
        factors = _multiples(column, pivot)
        reduced = tf.where(is_below & (lanes > lane), panel - factors * leader, panel)
        return [tf.where(is_below & (lanes == lane), factors, reduced), tf.where(places == step, best, swaps), order]

    return _loop(turn, tf.size(lanes), 1, panel, swaps, tf.zeros_like(swaps) + places)


def _lu_of_stack(x: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Return the factors, the swaps, and the order of rows that those give."""
    size = layout.dynamic_shape(x)[-1]
    lanes = _lanes(size)
    width = layout.dynamic_shape(lanes)[0]
    # Rows and columns of zeros fill the last panel, and never become pivots of the others.
    extra = -size % width
    padded, places = tf.pad(x, [(0, 0), (0, extra), (0, extra)]), _count_up(size + extra)

    def turn(start: tf.Tensor, matrix: tf.Tensor, swaps: tf.Tensor, rows: tf.Tensor) -> list[tf.Tensor]:
        here, is_later = start + lanes, places >= start + tf.size(lanes)
        panel, swaps, order = _eliminate_in_panel(tf.gather(matrix, here, axis=2), swaps, start, places, lanes)
        matrix, rows = (tf.gather(each, order, batch_dims=1) for each in (matrix, rows))
        upper = _substitute_in_panel(tf.gather(panel, here, axis=1), tf.gather(matrix, here, axis=1), lanes, True)
        lane_of = tf.clip_by_value(places - start, 0, tf.size(lanes) - 1)
        rest = tf.where(is_later[:, None], matrix - panel @ upper, tf.gather(upper, lane_of, axis=1))
        matrix = tf.where(is_later & (places[:, None] >= start), rest, matrix)
        return [tf.where(lane_of == places - start, tf.gather(panel, lane_of, axis=2), matrix), swaps, rows]

    swaps = tf.zeros(layout.dynamic_shape(padded)[:2], tf.int32)
    factors, swaps, rows = _loop(turn, tf.size(places), tf.size(lanes), padded, swaps, swaps + places)
    return factors[:, :size, :size], tf.cast(swaps[:, :size], tf.int64), rows[:, :size]


def solve(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    """Solve equally long stacks of systems by their LU factors. It has no gradient."""
    factors, _, rows = _lu_of_stack(_as_stack(a))
    # A gather in XLA would not notice lengths that differ.
    sides = layout.reshape(_as_stack(b), (*layout.dynamic_shape(factors)[:2], layout.dynamic_shape(b)[-1]))
    halfway = substitute(factors, tf.gather(sides, rows, batch_dims=1), True, True)
    return layout.reshape(substitute(factors, halfway, False, False), layout.dynamic_shape(b))


@functools.cache
def _lu_as_graph(dtype: tf.DType) -> Any:
    """An eager loop would take milliseconds for each column."""
    return tf.function(_lu_of_stack, autograph=False).get_concrete_function(tf.TensorSpec([None] * 3, dtype))


def lu(x: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """TensorFlow's own refuses singular matrices, chooses other complex pivots than LAPACK, and is not in XLA."""
    shape = layout.dynamic_shape(x)
    factors, swaps, _ = (_lu_as_graph(x.dtype) if tf.executing_eagerly() else _lu_of_stack)(_as_stack(x))
    return layout.reshape(factors, shape), layout.reshape(swaps, shape[:-1])


def quick_lu(x: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Try TensorFlow's own on a real, eager tensor. It gives the final order of the rows, and not the swaps."""
    try:
        factors, swaps = raw.Lu(input=x, output_idx_type=tf.int32)
    except tf.errors.InvalidArgumentError:
        return lu(x)
    # A row that began in a place before the step has been moved from there, to where that place's step pointed.
    places = tf.range(x.shape[-1])
    while tf.reduce_any(has_moved := swaps < places):
        swaps = tf.where(has_moved, tf.gather(swaps, swaps, batch_dims=x.ndim - 2), swaps)
    return factors, tf.cast(swaps, tf.int64)
