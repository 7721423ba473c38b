"""Partial sorts, and sorts by several keys."""

from collections.abc import Sequence
from typing import Any

from xp_keras._core.dtypes import ALL
from xp_keras._core.errors import check_choice, error
from xp_keras._core.helpers import array_likes, array_of, flatten
from xp_keras._core.operands import index_dtype, operand
from xp_keras._core.primitives import derivation, run
from xp_keras._core.shapes import as_integers, lengths_differ, normalize_axis
from xp_keras._core.typing import Array, Namespace
from xp_keras._standard.sorting import order_by_keys


def _select(xp: Namespace, primitive: str, a: Array, kth: Any, axis: int | None, kind: str) -> Array:
    check_choice("kind", kind, ("introselect",))
    a = array_of(xp, a)
    a, axis = (flatten(xp, a), 0) if axis is None else (a, normalize_axis(axis, a.ndim))
    ranks, length = as_integers(kth, "kth"), a.shape[axis]
    if 0 in a.shape or not ranks:
        return xp.sort(a, axis) if primitive == "partition" else xp.argsort(a, axis)
    if length is not None and not all(-length <= rank < length for rank in ranks):
        raise error(ValueError, f"kth={kth} is out of bounds for an axis of length {length}.")
    return run(xp, primitive, a, ranks=ranks, axis=axis)


def partition(
    a: Array, kth: int | Sequence[int], axis: int | None = -1, kind: str = "introselect", *, xp: Namespace
) -> Array:
    """Put the `kth` element where a sort would, with none greater before it and none less after.

    >>> xp.partition(xp.asarray([7, 1, 5, 3]), 1)[1].item()
    3
    """
    return _select(xp, "partition", a, kth, axis, kind)


def argpartition(
    a: Array, kth: int | Sequence[int], axis: int | None = -1, kind: str = "introselect", *, xp: Namespace
) -> Array:
    """Return the indices that `partition` the array.

    >>> xp.argpartition(xp.asarray([7, 1, 5, 3]), 1)[1].item()
    3
    """
    return _select(xp, "argpartition", a, kth, axis, kind)


@derivation(ALL)
def _partition(x: Array, *, ranks: tuple[int, ...], axis: int, xp: Namespace) -> Array:
    return xp.sort(x, axis, stable=False)


@derivation(ALL, keeps_dtype=False)
def _argpartition(x: Array, *, ranks: tuple[int, ...], axis: int, xp: Namespace) -> Array:
    return xp.argsort(x, axis)


def lexsort(keys: Sequence[Array] | Array, axis: int = -1, *, xp: Namespace) -> Array:
    """Return the indices that sort by the last key, then by the one before it, and so on.

    >>> xp.lexsort((xp.asarray([2, 1, 0]), xp.asarray([0, 0, 1]))).tolist()
    [1, 0, 2]
    """
    if not isinstance(keys, (list, tuple)):
        keys = xp.unstack(keys) if operand(xp, keys).ndim else ()
    columns = [operand(xp, key) for key in array_likes(xp, *keys)]
    if not columns:
        raise error(TypeError, "it takes a sequence of at least one key.")
    if any(lengths_differ(key.shape, columns[0].shape) for key in columns):
        raise error(ValueError, "all keys must have the same shape.")
    if columns[0].ndim == 0:
        normalize_axis(axis, 1)
        return xp.zeros_like(columns[0], dtype=index_dtype(xp))
    return order_by_keys(xp, columns, normalize_axis(axis, columns[0].ndim))
