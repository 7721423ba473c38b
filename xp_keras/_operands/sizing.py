"""Keeping the elements that a mask selects: as many as there are, or a fixed number of them."""

from typing import Any, NamedTuple

from xp_keras import _primitives as prims
from xp_keras._core.errors import error
from xp_keras._core.shapes import as_length, check_shape, is_empty, length_of, replace_at, shape_of
from xp_keras._core.typing import Array, Namespace
from xp_keras._operands.axes import along, cut
from xp_keras._operands.checks import require_open_shape
from xp_keras._operands.creation import filled
from xp_keras._operands.dtypes import index_dtype
from xp_keras._operands.lists import array_beside
from xp_keras._operands.promotion import cast

WITH_A_SIZE = "Pass size= for a fixed shape, or use xp.where"


class Kept(NamedTuple):
    positions: Array
    #: Marks the positions that only make up the size, and repeat the first. None if no size was asked for.
    is_padding: Array | None = None

    def padded(self, xp: Namespace, values: Array, fill_value: Any, axis: int = 0) -> Array:
        """Put `fill_value`, unless it is None, in the padding of what was taken at these positions."""
        if self.is_padding is None or fill_value is None:
            return values
        fill = array_beside(xp, fill_value, values, values.dtype)
        fill = xp.expand_dims(fill, axis) if 0 < fill.ndim == values.ndim - 1 else fill
        fill = xp.broadcast_to(fill, shape_of(xp, values))
        return xp.where(along(xp, self.is_padding, axis, values.ndim), fill, values)

    def of(self, xp: Namespace, x: Array, fill_value: Any = None, axis: int = 0) -> Array:
        """Return the kept slices of `x`. Without a `fill_value`, the padding repeats the first of them."""
        if self.is_padding is not None and not x.shape[axis]:
            # The axis is empty, or may turn out to be.
            x = prims.concat(xp, x, filled(xp, replace_at(shape_of(xp, x), axis, 1), 0, x), axis=axis)
        return self.padded(xp, prims.take(xp, x, self.positions, axis=axis), fill_value, axis)


def checked_size(xp: Namespace, size: Any) -> Any:
    if not (xp._backend.tracing.has_unknown_lengths or isinstance(size := as_length(xp, size, "size"), int)):
        raise error(TypeError, "size must be a Python integer, not a traced one.")
    return check_shape((as_length(xp, size, "size"),))[0]


def kept_by(xp: Namespace, mask: Array, size: Any = None) -> Kept:
    """Find where a vector of booleans holds. With a `size`, keep only so many, or pad them to so many."""
    if size is None:
        require_open_shape(xp, mask, WITH_A_SIZE)
        return Kept(prims.flatnonzero(xp, mask))
    size, index = checked_size(xp, size), index_dtype(xp)
    if is_empty(mask):
        return Kept(filled(xp, (size,), 0, mask, index), filled(xp, (size,), True, mask))
    with xp._backend.tracing.index_arithmetic():
        # An element's position is the number of those up to which fewer than its rank are kept.
        ranks = xp.minimum(xp.cumulative_sum(cast(xp, mask, index)), size)
        counts = prims.scatter_add(xp, filled(xp, (size + 1,), 0, ranks), xp.ones_like(ranks), ranks)
        positions = cut(xp, xp.cumulative_sum(counts), 0, 0, size)
        is_padding = positions >= length_of(xp, mask, 0)
        first = xp.where(cut(xp, is_padding, 0, 0, 1), 0, cut(xp, positions, 0, 0, 1))
        return Kept(xp.where(is_padding, first, positions), is_padding)


def compressed(xp: Namespace, x: Array, mask: Array, size: Any = None, fill_value: Any = None) -> Array:
    """Return the elements of a vector where `mask` holds."""
    if size is not None:
        return kept_by(xp, mask, size).of(xp, x, fill_value)
    require_open_shape(xp, mask, WITH_A_SIZE)
    return prims.compress(xp, x, mask)
