"""Questions about dtypes and scalars."""

from numbers import Number
from typing import Any

import numpy as np

from xp_keras._core import dtypes
from xp_keras._core.declaration import public
from xp_keras._core.errors import check_choice
from xp_keras._core.typing import Device, DType, Namespace
from xp_keras._operands.dtypes import dtype_name
from xp_keras._operands.promotion import promote_pair

_SCALARS = (int, float, complex, str, bytes, memoryview, np.generic, Number)
_ABSTRACT_TYPES: dict[type, frozenset[str]] = {
    np.generic: dtypes.ALL,
    np.number: dtypes.NUMERIC,
    np.integer: dtypes.INTEGRAL,
    np.signedinteger: dtypes.SIGNED,
    np.unsignedinteger: dtypes.UNSIGNED,
    np.inexact: dtypes.FLOATING,
    np.floating: dtypes.REAL_FLOAT,
    np.complexfloating: dtypes.COMPLEX,
}


@public()
def isscalar(element: Any, *, xp: Namespace) -> bool:
    """Whether `element` is a scalar of Python or NumPy. A 0-d array is none: test `ndim(x) == 0` to include those.

    >>> xp.isscalar(2.5), xp.isscalar(xp.asarray(2.5))
    (True, False)
    """
    return isinstance(element, _SCALARS)


def _members(xp: Namespace, kind: Any) -> frozenset[str]:
    if isinstance(kind, type) and kind in _ABSTRACT_TYPES:
        return _ABSTRACT_TYPES[kind]
    # As in NumPy, Python's types stand for the widest dtypes here, whatever the defaults are.
    return frozenset({np.dtype(kind).name if kind is float or kind is complex else dtype_name(xp, kind)})


@public()
def issubdtype(arg1: DType, arg2: DType, *, xp: Namespace) -> bool:
    """Whether `arg1` is the dtype `arg2`, or falls under it if that is an abstract type such as `numpy.floating`.

    >>> import numpy
    >>> xp.issubdtype(xp.float32, numpy.floating), xp.issubdtype(xp.float32, xp.float64)
    (True, False)
    """
    return _members(xp, arg1) <= _members(xp, arg2)


@public()
def promote_types(type1: DType, type2: DType, /, *, xp: Namespace) -> DType:
    """Return the dtype in which arrays of these two meet.

    >>> xp.promote_types(xp.int8, xp.uint8) == xp.int16
    True
    """
    return xp._backend.dtypes.by_name[promote_pair(xp, dtype_name(xp, type1), dtype_name(xp, type2))]


@public()
def default_dtype(kind: str = "real floating", *, device: Device = None, xp: Namespace) -> DType:
    """Return the default dtype of a kind: "real floating", "complex floating", "integral" or "indexing".

    >>> xp.default_dtype("integral") == xp.asarray(1).dtype
    True
    """
    dtypes = xp.__array_namespace_info__().default_dtypes(device=device)
    check_choice("kind", kind, tuple(dtypes))
    return dtypes[kind]
