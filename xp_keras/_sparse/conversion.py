"""Copies of sparse arrays, and questions about them."""

import math
from typing import Any

from xp_keras._core.errors import error
from xp_keras._core.operands import as_dtype, index_dtype
from xp_keras._core.shapes import normalize_axes
from xp_keras._core.sparse import Entries
from xp_keras._core.typing import Array, Axes, Device, DType, Kernel, Namespace, Shape
from xp_keras._sparse.entries import build, distinct, in_dtype, is_sparse, only, read


def astype(x: Any, /, dtype: DType, *, copy: bool = True, device: Device = None, xp: Namespace, dense: Kernel) -> Any:
    old = read(xp, x)
    new = in_dtype(xp, old, as_dtype(xp, dtype))
    values = dense(new.values, dtype, copy=copy and new is old, device=device)
    if values is old.values:
        return x
    return build(xp, new._replace(values=values, indices=xp.asarray(new.indices, device=device)))


def _imported(xp: Namespace, owner: Namespace, x: Any) -> Entries:
    entries = distinct(owner, read(owner, x))
    entries = entries if entries.is_stored is None else only(owner, entries._replace(is_stored=None), entries.is_stored)
    indices = (
        entries.indices if owner._backend.sparse.entry_axis == xp._backend.sparse.entry_axis else entries.indices.T
    )
    return entries._replace(indices=xp.asarray(indices, dtype=index_dtype(xp)), values=xp.asarray(entries.values))


def asarray(
    obj: Any, /, dtype: DType = None, *, device: Device = None, copy: bool | None = None, xp: Namespace, dense: Kernel
) -> Any:
    owner = xp if is_sparse(xp, obj) else xp._owner_of(obj)
    if owner is None:
        return dense(obj)  # a list that holds sparse arrays, which it refuses
    if owner is xp and dtype is None and device is None and not copy:
        return obj
    x = obj if owner is xp else build(xp, _imported(xp, owner, obj))
    result = xp.astype(x, x.dtype if dtype is None else dtype, copy=bool(copy), device=device)
    if copy is False and result is not obj:
        raise error(ValueError, "a new dtype, device or backend needs a copy. Pass copy=None.")
    return result


def copy(a: Any, *, xp: Namespace, dense: Kernel) -> Any:
    return xp.astype(a, a.dtype)


def shape(a: Any, *, xp: Namespace, dense: Kernel) -> Shape:
    return read(xp, a).shape


def ndim(a: Any, *, xp: Namespace, dense: Kernel) -> int:
    return len(a.shape)


def size(a: Any, axis: Axes = None, *, xp: Namespace, dense: Kernel) -> Array:
    lengths = read(xp, a).shape
    return math.prod([lengths[each] for each in normalize_axes(axis, len(lengths))])


def result_type(*arrays_and_dtypes: Any, xp: Namespace, dense: Kernel) -> DType:
    return dense(*[each.dtype if is_sparse(xp, each) else each for each in arrays_and_dtypes])


BODIES: dict[str, Kernel] = {body.__name__: body for body in (astype, asarray, copy, shape, ndim, size, result_type)}
