"""The derivatives of the two convolutions, each of which is the other's transpose."""

from collections.abc import Sequence
from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.shapes import is_known, length_of, other_axes
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._derived.convolution import in_groups, padded, patches
from xp_keras._operands.axes import cut
from xp_keras._operands.promotion import cast, widen_half
from xp_keras._primitives.shapes import Padding, PerAxis, reach


def _by_kernel(
    xp: Namespace,
    x: Array,
    g: Array,
    kernel: Array,
    *,
    strides: PerAxis,
    padding: Padding,
    dilations: PerAxis,
    groups: int,
) -> Array:
    """A convolution over the batch would do too, but no runtime has one whose kernel has a dynamic shape."""
    columns = patches(xp, padded(xp, widen_half(xp, x), padding), kernel.shape[2:], strides, dilations)
    products = xp.matmul(in_groups(xp, widen_half(xp, g), groups), xp.matrix_transpose(in_groups(xp, columns, groups)))
    return cast(xp, xp.reshape(xp.sum(products, axis=0), kernel.shape), kernel.dtype)


def _by_bias(xp: Namespace, g: Array, wanted: Sequence[bool]) -> list[Array]:
    return [xp.sum(g, axis=other_axes((1,), g.ndim)) if is_wanted else None for is_wanted in wanted[2:]]


def _by_input(
    xp: Namespace,
    g: Array,
    x: Array,
    kernel: Array,
    *,
    strides: PerAxis,
    padding: Padding,
    dilations: PerAxis,
    groups: int,
) -> Array:
    """Up to a stride of the input lies beyond the last window. For an unknown length, the most is made and then cut."""
    widths = []
    for length, width, stride, dilation, (before, after) in zip(
        x.shape[2:], kernel.shape[2:], strides, dilations, padding, strict=True
    ):
        unread = (length + before + after - reach(width, dilation)) % stride if is_known(length) else stride - 1
        widths.append((before, after - unread))
    found = prims.conv_transpose(
        xp, g, kernel, strides=strides, padding=tuple(widths), dilations=dilations, groups=groups
    )
    for axis in [axis for axis in range(2, x.ndim) if not is_known(x.shape[axis])]:
        found = cut(xp, found, axis, 0, length_of(xp, x, axis))
    return found


def _conv(
    xp: Namespace, wanted: Sequence[bool], g: Array, y: Array, x: Array, kernel: Array, *bias: Array, **parameters: Any
) -> list[Array]:
    return [
        _by_input(xp, g, x, kernel, **parameters) if wanted[0] else None,
        _by_kernel(xp, x, g, kernel, **parameters) if wanted[1] else None,
        *_by_bias(xp, g, wanted),
    ]


def _conv_transpose(
    xp: Namespace,
    wanted: Sequence[bool],
    g: Array,
    y: Array,
    x: Array,
    kernel: Array,
    *bias: Array,
    padding: Padding,
    **parameters: Any,
) -> list[Array]:
    whole, parameters["padding"] = g, padding
    if any([after < 0 for _, after in padding]):
        whole = padded(xp, g, padding)
        parameters["padding"] = ((0, 0),) * len(padding)
    return [
        prims.conv(xp, whole, kernel, **parameters) if wanted[0] else None,
        _by_kernel(xp, whole, x, kernel, **parameters) if wanted[1] else None,
        *_by_bias(xp, g, wanted),
    ]


PULL_BACKS: dict[Any, Kernel] = {prims.conv: _conv, prims.conv_transpose: _conv_transpose}
