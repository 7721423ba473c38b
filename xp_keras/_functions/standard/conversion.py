"""Making arrays from Python data and from other libraries' arrays."""

from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xp_keras._core.backend import DLPACK_CPU, lacking
from xp_keras._core.context import context
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import BITS, INTEGER_RANGE, INTEGRAL, REAL
from xp_keras._core.errors import NoDlpackError, error, type_name
from xp_keras._core.host import through_dlpack
from xp_keras._core.shapes import check_rank, check_shape, shape_of
from xp_keras._core.transformations import lost_gradient
from xp_keras._core.typing import Array, Device, DType, Namespace, Shape
from xp_keras._core.weak import Weak
from xp_keras._operands.dtypes import SCALAR_RANK, as_dtype, default_name, dtype_name, fit_scalar
from xp_keras._operands.lists import lists_to_arrays
from xp_keras._operands.promotion import operand, promote

_SEQUENCES = (list, tuple, range)


@public("obj")
def asarray(
    obj: Any, /, dtype: DType = None, *, device: Device = None, copy: bool | None = None, xp: Namespace
) -> Array:
    """Convert any backend's array, a buffer, a number or nested sequences of them.

    Memory is shared where that is safe. `copy=True` always copies, and `copy=False` raises a
    ValueError rather than copy. Another backend's array cannot bring a gradient along, so one that has it raises.
    """
    backend = xp._backend
    if (
        backend.arrays.is_plain(obj)
        and dtype is None
        and device is None
        and not copy
        and obj.dtype in backend.dtypes.names
    ):
        return obj
    device = None if device is None else backend.devices.check(device)
    obj = obj.astype(dtype) if isinstance(obj, Weak) else obj
    x = None if isinstance(obj, (np.ndarray, np.generic)) else backend.arrays.adopt(obj)
    if x is not None:
        return _adjust(xp, operand(xp, x), dtype, device, copy)
    if type(obj) in SCALAR_RANK or isinstance(obj, _SEQUENCES):
        if copy is False:
            raise error(ValueError, f"a Python {type_name(obj)} cannot become an array without a copy.")
        return _from_python(xp, obj, dtype, device)
    try:
        return _from_foreign(xp, obj, dtype, device, copy)
    except BufferError as cause:
        raise ValueError(*cause.args) from None


@public("x")
def from_dlpack(x: Any, /, *, device: Device = None, copy: bool | None = None, xp: Namespace) -> Array:
    """Import an array that supports DLPack, or any backend's array, sharing memory where that is safe.

    `copy=True` always copies, and `copy=False` raises a BufferError rather than copy.
    """
    backend = xp._backend
    device = None if device is None else backend.devices.check(device)
    own = None if isinstance(x, (np.ndarray, np.generic)) else backend.arrays.adopt(x)
    if own is not None:
        return _adjust(xp, xp.reshape(own, shape_of(xp, own)), None, device, copy)
    if not hasattr(x, "__dlpack__") and xp._backend_of(x) is None:
        raise error(NoDlpackError, f"{type_name(x)} does not support DLPack. Use asarray.")
    if device is None and not _is_on_accelerator(x):
        device = backend.devices.host()
    return _from_foreign(xp, x, None, device, copy)


def _adjust(xp: Namespace, x: Array, dtype: DType, device: Device, copy: bool | None) -> Array:
    """Give one of the namespace's own arrays the dtype and device that were asked for."""
    if dtype is None and device is None and not copy:
        return x
    result = xp.astype(x, x.dtype if dtype is None else dtype, copy=bool(copy), device=device)
    if copy is False and result is not x and not xp._backend.dtypes.is_weak(x):
        raise error(ValueError, "a new dtype or device needs a copy. Pass copy=None.")
    return result


def _from_foreign(xp: Namespace, obj: Any, dtype: DType, device: Device, copy: bool | None) -> Array:
    if isinstance(obj, np.ndarray):
        captured = xp._backend.arrays.capture(obj)
        if captured is not None:
            return _adjust(xp, captured, dtype, device, copy)
    elif _is_on_accelerator(obj):
        # A tensor of TensorFlow's refuses the consumer's stream, which the array class takes.
        owner = xp._backend_of(obj)
        x = xp._backend.arrays.from_accelerator(obj if owner is None else owner.arrays.adopt(obj), copy)
        if x is not None:
            return _adjust(xp, x, dtype, device, None if copy else copy)
        if copy is False:
            raise error(BufferError, "the array is on another device and needs a copy. Pass copy=None.")
    if copy is False and isinstance(obj, np.ndarray) and not obj.dtype.isnative:
        raise error(BufferError, "swapping the byte order needs a copy. Pass copy=None.")
    return from_numpy(xp, _host_values(xp, obj), dtype, device, copy)


def _is_on_accelerator(obj: Any) -> bool:
    try:
        return bool(obj.__dlpack_device__()[0] != DLPACK_CPU)
    except Exception:  # no DLPack, or a traced or sharded array, which its owner handles
        return False


def _host_values(xp: Namespace, obj: Any) -> NDArray[Any]:
    owner = xp._backend_of(obj)
    if owner is not None:
        x = owner.arrays.adopt(obj)
        is_constant = xp._backend.tracing.has_symbols() or (context.graph is not None and owner.tracing.is_weight(x))
        if owner.tracing.is_differentiated(x) and not is_constant:
            raise lost_gradient()
        return owner.arrays.to_host(x)
    if _is_on_accelerator(obj) or (hasattr(obj, "__dlpack__") and not hasattr(obj, "__array__")):
        return through_dlpack(obj)
    # To NumPy, bytes are one string.
    values = np.asarray(memoryview(obj) if type(obj) is bytes else obj)
    if values.dtype.kind in "OSU":
        raise error(TypeError, f"cannot make a numeric array from {type_name(obj)}.")
    return values


def from_numpy(xp: Namespace, values: NDArray[Any], dtype: DType, device: Device, copy: bool | None = None) -> Array:
    """Import a NumPy array, in `dtype` if that is given."""
    backend = xp._backend
    own = values.dtype.name
    if own not in backend.dtypes.by_name and (
        dtype is None or values.dtype.kind not in "biufcV" or values.dtype.fields
    ):
        if own in BITS:
            raise lacking(own)
        raise error(TypeError, f"arrays of dtype {values.dtype} are not supported. Pass a numeric dtype=.")
    asked = own if dtype is None else dtype_name(xp, dtype)
    name = backend.dtypes.enabled(asked)
    if values.dtype.kind == "c" and name in REAL:
        raise error(TypeError, f"converting {own} to {name} would drop the imaginary part. Take the real part first.")
    if name != asked and name in INTEGRAL and values.size:
        for extreme in (values.min(), values.max()):
            fit_scalar(int(extreme), name)
    if name != own or not values.dtype.isnative:
        if copy is False:
            raise error(BufferError, f"converting {values.dtype} to {name} needs a copy. Pass copy=None.")
        with np.errstate(over="ignore", invalid="ignore"):
            values, copy = values.astype(name), None
    return backend.arrays.from_host(values, device, copy)


def _flatten_nested(xp: Namespace, nested: Any) -> tuple[Shape, list[Any]]:
    """Return the shape of nested sequences and their leaves, without recursion."""
    shape: list[int] = []
    first = nested
    while isinstance(first, _SEQUENCES):
        shape.append(len(first))
        check_rank(xp, len(shape))
        first = first[0] if len(first) else None
    check_shape(tuple(shape))
    level = [nested]
    for depth, length in enumerate(shape):
        if not all(isinstance(item, _SEQUENCES) for item in level):
            if any(type(item) in SCALAR_RANK for item in level):
                raise _ragged(depth)
            return tuple(shape[:depth]), level
        if any(len(item) != length for item in level):
            raise _ragged(depth)
        level = list(chain.from_iterable(level))
    return tuple(shape), level


def _ragged(depth: int) -> ValueError:
    return error(ValueError, f"the nested sequences are ragged, or inhomogeneous, at depth {depth}. Pad them alike.")


def _from_python(xp: Namespace, nested: Any, dtype: DType, device: Device) -> Array:
    shape, leaves = _flatten_nested(xp, nested)
    kinds = set(map(type, leaves))
    if not all(kind in SCALAR_RANK for kind in kinds):
        return _from_leaf_arrays(xp, shape, leaves, dtype, device)
    if dtype is not None:
        name = xp._backend.dtypes.enabled(dtype_name(xp, dtype))
    else:
        name = default_name(xp, max([SCALAR_RANK[kind] for kind in kinds] or [2]))
        if name == "int64" and max(leaves) > INTEGER_RANGE[name][1] and min(leaves) >= 0:
            name = "uint64"
    if complex in kinds and name in REAL:
        raise error(TypeError, f"complex numbers do not fit {name}. Pass their real parts.")
    if not shape:
        return xp._backend.arrays.full((), fit_scalar(leaves[0], name), xp._backend.dtypes.by_name[name], device)
    if name in INTEGRAL and leaves:
        fit_scalar(min(leaves), name)
        fit_scalar(max(leaves), name)
    return xp._backend.arrays.from_numbers(leaves, shape, name, device)


def _from_leaf_arrays(xp: Namespace, shape: Shape, leaves: list[Any], dtype: DType, device: Device) -> Array:
    """Stack leaves of which some are arrays, keeping their gradients and their device."""
    if all(isinstance(leaf, np.generic) or type(leaf) in SCALAR_RANK for leaf in leaves):
        return from_numpy(xp, np.reshape(np.array(leaves), shape), dtype, device)
    items = [
        leaf if type(leaf) in SCALAR_RANK or isinstance(leaf, _SEQUENCES) else xp.asarray(leaf, device=device)
        for leaf in leaves
    ]
    # Lists beside arrays keep the precision of those.
    items = lists_to_arrays(xp, *items, dtype=dtype)
    items = [item if type(item) in SCALAR_RANK else xp.asarray(item, device=device) for item in items]
    items = promote(xp, *items) if dtype is None else [xp.asarray(item, dtype=as_dtype(xp, dtype)) for item in items]
    if any(item.shape != items[0].shape for item in items):
        raise _ragged(len(shape))
    return xp.reshape(xp.stack(items), (*shape, *shape_of(xp, items[0])))
