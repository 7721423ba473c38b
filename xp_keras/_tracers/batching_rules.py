"""How each primitive runs on a batch. One that has no rule here is mapped through its generic body.

A rule takes the namespace, the primitive, the batch's size, whether each operand has the batch as a new first axis, and
the primitive's arguments. Its results have that axis.
"""

from collections.abc import Sequence
from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.shapes import length_of, replace_at, shape_of, size_of
from xp_keras._core.typing import Array, Dim, Kernel, Namespace
from xp_keras._operands.axes import EVERYTHING, along, flatten
from xp_keras._operands.creation import iota
from xp_keras._primitives.primitive import PRIMITIVES, Primitive, Trait

_Flags = Sequence[bool]


def with_batch(xp: Namespace, x: Array, size: Dim) -> Array:
    return prims.broadcast_to(xp, x, shape=(size, *shape_of(xp, x)))


def _all_batched(xp: Namespace, size: Dim, batched: _Flags, operands: Sequence[Array]) -> list[Array]:
    return [x if has else with_batch(xp, x, size) for x, has in zip(operands, batched, strict=True)]


def _broadcasting(xp: Namespace, op: Primitive, size: Dim, batched: _Flags, *operands: Array, **parameters: Any) -> Any:
    rank = max([x.ndim + (not has) for x, has in zip(operands, batched, strict=True)])
    aligned = [
        xp.expand_dims(x, tuple(range(1, 1 + rank - x.ndim))) if has and x.ndim < rank else x
        for x, has in zip(operands, batched, strict=True)
    ]
    return op(xp, *aligned, **parameters)


#: What becomes of a parameter that speaks of axes.
_SHIFTED: dict[str, Kernel] = {
    "axis": lambda axis, size: axis + 1,
    "axes": lambda axes, size: tuple([axis + 1 for axis in axes]),
    "shape": lambda shape, size: (size, *shape),
    "key": lambda key, size: (EVERYTHING, *key),
    "counts": lambda counts, size: (1, *counts),
    "widths": lambda widths, size: ((0, 0), *widths),
}


def _shifting(xp: Namespace, op: Primitive, size: Dim, batched: _Flags, *operands: Array, **parameters: Any) -> Any:
    shifted = {name: _SHIFTED[name](value, size) if name in _SHIFTED else value for name, value in parameters.items()}
    return op(xp, *_all_batched(xp, size, batched, operands), **shifted)


def _permute_dims(xp: Namespace, op: Primitive, size: Dim, batched: _Flags, x: Array, *, axes: Any) -> Array:
    return op(xp, x, axes=(0, *[axis + 1 for axis in axes]))


def _broadcast_to(xp: Namespace, op: Primitive, size: Dim, batched: _Flags, x: Array, *, shape: Any) -> Array:
    return op(xp, xp.expand_dims(x, tuple(range(1, len(shape) - x.ndim + 2))), shape=(size, *shape))


def _matmul(xp: Namespace, op: Primitive, size: Dim, batched: _Flags, a: Array, b: Array) -> Array:
    if batched[1] or b.ndim > 2:
        return _broadcasting(xp, op, size, batched, a, b)
    # One product of matrices is many times as fast as a stack of products of vectors.
    *leading, inner = shape_of(xp, a)
    product = op(xp, xp.reshape(a, (size_of(xp, a, range(a.ndim - 1)), inner)), b)
    return xp.reshape(product, (*leading, length_of(xp, b, 1)))


def _merged(xp: Namespace, x: Array, axis: int = 0) -> Array:
    """Make one axis of `axis` and the next."""
    shape = shape_of(xp, x)
    return xp.reshape(x, (*shape[:axis], size_of(xp, x, (axis, axis + 1)), *shape[axis + 2 :]))


def _in_all_rows(xp: Namespace, indices: Array, size: Dim, length: Dim) -> Array:
    """Return indices into one row as those into all rows of this length, end to end."""
    with xp._backend.tracing.index_arithmetic():
        return along(xp, iota(xp, size, indices) * length, 0, 2) + indices


def _take(xp: Namespace, op: Primitive, size: Dim, batched: _Flags, x: Array, indices: Array, *, axis: int) -> Array:
    if not batched[1]:
        return op(xp, x, indices, axis=axis + 1)
    shape, positions = shape_of(xp, x), indices
    if batched[0]:
        positions = _in_all_rows(xp, positions, size, shape[axis + 1])
        shape, x = shape[1:], _merged(xp, xp.moveaxis(x, 0, axis), axis)
    taken = xp.reshape(op(xp, x, flatten(xp, positions), axis=axis), replace_at(shape, axis, *shape_of(xp, indices)))
    return xp.moveaxis(taken, axis, 0)


def _scatter(xp: Namespace, op: Primitive, size: Dim, batched: _Flags, *operands: Array) -> Array:
    x, updates = _all_batched(xp, size, batched[:2], operands[:2])
    positions = flatten(xp, _in_all_rows(xp, operands[2], size, length_of(xp, x, 1)))
    return xp.reshape(op(xp, _merged(xp, x), _merged(xp, updates), positions), shape_of(xp, x))


def _searchsorted(
    xp: Namespace, op: Primitive, size: Dim, batched: _Flags, ordered: Array, values: Array, *, side: str
) -> Any:
    if batched[0]:
        return NotImplemented
    return xp.reshape(op(xp, ordered, flatten(xp, values), side=side), shape_of(xp, values))


def _spatial(
    xp: Namespace, op: Primitive, size: Dim, batched: _Flags, x: Array, *others: Array, **parameters: Any
) -> Any:
    if any(batched[1:]):
        return NotImplemented
    y = op(xp, _merged(xp, x), *others, **parameters)
    return xp.reshape(y, (*shape_of(xp, x)[:2], *shape_of(xp, y)[1:]))


def _for(trait: Trait, rule: Kernel) -> dict[Any, Kernel]:
    return {primitive: rule for primitive in PRIMITIVES.values() if primitive.traits & trait}


BATCHING_RULES: dict[Any, Kernel] = {
    **_for(Trait.ELEMENTWISE, _broadcasting),
    **_for(Trait.BATCHES_BY_SHIFTING, _shifting),
    **_for(Trait.SCATTERS, _scatter),
    **{each: _spatial for each in PRIMITIVES.values() if each.family == "spatial"},
    prims.permute_dims: _permute_dims,
    prims.broadcast_to: _broadcast_to,
    prims.matmul: _matmul,
    prims.take: _take,
    prims.searchsorted: _searchsorted,
}
