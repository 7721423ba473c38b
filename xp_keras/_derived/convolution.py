"""Convolutions as matrix products, and pooling. Arrays have a batch, channels, and then the spatial axes."""

import functools
import math
from collections.abc import Sequence

from xp_keras import _primitives as prims
from xp_keras._core.shapes import is_known, length_of, replace_at, shape_of, size_of
from xp_keras._core.typing import Array, Namespace, Scalar
from xp_keras._derived.halves import widening_body
from xp_keras._operands.axes import along, cut, pick
from xp_keras._operands.creation import filled, fresh
from xp_keras._operands.indexing.bounds import take_along_in_range
from xp_keras._primitives.shapes import Padding, PerAxis, convolved, reach

#: The patches of one product have about this many elements.
_BLOCK = 2**21
#: Up to this width, a step for each element of a window is faster than a reduction along it.
_NARROW = 8


def padded(xp: Namespace, x: Array, padding: Sequence[tuple[int, int]], value: Scalar = 0) -> Array:
    """Pad the last axes. A negative width cuts, perhaps into the padding of the other end."""
    widths = ((0, 0),) * (x.ndim - len(padding)) + tuple([(max(a, 0), max(b, 0)) for a, b in padding])
    if any([max(pair) for pair in widths]):
        x = prims.pad_constant(xp, x, widths=widths, value=value)
    for axis, (before, after) in enumerate(padding, x.ndim - len(padding)):
        if min(before, after) < 0:
            x = cut(xp, x, axis, max(-before, 0), length_of(xp, x, axis) + after if after < 0 else None)
    return x


def _windows(xp: Namespace, x: Array, axis: int, width: int, stride: int, dilation: int = 1) -> Array:
    shape, extent = shape_of(xp, x), reach(width, dilation)
    if 0 in x.shape:
        return filled(xp, (*replace_at(shape, axis, (shape[axis] - extent) // stride + 1), width), 0, x)
    windows = prims.windows(xp, x, axis=axis, width=extent)
    return cut(xp, cut(xp, windows, axis, step=stride), -1, step=dilation)


def patches(xp: Namespace, x: Array, window: PerAxis, strides: PerAxis, dilations: PerAxis) -> Array:
    """Return the elements of each window as further channels, in the order in which a kernel has them."""
    for axis, (width, stride, dilation) in enumerate(zip(window, strides, dilations, strict=True), 2):
        windows = xp.moveaxis(_windows(xp, x, axis, width, stride, dilation), -1, 2)
        batch, channels, _, *rest = shape_of(xp, windows)
        x = prims.reshape(xp, windows, shape=(batch, channels * width, *rest))
    return x


def in_groups(xp: Namespace, x: Array, groups: int) -> Array:
    """Return a matrix of channels by places, for each of the batch and each group."""
    batch, channels = shape_of(xp, x)[:2]
    return prims.reshape(xp, x, shape=(batch, groups, channels // groups, size_of(xp, x, range(2, x.ndim))))


def _as_matrices(xp: Namespace, kernel: Array, groups: int) -> Array:
    return prims.reshape(xp, kernel, shape=(groups, kernel.shape[0] // groups, math.prod(kernel.shape[1:])))


def with_bias(xp: Namespace, y: Array, bias: Sequence[Array]) -> Array:
    return y + along(xp, bias[0], 1, y.ndim) if bias else y


def _product(xp: Namespace, x: Array, kernel: Array, strides: PerAxis, dilations: PerAxis, groups: int) -> Array:
    window = tuple(kernel.shape[2:])
    shape = convolved(x.shape, kernel.shape, strides=strides, padding=((0, 0),) * len(window), dilations=dilations)
    size = math.prod([shape[0], x.shape[1], *shape[2:], *window]) if is_known(*x.shape) else 0
    # In blocks of the batch, or else of the first axis that can be cut.
    axis = next((axis for axis in (0, *range(2, x.ndim)) if size > _BLOCK and shape[axis] > 1), None)
    if axis is not None:
        count = max(shape[axis] * _BLOCK // size, 1)
        step, extent = (strides[axis - 2], reach(window[axis - 2], dilations[axis - 2])) if axis else (1, 1)
        blocks = [
            cut(xp, x, axis, start * step, (start + count - 1) * step + extent)
            for start in range(0, shape[axis], count)
        ]
        return prims.concat(xp, *[_product(xp, each, kernel, strides, dilations, groups) for each in blocks], axis=axis)
    columns = patches(xp, x, window, strides, dilations)
    products = xp.matmul(_as_matrices(xp, kernel, groups), in_groups(xp, columns, groups))
    return prims.reshape(xp, products, shape=replace_at(shape_of(xp, columns), 1, kernel.shape[0]))


@widening_body(prims.conv)
def conv(
    x: Array,
    kernel: Array,
    *bias: Array,
    strides: PerAxis,
    padding: Padding,
    dilations: PerAxis,
    groups: int,
    xp: Namespace,
) -> Array:
    """Correlate each group of channels with its part of the kernel, after padding with zeros."""
    return with_bias(xp, _product(xp, padded(xp, x, padding), kernel, strides, dilations, groups), bias)


def _overlap_add(xp: Namespace, x: Array, axis: int, width: int, stride: int, dilation: int) -> Array:
    """Undo `patches` along one axis by adding up. The result goes on with zeros to a multiple of the stride."""
    batch, channels, *rest = shape_of(xp, x)
    taps = prims.reshape(xp, x, shape=(batch, channels // width, width, *rest))
    most = (width - 1) * dilation // stride
    phases: dict[int, Array] = {}
    for tap in range(width):
        shift, phase = divmod(tap * dilation, stride)
        term = padded(xp, pick(xp, taps, 2, tap), [(shift, most - shift), *[(0, 0)] * (x.ndim - axis - 1)])
        phases[phase] = phases[phase] + term if phase in phases else term
    zeros = xp.zeros_like(phases[0])
    woven = xp.stack([phases.get(phase, zeros) for phase in range(stride)], axis=axis + 1)
    return prims.reshape(xp, woven, shape=replace_at(shape_of(xp, zeros), axis, size_of(xp, woven, (axis, axis + 1))))


@widening_body(prims.conv_transpose)
def conv_transpose(
    x: Array,
    kernel: Array,
    *bias: Array,
    strides: PerAxis,
    padding: Padding,
    dilations: PerAxis,
    groups: int,
    xp: Namespace,
) -> Array:
    """The transpose of `conv` as a function of `x`. The padding is cut off. A negative one adds zeros."""
    products = xp.matmul(xp.matrix_transpose(_as_matrices(xp, kernel, groups)), in_groups(xp, x, groups))
    y = prims.reshape(xp, products, shape=replace_at(shape_of(xp, x), 1, groups * math.prod(kernel.shape[1:])))
    widths = []
    for axis in reversed(range(2, x.ndim)):
        width, stride, dilation, (before, after) = (
            kernel.shape[axis],
            strides[axis - 2],
            dilations[axis - 2],
            padding[axis - 2],
        )
        y = _overlap_add(xp, y, axis, width, stride, dilation)
        surplus = -reach(width, dilation) % stride
        widths.append((-before, -after - surplus))
    return with_bias(xp, padded(xp, y, widths[::-1]), bias)


def _slices(xp: Namespace, x: Array, axis: int, width: int, stride: int) -> list[Array]:
    """Return the first element of each window, then the second, and so on."""
    spare = length_of(xp, x, axis) - (width - 1)
    return [cut(xp, x, axis, start, spare + start, stride) for start in range(width)]


def _first_maximum(xp: Namespace, best: Array, x: Array) -> Array:
    return xp.where((x > best) | xp.isnan(x), x, best)


@widening_body(prims.max_pool)
def max_pool(x: Array, *, window: PerAxis, strides: PerAxis, padding: Padding, xp: Namespace) -> Array:
    """Of equal elements, the first in the order of rows gets the whole gradient."""
    y, is_followed = padded(xp, x, padding, -math.inf), xp._backend.transformations.may_differentiate(x)
    for axis in reversed(range(2, x.ndim)):
        width, stride = window[axis - 2], strides[axis - 2]
        if width <= _NARROW:
            choose = functools.partial(_first_maximum, xp) if is_followed else xp.maximum
            y = functools.reduce(choose, _slices(xp, y, axis, width, stride))
        else:
            windows = _windows(xp, y, axis, width, stride)
            y = pick(xp, take_along_in_range(xp, windows, xp.argmax(windows, axis=-1, keepdims=True)), -1, 0)
    return xp.copy(y) if max(window) == 1 else fresh(xp, y, x)


@widening_body(prims.avg_pool)
def avg_pool(x: Array, *, window: PerAxis, strides: PerAxis, padding: Padding, xp: Namespace) -> Array:
    """The zeros of the padding count."""
    y = padded(xp, x, padding)
    for axis, (width, stride) in enumerate(zip(window, strides, strict=True), 2):
        if width <= _NARROW:
            y = functools.reduce(xp.add, _slices(xp, y, axis, width, stride))
        else:
            y = xp.sum(_windows(xp, y, axis, width, stride), axis=-1)
    return y / math.prod(window)
