"""Reducing the rows that share a label, and spelling labels out. JAX's functions are the model."""

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import NUMERIC, ORDERED
from xp_keras._core.errors import error
from xp_keras._core.shapes import as_length, check_shape, is_empty, normalize_axis, shape_of
from xp_keras._core.typing import Array, Dim, DType, Namespace
from xp_keras._derived.binning import lowest_or_highest
from xp_keras._functions.standard.promotion import order_booleans
from xp_keras._operands.axes import along, cut
from xp_keras._operands.checks import checked_shape, lengths_clash
from xp_keras._operands.creation import filled, iota
from xp_keras._operands.dtypes import as_dtype, default_float, index_dtype, require_dtype
from xp_keras._operands.lists import as_array, integer_array
from xp_keras._operands.promotion import cast, widen_half
from xp_keras._primitives.primitive import Primitive


def _labels(xp: Namespace, values: Array, like: Array, what: str) -> Array:
    """An unsigned label that the index dtype cannot hold becomes negative, and so stays out of range."""
    with xp._backend.tracing.index_arithmetic():
        return cast(xp, integer_array(xp, values, like, what), index_dtype(xp))


def _bins(xp: Namespace, data: Array, segment_ids: Array, num_segments: Dim) -> tuple[Array, Dim]:
    """Return the bin of each row, and the number of segments. The rows to drop go to one more bin."""
    ids, count = _labels(xp, segment_ids, data, "segment_ids"), as_length(xp, num_segments, "num_segments")
    if data.ndim == 0 or lengths_clash(xp, checked_shape(xp, ids), checked_shape(xp, data)[:1]):
        raise error(
            ValueError,
            f"segment_ids must be a vector with an id for each row of the data, but their shapes are "
            f"{tuple(ids.shape)} and {tuple(data.shape)}.",
        )
    check_shape((count, *data.shape[1:]))
    return prims.confine(xp, ids, length=count), count


def _with_spare(xp: Namespace, count: Dim) -> Dim:
    with xp._backend.tracing.index_arithmetic():
        return count + 1


@public("data", indices="segment_ids")
def segment_sum(data: Array, segment_ids: Array, num_segments: int, *, xp: Namespace) -> Array:
    """Add up the rows of `data` that have each id below `num_segments`. Rows with other ids are dropped.

    The result has the dtype of the data, and 0 for an id that no row has. A long sum of floats keeps its digits.

    >>> xp.segment_sum(xp.asarray([1, 2, 3, 4]), xp.asarray([2, 0, 2, -1]), 3).tolist()
    [2, 0, 4]
    """
    data = as_array(xp, data)
    require_dtype(xp, data, NUMERIC, "it takes numbers")
    bins, count = _bins(xp, data, segment_ids, num_segments)
    if is_empty(data):
        return filled(xp, (count, *shape_of(xp, data)[1:]), 0, data)
    sums = prims.totals(xp, widen_half(xp, data), bins, length=_with_spare(xp, count))
    return cast(xp, cut(xp, sums, 0, 0, count), data.dtype)


def _extremes(xp: Namespace, primitive: Primitive, data: Array, segment_ids: Array, num_segments: Dim) -> Array:
    data = as_array(xp, data)
    require_dtype(xp, data, ORDERED, "it takes real arrays")
    bins, count = _bins(xp, data, segment_ids, num_segments)
    rows, identity = order_booleans(xp, data), lowest_or_highest(xp, data, lowest=primitive is prims.scatter_max)
    found = filled(xp, (_with_spare(xp, count), *shape_of(xp, data)[1:]), identity, rows)
    found = found if is_empty(data) else primitive(xp, found, rows, bins)
    return cast(xp, cut(xp, found, 0, 0, count), data.dtype)


@public("data", indices="segment_ids")
def segment_max(data: Array, segment_ids: Array, num_segments: int, *, xp: Namespace) -> Array:
    """Return the maximum of the rows of `data` that have each id below `num_segments`. Other rows are dropped.

    An id that no row has gets -inf, or the least integer. NaN propagates, and ties share a gradient equally.

    >>> xp.segment_max(xp.asarray([1.0, 2.0, 3.0]), xp.asarray([2, 0, 2]), 3).tolist()
    [2.0, -inf, 3.0]
    """
    return _extremes(xp, prims.scatter_max, data, segment_ids, num_segments)


@public("data", indices="segment_ids")
def segment_min(data: Array, segment_ids: Array, num_segments: int, *, xp: Namespace) -> Array:
    """Return the minimum of the rows of `data` that have each id below `num_segments`. Other rows are dropped.

    An id that no row has gets inf, or the greatest integer. NaN propagates, and ties share a gradient equally.

    >>> xp.segment_min(xp.asarray([1.0, 2.0, 3.0]), xp.asarray([2, 0, 2]), 3).tolist()
    [2.0, inf, 1.0]
    """
    return _extremes(xp, prims.scatter_min, data, segment_ids, num_segments)


@public(indices="x")
def one_hot(x: Array, num_classes: int, *, dtype: DType = None, axis: int = -1, xp: Namespace) -> Array:
    """Add an axis of length `num_classes`, with 1 at the position that each integer names, and 0 elsewhere.

    An integer that is negative or too large gives only zeros. The dtype is the default float, unless one is given.

    >>> xp.one_hot(xp.asarray([2, 0, -1]), 3).tolist()
    [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0], [0.0, 0.0, 0.0]]
    """
    labels = _labels(xp, x, as_array(xp, x), "the classes")
    count, axis = as_length(xp, num_classes, "num_classes"), normalize_axis(axis, labels.ndim + 1)
    check_shape((*labels.shape, count))
    with xp._backend.tracing.index_arithmetic():
        is_hot = xp.equal(xp.expand_dims(labels, axis), along(xp, iota(xp, count, labels), axis, labels.ndim + 1))
    return cast(xp, is_hot, default_float(xp) if dtype is None else as_dtype(xp, dtype))
