"""Elementwise work that is costly: on as few elements as their values allow, and in bounded memory."""

import math
from collections.abc import Callable, Sequence

from xp_keras import _primitives as prims
from xp_keras._core.transformations import Arrays
from xp_keras._core.typing import Array, Namespace, Shape
from xp_keras._operands.axes import cut, flatten
from xp_keras._operands.checks import can_check

_Function = Callable[..., Array]
_WORTH_PARTING = 256


def is_needed(xp: Namespace, mask: Array) -> bool:
    """Whether a mask may hold anywhere."""
    return not can_check(xp, mask) or bool(xp.any(mask))


def where_needed(xp: Namespace, mask: Array, compute: Callable[[], Array], others: Array) -> Array:
    return xp.where(mask, compute(), others) if is_needed(xp, mask) else others


def by_cases(
    xp: Namespace, mask: Array, first: _Function, second: _Function, arrays: Arrays, *samples: Sequence[float | None]
) -> Array:
    """Return `first(*arrays)` where the mask holds, and else `second(*arrays)`.

    In place of the other's elements, each function may get its `samples`, so that no gradient meets a NaN.
    """
    if can_check(xp, mask) and (xp.all(mask) or not xp.any(mask)):
        return (first if xp.any(mask) else second)(*arrays)
    if not _are_at_hand(xp, [mask, *arrays]) or math.prod(mask.shape) < _WORTH_PARTING:
        chosen, others = (
            [x if y is None else xp.where(own, x, y) for x, y in zip(arrays, each, strict=True)]
            for own, each in zip((mask, ~mask), samples, strict=True)
        )
        return xp.where(mask, first(*chosen), second(*others))
    shape = xp.broadcast_shapes(*[x.shape for x in arrays])
    flat, *vectors = as_vectors(xp, shape, [mask, *arrays])
    places = [prims.flatnonzero(xp, each) for each in (flat, ~flat)]
    parts = [
        function(*[prims.take(xp, x, own, axis=0) if x.ndim else x for x in vectors])
        for function, own in zip((first, second), places, strict=True)
    ]
    joined = xp.concat(parts)
    return xp.reshape(prims.scatter(xp, xp.zeros_like(joined), joined, xp.concat(places)), shape)


def _are_at_hand(xp: Namespace, arrays: Arrays) -> bool:
    return all([can_check(xp, x) for x in arrays]) and not xp._backend.transformations.is_compiling()


def as_vectors(xp: Namespace, shape: Shape, arrays: Arrays) -> list[Array]:
    """Broadcast and flatten those that are not 0-d."""
    return [flatten(xp, xp.broadcast_to(x, shape)) if x.ndim else x for x in arrays]


def in_blocks(xp: Namespace, function: _Function, *arrays: Array, width: int = 16) -> Array:
    """Apply an elementwise function to a block at a time. Its temporaries have `width` numbers for each element."""
    if not _are_at_hand(xp, arrays):
        return function(*arrays)
    shape: Shape = xp.broadcast_shapes(*[x.shape for x in arrays])
    block = xp._backend.arrays.block // width
    if math.prod(shape) <= block:
        return function(*arrays)
    vectors, starts = as_vectors(xp, shape, arrays), range(0, math.prod(shape), block)
    parts = [function(*[cut(xp, x, 0, start, start + block) if x.ndim else x for x in vectors]) for start in starts]
    return xp.reshape(xp.concat(parts), shape)
