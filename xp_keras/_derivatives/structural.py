"""The derivatives of the primitives that move, reduce, multiply or transform."""

import functools
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from xp_keras import _primitives as prims
from xp_keras._core.shapes import is_empty, is_known, length_of, other_axes, replace_at, shape_of, size_of
from xp_keras._core.typing import Array, Dim, Kernel, Namespace, Shape
from xp_keras._derivatives.elementwise import unbroadcast
from xp_keras._operands.axes import EVERYTHING, along, cut, flatten, fold_to_last, pick
from xp_keras._operands.creation import filled, iota, length_as
from xp_keras._operands.dtypes import index_dtype
from xp_keras._operands.lists import array_beside
from xp_keras._operands.promotion import cast

_Axes = tuple[int, ...]
_Wanted = Sequence[bool]
_INVERSE_NORM = {"backward": "forward", "ortho": "ortho", "forward": "backward"}


#: A part of an axis is thin if the axis is at least this many times as long.
THIN = 8


class Rows(NamedTuple):
    """A cotangent that is zero but for a range of one axis, which is `length` long."""

    axis: int
    length: int
    start: int
    stop: int
    values: Array


def joined_rows(xp: Namespace, terms: Sequence[Rows]) -> Array:
    """Return the sum of such cotangents."""
    by_axis: dict[tuple[int, int], dict[tuple[int, int], Array]] = {}
    for axis, length, start, stop, values in terms:
        found = by_axis.setdefault((axis, length), {})
        found[start, stop] = found[start, stop] + values if (start, stop) in found else values
    return functools.reduce(xp.add, [_joined(xp, found, *key) for key, found in by_axis.items()])


def _joined(xp: Namespace, found: dict[tuple[int, int], Array], axis: int, length: int) -> Array:
    spans, like = sorted(found), next(iter(found.values()))
    if any([later[0] < earlier[1] for earlier, later in pairwise(spans)]):
        positions = array_beside(xp, [each for span in spans for each in range(*span)], like, index_dtype(xp))
        return _spread(xp, prims.concat(xp, *[found[span] for span in spans], axis=axis), positions, axis, length)
    parts, reached, shape = [], 0, shape_of(xp, like)
    for start, stop in (*spans, (length, length)):
        parts += [filled(xp, replace_at(shape, axis, start - reached), 0, like)] if start > reached else []
        parts += [found[start, stop]] if stop > start else []
        reached = stop
    return prims.concat(xp, *parts, axis=axis)


def _of_one(rule: Callable[..., Array]) -> Kernel:
    """`rule` takes the namespace, the cotangent, the first operand and the result, and then the other arguments."""
    return lambda xp, wanted, g, y, x, *others, **parameters: (rule(xp, g, x, y, *others, **parameters),)


def _reshaped_like(xp: Namespace, g: Array, x: Array) -> Array:
    return prims.reshape(xp, g, shape=shape_of(xp, x))


def _inverse(axes: Sequence[int]) -> _Axes:
    return tuple(sorted(range(len(axes)), key=axes.__getitem__))


def _spread(xp: Namespace, g: Array, indices: Array, axis: int, length: Dim) -> Array:
    """Add up the slices of `g` at `indices`, along an axis of this length."""
    rows = xp.moveaxis(g, axis, 0)
    zeros = filled(xp, (length, *shape_of(xp, rows)[1:]), 0, g)
    return xp.moveaxis(_scattered(xp, zeros, rows, indices), 0, axis)


def _scattered(xp: Namespace, zeros: Array, updates: Array, indices: Array) -> Array:
    wide = xp.result_type(zeros.dtype, xp.float32)
    return cast(xp, prims.scatter_add(xp, cast(xp, zeros, wide), cast(xp, updates, wide), indices), zeros.dtype)


def _by_positions(xp: Namespace, g: Array, x: Array, move: Callable[[Array], Array]) -> Array:
    """Send the cotangent back to where a step that only picks elements found them."""
    size = size_of(xp, x)
    with xp._backend.tracing.index_arithmetic():
        positions = flatten(xp, move(_reshaped_like(xp, iota(xp, size, x), x)))
    return _reshaped_like(xp, _scattered(xp, filled(xp, (size,), 0, g), flatten(xp, g), positions), x)


def _slice(xp: Namespace, g: Array, x: Array, y: Array, *, key: tuple[Any, ...]) -> Any:
    shape = x.shape
    if is_empty(y):
        return None
    is_fixed = is_known(*[bound for entry in key for bound in _bounds(entry)])
    cuts = [axis for axis, entry in enumerate(key) if is_fixed and entry not in (EVERYTHING, slice(0, shape[axis], 1))]
    if not (is_fixed and is_known(*[shape[axis] for axis in cuts])):
        return _by_positions(xp, g, x, lambda positions: prims.slice(xp, positions, key=key))
    g = xp.expand_dims(g, tuple([axis for axis in cuts if type(key[axis]) is int]))
    ranges = {axis: picked_by(key[axis], shape[axis]) for axis in cuts}
    thin = [axis for axis in cuts if len(ranges[axis]) == 1 or is_thin(ranges[axis], shape[axis])]
    sparse = min(thin, key=lambda axis: len(ranges[axis]) / shape[axis], default=None)
    for axis in [axis for axis in cuts if axis != sparse]:
        picked = ranges[axis]
        if picked.step > 1 and len(picked) > 1:
            g = _spread(xp, g, iota(xp, len(picked), g) * picked.step + picked.start, axis, shape[axis])
        else:
            g = _padded(xp, g, axis, picked[0], shape[axis] - picked[-1] - 1)
    return g if sparse is None else Rows(sparse, shape[sparse], ranges[sparse][0], ranges[sparse][-1] + 1, g)


def picked_by(entry: int | slice, length: int) -> range:
    """Return the positions that a basic index picks along an axis."""
    picked = range(length)[entry]
    return range(picked, picked + 1) if isinstance(picked, int) else picked


def is_thin(picked: range, length: int) -> bool:
    return picked.step == 1 and 0 < len(picked) * THIN <= length


def _bounds(entry: Any) -> list[Any]:
    return [bound for bound in (entry.start, entry.stop) if bound is not None] if type(entry) is slice else []


def _padded(xp: Namespace, x: Array, axis: int, before: int, after: int) -> Array:
    first, last = (
        [filled(xp, replace_at(shape_of(xp, x), axis, count), 0, x)] * (count > 0) for count in (before, after)
    )
    return prims.concat(xp, *first, x, *last, axis=axis)


def _concat(xp: Namespace, wanted: _Wanted, g: Array, y: Array, *arrays: Array, axis: int) -> list[Array]:
    found, start = [], 0
    for x, is_wanted in zip(arrays, wanted, strict=True):
        stop = start + length_of(xp, x, axis)
        found.append(cut(xp, g, axis, start, stop) if is_wanted else None)
        start = stop
    return found


def _stack(xp: Namespace, wanted: _Wanted, g: Array, y: Array, *arrays: Array, axis: int) -> list[Array]:
    return [pick(xp, g, axis, place) if is_wanted else None for place, is_wanted in enumerate(wanted)]


def _scatter(xp: Namespace, wanted: _Wanted, g: Array, y: Array, x: Array, updates: Array, indices: Array) -> Any:
    turns = iota(xp, length_of(xp, indices, 0), x)
    last = prims.scatter(xp, filled(xp, shape_of(xp, x), -1, turns), turns, indices)
    stays = prims.take(xp, last, indices, axis=0) == turns
    return xp.where(last < 0, g, 0), xp.where(stays, prims.take(xp, g, indices, axis=0), 0)


def _scatter_add(xp: Namespace, wanted: _Wanted, g: Array, y: Array, x: Array, updates: Array, indices: Array) -> Any:
    return g, prims.take(xp, g, indices, axis=0) if wanted[1] else None


def _scatter_extreme(
    xp: Namespace, wanted: _Wanted, g: Array, y: Array, x: Array, updates: Array, indices: Array
) -> Any:
    stays, wins = x == y, updates == prims.take(xp, y, indices, axis=0)
    share = g / _scattered(xp, cast(xp, stays, g.dtype), cast(xp, wins, g.dtype), indices)
    return xp.where(stays, share, 0), xp.where(wins, prims.take(xp, share, indices, axis=0), 0)


def _kept(xp: Namespace, g: Array, axes: _Axes, keepdims: bool) -> Array:
    """Return the result of a reduction in a shape that broadcasts to its operand's."""
    return g if keepdims or max(axes) < len(axes) else xp.expand_dims(g, axes)


def _sum(xp: Namespace, g: Array, x: Array, y: Array, *, axes: _Axes, keepdims: bool) -> Array:
    return prims.broadcast_to(xp, _kept(xp, g, axes, keepdims), shape=shape_of(xp, x))


def _mean(xp: Namespace, g: Array, x: Array, y: Array, *, axes: _Axes, keepdims: bool) -> Array:
    return _sum(xp, g / length_as(xp, size_of(xp, x, axes), g), x, y, axes=axes, keepdims=keepdims)


def _extreme(xp: Namespace, g: Array, x: Array, y: Array, *, axes: _Axes, keepdims: bool) -> Array:
    hits = cast(xp, x == _kept(xp, y, axes, keepdims), g.dtype)
    return hits * (_kept(xp, g, axes, keepdims) / xp.sum(hits, axis=axes, keepdims=True))


def _prod(xp: Namespace, g: Array, x: Array, y: Array, *, axes: _Axes, keepdims: bool) -> Array:
    """Multiply the others without dividing, which holds at zeros too."""

    def of_earlier(rows: Array) -> Array:
        return cut(xp, xp.cumulative_prod(rows, axis=-1, include_initial=True), -1, 0, -1)

    rows, order, shape = fold_to_last(xp, x, axes), (*other_axes(axes, x.ndim), *axes), shape_of(xp, x)
    others = of_earlier(rows) * xp.flip(of_earlier(xp.flip(rows, axis=-1)), axis=-1)
    others = xp.reshape(others, tuple([shape[axis] for axis in order]))
    return xp.permute_dims(others, _inverse(order)) * _kept(xp, g, axes, keepdims)


def _cumulative_sum(xp: Namespace, g: Array, x: Array, y: Array, *, axis: int) -> Array:
    return prims.flip(xp, prims.cumulative_sum(xp, prims.flip(xp, g, axes=(axis,)), axis=axis), axes=(axis,))


def _matmul(xp: Namespace, wanted: _Wanted, g: Array, y: Array, a: Array, b: Array) -> tuple[Array, Array]:
    by_a = unbroadcast(xp, prims.matmul(xp, g, xp.matrix_transpose(b)), a, y, 2) if wanted[0] else None
    if not wanted[1]:
        return by_a, None
    if b.ndim == 2 < a.ndim:
        # One product, where a stack of them would have to be added up.
        a, g = (xp.reshape(x, (size_of(xp, x, range(x.ndim - 1)), length_of(xp, x, -1))) for x in (a, g))
        return by_a, prims.matmul(xp, xp.matrix_transpose(a), g)
    return by_a, unbroadcast(xp, prims.matmul(xp, xp.matrix_transpose(a), g), b, y, 2)


def _rfft(xp: Namespace, g: Array, x: Array, y: Array, *, axis: int, norm: str) -> Array:
    whole = _padded(xp, g, axis, 0, x.shape[axis] - g.shape[axis])
    return xp.real(prims.fftn(xp, whole, axes=(axis,), norm=norm))


def _irfft(xp: Namespace, g: Array, x: Array, y: Array, *, n: int, axis: int, norm: str) -> Array:
    # Each frequency stands for two, except the first and, for an even length, the last.
    twice = iota(xp, n // 2 + 1, g) * 2
    weights = cast(xp, (twice != 0) & (twice != n), g.dtype) + 1
    return xp.conj(prims.rfft(xp, g, axis=axis, norm=_INVERSE_NORM[norm])) * along(xp, weights, axis, g.ndim)


def _broadcast_to(xp: Namespace, g: Array, x: Array, y: Array, *, shape: Shape) -> Array:
    return unbroadcast(xp, g, x, y)


_OF_ONE: dict[Any, Callable[..., Array]] = {
    prims.reshape: lambda xp, g, x, y, shape: _reshaped_like(xp, g, x),
    prims.broadcast_to: _broadcast_to,
    prims.permute_dims: lambda xp, g, x, y, axes: prims.permute_dims(xp, g, axes=_inverse(axes)),
    prims.flip: lambda xp, g, x, y, axes: prims.flip(xp, g, axes=axes),
    prims.triangle: lambda xp, g, x, y, **parameters: prims.triangle(xp, g, **parameters),
    prims.slice: _slice,
    prims.take: lambda xp, g, x, y, indices, axis: _spread(xp, g, indices, axis, length_of(xp, x, axis)),
    prims.take_along_axis: lambda xp, g, x, y, indices, axis: _by_positions(
        xp, g, x, lambda positions: prims.take_along_axis(xp, positions, indices, axis=axis)
    ),
    prims.sum: _sum,
    prims.mean: _mean,
    prims.prod: _prod,
    prims.max: _extreme,
    prims.min: _extreme,
    prims.cumulative_sum: _cumulative_sum,
    prims.fftn: lambda xp, g, x, y, **parameters: prims.fftn(xp, g, **parameters),
    prims.ifftn: lambda xp, g, x, y, **parameters: prims.ifftn(xp, g, **parameters),
    prims.rfft: _rfft,
    prims.irfft: _irfft,
}

PULL_BACKS: dict[Any, Kernel] = {
    **{primitive: _of_one(rule) for primitive, rule in _OF_ONE.items()},
    prims.concat: _concat,
    prims.stack: _stack,
    prims.scatter: _scatter,
    prims.scatter_add: _scatter_add,
    prims.scatter_max: _scatter_extreme,
    prims.scatter_min: _scatter_extreme,
    prims.matmul: _matmul,
}
