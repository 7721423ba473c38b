"""Elementwise work that is costly: on as few elements as their values allow, and in bounded memory."""

import math
from collections.abc import Callable

from xp_keras import _primitives as prims
from xp_keras._core.shapes import is_known
from xp_keras._core.transformations import Arrays
from xp_keras._core.typing import Array, Namespace
from xp_keras._operands.axes import cut, flatten
from xp_keras._operands.checks import can_check

_Function = Callable[..., Array]


def is_needed(xp: Namespace, mask: Array) -> bool:
    """Whether a mask may hold anywhere."""
    return not can_check(xp, mask) or bool(xp.any(mask))


def where_needed(xp: Namespace, mask: Array, compute: Callable[[], Array], others: Array) -> Array:
    return xp.where(mask, compute(), others) if is_needed(xp, mask) else others


def by_cases(
    xp: Namespace, mask: Array, first: _Function, second: _Function, arrays: Arrays, *samples: Arrays
) -> Array:
    """Return `first(*arrays)` where the mask holds, and else `second(*arrays)`. The mask has the shape of the result.

    In place of the other's elements, each function gets its `samples`, so that no gradient meets a NaN.
    """
    if not can_check(xp, mask):
        chosen, others = (
            [xp.where(own, x, y) for x, y in zip(arrays, each, strict=True)]
            for own, each in zip((mask, ~mask), samples, strict=True)
        )
        return xp.where(mask, first(*chosen), second(*others))
    if xp.all(mask) or not xp.any(mask):
        return (first if xp.any(mask) else second)(*arrays)
    flat, vectors = flatten(xp, mask), _as_vectors(xp, arrays, mask.shape)
    places = [prims.flatnonzero(xp, each) for each in (flat, ~flat)]
    parts = [
        function(*[prims.take(xp, x, own, axis=0) if x.ndim else x for x in vectors])
        for function, own in zip((first, second), places, strict=True)
    ]
    order = xp.concat(places)
    return xp.reshape(
        prims.scatter(xp, xp.zeros_like(order, dtype=parts[0].dtype), xp.concat(parts), order), mask.shape
    )


def _as_vectors(xp: Namespace, arrays: Arrays, shape: tuple[int, ...]) -> list[Array]:
    return [flatten(xp, xp.broadcast_to(x, shape)) if x.ndim else x for x in arrays]


def in_blocks(xp: Namespace, function: _Function, *arrays: Array) -> Array:
    """Apply an elementwise function to a block at a time, unless a compiler is at work."""
    if not all([is_known(*x.shape) and can_check(xp, x) for x in arrays]) or xp._backend.transformations.is_compiling():
        return function(*arrays)
    shape, block = xp.broadcast_shapes(*[x.shape for x in arrays]), xp._backend.arrays.block
    if math.prod(shape) <= block:
        return function(*arrays)
    vectors = _as_vectors(xp, arrays, shape)
    starts = range(0, math.prod(shape), block)
    parts = [function(*[cut(xp, x, 0, start, start + block) if x.ndim else x for x in vectors]) for start in starts]
    return xp.reshape(xp.concat(parts), shape)
