"""Windows that slide over an array."""

from collections.abc import Sequence

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.errors import UnsupportedError, error
from xp_keras._core.shapes import (
    as_integers,
    check_rank,
    check_shape,
    normalize_axis,
    replace_at,
    shape_of,
)
from xp_keras._core.typing import Array, Axes, Namespace
from xp_keras._operands.axes import along, flatten
from xp_keras._operands.checks import refuse_if
from xp_keras._operands.creation import filled, fresh, iota
from xp_keras._operands.lists import as_array


@prims.windows.generic_body
def _windows(x: Array, *, axis: int, width: int, xp: Namespace) -> Array:
    """Return each run of `width` elements along `axis`, on a new last axis. A kernel may share the memory of `x`."""
    shape = shape_of(xp, x)
    with xp._backend.tracing.index_arithmetic():
        count = shape[axis] - (width - 1)
        positions = along(xp, iota(xp, count, x), 0, 2) + iota(xp, width, x)
    runs = prims.take(xp, x, flatten(xp, positions), axis=axis)
    return xp.moveaxis(xp.reshape(runs, replace_at(shape, axis, count, width)), axis + 1, -1)


@public("x")
def sliding_window_view(
    x: Array, window_shape: int | Sequence[int], axis: Axes = None, *, writeable: bool = False, xp: Namespace
) -> Array:
    """Return every window of `window_shape` over `axis`, or over all axes, with the window's own axes last.

    Only NumPy and torch share the memory of `x`. Elsewhere, each window takes memory of its own.
    Do not write to the result: torch has no read-only tensors, and would write an element once for each window.

    >>> xp.lib.stride_tricks.sliding_window_view(xp.arange(4), 3).tolist()
    [[0, 1, 2], [1, 2, 3]]
    """
    if writeable:
        raise error(UnsupportedError, "windows overlap, so writeable=True is not supported. Write to x itself.")
    result = x = as_array(xp, x)
    widths = check_shape(as_integers(window_shape, "a window's length"))
    axes = range(x.ndim) if axis is None else [normalize_axis(each, x.ndim) for each in as_integers(axis, "axis")]
    if len(widths) != len(axes):
        raise error(ValueError, f"window_shape must have a length for each of {len(axes)} axes, not {len(widths)}.")
    check_rank(xp, x.ndim + len(widths))
    for each, width in zip(axes, widths, strict=True):
        shape = shape_of(xp, result)
        if not xp._backend.tracing.is_symbolic(shape[each]):
            message = f"a window of {width} does not fit axis {each}, of length {result.shape[each]}."
            refuse_if(xp, shape[each] < width, ValueError, message)
        shape = check_shape((*replace_at(shape, each, shape[each] - (width - 1)), width))
        is_void = width == 0 or 0 in result.shape
        result = filled(xp, shape, 0, x) if is_void else prims.windows(xp, result, axis=each, width=width)
    return fresh(xp, result, x)
