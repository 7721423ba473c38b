"""`tf.SparseTensor`. It does not say whether its entries are in order, so each new set of indices is looked at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from xp_keras._backends.tensorflow import layout
from xp_keras._backends.tensorflow.hooks import EagerTensor, shared_values
from xp_keras._core.dtypes import ALL, FULL_FLOAT
from xp_keras._core.errors import error
from xp_keras._core.rules import Speed
from xp_keras._core.shapes import is_known
from xp_keras._core.sparse import Entries, Findings, OnSparse, SparseFormat
from xp_keras._core.transformations import sparse_outside_jit
from xp_keras._core.typing import Kernel, Namespace

#: For indices: a shape within which they lie, and whether they are sorted and unique.
_findings = Findings()


def _look_at(indices: Any, shape: Sequence[int]) -> bool:
    """Check that the indices are in range, and return whether they are sorted and unique."""
    columns = shared_values(indices).T
    rises, is_level = np.zeros(max(len(indices) - 1, 0), bool), True
    for axis, column in enumerate(columns if len(indices) else ()):
        if column.min() < 0 or column.max() >= shape[axis]:
            raise error(IndexError, f"the sparse tensor has an index out of bounds for axis {axis} of {tuple(shape)}.")
        rises |= is_level & (column[1:] > column[:-1])
        is_level = is_level & (column[1:] == column[:-1])
    return bool(rises.all())


def _is_canonical(x: tf.SparseTensor) -> bool:
    shape = x.shape.as_list()
    seen_shape, is_canonical = _findings.get(x.indices) or (None, False)
    if seen_shape != shape and type(x.indices) is EagerTensor and None not in shape:
        is_canonical = _look_at(x.indices, shape)
        _findings.keep(x.indices, (shape, is_canonical))
    return is_canonical


def _known_canonical(x: tf.SparseTensor) -> tf.SparseTensor:
    _findings.keep(x.indices, (x.shape.as_list(), True))
    return x


def _is_finite(values: tf.Tensor) -> bool:
    return type(values) is EagerTensor and bool(np.isfinite(shared_values(values)).all())


def _extreme(function: Kernel) -> Kernel:
    def combine(x1: tf.SparseTensor, x2: tf.SparseTensor) -> tf.SparseTensor:
        # TensorFlow's own has no gradient. A complex sum lines the operands up, one in each part.
        zero = tf.zeros((), x1.dtype)
        both = tf.sparse.add(x1.with_values(tf.complex(x1.values, zero)), x2.with_values(tf.complex(zero, x2.values)))
        return both.with_values(function(tf.math.real(both.values), tf.math.imag(both.values)))

    return combine


def _are_in_order(*arrays: tf.SparseTensor, **parameters: Any) -> bool:
    return all(_is_canonical(x) for x in arrays)


def _are_alike(x1: tf.SparseTensor, x2: tf.SparseTensor) -> bool:
    if not (x1.shape.is_fully_defined() and x1.shape.rank and x1.shape == x2.shape and _are_in_order(x1, x2)):
        return False
    # SparseAdd drops an entry whose sum is NaN.
    return _is_finite(x1.values) and _is_finite(x2.values)


def _suits_reshape(x: tf.SparseTensor, shape: Sequence[Any]) -> bool:
    return not is_known(*x.shape, *shape) or bool(shape and x.shape.rank and 0 not in shape)


def _suits_product(x1: Any, x2: Any) -> bool:
    sparse, *others = [x for x in (x1, x2) if isinstance(x, tf.SparseTensor)]
    return not others and _is_canonical(sparse) and 0 not in (*x1.shape, *x2.shape)


def _in_order(kernel: Kernel) -> OnSparse:
    return OnSparse(lambda *arrays, **parameters: _known_canonical(kernel(*arrays, **parameters)))


SPARSE_RULES = (
    Speed("add", FULL_FLOAT, _in_order(tf.sparse.add), when=_are_alike),
    Speed(
        "subtract", FULL_FLOAT, _in_order(lambda x1, x2: tf.sparse.add(x1, x2.with_values(-x2.values))), when=_are_alike
    ),
    Speed("maximum", FULL_FLOAT, _in_order(_extreme(tf.maximum)), when=_are_alike),
    Speed("minimum", FULL_FLOAT, _in_order(_extreme(tf.minimum)), when=_are_alike),
    Speed(
        "reshape",
        ALL,
        _in_order(lambda x, shape: tf.sparse.reshape(x, layout.indices(tuple(shape)))),
        when=_suits_reshape,
    ),
    Speed(
        "permute_dims",
        FULL_FLOAT,
        _in_order(lambda x, axes: tf.sparse.transpose(x, list(axes))),
        when=lambda x, axes: len(axes) > 1 and _is_canonical(x),
    ),
    # Along the first axis, the entries need no sorting, which TensorFlow's kernel would do.
    Speed(
        "concat",
        FULL_FLOAT,
        _in_order(lambda *arrays, axis: tf.sparse.concat(axis, list(arrays))),
        when=lambda *arrays, axis: axis and _are_in_order(*arrays),
    ),
    Speed("matmul", FULL_FLOAT, OnSparse(tf.sparse.sparse_dense_matmul), when=_suits_product),
)


class SparseTensorFormat(SparseFormat):
    needs_order = True

    def holds(self, x: object) -> bool:
        return isinstance(x, tf.SparseTensor) and sparse_outside_jit(not tf.executing_eagerly())

    def read(self, x: Any) -> Entries:
        shape = tuple([x.dense_shape[axis] if length is None else length for axis, length in enumerate(x.shape)])
        indices = x.indices if x.indices.shape[1] is not None else tf.ensure_shape(x.indices, (None, len(shape)))
        is_canonical = _is_canonical(x)
        return Entries(indices, x.values, shape, is_canonical, is_canonical)

    def build(self, xp: Namespace, entries: Entries) -> Any:
        return _known_canonical(tf.SparseTensor(entries.indices, entries.values, layout.indices(entries.shape)))
