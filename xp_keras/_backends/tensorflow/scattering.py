"""The rows for combining elements by index, and for the most extreme ones."""

import math
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from xp_keras import _primitives as prims
from xp_keras._backends.tensorflow import layout
from xp_keras._backends.tensorflow.composite import TensorFlowArray
from xp_keras._backends.tensorflow.derivatives import may_be_differentiated
from xp_keras._backends.tensorflow.hooks import shared_values, static_shape
from xp_keras._backends.tensorflow.layout import raw
from xp_keras._backends.tensorflow.quick_kernels import are_at_hand, are_free_of_nan, is_at_hand
from xp_keras._core.dtypes import FULL_FLOAT, HALF, INTEGRAL, REAL_FLOAT
from xp_keras._core.rules import Speed
from xp_keras._core.typing import Array, Dim, Kernel, Namespace
from xp_keras._derived.floats import order_keys
from xp_keras._kernels.scattering import are_confined, as_they_are
from xp_keras._rules.fixes import AsSigned, Correct, Derive, Use, Via

_INTEGERS = frozenset({"int32", "int64"})
#: TopK is slower than a maximum, so a vector with enough groups for each result is first reduced to a few of them.
_GROUP, _LEAST_GROUPS = 256, 32
_ORDERING = "scatter_max scatter_min top_positions"


def _extreme(op: Kernel) -> Kernel:
    def kernel(x: tf.Tensor, updates: tf.Tensor, indices: tf.Tensor) -> tf.Tensor:
        places = tf.expand_dims(indices, 1)
        if not x.dtype.is_floating:
            return op(tensor=x, indices=places, updates=updates)
        # The op may drop NaN, and its gradient then divides by zero. So it sees none.
        masks, zero = [tf.math.is_nan(each) for each in (x, updates)], layout.scalar(0, x.dtype)
        found = op(
            tensor=layout.where(zero, x, masks[0]), indices=places, updates=layout.where(zero, updates, masks[1])
        )
        nans = raw.TensorScatterAdd(
            tensor=tf.cast(masks[0], x.dtype), indices=places, updates=tf.cast(masks[1], x.dtype)
        )
        return layout.where(layout.scalar(math.nan, x.dtype), found, nans > zero)

    return kernel


def _multiply(x: tf.Tensor, updates: tf.Tensor, indices: tf.Tensor) -> tf.Tensor:
    count = layout.indices(layout.dynamic_shape(x)[0])
    # The old values go first, so that a zero among them meets no product that has overflowed.
    ids = tf.concat([tf.range(count), tf.cast(indices, tf.int64)], 0)
    return raw.UnsortedSegmentProd(data=tf.concat([x, updates], 0), segment_ids=ids, num_segments=count)


def _has_no_gradient(x: Array, updates: Array, indices: Array) -> bool:
    """TensorFlow's product has no second derivative at zeros."""
    return bool(x.dtype.is_integer) or not may_be_differentiated()


def _are_confined(ids: Array, *, length: Dim) -> bool:
    return is_at_hand(ids) and are_confined(shared_values(ids._native()), length=length)


def _are_plain_vectors(values: Array, bins: Array, *, length: Dim) -> bool:
    return values.ndim == 1 and are_at_hand(values, bins) and not may_be_differentiated()


def _totals(values: tf.Tensor, bins: tf.Tensor, *, length: int) -> tf.Tensor:
    """This op is ten times as fast as those that scatter, and has no gradient."""
    size = layout.indices(length, bins.dtype.as_numpy_dtype)
    return tf.cast(raw.DenseBincount(input=bins, size=size, weights=tf.cast(values, tf.float64)), values.dtype)


def _top(x: tf.Tensor, k: int, largest: bool) -> Any:
    """TopK is stable, but NaN misorders it, and it takes subnormal numbers for zero."""
    keys = x if largest else raw.Neg(x=x) if x.dtype.is_floating else raw.Invert(x=x)
    return raw.TopKV2(input=keys, k=layout.indices(k, np.int32))


def _top_of_integers(x: tf.Tensor, *, k: int, largest: bool) -> tf.Tensor:
    return raw.Cast(x=_top(x, k, largest).indices, DstT=tf.int64)


def _candidates(vector: tf.Tensor, k: int, largest: bool) -> NDArray[Any]:
    """Return the positions in the `k` groups with the most extreme elements, and in the rest after the last group."""
    length = static_shape(vector)[0]
    grouped = length - length % _GROUP
    groups = layout.reshape(vector if grouped == length else vector[:grouped], (-1, _GROUP))
    extremes = (raw.Max if largest else raw.Min)(input=groups, axis=layout.reduced_axes(1))
    starts = np.sort(shared_values(_top(extremes, k, largest).indices)).astype(np.int64) * _GROUP
    return np.append(starts[:, None] + np.arange(_GROUP), np.arange(grouped, length))


def _top_of_numbers(x: Array, *, k: int, largest: bool, kernel: Kernel, xp: Namespace) -> Array:
    tensor, among = x._native(), None
    if x.ndim == 1 and x.shape[0] >= _LEAST_GROUPS * _GROUP * k:
        among = tf.constant(_candidates(tensor, k, largest))
        tensor = raw.GatherV2(params=tensor, indices=among, axis=layout.indices(0))
    values, positions = _top(tensor, k, largest)
    sizes = abs(shared_values(values))
    if sizes.min() < np.finfo(sizes.dtype).smallest_normal:
        return kernel(x, k=k, largest=largest)
    if among is None:
        return TensorFlowArray(raw.Cast(x=positions, DstT=tf.int64))
    return TensorFlowArray(raw.GatherV2(params=among, indices=positions, axis=layout.indices(0)))


def _top_by_keys(x: Array, *, k: int, largest: bool, xp: Namespace) -> Array:
    return prims.top_positions(xp, order_keys(xp, x), k=k, largest=largest)


SCATTER_RULES = (
    Speed("scatter_max", FULL_FLOAT | _INTEGERS, Use(_extreme(raw.TensorScatterMax))),
    Speed("scatter_min", FULL_FLOAT | _INTEGERS, Use(_extreme(raw.TensorScatterMin))),
    Speed("scatter_max scatter_min", HALF, Via("float32")),
    Speed("scatter_multiply", FULL_FLOAT | _INTEGERS, Use(_multiply), when=_has_no_gradient),
    Speed("top_positions", _INTEGERS, Use(_top_of_integers)),
    Speed("top_positions", REAL_FLOAT, Derive(_top_by_keys)),
    Speed("top_positions", FULL_FLOAT, Correct(_top_of_numbers), when=are_free_of_nan),
    Speed(f"{_ORDERING} scatter_multiply", INTEGRAL - _INTEGERS - {"uint64"}, Via("int64")),
    Speed(_ORDERING, frozenset({"uint64"}), AsSigned(ordered=True)),
    Speed("confine", frozenset({"int64"}), Use(as_they_are), when=_are_confined),
    Speed("totals", FULL_FLOAT, Use(_totals), when=_are_plain_vectors),
)
