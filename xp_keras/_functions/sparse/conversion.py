"""Copies of sparse arrays, and questions about them."""

import math
from typing import Any

import numpy as np

from xp_keras._core.errors import error
from xp_keras._core.shapes import normalize_axes
from xp_keras._core.sparse import Entries, SparseFormat
from xp_keras._core.typing import Array, Axes, Device, DType, Kernel, Namespace, Shape
from xp_keras._functions.sparse.entries import build, distinct, format_of, in_dtype, is_sparse, read
from xp_keras._operands.dtypes import as_dtype, index_dtype


def astype(x: Any, /, dtype: DType, *, copy: bool = True, device: Device = None, xp: Namespace, dense: Kernel) -> Any:
    old = read(xp, x)
    new = in_dtype(xp, old, as_dtype(xp, dtype))
    values = dense(new.values, dtype, copy=copy and new is old, device=device)
    if values is old.values:
        return x
    return build(xp, new._replace(values=values, indices=xp.asarray(new.indices, device=device)))


def _format_of(xp: Namespace, obj: Any) -> SparseFormat | None:
    """Return the format of any backend's sparse array."""
    # The search is kept from the usual calls, and from Dynamo, which cannot follow it.
    is_foreign = not isinstance(obj, (np.ndarray, xp._backend.arrays.array_type))
    owner = xp._backend_of(obj) if is_foreign and (hasattr(obj, "tocoo") or hasattr(obj, "indices")) else None
    return owner.sparse if owner is not None and owner.sparse is not None and owner.sparse.holds(obj) else None


def is_anothers_sparse_array(xp: Namespace, obj: Any) -> bool:
    return _format_of(xp, obj) is not None


def _imported(xp: Namespace, source: SparseFormat, x: Any) -> Entries:
    indices, values, shape, is_unique, is_sorted, is_stored = source.read(x)
    indices = xp.asarray(indices, dtype=index_dtype(xp))
    indices = indices if source.entry_axis == format_of(xp).entry_axis else xp.matrix_transpose(indices)
    is_stored = None if is_stored is None else xp.asarray(is_stored)
    return distinct(xp, Entries(indices, xp.asarray(values), shape, is_unique, is_sorted, is_stored))


def asarray(
    obj: Any, /, dtype: DType = None, *, device: Device = None, copy: bool | None = None, xp: Namespace, dense: Kernel
) -> Any:
    source = None if format_of(xp).owns(obj) else _format_of(xp, obj) or format_of(xp)
    if source is None and dtype is None and device is None and not copy:
        return obj
    x = obj if source is None else build(xp, _imported(xp, source, obj))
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
