"""Partial sorts, and sorts by several keys."""

from collections.abc import Sequence
from typing import Any, Literal

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import ORDERED
from xp_keras._core.errors import check_choice, error
from xp_keras._core.results import TopKResult
from xp_keras._core.shapes import (
    as_integers,
    as_open_length,
    is_empty,
    is_known,
    length_of,
    normalize_axis,
    replace_at,
    shape_of,
    size_of,
)
from xp_keras._core.typing import Array, Namespace
from xp_keras._functions.standard.promotion import order_booleans
from xp_keras._functions.standard.sorting import order_by_keys
from xp_keras._operands.axes import cut, flatten
from xp_keras._operands.checks import checked_shape, is_shorter, lengths_clash, refuse_if
from xp_keras._operands.creation import filled
from xp_keras._operands.dtypes import index_dtype, require_dtype
from xp_keras._operands.lists import as_array, lists_to_arrays
from xp_keras._operands.promotion import operand
from xp_keras._primitives.primitive import Primitive


def _select(xp: Namespace, primitive: Primitive, a: Array, kth: Any, axis: int | None, kind: str) -> Array:
    check_choice("kind", kind, ("introselect",))
    a = as_array(xp, a)
    a, axis = (flatten(xp, a), 0) if axis is None else (a, normalize_axis(axis, a.ndim))
    ranks, length = as_integers(kth, "kth"), checked_shape(xp, a)[axis]
    if 0 in a.shape or not ranks:
        return xp.sort(a, axis) if primitive is prims.partition else xp.argsort(a, axis)
    is_short = is_shorter(xp, length, max(max(ranks) + 1, -min(ranks)))
    is_short = is_short if isinstance(is_short, bool) else is_short & (size_of(xp, a) != 0)
    refuse_if(xp, is_short, ValueError, f"kth={kth} is out of bounds for an axis of length {a.shape[axis]}.")
    return primitive(xp, a, ranks=ranks, axis=axis)


@public("a")
def partition(
    a: Array, kth: int | Sequence[int], axis: int | None = -1, kind: str = "introselect", *, xp: Namespace
) -> Array:
    """Put the `kth` element where a sort would, with none greater before it and none less after.

    >>> xp.partition(xp.asarray([7, 1, 5, 3]), 1)[1].item()
    3
    """
    return _select(xp, prims.partition, a, kth, axis, kind)


@public("a")
def argpartition(
    a: Array, kth: int | Sequence[int], axis: int | None = -1, kind: str = "introselect", *, xp: Namespace
) -> Array:
    """Return the indices that `partition` the array.

    >>> xp.argpartition(xp.asarray([7, 1, 5, 3]), 1)[1].item()
    3
    """
    return _select(xp, prims.argpartition, a, kth, axis, kind)


@prims.partition.generic_body
def _partition(x: Array, *, ranks: tuple[int, ...], axis: int, xp: Namespace) -> Array:
    return xp.sort(x, axis, stable=False)


@prims.argpartition.generic_body
def _argpartition(x: Array, *, ranks: tuple[int, ...], axis: int, xp: Namespace) -> Array:
    return xp.argsort(x, axis)


@public("x")
def top_k(
    x: Array, k: int, axis: int | None = -1, mode: Literal["largest", "smallest"] = "largest", *, xp: Namespace
) -> TopKResult:
    """Return the `k` largest or smallest elements along `axis`, the most extreme first, and their indices.

    As in `sort`, NaN is the greatest value and the two zeros are equal. Of equal elements, the earlier comes first.

    >>> [part.tolist() for part in xp.top_k(xp.asarray([5, 9, 1, 9]), 3)]
    [[9, 9, 5], [1, 3, 0]]
    """
    check_choice("mode", mode, ("largest", "smallest"))
    x, k = as_array(xp, x), as_open_length(xp, k, "k")
    require_dtype(xp, x, ORDERED, "it takes real arrays")
    x, axis = (flatten(xp, x), 0) if axis is None else (x, normalize_axis(axis, x.ndim))
    length, last, k = length_of(xp, x, axis), x.ndim - 1, int(k) if is_known(k) else k
    for is_wrong in (k < 0, not xp._backend.tracing.is_symbolic(length) and k > length):
        refuse_if(
            xp, is_wrong, ValueError, f"k must be between 0 and the length of the axis, {x.shape[axis]}, not {k}."
        )
    if (is_known(k) and k == 0) or is_empty(x):
        shape = replace_at(shape_of(xp, x), axis, k)
        return TopKResult(filled(xp, shape, 0, x), filled(xp, shape, 0, x, index_dtype(xp)))
    rows = order_booleans(xp, x if axis == last else xp.moveaxis(x, axis, last))
    options: dict[str, Any] = {"k": k, "largest": mode == "largest"}
    indices = prims.top_positions(xp, rows, **options) if is_known(k) else _top_positions(rows, **options, xp=xp)
    indices = indices if axis == last else xp.moveaxis(indices, last, axis)
    return TopKResult((prims.take_along_axis if last else prims.take)(xp, x, indices, axis=axis), indices)


@prims.top_positions.generic_body
def _top_positions(x: Array, *, k: int, largest: bool, xp: Namespace) -> Array:
    return cut(xp, xp.argsort(x, descending=largest), -1, 0, k)


@public(apart="keys")
def lexsort(keys: Sequence[Array] | Array, axis: int = -1, *, xp: Namespace) -> Array:
    """Return the indices that sort by the last key, then by the one before it, and so on.

    >>> xp.lexsort((xp.asarray([2, 1, 0]), xp.asarray([0, 0, 1]))).tolist()
    [1, 0, 2]
    """
    if not isinstance(keys, (list, tuple)):
        keys = xp.unstack(keys) if operand(xp, keys).ndim else ()
    columns = [operand(xp, key) for key in lists_to_arrays(xp, *keys)]
    if not columns:
        raise error(TypeError, "it takes a sequence of at least one key.")
    if any(lengths_clash(xp, checked_shape(xp, key), checked_shape(xp, columns[0])) for key in columns):
        raise error(ValueError, "all keys must have the same shape.")
    if columns[0].ndim == 0:
        normalize_axis(axis, 1)
        return xp.zeros_like(columns[0], dtype=index_dtype(xp))
    if any(None in key.shape for key in columns) and xp._backend.tracing.has_symbols():
        # One key's order indexes the next, also on the way to a model's failure.
        columns = [xp.reshape(key, shape_of(xp, columns[0])) for key in columns]
    return order_by_keys(xp, columns, normalize_axis(axis, columns[0].ndim))
