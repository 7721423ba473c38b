"""Shapes, axes and other readings of the same elements."""

from collections.abc import Sequence
from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import BITS, COMPLEX, REAL_PART, signed_twin
from xp_keras._core.errors import error
from xp_keras._core.shapes import as_integer, check_rank, normalize_axes, normalize_axis, shape_of, size_of
from xp_keras._core.typing import Array, Axes, Dim, DType, Namespace, Shape
from xp_keras._functions.standard.manipulation import known_length
from xp_keras._operands.axes import pick
from xp_keras._operands.creation import copy_of, iota
from xp_keras._operands.dtypes import dtype_name, name_of
from xp_keras._operands.lists import as_array
from xp_keras._operands.promotion import cast


@public("a")
def shape(a: Array, *, xp: Namespace) -> Shape:
    """Return the lengths of the axes: integers, and 0-d arrays for those that a trace leaves unknown.

    >>> xp.shape(xp.zeros((2, 3)))
    (2, 3)
    """
    return shape_of(xp, as_array(xp, a))


@public("a")
def ndim(a: Array, *, xp: Namespace) -> int:
    """Return the number of axes.

    >>> xp.ndim(xp.zeros((2, 3)))
    2
    """
    return len(as_array(xp, a).shape)


@public("a")
def size(a: Array, axis: Axes = None, *, xp: Namespace) -> Dim:
    """Return the number of elements, in all or along `axis`.

    >>> xp.size(xp.zeros((2, 3)))
    6
    """
    a = as_array(xp, a)
    return size_of(xp, a, normalize_axes(axis, a.ndim))


@public("a")
def copy(a: Array, *, xp: Namespace) -> Array:
    """Return a copy, through which gradients still flow.

    >>> xp.copy(xp.asarray([1, 2])).tolist()
    [1, 2]
    """
    return copy_of(xp, as_array(xp, a))


@public("a")
def ravel(a: Array, *, xp: Namespace) -> Array:
    """Return the elements in one dimension, row by row.

    >>> xp.ravel(xp.asarray([[1, 2], [3, 4]])).tolist()
    [1, 2, 3, 4]
    """
    return xp.reshape(as_array(xp, a), (-1,))


@public("a")
def swapaxes(a: Array, axis1: int, axis2: int, *, xp: Namespace) -> Array:
    """Exchange two axes.

    >>> xp.swapaxes(xp.asarray([[1, 2]]), 0, 1).tolist()
    [[1], [2]]
    """
    a = as_array(xp, a)
    first, second = normalize_axis(axis1, a.ndim), normalize_axis(axis2, a.ndim)
    order = list(range(a.ndim))
    order[first], order[second] = second, first
    return xp.permute_dims(a, order)


def _raise_rank(xp: Namespace, arrays: Sequence[Array], new_axes: Sequence[tuple[int, ...]]) -> Any:
    """Give each array the `new_axes` listed for its rank."""
    checked = [as_array(xp, x) for x in arrays]
    raised = tuple([xp.expand_dims(x, new_axes[x.ndim]) if x.ndim < len(new_axes) else x for x in checked])
    return raised[0] if len(raised) == 1 else raised


@public(apart="arys")
def atleast_1d(*arys: Array, xp: Namespace) -> Any:
    """Return each array with at least one axis.

    >>> xp.atleast_1d(xp.asarray(5)).tolist()
    [5]
    """
    return _raise_rank(xp, arys, [(0,)])


@public(apart="arys")
def atleast_2d(*arys: Array, xp: Namespace) -> Any:
    """Return each array with at least two axes; a vector becomes a row.

    >>> xp.atleast_2d(xp.asarray([1, 2])).tolist()
    [[1, 2]]
    """
    return _raise_rank(xp, arys, [(0, 1), (0,)])


@public(apart="arys")
def atleast_3d(*arys: Array, xp: Namespace) -> Any:
    """Return each array with at least three axes; a vector gets the shape (1, N, 1).

    >>> xp.atleast_3d(xp.asarray([1, 2])).tolist()
    [[[1], [2]]]
    """
    return _raise_rank(xp, arys, [(0, 1, 2), (0, 2), (2,)])


@public("x")
def atleast_nd(x: Array, /, *, ndim: int, xp: Namespace) -> Array:
    """Return `x` with at least `ndim` axes. The new ones come first.

    >>> xp.atleast_nd(xp.asarray([1, 2]), ndim=3).tolist()
    [[[1, 2]]]
    """
    x, rank = as_array(xp, x), as_integer(ndim, "ndim")
    check_rank(xp, rank)
    return xp.expand_dims(x, tuple(range(rank - x.ndim))) if x.ndim < rank else x


def with_rank(xp: Namespace, x: Array, least: int) -> Array:
    """Return `x` as an array, which must have at least `least` axes."""
    x = as_array(xp, x)
    if x.ndim < least:
        raise error(ValueError, f"the array must have at least {least} dimensions, not {x.ndim}.")
    return x


@public("m")
def fliplr(m: Array, *, xp: Namespace) -> Array:
    """Reverse the order of the columns.

    >>> xp.fliplr(xp.asarray([[1, 2]])).tolist()
    [[2, 1]]
    """
    return xp.flip(with_rank(xp, m, 2), 1)


@public("m")
def flipud(m: Array, *, xp: Namespace) -> Array:
    """Reverse the order of the rows.

    >>> xp.flipud(xp.asarray([[1], [2]])).tolist()
    [[2], [1]]
    """
    return xp.flip(with_rank(xp, m, 1), 0)


@public("m")
def rot90(m: Array, k: int = 1, axes: Sequence[int] = (0, 1), *, xp: Namespace) -> Array:
    """Rotate by `k` quarter turns, from the first of `axes` towards the second.

    >>> xp.rot90(xp.asarray([[1, 2], [3, 4]])).tolist()
    [[2, 4], [1, 3]]
    """
    m, turns = with_rank(xp, m, 2), as_integer(k, "k") % 4
    if len(axes) != 2:
        raise error(ValueError, f"axes must name the two axes of a plane, not {axes}.")
    first, second = normalize_axes(axes, m.ndim)
    flipped = xp.flip(m, [(), (second,), (first, second), (first,)][turns])
    return xp.swapaxes(flipped, first, second) if turns % 2 else flipped


@public("x")
def view(x: Array, dtype: DType = None, *, xp: Namespace) -> Array:
    """Read the same bytes, little end first, as `dtype`. A new width changes the length of the last axis.

    >>> xp.view(xp.asarray([1.0], dtype=xp.float32), xp.uint8).tolist()
    [0, 0, 128, 63]
    """
    x = as_array(xp, x)
    own = name_of(xp, x)
    name = own if dtype is None else dtype_name(xp, dtype)
    if xp._backend.dtypes.enabled(name) != name:
        raise error(TypeError, f"{name} is not available in 32-bit mode. Enable x64.")
    if name == own:
        return xp.reshape(x, shape_of(xp, x))
    if BITS[name] != BITS[own] and (x.ndim == 0 or known_length(x, -1) * BITS[own] % BITS[name]):
        raise error(ValueError, f"the last axis of shape {tuple(x.shape)} does not hold a whole number of {name}.")
    if x.ndim == 0:
        return pick(xp, xp.view(xp.reshape(x, (1,)), name), 0, 0)
    length = x.shape[-1] if BITS[name] == BITS[own] else x.shape[-1] * BITS[own] // BITS[name]
    return prims.reinterpret(xp, x, dtype=xp._backend.dtypes.by_name[name], length=length)


@prims.reinterpret.generic_body
def _reinterpret(x: Array, *, dtype: DType, length: Dim, xp: Namespace) -> Array:
    """Read the bytes of `x`, which has axes, as another dtype. Its last axis gets this `length`."""
    own, name = name_of(xp, x), dtype_name(xp, dtype)
    if own in COMPLEX:
        return xp.view(_merge_last(xp, xp.stack([xp.real(x), xp.imag(x)], axis=-1)), name)
    if name in COMPLEX:
        pairs = _split_last(xp, xp.view(x, REAL_PART[name]), 2)
        return prims.complex(xp, pick(xp, pairs, -1, 0), pick(xp, pairs, -1, 1))
    words = _rewidth(xp, _same_width(xp, x, signed_twin(own)), signed_twin(name))
    return _same_width(xp, words, name)


def _same_width(xp: Namespace, x: Array, name: str) -> Array:
    dtype = xp._backend.dtypes.by_name[name]
    return cast(xp, x, dtype) if xp.bool in (x.dtype, dtype) or x.dtype == dtype else prims.bitcast(xp, x, dtype=dtype)


def _merge_last(xp: Namespace, x: Array) -> Array:
    *leading, groups, width = shape_of(xp, x)
    return xp.reshape(x, (*leading, groups * width))


def _split_last(xp: Namespace, x: Array, width: int) -> Array:
    *leading, length = shape_of(xp, x)
    return xp.reshape(x, (*leading, length // width, width))


def _rewidth(xp: Namespace, words: Array, name: str) -> Array:
    """Split signed integers into narrower ones, or join them into wider ones."""
    old, new, dtype = BITS[name_of(xp, words)], BITS[name], xp._backend.dtypes.by_name[name]
    if old > new:
        shifts = cast(xp, iota(xp, old // new, words) * new, words.dtype)
        return _merge_last(xp, cast(xp, xp.bitwise_right_shift(xp.expand_dims(words, -1), shifts), dtype))
    if old < new:
        parts = xp.bitwise_and(cast(xp, _split_last(xp, words, new // old), dtype), 2**old - 1)
        return xp.sum(
            xp.bitwise_left_shift(parts, cast(xp, iota(xp, new // old, words) * old, dtype)), axis=-1, dtype=dtype
        )
    return words
