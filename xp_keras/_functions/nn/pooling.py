"""Pooling layers."""

from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import REAL_FLOAT
from xp_keras._core.errors import error
from xp_keras._core.typing import Array, Namespace, Sizes, Widths
from xp_keras._functions.nn.spatial import as_padding, check_fit, in_layout, per_axis, spatial_rank
from xp_keras._operands.dtypes import require_dtype
from xp_keras._operands.lists import as_array, real_floats


def pool_arguments(
    xp: Namespace, x: Array, window: Any, stride: Any, padding: Any, channels_last: bool
) -> dict[str, Any]:
    """Check a call, and return the primitive's parameters."""
    rank = spatial_rank(x)
    window, widths = per_axis("window", window, rank), as_padding(padding, rank)
    strides = window if stride is None else per_axis("stride", stride, rank)
    if any([2 * max(pair) > width for pair, width in zip(widths, window, strict=True)]):
        raise error(ValueError, f"the padding must be at most half of the window, {window}, not {padding}.")
    check_fit(xp, x, 1 if channels_last else 2, window, widths)
    return {"window": window, "strides": strides, "padding": widths}


@public("x")
def max_pool(
    x: Array,
    window: Sizes,
    *,
    stride: Sizes | None = None,
    padding: Widths = 0,
    channels_last: bool = False,
    xp: Namespace,
) -> Array:
    """Return the greatest element of each window of a float array. The stride is the window's size unless it is given.

    The padding never wins. Of equal elements, the first gets the gradient.

    >>> xp.nn.max_pool(xp.asarray([[[1.0, 3.0, -2.0, -4.0]]]), 2).tolist()
    [[[3.0, -2.0]]]
    """
    x = as_array(xp, x)
    require_dtype(xp, x, REAL_FLOAT, "it takes real floats")
    parameters = pool_arguments(xp, x, window, stride, padding, channels_last)
    return in_layout(xp, prims.max_pool, x, channels_last=channels_last, **parameters)


@public("x")
def avg_pool(
    x: Array,
    window: Sizes,
    *,
    stride: Sizes | None = None,
    padding: Widths = 0,
    channels_last: bool = False,
    xp: Namespace,
) -> Array:
    """Return the mean of each window, in which the zeros of the padding count. The stride is as in `max_pool`.

    >>> xp.nn.avg_pool(xp.asarray([[[1.0, 3.0, -2.0, -4.0]]]), 2).tolist()
    [[[2.0, -3.0]]]
    """
    (x,) = real_floats(xp, x)
    parameters = pool_arguments(xp, x, window, stride, padding, channels_last)
    return in_layout(xp, prims.avg_pool, x, channels_last=channels_last, **parameters)
