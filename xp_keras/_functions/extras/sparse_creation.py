"""Making a sparse array in generic code."""

from typing import Any

from xp_keras._core.declaration import public
from xp_keras._core.errors import UnsupportedError, error
from xp_keras._core.shapes import as_shape, is_known
from xp_keras._core.sparse import Entries
from xp_keras._core.typing import Array, Namespace, ShapeLike
from xp_keras._functions.sparse.entries import build, format_of
from xp_keras._operands.checks import checked_shape, is_seen, lengths_clash
from xp_keras._operands.creation import copy_of
from xp_keras._operands.dtypes import index_dtype
from xp_keras._operands.lists import as_array, integer_array


@public("values", indices="indices")
def sparse_coo(values: Array, indices: Array, shape: ShapeLike, *, xp: Namespace) -> Any:
    """Return the backend's sparse array of `shape` that holds the vector `values` at `indices`, and else zeros.

    `indices` has a row for each axis, and a column for each value. Values with the same indices add up.

    >>> xp.sum(xp.sparse_coo([3, 4, 5], [[0, 1, 1], [2, 0, 0]], (2, 3)), axis=1).tolist()
    [3, 9]
    """
    if xp._backend.sparse is None:
        raise error(UnsupportedError, "the library has no sparse arrays. Use xp.at(xp.zeros(shape))[...].add(values).")
    values, lengths = as_array(xp, values), as_shape(xp, shape)
    indices = integer_array(xp, indices, values, "indices")
    if not is_known(*lengths):
        raise error(UnsupportedError, "a sparse array needs fixed lengths. Use xp.segment_sum along a dynamic axis.")
    if min(lengths, default=0) < 0:
        raise error(ValueError, f"no length may be negative, as in {lengths}.")
    if values.ndim != 1 or lengths_clash(xp, checked_shape(xp, indices), (len(lengths), *checked_shape(xp, values))):
        raise error(
            ValueError,
            f"the values must be a vector, and the indices have a row for each of the {len(lengths)} axes and a column "
            f"for each value. Their shapes are {tuple(values.shape)} and {tuple(indices.shape)}.",
        )
    # A huge unsigned index turns negative.
    indices = xp.astype(indices, index_dtype(xp))
    limits = xp.asarray(lengths, dtype=indices.dtype, device=xp._backend.devices.beside(indices))
    is_outside = xp.any((indices < 0) | (indices >= xp.expand_dims(limits, 1)), axis=0)
    if is_seen(xp, is_outside):
        place = int(xp.argmax(is_outside))
        found = tuple([int(index) for index in xp.unstack(indices[:, place])])
        raise error(IndexError, f"entry {place} is at {found}, outside the shape {lengths}. Indices count from 0.")
    if not xp._backend.tracing.is_concrete(is_outside):
        # Where nothing can raise, such an entry is dropped.
        indices, values = xp.where(is_outside, 0, indices), xp.where(is_outside, False, values)
    indices = indices if format_of(xp).entry_axis else xp.matrix_transpose(indices)
    return build(xp, Entries(indices, copy_of(xp, values), lengths, False, False))
