"""Creation functions."""

import math
from typing import Any

import numpy as np

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import EXACT, INTEGER_RANGE, INTEGRAL, ORDERED, REAL, REAL_PART
from xp_keras._core.errors import TracingError, check_choice, error
from xp_keras._core.shapes import (
    as_length,
    as_offset,
    as_shape,
    check_shape,
    is_known,
    length_of,
    normalize_axis,
    shape_of,
)
from xp_keras._core.typing import Array, Device, Dim, DType, Namespace, Scalar, ShapeLike
from xp_keras._operands.axes import along, flatten
from xp_keras._operands.checks import is_shorter, refuse_if, require_concrete
from xp_keras._operands.creation import copy_of, iota, length_as
from xp_keras._operands.dtypes import (
    SCALAR_RANK,
    as_dtype,
    default_float,
    default_name,
    dtype_name,
    fit_scalar,
    name_of,
    python_scalar,
    require_dtype,
)
from xp_keras._operands.lists import floats_for
from xp_keras._operands.promotion import beside_arrays, cast, operand, promote_pair, widen_half


def checked_device(xp: Namespace, device: Device) -> Device:
    return None if device is None else xp._backend.devices.check(device)


def _dtype_or_float(xp: Namespace, dtype: DType) -> DType:
    return default_float(xp) if dtype is None else as_dtype(xp, dtype)


def _like(xp: Namespace, x: Array, shape: ShapeLike, dtype: DType, device: Device) -> tuple[Any, DType, Device]:
    """Return the shape, dtype and device of an array like `x`."""
    x = operand(xp, x)
    device = xp._backend.devices.of(x) if device is None else xp._backend.devices.check(device)
    shape = shape_of(xp, x) if shape is None else check_shape(as_shape(xp, shape))
    return shape, x.dtype if dtype is None else as_dtype(xp, dtype), device


@public()
def empty(shape: ShapeLike, dtype: DType = None, *, device: Device = None, xp: Namespace) -> Array:
    """Return an array whose values are not set."""
    return xp._backend.arrays.empty(
        check_shape(as_shape(xp, shape)), _dtype_or_float(xp, dtype), checked_device(xp, device)
    )


@public()
def zeros(shape: ShapeLike, dtype: DType = None, *, device: Device = None, xp: Namespace) -> Array:
    """Return an array of zeros."""
    return xp._backend.arrays.full(
        check_shape(as_shape(xp, shape)), 0, _dtype_or_float(xp, dtype), checked_device(xp, device)
    )


@public()
def ones(shape: ShapeLike, dtype: DType = None, *, device: Device = None, xp: Namespace) -> Array:
    """Return an array of ones."""
    return xp._backend.arrays.full(
        check_shape(as_shape(xp, shape)), 1, _dtype_or_float(xp, dtype), checked_device(xp, device)
    )


@public("fill_value")
def full(
    shape: ShapeLike, fill_value: Scalar | Array, dtype: DType = None, *, device: Device = None, xp: Namespace
) -> Array:
    """Return an array filled with a number, or with an array that broadcasts to `shape`."""
    return _fill(xp, fill_value, check_shape(as_shape(xp, shape)), dtype, checked_device(xp, device))


def _fill(xp: Namespace, value: Any, shape: Any, dtype: DType, device: Device) -> Array:
    backend = xp._backend
    if type(value) not in SCALAR_RANK:
        values = operand(xp, xp.asarray(value, dtype, device=device))
        return copy_of(xp, xp.broadcast_to(values, shape))
    name = (
        default_name(xp, SCALAR_RANK[type(value)]) if dtype is None else backend.dtypes.enabled(dtype_name(xp, dtype))
    )
    return backend.arrays.full(shape, fit_scalar(value, name), backend.dtypes.by_name[name], device)


@public("x")
def empty_like(
    x: Array, /, dtype: DType = None, *, shape: ShapeLike = None, device: Device = None, xp: Namespace
) -> Array:
    """Return an array like `x` whose values are not set."""
    return xp._backend.arrays.empty(*_like(xp, x, shape, dtype, device))


@public("x")
def zeros_like(
    x: Array, /, dtype: DType = None, *, shape: ShapeLike = None, device: Device = None, xp: Namespace
) -> Array:
    """Return zeros with the shape, dtype and device of `x`."""
    shape, dtype, device = _like(xp, x, shape, dtype, device)
    return xp._backend.arrays.full(shape, 0, dtype, device)


@public("x")
def ones_like(
    x: Array, /, dtype: DType = None, *, shape: ShapeLike = None, device: Device = None, xp: Namespace
) -> Array:
    """Return ones with the shape, dtype and device of `x`."""
    shape, dtype, device = _like(xp, x, shape, dtype, device)
    return xp._backend.arrays.full(shape, 1, dtype, device)


@public("x", apart="fill_value")
def full_like(
    x: Array,
    /,
    fill_value: Scalar | Array,
    dtype: DType = None,
    *,
    shape: ShapeLike = None,
    device: Device = None,
    xp: Namespace,
) -> Array:
    """Return `fill_value` with the shape, dtype and device of `x`."""
    return _fill(xp, fill_value, *_like(xp, x, shape, dtype, device))


@public()
def arange(
    start: int | float,
    /,
    stop: int | float | None = None,
    step: int | float = 1,
    dtype: DType = None,
    *,
    device: Device = None,
    xp: Namespace,
) -> Array:
    """Return evenly spaced values from `start` up to, and not including, `stop`."""
    backend, device = xp._backend, checked_device(xp, device)
    start, stop = (0, start) if stop is None else (start, stop)
    first, end, stride = (_range_bound(xp, bound) for bound in (start, stop, step))
    if isinstance(stride, (int, float)) and stride == 0:
        raise error(ZeroDivisionError, "step must not be zero.")
    is_integral = not any(isinstance(bound, float) for bound in (first, end, stride))
    asked = default_name(xp, 1 if is_integral else 2) if dtype is None else dtype_name(xp, dtype)
    name = backend.dtypes.enabled(asked)
    if not is_integral:
        check_shape((max(math.ceil(min((end - first) / stride, 2.0**62)), 0),))
        return backend.arrays.from_table(lambda: np.arange(first, end, stride, dtype="float64"), name, device)
    count = end if is_known(first, stride) and (first, stride) == (0, 1) else -((first - end) // stride)
    if not is_known(count):
        with backend.tracing.index_arithmetic():
            return cast(
                xp, backend.arrays.iota(xp.maximum(count, 0), device) * stride + first, backend.dtypes.by_name[name]
            )
    (count,) = check_shape((max(count, 0),))
    last = first + max(count - 1, 0) * stride
    if name in INTEGRAL and count:
        fit_scalar(first, name)
        fit_scalar(last, name)
    if max(abs(first), abs(last), abs(stride)) > INTEGER_RANGE[backend.dtypes.enabled("int64")][1] // 2:
        return xp.asarray(range(first, end, stride), dtype=name, device=device)
    values = backend.arrays.iota(count, device)
    values = values if stride == 1 else values * stride
    return cast(xp, values if first == 0 else values + first, backend.dtypes.by_name[name])


def _range_bound(xp: Namespace, bound: Any) -> Any:
    """Return a real Python number, or the traced integer that stands for a length."""
    number = python_scalar(bound)
    if number is None:
        array = operand(xp, bound)
        require_dtype(xp, array, REAL, "bounds must be real")
        if name_of(xp, array) in INTEGRAL and xp._backend.tracing.has_unknown_lengths:
            return as_length(xp, array)
        require_concrete(xp, array)
        if xp._backend.tracing.is_differentiated(array):
            raise error(TracingError, "the gradient of a bound would be lost. Write start + step * xp.arange(n).")
        number = int(array) if name_of(xp, array) in INTEGRAL else float(array)
    if isinstance(number, complex) or not math.isfinite(number):
        raise error(ValueError, f"bounds must be real and finite, not {number}.")
    return number


@public("start stop")
def linspace(
    start: Scalar | Array,
    stop: Scalar | Array,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DType = None,
    axis: int = 0,
    *,
    device: Device = None,
    xp: Namespace,
) -> Array:
    """Return `num` evenly spaced values from `start` to `stop`, and with `retstep` their spacing too.

    Array endpoints give one sequence for each of their elements, along `axis`.
    """
    num, device = as_length(xp, num, "num"), checked_device(xp, device)
    check_shape((num,))
    _refuse_negative(xp, num)
    if type(start) in SCALAR_RANK and type(stop) in SCALAR_RANK and is_known(num):
        normalize_axis(axis, 1)
        natural = default_name(xp, max(2, SCALAR_RANK[type(start)], SCALAR_RANK[type(stop)]))
        name = natural if dtype is None else xp._backend.dtypes.enabled(dtype_name(xp, dtype))
        fit_scalar(0j if natural not in ORDERED else 0, name)
        values = xp._backend.arrays.from_table(lambda: _spaced_numbers(start, stop, num, endpoint, name), name, device)
        if not retstep:
            return values
        intervals = num - 1 if endpoint else num
        step = (stop - start) / intervals if intervals > 0 else math.nan
        return values, xp.asarray(step, dtype=_step_name(xp, natural, name), device=device)
    first, last = xp.broadcast_arrays(*floats_for(xp, dtype, start, stop))
    values, step = _spaced_arrays(xp, widen_half(xp, first), widen_half(xp, last), num, endpoint)
    values = xp.moveaxis(values, 0, axis)
    if dtype is not None and dtype_name(xp, dtype) in INTEGRAL:
        values = xp.floor(values)
    values = xp.astype(values, first.dtype if dtype is None else dtype, copy=False, device=device)
    return (values, cast(xp, step, first.dtype)) if retstep else values


def _step_name(xp: Namespace, natural: str, name: str) -> str:
    """Return the dtype of a spacing: that of the endpoints, with the precision of the values if that is more."""
    return natural if name in EXACT else promote_pair(xp, natural, REAL_PART.get(name, name))


def _spaced_numbers(start: Scalar, stop: Scalar, num: int, endpoint: bool, name: str) -> Any:
    # Halving is exact, and keeps the distance between two huge endpoints finite.
    scale = 2.0 if math.isinf(abs(stop - start)) else 1.0
    values = np.linspace(start / scale, stop / scale, num, endpoint=endpoint)
    values = values if scale == 1 else values * scale
    return np.floor(values) if name in INTEGRAL else values


def _spaced_arrays(xp: Namespace, first: Array, last: Array, num: Dim, endpoint: bool) -> tuple[Array, Array]:
    intervals = num - 1 if endpoint else num
    index = along(xp, iota(xp, num, first), 0, first.ndim + 1)
    if is_known(intervals) and intervals <= 0:
        return cast(xp, index, first.dtype) * (last - first) + first, xp.full((), math.nan, dtype=first.dtype)
    step = xp.divide(last - first, length_as(xp, intervals if is_known(intervals) else xp.maximum(intervals, 1), first))
    values = cast(xp, index, first.dtype) * step + first
    return (xp.where((index == intervals) & (index > 0), last, values) if endpoint else values), step


def diagonal_offsets(xp: Namespace, rows: Dim, columns: Dim, k: int, device: Device) -> tuple[Array, Array]:
    """Return a column and a row of indices that are equal on diagonal `k`, the row greater above it."""
    backend = xp._backend
    check_shape((rows, columns))
    k = as_offset(k, "k", rows, columns)
    row, column = backend.arrays.iota(rows, device), backend.arrays.iota(columns, device)
    # Counting down, an index cannot wrap.
    row, column = (row, column - k) if k > 0 else (row + k, column)
    return along(xp, row, 0, 2), along(xp, column, 1, 2)


@public()
def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    k: int = 0,
    dtype: DType = None,
    *,
    M: int | None = None,
    device: Device = None,
    xp: Namespace,
) -> Array:
    """Return a matrix with ones on diagonal `k` and zeros elsewhere. `M` is NumPy's name for `n_cols`."""
    if n_cols is not None and M is not None:
        raise error(TypeError, "give the number of columns once.")
    rows, n_cols = as_length(xp, n_rows), M if n_cols is None else n_cols
    columns = rows if n_cols is None else as_length(xp, n_cols)
    _refuse_negative(xp, rows, columns)
    row, column = diagonal_offsets(xp, rows, columns, k, checked_device(xp, device))
    return cast(xp, xp.equal(row, column), _dtype_or_float(xp, dtype))


def _refuse_negative(xp: Namespace, *counts: Dim) -> None:
    """A model would count up to a negative number as up to 0."""
    for count in counts:
        if not is_known(count):
            refuse_if(xp, is_shorter(xp, count, 0), ValueError, "negative dimensions are not allowed.")


def _keep_triangle(xp: Namespace, x: Array, k: int, *, lower: bool) -> Array:
    x = operand(xp, x)
    if x.ndim == 0:
        raise error(ValueError, "the array must have at least one dimension.")
    x = xp.broadcast_to(x, shape_of(xp, x) * 2) if x.ndim == 1 else x
    return prims.triangle(xp, x, k=as_offset(k, "k", *x.shape[-2:]), lower=lower)


@public("x")
def tril(x: Array, /, k: int = 0, *, xp: Namespace) -> Array:
    """Return the matrices with zeros above diagonal `k`."""
    return _keep_triangle(xp, x, k, lower=True)


@public("x")
def triu(x: Array, /, k: int = 0, *, xp: Namespace) -> Array:
    """Return the matrices with zeros below diagonal `k`."""
    return _keep_triangle(xp, x, k, lower=False)


@prims.triangle.generic_body
def _triangle(x: Array, *, k: int, lower: bool, xp: Namespace) -> Array:
    row, column = diagonal_offsets(xp, length_of(xp, x, -2), length_of(xp, x, -1), k, xp._backend.devices.beside(x))
    return xp.where(row >= column if lower else row <= column, x, False)


@public(apart="arrays")
def meshgrid(*arrays: Array, indexing: str = "xy", sparse: bool = False, xp: Namespace) -> tuple[Array, ...]:
    """Return coordinate grids. With "xy" the first two axes are swapped, as for an image."""
    check_choice("indexing", indexing, ("xy", "ij"))
    axes, vectors = list(range(len(arrays))), beside_arrays(xp, arrays)
    if indexing == "xy" and len(arrays) > 1:
        axes[:2] = 1, 0
    grids = [along(xp, flatten(xp, operand(xp, x)), axis, len(axes)) for x, axis in zip(vectors, axes, strict=True)]
    return tuple(copy_of(xp, grid) for grid in (grids if sparse else xp.broadcast_arrays(*grids)))
