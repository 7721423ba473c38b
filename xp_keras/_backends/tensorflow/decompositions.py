"""Decompositions for XLA, whose own depend on the scale, stop short of double precision and lack complex numbers."""

import math
from typing import Any

import numpy as np
import tensorflow as tf

from xp_keras import _primitives as prims
from xp_keras._backends.tensorflow import layout
from xp_keras._backends.tensorflow.composite import TensorFlowArray
from xp_keras._core.shapes import is_known
from xp_keras._core.typing import Array, Namespace
from xp_keras._derived import matrices
from xp_keras._derived.matrices import adjoint, unit_scale
from xp_keras._operands.indexing.bounds import take_along_in_range

# Convergence is quadratic, and usually takes under ten.
_MOST_SWEEPS = 60


def _as_stack(x: tf.Tensor) -> tuple[tf.Tensor, tuple[Any, ...]]:
    """Return `x` in three dimensions, and the shape of its stack."""
    *stack, rows, columns = layout.dynamic_shape(x)
    return layout.reshape(x, (math.prod(stack), rows, columns)), tuple(stack)


def _like(x: tf.Tensor, model: tf.Tensor) -> tf.Tensor:
    return tf.complex(x, tf.zeros_like(x)) if model.dtype.is_complex else x


def _rotate_pairs(vectors: tf.Tensor, length: Any) -> tuple[tf.Tensor, tf.Tensor]:
    """Make the leading `length` elements of each row orthogonal to those of its mirror row. Say if any moved."""
    first, second = tf.split(vectors, 2, axis=1)
    second = second[:, ::-1]
    p, q = first[..., :length], second[..., :length]
    pp, qq, pq = (tf.reduce_sum(tf.math.conj(a) * b, -1, keepdims=True) for a, b in ((p, p), (q, q), (p, q)))
    pp, qq, size = tf.math.real(pp), tf.math.real(qq), tf.abs(pq)
    limits = np.finfo(size.dtype.as_numpy_dtype)
    tolerance = limits.eps * tf.sqrt(tf.cast(length, size.dtype))
    moves = (size > tolerance * tf.sqrt(pp) * tf.sqrt(qq)) & (tf.minimum(pp, qq) > limits.tiny / limits.eps)
    gap = (qq - pp) / 2
    tangent = tf.where(moves, tf.where(gap < 0, -size, size) / (tf.abs(gap) + tf.abs(tf.complex(gap, size))), 0)
    cosine = _like(1 / tf.sqrt(1 + tangent * tangent), pq)
    sine = cosine * pq * _like(tf.where(moves, tangent / size, 0), pq)
    first, second = cosine * first - tf.math.conj(sine) * second, sine * first + cosine * second
    return tf.concat([first, second[:, ::-1]], 1), tf.reduce_any(moves)


def _orthogonalise(x: Array) -> tuple[Array, Array]:
    """Return `x @ v` with orthogonal columns and the unitary `v`, by Jacobi's rotations of pairs of columns."""
    stacked, stack = _as_stack(x._native())
    count, rows, columns = layout.dynamic_shape(stacked)
    vectors = tf.concat([tf.linalg.matrix_transpose(stacked), tf.eye(columns, None, [count], stacked.dtype)], 2)
    vectors, players = tf.pad(vectors, [(0, 0), (0, columns % 2), (0, 0)]), tf.cast(columns + columns % 2, tf.int32)
    shape = vectors.shape

    def play_round(step: tf.Tensor, quiet: tf.Tensor, vectors: tf.Tensor) -> tuple[tf.Tensor, ...]:
        # As in a tournament, all but the first move on by one place, so that a sweep of rounds meets every pair.
        vectors, moved = _rotate_pairs(vectors, rows)
        vectors = tf.concat([vectors[:, :1], vectors[:, -1:], vectors[:, 1:-1]], 1)
        return step + 1, tf.where(moved, 0, quiet + 1), tf.ensure_shape(vectors, shape)

    def goes_on(step: tf.Tensor, quiet: tf.Tensor, vectors: tf.Tensor) -> tf.Tensor:
        sweep = players - 1
        return (step % sweep != 0) | ((quiet < sweep) & (step < _MOST_SWEEPS * sweep))

    vectors = tf.linalg.matrix_transpose(tf.while_loop(goes_on, play_round, (0, 0, vectors))[2][:, :columns])
    return (
        TensorFlowArray(layout.reshape(vectors[:, :rows], (*stack, rows, columns))),
        TensorFlowArray(layout.reshape(vectors[:, rows:], (*stack, columns, columns))),
    )


def _columns_in_order(xp: Namespace, x: Array, order: Array) -> Array:
    return take_along_in_range(xp, x, xp.expand_dims(order, -2))


def _svd_of_tall(xp: Namespace, x: Array, full: bool) -> tuple[Array, Array, Array]:
    scale = unit_scale(xp, x, (-2, -1))
    columns, v = _orthogonalise(x * scale)
    own_scales = unit_scale(xp, columns, -2)
    columns = columns * own_scales
    values = xp.squeeze(xp.linalg.vector_norm(columns, axis=-2, keepdims=True) / own_scales / scale, -2)
    order = xp.argsort(-values)
    # QR also finds directions for the columns that vanished.
    q, r = prims.qr(xp, _columns_in_order(xp, columns, order), full=full)
    signs = xp.linalg.diagonal(r)
    vh = adjoint(xp, _columns_in_order(xp, v, order)) * xp.expand_dims(xp.where(signs == 0, 1, xp.sign(signs)), -1)
    return q, take_along_in_range(xp, values, order), vh


def _svd_if_tall(xp: Namespace, x: Array, full: bool) -> tuple[Array, Array, Array]:
    """XLA compiles both branches, so a wide matrix must give results of the right shapes too. They are not used."""
    tensor = x._native()
    rows, columns = layout.dynamic_shape(tensor)[-2:]
    if is_known(rows, columns):
        return _svd_of_tall(xp, x, full)
    count = tf.minimum(tf.cast(rows, tf.int64), tf.cast(columns, tf.int64))
    u, values, vh = _svd_of_tall(xp, TensorFlowArray(tensor[..., :count]), full)
    missing = columns - count
    margins = [*[(0, 0)] * (x.ndim - 2), (0, missing * int(full)), (0, missing)]
    return u, values, TensorFlowArray(tf.pad(vh._native(), margins))


def svd(x: Array, *, full: bool, xp: Namespace) -> tuple[Array, ...]:
    def of_tall() -> list[tf.Tensor]:
        return [part._native() for part in _svd_if_tall(xp, x, full)]

    def of_wide() -> list[tf.Tensor]:
        v, values, uh = _svd_if_tall(xp, adjoint(xp, x), full)
        return [part._native() for part in (adjoint(xp, uh), values, adjoint(xp, v))]

    rows, columns = layout.dynamic_shape(x._native())[-2:]
    if is_known(rows, columns):
        return tuple(map(TensorFlowArray, of_tall() if rows >= columns else of_wide()))
    u, values, vh = tf.cond(rows >= columns, of_tall, of_wide)
    *stack, height, width = x.shape
    shapes = (*stack, height, None), (*stack, None), (*stack, None, width)
    return tuple([TensorFlowArray(tf.ensure_shape(*pair)) for pair in zip((u, values, vh), shapes, strict=True)])


def svdvals(x: Array, *, xp: Namespace) -> Array:
    return svd(x, full=False, xp=xp)[1]


def eigh(x: Array, *, xp: Namespace) -> tuple[Array, Array]:
    """Shift the spectrum above zero, where eigenvectors are singular vectors."""
    x = matrices.mirrored(xp, x)
    scale = unit_scale(xp, x, (-2, -1))
    x = x * scale
    shift = xp.linalg.matrix_norm(x, keepdims=True) * 1.5
    _, vectors = _orthogonalise(x + xp.triu(xp.tril(xp.ones_like(x))) * shift)
    values = xp.real(xp.vecdot(vectors, x @ vectors, axis=-2)) / xp.squeeze(scale, -1)
    order = xp.argsort(values)
    return take_along_in_range(xp, values, order), _columns_in_order(xp, vectors, order)


def _pivots(x: Array) -> Array:
    """Return numbers whose product is the determinant, by Gaussian elimination with exchanges of rows."""
    stacked, stack = _as_stack(x._native())
    size = layout.dynamic_shape(stacked)[-1]
    places = tf.range(tf.cast(size, tf.int32))[:, None]

    def eliminate(step: tf.Tensor, matrix: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        sizes = tf.where(places >= step, tf.abs(tf.gather(matrix, [step], axis=2)), -1)
        best = tf.maximum(tf.argmax(sizes, 1, tf.int32), step)
        leader, displaced = tf.gather(matrix, best, batch_dims=1), tf.gather(matrix, [step], axis=1)
        # Negating one of two rows that change places keeps the determinant.
        exchanged = tf.where(places == step, leader, tf.where(places == best[..., None], -displaced, matrix))
        column, pivot = (tf.gather(each, [step], axis=2) for each in (exchanged, leader))
        reduced = tf.where((places > step) & (pivot != 0), exchanged - column / pivot * leader, exchanged)
        return step + 1, tf.ensure_shape(reduced, stacked.shape)

    upper = tf.while_loop(lambda step, _: step < tf.cast(size, tf.int32), eliminate, (0, stacked))[1]
    return TensorFlowArray(layout.reshape(tf.linalg.diag_part(upper), (*stack, size)))


def det(x: Array, *, xp: Namespace) -> Array:
    return matrices.det_from_pivots(xp, _pivots(x))


def slogdet(x: Array, *, xp: Namespace) -> tuple[Array, Array]:
    return matrices.slogdet_from_pivots(xp, _pivots(x))
