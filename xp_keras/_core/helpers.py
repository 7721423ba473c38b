"""Small building blocks for the shared functions: helper arrays, slices and folded axes."""

from collections.abc import Sequence
from typing import Any

from xp_keras._core.dtypes import FLOATING, INTEGRAL, REAL_PART
from xp_keras._core.errors import error
from xp_keras._core.operands import (
    SCALAR_RANK,
    arrays_and_scalars,
    can_check,
    cast,
    common_name,
    convert_all,
    default_float,
    dtype_name,
    fit_scalar,
    float_name,
    index_dtype,
    name_of,
    operand,
    promote,
    promote_pair,
    python_scalar,
    real_dtype,
    require_dtype,
)
from xp_keras._core.primitives import run
from xp_keras._core.shapes import is_known, other_axes, shape_of, size_of
from xp_keras._core.typing import Array, Dim, DType, Namespace, Scalar, Shape

EVERYTHING = slice(None)
_LISTS = (list, tuple, range)


def iota(xp: Namespace, length: Dim, like: Array) -> Array:
    """Return the indices 0, 1, ... beside `like`."""
    return xp._backend.iota(length, xp._backend.device_beside(like))


def filled(xp: Namespace, shape: Shape, value: Scalar, like: Array, dtype: DType = None) -> Array:
    """Return a constant array beside `like`, by default of its dtype."""
    backend = xp._backend
    dtype = like.dtype if dtype is None else dtype
    return backend.full(shape, fit_scalar(value, backend.names[dtype]), dtype, backend.device_beside(like))


def array_beside(xp: Namespace, values: Any, like: Array, dtype: DType = None) -> Array:
    """Return an argument that may be an array, a number or a list as an array beside `like`."""
    if isinstance(values, (list, tuple, range, int, float, complex)) and xp._backend.adopt(values) is None:
        return xp.asarray(values, dtype=dtype, device=xp._backend.device_beside(like))
    array = operand(xp, values)
    return array if dtype is None else xp.astype(array, dtype, copy=False)


def _from_python(xp: Namespace, values: Sequence[Any], kinds: tuple[type, ...], dtype: DType) -> list[Any]:
    """Turn the Python data of these `kinds` into arrays, rounding floats no more than the others or `dtype` do."""
    backend = xp._backend
    arrays = [operand(xp, value) for value in values if backend.adopt(value) is not None]
    device = backend.device_beside(arrays[0]) if arrays else None
    made = {
        place: xp.asarray(value, device=device)
        for place, value in enumerate(values)
        if isinstance(value, kinds) and backend.adopt(value) is None
    }
    names = [name_of(xp, array) for array in (*arrays, *made.values())] if made else []
    names += [] if dtype is None else [backend.enabled(dtype_name(xp, dtype))]
    floats = [backend.dtypes[REAL_PART.get(name, name)] for name in names if name in FLOATING]

    def convert(place: int) -> Array:
        array = made[place]
        if name_of(xp, array) not in FLOATING or (wide := xp.result_type(array.dtype, *floats)) == array.dtype:
            return array
        return xp.asarray(values[place], dtype=wide, device=device)

    return [convert(place) if place in made else value for place, value in enumerate(values)]


def array_likes(xp: Namespace, *values: Any, dtype: DType = None) -> list[Any]:
    """Turn the lists among `values` into arrays beside the others, and leave scalars as they are.

    A list of floats gets the default float dtype, or the precision of a wider array or `dtype` that it meets.
    """
    return _from_python(xp, values, _LISTS, dtype)


def separate_arrays(xp: Namespace, *values: Any) -> list[Array]:
    """Return arrays, numbers and lists as arrays that keep their own dtypes. A number is treated like a list."""
    numbers = [value if xp._backend.adopt(value) is not None else python_scalar(value) for value in values]
    values = tuple([value if number is None else number for value, number in zip(values, numbers, strict=True)])
    return [operand(xp, value) for value in _from_python(xp, values, (*_LISTS, int, float, complex), None)]


def arrays_of(xp: Namespace, *values: Any) -> list[Array]:
    """Return arrays, numbers and lists as arrays of their common dtype."""
    return promote(xp, *array_likes(xp, *values))


def array_of(xp: Namespace, value: Any, dtype: DType = None) -> Array:
    """Return an array, a number or a list as an array, in which floats keep the precision of a `dtype=` argument."""
    return array_likes(xp, value, dtype=dtype)[0] if isinstance(value, _LISTS) else operand(xp, value, dtype)


def at_least_default_float(xp: Namespace, x: Array, *others: Array) -> Array:
    """Return `x` for a function that NumPy always computes in float64, with the precision of `others` too."""
    floats = [real_dtype(xp, other) for other in others if name_of(xp, other) in FLOATING]
    return cast(xp, x, xp.result_type(x.dtype, default_float(xp), *floats))


def floats_for(xp: Namespace, dtype: DType, *values: Any) -> list[Array]:
    """Return arrays, numbers and lists in one floating dtype, from which a result in `dtype` loses nothing.

    Without a `dtype`, that is the one to which they promote.
    """
    name = None if dtype is None else xp._backend.enabled(dtype_name(xp, dtype))
    wanted = None if name is None else name if name in FLOATING else xp._backend.enabled("float64")
    checked = arrays_and_scalars(xp, array_likes(xp, *values, dtype=wanted))
    common = float_name(xp, common_name(xp, checked))
    # Integers come from the arrays' own floats, as in NumPy: more precision would move them across a step.
    has_floats = any([type(each) not in SCALAR_RANK and name_of(xp, each) in FLOATING for each in checked])
    if wanted is not None and (name in FLOATING or not has_floats):
        common = promote_pair(xp, common, REAL_PART.get(wanted, wanted))
    return convert_all(xp, checked, common)


def is_seen(xp: Namespace, condition: Array) -> bool:
    """Whether `condition` holds anywhere, as far as its values are at hand: for validating arguments."""
    return can_check(xp, condition) and bool(xp.any(condition))


def length_as(xp: Namespace, length: Dim, like: Array) -> Any:
    """Return a length in a form that arithmetic with `like` accepts without changing its dtype."""
    return length if isinstance(length, (int, float)) else xp.astype(length, like.dtype)


def along(xp: Namespace, vector: Array, axis: int, ndim: int) -> Array:
    """Reshape a 1-d array so that it lies along `axis` of `ndim` dimensions."""
    (length,) = shape_of(xp, vector)
    return run(xp, "reshape", vector, shape=(1,) * axis + (length,) + (1,) * (ndim - axis - 1))


def cut(xp: Namespace, x: Array, axis: int, start: Dim = None, stop: Dim = None, step: int = 1) -> Array:
    """Return `x[..., start:stop:step, ...]` along `axis`, for a positive `step`."""
    axis %= x.ndim
    length = x.shape[axis]
    if isinstance(length, int) and is_known(*[bound for bound in (start, stop) if bound is not None]):
        start, stop = _clamp(start, length, 0), _clamp(stop, length, length)
        start, stop = (start, stop) if start < stop else (0, 0)
    key = (EVERYTHING,) * axis + (slice(start, stop, step),) + (EVERYTHING,) * (x.ndim - axis - 1)
    return run(xp, "slice", x, key=key)


def _clamp(bound: int | None, length: int, default: int) -> int:
    if bound is None:
        return default
    return max(bound + length, 0) if bound < 0 else min(bound, length)


def pick(xp: Namespace, x: Array, axis: int, index: int) -> Array:
    """Return `x[..., index, ...]` along `axis`, for an index that is in range."""
    axis %= x.ndim
    return run(xp, "slice", x, key=(EVERYTHING,) * axis + (index,) + (EVERYTHING,) * (x.ndim - axis - 1))


def flatten(xp: Namespace, x: Array) -> Array:
    """Return `x` in one dimension; `x` itself if it has one."""
    if x.ndim == 1:
        return x
    return run(xp, "reshape", x, shape=(size_of(xp, x) if is_known(*x.shape) else -1,))


def fold_to_last(xp: Namespace, x: Array, axes: Sequence[int]) -> Array:
    """Merge `axes` into one, placed last."""
    kept = other_axes(axes, x.ndim)
    shape = shape_of(xp, x)
    folded = (*[shape[axis] for axis in kept], size_of(xp, x, axes))
    if (*kept, *axes) != tuple(range(x.ndim)):
        x = run(xp, "permute_dims", x, axes=(*kept, *axes))
    return x if len(axes) == 1 else run(xp, "reshape", x, shape=folded)


def restore_axes(xp: Namespace, result: Array, axes: Sequence[int], keepdims: bool) -> Array:
    """Put reduced `axes` back with length 1 if `keepdims`."""
    return xp.expand_dims(result, tuple(axes)) if keepdims and axes else result


def integer_array(xp: Namespace, values: Any, like: Array, what: str) -> Array:
    """Return indices or counts as an integer array; an empty list counts as one."""
    array = array_beside(xp, values, like)
    if isinstance(values, (list, tuple, range)) and 0 in array.shape:
        return cast(xp, array, index_dtype(xp))
    require_dtype(xp, array, INTEGRAL, f"{what} must be integers")
    return array


def checked_indices(xp: Namespace, indices: Array, length: Dim, axis: int) -> Array:
    """Return integer `indices` counted from the front, in the index dtype.

    Concrete ones are checked, since backends answer a bad index with 0, NaN or a dead device.
    """
    low = -1
    if can_check(xp, indices) and isinstance(length, int):
        low, high = xp._backend.extent(indices)
        if low < -length or high >= length:
            bad = low if low < -length else high
            raise error(IndexError, f"index {bad} is out of bounds for axis {axis} with size {length}.")
    indices = cast(xp, indices, index_dtype(xp))
    if low >= 0:
        return indices
    with xp._backend.index_arithmetic():
        return xp.where(xp.less(indices, 0), xp.add(indices, length), indices)
